/* Clauses against allocations: too large, or about data that has been freed or has left its scope.
 *
 * Freeing named data is no fault yet, since a delete may follow. Its bytes are marked, and the
 * verdict comes with a transfer or with the end of the program. */
#include "check/twins.h"

#include "check/names.h"
#include "device/devices.h"

#include <execinfo.h>

enum {
    DEATHS = 4096, /* a slot that is taken again costs a later report only the line of the free */
    DEATH_FRAMES = 12
};

struct death {
    uintptr_t host; /* where an entry starts */
    const void *caller;
    void *frames[DEATH_FRAMES];
    uint64_t verbs_before;
    bool is_local;
};

struct clause {
    rootball_device *device;
    const struct rbi_request *request;
    enum rbi_verb verb;
    struct rbi_acc_object object;
    struct rbi_extent bytes;
    struct rbi_entry entry;
};

static struct death deaths[DEATHS];
static _Atomic uint64_t verb_count;
static _Thread_local struct clause too_long; /* a carried block, until the verb has ended */

static struct death *death_of(uintptr_t host)
{
    return &deaths[(host * UINT64_C(0x9e3779b97f4a7c15) >> 32) % DEATHS];
}

/* ---- The heap and the stack ---- */

void rbi_lifetime_allocated(const void *block, size_t size, const void *caller)
{
    if (rbi_checked.own_work)
        return;
    *RBI_SHADOW(allocator, (uintptr_t)block, RBI_BLOCK_GRAIN) = rbi_site_for(caller);
    if (rbi_checked.kernel)
        rbi_change_state((uintptr_t)block, size, UINT8_MAX, RBI_LIVE);
}

static void note_deaths(uintptr_t start, size_t size, const void *caller)
{
    struct death death = {.caller = caller, .verbs_before = verb_count, .is_local = !caller};
    for (size_t at = 0; (at += rbi_first_unlike(start + at, size - at, RBI_ROOT, 0)) < size; at++) {
        if (rbi_state_of(start + at) & RBI_FREED)
            continue;
        if (!death.host) {
            rbi_checked.own_work++;
            backtrace(death.frames, DEATH_FRAMES);
            death.caller = caller ? caller : rbi_program_caller();
            rbi_checked.own_work--;
        }
        death.host = start + at;
        *death_of(death.host) = death;
    }
}

static void end_life(uintptr_t start, size_t size, const void *caller)
{
    enum { OF_NO_TWIN = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_SYNCED | RBI_GONE | RBI_PENDING };
    bool any_twin = false;
    for (uint32_t map = 1; map < rbi_map_count() && !any_twin; map++) {
        size_t same = size;
        any_twin = rbi_owner_of_run(map, start, &same) || same < size;
    }
    if (rbi_first_unlike(start, size, UINT8_MAX, 0) == size && !any_twin)
        return;
    note_deaths(start, size, caller);
    rbi_change_state(start, size, OF_NO_TWIN, 0);
    for (uint32_t map = 1; map < rbi_map_count(); map++)
        for (size_t at = 0, step; at < size; at += step) {
            step = size - at;
            if (rbi_owner_of_run(map, start + at, &step))
                rbi_change_state(start + at, step, 0, RBI_FREED);
        }
}

void rbi_lifetime_freeing(const void *block, size_t size, const void *caller)
{
    if (!rbi_checked.own_work && size)
        end_life((uintptr_t)block, size, caller);
}

void rbi_lifetime_leaving_scope(const struct rbi_acc_object *local)
{
    if (local->extent.size)
        end_life(local->extent.start, local->extent.size, NULL);
}

/* ---- Clauses that are too large ---- */

static void word_too_large(struct rbi_message *message, const void *context)
{
    const struct clause *clause = context;
    const struct rbi_request *request = clause->request;
    const struct rbi_extent *room = &clause->object.extent;
    struct rbi_name name = {.first = request->first, .count = request->count};
    struct rbi_extent bytes = clause->bytes;
    if (bytes.start != (uintptr_t)request->host)
        rbi_find_name(&(struct rbi_query){bytes.start, bytes.start, SIZE_MAX, NULL, false}, &name);
    if (name.found)
        bytes = name.block;
    const char *text = name.found ? name.pointer : request->origin.text;
    size_t element = name.count ? RBI_MAX(bytes.size / (size_t)name.count, 1) : 1;
    rbi_say(message, "%s: ", rbi_place_of_origin(&request->origin).text);
    if (element > 1 && !(request->scalar && !name.found))
        rbi_say(message, "%s[%td:%td] is %zu bytes", text, name.first, name.count, bytes.size);
    else
        rbi_say(message, "%zu bytes of %s are asked for", bytes.size, text);
    if (bytes.start < room->start)
        rbi_say(message, ", from %zu before the start of its allocation",
                room->start - bytes.start);
    else
        rbi_say(message, ", %zu more than its allocation has",
                bytes.start + bytes.size - room->start - room->size);
    rbi_say_allocation(message, room->start, "the block");
    if (element == 1 && room->size >= sizeof(void *) &&
        rbi_acc_locate(NULL, *(const uintptr_t *)room->start, &(struct rbi_acc_object){0}))
        rbi_say(message,
                "\n  it holds pointers: their rows are not part of it\n"
                "  fix: copy a table with its rows, as in copyin(%s[0:rows][0:columns])",
                text);
    else
        rbi_say(
            message,
            "\n  fix: a section is [first:count], not [first:last]%s; this one has room for %zu",
            element == 1 ? ", and a routine takes bytes" : ", in elements",
            (room->start + room->size - RBI_MAX(bytes.start, room->start)) / element);
}

static bool is_too_large(struct clause *clause)
{
    const struct rbi_request *request = clause->request;
    const struct rbi_extent *room = &clause->object.extent, *bytes = &clause->bytes;
    uintptr_t base = bytes->start - (uintptr_t)request->first * request->size;
    if (request->first < 0 && rbi_acc_locate(request->scope, base, &clause->object) &&
        room->start == base && clause->object.storage == RBI_ACC_HEAP)
        return true;
    if (request->first > 0 && rbi_acc_locate(request->scope, base, &clause->object) &&
        room->start == base && clause->object.storage == RBI_ACC_HEAP &&
        bytes->start == base + room->size)
        return true;
    return rbi_acc_locate(request->scope, bytes->start, &clause->object) &&
           clause->object.storage != RBI_ACC_LITERAL && bytes->start - room->start < room->size &&
           bytes->size > room->start + room->size - bytes->start;
}

void rbi_lifetime_check_block(const struct rbi_bytes *bytes)
{
    struct rbi_acc_object object;
    if (!too_long.bytes.size && rbi_acc_locate(NULL, bytes->host, &object) &&
        object.storage == RBI_ACC_HEAP && bytes->host - object.extent.start < object.extent.size &&
        bytes->host + bytes->size > object.extent.start + object.extent.size)
        too_long = (struct clause){.object = object, .bytes = {bytes->host, bytes->size}};
}

void rbi_lifetime_after_verb(rootball_device *device, const struct rbi_request *request)
{
    if (!too_long.bytes.size)
        return;
    too_long.device = device;
    too_long.request = request;
    rbi_report_worded(word_too_large, &too_long);
    rbi_stop_program();
}

/* ---- Dead data ---- */

/* Returns where the program's own code ended its life. */
static struct rbi_place place_of_death(const struct death *death, bool *by_destructor)
{
    struct rbi_place place = rbi_place_of(death->caller);
    size_t at = 0;
    *by_destructor = place.in_system_code;
    while (at < DEATH_FRAMES && death->frames[at] != death->caller)
        at++;
    while (!place.is_own && ++at < DEATH_FRAMES && death->frames[at])
        place = rbi_place_of(death->frames[at]);
    return place;
}

static const struct death *find_death(const struct rbi_entry *entry)
{
    const struct death *death = death_of((uintptr_t)entry->request.host);
    return death->host == (uintptr_t)entry->request.host ? death : NULL;
}

static void say_death(struct rbi_message *message, const struct death *death)
{
    bool by_destructor;
    if (!death)
        rbi_say(message, "was freed");
    else
        rbi_say(message, "%s at %s", death->is_local ? "went out of scope" : "was freed",
                place_of_death(death, &by_destructor).text);
}

static void word_dead_transfer(struct rbi_message *message, const void *context)
{
    const struct clause *clause = context;
    const struct rbi_origin *origin = &clause->request->origin,
                            *entered = &clause->entry.request.origin;
    rbi_say(message, "%s: cannot %s %s: its memory ", rbi_place_of_origin(origin).text,
            clause->verb == RBI_VERB_UPDATE_DEVICE ? "send" : "copy back", origin->text);
    say_death(message, find_death(&clause->entry));
    rbi_say(message,
            "\n  it was entered as %s at %s, and is still on the device\n"
            "  fix: take data off the device, with exit data, before its memory goes",
            entered->text, rbi_place_of_origin(entered).text);
}

static bool take_dead_entry(const struct rbi_entry *entry, void *context)
{
    struct clause *clause = context;
    if (rbi_state_of((uintptr_t)entry->request.host) & RBI_FREED)
        clause->entry = *entry;
    return !clause->entry.request.host;
}

static bool transfers_dead_data(struct clause *clause)
{
    const struct rbi_request *request = clause->request;
    size_t size = clause->bytes.size + !clause->bytes.size;
    if (rbi_first_unlike(clause->bytes.start, size, RBI_FREED, 0) == size)
        return false;
    rbi_list_entries(clause->device, request->host, size, take_dead_entry, clause);
    const struct rbi_entry *entry = &clause->entry;
    if (!entry->request.host || clause->verb != RBI_VERB_EXIT)
        return entry->request.host;
    uint64_t own = request->flags & RBI_STRUCTURED ? entry->structured : entry->dynamic;
    return own == entry->structured + entry->dynamic &&
           (own == 1 || (request->flags & RBI_FINALIZE));
}

static void word_device_address(struct rbi_message *message, const void *context)
{
    const struct rbi_origin *origin = &((const struct clause *)context)->request->origin;
    rbi_say(message,
            "%s: %s is a device address, where a host address is due\n"
            "  fix: give kernels a device address with deviceptr(%s), and copy its data with "
            "acc_memcpy_to_device",
            rbi_place_of_origin(origin).text, origin->text, origin->text);
}

/* Each of these would go on to read or write memory that is not the data's. */
void rbi_lifetime_before_verb(rootball_device *device, const struct rbi_request *request,
                              enum rbi_verb verb)
{
    struct clause clause = {.device = device, .request = request, .verb = verb};
    verb_count++;
    if (verb >= RBI_VERB_ATTACH || request->count < 0 ||
        __builtin_mul_overflow((size_t)request->count, request->size, &clause.bytes.size) ||
        clause.bytes.size > rbi_sim_capacity())
        return;
    clause.bytes.start = (uintptr_t)request->host;
    bool enters = verb == RBI_VERB_ENTER && !(request->flags & (RBI_PRESENT | RBI_IF_PRESENT));
    bool transfers = verb > RBI_VERB_EXIT || (verb == RBI_VERB_EXIT && (request->flags & RBI_COPY));
    if (transfers && transfers_dead_data(&clause))
        rbi_report_worded(word_dead_transfer, &clause);
    else if (enters && clause.bytes.size && (request->flags & RBI_COPY) &&
             rbi_sim_contains(clause.bytes.start, 1))
        rbi_report_worded(word_device_address, &clause);
    else if ((enters || verb > RBI_VERB_EXIT) && clause.bytes.size && is_too_large(&clause))
        rbi_report_worded(word_too_large, &clause);
    else
        return;
    rbi_stop_program();
}

/* What main leaves to the end of the program is live data, though its scope ends and its
 * containers free their memory. */
static bool died_with_program(const struct death *death)
{
    bool by_destructor;
    struct rbi_place place = place_of_death(death, &by_destructor);
    return death->verbs_before == verb_count &&
           (((death->is_local || by_destructor) && place.in_main) || !place.is_own);
}

static void word_never_deleted(struct rbi_message *message, const void *context)
{
    const struct rbi_entry *entry = context;
    const struct rbi_origin *origin = &entry->request.origin;
    const struct death *death = find_death(entry);
    if (death && died_with_program(death))
        return;
    rbi_say(message, "%s: %s was entered here and never deleted, but it ",
            rbi_place_of_origin(origin).text, origin->text);
    say_death(message, death);
    rbi_say(message,
            "\n  whatever gets its memory next counts as present, with the old contents\n"
            "  fix: end each enter data or acc_copyin with an exit data, before the memory goes");
}

static bool report_if_dead(const struct rbi_entry *entry, void *unused)
{
    (void)unused;
    if (entry->dynamic && (rbi_state_of((uintptr_t)entry->request.host) & RBI_FREED))
        rbi_report_worded(word_never_deleted, entry);
    return true;
}

void rbi_lifetime_at_end(void)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = rbi_device_next(device))
        rbi_list_entries(device, NULL, SIZE_MAX, report_if_dead, NULL);
}
