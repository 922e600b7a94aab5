/* Keeps old addresses out of fresh heap blocks, without clearing them all.
 *
 * A struct's unset pointers, and the spare room in an array of structs, hold whatever was there
 * before. An old number leads nowhere, but an old address would be followed into some other block.
 * So a free marks the granules where it may leave addresses, its residue, and a large allocation
 * clears the marked granules alone. Memory that is new to the process is never touched, and a
 * buffer of numbers can come and go in constant time.
 *
 * A block counts as numbers if its first bytes hold nothing like an address. Any address further on
 * becomes a dangling pointer, which costs a needless copy. */
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"

#include <string.h>
#include <sys/auxv.h>

enum {
    GRANULE = 1 << RBI_RESIDUE_BITS,
    SAMPLE_WORDS = 64,
    LINKS = 32,    /* an allocator chains free memory through this many of its first bytes */
    OVERHANG = 128 /* past a block's room lie the allocator's header, and the links of free memory
                      that follows */
};

static const uintptr_t region_size = (uintptr_t)1 << RBI_REGION_BITS;

/* The program or its libraries lie lowest, whatever the layout. */
static uintptr_t lowest_address(void)
{
    static uintptr_t known;
    uintptr_t lowest = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!lowest) {
        lowest = RBI_MIN(getauxval(AT_PHDR), (uintptr_t)&known) / 2;
        __atomic_store_n(&known, lowest, __ATOMIC_RELAXED);
    }
    return lowest;
}

RBI_WIDE static bool sample_has_address(const void *block, uintptr_t low)
{
    typedef uintptr_t word __attribute__((may_alias));
    const uintptr_t high = (uintptr_t)1 << RBI_ADDRESS_BITS;
    uintptr_t any = 0;
    for (const word *at = block; at != (const word *)block + SAMPLE_WORDS; at++)
        any |= (*at - high) & ~(*at - low); /* the sign is set from `low` up to `high` */
    return (intptr_t)any < 0;
}

bool rbi_may_hold_addresses(const void *block, size_t size)
{
    return size < SAMPLE_WORDS * sizeof(uintptr_t) || sample_has_address(block, lowest_address());
}

static bool *mark_of(struct rbi_region *region, uintptr_t address)
{
    return &region->residue[rbi_region_offset(address) / GRANULE];
}

static uintptr_t end_in_region(uintptr_t start, uintptr_t end)
{
    return RBI_MIN(end, (start | (region_size - 1)) + 1);
}

static void mark(uintptr_t start, uintptr_t end)
{
    for (uintptr_t at = start & -(uintptr_t)GRANULE; at < end; at += GRANULE) {
        struct rbi_region *region = rbi_make_region(at);
        if (region)
            __atomic_store_n(mark_of(region, at), true, __ATOMIC_RELAXED);
    }
}

void rbi_leave_residue(uintptr_t start, size_t size, size_t room, bool of_addresses)
{
    if (!of_addresses)
        mark(start, start + LINKS);
    mark(of_addresses ? start : start + size, start + room + OVERHANG);
}

/* A granule that the block shares with a neighbour stays marked. */
static void clear_in_region(struct rbi_region *region, uintptr_t start, uintptr_t end)
{
    const uintptr_t base = start - rbi_region_offset(start);
    bool *const last = mark_of(region, end - 1) + 1;
    for (bool *at = mark_of(region, start); (at = memchr(at, true, (size_t)(last - at)));) {
        const uintptr_t from = RBI_MAX(start, base + (uintptr_t)(at - region->residue) * GRANULE);
        while (at < last && __atomic_load_n(at, __ATOMIC_RELAXED))
            at++;
        const uintptr_t to = RBI_MIN(end, base + (uintptr_t)(at - region->residue) * GRANULE);
        memset((void *)from, 0, to - from);
        const size_t first_whole = (from - base + GRANULE - 1) / GRANULE;
        if ((to - base) / GRANULE > first_whole)
            memset(&region->residue[first_whole], false, (to - base) / GRANULE - first_whole);
    }
}

void rbi_clear_residue(void *bytes, size_t size)
{
    const uintptr_t end = (uintptr_t)bytes + size;
    memset(bytes, 0, RBI_MIN(size, (size_t)OVERHANG));
    for (uintptr_t at = (uintptr_t)bytes; at < end; at = end_in_region(at, end)) {
        struct rbi_region *region = rbi_region_of(at);
        if (region)
            clear_in_region(region, at, end_in_region(at, end));
    }
}

void rbi_clear_used_pages(char *bytes, size_t size)
{
    static const char zeros[4096];
    while (size) {
        const size_t step = RBI_MIN(size, sizeof zeros - (uintptr_t)bytes % sizeof zeros);
        if (memcmp(bytes, zeros, step) != 0)
            memset(bytes, 0, step);
        bytes += step;
        size -= step;
    }
}
