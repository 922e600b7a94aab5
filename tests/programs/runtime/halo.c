// modes: sim gpu
// A plan in a wrapped program: its arrays are members that a directive carried by inference, and
// only the plan's kernel changes `age`. A pickled copy then goes to the device by its declaration.
#include <rootball_halo.h>
#include <rootball_pickle.h>
#include <stdio.h>
#include <stdlib.h>

enum { OWNED = 1000 };

struct line {
    int n;
    double *heat;
    int *age;
};

struct saved {
    int n;
    double *heat;
#pragma acc shape(heat[0:n])
};

static ROOTBALL_SHAPE(saved_shape, struct saved, s)
{
    ROOTBALL_ARRAY(s->heat, s->n);
}

static double sum_of_pickled_copy(struct saved original)
{
    void *image;
    size_t size;
    struct saved *copy;
    if (rootball_pickle(&original, 1, saved_shape, &image, &size) ||
        rootball_unpickle(image, size, &copy, NULL, saved_shape))
        exit(1);
    double sum = 0;
    #pragma acc parallel loop copyin(copy[0:1]) reduction(+:sum)
    for (int i = 0; i < original.n; i++)
        sum += copy->heat[i];
    rootball_free_unpickled(copy);
    free(image);
    return sum;
}

int main(void)
{
    struct line line = {OWNED + 2, calloc(OWNED + 2, sizeof(double)), calloc(OWNED + 2, sizeof(int))};
    for (int i = 1; i <= OWNED; i++)
        line.age[i] = i;
    const int border[] = {OWNED, 1}, ghosts[] = {0, OWNED + 1};
    double ends = 0;

    #pragma acc data copy(line)
    {
        #pragma acc parallel loop
        for (int i = 1; i <= OWNED; i++)
            line.heat[i] = 2 * line.age[i];

        rootball_halo *halo = rootball_halo_create(ROOTBALL_DEFAULT);
        rootball_halo_add_array(halo, 0, line.heat, line.n, sizeof(double), ROOTBALL_HALO_DOUBLE);
        rootball_halo_add_array(halo, 0, line.age, line.n, sizeof(int), ROOTBALL_HALO_INT32);
        rootball_halo_add_indices(halo, 0, ROOTBALL_HALO_SEND, 0, border, 2);
        rootball_halo_add_indices(halo, 0, ROOTBALL_HALO_RECEIVE, 0, ghosts, 2);
        if (rootball_halo_commit(halo))
            exit(1);
        void *buffer = rootball_halo_buffer(halo, ROOTBALL_HALO_SEND, ROOTBALL_HALO_ON_DEVICE);
        if (rootball_halo_pack(halo, buffer, ROOTBALL_HALO_ON_DEVICE) ||
            rootball_halo_unpack(halo, buffer, ROOTBALL_HALO_ON_DEVICE, ROOTBALL_HALO_OVERWRITE))
            exit(1);
        rootball_halo_destroy(halo);

        #pragma acc parallel num_gangs(1) copy(ends)
        ends = line.heat[0] + line.heat[OWNED + 1];
    }

    printf("ends %.0f, ages %d %d, sum %.0f\n", ends, line.age[0], line.age[OWNED + 1],
           sum_of_pickled_copy((struct saved){line.n, line.heat}));
    free(line.heat);
    free(line.age);
    return 0;
}
