/* Each thread of the walk logs the blocks and pointer slots that it meets in bins of its own, one
 * for each window, so plain data costs no atomic operation. Overlap, sharing and interior pointers
 * need no care here: survey.c sorts and merges the logs. A false or NULL result ends the walk. */
#ifndef ROOTBALL_ENGINE_PLAN_WALK_LOG_H
#define ROOTBALL_ENGINE_PLAN_WALK_LOG_H

#include "engine/plan/walk.h"

struct rbi_bin *rbi_open_bin(struct rbi_walker *walker, uintptr_t address);

bool rbi_extend_log(struct rbi_walker *walker, struct rbi_log *log);

bool rbi_log_block(struct rbi_walker *walker, uintptr_t start, size_t size, unsigned flags);

struct rbi_bin *rbi_log_slot(struct rbi_walker *walker, uintptr_t where, unsigned kind);

/* A link that may point at nothing. */
bool rbi_log_loose(struct rbi_walker *walker, uintptr_t where, unsigned kind, uintptr_t pointer);

bool rbi_log_link(struct rbi_walker *walker, uintptr_t where, ptrdiff_t bias,
                  const rootball_site_ *alias);

static inline bool rbi_walk_fail(struct rbi_walker *walker, enum rbi_plan_fault_kind kind)
{
    rbi_plan_fault(walker->plan, kind, 0);
    return false;
}

static inline bool rbi_walk_is_healthy(const struct rbi_walker *walker)
{
    return !atomic_load_explicit(&walker->plan->fault, memory_order_relaxed);
}

static inline struct rbi_bin *rbi_bin_at(struct rbi_walker *walker, uintptr_t address)
{
    struct rbi_bin *bin = rbi_directory_get(&walker->directory, address);
    return RBI_LIKELY(bin) ? bin : rbi_open_bin(walker, address);
}

static inline bool rbi_log_append(struct rbi_walker *walker, struct rbi_log *log, const void *entry,
                                  size_t size)
{
    if (!RBI_LIKELY(log->next != log->end) && !rbi_extend_log(walker, log))
        return false;
    char *at = log->next;
    log->next = at + size;
    memcpy(at, entry, size);
    return true;
}

static inline struct rbi_need rbi_need_for(uintptr_t start, size_t size, unsigned flags)
{
    return (struct rbi_need){(uint16_t)start, (uint16_t)(start + size - 1),
                             (uint16_t)(flags | RBI_NEED_FRESH), 0};
}

static inline bool rbi_log_block_in(struct rbi_walker *walker, struct rbi_bin *bin, uintptr_t start,
                                    size_t size, unsigned flags)
{
    struct rbi_need need = rbi_need_for(start, size, flags);
    return RBI_LIKELY(size <= RBI_WINDOW - (size_t)(uint16_t)start)
               ? rbi_log_append(walker, &bin->blocks, &need, sizeof need)
               : rbi_log_block(walker, start, size, flags);
}

static inline unsigned rbi_flags_for(const struct rbi_walker *walker, const rootball_site_ *site)
{
    return site->kind & ROOTBALL_FLAG_CONST_ || walker->visitor.input_ ? 0 : RBI_NEED_WRITABLE;
}

#endif
