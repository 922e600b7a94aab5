/* For --check: a call before each load and store of the user's, as GCC's -fsanitize=thread makes
 * for the host's code (check/access.c). It is done before the optimiser can merge or move any. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"
#include "kernel/markers.h"

/* A kernel's locals, and the constants in its code, are always there. */
static bool is_kernels_own(LLVMValueRef address)
{
    address = base_pointer(address);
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

static void check_access(const struct memory_access *access)
{
    LLVMValueRef instruction = access->instruction;
    LLVMValueRef arguments[] = {
        access->address,
        LLVMBuildZExtOrBitCast(builder_before(instruction), access->size, LLVMInt64Type(), ""),
        LLVMConstInt(LLVMInt32Type(), access->writes, false)};
    const char *verb = access->writes ? "write" : "read";
    unsigned long long bytes =
        LLVMIsAConstantInt(access->size) ? LLVMConstIntGetZExtValue(access->size) : 0;
    if (access->is_atomic)
        call_checker(instruction, "rootball_check_atomic", arguments, 3);
    else if (bytes && bytes <= 16 && (bytes & (bytes - 1)) == 0)
        call_checker(instruction, format("__tsan_%s%llu", verb, bytes), arguments, 1);
    else
        call_checker(instruction, format("__tsan_%s_range", verb), arguments, 2);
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
    value_list instructions = open_for_calls(module);
    EACH (instruction, instructions) {
        memory_accesses accesses = accesses_of(*instruction);
        EACH (access, accesses)
            if (!is_exempt(*instruction) && !is_kernels_own(access->address))
                check_access(access);
    }
}
