/* Reads the settings, and serves them from the engine's verbs and at the end of the program. */
#include "insight/parts.h"

#include "base/settings.h"
#include "base/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

struct rbi_wanted rbi_wanted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint_least64_t occasions;
static _Thread_local uint64_t occasion;
static _Thread_local bool in_ending;

/* ---- ROOTBALL_VERIFY, for the library ---- */

/* The library sees no launches, so it looks whenever a call has changed what is on the device. */
static bool verify_entry(const struct rbi_entry *entry, void *context)
{
    const struct rbi_deed *deed = context;
    const struct rbi_request *request = &entry->request;
    if (request->shape && request->shape != rootball_plain && !(request->flags & RBI_DIRECTIVE) &&
        rbi_verify(deed->device, request) == ROOTBALL_ERROR_POINTERS)
        rbi_log(ROOTBALL_SEVERITY_WARNING, "%s:%d: %s", deed->origin.file, deed->origin.line,
                rbi_cause());
    return true;
}

static void verify_around(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_deed deed = {.device = device, .origin = request->origin};
    if (rbi_wanted.verify && !(request->flags & RBI_DIRECTIVE) && request->origin.file)
        rbi_list_entries(device, request->host, 1, verify_entry, &deed);
}

/* ---- Events ---- */

static const char *action_of(const struct rbi_request *request, enum rbi_verb verb)
{
    bool copies = request->flags & RBI_COPY;
    switch (verb) {
    case RBI_VERB_ENTER:
        return request->flags & (RBI_PRESENT | RBI_IF_PRESENT) ? "present"
               : copies                                        ? "copyin"
                                                               : "create";
    case RBI_VERB_EXIT:
        return copies ? "copyout" : "delete";
    case RBI_VERB_UPDATE_DEVICE:
        return request->flags & RBI_LINKS_ONLY ? "update pointers" : "update device";
    case RBI_VERB_UPDATE_SELF:
        return "update self";
    default:
        return verb == RBI_VERB_ATTACH ? "attach" : "detach";
    }
}

static void record(const struct rbi_deed *deed)
{
    pthread_mutex_lock(&lock);
    if (rbi_wanted.spans)
        rbi_times_add(deed);
    pthread_mutex_unlock(&lock);
}

/* Finding data present, and the end of that at the end of a region, are not worth a row. */
static bool is_only_a_look(const struct rbi_request *request, const struct rbi_outcome *outcome)
{
    if (outcome->bytes)
        return false;
    return outcome->verb == RBI_VERB_ENTER ? request->flags & (RBI_PRESENT | RBI_IF_PRESENT)
           : outcome->verb >= RBI_VERB_ATTACH
               ? outcome->only_counted
               : outcome->only_counted && in_ending && (request->flags & RBI_DIRECTIVE);
}

static void finished(rootball_device *device, const struct rbi_request *request,
                     const struct rbi_outcome *outcome)
{
    bool wrapped = request->flags & RBI_DIRECTIVE;
    if (!rbi_wanted.any)
        return;
    rbi_note_failure(outcome->status != ROOTBALL_OK);
    if (outcome->status && !wrapped)
        rbi_insight_failed();
    if (outcome->status)
        return;
    if (rbi_wanted.transfers && outcome->bytes)
        rbi_log(ROOTBALL_SEVERITY_NOTE, "%s:%d: %s %s on %s: %s",
                request->origin.file ? request->origin.file : "?", request->origin.line,
                action_of(request, outcome->verb), request->origin.text ? request->origin.text : "",
                rootball_device_name(device), rbi_size_words(outcome->bytes).text);
    if (!is_only_a_look(request, outcome))
        record(&(struct rbi_deed){device, request->origin, action_of(request, outcome->verb),
                                  wrapped && occasion ? occasion : ++occasions, outcome->began,
                                  outcome->ended, outcome->blocks, outcome->bytes, request->host,
                                  outcome->digest,
                                  rbi_note_send(device, request, outcome->digest)});
    if (!wrapped || !in_ending)
        rbi_note_line(device, &request->origin);
    if (!wrapped)
        rbi_log_due_table();
    if (outcome->verb == RBI_VERB_ENTER && !outcome->only_counted)
        rbi_insight_draw(device, request);
    if (outcome->verb != RBI_VERB_EXIT && !outcome->only_counted)
        verify_around(device, request);
}

/* A kernel may have spoilt pointers, which a copy to the host would then bring along. */
static void starting(rootball_device *device, const struct rbi_request *request, enum rbi_verb verb)
{
    if (rbi_wanted.any && verb == RBI_VERB_EXIT && (request->flags & RBI_COPY))
        verify_around(device, request);
    if (rbi_wanted.any && rbi_wanted.times &&
        (verb == RBI_VERB_EXIT || verb == RBI_VERB_UPDATE_DEVICE))
        rbi_look_for_change(device, request);
}

uint64_t rbi_insight_now(void)
{
    return rbi_now();
}

void rbi_insight_directive(bool ending)
{
    rbi_log_due_table();
    occasion = ++occasions;
    in_ending = ending;
}

void rbi_insight_launching(rootball_device *device, const struct rbi_origin *origin)
{
    rbi_note_line(device, origin);
    rbi_log_due_table();
}

void rbi_insight_kernel(rootball_device *device, const struct rbi_origin *origin, uint64_t began,
                        uint64_t ended)
{
    record(&(struct rbi_deed){.device = device,
                              .origin = *origin,
                              .action = "kernel",
                              .occasion = ++occasions,
                              .began = began,
                              .ended = ended});
}

/* ---- Start and end ---- */

/* A forked child must not repeat its parent's table, nor write to its files. */
static void stop_in_child(void)
{
    rbi_wanted.any = rbi_wanted.spans = false;
    pthread_mutex_init(&lock, NULL);
}

static void start(void)
{
    const char *trace = rbi_setting_text(RBI_SETTING_TRACE);
    rbi_wanted.times = rbi_setting_number(RBI_SETTING_TIMES);
    rbi_wanted.verify = rbi_setting_number(RBI_SETTING_VERIFY);
    rbi_wanted.transfers = rbi_setting_number(RBI_SETTING_NOTIFY) & 2;
    rbi_wanted.table = rbi_setting_text(RBI_SETTING_TABLE);
    rbi_wanted.graph = rbi_setting_text(RBI_SETTING_GRAPH);
    rbi_wanted.spans = rbi_wanted.times || *trace;
    rbi_wanted.any = rbi_wanted.spans || rbi_wanted.transfers || rbi_wanted.verify ||
                     *rbi_wanted.table || *rbi_wanted.graph;
    if (!rbi_wanted.any)
        return;
    rbi_check_table_setting();
    if (*trace)
        rbi_timeline_open(trace);
    pthread_atfork(NULL, NULL, stop_in_child);
    rbi_observe(&(struct rbi_observer){
        .starting = starting, .finished = finished, .wants_digests = rbi_wanted.times});
}

bool rbi_insight_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return rbi_wanted.any;
}

/* Settings are read at first use, and a program may set others before that, so look first. */
__attribute__((constructor)) static void start_if_asked(void)
{
    static const enum rbi_setting own[] = {RBI_SETTING_VERIFY, RBI_SETTING_TIMES,
                                           RBI_SETTING_TRACE,  RBI_SETTING_TABLE,
                                           RBI_SETTING_GRAPH,  RBI_SETTING_NOTIFY};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (rbi_setting_given(own[i]))
            rbi_insight_start();
}

__attribute__((destructor)) static void finish(void)
{
    if (!rbi_wanted.any)
        return;
    rbi_log_last_tables();
    pthread_mutex_lock(&lock);
    rbi_times_close();
    if (rbi_wanted.times)
        rbi_times_log();
    rbi_timeline_close();
    rbi_wanted.spans = false;
    pthread_mutex_unlock(&lock);
}
