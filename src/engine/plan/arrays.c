/* How many objects lie behind an inferred pointer. In a pool, other data follows them, and must not
 * be read as pointers. So only the first object is walked at once. The rest wait until the walk has
 * run dry, and then run up to the next pointer that it has found into their allocation.
 *
 * That may be too far, so all that is found behind them is a guess: it is carried, which does no
 * harm, but is not taken for data that the program has put on the device. */
#include "base/sort.h"
#include "engine/plan/objects.h"
#include "engine/table/pointers.h"

#include <stdlib.h>

/* Each round may sort all pointers, and a chain of arrays would take one round for each. */
enum { MAX_ROUNDS = 8 };

static bool is_covered(const struct rbi_walker *walker, const struct rbi_array *array)
{
    const uintptr_t *covered =
        rbi_map_get(&walker->all->covered, array->allocation.start, (uintptr_t)array->task.shape);
    return covered && covered[0] <= array->pointer && array->pointer < covered[1] &&
           (array->pointer - covered[0]) % array->task.size == 0;
}

bool rbi_bring_array(struct rbi_walker *walker, struct rbi_block block, uintptr_t pointer,
                     size_t size, rootball_shape *shape, unsigned flags, unsigned doubts)
{
    if (block.count < 2 || rbi_stops_at(walker->plan, block.objects) ||
        walker->all->rounds >= MAX_ROUNDS || pointer - block.objects >= block.count * size ||
        (pointer - block.objects) % size)
        return rbi_bring(walker, block, size, shape, flags);
    const struct rbi_array array = {{block.objects, block.count, size, shape, (uint16_t)flags,
                                     walker->visitor.input_ != 0, false,
                                     (uint8_t)(walker->doubts | doubts)},
                                    {block.start, block.size},
                                    pointer};
    if (!rbi_bring(walker, block, size, NULL, flags))
        return false;
    if (is_covered(walker, &array))
        return true;
    return (RBI_PUSH(walker->arrays, array) || rbi_walk_fail(walker, RBI_FAULT_MEMORY)) &&
           rbi_walk_objects(walker, (struct rbi_block){pointer, size, pointer, 1}, size, shape,
                            flags);
}

/* ---- Between rounds ---- */

/* A bit for each window that a waiting array may lie in, by the low bits of its number. */
enum { FILTER_BITS = 1 << 14 };

struct filter {
    uint64_t words[FILTER_BITS / 64];
};

static void add_to_filter(struct filter *filter, struct rbi_extent bytes)
{
    const size_t first = bytes.start / RBI_WINDOW, last = (bytes.start + bytes.size) / RBI_WINDOW;
    for (size_t number = first; number <= last && number - first < FILTER_BITS; number++)
        filter->words[number % FILTER_BITS / 64] |= UINT64_C(1) << number % 64;
}

static bool passes(const struct filter *filter, uintptr_t host)
{
    const size_t number = host / RBI_WINDOW;
    return filter->words[number % FILTER_BITS / 64] >> number % 64 & 1;
}

/* Most pointers lead into pools of plain data, and sorting those too would take as long as the
 * walk. */
static bool gather_anchors(struct rbi_walkers *all, unsigned threads)
{
    struct filter filter = {{0}};
    for (unsigned i = 0; i < threads; i++)
        for (size_t k = 0; all->walkers[i] && k < all->walkers[i]->arrays.count; k++)
            add_to_filter(&filter, all->walkers[i]->arrays.items[k].allocation);
    all->anchors.count = 0;
    for (unsigned i = 0; i < threads; i++) {
        for (size_t k = 0; k < all->scratch[i].pointers.count; k++) {
            const struct rbi_known_pointer *known = &all->scratch[i].pointers.items[k];
            /* One past the end, or one object among others, starts no slice. */
            if (passes(&filter, known->anchor) && known->anchor + 1 != known->end && known->site &&
                !(known->site->kind & ROOTBALL_FLAG_SINGLE_) &&
                !RBI_PUSH(all->anchors,
                          (struct rbi_anchor){known->anchor, known->site->size, known->to_objects}))
                return false;
        }
    }
    rbi_sort_by_address(all->anchors.items, all->anchors.count, sizeof *all->anchors.items);
    return true;
}

static size_t first_anchor(const struct rbi_walkers *all, uintptr_t host)
{
    size_t low = 0;
    for (size_t high = all->anchors.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (all->anchors.items[middle].host < host)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

struct probe {
    rootball_walk visitor;
    const struct rbi_request *request;
    bool has_pointer;
};

static int probe_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                       ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct probe *probe = (struct probe *)visitor;
    (void)first;
    if (rbi_site_kind(site) == ROOTBALL_KIND_MEMBER_ && shape && count)
        shape(visitor, where);
    else if (rbi_site_has_slot(site) && !rbi_check_slot((uintptr_t)where) && rbi_load64(where))
        probe->has_pointer |=
            rbi_find_target(probe->request, site, RBI_HINT_MAY_BE_NUMBER, rbi_load64(where), 0)
                .extent.size != 0;
    return !probe->has_pointer;
}

/* Whether real pointers lie where so many objects from this one on would have them. */
static bool goes_on(const struct rbi_walkers *all, const struct rbi_task *task, uintptr_t object,
                    int tried)
{
    struct probe probe = {{.visit_ = probe_visit}, all->walkers[0]->plan->request, false};
    const uintptr_t end = task->start + task->count * task->size;
    for (int i = 0; i < tried && object < end && !probe.has_pointer; i++, object += task->size)
        task->shape(&probe.visitor, (const void *)object);
    return probe.has_pointer;
}

/* Where the array ends. Other pointers may also lead into its objects. That is taken to be so if
 * one leads into the first, or if the objects seem to go on and either fill their allocation or
 * cannot end at that pointer. */
static uintptr_t end_of(const struct rbi_walkers *all, const struct rbi_array *array, bool fills,
                        bool *is_mixed)
{
    enum { TRIED = 8 };
    const size_t size = array->task.size;
    const uintptr_t end = array->task.start + array->task.count * size;
    bool is_pointed_into = false;
    for (size_t i = first_anchor(all, array->pointer);
         i < all->anchors.count && all->anchors.items[i].host < end; i++) {
        const struct rbi_anchor anchor = all->anchors.items[i];
        const size_t offset = anchor.host - array->pointer;
        const uintptr_t object = anchor.host - offset % size;
        const bool is_in_step = object == anchor.host, is_alike = is_in_step && anchor.size == size;
        if (offset < size) {
            is_pointed_into |= !is_alike;
            continue;
        }
        *is_mixed |= !is_alike && !is_pointed_into;
        /* A pointer that counts the next data from 1 lies in the last object. */
        const bool may_be_last = anchor.host + anchor.size == object + size;
        if (is_alike || (!is_pointed_into && (!fills || anchor.has_pointers) && is_in_step))
            return may_be_last && goes_on(all, &array->task, object, 1) ? object + size : object;
        if (is_pointed_into || (fills && !is_in_step))
            continue;
        if (!goes_on(all, &array->task, object, fills ? TRIED : 1))
            return object;
    }
    return end;
}

static struct rbi_task slice_of(const struct rbi_walkers *all, const struct rbi_array *array)
{
    struct rbi_task task = array->task;
    const uintptr_t whole_end = task.start + task.count * task.size;
    const bool fills = whole_end == array->allocation.start + array->allocation.size &&
                       task.start - array->allocation.start <= task.size;
    bool is_mixed = !fills || array->pointer != task.start;
    const uintptr_t end = end_of(all, array, fills, &is_mixed);
    if (first_anchor(all, array->allocation.start) != first_anchor(all, array->pointer))
        task.start = array->pointer;
    task.count = (end - task.start) / task.size;
    if (is_mixed)
        task.doubts |= RBI_GUESSED;
    return task;
}

struct owner {
    const struct rbi_entry
        *entry; /* NULL for a part of a structure, to which the rest is another */
    const struct rbi_task *task;
};

static bool starts_others(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct owner *owner = context;
    return !(owner->entry && rbi_chain_has(owner->entry->footprint, pointer->footprint)) &&
           pointer->to_objects && pointer->site && !pointer->footprint->implicit &&
           !((pointer->site->kind & ROOTBALL_FLAG_SINGLE_) &&
             pointer->site->size == owner->task->size &&
             (pointer->anchor - owner->task->start) % owner->task->size == 0);
}

/* How many of the task's objects lie before those of another structure. Behind the rest, an update
 * must not overwrite what kernels have stored. */
static size_t count_own(const struct rbi_plan *plan, const struct rbi_task *task, uintptr_t pointer)
{
    struct rbi_table *table = &plan->device->table;
    const uintptr_t root = (uintptr_t)plan->request->host;
    uintptr_t end = task->start + task->count * task->size;
    if (plan->purpose < RBI_TO_UPDATE_PART || pointer >= end)
        return task->count;
    const struct owner owner = {rbi_table_entry(table, root), task};
    if (owner.entry && !plan->device->tracking.shared)
        return task->count;
    const struct rbi_known_pointer *other =
        rbi_search_pointers(table, pointer + 1, end, starts_others, &owner);
    end = other ? other->anchor : end;
    RBI_EACH_RUN (at, table, pointer + 1, end) {
        const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
        if (entry && entry->start > pointer && entry->request.size != task->size) {
            end = entry->start;
            break;
        }
    }
    return RBI_MAX((end - task->start) / task->size, 1);
}

/* An element that is linked is a structure of its own, behind which the later write wins. */
static bool push_own(struct rbi_walker *walker, struct rbi_task own)
{
    const struct rbi_table *table = &walker->plan->device->table;
    const bool may_have_linked = table->linked_count && walker->plan->purpose >= RBI_TO_UPDATE_PART;
    const uintptr_t start = own.start, end = start + (may_have_linked ? own.count * own.size : 0);
    RBI_EACH_RUN (at, table, start, end) {
        const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
        if (!entry || !entry->is_linked || entry->start < own.start ||
            entry->request.size != own.size)
            continue;
        struct rbi_task before = own, linked = own;
        before.count = (entry->start - own.start) / own.size;
        linked.start += before.count * own.size;
        linked.count = RBI_MIN((size_t)entry->request.count, own.count - before.count);
        linked.doubts |= RBI_ANOTHERS;
        own.start = linked.start + linked.count * own.size;
        own.count -= before.count + linked.count;
        if ((before.count && !RBI_PUSH(walker->tasks, before)) || !RBI_PUSH(walker->tasks, linked))
            return false;
    }
    return !own.count || RBI_PUSH(walker->tasks, own);
}

static bool push_tasks(struct rbi_walker *walker, struct rbi_task own, uintptr_t pointer)
{
    if (own.start < pointer && pointer - own.start < own.count * own.size) {
        struct rbi_task before = own;
        before.count = (pointer - own.start) / own.size;
        before.doubts |= walker->plan->purpose >= RBI_TO_UPDATE_PART ? RBI_ANOTHERS : 0;
        own.start += before.count * own.size;
        own.count -= before.count;
        if (before.count && !RBI_PUSH(walker->tasks, before))
            return false;
    }
    struct rbi_task others = own;
    own.count = count_own(walker->plan, &own, pointer);
    others.start += own.count * own.size;
    others.count -= own.count;
    others.doubts |= RBI_GUESSED | RBI_ANOTHERS;
    return (!others.count || RBI_PUSH(walker->tasks, others)) && push_own(walker, own);
}

static int by_pointer(const void *left, const void *right)
{
    const struct rbi_array *a = left, *b = right;
    return (a->pointer < b->pointer) - (a->pointer > b->pointer);
}

static bool is_same(const struct rbi_array *a, const struct rbi_array *b)
{
    return a->pointer == b->pointer && a->task.shape == b->task.shape &&
           a->task.input == b->task.input && a->task.flags == b->task.flags &&
           a->task.doubts == b->task.doubts;
}

/* Makes tasks of one thread's arrays. They are pushed from the top down, to be run upward. */
static bool resume(struct rbi_walker *first, struct rbi_walker *walker)
{
    struct rbi_walkers *all = first->all;
    const struct rbi_array *arrays = walker->arrays.items;
    qsort(walker->arrays.items, walker->arrays.count, sizeof *arrays, by_pointer);
    for (size_t i = 0; i < walker->arrays.count; i++) {
        if (i && is_same(&arrays[i - 1], &arrays[i]))
            continue;
        const struct rbi_task task = slice_of(all, &arrays[i]);
        uintptr_t *covered =
            rbi_map_put(&all->covered, arrays[i].allocation.start, (uintptr_t)task.shape);
        if (!covered || !push_tasks(first, task, arrays[i].pointer))
            return false;
        const uintptr_t end = task.start + task.count * task.size;
        if (covered[0] != end)
            covered[1] = end;
        covered[0] = task.start;
    }
    RBI_CLEAR(walker->arrays);
    return true;
}

bool rbi_resume_arrays(struct rbi_walker *first, unsigned threads)
{
    struct rbi_walkers *all = first->all;
    all->rounds++;
    bool has_anchors = false;
    for (unsigned i = 0; i < threads && !first->plan->fault; i++) {
        if (!all->walkers[i] || !all->walkers[i]->arrays.count)
            continue;
        has_anchors = has_anchors || gather_anchors(all, threads);
        if (!has_anchors || !resume(first, all->walkers[i]))
            rbi_plan_fault(first->plan, RBI_FAULT_MEMORY, 0);
    }
    return first->tasks.count && !first->plan->fault;
}
