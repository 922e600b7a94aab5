/* The walk that pickling and unpickling share: it runs a shape over a structure, enters each object
 * once, and hands every visit to its owner before anything behind the pointer is read. */
#ifndef ROOTBALL_PICKLE_TOUR_H
#define ROOTBALL_PICKLE_TOUR_H

#include "pickle/members.h"
#include "pickle/spans.h"

enum rbi_stop_kind {
    RBI_STOP_BLOCK, /* a pointer that brings `block`, which may be empty */
    RBI_STOP_ALIAS, /* a pointer that is to equal block.start */
    RBI_STOP_KEPT,  /* a pointer that means nothing in another process */
    RBI_STOP_INLINE /* a block with no pointer: the root, or a flexible array member */
};

/* A visit that is not of a null pointer. */
struct rbi_stop {
    enum rbi_stop_kind kind;
    uintptr_t where; /* the pointer's address */
    struct rbi_image_span block;
};

/* Zero it, then set `stop` and perhaps `room`. */
struct rbi_tour {
    rootball_walk walk;

    /* Returns what is wrong with the visit, as the rest of a sentence about its member; or NULL. */
    const char *(*stop)(struct rbi_tour *tour, const struct rbi_stop *stop);
    /* How many bytes can be read at `address`. NULL trusts all pointers. */
    size_t (*room)(struct rbi_tour *tour, uintptr_t address);

    struct rbi_members members;

    /* The visit that ended the tour. `site` is NULL for the root. */
    const char *problem;
    const rootball_site_ *site;
    uintptr_t where;

    /* The tour's own. */
    struct rbi_image_span object;
    uintptr_t vector_end;
    unsigned depth;
    struct rbi_seen *seen;
    size_t seen_count, seen_capacity;
    struct rbi_objects *waiting;
    size_t waiting_count, waiting_capacity;
};

/* The one problem that is not the structure's fault. */
extern const char rbi_tour_no_memory[];

/* Returns false if there is a problem. */
bool rbi_tour_run(struct rbi_tour *tour, const void *root, ptrdiff_t count, size_t size,
                  rootball_shape *shape);

void rbi_tour_free(struct rbi_tour *tour);

#endif
