// The less common clauses: default(none), no_create, attach, if_present, finalize, device_type,
// scalars in data regions, a bare pointer in copy, and sizes that the host reads through a pointer.
#include <stdio.h>
#include <stdlib.h>

struct grid { int n, gangs; int *cell; };

int main(void)
{
    struct grid *g = malloc(sizeof *g);
    *g = (struct grid){8, 2, calloc(8, sizeof(int))};
    int *spare = calloc(8, sizeof(int)), *offset = calloc(8, sizeof(int)), peak = 0, bias = 5, use = 0;
#pragma acc init
#pragma acc update self(spare[0:8]) if_present
#pragma acc enter data copyin(g->cell[0:8])
#pragma acc enter data copyin(g[0:1])
#pragma acc enter data attach(g->cell) copyin(g[0:1])
#pragma acc data copy(peak, offset[4:4]) no_create(spare[0:8])
    {
#pragma acc parallel loop default(none) present(g) firstprivate(bias, use) num_gangs(g->gangs) \
    device_type(radeon) vector_length(64) device_type(nvidia) vector_length(32)
        for (int i = 0; i < 8; i++) {
            g->cell[i] = use ? spare[i] : i + bias;
            if (i >= 4)
                offset[i] = -i;
        }
#pragma acc parallel loop reduction(max:peak)
        for (int i = 0; i < g->n; i++)
            peak = g->cell[i] > peak ? g->cell[i] : peak;
#pragma acc serial
        peak += 100;
    }
#pragma acc exit data detach(g->cell)
#pragma acc exit data delete(g) finalize
#pragma acc exit data copyout(g->cell[0:8])
#pragma acc wait if(use == 0)
#pragma acc parallel loop copy(spare)
    for (int i = 0; i < 8; i++)
        spare[i] = 3 * i;
    printf("%d %d %d %d\n", peak, g->cell[7], offset[7], spare[7]);
    return 0;
}
