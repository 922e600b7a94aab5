/* Memory that the program has mapped, and its threads' stacks.
 *
 * A program may unmap or protect any part of a mapping, so the table holds pieces. The allocation
 * around a pointer is its piece, with the readable neighbours that came from the same call. */
#include "runtime/allocations/heap.h"

#include "base/vector.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

struct piece {
    uintptr_t start, end;
    uint64_t origin; /* numbers the call that made the mapping */
    int protection;
    enum rbi_mapping_kind kind;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RBI_VECTOR(struct piece) pieces; /* in address order */
static uint64_t last_origin;

static void lock_table(void)
{
    pthread_mutex_lock(&lock);
}

static void unlock_table(void)
{
    pthread_mutex_unlock(&lock);
}

__attribute__((constructor)) static void survive_forks(void)
{
    pthread_atfork(lock_table, unlock_table, unlock_table);
}

/* ---- The table. If there is no memory for a piece, its bytes become unknown. ---- */

static size_t first_ending_after(uintptr_t address)
{
    size_t low = 0, high = pieces.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (pieces.items[middle].end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct piece *piece_at(uintptr_t address)
{
    const size_t at = first_ending_after(address);
    return at < pieces.count && pieces.items[at].start <= address ? &pieces.items[at] : NULL;
}

static void insert(size_t at, struct piece piece)
{
    if (!RBI_RESERVE(pieces, 1))
        return;
    memmove(&pieces.items[at + 1], &pieces.items[at], (pieces.count++ - at) * sizeof piece);
    pieces.items[at] = piece;
}

/* Makes `address` the edge of a piece, if it is in one. Returns the first piece from there on. */
static size_t split_at(uintptr_t address)
{
    const size_t at = first_ending_after(address);
    if (at == pieces.count || pieces.items[at].start >= address)
        return at;
    struct piece rest = pieces.items[at];
    rest.start = pieces.items[at].end = address;
    insert(at + 1, rest);
    return at + 1;
}

/* Returns where a piece for these bytes would go. */
static size_t erase(struct rbi_extent extent)
{
    const size_t first = split_at(extent.start), end = split_at(extent.start + extent.size);
    if (first < end)
        memmove(&pieces.items[first], &pieces.items[end],
                (pieces.count - end) * sizeof(struct piece));
    pieces.count -= end - first;
    return first;
}

/* Bytes that are mapped over a part of a reservation belong to it. */
static void add(struct rbi_extent extent, int protection, enum rbi_mapping_kind kind)
{
    lock_table();
    const struct piece *under = piece_at(extent.start);
    const uint64_t origin = under && under->kind == kind ? under->origin : ++last_origin;
    insert(erase(extent),
           (struct piece){extent.start, extent.start + extent.size, origin, protection, kind});
    unlock_table();
}

void rbi_add_mapping(struct rbi_extent extent, enum rbi_mapping_kind kind)
{
    add(extent, PROT_READ | PROT_WRITE, kind);
}

void rbi_remove_mapping(struct rbi_extent extent)
{
    lock_table();
    erase(extent);
    unlock_table();
    rbi_forget((const void *)extent.start, extent.size);
}

/* ---- Look-ups ---- */

static bool is_readable(const struct piece *piece)
{
    return piece && (piece->protection & (PROT_READ | PROT_WRITE));
}

static bool are_joined(const struct piece *left, const struct piece *right)
{
    return left->end == right->start && left->origin == right->origin && is_readable(left) &&
           is_readable(right);
}

static bool lies_past_the_file(uintptr_t address)
{
    char byte;
    const struct iovec to = {&byte, 1}, from = {(void *)address, 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) < 0 && errno == EFAULT;
}

/* A mapping may be longer than its file, which can grow at any time. */
static size_t size_in_file(struct rbi_extent extent)
{
    const size_t page = (size_t)getpagesize();
    size_t good = 0, bad = extent.size / page;
    if (!lies_past_the_file(extent.start + extent.size - 1))
        return extent.size;
    while (good < bad) {
        const size_t middle = good + (bad - good) / 2;
        if (lies_past_the_file(extent.start + middle * page))
            bad = middle;
        else
            good = middle + 1;
    }
    return good * page;
}

bool rbi_find_mapping(uintptr_t pointer, struct rbi_mapping *mapping)
{
    lock_table();
    const struct piece *first = piece_at(pointer);
    if (!is_readable(first))
        first = piece_at(pointer - 1);
    const bool found = is_readable(first);
    if (found) {
        const struct piece *last = first;
        mapping->kind = first->kind;
        mapping->read_only = !(first->protection & PROT_WRITE);
        while (first > pieces.items && are_joined(first - 1, first))
            first--;
        while (last + 1 < pieces.items + pieces.count && are_joined(last, last + 1))
            last++;
        mapping->extent = (struct rbi_extent){first->start, last->end - first->start};
    }
    unlock_table();
    if (found && mapping->kind == RBI_MAPPING_FILE)
        mapping->extent.size = size_in_file(mapping->extent);
    return found && pointer - mapping->extent.start <= mapping->extent.size;
}

/* ---- The program's calls ---- */

static struct rbi_extent whole_pages(const void *start, size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (struct rbi_extent){(uintptr_t)start, (size + page - 1) & -page};
}

static bool is_valid(struct rbi_extent pages)
{
    return pages.start % (size_t)getpagesize() == 0 &&
           !((pages.start | pages.size) >> RBI_ADDRESS_BITS);
}

void *rbi_tracked_mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset)
{
    void *start = mmap(wanted, size, protection, flags, file, offset);
    if (start == MAP_FAILED)
        return start;
    const struct rbi_extent pages = whole_pages(start, size);
    if (flags & MAP_FIXED)
        rbi_forget(start, pages.size);
    add(pages, protection, flags & MAP_ANONYMOUS ? RBI_MAPPING_MEMORY : RBI_MAPPING_FILE);
    return start;
}

/* The record goes first: once munmap returns, another thread may own those bytes. */
int rbi_tracked_munmap(void *start, size_t size)
{
    if (is_valid(whole_pages(start, size)))
        rbi_remove_mapping(whole_pages(start, size));
    return munmap(start, size);
}

void *rbi_tracked_mremap(void *start, size_t old_size, size_t size, int flags, void *wanted)
{
    const struct rbi_extent old = whole_pages(start, old_size);
    lock_table();
    const struct piece *found = is_valid(old) ? piece_at(old.start) : NULL;
    const struct piece was = found ? *found : (struct piece){0};
    if (found)
        erase(old);
    unlock_table();
    if (!was.origin)
        return mremap(start, old_size, size, flags, wanted);

    rbi_before_move(start, old.size);
    void *moved = mremap(start, old_size, size, flags, wanted);
    const struct rbi_extent now = moved == MAP_FAILED ? old : whole_pages(moved, size);
    const size_t kept = now.start == old.start && now.size <= old.size ? now.size : 0;
    rbi_forget((const char *)start + kept, old.size - kept);
    add(now, was.protection, was.kind);
    return moved;
}

int rbi_tracked_mprotect(void *start, size_t size, int protection)
{
    if (!(protection & PROT_READ))
        rbi_before_hiding(start, size);
    if (mprotect(start, size, protection) != 0)
        return -1;
    const struct rbi_extent pages = whole_pages(start, size);
    lock_table();
    const size_t first = split_at(pages.start), end = split_at(pages.start + pages.size);
    for (size_t at = first; at < end; at++)
        pieces.items[at].protection = protection;
    unlock_table();
    return 0;
}
