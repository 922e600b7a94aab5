/* Device code finds the host's symbols in a table that each launch fills in (kernel/image.h). For a
 * variable the table has the device's copy. For a function or a vtable it has the host's address,
 * so that objects need no translation as they move: dispatch.c only ever compares such a value.
 *
 * This runs late, so that the optimiser has known the symbols as distinct objects, and so that a
 * kernel asks only for those that it still uses. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"

#include <string.h>

enum { GPU_GLOBAL_SPACE = 1 };

struct router {
    const struct device_program *program;
    enum rbi_machine machine;
    LLVMValueRef table;
    struct map symbols; /* by name, to `struct host_symbol` */
    struct map fillers; /* by the name of a constant, to the function that completes it */
};

static const struct host_symbol *symbol_for(const struct router *router, LLVMValueRef value)
{
    return LLVMIsAGlobalVariable(value) ? map_get(&router->symbols, symbol_name(value)) : NULL;
}

static bool holds_symbol(const struct router *router, LLVMValueRef value)
{
    if (LLVMIsAGlobalValue(value))
        return symbol_for(router, value) != NULL;
    if (!LLVMIsAConstant(value) || LLVMIsABlockAddress(value))
        return false;
    for (int at = 0; at < LLVMGetNumOperands(value); at++)
        if (holds_symbol(router, LLVMGetOperand(value, (unsigned)at)))
            return true;
    return false;
}

/* ---- What each kernel uses ---- */

static bool may_be_written(LLVMValueRef pointer, int depth)
{
    enum { DEEPEST = 8 }; /* which also ends the search in a loop */
    value_list users = all_users(pointer);
    EACH (user, users) {
        if (LLVMIsALoadInst(*user) || LLVMIsAICmpInst(*user) ||
            (LLVMIsAMemCpyInst(*user) && LLVMGetOperand(*user, 0) != pointer))
            continue;
        bool passes_it_on = LLVMIsAGetElementPtrInst(*user) || LLVMIsASelectInst(*user) ||
                            LLVMIsAPHINode(*user) || LLVMIsAConstantExpr(*user);
        if (!passes_it_on || depth == DEEPEST || may_be_written(*user, depth + 1))
            return true;
    }
    return false;
}

static void list_derived(LLVMValueRef pointer, value_list *derived)
{
    if (has_value(derived, pointer))
        return;
    APPEND(*derived, pointer);
    value_list users = all_users(pointer);
    EACH (user, users)
        if (opcode_of(*user) == LLVMGetElementPtr || opcode_of(*user) == LLVMSelect ||
            opcode_of(*user) == LLVMPHI || opcode_of(*user) == LLVMPtrToInt ||
            opcode_of(*user) == LLVMAddrSpaceCast)
            list_derived(*user, derived);
}

static bool is_foreign(LLVMValueRef value, const value_list *derived)
{
    return !has_value(derived, value) && !LLVMIsAConstant(value);
}

static bool address_matters(LLVMValueRef constant);

/* For a constant that holds an address, or is part of one that does: whether that address matters
 * where code takes it out again. A copy of the whole is not traced, so it counts as mattering. */
static bool held_address_matters(LLVMValueRef holder)
{
    value_list places = {0};
    list_derived(holder, &places);
    EACH (place, places) {
        value_list users = all_users(*place);
        EACH (user, users) {
            const bool is_around = !LLVMIsAGlobalValue(*place) && LLVMIsAConstant(*user) &&
                                   !LLVMIsAConstantExpr(*user);
            if (is_around
                    ? held_address_matters(*user)
                    : LLVMIsAMemCpyInst(*user) ||
                          (LLVMIsALoadInst(*user) && is_pointer(*user) && address_matters(*user)))
                return true;
        }
    }
    return false;
}

/* Whether code relates the address to a pointer from elsewhere, or stores it in the program's data.
 * A constant must then be the one copy that the host's pointers are translated to. */
static bool address_matters(LLVMValueRef constant)
{
    value_list derived = {0};
    list_derived(constant, &derived);
    EACH (pointer, derived) {
        value_list users = all_users(*pointer);
        EACH (user, users) {
            LLVMOpcode opcode = opcode_of(*user);
            if ((LLVMIsAConstantArray(*user) || LLVMIsAConstantStruct(*user)) &&
                held_address_matters(*user))
                return true;
            if (opcode == LLVMStore ? operand(*user, 0) == *pointer &&
                                          !LLVMIsAAllocaInst(base_pointer(operand(*user, 1)))
                                    : (opcode == LLVMICmp || opcode == LLVMSub) &&
                                          (is_foreign(operand(*user, 0), &derived) ||
                                           is_foreign(operand(*user, 1), &derived)))
                return true;
        }
    }
    return false;
}

struct reach {
    const struct router *router;
    struct map seen;
    value_list pending; /* functions, and constants of the module */
    symbol_use_list *uses;
    value_list constants; /* that hold symbols */
    const bool *is_written;
    remark_list *remarks;
};

static bool is_new(struct reach *reach, const char *name)
{
    if (map_get(&reach->seen, name))
        return false;
    map_put(&reach->seen, name, reach);
    return true;
}

static void use_symbol(struct reach *reach, const struct host_symbol *symbol, LLVMValueRef site)
{
    if (!is_new(reach, format("&%s", symbol->name)))
        return;
    unsigned index = (unsigned)(symbol - reach->router->program->symbols.items);
    APPEND(*reach->uses, (struct symbol_use){index, reach->is_written[index]});
    if (symbol->is_variable && !symbol->host_name && !symbol->initial)
        refuse_instruction(
            site,
            (struct lack){format("uses the static variable '%s', which cannot be "
                                 "found in the host's code",
                                 display_name(symbol->name)),
                          "make it an ordinary global, or const if nothing changes it"},
            reach->remarks);
}

static void reach_value(struct reach *reach, LLVMValueRef value, LLVMValueRef site)
{
    const struct host_symbol *symbol = symbol_for(reach->router, value);
    if (symbol) {
        use_symbol(reach, symbol, site);
    } else if (LLVMIsAGlobalVariable(value)) {
        LLVMValueRef initial = LLVMGetInitializer(value);
        if (!initial || !is_new(reach, symbol_name(value)))
            return;
        if (holds_symbol(reach->router, initial))
            APPEND(reach->constants, value);
        reach_value(reach, initial, site);
    } else if (LLVMIsAFunction(value)) {
        if (is_new(reach, symbol_name(value)))
            APPEND(reach->pending, value);
    } else if (LLVMIsAConstant(value) && !LLVMIsABlockAddress(value)) {
        for (int at = 0; at < LLVMGetNumOperands(value); at++)
            reach_value(reach, LLVMGetOperand(value, (unsigned)at), site);
    }
}

static void reach_from_pending(struct reach *reach)
{
    while (reach->pending.count) {
        value_list instructions = all_instructions(reach->pending.items[--reach->pending.count]);
        EACH (instruction, instructions) {
            for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(*instruction); at++)
                reach_value(reach, LLVMGetOperand(*instruction, at), *instruction);
        }
    }
}

/* ---- Loading from the table ---- */

static LLVMValueRef load_invariant(LLVMBuilderRef builder, LLVMTypeRef type, LLVMValueRef address)
{
    static const char kind[] = "invariant.load";
    LLVMValueRef load = LLVMBuildLoad2(builder, type, address, "");
    LLVMSetMetadata(load, LLVMGetMDKindID(kind, sizeof kind - 1), LLVMMDNode(NULL, 0));
    return load;
}

static LLVMValueRef load_address(const struct router *router, LLVMBuilderRef builder,
                                 const struct host_symbol *symbol)
{
    bool is_gpu = router->machine == RBI_MACHINE_GPU;
    LLVMValueRef table =
        is_gpu ? router->table : LLVMBuildLoad2(builder, any_pointer(), router->table, "");
    LLVMValueRef index =
        LLVMConstInt(LLVMInt64Type(), (size_t)(symbol - router->program->symbols.items), false);
    LLVMValueRef slot = LLVMBuildInBoundsGEP2(builder, any_pointer(), table, &index, 1, "");
    if (!is_gpu || !symbol->is_variable)
        return load_invariant(builder, any_pointer(), slot);
    /* So that the GPU uses its faster loads for global memory. */
    LLVMTypeRef global = LLVMPointerTypeInContext(LLVMGetGlobalContext(), GPU_GLOBAL_SPACE);
    return LLVMBuildAddrSpaceCast(builder, load_invariant(builder, global, slot), any_pointer(),
                                  "");
}

/* The constant's value, computed by instructions from the table. */
static LLVMValueRef compute(const struct router *router, LLVMBuilderRef builder,
                            LLVMValueRef constant)
{
    if (!holds_symbol(router, constant))
        return constant;
    if (LLVMIsAGlobalValue(constant))
        return load_address(router, builder, symbol_for(router, constant));
    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    LLVMValueRef *parts = allocate(count * sizeof *parts);
    for (unsigned at = 0; at < count; at++)
        parts[at] = compute(router, builder, LLVMGetOperand(constant, at));
    if (LLVMIsAConstantExpr(constant)) {
        LLVMOpcode opcode = LLVMGetConstOpcode(constant);
        if (opcode == LLVMGetElementPtr)
            return LLVMBuildGEP2(builder, LLVMGetGEPSourceElementType(constant), parts[0],
                                 parts + 1, count - 1, "");
        return count == 1 ? LLVMBuildCast(builder, opcode, parts[0], LLVMTypeOf(constant), "")
                          : LLVMBuildBinOp(builder, opcode, parts[0], parts[1], "");
    }
    LLVMValueRef whole = LLVMGetPoison(LLVMTypeOf(constant));
    for (unsigned at = 0; at < count; at++)
        whole = LLVMIsAConstantVector(constant)
                    ? LLVMBuildInsertElement(builder, whole, parts[at],
                                             LLVMConstInt(LLVMInt32Type(), at, false), "")
                    : LLVMBuildInsertValue(builder, whole, parts[at], at, "");
    return whole;
}

/* The optimiser hoists and merges the loads. */
static void route_operand(const struct router *router, LLVMValueRef instruction, unsigned at)
{
    LLVMValueRef constant = LLVMGetOperand(instruction, at);
    if (!holds_symbol(router, constant))
        return;
    if (!LLVMIsAPHINode(instruction)) {
        LLVMSetOperand(instruction, at, compute(router, builder_before(instruction), constant));
        return;
    }
    LLVMBasicBlockRef from = LLVMGetIncomingBlock(instruction, at);
    LLVMValueRef value =
        compute(router, builder_before(LLVMGetBasicBlockTerminator(from)), constant);
    for (; at < LLVMCountIncoming(instruction); at++)
        if (LLVMGetIncomingBlock(instruction, at) == from)
            LLVMSetOperand(instruction, at, value);
}

/* ---- Constants that hold symbols, such as a table of functions ---- */

/* Returns the constant with those parts as zeros, and has the builder store them. */
static LLVMValueRef store_parts(const struct router *router, LLVMBuilderRef builder,
                                LLVMValueRef constant, LLVMValueRef address)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    if (!holds_symbol(router, constant))
        return constant;
    if (!LLVMIsAConstantArray(constant) && !LLVMIsAConstantStruct(constant)) {
        LLVMBuildStore(builder, compute(router, builder, constant), address);
        return LLVMConstNull(type);
    }
    unsigned count = (unsigned)LLVMGetNumOperands(constant);
    LLVMValueRef *parts = allocate(count * sizeof *parts);
    for (unsigned at = 0; at < count; at++) {
        LLVMValueRef path[] = {LLVMConstNull(LLVMInt32Type()),
                               LLVMConstInt(LLVMInt32Type(), at, false)};
        parts[at] = store_parts(router, builder, LLVMGetOperand(constant, at),
                                LLVMConstInBoundsGEP2(type, address, path, 2));
    }
    return LLVMIsAConstantArray(constant) ? LLVMConstArray2(LLVMGetElementType(type), parts, count)
                                          : LLVMConstNamedStruct(type, parts, count);
}

/* Every thread stores the same values before it reads any, so none waits for another. */
static LLVMValueRef filler_for(struct router *router, LLVMValueRef variable)
{
    LLVMValueRef filler = map_get(&router->fillers, symbol_name(variable));
    if (filler)
        return filler;
    filler = LLVMAddFunction(router->program->module, "rootball_fill",
                             LLVMFunctionType(LLVMVoidType(), NULL, 0, false));
    LLVMBuilderRef builder = builder_in(LLVMAppendBasicBlock(filler, ""));
    LLVMSetInitializer(variable,
                       store_parts(router, builder, LLVMGetInitializer(variable), variable));
    LLVMSetGlobalConstant(variable, false);
    LLVMSetExternallyInitialized(variable, true);
    LLVMBuildRetVoid(builder);
    make_local(filler);
    map_put(&router->fillers, symbol_name(variable), filler);
    return filler;
}

static void fill_at_start(struct router *router, LLVMValueRef kernel, const value_list *constants)
{
    EACH (constant, *constants) {
        LLVMValueRef filler = filler_for(router, *constant);
        emit_call(builder_before(LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(kernel))), filler,
                  NULL);
    }
}

/* ---- The whole module ---- */

static LLVMValueRef add_table(const struct device_program *program, enum rbi_machine machine)
{
    if (machine != RBI_MACHINE_GPU) {
        LLVMValueRef pointer = LLVMAddGlobal(program->module, any_pointer(), CPU_TABLE);
        LLVMSetThreadLocal(pointer, true);
        LLVMSetVisibility(pointer, LLVMHiddenVisibility);
        return pointer;
    }
    LLVMTypeRef type = LLVMArrayType2(any_pointer(), program->symbols.count);
    LLVMValueRef table =
        LLVMAddGlobalInAddressSpace(program->module, type, RBI_GPU_GLOBALS, GPU_GLOBAL_SPACE);
    LLVMSetInitializer(table, LLVMConstNull(type));
    LLVMSetExternallyInitialized(table, true);
    return table;
}

static value_list variants_of(LLVMModuleRef module, const struct built_kernel *kernel)
{
    value_list variants = {0};
    for (size_t at = 0; at < RBI_VARIANTS; at++)
        if (kernel->code.variants[at])
            APPEND(variants, LLVMGetNamedFunction(module, kernel->code.variants[at]));
    return variants;
}

/* What the optimiser has learnt of the memory that a function touches knew no table. */
static void route_function(const struct router *router, LLVMValueRef function)
{
    value_list instructions = all_instructions(function);
    if (instructions.count)
        remove_attribute(function, "memory");
    EACH (instruction, instructions)
        for (unsigned at = 0; at < (unsigned)LLVMGetNumOperands(*instruction); at++)
            route_operand(router, *instruction, at);
}

void route_through_table(const struct device_program *program, enum rbi_machine machine,
                         struct built_kernel *kernels, remark_list *remarks)
{
    if (!program->symbols.count)
        return;
    struct router router = {program, machine, add_table(program, machine), {0}, {0}};
    bool *is_written = allocate(program->symbols.count);
    EACH (symbol, program->symbols) {
        LLVMValueRef variable = LLVMGetNamedGlobal(program->module, symbol->name);
        if (!symbol->is_constant || (variable && address_matters(variable)))
            map_put(&router.symbols, symbol->name, symbol);
        is_written[symbol - program->symbols.items] = variable && symbol->is_variable &&
                                                      !LLVMIsGlobalConstant(variable) &&
                                                      may_be_written(variable, 0);
    }
    value_list *constants = allocate(program->kernels.count * sizeof *constants);
    for (size_t at = 0; at < program->kernels.count; at++) {
        struct reach reach = {.router = &router,
                              .pending = variants_of(program->module, &kernels[at]),
                              .uses = &kernels[at].uses,
                              .is_written = is_written,
                              .remarks = remarks};
        reach_from_pending(&reach);
        constants[at] = reach.constants;
    }
    value_list functions = all_functions(program->module);
    EACH (function, functions)
        route_function(&router, *function);
    for (size_t at = 0; at < program->kernels.count; at++) {
        value_list variants = variants_of(program->module, &kernels[at]);
        EACH (variant, variants)
            fill_at_start(&router, *variant, &constants[at]);
    }
}
