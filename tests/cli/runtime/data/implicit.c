#include "check.h"

int *table_of_another_file(void);

struct sources { int *heap, *global, *local, *hidden; const int *constant; const char *literal; };

static int global[5] = {1, 2, 3, 4, 5};
static const int constant[3] = {7, 8, 9};

static void every_kind_of_storage(void)
{
    int local[4] = {10, 20, 30, 40}, sum = 0;
    struct sources s = {counting(9, 0) + 4, global + 1, local, table_of_another_file(), constant, "ball"};
    #pragma acc serial copy(s, sum)
    {
        sum = s.constant[2] + s.literal[3] + s.literal[4];
        s.heap[-4] = s.heap[4];
        s.global[3] += s.global[-1];
        s.local[3]++;
        s.hidden[5] *= 2;
    }
    CHECK(sum == 9 + 'l' && s.heap[-4] == 8 && global[4] == 6 && local[3] == 41 && s.hidden[5] == 12);
}

static void bare_pointers(void)
{
    int *begin = counting(10, 0), *middle = begin + 5, *end = begin + 10, *none = NULL;
    const int *read_only = constant;
    #pragma acc serial
    for (int *p = middle; p < end && !none; p++)
        *p += begin[1] + read_only[1];
    CHECK(begin[4] == 4 && begin[9] == 18 && !acc_is_present(begin, 4));
}

static void the_absent_part_of_a_pool(void)
{
    int *pool = counting(12, 0), *low = pool, *high = pool + 8;
    #pragma acc enter data copyin(pool[4:4])
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        high[i] = -high[i];
    CHECK(pool[11] == -11 && low[0] == 0 && acc_is_present(pool + 4, 16) && !acc_is_present(high, 4));
    #pragma acc exit data delete(pool[4:4])
}

static void end_of_a_section(void)
{
    int *begin = counting(12, 0), *end = begin + 6;
    long span = 0;
    #pragma acc serial copyin(begin[0:6]) copy(span)
    span = end - begin;
    CHECK(span == 6);
}

static void device_addresses_are_bits(void)
{
    int *scratch = acc_malloc(4 * sizeof(int)), result[4];
    #pragma acc parallel loop
    for (int i = 0; i < 4; i++)
        scratch[i] = i * i;
    acc_memcpy_from_device(result, scratch, sizeof result);
    CHECK(result[3] == 9);
    acc_free(scratch);
}

static void bump(struct sources *s)
{
    #pragma acc serial async(2)
    s->heap[1]++;
    #pragma acc wait(2)
}

static void bare_present_and_delete(void)
{
    int *p = counting(4, 0);
    #pragma acc enter data copyin(p[0:4])
    #pragma acc serial present(p)
    p[2] = 50;
    #pragma acc update self(p[2:1])
    #pragma acc exit data delete(p)
    CHECK(p[2] == 50 && !acc_is_present(p, 4));
}

/* No allocation here is a whole number of structs. */
static void tails_of_length_one(void)
{
    struct plain { int n; double d[1]; } *v = malloc(sizeof *v + 7 * sizeof(double));
    struct deep { int *scale; double d[1]; } *w = malloc(sizeof *w + sizeof(double));
    v->d[v->n = 7] = 3;
    w->scale = counting(1, 2);
    #pragma acc serial
    {
        int last = v->n;
        w->d[last - 6] = v->d[last] *= *w->scale;
    }
    CHECK(v->d[v->n] == 6 && w->d[v->n - 6] == 6);
}

int main(void)
{
    struct sources in_callers_frame = {counting(2, 5)};
    every_kind_of_storage();
    bare_pointers();
    the_absent_part_of_a_pool();
    end_of_a_section();
    device_addresses_are_bits();
    bump(&in_callers_frame);
    CHECK(in_callers_frame.heap[1] == 7);
    bare_present_and_delete();
    tails_of_length_one();
    puts("ok");
}
