/* Kernels, as the wrapper's runtime sees them: their times, ROOTBALL_VERIFY, and the report when
 * one faults. That needs no setting, so each launch leaves a small note of its variables. After a
 * fault the device cannot be read, and the report comes from the table's record of what was sent.
 */
#include "insight/acc/findings.h"

#include "base/memory.h"
#include "base/settings.h"
#include "device/cuda_driver.h"
#include "runtime/hooks.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Different constructs that are remembered until their queue is waited for. */
enum { MOST_QUEUED = 8 };

/* Too large for every thread's own storage, so those that launch take it from the heap. */
struct history {
    struct rbi_note current, queued[MOST_QUEUED];
    size_t queued_count;
    uint64_t began;
};

static pthread_key_t history_key;
static _Thread_local struct history *own_history;

static struct history *history(void)
{
    if (!own_history && (own_history = calloc(1, sizeof *own_history)))
        pthread_setspecific(history_key, own_history);
    return own_history;
}

static void end_thread(void *memory)
{
    own_history = NULL;
    free(memory);
}

static const char pointer_fix[] =
    "\n  fix: copy and attach what the kernel follows, or declare its length; --check shows the "
    "line";

/* ---- Before a launch ---- */

/* Another kernel may be the one that uses a bad member, so the program goes on. */
static void inspect(const struct rbi_acc_launch *launch, const struct rbi_note *note)
{
    bool verifies = rbi_setting_number(RBI_SETTING_VERIFY);
    struct rbi_findings findings = {.device = launch->device};
    struct rbi_message message = {0};
    for (size_t i = 0; launch->construct && i < launch->construct->item_count; i++) {
        struct rbi_root root = rbi_root_of(launch->construct, &launch->construct->items[i]);
        struct rbi_request request;
        if (!rbi_find_structure(launch->device, &root, &request))
            continue;
        rbi_insight_draw(launch->device, &request);
        if (verifies)
            rbi_conclude(rbi_audit(launch->device, &request, 0, rbi_add_finding, &findings),
                         &note->origin);
    }
    rbi_say_variables(&message, note);
    rbi_say_findings(&message, &findings);
    if (verifies && message.length)
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "%s:%d: this %s construct is launched with bad pointers%s%s", note->origin.file,
                note->origin.line, note->origin.text, message.text, pointer_fix);
}

/* Under the checker, a wait of ours would hide a missing one of the program's. */
static void wait_for(const struct rbi_acc_launch *launch)
{
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(launch->device, &self);
    if (launch->queue == RBI_NO_QUEUE || (rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK) ||
        (backend->bind && backend->bind(self)))
        return;
    rbi_conclude(backend->queue_wait(self, launch->queue), NULL);
    if (backend->unbind)
        backend->unbind(self);
}

static bool is_timed(void)
{
    return rbi_setting_number(RBI_SETTING_TIMES) || *rbi_setting_text(RBI_SETTING_TRACE);
}

static void take_note(struct rbi_note *note, const struct rbi_acc_launch *launch)
{
    static const char *const names[] = {"parallel", "kernels", "serial"};
    const struct rootball_acc_directive *construct = launch->construct;
    note->device = launch->device;
    note->queue = launch->queue;
    note->root_count = 0;
    note->origin = (struct rbi_origin){"compute", "(a file built without rootball-cc)", 0};
    if (!construct)
        return;
    note->origin = (struct rbi_origin){names[construct->construct - ROOTBALL_ACC_PARALLEL],
                                       construct->file, construct->line};
    for (size_t i = 0; i < construct->item_count && note->root_count < RBI_MOST_ROOTS; i++) {
        const struct rootball_acc_item *item = &construct->items[i];
        if (item->shape || item->rank > 1 || item->clause == ROOTBALL_ACC_DEVICEPTR)
            note->roots[note->root_count++] = rbi_root_of(construct, item);
    }
}

static void remember_queued(struct history *own)
{
    const struct rbi_note *current = &own->current;
    size_t i = 0;
    while (i < own->queued_count && (own->queued[i].origin.file != current->origin.file ||
                                     own->queued[i].origin.line != current->origin.line))
        i++;
    i -= i == MOST_QUEUED;
    own->queued_count += i == own->queued_count;
    memcpy(&own->queued[i], current, offsetof(struct rbi_note, roots[current->root_count]));
    memcpy(own->queued[i].unresolved, current->unresolved, sizeof current->unresolved);
}

static void launching(const struct rbi_acc_launch *launch)
{
    struct history *own = history();
    if (!own)
        return;
    take_note(&own->current, launch);
    if (launch->queue != RBI_NO_QUEUE)
        remember_queued(own);
    if (!rbi_insight_start())
        return;
    rbi_insight_launching(launch->device, &own->current.origin);
    if (is_timed() || rbi_setting_number(RBI_SETTING_VERIFY))
        wait_for(launch);
    inspect(launch, &own->current);
    own->began = rbi_insight_now();
}

static void launched(const struct rbi_acc_launch *launch)
{
    struct history *own = own_history;
    if (!own)
        return;
    own->current.unresolved_count = 0;
    if (!rbi_insight_start() || !is_timed())
        return;
    wait_for(launch);
    rbi_insight_kernel(launch->device, &own->current.origin, own->began, rbi_insight_now());
}

static void directive(rootball_device *device, const struct rootball_acc_directive *directive,
                      bool ending)
{
    (void)device, (void)directive;
    if (rbi_insight_start())
        rbi_insight_directive(ending);
}

static void unresolved(const struct rootball_acc_directive *construct,
                       const struct rootball_acc_item *item)
{
    struct history *own = construct->construct >= ROOTBALL_ACC_PARALLEL ? history() : NULL;
    if (own && own->current.unresolved_count < RBI_MOST_ROOTS)
        own->current.unresolved[own->current.unresolved_count++] = item->text;
}

static void waited(rootball_device *device, int queue, int waiter)
{
    struct history *own = own_history;
    for (size_t i = own && waiter == RBI_NO_QUEUE ? own->queued_count : 0; i > 0; i--) {
        struct rbi_note *note = &own->queued[i - 1];
        if (note->device == device && (queue == RBI_ACC_ALL_QUEUES || note->queue == queue) &&
            i != own->queued_count--)
            *note = own->queued[own->queued_count];
    }
}

/* ---- After a fault ---- */

static void report_fault(const struct rbi_note *note, const char *how)
{
    const bool is_on_sim = rbi_acc_is_running_kernel(); /* which has named the address already */
    if (!is_on_sim &&
        !rbi_cuda_saw_bad_address()) { /* it may have stopped itself, as assert does */
        rbi_log(ROOTBALL_SEVERITY_ERROR, "%s:%d: the kernel of this %s construct %s",
                note->origin.file, note->origin.line, note->origin.text, how);
        return;
    }
    struct rbi_findings findings = {.device = note->device};
    struct rbi_message message = {0};
    rbi_say_variables(&message, note);
    for (int pass = 0; pass < 2 && !findings.count && (!pass || !message.length); pass++) {
        findings.kept_too = pass;
        struct rbi_request request;
        for (size_t i = 0; i < note->root_count; i++)
            if (rbi_find_structure(note->device, &note->roots[i], &request))
                rbi_trace(&request, 0, rbi_judge_as_sent, &findings);
    }
    rbi_say_findings(&message, &findings);
    rbi_log(ROOTBALL_SEVERITY_ERROR, "%s:%d: the kernel of this %s construct %s%s%s",
            note->origin.file, note->origin.line, note->origin.text, how, message.text,
            is_on_sim ? ""
            : message.length
                ? pointer_fix
                : "\n  every pointer that it was given was resolved, so suspect an index"
                  "\n  fix: build with --check, which needs no GPU, to find the access");
}

static void report_faults(struct history *own, const struct rbi_acc_launch *launch)
{
    bool runs_now = launch && launch->queue == RBI_NO_QUEUE;
    bool is_certain = own->queued_count + runs_now == 1;
    for (size_t i = 0; i < own->queued_count; i++) {
        char how[80];
        (void)snprintf(how, sizeof how, "%s on queue %d", is_certain ? "failed" : "may have failed",
                       own->queued[i].queue);
        report_fault(&own->queued[i], how);
    }
    if (runs_now)
        report_fault(&own->current, is_certain ? "failed" : "may have failed");
    own->queued_count = 0;
    rbi_insight_failed();
}

static void failed(const struct rbi_acc_launch *launch)
{
    if (own_history)
        report_faults(own_history, launch);
}

__attribute__((constructor)) static void start(void)
{
    static const struct rbi_acc_observer observer = {.directive = directive,
                                                     .unresolved = unresolved,
                                                     .launching = launching,
                                                     .launched = launched,
                                                     .failed = failed,
                                                     .waited = waited};
    if (pthread_key_create(&history_key, end_thread) == 0)
        rbi_acc_observe(&observer);
}
