/* Stopping, and memory that the program cannot go on without. */
#include "runtime/support.h"

#include "runtime/events.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static atomic_bool has_stopped;

bool rbi_acc_has_stopped(void)
{
    return has_stopped;
}

static atomic_bool has_data_directives;

void rbi_acc_note_data_directive(void)
{
    if (!atomic_load_explicit(&has_data_directives, memory_order_relaxed))
        has_data_directives = true;
}

void rbi_acc_stop_launch(rootball_status status, const struct rbi_origin *origin,
                         const struct rbi_acc_launch *launch)
{
    has_stopped = true;
    rbi_abandon_exclusive();
    if (status == ROOTBALL_ERROR_ABSENT && !has_data_directives &&
        !(rbi_acc_options() & ROOTBALL_ACC_OPTION_MANAGED))
        rbi_fail(status,
                 "%s\n  or, if the program was written for managed memory, build it with "
                 "--acc=managed",
                 rbi_cause());
    rbi_conclude(status, origin);
    if (status == ROOTBALL_ERROR_MEMORY) { /* the caller may hold a lock that exit handlers take */
        (void)fflush(NULL);
        _Exit(EXIT_FAILURE);
    }
    if (status == ROOTBALL_ERROR_DEVICE) /* a queued kernel's fault can surface in a transfer */
        RBI_ACC_TELL(failed, launch);
    exit(EXIT_FAILURE);
}

void rbi_acc_stop(rootball_status status, const struct rbi_origin *origin)
{
    rbi_acc_stop_launch(status, origin, NULL);
}

void *rbi_acc_resize(void *memory, size_t count, size_t size)
{
    void *resized = reallocarray(memory, count ? count : 1, size);
    if (!resized)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_MEMORY, "out of host memory"), NULL);
    return resized;
}

void *rbi_acc_map(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_MEMORY,
                              "out of host memory for %zu bytes that a kernel needs\n"
                              "  fix: lift ulimit -v, or make its private arrays smaller",
                              size),
                     NULL);
    return memory;
}
