/* Shares the walk among threads. It starts on one, and calls for others only once it has done some
 * work and has more that can be split, so a small structure or a single list never wakes them.
 * While a thread is idle, busy ones give away their oldest tasks, which are the largest. */
#include "base/sort.h"
#include "engine/plan/explain.h"
#include "engine/plan/objects.h"

#include <time.h>

enum {
    VISITS_ALONE = 2048,         /* about what waking the threads costs */
    VISITS_BETWEEN_SHARES = 128, /* so that tiny tasks are not passed to and fro */
    VISITS_A_THREAD = 4096,
    WINDOWS_A_THREAD = 64
};

static struct rbi_walker *enlist(struct rbi_plan *plan, unsigned worker)
{
    struct rbi_walkers *all = plan->device->walkers;
    if (!all->walkers[worker] &&
        !(all->walkers[worker] = rbi_alloc_sparse(sizeof(struct rbi_walker))))
        return NULL;
    struct rbi_walker *walker = all->walkers[worker];
    walker->visitor.visit_ = rbi_walk_visit;
    walker->all = all;
    walker->plan = plan;
    walker->scratch = &all->scratch[worker];
    return walker;
}

static bool can_share(const struct rbi_walker *walker)
{
    return walker->tasks.count > 1 || (walker->tasks.count && walker->tasks.items->count > 1);
}

static void share(struct rbi_walker *walker)
{
    struct rbi_walkers *all = walker->all;
    struct rbi_task *oldest = walker->tasks.items, given = *oldest;

    /* With many small tasks, one each would not be worth the taker's while. */
    size_t count = oldest->count > 1 ? 1 : walker->tasks.count / 64 + 1;
    rbi_spin_lock(&all->locked);
    if (RBI_RESERVE(all->shared, count)) {
        memcpy(all->shared.items + all->shared.count, oldest, count * sizeof *oldest);
        if (given.count > 1) {
            oldest->count -= given.count /= 2;
            given.start += oldest->count * given.size;
            all->shared.items[all->shared.count] = given;
        } else {
            walker->tasks.count -= count;
            memmove(oldest, oldest + count, walker->tasks.count * sizeof *oldest);
        }
        all->shared.count += count;
        all->unfinished += count;
        all->hunger -= (int)count;
        all->available += count;
    }
    rbi_spin_unlock(&all->locked);
}

/* Waits for a task. False once no thread has any work left. Only a thread that is sure of a task
 * takes the lock, so that idle ones do not hold up those that share. */
static bool take(struct rbi_walker *walker, bool was_busy)
{
    struct rbi_walkers *all = walker->all;
    all->hunger++;
    all->unfinished -= was_busy;
    for (unsigned spins = 0;;) {
        size_t available = all->available;
        if (available && atomic_compare_exchange_weak(&all->available, &available, available - 1))
            break;
        if (!all->unfinished)
            return false;
        if (!rbi_spin(&spins))
            nanosleep(&(struct timespec){0, 50000}, NULL);
    }
    rbi_spin_lock(&all->locked);
    const struct rbi_task task = all->shared.items[--all->shared.count];
    rbi_spin_unlock(&all->locked);
    if (!RBI_PUSH(walker->tasks, task))
        rbi_plan_fault(walker->plan, RBI_FAULT_MEMORY, 0);
    return true;
}

/* The objects that a shape found are walked in the order that it named them. */
static void reverse(struct rbi_task *first, struct rbi_task *end)
{
    for (; end - first > 1; first++) {
        struct rbi_task swapped = *first;
        *first = *--end;
        *end = swapped;
    }
}

/* Returns early, with tasks left, if it is alone and should not be. */
static void run_tasks(struct rbi_walker *walker, bool may_call_help)
{
    while (walker->tasks.count &&
           !atomic_load_explicit(&walker->plan->fault, memory_order_relaxed)) {
        if (rbi_walk_should_share(walker)) {
            if (may_call_help && can_share(walker))
                return;
            if (can_share(walker))
                share(walker);
            walker->next_share = walker->visits + VISITS_BETWEEN_SHARES;
        }
        size_t top = walker->tasks.count - 1;
        struct rbi_task task = walker->tasks.items[top];
        size_t found = walker->tasks.count -= task.count == 1;
        walker->unwinding = false;
        walker->visitor.hints_ = 0;
        walker->doubts = task.doubts;
        rbi_walk_some(walker, &task);
        if (found > top)
            walker->tasks.items[top] = task;
        reverse(walker->tasks.items + found, walker->tasks.items + walker->tasks.count);
        if (found > top && !task.count)
            memmove(walker->tasks.items + top, walker->tasks.items + found,
                    (--walker->tasks.count - top) * sizeof task);
    }
    walker->tasks.count = 0;
}

static void work(void *context, unsigned worker)
{
    struct rbi_walker *walker = enlist(context, worker);
    if (!walker)
        return;
    if (worker == 0 || take(walker, false))
        do
            run_tasks(walker, false);
        while (take(walker, true));
}

/* Lists the parts in order. Windows come in rows, so only the first of each row is sorted. */
static bool list_parts(struct rbi_plan *plan, struct rbi_walker *const *walkers, unsigned threads)
{
    RBI_VECTOR(uintptr_t) rows = {0};
    size_t count = 0;
    bool complete = true;
    for (unsigned i = 0; i < threads; i++) {
        for (size_t k = 0; walkers[i] && k < walkers[i]->windows.count; k++) {
            uintptr_t base = rbi_window_base(walkers[i]->windows.items[k]);
            if (!rbi_walk_part(plan, base - RBI_WINDOW))
                complete = complete && RBI_PUSH(rows, base);
        }
        count += plan->scratch[i].parts.count;
    }
    rbi_sort_by_address(rows.items, rows.count, sizeof *rows.items);
    complete = complete && RBI_RESERVE(plan->parts, count);
    for (size_t i = 0; i < rows.count && complete; i++) {
        struct rbi_part *part;
        for (uintptr_t base = rows.items[i];
             (!i || base != rows.items[i - 1]) && (part = rbi_walk_part(plan, base));
             base += RBI_WINDOW)
            plan->parts.items[plan->parts.count++] = part;
    }
    RBI_RELEASE(rows);
    return complete;
}

static void collect(struct rbi_plan *plan, unsigned threads)
{
    struct rbi_walker *const *walkers = plan->device->walkers->walkers;
    for (unsigned i = 0; i < threads && !plan->fault; i++) {
        plan->visits += walkers[i] ? walkers[i]->visits : 0;
        plan->pointer_digest += walkers[i] ? walkers[i]->pointer_digest : 0;
    }
    if (!plan->fault &&
        !(RBI_JOIN_LISTS(plan, plan->overlaps, overlaps) && list_parts(plan, walkers, threads)))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
    size_t worth = plan->visits / VISITS_A_THREAD + plan->parts.count / WINDOWS_A_THREAD;
    unsigned team = worth > 1 && !plan->device->call.watched ? rbi_team_size() : 1;
    plan->threads = (unsigned)RBI_MIN(team, RBI_MAX(worth, 1));
}

/* Runs all tasks, and raises `threads` to the number that it took. */
static void run_round(struct rbi_walker *walker, unsigned *threads)
{
    struct rbi_walkers *all = walker->all;
    /* The threads that are not yet called count as one that is idle. */
    atomic_store_explicit(&all->hunger, 1, memory_order_relaxed);
    /* Threads that an earlier round called are still awake. */
    walker->next_share = walker->visits + (all->parallel ? VISITS_BETWEEN_SHARES : VISITS_ALONE);
    run_tasks(walker, true);
    if (!walker->tasks.count)
        return;
    *threads = RBI_MAX(*threads, rbi_team_size());
    all->parallel = *threads > 1;
    all->unfinished = 1;
    all->hunger = 0;
    rbi_team_run(*threads, work, walker->plan);
}

void rbi_walk(struct rbi_plan *plan)
{
    rootball_device *device = plan->device;
    if (!device->walkers)
        device->walkers = rbi_alloc_sparse(sizeof *device->walkers);
    struct rbi_walkers *all = device->walkers;
    struct rbi_walker *walker = all ? enlist(plan, 0) : NULL;
    if (!walker) {
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
        return;
    }
    plan->scratch = all->scratch;
    all->parallel = false;
    all->rounds = 0;
    atomic_store_explicit(&all->hunger, 1, memory_order_relaxed);
    walker->next_share = VISITS_ALONE;
    atomic_store_explicit(&all->common_flags, ~0U, memory_order_relaxed);

    const struct rbi_request *root = plan->request;
    rootball_shape *shape = rbi_request_shape(root);
    unsigned flags =
        (root->flags & RBI_READ_ONLY ? 0 : RBI_NEED_WRITABLE) | (shape ? RBI_NEED_ESSENTIAL : 0);
    struct rbi_task task = {(uintptr_t)root->host,
                            (size_t)root->count,
                            root->size,
                            shape,
                            (uint16_t)flags,
                            false,
                            false,
                            plan->root_doubts};
    if (root->flags & RBI_UNNAMED)
        rbi_visit_unnamed_root(walker);
    else if (rbi_log_block(walker, task.start, task.count * root->size, flags | RBI_NEED_ROOT) &&
             shape && !RBI_PUSH(walker->tasks, task))
        rbi_plan_fault(plan, RBI_FAULT_MEMORY, 0);
    unsigned threads = 1;
    do
        run_round(walker, &threads);
    while (rbi_resume_arrays(walker, threads));
    plan->walk_threads = threads;
    collect(plan, threads);

    all->threads_used = RBI_MAX(threads, plan->threads);
}

struct rbi_part *rbi_walk_part(const struct rbi_plan *plan, uintptr_t host)
{
    return rbi_directory_get(&plan->device->walkers->parts, host);
}

static void forget_walker(struct rbi_walker *walker)
{
    for (size_t i = 0; i < walker->windows.count; i++) {
        rbi_directory_clear(&walker->directory, walker->windows.items[i]);
        rbi_directory_clear(&walker->all->parts, walker->windows.items[i]);
    }
    RBI_RELEASE(walker->large_blocks);
    RBI_CLEAR(walker->tasks);
    RBI_CLEAR(walker->windows);
    RBI_RELEASE(walker->arrays);
    walker->doubts = 0;
    walker->hot.shape = NULL;
    walker->pointer_digest = 0;
    walker->visits = walker->next_share = 0;
}

void rbi_walk_forget(struct rbi_plan *plan)
{
    struct rbi_walkers *all = plan->device->walkers;
    if (!plan->scratch)
        return;
    for (unsigned i = 0; i < all->threads_used; i++)
        if (all->walkers[i])
            forget_walker(all->walkers[i]);
    for (unsigned i = 0; i < all->threads_used; i++) {
        rbi_arena_release(&all->scratch[i].arena);
        RBI_CLEAR(all->scratch[i].needs);
        RBI_CLEAR(all->scratch[i].other_needs);
        RBI_CLEAR(all->scratch[i].ranges);
        RBI_CLEAR(all->scratch[i].pointers);
        RBI_CLEAR(all->scratch[i].overlaps);
        RBI_CLEAR(all->scratch[i].swapped);
        RBI_CLEAR(all->scratch[i].parts);
        RBI_RELEASE(all->scratch[i].rows);
    }
    RBI_CLEAR(all->shared);
    RBI_RELEASE(all->anchors);
    RBI_RELEASE(all->covered);
}

void rbi_walk_trim(rootball_device *device)
{
    struct rbi_walkers *all = device->walkers;
    if (!all)
        return;
    for (unsigned i = 0; i < RBI_MAX_THREADS; i++) {
        if (all->walkers[i]) {
            RBI_RELEASE(all->walkers[i]->tasks);
            RBI_RELEASE(all->walkers[i]->windows);
        }
        RBI_RELEASE(all->scratch[i].needs);
        RBI_RELEASE(all->scratch[i].other_needs);
        RBI_RELEASE(all->scratch[i].ranges);
        RBI_RELEASE(all->scratch[i].pointers);
        RBI_RELEASE(all->scratch[i].overlaps);
        RBI_RELEASE(all->scratch[i].swapped);
        RBI_RELEASE(all->scratch[i].parts);
    }
    RBI_RELEASE(all->shared);
}
