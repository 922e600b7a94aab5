/* Follows the engine and the wrapper's runtime: what moves where, and what the program asked. */
#include "check/verbs.h"

#include "base/loaded.h"
#include "check/overwritten.h"
#include "check/pairs.h"
#include "check/paths.h"
#include "check/places.h"
#include "check/queues.h"
#include "check/races.h"
#include "check/report.h"
#include "device/devices.h"
#include "halo/kernel.h"

#include <pthread.h>

enum { RECENT = 64 };

/* Something that a directive did to some bytes, kept for the sake of a later report. */
struct event {
    struct rbi_extent bytes;
    struct rbi_origin origin;
    enum rbi_verb verb;
    bool deep;
};

struct events {
    size_t count;
    struct event ring[RECENT];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct events idle_copies, translations;
static _Thread_local const struct rootball_acc_directive *current_directive;
static _Thread_local struct rbi_risks risks; /* of the running verb */

static void remember(struct events *events, struct event event)
{
    pthread_mutex_lock(&lock);
    events->ring[events->count++ % RECENT] = event;
    pthread_mutex_unlock(&lock);
}

static const struct event *recent(const struct events *events, size_t age)
{
    return age < RBI_MIN(events->count, RECENT) ? &events->ring[(events->count - 1 - age) % RECENT]
                                                : NULL;
}

/* Carried bytes lie outside the root, but their record has the root's name. */
bool rbi_find_idle_copy(uintptr_t host, enum rbi_verb verb, struct rbi_origin *origin)
{
    const struct rbi_origin *entered = &rbi_record(rbi_host_record(host))->entered;
    const struct event *event;
    pthread_mutex_lock(&lock);
    for (size_t age = 0; (event = recent(&idle_copies, age)); age++) {
        const struct rbi_origin *root = &rbi_record(rbi_host_record(event->bytes.start))->entered;
        if (event->verb == verb && (host - event->bytes.start < event->bytes.size ||
                                    (event->deep && entered->text && root->text == entered->text &&
                                     root->line == entered->line))) {
            *origin = event->origin;
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return event;
}

bool rbi_find_translation(uintptr_t address, struct rbi_origin *origin)
{
    const struct rbi_origin *entered = &rbi_record(rbi_owner(RBI_OWN_MAP, address))->entered;
    const struct event *event;
    uintptr_t nearest = UINTPTR_MAX;
    pthread_mutex_lock(&lock);
    for (size_t age = 0; (event = recent(&translations, age)); age++) {
        uintptr_t start = event->bytes.start;
        if (address - start < nearest &&
            rbi_record(rbi_owner(RBI_OWN_MAP, start))->entered.text == entered->text) {
            nearest = address - start;
            *origin = event->origin;
        }
    }
    pthread_mutex_unlock(&lock);
    return nearest != UINTPTR_MAX;
}

/* ---- The engine ---- */

static bool is_sim(const rootball_device *device)
{
    return rbi_device_memory(device).kind == RBI_MEMORY_SIM;
}

/* Nothing, for a verb that moves no data or a size that the engine will refuse. */
static struct rbi_extent extent_of(const struct rbi_request *request, enum rbi_verb verb)
{
    size_t size;
    if (verb >= RBI_VERB_ATTACH || request->count < 0 ||
        __builtin_mul_overflow((size_t)request->count, request->size, &size) ||
        size > rbi_sim_capacity())
        return (struct rbi_extent){0};
    return (struct rbi_extent){(uintptr_t)request->host, size};
}

static void starting(rootball_device *device, const struct rbi_request *request, enum rbi_verb verb)
{
    rbi_begin_exclusive(device); /* what changes until the verb has finished is put down to it */
    rbi_checked.own_work++;
    if (is_sim(device)) {
        struct rbi_extent bytes = extent_of(request, verb);
        rbi_lifetime_before_verb(device, request, verb, bytes);
        if (bytes.size)
            rbi_bounds_before_verb(request, verb, bytes);
        rbi_before_fetching_verb(&risks, device, request, verb);
    }
    if (!(request->flags & RBI_DIRECTIVE) && request->count)
        rbi_remember_request(device, request);
    rbi_checked.own_work--;
    rbi_checked.verbs++;
    rbi_checked.request = request;
    rbi_checked.updated = verb == RBI_VERB_UPDATE_DEVICE ? device : NULL;
}

static void on_bytes(rootball_device *device, const struct rbi_request *request,
                     const struct rbi_bytes *bytes)
{
    if (!rbi_sim_contains(bytes->address, bytes->size))
        return;
    struct rbi_origin origin = request ? request->origin : (struct rbi_origin){0};
    bool is_queued = rbi_checked.queued_fetch;
    rbi_checked.queued_fetch = false;
    rbi_checked.own_work++;
    if (bytes->event == RBI_PLACED)
        rbi_bounds_placed(bytes);
    if (bytes->event == RBI_PLACED || bytes->event == RBI_MOVED) {
        rbi_pairs_link(device, request, bytes);
    } else if (bytes->event == RBI_SENT) {
        if (request)
            rbi_before_send(&risks, bytes->address, bytes->size);
        rbi_pairs_sent(bytes->host, bytes->address, bytes->size);
    } else if (bytes->event == RBI_RELEASED) {
        rbi_pairs_unlink(device, request, bytes);
    } else if (!is_queued) {
        if (request && (request->flags & RBI_QUEUED))
            rbi_note_unwaited(bytes, request);
        risks.has_news |= rbi_note_results(bytes->address, bytes->size);
        rbi_pairs_received(bytes->host, bytes->address, bytes->size, origin);
        if (rbi_has_queued_work())
            rbi_note_fetch(bytes->address, bytes->size, &origin);
    }
    rbi_checked.own_work--;
}

static bool is_implicit(const struct rbi_request *request)
{
    const struct rootball_acc_directive *directive = current_directive;
    for (size_t i = 0; (request->flags & RBI_DIRECTIVE) && directive && i < directive->item_count;
         i++)
        if (directive->items[i].text == request->origin.text)
            return directive->items[i].clause == ROOTBALL_ACC_IMPLICIT;
    return false;
}

/* An entry that no event has told of is acc_map_data's, or a declare variable. */
static void note_entry(rootball_device *device, const struct rbi_request *request)
{
    uintptr_t host = (uintptr_t)request->host, address;
    size_t size = (size_t)request->count * request->size;
    if (!rbi_owner(rbi_map_of(device), host)) {
        if (rbi_find(device, request->host, size, 0, &address) != RBI_NAMED ||
            !rbi_sim_contains(address, size))
            return;
        rbi_pairs_adopt(device, request, address);
    }
    rbi_change_state(host, 1, 0, RBI_ROOT);
}

/* Carried bytes that the device has not changed are fetched with no event. */
static enum rbi_step note_fetched(struct rbi_edge *edge, void *device)
{
    const struct rbi_origin *origin = &rbi_checked.request->origin;
    uint32_t record = edge->size && !edge->input ? rbi_owner(rbi_map_of(device), edge->start) : 0;
    if (!record || !edge->parent)
        return record ? RBI_DESCEND : RBI_SKIP;
    if (rbi_state_of(edge->start) & RBI_ROOT)
        return RBI_SKIP;
    uintptr_t address = edge->start + rbi_record(record)->delta;
    size_t size = rbi_first_unlike(address, edge->size, RBI_LIVE, RBI_LIVE);
    if (rbi_has_queued_work())
        rbi_note_fetch(address, size, origin);
    if (rbi_first_unlike(address, size, RBI_CONTESTED, 0) < size)
        remember(&idle_copies,
                 (struct event){{edge->start, size}, *origin, RBI_VERB_UPDATE_SELF, false});
    return RBI_DESCEND;
}

static void note_outcome(rootball_device *device, const struct rbi_request *request,
                         const struct rbi_outcome *outcome)
{
    enum rbi_verb verb = outcome->verb;
    struct rbi_extent bytes = extent_of(request, verb);
    bool deep =
        request->shape && request->shape != rootball_plain && !(request->flags & RBI_SHALLOW);
    if (verb == RBI_VERB_ENTER && bytes.size && !(request->flags & (RBI_PRESENT | RBI_IF_PRESENT)))
        note_entry(device, request);
    if (verb <= RBI_VERB_EXIT && outcome->only_counted && (request->flags & RBI_COPY) &&
        !is_implicit(request))
        remember(
            &idle_copies,
            (struct event){{bytes.start, bytes.size + !bytes.size}, request->origin, verb, deep});
    if (verb == RBI_VERB_UPDATE_SELF && deep && (rbi_has_queued_work() || rbi_host_has_stored))
        rbi_trace(request, 0, note_fetched, device);
}

static void finished(rootball_device *device, const struct rbi_request *request,
                     const struct rbi_outcome *outcome)
{
    rbi_checked.own_work++;
    rbi_checked.failed = outcome->status != ROOTBALL_OK;
    if (!rbi_checked.failed && is_sim(device))
        note_outcome(device, request, outcome);
    rbi_after_copy(&risks, request->origin, outcome->verb == RBI_VERB_EXIT);
    rbi_bounds_after_verb(request);
    rbi_checked.request = NULL;
    rbi_checked.updated = NULL;
    rbi_checked.verbs--;
    rbi_checked.own_work--;
    rbi_end_exclusive(device);
}

/* ---- The wrapper's runtime ---- */

static void on_directive(rootball_device *device, const struct rootball_acc_directive *directive,
                         bool ending)
{
    current_directive = directive;
    for (size_t i = 0; !ending && i < directive->item_count; i++)
        rbi_remember_item(device, directive, &directive->items[i]);
}

static void launching(const struct rbi_acc_launch *launch)
{
    rbi_checked.launch = launch;
}

static void launched(const struct rbi_acc_launch *launch)
{
    (void)launch;
    rbi_checked.launch = NULL;
}

static void translated(rootball_device *device, const struct rbi_origin *origin, const void *host,
                       uintptr_t address)
{
    (void)device, (void)host;
    if (address)
        remember(&translations, (struct event){.bytes = {address, 1}, .origin = *origin});
}

void rbi_place_call(const void *caller, struct rbi_origin *origin)
{
    static struct rbi_origin known[UINT16_MAX + 1];
    static pthread_mutex_t known_lock = PTHREAD_MUTEX_INITIALIZER;
    const rbi_call_site site = rbi_call_site_for(caller);
    pthread_mutex_lock(&known_lock);
    if (site && !known[site].line)
        known[site] = rbi_origin_of(caller);
    origin->file = known[site].file;
    origin->line = known[site].file ? known[site].line : 0;
    pthread_mutex_unlock(&known_lock);
}

static void waited(rootball_device *device, int queue, int waiter)
{
    rbi_end_unwaited(device, queue, waiter);
    rbi_note_queue_wait(device, queue, waiter);
}

static void halo_wrote(uintptr_t address, size_t size)
{
    rbi_checked.own_work++;
    rbi_note_device_store(
        &(struct rbi_access){NULL, address, size, RBI_STORE, (const uint8_t *)address});
    rbi_checked.own_work--;
}

__attribute__((constructor)) static void start(void)
{
    static const struct rbi_acc_observer observer = {.directive = on_directive,
                                                     .launching = launching,
                                                     .launched = launched,
                                                     .translated = translated,
                                                     .waited = waited,
                                                     .place_call = rbi_place_call,
                                                     .allocated = rbi_lifetime_allocated,
                                                     .freeing = rbi_lifetime_freeing,
                                                     .leaving_scope = rbi_lifetime_leaving_scope};
    rbi_program_caller(); /* the first backtrace loads a library, which free's hook must not */
    rbi_observe(
        &(struct rbi_observer){.starting = starting, .finished = finished, .bytes = on_bytes});
    rbi_acc_observe(&observer);
    rbi_halo_watch(halo_wrote);
    if (rbi_program_imports((const char *const[]){"GOMP_target", NULL}))
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "this program has OpenMP target constructs, whose data --check does not follow");
}
