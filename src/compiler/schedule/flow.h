/* A kernel's blocks and loops.
 *
 * A loop has two extents. Its *body* is the cycle of blocks that repeats. Its *region* runs from
 * its enter marker to its leave marker, and so also holds its private variables. Regions nest, and
 * the tree of them is what the other passes walk. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_FLOW_H
#define ROOTBALL_COMPILER_SCHEDULE_FLOW_H

#include "compiler/schedule/ir.h"
#include "kernel/markers.h"

/* Beside rootball_loop_flag: no directive stood on it. */
enum { LOOP_UNDIRECTED = 1 << 16 };

typedef LIST(struct block *) block_list;
typedef LIST(struct loop *) loop_list;

struct block {
    LLVMBasicBlockRef ir;
    size_t order; /* in the flow's list */
    block_list predecessors, successors;
    struct block *dominator;
    struct loop *body_of, *region_of; /* the innermost, or null */
    bool is_dead_end;                 /* it leads only to a trap, as a failed assert does */
};

struct loop {
    struct block *header, *preheader, *latch;
    struct block *exit;        /* where the header leaves to, if that is the only way out */
    LLVMValueRef enter, leave; /* each starts its block; null if it has several ways out */
    unsigned flags;
    struct loop *outer;  /* whose body holds it */
    struct loop *around; /* whose region holds it */
    loop_list inner;     /* the loops that this one is `around` */
    struct trips *trips; /* see trips.h */
    struct split *split; /* if it is parallel; see plan.h */
};

struct flow {
    LLVMValueRef function;
    block_list blocks; /* each before those that it leads to, but for back edges */
    loop_list loops;   /* likewise, by their headers */
    struct table by_ir;
};

/* Gives markers to the loops that have none, and lets each enter and leave marker start a block. */
void mark_all_loops(LLVMValueRef function);

/* Needs loops in LLVM's simplified form. Regions are found only after mark_all_loops. */
struct flow *find_flow(LLVMValueRef function);
void find_regions(struct flow *flow);

/* Null for what is no instruction. */
struct block *block_of(const struct flow *flow, LLVMValueRef value);

bool dominates(const struct block *a, const struct block *b);
bool is_in_body(const struct loop *loop, const struct block *block);

/* A null loop stands for the whole kernel. */
bool is_in_region(const struct loop *loop, const struct block *block);
bool is_around(const struct loop *loop, const struct loop *inner);

/* The users of a value of the loop's body that see it as it is when the loop has ended. */
value_list users_after(const struct flow *flow, const struct loop *loop, LLVMValueRef value);

/* A phi's value as the loop starts, and as an iteration ends. */
LLVMValueRef initial_value(const struct loop *loop, LLVMValueRef phi);
LLVMValueRef next_value(const struct loop *loop, LLVMValueRef phi);

/* Erases an enter marker, and all the markers that name it. */
void erase_markers(LLVMValueRef enter);

/* Turns a loop that has an `exit` into its first iteration. The flow must then be found again. */
void run_once(const struct flow *flow, const struct loop *loop);

#endif
