/* Two structs may each point into one slab, and mean only their own field of it. The engine carries
 * the whole slab, but an update of one struct must not overwrite what a kernel stored in the
 * other's field. So it remembers where inferred pointers point. A pointer's slice runs from there
 * to the next known pointer, or to the end of the allocation.
 *
 * Each footprint lists its own pointers, which costs little. They are sorted into the table's index
 * only when a question is asked, and that happens only where allocations are shared. A large walk
 * leaves out pointers to the start of a small allocation, which bound no slice. */
#ifndef ROOTBALL_ENGINE_TABLE_POINTERS_H
#define ROOTBALL_ENGINE_TABLE_POINTERS_H

#include "engine/table/footprint.h"

/* Makes a new footprint's pointers known, and forgets them. */
void rbi_pointers_join(struct rbi_known *known, struct rbi_footprint *footprint);
void rbi_pointers_leave(struct rbi_known *known, struct rbi_footprint *footprint);

typedef bool rbi_pointer_test(const struct rbi_known_pointer *pointer, const void *context);

/* The first known pointer whose slice starts in [start, end) and that passes the test, if there is
 * one; or NULL. Any of the walk's threads. */
const struct rbi_known_pointer *rbi_search_pointers(struct rbi_table *table, uintptr_t start,
                                                    uintptr_t end, rbi_pointer_test *test,
                                                    const void *context);

static inline const struct rbi_known_pointer *rbi_next_pointer(struct rbi_table *table,
                                                               uintptr_t start, uintptr_t end)
{
    return rbi_search_pointers(table, start, end, NULL, NULL);
}

/* A pointer to `host` that some structure surely has: in a member of the same name as `site`'s, or
 * in any if that is NULL. */
const struct rbi_known_pointer *rbi_find_pointer(struct rbi_table *table, uintptr_t host,
                                                 const rootball_site_ *site);

/* Whether the host has pointed all the members that led to `host` elsewhere, and not just exchanged
 * them with others that are known. `scope` is a request's. */
bool rbi_is_taken_out(struct rbi_table *table, uintptr_t host, void *scope);

/* How many bytes before a later slice may be its ghost cells: as many as lie before the first,
 * if that is at most half of the slice before, and cuts none of its structs in two. */
size_t rbi_ghost_bytes(struct rbi_table *table, uintptr_t anchor);

/* If the pointers into the allocation around `host` are one member's, and lead to a few elements in
 * a row, they are likely to be strided views, such as x, y and z. Returns how many, or else 0. */
size_t rbi_interleaved_views(struct rbi_table *table, uintptr_t host);

/* Whether the bytes of an allocation before a pointer seem to have a holder of their own, as an
 * array with a declared length has. That has no known pointer. */
bool rbi_follows_declared(const struct rbi_table *table, uintptr_t start, uintptr_t anchor);

/* Where such an array of another entry's starts in the slice at `anchor`; or else `end`. */
uintptr_t rbi_next_declared(struct rbi_table *table, uintptr_t anchor, uintptr_t end);

/* False if `host` lies in a slice that no structure is known to have any longer. */
bool rbi_is_in_held_slice(struct rbi_table *table, uintptr_t host, void *scope);

/* A pointer to the start of the slice that holds `host`, or NULL. */
const struct rbi_known_pointer *rbi_slice_around(struct rbi_table *table, uintptr_t host);

/* Whether it leads to a part of an object of this size, as to a struct's first member. Bytes may be
 * anything. */
static inline bool rbi_is_to_part(const struct rbi_known_pointer *pointer, size_t size)
{
    return pointer->site && pointer->site->size > 1 && pointer->site->size < size &&
           !pointer->to_objects;
}

/* Whether its walk read one object, where there is room for several of this size. */
static inline bool rbi_is_to_first_only(const struct rbi_known_pointer *pointer, size_t size)
{
    return pointer->site && (pointer->site->kind & ROOTBALL_FLAG_SINGLE_) &&
           pointer->end - pointer->anchor >= 2 * size;
}

/* Whether a link in these present objects leads to data that no structure surely
 * has. */
bool rbi_leads_to_guess(struct rbi_table *table, struct rbi_extent objects);

/* Makes guesses of the pointers to `host` that may lie at `where`. Returns whether any leads there.
 */
bool rbi_doubt_pointers(struct rbi_table *table, uintptr_t host, uintptr_t where);

static inline uintptr_t rbi_slice_end(struct rbi_table *table, uintptr_t anchor, uintptr_t end)
{
    const struct rbi_known_pointer *next = rbi_next_pointer(table, anchor + 1, end);
    /* One past the allocation is on record at its last byte, which belongs to the slice before. */
    return next && !(next->is_end && next->anchor + 1 == next->end) ? next->anchor : end;
}

/* Whether pointers to other types lead to bytes near these objects, in the same block. */
bool rbi_lies_in_pool(struct rbi_table *table, struct rbi_extent objects, size_t size);

#endif
