/* A host byte and its device copy are twins. The first store to either, after a transfer, makes the
 * other stale and remembers both values. A load of a stale byte is a fault only if the values say
 * so too: the writer's has really changed, the reader's has not, and the two differ. So a store of
 * the same value is harmless, and so is one by a library that the checker cannot see into. In the
 * same way a byte is unset only while it still holds the sim device's poison. */
#include "check/check.h"

#include "check/names.h"
#include "device/devices.h"

#include <pthread.h>
#include <string.h>

enum { WORD = sizeof(uintptr_t), HOST_NEWS = RBI_STALE | RBI_UNSET | RBI_GONE };

struct saved {
    struct saved *next;
    const struct rbi_declared *variable;
    uint8_t contents[];
};

/* Bytes that have one record, and shadows in one piece on both sides. */
struct pair {
    uintptr_t host, address;
    size_t size;
    uint32_t record; /* 0 if they have no twins */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct saved *_Atomic saved_variables;
static _Atomic uint32_t map_count = 1;
_Atomic bool rbi_host_has_stored;

uint32_t rbi_map_of(rootball_device *device)
{
    uint32_t map = 1 + (uint32_t)rbi_device_memory(device).number;
    for (uint32_t count = map_count; count <= map;)
        atomic_compare_exchange_weak(&map_count, &count, map + 1);
    return map;
}

uint32_t rbi_map_count(void)
{
    return map_count;
}

static struct pair pair_at_host(uint32_t map, uintptr_t host, size_t size)
{
    uint32_t record = rbi_owner_of_run(map, host, &size);
    uintptr_t address = host + rbi_record(record)->delta;
    return (struct pair){host, address, rbi_room(address, size), record};
}

static struct pair pair_at_device(uintptr_t address, size_t size)
{
    uint32_t number = rbi_owner_of_run(RBI_OWN_MAP, address, &size);
    const struct rbi_record *record = rbi_record(number);
    uintptr_t host = address - record->delta;
    bool is_twin = record->map && rbi_owner_of_run(record->map, host, &size) == number;
    return (struct pair){host, address, size, is_twin ? number : 0};
}

uint32_t rbi_host_record(uintptr_t host)
{
    uint32_t any = 0;
    for (uint32_t map = 1; map < map_count; map++) {
        uint32_t record = rbi_owner(map, host);
        if (record && (rbi_state_of(host + rbi_record(record)->delta) & RBI_AHEAD))
            return record;
        any = any ? any : record;
    }
    return any;
}

uint32_t rbi_twin_record(uintptr_t address)
{
    return pair_at_device(address, 1).record;
}

/* ---- Declare variables ---- */

static struct saved *saved_for(const struct rbi_declared *variable)
{
    struct saved *saved = variable ? saved_variables : NULL;
    while (saved && saved->variable != variable)
        saved = saved->next;
    return saved;
}

static void watch_if_declared(uintptr_t host)
{
    const struct rbi_declared *variable = rbi_plugin_declared(host);
    pthread_mutex_lock(&lock);
    if (variable && !saved_for(variable)) {
        struct saved *saved = rbi_check_allocate(sizeof *saved + variable->size);
        *saved = (struct saved){saved_variables, variable};
        saved_variables = saved;
    }
    pthread_mutex_unlock(&lock);
}

void rbi_save_declared(void)
{
    for (struct saved *saved = saved_variables; saved; saved = saved->next)
        memcpy(saved->contents, (const void *)saved->variable->host, saved->variable->size);
}

static const uint8_t *host_values(uintptr_t host)
{
    const struct saved *saved =
        saved_variables && rbi_checked.kernel ? saved_for(rbi_plugin_declared(host)) : NULL;
    return saved ? saved->contents + (host - saved->variable->host) : (const uint8_t *)host;
}

/* ---- Comparing ---- */

/* A pointer is the same on both sides if it leads to twins, or to device memory that has none. */
static bool are_alike(const uint8_t *on_host, const uint8_t *on_device, size_t size)
{
    uintptr_t host, address;
    if (memcmp(on_host, on_device, size) == 0)
        return true;
    if (size != WORD)
        return false;
    memcpy(&host, on_host, WORD);
    memcpy(&address, on_device, WORD);
    if (!rbi_sim_contains(address, 1) || rbi_sim_contains(host, 1))
        return false;
    uint32_t record = rbi_twin_record(address), before = rbi_twin_record(address - 1);
    if (before && host + rbi_record(before)->delta == address)
        return true;
    return record ? host + rbi_record(record)->delta == address
                  : !(rbi_state_of(address) & RBI_GONE);
}

/* Of the bytes whose state has `flag`, whether any is no longer as it was seen. */
static bool has_changed(uintptr_t at, const uint8_t *values, size_t size, const uint8_t *states,
                        unsigned flag)
{
    const uint8_t *seen = RBI_SHADOW(seen, at, 1);
    for (size_t i = 0; i < size; i++)
        if ((states[i] & flag) && seen[i] != values[i])
            return true;
    return false;
}

static bool is_stale_on_device(uintptr_t address, const uint8_t *values, size_t size)
{
    struct pair pair = pair_at_device(address, size);
    if (!pair.record || (rbi_state_of(pair.host) & RBI_FREED) || rbi_is_written_later(pair.host))
        return false;
    const uint8_t *on_host = host_values(pair.host), *states = RBI_STATE(address);
    return !has_changed(address, values, pair.size, states, RBI_STALE) &&
           has_changed(pair.host, on_host, pair.size, states, RBI_STALE) &&
           !are_alike(on_host, values, pair.size);
}

static bool is_stale_on_host(uintptr_t host, size_t size)
{
    const uint8_t *values = (const uint8_t *)host, *states = RBI_STATE(host);
    if (has_changed(host, values, size, states, RBI_STALE | RBI_GONE))
        return false;
    if (rbi_first_unlike(host, size, RBI_GONE, 0) < size)
        return true;
    for (uint32_t map = 1; map < map_count; map++) {
        struct pair pair = pair_at_host(map, host, size);
        const uint8_t *on_device = (const uint8_t *)pair.address;
        if (pair.record &&
            has_changed(pair.address, on_device, pair.size, RBI_STATE(pair.address), RBI_AHEAD) &&
            !are_alike(values, on_device, pair.size))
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
        step = RBI_MIN(size - at, WORD - address % WORD);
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

/* ---- Stores ---- */

static void note_writer(const struct rbi_access *access, uintptr_t start, size_t size)
{
    rbi_site site = rbi_site_for(access->caller);
    rbi_site *last = RBI_SHADOW(writer, start + size - 1, RBI_WRITER_GRAIN);
    for (rbi_site *writer = RBI_SHADOW(writer, start, RBI_WRITER_GRAIN); writer <= last; writer++)
        *writer = site;
}

static void note_time(uintptr_t host, size_t size)
{
    uint32_t *last = RBI_SHADOW(written_at, host + size - 1, RBI_OWNER_LINE);
    for (uint32_t *line = RBI_SHADOW(written_at, host, RBI_OWNER_LINE); line <= last; line++)
        *line = rbi_queue_clock();
}

static void make_device_stale(struct pair pair)
{
    uint8_t *states = RBI_STATE(pair.address), *seen = RBI_SHADOW(seen, pair.address, 1);
    uint8_t *seen_on_host = RBI_SHADOW(seen, pair.host, 1);
    for (size_t i = 0; i < pair.size; i++) {
        if (states[i] & RBI_STALE)
            continue;
        states[i] = (uint8_t)((states[i] & ~RBI_AHEAD) | RBI_STALE);
        seen[i] = ((const uint8_t *)pair.address)[i];
        seen_on_host[i] = ((const uint8_t *)pair.host)[i];
    }
}

void rbi_note_host_store(const struct rbi_access *access)
{
    uintptr_t end = access->address + access->size;
    for (uint32_t map = 1; map < map_count; map++)
        for (uintptr_t host = access->address; host < end;) {
            struct pair pair = pair_at_host(map, host, end - host);
            if (pair.record && !(rbi_state_of(host) & RBI_FREED)) {
                if (!rbi_host_has_stored)
                    rbi_host_has_stored = true;
                make_device_stale(pair);
                note_writer(access, host, pair.size);
                note_time(host, pair.size);
            }
            host += pair.size;
        }
    rbi_change_state(access->address, access->size, HOST_NEWS | RBI_SYNCED | RBI_PENDING, 0);
}

static void make_host_stale(struct pair pair, const uint8_t *values)
{
    uint8_t *states = RBI_STATE(pair.address), *seen = RBI_SHADOW(seen, pair.address, 1);
    uint8_t *host_states = RBI_STATE(pair.host), *seen_on_host = RBI_SHADOW(seen, pair.host, 1);
    const uint8_t *on_host = host_values(pair.host);
    for (size_t i = 0; i < pair.size; i++) {
        if ((states[i] & RBI_AHEAD) || (host_states[i] & RBI_FREED))
            continue;
        states[i] |= RBI_AHEAD;
        host_states[i] = (uint8_t)((host_states[i] & ~RBI_UNSET) | RBI_STALE);
        seen[i] = values[i];
        seen_on_host[i] = on_host[i];
    }
}

void rbi_note_device_store(const struct rbi_access *access)
{
    for (size_t at = 0; at < access->size;) {
        struct pair pair = pair_at_device(access->address + at, access->size - at);
        if (pair.record && !(rbi_state_of(pair.host) & RBI_FREED) &&
            !rbi_is_written_later(pair.host)) {
            make_host_stale(pair, access->values + at);
            note_writer(access, pair.address, pair.size);
        }
        at += pair.size;
    }
    rbi_change_state(access->address, access->size, RBI_STALE | RBI_UNSET | RBI_SYNCED, 0);
}

/* ---- Transfers ---- */

void rbi_twins_sent(uintptr_t host, uintptr_t address, size_t size)
{
    rbi_change_state(address, size, RBI_STALE | RBI_UNSET | RBI_AHEAD, RBI_SYNCED);
    rbi_change_state(host, size, RBI_STALE | RBI_GONE, RBI_SYNCED);
}

void rbi_twins_filled(uintptr_t address, size_t size)
{
    if (!rbi_sim_contains(address, size))
        return;
    for (uintptr_t end = address + size; address < end;) {
        struct pair pair = pair_at_device(address, end - address);
        if (pair.record)
            rbi_twins_sent(pair.host, address, pair.size);
        else
            rbi_change_state(address, pair.size, RBI_UNSET, 0);
        address += pair.size;
    }
}

uint32_t rbi_record_after(uint32_t number, struct rbi_origin left, bool by_copy)
{
    struct rbi_record record;
    memcpy(&record, rbi_record(number), sizeof record);
    record.left.text = left.text;
    record.left.file = left.file;
    record.left.line = left.line;
    record.by_copy = by_copy;
    return rbi_record_for(&record);
}

void rbi_twins_received(uintptr_t host, uintptr_t address, size_t size, struct rbi_origin origin)
{
    bool has_twin = rbi_twin_record(address);
    rbi_change_state(address, size, RBI_STALE | RBI_AHEAD, has_twin ? RBI_SYNCED : 0);
    rbi_change_state(host, size, HOST_NEWS, has_twin ? RBI_SYNCED : 0);
    uint32_t record = rbi_owner(RBI_OWN_MAP, address);
    size_t at = rbi_first_unlike(address, size, RBI_UNSET, 0);
    if (at == size || !rbi_record(record)->device)
        return;
    rbi_set_owner(RBI_OWN_MAP, host, size, rbi_record_after(record, origin, true));
    while (at < size) {
        size_t unset = rbi_first_unlike(address + at, size - at, RBI_UNSET, RBI_UNSET);
        rbi_change_state(host + at, unset, 0, RBI_UNSET);
        at += unset;
        at += rbi_first_unlike(address + at, size - at, RBI_UNSET, 0);
    }
}

/* ---- Entry and exit ---- */

static void own(rootball_device *device, const struct rbi_origin *entered, bool mapped,
                struct pair pair)
{
    struct rbi_record record;
    memset(&record, 0, sizeof record);
    record.device = device;
    record.delta = pair.address - pair.host;
    record.entered.text = entered->text;
    record.entered.file = entered->file;
    record.entered.line = entered->line;
    record.map = rbi_map_of(device);
    record.mapped = mapped;
    uint32_t number = rbi_record_for(&record);
    rbi_set_owner(RBI_OWN_MAP, pair.address, pair.size, number);
    rbi_set_owner(record.map, pair.host, pair.size, number);
    rbi_change_state(pair.host, pair.size, RBI_GONE | RBI_FREED, RBI_SYNCED);
    watch_if_declared(pair.host);
}

static void move_shadow(uintptr_t to, uintptr_t from, size_t size)
{
    rbi_change_state(to, size, 0, RBI_LIVE);
    for (size_t step; size; to += step, from += step, size -= step) {
        step = rbi_room(to, rbi_room(from, size));
        memcpy(RBI_STATE(to), RBI_STATE(from), step);
        memcpy(RBI_SHADOW(seen, to, 1), RBI_SHADOW(seen, from, 1), step);
        rbi_change_state(from, step, UINT8_MAX, RBI_GONE);
    }
}

/* Stores only where there is something to clear, which leaves untouched shadow so. */
static void forget_writers(uintptr_t address, size_t size)
{
    for (uintptr_t end = address + size; address < end; address += RBI_WRITER_GRAIN)
        if (*RBI_SHADOW(writer, address, RBI_WRITER_GRAIN))
            *RBI_SHADOW(writer, address, RBI_WRITER_GRAIN) = 0;
}

/* A buffer that is refilled and then entered on the next device was never meant for the last. */
static void excuse_other_devices(uintptr_t host, size_t size)
{
    for (uint32_t map = 1; map < map_count; map++)
        for (size_t at = 0; at < size;) {
            struct pair pair = pair_at_host(map, host + at, size - at);
            if (pair.record)
                rbi_change_state(pair.address, pair.size, RBI_STALE, 0);
            at += pair.size;
        }
}

void rbi_twins_link(rootball_device *device, const struct rbi_request *request,
                    const struct rbi_bytes *bytes)
{
    struct rbi_origin entered = request ? request->origin : (struct rbi_origin){0};
    if (bytes->event == RBI_MOVED) {
        uint32_t old = rbi_owner(RBI_OWN_MAP, bytes->old_address);
        rbi_set_owner(RBI_OWN_MAP, bytes->old_address, bytes->size,
                      rbi_record_after(old, entered, false));
        move_shadow(bytes->address, bytes->old_address, bytes->size);
        entered = rbi_record(old)->entered;
    } else {
        excuse_other_devices(bytes->host, bytes->size);
        /* The pool hands out used memory. */
        forget_writers(bytes->address, bytes->size);
        memset((void *)bytes->address, RBI_SIM_POISON, bytes->size);
        rbi_change_state(bytes->address, bytes->size, UINT8_MAX, RBI_LIVE | RBI_UNSET);
    }
    own(device, &entered, false, (struct pair){bytes->host, bytes->address, bytes->size, 0});
}

/* The host may have set a declare variable before the first directive, so it starts out stale
 * wherever the two differ. */
void rbi_twins_adopt(rootball_device *device, const struct rbi_request *request, uintptr_t address)
{
    uintptr_t host = (uintptr_t)request->host;
    size_t size = (size_t)request->count * request->size;
    bool declared = rbi_plugin_declared(host);
    rbi_change_state(address, size, UINT8_MAX & ~RBI_UNSET, RBI_LIVE | RBI_SYNCED);
    own(device, &request->origin, true, (struct pair){host, address, size, 0});
    if (!declared || memcmp((const void *)host, (const void *)address, size) == 0)
        return;
    rbi_change_state(address, size, 0, RBI_STALE);
    for (size_t step; size; host += step, address += step, size -= step) {
        step = rbi_room(host, rbi_room(address, size));
        memcpy(RBI_SHADOW(seen, address, 1), (const void *)address, step);
        memcpy(RBI_SHADOW(seen, host, 1), (const void *)address, step);
    }
}

/* Keeps, in the host's shadow, which of its bytes the device had newer values for. */
static bool note_losses(const struct rbi_bytes *bytes)
{
    bool any = false;
    size_t size = bytes->size, first = rbi_first_unlike(bytes->address, size, RBI_AHEAD, 0);
    struct rbi_acc_object object;
    /* Memory from mmap can be gone without a word. */
    if (first == size ||
        (!rbi_acc_locate(NULL, bytes->host, &object) && !rbi_is_readable(bytes->host)))
        return false;
    for (size_t at = first, step; at < size; at += step) {
        uintptr_t host = bytes->host + at, address = bytes->address + at;
        const uint8_t *on_device = (const uint8_t *)address, *states = RBI_STATE(address);
        step = rbi_room(address, RBI_MIN(size - at, WORD - host % WORD));
        if ((rbi_state_of(host) & RBI_FREED) ||
            !has_changed(address, on_device, step, states, RBI_AHEAD) ||
            are_alike((const uint8_t *)host, on_device, step))
            continue;
        for (size_t i = 0; i < step; i++) {
            if (!(states[i] & RBI_AHEAD))
                continue;
            RBI_STATE(host)[i] |= RBI_GONE;
            *RBI_SHADOW(writer, host + i, RBI_WRITER_GRAIN) =
                *RBI_SHADOW(writer, address + i, RBI_WRITER_GRAIN);
        }
        any = true;
    }
    return any;
}

void rbi_twins_unlink(rootball_device *device, const struct rbi_request *request,
                      const struct rbi_bytes *bytes)
{
    struct rbi_origin left = request ? request->origin : (struct rbi_origin){0};
    uint32_t map = rbi_map_of(device), record = rbi_owner(map, bytes->host);
    if (!record)
        return;
    bool mapped = rbi_record(record)->mapped;
    if (request && !mapped && note_losses(bytes))
        rbi_set_owner(RBI_OWN_MAP, bytes->host, bytes->size, rbi_record_after(record, left, false));
    rbi_set_owner(map, bytes->host, bytes->size, 0);
    if (!rbi_host_record(bytes->host))
        rbi_change_state(bytes->host, bytes->size, RBI_STALE | RBI_SYNCED | RBI_ROOT | RBI_FREED,
                         0);
    if (mapped)
        rbi_change_state(bytes->address, bytes->size, RBI_STALE | RBI_SYNCED | RBI_AHEAD, 0);
    else if (request && (request->flags & RBI_QUEUED))
        rbi_retire_later(bytes, record, left);
    else
        rbi_twins_retire(bytes, record, left);
}

/* By now the memory may have been given out again. */
void rbi_twins_retire(const struct rbi_bytes *bytes, uint32_t record, struct rbi_origin left)
{
    uint32_t retired = rbi_record_after(record, left, false);
    for (uintptr_t address = bytes->address, end = address + bytes->size; address < end;) {
        struct pair pair = pair_at_device(address, end - address);
        const struct rbi_record *owner = rbi_record(rbi_owner(RBI_OWN_MAP, address));
        if (!pair.record && owner->device) {
            rbi_change_state(address, pair.size, UINT8_MAX, RBI_GONE);
            rbi_set_owner(RBI_OWN_MAP, address, pair.size, retired);
        }
        address += pair.size;
    }
}
