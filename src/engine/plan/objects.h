/* An object must not be walked twice, or a cycle would never end. Objects are noted in a shared
 * bitmap for each window and shape, with a bit for every 8 bytes. A shape is run at once, which
 * keeps the logs in address order, unless the recursion is deep or another thread is idle: then
 * the objects wait on a stack. */
#ifndef ROOTBALL_ENGINE_PLAN_OBJECTS_H
#define ROOTBALL_ENGINE_PLAN_OBJECTS_H

#include "engine/plan/replay.h"
#include "engine/plan/walk_log.h"
#include "shape/visit.h"

enum {
    RBI_VISITED_SPAN = 512, /* the bytes that one word of the bitmap covers */
    RBI_MAX_DEPTH = 24,
    /* Above this size, objects that many pointers share are remembered, not noted one by one. */
    RBI_LARGE_OBJECTS = 2048
};

struct rbi_visited {
    struct rbi_visited *next;
    rootball_shape *shape;
    bool input;
    _Atomic uint64_t bits[RBI_WINDOW / RBI_VISITED_SPAN];
};

struct rbi_visited *rbi_find_visited(struct rbi_walker *walker, struct rbi_bin *bin,
                                     rootball_shape *shape, bool input);

bool rbi_walk_later(struct rbi_walker *walker, struct rbi_task task);

/* Logs a block, and walks its objects of `size` bytes if it has a shape. */
bool rbi_bring(struct rbi_walker *walker, struct rbi_block block, size_t size,
               rootball_shape *shape, unsigned flags);

/* Whether a walk that borrows need not look into this object. */
bool rbi_stops_at(const struct rbi_plan *plan, uintptr_t object);

bool rbi_walk_objects(struct rbi_walker *walker, struct rbi_block block, size_t size,
                      rootball_shape *shape, unsigned flags);

/* arrays.c: as rbi_bring, for the allocation around an inferred pointer to objects. `doubts` are
 * added for all but the first. */
bool rbi_bring_array(struct rbi_walker *walker, struct rbi_block block, uintptr_t pointer,
                     size_t size, rootball_shape *shape, unsigned flags, unsigned doubts);

/* infer.c */
bool rbi_visit_inferred(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                        ptrdiff_t count, rootball_shape *shape);

bool rbi_visit_unnamed_root(struct rbi_walker *walker);

/* Marks say what comes back of inferred bytes, so it does not matter whether they are const. */
static inline unsigned rbi_inferred_flags(const struct rbi_walker *walker)
{
    return RBI_NEED_ESSENTIAL | (walker->visitor.input_ ? 0 : RBI_NEED_WRITABLE);
}

/* While this holds, every inferred pointer becomes a known one. */
static inline bool rbi_walk_is_small(const struct rbi_walker *walker)
{
    enum { FEW_VISITS = 256 };
    return walker->visits < FEW_VISITS && !walker->all->parallel;
}

static inline _Atomic uint64_t *rbi_visited_word(struct rbi_walker *walker, struct rbi_bin *bin,
                                                 uintptr_t object, rootball_shape *shape,
                                                 bool input)
{
    struct rbi_visited *visited = bin ? bin->visited : NULL;
    if (bin && !RBI_LIKELY(visited && visited->shape == shape && visited->input == input))
        visited = rbi_find_visited(walker, bin, shape, input);
    return visited ? &visited->bits[(uint16_t)object / RBI_VISITED_SPAN] : NULL;
}

static inline uint64_t rbi_visited_bit(uintptr_t object)
{
    return UINT64_C(1) << (object / 8 % 64);
}

/* Returns those of `bits` that nobody had. */
static inline uint64_t rbi_set_visited(struct rbi_walker *walker, _Atomic uint64_t *word,
                                       uint64_t bits, unsigned flags)
{
    uint64_t before = atomic_load_explicit(word, memory_order_acquire);
    if ((before & bits) == bits)
        return 0;
    if (atomic_load_explicit(&walker->all->common_flags, memory_order_relaxed) & ~flags)
        walker->all->common_flags &= flags;
    if (walker->all->parallel)
        before = atomic_fetch_or(word, bits);
    else
        atomic_store_explicit(word, before | bits, memory_order_relaxed);
    return bits & ~before;
}

/* Whether an object that was visited already was logged with all of these flags. */
static inline bool rbi_was_logged_with(const struct rbi_walker *walker, unsigned flags)
{
    return !(flags & ~atomic_load_explicit(&walker->all->common_flags, memory_order_relaxed));
}

static inline bool rbi_may_recurse(struct rbi_walker *walker)
{
    if (walker->depth == RBI_MAX_DEPTH || rbi_walk_should_share(walker))
        walker->unwinding = true;
    return !walker->unwinding;
}

/* A lone object, which many pointers may reach, is logged only by the one that visits it first. */
static inline bool rbi_walk_object(struct rbi_walker *walker, struct rbi_bin *bin, uintptr_t object,
                                   size_t size, rootball_shape *shape, unsigned flags)
{
    _Atomic uint64_t *word = rbi_visited_word(walker, bin, object, shape, walker->visitor.input_);
    if (!word)
        return false;
    if (!rbi_set_visited(walker, word, rbi_visited_bit(object), flags))
        return rbi_was_logged_with(walker, flags) || rbi_log_block(walker, object, size, flags);
    if (!rbi_log_block_in(walker, bin, object, size, flags))
        return false;
    if (!rbi_may_recurse(walker))
        return rbi_walk_later(walker,
                              (struct rbi_task){object, 1, size, shape, (uint16_t)flags,
                                                walker->visitor.input_ != 0, true, walker->doubts});
    if (rbi_wants_replay(walker->plan))
        rbi_note_objects(walker->plan, walker->scratch, object, 1, size, shape);
    uint16_t object_flags = walker->object_flags;
    walker->object_flags = (uint16_t)flags;
    walker->depth++;
    shape(&walker->visitor, (const void *)object);
    walker->depth--;
    walker->object_flags = object_flags;
    return rbi_walk_is_healthy(walker);
}

#endif
