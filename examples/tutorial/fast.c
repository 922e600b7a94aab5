/* The mesh stays on the device, and only the energies come back, when the host needs them. */
#include "mesh.h"

/* clang-format off */
#pragma rootball shape(struct cell: energy[0:count]) input(loss[0:count])

static void slow_down(struct cell *cell)
{
    for (int p = 0; p < cell->count; p++)
        cell->energy[p] *= 1 - cell->loss[p];
}

int main(int argc, char **argv)
{
    struct mesh *mesh = make_mesh(argc, argv);
#pragma acc data copyin(mesh[0:1])
    for (int step = 1; step <= STEPS; step++) {
#pragma acc parallel loop present(mesh[0:1])
        for (int c = 0; c < mesh->count; c++)
            slow_down(&mesh->cells[c]);
        if (step % 50 == 0) {
#pragma acc update self(mesh[0:1])
            log_energy(mesh, step);
        }
    }
    free_mesh(mesh);
}
