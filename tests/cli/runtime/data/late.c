/* Members that reach kernels only through late_middle.c, which has no directive. With an argument,
 * the program makes that mistake. */
#include "check.h"
#include "late.h"

void add(int n, const int *from, int *to)
{
    #pragma acc parallel loop present(from[0:n], to[0:n]) /* add */
    for (int i = 0; i < n; i++)
        to[i] += from[i];
}

void fetch(int n, int *values)
{
    #pragma acc update self(values[0:n])
}

int is_on_device(int *values)
{
    int *address;
    #pragma acc host_data use_device(values)
    address = values;
    return address != values;
}

static struct model model(int value)
{
    struct model m = {4, counting(4, value), malloc(sizeof *m.inner), counting(4, 0),
                      counting(4, 0), counting(4, 0)};
    m.inner->sums = counting(4, 100);
    return m;
}

static void make_mistake(const char *mistake)
{
    struct model m[400] = {model(1), model(2), [399] = model(3)}; /* too long to be compared */
    #pragma acc enter data copyin(m) /* entered */
    if (strcmp(mistake, "excluded") == 0)
        add_to_log(m);
    if (strcmp(mistake, "reordered") == 0) {
        #pragma acc serial
        {
            struct model first = m[0];
            m[0] = m[1];
            m[1] = first;
        }
        step(m);
    }
    #pragma acc serial
    m[399].probe[0] = 1;
    m[399].probe = counting(4, 0);
    #pragma acc update device(m[399].probe[0:4])
}

int main(int argc, char **argv)
{
    if (argc > 1)
        make_mistake(argv[1]);
    struct model a = model(1), b = model(10);
    #pragma acc data copy(a) copy(b)
    {
        step(&a);
        step(&b);
        step(&a);
        CHECK(a.inner->sums[1] == 101);
        fetch_sums(&b);
        CHECK(b.inner->sums[1] == 112 && has_spare_on_device(&a));
    }
    CHECK(a.inner->sums[1] == 105);
    puts("ok");
}
