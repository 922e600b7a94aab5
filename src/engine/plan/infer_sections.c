/* An inferred pointer's allocation may have sections that are named already. Most move into one
 * range with the rest of it. Those that cannot, and tiles, stay apart. */
#include "engine/plan/infer.h"

/* Whether the entry cannot be made one range with the bytes beside it, and is not so already. */
static bool stays_apart(const struct rbi_table *table, struct rbi_at at,
                        const struct rbi_entry *entry)
{
    struct rbi_at first, next;
    return rbi_run_is_fixed(at, true) &&
           !(rbi_table_run(table, entry->start, &first) &&
             (rbi_at_run(first)->state & RBI_RUN_JOINED)) &&
           !(rbi_table_run(table, entry->end, &next) && (rbi_at_run(next)->state & RBI_RUN_JOINED));
}

static void clip_at_fixed_entries(struct rbi_plan *plan, uintptr_t anchor, uintptr_t *low,
                                  uintptr_t *high)
{
    const struct rbi_table *table = &plan->device->table;
    for (uintptr_t base = rbi_window_base(*low); base < *high; base += RBI_WINDOW) {
        struct rbi_window *window = rbi_table_window(table, base);
        if (!window || !window->extras)
            continue;
        for (size_t i = rbi_first_run(window, RBI_MAX(*low, base) - base);
             i < window->run_count && base + window->runs[i].start < *high; i++) {
            const struct rbi_entry *entry = window->extras[i].entry;
            if (!entry)
                continue;
            if (!stays_apart(table, (struct rbi_at){window, i}, entry))
                plan->widens = true;
            else if (entry->end <= anchor)
                *low = RBI_MAX(*low, entry->end);
            else if (entry->start > anchor)
                *high = RBI_MIN(*high, entry->start);
        }
    }
}

struct rbi_extent rbi_reachable_part(struct rbi_walker *walker, struct rbi_target target)
{
    uintptr_t *known = target.extent.size > RBI_LARGE_OBJECTS
                           ? rbi_map_put(&walker->large_blocks, target.extent.start, UINTPTR_MAX)
                           : NULL;
    if (known && known[0] <= target.anchor && target.anchor < known[1])
        return (struct rbi_extent){known[0], known[1] - known[0]};
    uintptr_t low = target.extent.start, high = low + target.extent.size;
    clip_at_fixed_entries(walker->plan, target.anchor, &low, &high);
    if (high - low != target.extent.size)
        rbi_forgo_replay(walker->plan);
    if (known) {
        known[0] = low;
        known[1] = high;
    }
    return (struct rbi_extent){low, high - low};
}

/* A member may lead into a small section of a large allocation and mean all of that, or a tile. It
 * is a tile if the program attached it, if it follows on from the last one, or if no more fits. */
static bool means_only_section(struct rbi_plan *plan, const struct rbi_followed *by,
                               const struct rbi_entry *entry, struct rbi_extent allocation)
{
    struct rbi_table *table = &plan->device->table;
    const struct rbi_extent section = {entry->start, entry->end - entry->start};
    if (!rbi_means_only_section(section, allocation, by->pointer, by->site->size))
        return false;
    if (section.size >= allocation.size || by->has_length || table->has_only_tiles ||
        (by->site->kind & ROOTBALL_FLAG_SINGLE_))
        return true;
    if (rbi_table_slot_extra(table, by->where).attachments)
        return true;
    _Atomic uintptr_t *recent =
        &table->sections[rbi_mix(allocation.start, 0) % RBI_RECENT_SECTIONS];
    const uintptr_t last = *recent, start = section.start & ~(uintptr_t)1;
    const bool is_tile =
        (last & ~(uintptr_t)1) == start
            ? last & 1
            : last - allocation.start < allocation.size &&
                  ((last & 1) || RBI_MAX(last, start) - RBI_MIN(last, start) <= 2 * section.size);
    if (plan->purpose != RBI_TO_FETCH)
        *recent = start | is_tile;
    plan->widens_section = plan->widens_section || !is_tile;
    return is_tile;
}

bool rbi_means_only_entry(struct rbi_plan *plan, const struct rbi_followed *by,
                          const struct rbi_entry *entry, struct rbi_target target)
{
    struct rbi_at at;
    return (rbi_table_run(&plan->device->table, target.anchor, &at) &&
            stays_apart(&plan->device->table, at, entry)) ||
           means_only_section(plan, by, entry, target.extent);
}
