/* Opens bins and parts, and extends logs. Both come from the thread's arena. */
#include "engine/plan/walk_log.h"

/* Logs start small, since a shuffled heap has every thread in every window. */
enum { SMALLEST_CHUNK = 48, LARGEST_CHUNK = 2048, LARGEST_GUESS = 16 << 10 };

static bool add_chunk(struct rbi_walker *walker, struct rbi_log *log, size_t size)
{
    struct rbi_log_chunk *chunk = rbi_arena_take(&walker->scratch->arena, sizeof *chunk + size);
    if (!chunk)
        return rbi_walk_fail(walker, RBI_FAULT_MEMORY);
    *chunk = (struct rbi_log_chunk){log->newest, size, rbi_log_size(log) + size};
    *log = (struct rbi_log){(char *)(chunk + 1), (char *)(chunk + 1) + size, chunk};
    return true;
}

/* A heap that was filled in order has about as much in each window as in the one before. A log
 * that fits its first chunk is surveyed where it lies. */
static bool make_room_like(struct rbi_walker *walker, struct rbi_log *log,
                           const struct rbi_log *model)
{
    size_t size = RBI_MIN(rbi_log_size(model), LARGEST_GUESS);
    return size <= SMALLEST_CHUNK || add_chunk(walker, log, rbi_round_up(size + size / 16, 64));
}

static struct rbi_part *open_part(struct rbi_walker *walker, uintptr_t address)
{
    rbi_cell *cell = rbi_directory_cell(&walker->all->parts, address);
    void *part = cell ? atomic_load_explicit(cell, memory_order_acquire) : NULL;
    if (part || !cell)
        return part;
    struct rbi_part *made = rbi_arena_take(&walker->scratch->arena, sizeof *made);
    if (!made || !RBI_RESERVE(walker->scratch->parts, 1))
        return NULL;
    memset(made, 0, sizeof *made);
    made->base = rbi_window_base(address);
    if (!atomic_compare_exchange_strong(cell, &part, made))
        return part;
    walker->scratch->parts.items[walker->scratch->parts.count++] = made;

    return made;
}

struct rbi_bin *rbi_open_bin(struct rbi_walker *walker, uintptr_t address)
{
    rbi_cell *cell = rbi_directory_cell(&walker->directory, address);
    struct rbi_part *part =
        cell && RBI_PUSH(walker->windows, address) ? open_part(walker, address) : NULL;
    struct rbi_bin *bin = rbi_arena_take(&walker->scratch->arena, sizeof *bin);
    if (!part || !bin) {
        rbi_walk_fail(walker, RBI_FAULT_MEMORY);
        return NULL;
    }
    *bin = (struct rbi_bin){.part = part};
    bin->sibling = atomic_exchange(&part->bins, bin);

    rbi_cell_set(cell, bin);
    const struct rbi_bin *before = rbi_directory_get(&walker->directory, address - RBI_WINDOW);
    return !before || (make_room_like(walker, &bin->blocks, &before->blocks) &&
                       make_room_like(walker, &bin->slots, &before->slots))
               ? bin
               : NULL;
}

bool rbi_extend_log(struct rbi_walker *walker, struct rbi_log *log)
{
    return add_chunk(walker, log,
                     log->newest ? RBI_MIN(3 * log->newest->size, LARGEST_CHUNK) : SMALLEST_CHUNK);
}

bool rbi_log_block(struct rbi_walker *walker, uintptr_t start, size_t size, unsigned flags)
{
    for (; size; flags |= RBI_NEED_JOINED) {
        size_t here = RBI_MIN(size, RBI_WINDOW - (size_t)(uint16_t)start);
        struct rbi_bin *bin = rbi_bin_at(walker, start);
        struct rbi_need need = rbi_need_for(start, here, flags);
        if (!bin || !rbi_log_append(walker, &bin->blocks, &need, sizeof need))
            return false;
        start += here;
        size -= here;
    }
    return true;
}

struct rbi_bin *rbi_log_slot(struct rbi_walker *walker, uintptr_t where, unsigned kind)
{
    struct rbi_bin *bin = rbi_bin_at(walker, where);
    uint16_t entry = (uint16_t)(where | kind);
    return bin && rbi_log_append(walker, &bin->slots, &entry, sizeof entry) ? bin : NULL;
}

bool rbi_log_loose(struct rbi_walker *walker, uintptr_t where, unsigned kind, uintptr_t pointer)
{
    struct rbi_bin *bin = rbi_log_slot(walker, where, kind);
    if (bin && pointer && (kind & RBI_SLOT_FOLLOWED))
        bin->loose = true;
    return bin;
}

bool rbi_log_link(struct rbi_walker *walker, uintptr_t where, ptrdiff_t bias,
                  const rootball_site_ *alias)
{
    struct rbi_bin *bin = rbi_log_slot(walker, where, RBI_SLOT_LINK);
    if (!bin || (!bias && !alias))
        return bin;
    struct rbi_link_note *note = rbi_arena_take(&walker->scratch->arena, sizeof *note);
    if (!note)
        return rbi_walk_fail(walker, RBI_FAULT_MEMORY);
    *note = (struct rbi_link_note){bin->notes, alias, bias, (uint16_t)where};
    bin->notes = note;
    bin->loose = true;
    return true;
}
