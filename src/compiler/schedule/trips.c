/* Works on the loop as the user wrote it, with its test at the top. So iterators, pointers and
 * range-for need no cases of their own: after inlining, each is a phi that is compared and stepped.
 */
#include "compiler/schedule/trips.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

struct counter {
    const struct flow *flow;
    struct loop *loop;
    LLVMTargetDataRef layout;
    LLVMBuilderRef builder; /* at the end of the preheader */
    LLVMTypeRef wide;
    struct table hoisted, varying;
};

static unsigned copy_kind(LLVMValueRef value)
{
    static const char name[] = "rootball.hoisted";
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(value)), name, sizeof name - 1);
}

bool is_hoisted_copy(LLVMValueRef instruction)
{
    return LLVMGetMetadata(instruction, copy_kind(instruction)) != NULL;
}

const struct induction *induction_of(const struct loop *loop, LLVMValueRef phi)
{
    EACH (induction, loop->trips->inductions)
        if (induction->phi == phi)
            return induction;
    return NULL;
}

static bool is_inside(const struct counter *counter, LLVMValueRef value)
{
    return is_in_body(counter->loop, block_of(counter->flow, value));
}

static bool varies(struct counter *counter, LLVMValueRef value)
{
    if (!is_inside(counter, value))
        return false;
    const void *known = table_get(&counter->varying, value);
    if (known)
        return known == value;
    bool result = !is_pure(value);
    for (unsigned i = 0; !result && i < operand_count(value); i++)
        result = varies(counter, operand(value, i));
    table_put(&counter->varying, value, result ? (const void *)value : counter);
    return result;
}

/* The value in the first iteration, computed before the loop. */
static LLVMValueRef hoist(struct counter *counter, LLVMValueRef value)
{
    if (!is_inside(counter, value))
        return value;
    if (LLVMIsAPHINode(value))
        return initial_value(counter->loop, value);
    LLVMValueRef copy = table_get(&counter->hoisted, value);
    if (copy)
        return copy;
    if (opcode_of(value) == LLVMLoad || opcode_of(value) == LLVMCall)
        APPEND(counter->loop->trips->reads, value);
    copy = LLVMInstructionClone(value);
    for (unsigned i = 0; i < operand_count(value); i++)
        LLVMSetOperand(copy, i, hoist(counter, operand(value, i)));
    LLVMContextRef context = LLVMGetTypeContext(counter->wide);
    LLVMSetMetadata(copy, copy_kind(copy),
                    LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
    LLVMInsertIntoBuilder(counter->builder, copy);
    table_put(&counter->hoisted, value, copy);
    return copy;
}

static LLVMValueRef number(const struct counter *counter, int64_t value)
{
    return LLVMConstInt(counter->wide, (unsigned long long)value, true);
}

static LLVMValueRef widen(struct counter *counter, LLVMValueRef value, bool is_signed)
{
    value = hoist(counter, value);
    return is_pointer(value)
               ? LLVMBuildPtrToInt(counter->builder, value, counter->wide, "")
               : LLVMBuildIntCast2(counter->builder, value, counter->wide, is_signed, "");
}

/* If `value` is one varying operand, converted or with something fixed added, that operand. */
static LLVMValueRef stepped_operand(struct counter *counter, LLVMValueRef value)
{
    if (!is_inside(counter, value) || !(is_integer(value) || is_pointer(value)))
        return NULL;
    switch (opcode_of(value)) {
    case LLVMAdd:
        if (!varies(counter, operand(value, 0)))
            return operand(value, 1);
        /* fall through */
    case LLVMSub:
    case LLVMGetElementPtr:
        for (unsigned i = 1; i < operand_count(value); i++)
            if (varies(counter, operand(value, i)))
                return NULL;
        /* fall through */
    case LLVMSExt:
    case LLVMZExt:
    case LLVMTrunc:
    case LLVMPtrToInt:
        return operand(value, 0);
    default:
        return NULL;
    }
}

/* The phi of the header that `value` stays a fixed distance from, or null. */
static LLVMValueRef followed_phi(struct counter *counter, LLVMValueRef value)
{
    unsigned narrowest = 64;
    for (; value && !LLVMIsAPHINode(value); value = stepped_operand(counter, value))
        if ((is_integer(value) || is_pointer(value)) && bits_of(value) < narrowest)
            narrowest = bits_of(value);
    return value && block_of(counter->flow, value) == counter->loop->header &&
                   (is_integer(value) || is_pointer(value)) && narrowest >= bits_of(value)
               ? value
               : NULL;
}

static LLVMValueRef distance_from_phi(struct counter *counter, LLVMValueRef value)
{
    LLVMBuilderRef builder = counter->builder;
    if (LLVMIsAPHINode(value))
        return number(counter, 0);
    LLVMValueRef from = stepped_operand(counter, value);
    LLVMValueRef sum = distance_from_phi(counter, from);
    const LLVMOpcode opcode = opcode_of(value);
    if (opcode == LLVMAdd || opcode == LLVMSub)
        return LLVMBuildBinOp(builder, opcode, sum,
                              widen(counter, operand(value, operand(value, 0) == from), true), "");
    if (opcode != LLVMGetElementPtr)
        return sum;
    const struct offset offset = offset_of(value, counter->layout);
    EACH (each, offset.indices)
        sum = LLVMBuildAdd(builder, sum,
                           LLVMBuildMul(builder, widen(counter, each->index, true),
                                        number(counter, each->scale), ""),
                           "");
    return LLVMBuildAdd(builder, sum, number(counter, offset.constant), "");
}

static void find_induction(struct counter *counter, LLVMValueRef phi)
{
    LLVMValueRef next = next_value(counter->loop, phi);
    if (followed_phi(counter, next) != phi)
        return;
    LLVMValueRef step = distance_from_phi(counter, next);
    /* An instruction of its own is kept up to date when its operand is replaced. */
    if (!LLVMIsConstant(step))
        step = LLVMBuildFreeze(counter->builder, step, "step");
    APPEND(counter->loop->trips->inductions, (struct induction){phi, step, false});
}

/* The loop goes on while `moving` is on one side of `bound`, or is not yet equal to it. */
struct test {
    LLVMValueRef moving, bound;
    int direction; /* 1 if it must rise to end the loop, -1 if it must fall, 0 for != */
    bool is_inclusive, is_signed;
    bool may_never_fail; /* since another test ends the loop first */
};

static bool read_test(struct counter *counter, LLVMValueRef comparison, bool goes_on_if,
                      struct test *test)
{
    const LLVMIntPredicate is = LLVMGetICmpPredicate(comparison);
    const bool is_swapped = !varies(counter, operand(comparison, 0));
    const bool is_less =
        is == LLVMIntULT || is == LLVMIntULE || is == LLVMIntSLT || is == LLVMIntSLE;
    const bool or_equal =
        is == LLVMIntULE || is == LLVMIntUGE || is == LLVMIntSLE || is == LLVMIntSGE;
    *test = (struct test){operand(comparison, is_swapped),
                          operand(comparison, !is_swapped),
                          (is_less == goes_on_if) != is_swapped ? 1 : -1,
                          or_equal == goes_on_if,
                          is >= LLVMIntSGT,
                          test->may_never_fail};
    if (is == LLVMIntEQ || is == LLVMIntNE) {
        test->direction = 0;
        test->is_inclusive = false;
        if ((is == LLVMIntNE) != goes_on_if)
            return false;
    }
    return !varies(counter, test->bound);
}

/* As for `i < n * 0.5`, which becomes a test of the integer itself. */
static bool read_real_test(struct counter *counter, LLVMValueRef comparison, bool goes_on_if,
                           struct test *test)
{
    /* A predicate is a mask of the outcomes for which it holds. */
    enum { EQUAL = LLVMRealOEQ, GREATER = LLVMRealOGT, LESS = LLVMRealOLT };
    const unsigned is = LLVMGetFCmpPredicate(comparison) ^ (goes_on_if ? 0 : LLVMRealPredicateTrue);
    const bool is_swapped = !varies(counter, operand(comparison, 0));
    LLVMValueRef converted = operand(comparison, is_swapped),
                 bound = operand(comparison, !is_swapped);
    const LLVMTypeKind kind = LLVMGetTypeKind(LLVMTypeOf(bound));
    if (((is | EQUAL) != (LESS | EQUAL) && (is | EQUAL) != (GREATER | EQUAL)) ||
        varies(counter, bound) ||
        (opcode_of(converted) != LLVMSIToFP && opcode_of(converted) != LLVMUIToFP) ||
        (kind != LLVMFloatTypeKind && kind != LLVMDoubleTypeKind))
        return false;
    const bool rises = (bool)(is & LESS) != is_swapped;
    LLVMContextRef context = LLVMGetTypeContext(counter->wide);
    LLVMValueRef finder = LLVMGetNamedFunction(LLVMGetGlobalParent(counter->flow->function),
                                               "rootball_team_first_past");
    LLVMValueRef arguments[] = {
        LLVMBuildFPCast(counter->builder, hoist(counter, bound), LLVMDoubleTypeInContext(context),
                        ""),
        LLVMConstInt(LLVMInt1TypeInContext(context), (bool)(is & EQUAL) == rises, false),
        LLVMConstInt(LLVMInt1TypeInContext(context), kind == LLVMFloatTypeKind, false)};
    LLVMValueRef past = LLVMBuildCall2(counter->builder, LLVMGlobalGetValueType(finder), finder,
                                       arguments, COUNT_OF(arguments), "");
    LLVMInstructionSetDebugLoc(past, LLVMInstructionGetDebugLoc(counter->loop->enter));
    *test = (struct test){
        operand(converted, 0), past, rises ? 1 : -1, !rises, opcode_of(converted) == LLVMSIToFP,
        test->may_never_fail};
    return true;
}

static LLVMValueRef trips_for(struct counter *counter, struct test test, LLVMValueRef step)
{
    LLVMBuilderRef builder = counter->builder;
    LLVMValueRef zero = number(counter, 0), one = number(counter, 1);
    LLVMValueRef from = widen(counter, test.moving, test.is_signed);
    LLVMValueRef to = widen(counter, test.bound, test.is_signed);
    LLVMValueRef rises = test.direction ? LLVMBuildICmp(builder, LLVMIntSGT,
                                                        number(counter, test.direction), zero, "")
                                        : LLVMBuildICmp(builder, LLVMIntSGT, step, zero, "");
    LLVMValueRef distance = LLVMBuildSelect(builder, rises, LLVMBuildSub(builder, to, from, ""),
                                            LLVMBuildSub(builder, from, to, ""), "");
    if (!test.direction && bits_of(test.moving) < 64)
        distance =
            LLVMBuildZExt(builder, LLVMBuildTrunc(builder, distance, LLVMTypeOf(test.moving), ""),
                          counter->wide, "");
    if (test.may_never_fail && bits_of(test.moving) == 64) {
        LLVMValueRef endless = number(counter, INT64_C(1) << 61);
        distance =
            LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntULT, distance, endless, ""),
                            distance, endless, "");
    }
    LLVMValueRef stride =
        LLVMBuildSelect(builder, rises, step, LLVMBuildNeg(builder, step, ""), "");
    stride = LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSGT, stride, zero, ""), stride,
                             one, "");
    LLVMValueRef rounding = test.is_inclusive ? stride : LLVMBuildSub(builder, stride, one, "");
    return LLVMBuildSDiv(builder, LLVMBuildAdd(builder, distance, rounding, ""), stride, "");
}

/* `for (size_t i = n - 1; i < n; i--)` runs down to zero. */
static LLVMValueRef unless_falling(struct counter *counter, struct test test, LLVMValueRef step,
                                   LLVMValueRef rising)
{
    LLVMBuilderRef builder = counter->builder;
    LLVMValueRef falls = LLVMBuildICmp(builder, LLVMIntSLT, step, number(counter, 0), "");
    LLVMValueRef stride =
        LLVMBuildSelect(builder, falls, LLVMBuildNeg(builder, step, ""), number(counter, 1), "");
    LLVMValueRef steps = LLVMBuildSDiv(builder, widen(counter, test.moving, false), stride, "");
    return LLVMBuildSelect(builder, falls, LLVMBuildAdd(builder, steps, number(counter, 1), ""),
                           rising, "");
}

static LLVMValueRef count_by(struct counter *counter, LLVMValueRef condition, bool goes_on_if,
                             bool is_part)
{
    LLVMBuilderRef builder = counter->builder;
    const bool is_conjunction =
        opcode_of(condition) == LLVMAnd ||
        (opcode_of(condition) == LLVMSelect && LLVMIsNull(operand(condition, 2)));
    if (is_conjunction && goes_on_if) {
        LLVMValueRef a = count_by(counter, operand(condition, 0), true, true);
        LLVMValueRef b = count_by(counter, operand(condition, 1), true, true);
        return a && b ? LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntSLT, a, b, ""), a, b,
                                        "")
                      : NULL;
    }
    struct test test = {.may_never_fail = is_part};
    if (!LLVMIsACmpInst(condition) || !(LLVMIsAICmpInst(condition) ? read_test : read_real_test)(
                                          counter, condition, goes_on_if, &test))
        return NULL;
    struct induction *induction =
        (struct induction *)induction_of(counter->loop, followed_phi(counter, test.moving));
    int64_t step = 0;
    if (!induction)
        return NULL;
    const bool ends_at_zero = test.direction > 0 && !test.is_signed && !is_part &&
                              is_integer(test.moving) && bits_of(induction->phi) >= 32 &&
                              bits_of(induction->phi) == bits_of(test.moving);
    /* One that steps away from its bound ends by wrapping round. */
    if (constant_of(induction->step, &step) &&
        (step == 0 || (step * test.direction < 0 && !ends_at_zero)))
        return NULL;
    /* A part of a condition may step over its bound, wrap round, or have a step that never ends it.
     */
    if (is_part &&
        (step == 0 || bits_of(induction->phi) < 32 || (!test.direction && step != 1 && step != -1)))
        return NULL;
    induction->is_tested = true;
    LLVMValueRef trips = trips_for(counter, test, induction->step), zero = number(counter, 0);
    if (ends_at_zero && step <= 0)
        trips = unless_falling(counter, test, induction->step, trips);
    LLVMValueRef a = hoist(counter, operand(condition, 0)),
                 b = hoist(counter, operand(condition, 1));
    LLVMValueRef first = LLVMIsAICmpInst(condition)
                             ? LLVMBuildICmp(builder, LLVMGetICmpPredicate(condition), a, b, "")
                             : LLVMBuildFCmp(builder, LLVMGetFCmpPredicate(condition), a, b, "");
    return LLVMBuildSelect(builder, first, goes_on_if ? trips : zero, goes_on_if ? zero : trips,
                           "");
}

/* Afterwards, only the header's phis carry values that vary out of the loop. */
static void sink_header(struct counter *counter)
{
    const struct loop *loop = counter->loop;
    LLVMValueRef each = LLVMGetPreviousInstruction(LLVMGetBasicBlockTerminator(loop->header->ir));
    for (; each && !LLVMIsAPHINode(each); each = LLVMGetPreviousInstruction(each)) {
        const value_list users = users_after(counter->flow, loop, each);
        if (!users.count || !varies(counter, each))
            continue;
        LLVMValueRef copy = LLVMInstructionClone(each);
        LLVMPositionBuilderBefore(counter->builder, first_after_phis(loop->exit->ir));
        LLVMInsertIntoBuilder(counter->builder, copy);
        EACH (user, users)
            replace_operand(*user, each, copy);
    }
}

static bool only_tests(struct counter *counter)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(counter->loop->header->ir);
    for (LLVMValueRef each = first_after_phis(counter->loop->header->ir); each != branch;
         each = LLVMGetNextInstruction(each))
        if (!is_annotation(each) &&
            (!is_pure(each) || (opcode_of(each) == LLVMLoad && varies(counter, each))))
            return false;
    return opcode_of(branch) == LLVMBr;
}

void count_trips(const struct flow *flow, LLVMTargetDataRef layout)
{
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(flow->function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    EACH (each, flow->loops) {
        struct loop *loop = *each;
        struct counter counter = {flow, loop, layout, builder,
                                  .wide = LLVMInt64TypeInContext(context)};
        loop->trips = allocate(sizeof *loop->trips);
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(loop->preheader->ir));
        EACH_PHI (phi, loop->header->ir)
            find_induction(&counter, phi);
        loop->trips->step_reads = loop->trips->reads.count;
        if (!loop->exit || !loop->enter || !only_tests(&counter))
            continue;
        LLVMValueRef branch = LLVMGetBasicBlockTerminator(loop->header->ir);
        LLVMValueRef count = count_by(&counter, LLVMGetCondition(branch),
                                      LLVMGetSuccessor(branch, 0) != loop->exit->ir, false);
        loop->trips->count = count;
        if (count)
            sink_header(&counter);
    }
    LLVMDisposeBuilder(builder);
}
