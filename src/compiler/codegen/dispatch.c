/* Calls through pointers. A pointer to a function or a vtable has the host's value everywhere, so
 * an object means the same on both sides, wherever it was made. Device code cannot follow such a
 * pointer. It compares it with each that the program has, and goes on by name:
 *
 *     shape->area()    is    if (vptr == Square's) Square::area(shape);
 *                            else if (vptr == Disc's) Disc::area(shape);
 *                            else stop;
 *
 * A target that a GPU cannot run, such as a method that writes a file, may be there for the host
 * alone. So it stops only the kernel that gets to it, unless there is no other. */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/vtables.h"

#include <string.h>

struct resolver {
    const struct device_program *program;
    value_list functions; /* that pointers may lead to */
    vtable_places places, address_points;
    struct map obstacles; /* by a function's name, as of obstacle_in() */
    struct map seen;
    value_list pending;
};

struct choice {
    LLVMValueRef key, value;
    const char *refusal; /* or null */
};

typedef LIST(struct choice) choice_list;

/* ---- Targets that a GPU cannot run ---- */

static const char *obstacle_in(struct resolver *resolver, LLVMValueRef function);

static bool calls_named(LLVMValueRef instruction, const char *name)
{
    return direct_callee(instruction) && equal(symbol_name(direct_callee(instruction)), name);
}

/* What follows a stop never runs, and what follows acc_on_device may be for the host. */
static const char *obstacle_from(struct resolver *resolver, LLVMBasicBlockRef block,
                                 struct map *seen)
{
    const char *key = format("%p", (void *)block), *found = NULL;
    if (map_get(seen, key))
        return NULL;
    map_put(seen, key, block);
    for (LLVMValueRef at = LLVMGetFirstInstruction(block); at && !found;
         at = LLVMGetNextInstruction(at)) {
        LLVMValueRef callee = direct_callee(at);
        if (calls_named(at, STOP_FUNCTION) || calls_named(at, "acc_on_device"))
            return NULL;
        found = callee && !LLVMIsDeclaration(callee) ? obstacle_in(resolver, callee)
                : calls_named(at, "__dynamic_cast")  ? NULL
                                                    : what_gpus_lack(resolver->program, at).problem;
    }
    LLVMValueRef end = LLVMGetBasicBlockTerminator(block);
    for (unsigned at = 0; !found && at < LLVMGetNumSuccessors(end); at++)
        found = obstacle_from(resolver, LLVMGetSuccessor(end, at), seen);
    return found;
}

/* Null, or what follows "which" in a message. */
static const char *obstacle_in(struct resolver *resolver, LLVMValueRef function)
{
    const char *name = format("%s", symbol_name(function));
    if (LLVMIsDeclaration(function))
        return device_library_has(resolver->program->library, function)
                   ? NULL
                   : "was not compiled for the GPU\n  fix: put `#pragma acc routine seq` on its "
                     "prototype, in a header that the file which defines it includes";
    const char *known = map_get(&resolver->obstacles, name);
    if (!known) {
        map_put(&resolver->obstacles, name, "");
        known = obstacle_from(resolver, LLVMGetEntryBasicBlock(function), &(struct map){0});
        map_put(&resolver->obstacles, name, format("%s", known ? known : ""));
    }
    return known && *known ? known : NULL;
}

static void mark_obstacles(struct resolver *resolver, choice_list *choices)
{
    bool has_other = false;
    EACH (choice, *choices) {
        const char *obstacle = obstacle_in(resolver, choice->value);
        if (obstacle)
            choice->refusal = format("calls '%s' through a pointer, and that %s",
                                     display_name(symbol_name(choice->value)), obstacle);
        has_other |= !obstacle;
    }
    EACH (choice, *choices)
        choice->refusal = has_other ? choice->refusal : NULL;
}

/* ---- Chains of comparisons ---- */

static void stop_at(LLVMBasicBlockRef block, LLVMValueRef site, const char *problem)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(site, &length);
    emit_stop(builder_in(block), format("%.*s:%u: a kernel %s", (int)length, file ? file : "",
                                        LLVMGetDebugLocLine(site), problem));
    LLVMBuildUnreachable(builder_in(block));
}

static void copy_attributes(LLVMValueRef from, LLVMValueRef to)
{
    for (unsigned index = 0; index <= LLVMGetNumArgOperands(from); index++) {
        unsigned count = LLVMGetCallSiteAttributeCount(from, index);
        LLVMAttributeRef *attributes = allocate(count * sizeof(LLVMAttributeRef));
        LLVMGetCallSiteAttributes(from, index, attributes);
        for (unsigned at = 0; at < count; at++)
            LLVMAddCallSiteAttribute(to, index, attributes[at]);
    }
}

static value_list arguments_of(LLVMValueRef call)
{
    value_list arguments = {0};
    for (unsigned at = 0; at < LLVMGetNumArgOperands(call); at++)
        APPEND(arguments, LLVMGetOperand(call, at));
    return arguments;
}

static LLVMTypeRef function_type(LLVMTypeRef result, const value_list *arguments)
{
    LLVMTypeRef *types = allocate(arguments->count * sizeof(LLVMTypeRef));
    for (size_t at = 0; at < arguments->count; at++)
        types[at] = LLVMTypeOf(arguments->items[at]);
    return LLVMFunctionType(result, types, (unsigned)arguments->count, false);
}

static void take_choice(LLVMBasicBlockRef block, LLVMValueRef site, bool is_call,
                        const struct choice *choice)
{
    LLVMValueRef chooser = LLVMGetBasicBlockParent(block), result = choice->value;
    if (choice->refusal) {
        stop_at(block, site, choice->refusal);
        return;
    }
    if (is_call) {
        LLVMValueRef *parameters = allocate(LLVMCountParams(chooser) * sizeof(LLVMValueRef));
        LLVMGetParams(chooser, parameters);
        result = emit_call(builder_in(block), choice->value, parameters);
        copy_attributes(site, result);
    }
    bool is_void = LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMVoidTypeKind;
    LLVMBuildRet(builder_in(block), is_void ? NULL : result);
}

/* Puts a call before `site` that gives the value whose key is `selector`. With `is_call`, that
 * value is a function, and is called with the site's arguments. */
static LLVMValueRef choose(struct resolver *resolver, LLVMValueRef site, bool is_call,
                           LLVMValueRef selector, const choice_list *choices, const char *otherwise)
{
    value_list arguments = is_call ? arguments_of(site) : (value_list){0};
    APPEND(arguments, selector);
    LLVMValueRef chooser = LLVMAddFunction(resolver->program->module, "rootball_choose",
                                           function_type(LLVMTypeOf(site), &arguments));
    LLVMBasicBlockRef block = LLVMAppendBasicBlock(chooser, "");
    make_local(chooser);
    add_attribute(chooser, "alwaysinline", 0);
    EACH (choice, *choices) {
        LLVMBasicBlockRef taken = LLVMAppendBasicBlock(chooser, ""),
                          next = LLVMAppendBasicBlock(chooser, "");
        LLVMBuilderRef builder = builder_in(block);
        LLVMBuildCondBr(
            builder, LLVMBuildICmp(builder, LLVMIntEQ, LLVMGetLastParam(chooser), choice->key, ""),
            taken, next);
        take_choice(taken, site, is_call, choice);
        block = next;
    }
    stop_at(block, site, otherwise);
    APPEND(resolver->pending, chooser);
    return emit_call(builder_before(site), chooser, arguments.items);
}

static void replace_site(LLVMValueRef site, LLVMValueRef value)
{
    if (LLVMGetFirstUse(site))
        LLVMReplaceAllUsesWith(site, value);
    LLVMInstructionEraseFromParent(site);
}

/* ---- Pointers to functions ---- */

static bool can_be_called_by(LLVMValueRef function, LLVMValueRef call)
{
    value_list arguments = arguments_of(call);
    return function && LLVMIsAFunction(function) &&
           LLVMGlobalGetValueType(function) == function_type(LLVMTypeOf(call), &arguments);
}

/* In C, a kernel's parts are blocks. The scheduler makes their calls direct. */
static bool calls_block(LLVMValueRef call)
{
    LLVMValueRef load = LLVMIsALoadInst(LLVMGetCalledValue(call));
    LLVMValueRef slot = load ? LLVMGetOperand(load, 0) : NULL;
    if (!slot || (!LLVMIsAGetElementPtrInst(slot) && !LLVMIsAConstantExpr(slot)))
        return false;
    LLVMTypeRef holder = LLVMGetGEPSourceElementType(slot);
    const char *name =
        LLVMGetTypeKind(holder) == LLVMStructTypeKind ? LLVMGetStructName(holder) : NULL;
    return (name && strstr(name, "__block_literal")) ||
           starts_with(symbol_name(LLVMGetOperand(slot, 0)), "__block_literal");
}

static void resolve_pointer_call(struct resolver *resolver, LLVMValueRef call)
{
    choice_list choices = {0};
    struct map listed = {0};
    EACH (function, resolver->functions) {
        if (can_be_called_by(*function, call) && !map_get(&listed, symbol_name(*function)))
            APPEND(choices, (struct choice){*function, *function, NULL});
        map_put(&listed, symbol_name(*function), &listed);
    }
    mark_obstacles(resolver, &choices);
    replace_site(call,
                 choose(resolver, call, true, LLVMGetCalledValue(call), &choices,
                        "calls through a pointer that is null, or leads to a function which "
                        "device code does not know"
                        "\n  fix: put `#pragma acc routine seq` on its prototype, in a header "
                        "of the files that define it and take its address"));
}

/* ---- Pointers to vtables ---- */

#define UNKNOWN_CLASS                                                                              \
    "uses an object that is not constructed, or whose class device code does not know"             \
    "\n  fix: put `#pragma acc routine seq` on a method, in a header of the files that define "    \
    "the "                                                                                         \
    "class's methods and construct the object"

static bool is_type_test(LLVMValueRef instruction)
{
    return calls_named(instruction, "llvm.type.test") ||
           calls_named(instruction, "llvm.public.type.test");
}

static LLVMValueRef tested_type(LLVMValueRef pointer)
{
    value_list users = all_users(pointer);
    EACH (user, users)
        if (is_type_test(*user))
            return LLVMGetOperand(*user, 1);
    return NULL;
}

static void resolve_virtual_call(struct resolver *resolver, LLVMValueRef call, LLVMValueRef vptr,
                                 long distance)
{
    choice_list choices = {0};
    vtable_places places = places_of(&resolver->places, tested_type(vptr));
    EACH (place, places) {
        LLVMValueRef method = entry_beside(*place, distance);
        if (can_be_called_by(method, call) && !starts_with(symbol_name(method), "__cxa_"))
            APPEND(choices, (struct choice){address_of_place(*place), method, NULL});
    }
    mark_obstacles(resolver, &choices);
    replace_site(call, choose(resolver, call, true, vptr, &choices, UNKNOWN_CLASS));
}

/* As for typeid, or for the offset of a virtual base. */
static void resolve_vtable_datum(struct resolver *resolver, LLVMValueRef load, LLVMValueRef vptr,
                                 long distance)
{
    choice_list choices = {0};
    bool is_number = LLVMGetTypeKind(LLVMTypeOf(load)) == LLVMIntegerTypeKind;
    EACH (place, resolver->address_points) {
        LLVMValueRef entry = entry_beside(*place, distance);
        if (entry && !LLVMIsAFunction(entry) && is_number != (LLVMIsAGlobalValue(entry) != NULL))
            APPEND(choices,
                   (struct choice){address_of_place(*place),
                                   is_number ? LLVMConstPtrToInt(entry, LLVMTypeOf(load)) : entry,
                                   NULL});
    }
    replace_site(load, choose(resolver, load, false, vptr, &choices, UNKNOWN_CLASS));
}

/* A pointer to a virtual method is an offset. The method that it gives is then called by pointer.
 */
static void resolve_member_pointer(struct resolver *resolver, LLVMValueRef load, LLVMValueRef vptr)
{
    LLVMValueRef type = NULL;
    value_list users = all_users(vptr);
    EACH (user, users)
        type = type ? type : tested_type(*user);
    choice_list choices = {0};
    vtable_places places = type ? places_of(&resolver->places, type) : (vtable_places){0};
    EACH (place, places) {
        LLVMValueRef method = entry_beside(*place, 0);
        if (!method || !LLVMIsAFunction(method) || starts_with(symbol_name(method), "__cxa_"))
            continue;
        APPEND(choices, (struct choice){address_of_place(*place), method, NULL});
        APPEND(resolver->functions, method);
    }
    replace_site(load,
                 choose(resolver, load, false, LLVMGetOperand(load, 0), &choices, UNKNOWN_CLASS));
}

static void resolve_vtable_load(struct resolver *resolver, LLVMValueRef load, LLVMValueRef vptr)
{
    LLVMValueRef slot = LLVMGetOperand(load, 0);
    LLVMValueRef index = slot == vptr ? LLVMConstNull(LLVMInt64Type()) : LLVMGetOperand(slot, 1);
    if (!LLVMIsAConstantInt(index)) {
        resolve_member_pointer(resolver, load, vptr);
        return;
    }
    bool is_in_bytes = slot != vptr && LLVMGetGEPSourceElementType(slot) == LLVMInt8Type();
    long distance =
        (long)LLVMConstIntGetSExtValue(index) / (is_in_bytes ? (long)sizeof(void *) : 1);
    if (distance < 0) {
        resolve_vtable_datum(resolver, load, vptr, distance);
        return;
    }
    value_list calls = calls_to(load);
    EACH (call, calls)
        resolve_virtual_call(resolver, *call, vptr, distance);
}

/* clang gives no other load a name like this. */
static bool is_vptr(LLVMValueRef instruction)
{
    return LLVMIsALoadInst(instruction) && starts_with(symbol_name(instruction), "vtable");
}

static void resolve_vptr(struct resolver *resolver, LLVMValueRef vptr)
{
    value_list slots = all_users(vptr);
    APPEND(slots, vptr);
    value_list loads = {0};
    EACH (slot, slots) {
        value_list users =
            *slot == vptr || LLVMIsAGetElementPtrInst(*slot) ? all_users(*slot) : (value_list){0};
        EACH (user, users)
            if (LLVMIsALoadInst(*user))
                APPEND(loads, *user);
    }
    EACH (load, loads)
        resolve_vtable_load(resolver, *load, vptr);
}

static void resolve_dynamic_cast(struct resolver *resolver, LLVMValueRef call)
{
    /* An offset, or 1 for a cast that fails: no two polymorphic parts are a byte apart. */
    LLVMValueRef failure =
        LLVMConstIntToPtr(LLVMConstInt(LLVMInt64Type(), 1, false), any_pointer());
    choice_list choices = {0};
    EACH (place, resolver->address_points) {
        long offset;
        enum cast_outcome outcome =
            cast_from(&resolver->address_points, *place, LLVMGetOperand(call, 2), &offset);
        LLVMValueRef value = LLVMConstIntToPtr(
            LLVMConstInt(LLVMInt64Type(), (unsigned long long)offset, true), any_pointer());
        if (outcome != CAST_UNKNOWN)
            APPEND(choices, (struct choice){address_of_place(*place),
                                            outcome == CAST_SUCCEEDS ? value : failure, NULL});
    }
    LLVMValueRef object = LLVMGetOperand(call, 0);
    LLVMValueRef vptr = LLVMBuildLoad2(builder_before(call), any_pointer(), object, "");
    LLVMValueRef chosen = choose(resolver, call, false, vptr, &choices, UNKNOWN_CLASS);
    LLVMBuilderRef builder = builder_before(call);
    LLVMValueRef offset = LLVMBuildPtrToInt(builder, chosen, LLVMInt64Type(), "");
    replace_site(
        call, LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, chosen, failure, ""),
                              LLVMConstNull(any_pointer()),
                              LLVMBuildGEP2(builder, LLVMInt8Type(), object, &offset, 1, ""), ""));
}

/* ---- All that kernels reach ---- */

static void reach_from(struct resolver *resolver, LLVMValueRef value)
{
    if (!LLVMIsAConstant(value) || LLVMIsABlockAddress(value) ||
        (LLVMIsAGlobalValue(value) && is_vtable(value)))
        return;
    if (LLVMIsAGlobalValue(value)) {
        if (map_get(&resolver->seen, symbol_name(value)))
            return;
        map_put(&resolver->seen, format("%s", symbol_name(value)), value);
    }
    if (LLVMIsAFunction(value))
        APPEND(resolver->pending, value);
    else if (!LLVMIsAGlobalVariable(value) || LLVMIsGlobalConstant(value))
        for (int at = 0; at < LLVMGetNumOperands(value); at++)
            reach_from(resolver, LLVMGetOperand(value, (unsigned)at));
}

static void resolve_in(struct resolver *resolver, LLVMValueRef function)
{
    value_list instructions = all_instructions(function), vptrs = {0};
    EACH (instruction, instructions)
        if (is_vptr(*instruction))
            APPEND(vptrs, *instruction);
    EACH (vptr, vptrs)
        resolve_vptr(resolver, *vptr);
    if (vptrs.count)
        instructions = all_instructions(function);
    EACH (instruction, instructions) {
        for (int at = 0; at < LLVMGetNumOperands(*instruction); at++)
            reach_from(resolver, LLVMGetOperand(*instruction, (unsigned)at));
        LLVMValueRef callee =
            LLVMIsACallInst(*instruction) ? LLVMGetCalledValue(*instruction) : NULL;
        if (calls_named(*instruction, "__dynamic_cast"))
            resolve_dynamic_cast(resolver, *instruction);
        else if (callee && !LLVMIsAConstant(callee) && !LLVMIsAInlineAsm(callee) &&
                 !calls_block(*instruction))
            resolve_pointer_call(resolver, *instruction);
    }
}

static void drop_type_tests(LLVMModuleRef module, const char *name)
{
    value_list tests = calls_to(LLVMGetNamedFunction(module, name));
    EACH (test, tests)
        replace_site(*test, LLVMConstAllOnes(LLVMInt1Type()));
}

void resolve_indirect_calls(const struct device_program *program, const value_list *targets)
{
    struct resolver resolver = {.program = program, .places = find_vtable_places(program->module)};
    resolver.address_points = places_of(&resolver.places, NULL);
    EACH (target, *targets)
        if (LLVMIsAFunction(*target))
            APPEND(resolver.functions, *target);
    EACH (kernel, program->kernels)
        reach_from(&resolver, LLVMGetNamedFunction(program->module, kernel->entry));
    while (resolver.pending.count)
        resolve_in(&resolver, resolver.pending.items[--resolver.pending.count]);
    drop_type_tests(program->module, "llvm.type.test");
    drop_type_tests(program->module, "llvm.public.type.test");
}
