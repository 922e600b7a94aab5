/* Ordinary host code, which the tutorial never changes. */
#include "mesh.h"

#include <stdlib.h>

static void *allocate(int count, size_t size)
{
    void *block = calloc((size_t)count, size);
    if (!block) {
        perror("cannot allocate the mesh");
        exit(EXIT_FAILURE);
    }
    return block;
}

static int cell_count(int argc, char **argv)
{
    if (argc < 2)
        return 20000;
    char *end;
    long count = strtol(argv[1], &end, 10);
    if (*end || count < 1 || count > 100000000) {
        fprintf(stderr, "usage: %s [CELLS, from 1 to 100000000]\n", argv[0]);
        exit(EXIT_FAILURE);
    }
    return (int)count;
}

static void fill_cell(struct cell *cell, int particles)
{
    cell->count = particles;
    cell->energy = allocate(particles, sizeof *cell->energy);
    cell->loss = allocate(particles, sizeof *cell->loss);
    for (int p = 0; p < particles; p++) {
        cell->energy[p] = 1;
        cell->loss[p] = (p + 1) / 4096.0;
    }
}

struct mesh *make_mesh(int argc, char **argv)
{
    struct mesh *mesh = allocate(1, sizeof *mesh);
    mesh->count = cell_count(argc, argv);
    mesh->cells = allocate(mesh->count, sizeof *mesh->cells);
    mesh->log = stdout;
    for (int c = 0; c < mesh->count; c++)
        fill_cell(&mesh->cells[c], 1 + c % 100);
    return mesh;
}

void log_energy(const struct mesh *mesh, int step)
{
    double total = 0;
    for (int c = 0; c < mesh->count; c++)
        for (int p = 0; p < mesh->cells[c].count; p++)
            total += mesh->cells[c].energy[p];
    fprintf(mesh->log, "step %3d: energy %.1f\n", step, total);
}

void free_mesh(struct mesh *mesh)
{
    for (int c = 0; c < mesh->count; c++) {
        free(mesh->cells[c].energy);
        free(mesh->cells[c].loss);
    }
    free(mesh->cells);
    free(mesh);
}
