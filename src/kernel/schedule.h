/* What the scheduler tells a launch about one kernel, and what the launch tells the kernel.
 *
 * The compiler decides which loops may be parallel. How many threads each one gets is left to the
 * launch, which knows the trip counts. So a schedule holds those counts as expressions of the
 * kernel's arguments, and the kernel reads the launch's answers from its parameters.
 *
 * A schedule is one block of bytes: a struct rbi_schedule, and the arrays that it points to. */
#ifndef ROOTBALL_KERNEL_SCHEDULE_H
#define ROOTBALL_KERNEL_SCHEDULE_H

#include "kernel/image.h"

#include <stdint.h>

/* ---- Expressions ---- */

/* An index into the variant's expressions. */
typedef int32_t rbi_expression_index;
enum { RBI_NO_EXPRESSION = -1 };

enum rbi_operator {
    RBI_CONSTANT, /* `value` */
    RBI_ARGUMENT, /* the address of the bytes of argument `value` */
    RBI_GANGS,    /* how many gangs the construct asks for */
    RBI_UNKNOWN,  /* only the kernel knows it; `a`, if there is one, is a likely value */
    RBI_COUNTER,  /* any number from 0 up to, but without, `a` */
    RBI_LOAD,     /* from the address `a`; `value` is 1 if that is in an argument's bytes */
    RBI_ADD,
    RBI_SUBTRACT,
    RBI_MULTIPLY,
    RBI_DIVIDE,
    RBI_REMAINDER,
    RBI_AND,
    RBI_OR,
    RBI_XOR,
    RBI_SHIFT_LEFT,
    RBI_SHIFT_RIGHT,
    RBI_RESIZE,   /* `a`, sign-extended or cut to `bits` */
    RBI_UNSIGNED, /* the low `value` bits of `a` */
    RBI_EQUAL,
    RBI_LESS,
    RBI_BELOW, /* unsigned */
    RBI_SELECT /* a ? b : c */
};

/* Values are kept sign-extended from `bits` to 64. */
struct rbi_expression {
    uint16_t operation, bits;
    rbi_expression_index a, b, c;
    int64_t value;
};

/* ---- The schedule ---- */

/* `offset` is from the start of the schedule. */
struct rbi_array {
    uint32_t offset, count;
};

/* A loop's part in an address: `stride` bytes for each of `count` iterations. */
struct rbi_term {
    rbi_expression_index stride, count;
};

/* Two accesses that must not touch the same bytes in different iterations of a loop. */
struct rbi_overlap_test {
    uint32_t loop;
    uint32_t reason; /* the offset of a text: what it means if they do */
    /* The pointers that they start from, if those differ. */
    rbi_expression_index bases[2];
    /* Those with the fixed part of each index added. An end pointer's lies in its own allocation.
     */
    rbi_expression_index anchors[2];
    /* The first address less the second, if both are sums of terms. Term 0 is the loop's own. */
    rbi_expression_index distance;
    uint32_t sizes[2];
    struct rbi_array terms[2];

    /* The rest is for accesses that go through a table. The test must hold for each value of the
     * outer counters, which are those of loops around this one, from the outermost. */
    struct rbi_array outer_counters;
    /* If these are given, they take the place of the terms. Each is worked out for each value of
     * its inner counters. The first of those is the loop's own, unless `counter` is none: then the
     * two accesses must not meet at all. */
    rbi_expression_index addresses[2], counter;
    struct rbi_array inner_counters[2];

    /* If this is given, the test is of one load alone, which the loop as written might have
     * skipped: all its addresses must lie in one allocation. */
    rbi_expression_index reach;
};

struct rbi_parallel_loop {
    rbi_expression_index count;
    uint32_t parameters; /* the offset of its rbi_loop_parameters */
    uint32_t depth;      /* among its split's loops, from 0 for the outermost */
    /* How far apart its neighbouring iterations' accesses lie, summed. Lanes go where it is least.
     */
    uint32_t scatter;
};

enum rbi_split_flag {
    RBI_SPLIT_GANGS = 1,       /* it is the loop over gangs */
    RBI_SPLIT_AMONG_GANGS = 2, /* gangs share its iterations, as blocks do an outermost split's */
    RBI_SPLIT_NO_LANES = 4,    /* a gang's iterations must run in order */
    RBI_SPLIT_DIRECTED = 8,    /* a directive asks for it */
    RBI_SPLIT_REDUCES = 16,
    RBI_SPLIT_TILED = 32,    /* neighbours in two of its loops use the same memory */
    RBI_SPLIT_HAS_TEAM = 64, /* a subteam may have several threads */
    RBI_SPLIT_DIVERGES = 128 /* its iterations go their own ways, as in a search or a random walk */
};

/* Where a team divides into subteams, which share the iterations of one or more nested loops. */
struct rbi_split {
    int32_t parent; /* an earlier split, or -1 */
    uint32_t flags;
    uint32_t dimension;              /* of the gangs, from 0 */
    uint32_t first_loop, loop_count; /* the one whose lanes are neighbours first */
    uint32_t parameters;             /* the offset of its rbi_split_parameters */
    rbi_expression_index workers, lanes;
    /* Rough guesses: the instructions of one iteration, without the splits in it; and how often the
     * split is reached in one iteration of its parent. */
    uint32_t work, repeats;
};

enum rbi_storage_kind {
    RBI_STORAGE_FAR,  /* in the scratch memory */
    RBI_STORAGE_NEAR, /* in the block's shared memory, if it fits */
    RBI_STORAGE_TALLY /* one slot there for each block, or none; see kernel/markers.h */
};

enum rbi_tally_type { RBI_TALLY_INT, RBI_TALLY_LONG, RBI_TALLY_FLOAT, RBI_TALLY_DOUBLE };

/* Private memory that cannot be on a thread's stack: one slot for each subteam of a split. */
struct rbi_storage {
    int32_t split; /* or -1: one slot in all */
    rbi_expression_index size;
    uint32_t parameters; /* the offset of its rbi_storage_parameters */
    uint32_t kind;
};

struct rbi_argument_place {
    uint32_t index, size, offset;
    uint32_t name; /* the offset of a text */
};

enum rbi_variant_flag {
    RBI_VARIANT_WAITS = 1,      /* for other threads of a block */
    RBI_VARIANT_COUNTS_IN = 2,  /* each block reports to the scratch memory */
    RBI_VARIANT_COOPERATIVE = 4 /* and waits for the others */
};

struct rbi_variant {
    uint32_t flags;
    uint32_t parameter_size; /* 0 if there is no such variant */
    uint32_t partial_size;   /* of one block's partial results */
    uint32_t groups;         /* the offset of the rbi_loop_parameters of a loop that groups share */
    struct rbi_array expressions, arguments, splits, loops, tests, storage;
    struct rbi_array assumptions; /* tests that belong to no loop */
};

enum {
    /* Each subteam of an outermost split is one thread, so its inner loops are plain ones. */
    RBI_FLAT,
    RBI_NESTED, /* subteams split further */
    /* For a few outer iterations with much work in each: the whole grid shares the inner loops.
     * The outer iterations run in order, unless the variant has `groups`. Then the launch makes
     * several *groups* of blocks, which share them, and each group acts as a grid of its own. */
    RBI_INNER,
    /* As the flat one, for a launch at which one of the others' assumptions fails. */
    RBI_AS_WRITTEN
};

struct rbi_schedule {
    struct rbi_variant variants[RBI_VARIANTS];
};

/* ---- The kernel's parameters ---- */

/* They start with this. */
struct rbi_launch_parameters {
    char *scratch;
    uint64_t gangs;
    uint64_t group_bytes; /* of the scratch memory, for one group's result and partial results */
};

struct rbi_split_parameters {
    uint32_t shift; /* a subteam has 1 << shift threads */
    /* A gang's place in the split's dimension is its number / gang_divisor % gang_count, or with
     * a count of 0 simply its number. */
    uint32_t gang_divisor, gang_count, unused;
};

/* A loop is shared among `lanes` subteams in each of `blocks` blocks or gangs. A multiplication by
 * an inverse takes the place of a division. */
struct rbi_loop_parameters {
    uint32_t lanes, blocks;
    uint32_t lanes_inverse;
    uint32_t is_ordered; /* a test failed, so one thread runs it as it was written */
    uint64_t blocks_inverse;
};

struct rbi_storage_parameters {
    uint64_t offset, slot_size;
    uint64_t is_near; /* in the block's shared memory, and not in the scratch memory */
};

enum {
    RBI_PARAMETER_BYTES = 4096,
    RBI_WARP = 32,
    RBI_TILE_THREADS = 256,       /* a GPU's block, for a split with RBI_SPLIT_TILED */
    RBI_LANES_INVERSE_SHIFT = 20, /* exact up to 1024 lanes */
    RBI_NEAR_BYTES = 12288,       /* of a block's shared memory, for storage */
    RBI_RESULT_BYTES = 1024,      /* the most that one loop's reductions may take */
    /* The scratch memory has each group's counters, which are zero at first. Then, for each group,
     * come a result and each block's partial results. */
    RBI_MOST_GROUPS = 128,
    RBI_COUNTER_BYTES = 32,
    RBI_SCRATCH_COUNTERS = RBI_MOST_GROUPS * RBI_COUNTER_BYTES
};

#endif
