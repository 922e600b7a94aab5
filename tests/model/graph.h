/* Seeded random structures. Arrays of vertices and buffers of bytes lie scattered in one arena, and
 * every pointer leads to some part of one, so there is sharing, overlap and there are cycles.
 *
 * Lengths are kept beside the arena, so that they stay true whichever bytes travel. */
#ifndef ROOTBALL_TESTS_GRAPH_H
#define ROOTBALL_TESTS_GRAPH_H

#include "harness.h"

struct vertex {
    struct vertex *kids;
    unsigned char *bytes;  /* with a lower bound */
    unsigned char *cursor; /* into or just past those */
    const unsigned char *constants;
    uint64_t payload;
};

struct lengths {
    int nkids, first, nbytes, nconstants;
};

struct allocation {
    unsigned char *start;
    size_t size;
    bool has_vertices;
};

struct graph {
    unsigned char *arena;
    size_t size;
    struct allocation *allocations; /* even ones have vertices */
    size_t count;
};

/* There is one graph at a time, which the shape reads. */
extern struct graph graph;

ROOTBALL_SHAPE(vertex_shape, struct vertex, v);

enum graph_scale { GRAPH_SMALL, GRAPH_MEDIUM, GRAPH_LARGE };

void graph_make(uint64_t seed, enum graph_scale scale);
void graph_free(void);

/* From 0 to bound - 1. */
size_t random_below(size_t bound);

struct lengths *lengths_of(const struct vertex *vertex);
const struct allocation *random_allocation(void);
struct vertex *random_vertex(void);

/* Repoints one member, or grows or shrinks its block in place. */
void graph_edit(struct vertex *vertex);

#endif
