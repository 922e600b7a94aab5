/* Making and cutting meshes: ordinary host code. Only the shape is Rootball's. */
#include "mesh.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_LINKS = 8 };

ROOTBALL_SHAPE(mesh_shape, struct mesh, mesh)
{
    ROOTBALL_ARRAY(mesh->ids, mesh->nodes);
    ROOTBALL_ARRAY(mesh->owners, mesh->nodes);
    ROOTBALL_ARRAY(mesh->first_link, mesh->owned + 1);
    ROOTBALL_ARRAY(mesh->links, mesh->first_link[mesh->owned]);
    for (int v = 0; v < VARIABLES; v++) {
        ROOTBALL_ARRAY(mesh->now[v], mesh->nodes);
        ROOTBALL_ARRAY(mesh->next[v], mesh->nodes);
    }
}

void *allocate(int count, size_t size)
{
    void *memory = calloc((size_t)count + 1, size);
    if (!memory) {
        perror("halo example");
        exit(EXIT_FAILURE);
    }
    return memory;
}

static struct mesh *empty_mesh(int capacity)
{
    struct mesh *mesh = allocate(1, sizeof *mesh);
    mesh->ids = allocate(capacity, sizeof(int));
    mesh->owners = allocate(capacity, sizeof(int));
    mesh->first_link = allocate(capacity + 1, sizeof(int));
    mesh->links = allocate(capacity * MOST_LINKS, sizeof(int));
    for (int v = 0; v < VARIABLES; v++) {
        mesh->now[v] = allocate(capacity, sizeof(double));
        mesh->next[v] = allocate(capacity, sizeof(double));
    }
    return mesh;
}

void free_mesh(struct mesh *mesh)
{
    free(mesh->ids);
    free(mesh->owners);
    free(mesh->first_link);
    free(mesh->links);
    for (int v = 0; v < VARIABLES; v++) {
        free(mesh->now[v]);
        free(mesh->next[v]);
    }
    free(mesh);
}

/* Each square of the grid has one of its two diagonals. */
static int are_linked(int x, int y, int dx, int dy)
{
    unsigned square = (unsigned)(x - (dx < 0)) * 7919U + (unsigned)(y - (dy < 0)) * 104729U;
    int rising = (square * 2654435761U >> 20 & 1) != 0;
    return dx == 0 || dy == 0 ? dx != dy : rising == (dx == dy);
}

struct mesh *make_mesh(int side, int ranks)
{
    int nodes = side * side;
    struct mesh *mesh = empty_mesh(nodes);
    int *point_of = allocate(nodes, sizeof(int));
    int *node_at = allocate(nodes, sizeof(int));
    unsigned random = 1;
    for (int node = 0; node < nodes; node++) {
        int other = rand_r(&random) % (node + 1);
        point_of[node] = point_of[other];
        point_of[other] = node;
    }
    for (int node = 0; node < nodes; node++)
        node_at[point_of[node]] = node;

    mesh->interior = mesh->owned = mesh->nodes = nodes;
    for (int node = 0, links = 0; node < nodes; mesh->first_link[++node] = links) {
        int x = point_of[node] % side;
        int y = point_of[node] / side;
        double turn = atan2(y - side * 0.45, x - side * 0.55) / (2 * M_PI) + 0.5;
        mesh->ids[node] = node;
        mesh->owners[node] = (int)(turn * ranks) % ranks;
        mesh->now[FOOD][node] = 1;
        mesh->now[CULTURE][node] = rand_r(&random) % 100 * 0.005;
        for (int dy = -(y > 0); dy <= (y < side - 1); dy++)
            for (int dx = -(x > 0); dx <= (x < side - 1); dx++)
                if (are_linked(x, y, dx, dy))
                    mesh->links[links++] = node_at[(y + dy) * side + x + dx];
    }
    free(point_of);
    free(node_at);
    return mesh;
}

enum role { INTERIOR, BORDER, GHOST, FAR };

static enum role role_of(const struct mesh *whole, int node, int rank)
{
    int mine = whole->owners[node] == rank;
    for (int link = whole->first_link[node]; link < whole->first_link[node + 1]; link++)
        if ((whole->owners[whole->links[link]] == rank) != mine)
            return mine ? BORDER : GHOST;
    return mine ? INTERIOR : FAR;
}

struct mesh *cut_part(const struct mesh *whole, int rank)
{
    struct mesh *part = empty_mesh(whole->nodes);
    int *local = allocate(whole->nodes, sizeof(int));
    for (enum role role = INTERIOR; role < FAR; role++) {
        part->interior = part->owned;
        part->owned = part->nodes;
        for (int id = 0; id < whole->nodes; id++) {
            if (role_of(whole, id, rank) != role)
                continue;
            int node = local[id] = part->nodes++;
            part->ids[node] = id;
            part->owners[node] = whole->owners[id];
            /* Ghosts start empty: only the exchange fills them. */
            for (int v = 0; v < VARIABLES && role != GHOST; v++)
                part->now[v][node] = whole->now[v][id];
        }
    }
    for (int node = 0, links = 0; node < part->owned; part->first_link[++node] = links) {
        int id = part->ids[node];
        for (int link = whole->first_link[id]; link < whole->first_link[id + 1]; link++)
            part->links[links++] = local[whole->links[link]];
    }
    free(local);
    return part;
}
