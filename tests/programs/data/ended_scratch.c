// Kernels have stored in scratch space on the stack, whose end nothing announces. Those stores must
// not come back over what lives there next.
// AddressSanitizer hides such a stack, and its build tries only the first mode, which it skips.
// modes: check sim gpu
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 32 };
struct smoother {
    double *u, *work;
};

__attribute__((noinline)) static void step(struct smoother *s)
{
    s->work = alloca(N * sizeof(double));
#pragma acc parallel loop present(s[0:1])
    for (int i = 0; i < N; i++)
        s->work[i] = s->u[i] + 0.5;
#pragma acc parallel loop present(s[0:1])
    for (int i = 0; i < N; i++)
        s->u[i] += s->work[N - 1 - i];
}

__attribute__((noinline)) static double sum_around_update(struct smoother *s)
{
    volatile double numbers[8 * N];
    double sum = 0;
    for (int i = 0; i < 8 * N; i++)
        numbers[i] = i + 1;
#pragma acc update self(s[0:1])
    for (int i = 0; i < 8 * N; i++)
        sum += numbers[i];
    return sum;
}

int main(void)
{
    struct smoother s = {calloc(N, sizeof(double))};
#pragma acc data copy(s)
    {
        step(&s);
        printf("%g ", sum_around_update(&s));
        step(&s);
    }
    printf("%g\n", s.u[0]);
}
