/* What a bare pointer stands for: the present section that it is the base of, or a block of the
 * allocation around it. Nothing here enters data. */
#include "runtime/allocations/inference.h"
#include "runtime/clauses.h"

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

static bool match_base(const struct rbi_entry *entry, void *context)
{
    struct base_search *search = context;
    const struct rbi_request *request = &entry->request;
    if ((uintptr_t)request->host - (size_t)request->first * request->size == search->pointer)
        search->start = (uintptr_t)request->host;
    return !search->start && --search->entries_left > 0;
}

uintptr_t rbi_acc_start_in_table(rootball_device *device, uintptr_t pointer)
{
    struct base_search search = {pointer, 0, BASE_SEARCH_ENTRIES};
    struct rbi_extent extent;
    size_t reach = BASE_SEARCH_BYTES;
    if (rbi_acc_extent(rbi_acc_thread(), pointer, 0, &extent))
        reach = extent.start + extent.size - pointer + BASE_SEARCH_MARGIN;
    rbi_list_entries(device, (const void *)pointer, reach, match_base, &search);
    return search.start;
}

uintptr_t rbi_acc_start_in_regions(const struct rbi_acc_thread *thread, uintptr_t pointer)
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
    const uintptr_t start = rbi_acc_start_in_regions(thread, pointer);
    return start ? start : rbi_acc_start_in_table(device, pointer);
}

bool rbi_acc_translate_through(rootball_device *device, uintptr_t pointer, uintptr_t start,
                               size_t size, unsigned flags, uintptr_t *address)
{
    if (!start || rbi_acc_find(device, start, size, flags, address) < RBI_CARRIED)
        return false;
    *address -= start - pointer;
    return true;
}

bool rbi_acc_translate(const struct rbi_acc_thread *thread, rootball_device *device,
                       uintptr_t pointer, unsigned flags, uintptr_t *address)
{
    return rbi_acc_translate_through(device, pointer, rbi_acc_start_in_regions(thread, pointer), 1,
                                     flags, address) ||
           rbi_acc_translate_through(device, pointer, pointer, 1, flags, address) ||
           rbi_acc_translate_through(device, pointer, rbi_acc_start_in_table(device, pointer), 1,
                                     flags, address) ||
           rbi_acc_translate_through(device, pointer, pointer, 0, flags, address);
}

/* ---- Blocks ---- */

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

struct rbi_acc_block rbi_acc_absent_block(const struct rbi_acc_job *job,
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

bool rbi_acc_find_array_with_members(const struct rbi_acc_job *job, struct rbi_acc_block *block)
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
    const uintptr_t start = block.count ? 0 : rbi_acc_start_in_table(job->device, pointer);
    if (start)
        rbi_list_entries(job->device, (const void *)start, 1, take_entry, &block);
    if (!block.count)
        block = rbi_acc_absent_block(job, item);
    if (!block.count)
        block.count = 1;
    return block;
}

void rbi_acc_keep_to_slice(const struct rbi_acc_job *job, struct rbi_acc_block *block)
{
    const struct rbi_request bare = {.host = block->item->base,
                                     .slot = block->item->slot,
                                     .scalar = true,
                                     .origin = rbi_acc_origin(job, block->item)};
    struct rbi_extent bytes = {block->host, (size_t)block->count * block->size};
    rbi_acc_require(rbi_narrow_to_slice(job->device, &bare, &bytes), &bare.origin);
    block->first += (ptrdiff_t)((bytes.start - block->host) / block->size);
    block->host = bytes.start;
    block->count = (ptrdiff_t)RBI_MAX(bytes.size / block->size, 1);
}

bool rbi_acc_find_allocation(const struct rbi_acc_job *job, struct rbi_acc_block *block)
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
