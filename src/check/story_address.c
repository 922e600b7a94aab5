/* Reports of an access to the wrong place. */
#include "check/story.h"

#include <stdlib.h>

/* A member such as malloc(..) - 1 lies outside the allocation that it is for. Then inference finds
 * nothing, or the end of a neighbour. Returns whether it said so. */
static bool say_if_offset(const struct rbi_story *story)
{
    const struct rbi_name *name = &story->name;
    struct rbi_acc_object object;
    if (!name->where || name->kind != ROOTBALL_KIND_INFERRED_ ||
        !rbi_acc_locate(rbi_acc_scope(), story->host, &object) ||
        story->host - object.extent.start >= object.extent.size)
        return false;
    uintptr_t pointer = *(const uintptr_t *)name->where;
    ptrdiff_t offset = (ptrdiff_t)(object.extent.start - pointer);
    bool is_nearer =
        !name->block.size || (offset > 0 && pointer - name->block.start > (size_t)offset);
    if (pointer - object.extent.start < object.extent.size || !is_nearer ||
        offset % (ptrdiff_t)name->element_size)
        return false;
    SAY("\n  %s points outside the allocation that it is used for, so its bounds cannot be inferred"
        "\n  fix: declare them: ",
        name->pointer);
    rbi_say_shape(story, offset / (ptrdiff_t)name->element_size);
    SAY(", where n is %zu here", object.extent.size / name->element_size);
    return true;
}

/* No variable of the construct leads here, as far as shapes tell. */
static void say_unreached(const struct rbi_story *story)
{
    const struct rbi_origin *construct = &rbi_checked.kernel->origin;
    char *directive = rbi_source_at(construct, story->fault->access.caller);
    SAY("\n  no pointer that the construct at %s follows leads there", AT(construct));
    if (directive && rbi_find_word(directive, "firstprivate"))
        SAY("\n  fix: if what holds the pointer is in firstprivate, name it in copyin instead");
    free(directive);
}

static void say_pointer_fix(const struct rbi_story *story, bool is_present)
{
    const struct rbi_name *name = &story->name;
    bool shallow = rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW;
    if (name->is_deviceptr)
        SAY("\n  fix: %s holds a host address: use present or copy in place of deviceptr",
            name->pointer);
    else if (!name->found)
        say_unreached(story);
    else if (name->where && !shallow && !is_present &&
             rbi_record(rbi_host_record(name->where))->is_shallow)
        SAY("\n  that call copies bytes, and follows no pointer"
            "\n  fix: enter %s with a directive in its place, which brings what kernels use",
            name->holder);
    else if (name->where && name->kind == ROOTBALL_KIND_KEEP_ && !shallow)
        SAY("\n  fix: %s is not followed: declare it with #pragma acc shape, and do not "
            "exclude it",
            name->pointer);
    else if (name->where && is_present)
        SAY("\n  fix: %sattach it once both are present: enter data attach(%s)",
            shallow ? "build without --shallow, or " : "", name->pointer);
    else if (!name->block.size)
        SAY("\n  fix: declare its length with #pragma acc shape, or name it: %s[0:n]",
            name->pointer);
    else
        SAY("\n  fix: %scopy it%s: copyin(%s)", shallow ? "build without --shallow, or " : "",
            name->where ? " after what holds the pointer" : "", name->section);
}

static void say_null(const struct rbi_story *story)
{
    char member[RBI_PATH_MAX], holder[RBI_PATH_MAX];
    SAY("through a null pointer");
    if (!rbi_find_null_member(story->fault->access.caller, member, holder))
        return;
    SAY("\n  %s is null on the device", member);
    if (*holder)
        SAY(", and not on the host\n  fix: after setting it, add #pragma acc update device(%s)",
            holder);
    else
        SAY(", and on the host too");
}

void rbi_tell_host_memory(struct rbi_story *story)
{
    const struct rbi_name *name = &story->name;
    rbi_start_on_host(story);
    rbi_say_access(story);
    if (story->host < RBI_SHADOW_PAGE) {
        say_null(story);
        return;
    }
    if (!rbi_is_readable(story->host)) {
        SAY("through a wild pointer\n  its value is %p\n  fix: set the pointer, or check the index",
            (void *)story->host);
        return;
    }
    uint32_t twin = rbi_host_record(story->host);
    SAY("host memory%s%s", name->found ? " through " : ": ", name->pointer);
    rbi_say_allocation(story->message, story->host, name->is_row ? "the row" : "its target");
    if (twin)
        SAY(", and put on the device at %s, but %s", AT(&rbi_record(twin)->entered),
            name->where ? "the pointer is not attached" : "the kernel has its host address");
    else
        SAY(", and %s", rbi_host_record(name->block.start) ? "only another part is on the device"
                                                           : "is not on the device");
    uint32_t holder = name->where ? rbi_host_record(name->where) : 0;
    if (holder)
        SAY("\n  %s was copied at %s", name->holder, AT(&rbi_record(holder)->entered));
    if (!say_if_offset(story))
        say_pointer_fix(story, twin);
}

void rbi_tell_device_memory(struct rbi_story *story)
{
    uintptr_t address = story->fault->access.address;
    struct rbi_origin given;
    rbi_start_on_device(story, address);
    rbi_say_access(story);
    SAY("%s%s", story->record->device ? "device memory: the device's copy of " : "",
        story->name.element);
    if (story->record->device && rbi_find_translation(address, &given) && given.file)
        SAY("\n  the device address of %s was taken at %s", given.text, AT(&given));
    rbi_say_origins(story);
    SAY("\n  fix: only pass a device address on, to kernels and GPU libraries; the host reads its "
        "own copy, after %s",
        story->record->device ? "update self" : "acc_memcpy_from_device");
}

void rbi_tell_outside(struct rbi_story *story)
{
    uintptr_t address = story->fault->access.address, anchor = rbi_nearest_live(address);
    const struct rbi_name *name = &story->name;
    if (!anchor) {
        rbi_say_access(story);
        SAY("device memory far from any data\n  fix: check the index");
        return;
    }
    rbi_start_on_device(story, anchor);
    rbi_say_access(story);
    const char *side = anchor < address ? "past the end of" : "before the start of";
    if (!name->found) {
        SAY("%s %s", side, name->element);
        rbi_say_origins(story);
        SAY("\n  fix: check the index, and the size");
        return;
    }
    struct rbi_acc_object object;
    bool is_section = rbi_acc_locate(rbi_acc_scope(), anchor - story->record->delta, &object) &&
                      story->host - object.extent.start < object.extent.size;
    SAY("%s, %s %s", name->element, side, is_section ? "the section on the device" : name->pointer);
    if (story->host - name->block.start >= name->block.size)
        SAY("\n  the device has %s", name->section);
    rbi_say_origins(story);
    uintptr_t on_device;
    if (is_section && name->where &&
        rbi_find(story->record->device, (const void *)name->block.start, 1, 0, &on_device) ==
            RBI_CARRIED &&
        story->host - name->block.start < name->block.size)
        SAY("\n  fix: it has grown since it was copied: add #pragma acc update device(%s)",
            name->holder);
    else if (is_section)
        SAY("\n  fix: widen the section, which is [first:count], or check the index; a member that "
            "points into a section does not widen it");
    else if (!say_if_offset(story))
        SAY("\n  fix: check the index and the loop's bounds");
}

void rbi_tell_released(struct rbi_story *story)
{
    const struct rbi_job *kernel = rbi_checked.kernel;
    char words[32];
    rbi_start_on_device(story, story->fault->access.address);
    rbi_say_access(story);
    const struct rbi_record *record = story->record;
    SAY("%s after %s", story->name.element, record->device ? "it left the device" : "it was freed");
    rbi_say_origins(story);
    if (record->left.file)
        SAY("\n  it left at %s", AT(&record->left));
    else if (record->device)
        SAY("\n  it left when the host freed or reallocated it");
    if (kernel && kernel->work.queue != RBI_NO_QUEUE && record->left.file) {
        SAY("\n  the kernel was launched on %s at %s", rbi_queue_words(kernel->work.queue, words),
            AT(&kernel->origin));
        rbi_say_wait(story, kernel->work.queue, "the data leaves");
    } else {
        SAY("\n  fix: keep it on the device, or update the pointers that lead to it");
    }
}
