/* The sim devices' memory: one reserved range of addresses, in equal shares.
 *
 * A block keeps its place and its size class for ever. New ones are cut from the top, so the array
 * of blocks is sorted and only grows, and a search needs no lock. Nothing is stored among the
 * blocks, where a stray kernel could spoil it. Freed blocks wait in line for reuse, oldest first,
 * so that a stale pointer meets poison for as long as possible. */
#include "base/settings.h"
#include "device/unit.h"

#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    GAP = RBI_SIM_ALIGNMENT, /* after each block, so that a short overrun hits no neighbour */
    MARGIN = 64 << 10, /* before the first block, so that a negative index is still in range */
    GROWTH = 2 << 20,  /* addresses become usable in such steps */
    LARGE = 16 << 20,  /* from here on, a freed block's pages go back to the system */
    CLASS_COUNT = 4 * 64,
    BYTES_PER_BLOCK = 4096 /* the array has room for a share full of blocks of this size */
};

/* More than the sim devices can fill, yet a size that the sanitizers' address maps allow. */
static const size_t wanted_range = (size_t)256 << 30;

struct block {
    uintptr_t start;
    _Atomic size_t size; /* 0 while it is free */
    struct block *next_free;
};

struct line {
    struct block *first, *last;
};

struct heap {
    struct block *blocks;
    _Atomic size_t block_count;
    size_t top, usable; /* offsets in the share */
    uint64_t allocations, bytes;
    struct line free[CLASS_COUNT];
};

struct rbi_sim_range rbi_sim_range;
static size_t share;
static struct heap heaps[RBI_SIM_MAX_DEVICES];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

int rbi_sim_count(void)
{
    uint64_t count = rbi_setting_number(RBI_SETTING_SIM_DEVICES);
    return count < RBI_SIM_MAX_DEVICES ? (int)count : RBI_SIM_MAX_DEVICES;
}

uint64_t rbi_sim_capacity(void)
{
    /* Poisoning touches every page, so more than the machine has would end the process. */
    static _Atomic uint64_t physical;
    if (!physical)
        physical = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t limit = rbi_setting_number(RBI_SETTING_SIM_MEMORY);
    return limit && limit < physical ? limit : physical;
}

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

/* Registered first, so that a fork takes this lock after those of the engine, as calls do. */
__attribute__((constructor(101))) static void survive_fork(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

static void *reserve(size_t size, int protection)
{
    void *memory = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

static bool reserve_range(void)
{
    size_t count = (size_t)rbi_sim_count(), size = wanted_range;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur / 4 < size)
        size = limit.rlim_cur / 4; /* the program needs the rest */
    for (; (share = size / count / GROWTH * GROWTH) != 0; size /= 2) {
        void *range = reserve(share * count, PROT_NONE);
        if (range) {
            rbi_sim_range.start = (uintptr_t)range;
            rbi_sim_range.size = share * count;
            return true;
        }
    }
    return false;
}

/* Four classes to each power of two. */
static size_t class_of(size_t size, size_t *room)
{
    size_t last = (size + GAP - 1) / RBI_SIM_ALIGNMENT;
    size_t shift = last < 4 ? 0 : (size_t)(61 - __builtin_clzl(last));
    *room = (((last >> shift) + 1) << shift) * RBI_SIM_ALIGNMENT;
    return shift * 4 + (last >> shift);
}

static struct block *cut_block(int number, size_t room)
{
    struct heap *heap = &heaps[number];
    if (!rbi_sim_range.size && !reserve_range())
        return NULL;
    size_t most = share / BYTES_PER_BLOCK;
    if (!heap->top)
        heap->top = MARGIN;
    if (!heap->blocks)
        heap->blocks = reserve(most * sizeof *heap->blocks, PROT_READ | PROT_WRITE);
    if (!heap->blocks || heap->block_count == most || room > share - heap->top)
        return NULL;

    uintptr_t base = rbi_sim_range.start + (size_t)number * share;
    if (heap->top + room > heap->usable) {
        size_t usable = (heap->top + room + GROWTH - 1) / GROWTH * GROWTH;
        if (mprotect((void *)(base + heap->usable), usable - heap->usable, PROT_READ | PROT_WRITE))
            return NULL;
        heap->usable = usable;
    }
    struct block *block = &heap->blocks[heap->block_count];
    block->start = base + heap->top;
    heap->top += room;
    heap->block_count++;
    return block;
}

static uintptr_t take_block(int number, size_t size)
{
    struct heap *heap = &heaps[number];
    if (size > rbi_sim_capacity() - heap->bytes)
        return 0;
    size_t room;
    struct line *line = &heap->free[class_of(size, &room)];
    struct block *block = line->first;
    if (block)
        line->first = block->next_free;
    else if (!(block = cut_block(number, room)))
        return 0;
    block->size = size;
    heap->allocations++;
    heap->bytes += size;
    return block->start;
}

rootball_status rbi_sim_allocate(int number, size_t size, uintptr_t *address)
{
    if (rbi_sim_must_fail(RBI_SIM_ALLOCATION))
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "sim:%d is out of memory for %zu bytes, on demand",
                        number, size);
    size += size == 0;
    take_lock();
    *address = take_block(number, size);
    uint64_t used = heaps[number].bytes;
    drop_lock();
    if (!*address)
        return rbi_fail(ROOTBALL_ERROR_MEMORY,
                        "sim:%d is out of memory for %zu bytes, with %" PRIu64 " of %" PRIu64
                        " in use",
                        number, size, used, rbi_sim_capacity());
    memset((void *)*address, RBI_SIM_POISON, size);
    return ROOTBALL_OK;
}

/* The last block that starts at or before the address. */
static struct block *search(uintptr_t address, int *number)
{
    if (!rbi_sim_contains(address, 1))
        return NULL;
    *number = (int)((address - rbi_sim_range.start) / share);
    struct heap *heap = &heaps[*number];
    size_t low = 0, high = heap->block_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (heap->blocks[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &heap->blocks[low - 1] : NULL;
}

bool rbi_sim_find(uintptr_t address, struct rbi_sim_block *block)
{
    const struct block *found = search(address, &block->number);
    if (!found)
        return false;
    block->start = found->start;
    block->size = found->size;
    return address - block->start < block->size;
}

static void wipe(uintptr_t start, size_t size)
{
    if (size < LARGE) {
        memset((void *)start, RBI_SIM_POISON, size);
        return;
    }
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE), first = (start + page - 1) / page * page;
    madvise((void *)first, (start + size - first) / page * page, MADV_DONTNEED);
}

bool rbi_sim_release(uintptr_t address)
{
    int number;
    struct block *block = search(address, &number);
    size_t room, size = block && block->start == address ? atomic_exchange(&block->size, 0) : 0;
    if (!size)
        return false;
    wipe(address, size);

    take_lock();
    struct heap *heap = &heaps[number];
    struct line *line = &heap->free[class_of(size, &room)];
    block->next_free = NULL;
    *(line->first ? &line->last->next_free : &line->first) = block;
    line->last = block;
    heap->allocations--;
    heap->bytes -= size;
    drop_lock();
    return true;
}

void rbi_sim_count_allocations(int number, struct rbi_sim_usage *usage)
{
    take_lock();
    usage->allocations = heaps[number].allocations;
    usage->bytes = heaps[number].bytes;
    drop_lock();
}
