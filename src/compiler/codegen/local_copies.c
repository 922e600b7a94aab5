/* A kernel keeps a scalar in a local, but a function that it calls names the global itself. If one
 * of them changes it, the local gives way to the global. Where iterations that run at the same time
 * each need a copy, that is an error. Only the link sees all of those functions.
 *
 * lower/device/statics.c sets the markers, and none is left after this step. */
#include "compiler/codegen/codegen.h"
#include "kernel/markers.h"

#define COPY_BEGINS "rootball_copy_begins"
#define COPY_ENDS "rootball_copy_ends"

static bool ends_scope(LLVMValueRef instruction, const void *handle)
{
    return is_call_to(instruction, COPY_ENDS) && operand(instruction, 0) == handle;
}

/* ---- Who uses the global ---- */

typedef bool use_test(LLVMValueRef instruction);

static bool any_use(LLVMValueRef instruction)
{
    return !is_call_to(instruction, COPY_BEGINS) && !is_annotation(instruction);
}

/* std::max() and std::min() take references, but only read. */
static bool may_store(LLVMValueRef instruction)
{
    const char *callee = callee_of(instruction);
    return any_use(instruction) && !LLVMIsALoadInst(instruction) &&
           !starts_with(callee, "_ZSt3max") && !starts_with(callee, "_ZSt3min");
}

static void add_with_callers(struct table *functions, LLVMValueRef function)
{
    if (table_get(functions, function))
        return;
    table_put(functions, function, function);
    value_list calls = calls_to(function);
    EACH (call, calls)
        add_with_callers(functions, function_around(*call));
}

static void add_users(struct table *functions, LLVMValueRef global, use_test *test)
{
    value_list users = all_users(global);
    EACH (user, users) {
        if (LLVMIsAConstantExpr(*user))
            add_users(functions, *user, test);
        else if (LLVMIsAInstruction(*user) && test(*user))
            add_with_callers(functions, function_around(*user));
    }
}

/* The first call in the scope that leads to such a use, or null. */
static LLVMValueRef call_that(const value_list *scope, LLVMValueRef global, use_test *test)
{
    struct table functions = {0};
    add_users(&functions, global, test);
    EACH (instruction, *scope)
        if (direct_callee(*instruction) && table_get(&functions, direct_callee(*instruction)))
            return *instruction;
    return NULL;
}

/* ---- One copy ---- */

static void give_way(const value_list *scope, LLVMValueRef local, LLVMValueRef global)
{
    if (!LLVMIsAAllocaInst(local) || !call_that(scope, global, any_use))
        return;
    bool is_changed = call_that(scope, global, may_store);
    value_list users = users_of(local), replaced = {0};
    EACH (user, users) {
        if (!has_value(scope, *user) || !any_use(*user))
            continue;
        is_changed |= may_store(*user);
        APPEND(replaced, *user);
    }
    for (size_t at = 0; is_changed && at < replaced.count; at++)
        replace_operand(replaced.items[at], local, global);
}

static void refuse_call(LLVMValueRef call, const char *name, bool is_reduced, remark_list *remarks)
{
    const char *callee = display_name(callee_of(call));
    refuse_instruction(
        call,
        is_reduced
            ? (struct lack){format("calls '%s', which changes the global '%s' while it is reduced",
                                   callee, name),
                            "have the function return its share, and reduce that in the loop"}
            : (struct lack){format("calls '%s', which uses the global '%s', but each iteration or "
                                   "gang here has a copy of its own",
                                   callee, name),
                            "pass it as an argument, or give the function a local variable"},
        remarks);
}

static void settle(LLVMValueRef marker, remark_list *remarks)
{
    LLVMValueRef global = operand(marker, 2);
    if (LLVMIsALoadInst(global)) /* from the constant that holds its address */
        global = LLVMGetInitializer(operand(global, 0));
    const value_list scope = instructions_after(marker, NULL, ends_scope, operand(marker, 0));
    const unsigned long long kind = LLVMConstIntGetZExtValue(operand(marker, 1));
    if (kind == ROOTBALL_COPY_SINGLE) {
        give_way(&scope, operand(marker, 3), global);
        return;
    }
    const bool is_reduced = kind == ROOTBALL_COPY_REDUCED;
    LLVMValueRef call = call_that(&scope, global, is_reduced ? may_store : any_use);
    if (call)
        refuse_call(call, string_behind(operand(marker, 4)), is_reduced, remarks);
}

void settle_local_copies(LLVMModuleRef module, remark_list *remarks)
{
    value_list begins = calls_to(LLVMGetNamedFunction(module, COPY_BEGINS));
    value_list ends = calls_to(LLVMGetNamedFunction(module, COPY_ENDS));
    EACH (marker, begins)
        settle(*marker, remarks);
    EACH (marker, begins)
        LLVMInstructionEraseFromParent(*marker);
    EACH (marker, ends)
        LLVMInstructionEraseFromParent(*marker);
}
