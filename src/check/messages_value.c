/* Reports of a load that gets the wrong value. */
#include "check/messages.h"

#include "base/hash.h"
#include "check/overwritten.h"
#include "check/queues.h"
#include "check/verbs.h"
#include "device/devices.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void rbi_tell_unset_on_device(struct rbi_draft *draft)
{
    struct rbi_origin other;
    int queue;
    char words[32];
    rbi_start_on_device(draft, draft->fault->access.address);
    rbi_say_access(draft);
    SAY("%s, which was only created: nothing has written it on the device", draft->path.element);
    rbi_say_origins(draft);
    if (rbi_find_idle_copy(draft->host, RBI_VERB_ENTER, &other))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&other));
    if (rbi_find_overtaken(&other, &queue)) {
        SAY("\n  the work on %s from %s has not been waited for", rbi_queue_words(queue, words),
            AT(&other));
        rbi_say_wait(draft, queue, "this kernel, if that work writes it");
    } else if (draft->record->device) {
        SAY("\n  fix: use copyin or copy in place of create or copyout, or update device(%s)",
            draft->path.section);
    } else {
        SAY("\n  fix: fill it first, in a kernel or with acc_memcpy_to_device");
    }
}

void rbi_tell_unset_on_host(struct rbi_draft *draft)
{
    rbi_start_on_host(draft);
    rbi_say_access(draft);
    SAY("%s, which came from the device, where nothing had written it", draft->path.element);
    rbi_say_origins(draft);
    SAY("\n  it was copied back at %s\n  fix: use copy in place of copyout or create, or write "
        "every element",
        AT(&draft->record->left));
}

/* A private member moves with the object that has it, unless that would undo other changes. Returns
 * whether `operand` now names that object; if not, it is the path inside the class. */
static bool avoid_private(const struct rbi_draft *draft, bool to_device, char *operand,
                          const char *member)
{
    const char *hidden = rbi_private_part(draft->path.pointer, draft->fault->access.caller, NULL);
    const size_t length = (size_t)(member - operand) - (member[-1] == '>' ? 2 : 1);
    char object[RBI_PATH_MAX];
    (void)snprintf(object, sizeof object, "%.*s", hidden ? (int)(hidden - draft->path.pointer) : 0,
                   draft->path.pointer);
    if (hidden && member[-1] == '.' && !(rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW) &&
        !rbi_any_state_under(&draft->path, object, to_device ? RBI_NEWER : RBI_STALE)) {
        operand[length] = '\0';
        return true;
    }
    memmove(operand, member, strlen(member) + 1);
    return false;
}

/* The start of a fix: an update after the host's store, or before its load. */
static void say_update_of(const struct rbi_draft *draft, bool to_device, const char *path)
{
    const void *line = to_device ? rbi_writer_of(draft->host) : draft->fault->access.caller;
    char operand[RBI_PATH_MAX], *source = rbi_source_for_fix(path, line);
    const bool is_known_there =
        rbi_respell(path, source, operand) || rbi_acc_find_declared(draft->host, NULL);
    const char *member = rbi_private_part(operand, draft->fault->access.caller, source);
    const bool needs_method = member && !avoid_private(draft, to_device, operand, member);
    free(source);
    SAY("\n  fix: %s, %s #pragma acc update %s(%s)%s",
        to_device ? "after the change" : "before the read",
        needs_method ? "call a method of its class that has" : "add", to_device ? "device" : "self",
        operand, is_known_there || needs_method ? "" : ", under the name that it has there");
}

/* Whether the side that the update comes from has changed more of the block than was read. */
static bool has_more_changes(const struct rbi_draft *draft, unsigned state)
{
    const uintptr_t start = draft->path.block.start + draft->record->delta;
    const uintptr_t end = start + draft->path.block.size;
    const uintptr_t after = RBI_MIN(draft->address + draft->fault->access.size, end);
    return draft->address - start >= end - start ||
           start + rbi_first_unlike(start, draft->address - start, state, 0) < draft->address ||
           after + rbi_first_unlike(after, end - after, state, 0) < end;
}

/* An update of the whole block would overwrite what the other side has changed in it; or, with
 * a deep one, behind it. */
static void say_update(const struct rbi_draft *draft, bool to_device)
{
    const struct rbi_path *path = &draft->path;
    const size_t size = path->block.size;
    const bool is_safe =
        !path->has_pointers && rbi_first_unlike(path->block.start + draft->record->delta, size,
                                                to_device ? RBI_NEWER : RBI_STALE, 0) == size;
    say_update_of(draft, to_device, is_safe ? path->section : path->element);
    if (!is_safe && has_more_changes(draft, to_device ? RBI_STALE : RBI_NEWER))
        SAY(", and so for the rest that changed");
}

static void say_attach(const struct rbi_draft *draft)
{
    char operand[RBI_PATH_MAX];
    char *source = rbi_source_for_fix(draft->path.element, rbi_writer_of(draft->host));
    rbi_respell(draft->path.element, source, operand);
    free(source);
    SAY("\n  fix: after the change, add #pragma acc enter data attach(%s)", operand);
}

void rbi_tell_stale_on_device(struct rbi_draft *draft)
{
    struct rbi_origin idle;
    const struct rbi_path *path = &draft->path;
    rbi_start_on_device(draft, draft->fault->access.address);
    rbi_say_access(draft);
    /* A pointer that a clause names by itself is on no path's way. */
    const bool is_pointer =
        path->is_pointer || (draft->fault->access.size == sizeof(void *) &&
                             rbi_sim_contains(rbi_load64((const void *)draft->address), 1));
    SAY("%s%s, which is stale: the host has changed it", is_pointer ? "the pointer " : "",
        path->element);
    rbi_say_origins(draft);
    rbi_say_writer(draft, "the host", draft->host);
    if (rbi_find_idle_copy(draft->host, RBI_VERB_ENTER, &idle))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&idle));
    if (is_pointer && rbi_host_record(*(const uintptr_t *)draft->host))
        say_attach(draft);
    else if (!path->is_pointer)
        say_update(draft, true);
    else if (rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW)
        SAY("\n  fix: after the change, add #pragma acc enter data copyin(%s[0:n]), where n is its "
            "length",
            path->pointer);
    else
        SAY("\n  fix: after the change, add #pragma acc update device(%s); and before it, update "
            "self, if kernels have changed that data",
            path->container);
}

static void say_parting(const struct rbi_draft *draft)
{
    const struct rbi_record *record = draft->record;
    if (record->parting == RBI_NOT_ASKED)
        SAY("\n  the device's copy was dropped when the directive at %s ended its stay"
            "\n  fix: use copy or copyout in place of copyin, create or delete",
            AT(&record->left));
    else if (record->parting == RBI_OUTSIDE_SECTION)
        SAY("\n  the directive at %s copied back only another part, and then it all left"
            "\n  fix: widen that section, which is [first:count]",
            AT(&record->left));
    else if (!draft->path.is_input)
        SAY("\n  the copy back at %s left it out"
            "\n  fix: before that, add #pragma acc update self(%s)",
            AT(&record->left), draft->path.section);
    else
        SAY("\n  the copy back at %s left it out: it went to the device as input, or by a declared "
            "pointer to const\n  fix: take const, or input, off the member that led to it then",
            AT(&record->left));
}

void rbi_tell_stale_on_host(struct rbi_draft *draft)
{
    struct rbi_origin idle;
    bool has_left = rbi_state_of(draft->fault->access.address) & RBI_GONE;
    rbi_start_on_host(draft);
    rbi_say_access(draft);
    SAY("%s, which is stale: a kernel has changed it on the device", draft->path.element);
    rbi_say_origins(draft);
    rbi_say_writer(draft, "a kernel", has_left ? draft->host : draft->address);
    if (has_left) {
        say_parting(draft);
        return;
    }
    if (rbi_find_idle_copy(draft->host, RBI_VERB_EXIT, &idle))
        SAY("\n  the copy back at %s moved nothing, since something else keeps it present",
            AT(&idle));
    if (rbi_find_idle_copy(draft->host, RBI_VERB_UPDATE_SELF, &idle))
        SAY("\n  the update at %s did not reach it", AT(&idle));
    if (draft->path.is_pointer)
        say_update_of(draft, false, draft->path.container);
    else
        say_update(draft, false);
}

static void say_overwritten_fix(const struct rbi_draft *draft,
                                const struct rbi_overwrite *overwrite)
{
    const struct rbi_path *path = &draft->path;
    bool is_sent = overwrite->direction == RBI_TO_DEVICE;
    if (overwrite->may_be_meant) {
        SAY("\n  fix: that copy goes the wrong way: use update %s, or put one before it",
            is_sent ? "self" : "device");
    } else if (is_sent) {
        SAY("\n  fix: update only the members or elements that the host changed, or put update "
            "self(%s) before its change%s",
            path->section,
            path->where ? "; if that only swapped pointers, use enter data attach" : "");
    } else if (overwrite->is_inferred && path->where) {
        SAY("\n  all of the allocation that %s points into came back"
            "\n  fix: update the device after the change; or, if this is no part of that member, "
            "declare its length: ",
            path->pointer);
        rbi_say_shape(draft, 0);
    } else {
        say_update_of(draft, true, path->element);
        SAY(", and so for the rest that changed; or copy back only what kernels change");
    }
}

void rbi_tell_overwritten(struct rbi_draft *draft)
{
    struct rbi_acc_object object;
    if (rbi_checked.kernel)
        rbi_start_on_device(draft, draft->fault->access.address);
    else
        rbi_start_on_host(draft);
    uintptr_t marked = draft->host;
    while (marked < draft->host + RBI_WORD && !rbi_overwrite_at(marked))
        marked++;
    const struct rbi_overwrite *overwrite = rbi_overwrite_at(marked);
    if (!overwrite) {
        rbi_say_access(draft);
        SAY("%s, while another thread wrote it", draft->path.element);
        return;
    }
    bool is_sent = overwrite->direction == RBI_TO_DEVICE;
    bool is_part = overwrite->is_inferred &&
                   rbi_acc_locate(rbi_acc_scope(), draft->host, &object) && object.name;
    char variable[RBI_PATH_MAX];
    rbi_spell_symbol(is_part ? object.name : "", variable);
    rbi_say_access(draft);
    SAY("%s%s, where a copy %s", is_part ? "part of " : "",
        is_part ? variable : draft->path.element,
        is_sent ? "to the device undid a kernel's change"
                : "from the device undid the host's own change");
    SAY("\n  it was put on the device at %s", AT(&overwrite->entered));
    rbi_say_writer(draft, is_sent ? "a kernel" : "the host", marked);
    SAY(is_sent ? "\n  the host's older value was sent at %s"
                : "\n  the device's older value came back at %s",
        AT(&overwrite->copy));
    say_overwritten_fix(draft, overwrite);
}

void rbi_tell_early_read(struct rbi_draft *draft)
{
    const struct rbi_queued_work *queued = draft->fault->queued;
    char words[32];
    draft->host = draft->fault->access.address;
    rbi_find_draft_path(draft, draft->host);
    SAY("%s: the host read %s before %s was waited for\n  the directive at %s copies it back on "
        "that queue",
        rbi_place_of(draft->fault->access.caller).text,
        strstr(draft->path.element, " 0x") ? "a result" : draft->path.element,
        rbi_queue_words(queued->work.queue, words), AT(&queued->origin));
    rbi_say_wait(draft, queued->work.queue, "the read");
}

void rbi_tell_early_write(struct rbi_draft *draft)
{
    const struct rbi_queued_work *queued = draft->fault->queued;
    char words[32];
    draft->host = draft->fault->access.address;
    rbi_find_draft_path(draft, draft->host);
    SAY("%s: the host ", rbi_place_of(draft->fault->access.caller).text);
    rbi_say_did(draft, true);
    SAY("%s before %s was waited for\n  the directive at %s sends it on that "
        "queue, so the device may get either value",
        draft->path.element, rbi_queue_words(queued->work.queue, words), AT(&queued->origin));
    rbi_say_wait(draft, queued->work.queue, "the write");
}

void rbi_tell_overtaken(struct rbi_draft *draft)
{
    const struct rbi_fault *fault = draft->fault;
    const struct rbi_queued_work *queued = fault->queued;
    char words[32];
    rbi_start_on_device(draft, fault->access.address);
    SAY("%s: %s %s before %s was waited for",
        (fault->reader_caller ? rbi_place_of(fault->reader_caller)
                              : rbi_place_of_origin(&fault->reader))
            .text,
        fault->reader.text == rbi_mpi_reader ? "a send of MPI read"
        : fault->reader.text                 ? "a copy to the host read"
                                             : "a kernel read",
        draft->path.element, rbi_queue_words(queued->work.queue, words));
    if (fault->access.caller)
        SAY("\n  the kernel that was queued at %s writes it, at %s", AT(&queued->origin),
            rbi_place_with_callers(fault->access.caller).text);
    else
        SAY("\n  the directive at %s sends it on that queue", AT(&queued->origin));
    if (fault->reader.text == rbi_mpi_reader || fault->reader.text == rbi_memcpy_reader) {
        rbi_say_wait(draft, queued->work.queue, "that line");
        return;
    }
    rbi_say_wait(draft, queued->work.queue, fault->reader.file ? AT(&fault->reader) : "it");
    SAY(", or use the same queue");
}
