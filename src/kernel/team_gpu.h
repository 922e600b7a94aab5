/* The part of team.c that is particular to a GPU: registers, barriers and shuffles. */
#ifndef ROOTBALL_KERNEL_TEAM_GPU_H
#define ROOTBALL_KERNEL_TEAM_GPU_H

/* LLVM's own names, which unlike clang's builtins need no particular target. */
uint32_t shuffle_across(uint32_t mask, uint32_t value, uint32_t distance,
                        uint32_t clamp) __asm__("llvm.nvvm.shfl.sync.bfly.i32");
void wait_in_warp(uint32_t mask) __asm__("llvm.nvvm.bar.warp.sync");

#define thread_of(self) ((void)(self), (uint32_t)__nvvm_read_ptx_sreg_tid_x())
#define block_of(self) ((void)(self), (uint32_t)__nvvm_read_ptx_sreg_ctaid_x())
#define blocks_of(self) ((uint32_t)__nvvm_read_ptx_sreg_nctaid_x())
#define group_of(self) ((void)(self), (uint32_t)__nvvm_read_ptx_sreg_ctaid_y())
#define let_others_run(self) ((void)0)
#define is_true_for_any(self, condition) (__nvvm_bar0_or(condition) != 0)
#define fence() __nvvm_membar_gl()

/* A block that waits has several warps. */
static inline INLINE uint32_t threads_of(self_t self)
{
    const uint32_t threads = (uint32_t)__nvvm_read_ptx_sreg_ntid_x();
    __builtin_assume(threads > RBI_WARP);
    (void)self;
    return threads;
}

static inline INLINE uint32_t mask_of(self_t self, uint32_t size)
{
    return ~0u >> (RBI_WARP - size) << (thread_of(self) & (RBI_WARP - size));
}

static inline INLINE void wait_in_block(self_t self, uint32_t size)
{
    if (size > RBI_WARP)
        __syncthreads();
    else
        wait_in_warp(mask_of(self, size));
}

/* Both partners of a step combine the same two states, and every combination commutes. */
static inline INLINE void reduce_in_warp(uint32_t mask, uint32_t size, struct state state)
{
    _Alignas(16) uint32_t other[MAX_WORDS];
    UNROLLED for (uint32_t distance = 1; distance < RBI_WARP; distance *= 2)
    {
        if (distance >= size)
            break;
        UNROLLED for (uint32_t i = 0; i < state.count; i++) other[i] =
            shuffle_across(mask, state.words[i], distance, RBI_WARP - 1);
        state.combine(state.words, other);
    }
}

static inline INLINE void reduce_in_block(self_t self, uint32_t size, struct state state)
{
    if (size <= RBI_WARP) {
        reduce_in_warp(mask_of(self, size), size, state);
        wait_in_warp(mask_of(self, size));
        return;
    }
    const uint32_t warps = size / RBI_WARP, bytes = state.count * (uint32_t)sizeof *state.words;
    reduce_in_warp(~0u, RBI_WARP, state);
    if (thread_of(self) % RBI_WARP == 0)
        __builtin_memcpy(state.exchange + thread_of(self) / RBI_WARP * state.count, state.words,
                         bytes);
    __syncthreads();
    __builtin_memcpy(state.words, state.exchange + (thread_of(self) & (warps - 1)) * state.count,
                     bytes);
    __syncthreads();
    reduce_in_warp(~0u, warps, state);
}

#endif
