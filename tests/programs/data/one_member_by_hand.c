/* Each patch has u entered by hand, and w by inference, though a helper's clause names that too. */
#include <stdio.h>
#include <stdlib.h>

enum { PATCHES = 3, N = 4 };
struct patch { long *u, *w; };

void clear(struct patch *patch)
{
    long *w = patch->w;
#pragma acc parallel loop copyout(w[0:N])
    for (int i = 0; i < N; i++)
        w[i] = 0;
}

static void advance(struct patch *patches)
{
#pragma acc parallel loop
    for (int k = 0; k < PATCHES; k++)
        for (int i = 0; i < N; i++)
            patches[k].u[i] += patches[k].w[i] + 1;
}

int main(void)
{
    struct patch *patches = calloc(PATCHES, sizeof *patches);
    long *named[PATCHES];
    for (int k = 0; k < PATCHES; k++)
        patches[k] = (struct patch){named[k] = calloc(N, sizeof(long)), calloc(N, sizeof(long))};
#pragma acc enter data copyin(patches[0:PATCHES])
    for (int k = 0; k < PATCHES; k++) {
#pragma acc enter data copyin(patches[k].u[0:N])
    }
    advance(patches);
    for (int i = 0; i < N; i++)
        patches[0].u[i] = 100;
#pragma acc update device(patches[0:1])

    long *old = patches[1].u;
    patches[1].u = patches[2].w;
    patches[2].w = old;
    advance(patches);
    for (int k = 0; k < PATCHES; k++) {
        long *u = named[k];
#pragma acc exit data copyout(u[0:N])
    }
#pragma acc exit data copyout(patches[0:PATCHES])
    for (int k = 0; k < PATCHES; k++) {
        printf("%ld %ld\n", patches[k].u[0], patches[k].w[0]);
        free(patches[k].u);
        free(patches[k].w);
    }
    free(patches);
}
