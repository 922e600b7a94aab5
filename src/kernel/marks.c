/* Marks on a GPU. A store of whole words sets whole marks, with a plain store. A smaller one shares
 * its mark with other threads' stores, and needs an atomic operation, which is dear: so
 * neighbouring lanes pool their bits first. */
#include "kernel/marks.h"

#define GLOBAL __attribute__((address_space(1)))
#define INLINE __attribute__((always_inline))

enum { ALL_BITS = 0x0f, LANES_A_WORD = 16, LAST_LANE = 31 };

extern const struct rbi_mark_map rootball_mark_map __attribute__((address_space(4)));

INLINE static inline uintptr_t load(uintptr_t address)
{
    return __nvvm_ldg_ul((const unsigned long *)(const GLOBAL unsigned long *)address);
}

INLINE static inline uintptr_t mark_for(uintptr_t address)
{
    const struct rbi_mark_map map = {rootball_mark_map.first, rootball_mark_map.count,
                                     rootball_mark_map.table, 0};
    return rbi_mark_address(map, address, load);
}

INLINE static inline void set_bits(uintptr_t word, unsigned bits)
{
    GLOBAL unsigned *marks = (GLOBAL unsigned *)word;
    if (bits == ALL_BITS * 0x01010101U)
        *marks = bits;
    else if ((*marks & bits) != bits)
        __atomic_fetch_or(marks, bits, __ATOMIC_RELAXED);
}

INLINE static inline unsigned from_partner(unsigned lanes, unsigned value, unsigned distance)
{
    return (unsigned)__nvvm_shfl_sync_bfly_i32(lanes, (int)value, (int)distance, LAST_LANE);
}

/* Of two lanes with the same word, the lower takes the bits and the upper drops out. */
static __attribute__((noinline)) void pool_and_set(uintptr_t mark, unsigned bits)
{
    const unsigned lanes = __nvvm_activemask(), lane = (unsigned)__nvvm_read_ptx_sreg_laneid();
    uintptr_t word = mark & ~(uintptr_t)3;
    bits <<= 8 * (mark & 3);
#pragma unroll
    for (unsigned distance = 1; distance < LANES_A_WORD; distance *= 2) {
        const unsigned their_bits = from_partner(lanes, bits, distance);
        const uintptr_t their_word =
            (uintptr_t)from_partner(lanes, (unsigned)(word >> 32), distance) << 32 |
            from_partner(lanes, (unsigned)word, distance);
        if ((lanes >> (lane ^ distance) & 1) && their_word == word) {
            bits |= their_bits;
            word = lane & distance ? 0 : word;
        }
    }
    if (word)
        set_bits(word, bits);
}

INLINE static inline void set_aligned(uintptr_t mark, uintptr_t address, size_t size)
{
    const unsigned bits = ((1U << size) - 1) << address % RBI_BYTES_A_MARK;
    if (size == 16)
        *(GLOBAL uint32_t *)mark = ALL_BITS * 0x01010101U;
    else if (size == 8)
        *(GLOBAL uint16_t *)mark = ALL_BITS * 0x0101U;
    else if (size == 4)
        *(GLOBAL uint8_t *)mark = ALL_BITS;
    else if ((*(GLOBAL uint8_t *)mark & bits) != bits) /* an earlier launch has often set it */
        pool_and_set(mark, bits);
}

INLINE void rootball_mark_aligned(uintptr_t address, size_t size)
{
    const uintptr_t mark = mark_for(address);
    if (mark)
        set_aligned(mark, address, size);
}

/* Stores of one mark would queue up as the atomics do, but each processor caches a load. */
INLINE void rootball_mark_contended(uintptr_t address, size_t size)
{
    const uintptr_t mark = mark_for(address);
    const bool is_set = !mark || (size == 8   ? *(GLOBAL uint16_t *)mark == ALL_BITS * 0x0101U
                                  : size == 4 ? *(GLOBAL uint8_t *)mark == ALL_BITS
                                              : false);
    if (!is_set)
        set_aligned(mark, address, size);
}

__attribute__((noinline)) void rootball_mark(uintptr_t address, size_t size)
{
    const uintptr_t end = address + size;
    for (uintptr_t word = address - address % RBI_BYTES_A_MARK; size && word < end;
         word += RBI_BYTES_A_MARK) {
        const uintptr_t mark = mark_for(word);
        const unsigned bits = rbi_mark_bits(word, address, end);
        if (mark && bits == ALL_BITS)
            *(GLOBAL uint8_t *)mark = ALL_BITS;
        else if (mark)
            set_bits(mark & ~(uintptr_t)3, bits << 8 * (mark & 3));
    }
}
