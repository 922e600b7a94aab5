/* When an entry leaves, the engine must know which bytes its shape brought, and it cannot walk
 * again, since the host may have changed the pointers. So each walk leaves a record: a footprint.
 *
 * A list of runs would be as large as the table. A footprint lists ranges instead, usually one for
 * each window, and uses time to tell its runs from others. The table has a clock, and each run and
 * footprint has a birth: the clock when it was made. Say that a walk at time 5 brings blocks A and
 * C, and one at time 7 brings B, which lies between them. The first footprint is the range from A
 * to C, "born at 5", which leaves out B. If A is freed and another walk brings its address again,
 * that run is younger too. Such a range is a claim. A claim on runs that were present before the
 * walk reads "born before 5", and spans none that the walk did not reach.
 *
 * A run counts the footprints that claim it, its holders, and is dropped when it has none. */
#ifndef ROOTBALL_ENGINE_TABLE_FOOTPRINT_H
#define ROOTBALL_ENGINE_TABLE_FOOTPRINT_H

#include "engine/table/range.h"

struct rbi_share {
    struct rbi_footprint *footprint;
    bool comes_back; /* at the sharer's copy-out */
};

struct rbi_footprint {
    struct rbi_footprint *older; /* an entry has a chain: each partial update may add a footprint */
    size_t added_until_merge;    /* how many more may be added before the chain is made one */
    uint64_t birth;
    uint64_t digest; /* of the walk's blocks: an update that finds the same keeps this footprint */
    size_t dependants; /* entries whose lender it is */

    /* Other footprints may share this one, rather than claim its runs again. It then outlives its
     * entry, as an orphan, until the last of them has gone. A pool never has an entry. */
    size_t sharers;
    bool orphan;
    /* Its entry has let go of it, and it stays for a sharer or a borrower. They may mean only a
     * part, so the program takes its bytes for absent unless another footprint has a pointer to
     * them. */
    bool is_leftover;
    uint64_t last_sharer; /* a stamp, so that a footprint does not share this one twice */
    RBI_VECTOR(struct rbi_share) shares;
    struct rbi_extent pool; /* the one allocation that it claims, if it is a pool */
    uint64_t fetched_at;    /* 1 + the count of kernels when all of it came back */

    RBI_VECTOR(struct rbi_known_pointer) pointers;
    bool implicit; /* it lasts only for one construct, perhaps another thread's */
    bool indexed;
    struct rbi_footprint *next_unindexed, *previous_unindexed;

    struct rbi_replay *replay; /* or NULL; see plan/replay.h */
    size_t replay_size;

    size_t count;
    struct rbi_range claims[]; /* in the order of their windows */
};

struct rbi_footprint *rbi_footprint_create(size_t count, uint64_t birth);

/* Frees one footprint, whose runs and shares have been let go. */
void rbi_footprint_destroy(struct rbi_table *table, struct rbi_footprint *footprint);

void rbi_footprint_drop_replay(struct rbi_footprint *footprint);

/* Makes `footprint` a sharer of another. False if memory is exhausted. */
bool rbi_footprint_share(struct rbi_footprint *footprint, struct rbi_share share);

void rbi_footprint_leave_over(struct rbi_table *table, struct rbi_footprint *footprint);

/* Frees a chain and the orphans that it leaves, for when the table goes too. */
void rbi_footprint_abandon(struct rbi_table *table, struct rbi_footprint *chain);

/* The pool of just these bytes, or NULL. Any of the walk's threads. */
struct rbi_footprint *rbi_find_pool(const struct rbi_table *table, struct rbi_extent allocation);

static inline bool rbi_footprint_claims(const struct rbi_footprint *footprint,
                                        struct rbi_range claim, struct rbi_at at)
{
    return rbi_select_by_birth(claim.pick, rbi_run_extra(at.window, at.index).birth,
                               footprint->birth);
}

#define RBI_EACH_CLAIMED_RUN(at, table, footprint, claim)                                          \
    RBI_EACH_RUN (at, table, (claim).start, (claim).start + (claim).size)                          \
        if (rbi_footprint_claims(footprint, claim, at))

static inline bool rbi_chain_has(const struct rbi_footprint *chain,
                                 const struct rbi_footprint *footprint)
{
    while (chain && chain != footprint)
        chain = chain->older;
    return chain;
}

bool rbi_footprint_has(const struct rbi_table *table, const struct rbi_footprint *footprint,
                       uintptr_t host);

#endif
