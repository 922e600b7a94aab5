/* The fast walk. Each thread logs the blocks and pointer slots that it meets in bins of its own,
 * one for each window, so plain data costs no atomic operation. Overlap, sharing and interior
 * pointers need no care here: survey.c sorts and merges the logs.
 *
 * Only objects must not be walked twice, or a cycle would never end. They are claimed in a shared
 * bitmap for each window and shape, with a bit for every 8 bytes. A shape is run at once, which
 * keeps the logs in address order, unless the recursion is deep or another thread is idle: then
 * the objects wait on a stack. */
#include "core/walk.h"
#include "core/visit.h"

enum {
    SMALLEST_CHUNK = 48,
    LARGEST_CHUNK = 2048,
    CLAIM_SPAN = 512, /* the bytes that one word of the bitmap covers */
    SHORT_ARRAY = 64, /* a longer one goes on the stack, where it can be split */
    MAX_DEPTH = 24,
    OBJECTS_AHEAD = 16, /* whose tables are fetched early */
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
    if (!made)
        return NULL;
    memset(made, 0, sizeof *made);
    made->base = rbi_window_base(address);
    if (!atomic_compare_exchange_strong(cell, &part, made))
        return part;
    walker->parts++;
    return made;
}

__attribute__((noinline)) static struct rbi_bin *open_bin(struct rbi_walker *walker,
                                                          uintptr_t address)
{
    rbi_cell *cell = rbi_directory_cell(&walker->directory, address);
    struct rbi_part *part =
        cell && RBI_PUSH(walker->windows, address) ? open_part(walker, address) : NULL;
    struct rbi_bin *bin = rbi_arena_take(walker->arena, sizeof *bin);
    if (!part || !bin) {
        fail(walker, RBI_FAULT_MEMORY);
        return NULL;
    }
    *bin = (struct rbi_bin){.part = part};
    bin->sibling = atomic_exchange(&part->bins, bin);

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
    return (struct rbi_want){(uint16_t)start, (uint16_t)(start + size - 1),
                             (uint16_t)(flags | RBI_WANT_FRESH), 0};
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

__attribute__((noinline)) static struct rbi_visited *
find_visited(struct rbi_walker *walker, struct rbi_bin *bin, rootball_shape *shape, bool input)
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

static inline _Atomic uint64_t *visited_word(struct rbi_walker *walker, struct rbi_bin *bin,
                                             uintptr_t object, rootball_shape *shape, bool input)
{
    struct rbi_visited *visited = bin ? bin->visited : NULL;
    if (bin && !RBI_LIKELY(visited && visited->shape == shape && visited->input == input))
        visited = find_visited(walker, bin, shape, input);
    return visited ? &visited->bits[(uint16_t)object / CLAIM_SPAN] : NULL;
}

static inline uint64_t visited_bit(uintptr_t object)
{
    return UINT64_C(1) << (object / 8 % 64);
}

/* Returns those of `bits` that nobody had. */
static inline uint64_t claim(struct rbi_walker *walker, _Atomic uint64_t *word, uint64_t bits,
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
    uintptr_t first = task->start, limit = (first | (CLAIM_SPAN - 1)) + 1, end = first;
    size_t size = task->size, left = task->count;
    uint64_t bits = 0;
    for (; left && end < limit; end += size, left--)
        bits |= visited_bit(end);
    task->start = end;
    task->count = left;
    /* What is smaller than a pointer is in no cycle, but may have a flexible member. */
    if (!task->claimed && size >= sizeof(void *)) {
        _Atomic uint64_t *word =
            visited_word(walker, bin_at(walker, first), first, task->shape, task->input);
        bits = word ? claim(walker, word, bits, task->flags) : 0;
    }
    bool is_long = left > SHORT_ARRAY && bits;
    if (is_long && walker->hot.shape != task->shape)
        rbi_probe(&walker->hot, task->shape, first, size);

    walker->object_flags = task->flags;
    rootball_shape *shape = task->shape;
    for (uintptr_t object = first; object != end; object += size) {
        if (is_long)
            prefetch_behind(&walker->hot, object + OBJECTS_AHEAD * size);
        walker->visitor.input_ = task->input;
        if (bits & visited_bit(object))
            shape(&walker->visitor, (const void *)object);
    }
}

static inline bool is_healthy(const struct rbi_walker *walker)
{
    return !atomic_load_explicit(&walker->plan->fault, memory_order_relaxed);
}

static inline bool may_recurse(struct rbi_walker *walker)
{
    if (walker->depth == MAX_DEPTH || rbi_walk_should_share(walker))
        walker->unwinding = true;
    return !walker->unwinding;
}

__attribute__((noinline)) static bool walk_later(struct rbi_walker *walker, struct rbi_task task)
{
    __builtin_prefetch((const void *)task.start);

    return RBI_PUSH(walker->tasks, task) || fail(walker, RBI_FAULT_MEMORY);
}

static bool walk_objects(struct rbi_walker *walker, struct rbi_block block, size_t size,
                         rootball_shape *shape, unsigned flags)
{

    unsigned input = walker->visitor.input_;
    uint16_t object_flags = walker->object_flags;
    struct rbi_task task = {block.objects,   block.count, size, shape,
                            (uint16_t)flags, input != 0,  false};
    if (block.count > SHORT_ARRAY || !may_recurse(walker))
        return walk_later(walker, task);
    walker->depth++;
    while (task.count && is_healthy(walker))
        rbi_walk_some(walker, &task);
    walker->depth--;
    walker->visitor.input_ = input;
    walker->object_flags = object_flags;
    return is_healthy(walker);
}

static inline bool log_block_in(struct rbi_walker *walker, struct rbi_bin *bin, uintptr_t start,
                                size_t size, unsigned flags)
{
    struct rbi_want want = want_for(start, size, flags);
    return RBI_LIKELY(size <= RBI_WINDOW - (size_t)(uint16_t)start)
               ? append(walker, &bin->blocks, &want, sizeof want)
               : rbi_walk_log_block(walker, start, size, flags);
}

/* A lone object, which many pointers may reach, is logged only by the one that claims it. */
static inline bool walk_object(struct rbi_walker *walker, struct rbi_bin *bin, uintptr_t object,
                               size_t size, rootball_shape *shape, unsigned flags)
{
    _Atomic uint64_t *word = visited_word(walker, bin, object, shape, walker->visitor.input_);
    if (!word)
        return false;
    if (!claim(walker, word, visited_bit(object), flags))
        return was_logged_with(walker, flags) || rbi_walk_log_block(walker, object, size, flags);
    if (!log_block_in(walker, bin, object, size, flags))
        return false;
    if (!may_recurse(walker))
        return walk_later(walker, (struct rbi_task){object, 1, size, shape, (uint16_t)flags,
                                                    walker->visitor.input_ != 0, true});
    uint16_t object_flags = walker->object_flags;
    walker->object_flags = (uint16_t)flags;
    walker->depth++;
    shape(&walker->visitor, (const void *)object);
    walker->depth--;
    walker->object_flags = object_flags;
    return is_healthy(walker);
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

    if (block.size == size && size >= sizeof(void *))
        return walk_object(walker, bin_at(walker, block.start), block.start, size, shape, flags);
    return is_repeat(walker, block, shape, flags) ||
           (rbi_walk_log_block(walker, block.start, block.size, flags) &&
            walk_objects(walker, block, size, shape, flags));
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

__attribute__((noinline)) static int visit_any(struct rbi_walker *walker,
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
        return log_slot(walker, where, RBI_SLOT_KEPT) != NULL;
    }
}

/* The slot's bin, if its log has room. */
static inline struct rbi_bin *ready_bin(struct rbi_walker *walker, uintptr_t slot)
{
    struct rbi_bin *bin =
        slot % sizeof(void *) ? NULL : rbi_directory_get(&walker->directory, slot);
    return bin && bin->slots.next != bin->slots.end ? bin : NULL;
}

static inline void log_ready_link(struct rbi_bin *bin, uintptr_t slot)
{
    uint16_t link = (uint16_t)(slot | RBI_SLOT_LINK);
    char *at = bin->slots.next;
    bin->slots.next = at + sizeof link;
    memcpy(at, &link, sizeof link);
}

/* The three functions below are short cuts for the commonest visits. A target whose window has a
 * bin is valid host memory, and not shared with the device. */

__attribute__((noinline)) static int visit_one_object(struct rbi_walker *walker,
                                                      const rootball_site_ *site, uintptr_t slot,
                                                      struct rbi_bin *here, ptrdiff_t count,
                                                      rootball_shape *shape)
{
    uintptr_t pointer = rbi_load64((const void *)slot);
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    if (!(pointer | (uintptr_t)count)) {
        log_ready_link(here, slot);
        return 1;
    }
    if (!RBI_LIKELY(count == 1 && there && site->size >= sizeof(void *) && !walker->plan->stop &&
                    shape != rootball_plain))
        return visit_any(walker, site, slot, 0, count, shape);
    log_ready_link(here, slot);
    return walk_object(walker, there, pointer, site->size, shape,
                       flags_for(walker, site) | RBI_WANT_ESSENTIAL);
}

/* For a pointer to the start of a small allocation, far from anything that is named. */
__attribute__((noinline)) static int visit_allocation(struct rbi_walker *walker,
                                                      const rootball_site_ *site, uintptr_t slot,
                                                      struct rbi_bin *here, ptrdiff_t count,
                                                      rootball_shape *shape)
{
    const struct rbi_plan *plan = walker->plan;
    uintptr_t pointer = rbi_load64((const void *)slot), root = (uintptr_t)plan->request->host;
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    const struct rbi_window *window = rbi_table_window(&plan->device->table, pointer);
    struct rbi_extent extent;
    if (!RBI_LIKELY(there && !(window && window->extras) &&
                    rbi_infer_extent(plan->request->scope, pointer, count, site->size, &extent) &&
                    extent.start == pointer &&
                    extent.size <= RBI_WINDOW - (size_t)(uint16_t)pointer &&
                    (pointer + extent.size <= root || pointer >= rbi_request_end(plan->request))))
        return visit_any(walker, site, slot, 0, count, shape);
    log_ready_link(here, slot);
    unsigned flags = flags_for(walker, site) | RBI_WANT_ESSENTIAL;
    if (!shape || shape == rootball_plain)
        return log_block_in(walker, there, pointer, extent.size, flags);
    return bring(walker, rbi_inferred_block(site, pointer, pointer, pointer + extent.size),
                 site->size, shape, flags);
}

/* A plain array within one window is done here, with no further call. */
int rbi_walk_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                   ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_walker *walker = (struct rbi_walker *)visitor;
    uintptr_t slot = (uintptr_t)where;
    struct rbi_bin *here = first ? NULL : ready_bin(walker, slot);
    walker->visits++;
    if (here && rbi_site_kind(site) == ROOTBALL_KIND_INFERRED_)
        return visit_allocation(walker, site, slot, here, count, shape);
    if (!RBI_LIKELY(here && !(rbi_site_kind(site) | ((size_t)count | site->size) >> 16)))
        return visit_any(walker, site, slot, first, count, shape);
    if (shape)
        return visit_one_object(walker, site, slot, here, count, shape);

    uintptr_t pointer = rbi_load64(where);
    size_t size = (size_t)count * site->size;
    struct rbi_bin *there = rbi_directory_get(&walker->directory, pointer);
    if (!RBI_LIKELY(size - 1 < RBI_WINDOW - (size_t)(uint16_t)pointer && there &&
                    there->blocks.next != there->blocks.end))
        return visit_any(walker, site, slot, 0, count, NULL);
    struct rbi_want want = want_for(pointer, size, flags_for(walker, site));
    char *at = there->blocks.next;
    there->blocks.next = at + sizeof want;
    log_ready_link(here, slot);
    memcpy(at, &want, sizeof want);
    return 1;
}
