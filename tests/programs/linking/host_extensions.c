// What clang lacks may stand anywhere that kernels do not go, even beside a construct.
// flags: -D_FORTIFY_SOURCE=2 -fstack-protector-strong
#include <stdio.h>
#include <string.h>
#include <tgmath.h>

static int sum_with_nested(int n)
{
    int total = 0;
    void add(int x) { total += x; }
    for (int i = 0; i < n; i++)
        add(i);
    return total;
}

inline int plain_inline(int x) { return x + 1; }

int main(void)
{
    int n = sum_with_nested(4);
    struct { int cells[n]; } varying;
    varying.cells[0] = 3;
    int twice(int x) { return 2 * x; }
    int first = twice(varying.cells[0]);
    double results[4];
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 4; i++) {
        char word[8];
        strcpy(word, i % 2 ? "odd" : "even");
        results[i] = pow(i, 2.f) + fabs(3 + 4 * I) + ldexp(1.f, i) + sizeof sqrt(2.f) + sizeof sqrt(2) +
                     strlen(word) + plain_inline(i);
    }
    printf("%d %g %g %g %g\n", first, results[0], results[1], results[2], results[3]);
}
