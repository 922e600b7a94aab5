/* Bytes come to a device, move there and leave it. */
#include "check/overwritten.h"
#include "check/pairs.h"
#include "check/paths.h"
#include "check/queues.h"
#include "device/devices.h"

#include <string.h>

static void own(rootball_device *device, const struct rbi_origin *entered, bool mapped,
                bool is_shallow, struct rbi_pair pair)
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
    record.is_shallow = is_shallow;
    uint32_t number = rbi_record_for(&record);
    rbi_set_owner(RBI_OWN_MAP, pair.address, pair.size, number);
    rbi_set_owner(record.map, pair.host, pair.size, number);
    rbi_change_state(pair.host, pair.size, RBI_GONE | RBI_FREED, RBI_SYNCED);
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

/* A buffer that is refilled and then entered on the next device was never meant for the last. */
static void excuse_other_devices(uintptr_t host, size_t size)
{
    for (uint32_t map = 1; map < rbi_map_count(); map++)
        for (size_t at = 0; at < size;) {
            struct rbi_pair pair = rbi_pair_at_host(map, host + at, size - at);
            if (pair.record)
                rbi_change_state(pair.address, pair.size, RBI_STALE, 0);
            at += pair.size;
        }
}

void rbi_pairs_link(rootball_device *device, const struct rbi_request *request,
                    const struct rbi_bytes *bytes)
{
    struct rbi_origin entered = request ? request->origin : (struct rbi_origin){0};
    if (bytes->event == RBI_MOVED) {
        uint32_t old = rbi_owner(RBI_OWN_MAP, bytes->old_address);
        rbi_set_owner(RBI_OWN_MAP, bytes->old_address, bytes->size,
                      rbi_record_after(old, entered, RBI_NOT_ASKED));
        move_shadow(bytes->address, bytes->old_address, bytes->size);
        entered = rbi_record(old)->entered;
    } else {
        excuse_other_devices(bytes->host, bytes->size);
        /* The pool hands out used memory. */
        memset((void *)bytes->address, RBI_SIM_POISON, bytes->size);
        rbi_change_state(bytes->address, bytes->size, UINT8_MAX, RBI_LIVE | RBI_UNSET);
    }
    own(device, &entered, false, request && (request->flags & RBI_SHALLOW),
        (struct rbi_pair){bytes->host, bytes->address, bytes->size, 0});
}

/* The host may have set a declare variable before the first directive, so it starts out stale
 * wherever the two differ. */
void rbi_pairs_adopt(rootball_device *device, const struct rbi_request *request, uintptr_t address)
{
    uintptr_t host = (uintptr_t)request->host;
    size_t size = (size_t)request->count * request->size;
    bool declared = rbi_acc_find_declared(host, NULL);
    rbi_change_state(address, size, UINT8_MAX & ~RBI_UNSET, RBI_LIVE | RBI_SYNCED);
    own(device, &request->origin, true, false, (struct rbi_pair){host, address, size, 0});
    if (!declared || memcmp((const void *)host, (const void *)address, size) == 0)
        return;
    rbi_change_state(address, size, 0, RBI_STALE);
    for (size_t step; size; host += step, address += step, size -= step) {
        step = rbi_room(host, rbi_room(address, size));
        memcpy(RBI_SHADOW(seen, address, 1), (const void *)address, step);
        memcpy(RBI_SHADOW(seen, host, 1), (const void *)address, step);
    }
}

static void note_loss(struct rbi_pair word)
{
    const struct rbi_chunk *on_device = rbi_chunk(word.address);
    struct rbi_chunk *on_host = rbi_chunk(word.host);
    for (size_t i = 0; i < word.size; i++) {
        const size_t host = word.host % RBI_CHUNK + i, address = word.address % RBI_CHUNK + i;
        if (!(on_device->state[address] & RBI_NEWER))
            continue;
        on_host->state[host] |= RBI_GONE;
        if (on_host->overwritten_by[host]) /* so that an untouched page stays so */
            on_host->overwritten_by[host] = 0;
        on_host->writer[host / RBI_WRITER_GRAIN] = on_device->writer[address / RBI_WRITER_GRAIN];
    }
}

static bool is_outside_section(const struct rbi_request *request, uintptr_t host)
{
    struct rbi_acc_object object;
    return request->count &&
           host - (uintptr_t)request->host >= (size_t)request->count * request->size &&
           rbi_acc_locate(request->scope, (uintptr_t)request->host, &object) &&
           host - object.extent.start < object.extent.size;
}

/* Keeps, in the host's shadow, which of its bytes the device had newer values for, and why. */
static void note_losses(const struct rbi_request *request, const struct rbi_bytes *bytes,
                        uint32_t record)
{
    bool any = false;
    size_t size = bytes->size, first = rbi_first_unlike(bytes->address, size, RBI_NEWER, 0);
    struct rbi_acc_object object;
    /* Memory from mmap can be gone without a word. */
    if (first == size ||
        (!rbi_acc_locate(NULL, bytes->host, &object) && !rbi_is_readable(bytes->host)))
        return;
    for (size_t at = first, step; at < size; at += step) {
        uintptr_t host = bytes->host + at, address = bytes->address + at;
        step = rbi_room(address, RBI_MIN(size - at, RBI_WORD - host % RBI_WORD));
        struct rbi_pair word = {host, address, step, record};
        if ((rbi_state_of(host) & RBI_FREED) || !rbi_is_newer_on_device(word))
            continue;
        note_loss(word);
        any = true;
    }
    enum rbi_left_behind parting = !(request->flags & RBI_COPY) ? RBI_NOT_ASKED
                                   : is_outside_section(request, bytes->host + first)
                                       ? RBI_OUTSIDE_SECTION
                                       : RBI_LEFT_OUT;
    if (any)
        rbi_set_owner(RBI_OWN_MAP, bytes->host, size,
                      rbi_record_after(record, request->origin, parting));
}

void rbi_pairs_unlink(rootball_device *device, const struct rbi_request *request,
                      const struct rbi_bytes *bytes)
{
    struct rbi_origin left = request ? request->origin : (struct rbi_origin){0};
    uint32_t map = rbi_map_of(device), record = rbi_owner(map, bytes->host);
    if (!record)
        return;
    bool mapped = rbi_record(record)->mapped;
    if (request && !mapped)
        note_losses(request, bytes, record);
    rbi_set_owner(map, bytes->host, bytes->size, 0);
    if (!rbi_host_record(bytes->host))
        rbi_change_state(bytes->host, bytes->size, RBI_STALE | RBI_SYNCED | RBI_ROOT | RBI_FREED,
                         0);
    if (mapped)
        rbi_change_state(bytes->address, bytes->size, UINT8_MAX & ~(RBI_LIVE | RBI_UNSET), 0);
    else if (request && (request->flags & RBI_QUEUED))
        rbi_retire_later(bytes, record, left);
    else
        rbi_pairs_retire(bytes, record, left);
}

/* By now the memory may have been given out again. */
void rbi_pairs_retire(const struct rbi_bytes *bytes, uint32_t record, struct rbi_origin left)
{
    uint32_t retired = rbi_record_after(record, left, RBI_NOT_ASKED);
    for (uintptr_t address = bytes->address, end = address + bytes->size; address < end;) {
        struct rbi_pair pair = rbi_pair_at_device(address, end - address);
        const struct rbi_record *owner = rbi_record(rbi_owner(RBI_OWN_MAP, address));
        if (!pair.record && owner->device) {
            rbi_change_state(address, pair.size, UINT8_MAX, RBI_GONE);
            rbi_set_owner(RBI_OWN_MAP, address, pair.size, retired);
        }
        address += pair.size;
    }
}
