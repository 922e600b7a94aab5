/* The part of team.c that is particular to a CPU. The threads of a block take turns on one core, so
 * they need no atomics among themselves; blocks may run on several. */
#ifndef ROOTBALL_KERNEL_TEAM_CPU_H
#define ROOTBALL_KERNEL_TEAM_CPU_H

#define thread_of(self) ((self)->thread)
#define block_of(self) ((self)->block)
#define blocks_of(self) ((self)->blocks)
#define group_of(self) ((self)->group)
#define let_others_run(self) ((self)->yield())
#define fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#ifdef RBI_FOR_HOST
#define threads_of(self) 1u
#else
#define threads_of(self) ((self)->threads)
#endif

enum { MAX_THREADS = 128 };

struct shared {
    char near[RBI_NEAR_BYTES];
    /* One for each team that a block can have, in the order of a binary heap. */
    struct {
        uint32_t arrived, round;
    } barriers[2 * MAX_THREADS];
    uint32_t *states[MAX_THREADS];
    bool vote;
};

_Static_assert(sizeof(struct shared) <= RBI_SHARED_BYTES, "a block's memory is too small");

static inline INLINE void wait_in_block(self_t self, uint32_t size)
{
    if (size == 1)
        return;
    volatile struct shared *shared = self->shared;
    const uint32_t team = (threads_of(self) + thread_of(self)) >> __builtin_ctz(size);
    const uint32_t began = shared->barriers[team].round;
    if (++shared->barriers[team].arrived == size) {
        shared->barriers[team].arrived = 0;
        shared->barriers[team].round++;
    }
    do
        let_others_run(self);
    while (shared->barriers[team].round == began);
}

/* Only thread 0 votes. */
static inline INLINE bool is_true_for_any(self_t self, bool condition)
{
    if (threads_of(self) == 1)
        return condition;
    volatile struct shared *shared = self->shared;
    if (thread_of(self) == 0)
        shared->vote = condition;
    wait_in_block(self, threads_of(self));
    return shared->vote;
}

static inline INLINE void reduce_in_block(self_t self, uint32_t size, struct state state)
{
    if (size == 1)
        return;
    uint32_t **states = &((struct shared *)self->shared)->states[thread_of(self)];
    *states = state.words;
    wait_in_block(self, size);
    if ((thread_of(self) & (size - 1)) == 0) {
        for (uint32_t i = 1; i < size; i++)
            state.combine(state.words, states[i]);
        for (uint32_t i = 1; i < size; i++)
            __builtin_memcpy(states[i], state.words, state.count * sizeof *state.words);
    }
    wait_in_block(self, size);
}

INLINE void *rootball_team_near(self_t self)
{
    return ((struct shared *)self->shared)->near;
}

#endif
