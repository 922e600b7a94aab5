#include "compiler/analysis/helpers.h"
#include "compiler/analysis/scratch.h"
#include "compiler/analysis/uses.h"

struct search {
    struct program *program;
    const struct variable *variable;
    struct helper_use found;
    bool has_unknown_target, has_foreign_target;
    struct map seen;
};

static bool names_static(const struct function *function, const struct variable *variable)
{
    EACH (each, function->code.statics)
        if (*each == variable)
            return true;
    return false;
}

static void read_helper(struct search *search, const struct function *helper, bool is_certain)
{
    const use_list uses = uses_in(search->program, helper->extent);
    span_list names = {0};
    EACH (use, uses) {
        if (use->variable != search->variable)
            continue;
        search->found.may_use = true;
        search->found.may_write |= use->access != ACCESS_READ;
        APPEND(names, use->name);
        if (is_certain && use->access != ACCESS_READ && use->access != ACCESS_ADDRESS)
            search->found.writer = helper;
    }
    if (is_certain && names.count && !is_set_first(search->program->source, names))
        search->found.reader = helper;
}

static void read_callees(struct search *search, const struct code *code)
{
    search->has_unknown_target |= code->calls_indirectly || code->virtual_calls.count ||
                                  code->hidden_names.count || code->dependent_names.count;
    EACH (callee, code->callees) {
        if (!set_add(&search->seen, format("%p", (void *)*callee)))
            continue;
        search->has_foreign_target |= !(*callee)->is_defined && !(*callee)->is_system;
        if (names_static(*callee, search->variable))
            read_helper(search, *callee, true);
        read_callees(search, &(*callee)->code);
    }
}

static bool is_given_to(const struct source *source, const struct kernel *kernel,
                        const struct function *lambda)
{
    EACH (capture, kernel->captures)
        if (span_holds(source, span_of(source, capture->variable->cursor), lambda->offset))
            return true;
    return false;
}

struct helper_use helper_use_of(struct program *program, const struct directive *construct,
                                const struct variable *variable)
{
    struct search search = {.program = program, .variable = variable};
    if (variable->type.is_const)
        return search.found;
    if (variable->is_static)
        read_callees(&search, &construct->kernel->code);
    EACH (each, program->functions)
        if ((search.has_unknown_target && may_run_on_device(*each) &&
             names_static(*each, variable)) ||
            ((*each)->is_lambda && is_given_to(program->source, construct->kernel, *each)))
            read_helper(&search, *each, false);
    if (search.has_foreign_target && clang_getCursorLinkage(variable->cursor) == CXLinkage_External)
        search.found.may_use = search.found.may_write = true;
    return search.found;
}
