/* Tells a GPU which memory a loaded pointer leads to. Otherwise each access through it must find
 * out whether that is the thread's, the block's or the global memory, and an atomic must wait for
 * the answer. It is the global memory unless the kernel has stored the address of a local. */
#include "compiler/codegen/codegen.h"

enum { GLOBAL_SPACE = 1 };

static bool passes_pointer_on(LLVMValueRef value)
{
    const LLVMOpcode opcode = opcode_of(value);
    return opcode == LLVMGetElementPtr || opcode == LLVMAddrSpaceCast || opcode == LLVMPHI ||
           opcode == LLVMSelect || opcode == LLVMFreeze || LLVMIsAConstantExpr(value);
}

static bool may_be_local(LLVMValueRef value, value_list *seen)
{
    if (!passes_pointer_on(value))
        return is_pointer(value) && (LLVMIsAAllocaInst(value) || LLVMIsAArgument(value) ||
                                     LLVMGetPointerAddressSpace(LLVMTypeOf(value)) > GLOBAL_SPACE);
    if (has_value(seen, value))
        return false;
    APPEND(*seen, value);
    for (unsigned i = 0; i < operand_count(value); i++)
        if (is_pointer(operand(value, i)) && may_be_local(operand(value, i), seen))
            return true;
    return false;
}

static bool may_keep_operand(LLVMValueRef instruction, unsigned index)
{
    switch (opcode_of(instruction)) {
    case LLVMLoad:
    case LLVMICmp:
        return false;
    case LLVMStore:
        return index == 0;
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg:
        return index > 0;
    case LLVMCall:
        return index < LLVMGetNumArgOperands(instruction) &&
               !argument_has(instruction, index, "nocapture");
    default:
        return !passes_pointer_on(instruction);
    }
}

static bool lets_local_escape(LLVMValueRef instruction)
{
    for (unsigned i = 0; i < operand_count(instruction); i++) {
        LLVMValueRef value = operand(instruction, i);
        if ((is_pointer(value) || LLVMIsAConstantExpr(value)) && may_keep_operand(instruction, i) &&
            may_be_local(value, &(value_list){0}))
            return true;
    }
    return false;
}

/* The back end carries the first of the two casts on to the accesses. */
static void cast_through_global(LLVMValueRef pointer)
{
    LLVMBuilderRef builder = builder_before(LLVMGetNextInstruction(pointer));
    LLVMValueRef global = LLVMBuildAddrSpaceCast(
        builder, pointer, LLVMPointerTypeInContext(LLVMGetGlobalContext(), GLOBAL_SPACE), "");
    LLVMReplaceAllUsesWith(pointer, LLVMBuildAddrSpaceCast(builder, global, any_pointer(), ""));
    LLVMSetOperand(global, 0, pointer);
}

void name_address_spaces(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions) {
        if (LLVMGetFunctionCallConv(*function) != LLVMPTXKernelCallConv)
            continue;
        value_list instructions = all_instructions(*function);
        bool has_escape = false;
        EACH (instruction, instructions)
            has_escape = has_escape || lets_local_escape(*instruction);
        EACH (instruction, instructions)
            if (!has_escape && LLVMIsALoadInst(*instruction) &&
                LLVMTypeOf(*instruction) == any_pointer())
                cast_through_global(*instruction);
    }
}
