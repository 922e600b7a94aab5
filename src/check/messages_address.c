/* Reports of an access to the wrong place. */
#include "check/messages.h"

#include "check/queues.h"
#include "check/verbs.h"

#include <stdlib.h>

/* A member such as malloc(..) - 1 lies outside the allocation that it is for. Then inference finds
 * nothing, or the end of a neighbour. Returns whether it said so. */
static bool say_if_offset(const struct rbi_draft *draft)
{
    const struct rbi_path *path = &draft->path;
    struct rbi_acc_object object;
    if (!path->where || path->kind != ROOTBALL_KIND_INFERRED_ ||
        !rbi_acc_locate(rbi_acc_scope(), draft->host, &object) ||
        draft->host - object.extent.start >= object.extent.size)
        return false;
    uintptr_t pointer = *(const uintptr_t *)path->where;
    ptrdiff_t offset = (ptrdiff_t)(object.extent.start - pointer);
    bool is_nearer =
        !path->block.size || (offset > 0 && pointer - path->block.start > (size_t)offset);
    if (pointer - object.extent.start < object.extent.size || !is_nearer ||
        offset % (ptrdiff_t)path->element_size)
        return false;
    SAY("\n  %s points outside the allocation that it is used for, so its bounds cannot be inferred"
        "\n  fix: declare them: ",
        path->pointer);
    rbi_say_shape(draft, offset / (ptrdiff_t)path->element_size);
    SAY(", where n is %zu here", object.extent.size / path->element_size);
    return true;
}

/* No variable of the construct leads here, as far as shapes tell. */
static void say_unreached(const struct rbi_draft *draft)
{
    const struct rbi_origin *construct = &rbi_checked.kernel->origin;
    char *directive = rbi_source_at(construct, draft->fault->access.caller);
    SAY("\n  no pointer that the construct at %s follows leads there", AT(construct));
    if (directive && rbi_find_word(directive, "firstprivate"))
        SAY("\n  fix: if what holds the pointer is in firstprivate, name it in copyin instead");
    free(directive);
}

/* The block is then all that lies around it, which is no length to suggest. */
static bool is_among_literals(const struct rbi_path *path)
{
    struct rbi_acc_object object;
    return rbi_acc_locate(NULL, path->block.start, &object) && object.storage == RBI_ACC_LITERAL;
}

static void say_pointer_fix(const struct rbi_draft *draft, bool is_present)
{
    const struct rbi_path *path = &draft->path;
    bool shallow = rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW;
    if (path->is_deviceptr)
        SAY("\n  fix: %s holds a host address: use present or copy in place of deviceptr",
            path->pointer);
    else if (!path->found)
        say_unreached(draft);
    else if (path->where && !shallow && !is_present &&
             rbi_record(rbi_host_record(path->where))->is_shallow)
        SAY("\n  that call copies bytes, and follows no pointer"
            "\n  fix: enter %s with a directive in its place, which brings what kernels use",
            path->container);
    else if (path->where && path->kind == ROOTBALL_KIND_KEEP_ && !shallow)
        SAY("\n  fix: %s is not followed: declare it with #pragma acc shape, and do not "
            "exclude it",
            path->pointer);
    else if (path->where && is_present)
        SAY("\n  fix: %sattach it once both are present: enter data attach(%s)",
            shallow ? "build without --shallow, or " : "", path->pointer);
    else if (!path->block.size || is_among_literals(path))
        SAY("\n  fix: declare its length with #pragma acc shape, or name it: %s[0:n]",
            path->pointer);
    else
        SAY("\n  fix: %scopy it%s: copyin(%s)", shallow ? "build without --shallow, or " : "",
            path->where ? " after what holds the pointer" : "", path->section);
}

static void say_null(const struct rbi_draft *draft)
{
    char member[RBI_PATH_MAX], container[RBI_PATH_MAX];
    SAY("through a null pointer");
    if (!rbi_find_null_member(draft->fault->access.caller, member, container))
        return;
    SAY("\n  %s is null on the device", member);
    if (*container)
        SAY(", and not on the host\n  fix: after setting it, add #pragma acc update device(%s)",
            container);
    else
        SAY(", and on the host too");
}

void rbi_tell_host_memory(struct rbi_draft *draft)
{
    const struct rbi_path *path = &draft->path;
    rbi_start_on_host(draft);
    rbi_say_access(draft);
    if (draft->host < RBI_SHADOW_PAGE) {
        say_null(draft);
        return;
    }
    if (!rbi_is_readable(draft->host)) {
        SAY("through a wild pointer\n  its value is %p\n  fix: set the pointer, or check the index",
            (void *)draft->host);
        return;
    }
    const void *freer = rbi_freeing_kernel(draft->host);
    if (freer) {
        SAY("memory that a kernel has freed");
        if (rbi_place_of(freer).is_own)
            SAY("\n  it was freed at %s", rbi_place_of(freer).text);
        SAY("\n  fix: free it only after its last use");
        return;
    }
    uint32_t partner = rbi_host_record(draft->host);
    SAY("host memory%s%s", path->found ? " through " : ": ", path->pointer);
    rbi_say_allocation(draft->message, draft->host, path->is_row ? "the row" : "its target");
    if (partner)
        SAY(", and put on the device at %s, but %s", AT(&rbi_record(partner)->entered),
            path->where ? "the pointer is not attached" : "the kernel has its host address");
    else
        SAY(", and %s", rbi_host_record(path->block.start) ? "only another part is on the device"
                                                           : "is not on the device");
    uint32_t container = path->where ? rbi_host_record(path->where) : 0;
    if (container)
        SAY("\n  %s was copied at %s", path->container, AT(&rbi_record(container)->entered));
    if (!say_if_offset(draft))
        say_pointer_fix(draft, partner);
}

void rbi_tell_device_memory(struct rbi_draft *draft)
{
    uintptr_t address = draft->fault->access.address;
    struct rbi_origin given;
    rbi_start_on_device(draft, address);
    rbi_say_access(draft);
    SAY("%s%s", draft->record->device ? "device memory: the device's copy of " : "",
        draft->path.element);
    if (draft->record->device && rbi_find_translation(address, &given) && given.file)
        SAY("\n  the device address of %s was taken at %s", given.text, AT(&given));
    rbi_say_origins(draft);
    SAY("\n  fix: only pass a device address on, to kernels and GPU libraries; the host reads its "
        "own copy, after %s",
        draft->record->device ? "update self" : "acc_memcpy_from_device");
}

void rbi_tell_outside(struct rbi_draft *draft)
{
    uintptr_t address = draft->fault->access.address, anchor = rbi_nearest_live(address);
    const struct rbi_path *path = &draft->path;
    if (!anchor) {
        rbi_say_access(draft);
        SAY("device memory far from any data\n  fix: check the index");
        return;
    }
    rbi_start_on_device(draft, anchor);
    rbi_say_access(draft);
    const char *side = anchor < address ? "past the end of" : "before the start of";
    if (!path->found) {
        SAY("%s %s", side, path->element);
        rbi_say_origins(draft);
        SAY("\n  fix: check the index, and the size");
        return;
    }
    struct rbi_acc_object object;
    bool is_section = rbi_acc_locate(rbi_acc_scope(), anchor - draft->record->delta, &object) &&
                      draft->host - object.extent.start < object.extent.size;
    SAY("%s, %s %s", path->element, side, is_section ? "the section on the device" : path->pointer);
    if (draft->host - path->block.start >= path->block.size)
        SAY("\n  the device has %s", path->section);
    rbi_say_origins(draft);
    uintptr_t on_device;
    if (is_section && path->where &&
        rbi_find(draft->record->device, (const void *)path->block.start, 1, 0, &on_device) ==
            RBI_CARRIED &&
        draft->host - path->block.start < path->block.size)
        SAY("\n  fix: it has grown since it was copied: add #pragma acc update device(%s)",
            path->container);
    else if (is_section)
        SAY("\n  fix: widen the section, which is [first:count], or check the index; a member that "
            "points into a section does not widen it");
    else if (!say_if_offset(draft))
        SAY("\n  fix: check the index and the loop's bounds");
}

void rbi_tell_released(struct rbi_draft *draft)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    char words[32];
    rbi_start_on_device(draft, draft->fault->access.address);
    rbi_say_access(draft);
    const struct rbi_record *record = draft->record;
    SAY("%s after %s", draft->path.element, record->device ? "it left the device" : "it was freed");
    rbi_say_origins(draft);
    if (record->left.file)
        SAY("\n  it left at %s", AT(&record->left));
    else if (record->device)
        SAY("\n  it left when the host freed or reallocated it");
    if (kernel && kernel->work.queue != RBI_NO_QUEUE && record->left.file) {
        SAY("\n  the kernel was launched on %s at %s", rbi_queue_words(kernel->work.queue, words),
            AT(&kernel->origin));
        rbi_say_wait(draft, kernel->work.queue, "the data leaves");
    } else if (record->device && !record->left.file) {
        SAY("\n  fix: free it only after the kernel, or update the pointers that lead to it");
    } else {
        SAY("\n  fix: keep it on the device, or update the pointers that lead to it");
    }
}
