/* A slow, single-threaded walk that remembers how it got everywhere: for messages, verification,
 * pictures and pickles. It is breadth first, so each object gets a shortest path. */
#ifndef ROOTBALL_SHAPE_TRACE_H
#define ROOTBALL_SHAPE_TRACE_H

#include "shape/request.h"

static inline unsigned rbi_site_kind(const rootball_site_ *site)
{
    return site->kind & ROOTBALL_KIND_MASK_;
}

/* One visit by a shape, or the root. Edges live until rbi_trace returns. */
struct rbi_edge {
    const struct rbi_edge *parent; /* whose block holds `where`; NULL for the root */
    const rootball_site_ *site;    /* for the root, one made from the request */
    uintptr_t where;               /* the pointer's address, or the member's; 0 for the root */
    uintptr_t pointer;             /* its value on the host */
    uintptr_t start;               /* the block that it brings; size is 0 if there is none */
    size_t size;
    ptrdiff_t first, count; /* as declared, or as inferred */
    rootball_shape *shape;  /* of the block's elements, or NULL */
    bool input;             /* does not come back: it is const, or in_input */
    bool in_input;          /* inside ROOTBALL_INPUT, which holds at any depth */
    const char *problem;    /* why the visit is invalid, or NULL; an invalid one ends its shape */
    void *note;             /* the callback's own, NULL at first */
    bool
        in_object; /* `where` is in the object that the shape was given, not in one of its tables */
    uintptr_t object; /* in the parent's block: the element that the pointer belongs to */
    size_t ordinal;   /* among the visits that this site made for one object */
};

enum rbi_step { RBI_DESCEND, RBI_SKIP, RBI_STOP };

enum rbi_trace_flag {
    RBI_TRACE_KEPT = 1, /* treats kept pointers as inferred ones, to name what was left behind */
    RBI_TRACE_INTO_LEFT = 2 /* and goes into the arrays and containers that were */
};

/* Calls `each` for the root and then for every visit, before anything behind the pointer is read,
 * except a string. Needs no device and takes no lock. Fails only for lack of memory. */
RBI_SHARED rootball_status rbi_trace(const struct rbi_request *request, unsigned flags,
                                     enum rbi_step (*each)(struct rbi_edge *edge, void *context),
                                     void *context);

enum { RBI_PATH_MAX = 512 };

/* The edge's pointer, as "z[2].rows[1]". The middle of a very long path is left out. */
RBI_SHARED void rbi_edge_path(const struct rbi_edge *edge, char path[RBI_PATH_MAX]);

/* The element of the edge's block at this host address, which may lie outside it: "w.charge[6]". */
RBI_SHARED void rbi_element_path(const struct rbi_edge *edge, uintptr_t host,
                                 char path[RBI_PATH_MAX]);

#endif
