/* The lines that many reports have, and the choice of a draft for each fault. */
#include "check/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void rbi_find_draft_path(struct rbi_draft *draft, uintptr_t anchor)
{
    const struct rbi_fault *fault = draft->fault;
    size_t size = fault->access.flags & RBI_BULK ? SIZE_MAX : fault->access.size;
    rbi_find_path(&(struct rbi_query){anchor, draft->host, size, fault->access.caller,
                                      fault->kind == RBI_FAULT_HOST_MEMORY,
                                      fault->kind == RBI_FAULT_RELEASED},
                  &draft->path);
}

void rbi_start_on_device(struct rbi_draft *draft, uintptr_t anchor)
{
    draft->record = rbi_record(rbi_owner(RBI_OWN_MAP, anchor));
    draft->address = draft->fault->access.address;
    draft->host = draft->address - draft->record->delta;
    if (draft->record->device) {
        rbi_find_draft_path(draft, anchor - draft->record->delta);
        return;
    }
    (void)snprintf(draft->path.element, RBI_PATH_MAX, "%s",
                   draft->record->allocated ? "memory from acc_malloc" : "device memory");
    rbi_add_device_pointer(&draft->fault->access, anchor, draft->path.element);
}

void rbi_start_on_host(struct rbi_draft *draft)
{
    draft->host = draft->fault->access.address;
    uint32_t partner = rbi_host_record(draft->host);
    bool has_left = !partner || (rbi_state_of(draft->host) & (RBI_GONE | RBI_UNSET));
    draft->record = rbi_record(has_left ? rbi_owner(RBI_OWN_MAP, draft->host) : partner);
    draft->address = draft->host + draft->record->delta;
    rbi_find_draft_path(draft, draft->host);
    char spelled[RBI_PATH_MAX];
    char *source = rbi_source_for_fix(draft->path.element, draft->fault->access.caller);
    if (draft->path.found && rbi_respell(draft->path.element, source, spelled))
        memcpy(draft->path.element, spelled, RBI_PATH_MAX);
    free(source);
}

static const char *verb_for(bool is_store)
{
    return is_store ? "wrote" : "read";
}

void rbi_say_did(struct rbi_draft *draft, bool is_store)
{
    draft->store_verb = is_store ? draft->message->length : 0;
    SAY("%s ", verb_for(is_store));
}

void rbi_say_access(struct rbi_draft *draft)
{
    SAY("%s: %s ", rbi_own_place(draft->fault->access.caller).text, draft->who);
    rbi_say_did(draft, draft->fault->access.flags & RBI_STORE);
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
    rbi_call_site site = *RBI_SHADOW(allocator, object.extent.start, RBI_BLOCK_GRAIN);
    struct rbi_place place = rbi_place_of_allocation(site);
    char name[RBI_PATH_MAX];
    rbi_spell_symbol(object.name ? object.name : "", name);
    if (object.storage == RBI_ACC_HEAP && place.is_own)
        rbi_say(message, "was allocated at %s", place.text);
    else if (object.storage == RBI_ACC_HEAP)
        rbi_say(message, "is on the heap");
    else if (object.storage == RBI_ACC_LITERAL)
        rbi_say(message, "is a constant");
    else
        rbi_say(message, "is the %s variable %s", kinds[object.storage], name);
}

void rbi_say_origins(const struct rbi_draft *draft)
{
    const struct rbi_record *record = draft->record;
    if (record->allocated)
        SAY("\n  it was allocated at %s",
            rbi_place_of(rbi_call_site_address(record->allocated)).text);
    if (!record->device)
        return;
    if (rbi_acc_find_declared(draft->host, NULL)) {
        SAY("\n  it is in a declare directive, so the device has a copy of its own");
        return;
    }
    struct rbi_acc_object object;
    uintptr_t start =
        draft->path.found && !draft->path.is_pointer ? draft->path.block.start : draft->host;
    if (rbi_acc_locate(rbi_acc_scope(), start, &object) && object.storage == RBI_ACC_HEAP)
        rbi_say_allocation(draft->message, start, "its block");
    SAY("\n  it was put on the device%s%s at %s", record->entered.text ? " with " : "",
        record->entered.text ? record->entered.text : "", AT(&record->entered));
}

const void *rbi_writer_of(uintptr_t written)
{
    return rbi_call_site_address(*RBI_SHADOW(writer, written, RBI_WRITER_GRAIN));
}

void rbi_say_writer(const struct rbi_draft *draft, const char *who, uintptr_t written)
{
    struct rbi_place place = rbi_place_with_callers(rbi_writer_of(written));
    if (place.is_own)
        SAY("\n  %s wrote it at %s", who, place.text);
}

const char *rbi_queue_words(int queue, char words[32])
{
    (void)snprintf(words, 32, queue < 0 ? "the default queue" : "queue %d", queue);
    return words;
}

void rbi_say_wait(const struct rbi_draft *draft, int queue, const char *before)
{
    if (queue < 0)
        SAY("\n  fix: put #pragma acc wait before %s", before);
    else
        SAY("\n  fix: put #pragma acc wait(%d) before %s", queue, before);
}

void rbi_say_shape(const struct rbi_draft *draft, ptrdiff_t first)
{
    char member[RBI_PATH_MAX];
    const char *index = rbi_last_member(draft->path.pointer, member);
    SAY("#pragma acc shape(%s", member);
    for (; (index = strchr(index, '[')); index++)
        SAY("[0:rows]");
    SAY("[%td:n])", first);
}

/* For a fix that has no way round such a member. */
static void say_if_private(const struct rbi_draft *draft)
{
    const char *fix = strstr(draft->message->text, "\n  fix: ");
    const char *member = rbi_private_part(draft->path.pointer, draft->fault->access.caller, NULL);
    const int length = member ? (int)strcspn(member, ".-[") : 0;
    if (fix && member && strstr(fix, draft->path.pointer))
        SAY("\n  %.*s is private, so that goes in a method of its class, as this->%.*s", length,
            member, length, member);
}

void rbi_explain(const struct rbi_fault *fault, struct rbi_message *message,
                 struct rbi_message *as_load)
{
    static void (*const tellers[])(struct rbi_draft *) = {
        [RBI_FAULT_HOST_MEMORY] = rbi_tell_host_memory,
        [RBI_FAULT_DEVICE_MEMORY] = rbi_tell_device_memory,
        [RBI_FAULT_OUTSIDE] = rbi_tell_outside,
        [RBI_FAULT_RELEASED] = rbi_tell_released,
        [RBI_FAULT_UNSET_ON_DEVICE] = rbi_tell_unset_on_device,
        [RBI_FAULT_UNSET_ON_HOST] = rbi_tell_unset_on_host,
        [RBI_FAULT_STALE_ON_DEVICE] = rbi_tell_stale_on_device,
        [RBI_FAULT_STALE_ON_HOST] = rbi_tell_stale_on_host,
        [RBI_FAULT_OVERWRITTEN] = rbi_tell_overwritten,
        [RBI_FAULT_EARLY_READ] = rbi_tell_early_read,
        [RBI_FAULT_EARLY_WRITE] = rbi_tell_early_write,
        [RBI_FAULT_OVERTAKEN] = rbi_tell_overtaken,
        [RBI_FAULT_RACE] = rbi_tell_race,
        [RBI_FAULT_QUEUE_RACE] = rbi_tell_queue_race};
    bool is_copy = fault->kind == RBI_FAULT_OUTSIDE || fault->kind == RBI_FAULT_RELEASED;
    struct rbi_message body = {0};
    struct rbi_draft draft = {.fault = fault,
                              .message = &body,
                              .who = rbi_checked.kernel ? "a kernel"
                                     : is_copy          ? "acc_memcpy"
                                                        : "the host"};
    tellers[fault->kind](&draft);
    say_if_private(&draft);
    const struct rbi_place callers = rbi_callers_of(
        fault->kind == RBI_FAULT_OVERTAKEN ? fault->reader_caller : fault->access.caller);
    const int headline = (int)strcspn(body.text, "\n");
    rbi_say(message, "%.*s%s%s%s", headline, body.text, *callers.text ? "\n  " : "", callers.text,
            body.text + headline);
    if (draft.store_verb)
        rbi_say(as_load, "%.*s%s%s", (int)draft.store_verb, body.text, verb_for(false),
                body.text + draft.store_verb + strlen(verb_for(true)));
}
