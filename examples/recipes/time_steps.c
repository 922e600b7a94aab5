/* A structure that stays on the device for many steps, while the host swaps its buffers, fetches
 * one member, and grows another. */
#include "recipe.h"

#include <rootball.h>

enum { N = 100, STEPS = 10 };

struct field {
    double *now, *next;
    int nprobes;
    double *probes;
};

static ROOTBALL_SHAPE(probes_shape, struct field, f)
{
    ROOTBALL_ARRAY(f->probes, f->nprobes);
}

static ROOTBALL_SHAPE(field_shape, struct field, f)
{
    ROOTBALL_ARRAY(f->now, N);
    ROOTBALL_ARRAY(f->next, N);
    ROOTBALL_MEMBER(*f, probes_shape);
}

int main(void)
{
    static double a[N], b[N];
    struct field field = {a, b, 0, NULL};
    rootball_device *device = rootball_open("openacc");
    struct field *there = rootball_copyin(device, &field, 1, field_shape);
    EXPECT(there);

    for (int step = 0; step < STEPS; step++) {
        /* Growth: a smaller shape sends the new block and its length, and not the buffers. */
        double *probes = realloc(field.probes, sizeof(double[step + 1]));
        EXPECT(probes);
        probes[step] = 0;
        field = (struct field){field.now, field.next, step + 1, probes};
        EXPECT(rootball_update_device(device, &field, 1, probes_shape) == ROOTBALL_OK);

#pragma acc parallel loop deviceptr(there)
        for (int i = 0; i < N; i++) {
            there->next[i] = there->now[i] + 1;
            if (i == N / 2)
                there->probes[there->nprobes - 1] = there->next[i];
        }
        EXPECT(rootball_update_self(device, &field, 1, probes_shape) == ROOTBALL_OK);
        EXPECT(field.probes[step] == step + 1 && a[0] == 0 && b[0] == 0);

        /* A swap: only the two pointers travel. */
        field = (struct field){field.next, field.now, field.nprobes, field.probes};
        EXPECT(rootball_update_pointers(device, &field, 1, field_shape) == ROOTBALL_OK);
    }

    EXPECT(rootball_copyout(device, &field) == ROOTBALL_OK);
    EXPECT(field.now[0] == STEPS && field.probes[0] == 1);
    free(field.probes);
    return 0;
}
