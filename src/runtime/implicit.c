/* What a kernel uses with no section of its own: bare pointers, and structs and arrays.
 *
 * A pointer is looked for in the open regions, then in the table, then as the base of a section
 * that starts further on. If its target is absent, the allocation around it is carried for the
 * length of the kernel, as for an inferred member. Null pointers, device addresses and what
 * resolves to nothing travel as bits. */
#include "runtime/allocations/inference.h"
#include "runtime/allocations/statics.h"
#include "runtime/clauses.h"
#include "runtime/events.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

enum {
    /* Between p and the entry for p[5:10] lie at most a few other small entries. */
    BASE_SEARCH_ENTRIES = 8,
    /* How far p may lie before its block, and how far to look if that block is unknown. */
    BASE_SEARCH_MARGIN = 1 << 16,
    BASE_SEARCH_BYTES = 1 << 26
};

struct base_search {
    uintptr_t pointer, start;
    int entries_left;
};

static bool is_there(enum rbi_presence presence)
{
    return presence == RBI_NAMED || presence == RBI_CARRIED;
}

static bool match_base(const struct rbi_entry *entry, void *context)
{
    struct base_search *search = context;
    const struct rbi_request *request = &entry->request;
    if ((uintptr_t)request->host - (size_t)request->first * request->size == search->pointer)
        search->start = (uintptr_t)request->host;
    return !search->start && --search->entries_left > 0;
}

/* The first byte of a section of `pointer` that leaves out pointer[0], or 0. */
static uintptr_t start_in_table(rootball_device *device, uintptr_t pointer)
{
    struct base_search search = {pointer, 0, BASE_SEARCH_ENTRIES};
    struct rbi_extent extent;
    size_t reach = BASE_SEARCH_BYTES;
    if (rbi_acc_extent(rbi_acc_thread(), pointer, 0, &extent))
        reach = extent.start + extent.size - pointer + BASE_SEARCH_MARGIN;
    rbi_list_entries(device, (const void *)pointer, reach, match_base, &search);
    return search.start;
}

static uintptr_t start_in_regions(const struct rbi_acc_thread *thread, uintptr_t pointer)
{
    for (size_t i = thread->bindings.count; i > 0; i--) {
        const struct rbi_acc_binding *binding = &thread->bindings.items[i - 1];
        if (binding->base == pointer && binding->shift)
            return binding->start;
    }
    return 0;
}

uintptr_t rbi_acc_section_start(const struct rbi_acc_thread *thread, rootball_device *device,
                                uintptr_t pointer)
{
    const uintptr_t start = start_in_regions(thread, pointer);
    return start ? start : start_in_table(device, pointer);
}

static bool translate_through(rootball_device *device, uintptr_t pointer, uintptr_t start,
                              size_t size, unsigned flags, uintptr_t *address)
{
    if (!start || !is_there(rbi_acc_find(device, start, size, flags, address)))
        return false;
    *address -= start - pointer;
    return true;
}

bool rbi_acc_translate(const struct rbi_acc_thread *thread, rootball_device *device,
                       uintptr_t pointer, unsigned flags, uintptr_t *address)
{
    return translate_through(device, pointer, start_in_regions(thread, pointer), 1, flags,
                             address) ||
           translate_through(device, pointer, pointer, 1, flags, address) ||
           translate_through(device, pointer, start_in_table(device, pointer), 1, flags, address) ||
           translate_through(device, pointer, pointer, 0, flags, address);
}

/* ---- Blocks for bare pointers ---- */

struct gap_search {
    uintptr_t pointer, start, end;
};

static bool narrow_gap(const struct rbi_entry *entry, void *context)
{
    struct gap_search *gap = context;
    const struct rbi_extent taken =
        rbi_acc_overlap(entry, (struct rbi_extent){gap->start, gap->end - gap->start});
    if (taken.start + taken.size <= gap->pointer)
        gap->start = taken.start + taken.size;
    else
        gap->end = taken.start;
    return taken.start + taken.size <= gap->pointer;
}

/* The tail of a struct that ends in data[1] need not be a whole number of structs. A shape can only
 * be given whole ones, so with a shape the rest comes along only as part of a single struct. */
static void add_remainder(struct rbi_acc_block *block, size_t remainder)
{
    if (block->count == 1) {
        block->size += remainder;
    } else if (!block->item->shape) {
        block->first *= (ptrdiff_t)block->size;
        block->count = block->count * (ptrdiff_t)block->size + (ptrdiff_t)remainder;
        block->size = 1;
    }
}

/* The elements around the pointer that no entry names, up to the ends of its allocation. */
static struct rbi_acc_block absent_block(const struct rbi_acc_job *job,
                                         const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    const size_t size = item->size ? item->size : 1;
    struct rbi_acc_block block = {.item = item, .host = pointer, .size = size};
    struct rbi_extent extent;
    if (item->flags & ROOTBALL_ACC_ARROW) {
        block.count = 1;
    } else if (rbi_acc_extent(job->thread, pointer, size, &extent)) {
        struct gap_search gap = {pointer, extent.start, extent.start + extent.size};
        rbi_list_entries(job->device, (const void *)extent.start, extent.size, narrow_gap, &gap);
        if (gap.start <= pointer && pointer <= gap.end) {
            const size_t before = (pointer - gap.start) / size;
            block.host -= before * size;
            block.first = -(ptrdiff_t)before;
            block.count = (ptrdiff_t)((gap.end - block.host) / size);
            const size_t remainder = (gap.end - block.host) % size;
            if (remainder && (size_t)block.count > before)
                add_remainder(&block, remainder);
        }
    }
    return block;
}

struct member_search {
    size_t element;
    bool found;
};

static bool match_member(const struct rbi_entry *entry, void *context)
{
    struct member_search *search = context;
    search->found = (size_t)entry->request.count * entry->request.size < search->element;
    return false;
}

/* The whole array of structs around the pointer, if what is named of it is a member, as after
 * copy(z[1].n): such an entry is no neighbour at which the array ends. */
static bool find_array_with_members(const struct rbi_acc_job *job, struct rbi_acc_block *block)
{
    struct member_search search = {block->size, false};
    struct rbi_extent extent;
    if ((block->item->flags & ROOTBALL_ACC_ARROW) ||
        !rbi_acc_extent(job->thread, block->host, block->size, &extent) ||
        extent.size % block->size || (block->host - extent.start) % block->size)
        return false;
    rbi_list_entries(job->device, (const void *)extent.start, extent.size, match_member, &search);
    if (search.found) {
        block->first = -(ptrdiff_t)((block->host - extent.start) / block->size);
        block->host = extent.start;
        block->count = (ptrdiff_t)(extent.size / block->size);
    }
    return search.found;
}

static bool take_entry(const struct rbi_entry *entry, void *context)
{
    struct rbi_acc_block *block = context;
    const size_t size = (size_t)entry->request.count * entry->request.size;
    if (size % block->size)
        block->size = 1;
    block->first =
        ((ptrdiff_t)entry->request.host - (ptrdiff_t)block->host) / (ptrdiff_t)block->size;
    block->host = (uintptr_t)entry->request.host;
    block->count = (ptrdiff_t)(size / block->size);
    return false;
}

struct rbi_acc_block rbi_acc_bare_block(const struct rbi_acc_job *job,
                                        const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    struct rbi_acc_block block = {
        .item = item, .host = pointer, .size = item->size ? item->size : 1};
    if (!pointer)
        return block;
    rbi_list_entries(job->device, item->base, 1, take_entry, &block);
    const uintptr_t start = block.count ? 0 : start_in_table(job->device, pointer);
    if (start)
        rbi_list_entries(job->device, (const void *)start, 1, take_entry, &block);
    if (!block.count)
        block = absent_block(job, item);
    if (!block.count)
        block.count = 1;
    return block;
}

/* ---- Entering ---- */

/* Attaches again the open regions' slots that lie in these bytes, which have just arrived. */
static void attach_members(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                           struct rbi_extent bytes)
{
    for (size_t i = 0; i < job->thread->bindings.count; i++) {
        const struct rbi_acc_binding *binding = &job->thread->bindings.items[i];
        if (binding->shift && binding->slot - bytes.start < bytes.size &&
            *(const uintptr_t *)binding->slot == binding->base)
            rbi_acc_attach(
                job, &(struct rbi_acc_block){.item = item,
                                             .host = binding->slot,
                                             .first = (ptrdiff_t)(binding->start - binding->base)});
    }
}

static struct rbi_extent bytes_of(const struct rbi_acc_block *block)
{
    return (struct rbi_extent){block->host, (size_t)block->count * block->size};
}

static bool has_named_target(const struct rbi_acc_thread *thread, struct rbi_extent bytes)
{
    for (size_t i = 0; i < thread->bindings.count; i++)
        if (thread->bindings.items[i].slot - bytes.start < bytes.size)
            return true;
    return false;
}

/* Counting keeps the data from leaving with another thread's construct. Sets job->address. */
static rootball_status count_if_present(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const unsigned flags = job->item_flags;
    job->item_flags = RBI_PRESENT | RBI_IF_PRESENT;
    const rootball_status status = rbi_acc_try_enter(job, block);
    job->item_flags = flags;
    return status;
}

static bool must_be_present(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    return item->clause == ROOTBALL_ACC_PRESENT ||
           (item->clause == ROOTBALL_ACC_IMPLICIT && !(item->flags & ROOTBALL_ACC_VISIBLE) &&
            job->directive->flags & (ROOTBALL_ACC_DEFAULT_PRESENT | ROOTBALL_ACC_DEFAULT_NONE));
}

static uintptr_t enter_present(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    job->item_flags = RBI_PRESENT;
    rbi_acc_enter(job, block);
    return job->address - block->host;
}

static void report_unresolved(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    struct rbi_extent extent;
    if (rbi_acc_extent(job->thread, (uintptr_t)item->base, 1, &extent) && !extent.size)
        return; /* from malloc(0) */
    RBI_ACC_TELL(unresolved, job->directive, item);
    if (!(item->flags & ROOTBALL_ACC_SHALLOW) && item->clause != ROOTBALL_ACC_NO_CREATE)
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "%s:%d: %s points at no data on the device and at no allocation of known size, so "
                "it stays a host address\n  fix: give its length, as in copy(%s[0:n])",
                job->directive->file, job->directive->line, item->text, item->text);
}

static void warn_of_remainder(const struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const char *text = block->item->text;
    struct rbi_extent extent;
    if (block->count < 2 || block->first || !block->item->shape ||
        !rbi_acc_extent(job->thread, block->host, block->size, &extent) ||
        extent.start != block->host)
        return;
    const size_t remainder = extent.size - bytes_of(block).size;
    if (remainder && remainder < block->size)
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "%s:%d: the allocation of %s is no whole number of structs, so its last %zu bytes "
                "stay on the host\n  fix: end the struct in data[] and not data[1], or give the "
                "length, as in copy(%s[0:n])",
                job->directive->file, job->directive->line, text, remainder, text);
}

/* The elements of a bare pointer's whole allocation. */
static bool find_allocation(const struct rbi_acc_job *job, struct rbi_acc_block *block)
{
    const uintptr_t pointer = (uintptr_t)block->item->base;
    const ptrdiff_t size = (ptrdiff_t)RBI_MAX(block->item->size, 1);
    struct rbi_extent extent;
    if (!(block->item->flags & ROOTBALL_ACC_BARE) ||
        !rbi_acc_extent(job->thread, pointer, (size_t)size, &extent))
        return false;
    const ptrdiff_t offset = (ptrdiff_t)(extent.start - pointer);
    const ptrdiff_t first = (offset + (offset > 0 ? size - 1 : 0)) / size;
    const ptrdiff_t count = (offset + (ptrdiff_t)extent.size) / size - first;
    if (count > 0)
        *block = (struct rbi_acc_block){.item = block->item,
                                        .host = pointer + (uintptr_t)(first * size),
                                        .first = first,
                                        .count = count,
                                        .size = (size_t)size};
    return count > 0;
}

/* Leaves the elements that the kernel can use, if those are known and no other item may lead to the
 * rest. Not below a size at which the whole costs as little. */
static bool narrow_to_bounds(const struct rbi_acc_job *job, struct rbi_acc_block *block)
{
    enum { LEAST_NARROWED = 4096 };
    const struct rootball_acc_item *item = block->item;
    const struct rbi_extent all = bytes_of(block);
    uintptr_t address;
    if (!(item->flags & ROOTBALL_ACC_BOUNDED) || all.size < LEAST_NARROWED ||
        item->ranges->first < 0 || item->ranges->count <= 0 || block->first > 0 ||
        item->ranges->count > block->first + block->count - item->ranges->first ||
        rbi_acc_find(job->device, (uintptr_t)item->base, 1, 0, &address) != RBI_ABSENT)
        return false;
    for (size_t i = 0; i < job->directive->item_count; i++) {
        const struct rootball_acc_item *other = &job->directive->items[i];
        if (other != item && ((other->shape && other->shape != rootball_plain) || other->rank > 1 ||
                              (uintptr_t)other->base - all.start <= all.size))
            return false;
    }
    block->host = (uintptr_t)item->base;
    block->first = 0;
    block->count = item->ranges->first + item->ranges->count;
    return true;
}

/* Carries a block, and for a bare pointer the rest of its allocation, around any parts that are
 * named. The program never asked for this copy, so it must not land later, on what the host does
 * next. */
static uintptr_t carry(struct rbi_acc_job *job, struct rbi_acc_block block)
{
    struct rbi_acc_job now = *job;
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
    job->ends_with_wait = true;
    now.flags &= ~(unsigned)RBI_QUEUED;
    const bool is_around =
        !(block.item->flags & ROOTBALL_ACC_ARROW) && find_allocation(job, &block);
    now.item_flags = RBI_COPY | RBI_UNNAMED | (is_around ? RBI_AROUND : 0);
    if (is_around && narrow_to_bounds(job, &block))
        now.item_flags |= RBI_BOUNDED;
    now.copies_back = true;
    rbi_acc_enter(&now, &block);
    attach_members(job, block.item, bytes_of(&block));
    return now.address - block.host;
}

static uintptr_t copy_target(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    if (block->item->clause == ROOTBALL_ACC_IMPLICIT &&
        !(block->item->flags & ROOTBALL_ACC_SHALLOW))
        return carry(job, *block);
    struct rbi_acc_job now = *job;
    if (block->item->clause == ROOTBALL_ACC_IMPLICIT) {
        rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
        now.flags &= ~(unsigned)RBI_QUEUED;
        job->ends_with_wait = true;
    }
    if (rbi_acc_is_read_only(block->host))
        now.item_flags |= RBI_READ_ONLY;
    warn_of_remainder(job, block);
    rbi_acc_enter(&now, block);
    attach_members(job, block->item, bytes_of(block));
    return now.address - block->host;
}

/* Objects that came as part of another pointer's pool have not been walked. */
static bool is_carried_for_this_construct(const struct rbi_acc_thread *thread,
                                          const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    const bool is_plain = !item->shape || item->shape == rootball_plain;
    for (size_t i = thread->regions.items[thread->regions.count - 1].first_hold;
         i < thread->holds.count; i++) {
        const struct rbi_request *held = &thread->holds.items[i].exit;
        if ((held->flags & RBI_UNNAMED) && (uintptr_t)held->host <= pointer &&
            pointer < rbi_request_end(held) &&
            (is_plain || (held->shape == item->shape && rbi_request_base(held) == pointer)))
            return true;
    }
    return false;
}

/* A pointer's target may be on the device only because it shares a slab with something else. The
 * program then takes it for absent, and expects a copy each way. */
static bool is_present_by_chance(struct rbi_acc_job *job, struct rbi_acc_block block)
{
    const struct rootball_acc_item *item = block.item;
    const unsigned expected = ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_VISIBLE | ROOTBALL_ACC_COMPARED |
                              (rbi_has_leftovers(job->device) ? 0 : ROOTBALL_ACC_INSIDE);
    uintptr_t address;
    if (item->clause != ROOTBALL_ACC_IMPLICIT || (item->flags & expected) ||
        must_be_present(job, item) ||
        rbi_find(job->device, item->base, 1, 0, &address) != RBI_CARRIED ||
        is_carried_for_this_construct(job->thread, item) || !find_allocation(job, &block))
        return false;
    struct rbi_acc_job asking = *job;
    asking.item_flags = RBI_UNNAMED | RBI_AROUND | RBI_IF_PRESENT;
    rbi_acc_enter(&asking, &block);
    if (asking.address || !(item->flags & ROOTBALL_ACC_DERIVED))
        return !asking.address;
    rbi_acc_require(rbi_follow_deferred(job->device, UINT64_MAX, job->thread), NULL);
    rbi_acc_enter(&asking, &block);
    return !asking.address;
}

static uintptr_t enter_absent_pointer(struct rbi_acc_job *job, const struct rbi_acc_block *one)
{
    const struct rootball_acc_item *item = one->item;
    const uintptr_t pointer = one->host;
    uintptr_t address;
    if (!(item->flags & ROOTBALL_ACC_ARROW) &&
        translate_through(job->device, pointer, start_in_table(job->device, pointer), 1, 0,
                          &address))
        return address - pointer;
    if (item->flags & ROOTBALL_ACC_DERIVED) {
        rbi_acc_require(rbi_follow_deferred(job->device, UINT64_MAX, job->thread), NULL);
        if (translate_through(job->device, pointer, pointer, 1, 0, &address))
            return is_present_by_chance(job, *one) ? carry(job, *one) : address - pointer;
    }
    const bool has_target = has_named_target(job->thread, bytes_of(one));
    const bool may_copy =
        has_target ||
        (!must_be_present(job, item) && item->clause != ROOTBALL_ACC_NO_CREATE &&
         (!(item->flags & ROOTBALL_ACC_SHALLOW) || item->clause != ROOTBALL_ACC_IMPLICIT));
    struct rbi_acc_block block = absent_block(job, item);
    if (has_target && (!block.count || (item->flags & ROOTBALL_ACC_SHALLOW)))
        block = *one;
    if (!block.count && item->clause == ROOTBALL_ACC_IMPLICIT &&
        !(item->flags & ROOTBALL_ACC_COMPARED) &&
        !translate_through(job->device, pointer, pointer, 0, 0, &address))
        find_allocation(job, &block);
    const bool is_end = (item->flags & ROOTBALL_ACC_COMPARED) ||
                        bytes_of(&block).start + bytes_of(&block).size == pointer;
    if ((is_end || !may_copy) && translate_through(job->device, pointer, pointer, 0, 0, &address))
        return address - pointer;
    if (may_copy && block.count)
        return copy_target(job, &block);
    if (must_be_present(job, item) &&
        (item->clause == ROOTBALL_ACC_PRESENT || !(item->flags & ROOTBALL_ACC_SHALLOW)))
        return enter_present(job, one);
    report_unresolved(job, item);
    return 0;
}

/* ---- End pointers ---- */

struct end_search {
    const struct rootball_acc_directive *directive;
    bool has_begin;
};

static bool match_begin(const struct rbi_entry *entry, void *context)
{
    struct end_search *search = context;
    for (size_t i = 0; i < search->directive->item_count; i++)
        search->has_begin |= (uintptr_t)search->directive->items[i].base - entry->start <
                                 entry->end - entry->start &&
                             search->directive->items[i].size == entry->request.size;
    return false;
}

/* A pointer to the start of one present array may be the end of the one before: if the kernel
 * compares it and has a pointer into that, or counts back from it and that is another variable. */
static bool may_end_array_before(const struct rbi_acc_job *job,
                                 const struct rootball_acc_item *item)
{
    const char *last = (const char *)item->base - 1;
    struct end_search search = {job->directive, false};
    struct rbi_extent before;
    if (item->flags & ROOTBALL_ACC_COMPARED)
        rbi_list_entries(job->device, last, 1, match_begin, &search);
    return search.has_begin || ((item->flags & ROOTBALL_ACC_BACKWARD) &&
                                rbi_acc_find_variable(job->thread, (uintptr_t)last, &before) &&
                                before.start + before.size == (uintptr_t)item->base &&
                                is_there(rbi_find(job->device, last, 1, 0, NULL)));
}

/* Carrying the bytes on both sides makes the two touch on the device. Where there is no room for
 * that, the pointer means the second, as in OpenACC. */
static void join_at_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    if ((item->flags & ROOTBALL_ACC_SHALLOW) || !may_end_array_before(job, item) ||
        !rbi_can_join_at(job->device, item->base))
        return;
    struct rootball_acc_item bytes = *item;
    struct rbi_acc_job now = *job;
    bytes.shape = NULL;
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
    job->ends_with_wait = true;
    now.flags &= ~(unsigned)RBI_QUEUED;
    now.item_flags = RBI_COPY | RBI_UNNAMED;
    rbi_acc_try_enter(
        &now, &(struct rbi_acc_block){.item = &bytes, .host = pointer - 1, .count = 2, .size = 1});
}

/* ---- Pointers and aggregates ---- */

uintptr_t rbi_acc_enter_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    const struct rbi_acc_block one = {
        .item = item, .host = pointer, .count = 1, .size = item->size ? item->size : 1};
    /* A section of an array that starts further on does not have the object at its start. */
    const uintptr_t start =
        item->flags & ROOTBALL_ACC_ARROW ? pointer : start_in_regions(job->thread, pointer);
    uintptr_t address;
    if (!pointer)
        return 0;
    if (start != pointer && translate_through(job->device, pointer, start, 1, 0, &address))
        return address - pointer;
    const size_t holds = job->thread->holds.count;
    const rootball_status status = count_if_present(job, &one);
    if (job->address)
        join_at_pointer(job, item);
    if (job->address && holds == job->thread->holds.count && is_present_by_chance(job, one))
        return carry(job, one);
    struct rbi_acc_block whole = one;
    if (job->directive->addresses && ((!job->address && find_array_with_members(job, &whole)) ||
                                      status == ROOTBALL_ERROR_PARTIAL))
        return carry(job, whole);
    const struct rbi_origin origin = rbi_acc_origin(job, item);
    rbi_acc_require(status, &origin);
    if (job->address)
        return job->address - pointer;
    return rbi_acc_is_device_address(job->device, pointer) ? 0 : enter_absent_pointer(job, &one);
}

struct section_search {
    const struct rbi_acc_block *array;
    size_t entries;
    struct rbi_extent last;
};

static bool count_section(const struct rbi_entry *entry, void *context)
{
    struct section_search *search = context;
    search->last = rbi_acc_overlap(entry, bytes_of(search->array));
    return ++search->entries < 2;
}

/* An array of which one section is present is addressed through that section, as in OpenACC. */
static uintptr_t enter_partly_present(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    struct section_search search = {.array = block};
    const uintptr_t start = block->item->rank ? start_in_regions(job->thread, block->host) : 0;
    uintptr_t address;
    if (translate_through(job->device, block->host, start, block->size, 0, &address))
        return address - block->host;
    rbi_list_entries(job->device, (const void *)block->host, bytes_of(block).size, count_section,
                     &search);
    if (block->item->rank && search.entries == 1 && search.last.size >= block->size &&
        translate_through(job->device, block->host, search.last.start, 1, 0, &address))
        return address - block->host;
    return carry(job, *block);
}

uintptr_t rbi_acc_enter_aggregate(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const struct rbi_acc_block block = rbi_acc_first_block(job, item);
    const struct rbi_extent bytes = bytes_of(&block);
    const struct rbi_origin origin = rbi_acc_origin(job, item);
    uintptr_t address;
    if (!block.count)
        return 0;
    const enum rbi_presence presence =
        rbi_acc_find(job->device, bytes.start, bytes.size, 0, &address);
    const bool expected =
        must_be_present(job, item) ||
        (item->flags & (ROOTBALL_ACC_VISIBLE | ROOTBALL_ACC_ALONE)) == ROOTBALL_ACC_VISIBLE;
    if (presence == RBI_CARRIED && expected)
        return address - block.host;
    if (presence == RBI_ABSENT && must_be_present(job, item) &&
        !has_named_target(job->thread, bytes))
        return enter_present(job, &block);
    if (presence == RBI_ABSENT && rbi_acc_is_read_only(block.host))
        job->item_flags |= RBI_READ_ONLY;
    const rootball_status status = rbi_acc_try_enter(job, &block);
    if (status == ROOTBALL_ERROR_PARTIAL && presence != RBI_ABSENT)
        return enter_partly_present(job, &block);
    rbi_acc_require(status, &origin);
    address = job->address;
    if (presence == RBI_ABSENT)
        attach_members(job, item, bytes);
    return address - block.host;
}
