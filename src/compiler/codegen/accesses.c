#include "compiler/codegen/accesses.h"

#include <llvm-c/Target.h>
#include <string.h>

value_list open_for_calls(LLVMModuleRef module)
{
    value_list all = {0}, functions = all_functions(module);
    EACH (function, functions) {
        if (!LLVMIsDeclaration(*function))
            remove_attribute(*function, "memory");
        EACH_BLOCK (block, *function)
            EACH_INSTRUCTION (instruction, block)
                APPEND(all, instruction);
    }
    return all;
}

static struct memory_access range_access(LLVMValueRef call, unsigned argument)
{
    LLVMAttributeRef alignment = LLVMGetCallSiteEnumAttribute(
        call, argument + 1, LLVMGetEnumAttributeKindForName("align", strlen("align")));
    return (struct memory_access){call, LLVMGetOperand(call, argument), LLVMGetOperand(call, 2),
                                  alignment ? LLVMGetEnumAttributeValue(alignment) : 0,
                                  .writes = argument == 0};
}

static struct memory_access value_access(LLVMValueRef instruction)
{
    bool is_load = LLVMIsALoadInst(instruction), is_store = LLVMIsAStoreInst(instruction);
    LLVMValueRef value = is_load ? instruction : LLVMGetOperand(instruction, !is_store);
    LLVMTargetDataRef layout =
        LLVMGetModuleDataLayout(LLVMGetGlobalParent(function_around(instruction)));
    return (struct memory_access){
        instruction,
        LLVMGetOperand(instruction, is_store),
        LLVMConstInt(LLVMInt64Type(), LLVMStoreSizeOfType(layout, LLVMTypeOf(value)), false),
        LLVMGetAlignment(instruction),
        .writes = !is_load,
        .is_atomic =
            !(is_load || is_store) || LLVMGetOrdering(instruction) != LLVMAtomicOrderingNotAtomic};
}

memory_accesses accesses_of(LLVMValueRef instruction)
{
    memory_accesses accesses = {0};
    if (LLVMIsALoadInst(instruction) || LLVMIsAStoreInst(instruction) ||
        LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction)) {
        APPEND(accesses, value_access(instruction));
    } else if (LLVMIsAMemIntrinsic(instruction)) {
        if (!LLVMIsAMemSetInst(instruction))
            APPEND(accesses, range_access(instruction, 1));
        APPEND(accesses, range_access(instruction, 0));
    }
    return accesses;
}

LLVMValueRef base_pointer(LLVMValueRef address)
{
    while (opcode_of(address) == LLVMGetElementPtr)
        address = LLVMGetOperand(address, 0);
    return address;
}

static unsigned exempt_kind(void)
{
    return LLVMGetMDKindID("nosanitize", strlen("nosanitize"));
}

void exempt_from_checks(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions)
        EACH_BLOCK (block, *function)
            EACH_INSTRUCTION (instruction, block)
                LLVMSetMetadata(instruction, exempt_kind(), LLVMMDNode(NULL, 0));
}

bool is_exempt(LLVMValueRef instruction)
{
    return LLVMGetMetadata(instruction, exempt_kind());
}
