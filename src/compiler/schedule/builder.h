/* What the files that emit a kernel share: calls of kernel/team.c, and the combining of values. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_BUILDER_H
#define ROOTBALL_COMPILER_SCHEDULE_BUILDER_H

#include "compiler/schedule/emit.h"

struct emitter {
    struct plan *plan;
    struct layout *layout;
    enum rbi_machine machine;
    LLVMModuleRef module;
    LLVMValueRef function, self;
    LLVMBuilderRef builder;
    LLVMTypeRef bit, byte, word, wide, pointer;
    LLVMValueRef gang; /* its number, once the loop over gangs is shared out */
    LLVMValueRef near; /* a GPU's shared memory for storage, once there is any */
};

void emit_before(struct emitter *emitter, LLVMValueRef instruction);

/* Calls rootball_team_NAME. */
LLVMValueRef call_team(struct emitter *emitter, const char *name, LLVMValueRef *arguments);
#define CALL_TEAM(emitter, name, ...) call_team(emitter, name, (LLVMValueRef[]){__VA_ARGS__})

LLVMValueRef parameter_address(struct emitter *emitter, size_t offset);
LLVMValueRef load_parameter(struct emitter *emitter, LLVMTypeRef type, size_t offset);
LLVMValueRef launch_parameters(struct emitter *emitter);

/* The number of threads in a subteam of the split; for null, team.c's WHOLE_GRID. */
LLVMValueRef team_size(struct emitter *emitter, const struct split *team);
LLVMValueRef leads_team(struct emitter *emitter, const struct split *team);

/* Notes in the layout that the team's threads wait for each other. */
void note_waiting(struct emitter *emitter, const struct split *team, bool is_finishing);

/* An alloca in the entry block. */
LLVMValueRef new_local(struct emitter *emitter, LLVMTypeRef type, unsigned alignment);

/* A GPU's shared memory. */
LLVMValueRef new_shared(struct emitter *emitter, size_t size);

/* ---- combine.c ---- */

/* One value that a team combines. `carried` says how. */
struct part {
    struct carried carried;
    LLVMValueRef own, own_stamp; /* this thread's */
    LLVMValueRef initial;        /* what the loop started with */
    LLVMValueRef result;
    value_list users; /* that are to have the result */
};

typedef LIST(struct part) part_list;

/* What each subteam starts a reduction from. */
LLVMValueRef neutral_value(const struct part *part);

/* Sets each part's result, for every thread of `team`. Only threads for which `counts` holds add
 * theirs; it may be null. If `finishes`, returns the condition on which a thread has the results.
 */
LLVMValueRef combine_parts(struct emitter *emitter, part_list *parts, const struct split *team,
                           LLVMValueRef counts, bool finishes);

/* ---- partition.c ---- */

/* LLVM unrolls a loop only if it finds the count cheaply, which it does not for `i < n && i < m`.
 */
void test_by_count(struct emitter *emitter, const struct loop *loop);

void share_among_groups(struct emitter *emitter, const struct parallel_loop *parallel);

/* Makes each subteam run its share of the split's loops. Returns as combine_parts does. */
LLVMValueRef share_out(struct emitter *emitter, const struct split *split, bool finishes);

#endif
