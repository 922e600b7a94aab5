/* Ties a unit's module to the host's assembly of the same unit, by adding lines to that. The link
 * must find the host's own variables, functions and vtables, however the host's compiler has named
 * them, and must take from archives all that kernels need. */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/instances.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define GUARD_PREFIX "_ZGVZ"

/* ---- Symbols that are local to the host's object ---- */

struct host_object {
    struct text *assembly;
    struct map labels;
    string_list lambdas; /* the labels of the functions that lambdas convert to */
    string_list named_apart;
    const char *digest;
};

/* Two compilers may spell these symbols differently: the vtable of a class with a lambda among its
 * template's arguments, and the statics of a `static` function template, with their guards. */
static bool is_named_apart(const char *symbol)
{
    return starts_with(symbol, "_ZTV") || starts_with(symbol, "_ZZ") ||
           starts_with(symbol, GUARD_PREFIX);
}

static void read_labels(struct host_object *host)
{
    for (const char *line = text_string(host->assembly); *line; line += *line == '\n') {
        const char *word = line + strspn(line, " \t");
        bool is_assigned = starts_with(word, ".comm") || starts_with(word, ".set");
        if (is_assigned) {
            word += strcspn(word, " \t\n");
            word += strspn(word, " \t");
        }
        size_t length = strcspn(word, ":, \t\n");
        if (is_assigned || (word == line && word[length] == ':' && *word != '.')) {
            const char *label = copy_text(word, length);
            map_put(&host->labels, label, host);
            if (strstr(label, "4_FUNE") && !strchr(label, '.'))
                APPEND(host->lambdas, label);
            if (is_named_apart(label))
                APPEND(host->named_apart, label);
        }
        line += strcspn(line, "\n");
    }
}

/* g++ keeps the instances of a const variable template to their unit, and clang does not. */
static void follow_host_linkage(LLVMModuleRef module, const struct map *labels,
                                const char *assembly)
{
    value_list variables = all_variables(module);
    EACH (variable, variables) {
        const char *name = symbol_name(*variable);
        if (LLVMGetLinkage(*variable) == LLVMLinkOnceODRLinkage &&
            !LLVMIsGlobalConstant(*variable) && map_get(labels, name) &&
            !strstr(assembly, format(".weak\t%s\n", name)) &&
            !strstr(assembly, format(".weak\t%s ", name)))
            make_local(*variable);
    }
}

/* The image is another object, so a local label gets a second name that the whole link can see. */
static void tie(const struct host_object *host, LLVMValueRef symbol, const char *label)
{
    const char *name = label;
    if (is_local_symbol(symbol)) {
        name = format("%s.rootball.%s", label, host->digest);
        text_add(host->assembly, "\t.weak\t%s\n\t.hidden\t%s\n\t.set\t%s,%s\n", name, name, name,
                 label);
    }
    LLVMMetadataRef text = LLVMMDStringInContext2(LLVMGetGlobalContext(), name, strlen(name));
    LLVMGlobalSetMetadata(symbol, LLVMGetMDKindID(HOST_NAME_KIND, strlen(HOST_NAME_KIND)),
                          LLVMMDNodeInContext2(LLVMGetGlobalContext(), &text, 1));
}

static void tie_local_symbols(const struct host_object *host, LLVMModuleRef module,
                              const value_list *kept)
{
    value_list wanted = all_variables(module);
    EACH (symbol, *kept)
        if (LLVMIsAFunction(*symbol))
            APPEND(wanted, *symbol);
    EACH (symbol, wanted) {
        const char *name = symbol_name(*symbol) + (*symbol_name(*symbol) == '\1');
        if (is_local_symbol(*symbol) && map_get(&host->labels, name))
            tie(host, *symbol, name);
    }
}

/* ---- Constants that a function computes once ---- */

/* clang declares it invariant just before it sets the guard. */
LLVMValueRef computed_constant_of(LLVMValueRef symbol)
{
    value_list users = all_users(symbol);
    const bool is_guard = starts_with(symbol_name(symbol), GUARD_PREFIX);
    EACH (user, users)
        for (LLVMValueRef at = *user; at && LLVMIsAInstruction(at);
             at = is_guard ? LLVMGetPreviousInstruction(at) : NULL)
            if (starts_with(callee_of(at), "llvm.invariant.start"))
                return operand(at, 1);
    return NULL;
}

/* GCC works out sqrt(3), and then has no guard and keeps the value where nothing may store. */
static void set_guards_of_folded(const struct host_object *host, LLVMModuleRef module)
{
    value_list variables = all_variables(module);
    EACH (guard, variables) {
        LLVMValueRef constant = starts_with(symbol_name(*guard), GUARD_PREFIX) &&
                                        !map_get(&host->labels, symbol_name(*guard))
                                    ? computed_constant_of(*guard)
                                    : NULL;
        const char *name = constant ? symbol_name(constant) + (*symbol_name(constant) == '\1') : "";
        if (constant && strstr(text_string(host->assembly), format("\n%s:", name)))
            LLVMSetInitializer(*guard, LLVMConstInt(LLVMGlobalGetValueType(*guard), 1, false));
    }
}

/* ---- Symbols that are named apart ---- */

/* By portable name, to the symbols that have it. */
static struct map group_symbols(const string_list *symbols)
{
    struct map groups = {0};
    EACH (symbol, *symbols) {
        const char *name = portable_name(*symbol);
        string_list *group = map_get(&groups, name);
        if (!group)
            map_put(&groups, name, group = allocate(sizeof *group));
        APPEND(*group, *symbol);
    }
    return groups;
}

/* Device code can have its own copy of a constant. */
static bool must_be_hosts(LLVMValueRef variable)
{
    return is_vtable(variable) ||
           (is_local_symbol(variable) && is_named_apart(symbol_name(variable)) &&
            !LLVMIsGlobalConstant(variable) && !computed_constant_of(variable));
}

/* Where two are alike none is tied, and a kernel that meets one of them stops. */
static void tie_by_portable_names(const struct host_object *host, LLVMModuleRef module)
{
    string_list untied = {0};
    value_list variables = all_variables(module);
    EACH (variable, variables)
        if (must_be_hosts(*variable) && !LLVMIsDeclaration(*variable) &&
            !map_get(&host->labels, symbol_name(*variable)))
            APPEND(untied, symbol_name(*variable));
    struct map own = group_symbols(&untied), hosts = group_symbols(&host->named_apart);
    EACH (symbol, untied) {
        const string_list *alike = map_get(&own, portable_name(*symbol));
        const string_list *labels = map_get(&hosts, portable_name(*symbol));
        if (labels && labels->count == 1 && alike->count == 1)
            tie(host, LLVMGetNamedGlobal(module, *symbol), labels->items[0]);
    }
}

/* ---- Lambdas as pointers to functions ---- */

/* g++ has main::{lambda(int)#2}::_FUN(int) where clang has main::$_1::__invoke(int). Both number
 * the lambdas of a scope in their order, so those with the same parameters pair up in that order.
 */
struct conversion {
    const char *scope, *parameters;
    unsigned long line, number;
    const char *label;     /* the host's */
    LLVMValueRef function; /* or the module's */
};

typedef LIST(struct conversion) conversion_list;

static bool read_conversion(const char *symbol, const char *method, struct conversion *conversion)
{
    const char *name = display_name(symbol), *end = strstr(name, format("::%s(", method));
    const char *digits = end ? end - (end[-1] == '}') : name, *start = end;
    while (digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    while (start && start > name && !starts_with(start, "{lambda") && !starts_with(start, "$_"))
        start--;
    if (!end || !strchr("{$", *start))
        return false;
    conversion->scope = copy_text(name, (size_t)(start - name));
    conversion->parameters = strchr(end, '(');
    conversion->number = strtoul(digits, NULL, 10);
    return true;
}

/* Outside functions, g++ takes a lambda's variable for its scope, and clang may not. */
static const char *family_of(const struct conversion *conversion)
{
    bool is_in_function = strchr(conversion->scope, '(') || equal(conversion->scope, "main::");
    return format("%s%s", is_in_function ? conversion->scope : "", conversion->parameters);
}

static int by_source_order(const void *left, const void *right)
{
    const struct conversion *a = left, *b = right;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static void add_to_family(struct map *families, struct conversion conversion)
{
    const char *key = family_of(&conversion);
    conversion_list *family = map_get(families, key);
    if (!family)
        map_put(families, key, family = allocate(sizeof *family));
    APPEND(*family, conversion);
}

/* Where the order is not sure none is tied, and a kernel that meets one of them stops. */
static void tie_family(const struct host_object *host, conversion_list *hosts, conversion_list *own)
{
    if (!hosts || hosts->count != own->count)
        return;
    EACH (each, *hosts)
        if (!equal(each->scope, hosts->items[0].scope))
            return;
    qsort(hosts->items, hosts->count, sizeof *hosts->items, by_source_order);
    qsort(own->items, own->count, sizeof *own->items, by_source_order);
    for (size_t at = 0; at < own->count; at++)
        tie(host, own->items[at].function, hosts->items[at].label);
}

static void tie_lambdas(const struct host_object *host, LLVMModuleRef module)
{
    struct map hosts = {0}, own = {0};
    string_list keys = {0};
    EACH (label, host->lambdas) {
        struct conversion conversion = {.label = *label};
        if (read_conversion(*label, "_FUN", &conversion))
            add_to_family(&hosts, conversion);
    }
    value_list functions = all_functions(module);
    EACH (function, functions) {
        struct conversion conversion = {.function = *function};
        if (!strstr(symbol_name(*function), "8__invokeE") ||
            !read_conversion(symbol_name(*function), "__invoke", &conversion))
            continue;
        conversion.line = LLVMGetDebugLocLine(*function);
        add_to_family(&own, conversion);
        add_once(&keys, family_of(&conversion));
    }
    EACH (key, keys)
        tie_family(host, map_get(&hosts, *key), map_get(&own, *key));
}

/* ---- Symbols that only kernels need ---- */

static void ask_for(LLVMValueRef value, struct map *seen, struct text *assembly)
{
    if (!LLVMIsAConstant(value) || LLVMIsABlockAddress(value))
        return;
    if (LLVMIsAGlobalValue(value)) {
        const char *name = symbol_name(value) + (*symbol_name(value) == '\1');
        if (map_get(seen, name) || starts_with(name, "llvm.") || starts_with(name, "rootball_"))
            return;
        map_put(seen, name, value);
        if (LLVMIsDeclaration(value) && LLVMGetLinkage(value) == LLVMExternalLinkage)
            text_add(assembly, "\t.globl\t%s\n", name);
    }
    value_list users =
        LLVMIsAFunction(value) ? all_instructions(value) : (value_list){&value, 1, 1};
    EACH (user, users)
        for (int at = 0; at < LLVMGetNumOperands(*user); at++)
            ask_for(LLVMGetOperand(*user, (unsigned)at), seen, assembly);
}

/* The host's code may never mention what its kernels call, and the linker would then leave that in
 * its archive. A symbol that is undefined, but that no code refers to, is otherwise harmless. */
static void ask_for_kernels_needs(LLVMModuleRef module, struct text *assembly)
{
    struct map seen = {0};
    value_list markers = calls_to(LLVMGetNamedFunction(module, KERNEL_MARKER));
    EACH (marker, markers)
        ask_for(function_around(*marker), &seen, assembly);
}

void tie_to_host(LLVMModuleRef module, const value_list *kept, struct text *assembly)
{
    struct host_object host = {assembly, .digest = digest(text_string(assembly), assembly->length)};
    read_labels(&host);
    follow_host_linkage(module, &host.labels, text_string(assembly));
    tie_local_symbols(&host, module, kept);
    set_guards_of_folded(&host, module);
    tie_by_portable_names(&host, module);
    tie_lambdas(&host, module);
    ask_for_kernels_needs(module, assembly);
}
