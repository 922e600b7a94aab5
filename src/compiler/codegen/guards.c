/* sim's kernels run in the host's address space, where a pointer that was not translated would work
 * unnoticed. So they show the runtime what they are about to touch; see kernel/guards.h. One call
 * serves all of a block's accesses through one pointer. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"

struct guards {
    LLVMModuleRef module;
    struct map files;     /* by name, to a string in the module */
    const char *function; /* that each access calls */
    struct table guarded; /* pairs of a block and a pointer */
};

static void call_runtime(const struct guards *guards, LLVMValueRef before, const char *name,
                         LLVMValueRef *arguments, unsigned count)
{
    enum { NO_MEMORY = 0, ONLY_HIDDEN_MEMORY = 3 << 2 };
    LLVMTypeRef types[] = {any_pointer(), any_pointer(), LLVMInt32Type()};
    LLVMValueRef function = need_function(guards->module, name, LLVMVoidType(), types, count);
    /* A guard's verdict depends on its address alone, so it can leave a loop with its access. The
     * optimiser still keeps it, and ahead of that access, because it may not return. */
    add_attribute(function, "memory", name == guards->function ? NO_MEMORY : ONLY_HIDDEN_MEMORY);
    add_attribute(function, "nounwind", 0);
    emit_call(builder_before(before), function, arguments);
}

static void call_with_line(struct guards *guards, LLVMValueRef before, const char *name,
                           LLVMValueRef address)
{
    unsigned line;
    const char *file = users_line(before, &line);
    if (!map_get(&guards->files, file))
        map_put(&guards->files, file, add_string(guards->module, file));
    call_runtime(guards, before, name,
                 (LLVMValueRef[]){address, map_get(&guards->files, file),
                                  LLVMConstInt(LLVMInt32Type(), line, false)},
                 3);
}

/* What a library's function returns is fresh memory, or the library's own, such as errno. */
static bool may_be_hosts(LLVMValueRef pointer)
{
    LLVMValueRef callee = direct_callee(pointer);
    return !LLVMIsAAllocaInst(pointer) && !LLVMIsAGlobalVariable(pointer) &&
           !(callee && LLVMIsDeclaration(callee));
}

static void guard(struct guards *guards, const struct memory_access *access)
{
    LLVMValueRef instruction = access->instruction, address = access->address;
    const void *pair[] = {LLVMGetInstructionParent(instruction), base_pointer(address)};
    if (!may_be_hosts(base_pointer(address)) || table_find(&guards->guarded, pair, sizeof pair))
        return;
    LLVMBuilderRef builder = builder_before(instruction);
    if (LLVMIsAConstantInt(access->size))
        table_add(&guards->guarded, pair, sizeof pair, guards);
    else /* a copy of no bytes may have any address, so a constant's stands in */
        address = LLVMBuildSelect(builder, LLVMBuildIsNull(builder, access->size, ""),
                                  add_string(guards->module, ""), address, "");
    call_with_line(guards, instruction, guards->function, address);
}

static void note_allocation(const struct guards *guards, LLVMValueRef call)
{
    LLVMValueRef next = LLVMGetNextInstruction(call);
    LLVMValueRef block = is_pointer(call) ? call
                                          : LLVMBuildLoad2(builder_before(next), any_pointer(),
                                                           LLVMGetOperand(call, 0), "");
    call_runtime(guards, next, "rootball_guard_allow", &block, 1);
}

void guard_accesses(LLVMModuleRef module)
{
    struct guards guards = {.module = module, .function = "rootball_quick_guard"};
    /* The runtime tells the host's variables by their symbols, so the module's own must have none.
     */
    value_list variables = all_variables(module);
    EACH (variable, variables) {
        if (!is_local_symbol(*variable))
            continue;
        LLVMSetLinkage(*variable, LLVMPrivateLinkage);
        if (!LLVMIsGlobalConstant(*variable) && !LLVMIsThreadLocal(*variable))
            guards.function = "rootball_quick_guard_unless_unnamed";
    }
    value_list instructions = open_for_calls(module);
    EACH (instruction, instructions) {
        memory_accesses accesses = accesses_of(*instruction);
        EACH (access, accesses)
            if (!is_exempt(*instruction))
                guard(&guards, access);
    }
}

void guard_heap(LLVMModuleRef module)
{
    struct guards guards = {.module = module};
    value_list functions = all_functions(module);
    EACH (function, functions) {
        const char *name = symbol_name(*function);
        bool frees = LLVMIsDeclaration(*function) &&
                     (is_one_of(name, "free realloc") || starts_with(name, "_ZdlPv") ||
                      starts_with(name, "_ZdaPv"));
        value_list calls = calls_to(frees ? *function : NULL);
        EACH (call, calls)
            call_with_line(&guards, *call, "rootball_guard_free", operand(*call, 0));
        calls = calls_to(
            LLVMIsDeclaration(*function) && device_library_allocates(*function) ? *function : NULL);
        EACH (call, calls)
            note_allocation(&guards, *call);
    }
}
