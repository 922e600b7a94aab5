/* firstprivate follows the pointers that a kernel follows, and leaves one that it only compares. */
#include <stdio.h>
#include <stdlib.h>

struct field { int n; double *values; };

static double *two(double a, double b)
{
    double *p = malloc(2 * sizeof *p);
    p[0] = a, p[1] = b;
    return p;
}

static double second(const double *pair) { return pair[1]; }

static void members(void)
{
    struct field a = {2, two(1, 2)}, b = {3, two(3, 4)}, *p = &b;
    double got[2];
#pragma acc data copyin(a)
    {
        a.n = 20;
#pragma acc parallel loop firstprivate(a.n, b.n, p->values[0:2]) copyout(got)
        for (int i = 0; i < 2; i++) {
            p->values[i] += a.values[i];
            got[i] = a.n + b.n + (*p).values[i];
        }
    }
    printf("%g %g %g\n", got[0], got[1], b.values[1]);
}

int main(void)
{
    double *alone = two(1, 2), *passed = two(3, 4), *rows[2] = {two(5, 6), two(7, 8)};
    struct field array[2] = {{2, two(9, 10)}, {2, two(11, 12)}}, *section = calloc(3, sizeof *array);
    double *key = two(0, 0), got[2][5];
    unsigned long bits[2];
    section[1].values = two(13, 14), section[2].values = two(15, 16);
#pragma acc parallel loop firstprivate(alone, passed, rows, array, section[1:2], key) copyout(got, bits)
    for (int i = 0; i < 2; i++) {
        got[i][0] = alone[i], got[i][1] = second(passed), got[i][2] = rows[i][1];
        got[i][3] = array[i].values[1], got[i][4] = section[i + 1].values[1];
        bits[i] = (unsigned long)key;
        array[i].n = section[i + 1].n = -1;
    }
    for (int i = 0; i < 2; i++)
        printf("%g %g %g %g %g %d %d %d\n", got[i][0], got[i][1], got[i][2], got[i][3], got[i][4],
               bits[i] == (unsigned long)key, array[i].n, section[i + 1].n);
    members();
}
