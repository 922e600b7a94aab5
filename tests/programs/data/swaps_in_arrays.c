// The host swaps or sets pointers deep inside long arrays, and updates nothing.
#include <stdio.h>
#include <stdlib.h>

enum { N = 3000, LATE = N - 7 };
struct patch { double *now, *next, *spare; };
struct mesh { int n; struct patch *patches; };

static double *number(double value)
{
    double *p = malloc(sizeof *p);
    *p = value;
    return p;
}

static void advance(struct mesh mesh)
{
    #pragma acc parallel loop
    for (int i = 0; i < mesh.n; i++)
        *mesh.patches[i].next = *mesh.patches[i].now + *mesh.patches[i].spare;
}

static void advance_patches(struct patch *patches)
{
    #pragma acc parallel loop
    for (int i = 0; i < N; i++)
        *patches[i].next = *patches[i].now + *patches[i].spare;
}

static void swap_buffers(struct patch *patch)
{
    double *old = patch->now;
    patch->now = patch->next;
    patch->next = old;
}

static void patches(void)
{
    struct mesh mesh = {N, malloc(N * sizeof(struct patch))};
    struct patch *late = &mesh.patches[LATE];
    for (int i = 0; i < N; i++)
        mesh.patches[i] = (struct patch){number(0), number(0), number(1)};
    #pragma acc data copy(mesh)
    {
        for (int step = 0; step < 4; step++) {
            step % 2 ? advance(mesh) : advance_patches(mesh.patches);
            swap_buffers(late);
        }
        late->spare = number(100);
        #pragma acc enter data attach(late->spare)
        advance(mesh);
    }
    printf("%g %g %g\n", *mesh.patches[0].next, *late->now, *late->next);
}

static void rows(void)
{
    double **table = malloc(N * sizeof *table);
    for (int i = 0; i < N; i++)
        table[i] = number(i);
    #pragma acc data copy(table[0:N])
    {
        double *old = table[LATE];
        table[LATE] = table[N / 2];
        table[N / 2] = old;
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            *table[i] -= i;
    }
    printf("%g %g\n", *table[LATE], *table[N / 2]);
}

static void through_two_temporaries(void)
{
    struct layer { double *upper, *lower; } *layers = malloc(N * sizeof *layers);
    for (int i = 0; i < N; i++)
        layers[i] = (struct layer){number(1), number(2)};
    #pragma acc data copy(layers[0:N])
    {
        double *upper = layers[LATE].upper, *lower = layers[LATE].lower;
        layers[LATE].upper = lower;
        layers[LATE].lower = upper;
        #pragma acc serial
        *layers[LATE].upper += 10 * *layers[LATE].lower;
    }
    printf("%g\n", *layers[LATE].upper);
}

static void in_patches_that_entered_one_by_one(void)
{
    enum { PATCHES = 40 };
    struct patch *all[PATCHES];
    for (int k = 0; k < PATCHES; k++) {
        struct patch *patch = all[k] = malloc(sizeof *patch);
        *patch = (struct patch){number(1), number(2), number(0)};
        #pragma acc enter data copyin(patch[0:1])
    }
    swap_buffers(all[PATCHES - 1]);
    double sum = 0;
    #pragma acc parallel loop reduction(+:sum)
    for (int k = 0; k < PATCHES; k++)
        sum += *all[k]->now;
    printf("%g\n", sum);
}

int main(void)
{
    patches();
    rows();
    through_two_temporaries();
    in_patches_that_entered_one_by_one();
    return 0;
}
