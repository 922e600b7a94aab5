/* Only the plan knows which loop an array is private to. See check/locals.c for the other half. */
#include "compiler/schedule/watch.h"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Target.h>
#include <string.h>

enum { MOST_ARGUMENTS = 4 };

LLVMValueRef need_checker(LLVMModuleRef module, const char *name, const LLVMValueRef *arguments,
                          unsigned count)
{
    LLVMValueRef checker = LLVMGetNamedFunction(module, name);
    if (checker)
        return checker;
    LLVMTypeRef types[MOST_ARGUMENTS];
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(arguments[i]);
    checker = LLVMAddFunction(module, name, LLVMFunctionType(LLVMVoidType(), types, count, false));
    add_attribute(checker, "memory", READS_HIDDEN | WRITES_HIDDEN);
    add_attribute(checker, "nomerge", 0);
    add_attribute(checker, "nounwind", 0);
    add_attribute(checker, "willreturn", 0);
    return checker;
}

static bool is_declared_parallel(const struct loop *loop)
{
    return loop->enter && loop->flags & ROOTBALL_LOOP_INDEPENDENT &&
           !(loop->flags & (ROOTBALL_LOOP_SEQ | ROOTBALL_LOOP_GANGS));
}

/* Each gang has its own of the construct's variables, and runs its iterations one by one. */
static bool may_be_over_gangs_alone(const struct plan *plan, const struct loop *loop)
{
    if (plan->kind != ROOTBALL_KERNEL_PARALLEL ||
        loop->flags & (ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR))
        return false;
    for (const struct loop *each = loop->around; each; each = each->around)
        if (is_declared_parallel(each) && !(loop->flags & ROOTBALL_LOOP_GANG))
            return false;
    return true;
}

/* Atomics on an array that one thread has to itself become plain, and would then pass for races. */
static bool is_plainly_written_in(const struct plan *plan, const struct local *local,
                                  const struct loop *loop)
{
    bool is_written = false;
    EACH (each, plan->memory->accesses) {
        const struct access *access = *each;
        if (access->local != local || !is_in_region(loop, access->block))
            continue;
        if (access->is_atomic && !local->is_shared)
            return false;
        is_written |= access->writes && is_in_body(loop, access->block);
    }
    return is_written;
}

/* source_name takes a variable called tmp for one of clang's own. */
const char *variable_name(LLVMValueRef local)
{
    const char *name = symbol_name(local);
    if (!LLVMIsAAllocaInst(local))
        return "";
    return strcspn(name, ".") == strlen("tmp") && starts_with(name, "tmp") ? "tmp"
                                                                           : source_name(local);
}

static void watch(const struct plan *plan, const struct local *local, const struct loop *loop)
{
    LLVMValueRef array = local->pointer;
    LLVMTypeRef type = LLVMIsAAllocaInst(array) ? LLVMGetAllocatedType(array) : LLVMInt8Type();
    const uint64_t element_size =
        LLVMGetTypeKind(type) == LLVMArrayTypeKind
            ? LLVMABISizeOfType(plan->memory->layout, LLVMGetElementType(type))
            : 0;
    LLVMBuilderRef builder = LLVMCreateBuilder();
    LLVMPositionBuilderBefore(builder, LLVMGetNextInstruction(loop->enter));
    LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(loop->enter));
    LLVMValueRef count = LLVMBuildIntCast2(builder, operand(array, 0), LLVMInt64Type(), false, "");
    LLVMValueRef arguments[] = {
        array,
        LLVMBuildMul(builder, count, LLVMConstInt(LLVMInt64Type(), local->element_size, false), ""),
        LLVMConstInt(LLVMInt64Type(), element_size, false),
        LLVMBuildGlobalStringPtr(builder, variable_name(array), "name")};
    LLVMValueRef checker = need_checker(LLVMGetGlobalParent(plan->flow->function), WATCH_FUNCTION,
                                        arguments, COUNT_OF(arguments));
    LLVMBuildCall2(builder, LLVMGlobalGetValueType(checker), checker, arguments,
                   COUNT_OF(arguments), "");
    LLVMDisposeBuilder(builder);
}

/* In the outermost parallel loops inside `region`. Those that collapse into it share its array. */
static void watch_inside(const struct plan *plan, const struct local *local,
                         const struct loop *region)
{
    EACH (each, plan->flow->loops) {
        const struct loop *loop = *each;
        if (loop->around != region || !is_plainly_written_in(plan, local, loop))
            continue;
        if (is_declared_parallel(loop) && !(loop->flags & ROOTBALL_LOOP_COLLAPSED) &&
            !may_be_over_gangs_alone(plan, loop))
            watch(plan, local, loop);
        else
            watch_inside(plan, local, loop);
    }
}

void watch_shared_arrays(const struct plan *plan)
{
    if (!calls_in(plan->flow->function, "rootball_check_loop_enter").count)
        return;
    EACH (local, plan->memory->locals)
        watch_inside(plan, *local, (*local)->home);
}
