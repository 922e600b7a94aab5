/* For --check: calls that tell the race finder of the loops that are declared parallel
 * (check/iterations.c), and of the scalars that one iteration might hand to another
 * (check/locals.c). Those are found while variables are still in memory, as clang left them. */
#include "compiler/codegen/codegen.h"
#include "compiler/schedule/watch.h"
#include "kernel/markers.h"

static const char *const loop_events[] = {
    "rootball_check_loop_enter", "rootball_check_loop_iterate", "rootball_check_loop_leave"};

static void tell_checker(LLVMValueRef before, const char *name, LLVMValueRef *arguments,
                         unsigned count)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function_around(before));
    emit_call(builder_before(before), need_checker(module, name, arguments, count), arguments);
}

static LLVMValueRef number(size_t value)
{
    return LLVMConstInt(LLVMInt32Type(), value, false);
}

static bool has_flag(LLVMValueRef enter, int64_t flag)
{
    int64_t flags = 0;
    constant_of(operand(enter, 0), &flags);
    return flags & flag;
}

static bool is_parallel(LLVMValueRef enter)
{
    return !has_flag(enter, ROOTBALL_LOOP_SEQ) &&
           has_flag(enter, has_flag(enter, ROOTBALL_LOOP_GANGS) ? ROOTBALL_LOOP_COUNTED
                                                                : ROOTBALL_LOOP_INDEPENDENT);
}

/* ---- Scalars ---- */

/* The variable that an instruction gives a new value, or whose life it starts; or null. */
static LLVMValueRef variable_set_by(LLVMValueRef instruction)
{
    bool sets =
        LLVMIsAStoreInst(instruction) || starts_with(callee_of(instruction), "llvm.lifetime.start");
    return sets ? LLVMIsAAllocaInst(operand(instruction, 1)) : NULL;
}

/* `handle` is the variable that holds what the loop's enter marker gave. */
static bool is_marker_of(LLVMValueRef instruction, const char *name, LLVMValueRef handle)
{
    return is_call_to(instruction, name) && LLVMIsALoadInst(operand(instruction, 0)) &&
           operand(operand(instruction, 0), 0) == handle;
}

struct iteration {
    LLVMValueRef enter, marker, handle;
};

struct bounds {
    LLVMValueRef handle, variable;
};

static bool leaves_or_sets(LLVMValueRef instruction, const void *context)
{
    const struct bounds *bounds = context;
    return is_marker_of(instruction, "rootball_loop_leave", bounds->handle) ||
           (bounds->variable && variable_set_by(instruction) == bounds->variable);
}

/* The instructions that may run after `start`, before `variable` is set, which may be null. They
 * end with the next iteration's marker, or where the loop does. */
static value_list reached_from(LLVMValueRef start, struct iteration iteration,
                               LLVMValueRef variable)
{
    return instructions_after(start, iteration.marker, leaves_or_sets,
                              &(struct bounds){iteration.handle, variable});
}

/* Reductions take their variable's address, so they are left out too. */
static bool is_only_used_by_name(LLVMValueRef variable)
{
    value_list users = all_users(variable);
    EACH (user, users)
        if (!LLVMIsALoadInst(*user) && variable_set_by(*user) != variable &&
            !starts_with(callee_of(*user), "llvm.lifetime."))
            return false;
    return *variable_name(variable);
}

/* Those that outlive an iteration. */
static value_list scalars_set_by(const value_list *instructions)
{
    value_list set = {0}, inner = {0};
    EACH (each, *instructions) {
        LLVMValueRef variable = variable_set_by(*each);
        if (variable && !LLVMIsAStoreInst(*each))
            APPEND(inner, variable);
        else if (variable && !has_value(&inner, variable) && is_only_used_by_name(variable))
            add_value_once(&set, variable);
    }
    return set;
}

/* What a value is loaded from, or null. */
static LLVMValueRef source_of(LLVMValueRef value)
{
    while (LLVMIsACastInst(value))
        value = operand(value, 0);
    return LLVMIsALoadInst(value) ? operand(value, 0) : NULL;
}

/* As in `k += 2` and `p += stride`. */
static bool is_step(LLVMValueRef store, const value_list *changing)
{
    LLVMValueRef sum = operand(store, 0);
    while (LLVMIsACastInst(sum))
        sum = operand(sum, 0);
    const LLVMOpcode opcode = opcode_of(sum);
    if ((opcode != LLVMAdd && opcode != LLVMSub && opcode != LLVMGetElementPtr) ||
        operand_count(sum) != 2 || source_of(operand(sum, 0)) != operand(store, 1))
        return false;
    LLVMValueRef step = source_of(operand(sum, 1));
    return LLVMIsAConstant(operand(sum, 1)) ||
           (step && LLVMIsAAllocaInst(step) && !has_value(changing, step));
}

/* The scheduler works out each iteration's value of the loop's own counter, which its test reads,
 * and of any other that every iteration steps alike. */
static bool is_counter(struct iteration iteration, LLVMValueRef scalar, const value_list *body,
                       const value_list *changing)
{
    value_list test = reached_from(iteration.enter, iteration, NULL);
    EACH (each, test)
        if (LLVMIsALoadInst(*each) && operand(*each, 0) == scalar)
            return true;
    EACH (each, *body)
        if (LLVMIsAStoreInst(*each) && operand(*each, 1) == scalar && !is_step(*each, changing))
            return false;
    value_list unset = reached_from(iteration.marker, iteration, scalar);
    return !has_value(&unset, iteration.marker);
}

static void find_early_loads(struct iteration iteration, value_list *loads)
{
    value_list body = reached_from(iteration.marker, iteration, NULL);
    value_list scalars = scalars_set_by(&body);
    EACH (scalar, scalars) {
        if (is_counter(iteration, *scalar, &body, &scalars))
            continue;
        value_list early = reached_from(iteration.marker, iteration, *scalar);
        EACH (each, early)
            if (LLVMIsALoadInst(*each) && operand(*each, 0) == *scalar)
                add_value_once(loads, *each);
    }
}

static void find_early_loads_of(LLVMValueRef enter, value_list *loads)
{
    value_list users = all_users(enter);
    LLVMValueRef handle = users.count ? variable_set_by(users.items[0]) : NULL;
    value_list markers = calls_in(function_around(enter), "rootball_iteration");
    EACH (marker, markers)
        if (is_marker_of(*marker, "rootball_iteration", handle))
            find_early_loads((struct iteration){enter, *marker, handle}, loads);
}

static void check_scalar(LLVMValueRef scalar, size_t index, const value_list *early_loads)
{
    LLVMValueRef function = function_around(scalar);
    restore_names(function);
    LLVMValueRef arguments[] = {number(index),
                                add_string(LLVMGetGlobalParent(function), variable_name(scalar))};
    value_list users = all_users(scalar);
    EACH (user, users) {
        if (variable_set_by(*user))
            tell_checker(*user, "rootball_check_scalar_store", arguments, 1);
        else if (has_value(early_loads, *user))
            tell_checker(*user, "rootball_check_scalar_load", arguments, 2);
    }
}

static void check_scalars(const value_list *enters)
{
    value_list loads = {0}, scalars = {0};
    EACH (enter, *enters)
        if (is_parallel(*enter) && !has_flag(*enter, ROOTBALL_LOOP_GANGS))
            find_early_loads_of(*enter, &loads);
    EACH (load, loads)
        add_value_once(&scalars, operand(*load, 0));
    EACH (scalar, scalars)
        check_scalar(*scalar, (size_t)(scalar - scalars.items), &loads);
}

/* ---- Loops ---- */

static void check_loop(LLVMValueRef enter, size_t index)
{
    LLVMValueRef arguments[] = {number(index), number(has_flag(enter, ROOTBALL_LOOP_GANGS)),
                                number(has_flag(enter, ROOTBALL_LOOP_COLLAPSED))};
    value_list users = all_users(enter);
    tell_checker(enter, loop_events[0], arguments, 3);
    EACH (user, users) {
        if (is_call_to(*user, "rootball_iteration"))
            tell_checker(*user, loop_events[1], arguments, 1);
        else if (is_call_to(*user, "rootball_loop_leave"))
            tell_checker(*user, loop_events[2], arguments, 1);
    }
}

void check_loops(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    value_list enters = calls_to(LLVMGetNamedFunction(module, "rootball_loop_enter"));
    check_scalars(&enters);
    apply_passes(module, "function(sroa)", target);
    EACH (enter, enters)
        if (is_parallel(*enter))
            check_loop(*enter, (size_t)(enter - enters.items));
}

void order_loop_checks(LLVMModuleRef module)
{
    for (size_t at = 0; at < COUNT_OF(loop_events); at++)
        if (LLVMGetNamedFunction(module, loop_events[at]))
            remove_attribute(LLVMGetNamedFunction(module, loop_events[at]), "memory");
}
