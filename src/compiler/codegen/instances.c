/* The ABI fixes most symbols, but not those of lambdas, which each compiler numbers in its own way.
 * So two symbols are a pair if they are the only ones that are alike: as they are; or demangled,
 * with lambdas' names left out; or with parameters left out too; or in the end, at all.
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

enum likeness { SAME_SYMBOL, SAME_NAME, SAME_TEMPLATE, SAME_CONSTRUCT, LIKENESSES };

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

static const char *plain_name(const char *at, bool has_parameters)
{
    struct text name = {0};
    while (*at) {
        const char *end = strchr("({[", *at) ? after_brackets(at) : at + 1;
        if (*at == '{' || starts_with(at, "$_")) {
            end = *at == '{' ? end : at + 2 + strspn(at + 2, "0123456789");
            if (starts_with(end, "::operator()(" LAMBDA_TAG))
                drop_plain_scopes(&name);
            text_add(&name, "$");
        } else if (*at == '(' && !has_parameters && !starts_with(at + 1, LAMBDA_TAG) &&
                   (starts_with(end, "::") || starts_with(end, " const::"))) {
            text_add(&name, "()");
        } else if (!starts_with(at, "[abi:")) {
            end = at + 1;
            text_append(&name, at, 1);
        }
        at = end;
    }
    return text_string(&name);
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
    return (struct instance){
        symbol, readable,
        .forms = {has_lambda ? name : symbol, name, plain_name(readable, false),
                  copy_text(own, strlen(INSTANCE_NAME) +
                                     strspn(own + strlen(INSTANCE_NAME), "0123456789"))}};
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
