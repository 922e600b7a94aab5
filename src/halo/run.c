/* A plan's life on the device: its table and buffers, and the launches. */
#include "halo/plan.h"

#include "device/devices.h"
#include "engine/engine.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* ---- The plan's memory ---- */

rootball_status rbi_halo_bind(const rootball_halo *halo)
{
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(halo->device, &self);
    return backend->bind ? backend->bind(self) : ROOTBALL_OK;
}

void rbi_halo_unbind(const rootball_halo *halo)
{
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(halo->device, &self);
    if (backend->unbind)
        backend->unbind(self);
}

/* RBI_UNPUBLISHED keeps the entry out of OpenACC's and OpenMP's own tables. */
static struct rbi_request request_for(const void *host, size_t size, unsigned flags)
{
    return (struct rbi_request){.host = host,
                                .count = (ptrdiff_t)size,
                                .size = 1,
                                .flags = flags | RBI_PROPERTIES,
                                .origin.text = "(halo plan)"};
}

static rootball_status enter(const rootball_halo *halo, struct rbi_halo_memory *memory)
{
    struct rbi_request request = request_for(memory->host, memory->size, RBI_COPY | RBI_HAND_OUT);
    struct rbi_entered entered = {0};
    rootball_status status = rbi_enter(halo->device, &request, &entered);
    if (status == ROOTBALL_OK)
        memory->address = entered.address;
    return status;
}

static void leave(const rootball_halo *halo, struct rbi_halo_memory *memory)
{
    struct rbi_request request = request_for(memory->host, memory->size, RBI_IF_PRESENT);
    if (memory->address)
        (void)rbi_exit(halo->device, &request);
    memory->address = 0;
}

/* It starts as zeros on both sides, so that a message's padding holds nothing of anyone's. It has
 * pages of its own because pinning takes whole pages. */
static rootball_status make_buffer(const rootball_halo *halo, struct rbi_halo_memory *buffer,
                                   size_t size)
{
    size = size > 0 ? size : RBI_HALO_ALIGNMENT;
    void *host = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (host == MAP_FAILED)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory for a halo buffer of %zu bytes",
                        size);
    *buffer = (struct rbi_halo_memory){.host = host, .size = size};
    rootball_status status = enter(halo, buffer);
    if (status == ROOTBALL_OK)
        status = rbi_flush(halo->device);
    if (status != ROOTBALL_OK) {
        leave(halo, buffer);
        munmap(host, size);
        buffer->host = NULL;
    }
    return status;
}

static rootball_status pin_buffer(const rootball_halo *halo, struct rbi_halo_memory *buffer)
{
    rootball_status status = rbi_halo_bind(halo);
    if (status != ROOTBALL_OK)
        return status;
    status = halo->runner->pin(buffer->host, buffer->size);
    buffer->pinned = status == ROOTBALL_OK;
    rbi_halo_unbind(halo);
    return status;
}

/* ---- Creating, committing and destroying ---- */

static rootball_status create(rootball_device *device, rootball_halo **halo)
{
    if (!device)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "rootball_halo_create: the device is null");
    enum rbi_memory_kind kind = rbi_device_memory(device).kind;
    if (kind == RBI_MEMORY_OPAQUE)
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                        "halo plans need an NVIDIA GPU or a sim device, and %s (%s) is neither",
                        rootball_device_name(device), rootball_device_description(device));
    *halo = calloc(1, sizeof **halo);
    if (!*halo)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory for a halo plan");
    (*halo)->device = device;
    (*halo)->runner = kind == RBI_MEMORY_CUDA ? &rbi_halo_cuda_runner : &rbi_halo_host_runner;
    return ROOTBALL_OK;
}

rootball_halo *rootball_halo_create(rootball_device *device)
{
    rootball_halo *halo = NULL;
    rbi_conclude(create(device, &halo), NULL);
    return halo;
}

static rootball_status open_runner(rootball_halo *halo)
{
    rootball_status status = rbi_halo_bind(halo);
    if (status != ROOTBALL_OK)
        return status;
    if (halo->runner->open)
        status = halo->runner->open(&halo->runner_state);
    rbi_halo_unbind(halo);
    return status;
}

rootball_status rbi_halo_commit(rootball_halo *halo)
{
    if (!halo)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo plan is null");
    if (halo->refusal != ROOTBALL_OK)
        return rbi_fail(halo->refusal, "the halo plan is incomplete: %s",
                        halo->refusal_text ? halo->refusal_text : "a call to add to it failed");
    if (halo->committed)
        return rbi_halo_find_arrays(halo);

    rootball_status status = rbi_halo_lay_out(halo);
    if (status == ROOTBALL_OK)
        status = rbi_halo_find_arrays(halo);
    if (status == ROOTBALL_OK)
        status = enter(halo, &halo->table);
    if (status == ROOTBALL_OK)
        status = rbi_flush(halo->device);
    if (status == ROOTBALL_OK)
        status = open_runner(halo);
    if (status != ROOTBALL_OK) {
        leave(halo, &halo->table);
        rbi_halo_free_layout(halo);
        return status;
    }
    rbi_halo_free_lists(halo);
    halo->committed = true;
    halo->jobs_changed = false;
    return ROOTBALL_OK;
}

rootball_status rootball_halo_commit(rootball_halo *halo)
{
    return rbi_conclude(rbi_halo_commit(halo), NULL);
}

void rootball_halo_destroy(rootball_halo *halo)
{
    if (!halo)
        return;
    if (halo->connected) {
        rbi_conclude(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "the halo plan is not destroyed, since an exchange uses its buffers\n"
                              "  fix: call rootball_mpi_disconnect first"),
                     NULL);
        return;
    }
    if (halo->runner_state && rbi_halo_bind(halo) == ROOTBALL_OK) {
        for (int side = 0; side < RBI_HALO_SIDES; side++)
            if (halo->buffers[side].pinned)
                halo->runner->unpin(halo->buffers[side].host);
        halo->runner->close(halo->runner_state);
        rbi_halo_unbind(halo);
    }
    for (int side = 0; side < RBI_HALO_SIDES; side++) {
        leave(halo, &halo->buffers[side]);
        if (halo->buffers[side].host)
            munmap(halo->buffers[side].host, halo->buffers[side].size);
    }
    leave(halo, &halo->table);
    rbi_halo_free_layout(halo);
    rbi_halo_free_lists(halo);
    free(halo->arrays);
    free(halo->refusal_text);
    free(halo);
}

/* ---- Buffers ---- */

static rootball_status check_committed(const rootball_halo *halo, rootball_halo_side side)
{
    if (!halo)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo plan is null");
    if (!halo->committed)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "the halo plan is not committed\n  fix: call rootball_halo_commit first");
    return rbi_halo_check_side(side);
}

static rootball_status check_usable(const rootball_halo *halo, rootball_halo_side side,
                                    rootball_halo_place place)
{
    rootball_status status = check_committed(halo, side);
    if (status != ROOTBALL_OK)
        return status;
    if (place != ROOTBALL_HALO_ON_DEVICE && place != ROOTBALL_HALO_ON_HOST)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%d is neither ROOTBALL_HALO_ON_DEVICE nor ROOTBALL_HALO_ON_HOST",
                        (int)place);
    uintptr_t address;
    if (rbi_find(halo->device, halo->table.host, 1, 0, &address) != RBI_NAMED)
        return rbi_fail(ROOTBALL_ERROR_ABSENT,
                        "the halo plan was deleted from %s by a reset\n"
                        "  fix: destroy it, and make another",
                        rootball_device_name(halo->device));
    return ROOTBALL_OK;
}

size_t rootball_halo_size(const rootball_halo *halo, rootball_halo_side side)
{
    return rbi_conclude(check_committed(halo, side), NULL) == ROOTBALL_OK ? halo->sizes[side] : 0;
}

static rootball_status check_query(const rootball_halo *halo, rootball_halo_side side,
                                   bool has_room)
{
    return rbi_conclude(has_room
                            ? check_committed(halo, side)
                            : rbi_fail(ROOTBALL_ERROR_ARGUMENT, "a place for a result is null"),
                        NULL);
}

rootball_status rootball_halo_neighbours(const rootball_halo *halo, const int **neighbours,
                                         size_t *count)
{
    rootball_status status = check_query(halo, ROOTBALL_HALO_SEND, neighbours && count);
    if (neighbours && count) {
        *neighbours = status == ROOTBALL_OK ? halo->neighbours : NULL;
        *count = status == ROOTBALL_OK ? halo->neighbour_count : 0;
    }
    return status;
}

rootball_status rootball_halo_message(const rootball_halo *halo, rootball_halo_side side,
                                      int neighbour, size_t *offset, size_t *size)
{
    rootball_status status = check_query(halo, side, offset && size);
    if (!offset || !size)
        return status;
    const struct rbi_halo_message *message =
        status == ROOTBALL_OK ? rbi_halo_find_message(halo, side, neighbour) : NULL;
    *offset = message ? message->offset : 0;
    *size = message ? message->size : 0;
    return status;
}

rootball_status rbi_halo_buffer(rootball_halo *halo, rootball_halo_side side,
                                rootball_halo_place place, void **buffer)
{
    rootball_status status = check_usable(halo, side, place);
    if (status != ROOTBALL_OK)
        return status;
    struct rbi_halo_memory *own = &halo->buffers[side];
    if (!own->host)
        status = make_buffer(halo, own, halo->sizes[side]);
    if (status == ROOTBALL_OK && place == ROOTBALL_HALO_ON_HOST && halo->runner->pin &&
        !own->pinned)
        status = pin_buffer(halo, own);
    if (status == ROOTBALL_OK)
        *buffer = place == ROOTBALL_HALO_ON_HOST ? own->host : (void *)own->address;
    return status;
}

void *rootball_halo_buffer(rootball_halo *halo, rootball_halo_side side, rootball_halo_place place)
{
    void *buffer = NULL;
    rbi_conclude(rbi_halo_buffer(halo, side, place, &buffer), NULL);
    return buffer;
}

/* ---- Launches ---- */

static rootball_status choose_buffer(rootball_halo *halo, rootball_halo_side side, void *buffer,
                                     rootball_halo_place place, struct rbi_halo_launch *launch)
{
    uintptr_t address = (uintptr_t)buffer;
    if (!buffer)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo's buffer is null");
    if (place == ROOTBALL_HALO_ON_HOST) {
        launch->host = buffer;
        rootball_status status = rbi_halo_buffer(halo, side, ROOTBALL_HALO_ON_DEVICE, &buffer);
        launch->buffer = (uintptr_t)buffer;
        return status;
    }
    launch->buffer = address;
    if (address != halo->buffers[side].address &&
        !rbi_halo_is_on_device(halo, address, launch->size))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "the halo's buffer is not %zu bytes of %s's memory\n"
                        "  fix: pass a device address, or say ROOTBALL_HALO_ON_HOST",
                        launch->size, rootball_device_name(halo->device));
    if (address % RBI_HALO_ALIGNMENT != 0)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo's buffer is not aligned to %d bytes",
                        RBI_HALO_ALIGNMENT);
    return ROOTBALL_OK;
}

static rootball_status refresh_table(rootball_halo *halo)
{
    rootball_status status = rbi_halo_find_arrays(halo);
    if (status != ROOTBALL_OK || !halo->jobs_changed)
        return status;
    size_t size = RBI_HALO_SIDES * halo->array_count * sizeof(struct rbi_halo_job);
    struct rbi_request request = request_for(halo->table.host, size, 0);
    status = rbi_update(halo->device, &request, RBI_TO_DEVICE);
    if (status == ROOTBALL_OK)
        status = rbi_flush(halo->device);
    halo->jobs_changed = status != ROOTBALL_OK;
    return status;
}

static rootball_status check_summable(const rootball_halo *halo)
{
    for (size_t i = 0; i < halo->array_count; i++) {
        const struct rbi_halo_array *array = &halo->arrays[i];
        if (array->type == ROOTBALL_HALO_BYTES && array->heads[ROOTBALL_HALO_RECEIVE] > 0)
            return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                            "the halo cannot sum %s, which was added as bytes at %s:%d\n"
                            "  fix: give its type, such as ROOTBALL_HALO_DOUBLE",
                            array->origin.text, array->origin.file, array->origin.line);
    }
    return ROOTBALL_OK;
}

static rootball_status run(rootball_halo *halo, enum rbi_halo_action action, void *buffer,
                           rootball_halo_place place)
{
    rootball_halo_side side = action == RBI_HALO_PACK ? ROOTBALL_HALO_SEND : ROOTBALL_HALO_RECEIVE;
    rootball_status status = check_usable(halo, side, place);
    if (status != ROOTBALL_OK || halo->sizes[side] == 0)
        return status;
    if (halo->in_flight)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo plan's buffers hold messages in flight\n"
                                                 "  fix: call rootball_mpi_finish first");
    const struct rbi_halo_job *jobs = rbi_halo_jobs(halo, side);
    struct rbi_halo_launch launch = {.action = action,
                                     .table = halo->table.address,
                                     .jobs = halo->table.address +
                                             side * halo->array_count * sizeof *jobs,
                                     .job_count = halo->array_count,
                                     .size = halo->sizes[side]};
    if (action == RBI_HALO_SUM)
        status = check_summable(halo);
    if (status == ROOTBALL_OK)
        status = choose_buffer(halo, side, buffer, place, &launch);
    if (status == ROOTBALL_OK)
        status = refresh_table(halo);
    if (status == ROOTBALL_OK)
        status = rbi_before_kernel(halo->device);
    if (status == ROOTBALL_OK)
        status = rbi_halo_bind(halo);
    if (status != ROOTBALL_OK)
        return status;

    for (size_t i = 0; i < halo->array_count; i++)
        launch.most_work = jobs[i].work > launch.most_work ? jobs[i].work : launch.most_work;
    status = halo->runner->run(halo->runner_state, halo->device, &launch);
    rbi_halo_unbind(halo);
    return status;
}

rootball_status rootball_halo_pack(rootball_halo *halo, void *buffer, rootball_halo_place place)
{
    return rbi_conclude(run(halo, RBI_HALO_PACK, buffer, place), NULL);
}

rootball_status rootball_halo_unpack(rootball_halo *halo, const void *buffer,
                                     rootball_halo_place place, rootball_halo_operation operation)
{
    if (operation != ROOTBALL_HALO_OVERWRITE && operation != ROOTBALL_HALO_SUM)
        return rbi_conclude(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                     "%d is neither ROOTBALL_HALO_OVERWRITE nor ROOTBALL_HALO_SUM",
                                     (int)operation),
                            NULL);
    enum rbi_halo_action action =
        operation == ROOTBALL_HALO_SUM ? RBI_HALO_SUM : RBI_HALO_OVERWRITE;
    return rbi_conclude(run(halo, action, (void *)buffer, place), NULL);
}
