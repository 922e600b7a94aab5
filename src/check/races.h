/* Two accesses of one place, at least one a store, that nothing puts in order: in two iterations of
 * a parallel loop, or in two kernels on different queues.
 *
 *   races.c       judges each access, by the cell of its place (cells.h)
 *   iterations.h  says which earlier times are parallel to the present, within a kernel
 *   ordering.c    says which kernels are, on other queues
 *   locals.c      adds a kernel's own variables */
#ifndef ROOTBALL_CHECK_RACES_H
#define ROOTBALL_CHECK_RACES_H

#include "check/queues.h"

#pragma GCC visibility push(hidden)

/* What an access was, as far as the rest of its iteration shows. */
enum rbi_use {
    RBI_USE_READ,
    RBI_USE_WRITE,
    RBI_USE_UPDATE,    /* it read the place, and then wrote it */
    RBI_USE_TEMPORARY, /* it wrote the place, and then read it */
    RBI_USE_ATOMIC
};

struct rbi_racer {
    const void *caller; /* NULL for an update */
    enum rbi_use use;
    uint32_t iteration; /* from 0 */
    unsigned update;    /* an rbi_update */
};

/* A variable of the kernel's own. */
struct rbi_local {
    const char *name;        /* "" if it is unknown */
    struct rbi_extent bytes; /* none for a scalar */
    size_t element_size;
    uint32_t since; /* the time of the first iteration that shares it */
};

struct rbi_race {
    struct rbi_racer first, second; /* in the order in which they ran here */
    const void *reader;     /* if the second is an update, where it first read the place; or NULL */
    struct rbi_local local; /* its name is NULL for device memory */
    /* Between iterations. With num_gangs they are told apart only by their gangs. */
    const void *loop;      /* where it starts; NULL if two gangs meet outside one loop */
    const void *directive; /* the loop's; for a collapse, that of the outermost */
    bool has_gangs, is_between_gangs;
    bool is_nested;        /* in the parallel loop of another directive */
    bool has_kernel_ended; /* so that the history of every place is whole */
    /* Between kernels: the first one's. */
    const struct rbi_past_kernel *rival;
};

/* A kernel that has run, or a queued update of the device. */
struct rbi_past_kernel {
    rootball_device *device;
    struct rbi_origin origin;
    int queue;
    uint32_t clock, ended; /* on the queues' clock: when it was launched, and when it ended */
    uint32_t first_time, last_time;
};

/* ---- races.c ---- */

/* Around each kernel. Only one runs at a time. */
void rbi_start_races(const struct rbi_queued_work *kernel);
void rbi_finish_races(void);

/* Before a queued update of the device, which may race with kernels on other queues. */
void rbi_race_update(const struct rbi_queued_work *update);

/* Memory that the running kernel has just allocated. Call it before a free too, with any size. */
void rbi_forget_races(uintptr_t start, size_t size);

/* Whether each place here that the kernel touched has this rbi_history, under the mask. */
bool rbi_all_have_history(struct rbi_extent bytes, unsigned mask, unsigned expected);

/* As a loop begins its first iteration; see kernel/known_loads.h. */
void rbi_review_known_loads(void);

/* Before the clock ticks: judges the last store, and reports what was found. */
void rbi_conclude_iteration(void);

/* ---- locals.c ---- */

/* NULL unless the iterations of a running loop share an array there. */
const struct rbi_local *rbi_shared_array_at(uintptr_t address);

/* ---- messages_race.c ---- */

/* Whether the fix may be a clause for the variable, which depends on the rest of the kernel. */
bool rbi_may_take_clause(const struct rbi_race *race);

/* Whether the fix will be a change of the loop's directive, and so mend its other races too. */
bool rbi_is_mended_at_loop(const struct rbi_race *race);

/* ---- ordering.c: which queues have waited for which ---- */

void rbi_note_queue_wait(rootball_device *device, int queue, int waiter);

/* As a kernel is launched. */
void rbi_note_predecessors(struct rbi_queued_work *kernel);

/* Whether a GPU could run these two at the same time. */
bool rbi_may_overlap(const struct rbi_past_kernel *past, const struct rbi_queued_work *kernel);

#pragma GCC visibility pop

#endif
