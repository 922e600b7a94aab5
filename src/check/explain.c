/* The words of a report: the access, then the lines that explain it, then the fix. */
#include "check/check.h"

#include "check/names.h"
#include "device/devices.h"

#include <stdio.h>
#include <string.h>

/* A fault, with its bytes found on both sides. */
struct story {
    const struct rbi_fault *fault;
    struct rbi_message *message;
    const struct rbi_record *record;
    uintptr_t host, address;
    struct rbi_name name;
    const char *who, *did;
};

#define SAY(...) rbi_say(story->message, __VA_ARGS__)
#define AT(origin) rbi_place_of_origin(origin).text

static void find_name(struct story *story, uintptr_t anchor)
{
    const struct rbi_fault *fault = story->fault;
    size_t size = fault->access.flags & RBI_BULK ? SIZE_MAX : fault->access.size;
    rbi_find_name(&(struct rbi_query){anchor, story->host, size, fault->access.caller,
                                      fault->kind == RBI_FAULT_HOST_MEMORY},
                  &story->name);
}

/* `anchor` is a device byte of the block that the access was meant for. */
static void start_on_device(struct story *story, uintptr_t anchor)
{
    story->record = rbi_record(rbi_owner(RBI_OWN_MAP, anchor));
    story->address = story->fault->access.address;
    story->host = story->address - story->record->delta;
    if (story->record->device)
        find_name(story, anchor - story->record->delta);
    else
        (void)snprintf(story->name.element, RBI_PATH_MAX, "%s",
                       story->record->allocated ? "memory from acc_malloc" : "device memory");
}

static void start_on_host(struct story *story)
{
    story->host = story->fault->access.address;
    uint32_t twin = rbi_host_record(story->host);
    bool has_left = !twin || (rbi_state_of(story->host) & (RBI_GONE | RBI_UNSET));
    story->record = rbi_record(has_left ? rbi_owner(RBI_OWN_MAP, story->host) : twin);
    story->address = story->host + story->record->delta;
    find_name(story, story->host);
}

static void say_access(const struct story *story)
{
    SAY("%s: %s %s ", rbi_own_place(story->fault->access.caller).text, story->who, story->did);
}

void rbi_say_allocation(struct rbi_message *message, uintptr_t host, const char *what)
{
    static const char *const kinds[] = {[RBI_ACC_GLOBAL] = "global", [RBI_ACC_LOCAL] = "local"};
    struct rbi_acc_object object;
    if (!rbi_acc_locate(rbi_acc_scope(), host, &object) ||
        host - object.extent.start >= object.extent.size) {
        rbi_say(message, "\n  %s is in no allocation that Rootball knows", what);
        return;
    }
    rbi_say(message, "\n  %s (%zu bytes) ", what, object.extent.size);
    rbi_site site = *RBI_SHADOW(allocator, object.extent.start, RBI_BLOCK_GRAIN);
    struct rbi_place place = rbi_place_of(rbi_site_address(site));
    if (object.storage == RBI_ACC_HEAP && place.is_own)
        rbi_say(message, "was allocated at %s", place.text);
    else if (object.storage == RBI_ACC_HEAP)
        rbi_say(message, "is on the heap");
    else if (object.storage == RBI_ACC_LITERAL)
        rbi_say(message, "is a constant");
    else
        rbi_say(message, "is the %s variable %s", kinds[object.storage],
                object.name ? object.name : "");
}

static void say_origins(const struct story *story)
{
    const struct rbi_record *record = story->record;
    if (record->allocated)
        SAY("\n  it was allocated at %s", rbi_place_of(rbi_site_address(record->allocated)).text);
    if (!record->device)
        return;
    if (rbi_plugin_declared(story->host)) {
        SAY("\n  it is in a declare directive, so the device has a copy of its own");
        return;
    }
    struct rbi_acc_object object;
    uintptr_t start =
        story->name.found && !story->name.is_pointer ? story->name.block.start : story->host;
    if (rbi_acc_locate(rbi_acc_scope(), start, &object) && object.storage == RBI_ACC_HEAP)
        rbi_say_allocation(story->message, start, "its block");
    SAY("\n  it was put on the device%s%s at %s", record->entered.text ? " with " : "",
        record->entered.text ? record->entered.text : "", AT(&record->entered));
}

static void say_writer(const struct story *story, const char *who, uintptr_t written)
{
    struct rbi_place place =
        rbi_place_of(rbi_site_address(*RBI_SHADOW(writer, written, RBI_WRITER_GRAIN)));
    if (place.is_own)
        SAY("\n  %s wrote it at %s", who, place.text);
}

static const char *queue_words(int queue, char words[32])
{
    (void)snprintf(words, 32, queue < 0 ? "the default queue" : "queue %d", queue);
    return words;
}

static void say_wait(const struct story *story, int queue, const char *before)
{
    if (queue < 0)
        SAY("\n  fix: put #pragma acc wait before %s", before);
    else
        SAY("\n  fix: put #pragma acc wait(%d) before %s", queue, before);
}

/* ---- One function for each kind ---- */

static void say_pointer_fix(const struct story *story, bool is_present)
{
    const struct rbi_name *name = &story->name;
    bool shallow = rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW;
    if (name->is_deviceptr)
        SAY("\n  fix: %s holds a host address: use present or copy in place of deviceptr",
            name->pointer);
    else if (!name->found)
        SAY("\n  fix: name what holds the pointer in a data clause, not in firstprivate; a pointer "
            "in a union or an integer is not followed");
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

static void host_memory(struct story *story)
{
    const struct rbi_name *name = &story->name;
    start_on_host(story);
    say_access(story);
    if (story->host < RBI_SHADOW_PAGE) {
        SAY("through a null pointer\n  fix: if the host has set it since its struct was copied, "
            "update that on the device");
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
    say_pointer_fix(story, twin);
}

static void device_memory(struct story *story)
{
    uintptr_t address = story->fault->access.address;
    struct rbi_origin given;
    start_on_device(story, address);
    say_access(story);
    SAY("%s%s", story->record->device ? "device memory: the device's copy of " : "",
        story->name.element);
    if (story->record->device && rbi_find_translation(address, &given) && given.file)
        SAY("\n  the device address of %s was taken at %s", given.text, AT(&given));
    say_origins(story);
    SAY("\n  fix: only pass a device address on, to kernels and GPU libraries; the host reads its "
        "own copy, after %s",
        story->record->device ? "update self" : "acc_memcpy_from_device");
}

static void outside(struct story *story)
{
    uintptr_t address = story->fault->access.address, anchor = rbi_nearest_live(address);
    const struct rbi_name *name = &story->name;
    if (!anchor) {
        say_access(story);
        SAY("device memory far from any data\n  fix: check the index");
        return;
    }
    start_on_device(story, anchor);
    say_access(story);
    const char *side = anchor < address ? "past the end of" : "before the start of";
    if (!name->found) {
        SAY("%s %s", side, name->element);
        say_origins(story);
        SAY("\n  fix: check the index, and the size");
        return;
    }
    struct rbi_acc_object object;
    bool is_section = rbi_acc_locate(rbi_acc_scope(), anchor - story->record->delta, &object) &&
                      story->host - object.extent.start < object.extent.size;
    SAY("%s, %s %s", name->element, side, is_section ? "the section on the device" : name->pointer);
    if (story->host - name->block.start >= name->block.size)
        SAY("\n  the device has %s", name->section);
    say_origins(story);
    SAY("\n  fix: %s", is_section ? "widen the section, which is [first:count], or check the index"
                                  : "check the index and the loop's bounds");
}

static void released(struct story *story)
{
    const struct rbi_job *kernel = rbi_checked.kernel;
    char words[32];
    start_on_device(story, story->fault->access.address);
    say_access(story);
    const struct rbi_record *record = story->record;
    SAY("%s after %s", story->name.element, record->device ? "it left the device" : "it was freed");
    say_origins(story);
    if (record->left.file)
        SAY("\n  it left at %s", AT(&record->left));
    else if (record->device)
        SAY("\n  it left when the host freed or reallocated it");
    if (kernel && kernel->work.queue != RBI_NO_QUEUE && record->left.file) {
        SAY("\n  the kernel was launched on %s at %s", queue_words(kernel->work.queue, words),
            AT(&kernel->origin));
        say_wait(story, kernel->work.queue, "the data leaves");
    } else {
        SAY("\n  fix: keep it on the device, or update the pointers that lead to it");
    }
}

static void unset_on_device(struct story *story)
{
    struct rbi_origin other;
    int queue;
    char words[32];
    start_on_device(story, story->fault->access.address);
    say_access(story);
    SAY("%s, which was only created: nothing has written it on the device", story->name.element);
    say_origins(story);
    if (rbi_find_idle_copy(story->host, RBI_VERB_ENTER, &other))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&other));
    if (rbi_find_overtaken(&other, &queue)) {
        SAY("\n  the work on %s from %s has not been waited for", queue_words(queue, words),
            AT(&other));
        say_wait(story, queue, "this kernel, if that work writes it");
    } else if (story->record->device) {
        SAY("\n  fix: use copyin or copy in place of create or copyout, or update device(%s)",
            story->name.section);
    } else {
        SAY("\n  fix: fill it first, in a kernel or with acc_memcpy_to_device");
    }
}

static void unset_on_host(struct story *story)
{
    start_on_host(story);
    say_access(story);
    SAY("%s, which came from the device, where nothing had written it", story->name.element);
    say_origins(story);
    SAY("\n  it was copied back at %s\n  fix: use copy in place of copyout or create, or write "
        "every element",
        AT(&story->record->left));
}

/* An update of the whole block would overwrite what the other side has changed in it, which the
 * state `newer` marks; or, with a deep one, behind it. */
static void say_update(const struct story *story, const char *when, const char *clause,
                       unsigned newer)
{
    const struct rbi_name *name = &story->name;
    size_t size = name->block.size;
    bool is_safe = !name->has_pointers && rbi_first_unlike(name->block.start + story->record->delta,
                                                           size, newer, 0) == size;
    SAY("\n  fix: %s, add #pragma acc update %s(%s)%s", when, clause,
        is_safe ? name->section : name->element,
        is_safe ? "" : ", and so for the rest that changed");
}

static void stale_on_device(struct story *story)
{
    struct rbi_origin idle;
    const struct rbi_name *name = &story->name;
    start_on_device(story, story->fault->access.address);
    say_access(story);
    SAY("%s%s, which is stale: the host has changed it", name->is_pointer ? "the pointer " : "",
        name->element);
    say_origins(story);
    say_writer(story, "the host", story->host);
    if (rbi_find_idle_copy(story->host, RBI_VERB_ENTER, &idle))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&idle));
    if (!name->is_pointer)
        say_update(story, "after the change", "device", RBI_AHEAD);
    else if (rbi_host_record(*(const uintptr_t *)story->host))
        SAY("\n  fix: after the change, add #pragma acc enter data attach(%s)", name->pointer);
    else
        SAY("\n  fix: after the change, add #pragma acc enter data copyin(%s[0:n])", name->pointer);
}

static void overwritten(struct story *story)
{
    struct rbi_acc_object object;
    bool is_named = rbi_acc_locate(rbi_acc_scope(), story->host, &object) && object.name;
    SAY("%s%s, where a copy from the device undid the host's own change",
        is_named ? "part of " : "", is_named ? object.name : story->name.element);
    say_writer(story, "the host", story->host);
    SAY("\n  it went to the device at %s, in the allocation that %s points into, and came back at "
        "%s",
        AT(&story->record->entered), story->name.pointer, AT(&story->record->left));
    SAY("\n  fix: declare the length of %s with #pragma acc shape, or update the device after the "
        "change",
        story->name.pointer);
}

static void stale_on_host(struct story *story)
{
    struct rbi_origin idle;
    bool has_left = rbi_state_of(story->fault->access.address) & RBI_GONE;
    start_on_host(story);
    say_access(story);
    if (has_left && story->record->by_copy) {
        overwritten(story);
        return;
    }
    SAY("%s, which is stale: a kernel has changed it on the device", story->name.element);
    say_origins(story);
    say_writer(story, "a kernel", has_left ? story->host : story->address);
    if (has_left) {
        SAY("\n  the device's copy was dropped when the directive at %s ended its stay"
            "\n  fix: use copy or copyout in place of copyin, create or delete",
            AT(&story->record->left));
        return;
    }
    if (rbi_find_idle_copy(story->host, RBI_VERB_EXIT, &idle))
        SAY("\n  the copy back at %s moved nothing, since something else keeps it present",
            AT(&idle));
    if (story->name.is_pointer)
        SAY("\n  fix: before the read, add #pragma acc update self(%s)", story->name.holder);
    else
        say_update(story, "before the read", "self", RBI_STALE);
}

static void early_read(struct story *story)
{
    const struct rbi_job *job = story->fault->job;
    char words[32];
    story->host = story->fault->access.address;
    find_name(story, story->host);
    SAY("%s: the host read %s before %s was waited for\n  the directive at %s copies it back on "
        "that queue",
        rbi_place_of(story->fault->access.caller).text,
        strstr(story->name.element, " 0x") ? "a result" : story->name.element,
        queue_words(job->work.queue, words), AT(&job->origin));
    say_wait(story, job->work.queue, "the read");
}

static void overtaken(struct story *story)
{
    const struct rbi_fault *fault = story->fault;
    const struct rbi_job *job = fault->job;
    char words[32];
    start_on_device(story, fault->access.address);
    SAY("%s: %s %s before %s was waited for",
        (fault->reader_caller ? rbi_place_of(fault->reader_caller)
                              : rbi_place_of_origin(&fault->reader))
            .text,
        fault->reader.text ? "a copy to the host read" : "a kernel read", story->name.element,
        queue_words(job->work.queue, words));
    if (fault->access.caller)
        SAY("\n  the kernel that was queued at %s writes it, at %s", AT(&job->origin),
            rbi_own_place(fault->access.caller).text);
    else
        SAY("\n  the directive at %s sends it on that queue", AT(&job->origin));
    say_wait(story, job->work.queue, "it, or use the same queue");
}

void rbi_explain(const struct rbi_fault *fault, struct rbi_message *message)
{
    static void (*const tellers[])(struct story *) = {[RBI_FAULT_HOST_MEMORY] = host_memory,
                                                      [RBI_FAULT_DEVICE_MEMORY] = device_memory,
                                                      [RBI_FAULT_OUTSIDE] = outside,
                                                      [RBI_FAULT_RELEASED] = released,
                                                      [RBI_FAULT_UNSET_ON_DEVICE] = unset_on_device,
                                                      [RBI_FAULT_UNSET_ON_HOST] = unset_on_host,
                                                      [RBI_FAULT_STALE_ON_DEVICE] = stale_on_device,
                                                      [RBI_FAULT_STALE_ON_HOST] = stale_on_host,
                                                      [RBI_FAULT_EARLY_READ] = early_read,
                                                      [RBI_FAULT_OVERTAKEN] = overtaken};
    bool is_copy = fault->kind == RBI_FAULT_OUTSIDE || fault->kind == RBI_FAULT_RELEASED;
    struct story story = {.fault = fault,
                          .message = message,
                          .who = rbi_checked.kernel ? "a kernel"
                                 : is_copy          ? "acc_memcpy"
                                                    : "the host",
                          .did = fault->access.flags & RBI_STORE ? "wrote" : "read"};
    tellers[fault->kind](&story);
}
