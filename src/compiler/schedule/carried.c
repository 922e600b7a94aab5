/* A phi's *chain* is the values that it turns into within one iteration. What may be done to a
 * chain says what kind of variable it is. */
#include "compiler/schedule/carried.h"
#include "compiler/schedule/trips.h"

#include <string.h>

enum { NO_OPERATION = -1, NOT_A_REDUCTION = -2 };

bool is_idempotent(const struct carried *carried)
{
    const int operation = carried->operation;
    if (carried->is_bool)
        return operation != ROOTBALL_REDUCE_BIT_XOR;
    return operation != ROOTBALL_REDUCE_ADD && operation != ROOTBALL_REDUCE_MULTIPLY &&
           operation != ROOTBALL_REDUCE_BIT_XOR && operation != ROOTBALL_REDUCE_PRODUCT_REAL &&
           operation != ROOTBALL_REDUCE_PRODUCT_IMAGINARY;
}

static bool is_conversion(LLVMValueRef value)
{
    const LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMSExt || opcode == LLVMZExt || opcode == LLVMFPExt ||
           opcode == LLVMFPTrunc || opcode == LLVMExtractElement ||
           (opcode == LLVMTrunc && LLVMGetIntTypeWidth(LLVMTypeOf(value)) == 1);
}

static bool only_feeds_markers(LLVMValueRef value)
{
    if (is_annotation(value) || !is_conversion(value))
        return is_annotation(value);
    const value_list users = users_of(value);
    EACH (user, users)
        if (!only_feeds_markers(*user))
            return false;
    return true;
}

static void add_declared(const struct flow *flow, const struct loop *loop, carried_list *declared)
{
    EACH (block, flow->blocks) {
        if ((*block)->body_of != loop)
            continue;
        EACH_INSTRUCTION (marker, (*block)->ir) {
            int64_t operation;
            if (!starts_with(callee_of(marker), "rootball_reduces_") ||
                !constant_of(operand(marker, 1), &operation))
                continue;
            LLVMValueRef phi = operand(marker, 2);
            while (is_conversion(phi))
                phi = operand(phi, 0);
            if (LLVMIsAPHINode(phi) && block_of(flow, phi) == loop->header)
                APPEND(*declared,
                       (struct carried){phi, (int)operation,
                                        is_call_to(marker, "rootball_reduces_signed"),
                                        .is_bool = is_call_to(marker, "rootball_reduces_bool")});
        }
    }
}

static bool is_merge(LLVMValueRef user, LLVMValueRef value)
{
    return opcode_of(user) == LLVMPHI ||
           (opcode_of(user) == LLVMSelect && operand(user, 0) != value);
}

/* `m = x > m ? x : m` and its seven other spellings. */
static int extreme_chosen_by(LLVMValueRef select, bool *is_signed)
{
    LLVMValueRef comparison = operand(select, 0);
    bool is_greater;
    if (opcode_of(comparison) == LLVMICmp && LLVMGetICmpPredicate(comparison) > LLVMIntNE) {
        const LLVMIntPredicate is = LLVMGetICmpPredicate(comparison);
        is_greater = is == LLVMIntUGT || is == LLVMIntUGE || is == LLVMIntSGT || is == LLVMIntSGE;
        *is_signed = is >= LLVMIntSGT;
    } else if (opcode_of(comparison) == LLVMFCmp &&
               LLVMGetFCmpPredicate(comparison) >= LLVMRealOGT &&
               LLVMGetFCmpPredicate(comparison) <= LLVMRealOLE) {
        is_greater = LLVMGetFCmpPredicate(comparison) <= LLVMRealOGE;
    } else {
        return NOT_A_REDUCTION;
    }
    for (unsigned left = 1; left <= 2; left++)
        if (operand(comparison, 0) == operand(select, left) &&
            operand(comparison, 1) == operand(select, 3 - left))
            return is_greater == (left == 1) ? ROOTBALL_REDUCE_MAX : ROOTBALL_REDUCE_MIN;
    return NOT_A_REDUCTION;
}

static int operation_of_call(LLVMValueRef call, LLVMValueRef value, bool *is_signed)
{
    const char *name = callee_of(call);
    const char *stem =
        starts_with(name, "llvm.") ? copy_text(name + 5, strcspn(name + 5, ".")) : name;
    *is_signed = *stem == 's';
    if (equal(stem, "fmuladd"))
        return operand(call, 2) == value ? ROOTBALL_REDUCE_ADD : NOT_A_REDUCTION;
    if (is_one_of(stem, "maxnum smax umax fmax fmaxf"))
        return ROOTBALL_REDUCE_MAX;
    return is_one_of(stem, "minnum smin umin fmin fminf") ? ROOTBALL_REDUCE_MIN : NOT_A_REDUCTION;
}

static bool is_narrower(LLVMValueRef value, LLVMValueRef phi)
{
    if (is_integer(value) && is_integer(phi))
        return LLVMGetIntTypeWidth(LLVMTypeOf(value)) < LLVMGetIntTypeWidth(LLVMTypeOf(phi));
    return LLVMGetTypeKind(LLVMTypeOf(value)) < LLVMGetTypeKind(LLVMTypeOf(phi));
}

/* What `user` does to `value`, a link of the chain of `phi`. */
static int operation_of(LLVMValueRef user, LLVMValueRef value, LLVMValueRef phi, bool *is_signed)
{
    switch (opcode_of(user)) {
    case LLVMSub:
    case LLVMFSub:
        return operand(user, 0) == value ? ROOTBALL_REDUCE_ADD : NOT_A_REDUCTION;
    case LLVMAdd:
    case LLVMFAdd:
        return ROOTBALL_REDUCE_ADD;
    case LLVMMul:
    case LLVMFMul:
        return ROOTBALL_REDUCE_MULTIPLY;
    case LLVMAnd:
        return ROOTBALL_REDUCE_BIT_AND;
    case LLVMOr:
        return ROOTBALL_REDUCE_BIT_OR;
    case LLVMXor:
        return ROOTBALL_REDUCE_BIT_XOR;
    case LLVMCall:
        return operation_of_call(user, value, is_signed);
    case LLVMSExt:
    case LLVMZExt:
    case LLVMFPExt:
    case LLVMTrunc:
    case LLVMFPTrunc:
        return is_narrower(user, phi) ? NOT_A_REDUCTION : NO_OPERATION;
    case LLVMICmp:
    case LLVMFCmp: {
        const value_list users = users_of(user);
        return users.count == 1 && opcode_of(users.items[0]) == LLVMSelect
                   ? extreme_chosen_by(users.items[0], is_signed)
                   : NOT_A_REDUCTION;
    }
    default:
        return is_merge(user, value) ? NO_OPERATION : NOT_A_REDUCTION;
    }
}

static unsigned operands_in(const value_list *chain, LLVMValueRef link)
{
    unsigned count = 0;
    for (unsigned i = 0; i < operand_count(link); i++)
        count += has_value(chain, operand(link, i));
    return count;
}

/* A merge joins links alone, as `if (..) sum = 0` would not, and an operation takes just one. */
static bool is_sound_link(const value_list *chain, LLVMValueRef link, int operation)
{
    const bool is_extreme = operation == ROOTBALL_REDUCE_MAX || operation == ROOTBALL_REDUCE_MIN;
    if (opcode_of(link) == LLVMPHI)
        return operands_in(chain, link) == operand_count(link);
    if (opcode_of(link) == LLVMSelect)
        return operands_in(chain, link) == 2;
    return operands_in(chain, link) == 1 && !(is_extreme && is_cast(link) && is_integer(link));
}

static bool is_reduction(const struct flow *flow, const struct loop *loop, struct carried *carried)
{
    value_list chain = {0};
    APPEND(chain, carried->phi);
    carried->operation = NO_OPERATION;
    for (size_t i = 0; i < chain.count; i++) {
        /* Its one user is the select that operation_of has looked at. */
        if (LLVMIsACmpInst(chain.items[i]))
            continue;
        const value_list users = users_of(chain.items[i]);
        EACH (user, users) {
            const struct block *block = block_of(flow, *user);
            if (!is_in_body(loop, block) || *user == carried->phi || only_feeds_markers(*user) ||
                is_hoisted_copy(*user) || (is_pure(*user) && !LLVMGetFirstUse(*user)))
                continue;
            bool is_signed = carried->is_signed;
            const int operation = operation_of(*user, chain.items[i], carried->phi, &is_signed);
            if (operation == NOT_A_REDUCTION || (block == loop->header && LLVMIsAPHINode(*user)))
                return false;
            if (operation != NO_OPERATION && carried->operation != NO_OPERATION &&
                (operation != carried->operation || is_signed != carried->is_signed))
                return false;
            if (operation != NO_OPERATION)
                *carried = (struct carried){carried->phi, operation, .is_signed = is_signed};
            add_value_once(&chain, *user);
        }
    }
    for (size_t i = 1; i < chain.count; i++)
        if (!is_sound_link(&chain, chain.items[i], carried->operation))
            return false;
    return carried->operation != NO_OPERATION && has_value(&chain, next_value(loop, carried->phi));
}

bool only_add_to_element(const value_list *accesses)
{
    value_list chain = {0};
    EACH (access, *accesses)
        if (opcode_of(*access) == LLVMLoad)
            APPEND(chain, *access);
    const size_t loads = chain.count;
    for (size_t i = 0; i < chain.count; i++) {
        const value_list users = users_of(chain.items[i]);
        EACH (user, users) {
            if (has_value(accesses, *user))
                continue;
            const int operation = operation_of(*user, chain.items[i], chain.items[0], &(bool){0});
            if (operation != ROOTBALL_REDUCE_ADD && !(operation == NO_OPERATION && is_cast(*user)))
                return false;
            add_value_once(&chain, *user);
        }
    }
    bool is_sum =
        chain.count > loads && LLVMGetTypeKind(LLVMTypeOf(chain.items[0])) != LLVMVectorTypeKind;
    for (size_t i = loads; i < chain.count; i++)
        is_sum &= operands_in(&chain, chain.items[i]) == 1;
    EACH (access, *accesses)
        is_sum &= opcode_of(*access) == LLVMLoad || has_value(&chain, operand(*access, 0));
    return is_sum;
}

/* ---- && and || ---- */

/* The chain of `all = all && ..`, whose every link is `settled` (false) if the phi is. */
struct logic {
    const struct flow *flow;
    const struct loop *loop;
    bool settled;
    value_list chain, joins; /* those phis of the chain that follow a branch on it */
    value_list guarded;
};

static bool is_settled(const struct logic *logic, LLVMValueRef value)
{
    return LLVMIsAConstantInt(value) && LLVMConstIntGetZExtValue(value) == logic->settled;
}

/* Its loads apart, which are looked at later. */
static bool is_harmless(LLVMValueRef instruction)
{
    int64_t divisor = 0;
    switch (opcode_of(instruction)) {
    case LLVMPHI:
    case LLVMBr:
        return true;
    case LLVMSDiv:
    case LLVMUDiv:
    case LLVMSRem:
    case LLVMURem:
        return constant_of(operand(instruction, 1), &divisor) && divisor > 0;
    case LLVMCall:
        return !effects_of_call(instruction) && LLVMIsAFunction(LLVMGetCalledValue(instruction)) &&
               LLVMIsDeclaration(LLVMGetCalledValue(instruction));
    default:
        return is_pure(instruction);
    }
}

/* Whether the blocks up to `join` only compute, so that running them needlessly does no harm. */
static bool only_computes(struct logic *logic, const struct block *block, const struct block *join,
                          const struct block *start)
{
    if (block == join)
        return true;
    bool only = block->body_of == start->body_of && block->order < join->order &&
                block->order > start->order && dominates(start, block);
    EACH_INSTRUCTION (each, block->ir) {
        only &= is_harmless(each);
        if (opcode_of(each) == LLVMLoad)
            add_value_once(&logic->guarded, each);
    }
    EACH (successor, block->successors)
        only = only && (*successor)->order > block->order &&
               only_computes(logic, *successor, join, start);
    return only;
}

/* The one phi that takes the result of a short circuit, or null. No edge is critical. */
static LLVMValueRef join_after(struct logic *logic, LLVMValueRef branch)
{
    const struct block *start = block_of(logic->flow, branch);
    LLVMBasicBlockRef skip = LLVMGetSuccessor(branch, !logic->settled);
    LLVMValueRef jump = LLVMGetFirstInstruction(skip);
    if (opcode_of(jump) != LLVMBr || LLVMIsConditional(jump))
        return NULL;
    LLVMValueRef phi = LLVMGetFirstInstruction(LLVMGetSuccessor(jump, 0));
    if (!LLVMIsAPHINode(phi) || LLVMIsAPHINode(LLVMGetNextInstruction(phi)) || bits_of(phi) != 1)
        return NULL;
    const struct block *rest =
        table_get(&logic->flow->by_ir, LLVMGetSuccessor(branch, logic->settled));
    bool is_circuit = only_computes(logic, rest, block_of(logic->flow, phi), start);
    for (unsigned i = 0; i < operand_count(phi); i++)
        is_circuit &= is_settled(logic, operand(phi, i)) ||
                      dominates(rest, table_get(&logic->flow->by_ir, LLVMGetIncomingBlock(phi, i)));
    return is_circuit ? phi : NULL;
}

static bool is_logical_link(const struct logic *logic, LLVMValueRef link)
{
    bool is_merge = true;
    switch (opcode_of(link)) {
    case LLVMZExt:
        return true;
    case LLVMSExt:
        return bits_of(operand(link, 0)) > 1;
    case LLVMTrunc:
        return bits_of(link) == 1;
    case LLVMICmp:
        return LLVMGetICmpPredicate(link) == LLVMIntNE && LLVMIsNull(operand(link, 1));
    case LLVMAnd:
    case LLVMOr:
        return bits_of(link) == 1 && logic->settled == (opcode_of(link) == LLVMOr);
    case LLVMSelect:
        if (has_value(&logic->chain, operand(link, 0)))
            return bits_of(link) == 1 && is_settled(logic, operand(link, 2 - logic->settled));
        /* fall through */
    case LLVMPHI:
        for (unsigned i = !LLVMIsAPHINode(link); i < operand_count(link); i++)
            is_merge &=
                has_value(&logic->chain, operand(link, i)) || is_settled(logic, operand(link, i));
        return is_merge || has_value(&logic->joins, link);
    default:
        return false;
    }
}

static bool is_logical(struct logic *logic, LLVMValueRef phi)
{
    bool is_tested = false;
    APPEND(logic->chain, phi);
    for (size_t i = 0; i < logic->chain.count; i++) {
        const value_list users = users_of(logic->chain.items[i]);
        EACH (user, users) {
            if (!is_in_body(logic->loop, block_of(logic->flow, *user)) || *user == phi ||
                only_feeds_markers(*user))
                continue;
            LLVMValueRef link = opcode_of(*user) == LLVMBr ? join_after(logic, *user) : *user;
            if (!link || block_of(logic->flow, link) == logic->loop->header)
                return false;
            if (link != *user)
                APPEND(logic->joins, link);
            is_tested |= bits_of(link) == 1;
            add_value_once(&logic->chain, link);
        }
    }
    for (size_t i = 1; i < logic->chain.count; i++)
        if (!is_logical_link(logic, logic->chain.items[i]))
            return false;
    return is_tested && has_value(&logic->chain, next_value(logic->loop, phi));
}

static bool is_logical_reduction(const struct flow *flow, const struct loop *loop,
                                 struct carried *carried)
{
    for (int settled = 0; settled < 2 && is_integer(carried->phi); settled++) {
        struct logic logic = {flow, loop, .settled = settled};
        if (!is_logical(&logic, carried->phi))
            continue;
        *carried =
            (struct carried){carried->phi, settled ? ROOTBALL_REDUCE_OR : ROOTBALL_REDUCE_AND,
                             .is_found_logical = true, .guarded = logic.guarded};
        return true;
    }
    return false;
}

/* ---- Last values ---- */

/* The phi, and the merges that may still hold its value. `is_read` says whether the loop uses any.
 */
static value_list merges_of(const struct flow *flow, const struct loop *loop, LLVMValueRef phi,
                            bool *is_read)
{
    value_list merges = {0};
    APPEND(merges, phi);
    *is_read = false;
    for (size_t i = 0; i < merges.count; i++) {
        const value_list users = users_of(merges.items[i]);
        EACH (user, users) {
            const struct block *block = block_of(flow, *user);
            if (!is_in_body(loop, block) || *user == phi || only_feeds_markers(*user))
                continue;
            if (is_merge(*user, merges.items[i]) && block != loop->header)
                add_value_once(&merges, *user);
            else
                *is_read = true;
        }
    }
    return merges;
}

/* `if (a) t = ..; if (a) use(t);` looks as if it could use an earlier iteration's t. It cannot be
 * so meant if nothing reads t before it may have been set, and no new t is made from an old one. */
static bool is_temporary(const struct flow *flow, const struct loop *loop, const value_list *merges)
{
    LLVMValueRef phi = merges->items[0];
    value_list made = {0};
    struct table seen = {0};
    EACH (merge, *merges)
        APPEND(made, *merge);
    for (size_t i = 0; i < made.count; i++) {
        const value_list users = users_of(made.items[i]);
        EACH (user, users) {
            if (!is_in_body(loop, block_of(flow, *user)) || only_feeds_markers(*user))
                continue;
            const bool is_merged = has_value(merges, *user);
            if (is_merged ? i >= merges->count : i == 0)
                return false;
            if (!is_merged && !table_get(&seen, *user)) {
                table_put(&seen, *user, phi);
                APPEND(made, *user);
            }
        }
    }
    return true;
}

static bool is_last_value(const struct flow *flow, const struct loop *loop, LLVMValueRef phi,
                          bool is_promised)
{
    bool is_read;
    const value_list merges = merges_of(flow, loop, phi, &is_read);
    return !is_read || (is_promised && is_temporary(flow, loop, &merges));
}

static bool is_used_after(const struct flow *flow, const struct loop *loop, LLVMValueRef phi)
{
    const value_list users = users_after(flow, loop, phi);
    EACH (user, users)
        if (!only_feeds_markers(*user))
            return true;
    return false;
}

static const char *describe_variable(LLVMValueRef phi)
{
    return *source_name(phi) ? format("'%s'", source_name(phi)) : "a variable";
}

/* The parts of a complex product come as neighbours, and are kept or dropped together. */
static const char *keep_declared(const struct flow *flow, const struct loop *loop,
                                 const carried_list *declared, carried_list *carried)
{
    for (size_t i = 0; i < declared->count; i++) {
        const struct carried *own = &declared->items[i];
        const bool is_pair =
            own->operation == ROOTBALL_REDUCE_PRODUCT_REAL && i + 1 < declared->count &&
            own[1].operation == ROOTBALL_REDUCE_PRODUCT_IMAGINARY && own[1].phi != own->phi;
        if (!is_pair && own->operation >= ROOTBALL_REDUCE_PRODUCT_REAL)
            return format("the parts of the complex product %s are not kept apart",
                          describe_variable(own->phi));
        bool is_new = true;
        EACH (kept, *carried)
            is_new &= kept->phi != own->phi;
        if (is_new && (is_pair || is_used_after(flow, loop, own->phi)))
            APPEND(*carried, *own);
        if (is_new && is_pair)
            APPEND(*carried, own[1]);
        i += is_pair;
    }
    return NULL;
}

/* Whether a comparison that fails, as all do with a NaN, makes it take the new number. */
static bool takes_nan(const struct flow *flow, const struct loop *loop, LLVMValueRef phi)
{
    value_list chain = {0};
    APPEND(chain, phi);
    for (size_t i = 0; i < chain.count; i++) {
        const value_list users = users_of(chain.items[i]);
        EACH (user, users)
            if (is_in_body(loop, block_of(flow, *user)) &&
                (is_merge(*user, chain.items[i]) || is_cast(*user)))
                add_value_once(&chain, *user);
    }
    EACH (link, chain)
        if (opcode_of(*link) == LLVMSelect && LLVMIsAFCmpInst(operand(*link, 0)) &&
            !has_value(&chain, operand(*link, 2)))
            return true;
    return false;
}

const char *find_carried(const struct flow *flow, const struct loop *loop, bool is_promised,
                         bool is_per_gang, carried_list *carried)
{
    carried_list declared = {0};
    add_declared(flow, loop, &declared);
    EACH_PHI (phi, loop->header->ir) {
        const struct induction *induction = induction_of(loop, phi);
        struct carried found = {phi, .operation = LAST_VALUE};
        bool is_known = induction && induction->is_tested;
        EACH (each, declared)
            is_known |= each->phi == phi;
        if (is_known)
            continue;
        if (!is_reduction(flow, loop, &found) && !is_logical_reduction(flow, loop, &found)) {
            if (induction && !is_per_gang)
                continue;
            if (!is_last_value(flow, loop, phi, is_promised))
                return format("%s carries a value from one iteration to the next",
                              describe_variable(phi));
            found = (struct carried){phi, .operation = LAST_VALUE};
        }
        if (is_used_after(flow, loop, phi) || found.guarded.count)
            APPEND(*carried, found);
    }
    const char *obstacle = keep_declared(flow, loop, &declared, carried);
    EACH (each, *carried)
        each->takes_nan =
            (each->operation == ROOTBALL_REDUCE_MAX || each->operation == ROOTBALL_REDUCE_MIN) &&
            !is_integer(each->phi) && takes_nan(flow, loop, each->phi);
    return obstacle;
}

/* Repeats the merges on stamps. One in an inner loop's header is then a last value of that loop. */
void add_stamp(const struct flow *flow, const struct loop *loop, LLVMValueRef counter,
               struct carried *carried)
{
    bool is_read;
    const value_list merges = merges_of(flow, loop, carried->phi, &is_read);
    LLVMTypeRef type = LLVMTypeOf(counter);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilderBefore(builder, first_after_phis(loop->header->ir));
    LLVMValueRef now = LLVMBuildAdd(builder, counter, LLVMConstInt(type, 1, false), "");
    struct table stamps = {0};
    EACH (merge, merges) {
        LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, *merge);
        table_put(&stamps, *merge,
                  LLVMIsAPHINode(*merge)
                      ? LLVMBuildPhi(builder, type, "")
                      : LLVMBuildSelect(builder, operand(*merge, 0), now, now, ""));
    }
    EACH (merge, merges) {
        LLVMValueRef stamp = table_get(&stamps, *merge);
        for (unsigned i = !LLVMIsAPHINode(*merge); i < operand_count(*merge); i++) {
            LLVMValueRef from = table_get(&stamps, operand(*merge, i));
            LLVMBasicBlockRef block =
                LLVMIsAPHINode(*merge) ? LLVMGetIncomingBlock(*merge, i) : NULL;
            if (block == loop->preheader->ir)
                from = LLVMConstNull(type);
            from = from ? from : now;
            if (block)
                LLVMAddIncoming(stamp, &from, &block, 1);
            else
                LLVMSetOperand(stamp, i, from);
        }
    }
    carried->stamp = table_get(&stamps, carried->phi);
    LLVMDisposeBuilder(builder);
}

LLVMValueRef reduction_passed_to(const struct flow *flow, const struct loop *outer,
                                 LLVMValueRef phi, const struct loop *inner)
{
    value_list chain = {0};
    LLVMValueRef taker = NULL;
    APPEND(chain, phi);
    for (size_t i = 0; i < chain.count; i++) {
        const value_list users = users_of(chain.items[i]);
        EACH (user, users) {
            const struct block *block = block_of(flow, *user);
            if (!is_in_body(outer, block) || only_feeds_markers(*user) ||
                (chain.items[i] == taker && is_in_body(inner, block)))
                continue;
            if (!LLVMIsAPHINode(*user) || (block == outer->header && *user != phi) ||
                (is_in_body(inner, block) && (block != inner->header || (taker && taker != *user))))
                return NULL;
            if (block == inner->header)
                taker = *user;
            add_value_once(&chain, *user);
        }
    }
    return taker && has_value(&chain, next_value(outer, phi)) ? taker : NULL;
}
