/* The works: arrays of records in several sizes and placements, and a tree.
 *
 * Every kernel does the same as structure_visit: it adds up all values, each weighted by its
 * position, and adds 1 to each. So one sum shows that every value arrived, in its place. */
#ifndef ROOTBALL_BENCH_STRUCTURES_H
#define ROOTBALL_BENCH_STRUCTURES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record {
    uint32_t n; /* even, like ncolumns, so that packed tables stay aligned */
    uint16_t nrows, ncolumns;
    uint32_t *values;
    uint32_t **rows;
};

/* The tree is complete. Node 1 is the root, and node i has the children 2i and 2i + 1. */
struct node {
    struct node *left, *right, *parent;
    uint64_t value;
};

enum placement { IN_ORDER, SHUFFLED, SCATTERED };

enum step {
    COPY_IN = 1 << 0,
    UPDATE_DEVICE = 1 << 1,
    UPDATE_SELF = 1 << 2,
    COPY_OUT = 1 << 3,
    IN_AND_OUT = 1 << 4,
    ROUND_TRIP = 1 << 5,
    KERNEL = 1 << 6,
    UPDATE_FEW = 1 << 7,
    UPDATE_AGAIN = 1 << 8,
    BOOKKEEPING = 1 << 9
};

enum peer {
    PACKER = 1 << 0,
    FLAT = 1 << 1,
    MANAGED = 1 << 2,
    PER_BLOCK = 1 << 3,
    DIRECTIVES = 1 << 4
};

struct work {
    const char *name;
    size_t count;       /* records, or nodes */
    struct record form; /* the lengths; all 0 for the tree */
    enum placement placement;
    unsigned steps, peers;
    bool on_request; /* too large for a default run */
};

/* Ends with a null name. */
extern const struct work works[];

struct structure {
    const struct work *work;
    struct record *records; /* or */
    struct node *tree;
    size_t count, blocks, bytes, pointers;
    uint64_t sum;    /* what a visit should return now */
    uint64_t weight; /* what adding 1 to every value adds to that */
    char *pool, *next;
    size_t stride; /* between scattered blocks */
};

/* The sizes, with nothing built. A tree's count is rounded down to fill its last level. */
struct structure structure_plan(const struct work *work, size_t count);

/* Takes blocks from `pool`, of structure_pool_size bytes, or from malloc if that is NULL. */
void structure_build(struct structure *structure, void *pool);
size_t structure_pool_size(const struct structure *structure);
void structure_free(struct structure *structure);

void *structure_root(const struct structure *structure);

/* Sums the copy of the structure at `root`, on all threads, and adds `increment` to each value. */
uint64_t structure_visit(const struct structure *structure, void *root, uint32_t increment);

int tree_height(const struct structure *structure);
struct node *tree_node(struct node *root, size_t number);

#endif
