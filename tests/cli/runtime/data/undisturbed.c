/* Programs that are correct by the standard, in which inference carries more than they name. */
#include "check.h"

struct pair { int n; int *a, *b; };

static int first_of(struct pair *p, int second)
{
    int value = 0;
    #pragma acc serial present(p[0:1]) copy(value)
    value = second ? p->b[0] : p->a[0];
    return value;
}

static void host_changes_survive_a_copy_out(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc enter data copyin(p)
    CHECK(!acc_is_present(p.a, 4));
    p.a[0] = 99;
    #pragma acc exit data copyout(p)
    CHECK(p.a[0] == 99);
}

static void naming_carried_bytes_sends_them(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc enter data copyin(p)
    p.a[0] = 7;
    #pragma acc enter data copyin(p.a[0:4])
    CHECK(first_of(&p, 0) == 7 && acc_is_present(p.a, 16));
    #pragma acc serial present(p)
    p.a[1] = 8;
    #pragma acc exit data delete(p.a[0:4])
    #pragma acc exit data copyout(p)
    CHECK(p.a[1] == 1);
}

static void freed_members_are_dropped(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc enter data copyin(p)
    #pragma acc serial present(p)
    p.b[0] = 55;
    free(p.b);
    int *reused = counting(4, 70);
    #pragma acc parallel loop copy(reused[0:4])
    for (int i = 0; i < 4; i++)
        reused[i]++;
    #pragma acc exit data copyout(p)
    CHECK(reused[0] == 71);
}

static __attribute__((noinline)) void point_at_a_local(struct pair *p)
{
    int local[4] = {1, 2, 3, 4};
    p->b = local;
    #pragma acc enter data copyin(p[0:1])
    #pragma acc serial present(p[0:1])
    p->b[0] = 66;
}

static __attribute__((noinline)) void leave_from_the_same_depth(struct pair *p)
{
    volatile int cover[64];
    for (int i = 0; i < 64; i++)
        cover[i] = 5;
    #pragma acc exit data copyout(p[0:1])
    for (int i = 0; i < 64; i++)
        CHECK(cover[i] == 5);
}

static void an_update_spares_stores_in_named_members(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc enter data copyin(p, p.a[0:4])
    #pragma acc serial present(p)
    p.a[0] = 40;
    p.b[0] = 41;
    #pragma acc update device(p)
    CHECK(first_of(&p, 0) == 40 && first_of(&p, 1) == 41);
    #pragma acc exit data delete(p.a[0:4], p)
}

static void earlier_changes_survive_a_copyin(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc data copy(p)
    {
        #pragma acc serial
        p.a[2] = 77;
        #pragma acc serial copyin(p.a[0:4])
        p.b[0] = p.a[2];
    }
    CHECK(p.a[2] == 77 && p.b[0] == 77);
}

/* Rows of small fetches are served from memory that was read ahead, which each write must spoil. */
static void small_fetches_see_every_write(void)
{
    enum { N = 64 };
    int *a = counting(N, 0);
    #pragma acc data copyin(a[0:N])
    for (int round = 1; round <= 3; round++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            a[i] = 100 * round + i;
        for (int i = 0; i < N; i++) {
            if (i % 20 == 19) {
                a[i] = -round;
                #pragma acc update device(a[i:1])
                a[i] = 0;
            }
            #pragma acc update self(a[i:1])
            CHECK(a[i] == (i % 20 == 19 ? -round : 100 * round + i));
        }
    }
}

struct cell { int n; int *tally; };

static void count(struct cell *cells)
{
    #pragma acc parallel loop present(cells[0:2])
    for (int c = 0; c < 2; c++)
        cells[c].tally[0] = c * cells[0].n;
}

/* Each step's results equal the last step's, and the first cell's are what was sent. */
static void equal_results_return_again(void)
{
    struct cell cells[2] = {{7, counting(1, 0)}, {7, counting(1, 0)}};
    #pragma acc enter data copyin(cells)
    for (int step = 0; step < 3; step++) {
        cells[0].tally[0] += 100;
        cells[1].tally[0] += 100;
        count(cells);
        #pragma acc update self(cells)
        CHECK(cells[0].tally[0] == 0 && cells[1].tally[0] == 7);
    }
    cells[1].tally[0] = 9; /* no kernel follows */
    #pragma acc exit data copyout(cells)
    CHECK(cells[1].tally[0] == 9);
}

static void inputs_stay_beside_results(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc data copy(p)
    for (int step = 0; step < 3; step++) {
        #pragma acc serial
        p.a[0] = p.b[0];
        p.b[1] = 50 + step;
        #pragma acc update self(p)
        CHECK(p.a[0] == 10 && p.b[1] == 50 + step);
        p.a[0] = 0;
    }
}

static void a_partial_update_is_remembered(void)
{
    struct pair p = {4, counting(4, 0), counting(4, 10)};
    #pragma acc data copy(p)
    {
        #pragma acc serial
        p.a[1] = 77, p.b[1] = 78, p.b[3] = 79;
        #pragma acc update self(p.a[0:2], p.b[0:2])
        CHECK(p.a[1] == 77 && p.b[1] == 78);
        #pragma acc serial
        p.a[1] = 1;
    }
    CHECK(p.a[1] == 1 && p.b[3] == 79);
}

/* The table is followed by its rows, whose numbers are no pointers of unknown length. */
static void one_allocation_holds_table_and_rows(void)
{
    struct { double **rows; } m = {malloc(2 * sizeof(double *) + 6 * sizeof(double))};
    for (int r = 0; r < 2; r++) {
        m.rows[r] = (double *)(m.rows + 2) + 3 * r;
        for (int i = 0; i < 3; i++)
            m.rows[r][i] = 1.5 + r;
    }
    #pragma acc serial copy(m)
    m.rows[1][2] += m.rows[0][0];
    CHECK(m.rows[1][2] == 4);
}

static void a_unions_number_draws_no_warning(void)
{
    struct { int is_row; union { double number; double *row; } u; } cells[2] = {
        {0, {.number = 2.5}}, {1, {.row = calloc(2, sizeof(double))}}};
    #pragma acc serial copy(cells)
    cells[1].u.row[1] = cells[0].u.number;
    CHECK(cells[1].u.row[1] == 2.5 && cells[0].u.number == 2.5);
}

static void a_section_that_precedes_its_holder_is_attached(void)
{
    struct { int *v, *head; } g = {counting(5, 0)};
    g.head = g.v;
    #pragma acc enter data copyin(g.v[1:4])
    #pragma acc enter data copyin(g)
    #pragma acc serial present(g)
    g.v[4] += g.v[1] + g.head[0];
    #pragma acc exit data delete(g)
    #pragma acc exit data copyout(g.v[1:4])
    CHECK(g.v[4] == 5);
}

struct fork { struct fork *branches[2]; };

static void pointers_that_kernels_set_return_as_the_hosts(void)
{
    struct { int *values, **picks; } list = {counting(2, 0), calloc(1, sizeof(int *))};
    struct fork forks[2] = {0};
    int **into_carried = calloc(1, sizeof *into_carried), **collected = calloc(1, sizeof *collected);
    int *named = counting(2, 0);
    #pragma acc data copyin(named[0:2])
    {
        #pragma acc serial copy(list, forks, into_carried[0:1], collected[0:1])
        {
            list.picks[0] = collected[0] = named + 1;
            into_carried[0] = list.values + 1;
            forks[0].branches[1] = forks + 1;
        }
        CHECK(collected[0] == acc_deviceptr(named + 1));
    }
    CHECK(list.picks[0] == named + 1 && into_carried[0] == list.values + 1);
    CHECK(forks[0].branches[1] == forks + 1);
}

static void empty_blocks_draw_no_warning(void)
{
    struct pair p = {0, counting(0, 0), counting(1, 4)};
    int *none = counting(0, 0);
    #pragma acc serial copy(p)
    p.b[0] += p.n ? p.a[0] + none[0] : 1;
    CHECK(p.b[0] == 5);
}

int main(void)
{
    struct pair p = {0};
    host_changes_survive_a_copy_out();
    naming_carried_bytes_sends_them();
    freed_members_are_dropped();
    point_at_a_local(&p);
    leave_from_the_same_depth(&p);
    an_update_spares_stores_in_named_members();
    earlier_changes_survive_a_copyin();
    small_fetches_see_every_write();
    equal_results_return_again();
    inputs_stay_beside_results();
    a_partial_update_is_remembered();
    one_allocation_holds_table_and_rows();
    a_unions_number_draws_no_warning();
    a_section_that_precedes_its_holder_is_attached();
    pointers_that_kernels_set_return_as_the_hosts();
    empty_blocks_draw_no_warning();
    puts("ok");
}
