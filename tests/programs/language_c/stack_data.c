// Members that point at locals of this function and of its callers, at statics and at globals.
#include <stdio.h>

struct stencil { const double *weight; int *hits; double *scale; long *unset; };

static const double smooth[3] = {0.25, 0.5, 0.25};
int histogram[4];

static double apply(struct stencil *s, const double *signal, int n)
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 1; i < n - 1; i++) {
        for (int k = 0; k < 3; k++)
            sum += *s->scale * s->weight[k] * signal[i + k - 1];
        if (s->unset && n < 0)
            sum += *s->unset;
#pragma acc atomic update
        s->hits[i % 4]++;
    }
    return sum;
}

static void pass(int round)
{
    static int mine[4];
    double signal[9], sharp[] = {-1, 2 + round, -1}, scale = 2;
    struct stencil s;
    for (int i = 0; i < 9; i++)
        signal[i] = i * i;
    s.weight = round % 2 ? sharp : smooth;
    s.hits = round % 2 ? mine : histogram;
    s.scale = &scale;
#ifndef _OPENACC
    s.unset = NULL;
#endif
    if (round == 3)
        goto done;
    int late[2] = {round, 1};
    printf("%g %d\n", apply(&s, signal, 9), late[0]);
done:
    printf("%d %d\n", mine[1], histogram[1]);
}

int main(void)
{
    for (int round = 0; round < 4; round++)
        pass(round);
    return 0;
}
