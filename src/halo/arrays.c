/* Where a plan's arrays are on the device now. No address is trusted from one launch to the next: a
 * carried block can move, and any array can leave. A look-up costs far less than a launch, and the
 * device's copy of the jobs is sent again only after a change. */
#include "halo/plan.h"

#include "device/devices.h"
#include "engine/engine.h"

#include <stdlib.h>
#include <string.h>

bool rbi_halo_is_on_device(const rootball_halo *halo, uintptr_t address, size_t size)
{
    struct rbi_sim_block block;
    if (halo->runner == &rbi_halo_host_runner)
        return rbi_sim_find(address, &block) && size <= block.start + block.size - address;
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(halo->device, &self);
    return backend->is_device_address(self, address) &&
           backend->is_device_address(self, address + size - 1);
}

static rootball_status refuse(const rootball_halo *halo, const struct rbi_halo_array *array,
                              rootball_status status, const char *problem, const char *fix)
{
    return rbi_fail(status, "the halo's array %s[0:%zu] %s %s\n  it was added at %s:%d\n  fix: %s",
                    array->origin.text, array->count, problem, rootball_device_name(halo->device),
                    array->origin.file, array->origin.line, fix);
}

static rootball_status find(const rootball_halo *halo, const struct rbi_halo_array *array,
                            uintptr_t *address)
{
    size_t size = array->count * array->size;
    const void *host = array->address;
    if (array->naming == ROOTBALL_HALO_BY_DEVICE_) {
        *address = (uintptr_t)host;
        return rbi_halo_is_on_device(halo, *address, size)
                   ? ROOTBALL_OK
                   : refuse(halo, array, ROOTBALL_ERROR_ABSENT, "is not all in the memory of",
                            "check its count; rootball_halo_add_array takes a host address");
    }
    if (array->naming == ROOTBALL_HALO_BY_POINTER_)
        memcpy(&host, array->address, sizeof host);

    enum rbi_presence presence = host ? rbi_find(halo->device, host, size, 0, address) : RBI_ABSENT;
    if (presence == RBI_NAMED || presence == RBI_CARRIED)
        return ROOTBALL_OK;
    if (presence == RBI_PARTLY_PRESENT)
        return refuse(halo, array, ROOTBALL_ERROR_PARTIAL, "is only partly on",
                      "check its count and element size, or put all of it there");
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(halo->device, &self);
    *address = host && backend->find_foreign ? backend->find_foreign(self, host, size) : 0;
    if (!*address && host && rbi_halo_is_on_device(halo, (uintptr_t)host, size))
        *address = (uintptr_t)host; /* managed memory */
    return *address ? ROOTBALL_OK
                    : refuse(halo, array, ROOTBALL_ERROR_ABSENT, "is not on",
                             "put it there first; add one that is reallocated with "
                             "rootball_halo_add_pointer");
}

static rootball_status refresh_jobs(rootball_halo *halo, size_t i)
{
    const struct rbi_halo_array *array = &halo->arrays[i];
    uintptr_t address = 0;
    rootball_status status = array->count > 0 ? find(halo, array, &address) : ROOTBALL_OK;
    if (status != ROOTBALL_OK)
        return status;

    size_t widest = address | array->size | RBI_HALO_ALIGNMENT;
    widest &= 0 - widest;
    size_t word_size =
        array->type == ROOTBALL_HALO_BYTES ? widest : rbi_halo_number_size(array->type);
    if (word_size > widest)
        return refuse(halo, array, ROOTBALL_ERROR_ARGUMENT, "is not aligned for its type on",
                      "correct the type, or use ROOTBALL_HALO_BYTES");

    for (rootball_halo_side side = ROOTBALL_HALO_SEND; side <= ROOTBALL_HALO_RECEIVE; side++) {
        struct rbi_halo_job *job = &rbi_halo_jobs(halo, side)[i];
        halo->jobs_changed |= job->array != address || job->word_size != word_size;
        job->array = address;
        job->word_size = (uint32_t)word_size;
        job->words = (uint32_t)(array->size / word_size);
        job->work = array->heads[side] * job->words;
        job->floating = array->type == ROOTBALL_HALO_FLOAT || array->type == ROOTBALL_HALO_DOUBLE;
    }
    return ROOTBALL_OK;
}

/* The device bytes from an array's first received element to its last. */
struct written {
    uintptr_t start, end;
    const struct rbi_origin *origin;
};

static int by_start(const void *left, const void *right)
{
    uintptr_t a = ((const struct written *)left)->start;
    uintptr_t b = ((const struct written *)right)->start;
    return (a > b) - (a < b);
}

/* Two jobs that wrote the same element would race. */
static rootball_status check_overlap(const rootball_halo *halo)
{
    struct written *ranges = calloc(halo->array_count + 1, sizeof *ranges);
    if (!ranges)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to check the halo's arrays");
    size_t count = 0;
    for (size_t i = 0; i < halo->array_count; i++) {
        const struct rbi_halo_array *array = &halo->arrays[i];
        uintptr_t address = rbi_halo_jobs(halo, ROOTBALL_HALO_RECEIVE)[i].array;
        if (array->heads[ROOTBALL_HALO_RECEIVE] > 0)
            ranges[count++] =
                (struct written){address + array->first_received * array->size,
                                 address + array->past_received * array->size, &array->origin};
    }
    qsort(ranges, count, sizeof *ranges, by_start);
    size_t i = 1;
    while (i < count && ranges[i].start >= ranges[i - 1].end)
        i++;
    rootball_status status = ROOTBALL_OK;
    if (i < count) {
        const struct rbi_origin *a = ranges[i - 1].origin;
        const struct rbi_origin *b = ranges[i].origin;
        status = rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                          "the halo's arrays %s and %s overlap where they receive\n"
                          "  they were added at %s:%d and %s:%d\n"
                          "  fix: add that memory once, with all of its lists in one group",
                          a->text, b->text, a->file, a->line, b->file, b->line);
    }
    free(ranges);
    return status;
}

rootball_status rbi_halo_find_arrays(rootball_halo *halo)
{
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; status == ROOTBALL_OK && i < halo->array_count; i++)
        status = refresh_jobs(halo, i);
    return status == ROOTBALL_OK && halo->jobs_changed ? check_overlap(halo) : status;
}
