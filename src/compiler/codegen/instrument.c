/* For --check: a call before each load and store of the user's, as GCC's -fsanitize=thread makes
 * for the host's code (check/access.c). It is done before the optimiser can merge or move any. */
#include "compiler/codegen/codegen.h"

#include <llvm-c/Target.h>
#include <string.h>

static unsigned exempt_kind(void)
{
    return LLVMGetMDKindID("nosanitize", strlen("nosanitize"));
}

void exempt_from_checks(LLVMModuleRef module)
{
    llvm_values functions = all_functions(module);
    EACH (function, functions) {
        llvm_values instructions = all_instructions(*function);
        EACH (instruction, instructions)
            LLVMSetMetadata(*instruction, exempt_kind(), LLVMMDNode(NULL, 0));
    }
}

/* A kernel's locals, and the constants in its code, are always there. */
static bool is_kernels_own(LLVMValueRef address)
{
    while (LLVMIsAGetElementPtrInst(address) || LLVMIsAConstantExpr(address))
        address = LLVMGetOperand(address, 0);
    return LLVMIsAAllocaInst(address) ||
           (LLVMIsAGlobalVariable(address) && !LLVMIsDeclaration(address));
}

static void call_checker(LLVMValueRef instruction, const char *name, LLVMValueRef *arguments,
                         unsigned count)
{
    LLVMTypeRef types[] = {any_pointer(), LLVMInt64Type(), LLVMInt32Type()};
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction)));
    LLVMValueRef checker = need_function(module, name, LLVMVoidType(), types, count);
    /* The checker names a line by where it was called from. */
    add_named_attribute(checker, "nomerge", 0);
    add_named_attribute(checker, "nounwind", 0);
    LLVMSetTailCallKind(emit_call(builder_before(instruction), checker, arguments),
                        LLVMTailCallKindNoTail);
}

static void check_range(LLVMValueRef instruction, const char *verb, LLVMValueRef address,
                        LLVMValueRef size)
{
    if (is_kernels_own(address))
        return;
    size = LLVMBuildZExtOrBitCast(builder_before(instruction), size, LLVMInt64Type(), "");
    unsigned long long bytes = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0;
    if (bytes && bytes <= 16 && (bytes & (bytes - 1)) == 0)
        call_checker(instruction, format("__tsan_%s%llu", verb, bytes), &address, 1);
    else
        call_checker(instruction, format("__tsan_%s_range", verb), (LLVMValueRef[]){address, size},
                     2);
}

static void check_access(LLVMTargetDataRef layout, LLVMValueRef instruction)
{
    bool is_load = LLVMIsALoadInst(instruction), is_store = LLVMIsAStoreInst(instruction);
    LLVMValueRef address = LLVMGetOperand(instruction, is_store);
    LLVMValueRef value = is_load ? instruction : LLVMGetOperand(instruction, !is_store);
    LLVMValueRef size =
        LLVMConstInt(LLVMInt64Type(), LLVMStoreSizeOfType(layout, LLVMTypeOf(value)), false);
    if ((is_load || is_store) && LLVMGetOrdering(instruction) == LLVMAtomicOrderingNotAtomic)
        check_range(instruction, is_load ? "read" : "write", address, size);
    else if (!is_kernels_own(address))
        call_checker(
            instruction, "rootball_check_atomic",
            (LLVMValueRef[]){address, size, LLVMConstInt(LLVMInt32Type(), !is_load, false)}, 3);
}

static void check_instruction(LLVMTargetDataRef layout, LLVMValueRef instruction)
{
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
        LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) {
        check_access(layout, instruction);
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        LLVMValueRef size = LLVMGetOperand(instruction, 2);
        if (!LLVMIsAMemSetInst(instruction))
            check_range(instruction, "read", LLVMGetOperand(instruction, 1), size);
        check_range(instruction, "write", LLVMGetOperand(instruction, 0), size);
    }
}

void check_accesses(LLVMModuleRef module)
{
    llvm_values functions = all_functions(module);
    EACH (function, functions) {
        llvm_values instructions = all_instructions(*function);
        if (instructions.count)
            remove_named_attribute(*function, "memory");
        EACH (instruction, instructions)
            if (!LLVMGetMetadata(*instruction, exempt_kind()))
                check_instruction(LLVMGetModuleDataLayout(module), *instruction);
    }
}
