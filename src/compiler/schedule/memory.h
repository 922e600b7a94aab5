/* What a kernel reads and writes, and which of that is its own. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_MEMORY_H
#define ROOTBALL_COMPILER_SCHEDULE_MEMORY_H

#include "compiler/schedule/flow.h"

/* A local that is still in memory after SROA, or the result of rootball_private. */
struct local {
    LLVMValueRef pointer;
    const struct block *declared; /* where its life starts */
    /* The region that needs one of it, or null for the kernel. That is where it is declared, or
     * further in, if only a loop of independent iterations uses it. */
    const struct loop *home;
    bool escapes; /* its address goes where it cannot be followed */
    bool is_written;
    uint64_t element_size; /* its first operand counts these */
    bool fits_stack;       /* its size is small and constant */
    /* The threads of its home's team have one between them. Otherwise each keeps its own, and they
     * stay alike since all make the same stores. plan_teams decides. */
    bool is_shared;
};

struct access {
    LLVMValueRef instruction;
    const struct block *block;
    /* `base` is what `address` is indexed from. Both are null for a call that may touch anything.
     */
    LLVMValueRef address, base;
    uint64_t size; /* or 0: anywhere in the base's allocation */
    struct local *local;
    bool writes, is_atomic;
    bool is_prologue; /* it fetches a captured variable */
};

typedef LIST(const struct access *) access_list;

struct memory {
    LIST(struct local *) locals;
    access_list accesses; /* in the order of the flow */
    struct table local_at;
    LLVMTargetDataRef layout;
};

/* Also replaces each rootball_private_copy: with its original, or with a local and a copy. */
struct memory *find_memory(const struct flow *flow, LLVMTargetDataRef layout);

/* For a load that find_memory has not seen. */
struct access access_of_load(const struct memory *memory, LLVMValueRef load);

/* False only if their types or their bases keep them apart, wherever they are. */
bool may_alias(const struct access *a, const struct access *b);

/* The data that an access touches, as the user would name it: "a", "grid->u", "rows[]". */
const char *describe_data(const struct access *access);

#endif
