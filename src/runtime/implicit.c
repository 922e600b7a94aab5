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

struct rbi_acc_job rbi_acc_off_queue(struct rbi_acc_job *job)
{
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
    job->ends_with_wait = true;
    struct rbi_acc_job now = *job;
    now.flags &= ~(unsigned)RBI_QUEUED;
    return now;
}

/* A standard program must lose what it stores under copyin or create. The section that a member's
 * own create names is taken for scratch space. */
static bool must_keep_stores(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    return (item->clause == ROOTBALL_ACC_COPYIN ||
            (item->clause == ROOTBALL_ACC_CREATE && !item->slot)) &&
           rbi_may_rely_on_inference(job->device) && !job->copies_back &&
           job->queue == RBI_NO_QUEUE && !(item->flags & ROOTBALL_ACC_READ_ONLY);
}

void rbi_acc_allow_for_deep_copy(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const bool copies_out = item->clause == ROOTBALL_ACC_COPYOUT;
    if ((!copies_out && !must_keep_stores(job, item)) ||
        (item->flags & (ROOTBALL_ACC_ZERO | ROOTBALL_ACC_SHALLOW)))
        return;
    const struct rbi_acc_block first = rbi_acc_first_block(job, item);
    const struct rbi_extent bytes =
        copies_out ? (struct rbi_extent){(uintptr_t)item->base, 1} : bytes_of(&first);
    const enum rbi_presence presence =
        rbi_acc_find(job->device, bytes.start, bytes.size, 0, &(uintptr_t){0});
    if (!bytes.size || (copies_out ? presence == RBI_NAMED : presence != RBI_ABSENT) ||
        !rbi_is_deferred_target(job->device, item->base))
        return;
    job->item_flags = copies_out ? RBI_COPY : RBI_COPY | RBI_UNNAMED;
    job->copies_back = true;
}

/* Carries a block, and for a bare pointer the rest of its allocation, around any named parts. */
static uintptr_t carry(struct rbi_acc_job *job, struct rbi_acc_block block)
{
    struct rbi_acc_job now = rbi_acc_off_queue(job);
    const bool is_around =
        !(block.item->flags & ROOTBALL_ACC_ARROW) && rbi_acc_find_allocation(job, &block);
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
    struct rbi_acc_job now =
        block->item->clause == ROOTBALL_ACC_IMPLICIT ? rbi_acc_off_queue(job) : *job;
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
    const unsigned expected = ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_VISIBLE | ROOTBALL_ACC_COMPARED;
    uintptr_t address;
    if (item->clause != ROOTBALL_ACC_IMPLICIT || (item->flags & expected) ||
        must_be_present(job, item) ||
        rbi_find(job->device, item->base, 1, 0, &address) != RBI_CARRIED ||
        is_carried_for_this_construct(job->thread, item) || !rbi_acc_find_allocation(job, &block))
        return false;
    struct rbi_acc_job asking = *job;
    const bool is_inside =
        (item->flags & ROOTBALL_ACC_INSIDE) && !rbi_is_deferred_target(job->device, item->base);
    asking.item_flags = RBI_UNNAMED | RBI_AROUND | RBI_IF_PRESENT | (is_inside ? RBI_INSIDE : 0);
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
        rbi_acc_translate_through(job->device, pointer,
                                  rbi_acc_start_in_table(job->device, pointer), 1, 0, &address))
        return address - pointer;
    if (item->flags & ROOTBALL_ACC_DERIVED) {
        rbi_acc_require(rbi_follow_deferred(job->device, UINT64_MAX, job->thread), NULL);
        if (rbi_acc_translate_through(job->device, pointer, pointer, 1, 0, &address))
            return is_present_by_chance(job, *one) ? carry(job, *one) : address - pointer;
    }
    const bool has_target = has_named_target(job->thread, bytes_of(one));
    const bool may_copy =
        has_target ||
        (!must_be_present(job, item) && item->clause != ROOTBALL_ACC_NO_CREATE &&
         (!(item->flags & ROOTBALL_ACC_SHALLOW) || item->clause != ROOTBALL_ACC_IMPLICIT));
    struct rbi_acc_block block = rbi_acc_absent_block(job, item);
    if (has_target && (!block.count || (item->flags & ROOTBALL_ACC_SHALLOW)))
        block = *one;
    if (!block.count && item->clause == ROOTBALL_ACC_IMPLICIT &&
        !(item->flags & ROOTBALL_ACC_COMPARED) &&
        !rbi_acc_translate_through(job->device, pointer, pointer, 0, 0, &address))
        rbi_acc_find_allocation(job, &block);
    const bool is_end = (item->flags & ROOTBALL_ACC_COMPARED) ||
                        bytes_of(&block).start + bytes_of(&block).size == pointer;
    if ((is_end || !may_copy) &&
        rbi_acc_translate_through(job->device, pointer, pointer, 0, 0, &address))
        return address - pointer;
    if (may_copy && block.count)
        return copy_target(job, &block);
    if (must_be_present(job, item) &&
        (item->clause == ROOTBALL_ACC_PRESENT || !(item->flags & ROOTBALL_ACC_SHALLOW)))
        return enter_present(job, one);
    struct rbi_extent next; /* it may lie in the padding before a variable, and count that from 1 */
    if (may_copy && rbi_acc_find_variable(job->thread, pointer + one->size, &next) &&
        next.start == pointer + one->size && next.size % one->size == 0)
        return rbi_acc_translate_through(job->device, pointer, next.start, next.size, 0, &address)
                   ? address - pointer
                   : copy_target(
                         job, &(struct rbi_acc_block){.item = item,
                                                      .host = next.start,
                                                      .first = 1,
                                                      .count = (ptrdiff_t)(next.size / one->size),
                                                      .size = one->size});
    report_unresolved(job, item);
    return 0;
}

/* Whether a part of the block is on the device only for this construct's reduction. The rest must
 * then come as it would have without that. */
static bool has_reduced_part(const struct rbi_acc_job *job, struct rbi_acc_block block)
{
    const struct rootball_acc_directive *directive = job->directive;
    uintptr_t address;
    for (size_t i = 0; i < directive->item_count; i++) {
        const struct rootball_acc_item *part = &directive->items[i];
        if (!(part->flags & ROOTBALL_ACC_REDUCED))
            continue;
        rbi_acc_find_allocation(job, &block);
        const struct rbi_extent all = bytes_of(&block);
        const uintptr_t start = rbi_acc_first_block(job, part).host;
        if (start - all.start < all.size && !rbi_acc_exit_only_counts(job, start) &&
            rbi_acc_find(job->device, all.start, all.size, 0, &address) < RBI_CARRIED)
            return true;
    }
    return false;
}

/* Whether the kernel also has the first of several elements as a reference, or as `this`. */
static bool is_first_passed_alone(const struct rbi_acc_job *job,
                                  const struct rootball_acc_item *item)
{
    for (size_t i = 0; !(item->flags & ROOTBALL_ACC_ARROW) && i < job->directive->item_count; i++) {
        const struct rootball_acc_item *other = &job->directive->items[i];
        if (other->clause == ROOTBALL_ACC_IMPLICIT && !(other->flags & ROOTBALL_ACC_BARE) &&
            !other->rank && other->base == item->base && other->size == item->size)
            return rootball_acc_room(item->base) >= 2 * item->size;
    }
    return false;
}

/* Whether the pointer is to an array whose objects have entered one by one, as in their
 * constructors. */
static bool have_entered_singly(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    return item->size && item->shape && item->shape != rootball_plain &&
           !(item->flags & ROOTBALL_ACC_ARROW) &&
           rbi_acc_is_own_entry(job->device, pointer, item->size) &&
           rootball_acc_room(item->base) >= 2 * item->size &&
           rbi_acc_is_own_entry(job->device, pointer + item->size, item->size);
}

/* Whether the pointer, in the last element of a variable, may count the next one from 1. */
static bool may_count_next_variable(const struct rbi_acc_job *job,
                                    const struct rootball_acc_item *item, struct rbi_extent *both)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    struct rbi_extent own, next;
    if (!item->size || (item->flags & ROOTBALL_ACC_ARROW) ||
        !rbi_acc_find_variable(job->thread, pointer, &own) || own.start == pointer ||
        own.start + own.size != pointer + item->size ||
        !rbi_acc_find_variable(job->thread, pointer + item->size, &next) || next.size % item->size)
        return false;
    *both = (struct rbi_extent){pointer, item->size + next.size};
    return true;
}

/* Whether the pointer would be taken for one into present data, while the kernel is seen to use
 * absent bytes: other elements of the allocation, or the variable that ends there. */
static bool reaches_absent_data(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    struct rbi_acc_block all = {.item = item};
    struct rbi_extent used;
    uintptr_t address;
    if (item->clause != ROOTBALL_ACC_IMPLICIT ||
        (item->flags & (ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_VISIBLE)) || must_be_present(job, item))
        return false;
    if ((item->flags & ROOTBALL_ACC_BOUNDED) && item->ranges->count > 0 &&
        !may_count_next_variable(job, item, &used))
        used = (struct rbi_extent){pointer + (size_t)item->ranges->first * item->size,
                                   (size_t)item->ranges->count * item->size};
    else if (is_first_passed_alone(job, item))
        used = (struct rbi_extent){pointer + item->size, item->size};
    else if (have_entered_singly(job, item))
        used =
            (struct rbi_extent){pointer, rootball_acc_room(item->base) / item->size * item->size};
    else if (!may_count_next_variable(job, item, &used) &&
             (!(item->flags & ROOTBALL_ACC_END_POINTER) ||
              !rbi_acc_find_variable(job->thread, pointer - 1, &used) ||
              used.start + used.size != pointer))
        return false;
    return rbi_acc_find(job->device, used.start, used.size, 0, &address) < RBI_CARRIED &&
           rbi_acc_translate(job->thread, job->device, pointer, 0, &address) &&
           rbi_acc_find_allocation(job, &all);
}

/* A pointer with a lower bound may land inside another block. Returns where its own data starts, if
 * a section or a declared member has just this pointer; else 0. */
static uintptr_t start_in_another_block(const struct rbi_acc_job *job,
                                        const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    struct rbi_extent around = {pointer, 0};
    if (item->clause != ROOTBALL_ACC_IMPLICIT ||
        (rbi_acc_extent(job->thread, pointer, 0, &around) && around.start == pointer))
        return 0;
    uintptr_t start = rbi_find_biased_target(job->device, pointer);
    start = start ? start : rbi_acc_start_in_table(job->device, pointer);
    return start - around.start < around.size ? 0 : start;
}

uintptr_t rbi_acc_enter_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    const struct rbi_acc_block one = {
        .item = item, .host = pointer, .count = 1, .size = item->size ? item->size : 1};
    /* A section of an array that starts further on does not have the object at its start. */
    uintptr_t start =
        item->flags & ROOTBALL_ACC_ARROW ? pointer : rbi_acc_start_in_regions(job->thread, pointer);
    uintptr_t address;
    if (!pointer || pointer >> RBI_ADDRESS_BITS) /* as a sentinel of -1 */
        return 0;
    if (reaches_absent_data(job, item) || has_reduced_part(job, one))
        return carry(job, one);
    start = start ? start : start_in_another_block(job, item);
    if (start != pointer && rbi_acc_translate_through(job->device, pointer, start, 1, 0, &address))
        return address - pointer;
    const size_t holds = job->thread->holds.count;
    const rootball_status status = count_if_present(job, &one);
    if (job->address)
        rbi_acc_join_at_pointer(job, item);
    if (job->address && holds == job->thread->holds.count && is_present_by_chance(job, one))
        return carry(job, one);
    struct rbi_acc_block whole = one;
    if (job->directive->addresses &&
        ((!job->address && rbi_acc_find_array_with_members(job, &whole)) ||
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
    const uintptr_t start =
        block->item->rank ? rbi_acc_start_in_regions(job->thread, block->host) : 0;
    uintptr_t address;
    if (rbi_acc_translate_through(job->device, block->host, start, block->size, 0, &address))
        return address - block->host;
    rbi_list_entries(job->device, (const void *)block->host, bytes_of(block).size, count_section,
                     &search);
    if (block->item->rank && search.entries == 1 && search.last.size >= block->size &&
        rbi_acc_translate_through(job->device, block->host, search.last.start, 1, 0, &address))
        return address - block->host;
    return carry(job, *block);
}

/* Programs pass a struct to a queued kernel as they pass a number, and then change it or return. A
 * GPU waits for the copy back to such memory in any case. */
static bool is_queued_struct(const struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    return job->queue != RBI_NO_QUEUE && item->clause == ROOTBALL_ACC_IMPLICIT && !item->rank &&
           !(item->flags & ROOTBALL_ACC_READ_ONLY) && !(job->item_flags & RBI_READ_ONLY);
}

uintptr_t rbi_acc_enter_aggregate(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const struct rbi_acc_block block = rbi_acc_first_block(job, item);
    const struct rbi_extent bytes = bytes_of(&block);
    const struct rbi_origin origin = rbi_acc_origin(job, item);
    uintptr_t address;
    if (!block.count)
        return 0;
    if (has_reduced_part(job, block))
        return carry(job, block);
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
    struct rbi_acc_job now =
        presence == RBI_ABSENT && is_queued_struct(job, item) ? rbi_acc_off_queue(job) : *job;
    const rootball_status status = rbi_acc_try_enter(&now, &block);
    if (status == ROOTBALL_ERROR_PARTIAL && presence != RBI_ABSENT)
        return enter_partly_present(job, &block);
    rbi_acc_require(status, &origin);
    address = now.address;
    if (presence == RBI_ABSENT)
        attach_members(job, item, bytes);
    return address - block.host;
}
