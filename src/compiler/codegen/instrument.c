/* For --check: a call before each load and store of the user's, as GCC's -fsanitize=thread makes
 * for the host's code (check/access.c). It is done before the optimiser can merge or move any. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"
#include "compiler/schedule/watch.h"

static bool is_watched(LLVMValueRef local)
{
    value_list users = all_users(local);
    EACH (user, users)
        if (is_call_to(*user, WATCH_FUNCTION))
            return true;
    return false;
}

/* A kernel's locals, and the constants in its code, are always there. */
static bool is_kernels_own(LLVMValueRef address)
{
    address = base_pointer(address);
    return (LLVMIsAAllocaInst(address) && !is_watched(address)) ||
           (LLVMIsAGlobalVariable(address) && !LLVMIsDeclaration(address));
}

static void call_checker(LLVMValueRef instruction, const char *name, LLVMValueRef *arguments,
                         unsigned count)
{
    LLVMTypeRef types[] = {any_pointer(), LLVMInt64Type(), LLVMInt32Type(), LLVMInt32Type()};
    LLVMModuleRef module = LLVMGetGlobalParent(function_around(instruction));
    LLVMValueRef checker = need_function(module, name, LLVMVoidType(), types, count);
    /* The checker names a line by where it was called from. */
    add_attribute(checker, "nomerge", 0);
    add_attribute(checker, "nounwind", 0);
    add_attribute(checker, "nonlazybind", 0);
    LLVMSetTailCallKind(emit_call(builder_before(instruction), checker, arguments),
                        LLVMTailCallKindNoTail);
}

static bool is_used(LLVMValueRef value)
{
    value_list users = all_users(value);
    EACH (user, users)
        if (!is_pure(*user) || LLVMIsATerminatorInst(*user) || is_used(*user))
            return true;
    return false;
}

static bool only_adds(LLVMValueRef atomic)
{
    if (!LLVMIsAAtomicRMWInst(atomic) || is_used(atomic))
        return false;
    LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    return operation == LLVMAtomicRMWBinOpAdd || operation == LLVMAtomicRMWBinOpSub ||
           operation == LLVMAtomicRMWBinOpFAdd || operation == LLVMAtomicRMWBinOpFSub;
}

static void check_access(const struct memory_access *access)
{
    LLVMValueRef instruction = access->instruction;
    LLVMValueRef arguments[] = {
        access->address,
        LLVMBuildZExtOrBitCast(builder_before(instruction), access->size, LLVMInt64Type(), ""),
        LLVMConstInt(LLVMInt32Type(), access->writes, false),
        LLVMConstInt(LLVMInt32Type(), only_adds(instruction), false)};
    unsigned long long bytes =
        LLVMIsAConstantInt(access->size) ? LLVMConstIntGetZExtValue(access->size) : 0;
    if (access->is_atomic)
        call_checker(instruction, "rootball_check_atomic", arguments, 4);
    else if (access->writes)
        call_checker(instruction, "rootball_check_store", arguments, 2);
    else if (bytes && bytes <= 8 && (bytes & (bytes - 1)) == 0)
        call_checker(instruction, format("rootball_check_load%llu", bytes), arguments, 1);
    else
        call_checker(instruction, "rootball_check_load", arguments, 2);
}

void check_accesses(LLVMModuleRef module)
{
    order_loop_checks(module);
    value_list instructions = open_for_calls(module);
    EACH (instruction, instructions) {
        memory_accesses accesses = accesses_of(*instruction);
        EACH (access, accesses)
            if (!is_exempt(*instruction) && !is_kernels_own(access->address))
                check_access(access);
    }
}

void check_recursion(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions) {
        value_list calls = calls_to(LLVMIsDeclaration(*function) ? NULL : *function);
        EACH (call, calls)
            call_checker(*call, "rootball_check_stack", NULL, 0);
    }
}
