/* The shadow's memory. A line of 64 bytes has one owner, until two records share it: from then on
 * it points to an owner for each byte. */
#include "check/shadow.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void rbi_check_run_out(void)
{
    rbi_log(ROOTBALL_SEVERITY_ERROR,
            "--check is out of memory for its records\n"
            "  fix: use a smaller input, and lift any limit on address space");
    _exit(EXIT_FAILURE);
}

#define uthash_fatal(message) rbi_check_run_out()
#include <uthash.h>

enum { MOST_MIXED_LINES = 1 << 27, MOST_RECORDS = 1 << 28, SITE_PROBES = 64 };

struct interned {
    struct rbi_record record;
    uint32_t number;
    UT_hash_handle hh;
};

uintptr_t rbi_ways_to_states[RBI_CHUNKS];
const void *rbi_sites[RBI_SITES];
uint32_t (*rbi_mixed_lines)[RBI_OWNER_LINE];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t mixed_count;
static struct interned *interned;
static const struct rbi_record **records;

static void *reserve(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        rbi_check_run_out();
    madvise(memory, size, MADV_DONTDUMP);
    return memory;
}

void *rbi_check_allocate(size_t size)
{
    void *memory = calloc(1, size);
    if (!memory)
        rbi_check_run_out();
    return memory;
}

struct rbi_chunk *rbi_make_chunk(uintptr_t address)
{
    static struct rbi_chunk *chunks[RBI_CHUNKS];
    const size_t index = (address >> RBI_CHUNK_BITS) % RBI_CHUNKS;
    struct rbi_chunk *chunk = rbi_leaf_make(&chunks[index], sizeof *chunk);
    if (!chunk)
        rbi_check_run_out();
    __atomic_store_n(&rbi_ways_to_states[index], (uintptr_t)chunk - (index << RBI_CHUNK_BITS),
                     __ATOMIC_RELEASE);
    return chunk;
}

/* ---- States ---- */

void rbi_change_state(uintptr_t start, size_t size, unsigned clear, unsigned set)
{
    for (size_t step; size; start += step, size -= step) {
        step = rbi_room(start, size);
        uint8_t *state = RBI_STATE(start);
        for (size_t i = 0; i < step; i++)
            state[i] = (uint8_t)((state[i] & ~clear) | set);
        bool *last = RBI_SHADOW(in_use, start + step - 1, RBI_SHADOW_PAGE);
        for (bool *page = RBI_SHADOW(in_use, start, RBI_SHADOW_PAGE); set && page <= last; page++)
            *page = true;
    }
}

size_t rbi_first_unlike(uintptr_t start, size_t size, unsigned mask, unsigned expected)
{
    for (size_t done = 0, step; done < size; done += step) {
        uintptr_t at = start + done;
        const struct rbi_chunk *chunk = rbi_chunk_if_any(at);
        step = RBI_MIN(size - done, RBI_SHADOW_PAGE - at % RBI_SHADOW_PAGE);
        if (!chunk || !chunk->in_use[at % RBI_CHUNK / RBI_SHADOW_PAGE]) {
            if (expected)
                return done;
            continue;
        }
        const uint8_t *state = &chunk->state[at % RBI_CHUNK];
        uint8_t unlike = 0;
        for (size_t i = 0; i < step; i++)
            unlike |= (uint8_t)(state[i] ^ expected);
        for (size_t i = 0; unlike & mask; i++)
            if ((state[i] & mask) != expected)
                return done + i;
    }
    return size;
}

/* ---- Records and owners ---- */

uint32_t rbi_record_for(const struct rbi_record *record)
{
    struct interned *found;
    pthread_mutex_lock(&lock);
    HASH_FIND(hh, interned, record, sizeof *record, found);
    if (!found) {
        if (!records)
            records = reserve(MOST_RECORDS * sizeof *records);
        found = rbi_check_allocate(sizeof *found);
        memcpy(&found->record, record, sizeof *record);
        if ((found->number = HASH_COUNT(interned) + 1) == MOST_RECORDS)
            rbi_check_run_out();
        records[found->number] = &found->record;
        HASH_ADD(hh, interned, record, sizeof *record, found);
    }
    pthread_mutex_unlock(&lock);
    return found->number;
}

const struct rbi_record *rbi_record(uint32_t number)
{
    static const struct rbi_record none;
    return number ? records[number] : &none;
}

static void fill(uint32_t *owners, size_t count, uint32_t record)
{
    for (size_t i = 0; i < count; i++)
        owners[i] = record;
}

/* A mixed line stays so, since another thread may be reading it. */
static uint32_t *split(uint32_t *line)
{
    if (!(*line & RBI_MIXED_LINE)) {
        if (!rbi_mixed_lines)
            rbi_mixed_lines = reserve(MOST_MIXED_LINES * sizeof *rbi_mixed_lines);
        if (mixed_count == MOST_MIXED_LINES)
            rbi_check_run_out();
        fill(rbi_mixed_lines[mixed_count], RBI_OWNER_LINE, *line);
        __atomic_store_n(line, RBI_MIXED_LINE | mixed_count++, __ATOMIC_RELEASE);
    }
    return rbi_mixed_lines[*line & ~RBI_MIXED_LINE];
}

void rbi_set_owner(uint32_t map, uintptr_t start, size_t size, uint32_t record)
{
    pthread_mutex_lock(&lock);
    for (size_t step; size; start += step, size -= step) {
        uint32_t *line = RBI_SHADOW(owners[map], start, RBI_OWNER_LINE);
        step = RBI_MIN(size, RBI_OWNER_LINE - start % RBI_OWNER_LINE);
        if (step == RBI_OWNER_LINE && !(*line & RBI_MIXED_LINE))
            *line = record;
        else if (*line != record)
            fill(split(line) + start % RBI_OWNER_LINE, step, record);
    }
    pthread_mutex_unlock(&lock);
}

uint32_t rbi_owner_of_run(uint32_t map, uintptr_t start, size_t *size)
{
    const struct rbi_chunk *chunk = rbi_chunk_if_any(start);
    size_t first = start % RBI_CHUNK, at = first, end = first + (*size = rbi_room(start, *size));
    uint32_t record = 0;
    while (chunk && at < end) {
        uint32_t line = __atomic_load_n(&chunk->owners[map][at / RBI_OWNER_LINE], __ATOMIC_ACQUIRE);
        uint32_t owner = line & RBI_MIXED_LINE
                             ? rbi_mixed_lines[line & ~RBI_MIXED_LINE][at % RBI_OWNER_LINE]
                             : line;
        if (at > first && owner != record) {
            *size = at - first;
            break;
        }
        record = owner;
        at += line & RBI_MIXED_LINE ? 1 : RBI_OWNER_LINE - at % RBI_OWNER_LINE;
    }
    return record;
}

/* ---- Sites ---- */

rbi_call_site rbi_find_call_site(const void *return_address, size_t slot)
{
    for (int probes = SITE_PROBES; return_address && probes--; slot = (slot + 1) % RBI_SITES) {
        const void *held = __atomic_load_n(&rbi_sites[slot], __ATOMIC_RELAXED);
        if (slot && !held &&
            __atomic_compare_exchange_n(&rbi_sites[slot], &held, return_address, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
            held = return_address;
        if (held == return_address)
            return (rbi_call_site)slot;
    }
    return 0;
}

const void *rbi_call_site_address(rbi_call_site site)
{
    return rbi_sites[site];
}
