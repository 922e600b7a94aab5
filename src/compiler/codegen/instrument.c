/* For --check: a call before each load and store of the user's, as GCC's -fsanitize=thread makes
 * for the host's code (check/access.c). It is done before the optimiser can merge or move any. */
#include "compiler/codegen/codegen.h"
#include "kernel/markers.h"

#include <llvm-c/Target.h>
#include <string.h>

static unsigned exempt_kind(void)
{
    return LLVMGetMDKindID("nosanitize", strlen("nosanitize"));
}

void exempt_from_checks(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions) {
        value_list instructions = all_instructions(*function);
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
    LLVMModuleRef module = LLVMGetGlobalParent(function_around(instruction));
    LLVMValueRef checker = need_function(module, name, LLVMVoidType(), types, count);
    /* The checker names a line by where it was called from. */
    add_attribute(checker, "nomerge", 0);
    add_attribute(checker, "nounwind", 0);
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

/* ---- Parallel loops, for check/races.c ---- */

static const char *const loop_events[] = {
    "rootball_check_loop_enter", "rootball_check_loop_iterate", "rootball_check_loop_leave"};

static void tell_checker(LLVMValueRef marker, size_t event, LLVMValueRef *arguments)
{
    enum { ONLY_HIDDEN_MEMORY = 3 << 2 };
    LLVMTypeRef types[] = {LLVMInt32Type(), LLVMInt32Type()};
    LLVMValueRef checker = need_function(LLVMGetGlobalParent(direct_callee(marker)),
                                         loop_events[event], LLVMVoidType(), types, event ? 1 : 2);
    add_attribute(checker, "memory", ONLY_HIDDEN_MEMORY);
    add_attribute(checker, "nomerge", 0);
    add_attribute(checker, "nounwind", 0);
    add_attribute(checker, "willreturn", 0);
    emit_call(builder_before(marker), checker, arguments);
}

void check_loops(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    apply_passes(module, "function(sroa)", target);
    value_list enters = calls_to(LLVMGetNamedFunction(module, "rootball_loop_enter"));
    EACH (enter, enters) {
        LLVMValueRef given = LLVMGetOperand(*enter, 0);
        unsigned long long flags = LLVMIsAConstantInt(given) ? LLVMConstIntGetZExtValue(given) : 0;
        bool is_gangs = flags & ROOTBALL_LOOP_GANGS;
        if (!(flags & (is_gangs ? ROOTBALL_LOOP_COUNTED : ROOTBALL_LOOP_INDEPENDENT)) ||
            (flags & ROOTBALL_LOOP_SEQ))
            continue;
        LLVMValueRef arguments[] = {
            LLVMConstInt(LLVMInt32Type(), (size_t)(enter - enters.items), false),
            LLVMConstInt(LLVMInt32Type(), is_gangs, false)};
        value_list users = all_users(*enter);
        tell_checker(*enter, 0, arguments);
        EACH (user, users) {
            const char *name = direct_callee(*user) ? symbol_name(direct_callee(*user)) : "";
            if (equal(name, "rootball_iteration") || equal(name, "rootball_loop_leave"))
                tell_checker(*user, equal(name, "rootball_iteration") ? 1 : 2, arguments);
        }
    }
}

void check_accesses(LLVMModuleRef module)
{
    /* The checker reads what was stored, so from now on no store may pass these. */
    for (size_t at = 0; at < COUNT_OF(loop_events); at++)
        if (LLVMGetNamedFunction(module, loop_events[at]))
            remove_attribute(LLVMGetNamedFunction(module, loop_events[at]), "memory");
    value_list functions = all_functions(module);
    EACH (function, functions) {
        value_list instructions = all_instructions(*function);
        if (instructions.count)
            remove_attribute(*function, "memory");
        EACH (instruction, instructions)
            if (!LLVMGetMetadata(*instruction, exempt_kind()))
                check_instruction(LLVMGetModuleDataLayout(module), *instruction);
    }
}
