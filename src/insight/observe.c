/* Reads the settings, and serves them from the engine's verbs and at the end of the program. */
#include "insight/parts.h"

#include "core/hash.h"
#include "core/settings.h"
#include "core/team.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { MOST_PICTURES = 32 }; /* more would not be readable */

static struct {
    bool any, times, spans, verify;
    const char *table, *graph;
} wanted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_uint_least64_t occasions;
static _Thread_local uint64_t occasion;
static _Thread_local bool in_ending;

/* A wrapped directive is over only when the next begins, and some failed verbs are retried. */
static _Thread_local struct {
    rootball_device *device;
    struct rbi_origin line;
    bool failed;
} due;

/* ---- ROOTBALL_TABLE ---- */

/* A file is meant by its whole path, or by the end of it. */
static bool names_line(const char *word, size_t length, const struct rbi_origin *origin)
{
    const char *colon = memrchr(word, ':', length);
    if (!colon || !origin->file || strtol(colon + 1, NULL, 10) != origin->line)
        return false;
    size_t given = (size_t)(colon - word), whole = strlen(origin->file);
    return given <= whole && strncmp(origin->file + whole - given, word, given) == 0 &&
           (given == whole || origin->file[whole - given - 1] == '/');
}

static bool is_word(const char *word, size_t length, const char *which)
{
    return length == strlen(which) && strncmp(word, which, length) == 0;
}

#define EACH_WORD(word, length, list)                                                              \
    for (const char *word = (list); (length = strcspn(word, ",")) || *word;                        \
         word += length + !!word[length])

static bool table_wanted(const char *event, const struct rbi_origin *origin)
{
    size_t length;
    EACH_WORD(word, length, wanted.table)
    {
        if (event ? is_word(word, length, event) : names_line(word, length, origin))
            return true;
    }
    return false;
}

static void check_table_setting(void)
{
    size_t length;
    EACH_WORD(word, length, wanted.table)
    {
        const char *colon = memrchr(word, ':', length);
        size_t digits = colon ? strspn(colon + 1, "0123456789") : 0;
        if (!is_word(word, length, "exit") && !is_word(word, length, "error") &&
            (!digits || colon + 1 + digits != word + length))
            rbi_log(ROOTBALL_SEVERITY_WARNING,
                    "ROOTBALL_TABLE: \"%.*s\" is not exit, error or FILE:LINE", (int)length, word);
    }
}

static void log_tables(const char *when)
{
    for (rootball_device *device = rbi_device_next(NULL); device; device = rbi_device_next(device))
        if (rbi_table_is_free(device))
            rbi_log_table(device, when);
}

static void log_due_table(void)
{
    if (!due.device)
        return;
    rbi_text when = {0};
    rbi_text_add(&when, " after %s:%d", due.line.file, due.line.line);
    rbi_log_table(due.device, rbi_text_string(&when));
    RBI_RELEASE(when);
    due.device = NULL;
}

static void note_line(rootball_device *device, const struct rbi_origin *origin)
{
    if (table_wanted(NULL, origin)) {
        due.device = device;
        due.line = *origin;
    }
}

void rbi_insight_failed(void)
{
    due.failed = false;
    if (wanted.any && table_wanted("error", NULL))
        log_tables(" at the error");
}

/* ---- ROOTBALL_GRAPH ---- */

/* A structure's newest picture replaces its older one. The file is whole after each. */
void rbi_insight_draw(rootball_device *device, const struct rbi_request *request)
{
    static pthread_mutex_t drawing = PTHREAD_MUTEX_INITIALIZER;
    static struct rbi_map lines_seen;
    static struct rbi_request roots[MOST_PICTURES];
    static rbi_text bodies[MOST_PICTURES];
    static size_t count;
    if (!wanted.any || !*wanted.graph || !request->shape || request->shape == rootball_plain)
        return;
    const struct rbi_origin *origin = &request->origin;
    pthread_mutex_lock(&drawing);
    uintptr_t *seen = rbi_map_put(&lines_seen, (uintptr_t)origin->text | !origin->text,
                                  (uintptr_t)origin->file + (uintptr_t)origin->line);
    size_t number = 0;
    while (number < count &&
           (roots[number].host != request->host || roots[number].size != request->size))
        number++;
    rbi_text body = {0};
    if (seen && !(*seen)++ && number < MOST_PICTURES &&
        !rbi_conclude(rbi_draw_structure(device, request, number, &body), origin)) {
        RBI_RELEASE(bodies[number]);
        bodies[number] = body;
        roots[number] = *request;
        count += number == count;
        FILE *file = rbi_open_output("ROOTBALL_GRAPH", wanted.graph);
        if (file) {
            rbi_write_picture(file, bodies, count);
            rbi_close_output("ROOTBALL_GRAPH", file);
        }
    }
    pthread_mutex_unlock(&drawing);
}

/* ---- ROOTBALL_VERIFY, for the library ---- */

/* The library sees no launches, so it looks whenever a call has changed what is on the device. */
static bool verify_entry(const struct rbi_entry *entry, void *context)
{
    const struct rbi_deed *deed = context;
    const struct rbi_request *request = &entry->request;
    if (request->shape && request->shape != rootball_plain && !(request->flags & RBI_WRAPPED) &&
        rbi_verify(deed->device, request) == ROOTBALL_ERROR_POINTERS)
        rbi_log(ROOTBALL_SEVERITY_WARNING, "%s:%d: %s", deed->origin.file, deed->origin.line,
                rootball_last_error());
    return true;
}

static void verify_around(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_deed deed = {.device = device, .origin = request->origin};
    if (wanted.verify && !(request->flags & RBI_WRAPPED) && request->origin.file)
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
    if (wanted.spans)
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
               : outcome->only_counted && in_ending && (request->flags & RBI_WRAPPED);
}

static void finished(rootball_device *device, const struct rbi_request *request,
                     const struct rbi_outcome *outcome)
{
    bool wrapped = request->flags & RBI_WRAPPED;
    if (!wanted.any)
        return;
    due.failed = outcome->status != ROOTBALL_OK;
    if (due.failed && !wrapped)
        rbi_insight_failed();
    if (outcome->status)
        return;
    if (!is_only_a_look(request, outcome))
        record(&(struct rbi_deed){device, request->origin, action_of(request, outcome->verb),
                                  wrapped && occasion ? occasion : ++occasions, outcome->began,
                                  outcome->ended, outcome->blocks, outcome->bytes, request->host,
                                  outcome->digest});
    if (!wrapped || !in_ending)
        note_line(device, &request->origin);
    if (!wrapped)
        log_due_table();
    if (outcome->verb == RBI_VERB_ENTER && !outcome->only_counted)
        rbi_insight_draw(device, request);
    if (outcome->verb != RBI_VERB_EXIT && !outcome->only_counted)
        verify_around(device, request);
}

/* A kernel may have spoilt pointers, which a copy to the host would then bring along. */
static void starting(rootball_device *device, const struct rbi_request *request, enum rbi_verb verb)
{
    if (wanted.any && verb == RBI_VERB_EXIT && (request->flags & RBI_COPY))
        verify_around(device, request);
}

uint64_t rbi_insight_now(void)
{
    return rbi_now();
}

void rbi_insight_directive(bool ending)
{
    log_due_table();
    occasion = ++occasions;
    in_ending = ending;
}

void rbi_insight_launching(rootball_device *device, const struct rbi_origin *origin)
{
    note_line(device, origin);
    log_due_table();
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
    wanted.any = wanted.spans = false;
    pthread_mutex_init(&lock, NULL);
}

static void start(void)
{
    const char *trace = rbi_setting_text(RBI_SETTING_TRACE);
    wanted.times = rbi_setting_number(RBI_SETTING_TIMES);
    wanted.verify = rbi_setting_number(RBI_SETTING_VERIFY);
    wanted.table = rbi_setting_text(RBI_SETTING_TABLE);
    wanted.graph = rbi_setting_text(RBI_SETTING_GRAPH);
    wanted.spans = wanted.times || *trace;
    wanted.any = wanted.spans || wanted.verify || *wanted.table || *wanted.graph;
    if (!wanted.any)
        return;
    check_table_setting();
    if (*trace)
        rbi_timeline_open(trace);
    pthread_atfork(NULL, NULL, stop_in_child);
    rbi_observe(&(struct rbi_observer){
        .starting = starting, .finished = finished, .wants_digests = wanted.times});
}

bool rbi_insight_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return wanted.any;
}

/* Settings are read at first use, and a program may set others before that, so look first. */
__attribute__((constructor)) static void start_if_asked(void)
{
    static const enum rbi_setting own[] = {RBI_SETTING_VERIFY, RBI_SETTING_TIMES, RBI_SETTING_TRACE,
                                           RBI_SETTING_TABLE, RBI_SETTING_GRAPH};
    for (size_t i = 0; i < sizeof own / sizeof *own; i++)
        if (getenv(rbi_setting_row(own[i])->name))
            rbi_insight_start();
}

__attribute__((destructor)) static void finish(void)
{
    if (!wanted.any)
        return;
    log_due_table();
    if (due.failed)
        rbi_insight_failed();
    if (table_wanted("exit", NULL))
        log_tables(" at exit");
    pthread_mutex_lock(&lock);
    rbi_times_close();
    if (wanted.times)
        rbi_times_log();
    rbi_timeline_close();
    wanted.spans = false;
    pthread_mutex_unlock(&lock);
}
