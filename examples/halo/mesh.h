/* An unstructured mesh with several variables on its nodes: all of it, or one rank's part. */
#ifndef HALO_EXAMPLE_MESH_H
#define HALO_EXAMPLE_MESH_H

#include <rootball.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { FOOD, CULTURE, HEAT, WASTE, VARIABLES };

/* A part's nodes are in the order interior, border, ghosts. Only border nodes touch ghosts. */
struct mesh {
    int interior, owned, nodes;
    int *ids, *owners; /* of each node: its number in the whole mesh, and its rank */
    int *first_link; /* owned node i touches links[first_link[i]] up to links[first_link[i + 1]] */
    int *links;
    double *now[VARIABLES], *next[VARIABLES];
};

ROOTBALL_SHAPE(mesh_shape, struct mesh, mesh);

/* A random triangulation of side x side nodes in random order, cut like a pie among the ranks. */
struct mesh *make_mesh(int side, int ranks);

/* Each node keeps the order of its links, so that its sums come out the same in any part. */
struct mesh *cut_part(const struct mesh *whole, int rank);

void free_mesh(struct mesh *mesh);

/* Cleared memory, or the end of the program. */
void *allocate(int count, size_t size);

/* Starts the kernel for nodes [first, past) on a GPU. Returns 0, or prints why not. */
int advance_on_gpu(struct mesh *on_device, int first, int past);

#ifdef __cplusplus
}
#endif

#ifdef __CUDACC__
__device__
#endif
    /* One step of a Gray-Scott reaction that gives off heat and waste, while all four diffuse. */
    static inline void
    advance_node(const struct mesh *mesh, int node)
{
    const double diffusion[VARIABLES] = {0.12, 0.06, 0.1, 0.02};
    double food = mesh->now[FOOD][node];
    double culture = mesh->now[CULTURE][node];
    double growth = food * culture * culture * (1 + 0.05 * mesh->now[HEAT][node]);
    const double source[VARIABLES] = {0.035 * (1 - food) - growth, growth - 0.095 * culture,
                                      growth - 0.1 * mesh->now[HEAT][node], 0.01 * culture};
    for (int v = 0; v < VARIABLES; v++) {
        const double *now = mesh->now[v];
        double flow = 0;
        for (int link = mesh->first_link[node]; link < mesh->first_link[node + 1]; link++)
            flow += now[mesh->links[link]] - now[node];
        mesh->next[v][node] = now[node] + diffusion[v] * flow + source[v];
    }
}

#endif
