/* The tutorial's data: cells that each own a list of particles, whose length varies. */
#ifndef MESH_H
#define MESH_H

#include <stdio.h>

struct cell {
    int count;
    double *energy; /* of each particle */
    double *loss;   /* the share of it that each step takes */
};

struct mesh {
    int count;
    struct cell *cells;
    FILE *log;
};

enum { STEPS = 100 };

/* The first argument, if there is one, is the number of cells. Exits on failure. */
struct mesh *make_mesh(int argc, char **argv);
void log_energy(const struct mesh *mesh, int step);
void free_mesh(struct mesh *mesh);

#endif
