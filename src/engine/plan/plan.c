/* Drives a plan up to the point where it can be committed. */
#include "engine/plan/plan.h"
#include "engine/plan/explain.h"

void rbi_plan_fault(struct rbi_plan *plan, enum rbi_plan_fault_kind kind, uintptr_t at)
{
    enum rbi_plan_fault_kind none = RBI_NO_FAULT;
    if (atomic_compare_exchange_strong(&plan->fault, &none, kind))
        plan->fault_at = at;
}

static rootball_status fault_status(const struct rbi_plan *plan)
{
    switch (atomic_load(&plan->fault)) {
    case RBI_NO_FAULT:
        return ROOTBALL_OK;
    case RBI_FAULT_VISIT:
        return rbi_explain_visit(plan->request);
    case RBI_FAULT_STRAY:
        return rbi_explain_slot(plan->request, plan->fault_at,
                                "is a pointer that lies outside the structure's blocks\n"
                                "  fix: visit the table or object that holds it too, and visit the "
                                "member itself, not a copy of it");
    case RBI_FAULT_ALIAS:
        return rbi_explain_slot(plan->request, plan->fault_at,
                                "is an alias, but points to nothing that is brought or present\n"
                                "  fix: bring its target, set it to null, or keep it as bits");
    default:
        return rbi_fail_host_memory();
    }
}

struct each {
    struct rbi_plan *plan;
    rbi_part_step *step;
};

/* A thread starts with the parts that it found itself, which are in its own cache. */
static void run_steps(void *context, unsigned worker)
{
    enum { SHARES_A_THREAD = 32 };
    const struct each *each = context;
    struct rbi_plan *plan = each->plan;
    size_t share = plan->parts.count / plan->threads / SHARES_A_THREAD + 1;
    for (unsigned turn = 0; turn < plan->walk_threads; turn++) {
        struct rbi_scratch *finder = &plan->scratch[(worker + turn) % plan->walk_threads];
        size_t count = finder->parts.count;
        for (size_t first; finder->next_part < count &&
                           (first = atomic_fetch_add(&finder->next_part, share)) < count;)
            for (size_t i = first; i < RBI_MIN(first + share, count); i++)
                each->step(plan, finder->parts.items[i], &plan->scratch[worker]);
    }
}

rootball_status rbi_plan_each(struct rbi_plan *plan, rbi_part_step *step)
{
    if (plan->threads > 1) {
        for (unsigned i = 0; i < plan->walk_threads; i++)
            atomic_store_explicit(&plan->scratch[i].next_part, 0, memory_order_relaxed);
        rbi_team_run(plan->threads, run_steps, &(struct each){plan, step});
    } else {
        for (size_t i = 0; i < plan->parts.count; i++)
            step(plan, plan->parts.items[i], plan->scratch);
    }
    return fault_status(plan);
}

typedef RBI_VECTOR(char) any_vector;

struct joining {
    struct rbi_piece pieces[RBI_MAX_THREADS];
    unsigned count;
    atomic_uint next;
};

static void copy_lists(void *context, unsigned worker)
{
    (void)worker;
    struct joining *joining = context;
    for (unsigned i; (i = joining->next++) < joining->count;) {
        const struct rbi_piece piece = joining->pieces[i];
        if (piece.size)
            memcpy((void *)piece.to, (const void *)piece.from, piece.size);
    }
}

/* The lists lie in other cores' caches, so one thread would mostly wait for them. */
bool rbi_join_lists(const struct rbi_plan *plan, void *vector, size_t member, size_t item_size)
{
    enum { BYTES_A_THREAD = 32 << 10 };
    struct joining joining;
    any_vector joined, list;
    size_t more = 0;
    joining.count = plan->walk_threads;
    atomic_init(&joining.next, 0);
    for (unsigned i = 0; i < joining.count; i++, more += list.count) {
        memcpy(&list, (const char *)&plan->scratch[i] + member, sizeof list);
        joining.pieces[i] =
            (struct rbi_piece){more * item_size, (uintptr_t)list.items, list.count * item_size};
    }
    memcpy(&joined, vector, sizeof joined);
    if (joined.count + more > joined.capacity &&
        !rbi_grow(&joined.items, &joined.capacity, joined.count, joined.count + more, item_size))
        return false;
    for (unsigned i = 0; i < joining.count; i++)
        joining.pieces[i].to += (uintptr_t)joined.items + joined.count * item_size;
    rbi_team_run((unsigned)RBI_MIN(plan->threads, more * item_size / BYTES_A_THREAD), copy_lists,
                 &joining);
    joined.count += more;
    memcpy(vector, &joined, sizeof joined);
    return true;
}

/* Whether a block that runs from the window before into this one is in one state on both sides. */
static bool crosses_cleanly(const struct rbi_table *table, const struct rbi_part *part)
{
    if (!part->segment_count || part->segments->start || !(part->segments->flags & RBI_NEED_JOINED))
        return true;
    struct rbi_at before, after;
    bool present = rbi_table_run(table, part->base - 1, &before);
    if (present != rbi_table_run(table, part->base, &after))
        return false;
    return !present || rbi_run_delta(before.window, before.index) == rbi_run_delta(after.window, 0);
}

static void sum_up(struct rbi_plan *plan)
{
    plan->conflicted = plan->cuts = false;
    plan->bytes = plan->fresh_count = 0;
    plan->digest = plan->pointer_digest;
    for (size_t i = 0; i < plan->parts.count; i++) {
        struct rbi_part *part = rbi_plan_part(plan, i);
        const struct rbi_part *before = plan->parts.items[i - !!i];
        bool in_one_piece =
            part->identical && before->identical && part->first_delta == before->last_delta;
        if (!in_one_piece && (part->window || before->window))
            part->conflicted = part->conflicted || !crosses_cleanly(&plan->device->table, part);
        plan->conflicted = plan->conflicted || part->conflicted;
        plan->cuts = plan->cuts || part->cuts;
        plan->has_notes = plan->has_notes || part->notes;
        plan->bytes += part->bytes;
        plan->fresh_count += part->fresh_count + part->has_vacant;
        plan->digest += part->digest;
        plan->youngest = RBI_MAX(plan->youngest, part->youngest);
    }
}

static rootball_status compare_all(struct rbi_plan *plan, rbi_part_step *step)
{
    rootball_status status = rbi_plan_each(plan, step);
    if (!status)
        sum_up(plan);
    return status;
}

rootball_status rbi_plan_make(struct rbi_plan *plan)
{
    rbi_walk(plan);
    rootball_status status = plan->fault ? fault_status(plan) : compare_all(plan, rbi_survey);
    if (!status && plan->has_notes)
        status = rbi_plan_each(plan, rbi_resolve_aliases);
    return !status && plan->has_joined ? compare_all(plan, rbi_compare) : status;
}

/* Lists, as ranges of one byte, the places where a segment begins or ends inside a run. */
static bool list_cuts(const struct rbi_part *part, rbi_ranges *cuts)
{
    const struct rbi_window *window = part->window;
    for (const struct rbi_need *segment = part->segments;
         segment < part->segments + part->segment_count; segment++) {
        if (segment->flags & RBI_NEED_FRESH)
            continue;
        struct rbi_run run = window->runs[rbi_first_run(window, segment->start)];
        struct rbi_range start = {part->base + segment->start, 1, RBI_SELECT_ALL};
        struct rbi_range end = {part->base + segment->last + 1, 1, RBI_SELECT_ALL};
        if ((run.start < segment->start && !RBI_PUSH(*cuts, start)) ||
            (run.last > segment->last && !RBI_PUSH(*cuts, end)))
            return false;
    }
    return true;
}

static rootball_status cut_runs(struct rbi_plan *plan)
{
    rbi_ranges cuts = {0};
    bool complete = true;
    for (size_t i = 0; i < plan->parts.count && complete; i++)
        complete = !plan->parts.items[i]->cuts || list_cuts(plan->parts.items[i], &cuts);
    rootball_status status = complete ? ROOTBALL_OK : rbi_fail_host_memory();
    for (size_t i = 0; i < cuts.count && !status; i++)
        if (!rbi_table_cut(&plan->device->table, cuts.items[i].start))
            status = rbi_fail_host_memory();
    RBI_RELEASE(cuts);
    return status;
}

rootball_status rbi_plan_settle(struct rbi_plan *plan, bool move)
{
    bool imported = false;
    rootball_status status = plan->fresh_count ? rbi_import_foreign(plan, &imported) : ROOTBALL_OK;
    plan->leaves_unheld = imported;
    if (!status && imported)
        status = compare_all(plan, rbi_compare);
    if (!status && move && plan->conflicted) {
        plan->leaves_unheld = true;
        if (!(status = rbi_move_conflicts(plan)))
            status = compare_all(plan, rbi_compare);
    }
    if (!status && plan->cuts && !(status = cut_runs(plan)))
        status = compare_all(plan, rbi_compare);
    return status;
}

void rbi_plan_discard(struct rbi_plan *plan)
{
    for (size_t i = 0; i < plan->parts.count && (plan->leaves_unheld || plan->half_made); i++) {
        struct rbi_part *part = plan->parts.items[i];
        struct rbi_window *window = rbi_table_window(&plan->device->table, part->base);
        if (plan->leaves_unheld && window)
            rbi_table_sweep(plan->device, window, 0, window->run_count);
        if (plan->half_made && part->unpublished)
            rbi_window_destroy(part->unpublished);
        if (plan->half_made && part->placement)
            rbi_release_placement(plan->device, part->placement);
        if (plan->half_made && part->tail_placement)
            rbi_release_placement(plan->device, part->tail_placement);
    }
    rbi_walk_forget(plan);
    RBI_RELEASE(plan->parts);
    RBI_RELEASE(plan->overlaps);
}
