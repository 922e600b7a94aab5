/* A load of a stale byte is a fault only if the values say so too: the writer's has really changed,
 * the reader's has not, and the two differ. So a store of the same value is harmless, and so is one
 * by a library that the checker cannot see into. In the same way a byte is unset only while it
 * still holds the sim device's poison. */
#include "check/overwritten.h"
#include "check/pairs.h"
#include "check/queues.h"
#include "device/devices.h"

#include <string.h>

/* A pointer is the same on both sides if it leads to partners, or to device memory that has none.
 */
static bool are_alike(const uint8_t *on_host, const uint8_t *on_device, size_t size)
{
    uintptr_t host, address;
    if (memcmp(on_host, on_device, size) == 0)
        return true;
    if (size != RBI_WORD)
        return false;
    memcpy(&host, on_host, RBI_WORD);
    memcpy(&address, on_device, RBI_WORD);
    if (!rbi_sim_contains(address, 1) || rbi_sim_contains(host, 1))
        return false;
    uint32_t record = rbi_paired_record(address), before = rbi_paired_record(address - 1);
    if (before && host + rbi_record(before)->delta == address)
        return true;
    return record ? host + rbi_record(record)->delta == address
                  : !(rbi_state_of(address) & RBI_GONE);
}

bool rbi_has_changed(uintptr_t at, const uint8_t *values, size_t size, const uint8_t *states,
                     unsigned flag)
{
    const uint8_t *seen = RBI_SHADOW(seen, at, 1);
    for (size_t i = 0; i < size; i++)
        if ((states[i] & flag) && seen[i] != values[i])
            return true;
    return false;
}

bool rbi_is_newer_on_host(struct rbi_pair word, const uint8_t *on_device)
{
    const uint8_t *on_host = (const uint8_t *)word.host, *states = RBI_STATE(word.address);
    return !rbi_has_changed(word.address, on_device, word.size, states, RBI_STALE) &&
           rbi_has_changed(word.host, on_host, word.size, states, RBI_STALE) &&
           !are_alike(on_host, on_device, word.size);
}

/* A store over a change of the host's is newer, even if the device had that value before. */
bool rbi_is_newer_on_device(struct rbi_pair word)
{
    const uint8_t *on_device = (const uint8_t *)word.address, *states = RBI_STATE(word.address);
    bool is_newer = rbi_has_changed(word.address, on_device, word.size, states, RBI_NEWER);
    for (size_t i = 0; i < word.size; i++)
        is_newer |= (states[i] & RBI_NEWER) && (states[i] & RBI_CONTESTED);
    return is_newer && !are_alike((const uint8_t *)word.host, on_device, word.size);
}

static bool is_stale_on_device(uintptr_t address, const uint8_t *values, size_t size)
{
    struct rbi_pair word = rbi_pair_at_device(address, size);
    return word.record && !(rbi_state_of(word.host) & RBI_FREED) &&
           !rbi_is_written_later(word.host) && rbi_is_newer_on_host(word, values);
}

static bool is_stale_on_host(uintptr_t host, size_t size)
{
    if (rbi_has_changed(host, (const uint8_t *)host, size, RBI_STATE(host), RBI_STALE | RBI_GONE))
        return false;
    for (size_t i = 0; i < size; i++)
        if ((rbi_state_of(host + i) & RBI_GONE) && !rbi_overwrite_at(host + i))
            return true;
    for (uint32_t map = 1; map < rbi_map_count(); map++) {
        struct rbi_pair word = rbi_pair_at_host(map, host, size);
        if (word.record && rbi_is_newer_on_device(word))
            return true;
    }
    return false;
}

/* A struct is often copied for the sake of a few members, so most of its bytes must be stale. */
size_t rbi_find_stale(const struct rbi_access *access)
{
    bool on_device = rbi_checked.kernel;
    unsigned flag = on_device ? RBI_STALE : RBI_STALE | RBI_GONE;
    size_t size = access->size, found = size, flagged = 0;
    for (size_t at = rbi_first_unlike(access->address, size, flag, 0), step; at < size;
         at += step) {
        uintptr_t address = access->address + at;
        const uint8_t *states = RBI_STATE(address);
        size_t before = flagged;
        step = RBI_MIN(size - at, RBI_WORD - address % RBI_WORD);
        for (size_t i = 0; i < step; i++)
            flagged += (states[i] & flag) != 0;
        if (flagged > before && found == size &&
            (on_device ? is_stale_on_device(address, access->values + at, step)
                       : is_stale_on_host(address, step)))
            found = at;
        if (found < size && (access->flags & RBI_BULK))
            return found;
    }
    return 2 * flagged > size ? found : size;
}

/* Copies include padding and members that nobody has set yet, so every byte must be unset. */
size_t rbi_find_unset(const struct rbi_access *access)
{
    size_t size = access->size;
    if (rbi_first_unlike(access->address, size, RBI_UNSET, RBI_UNSET) < size)
        return size;
    for (size_t i = 0; i < size; i++)
        if (access->values[i] != RBI_SIM_POISON)
            return size;
    return 0;
}
