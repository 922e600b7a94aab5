/* Stops a kernel on sim that is about to touch the host's memory, with the report that a GPU's
 * fault gets, and the line besides. */
#include "kernel/guards.h"
#include "base/loaded.h"
#include "device/sim_queues.h"
#include "device/unit.h"
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"
#include "runtime/events.h"
#include "runtime/launch/cpu.h"
#include "runtime/launch/fibers.h"
#include "runtime/support.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* Another thread's kernel may see the two words change in either order. The range starts where no
 * memory is, so a new size with the old bias lets nothing by. */
RBI_EXPORT struct rbi_unguarded rootball_unguarded = {UINTPTR_MAX / 2, 0};

void rbi_prepare_guards(void)
{
    const uintptr_t size = rbi_sim_range.size;
    if (!size)
        return;
    __atomic_store_n(&rootball_unguarded.bias, -rbi_sim_range.start, __ATOMIC_RELAXED);
    __atomic_store_n(&rootball_unguarded.size, size, __ATOMIC_RELAXED);
}

RBI_EXPORT void rootball_guard_allow(const void *block)
{
    if (block && !rbi_note_kernel_block((uintptr_t)block, true))
        rbi_acc_stop(rbi_fail_host_memory(), NULL);
}

/* Constants may be part of the kernel's own code. */
static bool find_reachable(uintptr_t address, struct rbi_extent *extent)
{
    *extent = rbi_fiber_stack_around(address); /* a shuffle reads another thread's */
    if (extent->size || rbi_is_managed(address) || address == (uintptr_t)&errno)
        return true;
    if (rbi_extent_around(address, extent))
        return rbi_is_kernel_block(extent->start);
    const struct rbi_segment segment = rbi_segment_at(address);
    if (segment.read_only)
        *extent = segment.extent;
    return segment.read_only;
}

static bool is_unnamed_static(uintptr_t address)
{
    struct rbi_acc_object variable;
    return rbi_segment_at(address).extent.size &&
           !(rbi_acc_locate(NULL, address, &variable) &&
             address - variable.extent.start < variable.extent.size);
}

static _Noreturn void end_program(void)
{
    RBI_ACC_TELL(failed, &(struct rbi_acc_launch){.queue = rbi_sim_kernel()->queue});
    (void)fflush(NULL);
    _Exit(EXIT_FAILURE); /* exit handlers would wait for this kernel */
}

RBI_EXPORT void rootball_guard_free(const void *block, const char *file, int line)
{
    if (!rbi_sim_contains((uintptr_t)block, 1)) {
        rbi_note_kernel_block((uintptr_t)block, false);
        return;
    }
    rbi_log(ROOTBALL_SEVERITY_ERROR,
            "%s:%d: a kernel frees or reallocates memory that no kernel allocated, such as a copy "
            "of the host's\n  fix: give it its size on the host, and free it there",
            file, line);
    end_program();
}

static _Noreturn void stop(uintptr_t address, const char *file, int line)
{
    if (address < RBI_NULL_PAGE) {
        rbi_log(ROOTBALL_SEVERITY_ERROR,
                "%s:%d: a kernel follows a null pointer, where a GPU would fault", file, line);
        end_program();
    }
    char what[128] = "";
    struct rbi_acc_object object;
    if (rbi_acc_locate(rbi_acc_scope(), address, &object) && object.name)
        (void)snprintf(what, sizeof what, ", in %s", object.name);
    else if (rbi_extent_around(address, &object.extent))
        (void)snprintf(what, sizeof what, ", in a heap block of %zu bytes", object.extent.size);
    const char *fix = what[0]
                          ? "name that data in a clause and attach the pointer to it, or, without "
                            "--shallow, declare the pointer with #pragma acc shape"
                          : "no known object lies there, so suspect an index, or a pointer that "
                            "was freed or never set; --check finds which. Else declare the "
                            "pointer's length with #pragma acc shape";
    rbi_log(ROOTBALL_SEVERITY_ERROR,
            "%s:%d: a kernel uses the host's address %p%s, where a GPU would fault\n"
            "  fix: %s",
            file, line, (void *)address, what, fix);
    end_program();
}

static void judge(uintptr_t address, bool allows_unnamed, const char *file, int line)
{
    static RBI_THREAD_LOCAL struct rbi_extent recent[2];
    struct rbi_extent extent;
    if (address - recent[0].start < recent[0].size || address - recent[1].start < recent[1].size ||
        rbi_acc_kernel_owns(address) || rbi_sim_contains(address, 1))
        return;
    if (!find_reachable(address, &extent) && !(allows_unnamed && is_unnamed_static(address)))
        stop(address, file, line);
    recent[1] = recent[0];
    recent[0] = extent;
}

RBI_EXPORT void rootball_guard(const void *address, const char *file, int line)
{
    judge((uintptr_t)address, false, file, line);
}

RBI_EXPORT void rootball_guard_unless_unnamed(const void *address, const char *file, int line)
{
    judge((uintptr_t)address, true, file, line);
}
