#include "check.h"

static void tables_with_null_rows_and_offsets(void)
{
    int *rows[4] = {counting(6, 0), NULL, counting(6, 20), counting(6, 30)};
    int **t = rows;
    #pragma acc parallel loop copy(t[1:3][2:3])
    for (int r = 1; r < 4; r++)
        for (int c = 2; t[r] && c < 5; c++)
            t[r][c] += 100;
    CHECK(t[0][2] == 2 && !t[1] && t[2][1] == 21 && t[2][2] == 122 && t[3][4] == 134 && t[3][5] == 35);
    CHECK(!acc_is_present(t + 1, 8) && !acc_is_present(t[2] + 2, 4));

    #pragma acc parallel loop copyout(t[0:4][0:6])
    for (int r = 0; r < 4; r++)
        for (int c = 0; t[r] && c < 6; c++)
            t[r][c] = r * c;
    CHECK(t[3][5] == 15 && t[0][5] == 0);
}

static void rows_of_one_block_stay_together(void)
{
    int *block = counting(12, 0), *rows[3] = {block, block + 4, block + 8}, **t = rows;
    #pragma acc enter data copyin(t[0:3][0:4])
    CHECK(acc_is_present(block, 12 * sizeof *block));
    #pragma acc serial present(t[0:3][0:4])
    t[0][11] = t[2][0] + t[1][0];
    #pragma acc exit data copyout(t[0:3][0:4])
    CHECK(block[11] == 12 && !acc_is_present(block, 4));

    for (int r = 0; r < 3; r++)
        acc_copyin(rows[r], 4 * sizeof(int));
    #pragma acc serial copy(t[0:3][0:4])
    t[1][1] = -1;
    CHECK(block[5] == 5);
    for (int r = 0; r < 3; r++)
        acc_copyout(rows[r], 4 * sizeof(int));
    CHECK(block[5] == -1);
}

static void a_region_releases_the_rows_that_it_entered(void)
{
    int *first = counting(3, 0), *rows[1] = {first}, **t = rows;
    #pragma acc data copy(t[0:1][0:3])
    {
        #pragma acc serial present(t[0:1][0:3])
        t[0][1] = 9;
        rows[0] = NULL;
    }
    CHECK(first[1] == 9 && !acc_is_present(first, 4) && !rows[0]);
}

static void swap_on_device(int **t)
{
    #pragma acc serial present(t[0:3][1:2])
    {
        int *first = t[0];
        t[0] = t[2];
        t[2] = first;
        t[0][1]++;
    }
}

static void rows_change_places(void)
{
    int *a = counting(3, 0), *b = counting(3, 10), *c = counting(3, 20), *rows[3] = {a, b, c}, **t = rows;
    #pragma acc data copy(t[0:3][1:2])
    swap_on_device(t);
    CHECK(t[0] == c && t[1] == b && t[2] == a && c[1] == 22);

    #pragma acc enter data copyin(t[0:3][1:2])
    swap_on_device(t);
    #pragma acc update self(t[0:3][1:2])
    CHECK(t[0] == a && t[2] == c && a[1] == 2);
    t[1] = c, t[2] = b;
    #pragma acc update device(t[0:3][1:2])
    swap_on_device(t);
    #pragma acc exit data copyout(t[0:3][1:2])
    CHECK(t[0] == b && t[1] == c && t[2] == a && b[1] == 12 && !acc_is_present(b + 1, 4));
}

static void part_of_a_matrix(int n)
{
    int m[5][5] = {{0}};
    #pragma acc data copyin(m[0:n][0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++)
                m[i][j] = 1 + i + j;
        m[0][4] = 77;
        #pragma acc update self(m[0:n][1:n - 1])
    }
    CHECK(m[2][2] == 5 && m[2][0] == 0 && m[0][4] == 77);
}

static void scale(const int *in, int *out, int n)
{
    #pragma acc parallel loop copyout(out[0:n]) copyin(in[0:n])
    for (int i = 0; i < n; i++)
        out[i] = 2 * in[i];
}

static void sections_that_skip_the_start(void)
{
    int *p = counting(20, 0), array[20] = {0}, *none = NULL, zero = 0;
    #pragma acc enter data copyin(p[5:10], array[8:4])
    #pragma acc parallel loop copy(none[0:zero])
    for (int i = 8; i < 12; i++)
        array[i] = p[i] += 100 + (none != NULL);
    #pragma acc exit data copyout(p[5:10], array[8:4])
    CHECK(p[7] == 7 && p[8] == 108 && array[11] == 111 && array[12] == 0);
}

static int *global_view;

static void two_names_for_a_section(int *other)
{
    global_view = other;
    #pragma acc parallel loop copy(global_view[0:4])
    for (int i = 0; i < 4; i++)
        other[i] *= 2;
}

struct vector { int n; int *v; double weight[4]; };

static void members_alone(void)
{
    struct vector s = {4, counting(8, 0), {1, 2, 3, 4}}, *p = &s;
    #pragma acc data copy(s.v[2:4]) copyin(s.n)
    {
        s.n = 0;
        #pragma acc parallel loop copy(s.weight[0:4])
        for (int i = 0; i < s.n; i++)
            s.weight[i] += s.v[i + 2]++;
    }
    CHECK(s.n == 0 && s.weight[3] == 9 && s.v[5] == 6 && s.v[6] == 6);

    #pragma acc parallel loop copy(p->v[0:8])
    for (int i = 0; i < 8; i++)
        p->v[i] = -i;
    CHECK(s.v[7] == -7 && !acc_is_present(p, 1));
}

static void a_member_of_one_element(int which)
{
    struct vector *z = calloc(3, sizeof *z);
    z[which].n = 4;
    #pragma acc data copy(z[which].n)
    #pragma acc parallel loop
    for (int i = 0; i < 3; i++)
        z[i].weight[3] = ++z[i].n;
    CHECK(z[which].n == 5 && z[which].weight[3] == 5 && z[2].weight[3] == 1);
}

int main(void)
{
    int *same = counting(4, 1);
    tables_with_null_rows_and_offsets();
    rows_of_one_block_stay_together();
    a_region_releases_the_rows_that_it_entered();
    rows_change_places();
    part_of_a_matrix(3);
    scale(same, same, 4);
    CHECK(same[3] == 8);
    two_names_for_a_section(same);
    CHECK(same[3] == 16);
    sections_that_skip_the_start();
    members_alone();
    a_member_of_one_element(0);
    a_member_of_one_element(1);
    puts("ok");
}
