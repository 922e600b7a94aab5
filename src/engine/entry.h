/* An entry of the present table: bytes that a clause or call has named, with their counts. */
#ifndef ROOTBALL_ENGINE_ENTRY_H
#define ROOTBALL_ENGINE_ENTRY_H

#include "base/vector.h"
#include "shape/request.h"

/* How many 64 KB windows of all devices have present bytes, by bits 16 to 31 of their address.
 * Where that is 0, rbi_forget has nothing to do, which a hook on free can test without a call. */
RBI_SHARED extern _Atomic uint32_t rbi_window_filter[1 << 16];

enum rbi_presence { RBI_ABSENT, RBI_PARTLY_PRESENT, RBI_CARRIED, RBI_NAMED };

struct rbi_entry {
    struct rbi_request request; /* the one that entered it, with a NULL scope */
    uintptr_t start, end;       /* on the host */
    uintptr_t address;          /* of `start` on the device */
    uint64_t structured, dynamic;

    /* The rest is the engine's own. */
    uint64_t birth;
    struct rbi_footprint *footprint; /* what its shape carries, or NULL */
    /* An entry borrows if its bytes were carried already, and it relies on their holder to keep
     * what lies behind them. If that holder leaves first, its footprint stays on as the lender. */
    bool borrows;
    struct rbi_footprint *lender;
    uint64_t by_hand;  /* members that its walks left to the program */
    uint64_t deferred; /* those of them that may be unattached: it is listed in the table if any */
    uint64_t walks;    /* by updates of all of it, since one was replayed */
    uint64_t fetched_at;           /* a stamp of the last deep update that fetched through it */
    RBI_VECTOR(uintptr_t) swapped; /* where it has pointers of the kinds that the host swaps */
    bool has_taken_over;           /* the host has pointed it at another's present data */
    bool has_let_go;               /* and away from data that its footprint still holds */
    bool has_named_buffers;        /* it is, or was, what other entries are swapped into */
    uint64_t swapped_into;  /* the birth of the structure whose buffer it is; see buffers.c */
    uint64_t updated_after; /* so many kernels had run when all of it last moved */
    bool was_used_so;       /* a launch has followed that, so the program is no standard one */
    /* It names bytes that a structure had brought, so what kernels store in them is marked still.
     */
    bool keeps_marks;
    bool spares_host_fields; /* its own bytes have marks too, and only stores come back */
    bool had_marks;          /* some were when it entered */
    bool was_carried;        /* a struct that another had brought; see carried_roots.c */
    bool is_linked;          /* deep updates go through it; see linked.h */
    bool is_pointed_at;      /* they would, if the program relied on inference */
    bool is_watched;         /* it has a baseline, in case they come to */
    bool was_sent;           /* by a deep update of its own, beside linked entries */
    bool is_freed;           /* on the host, so its bytes there must not be read */
    bool handed_out;         /* the program has its device address */
    bool has_uncounted_use;  /* a construct has its address, and no count on it */
    bool mapped;             /* by rbi_map: only rbi_unmap ends it */
    bool published;          /* in the back end's own table */
    bool torn;               /* an update failed half way, so the device's copy cannot be trusted */
    struct rbi_entry *next, *previous;
};

/* What to add to a host address in the entry to get its device address. */
static inline uintptr_t rbi_entry_delta(const struct rbi_entry *entry)
{
    return entry->address - entry->start;
}

#endif
