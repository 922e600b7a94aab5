/* Named data that has been freed, or has left its scope.
 *
 * Freeing named data is no fault yet, since a delete may follow. Its bytes are marked, and the
 * verdict comes with a transfer or with the end of the program. */
#include "check/pairs.h"
#include "check/paths.h"
#include "check/places.h"
#include "check/races.h"
#include "check/report.h"
#include "check/verbs.h"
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
    struct rbi_extent bytes;
    struct rbi_entry entry;
};

static struct death deaths[DEATHS];
static _Atomic uint64_t verb_count;

static struct death *death_of(uintptr_t host)
{
    return &deaths[(host * UINT64_C(0x9e3779b97f4a7c15) >> 32) % DEATHS];
}

/* ---- The heap and the stack ---- */

void rbi_lifetime_allocated(const void *block, size_t size, const void *caller)
{
    if (rbi_checked.own_work)
        return;
    *RBI_SHADOW(allocator, (uintptr_t)block, RBI_BLOCK_GRAIN) =
        rbi_checked.kernel ? rbi_call_site_for(caller) : rbi_call_site_of_allocation(caller);
    if (rbi_checked.kernel)
        rbi_change_state((uintptr_t)block, size, UINT8_MAX, RBI_LIVE);
    if (rbi_checked.seeks_races)
        rbi_forget_races((uintptr_t)block, size);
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
    enum { OF_NO_PARTNER = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_SYNCED | RBI_GONE | RBI_PENDING };
    bool any_partner = false;
    for (uint32_t map = 1; map < rbi_map_count() && !any_partner; map++) {
        size_t same = size;
        any_partner = rbi_owner_of_run(map, start, &same) || same < size;
    }
    if (rbi_first_unlike(start, size, UINT8_MAX, 0) == size && !any_partner)
        return;
    note_deaths(start, size, caller);
    rbi_change_state(start, size, OF_NO_PARTNER, 0);
    for (uint32_t map = 1; map < rbi_map_count(); map++)
        for (size_t at = 0, step; at < size; at += step) {
            step = size - at;
            if (rbi_owner_of_run(map, start + at, &step))
                rbi_change_state(start + at, step, 0, RBI_FREED);
        }
}

static _Atomic bool frees_in_kernel[UINT16_MAX + 1]; /* for each site */

/* Freed memory has no use for `allocator`, so that holds the site of a kernel's free. */
static void note_kernel_free(uintptr_t start, size_t size, const void *caller)
{
    const rbi_call_site site = rbi_call_site_for(caller);
    frees_in_kernel[site] = site;
    for (size_t at = 0; at < size; at += RBI_BLOCK_GRAIN)
        *RBI_SHADOW(allocator, start + at, RBI_BLOCK_GRAIN) = site;
}

const void *rbi_freeing_kernel(uintptr_t address)
{
    const rbi_call_site site = *RBI_SHADOW(allocator, address, RBI_BLOCK_GRAIN);
    struct rbi_acc_object object;
    const bool is_reused = rbi_acc_locate(NULL, address, &object) &&
                           address - object.extent.start < object.extent.size;
    return frees_in_kernel[site] && !is_reused ? rbi_call_site_address(site) : NULL;
}

void rbi_lifetime_freeing(const void *block, size_t size, const void *caller)
{
    if (!rbi_checked.own_work && rbi_checked.seeks_races)
        rbi_forget_races((uintptr_t)block, 0);
    if (!rbi_checked.own_work && rbi_checked.kernel)
        note_kernel_free((uintptr_t)block, size, caller);
    if (!rbi_checked.own_work && size)
        end_life((uintptr_t)block, size, caller);
}

void rbi_lifetime_leaving_scope(const struct rbi_acc_object *local)
{
    if (local->extent.size)
        end_life(local->extent.start, local->extent.size, NULL);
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

/* The transfer would read or write memory that is no longer the data's. */
void rbi_lifetime_before_verb(rootball_device *device, const struct rbi_request *request,
                              enum rbi_verb verb, struct rbi_extent bytes)
{
    struct clause clause = {.device = device, .request = request, .verb = verb, .bytes = bytes};
    bool transfers = verb > RBI_VERB_EXIT || (verb == RBI_VERB_EXIT && (request->flags & RBI_COPY));
    verb_count++;
    if (!bytes.start || !transfers || !transfers_dead_data(&clause))
        return;
    rbi_report_worded(word_dead_transfer, &clause);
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
