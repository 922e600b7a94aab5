/* Finds partners, and follows the stores and transfers that part them and join them again. */
#include "check/pairs.h"

#include "check/overwritten.h"
#include "check/queues.h"
#include "device/devices.h"

#include <string.h>

enum {
    HOST_NEWS = RBI_STALE | RBI_UNSET | RBI_GONE,
    DIFFERENCES = RBI_STALE | RBI_NEWER | RBI_CONTESTED
};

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

struct rbi_pair rbi_pair_at_host(uint32_t map, uintptr_t host, size_t size)
{
    uint32_t record = rbi_owner_of_run(map, host, &size);
    uintptr_t address = host + rbi_record(record)->delta;
    return (struct rbi_pair){host, address, rbi_room(address, size), record};
}

struct rbi_pair rbi_pair_at_device(uintptr_t address, size_t size)
{
    uint32_t number = rbi_owner_of_run(RBI_OWN_MAP, address, &size);
    const struct rbi_record *record = rbi_record(number);
    uintptr_t host = address - record->delta;
    bool is_paired = record->map && rbi_owner_of_run(record->map, host, &size) == number;
    return (struct rbi_pair){host, address, size, is_paired ? number : 0};
}

uint32_t rbi_host_record(uintptr_t host)
{
    uint32_t any = 0;
    for (uint32_t map = 1; map < map_count; map++) {
        uint32_t record = rbi_owner(map, host);
        if (record && (rbi_state_of(host + rbi_record(record)->delta) & RBI_NEWER))
            return record;
        any = any ? any : record;
    }
    return any;
}

uint32_t rbi_paired_record(uintptr_t address)
{
    return rbi_pair_at_device(address, 1).record;
}

/* ---- Stores ---- */

static void note_writer(const struct rbi_access *access, uintptr_t start, size_t size)
{
    rbi_call_site site = rbi_call_site_for(access->caller);
    rbi_call_site *last = RBI_SHADOW(writer, start + size - 1, RBI_WRITER_GRAIN);
    for (rbi_call_site *writer = RBI_SHADOW(writer, start, RBI_WRITER_GRAIN); writer <= last;
         writer++)
        *writer = site;
}

static void note_time(uintptr_t start, size_t size, uint32_t clock)
{
    uint32_t *last = RBI_SHADOW(written_at, start + size - 1, RBI_OWNER_LINE);
    for (uint32_t *line = RBI_SHADOW(written_at, start, RBI_OWNER_LINE); line <= last; line++)
        *line = clock;
}

static void make_device_stale(struct rbi_pair pair)
{
    uint8_t *states = RBI_STATE(pair.address), *seen = RBI_SHADOW(seen, pair.address, 1);
    uint8_t *seen_on_host = RBI_SHADOW(seen, pair.host, 1);
    for (size_t i = 0; i < pair.size; i++) {
        if (states[i] & RBI_STALE)
            continue;
        states[i] = (uint8_t)((states[i] & ~(RBI_NEWER | RBI_OVERWRITTEN)) | RBI_STALE |
                              (states[i] & RBI_NEWER ? RBI_CONTESTED : 0));
        seen[i] = ((const uint8_t *)pair.address)[i];
        seen_on_host[i] = ((const uint8_t *)pair.host)[i];
    }
}

void rbi_note_host_store(const struct rbi_access *access)
{
    uintptr_t end = access->address + access->size;
    for (uint32_t map = 1; map < map_count; map++)
        for (uintptr_t host = access->address; host < end;) {
            struct rbi_pair pair = rbi_pair_at_host(map, host, end - host);
            if (pair.record && !(rbi_state_of(host) & RBI_FREED)) {
                if (!rbi_host_has_stored)
                    rbi_host_has_stored = true;
                make_device_stale(pair);
                note_writer(access, host, pair.size);
                note_time(host, pair.size, rbi_queue_clock());
            }
            host += pair.size;
        }
    rbi_change_state(access->address, access->size, HOST_NEWS | RBI_SYNCED | RBI_PENDING, 0);
}

/* A pair's bytes, each by its chunk. */
struct paired_bytes {
    struct rbi_chunk *on_device, *on_host;
    uintptr_t address, host;
    size_t size;
};

/* The assignment of a whole struct also stores members that only the host uses. */
__attribute__((always_inline)) static inline void
make_host_stale(struct paired_bytes pair, const uint8_t *values, bool means_each_byte)
{
    uint8_t *states = &pair.on_device->state[pair.address % RBI_CHUNK],
            *seen = &pair.on_device->seen[pair.address % RBI_CHUNK],
            *host_states = &pair.on_host->state[pair.host % RBI_CHUNK],
            *seen_on_host = &pair.on_host->seen[pair.host % RBI_CHUNK];
    const uint8_t *on_host = (const uint8_t *)pair.host;
    for (size_t i = 0; i < pair.size; i++) {
        const unsigned state = states[i];
        if ((state & RBI_NEWER) || (host_states[i] & RBI_FREED))
            continue;
        bool contests = means_each_byte && (state & RBI_STALE) && seen_on_host[i] != on_host[i];
        unsigned settled = state & RBI_OVERWRITTEN ? RBI_UNSET | RBI_GONE : RBI_UNSET;
        states[i] = (uint8_t)((state & ~(unsigned)RBI_CONTESTED) | RBI_NEWER |
                              (contests ? RBI_CONTESTED : 0));
        host_states[i] = (uint8_t)((host_states[i] & ~settled) | RBI_STALE);
        seen[i] = values[i];
        seen_on_host[i] = on_host[i];
    }
}

enum { STORED_CLEARS = RBI_STALE | RBI_UNSET | RBI_SYNCED | RBI_OVERWRITTEN };

void rbi_note_device_store(const struct rbi_access *access)
{
    for (size_t at = 0; at < access->size;) {
        struct rbi_pair pair = rbi_pair_at_device(access->address + at, access->size - at);
        if (pair.record && !(rbi_state_of(pair.host) & RBI_FREED) &&
            !rbi_is_written_later(pair.host)) {
            make_host_stale((struct paired_bytes){rbi_chunk(pair.address), rbi_chunk(pair.host),
                                                  pair.address, pair.host, pair.size},
                            access->values + at,
                            access->size <= RBI_WORD || (access->flags & RBI_BULK));
            note_time(pair.address, pair.size,
                      rbi_checked.kernel ? rbi_checked.kernel->clock : rbi_queue_clock());
            note_writer(access, pair.address, pair.size);
        }
        at += pair.size;
    }
    rbi_change_state(access->address, access->size, STORED_CLEARS, 0);
}

__attribute__((always_inline)) static inline bool note_scalar_store(const void *caller,
                                                                    uintptr_t address, size_t size)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    struct rbi_chunk *chunk = rbi_chunk_if_any(address);
    const size_t at = address % RBI_CHUNK;
    if (!chunk || address % size || !(chunk->state[at] & chunk->state[at + size - 1] & RBI_LIVE) ||
        kernel->work.queue != RBI_NO_QUEUE || kernel->overtakes || kernel->overtaken)
        return false;
    const uint32_t number = rbi_owner_in(chunk, RBI_OWN_MAP, address);
    const struct rbi_record *record = rbi_record(number);
    const uintptr_t host = address - record->delta;
    struct rbi_chunk *on_host = record->map && host % size == 0 ? rbi_chunk_if_any(host) : NULL;
    if (!on_host || (on_host->state[host % RBI_CHUNK] & RBI_FREED))
        return false;
    for (size_t i = 0; i < size; i++)
        if (rbi_owner_in(chunk, RBI_OWN_MAP, address + i) != number ||
            rbi_owner_in(on_host, record->map, host + i) != number)
            return false;
    make_host_stale((struct paired_bytes){chunk, on_host, address, host, size},
                    (const uint8_t *)address, true);
    chunk->written_at[at / RBI_OWNER_LINE] = kernel->clock;
    chunk->writer[at / RBI_WRITER_GRAIN] = chunk->writer[(at + size - 1) / RBI_WRITER_GRAIN] =
        rbi_call_site_for(caller);
    for (size_t i = 0; i < size; i++)
        chunk->state[at + i] &= (uint8_t)~STORED_CLEARS;
    return true;
}

bool rbi_note_usual_store(const void *caller, uintptr_t address, size_t size)
{
    return size == sizeof(double)  ? note_scalar_store(caller, address, sizeof(double))
           : size == sizeof(float) ? note_scalar_store(caller, address, sizeof(float))
                                   : size == 1 && note_scalar_store(caller, address, 1);
}

/* ---- Transfers ---- */

void rbi_pairs_sent(uintptr_t host, uintptr_t address, size_t size)
{
    rbi_change_state(address, size, DIFFERENCES | RBI_UNSET, RBI_SYNCED);
    rbi_change_state(host, size, RBI_STALE | RBI_GONE, RBI_SYNCED);
    rbi_keep_overwritten(host, address, size);
}

void rbi_pairs_filled(uintptr_t address, size_t size)
{
    if (!rbi_sim_contains(address, size))
        return;
    for (uintptr_t end = address + size; address < end;) {
        struct rbi_pair pair = rbi_pair_at_device(address, end - address);
        if (pair.record)
            rbi_pairs_sent(pair.host, address, pair.size);
        else
            rbi_change_state(address, pair.size, RBI_UNSET, 0);
        address += pair.size;
    }
}

uint32_t rbi_record_after(uint32_t number, struct rbi_origin left, enum rbi_left_behind parting)
{
    struct rbi_record record;
    memcpy(&record, rbi_record(number), sizeof record);
    record.left.text = left.text;
    record.left.file = left.file;
    record.left.line = left.line;
    record.parting = parting;
    return rbi_record_for(&record);
}

void rbi_pairs_received(uintptr_t host, uintptr_t address, size_t size, struct rbi_origin origin)
{
    bool is_paired = rbi_paired_record(address);
    rbi_change_state(address, size, DIFFERENCES, is_paired ? RBI_SYNCED : 0);
    rbi_change_state(host, size, HOST_NEWS, is_paired ? RBI_SYNCED : 0);
    rbi_keep_overwritten(host, address, size);
    uint32_t record = rbi_owner(RBI_OWN_MAP, address);
    size_t at = rbi_first_unlike(address, size, RBI_UNSET, 0);
    if (at == size || !rbi_record(record)->device)
        return;
    rbi_set_owner(RBI_OWN_MAP, host, size, rbi_record_after(record, origin, RBI_NOT_ASKED));
    while (at < size) {
        size_t unset = rbi_first_unlike(address + at, size - at, RBI_UNSET, RBI_UNSET);
        rbi_change_state(host + at, unset, 0, RBI_UNSET);
        at += unset;
        at += rbi_first_unlike(address + at, size - at, RBI_UNSET, 0);
    }
}
