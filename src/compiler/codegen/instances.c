/* The ABI fixes most symbols, but not those of lambdas, which each compiler numbers in its own way.
 * So two symbols are a pair if they are the only ones that are alike: as they are; or demangled,
 * with lambdas' names left out; or with parameters left out too; or in the lambdas that they
 * mention; or in the end, at all.
 *
 * Either compiler may have dropped an instance that is never called. */
#include "compiler/codegen/instances.h"
#include "compiler/instances.h"

#include <ctype.h>
#include <llvm-c/Comdat.h>
#include <stdlib.h>
#include <string.h>

char *demangle(const char *symbol, char *buffer, size_t *size,
               int *status) __asm__("__cxa_demangle");

enum likeness { SAME_SYMBOL, SAME_NAME, SAME_TEMPLATE, SAME_LAMBDAS, SAME_CONSTRUCT, LIKENESSES };

struct instance {
    const char *symbol, *readable;
    const char *forms[LIKENESSES];
    char *blank;         /* in the host's assembly */
    LLVMValueRef global; /* or in the module */
    bool is_paired;
};

typedef LIST(struct instance) instance_list;

static const char *after_brackets(const char *at)
{
    size_t depth = 0;
    do {
        depth += strchr("({[", *at) != NULL;
        depth -= strchr(")}]", *at) != NULL;
    } while (*++at && depth);
    return at;
}

/* One compiler puts a global's lambda in the scope of the variable, and the other does not. */
static void drop_plain_scopes(struct text *name)
{
    while (name->length > 2 && ends_with(name->data, "::")) {
        size_t start = name->length - 2;
        while (start &&
               (isalnum((unsigned char)name->data[start - 1]) || name->data[start - 1] == '_'))
            start--;
        if (start == name->length - 2)
            break;
        name->data[name->length = start] = '\0';
    }
}

static const char *tag_at(const char *at)
{
    return copy_text(at, strlen(LAMBDA_TAG) + strspn(at + strlen(LAMBDA_TAG), "0123456789"));
}

/* Adds the closure type at `at` as "$", or with its tag if it is the scope that names a lambda. g++
 * has the tag right only in the type, and clang may have it only in the call's parameters. */
static const char *add_closure(struct text *name, const char *at)
{
    static const char call[] = "::operator()";
    const char *end = *at == '{' ? after_brackets(at) : at + 2 + strspn(at + 2, "0123456789");
    const char *parameters = starts_with(end, call) ? end + strlen(call) : "";
    const char *tag = starts_with(at, "{lambda(" LAMBDA_TAG)    ? strchr(at, '(') + 1
                      : starts_with(parameters, "(" LAMBDA_TAG) ? parameters + 1
                                                                : NULL;
    if (tag)
        drop_plain_scopes(name);
    text_add(name, "$%s", tag ? tag_at(tag) : "");
    return tag && *parameters ? after_brackets(parameters) : end;
}

static const char *plain_name(const char *at, bool has_parameters)
{
    struct text name = {0};
    while (*at) {
        const char *end = strchr("([", *at) ? after_brackets(at) : at + 1;
        bool is_scope = starts_with(end, "::") || starts_with(end, " const::");
        if (*at == '{' || starts_with(at, "$_"))
            at = add_closure(&name, at);
        else if ((*at == '(' && is_scope && !has_parameters) || starts_with(at, "[abi:"))
            at = end;
        else
            text_append(&name, at++, 1);
    }
    return text_string(&name);
}

static const char *tags_in(const char *symbol)
{
    struct text tags = {0};
    for (const char *at = symbol; (at = strstr(at, LAMBDA_TAG)); at++)
        text_add(&tags, " %s", tag_at(at));
    return text_string(&tags);
}

const char *portable_name(const char *symbol)
{
    char *demangled = demangle(symbol, NULL, NULL, NULL);
    const char *name = plain_name(demangled ? demangled : symbol, true);
    free(demangled);
    return name;
}

static struct instance instance_named(const char *symbol)
{
    char *demangled = demangle(symbol, NULL, NULL, NULL);
    const char *readable = format("%s", demangled ? demangled : symbol);
    bool is_read = demangled != NULL;
    free(demangled);
    const char *own = strstr(symbol, INSTANCE_NAME);
    bool has_lambda = strchr(readable, '{') || strstr(readable, "$_") || !is_read;
    const char *name = plain_name(readable, true);
    const char *construct =
        copy_text(own, strlen(INSTANCE_NAME) + strspn(own + strlen(INSTANCE_NAME), "0123456789"));
    return (struct instance){symbol, readable,
                             .forms = {has_lambda ? name : symbol, name,
                                       plain_name(readable, false),
                                       format("%s%s", construct, tags_in(symbol)), construct}};
}

/* Each blank follows its label. */
static void find_in_assembly(struct text *assembly, instance_list *instances)
{
    const char *symbol = NULL;
    for (char *line = assembly->data, *end; line && (end = strchr(line, '\n')); line = end + 1) {
        size_t length = (size_t)(end - line);
        char *blank = memmem(line, length, INSTANCE_BLANK, strlen(INSTANCE_BLANK));
        if (blank && symbol) {
            APPEND(*instances, instance_named(symbol));
            instances->items[instances->count - 1].blank = blank;
            symbol = NULL;
        } else if (!isspace((unsigned char)*line) && *line != '#' &&
                   memmem(line, length, INSTANCE_NAME, strlen(INSTANCE_NAME))) {
            const char *start = strstr(line, "_Z");
            symbol = start && start < end ? copy_text(start, strcspn(start, "\":")) : NULL;
        }
    }
}

static void find_in_module(LLVMModuleRef module, instance_list *instances)
{
    for (LLVMValueRef global = LLVMGetFirstGlobal(module); global;
         global = LLVMGetNextGlobal(global)) {
        const char *symbol = LLVMGetValueName2(global, &(size_t){0});
        if (!starts_with(symbol, "_ZZ") || !strstr(symbol, INSTANCE_NAME))
            continue;
        APPEND(*instances, instance_named(format("%s", symbol)));
        instances->items[instances->count - 1].global = global;
    }
}

static void fill_in(struct instance *instance, const char *symbol)
{
    const char *text = digest(symbol, strlen(symbol));
    if (instance->blank) {
        memcpy(instance->blank, text, sizeof INSTANCE_BLANK - 1);
        return;
    }
    /* Another unit may have paired the same symbol with another. */
    LLVMSetComdat(instance->global, NULL);
    LLVMSetLinkage(instance->global, LLVMInternalLinkage);
    LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(instance->global));
    LLVMSetInitializer(instance->global,
                       LLVMConstStringInContext2(context, text, strlen(text), false));
}

/* The unpaired instances that have one form. */
struct group {
    struct instance *host, *device;
    size_t hosts, devices;
};

static struct map group_by(instance_list *instances, enum likeness likeness)
{
    struct map groups = {0};
    EACH (instance, *instances) {
        if (instance->is_paired)
            continue;
        struct group *group = map_get(&groups, instance->forms[likeness]);
        if (!group)
            map_put(&groups, instance->forms[likeness], group = allocate(sizeof *group));
        *(instance->blank ? &group->host : &group->device) = instance;
        ++*(instance->blank ? &group->hosts : &group->devices);
    }
    return groups;
}

void match_instances(struct text *assembly, LLVMModuleRef module)
{
    instance_list instances = {0};
    find_in_assembly(assembly, &instances);
    find_in_module(module, &instances);
    EACH (instance, instances)
        fill_in(instance,
                instance->blank ? instance->symbol : format("%s alone", instance->symbol));
    for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++) {
        struct map groups = group_by(&instances, likeness);
        EACH (instance, instances) {
            struct group *group =
                instance->is_paired ? NULL : map_get(&groups, instance->forms[likeness]);
            if (group && group->hosts == 1 && group->devices == 1) {
                fill_in(group->device, group->host->symbol);
                group->host->is_paired = group->device->is_paired = true;
            } else if (group && group->hosts && group->devices && likeness == SAME_CONSTRUCT) {
                die("cannot tell which kernel belongs to this instance of a template:\n  %s\n"
                    "  fix: give it a named class in place of each lambda or unnamed type",
                    group->host->readable);
            }
        }
    }
}
