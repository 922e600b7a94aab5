/* The variable starts at zero and is added only if it has changed, so the element is touched only
 * if the loop would have touched it. */
#include "compiler/schedule/accumulators.h"
#include "compiler/schedule/carried.h"
#include "compiler/schedule/trips.h"

#include <llvm-c/DebugInfo.h>

struct accumulator {
    const struct loop *loop;
    const struct access *store; /* any one of them */
    value_list accesses;
};

/* Whether the loop computes the same value each time, if its `loads` give the same. */
static bool is_invariant(const struct flow *flow, const struct loop *loop, LLVMValueRef value,
                         value_list *loads)
{
    if (!is_in_body(loop, block_of(flow, value)))
        return true;
    if (opcode_of(value) == LLVMLoad)
        add_value_once(loads, value);
    bool is = is_pure(value) && opcode_of(value) != LLVMCall;
    for (unsigned i = 0; is && i < operand_count(value); i++)
        is = is_invariant(flow, loop, operand(value, i), loads);
    return is;
}

bool may_have_accumulators(LLVMValueRef function)
{
    const struct flow *flow = find_flow(function);
    EACH (block, flow->blocks)
        EACH_INSTRUCTION (each, (*block)->ir)
            if (opcode_of(each) == LLVMStore && (*block)->body_of &&
                LLVMIsAInstruction(operand(each, 0)) &&
                is_invariant(flow, (*block)->body_of, operand(each, 1), &(value_list){0}))
                return true;
    return false;
}

/* ---- Finding them ---- */

static bool has_fixed_address(const struct expressions *all, const struct loop *loop,
                              const struct access *store)
{
    value_list loads = {0};
    if (!is_invariant(all->flow, loop, store->address, &loads) ||
        (store->local && is_around(loop, store->local->home)))
        return false;
    EACH (load, loads) {
        const struct access read = access_of_load(all->memory, *load);
        EACH (other, all->memory->accesses)
            if ((*other)->writes && is_in_region(loop, (*other)->block) && may_alias(&read, *other))
                return false;
    }
    return true;
}

static LLVMTypeRef type_moved_by(LLVMValueRef access)
{
    return LLVMTypeOf(opcode_of(access) == LLVMStore ? operand(access, 0) : access);
}

static bool is_same_element(struct expressions *all, const struct access *a, const struct access *b)
{
    const LLVMOpcode opcode = opcode_of(b->instruction);
    return (opcode == LLVMLoad || opcode == LLVMStore) && !b->is_atomic &&
           !LLVMGetVolatile(b->instruction) &&
           type_moved_by(a->instruction) == type_moved_by(b->instruction) &&
           expression_of(all, a->address, a->block) == expression_of(all, b->address, b->block);
}

/* A directive says how its loop is to run, and a short one is unrolled. */
static bool may_reorder(const struct loop *loop, const struct block *block)
{
    int64_t count = RBI_WARP;
    for (const struct loop *each = block->region_of; each != loop->around; each = each->around)
        if (each->flags & ROOTBALL_LOOP_SEQ)
            return false;
    if (!loop->trips->count || loop->flags & (ROOTBALL_LOOP_INDEPENDENT | ROOTBALL_LOOP_GANGS))
        return false;
    constant_of(loop->trips->count, &count);
    return count >= RBI_WARP || loop->inner.count;
}

/* The test of each pair is added to `assumptions` only if all can be tested. */
static bool is_accumulator(struct expressions *all, struct accumulator *accumulator,
                           test_list *assumptions)
{
    const struct loop *loop = accumulator->loop;
    const struct access *store = accumulator->store;
    test_list tests = {0};
    if (!has_fixed_address(all, loop, store))
        return false;
    EACH (each, *assumptions)
        APPEND(tests, *each);
    EACH (other, all->memory->accesses) {
        if (!is_in_region(loop, (*other)->block) || !may_alias(store, *other))
            continue;
        if (!is_same_element(all, store, *other)) {
            if (!can_be_told_apart(all, store, *other, &tests))
                return false;
        } else if (may_reorder(loop, (*other)->block)) {
            APPEND(accumulator->accesses, (*other)->instruction);
        } else {
            return false;
        }
    }
    if (!has_value(&accumulator->accesses, store->instruction) ||
        !only_add_to_element(&accumulator->accesses))
        return false;
    *assumptions = tests;
    return true;
}

/* ---- Replacing them ---- */

static LLVMValueRef compute_again(const struct flow *flow, const struct loop *loop,
                                  LLVMBuilderRef builder, LLVMValueRef value)
{
    if (!is_in_body(loop, block_of(flow, value)))
        return value;
    LLVMValueRef copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        LLVMSetOperand(copy, i, compute_again(flow, loop, builder, operand(value, i)));
    LLVMInsertIntoBuilder(builder, copy);
    return copy;
}

/* Copies of the loop's own accesses keep their lines and types. */
static void add_to_element(const struct flow *flow, const struct accumulator *accumulator,
                           LLVMBuilderRef builder, LLVMValueRef sum)
{
    LLVMValueRef address =
        compute_again(flow, accumulator->loop, builder, accumulator->store->address);
    LLVMValueRef load = NULL, store = LLVMInstructionClone(accumulator->store->instruction);
    EACH (access, accumulator->accesses)
        if (!load && opcode_of(*access) == LLVMLoad)
            load = LLVMInstructionClone(*access);
    LLVMSetOperand(load, 0, address);
    LLVMInsertIntoBuilder(builder, load);
    LLVMSetOperand(store, 0,
                   LLVMBuildBinOp(builder, is_integer(sum) ? LLVMAdd : LLVMFAdd, load, sum, ""));
    LLVMSetOperand(store, 1, address);
    LLVMInsertIntoBuilder(builder, store);
}

static void replace(const struct flow *flow, const struct accumulator *accumulator)
{
    LLVMTypeRef type = type_moved_by(accumulator->store->instruction);
    LLVMValueRef zero = LLVMConstNull(type);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilderBefore(builder,
                              LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(flow->function)));
    LLVMValueRef variable = LLVMBuildAlloca(builder, type, describe_data(accumulator->store));
    LLVMPositionBuilderBefore(builder, accumulator->loop->enter);
    LLVMBuildStore(builder, zero, variable);

    LLVMValueRef after = LLVMGetNextInstruction(accumulator->loop->leave);
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(split_before(after));
    LLVMBasicBlockRef join = LLVMGetInstructionParent(after);
    LLVMBasicBlockRef adding = LLVMInsertBasicBlockInContext(LLVMGetTypeContext(type), join, "");
    LLVMPositionBuilderBefore(builder, branch);
    LLVMSetCurrentDebugLocation2(builder,
                                 LLVMInstructionGetDebugLoc(accumulator->store->instruction));
    LLVMValueRef sum = LLVMBuildLoad2(builder, type, variable, "");
    LLVMBuildCondBr(builder,
                    is_integer(sum) ? LLVMBuildIsNotNull(builder, sum, "")
                                    : LLVMBuildFCmp(builder, LLVMRealUNE, sum, zero, ""),
                    adding, join);
    LLVMInstructionEraseFromParent(branch);
    LLVMPositionBuilderAtEnd(builder, adding);
    add_to_element(flow, accumulator, builder, sum);
    LLVMBuildBr(builder, join);
    LLVMDisposeBuilder(builder);
    EACH (access, accumulator->accesses)
        LLVMSetOperand(*access, opcode_of(*access) == LLVMStore, variable);
}

void replace_accumulators(LLVMValueRef function, LLVMTargetDataRef layout, test_list *assumptions)
{
    mark_all_loops(function);
    struct flow *flow = find_flow(function);
    find_regions(flow);
    struct expressions all = {flow, find_memory(flow, layout), .count = 0};
    count_trips(flow, layout);
    LIST(struct accumulator) found = {0};
    value_list taken = {0};
    /* Outer loops come first. */
    EACH (loop, flow->loops) {
        EACH (access, all.memory->accesses) {
            struct accumulator accumulator = {*loop, *access, .accesses = {0}};
            if (opcode_of((*access)->instruction) != LLVMStore ||
                !is_in_body(*loop, (*access)->block) || !is_in_region(*loop, (*access)->block) ||
                has_value(&taken, (*access)->instruction) ||
                !may_reorder(*loop, (*access)->block) ||
                !is_accumulator(&all, &accumulator, assumptions))
                continue;
            APPEND(found, accumulator);
            EACH (each, accumulator.accesses)
                APPEND(taken, *each);
        }
    }
    EACH (accumulator, found)
        replace(flow, accumulator);
}
