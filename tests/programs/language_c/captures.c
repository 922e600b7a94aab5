// The ways in which a variable reaches a kernel: types whose lengths are known only at run time,
// statics, constants, registers, and firstprivate objects of every size.
#include <stdio.h>
#include <stdlib.h>

struct small { int a, b; };
struct large { double v[500]; };
struct holder { int *p; };
static const double weights[3] = {0.25, 0.5, 0.25};
static const char *const names[] = {"zero", "one"};
int scale = 3, *shared;

static void variable_types(int n, int m)
{
    typedef double row[m];
    row *rows = calloc(n, sizeof *rows);
    double(**tables)[m] = malloc(sizeof *tables), cube[2][n][m], work[m];
    tables[0] = rows;
    size_t sizes[3];
#pragma acc parallel loop copy(rows[0:n]) copyout(cube) private(work)
    for (int i = 0; i < n; i++) {
        row *own = rows + i;
        for (int j = 0; j < m; j++)
            work[j] = i * j;
        for (int j = 0; j < m; j++)
            cube[0][i][j] = cube[1][i][j] = (*own)[j] = work[m - 1 - j];
    }
#pragma acc serial copyout(sizes)
    sizes[0] = sizeof cube[1], sizes[1] = sizeof(row), sizes[2] = sizeof **tables;
    printf("%g %g %zu %zu %zu\n", rows[n - 1][0], cube[1][2][1], sizes[0], sizes[1], sizes[2]);
}

static void storage_classes(void)
{
    static int calls = 5, table[4] = {1, 2, 3, 4};
    register int bias = 7;
    const int n = 4, down = -2;
    const float third = 1.0f / 3;
    double out[4];
    shared = calloc(n, sizeof *shared);
#pragma acc parallel loop copyout(out)
    for (int i = 0; i < n; i++) {
        shared[i] = table[i] * scale + calls + bias + down;
        out[i] = weights[i % 3] + third + names[i % 2][0] + sizeof table;
    }
    printf("%d %.7f\n", shared[3], out[3]);
}

static void firstprivates(void)
{
    struct small small = {1, 2};
    struct large large = {{0}};
    struct holder holder = {calloc(4, sizeof(int))};
    int line[300] = {0}, *part = calloc(10, sizeof *part), out[4];
    large.v[499] = 3, line[299] = 4, part[6] = 5;
#pragma acc parallel loop gang firstprivate(small, large, holder, line, part[4:4]) copyout(out)
    for (int i = 0; i < 4; i++) {
        small.a = large.v[0] = line[0] = part[4] = i;
        out[i] = small.a + small.b + large.v[0] + large.v[499] + line[0] + line[299] + part[4] + part[6];
        holder.p[i] = i;
    }
#ifdef _OPENACC
    if (small.a != 1 || large.v[0] || line[0] || part[4])
        puts("a firstprivate variable changed");
#endif
    printf("%d %d\n", out[3], holder.p[3]);
}

static void scalars_in_kernels(int n)
{
    int i, last = 0, limit = 1, v[8], *restrict p = v;
    double t;
#pragma acc data copyin(limit)
    {
#pragma acc serial
        limit = 6;
#pragma acc kernels copyout(p[0:n])
        for (i = 0; i < n; i++) {
            t = 2 * i;
            p[i] = i < limit ? t : -1;
            last = i;
        }
    }
    printf("%d %d %d\n", v[5], v[6], last);
}

int main(void)
{
    variable_types(3, 5);
    storage_classes();
    firstprivates();
    scalars_in_kernels(8);
}
