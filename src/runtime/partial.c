/* A kernel uses a struct of which only some members are on the device, as after copy(s.n,
 * s.v[0:3]).
 *
 * Each member has device memory of its own, but the kernel needs them side by side. So it gets a
 * stand-in: a copy of the host's struct, with the device's members laid over it. Afterwards those
 * go back where they came from, and whatever else the kernel changed goes to the host. */
#include "runtime/clauses.h"
#include "runtime/openacc/queues.h"

#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 64 };

/* Followed by the stand-in's host side, and by the struct as it was before the kernel. */
struct stand_in {
    _Alignas(ALIGNMENT) struct rbi_extent original;
    uintptr_t address;
    rootball_device *device;
    const struct rbi_origin *origin;
};

static char *bytes_of(const struct stand_in *stand_in)
{
    return (char *)(stand_in + 1);
}

static struct rbi_piece piece_for(const struct stand_in *stand_in, const struct rbi_entry *entry)
{
    const struct rbi_extent part = rbi_acc_overlap(entry, stand_in->original);
    return (struct rbi_piece){.to = stand_in->address + (part.start - stand_in->original.start),
                              .from =
                                  entry->address + (part.start - (uintptr_t)entry->request.host),
                              .size = part.size};
}

static bool lay_over(const struct rbi_entry *entry, void *context)
{
    const struct stand_in *stand_in = context;
    rbi_acc_require(rbi_copy(stand_in->device, RBI_WITHIN_DEVICE, piece_for(stand_in, entry)),
                    stand_in->origin);
    return true;
}

static bool put_back(const struct rbi_entry *entry, void *context)
{
    const struct stand_in *stand_in = context;
    const struct rbi_piece in = piece_for(stand_in, entry);
    rbi_acc_require(
        rbi_copy(stand_in->device, RBI_WITHIN_DEVICE, (struct rbi_piece){in.from, in.to, in.size}),
        stand_in->origin);
    return true;
}

static bool mark_unchanged(const struct rbi_entry *entry, void *context)
{
    const struct stand_in *stand_in = context;
    const struct rbi_piece piece = piece_for(stand_in, entry);
    char *after = bytes_of(stand_in) + (piece.to - stand_in->address);
    memcpy(after, after + stand_in->original.size, piece.size);
    return true;
}

static void each_member(struct stand_in *stand_in, bool (*each)(const struct rbi_entry *, void *))
{
    rbi_list_entries(stand_in->device, (const void *)stand_in->original.start,
                     stand_in->original.size, each, stand_in);
}

uintptr_t rbi_acc_enter_stand_in(struct rbi_acc_job *job, const struct rbi_acc_block *block)
{
    const struct rbi_origin origin = rbi_acc_origin(job, block->item);
    const size_t size = (size_t)block->count * block->size;
    void *memory = NULL;
    if (posix_memalign(&memory, ALIGNMENT, sizeof(struct stand_in) + 2 * size))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_MEMORY, "out of host memory"), &origin);
    struct stand_in *stand_in = memory;
    *stand_in = (struct stand_in){{block->host, size}, 0, job->device, NULL};
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
    memcpy(bytes_of(stand_in), (const void *)block->host, size);
    memcpy(bytes_of(stand_in) + size, (const void *)block->host, size);

    struct rbi_acc_job now = *job;
    struct rbi_acc_block copy = *block;
    copy.host = (uintptr_t)bytes_of(stand_in);
    now.flags &= ~(unsigned)RBI_QUEUED;
    now.item_flags = RBI_COPY;
    now.copies_back = true;
    rbi_acc_enter(&now, &copy);
    stand_in->address = now.address;
    struct rbi_acc_hold *hold = &job->thread->holds.items[job->thread->holds.count - 1];
    hold->kind = RBI_ACC_STAND_IN;
    rbi_acc_attach_members(&now, block->item, stand_in->original, copy.host);
    job->ends_with_wait = true;
    return stand_in->address - block->host;
}

static struct stand_in *stand_in_of(const struct rbi_request *exit)
{
    struct stand_in *stand_in = (struct stand_in *)(uintptr_t)exit->host - 1;
    stand_in->origin = &exit->origin;
    return stand_in;
}

void rbi_acc_fill_stand_ins(const struct rbi_acc_job *job, size_t first_hold)
{
    for (size_t i = first_hold; i < job->thread->holds.count; i++) {
        const struct rbi_acc_hold *hold = &job->thread->holds.items[i];
        if (hold->kind != RBI_ACC_STAND_IN)
            continue;
        rbi_acc_require(rbi_before_kernel(job->device), &hold->exit.origin);
        each_member(stand_in_of(&hold->exit), lay_over);
        rbi_after_kernel(job->device);
    }
}

void rbi_acc_exit_stand_in(struct rbi_acc_job *job, const struct rbi_request *exit)
{
    struct stand_in *stand_in = stand_in_of(exit);
    const size_t size = stand_in->original.size;
    const char *after = bytes_of(stand_in);
    char *original = (char *)stand_in->original.start;
    rbi_acc_require(rbi_before_kernel(job->device), &exit->origin);
    each_member(stand_in, put_back);
    rbi_after_kernel(job->device);
    rbi_acc_require(rbi_exit(job->device, exit), &exit->origin);
    rbi_acc_require(rbi_flush(job->device), &exit->origin);
    each_member(stand_in, mark_unchanged);
    for (size_t i = 0; i < size; i++)
        if (after[i] != after[size + i])
            original[i] = after[i];
    free(stand_in);
}
