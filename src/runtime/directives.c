/* Directives and regions: the order in which a directive's items are served.
 *
 * What a pointer leads to enters before what holds the pointer, so that inference finds the
 * program's own section; links follow, and then what a kernel uses implicitly.
 * A region records what it entered, and undoes exactly that. */
#include "runtime/clauses.h"
#include "runtime/events.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

#include <stdlib.h>
#include <string.h>

typedef const struct rootball_acc_item item_t;

/* The turn in which an item enters. */
enum turn { TARGETS, ROOTS, AGGREGATES, POINTERS, SINGLE_OBJECTS };

static enum turn turn_of(item_t *item)
{
    if (rbi_acc_moves_nothing(item))
        return ROOTS;
    if (rbi_acc_is_bare(item))
        return item->flags & ROOTBALL_ACC_ARROW ? SINGLE_OBJECTS : POINTERS;
    if (item->clause == ROOTBALL_ACC_IMPLICIT)
        return AGGREGATES;
    return item->slot ? TARGETS : ROOTS;
}

/* A null pointer in a clause means nothing, but a member of one has no meaning at all. */
static void refuse_members_of_null(const struct rootball_acc_directive *directive)
{
    for (item_t *item = directive->items; item < directive->items + directive->item_count; item++)
        if ((uintptr_t)item->base < RBI_NULL_PAGE && (item->base || !item->rank) && !item->slot &&
            !rbi_acc_is_bare(item) && !rbi_acc_moves_nothing(item) &&
            item->clause != ROOTBALL_ACC_NO_CREATE &&
            !(directive->flags & ROOTBALL_ACC_IF_PRESENT) && strpbrk(item->text, ".>"))
            rootball_acc_refuse_null(directive, item->text, NULL);
}

static bool start_job(struct rbi_acc_job *job, const struct rootball_acc_directive *directive,
                      unsigned flags)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    *job = (struct rbi_acc_job){
        .thread = thread,
        .device = directive->condition ? rbi_acc_device(thread) : NULL,
        .directive = directive,
        .queue = directive->condition ? rbi_acc_queue(thread, directive->async) : RBI_NO_QUEUE,
        .flags = flags | RBI_PROPERTIES};
    if (directive->condition)
        refuse_members_of_null(directive);
    if (!job->device)
        return false;
    if (job->queue != RBI_NO_QUEUE) {
        job->flags |= RBI_QUEUED;
        thread->has_queued = true;
    }
    if (directive->flags & ROOTBALL_ACC_FINALIZE)
        job->flags |= RBI_FINALIZE;
    if (directive->wait_count || (directive->flags & ROOTBALL_ACC_WAIT_ALL))
        rbi_acc_wait_for_clause(thread, directive, job->queue);
    if (directive->construct != ROOTBALL_ACC_WAIT)
        RBI_ACC_TELL(directive, job->device, directive, false);
    return true;
}

static void finish_job(struct rbi_acc_job *job)
{
    const struct rbi_origin origin = {NULL, job->directive->file, job->directive->line};
    if (job->must_flush)
        rbi_acc_require(rbi_flush(job->device), &origin);
    job->must_flush = false;
}

static void each_link(struct rbi_acc_job *job, item_t *item, rbi_acc_visit *visit)
{
    if (!item->slot && item->rank < 2)
        return;
    if (item->rank > 1 && !rbi_acc_moves_nothing(item)) {
        rbi_acc_each_part(job, item, RBI_ACC_LINKS, visit);
        return;
    }
    const struct rootball_acc_range *range = item->rank ? item->ranges : NULL;
    const bool is_pointer =
        range || (item->base && rbi_acc_is_bare(item)); /* s.p[0:0] attaches too */
    if (item->slot &&
        (rbi_acc_is_link_clause(item) || (is_pointer && item->clause < ROOTBALL_ACC_DEVICEPTR)))
        visit(job, &(struct rbi_acc_block){.item = item,
                                           .host = (uintptr_t)item->slot,
                                           .first = range ? range->first * (long)range->size : 0});
}

/* ---- Entry ---- */

static void choose_transfers(struct rbi_acc_job *job, item_t *item,
                             const struct rbi_acc_overlap *overlap)
{
    job->copies_back = overlap->receives;
    job->item_flags = overlap->sends ? RBI_COPY : 0;
    if (item->clause == ROOTBALL_ACC_COPYOUT || ((job->flags & RBI_STRUCTURED) && item->rank == 1))
        rbi_acc_allow_for_deep_copy(job, item);
    if (item->clause == ROOTBALL_ACC_PRESENT)
        job->item_flags = RBI_PRESENT;
    if (item->clause == ROOTBALL_ACC_NO_CREATE)
        job->item_flags = RBI_IF_PRESENT;
}

/* Asking whether a table is present takes constant time: its rows are not looked at. */
static bool is_table_query(item_t *item)
{
    return (item->clause == ROOTBALL_ACC_PRESENT || item->clause == ROOTBALL_ACC_NO_CREATE) &&
           rbi_acc_has_tables(item);
}

static uintptr_t enter_section(struct rbi_acc_job *job, item_t *item,
                               const struct rbi_acc_block *first)
{
    uintptr_t address;
    if (first->count && (!first->is_table || is_table_query(item))) {
        rbi_acc_enter(job, first);
        return job->address ? job->address - first->host : 0;
    }
    if (first->count) {
        rbi_acc_each_part(job, item, RBI_ACC_ELEMENTS, rbi_acc_enter);
        rbi_acc_each_part(job, item, RBI_ACC_TABLES, rbi_acc_enter);
    }
    if (!item->base || rbi_acc_find(job->device, first->host, 0, 0, &address) < RBI_CARRIED)
        return 0;
    return address - first->host;
}

static void enter_item(struct rbi_acc_job *job, size_t index, const struct rbi_acc_overlap *overlap)
{
    item_t *item = &job->directive->items[index];
    const uintptr_t base = (uintptr_t)item->base;
    struct rbi_acc_binding binding = {.base = base, .start = base};
    struct rbi_acc_fresh fresh = {0};
    if (item->flags & ROOTBALL_ACC_ZERO)
        rbi_acc_list_fresh(job, item, &fresh);
    choose_transfers(job, item, overlap);
    if (rbi_acc_moves_nothing(item)) {
        binding.shift = 0;
    } else if (rbi_acc_is_bare(item)) {
        rbi_begin_exclusive(job->device); /* so that threads which share a target find one copy */
        binding.shift = rbi_acc_enter_pointer(job, item);
        rbi_end_exclusive(job->device);
    } else if (item->clause == ROOTBALL_ACC_IMPLICIT) {
        binding.shift = rbi_acc_enter_aggregate(job, item);
    } else {
        const struct rbi_acc_block first = rbi_acc_first_block(job, item);
        binding.start = first.host;
        binding.slot = (uintptr_t)item->slot;
        binding.shift = enter_section(job, item, &first);
    }
    if (fresh.runs.count)
        rbi_acc_clear_fresh(job, item, &fresh);
    if (job->directive->addresses)
        job->directive->addresses[index] = (void *)(base + binding.shift);
    if ((job->flags & RBI_STRUCTURED) && !rbi_acc_is_link_clause(item))
        *RBI_APPEND(job->thread->bindings) = binding;
}

/* An item that lies in another one brings that in first, out of its turn. */
static void enter_once(struct rbi_acc_job *job, size_t index, struct rbi_acc_overlap *overlaps)
{
    struct rbi_acc_overlap *own = &overlaps[index];
    struct rbi_acc_overlap *outer = &overlaps[own->outer];
    if (own->entered)
        return;
    if (outer != own)
        enter_once(job, own->outer, overlaps);
    own->entered = true;
    enter_item(job, index, own);
    if (outer != own && outer->was_absent)
        rbi_acc_enter_inside(job, &job->directive->items[index], outer);
}

/* Whether a pointer that the kernel stores keeps the item's data: if no clause asked for that, or
 * it is an input that inference has added to. */
static bool may_be_kept(const struct rbi_acc_job *job, item_t *item)
{
    return item->clause == ROOTBALL_ACC_IMPLICIT ||
           (item->clause == ROOTBALL_ACC_COPYIN && job->directive->addresses &&
            rbi_acc_has_pointers(item) && rbi_may_rely_on_inference(job->device));
}

/* Around the entry of such data, in a construct whose kernel may store its address. */
static uint64_t begin_implicit(const struct rbi_acc_job *job)
{
    return job->directive->flags & ROOTBALL_ACC_STORES_POINTERS ? rbi_clock(job->device) : 0;
}

static void end_implicit(const struct rbi_acc_job *job, uint64_t before)
{
    const uint64_t after = begin_implicit(job);
    if (after == before)
        return;
    struct rbi_period *period =
        &job->thread->regions.items[job->thread->regions.count - 1].implicit;
    *period = (struct rbi_period){period->last ? period->after : before, after};
}

/* Entering an item again only counts. */
bool rbi_acc_follow_moves(struct rbi_acc_job *job, uint64_t moves)
{
    if (moves == rbi_move_count(job->device))
        return false;
    struct rbi_acc_overlap overlaps[job->directive->item_count + 1];
    rbi_acc_find_overlaps(job, overlaps);
    while (moves != rbi_move_count(job->device)) {
        moves = rbi_move_count(job->device);
        for (size_t i = 0; i < job->directive->item_count; i++)
            enter_item(job, i, &overlaps[i]);
    }
    return true;
}

static void enter_items(struct rbi_acc_job *job)
{
    const uint64_t moves = rbi_move_count(job->device);
    const struct rootball_acc_directive *directive = job->directive;
    const size_t count = directive->item_count;
    struct rbi_acc_overlap overlaps[count + 1];
    rbi_acc_find_overlaps(job, overlaps);
    if (directive->addresses)
        rbi_acc_note_uses(job);
    unsigned turns = 0;
    for (size_t i = 0; i < count; i++)
        turns |= 1U << turn_of(&directive->items[i]);
    for (; turns; turns &= turns - 1)
        for (size_t k = 0; k < count; k++) {
            const enum turn turn = (enum turn)__builtin_ctz(turns);
            /* In s.a[0:n], s.a[0].b[0:m], the later one is the deeper. */
            const size_t i = turn == TARGETS ? count - 1 - k : k;
            if (turn_of(&directive->items[i]) != turn)
                continue;
            const uint64_t before = begin_implicit(job);
            enter_once(job, i, overlaps);
            if (may_be_kept(job, &directive->items[i]))
                end_implicit(job, before);
        }
    for (size_t i = 0; i < count; i++)
        if (!is_table_query(&directive->items[i]))
            each_link(job, &directive->items[i], rbi_acc_attach);
    if (!directive->addresses)
        return;
    for (size_t i = 0; i < count; i++)
        if (!rbi_acc_moves_nothing(&directive->items[i]))
            rbi_acc_join_sections(job, &directive->items[i]);
    rbi_acc_prepare_pointers(job);
    rbi_acc_follow_moves(job, moves);
}

/* A hand-written deep copy is millions of directives with one section or one link. Such an item has
 * no others to take turns with, and nobody asks for its address. */
static bool has_one_simple_item(const struct rootball_acc_directive *directive)
{
    item_t *item = directive->items;
    return directive->item_count == 1 && item->rank < 2 &&
           !(item->flags & (ROOTBALL_ACC_BARE | ROOTBALL_ACC_ZERO)) &&
           (item->clause == ROOTBALL_ACC_COPYIN || item->clause == ROOTBALL_ACC_CREATE ||
            item->clause == ROOTBALL_ACC_ATTACH);
}

static void enter_simple_item(struct rbi_acc_job *job, item_t *item)
{
    if (item->clause != ROOTBALL_ACC_ATTACH) {
        const struct rbi_acc_block block = rbi_acc_first_block(job, item);
        job->item_flags = item->clause == ROOTBALL_ACC_COPYIN ? RBI_COPY : 0;
        if (block.count)
            rbi_acc_enter(job, &block);
    }
    each_link(job, item, rbi_acc_attach);
}

/* ---- Exit and update ---- */

/* A bare pointer means its variable if that was entered, and else its target. */
static void visit_bare(struct rbi_acc_job *job, item_t *item, rbi_acc_visit *visit)
{
    struct rbi_acc_block target = rbi_acc_bare_block(job, item);
    uintptr_t address;
    if (visit == rbi_acc_send && target.count)
        rbi_acc_keep_to_slice(job, &target);
    if (visit == rbi_acc_exit && item->slot &&
        rbi_acc_find(job->device, target.host, 1, 0, &address) != RBI_NAMED &&
        rbi_acc_is_own_entry(job->device, (uintptr_t)item->slot, sizeof(void *)))
        visit(job,
              &(struct rbi_acc_block){
                  .item = item, .host = (uintptr_t)item->slot, .count = 1, .size = sizeof(void *)});
    else if (target.count)
        rbi_acc_visit_with_rows(job, &target, visit);
}

static void exit_item(struct rbi_acc_job *job, item_t *item)
{
    job->item_flags = item->clause == ROOTBALL_ACC_COPYOUT ? RBI_COPY : 0;
    if (item->clause == ROOTBALL_ACC_COPYOUT && rbi_acc_has_tables(item))
        rbi_acc_each_part(job, item, RBI_ACC_TABLES, rbi_acc_match_rows);
    if (rbi_acc_is_bare(item) && !rbi_acc_moves_nothing(item))
        visit_bare(job, item, rbi_acc_exit);
    else if (!rbi_acc_moves_nothing(item))
        rbi_acc_each_part(job, item, RBI_ACC_ELEMENTS, rbi_acc_exit);
    each_link(job, item, rbi_acc_detach);
    if (!rbi_acc_moves_nothing(item) && rbi_acc_has_tables(item))
        rbi_acc_each_part(job, item, RBI_ACC_TABLES, rbi_acc_exit);
}

static void exit_items(struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    rbi_acc_fetch_overlaps(job);
    for (size_t i = directive->item_count; i > 0; i--)
        if (directive->items[i - 1].slot)
            exit_item(job, &directive->items[i - 1]);
    for (size_t i = 0; i < directive->item_count; i++)
        if (!directive->items[i].slot)
            exit_item(job, &directive->items[i]);
}

static void update_items(struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    rbi_acc_follow_for_update(job);
    job->item_flags = directive->flags & ROOTBALL_ACC_IF_PRESENT ? RBI_IF_PRESENT : 0;
    for (size_t i = 0; i < directive->item_count; i++) {
        item_t *item = &directive->items[i];
        rbi_acc_visit *update = item->clause == ROOTBALL_ACC_SELF ? rbi_acc_fetch : rbi_acc_send;
        if (update == rbi_acc_send) /* it may send what an earlier clause is to fetch */
            finish_job(job);
        if (rbi_acc_has_tables(item))
            rbi_acc_each_part(job, item, RBI_ACC_TABLES, rbi_acc_match_rows);
        if (rbi_acc_is_bare(item))
            visit_bare(job, item, update);
        else
            rbi_acc_each_part(job, item, RBI_ACC_RUNS, update);
    }
}

uintptr_t rbi_acc_execute(const struct rootball_acc_directive *directive, unsigned flags)
{
    struct rbi_acc_job job;
    if (!start_job(&job, directive, flags))
        return directive->condition && directive->item_count ? (uintptr_t)directive->items->base
                                                             : 0;
    if (directive->construct != ROOTBALL_ACC_ENTER_DATA)
        rbi_acc_refresh_stack(&job, __builtin_frame_address(0));
    if (directive->construct == ROOTBALL_ACC_ENTER_DATA && has_one_simple_item(directive))
        enter_simple_item(&job, directive->items);
    else if (directive->construct == ROOTBALL_ACC_ENTER_DATA)
        enter_items(&job);
    else if (directive->construct == ROOTBALL_ACC_EXIT_DATA)
        exit_items(&job);
    else
        update_items(&job);
    job.must_flush |= (flags & RBI_HAND_OUT) != 0;
    finish_job(&job);
    return job.address;
}

void rootball_acc_execute(const struct rootball_acc_directive *directive)
{
    rbi_acc_execute(directive, 0);
}

/* ---- Regions ---- */

static bool is_compute(const struct rootball_acc_directive *directive)
{
    return directive->construct >= ROOTBALL_ACC_PARALLEL &&
           directive->construct <= ROOTBALL_ACC_SERIAL;
}

/* The launch would wait for the thread's queues in any case; other threads need not. */
static void begin_exclusive(const struct rbi_acc_job *job)
{
    if (job->queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(job->thread);
    rbi_begin_exclusive(job->device);
    job->thread->regions.items[job->thread->regions.count - 1].is_exclusive = true;
}

static void end_exclusive(struct rbi_acc_region *region)
{
    if (region->is_exclusive)
        rbi_end_exclusive(region->device);
    region->is_exclusive = false;
}

void rbi_acc_begin_launch(struct rbi_acc_thread *thread, struct rbi_mark_map *marks,
                          const struct rbi_origin *origin)
{
    struct rbi_acc_region *region = &thread->regions.items[thread->regions.count - 1];
    rbi_acc_require(rbi_begin_launch(region->device, marks), origin);
    end_exclusive(region);
}

char rootball_acc_begin(char *sentinel, const struct rootball_acc_directive *directive)
{
    struct rbi_acc_job job;
    const bool on_device = start_job(&job, directive, RBI_STRUCTURED);
    struct rbi_acc_thread *thread = job.thread;
    *RBI_APPEND(thread->regions) = (struct rbi_acc_region){.sentinel = sentinel,
                                                           .directive = *directive,
                                                           .device = job.device,
                                                           .queue = job.queue,
                                                           .first_hold = thread->holds.count,
                                                           .first_binding = thread->bindings.count};
    if (on_device) {
        thread->has_stored_pointers |= (directive->flags & ROOTBALL_ACC_STORES_POINTERS) != 0;
        if (is_compute(directive))
            begin_exclusive(&job);
        enter_items(&job);
        thread->regions.items[thread->regions.count - 1].ends_with_wait = job.ends_with_wait;
    } else if (directive->condition && directive->addresses) {
        for (size_t i = 0; i < directive->item_count; i++)
            directive->addresses[i] = (void *)(uintptr_t)directive->items[i].base;
    }
    return 0;
}

bool rbi_acc_resume_job(struct rbi_acc_job *job, const struct rootball_acc_directive *directive)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    const struct rbi_acc_region *region = &thread->regions.items[thread->regions.count - 1];
    *job = (struct rbi_acc_job){.thread = thread,
                                .device = region->device,
                                .directive = directive,
                                .queue = region->queue,
                                .flags = RBI_STRUCTURED | RBI_PROPERTIES |
                                         (region->queue == RBI_NO_QUEUE ? 0 : RBI_QUEUED)};
    return region->device;
}

uintptr_t rbi_acc_enter_unlisted(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    struct rbi_acc_thread *thread = job->thread;
    job->item_flags = RBI_COPY;
    job->copies_back = item->clause == ROOTBALL_ACC_COPY;
    const uint64_t before = begin_implicit(job);
    const uintptr_t shift = rbi_acc_enter_aggregate(job, item);
    end_implicit(job, before);
    thread->regions.items[thread->regions.count - 1].ends_with_wait |= job->ends_with_wait;
    return (uintptr_t)item->base + shift;
}

static void end_newest(struct rbi_acc_thread *thread, const void *frame)
{
    struct rbi_acc_region *region = &thread->regions.items[thread->regions.count - 1];
    if (region->device) {
        struct rbi_acc_job job = {.thread = thread,
                                  .device = region->device,
                                  .directive = &region->directive,
                                  .queue = region->queue};
        end_exclusive(region);
        if (region->ends_with_wait || region->implicit.last)
            rbi_acc_wait(thread, job.queue, RBI_NO_QUEUE);
        if (region->implicit.last)
            rbi_acc_require(rbi_take_stored_pointers(job.device, region->implicit, thread), NULL);
        if (!is_compute(job.directive))
            rbi_acc_refresh_stack(&job, frame);
        RBI_ACC_TELL(directive, job.device, job.directive, true);
        rbi_acc_release_holds(&job, region->first_hold);
        finish_job(&job);
    }
    thread->bindings.count = region->first_binding;
    thread->regions.count--;
    if (region->owned)
        free(region->owned);
}

/* Regions further in were left by a longjmp, which took their items with it. */
void rootball_acc_end(char *sentinel)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    size_t through = thread->regions.count;
    while (through > 0 && thread->regions.items[through - 1].sentinel != sentinel)
        through--;
    while (through > 0 && thread->regions.count >= through) {
        if (thread->regions.count > through)
            thread->regions.items[thread->regions.count - 1].directive.item_count = 0;
        end_newest(thread, __builtin_frame_address(0));
    }
}

/* ---- host_data ---- */

void *rootball_acc_use_device(const struct rootball_acc_directive *directive, const char *text,
                              const void *host)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    rootball_device *device = directive->condition && host ? rbi_acc_device(thread) : NULL;
    const struct rbi_origin origin = {text, directive->file, directive->line};
    uintptr_t address = 0;
    if (!device)
        return (void *)(uintptr_t)host;
    bool found = rbi_acc_translate(thread, device, (uintptr_t)host, RBI_HAND_OUT, &address);
    if (!found && !(directive->flags & ROOTBALL_ACC_IF_PRESENT) &&
        rbi_acc_follow_late(thread, device, (uintptr_t)host, text))
        found = rbi_acc_translate(thread, device, (uintptr_t)host, RBI_HAND_OUT, &address);
    RBI_ACC_TELL(translated, device, &origin, host, found ? address : 0);
    rbi_acc_require(rbi_before_access(device), &origin);
    if (found)
        return (void *)address;
    if (directive->flags & ROOTBALL_ACC_IF_PRESENT)
        return (void *)(uintptr_t)host;
    if (rbi_acc_is_device_address(device, (uintptr_t)host))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ABSENT,
                              "use_device(%s): it holds a device address already\n"
                              "  fix: leave it out of use_device, or add if_present",
                              text),
                     &origin);
    rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ABSENT,
                          "use_device(%s): it is not present on the device\n"
                          "  fix: enter it with a data clause first, or add if_present",
                          text),
                 &origin);
}
