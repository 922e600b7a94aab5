/* Joins the units' modules into one that holds only what kernels reach.
 *
 * Variables belong to the host. Only true constants keep their values here: any other becomes a
 * bare declaration, so that nothing is assumed of it until globals.c finds it in the image's table.
 */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"
#include "compiler/codegen/vtables.h"

#include <llvm-c/Target.h>
#include <string.h>

static void note_flags(struct device_program *program, LLVMModuleRef unit,
                       struct record_header *header)
{
    program->has_debug_info |= (header->flags & RECORD_DEBUG) != 0;
    value_list markers = calls_to(LLVMGetNamedFunction(unit, KERNEL_MARKER));
    EACH (marker, markers) {
        unsigned length = 0;
        const char *file = LLVMGetDebugLocFilename(*marker, &length);
        if (file)
            map_put(&program->flags_by_file, copy_text(file, length), header);
    }
}

static LLVMModuleRef read_records(struct device_program *program, const struct text *records)
{
    LLVMModuleRef whole = NULL;
    for (size_t at = 0; at < records->length;) {
        struct record_header *header = allocate(sizeof *header);
        size_t left = records->length - at;
        memcpy(header, records->data + at, left < sizeof *header ? left : sizeof *header);
        if (left < sizeof *header ||
            memcmp(header->magic, RECORD_MAGIC, sizeof header->magic) != 0 ||
            header->size > left - sizeof *header)
            die("an object's device code is damaged, or is from another version of Rootball\n"
                "  fix: compile all files again");
        LLVMModuleRef unit =
            read_bitcode(records->data + at + sizeof *header, header->size, "an object");
        note_flags(program, unit, header);
        if (whole)
            join_modules(whole, unit);
        else
            whole = unit;
        at += sizeof *header + header->size;
    }
    return whole;
}

/* ---- Kernels ---- */

static const char *features_of(LLVMValueRef function)
{
    static const char key[] = "target-features";
    LLVMAttributeRef attribute = LLVMGetStringAttributeAtIndex(
        function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key, sizeof key - 1);
    unsigned length = 0;
    const char *features = attribute ? LLVMGetStringAttributeValue(attribute, &length) : "";
    return copy_text(features, length);
}

/* A profiler shows this name, so it has the construct's file and line. */
static const char *entry_name(LLVMValueRef marker, size_t index)
{
    unsigned length = 0;
    const char *path = LLVMGetDebugLocFilename(marker, &length);
    char *name = format("rootball_%s_%u_%zu", basename(copy_text(path ? path : "", length)),
                        LLVMGetDebugLocLine(marker), index);
    for (char *at = name; *at; at++)
        if (!(*at >= 'a' && *at <= 'z') && !(*at >= 'A' && *at <= 'Z') &&
            !(*at >= '0' && *at <= '9'))
            *at = '_';
    return name;
}

static void find_kernels(struct device_program *program, const value_list *kept,
                         struct map *entries)
{
    struct map markers = {0}, seen = {0};
    value_list calls = calls_to(LLVMGetNamedFunction(program->module, KERNEL_MARKER));
    EACH (call, calls)
        map_put(&markers, format("%s", symbol_name(function_around(*call))), *call);
    EACH (entry, *kept) {
        LLVMValueRef marker = map_get(&markers, symbol_name(*entry));
        if (!marker)
            continue;
        struct device_kernel kernel = {entry_name(marker, program->kernels.count),
                                       string_behind(LLVMGetOperand(marker, 1)),
                                       string_behind(LLVMGetOperand(marker, 2))};
        if (!kernel.key)
            die("the kernel in %s has no key", display_name(symbol_name(*entry)));
        /* One file may be in a link twice. */
        const char *identity = format("%s %s", kernel.key, kernel.instance ? kernel.instance : "");
        if (map_get(&seen, identity)) {
            map_put(entries, format("%s", symbol_name(*entry)), *entry);
            continue;
        }
        map_put(&seen, identity, marker);
        map_put(entries, kernel.entry, *entry);
        set_symbol_name(*entry, kernel.entry);
        APPEND(program->kernels, kernel);
        const char *features = features_of(*entry);
        bool agrees = !program->cpu_features || equal(program->cpu_features, features);
        program->cpu_features = agrees ? features : "";
    }
}

/* ---- Symbols ---- */

static bool refers_to_symbols(LLVMValueRef constant)
{
    if (LLVMIsAGlobalValue(constant))
        return true;
    for (int at = 0; at < LLVMGetNumOperands(constant); at++)
        if (refers_to_symbols(LLVMGetOperand(constant, (unsigned)at)))
            return true;
    return false;
}

static const char *host_name_of(LLVMValueRef symbol)
{
    value_list nodes = attached_nodes(symbol, HOST_NAME_KIND);
    if (!nodes.count)
        return is_local_symbol(symbol) ? NULL : format("%s", symbol_name(symbol));
    unsigned length;
    const char *name =
        LLVMGetMDString(node_operands(LLVMValueAsMetadata(nodes.items[0])).items[0], &length);
    return copy_text(name, length);
}

/* LLVM destroys a constant along with the last variable that has it, so another module keeps it. */
static LLVMValueRef lasting_initializer(LLVMValueRef variable)
{
    static LLVMModuleRef keeper;
    if (!keeper)
        keeper = LLVMModuleCreateWithName("initializers");
    LLVMValueRef value = LLVMGetInitializer(variable);
    LLVMSetInitializer(LLVMAddGlobal(keeper, LLVMTypeOf(value), ""), value);
    return value;
}

static struct host_symbol describe(LLVMValueRef value)
{
    struct host_symbol symbol = {.name = format("%s", symbol_name(value)),
                                 .host_name = host_name_of(value),
                                 .is_variable = LLVMIsAGlobalVariable(value) && !is_vtable(value),
                                 .type = LLVMGlobalGetValueType(value)};
    if (LLVMTypeIsSized(symbol.type))
        symbol.size =
            LLVMABISizeOfType(LLVMGetModuleDataLayout(LLVMGetGlobalParent(value)), symbol.type);
    /* A function's static that has a name on both sides is missing only if the function is.
     * One that is const can be computed again. */
    bool is_optional =
        LLVMGetLinkage(value) == LLVMLinkOnceODRLinkage ||
        (!symbol.host_name && (ends_with(symbol.name, ".rootball") || computed_constant_of(value)));
    if (symbol.is_variable && is_optional && !refers_to_symbols(LLVMGetInitializer(value)))
        symbol.initial = lasting_initializer(value);
    symbol.may_be_missing = symbol.initial || !symbol.is_variable;
    const value_list entries =
        is_vtable(value) && !LLVMIsDeclaration(value) ? entries_of(value) : (value_list){0};
    EACH (entry, entries)
        APPEND(symbol.methods,
               LLVMIsAGlobalValue(*entry) && !starts_with(symbol_name(*entry), "_ZTI"));
    return symbol;
}

static bool belongs_to_host(const struct device_program *program, LLVMValueRef variable)
{
    if (LLVMIsDeclaration(variable))
        return !device_library_has(program->library, variable);
    return !LLVMIsGlobalConstant(variable) || is_vtable(variable);
}

/* The host's compiler may have dropped an inline one, and the image can supply only plain bytes. */
static bool may_be_hosts_constant(LLVMValueRef variable)
{
    return !LLVMIsDeclaration(variable) && LLVMGetUnnamedAddress(variable) == LLVMNoUnnamedAddr &&
           host_name_of(variable) && !starts_with(symbol_name(variable), "_ZT") &&
           (LLVMGetLinkage(variable) != LLVMLinkOnceODRLinkage ||
            !refers_to_symbols(LLVMGetInitializer(variable)));
}

static struct host_symbol describe_constant(LLVMValueRef variable)
{
    struct host_symbol symbol = describe(variable);
    symbol.is_constant = true;
    if (!is_local_symbol(variable) && !refers_to_symbols(LLVMGetInitializer(variable)))
        symbol.initial = lasting_initializer(variable);
    symbol.may_be_missing = symbol.initial != NULL;
    return symbol;
}

static void make_declaration(LLVMValueRef variable)
{
    LLVMSetInitializer(variable, NULL);
    LLVMSetLinkage(variable, LLVMExternalLinkage);
    LLVMSetUnnamedAddress(variable, LLVMNoUnnamedAddr);
}

/* In C, a kernel's parts are blocks, whose calls only the scheduler makes direct. */
static bool has_address_taken(LLVMValueRef function)
{
    return calls_to(function).count < all_users(function).count &&
           !strstr(symbol_name(function), "_block_invoke");
}

/* A function's address is only ever compared, so a symbol of its own takes over that job. The code
 * then stays only if something calls it. */
static struct host_symbol split_off_address(LLVMValueRef function)
{
    struct host_symbol symbol = describe(function);
    LLVMValueRef address = LLVMAddGlobal(LLVMGetGlobalParent(function), LLVMInt8Type(),
                                         format("%s.address", symbol.name));
    value_list calls = calls_to(function);
    LLVMReplaceAllUsesWith(function, address);
    EACH (call, calls)
        LLVMSetOperand(*call, (unsigned)LLVMGetNumOperands(*call) - 1, function);
    symbol.name = format("%s", symbol_name(address));
    return symbol;
}

/* A symbol's linkage tells how the host knows it, so all are described before any is made local. */
static void keep_what_kernels_reach(struct device_program *program)
{
    value_list functions = all_functions(program->module);
    value_list variables = all_variables(program->module);
    LIST(struct host_symbol) candidates = {0};
    EACH (function, functions) {
        if (has_address_taken(*function))
            APPEND(candidates, split_off_address(*function));
        make_local(*function);
    }
    EACH (variable, variables) {
        if (belongs_to_host(program, *variable)) {
            APPEND(candidates, describe(*variable));
            make_declaration(*variable);
        } else if (may_be_hosts_constant(*variable)) {
            APPEND(candidates, describe_constant(*variable));
        }
        make_local(*variable);
    }
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(program->module); alias;
         alias = LLVMGetNextGlobalAlias(alias)) {
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
        LLVMSetLinkage(alias, LLVMInternalLinkage);
    }
    EACH (kernel, program->kernels)
        LLVMSetLinkage(LLVMGetNamedFunction(program->module, kernel->entry), LLVMExternalLinkage);
    apply_passes(program->module, "globaldce", NULL);

    EACH (symbol, candidates)
        if (LLVMGetNamedGlobal(program->module, symbol->name))
            APPEND(program->symbols, *symbol);
}

static value_list take_kept_list(LLVMModuleRef module)
{
    value_list kept = {0};
    LLVMValueRef list = LLVMGetNamedGlobal(module, KEPT_LIST), value = LLVMGetInitializer(list);
    for (int at = 0; at < LLVMGetNumOperands(value); at++)
        APPEND(kept, LLVMGetOperand(value, (unsigned)at));
    LLVMDeleteGlobal(list);
    return kept;
}

bool join_units(struct device_program *program, const struct text *records)
{
    program->module = read_records(program, records);
    value_list kept = take_kept_list(program->module), targets = {0};
    struct map entries = {0};
    find_kernels(program, &kept, &entries);
    if (!program->kernels.count) {
        program->module = NULL;
        return true;
    }
    EACH (symbol, kept)
        if (!map_get(&entries, symbol_name(*symbol)))
            APPEND(targets, *symbol);
    heed_other_units_casts(program->module);
    resolve_indirect_calls(program, &targets);
    remark_list remarks = {0};
    settle_local_copies(program->module, &remarks);
    keep_what_kernels_reach(program);
    return print_remarks(program, &remarks, true);
}
