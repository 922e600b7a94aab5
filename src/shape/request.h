/* A request names the root of a structure, and says what is to be done with it. */
#ifndef ROOTBALL_SHAPE_REQUEST_H
#define ROOTBALL_SHAPE_REQUEST_H

#include "base/address.h"
#include "base/report.h"

enum rbi_request_flag {
    RBI_COPY = 1 << 0,       /* entry sends the data; exit brings it back */
    RBI_STRUCTURED = 1 << 1, /* the structured count, not the dynamic one */
    RBI_FINALIZE = 1 << 2,   /* exit ends the whole dynamic count */
    RBI_PRESENT = 1 << 3,    /* entry only counts named bytes or finds carried ones; else fails */
    RBI_IF_PRESENT = 1 << 4, /* absent data is no error: entry (no_create) and others do nothing */
    RBI_READ_ONLY = 1 << 5,  /* the root is const, and does not come back */
    RBI_SHALLOW = 1 << 6,    /* the shape only describes, for messages; nothing is followed */
    RBI_LINKS_ONLY = 1 << 7, /* an update to the device sends pointers and new bytes */
    RBI_HAND_OUT = 1 << 8,   /* the program will see the device address */
    RBI_MORE = 1 << 9,       /* a small flat transfer may wait for the next call or rbi_flush */
    RBI_QUEUED = 1 << 10,    /* `queue` is set */
    RBI_WRAPPED = 1 << 11,   /* from a directive or acc_ routine: frees reach rbi_forget; sends may
                                wait for rbi_before_kernel; roots are not published */
    RBI_CHANGES_ONLY = 1 << 12 /* with RBI_LINKS_ONLY: only the pointers that the host changed */
};

struct rbi_request {
    const void *host;      /* the first element */
    ptrdiff_t count;       /* validated by the engine; for an exit, 0 means the whole entry */
    size_t size;           /* of one element */
    ptrdiff_t first;       /* the first element's index, for paths */
    const void *slot;      /* the pointer through which a clause names it, or NULL */
    bool scalar;           /* paths read "s.flux", not "s[0].flux" */
    rootball_shape *shape; /* NULL for flat data */
    unsigned flags;
    int queue;
    struct rbi_origin origin;
    void *scope; /* for rbi_inference.extent: the calling thread's locals */
};

static inline uintptr_t rbi_request_end(const struct rbi_request *request)
{
    return (uintptr_t)request->host + (size_t)request->count * request->size;
}

/* The shape to follow, or NULL. */
static inline rootball_shape *rbi_request_shape(const struct rbi_request *request)
{
    return request->flags & RBI_SHALLOW || request->shape == rootball_plain ? NULL : request->shape;
}

#endif
