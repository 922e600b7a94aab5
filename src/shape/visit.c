/* Checks declared lengths, and infers the others. */
#include "shape/visit.h"
#include "base/hash.h"
#include "base/host.h"

#include <string.h>

/* An unset length would otherwise be found out only by a fault, after a long time. Below this
 * size the system call costs more than a thousandth of the copy. */
enum { SUSPICIOUS_SIZE = 16 << 20 };

struct rbi_inference rbi_inference;

void rbi_set_inference(const struct rbi_inference *functions)
{
    rbi_inference = *functions;
}

bool rbi_may_be_foreign(uintptr_t host, size_t size)
{
    return !rbi_inference.may_be_foreign || rbi_inference.may_be_foreign(host, size);
}

bool rbi_points_to_shared(uintptr_t where, ptrdiff_t first, size_t size)
{
    return rbi_inference.is_shared &&
           rbi_inference.is_shared(rbi_load64((const void *)where) + (uintptr_t)first * size);
}

const char *rbi_check_slot(uintptr_t where)
{
    if (where % sizeof(void *))
        return "is a pointer that is not aligned to 8 bytes\n"
               "  fix: do not pack a struct whose pointers are followed";
    if (where >> RBI_ADDRESS_BITS || where < 4096)
        return "is not in valid memory\n  fix: visit a table or object before what it holds";
    return NULL;
}

const char *rbi_check_mapped(struct rbi_block block)
{
    if (block.size < SUSPICIOUS_SIZE || rbi_host_is_mapped(block.start, block.size))
        return NULL;
    return "runs past the end of the program's memory\n"
           "  fix: set the length before the copy, or correct it";
}

const char *rbi_measure(uintptr_t pointer, ptrdiff_t first, ptrdiff_t count, size_t size,
                        struct rbi_block *block)
{
    const char *problem = rbi_measure_bounds(pointer, first, count, size, block);
    if (!problem && (problem = rbi_check_mapped(*block)))
        *block = (struct rbi_block){0, 0, 0, 0};
    return problem;
}

ptrdiff_t rbi_string_count(uintptr_t pointer, size_t size)
{
    static const char zero[16];
    if (!pointer)
        return 0;
    if (size == 1)
        return (ptrdiff_t)strlen((const char *)pointer) + 1;
    ptrdiff_t count = 1;
    for (; memcmp((const void *)pointer, zero, RBI_MIN(size, sizeof zero)) != 0; pointer += size)
        count++;
    return count;
}

/* A count or an id can equal an address only if that is low, as in a program that is not position
 * independent. There a value is believed if it is an allocation's start, perhaps with a tag:
 * kernels undo a number's translation, but not that of the "pointers" in what it seems to lead to.
 */
static bool is_likely_number(uintptr_t value, struct rbi_extent extent)
{
    enum { TAGS = 8 };
    return !(value >> RBI_LOW_ADDRESS_BITS) && value - extent.start >= TAGS;
}

/* A pointer that counts from 1 lies in the last element of whatever comes before its data. */
static bool may_count_next_from_one(struct rbi_extent section, uintptr_t pointer, size_t size)
{
    return pointer != section.start && pointer + size >= section.start + section.size;
}

bool rbi_means_only_section(struct rbi_extent section, struct rbi_extent allocation,
                            uintptr_t pointer, size_t size)
{
    /* An allocation that is this large, and so many times the section, is being staged through the
     * device a section at a time. */
    enum { STAGED_SIZE = 16 << 20, STAGED_RATIO = 8 };
    return (section.start <= allocation.start &&
            allocation.start + allocation.size <= section.start + section.size) ||
           (allocation.size >= STAGED_SIZE && allocation.size / STAGED_RATIO >= section.size &&
            !may_count_next_from_one(section, pointer, size));
}

/* For a pointer that is set to some address less a constant: whether an allocation starts at that
 * address, which then replaces `around`. If the two touch, it may be meant for either. */
static bool starts_further_on(const struct rbi_request *request, unsigned hints, uintptr_t first,
                              struct rbi_extent *around)
{
    struct rbi_extent extent;
    if ((!(hints & RBI_HINT_OFFSET) && first <= around->start + around->size + RBI_MOST_PADDING) ||
        !rbi_infer_extent(request->scope, first, 0, 1, &extent) || extent.start != first)
        return false;
    *around = extent;
    return true;
}

struct rbi_target rbi_find_target(const struct rbi_request *request, const rootball_site_ *site,
                                  unsigned hints, uintptr_t pointer, ptrdiff_t count)
{
    const struct rbi_extent root = {(uintptr_t)request->host,
                                    (size_t)request->count * request->size};
    const bool root_is_named = !(request->flags & RBI_UNNAMED);
    struct rbi_extent extent;
    const bool is_in_root = root_is_named && pointer - root.start < root.size;
    if (is_in_root &&
        (count > 0 || (site->kind & ROOTBALL_FLAG_SINGLE_) ||
         (site->size == request->size && !may_count_next_from_one(root, pointer, site->size))))
        return (struct rbi_target){root, pointer, true, NULL};
    if (!rbi_infer_extent(request->scope, pointer, count, site->size, &extent) ||
        ((hints & RBI_HINT_MAY_BE_NUMBER) && !(hints & RBI_HINT_TO_NUMBERS) &&
         is_likely_number(pointer, extent)))
        extent = (struct rbi_extent){0, 0};
    const uintptr_t first = pointer + (uint8_t)(hints >> RBI_HINT_LEAD_SHIFT) * site->size;
    if (first != pointer && (!is_in_root || first > root.start + root.size) &&
        starts_further_on(request, hints, first, &extent))
        return (struct rbi_target){extent, first, root_is_named && first == root.start, NULL};
    if (is_in_root && (!extent.size || rbi_means_only_section(root, extent, pointer, site->size)))
        return (struct rbi_target){root, pointer, true, NULL};
    const uintptr_t anchor =
        extent.size ? RBI_MIN(RBI_MAX(pointer, extent.start), extent.start + extent.size - 1)
                    : pointer - 1;
    if (root_is_named && !is_in_root && anchor - root.start < root.size)
        return (struct rbi_target){root, anchor, true, NULL};
    /* Only a pointer at or just before a block's start is known to be that block's. */
    const bool is_lost =
        (hints & RBI_HINT_OFFSET) && !is_in_root && (!extent.size || pointer > extent.start);
    return (struct rbi_target){
        extent, anchor, false,
        is_lost ? "was set to an address less an offset, so its allocation cannot be found\n"
                  "  fix: declare its bounds, as in #pragma acc shape(p[first:count])"
                : NULL};
}

/* C++'s new[] puts the count before the elements, in a header as long as their alignment. */
static size_t array_header(uintptr_t pointer, uintptr_t low, uintptr_t high, size_t size)
{
    for (size_t header = 8; header <= RBI_MIN(size, pointer - low) && size % header == 0;
         header *= 2) {
        size_t bytes = high - low - header;
        if (bytes % size == 0 && (pointer - low - header) % size == 0 &&
            rbi_load64((const void *)(low + header - 8)) == bytes / size)
            return header;
    }
    return 0;
}

struct rbi_block rbi_inferred_block(const rootball_site_ *site, uintptr_t pointer, uintptr_t low,
                                    uintptr_t high)
{
    size_t size = site->size;
    pointer = RBI_MAX(pointer, low);
    struct rbi_block block = {low, high - low, pointer, size && high - pointer >= size};
    if (!size || block.size == size)
        return block;
    size_t header = pointer == low ? 0 : array_header(pointer, low, high, size);
    if (!header && (site->kind & ROOTBALL_FLAG_SINGLE_))
        return block;
    /* Unless the allocation is an array of the type, only what follows the pointer is known to be.
     */
    if (pointer == low || header || (block.size % size == 0 && (pointer - low) % size == 0))
        block.objects = low + header;
    block.count = (high - block.objects) / size;
    return block;
}

void rootball_plain(rootball_walk *walk, const void *object)
{
    (void)walk;
    (void)object;
}
