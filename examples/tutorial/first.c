/* A first port: one directive, which moves the mesh at every step. */
#include "mesh.h"

static void slow_down(struct cell *cell)
{
    for (int p = 0; p < cell->count; p++)
        cell->energy[p] *= 1 - cell->loss[p];
}

int main(int argc, char **argv)
{
    struct mesh *mesh = make_mesh(argc, argv);
    for (int step = 1; step <= STEPS; step++) {
        /* clang-format off */
#pragma acc parallel loop copy(mesh[0:1])
        /* clang-format on */
        for (int c = 0; c < mesh->count; c++)
            slow_down(&mesh->cells[c]);
        if (step % 50 == 0)
            log_energy(mesh, step);
    }
    free_mesh(mesh);
}
