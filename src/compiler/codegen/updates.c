/* For --check: recognises `x += y`, `x = max(x, y)` and their kin in code that has only been
 * tidied, so that the fix for a race fits what the statement does, however it is spelt. */
#include "compiler/codegen/updates.h"

enum { MOST_DEPTH = 8 }; /* of an expression that is searched */

static LLVMValueRef uncast(LLVMValueRef value)
{
    while (LLVMIsACastInst(value))
        value = operand(value, 0);
    return value;
}

static bool is_load_of(LLVMValueRef value, LLVMValueRef address)
{
    return LLVMIsALoadInst(value) && operand(value, 0) == address;
}

static bool reads(LLVMValueRef value, LLVMValueRef address, int depth)
{
    if (is_load_of(value, address))
        return true;
    for (unsigned i = 0;
         depth && LLVMIsAInstruction(value) && !LLVMIsAPHINode(value) && i < operand_count(value);
         i++)
        if (reads(operand(value, i), address, depth - 1))
            return true;
    return false;
}

static enum rbi_update update_of_call(const char *name)
{
    if (starts_with(name, "llvm.fmuladd."))
        return RBI_UPDATE_SUM;
    if (starts_with(name, "llvm.maxnum.") || is_one_of(name, "fmax fmaxf"))
        return RBI_UPDATE_MAX;
    return starts_with(name, "llvm.minnum.") || is_one_of(name, "fmin fminf") ? RBI_UPDATE_MIN
                                                                              : RBI_UPDATE_NONE;
}

/* What the operation is to its operand at `position`. */
static enum rbi_update update_by(LLVMValueRef operation, unsigned position)
{
    switch (opcode_of(operation)) {
    case LLVMAdd:
    case LLVMFAdd:
        return RBI_UPDATE_SUM;
    case LLVMSub:
    case LLVMFSub:
        return position == 0 ? RBI_UPDATE_SUM : RBI_UPDATE_NONE;
    case LLVMMul:
    case LLVMFMul:
        return RBI_UPDATE_PRODUCT;
    case LLVMFDiv:
        return position == 0 ? RBI_UPDATE_PRODUCT : RBI_UPDATE_NONE;
    case LLVMAnd:
        return RBI_UPDATE_AND;
    case LLVMOr:
        return RBI_UPDATE_OR;
    case LLVMXor:
        return RBI_UPDATE_XOR;
    default: {
        const enum rbi_update update = update_of_call(callee_of(operation));
        return update == RBI_UPDATE_SUM && position != 2 ? RBI_UPDATE_NONE : update;
    }
    }
}

/* 1 for `>` and `>=`, -1 for `<` and `<=`, and else 0. */
static int direction_of(LLVMValueRef test)
{
    const LLVMRealPredicate real = LLVMIsAFCmpInst(test) ? LLVMGetFCmpPredicate(test) : LLVMRealOEQ;
    const LLVMIntPredicate whole = LLVMIsAICmpInst(test) ? LLVMGetICmpPredicate(test) : LLVMIntEQ;
    return (real == LLVMRealOGT || real == LLVMRealOGE || whole == LLVMIntSGT ||
            whole == LLVMIntSGE || whole == LLVMIntUGT || whole == LLVMIntUGE) -
           (real == LLVMRealOLT || real == LLVMRealOLE || whole == LLVMIntSLT ||
            whole == LLVMIntSLE || whole == LLVMIntULT || whole == LLVMIntULE);
}

/* `value` replaces what is at `address` if the test comes out as `outcome`. */
static struct update keeping(LLVMValueRef test, bool outcome, LLVMValueRef value,
                             LLVMValueRef address)
{
    for (unsigned side = 0; direction_of(test) && side < 2; side++) {
        LLVMValueRef old = operand(test, !side);
        if (operand(test, side) == value && is_load_of(old, address) &&
            !reads(value, address, MOST_DEPTH))
            return (struct update){((direction_of(test) > 0) == (side == 0)) == outcome
                                       ? RBI_UPDATE_MAX
                                       : RBI_UPDATE_MIN,
                                   old, false};
    }
    return (struct update){0};
}

/* The branch that alone leads to a block which does nothing but compute, and perhaps `store`. */
static LLVMValueRef branch_to(LLVMBasicBlockRef block, LLVMValueRef store)
{
    value_list branches = users_of(LLVMBasicBlockAsValue(block));
    if (branches.count != 1 || !LLVMIsABranchInst(branches.items[0]) ||
        !LLVMIsConditional(branches.items[0]))
        return NULL;
    EACH_INSTRUCTION (instruction, block)
        if (instruction != store && !is_pure(instruction) && !LLVMIsATerminatorInst(instruction))
            return NULL;
    return branches.items[0];
}

/* The load of the address that serves only to decide this test, or null. */
static LLVMValueRef load_tested_by(LLVMValueRef test, LLVMValueRef address)
{
    if (!LLVMIsAInstruction(test) || LLVMIsAPHINode(test) || users_of(test).count != 1)
        return NULL;
    LLVMValueRef load = is_load_of(test, address) ? test : NULL;
    for (unsigned i = 0; !load && !LLVMIsALoadInst(test) && i < operand_count(test); i++)
        load = is_pure(test) ? load_tested_by(operand(test, i), address) : NULL;
    return load;
}

/* As in `if (y > x) x = y;` and `if (!flag && ...) flag = 1;`, with nothing else under the `if`. */
static struct update conditional_update(LLVMValueRef store)
{
    LLVMValueRef value = operand(store, 0), address = operand(store, 1);
    LLVMBasicBlockRef block = LLVMGetInstructionParent(store);
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    LLVMBasicBlockRef after = LLVMGetNumSuccessors(end) == 1 ? LLVMGetSuccessor(end, 0) : NULL;
    if (!after || LLVMIsAPHINode(LLVMGetFirstInstruction(after)))
        return (struct update){0};
    LLVMValueRef branch = branch_to(block, store);
    if (branch && !LLVMIsAConstant(value))
        return keeping(LLVMGetCondition(branch), LLVMGetSuccessor(branch, 0) == block, value,
                       address);
    for (int depth = 0; branch && depth < MOST_DEPTH; depth++) {
        LLVMValueRef load = load_tested_by(LLVMGetCondition(branch), address);
        if (LLVMGetSuccessor(branch, LLVMGetSuccessor(branch, 0) == block) != after)
            break;
        if (load)
            return (struct update){RBI_UPDATE_NONE, load, true};
        block = LLVMGetInstructionParent(branch);
        branch = branch_to(block, NULL);
    }
    return (struct update){0};
}

static struct update combining(LLVMValueRef operation, LLVMValueRef address)
{
    struct update update = {0};
    for (unsigned i = 0; LLVMIsAInstruction(operation) && i < operand_count(operation); i++) {
        LLVMValueRef each = uncast(operand(operation, i));
        if (!update.load && is_load_of(each, address))
            update = (struct update){update_by(operation, i), each, false};
        else if (reads(each, address, MOST_DEPTH))
            return (struct update){0};
    }
    return update.kind ? update : (struct update){0};
}

enum other_use { NO_OTHER, CAPTURES, DECIDES };

/* Of a value, besides in `own` and on the way there. */
static enum other_use other_use_of(LLVMValueRef value, LLVMValueRef own)
{
    enum other_use most = NO_OTHER;
    value_list users = users_of(value);
    EACH (user, users) {
        const enum other_use use = *user == own             ? NO_OTHER
                                   : LLVMIsACastInst(*user) ? other_use_of(*user, own)
                                   : LLVMIsACmpInst(*user)  ? DECIDES
                                                            : CAPTURES;
        most = use > most ? use : most;
    }
    return most;
}

struct update update_of_store(LLVMValueRef store)
{
    LLVMValueRef value = uncast(operand(store, 0)), address = operand(store, 1);
    for (unsigned arm = 1; LLVMIsASelectInst(value) && arm <= 2; arm++)
        if (is_load_of(operand(value, 3 - arm), address))
            return keeping(operand(value, 0), arm == 1, operand(value, arm), address);
    struct update update = combining(value, address);
    if (!update.kind)
        return conditional_update(store);
    const enum other_use of_old = other_use_of(update.load, value);
    const enum other_use of_new = other_use_of(value, store);
    if (of_old == DECIDES || of_new == DECIDES)
        return (struct update){0};
    update.sets_flag =
        update.kind == RBI_UPDATE_OR && !of_old && !of_new && LLVMIsAConstantInt(operand(value, 1));
    update.kind |= of_old || of_new ? RBI_UPDATE_CAPTURED : 0U;
    return update;
}

static bool is_used(LLVMValueRef value)
{
    value_list users = users_of(value);
    EACH (user, users)
        if (!is_pure(*user) || LLVMIsATerminatorInst(*user) || is_used(*user))
            return true;
    return false;
}

unsigned update_of_atomic(LLVMValueRef atomic)
{
    if (!LLVMIsAAtomicRMWInst(atomic) || is_used(atomic))
        return RBI_UPDATE_NONE;
    const LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    return operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub ||
                   operation == LLVMAtomicRMWBinOpFAdd || operation == LLVMAtomicRMWBinOpFSub
               ? RBI_UPDATE_SUM
               : RBI_UPDATE_NONE;
}
