/* The levels of larger blocks, and the search for interior pointers. extents.h has the idea. */
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"

enum { LEVEL_BITS = 4, REACH = 1 << LEVEL_BITS, GRAIN = 1 << RBI_GRAIN_BITS };

struct rbi_region *rbi_regions[1 << (RBI_ADDRESS_BITS - RBI_REGION_BITS)];

static const size_t first_cell[RBI_LEVELS] = {0, 0x100000, 0x110000, 0x111000, 0x111100, 0x111110};

/* The top level has no size limit, so its search goes back by the largest size so far. */
static size_t largest;

static bool has_halfway_blocks;

/* A pool is asked about once for each pointer into it. These are the starts of the large blocks
 * that were last found, by the pointer's window. Any may be out of date. */
enum { RECENT = 1024, RECENT_MIN = 4096 };
static uintptr_t recent[RECENT];

static unsigned granule_bits(unsigned level)
{
    return RBI_FINEST_BITS + LEVEL_BITS * level;
}

static unsigned level_for(size_t size)
{
    unsigned level = 0;
    while (level + 1 < RBI_LEVELS && size >> granule_bits(level + 1))
        level++;
    return level;
}

static uint64_t *cell_for(struct rbi_region *region, unsigned level, uintptr_t address)
{
    return &region->cells[first_cell[level] + (rbi_region_offset(address) >> granule_bits(level))];
}

/* `address` is any in the cell's region. */
static struct rbi_extent decode(uint64_t cell, uintptr_t address)
{
    const uintptr_t offset = (cell & ((1U << RBI_OFFSET_BITS) - 1)) << RBI_GRAIN_BITS;
    return (struct rbi_extent){address - rbi_region_offset(address) + offset,
                               cell >> RBI_OFFSET_BITS};
}

static void note_largest(size_t size)
{
    size_t known = __atomic_load_n(&largest, __ATOMIC_RELAXED);
    while (known < size && !__atomic_compare_exchange_n(&largest, &known, size, true,
                                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        ;
}

/* NULL if no tiny block can start here. */
static uint8_t *tiny_cell(uintptr_t start)
{
    struct rbi_region *region = rbi_region_of(start);
    if (!region || start % (GRAIN / 2))
        return NULL;
    if (start % GRAIN == 0)
        return rbi_tiny_cell(region, start);
    uint8_t *halfway = __atomic_load_n(&region->halfway, __ATOMIC_ACQUIRE);
    return halfway ? &halfway[rbi_region_offset(start) / GRAIN] : NULL;
}

static bool find_tiny(uintptr_t start, struct rbi_extent *extent)
{
    const uint8_t *cell = tiny_cell(start);
    const uint8_t tiny = cell ? __atomic_load_n(cell, __ATOMIC_RELAXED) : 0;
    if (tiny)
        *extent = (struct rbi_extent){start, tiny - 1U};
    return tiny;
}

static void record_halfway(struct rbi_region *region, uintptr_t start, size_t size)
{
    if (start % (GRAIN / 2) || size >= RBI_TINY_LIMIT ||
        !rbi_leaf_make(&region->halfway, sizeof region->tiny))
        return;
    if (!__atomic_load_n(&has_halfway_blocks, __ATOMIC_RELAXED))
        __atomic_store_n(&has_halfway_blocks, true, __ATOMIC_RELAXED);
    __atomic_store_n(tiny_cell(start), (uint8_t)(size + 1), __ATOMIC_RELAXED);
}

void rbi_extent_record(uintptr_t start, size_t size)
{
    struct rbi_region *region = rbi_make_region(start);
    if (!region || size >> (64 - RBI_OFFSET_BITS))
        return;
    if (start % GRAIN) {
        record_halfway(region, start, size);
        return;
    }
    if (size < RBI_SMALL_LIMIT) {
        rbi_extent_record_small(region, start, size);
        return;
    }
    const unsigned level = level_for(size);
    if (level == RBI_LEVELS - 1)
        note_largest(size);
    __atomic_store_n(cell_for(region, level, start), rbi_extent_cell(start, size),
                     __ATOMIC_RELAXED);
}

static uint64_t *find_large(struct rbi_region *region, uintptr_t start, struct rbi_extent *extent)
{
    for (unsigned level = 0; level < RBI_LEVELS; level++) {
        uint64_t *cell = cell_for(region, level, start);
        const uint64_t value = __atomic_load_n(cell, __ATOMIC_RELAXED);
        *extent = decode(value, start);
        if (value && extent->start == start)
            return cell;
    }
    return NULL;
}

bool rbi_extent_remove(uintptr_t start, size_t *size)
{
    struct rbi_region *region = rbi_region_of(start);
    if (!region)
        return false;
    struct rbi_extent extent;
    if (find_tiny(start, &extent)) {
        __atomic_store_n(tiny_cell(start), 0, __ATOMIC_RELAXED);
        *size = extent.size;
        return true;
    }
    uint64_t *cell = find_large(region, start, &extent);
    if (!cell)
        return false;
    __atomic_store_n(cell, 0, __ATOMIC_RELAXED);
    *size = extent.size;
    return true;
}

bool rbi_extent_at(uintptr_t pointer, struct rbi_extent *extent)
{
    struct rbi_region *region = rbi_region_of(pointer);
    return region && (find_tiny(pointer, extent) || find_large(region, pointer, extent));
}

static bool nearest_tiny(uintptr_t pointer, struct rbi_extent *extent)
{
    const uintptr_t step = GRAIN >> __atomic_load_n(&has_halfway_blocks, __ATOMIC_RELAXED);
    for (uintptr_t back = 0; back <= REACH * GRAIN; back += step)
        if (find_tiny((pointer & -step) - back, extent))
            return true;
    return false;
}

static bool nearest_large(unsigned level, uintptr_t pointer, struct rbi_extent *extent)
{
    const unsigned bits = granule_bits(level);
    const size_t reach =
        level + 1 < RBI_LEVELS ? REACH : (__atomic_load_n(&largest, __ATOMIC_RELAXED) >> bits) + 1;
    for (size_t back = 0; back <= reach; back++) {
        const uintptr_t address = pointer - (back << bits);
        struct rbi_region *region = rbi_region_of(address);
        const uint64_t cell =
            region ? __atomic_load_n(cell_for(region, level, address), __ATOMIC_RELAXED) : 0;
        if (!cell)
            continue;
        *extent = decode(cell, address);
        if (extent->start <= pointer)
            return true;
    }
    return false;
}

bool rbi_extent_around(uintptr_t pointer, struct rbi_extent *extent)
{
    uintptr_t *guess = &recent[pointer / RBI_WINDOW % RECENT];
    const uintptr_t start = __atomic_load_n(guess, __ATOMIC_RELAXED);
    if (rbi_extent_at(start, extent) && pointer - start < extent->size)
        return true;
    bool ends_here = false;
    for (unsigned level = 0; level <= RBI_LEVELS; level++) {
        struct rbi_extent near;
        if (!(level ? nearest_large(level - 1, pointer, &near) : nearest_tiny(pointer, &near)) ||
            pointer - near.start > near.size)
            continue;
        *extent = near;
        /* Where frees may pass us by, a block that has gone can lie over newer ones. */
        if (near.size >= RECENT_MIN && rbi_heap_is_interposed())
            __atomic_store_n(guess, near.start, __ATOMIC_RELAXED);
        if (pointer - near.start < near.size)
            return true;
        ends_here = true;
    }
    return ends_here;
}

bool rbi_extent_mark_managed(uintptr_t start, size_t size, bool managed)
{
    const size_t grain = (size_t)1 << RBI_POOL_GRAIN_BITS;
    for (uintptr_t address = start; address < start + size; address += grain)
        if (!rbi_make_region(address))
            return false;
    for (uintptr_t address = start; address < start + size; address += grain)
        __atomic_store_n(&rbi_region_of(address)->managed[rbi_region_offset(address) / grain],
                         managed, __ATOMIC_RELAXED);
    return true;
}
