/* What the checker knows of each byte, on the host and on the sim devices alike.
 *
 * A byte's state says at a glance whether an access needs a closer look. Its owner, a record that
 * many bytes share, leads to its partner on the other side and to the directives that explain it.
 * All of this lies in address space that costs memory only where it is touched. Reading takes no
 * lock, and nothing here calls malloc except rbi_record_for. */
#ifndef ROOTBALL_CHECK_SHADOW_H
#define ROOTBALL_CHECK_SHADOW_H

#include "base/directory.h"

enum rbi_state {
    RBI_LIVE = 1,         /* a kernel may touch it, and the host may not */
    RBI_STALE = 2,        /* its partner was written since they were last the same */
    RBI_UNSET = 4,        /* never written on the device; on the host, a copy of such a byte */
    RBI_SYNCED = 8,       /* a store must make its partner stale */
    RBI_PENDING = 16,     /* host: a queue is still to write it */
    RBI_OVERWRITTEN = 16, /* device: a copy overwrote its newer value, or its partner's */
    RBI_NEWER = 32,       /* device: it made its partner stale */
    RBI_ROOT = 32,        /* host: the first byte of a named entry */
    RBI_GONE = 64,        /* device: released; host: its newer value was released or overwritten */
    RBI_FREED = 128,      /* host: freed or out of scope, while it has a partner */
    RBI_CONTESTED = 128   /* device: both sides wrote it since they were last the same */
};

enum {
    RBI_CHUNK_BITS = 26,
    RBI_CHUNK = 1 << RBI_CHUNK_BITS,
    RBI_CHUNKS = 1 << (48 - RBI_CHUNK_BITS),
    RBI_OWNER_LINE = 64,
    RBI_SHADOW_PAGE = 4096,
    RBI_WRITER_GRAIN = 4,
    RBI_BLOCK_GRAIN = 16,
    /* Owners: a device byte's record, or what became of a host byte; then a host byte's record on
     * each sim device. */
    RBI_OWN_MAP = 0,
    RBI_MAPS = 1 + 64
};

/* A place in the program's code, as a small number; 0 is unknown. */
typedef uint16_t rbi_call_site;

struct rbi_chunk {
    uint8_t state[RBI_CHUNK + RBI_OWNER_LINE]; /* must be first; an access may overhang */
    uint8_t seen[RBI_CHUNK];            /* the byte's value when either partner became stale */
    uint32_t taken[RBI_CHUNK];          /* who read it too early: see queues.c */
    uint16_t overwritten_by[RBI_CHUNK]; /* host, with RBI_GONE: see overwritten.c */
    rbi_call_site writer[RBI_CHUNK / RBI_WRITER_GRAIN];
    rbi_call_site allocator[RBI_CHUNK / RBI_BLOCK_GRAIN];
    uint32_t written_at[RBI_CHUNK / RBI_OWNER_LINE]; /* on the queues' clock */
    int32_t sends[RBI_CHUNK / RBI_OWNER_LINE];       /* host: queued copies that read the line */
    uint32_t owners[RBI_MAPS][RBI_CHUNK / RBI_OWNER_LINE];
    bool in_use[RBI_CHUNK / RBI_SHADOW_PAGE]; /* some state here may not be 0 */
};

RBI_SHARED extern uintptr_t rbi_ways_to_states[RBI_CHUNKS];

/* What to add to an address to reach its state; 0 if it has no chunk. */
static inline uintptr_t rbi_way_to_state(uintptr_t address)
{
    const uintptr_t index = address >> RBI_CHUNK_BITS;
    return RBI_LIKELY(index < RBI_CHUNKS) ? rbi_leaf_get(rbi_ways_to_states, index) : 0;
}

static inline struct rbi_chunk *rbi_chunk_if_any(uintptr_t address)
{
    const uintptr_t way = rbi_way_to_state(address);
    return way ? (struct rbi_chunk *)(address - address % RBI_CHUNK + way) : NULL;
}

struct rbi_chunk *rbi_make_chunk(uintptr_t address);

static inline struct rbi_chunk *rbi_chunk(uintptr_t address)
{
    struct rbi_chunk *chunk = rbi_chunk_if_any(address);
    return chunk ? chunk : rbi_make_chunk(address);
}

/* An element of one of the chunk's arrays. Those for the next rbi_room() bytes follow it. */
#define RBI_SHADOW(array, address, grain)                                                          \
    (&rbi_chunk(address)->array[(address) % RBI_CHUNK / (grain)])
#define RBI_STATE(address) RBI_SHADOW(state, address, 1)

static inline size_t rbi_room(uintptr_t address, size_t size)
{
    return RBI_MIN(size, RBI_CHUNK - address % RBI_CHUNK);
}

static inline uint8_t rbi_state_of(uintptr_t address)
{
    const uintptr_t way = rbi_way_to_state(address);
    return way ? *(const uint8_t *)(address + way) : 0;
}

void rbi_change_state(uintptr_t start, size_t size, unsigned clear, unsigned set);

/* The offset of the first byte whose state under `mask` is not `expected`, or `size`. */
size_t rbi_first_unlike(uintptr_t start, size_t size, unsigned mask, unsigned expected);

/* Why a kernel's stores did not reach the host when their bytes left the device. */
enum rbi_left_behind {
    RBI_NOT_ASKED,       /* the directive copies nothing back */
    RBI_OUTSIDE_SECTION, /* it does, but names only another part of the entry */
    RBI_LEFT_OUT         /* it passed over them, as it does input data */
};

/* Immutable, and kept for ever. */
struct rbi_record {
    rootball_device *device; /* NULL for memory that the program allocated and never mapped */
    uintptr_t delta;         /* device address less host address */
    struct rbi_origin entered, left;
    uint32_t map;
    rbi_call_site allocated; /* of the program's own device memory */
    bool mapped;             /* the device memory outlives the entry */
    bool is_shallow;         /* it was entered as bytes, whatever pointers it holds */
    enum rbi_left_behind parting;
};

/* The number of the record with these contents, whose padding must be zero. New ones count up. */
uint32_t rbi_record_for(const struct rbi_record *record);
const struct rbi_record *rbi_record(uint32_t number); /* all zero for 0 */

void rbi_set_owner(uint32_t map, uintptr_t start, size_t size, uint32_t record);

/* The record that owns `start`; shortens *size to the bytes that have the same, in one chunk. */
uint32_t rbi_owner_of_run(uint32_t map, uintptr_t start, size_t *size);

/* A line that two records share has this bit, and the index of an owner for each of its bytes. */
#define RBI_MIXED_LINE (UINT32_C(1) << 31)
extern __attribute__((visibility("hidden"))) uint32_t (*rbi_mixed_lines)[RBI_OWNER_LINE];

static inline uint32_t rbi_owner_in(const struct rbi_chunk *chunk, uint32_t map, uintptr_t address)
{
    const uint32_t line = __atomic_load_n(&chunk->owners[map][address % RBI_CHUNK / RBI_OWNER_LINE],
                                          __ATOMIC_ACQUIRE);
    return line & RBI_MIXED_LINE ? rbi_mixed_lines[line & ~RBI_MIXED_LINE][address % RBI_OWNER_LINE]
                                 : line;
}

static inline uint32_t rbi_owner(uint32_t map, uintptr_t address)
{
    const struct rbi_chunk *chunk = rbi_chunk_if_any(address);
    return chunk ? rbi_owner_in(chunk, map, address) : 0;
}

enum { RBI_SITES = 1 << 16 };
extern __attribute__((visibility("hidden"))) const void *rbi_sites[RBI_SITES];

rbi_call_site rbi_find_call_site(const void *return_address, size_t slot);

static inline rbi_call_site rbi_call_site_for(const void *return_address)
{
    const size_t slot = (uintptr_t)return_address * UINT64_C(0x9e3779b97f4a7c15) >> 48;
    return RBI_LIKELY(__atomic_load_n(&rbi_sites[slot], __ATOMIC_RELAXED) == return_address)
               ? (rbi_call_site)slot
               : rbi_find_call_site(return_address, slot);
}

const void *rbi_call_site_address(rbi_call_site site);

/* Ends the program for lack of memory; the second does so only if it must. */
_Noreturn void rbi_check_run_out(void);
void *rbi_check_allocate(size_t size);

#endif
