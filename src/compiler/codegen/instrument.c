/* For --check: a call before each load and store of the user's, as GCC's -fsanitize=thread makes
 * for the host's code (check/access.c). It is done before the optimiser can merge or move any. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/updates.h"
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
    LLVMTypeRef types[] = {any_pointer(), LLVMInt64Type(), LLVMInt32Type()};
    LLVMModuleRef module = LLVMGetGlobalParent(function_around(instruction));
    LLVMValueRef checker = need_function(module, name, LLVMVoidType(), types, count);
    /* The checker names a line by where it was called from. */
    add_attribute(checker, "nomerge", 0);
    add_attribute(checker, "nounwind", 0);
    add_attribute(checker, "nonlazybind", 0);
    LLVMSetTailCallKind(emit_call(builder_before(instruction), checker, arguments),
                        LLVMTailCallKindNoTail);
}

static void check_access(const struct memory_access *access, unsigned flags, size_t number)
{
    LLVMValueRef instruction = access->instruction;
    flags |= (access->writes ? RBI_STORE : 0U) | (access->is_atomic ? RBI_ATOMIC : 0U);
    LLVMValueRef arguments[] = {
        access->address,
        LLVMBuildZExtOrBitCast(builder_before(instruction), access->size, LLVMInt64Type(), ""),
        LLVMConstInt(LLVMInt32Type(), flags, false)};
    unsigned long long bytes =
        LLVMIsAConstantInt(access->size) ? LLVMConstIntGetZExtValue(access->size) : 0;
    if (!flags && bytes && bytes <= 8 && (bytes & (bytes - 1)) == 0)
        call_checker(
            instruction, format("rootball_quick_load%llu", bytes),
            (LLVMValueRef[]){access->address, LLVMConstInt(LLVMInt64Type(), number, false)}, 2);
    else
        call_checker(instruction, "rootball_check_access", arguments, 3);
}

/* From the loads and stores of updates to their flags. Calls would hide the patterns. */
static struct table find_updates(const value_list *instructions)
{
    struct table flags = {0};
    EACH (each, *instructions) {
        const struct update update = LLVMIsAStoreInst(*each)
                                         ? update_of_store(*each)
                                         : (struct update){.kind = update_of_atomic(*each)};
        const uintptr_t kind = update.kind << RBI_UPDATE_SHIFT;
        if (kind)
            table_put(&flags, *each, (void *)kind);
        if (update.load)
            table_put(&flags, update.load, (void *)(update.sets_flag ? RBI_ATOMIC : kind));
    }
    return flags;
}

void check_accesses(LLVMModuleRef module)
{
    order_loop_checks(module);
    value_list instructions = open_for_calls(module);
    const struct table updates = find_updates(&instructions);
    size_t count = 0;
    EACH (instruction, instructions) {
        memory_accesses accesses = accesses_of(*instruction);
        const unsigned flags = (unsigned)(uintptr_t)table_get(&updates, *instruction);
        EACH (access, accesses) {
            if (is_exempt(*instruction) || is_kernels_own(access->address))
                continue;
            if (access->is_atomic && access->writes && !LLVMIsAStoreInst(*instruction)) {
                struct memory_access load = *access;
                load.writes = false;
                check_access(&load, 0, count++);
            }
            check_access(access, flags, count++);
        }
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
