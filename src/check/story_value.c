/* Reports of a load that gets the wrong value. */
#include "check/story.h"

#include "check/undone.h"

#include <string.h>

void rbi_tell_unset_on_device(struct rbi_story *story)
{
    struct rbi_origin other;
    int queue;
    char words[32];
    rbi_start_on_device(story, story->fault->access.address);
    rbi_say_access(story);
    SAY("%s, which was only created: nothing has written it on the device", story->name.element);
    rbi_say_origins(story);
    if (rbi_find_idle_copy(story->host, RBI_VERB_ENTER, &other))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&other));
    if (rbi_find_overtaken(&other, &queue)) {
        SAY("\n  the work on %s from %s has not been waited for", rbi_queue_words(queue, words),
            AT(&other));
        rbi_say_wait(story, queue, "this kernel, if that work writes it");
    } else if (story->record->device) {
        SAY("\n  fix: use copyin or copy in place of create or copyout, or update device(%s)",
            story->name.section);
    } else {
        SAY("\n  fix: fill it first, in a kernel or with acc_memcpy_to_device");
    }
}

void rbi_tell_unset_on_host(struct rbi_story *story)
{
    rbi_start_on_host(story);
    rbi_say_access(story);
    SAY("%s, which came from the device, where nothing had written it", story->name.element);
    rbi_say_origins(story);
    SAY("\n  it was copied back at %s\n  fix: use copy in place of copyout or create, or write "
        "every element",
        AT(&story->record->left));
}

/* The start of a fix: an update after the host's store, or before its load. */
static void say_update_of(const struct rbi_story *story, bool to_device, const char *path)
{
    const void *line = to_device ? rbi_writer_of(story->host) : story->fault->access.caller;
    char operand[RBI_PATH_MAX];
    const bool is_known_there = rbi_respell(path, line, operand);
    SAY("\n  fix: %s, add #pragma acc update %s(%s)%s",
        to_device ? "after the change" : "before the read", to_device ? "device" : "self", operand,
        is_known_there ? "" : ", under the name that it has there");
}

/* An update of the whole block would overwrite what the other side has changed in it; or, with
 * a deep one, behind it. */
static void say_update(const struct rbi_story *story, bool to_device)
{
    const struct rbi_name *name = &story->name;
    const size_t size = name->block.size;
    const bool is_safe =
        !name->has_pointers && rbi_first_unlike(name->block.start + story->record->delta, size,
                                                to_device ? RBI_AHEAD : RBI_STALE, 0) == size;
    say_update_of(story, to_device, is_safe ? name->section : name->element);
    if (!is_safe)
        SAY(", and so for the rest that changed");
}

void rbi_tell_stale_on_device(struct rbi_story *story)
{
    struct rbi_origin idle;
    const struct rbi_name *name = &story->name;
    rbi_start_on_device(story, story->fault->access.address);
    rbi_say_access(story);
    SAY("%s%s, which is stale: the host has changed it", name->is_pointer ? "the pointer " : "",
        name->element);
    rbi_say_origins(story);
    rbi_say_writer(story, "the host", story->host);
    if (rbi_find_idle_copy(story->host, RBI_VERB_ENTER, &idle))
        SAY("\n  the copy at %s moved nothing, since it was present already", AT(&idle));
    if (!name->is_pointer)
        say_update(story, true);
    else if (rbi_host_record(*(const uintptr_t *)story->host))
        SAY("\n  fix: after the change, add #pragma acc enter data attach(%s)", name->pointer);
    else if (rbi_acc_options() & ROOTBALL_ACC_OPTION_SHALLOW)
        SAY("\n  fix: after the change, add #pragma acc enter data copyin(%s[0:n]), where n is its "
            "length",
            name->pointer);
    else
        SAY("\n  fix: after the change, add #pragma acc update device(%s); and before it, update "
            "self, if kernels have changed that data",
            name->holder);
}

static void say_parting(const struct rbi_story *story)
{
    const struct rbi_record *record = story->record;
    if (record->parting == RBI_NOT_ASKED)
        SAY("\n  the device's copy was dropped when the directive at %s ended its stay"
            "\n  fix: use copy or copyout in place of copyin, create or delete",
            AT(&record->left));
    else if (record->parting == RBI_OUTSIDE_SECTION)
        SAY("\n  the directive at %s copied back only another part, and then it all left"
            "\n  fix: widen that section, which is [first:count]",
            AT(&record->left));
    else if (!story->name.is_input)
        SAY("\n  the copy back at %s left it out"
            "\n  fix: before that, add #pragma acc update self(%s)",
            AT(&record->left), story->name.section);
    else
        SAY("\n  the copy back at %s left it out: it went to the device as input, or by a declared "
            "pointer to const\n  fix: take const, or input, off the member that led to it then",
            AT(&record->left));
}

void rbi_tell_stale_on_host(struct rbi_story *story)
{
    struct rbi_origin idle;
    bool has_left = rbi_state_of(story->fault->access.address) & RBI_GONE;
    rbi_start_on_host(story);
    rbi_say_access(story);
    SAY("%s, which is stale: a kernel has changed it on the device", story->name.element);
    rbi_say_origins(story);
    rbi_say_writer(story, "a kernel", has_left ? story->host : story->address);
    if (has_left) {
        say_parting(story);
        return;
    }
    if (rbi_find_idle_copy(story->host, RBI_VERB_EXIT, &idle))
        SAY("\n  the copy back at %s moved nothing, since something else keeps it present",
            AT(&idle));
    if (rbi_find_idle_copy(story->host, RBI_VERB_UPDATE_SELF, &idle))
        SAY("\n  the update at %s did not reach it", AT(&idle));
    if (story->name.is_pointer)
        say_update_of(story, false, story->name.holder);
    else
        say_update(story, false);
}

static void say_undone_fix(const struct rbi_story *story, const struct rbi_undoing *undoing)
{
    const struct rbi_name *name = &story->name;
    bool is_sent = undoing->direction == RBI_TO_DEVICE;
    if (undoing->may_be_meant) {
        SAY("\n  fix: that copy goes the wrong way: use update %s, or put one before it",
            is_sent ? "self" : "device");
    } else if (is_sent) {
        SAY("\n  fix: update only the members or elements that the host changed, or put update "
            "self(%s) before its change; after a swap of pointers, use enter data attach",
            name->section);
    } else if (undoing->is_inferred && name->where) {
        SAY("\n  all of the allocation that %s points into came back"
            "\n  fix: update the device after the change; or, if this is no part of that member, "
            "declare its length: ",
            name->pointer);
        rbi_say_shape(story, 0);
    } else {
        say_update_of(story, true, name->element);
        SAY(", and so for the rest that changed; or copy back only what kernels change");
    }
}

void rbi_tell_undone(struct rbi_story *story)
{
    struct rbi_acc_object object;
    if (rbi_checked.kernel)
        rbi_start_on_device(story, story->fault->access.address);
    else
        rbi_start_on_host(story);
    uintptr_t marked = story->host;
    while (marked < story->host + RBI_WORD && !rbi_undoing_at(marked))
        marked++;
    const struct rbi_undoing *undoing = rbi_undoing_at(marked);
    if (!undoing) {
        rbi_say_access(story);
        SAY("%s, while another thread wrote it", story->name.element);
        return;
    }
    bool is_sent = undoing->direction == RBI_TO_DEVICE;
    bool is_part = undoing->is_inferred && rbi_acc_locate(rbi_acc_scope(), story->host, &object) &&
                   object.name;
    char variable[RBI_PATH_MAX];
    rbi_spell_symbol(is_part ? object.name : "", variable);
    rbi_say_access(story);
    SAY("%s%s, where a copy %s", is_part ? "part of " : "",
        is_part ? variable : story->name.element,
        is_sent ? "to the device undid a kernel's change"
                : "from the device undid the host's own change");
    SAY("\n  it was put on the device at %s", AT(&undoing->entered));
    rbi_say_writer(story, is_sent ? "a kernel" : "the host", marked);
    SAY(is_sent ? "\n  the host's older value was sent at %s"
                : "\n  the device's older value came back at %s",
        AT(&undoing->copy));
    say_undone_fix(story, undoing);
}

void rbi_tell_early_read(struct rbi_story *story)
{
    const struct rbi_job *job = story->fault->job;
    char words[32];
    story->host = story->fault->access.address;
    rbi_name_story(story, story->host);
    SAY("%s: the host read %s before %s was waited for\n  the directive at %s copies it back on "
        "that queue",
        rbi_place_of(story->fault->access.caller).text,
        strstr(story->name.element, " 0x") ? "a result" : story->name.element,
        rbi_queue_words(job->work.queue, words), AT(&job->origin));
    rbi_say_wait(story, job->work.queue, "the read");
}

void rbi_tell_early_write(struct rbi_story *story)
{
    const struct rbi_job *job = story->fault->job;
    char words[32];
    story->host = story->fault->access.address;
    rbi_name_story(story, story->host);
    SAY("%s: the host wrote %s before %s was waited for\n  the directive at %s sends it on that "
        "queue, so the device may get either value",
        rbi_place_of(story->fault->access.caller).text, story->name.element,
        rbi_queue_words(job->work.queue, words), AT(&job->origin));
    rbi_say_wait(story, job->work.queue, "the write");
}

void rbi_tell_overtaken(struct rbi_story *story)
{
    const struct rbi_fault *fault = story->fault;
    const struct rbi_job *job = fault->job;
    char words[32];
    rbi_start_on_device(story, fault->access.address);
    SAY("%s: %s %s before %s was waited for",
        (fault->reader_caller ? rbi_place_of(fault->reader_caller)
                              : rbi_place_of_origin(&fault->reader))
            .text,
        fault->reader.text == rbi_mpi_reader ? "a send of MPI read"
        : fault->reader.text                 ? "a copy to the host read"
                                             : "a kernel read",
        story->name.element, rbi_queue_words(job->work.queue, words));
    if (fault->access.caller)
        SAY("\n  the kernel that was queued at %s writes it, at %s", AT(&job->origin),
            rbi_own_place(fault->access.caller).text);
    else
        SAY("\n  the directive at %s sends it on that queue", AT(&job->origin));
    rbi_say_wait(story, job->work.queue,
                 fault->reader.text == rbi_mpi_reader ? "that line" : "it, or use the same queue");
}
