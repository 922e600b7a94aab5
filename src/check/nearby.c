/* What lies around an address that an access should not have used. */
#include "check/pairs.h"
#include "check/paths.h"
#include "device/devices.h"

#include <sys/mman.h>
#include <unistd.h>

enum { JUST_BEYOND = 16 }; /* no two heap blocks are closer */

bool rbi_is_readable(uintptr_t address)
{
    struct rbi_sim_block block;
    uintptr_t page = (uintptr_t)getpagesize();
    if (rbi_sim_contains(address, 1))
        return rbi_sim_find(address, &block) || (rbi_state_of(address) & RBI_GONE) ||
               rbi_sim_find(address - RBI_SIM_ALIGNMENT, &block);
    return msync((void *)(address / page * page), 1, MS_ASYNC) == 0;
}

static uintptr_t live_within(uintptr_t address, size_t reach)
{
    for (size_t distance = 1; distance <= reach; distance++) {
        if (rbi_state_of(address - distance) & RBI_LIVE)
            return address - distance;
        if (rbi_state_of(address + distance) & RBI_LIVE)
            return address + distance;
    }
    return 0;
}

/* Beyond the end is the commoner slip, so the block before wins if the address continues it. */
uintptr_t rbi_nearest_live(uintptr_t address)
{
    for (size_t distance = 1; distance <= JUST_BEYOND / 2; distance++)
        if (rbi_state_of(address - distance) & RBI_LIVE)
            return address - distance;
    return live_within(address, RBI_REACH);
}

/* Whether a section would have this byte if it were long enough. It must be at the byte's old
 * place, or have come after the byte had left. */
static bool continues_section(uintptr_t address, ptrdiff_t step)
{
    uintptr_t anchor = address;
    for (int left = RBI_SHADOW_PAGE; left && !(rbi_state_of(anchor) & RBI_LIVE); left--)
        anchor += (uintptr_t)step;
    uint32_t record = rbi_paired_record(anchor);
    uintptr_t delta = rbi_record(record)->delta;
    struct rbi_acc_object object;
    uint32_t old = rbi_owner(RBI_OWN_MAP, address);
    return record && (record > old || delta == rbi_record(old)->delta) &&
           rbi_acc_locate(rbi_acc_scope(), anchor - delta, &object) &&
           address - delta - object.extent.start < object.extent.size;
}

/* The pool reuses memory, so what lies beyond a block has often been something else's. */
bool rbi_was_released(uintptr_t address)
{
    return (rbi_state_of(address) & RBI_GONE) && !live_within(address, JUST_BEYOND / 2) &&
           !continues_section(address, -1) && !continues_section(address, 1);
}
