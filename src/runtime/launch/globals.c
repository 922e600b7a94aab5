/* A global that is present, as those in `declare` always are, is used where it lies. Any other is
 * copied around the launch, like a variable that the construct names itself.
 *
 * It enters deeply if its unit has given it a shape. Else its pointers are told by their values,
 * and attached if their data is present; if not the program stops, since the kernel would follow a
 * host address. */
#include "runtime/launch/globals.h"

#include "runtime/allocations/extents.h"
#include "runtime/allocations/statics.h"
#include "runtime/hooks.h"
#include "runtime/launch/addresses.h"
#include "runtime/openacc/queues.h"
#include "runtime/units.h"

#include <string.h>

static _Noreturn void refuse_pointer(const struct rbi_run *run,
                                     const struct rbi_image_global *global)
{
    rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ABSENT,
                          "this construct calls a function that uses %s, which points to data that "
                          "is not on the device\n"
                          "  fix: name it in a data clause, as in copy(%s%s), or declare it in the "
                          "file that defines it; if it is a function's static, pass it in instead",
                          global->name, global->name,
                          global->size == sizeof(void *) ? "[0:n]" : ""),
                 run->origin);
}

/* A pointer to a function or a vtable keeps its value on a device. */
static bool leads_to_code(const struct rbi_image *image, uintptr_t pointer)
{
    for (size_t at = 0; at < image->global_count; at++)
        if ((image->globals[at].flags & RBI_GLOBAL_HOST_ADDRESS) &&
            pointer - (uintptr_t)image->globals[at].host <= image->globals[at].size)
            return true;
    return false;
}

static void attach_pointer(const struct rbi_run *run, struct rbi_acc_job *job,
                           const struct rbi_image_global *global, uintptr_t slot)
{
    struct rootball_acc_item item = {.clause = ROOTBALL_ACC_COPYIN,
                                     .flags = ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_READ_ONLY,
                                     .text = global->name};
    struct rbi_acc_object target;
    uintptr_t pointer, address;
    memcpy(&pointer, (const void *)slot, sizeof pointer);
    if (!pointer || rbi_is_managed(pointer) || !rbi_acc_locate(job->thread, pointer, &target) ||
        leads_to_code(run->image, pointer))
        return;
    const uintptr_t start = rbi_acc_section_start(job->thread, job->device, pointer);
    if (!start && rbi_acc_find(job->device, pointer, 0, 0, &address) < RBI_CARRIED) {
        if (target.storage != RBI_ACC_LITERAL && !rbi_acc_is_read_only(pointer))
            refuse_pointer(run, global);
        item.base = (const void *)target.extent.start;
        item.size = target.extent.size;
        rbi_acc_enter_unlisted(job, &item);
    }
    rbi_acc_attach(job, &(struct rbi_acc_block){.item = &item,
                                                .host = slot,
                                                .first = start ? (ptrdiff_t)(start - pointer) : 0});
}

static void copy_deeply(struct rbi_acc_job *job, const struct rootball_acc_global *global)
{
    const struct rootball_acc_range elements = {.count = (long)(global->size / global->element),
                                                .size = global->element};
    const struct rootball_acc_item item = {.clause = ROOTBALL_ACC_COPY,
                                           .text = global->name,
                                           .base = (const void *)global->address,
                                           .size = global->element,
                                           .shape = global->shape,
                                           .rank = elements.count > 1,
                                           .ranges = &elements};
    rbi_acc_enter_unlisted(job, &item);
}

/* Sends the pointers that the host has changed in a present global, or behind it. Returns its
 * address. */
static uintptr_t refreshed(struct rbi_acc_job *job, const struct rbi_image_global *global)
{
    const struct rootball_acc_item item = {.clause = ROOTBALL_ACC_IMPLICIT, .text = global->name};
    const uintptr_t host = (uintptr_t)global->host;
    uintptr_t address = 0;
    job->item_flags = 0;
    rbi_acc_refresh(job, &(struct rbi_acc_block){
                             .item = &item, .host = host, .count = 1, .size = global->size});
    rbi_acc_find(job->device, host, global->size, 0, &address);
    return address;
}

static uintptr_t copy_around_launch(const struct rbi_run *run, struct rbi_acc_job *job,
                                    const struct rbi_image_global *global)
{
    const bool is_written = global->flags & RBI_GLOBAL_WRITTEN;
    const uintptr_t host = (uintptr_t)global->host;
    /* A `link` array is reached through the section that a clause has put there. */
    const bool is_link = rbi_acc_find_declared(host, NULL);
    const struct rootball_acc_range bytes = {.count = (long)global->size, .size = 1};
    const struct rootball_acc_item item = {.clause =
                                               is_written ? ROOTBALL_ACC_COPY : ROOTBALL_ACC_COPYIN,
                                           .flags = ROOTBALL_ACC_SHALLOW,
                                           .text = global->name,
                                           .base = global->host,
                                           .size = is_link ? 1 : global->size,
                                           .rank = is_link,
                                           .ranges = &bytes};
    const struct rootball_acc_global *shaped =
        (global->flags & RBI_GLOBAL_HOLDS_POINTERS) && !is_link
            ? rbi_acc_shaped_global(global->host)
            : NULL;
    struct rbi_acc_job now =
        (is_written || shaped) && job->queue != RBI_NO_QUEUE ? rbi_acc_off_queue(job) : *job;
    if (shaped) {
        copy_deeply(&now, shaped);
        return refreshed(job, global);
    }
    const uintptr_t address = rbi_acc_enter_unlisted(&now, &item);
    if (!(global->flags & RBI_GLOBAL_HOLDS_POINTERS))
        return address;
    for (size_t at = 0; at + sizeof(void *) <= global->size; at += sizeof(void *))
        attach_pointer(run, &now, global, host + at);
    return is_link ? address : refreshed(job, global);
}

/* The size is 0 for an array that the kernel's unit declares with no length. */
static uintptr_t device_address(const struct rbi_run *run, struct rbi_acc_job *job,
                                const struct rbi_image_global *given)
{
    struct rbi_image_global global = *given;
    uintptr_t address;
    if (!global.size)
        global.size = rootball_acc_room(global.host);
    if (rbi_acc_find(job->device, (uintptr_t)global.host, global.size, 0, &address) == RBI_NAMED)
        return global.flags & RBI_GLOBAL_HOLDS_POINTERS ? refreshed(job, &global) : address;
    if (!global.size)
        rbi_acc_stop(
            rbi_fail(ROOTBALL_ERROR_ABSENT,
                     "this construct calls a function that uses %s, whose size is unknown\n"
                     "  fix: name it in a data clause, as in copy(%s[0:n])",
                     global.name, global.name),
            run->origin);
    return copy_around_launch(run, job, &global);
}

/* The map of addresses comes last, since it must have the others. */
void rbi_find_globals(const struct rbi_run *run, struct rbi_acc_job *job)
{
    void **map = NULL;
    for (size_t i = 0; i < run->kernel->global_count; i++) {
        const unsigned index = run->kernel->globals[i];
        const struct rbi_image_global *global = &run->image->globals[index];
        if (!job || (global->flags & RBI_GLOBAL_HOST_ADDRESS))
            run->globals[index] = global->host;
        else if (rbi_is_address_map(global->host))
            map = &run->globals[index];
        else
            run->globals[index] = (void *)device_address(run, job, global);
    }
    if (map)
        *map = (void *)rbi_send_address_map(run, job);
}
