/* Says each fault once, counts its repeats, and turns a successful exit into a failure.
 *
 * A repeat is recognised at once by its instruction and data. An unrolled loop has several
 * instructions for a line, so a new one is also compared by its first line, less the indices. */
#include "check/report.h"

#include "base/vector.h"
#include "check/pairs.h"
#include "check/paths.h"
#include "check/places.h"
#include "check/races.h"
#include "check/verbs.h"
#include "insight/insight.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uthash.h>

enum { MOST_PRINTED = 50 }; /* later faults are mostly the consequences of these */

struct report {
    UT_hash_handle hh;
    unsigned long long count;
    char headline[];
};

struct repeat {
    struct key {
        const void *callers[2], *data;
        uintptr_t kind;
    } key;
    struct report *report; /* NULL while it is postponed */
    unsigned long long postponed_count;
    UT_hash_handle hh;
};

struct postponed {
    struct repeat *repeat;
    struct rbi_fault fault;
    struct rbi_race race;
};

static _Thread_local RBI_VECTOR(struct postponed) postponed; /* in this thread's kernel */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct report *reports;
static struct repeat *repeats;
static pid_t process;

static void fold_addresses(char *text)
{
    for (char *at = text; (at = strstr(at, " 0x")); at++) {
        const char *rest = at + 3 + strspn(at + 3, "0123456789abcdef");
        memmove(at + 3, rest, strlen(rest) + 1);
    }
}

static struct report *new_report(const struct rbi_message *message)
{
    size_t length = strcspn(message->text, "\n");
    struct report *report = rbi_check_allocate(sizeof *report + length + 1);
    memcpy(report->headline, message->text, length);
    rbi_fold_path(report->headline);
    fold_addresses(report->headline);
    return report;
}

static struct report *find_report(const struct rbi_message *message)
{
    struct report *wanted = new_report(message), *known;
    HASH_FIND_STR(reports, wanted->headline, known);
    free(wanted);
    return known;
}

static struct report *publish(const struct rbi_message *message)
{
    struct report *known = find_report(message);
    if (known)
        return known;
    struct report *fresh = new_report(message);
    HASH_ADD_KEYPTR(hh, reports, fresh->headline, strlen(fresh->headline), fresh);
    if (HASH_COUNT(reports) <= MOST_PRINTED)
        rbi_log(ROOTBALL_SEVERITY_ERROR, "%s", message->text);
    if (HASH_COUNT(reports) == 1)
        rbi_insight_failed();
    return fresh;
}

/* The variable that entered the data tells apart the arrays that one function is called with. */
static struct key key_of(const struct rbi_fault *fault)
{
    uintptr_t address = fault->access.address;
    uint32_t record = rbi_host_record(address);
    bool is_stray = fault->kind == RBI_FAULT_HOST_MEMORY || fault->kind == RBI_FAULT_OUTSIDE;
    record = record ? record : rbi_owner(RBI_OWN_MAP, address);
    struct key key = {{fault->access.caller},
                      is_stray ? NULL : rbi_record(record)->entered.text,
                      fault->kind + ((uintptr_t)fault->reader.line << 8)};
    const struct rbi_race *race = fault->race;
    if (race && rbi_is_mended_at_loop(race)) {
        key.callers[0] = race->directive;
    } else if (race) { /* which is the same with its sides exchanged */
        const bool is_exchanged = (uintptr_t)race->first.caller > (uintptr_t)race->second.caller;
        key.callers[is_exchanged] = race->first.caller;
        key.callers[!is_exchanged] = race->second.caller;
    }
    return key;
}

/* The two halves of `a[i] += 1` are one fault. */
static struct report *explain(const struct rbi_fault *fault)
{
    struct rbi_message message = {0}, as_load = {0};
    rbi_explain(fault, &message, &as_load);
    struct report *load = as_load.length && !find_report(&message) ? find_report(&as_load) : NULL;
    return load ? load : publish(&message);
}

void rbi_report(const struct rbi_fault *fault)
{
    struct key key = key_of(fault);
    struct repeat *repeat;
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, repeats, &key, sizeof key, repeat);
    if (!repeat) {
        repeat = rbi_check_allocate(sizeof *repeat);
        *repeat = (struct repeat){.key = key};
        HASH_ADD(hh, repeats, key, sizeof key, repeat);
        if (!fault->race || !rbi_may_take_clause(fault->race))
            repeat->report = explain(fault);
        else if (!RBI_PUSH(postponed, ((struct postponed){repeat, *fault, *fault->race})))
            rbi_check_run_out();
    }
    ++*(repeat->report ? &repeat->report->count : &repeat->postponed_count);
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
}

static void publish_postponed(bool has_kernel_ended)
{
    if (!postponed.count)
        return;
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < postponed.count; i++) {
        struct postponed *each = &postponed.items[i];
        each->race.has_kernel_ended = has_kernel_ended;
        each->fault.race = &each->race;
        each->repeat->report = explain(&each->fault);
        each->repeat->report->count += each->repeat->postponed_count;
    }
    postponed.count = 0;
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
}

void rbi_report_postponed(void)
{
    publish_postponed(true);
}

void rbi_report_worded(void (*word)(struct rbi_message *message, const void *context),
                       const void *context)
{
    struct rbi_message message = {0};
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    word(&message, context);
    if (message.length)
        publish(&message)->count++;
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
}

struct rbi_origin rbi_origin_of(const void *return_address)
{
    struct rbi_origin origin = {.line = -1};
    rbi_checked.own_work++;
    pthread_mutex_lock(&lock);
    const struct rbi_place place = rbi_place_of(return_address);
    const char *colon = place.is_own ? strrchr(place.text, ':') : NULL;
    if (colon)
        origin = (struct rbi_origin){NULL, strndup(place.text, (size_t)(colon - place.text)),
                                     (int)strtol(colon + 1, NULL, 10)};
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
    return origin;
}

/* Up to the explanation that follows a second colon. */
static int brief_length(const char *headline)
{
    const char *first = strstr(headline, ": "), *second = first ? strstr(first + 1, ": ") : NULL;
    return (int)(second ? (size_t)(second - headline) : strlen(headline));
}

/* A forked child has its parent's reports, which are the parent's to conclude. */
bool rbi_conclude_check(void)
{
    static atomic_bool concluded;
    if (getpid() != process)
        return false;
    if (atomic_exchange(&concluded, true))
        return reports;
    publish_postponed(false);
    rbi_checked.own_work++;
    if (rbi_checked.own_work == 1 && !rbi_checked.verbs && !rbi_checked.kernel)
        rbi_lifetime_at_end();
    pthread_mutex_lock(&lock);
    unsigned count = HASH_COUNT(reports), listed = 0;
    struct rbi_message message = {0};
    for (const struct report *each = reports; each && listed++ < MOST_PRINTED; each = each->hh.next)
        if (each->count > 1)
            rbi_say(&message, "\n  %llu times: %.*s", each->count, brief_length(each->headline),
                    each->headline);
    if (count > MOST_PRINTED)
        rbi_say(&message, "\n  only the first %d were printed", MOST_PRINTED);
    if (count)
        rbi_log(ROOTBALL_SEVERITY_NOTE, "--check found %u error%s%s", count, count > 1 ? "s" : "",
                message.text);
    pthread_mutex_unlock(&lock);
    rbi_checked.own_work--;
    return count;
}

void rbi_stop_program(void)
{
    rbi_checked.own_work++;
    rbi_conclude_check();
    rbi_log(ROOTBALL_SEVERITY_NOTE, "the program cannot go on after that");
    (void)fflush(NULL);
    _exit(EXIT_FAILURE);
}

/* Registered before the program starts, so it runs after the program's handlers and destructors. */
static void at_end(int status, void *unused)
{
    (void)unused;
    if (rbi_conclude_check() && status == EXIT_SUCCESS) {
        (void)fflush(NULL);
        _exit(EXIT_FAILURE);
    }
}

__attribute__((constructor)) static void start(void)
{
    process = getpid();
    (void)on_exit(at_end, NULL);
}
