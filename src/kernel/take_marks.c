/* The CUDA back end's take_marks: a block for each piece, and a thread for each of its rows. The
 * report is put together in shared memory, since the bus is fast only for whole lines. */
#include "kernel/stores.h"

#define SHARED static __attribute__((address_space(3), loader_uninitialized))

enum { WARP = 32, ALL_LANES = -1, PAIRS = RBI_ROW_GRAINS / 2 };

typedef uint32_t grain __attribute__((vector_size(RBI_GRAIN), may_alias));

union row {
    uint32_t marks[RBI_ROW_GRAINS];
    uint64_t pairs[PAIRS];
    grain lines[RBI_ROW_BYTES / RBI_BYTES_A_MARK / sizeof(grain)];
};

SHARED struct rbi_marked_piece shared_piece;
SHARED unsigned warp_sums[RBI_PIECE_ROWS / WARP];
SHARED struct rbi_store_note shared_notes[RBI_PIECE_ROWS * RBI_ROW_GRAINS];
SHARED uint16_t shared_grains[RBI_PIECE_ROWS * RBI_ROW_GRAINS];

/* Adds up the rows before this one, and sets `total` to the sum of all. */
static struct rbi_report_cursor sum_before(struct rbi_report_cursor own, unsigned row,
                                           struct rbi_report_cursor *total)
{
    const unsigned both = own.note << 16 | own.grain;
    unsigned sum = both, all = 0;
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const int below = __nvvm_shfl_sync_up_i32((unsigned)ALL_LANES, (int)sum, (int)distance, 0);
        sum += row % WARP >= distance ? (unsigned)below : 0;
    }
    if (row % WARP == WARP - 1)
        warp_sums[row / WARP] = sum;
    __syncthreads();
    for (unsigned warp = 0; warp < RBI_PIECE_ROWS / WARP; warp++) {
        sum += warp < row / WARP ? warp_sums[warp] : 0;
        all += warp_sums[warp];
    }
    *total = (struct rbi_report_cursor){all >> 16, (uint16_t)all};
    return (struct rbi_report_cursor){(sum - both) >> 16, (uint16_t)(sum - both)};
}

static void write_report(struct rbi_marked_piece piece, char *report, unsigned thread)
{
    for (unsigned i = thread; piece.bytes && i < piece.grain_count; i += RBI_PIECE_ROWS)
        ((grain *)report)[i] = ((const grain *)piece.bytes)[shared_grains[i]];
    struct rbi_store_note *notes = (void *)(report + rbi_report_notes(piece));
    for (unsigned i = thread; i < piece.note_count; i += RBI_PIECE_ROWS)
        notes[i].bits = shared_notes[i].bits;
}

__attribute__((nvptx_kernel)) void rootball_take_marks(struct rbi_marked_piece *pieces,
                                                       char *staging)
{
    const unsigned row = (unsigned)__nvvm_read_ptx_sreg_tid_x();
    struct rbi_marked_piece *const asked = &pieces[__nvvm_read_ptx_sreg_ctaid_x()];
    /* Each read of it crosses the bus. */
    if (row < sizeof *asked / sizeof(uint64_t))
        ((uint64_t *)&shared_piece)[row] = ((const uint64_t *)asked)[row];
    __syncthreads();
    struct rbi_marked_piece piece = *(const struct rbi_marked_piece *)&shared_piece;

    union row *const live = (union row *)piece.marks + row, seen = {{0}};
    bool any = false;
    for (unsigned i = 0; i < sizeof seen.lines / sizeof(grain); i++) {
        if (row * RBI_ROW_BYTES + i * sizeof(grain) * RBI_BYTES_A_MARK >= piece.size)
            continue;
        if (staging)
            seen.lines[i] = live->lines[i];
        else
            live->lines[i] = (grain){0};
        any |= (seen.pairs[2 * i] | seen.pairs[2 * i + 1]) != 0;
    }
    if (!__nvvm_bar0_or(any))
        return;

    struct rbi_report_cursor total;
    const struct rbi_report_cursor own =
        rbi_report_row(seen.marks, row, (struct rbi_report_cursor){0, 0}, NULL, NULL);
    const struct rbi_report_cursor at = sum_before(own, row, &total);
    piece.note_count = (uint16_t)total.note;
    piece.grain_count = (uint16_t)total.grain;
    if (!row)
        asked->counts = piece.counts;
    if (rbi_report_size(piece) > piece.room)
        return;
    rbi_report_row(seen.marks, row, at, (void *)shared_notes, (void *)shared_grains);
    for (unsigned i = 0; i < PAIRS; i++)
        if (seen.pairs[i])
            __atomic_fetch_and(&live->pairs[i], ~seen.pairs[i], __ATOMIC_RELAXED);
    __syncthreads();
    write_report(piece, staging + piece.report, row);
}
