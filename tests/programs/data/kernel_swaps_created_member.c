/* Only the device knows which member has the created array by now. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
typedef struct { double *cur, *next; } pair;

static void advance(pair *p, int steps)
{
    for (int step = 0; step < steps; step++) {
        #pragma acc parallel loop present(p[0:1])
        for (int i = 0; i < N; i++)
            p->next[i] = p->cur[N - 1 - i] + i;
        #pragma acc serial present(p[0:1])
        {
            double *old = p->cur;
            p->cur = p->next;
            p->next = old;
        }
    }
}

int main(void)
{
    for (int steps = 1; steps <= 3; steps++) {
        pair p = {calloc(N, sizeof(double)), calloc(N, sizeof(double))};
        #pragma acc data copy(p) create(p.next[0:N])
        advance(&p, steps);
        printf("%g\n", p.cur[2]);

        #pragma acc data copy(p)
        #pragma acc data create(p.next[0:N])
        advance(&p, steps);
        printf("%g\n", p.cur[2]);
    }
}
