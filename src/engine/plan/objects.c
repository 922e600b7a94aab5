/* Arrays of objects, and blocks that many pointers reach. */
#include "engine/plan/objects.h"

enum {
    SHORT_ARRAY = 64,       /* a longer one goes on the stack, where it can be split */
    OBJECTS_AHEAD = 16,     /* whose tables are fetched early */
    LARGE_DATA = RBI_WINDOW /* logging more than this again costs more than remembering it */
};

/* Walking an array of objects stalls on each one's first table or child, which lies elsewhere in
 * memory. A trial run of the shape tells which members lead there, so that they can be fetched
 * ahead. Fetching every member's target would waste the memory bus on plain data. */
enum { MEMBERS = 16, VISITS = 64 };

struct probe {
    rootball_walk visitor;
    uintptr_t object;
    size_t size, visits, count;
    struct {
        size_t offset;
        struct rbi_block block;
        bool hot;
    } members[MEMBERS];
};

static int probe_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                       ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct probe *probe = (struct probe *)visitor;
    unsigned kind = rbi_site_kind(site);
    uintptr_t slot = (uintptr_t)where;
    struct rbi_block block = {0, 0, 0, 0};
    if (!rbi_site_has_slot(site))
        return 1;
    if (++probe->visits > VISITS || rbi_check_slot(slot) ||
        (kind == ROOTBALL_KIND_BLOCK_ &&
         rbi_measure(rbi_load64(where), first, count, site->size, &block)))
        return 0;
    for (size_t i = 0; i < probe->count; i++)
        probe->members[i].hot |=
            slot - probe->members[i].block.start < probe->members[i].block.size;
    if (slot - probe->object + sizeof(void *) <= probe->size && slot >= probe->object &&
        probe->count < MEMBERS) {
        probe->members[probe->count].offset = slot - probe->object;
        probe->members[probe->count].block = block;
        probe->members[probe->count++].hot =
            kind == ROOTBALL_KIND_STRING_ || (shape && kind != ROOTBALL_KIND_KEEP_);
    }
    return 1;
}

static void find_hot_members(struct rbi_hot_members *hot, rootball_shape *shape, uintptr_t object,
                             size_t size)
{
    struct probe probe = {.visitor = {.visit_ = probe_visit}, .object = object, .size = size};
    shape(&probe.visitor, (const void *)object);
    hot->shape = shape;
    hot->count = 0;
    for (size_t i = 0; i < probe.count && hot->count < sizeof hot->offsets / sizeof *hot->offsets;
         i++)
        if (probe.members[i].hot)
            hot->offsets[hot->count++] = probe.members[i].offset;
}

struct rbi_visited *rbi_find_visited(struct rbi_walker *walker, struct rbi_bin *bin,
                                     rootball_shape *shape, bool input)
{
    struct rbi_visited *head = atomic_load(&bin->part->visited), *made = NULL;
    do {
        for (struct rbi_visited *visited = head; visited; visited = visited->next)
            if (visited->shape == shape && visited->input == input)
                return bin->visited = visited;
        if (!made && !(made = rbi_arena_take(&walker->scratch->arena, sizeof *made))) {
            rbi_walk_fail(walker, RBI_FAULT_MEMORY);
            return NULL;
        }
        memset(made, 0, sizeof *made);
        made->next = head;
        made->shape = shape;
        made->input = input;
    } while (!atomic_compare_exchange_strong(&bin->part->visited, &head, made));
    return bin->visited = made;
}

static inline void prefetch_behind(const struct rbi_hot_members *hot, uintptr_t object)
{
    for (size_t i = 0; i < hot->count; i++) {
        const char *target = (const char *)rbi_load64((const void *)(object + hot->offsets[i]));
        __builtin_prefetch(target);
        __builtin_prefetch(target + RBI_LINE / 2 - 1);
    }
}

void rbi_walk_some(struct rbi_walker *walker, struct rbi_task *task)
{
    uintptr_t first = task->start, limit = (first | (RBI_VISITED_SPAN - 1)) + 1, end = first;
    size_t size = task->size, left = task->count;
    uint64_t bits = 0;
    for (; left && end < limit; end += size, left--)
        bits |= rbi_visited_bit(end);
    const size_t count = task->count - left;
    task->start = end;
    task->count = left;
    /* What is smaller than a pointer is in no cycle, but may have a flexible member. */
    if (!task->visited && size >= sizeof(void *)) {
        _Atomic uint64_t *word =
            rbi_visited_word(walker, rbi_bin_at(walker, first), first, task->shape, task->input);
        bits = word ? rbi_set_visited(walker, word, bits, task->flags) : 0;
    }
    if (bits && rbi_wants_replay(walker->plan))
        rbi_note_objects(walker->plan, walker->scratch, first, count, size, task->shape);
    bool is_long = left > SHORT_ARRAY && bits;
    if (is_long && walker->hot.shape != task->shape)
        find_hot_members(&walker->hot, task->shape, first, size);

    walker->object_flags = task->flags;
    rootball_shape *shape = task->shape;
    for (uintptr_t object = first; object != end; object += size) {
        if (is_long)
            prefetch_behind(&walker->hot, object + OBJECTS_AHEAD * size);
        walker->visitor.input_ = task->input;
        if (bits & rbi_visited_bit(object))
            shape(&walker->visitor, (const void *)object);
    }
}

bool rbi_walk_later(struct rbi_walker *walker, struct rbi_task task)
{
    __builtin_prefetch((const void *)task.start);

    return RBI_PUSH(walker->tasks, task) || rbi_walk_fail(walker, RBI_FAULT_MEMORY);
}

bool rbi_walk_objects(struct rbi_walker *walker, struct rbi_block block, size_t size,
                      rootball_shape *shape, unsigned flags)
{
    unsigned input = walker->visitor.input_;
    uint16_t object_flags = walker->object_flags;
    struct rbi_task task = {block.objects,   block.count, size,  shape,
                            (uint16_t)flags, input != 0,  false, walker->doubts};
    if (block.count > SHORT_ARRAY || !rbi_may_recurse(walker))
        return rbi_walk_later(walker, task);
    walker->depth++;
    while (task.count && rbi_walk_is_healthy(walker))
        rbi_walk_some(walker, &task);
    walker->depth--;
    walker->visitor.input_ = input;
    walker->object_flags = object_flags;
    return rbi_walk_is_healthy(walker);
}

bool rbi_stops_at(const struct rbi_plan *plan, uintptr_t object)
{
    struct rbi_at at;
    if (!plan->stop || !rbi_table_run(&plan->device->table, object, &at))
        return false;
    /* An object in the middle of a run may have come as part of a pool, and never been walked. */
    const struct rbi_run *run = rbi_at_run(at);
    return rbi_run_entry(at.window, at.index) || (run->state & RBI_RUN_WAS_NAMED) ||
           (plan->stop == RBI_STOP_AT_PRESENT && rbi_at_start(at) == object &&
            !(run->state & RBI_RUN_JOINED) &&
            rbi_window_has_slots(at.window, run->start, run->last));
}

/* Whether this thread has brought the very same block before. */
static bool is_repeat(struct rbi_walker *walker, struct rbi_block block, rootball_shape *shape,
                      unsigned flags)
{
    if (block.size <= (shape ? RBI_LARGE_OBJECTS : LARGE_DATA))
        return false;
    uintptr_t how = (uintptr_t)(2 * flags + !!walker->visitor.input_) << RBI_ADDRESS_BITS;
    uintptr_t *seen = rbi_map_put(&walker->large_blocks, block.objects | how, (uintptr_t)shape);
    if (seen && seen[0] == block.start && seen[1] == block.size)
        return true;
    if (seen) {
        seen[0] = block.start;
        seen[1] = block.size;
    }
    return false;
}

bool rbi_bring(struct rbi_walker *walker, struct rbi_block block, size_t size,
               rootball_shape *shape, unsigned flags)
{
    if (shape)
        flags |= RBI_NEED_ESSENTIAL;
    if (!shape || !block.count || rbi_stops_at(walker->plan, block.objects))
        return is_repeat(walker, block, NULL, flags) ||
               rbi_log_block(walker, block.start, block.size, flags);

    if (block.size == size && size >= sizeof(void *))
        return rbi_walk_object(walker, rbi_bin_at(walker, block.start), block.start, size, shape,
                               flags);
    return is_repeat(walker, block, shape, flags) ||
           (rbi_log_block(walker, block.start, block.size, flags) &&
            rbi_walk_objects(walker, block, size, shape, flags));
}
