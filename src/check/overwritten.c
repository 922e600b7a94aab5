/* Host stores that a copy to the host undoes, in bytes that the program never named.
 *
 * Inference carries a whole allocation, and a block that a kernel changed comes back whole. So a
 * counter that lies beside an array gets its old value again. Such bytes are listed before a deep
 * copy, and afterwards marked like a lost result. Bytes that a kernel wrote are left out, and so
 * are blocks that the host mostly rewrote: those it means to have overwritten. */
#include "check/check.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

struct at_risk {
    struct at_risk *next;
    uintptr_t host;
    uint32_t record;
    uint8_t on_device[RBI_WRITER_GRAIN];
};

static _Thread_local struct at_risk *at_risk;

static void list_grain(uintptr_t host, uint32_t record)
{
    uintptr_t address = host + rbi_record(record)->delta;
    /* Both halves of a double are at risk, if only one differs. */
    uintptr_t other = host ^ RBI_WRITER_GRAIN, other_address = address ^ RBI_WRITER_GRAIN;
    bool other_differs =
        (rbi_state_of(other_address) & RBI_STALE) &&
        *RBI_SHADOW(writer, other, RBI_WRITER_GRAIN) ==
            *RBI_SHADOW(writer, host, RBI_WRITER_GRAIN) &&
        memcmp((const void *)other, (const void *)other_address, RBI_WRITER_GRAIN) != 0;
    if (rbi_first_unlike(address, RBI_WRITER_GRAIN, RBI_STALE, RBI_STALE) < RBI_WRITER_GRAIN ||
        *RBI_SHADOW(writer, address, RBI_WRITER_GRAIN) ||
        (!other_differs &&
         memcmp((const void *)host, (const void *)address, RBI_WRITER_GRAIN) == 0))
        return;
    struct at_risk *grain = rbi_check_allocate(sizeof *grain);
    *grain = (struct at_risk){.host = host, .record = record};
    memcpy(grain->on_device, (const void *)address, RBI_WRITER_GRAIN);
    LL_PREPEND(at_risk, grain);
}

/* A block with pointers is left out: a host pointer that the device left alone is kept. */
static enum rbi_step list_block(struct rbi_edge *edge, void *device)
{
    uint32_t record = edge->size ? rbi_owner(rbi_map_of(device), edge->start) : 0;
    uintptr_t address = edge->start + rbi_record(record)->delta;
    if (!record || edge->shape ||
        (edge->site->kind & ROOTBALL_KIND_MASK_) != ROOTBALL_KIND_INFERRED_)
        return record ? RBI_DESCEND : RBI_SKIP;
    size_t size = rbi_first_unlike(address, edge->size, RBI_LIVE, RBI_LIVE), stale = 0;
    size_t first = rbi_first_unlike(address, size, RBI_STALE, 0);
    for (size_t at = first; at < size; at++)
        stale += (rbi_state_of(address + at) & RBI_STALE) != 0;
    for (uintptr_t host = rbi_round_up(edge->start + first, RBI_WRITER_GRAIN);
         2 * stale <= size && host + RBI_WRITER_GRAIN <= edge->start + size;
         host += RBI_WRITER_GRAIN)
        list_grain(host, record);
    return RBI_DESCEND;
}

static bool take_count(const struct rbi_entry *entry, void *count)
{
    *(uint64_t *)count = entry->structured + entry->dynamic;
    return false;
}

/* An exit that only counts must stay quick: there is one for each launch on present data. */
void rbi_before_fetch(rootball_device *device, const struct rbi_request *request,
                      enum rbi_verb verb)
{
    uint64_t count = 0;
    bool copies_out = verb == RBI_VERB_EXIT && (request->flags & RBI_COPY);
    if ((!copies_out && verb != RBI_VERB_UPDATE_SELF) || !request->shape ||
        (request->flags & RBI_SHALLOW) || !rbi_host_has_stored ||
        !rbi_host_record((uintptr_t)request->host))
        return;
    if (copies_out && !(request->flags & RBI_FINALIZE))
        rbi_list_entries(device, request->host, 1, take_count, &count);
    if (count <= 1)
        rbi_trace(request, 0, list_block, device);
}

void rbi_after_fetch(const struct rbi_request *request)
{
    for (struct at_risk *grain; (grain = at_risk); free(grain)) {
        at_risk = grain->next;
        if (memcmp((const void *)grain->host, grain->on_device, RBI_WRITER_GRAIN) != 0)
            continue;
        memcpy(RBI_SHADOW(seen, grain->host, 1), grain->on_device, RBI_WRITER_GRAIN);
        rbi_set_owner(RBI_OWN_MAP, grain->host, RBI_WRITER_GRAIN,
                      rbi_record_after(grain->record, request->origin, true));
        rbi_change_state(grain->host, RBI_WRITER_GRAIN, 0, RBI_GONE);
    }
}
