/* --acc=managed: the program's own heap, pooled in CUDA managed memory.
 *
 * Blocks are cut from large chunks in size classes, and a freed block waits for another of its
 * class. The lists are kept in ordinary memory, so that malloc and free never pull a page back from
 * the GPU. Large blocks are the driver's own. Chunks belong to the GPU's primary context, which is
 * never released, so the heap outlives acc_shutdown. On sim, chunks are plain memory. */
#include "base/settings.h"
#include "device/cuda_driver.h"
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"
#include "runtime/hooks.h"
#include "runtime/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>

#define GRAIN ((size_t)1 << RBI_POOL_GRAIN_BITS)
#define CHUNK_SIZE ((size_t)128 << 20) /* address space only, until it is touched */
#define LARGE_SIZE ((size_t)16 << 20)  /* the driver's call now costs less than the faults */
#define MAX_CLASS_ALIGNMENT ((size_t)64 << 10)
#define MIN_PREFETCH ((size_t)64 << 10) /* the driver moves this much for a single fault */

enum {
    STEP = 16,
    LINEAR_BITS = 10, /* up to 1 KB, classes are STEP apart; then four to each doubling */
    LINEAR_CLASSES = (1 << LINEAR_BITS) / STEP,
    CLASSES = LINEAR_CLASSES + 4 * (24 - LINEAR_BITS) + 1
};

struct large_block {
    uintptr_t start, allocation;
};

static struct {
    pthread_mutex_t lock;
    enum { UNTRIED, ON_GPU, ON_SIM, UNAVAILABLE } state;
    void *context;
    size_t budget; /* what the card had free at first, less what the pool has taken */
    uintptr_t next, end;
    RBI_VECTOR(uintptr_t) freed[CLASSES];
    RBI_VECTOR(struct large_block) large;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The driver's own calls of malloc can lead back here. */
static RBI_THREAD_LOCAL bool inside;

static void lock_pool(void)
{
    pthread_mutex_lock(&pool.lock);
    inside = true;
}

static void unlock_pool(void)
{
    inside = false;
    pthread_mutex_unlock(&pool.lock);
}

/* CUDA does not survive fork, so a child's new blocks are host memory. */
static void resume_in_child(void)
{
    if (pool.state == ON_GPU)
        pool.state = UNAVAILABLE;
    unlock_pool();
}

/* ---- Memory from the driver ---- */

/* Returns what to make current afterwards. A thread with no context keeps the pool's, and so has
 * the same GPU for its kernels. */
static void *enter_context(void)
{
    void *before = NULL;
    rbi_cu.CtxGetCurrent(&before);
    rbi_cu.CtxSetCurrent(pool.context);
    return before ? before : pool.context;
}

static bool open_gpu(void)
{
    const char *type = getenv("ACC_DEVICE_TYPE");
    const char *number = getenv("ACC_DEVICE_NUM");
    int device = 0;
    size_t total;
    if ((type && strcasecmp(type, "host") == 0) || !rbi_cuda_load() || rbi_cu.Init(0))
        return false;
    if (rbi_cu.CtxGetDevice(&device) &&
        rbi_cu.DeviceGet(&device, number ? (int)strtol(number, NULL, 10) : 0))
        return false;
    if (rbi_cu.DevicePrimaryCtxRetain(&pool.context, device))
        return false;
    void *before = enter_context();
    const int failure = rbi_cu.MemGetInfo(&pool.budget, &total);
    rbi_cu.CtxSetCurrent(before);
    return !failure;
}

static void open_pool(void)
{
    const uint64_t sim_memory = rbi_setting_number(RBI_SETTING_SIM_MEMORY);
    if (rbi_acc_options() & ROOTBALL_ACC_OPTION_SIM) {
        pool.budget = sim_memory ? sim_memory : SIZE_MAX;
        pool.state = ON_SIM;
    } else {
        pool.state = open_gpu() ? ON_GPU : UNAVAILABLE;
    }
    pthread_atfork(lock_pool, unlock_pool, resume_in_child);
}

static uintptr_t obtain(size_t size)
{
    uintptr_t allocation = 0;
    size_t free_now = 0;
    size_t total;
    if (size > pool.budget)
        return 0;
    if (pool.state == ON_SIM) {
        void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        allocation = memory == MAP_FAILED ? 0 : (uintptr_t)memory;
    } else {
        void *before = enter_context();
        if (rbi_cu.MemGetInfo(&free_now, &total) || size > free_now ||
            rbi_cu.MemAllocManaged(&allocation, size, RBI_CU_MEM_ATTACH_GLOBAL))
            allocation = 0;
        rbi_cu.CtxSetCurrent(before);
    }
    pool.budget -= allocation ? size : 0;
    return allocation;
}

static void give_back(uintptr_t allocation, size_t size)
{
    pool.budget += size;
    if (pool.state == ON_SIM)
        munmap((void *)allocation, size);
    if (pool.state != ON_GPU)
        return;
    void *before = enter_context();
    rbi_cu.MemFree(allocation);
    rbi_cu.CtxSetCurrent(before);
}

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) & -unit;
}

/* Whole grains, with room for an end pointer, so that no grain holds other memory. */
static size_t span_for(size_t size)
{
    return round_up(size + 1, GRAIN);
}

static struct large_block obtain_span(size_t span)
{
    const uintptr_t allocation = obtain(span + GRAIN);
    const uintptr_t start = round_up(allocation, GRAIN);
    if (!allocation || rbi_extent_mark_managed(start, span, true))
        return (struct large_block){start, allocation};
    give_back(allocation, span + GRAIN);
    return (struct large_block){0};
}

/* ---- Blocks ---- */

static size_t class_of(size_t size, size_t *rounded)
{
    if (size <= 1 << LINEAR_BITS) {
        *rounded = round_up(size ? size : 1, STEP);
        return *rounded / STEP;
    }
    const size_t bits = 63 - (size_t)__builtin_clzl(size - 1);
    const size_t step = (size_t)1 << (bits - 2);
    *rounded = round_up(size, step);
    return LINEAR_CLASSES + 4 * (bits - LINEAR_BITS) + *rounded / step - 4;
}

/* A block is as aligned as its class's size, so aligned requests need no lists of their own. */
static uintptr_t take_small(size_t size)
{
    size_t rounded;
    const size_t bin = class_of(size, &rounded);
    if (pool.freed[bin].count)
        return pool.freed[bin].items[--pool.freed[bin].count];
    const size_t natural = rounded & -rounded;
    uintptr_t start =
        round_up(pool.next, natural < MAX_CLASS_ALIGNMENT ? natural : MAX_CLASS_ALIGNMENT);
    if (start + rounded >= pool.end) {
        size_t span = CHUNK_SIZE;
        if (!(start = obtain_span(span).start))
            start = obtain_span(span = span_for(rounded)).start;
        if (!start)
            return 0;
        pool.end = start + span;
    }
    pool.next = start + rounded;
    return start;
}

static uintptr_t take_large(size_t size)
{
    const struct large_block block = obtain_span(span_for(size));
    if (block.start)
        *RBI_APPEND(pool.large) = block;
    return block.start;
}

static void release_large(uintptr_t start, size_t size)
{
    size_t i = 0;
    while (pool.large.items[i].start != start)
        i++;
    rbi_extent_mark_managed(start, span_for(size), false);
    give_back(pool.large.items[i].allocation, span_for(size) + GRAIN);
    pool.large.items[i] = pool.large.items[--pool.large.count];
}

void *rbi_managed_allocate(size_t alignment, size_t size)
{
    if (inside || size > PTRDIFF_MAX || alignment > GRAIN || (alignment & (alignment - 1)))
        return NULL;
    if (alignment > STEP)
        size = round_up(size ? size : 1, alignment);
    if (alignment > MAX_CLASS_ALIGNMENT && size < LARGE_SIZE)
        size = LARGE_SIZE;
    lock_pool();
    if (pool.state == UNTRIED)
        open_pool();
    const bool available = pool.state != UNAVAILABLE;
    uintptr_t block = 0;
    if (available)
        block = size < LARGE_SIZE ? take_small(size) : take_large(size);
    unlock_pool();
    if (block)
        rbi_extent_record(block, size);
    else if (available)
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "the GPU has no room for more managed memory: further blocks are ordinary host "
                "memory, which kernels reach only through data clauses");
    return (void *)block;
}

void rbi_managed_release(void *block, size_t size)
{
    size_t rounded;
    if (inside)
        return;
    lock_pool();
    if (size < LARGE_SIZE) {
        const size_t bin = class_of(size, &rounded);
        *RBI_APPEND(pool.freed[bin]) = (uintptr_t)block;
    } else {
        release_large((uintptr_t)block, size);
    }
    unlock_pool();
}

/* Only advice, so failures do not matter. The GPU's context must be current. */
void rbi_managed_prefetch(uintptr_t start, size_t size, enum rbi_direction direction, void *stream)
{
    int device = RBI_CU_DEVICE_CPU;
    if (pool.state != ON_GPU || size < MIN_PREFETCH ||
        (direction == RBI_TO_DEVICE && rbi_cu.CtxGetDevice(&device)))
        return;
    rbi_cu.MemPrefetchAsync(start, size, device, stream);
}
