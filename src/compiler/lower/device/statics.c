/* A copy is `single` if no two threads need their own at one time, so that the global would do. */
#include "compiler/lower/device/statics.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/reductions.h"
#include "compiler/lower/device/usage.h"

static bool is_changeable_static(const struct capture *capture)
{
    const struct variable *variable = capture->variable;
    return variable->is_static && !variable->is_reference && !variable->type.is_const &&
           (variable->type.form <= FORM_POINTER || variable->type.form == FORM_UNKNOWN ||
            capture->is_private) &&
           !is_variably_modified(variable->type) && !is_in_std(variable->cursor) &&
           clang_getCursorTLSKind(variable->cursor) == CXTLS_None;
}

static const char *address_name(const struct capture *capture)
{
    return format("rootball_static%zu_", capture->spelling.first);
}

const char *static_addresses(const struct region *region)
{
    struct text text = {0};
    const struct program *program = region->program;
    EACH (capture, region->construct->kernel->captures)
        if (is_changeable_static(capture))
            text_add(&text, "%s const volatile void *const %s = %s(%s);\n",
                     program->is_cxx ? "constexpr" : "static", address_name(capture),
                     program->is_cxx ? "__builtin_addressof" : "&",
                     span_text(program->source, capture->spelling));
    return text_string(&text);
}

static const char *marker(const struct nest *nest, size_t scope, enum rootball_copy kind,
                          const struct capture *capture, const char *local)
{
    return format("rootball_copy_begins(%zu, %d, %s, %s, %s);\n", scope, (int)kind,
                  address_name(capture),
                  kind != ROOTBALL_COPY_SINGLE
                      ? "0"
                      : format(nest->program->is_cxx ? "__builtin_addressof(%s)" : "&%s", local),
                  quoted(capture->variable->name));
}

const char *mark_static_input(const struct region *region, const struct input *input,
                              const char *local)
{
    const struct nest *nest = nest_of(region->program, region->construct);
    const struct variable *variable = input->capture->variable;
    if (!nest || !is_changeable_static(input->capture) || input->passing == PASS_REFERENCE ||
        input->passing == PASS_SECTION || variable->type.form == FORM_ARRAY ||
        variable->type.form == FORM_RECORD ||
        (!input->is_named && is_temporary(region->program, region->construct, variable)))
        return "";
    const bool is_gangs =
        input->is_firstprivate || (region->construct->kind == DIRECTIVE_PARALLEL &&
                                   nest->loops.items[0]->flags & ROOTBALL_LOOP_COUNTED);
    const use_list uses = uses_in(region->program, region->construct->statement);
    bool is_set = false;
    EACH (use, uses)
        is_set |= use->variable == variable && use->access != ACCESS_READ &&
                  !is_private_use(region->program, region->construct, variable, use->name.first);
    if (input->is_firstprivate && (!is_set || variable->declared))
        return "";
    /* No loop has this number, so the scope is all that follows. */
    return marker(nest, nest->loops.count,
                  is_gangs && is_set && !input->is_result ? ROOTBALL_COPY_PRIVATE
                                                          : ROOTBALL_COPY_SINGLE,
                  input->capture, local);
}

static bool is_concurrent(const struct nest *nest, const struct loop *loop)
{
    if (loop->flags & ROOTBALL_LOOP_GANGS)
        return nest->construct->kind == DIRECTIVE_PARALLEL && loop->flags & ROOTBALL_LOOP_COUNTED;
    return is_independent(nest, loop) || is_concurrent(nest, loop->outer);
}

static const char *loop_marker(const struct nest *nest, const struct loop *loop,
                               const struct capture *capture)
{
    const struct variable *variable = capture->variable;
    const bool is_gangs = loop->flags & ROOTBALL_LOOP_GANGS;
    EACH (reduction, loop->reductions)
        if (reduction->object.base->variable == variable && variable->type.form != FORM_POINTER &&
            !is_sequential(nest, loop) &&
            (!reduction->is_implicit || loop->flags & ROOTBALL_LOOP_INDEPENDENT))
            return marker(nest, loop->number, ROOTBALL_COPY_REDUCED, capture, NULL);
    /* In a standard program, routines mean the one in `declare`. */
    if (variable->declared)
        return "";
    EACH (private, loop->privates) {
        if (private->base->variable != variable)
            continue;
        const bool is_single = !is_concurrent(nest, loop) && variable->type.form <= FORM_POINTER &&
                               !(is_gangs && nest->construct->kind == DIRECTIVE_PARALLEL) &&
                               !(private->operand && private->operand->ranges.count);
        return marker(nest, loop->number, is_single ? ROOTBALL_COPY_SINGLE : ROOTBALL_COPY_PRIVATE,
                      capture, name_for_copy(nest, loop, private->base));
    }
    return first_setting(nest, loop, variable)
               ? marker(nest, loop->number, ROOTBALL_COPY_PRIVATE, capture, NULL)
               : "";
}

void mark_static_copies(const struct nest *nest, const struct loop *loop, struct loop_text *text)
{
    const size_t before = text->after_enter.length;
    if (!nest->construct)
        return;
    EACH (capture, nest->construct->kernel->captures)
        if (is_changeable_static(capture))
            text_add(&text->after_enter, "%s", loop_marker(nest, loop, capture));
    if (text->after_enter.length > before)
        text_add(&text->before_leave, "rootball_copy_ends(%zu);\n", loop->number);
}
