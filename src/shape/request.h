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
    RBI_CHANGES_ONLY = 1 << 11, /* with RBI_LINKS_ONLY: only the unattached pointers that the host
                                   changed; and nothing is released */

    /* Properties that the library's calls lack, and a runtime may choose. */
    RBI_TRACKED = 1 << 12, /* of the bytes that it carries, only what the device stored comes back;
                              and the program's frees reach rbi_forget */
    RBI_KERNELS_ANNOUNCED = 1 << 13, /* the engine hears of each kernel first, so sends may wait */
    RBI_UNPUBLISHED = 1 << 14,       /* the root stays out of the back end's own table */
    RBI_DIRECTIVE = 1 << 15, /* OpenACC's manners: each clause says for itself what is const and has
                                its own copy of the shape, and named bytes are passed over */
    RBI_MOVABLE = 1 << 16,   /* until its address is handed out, the entry may move on the device to
                                make room for the rest of its allocation */
    RBI_IMPLICIT = 1 << 17,  /* no clause asked for it, so what is present counts as present */
    RBI_UNNAMED = 1 << 18,   /* the root is only carried; exit by the handle that the entry gave */
    RBI_AROUND = 1 << 19,    /* with RBI_UNNAMED: so is the rest of the root's allocation */

    RBI_ROWS_BY_HAND = 1 << 20, /* the rows of pointer tables are managed by hand */
    RBI_ROWS_SWAPPED = 1 << 21, /* some such rows change places on the host */
    RBI_BACKWARD = 1 << 22, /* with RBI_AROUND: the pointer may be the end of what lies before */
    RBI_ALONE = 1 << 23, /* with RBI_AROUND: a pointer that leads there already must be dangling */
    RBI_BOUNDED = 1 << 24,    /* with RBI_AROUND: the root stands for all of its allocation */
    RBI_FOR_KERNEL = 1 << 25, /* a compute construct's: no host code runs between entry and exit */
    RBI_DERIVED = 1 << 26,    /* with RBI_AROUND: the pointer is a member's, perhaps cast */
    RBI_INSIDE = 1 << 27,     /* with RBI_DERIVED: an offset may have been added */
    RBI_DEEP_UPDATES = 1 << 28, /* some directive of the program updates a structure */
    RBI_KERNELS_SWAP = 1 << 29, /* some kernel swaps members itself */
    RBI_DEEP_SENDS = 1 << 30,   /* some directive updates the device with a structure */

    RBI_PROPERTIES = RBI_TRACKED | RBI_KERNELS_ANNOUNCED | RBI_UNPUBLISHED | RBI_DIRECTIVE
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
    uint64_t follows;     /* members that are managed by hand to follow anyway */
    uint64_t surely_used; /* those of them that a kernel is seen to use in this structure */
    size_t row_size;  /* if not 0, the root is adjacent rows, each of which has its own counts */
    struct rbi_rows { /* if the root is a table, what a clause named behind each pointer */
        size_t bias, size;
    } rows;
    struct rbi_entry *handle; /* for the exit under RBI_UNNAMED */
    void *scope;              /* for rbi_inference.extent: the calling thread's locals */
};

static inline uintptr_t rbi_request_end(const struct rbi_request *request)
{
    return (uintptr_t)request->host + (size_t)request->count * request->size;
}

/* Where element 0 is, or would be. */
static inline uintptr_t rbi_request_base(const struct rbi_request *request)
{
    return (uintptr_t)request->host - (uintptr_t)request->first * request->size;
}

/* The shape to follow, or NULL. */
static inline rootball_shape *rbi_request_shape(const struct rbi_request *request)
{
    return request->flags & RBI_SHALLOW || request->shape == rootball_plain ? NULL : request->shape;
}

#endif
