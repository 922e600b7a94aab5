/* The closer look at an access whose bytes are not in the expected state. */
#include "base/loaded.h"
#include "check/overwritten.h"
#include "check/pairs.h"
#include "check/paths.h"
#include "check/queues.h"
#include "check/report.h"
#include "device/devices.h"

#include <ctype.h>

_Thread_local struct rbi_check_thread rbi_checked;

/* An offset beyond the access is no fault. */
static bool report_at(enum rbi_fault_kind kind, const struct rbi_access *access, size_t offset)
{
    if (offset >= access->size)
        return false;
    struct rbi_fault fault = {.kind = kind, .access = *access};
    fault.access.address += offset;
    fault.access.size -= offset;
    rbi_report(&fault);
    if (kind <= RBI_FAULT_RELEASED && !rbi_is_readable((uintptr_t)access->values + offset))
        rbi_stop_program();
    return true;
}

/* ---- What a kernel has without any directive ---- */

/* Where isalpha, tolower and toupper find their tables. A GPU has its own. */
static bool is_ctype_pointer(uintptr_t address)
{
    return address == (uintptr_t)__ctype_b_loc() || address == (uintptr_t)__ctype_tolower_loc() ||
           address == (uintptr_t)__ctype_toupper_loc();
}

/* Literals and constant tables are part of a GPU's image too. */
static bool is_constant(uintptr_t address)
{
    static _Thread_local struct rbi_extent known[2];
    struct rbi_acc_object object;
    if (address - known[0].start < known[0].size || address - known[1].start < known[1].size)
        return true;
    if (is_ctype_pointer(address))
        return true;
    if (rbi_acc_locate(NULL, address, &object) && object.storage == RBI_ACC_HEAP)
        return false;
    const struct rbi_segment segment = rbi_segment_at(address);
    if (!segment.read_only)
        return false;
    known[1] = known[0];
    known[0] = segment.extent;
    return true;
}

/* A kernel that plain GCC built may call checked functions, but what it owns is unknown. */
static bool is_unchecked(uintptr_t address)
{
    return !rbi_acc_is_running_kernel() ||
           (!rbi_sim_contains(address, 1) && rbi_acc_kernel_owns(address));
}

static void judge_in_kernel(struct rbi_queued_work *kernel, struct rbi_access *access)
{
    if (!(rbi_state_of(access->address) & RBI_LIVE) && !rbi_sim_contains(access->address, 1)) {
        if (!is_constant(access->address) || rbi_is_behind_host_pointer(access))
            report_at(RBI_FAULT_HOST_MEMORY, access, 0);
        return;
    }
    size_t good = rbi_first_unlike(access->address, access->size, RBI_LIVE, RBI_LIVE);
    if (good < access->size) {
        bool released = !good && !kernel->has_strayed && rbi_was_released(access->address);
        kernel->has_strayed |= !released;
        report_at(released ? RBI_FAULT_RELEASED : RBI_FAULT_OUTSIDE, access, good);
        access->size = good;
    }
    if (!access->size)
        return;
    if (kernel->overtakes || kernel->overtaken)
        rbi_note_kernel_access(access);
    if (access->flags & RBI_STORE) {
        rbi_note_device_store(access);
        return;
    }
    if (!report_at(RBI_FAULT_UNSET_ON_DEVICE, access, rbi_find_unset(access)) &&
        !report_at(RBI_FAULT_OVERWRITTEN, access, rbi_find_overwritten(access)))
        report_at(RBI_FAULT_STALE_ON_DEVICE, access, rbi_find_stale(access));
}

static void judge_on_host(const struct rbi_access *access)
{
    if (rbi_sim_contains(access->address, 1) || (rbi_state_of(access->address) & RBI_LIVE)) {
        report_at(RBI_FAULT_DEVICE_MEMORY, access, 0);
    } else if (access->flags & RBI_STORE) {
        rbi_note_store_to_sends(access);
        rbi_note_host_store(access);
    } else if (rbi_first_unlike(access->address, access->size, RBI_PENDING, 0) < access->size) {
        if (!rbi_check_unwaited(access))
            rbi_note_early_read(access);
    } else if (!report_at(RBI_FAULT_OVERWRITTEN, access, rbi_find_overwritten(access)) &&
               !report_at(RBI_FAULT_STALE_ON_HOST, access, rbi_find_stale(access))) {
        report_at(RBI_FAULT_UNSET_ON_HOST, access, rbi_find_unset(access));
    }
}

void rbi_judge(const void *caller, uintptr_t address, size_t size, unsigned flags)
{
    struct rbi_queued_work *kernel = rbi_checked.kernel;
    if (rbi_checked.own_work || !size || (kernel ? is_unchecked(address) : rbi_checked.verbs))
        return;
    struct rbi_access access = {caller, address, size, flags, (const uint8_t *)address};
    rbi_checked.own_work++;
    if (kernel)
        judge_in_kernel(kernel, &access);
    else
        judge_on_host(&access);
    rbi_checked.own_work--;
}

void rbi_check_range(const void *caller, const volatile void *start, size_t size, unsigned flags)
{
    const unsigned mask = flags & RBI_STORE ? RBI_STORE_MASK : RBI_LOAD_MASK;
    const uint64_t expected = rbi_checked.expected;
    if (size - 1 < 2 * RBI_WORD
            ? !rbi_is_settled((uintptr_t)start, size, flags, expected)
            : rbi_first_unlike((uintptr_t)start, size, mask, (unsigned)expected & mask) < size)
        rbi_judge(caller, (uintptr_t)start, size, flags);
    if (rbi_checked.seeks_races)
        rbi_look_for_race(caller, (uintptr_t)start, size, flags);
}
