/* Carries a plan out: rewrites the kernel's function, and packs what a launch needs to know. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_EMIT_H
#define ROOTBALL_COMPILER_SCHEDULE_EMIT_H

#include "compiler/schedule/plan.h"

struct argument_place {
    uint32_t index, size, offset;
    const char *name;
};

/* A local that is not on the stack. */
struct storage {
    struct local *local;
    const struct expression *size;
    uint32_t parameters;
    bool may_be_near;
};

/* A call of rootball_tally that gets memory, in each block. */
struct tally {
    LLVMValueRef call;
    const struct loop *loop;
    enum rbi_tally_type type;
    const struct expression *size;
    uint32_t parameters;
};

/* Where everything is in the kernel's parameters, and what its code asks of a launch. */
struct layout {
    uint32_t size;
    LIST(struct argument_place) arguments;
    LIST(struct storage) storage;
    LIST(struct tally) tallies;
    struct table offsets; /* from a split or a parallel_loop to its parameters */
    uint32_t flags;       /* rbi_variant_flag */
    uint32_t partial_size;
};

/* Null if the arguments are not those that kernel/markers.h asks for. */
struct layout *lay_out_parameters(struct plan *plan);

uint32_t parameters_of(const struct layout *layout, const void *split_or_loop);

/* A split's loops, the one whose lanes are neighbours first. The caller must not change it. */
struct parallel_loop **loops_by_lanes(const struct split *split, enum rbi_machine machine);

/* Appends all but the flags and the partial size, which emit_kernel finds. Must come before it. */
struct rbi_variant pack_variant(struct plan *plan, const struct layout *layout,
                                enum rbi_machine machine, struct text *schedule);

/* The function takes the parameters, and on a CPU its struct rbi_thread. The plan is used up. */
void emit_kernel(struct plan *plan, struct layout *layout, enum rbi_machine machine);

/* Leaves a function that was not inlined into its kernel as sequential code. */
void erase_all_markers(LLVMValueRef function);

#endif
