/* Built by plain GCC. What only GCC 14 generates is written out as its calls. */
#include "check.h"

enum { COPY = 3, UNORDERED_STRUCT = 92, SELF = 2 };

void GOACC_parallel_keyed(int flags, void (*kernel)(void *), size_t count, void **hosts,
                          size_t *sizes, unsigned short *kinds, ...);

static void add_ends(void *arguments)
{
    int *values = *(int **)arguments;
    values[0] += values[3];
}

static void self_runs_on_the_host(void)
{
    int *p = counting(4, 1);
    acc_copyin(p, 16);
    GOACC_parallel_keyed(~SELF, add_ends, 1, (void *[]){p}, (size_t[]){16},
                         (unsigned short[]){COPY}, 0);
    CHECK(p[0] == 5);
    acc_copyout(p, 16);
    CHECK(p[0] == 1);
}

static void members_come_in_any_order(void)
{
    int *p = counting(4, 1);
    GOACC_parallel_keyed(~0, add_ends, 3, (void *[]){p, p + 3, p}, (size_t[]){2, 4, 4},
                         (unsigned short[]){UNORDERED_STRUCT, COPY, COPY}, 0);
    CHECK(p[0] == 5);
}

static void a_part_comes_back(void)
{
    int *work = counting(8, 0), *part = work + 2;
    #pragma acc serial copyout(part[0:1]) copyin(work[0:8])
    work[0] = part[0] = work[7];
    CHECK(work[0] == 0 && work[2] == 7);
}

int main(int argc, char **argv)
{
    self_runs_on_the_host();
    members_come_in_any_order();
    a_part_comes_back();
    if (argc > 1) {
        int *empty = counting(1, 0), *absent = counting(2, 0), none = argc - 2;
        #pragma acc update self(empty[0:none], absent[0:2])
    }
    puts("ok");
}
