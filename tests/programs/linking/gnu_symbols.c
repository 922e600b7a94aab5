// Aliases, weak functions, names beyond ASCII, recursion, and a constant that points at a variable.
#include <stdio.h>

int base = 3;
static int *const pointer = &base;

int next(int x) { return x + 1; }
extern int successor(int) __attribute__((alias("next")));
__attribute__((weak)) int same(int x) { return x; }
int größe(int x) { return x > 0 ? größe(x - 1) + größe(x - 2) : 1; }

static int all(int i) { return *pointer + successor(i) + same(i) + größe(i + 3); }

int main(void)
{
    int results[4];
    base = 100;
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 4; i++)
        results[i] = all(i);
    printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
}
