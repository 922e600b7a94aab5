/* What the threads of a scheduled kernel do together. clang compiles this once for each machine,
 * and compiler/schedule calls it from kernels, where it is inlined.
 *
 * A team is the threads that act as one: `size` neighbours in a block, a power of two that is at
 * most a warp or else the whole block, or with a size of WHOLE_GRID every thread of its group,
 * which is mostly the whole launch. */
#include "kernel/schedule.h"

#include <stdbool.h>

#define INLINE __attribute__((always_inline))
#define UNROLLED _Pragma("clang loop unroll(full)")

enum { WHOLE_GRID = 0, MAX_WORDS = RBI_RESULT_BYTES / sizeof(uint32_t) };

/* The place of a subteam that has no iterations: past the end of any loop. */
static const uint64_t idle = UINT64_C(1) << 62;

/* All that one loop reduces, side by side. */
struct state {
    uint32_t *words;
    uint32_t count;
    void (*combine)(uint32_t *into, const uint32_t *from);
    uint32_t *exchange; /* on a GPU, shared memory for a state from each warp */
};

typedef const struct rbi_thread *self_t; /* null on a GPU */
typedef const struct rbi_launch_parameters *launch_t;

static inline INLINE void copy_words(volatile uint32_t *to, const uint32_t *from, uint32_t count)
{
    UNROLLED for (uint32_t i = 0; i < count; i++) to[i] = from[i];
}

#ifdef RBI_FOR_GPU
#include "kernel/team_gpu.h"
#else
#include "kernel/team_cpu.h"
#endif

/* ---- The whole grid ---- */

struct counters {
    uint32_t arrived, round;
};

static inline INLINE struct counters *counters_of(self_t self, launch_t launch)
{
    return (struct counters *)(launch->scratch + group_of(self) * RBI_COUNTER_BYTES);
}

static inline INLINE uint32_t *result_of(self_t self, launch_t launch)
{
    return (uint32_t *)(launch->scratch + RBI_SCRATCH_COUNTERS +
                        group_of(self) * launch->group_bytes);
}

/* Counts the block in, and says whether it was the last. That one then sees what all have stored.
 */
static inline INLINE bool arrive(self_t self, launch_t launch)
{
    struct counters *counters = counters_of(self, launch);
    bool is_last = false;
    wait_in_block(self, threads_of(self));
    if (thread_of(self) == 0) {
        fence();
        is_last =
            __atomic_fetch_add(&counters->arrived, 1, __ATOMIC_RELAXED) == blocks_of(self) - 1;
        if (is_last) {
            *(volatile uint32_t *)&counters->arrived = 0;
            fence();
        }
    }
    return is_true_for_any(self, is_last);
}

/* Leaves the grid's result with the last block to arrive. Partial results are combined in the order
 * of the blocks, whichever is last, so a sum is the same in every run. */
static inline INLINE bool reduce_in_last_block(self_t self, launch_t launch, struct state state,
                                               const uint32_t *neutral)
{
    if (state.count)
        reduce_in_block(self, threads_of(self), state);
    if (blocks_of(self) == 1) {
        wait_in_block(self, threads_of(self));
        return true;
    }
    uint32_t *partials = result_of(self, launch) + MAX_WORDS;
    if (thread_of(self) == 0)
        copy_words(partials + block_of(self) * state.count, state.words, state.count);
    if (!arrive(self, launch))
        return false;
    if (state.count) {
        __builtin_memcpy(state.words, neutral, state.count * sizeof *neutral);
#pragma clang loop unroll_count(4)
        for (uint32_t block = thread_of(self); block < blocks_of(self); block += threads_of(self))
            state.combine(state.words, partials + block * state.count);
        reduce_in_block(self, threads_of(self), state);
    }
    return true;
}

static inline INLINE void reduce_in_grid(self_t self, launch_t launch, struct state state,
                                         const uint32_t *neutral)
{
    volatile uint32_t *round = &counters_of(self, launch)->round;
    uint32_t *result = result_of(self, launch);
    const uint32_t began = thread_of(self) == 0 ? *round : 0;
    const bool is_last = reduce_in_last_block(self, launch, state, neutral);
    if (thread_of(self) == 0) {
        if (is_last) {
            copy_words(result, state.words, state.count);
            fence();
            *round = began + 1;
        }
        while (*round == began)
            let_others_run(self);
        fence();
    }
    wait_in_block(self, threads_of(self));
    UNROLLED for (uint32_t i = 0; i < state.count; i++) state.words[i] =
        ((volatile uint32_t *)result)[i];
}

/* ---- What kernels call ---- */

INLINE uint32_t rootball_team_lane(self_t self, uint32_t size)
{
    return size == WHOLE_GRID ? thread_of(self) : thread_of(self) & (size - 1);
}

INLINE uint32_t rootball_team_block(self_t self)
{
    return block_of(self);
}

INLINE uint64_t rootball_team_group(self_t self)
{
    return group_of(self);
}

INLINE bool rootball_team_leads(self_t self, uint32_t size)
{
    return rootball_team_lane(self, size) == 0 && (size != WHOLE_GRID || block_of(self) == 0);
}

/* What any thread of the team stored before this, all see after it. */
INLINE void rootball_team_wait(self_t self, uint32_t size, launch_t launch)
{
    if (size == WHOLE_GRID)
        reduce_in_grid(self, launch, (struct state){0}, 0);
    else
        wait_in_block(self, size);
}

/* Gives every thread the team's result, and waits as above. `neutral` is a state that changes
 * nothing when it is combined. */
INLINE void rootball_team_reduce(self_t self, uint32_t size, launch_t launch, uint32_t *words,
                                 const uint32_t *neutral, uint32_t count,
                                 void (*combine)(uint32_t *, const uint32_t *), uint32_t *exchange)
{
    const struct state state = {words, count, combine, exchange};
    if (size == WHOLE_GRID)
        reduce_in_grid(self, launch, state, neutral);
    else
        reduce_in_block(self, size, state);
}

/* As a reduction over the grid, for when no parallel loop follows: nobody waits. It is true for one
 * thread, which has the result and goes on alone. */
INLINE bool rootball_team_finish(self_t self, launch_t launch, uint32_t *words,
                                 const uint32_t *neutral, uint32_t count,
                                 void (*combine)(uint32_t *, const uint32_t *), uint32_t *exchange)
{
    const struct state state = {words, count, combine, exchange};
    return reduce_in_last_block(self, launch, state, neutral) && thread_of(self) == 0;
}

/* A subteam's place among those that share a loop. Its lane and its block are numbers with a digit
 * for each loop of the split; this takes the lowest digit from both. */
INLINE uint64_t rootball_team_place(const struct rbi_loop_parameters *loop, uint32_t *lane,
                                    uint32_t *block, bool is_last)
{
    if (is_last)
        return *lane < loop->lanes && *block < loop->blocks ? *block * loop->lanes + *lane : idle;
    const uint32_t lanes_left = *lane * loop->lanes_inverse >> RBI_LANES_INVERSE_SHIFT;
    const uint32_t blocks_left =
        (uint32_t)((unsigned __int128)(2 * (uint64_t)*block) * loop->blocks_inverse >> 64);
    const uint32_t place =
        (*block - blocks_left * loop->blocks) * loop->lanes + (*lane - lanes_left * loop->lanes);
    *lane = lanes_left;
    *block = blocks_left;
    return place;
}

INLINE uint32_t rootball_team_gang(const struct rbi_split_parameters *split, uint32_t gang)
{
    return split->gang_count ? gang / split->gang_divisor % split->gang_count : gang;
}

INLINE uint32_t rootball_team_log(uint32_t power_of_two)
{
    return 31 - (uint32_t)__builtin_clz(power_of_two);
}

INLINE uint64_t rootball_team_width(const struct rbi_loop_parameters *loop)
{
    return loop->blocks * loop->lanes;
}

static inline INLINE bool is_past(int64_t index, double bound, bool passes_equal, bool is_float)
{
    const double converted = is_float ? (double)(float)index : (double)index;
    return passes_equal ? converted > bound : converted >= bound;
}

/* For `i < n * 0.5`: the least integer that fails the test. */
INLINE int64_t rootball_team_first_past(double bound, bool passes_equal, bool is_float)
{
    if (bound > -0x1p24 && bound < 0x1p24)
        return (int32_t)bound + !is_past((int32_t)bound, bound, passes_equal, is_float);
    /* Further out, an index may be rounded as it is converted. */
    int64_t last = -(INT64_C(1) << 61);
#pragma clang loop unroll(disable)
    for (int64_t step = INT64_C(1) << 61; step; step /= 2)
        last += is_past(last + step, bound, passes_equal, is_float) ? 0 : step;
    return last + 1;
}

/* Where the iterations of this place start, when each takes a stretch of them, as cores do. */
INLINE uint64_t rootball_team_stretch(uint64_t place, uint64_t width, uint64_t count)
{
    if (place >= width || width == 1)
        return place ? count : 0;
    const uint64_t longer = count % width;
    return place * (count / width) + (place < longer ? place : longer);
}

INLINE void *rootball_team_storage(self_t self, uint32_t size, launch_t launch, char *near,
                                   const struct rbi_storage_parameters *storage)
{
    if (size == WHOLE_GRID)
        return launch->scratch + storage->offset;
    const uint32_t shift = (uint32_t)__builtin_ctz(size);
    if (near && storage->is_near)
        return near + storage->offset + (thread_of(self) >> shift) * (uint32_t)storage->slot_size;
    const uint64_t block = group_of(self) * blocks_of(self) + block_of(self);
    const uint64_t slot = (block * threads_of(self) + thread_of(self)) >> shift;
    return launch->scratch + storage->offset + slot * storage->slot_size;
}

INLINE void *rootball_team_tally(char *near, const struct rbi_storage_parameters *storage)
{
    return near + (uint32_t)storage->offset;
}

/* False if the launch found no room for it. */
INLINE bool rootball_team_start_tally(self_t self, uint32_t *words,
                                      const struct rbi_storage_parameters *storage, uint64_t bytes)
{
    if (!storage->is_near || bytes > storage->slot_size)
        return false;
#pragma clang loop unroll(disable)
    for (uint32_t i = thread_of(self); i < bytes / sizeof *words; i += threads_of(self))
        words[i] = 0;
    wait_in_block(self, threads_of(self));
    return true;
}

#define ADD_TALLY(T)                                                                               \
    _Pragma("clang loop unroll(disable)") for (uint32_t i = thread_of(self);                       \
                                               i < bytes / sizeof(T);                              \
                                               i += threads_of(self)) if (((T *)tally)[i] != 0)    \
        __atomic_fetch_add((T *)original + i, ((T *)tally)[i], __ATOMIC_RELAXED)

INLINE void rootball_team_end_tally(self_t self, bool has_started, void *tally, void *original,
                                    uint64_t bytes, uint32_t type)
{
    if (!has_started)
        return;
    wait_in_block(self, threads_of(self));
    if (type == RBI_TALLY_INT) {
        ADD_TALLY(uint32_t);
    } else if (type == RBI_TALLY_LONG) {
        ADD_TALLY(uint64_t);
    } else if (type == RBI_TALLY_FLOAT) {
        ADD_TALLY(float);
    } else {
        ADD_TALLY(double);
    }
    wait_in_block(self, threads_of(self));
}

void __assert_fail(const char *text, const char *file, unsigned line, const char *function)
    __attribute__((noreturn));

INLINE void rootball_team_require_room(const struct rbi_storage_parameters *storage, uint64_t bytes,
                                       const char *file, uint32_t line)
{
    if (bytes > storage->slot_size)
        __assert_fail(
            "a private array fits in the room that the launch could foresee; fix: give it "
            "a length that is known before the construct",
            file, line, "kernel");
}
