/* The fast walk. Each thread logs the blocks and pointer slots that it meets in bins of its own,
 * one for each window, so plain data costs no atomic operation. Overlap, sharing and interior
 * pointers need no care here: survey.c sorts and merges the logs.
 *
 * Only objects must not be walked twice, or a cycle would never end. They are claimed in a shared
 * bitmap for each window and shape, with a bit for every 8 bytes. Claimed objects wait on a stack,
 * so a long list needs no deep recursion. */
#include "core/walk.h"
#include "core/visit.h"

enum {
    SMALLEST_CHUNK = 48,
    LARGEST_CHUNK = 2048,
    CLAIM_SPAN = 512, /* the bytes that one word of the bitmap covers */
    /* Short arrays of objects are walked at once, which keeps the logs in address order. */
    SHORT_ARRAY = 64,
    MAX_DEPTH = 3,
    /* Above these sizes a block that many pointers share is remembered, not logged each time. */
    LARGE_DATA = RBI_WINDOW,
    LARGE_OBJECTS = 2048
};

struct rbi_visited {
    struct rbi_visited *next;
    rootball_shape *shape;
    bool input;
    _Atomic uint64_t bits[RBI_WINDOW / CLAIM_SPAN];
};

static bool fail(struct rbi_walker *walker, enum rbi_fault_kind kind)
{
    rbi_plan_fault(walker->plan, kind, 0);
    return false;
}

static struct rbi_part *open_part(struct rbi_walker *walker, uintptr_t address)
{
    rbi_cell *cell = rbi_directory_cell(&walker->all->parts, address);
    void *part = cell ? atomic_load_explicit(cell, memory_order_acquire) : NULL;
    if (part || !cell)
        return part;
    struct rbi_part *made = rbi_arena_take(walker->arena, sizeof *made);
    if (!made || !RBI_RESERVE(walker->parts, 1))
        return NULL;
    memset(made, 0, sizeof *made);
    made->base = rbi_window_base(address);
    if (!atomic_compare_exchange_strong(cell, &part, made))
        return part;
    return walker->parts.items[walker->parts.count++] = made;
}

__attribute__((noinline)) static struct rbi_bin *open_bin(struct rbi_walker *walker,
                                                          uintptr_t address)
{
    rbi_cell *cell = rbi_directory_cell(&walker->directory, address);
    struct rbi_part *part = open_part(walker, address);
    struct rbi_bin *bin = rbi_arena_take(walker->arena, sizeof *bin);
    if (!cell || !part || !bin) {
        fail(walker, RBI_FAULT_MEMORY);
        return NULL;
    }
    *bin = (struct rbi_bin){.part = part, .next_of_thread = walker->bins};
    bin->sibling = atomic_exchange(&part->bins, bin);
    walker->bins = bin;
    rbi_cell_set(cell, bin);
    return bin;
}

static inline struct rbi_bin *bin_at(struct rbi_walker *walker, uintptr_t address)
{
    struct rbi_bin *bin = rbi_directory_get(&walker->directory, address);
    return RBI_LIKELY(bin) ? bin : open_bin(walker, address);
}

__attribute__((noinline)) static bool extend_log(struct rbi_walker *walker, struct rbi_log *log)
{
    size_t size = log->newest ? RBI_MIN(3 * log->newest->size, LARGEST_CHUNK) : SMALLEST_CHUNK;
    struct rbi_log_chunk *chunk = rbi_arena_take(walker->arena, sizeof *chunk + size);
    if (!chunk)
        return fail(walker, RBI_FAULT_MEMORY);
    *chunk = (struct rbi_log_chunk){log->newest, size};
    *log = (struct rbi_log){(char *)(chunk + 1), (char *)(chunk + 1) + size, chunk};
    return true;
}

static inline bool append(struct rbi_walker *walker, struct rbi_log *log, const void *entry,
                          size_t size)
{
    if (!RBI_LIKELY(log->next != log->end) && !extend_log(walker, log))
        return false;
    char *at = log->next;
    log->next = at + size;
    memcpy(at, entry, size);
    return true;
}

static inline struct rbi_want want_for(uintptr_t start, size_t size, unsigned flags)
{
    return (struct rbi_want){(uint16_t)start, (uint16_t)(start + size - 1), (uint16_t)flags, 0};
}

bool rbi_walk_log_block(struct rbi_walker *walker, uintptr_t start, size_t size, unsigned flags)
{
    for (; size; flags |= RBI_WANT_JOINED) {
        size_t here = RBI_MIN(size, RBI_WINDOW - (size_t)(uint16_t)start);
        struct rbi_bin *bin = bin_at(walker, start);
        struct rbi_want want = want_for(start, here, flags);
        if (!bin || !append(walker, &bin->blocks, &want, sizeof want))
            return false;
        start += here;
        size -= here;
    }
    return true;
}

static struct rbi_bin *log_slot(struct rbi_walker *walker, uintptr_t where, unsigned kind)
{
    struct rbi_bin *bin = bin_at(walker, where);
    uint16_t entry = (uint16_t)(where | kind);
    return bin && append(walker, &bin->slots, &entry, sizeof entry) ? bin : NULL;
}

/* A link that may point at nothing. */
static bool log_loose(struct rbi_walker *walker, uintptr_t where, unsigned kind, uintptr_t pointer)
{
    struct rbi_bin *bin = log_slot(walker, where, kind);
    if (bin && pointer && kind != RBI_SLOT_KEPT)
        bin->loose = true;
    return bin;
}

static bool log_link(struct rbi_walker *walker, uintptr_t where, ptrdiff_t bias,
                     const rootball_site_ *alias)
{
    struct rbi_bin *bin = log_slot(walker, where, RBI_SLOT_LINK);
    if (!bin || (!bias && !alias))
        return bin;
    struct rbi_special *special = rbi_arena_take(walker->arena, sizeof *special);
    if (!special)
        return fail(walker, RBI_FAULT_MEMORY);
    *special = (struct rbi_special){bin->specials, alias, bias, (uint16_t)where};
    bin->specials = special;
    bin->loose = true;
    return true;
}

static struct rbi_visited *find_visited(struct rbi_walker *walker, struct rbi_bin *bin,
                                        rootball_shape *shape, bool input)
{
    struct rbi_visited *head = atomic_load(&bin->part->visited), *made = NULL;
    do {
        for (struct rbi_visited *visited = head; visited; visited = visited->next)
            if (visited->shape == shape && visited->input == input)
                return bin->visited = visited;
        if (!made && !(made = rbi_arena_take(walker->arena, sizeof *made))) {
            fail(walker, RBI_FAULT_MEMORY);
            return NULL;
        }
        memset(made, 0, sizeof *made);
        made->next = head;
        made->shape = shape;
        made->input = input;
    } while (!atomic_compare_exchange_strong(&bin->part->visited, &head, made));
    return bin->visited = made;
}

static inline _Atomic uint64_t *visited_word(struct rbi_walker *walker, const struct rbi_task *task)
{
    struct rbi_bin *bin = bin_at(walker, task->start);
    struct rbi_visited *visited = bin ? bin->visited : NULL;
    if (bin && (!visited || visited->shape != task->shape || visited->input != task->input))
        visited = find_visited(walker, bin, task->shape, task->input);
    return visited ? &visited->bits[(uint16_t)task->start / CLAIM_SPAN] : NULL;
}

static inline uint64_t visited_bit(uintptr_t object)
{
    return UINT64_C(1) << (object / 8 % 64);
}

/* Returns those of `bits` that nobody had. */
static uint64_t claim(struct rbi_walker *walker, _Atomic uint64_t *word, uint64_t bits,
                      unsigned flags)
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

/* Whether an object that is claimed already was logged with all of these flags. */
static bool was_logged_with(const struct rbi_walker *walker, unsigned flags)
{
    return !(flags & ~atomic_load_explicit(&walker->all->common_flags, memory_order_relaxed));
}

void rbi_walk_some(struct rbi_walker *walker, struct rbi_task *task)
{
    uintptr_t first = task->start, limit = (first | (CLAIM_SPAN - 1)) + 1;
    _Atomic uint64_t *word = visited_word(walker, task);
    uint64_t bits = 0;
    for (; task->count && task->start < limit; task->start += task->size, task->count--)
        bits |= visited_bit(task->start);
    if (!word)
        return;
    /* What is smaller than a pointer is in no cycle, but may have a flexible member. */
    if (task->size >= sizeof(void *))
        bits = claim(walker, word, bits, task->flags);
    if (task->unlogged && (bits || !was_logged_with(walker, task->flags)) &&
        !rbi_walk_log_block(walker, first, task->size, task->flags))
        return;

    for (uintptr_t object = first; object != task->start; object += task->size) {
        if (!(bits & visited_bit(object)))
            continue;
        walker->visitor.input_ = task->input;
        walker->object_flags = task->flags;
        task->shape(&walker->visitor, (const void *)object);
    }
}

static bool is_healthy(const struct rbi_walker *walker)
{
    return !atomic_load_explicit(&walker->plan->fault, memory_order_relaxed);
}

static bool walk_now(struct rbi_walker *walker, struct rbi_task task)
{
    unsigned input = walker->visitor.input_;
    uint16_t object_flags = walker->object_flags;
    walker->depth++;
    while (task.count && is_healthy(walker))
        rbi_walk_some(walker, &task);
    walker->depth--;
    walker->visitor.input_ = input;
    walker->object_flags = object_flags;
    return is_healthy(walker);
}

static bool walk_later(struct rbi_walker *walker, struct rbi_task task)
{
    __builtin_prefetch((const void *)task.start);
    return RBI_PUSH(walker->tasks, task) || fail(walker, RBI_FAULT_MEMORY);
}

static bool stops_at(const struct rbi_plan *plan, uintptr_t object)
{
    struct rbi_at at;
    if (!plan->stop || !rbi_table_run(&plan->device->table, object, &at))
        return false;
    return plan->stop == RBI_STOP_AT_PRESENT || rbi_run_name(at.window, at.index) ||
           (rbi_at_run(at)->state & RBI_RUN_WAS_NAMED);
}

/* Whether this thread has brought the very same block before. */
static bool is_repeat(struct rbi_walker *walker, struct rbi_block block, rootball_shape *shape,
                      unsigned flags)
{
    if (block.size <= (shape ? LARGE_OBJECTS : LARGE_DATA))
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

static bool bring(struct rbi_walker *walker, struct rbi_block block, size_t size,
                  rootball_shape *shape, unsigned flags)
{
    if (shape)
        flags |= RBI_WANT_ESSENTIAL;
    if (!shape || !block.count || stops_at(walker->plan, block.objects))
        return is_repeat(walker, block, NULL, flags) ||
               rbi_walk_log_block(walker, block.start, block.size, flags);

    struct rbi_task task = {block.objects,
                            block.count,
                            size,
                            shape,
                            (uint16_t)flags,
                            walker->visitor.input_ != 0,
                            block.size == size && size >= sizeof(void *)};
    if (task.unlogged) {
        _Atomic uint64_t *word = visited_word(walker, &task);
        if (word && (atomic_load_explicit(word, memory_order_acquire) & visited_bit(task.start)) &&
            was_logged_with(walker, flags))
            return true;
        return word && walk_later(walker, task);
    }
    if (is_repeat(walker, block, shape, flags))
        return true;
    if (!rbi_walk_log_block(walker, block.start, block.size, flags))
        return false;
    return block.count <= SHORT_ARRAY && block.count > 1 && walker->depth < MAX_DEPTH
               ? walk_now(walker, task)
               : walk_later(walker, task);
}

static inline unsigned flags_for(const struct rbi_walker *walker, const rootball_site_ *site)
{
    return site->kind & ROOTBALL_FLAG_CONST_ || walker->visitor.input_ ? 0 : RBI_WANT_WRITABLE;
}

static bool visit_declared(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                           ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    uintptr_t pointer = rbi_load64((const void *)where);
    struct rbi_block block;
    if (rbi_measure(pointer, first, count, site->size, &block))
        return fail(walker, RBI_FAULT_VISIT);
    if (!block.size)
        return log_loose(walker, where, RBI_SLOT_LINK, pointer);
    return log_link(walker, where, (ptrdiff_t)(block.start - pointer), NULL) &&
           bring(walker, block, site->size, shape, flags_for(walker, site));
}

static bool visit_alias(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where)
{
    uintptr_t pointer = rbi_load64((const void *)where);
    /* An empty vector's end goes wherever its begin does. */
    if (!pointer ||
        ((site->kind & ROOTBALL_FLAG_END_) && pointer == rbi_load64((const void **)where - 1)))
        return log_loose(walker, where, RBI_SLOT_LINK, pointer);
    return log_link(walker, where, 0, site);
}

/* The byte before a flexible member is its struct's, so logging it too makes the two one block. */
static bool visit_flexible(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t member,
                           ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_block block;
    if (rbi_measure(member, 0, count, site->size, &block))
        return fail(walker, RBI_FAULT_VISIT);
    if (!block.size)
        return true;
    block.start--;
    block.size++;
    unsigned flags = walker->visitor.input_ ? 0 : walker->object_flags & RBI_WANT_WRITABLE;
    return bring(walker, block, site->size, shape, flags);
}

static bool visit_member(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t member,
                         ptrdiff_t count, rootball_shape *shape)
{
    for (; shape && count > 0 && is_healthy(walker); count--, member += site->size)
        shape(&walker->visitor, (const void *)member);
    return is_healthy(walker);
}

static void note_unresolved(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                            uintptr_t pointer)
{
    rootball_device *device = walker->plan->device;
    for (size_t i = 0; i < walker->unresolved_count; i++)
        if (walker->unresolved[i].site == site)
            return;
    if (walker->unresolved_count == RBI_UNRESOLVED_SITES ||
        rbi_map_get(&device->warned_sites, (uintptr_t)site, 0) ||
        (device->backend->is_device_address &&
         device->backend->is_device_address(device->self, pointer)))
        return;
    walker->unresolved[walker->unresolved_count++] = (struct rbi_unresolved){site, where};
}

/* An inferred pointer into named bytes holds them, but neither widens nor walks them. */
static bool link_if_named(struct rbi_walker *walker, uintptr_t where, uintptr_t anchor,
                          uintptr_t pointer, bool *healthy)
{
    const struct rbi_request *root = walker->plan->request;
    const struct rbi_window *window = rbi_table_window(&walker->plan->device->table, anchor);
    const struct rbi_name *name = NULL;
    struct rbi_at at;
    if (anchor < (uintptr_t)root->host || anchor >= rbi_request_end(root)) {
        if (!window || !window->extras ||
            !rbi_table_run(&walker->plan->device->table, anchor, &at) ||
            !(name = rbi_run_name(at.window, at.index)))
            return false;
    }
    *healthy =
        log_link(walker, where, (ptrdiff_t)(anchor - pointer), NULL) &&
        (!name ||
         bring(walker, (struct rbi_block){name->start, name->end - name->start, name->start, 0}, 1,
               NULL, 0));
    return true;
}

static void clip_at_names(const struct rbi_table *table, uintptr_t anchor, uintptr_t *low,
                          uintptr_t *high)
{
    for (uintptr_t base = rbi_window_base(*low); base < *high; base += RBI_WINDOW) {
        const struct rbi_window *window = rbi_table_window(table, base);
        if (!window || !window->extras)
            continue;
        for (size_t i = rbi_first_run(window, RBI_MAX(*low, base) - base);
             i < window->run_count && base + window->runs[i].start < *high; i++)
            if (window->extras[i].name)
                rbi_clip_around(anchor, window->extras[i].name->start, window->extras[i].name->end,
                                low, high);
    }
}

/* The part of an allocation around `anchor` that nothing names. */
static void unnamed_part(struct rbi_walker *walker, struct rbi_extent extent, uintptr_t anchor,
                         uintptr_t *low, uintptr_t *high)
{
    uintptr_t *known = extent.size > LARGE_OBJECTS
                           ? rbi_map_put(&walker->large_blocks, extent.start, UINTPTR_MAX)
                           : NULL;
    bool remembered = known && known[0] <= anchor && anchor < known[1];
    *low = remembered ? known[0] : extent.start;
    *high = remembered ? known[1] : extent.start + extent.size;
    if (remembered)
        return;
    const struct rbi_request *root = walker->plan->request;
    rbi_clip_around(anchor, (uintptr_t)root->host, rbi_request_end(root), low, high);
    clip_at_names(&walker->plan->device->table, anchor, low, high);
    if (known) {
        known[0] = *low;
        known[1] = *high;
    }
}

static bool visit_inferred(struct rbi_walker *walker, const rootball_site_ *site, uintptr_t where,
                           ptrdiff_t count, rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    uintptr_t pointer = rbi_load64((const void *)where), low, high;
    unsigned unattached = site->kind & ROOTBALL_FLAG_VOID_  ? RBI_SLOT_KEPT
                          : site->kind & ROOTBALL_FLAG_ROW_ ? RBI_SLOT_WEAK
                                                            : RBI_SLOT_LINK;
    bool healthy;
    if (!pointer)
        return log_slot(walker, where, unattached);
    if (link_if_named(walker, where, pointer, pointer, &healthy))
        return healthy;

    struct rbi_extent extent;
    bool allocated = rbi_infer_extent(plan->request->scope, pointer, count, site->size, &extent);
    uintptr_t anchor = pointer - (!allocated || pointer == extent.start + extent.size);
    if (anchor != pointer && link_if_named(walker, where, anchor, pointer, &healthy))
        return healthy;
    if (!allocated) {
        struct rbi_at at;
        if (rbi_table_target(&plan->device->table, pointer, &at))
            return log_loose(walker, where, RBI_SLOT_LINK, pointer);
        note_unresolved(walker, site, where, pointer);
        return log_loose(walker, where, unattached, pointer);
    }
    unnamed_part(walker, extent, anchor, &low, &high);
    struct rbi_block block = shape ? rbi_inferred_block(site, pointer, low, high)
                                   : (struct rbi_block){low, high - low, low, 0};
    return log_link(walker, where, (ptrdiff_t)(anchor - pointer), NULL) &&
           bring(walker, block, site->size, shape, flags_for(walker, site) | RBI_WANT_ESSENTIAL);
}

__attribute__((noinline)) static bool visit_any(struct rbi_walker *walker,
                                                const rootball_site_ *site, uintptr_t where,
                                                ptrdiff_t first, ptrdiff_t count,
                                                rootball_shape *shape)
{
    if (shape == rootball_plain)
        shape = NULL;
    unsigned kind = rbi_site_kind(site);
    if (rbi_site_has_slot(site) && rbi_check_slot(where))
        /* Nothing depends on a kept pointer, so one in a packed struct just travels as bits. */
        return kind == ROOTBALL_KIND_KEEP_ || fail(walker, RBI_FAULT_VISIT);
    if (rbi_site_has_slot(site) && rbi_points_to_shared(where, first, site->size))
        kind = ROOTBALL_KIND_KEEP_;
    switch (kind) {
    case ROOTBALL_KIND_STRING_:
        count = rbi_string_count(rbi_load64((const void *)where), site->size);
        return visit_declared(walker, site, where, 0, count, NULL);
    case ROOTBALL_KIND_BLOCK_:
        return visit_declared(walker, site, where, first, count, shape);
    case ROOTBALL_KIND_ALIAS_:
        return visit_alias(walker, site, where);
    case ROOTBALL_KIND_MEMBER_:
        return visit_member(walker, site, where, count, shape);
    case ROOTBALL_KIND_FLEXIBLE_:
        return visit_flexible(walker, site, where, count, shape);
    case ROOTBALL_KIND_INFERRED_:
        return visit_inferred(walker, site, where, count, shape);
    default:
        return log_slot(walker, where, RBI_SLOT_KEPT);
    }
}

/* The commonest visit, a plain array within one window, is done here with no further call. */
int rbi_walk_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                   ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_walker *walker = (struct rbi_walker *)visitor;
    uintptr_t slot = (uintptr_t)where;
    struct rbi_bin *here = rbi_directory_get(&walker->directory, slot);
    walker->visits++;
    if (!RBI_LIKELY(!(rbi_site_kind(site) | (uintptr_t)first | (uintptr_t)shape |
                      slot % sizeof(void *) | ((size_t)count | site->size) >> 16) &&
                    here && here->slots.next != here->slots.end))
        return visit_any(walker, site, slot, first, count, shape);

    uintptr_t pointer = rbi_load64(where);
    size_t size = (size_t)count * site->size;
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    if (!RBI_LIKELY(size - 1 < RBI_WINDOW - (size_t)(uint16_t)pointer && there &&
                    there->blocks.next != there->blocks.end))
        return visit_any(walker, site, slot, first, count, shape);

    uint16_t link = (uint16_t)(slot | RBI_SLOT_LINK);
    struct rbi_want want = want_for(pointer, size, flags_for(walker, site));
    char *slots = here->slots.next, *blocks = there->blocks.next;
    here->slots.next = slots + sizeof link;
    there->blocks.next = blocks + sizeof want;
    memcpy(slots, &link, sizeof link);
    memcpy(blocks, &want, sizeof want);
    return 1;
}
