/* Libraries such as Eigen use the host's vector instructions. clang turns most of those into plain
 * vector code, which a GPU runs lane by lane. These are the common ones that it leaves as x86's,
 * and the empty assembly with which such libraries hide a value from the optimiser. */
#include "compiler/codegen/codegen.h"

#include <string.h>

static LLVMValueRef lane_number(unsigned lane)
{
    return LLVMConstInt(LLVMInt32Type(), lane, false);
}

static LLVMValueRef call_generic(LLVMBuilderRef builder, const char *name, LLVMValueRef operand)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        module, LLVMLookupIntrinsicID(name, strlen(name)), (LLVMTypeRef[]){LLVMTypeOf(operand)}, 1);
    return emit_call(builder, function, &operand);
}

/* As on x86, the second operand wins against a NaN. */
static LLVMValueRef extreme(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b, bool is_max)
{
    return LLVMBuildSelect(
        builder, LLVMBuildFCmp(builder, is_max ? LLVMRealOGT : LLVMRealOLT, a, b, ""), a, b, "");
}

/* Each 128 bits of the result have the pairs of those of `a`, then the pairs of those of `b`. */
static LLVMValueRef horizontal(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b, bool is_sum)
{
    enum { MOST_LANES = 8 };
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(a));
    unsigned group = LLVMGetElementType(LLVMTypeOf(a)) == LLVMDoubleType() ? 2 : 4;
    LLVMValueRef halves[2];
    for (unsigned half = 0; half < 2; half++) {
        LLVMValueRef picks[MOST_LANES];
        for (unsigned lane = 0; lane < lanes; lane++) {
            unsigned within = 2 * (lane % group);
            picks[lane] =
                lane_number(within / group * lanes + lane / group * group + within % group + half);
        }
        halves[half] = LLVMBuildShuffleVector(builder, a, b, LLVMConstVector(picks, lanes), "");
    }
    return LLVMBuildBinOp(builder, is_sum ? LLVMFAdd : LLVMFSub, halves[0], halves[1], "");
}

static LLVMValueRef add_and_subtract(LLVMBuilderRef builder, LLVMValueRef a, LLVMValueRef b)
{
    enum { MOST_LANES = 8 };
    unsigned lanes = LLVMGetVectorSize(LLVMTypeOf(a));
    LLVMValueRef picks[MOST_LANES];
    for (unsigned lane = 0; lane < lanes; lane++)
        picks[lane] = lane_number(lane + lane % 2 * lanes);
    return LLVMBuildShuffleVector(builder, LLVMBuildFSub(builder, a, b, ""),
                                  LLVMBuildFAdd(builder, a, b, ""), LLVMConstVector(picks, lanes),
                                  "");
}

static LLVMValueRef sign_bits(LLVMBuilderRef builder, LLVMValueRef vector)
{
    LLVMTypeRef element = LLVMGetElementType(LLVMTypeOf(vector));
    LLVMTypeRef bits = element == LLVMDoubleType()  ? LLVMInt64Type()
                       : element == LLVMFloatType() ? LLVMInt32Type()
                                                    : element;
    LLVMTypeRef type = LLVMVectorType(bits, LLVMGetVectorSize(LLVMTypeOf(vector)));
    return LLVMBuildICmp(builder, LLVMIntSLT, LLVMBuildBitCast(builder, vector, type, ""),
                         LLVMConstNull(type), "");
}

/* The predicates from 16 on differ only in which NaNs signal. */
static LLVMValueRef compare(LLVMBuilderRef builder, LLVMValueRef call)
{
    static const LLVMRealPredicate predicates[] = {
        LLVMRealOEQ, LLVMRealOLT, LLVMRealOLE, LLVMRealUNO,
        LLVMRealUNE, LLVMRealUGE, LLVMRealUGT, LLVMRealORD,
        LLVMRealUEQ, LLVMRealULT, LLVMRealULE, LLVMRealPredicateFalse,
        LLVMRealONE, LLVMRealOGE, LLVMRealOGT, LLVMRealPredicateTrue};
    size_t which = LLVMConstIntGetZExtValue(LLVMGetOperand(call, 2)) % COUNT_OF(predicates);
    LLVMTypeRef type = LLVMTypeOf(call);
    LLVMTypeRef bits = LLVMVectorType(
        LLVMGetElementType(type) == LLVMDoubleType() ? LLVMInt64Type() : LLVMInt32Type(),
        LLVMGetVectorSize(type));
    LLVMValueRef holds = LLVMBuildFCmp(builder, predicates[which], LLVMGetOperand(call, 0),
                                       LLVMGetOperand(call, 1), "");
    return LLVMBuildBitCast(builder, LLVMBuildSExt(builder, holds, bits, ""), type, "");
}

static LLVMValueRef splat(LLVMTypeRef type, LLVMValueRef element)
{
    unsigned lanes = LLVMGetVectorSize(type);
    LLVMValueRef *elements = allocate(lanes * sizeof(LLVMValueRef));
    for (unsigned lane = 0; lane < lanes; lane++)
        elements[lane] = element;
    return LLVMConstVector(elements, lanes);
}

static LLVMValueRef reciprocal(LLVMBuilderRef builder, LLVMValueRef vector)
{
    LLVMTypeRef type = LLVMTypeOf(vector);
    return LLVMBuildFDiv(builder, splat(type, LLVMConstReal(LLVMGetElementType(type), 1)), vector,
                         "");
}

/* On x86 a shift by the width or more gives all zeros, or all signs. */
static LLVMValueRef shift(LLVMBuilderRef builder, LLVMValueRef vector, LLVMValueRef count,
                          LLVMOpcode opcode)
{
    LLVMTypeRef type = LLVMTypeOf(vector), element = LLVMGetElementType(type);
    LLVMValueRef most = LLVMConstInt(LLVMTypeOf(count), LLVMGetIntTypeWidth(element) - 1, false);
    LLVMValueRef is_over = LLVMBuildICmp(builder, LLVMIntUGT, count, most, "");
    count = LLVMBuildIntCast2(builder, LLVMBuildSelect(builder, is_over, most, count, ""), element,
                              false, "");
    LLVMValueRef counts =
        LLVMBuildInsertElement(builder, LLVMGetPoison(type), count, lane_number(0), "");
    counts = LLVMBuildShuffleVector(builder, counts, counts, splat(type, lane_number(0)), "");
    LLVMValueRef shifted = LLVMBuildBinOp(builder, opcode, vector, counts, "");
    return opcode == LLVMAShr ? shifted
                              : LLVMBuildSelect(builder, is_over, LLVMConstNull(type), shifted, "");
}

static LLVMValueRef rounded(LLVMBuilderRef builder, LLVMValueRef vector, LLVMValueRef mode)
{
    enum { DIRECTION = 3, CURRENT = 4 };
    static const char *const names[] = {"llvm.rint", "llvm.floor", "llvm.ceil", "llvm.trunc"};
    unsigned long long bits = LLVMConstIntGetZExtValue(mode);
    return call_generic(builder, names[bits & CURRENT ? 0 : bits & DIRECTION], vector);
}

/* Two doubles give the lower half of a vector of four. */
static LLVMValueRef widened(LLVMBuilderRef builder, LLVMValueRef vector, LLVMTypeRef type)
{
    if (LLVMTypeOf(vector) == type)
        return vector;
    LLVMValueRef picks[] = {lane_number(0), lane_number(1), lane_number(2), lane_number(3)};
    return LLVMBuildShuffleVector(builder, vector, LLVMConstNull(LLVMTypeOf(vector)),
                                  LLVMConstVector(picks, COUNT_OF(picks)), "");
}

static LLVMTypeRef with_lanes_of(LLVMValueRef vector, LLVMTypeRef element)
{
    return LLVMVectorType(element, LLVMGetVectorSize(LLVMTypeOf(vector)));
}

/* Out of range, x86 gives the least integer. */
static LLVMValueRef truncated(LLVMBuilderRef builder, LLVMValueRef vector)
{
    LLVMTypeRef from = LLVMTypeOf(vector), type = with_lanes_of(vector, LLVMInt32Type());
    LLVMValueRef fits =
        LLVMBuildFCmp(builder, LLVMRealOLT, call_generic(builder, "llvm.fabs", vector),
                      splat(from, LLVMConstReal(LLVMGetElementType(from), 0x1p31)), "");
    return LLVMBuildSelect(builder, fits, LLVMBuildFPToSI(builder, vector, type, ""),
                           splat(type, lane_number(UINT32_C(1) << 31)), "");
}

/* `name` is such as "max.pd", without the instruction set and the width. Null if it is not known.
 */
static LLVMValueRef expand(LLVMBuilderRef builder, LLVMValueRef call, const char *name)
{
    LLVMValueRef a = LLVMGetOperand(call, 0),
                 b = LLVMGetNumArgOperands(call) > 1 ? LLVMGetOperand(call, 1) : NULL;
    if (is_one_of(name, "max.ps max.pd min.ps min.pd"))
        return extreme(builder, a, b, starts_with(name, "max"));
    if (is_one_of(name, "max.ss max.sd min.ss min.sd"))
        return LLVMBuildInsertElement(
            builder, a,
            LLVMBuildExtractElement(builder, extreme(builder, a, b, starts_with(name, "max")),
                                    lane_number(0), ""),
            lane_number(0), "");
    if (is_one_of(name, "hadd.ps hadd.pd hsub.ps hsub.pd"))
        return horizontal(builder, a, b, starts_with(name, "hadd"));
    if (is_one_of(name, "addsub.ps addsub.pd"))
        return add_and_subtract(builder, a, b);
    if (is_one_of(name, "cmp.ps cmp.pd"))
        return compare(builder, call);
    if (is_one_of(name, "movmsk.ps movmsk.pd pmovmskb"))
        return LLVMBuildZExtOrBitCast(
            builder,
            LLVMBuildBitCast(builder, sign_bits(builder, a),
                             LLVMIntType(LLVMGetVectorSize(LLVMTypeOf(a))), ""),
            LLVMTypeOf(call), "");
    if (is_one_of(name, "blendvps blendvpd blendv.ps blendv.pd pblendvb"))
        return LLVMBuildSelect(builder, sign_bits(builder, LLVMGetOperand(call, 2)), b, a, "");
    if (is_one_of(name, "rcp.ps rsqrt.ps"))
        return reciprocal(builder,
                          equal(name, "rcp.ps") ? a : call_generic(builder, "llvm.sqrt", a));
    if (is_one_of(name, "round.ps round.pd"))
        return rounded(builder, a, b);
    if (is_one_of(name, "cvttps2dq cvttpd2dq cvtt.ps2dq cvtt.pd2dq"))
        return widened(builder, truncated(builder, a), LLVMTypeOf(call));
    if (is_one_of(name, "cvtps2dq cvtpd2dq cvt.ps2dq cvt.pd2dq"))
        return widened(builder, truncated(builder, call_generic(builder, "llvm.rint", a)),
                       LLVMTypeOf(call));
    if (is_one_of(name, "cvtpd2ps cvt.pd2.ps"))
        return widened(builder, LLVMBuildFPTrunc(builder, a, with_lanes_of(a, LLVMFloatType()), ""),
                       LLVMTypeOf(call));
    if (starts_with(name, "pslli.") || starts_with(name, "psrli.") || starts_with(name, "psrai."))
        return shift(builder, a, b,
                     starts_with(name, "psll")   ? LLVMShl
                     : starts_with(name, "psrl") ? LLVMLShr
                                                 : LLVMAShr);
    return NULL;
}

static void drop_empty_assembly(LLVMValueRef call)
{
    size_t length;
    unsigned count = LLVMGetNumArgOperands(call);
    LLVMGetInlineAsmAsmString(LLVMGetCalledValue(call), &length);
    bool is_void = LLVMGetTypeKind(LLVMTypeOf(call)) == LLVMVoidTypeKind;
    if (length || !count ||
        (!is_void && LLVMTypeOf(LLVMGetOperand(call, count - 1)) != LLVMTypeOf(call)))
        return;
    if (!is_void)
        LLVMReplaceAllUsesWith(call, LLVMGetOperand(call, count - 1));
    LLVMInstructionEraseFromParent(call);
}

void expand_host_instructions(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions) {
        value_list instructions = all_instructions(*function);
        EACH (instruction, instructions)
            if (LLVMIsACallInst(*instruction) && LLVMIsAInlineAsm(LLVMGetCalledValue(*instruction)))
                drop_empty_assembly(*instruction);
        const char *name = symbol_name(*function);
        if (!starts_with(name, "llvm.x86.sse") && !starts_with(name, "llvm.x86.avx.") &&
            !starts_with(name, "llvm.x86.avx2."))
            continue;
        name = strchr(name + strlen("llvm.x86."), '.') + 1;
        if (ends_with(name, ".256") || ends_with(name, ".128"))
            name = copy_text(name, strlen(name) - strlen(".256"));
        value_list calls = calls_to(*function);
        EACH (call, calls) {
            LLVMValueRef value = expand(builder_before(*call), *call, name);
            if (!value)
                break;
            LLVMReplaceAllUsesWith(*call, value);
            LLVMInstructionEraseFromParent(*call);
        }
    }
}
