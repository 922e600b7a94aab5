/* The sim device: separate memory on the CPU, which fails on demand.
 *
 * It uses all the freedom that a GPU has, so that code which leans on more fails here too: a batch
 * is copied only when it is waited for, last piece first, and only to and from live allocations. */
#include "base/address.h"
#include "base/settings.h"
#include "device/unit.h"
#include "kernel/marks.h"
#include "kernel/stores.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct channel {
    const struct rbi_piece *pieces;
    size_t count;
};

static _Atomic uint64_t countdown[RBI_SIM_EVENT_COUNT];
static _Atomic uint64_t staging_allocations[RBI_SIM_MAX_DEVICES], channels[RBI_SIM_MAX_DEVICES];
static _Thread_local int current;
static pthread_once_t setting_read = PTHREAD_ONCE_INIT;

static void read_failure_setting(void)
{
    static const char *const names[RBI_SIM_EVENT_COUNT] = {"allocation:", "staging:", "transfer:"};
    const char *text = rbi_setting_text(RBI_SETTING_SIM_FAIL);
    for (size_t event = 0; event < RBI_SIM_EVENT_COUNT; event++) {
        size_t length = strlen(names[event]);
        if (strncmp(text, names[event], length) != 0)
            continue;
        const char *digits = text + length;
        if (digits[strspn(digits, "0123456789")] == '\0')
            countdown[event] = strtoull(digits, NULL, 10);
        if (countdown[event])
            return;
    }
    if (text[0])
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "ROOTBALL_SIM_FAIL=%s is ignored; it takes allocation:N, staging:N or transfer:N, "
                "counted from 1",
                text);
}

bool rbi_sim_fail(enum rbi_sim_event event, uint64_t nth)
{
    pthread_once(&setting_read, read_failure_setting);
    return atomic_exchange(&countdown[event], nth) != 0;
}

bool rbi_sim_must_fail(enum rbi_sim_event event)
{
    pthread_once(&setting_read, read_failure_setting);
    uint64_t left = countdown[event];
    while (left && !atomic_compare_exchange_weak(&countdown[event], &left, left - 1))
        ;
    return left == 1;
}

struct rbi_sim_usage rbi_sim_usage(int number)
{
    struct rbi_sim_usage usage = {.staging_allocations = staging_allocations[number],
                                  .channels = channels[number]};
    rbi_sim_count_allocations(number, &usage);
    return usage;
}

static int number_of(const void *self)
{
    return ((const struct rbi_unit *)self)->memory_number;
}

static rootball_status allocate(void *self, size_t size, uintptr_t *address)
{
    return rbi_sim_allocate(number_of(self), size, address);
}

static void release(void *self, uintptr_t address, size_t size)
{
    if (!rbi_sim_release(address))
        rbi_log(ROOTBALL_SEVERITY_ERROR,
                "sim:%d has no allocation of %zu bytes to free at %#" PRIxPTR, number_of(self),
                size, address);
}

static rootball_status allocate_staging(void *self, size_t size, void **memory)
{
    if (rbi_sim_must_fail(RBI_SIM_STAGING))
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to stage %zu bytes, on demand",
                        size);
    RBI_TRY_DEVICE(rbi_map_staging(self, size, memory));
    staging_allocations[number_of(self)]++;
    return ROOTBALL_OK;
}

static void release_staging(void *self, void *memory, size_t size)
{
    rbi_unmap_staging(self, memory, size);
    staging_allocations[number_of(self)]--;
}

static rootball_status open_channel(void *self, void **channel)
{
    /* Not from malloc: the engine's tables hold the only pointer, where leak checkers miss it. */
    RBI_TRY_DEVICE(rbi_map_staging(self, sizeof(struct channel), channel));
    channels[number_of(self)]++;
    return ROOTBALL_OK;
}

static void close_channel(void *self, void *channel)
{
    rbi_unmap_staging(self, channel, sizeof(struct channel));
    channels[number_of(self)]--;
}

/* `block` is the latest one found, which the next piece usually lies in too. */
static rootball_status check_range(uintptr_t address, size_t size, struct rbi_sim_block *block)
{
    if ((address - block->start < block->size || rbi_sim_find(address, block)) &&
        size <= block->size - (address - block->start))
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_DEVICE,
                    "the %zu bytes at %#" PRIxPTR " are not inside one allocation on a sim device",
                    size, address);
}

static rootball_status finish(void *self, void *opened)
{
    (void)self;
    struct channel *channel = opened;
    while (channel->count) {
        const struct rbi_piece *piece = &channel->pieces[--channel->count];
        if (piece->size)
            memmove((void *)piece->to, (const void *)piece->from, piece->size);
    }
    return ROOTBALL_OK;
}

rootball_status rbi_sim_check_transfer(enum rbi_direction direction, const struct rbi_piece *pieces,
                                       size_t count)
{
    if (rbi_sim_must_fail(RBI_SIM_TRANSFER))
        return rbi_fail(ROOTBALL_ERROR_DEVICE, "a transfer failed on the sim device, on demand");
    struct rbi_sim_block to = {0}, from = {0};
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].size && direction != RBI_TO_HOST)
            RBI_TRY_DEVICE(check_range(pieces[i].to, pieces[i].size, &to));
        if (pieces[i].size && direction != RBI_TO_DEVICE)
            RBI_TRY_DEVICE(check_range(pieces[i].from, pieces[i].size, &from));
    }
    return ROOTBALL_OK;
}

static rootball_status start(void *self, void *channel, enum rbi_direction direction,
                             const struct rbi_piece *pieces, size_t count)
{
    (void)self;
    RBI_TRY_DEVICE(rbi_sim_check_transfer(direction, pieces, count));
    *(struct channel *)channel = (struct channel){pieces, count};
    return ROOTBALL_OK;
}

/* Says no at every third time of asking, so that both ways to copy are run. */
static bool has_room_for_kernel(void *self, uint64_t patience)
{
    (void)self, (void)patience;
    static atomic_uint asked;
    return ++asked % 3;
}

/* Kernels of different threads may mark one word. Those who take marks have different pieces, so
 * they share this lock. One turn serves many stores, where atomics would cost more than the stores
 * do. */
static pthread_rwlock_t marks_lock = PTHREAD_RWLOCK_INITIALIZER;

static uintptr_t load(uintptr_t address)
{
    return __atomic_load_n((const uintptr_t *)address, __ATOMIC_RELAXED);
}

void rbi_sim_mark(struct rbi_mark_map map, const struct rbi_sim_store *stores, size_t count)
{
    pthread_rwlock_wrlock(&marks_lock);
    for (size_t i = 0; i < count; i++) {
        const uintptr_t start = stores[i].start, end = stores[i].end;
        for (uintptr_t word = start - start % RBI_BYTES_A_MARK; start < end && word < end;
             word += RBI_BYTES_A_MARK) {
            unsigned char *mark = (unsigned char *)rbi_mark_address(map, word, load);
            if (mark)
                *mark |= (unsigned char)rbi_mark_bits(word, start, end);
        }
    }
    pthread_rwlock_unlock(&marks_lock);
}

/* The reverse of rbi_grain_mask. */
static uint32_t marks_of(uint32_t mask)
{
    mask = (mask | mask << 8) & 0x00ff00ff;
    return (mask | mask << 4) & 0x0f0f0f0f;
}

static bool has_mark(const uint64_t *words, unsigned count)
{
    uint64_t any = 0;
    for (unsigned i = 0; i < count; i += 2)
        any |= words[i] | words[i + 1];
    return any;
}

static void report_stores(struct rbi_marked_piece *piece, char *report)
{
    enum { GRAINS = RBI_PIECE_ROWS * RBI_ROW_GRAINS };
    uint32_t *live = (uint32_t *)piece->marks;
    struct rbi_store_note notes[GRAINS];
    uint16_t grains[GRAINS];
    struct rbi_report_cursor at = {0, 0};
    for (unsigned first = 0, count = piece->size / RBI_GRAIN; first < count;
         first += RBI_ROW_GRAINS) {
        const unsigned length = RBI_MIN((unsigned)RBI_ROW_GRAINS, count - first);
        if (!has_mark((const uint64_t *)piece->marks + first / 2, length / 2))
            continue;
        uint32_t seen[RBI_ROW_GRAINS] = {0};
        memcpy(seen, live + first, length * sizeof *seen);
        at = rbi_report_row(seen, first / RBI_ROW_GRAINS, at, notes, grains);
    }
    piece->note_count = (uint16_t)at.note;
    piece->grain_count = (uint16_t)at.grain;
    if (!at.note || rbi_report_size(*piece) > piece->room)
        return;
    for (size_t i = 0; piece->bytes && i < at.grain; i++)
        memcpy(report + i * RBI_GRAIN, (const char *)piece->bytes + (size_t)grains[i] * RBI_GRAIN,
               RBI_GRAIN);
    memcpy(report + rbi_report_notes(*piece), notes, at.note * sizeof *notes);
    for (const struct rbi_store_note *note = notes; note < notes + at.note; note++)
        for (unsigned i = 0; i < rbi_note_count(*note); i++)
            live[rbi_note_first(*note) + i] &= ~marks_of(rbi_note_mask(*note));
}

static rootball_status take_marks(void *self, void *channel, struct rbi_marked_piece *pieces,
                                  size_t count, void *staging)
{
    (void)self;
    *(struct channel *)channel = (struct channel){NULL, 0};
    if (rbi_sim_must_fail(RBI_SIM_TRANSFER))
        return rbi_fail(ROOTBALL_ERROR_DEVICE, "a transfer failed on the sim device, on demand");
    struct rbi_sim_block of_marks = {0}, of_bytes = {0};
    for (struct rbi_marked_piece *piece = pieces; piece < pieces + count; piece++) {
        RBI_TRY_DEVICE(check_range(piece->marks, piece->size / RBI_BYTES_A_MARK, &of_marks));
        if (piece->bytes)
            RBI_TRY_DEVICE(check_range(piece->bytes, piece->size, &of_bytes));
        pthread_rwlock_rdlock(&marks_lock);
        if (staging)
            report_stores(piece, (char *)staging + piece->report);
        else
            memset((void *)piece->marks, 0, piece->size / RBI_BYTES_A_MARK);
        pthread_rwlock_unlock(&marks_lock);
    }
    return ROOTBALL_OK;
}

static bool is_device_address(void *self, uintptr_t address)
{
    (void)self;
    return rbi_sim_contains(address, 1);
}

void rbi_use_sim_memory(struct rbi_unit *unit, int number)
{
    unit->memory = RBI_MEMORY_SIM;
    unit->memory_number = number;
    unit->backend = (struct rbi_backend){.threaded = true,
                                         .allocate = allocate,
                                         .release = release,
                                         .allocate_staging = allocate_staging,
                                         .release_staging = release_staging,
                                         .open_channel = open_channel,
                                         .close_channel = close_channel,
                                         .start = start,
                                         .finish = finish,
                                         .has_room_for_kernel = has_room_for_kernel,
                                         .start_by_kernel = start,
                                         .take_marks = take_marks,
                                         .is_device_address = is_device_address};
    snprintf(unit->description, sizeof unit->description, "simulated device in the CPU's memory");
}

static rootball_status count_devices(int *count)
{
    *count = rbi_sim_count();
    if (*count == 0)
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "no sim device: ROOTBALL_SIM_DEVICES is 0");
    return ROOTBALL_OK;
}

static rootball_status identify(int *number, uint64_t *variant)
{
    int count;
    *variant = 0;
    if (*number == RBI_CURRENT)
        *number = current;
    return count_devices(&count);
}

static rootball_status set_up(struct rbi_unit *unit)
{
    rbi_use_sim_memory(unit, unit->number);
    return ROOTBALL_OK;
}

static void select_number(int number)
{
    current = number;
}

const struct rbi_kind rbi_sim_kind = {"sim", count_devices, identify, set_up,
                                      .select_number = select_number};
