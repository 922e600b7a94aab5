/* How a kernel uses a pointer, as far as the tokens around each use tell. */
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/uses.h"

/* Helpers that hand a pointer on rarely go deeper; recursion must end somewhere. */
enum { MAX_CALL_DEPTH = 6 };

static const char comparisons[] = "< <= > >= == !=";

/* The code that can only run after this use has set the variable; empty if it does not set it. */
static struct span reach_of_assignment(const struct source *source, struct span use)
{
    bool starts_loop = token_is(source, use.first - 2, "for");
    if (!token_is(source, use.end, "=") ||
        !(starts_loop || token_in(source, use.first - 1, "; { }")))
        return (struct span){0};
    size_t assigned = statement_end(source, use.first), end = assigned;
    if (starts_loop)
        end = statement_end(source, use.first - 2);
    else
        while (end && statement_end(source, end))
            end = statement_end(source, end);
    return (struct span){assigned, end};
}

static bool holds(struct span span, size_t index)
{
    return span.first <= index && index < span.end;
}

bool is_set_first(const struct source *source, span_list uses)
{
    struct span reach = uses.count ? reach_of_assignment(source, uses.items[0]) : (struct span){0};
    for (size_t at = 1; at < uses.count; at++)
        if (!holds(reach, uses.items[at].first))
            return false;
    return !span_is_empty(reach);
}

/* The name is looked for as a word, since some clauses are never shown to libclang. */
static bool follows_assignments(const struct program *program, const struct function *function,
                                const struct variable *variable)
{
    const struct source *source = program->source;
    struct span reach = {0};
    const struct directive *side = NULL;
    for (size_t at = token_at(source, variable->offset) + 1; at < function->extent.end; at++) {
        if (token_is(source, at, "goto"))
            return false;
        if (!token_is(source, at, variable->name) || token_in(source, at - 1, ". ->"))
            continue;
        const struct directive *construct = directive_around(program, at);
        while (construct && !is_compute(construct))
            construct = construct->parent;
        if (!holds(reach, at)) {
            reach = reach_of_assignment(source, (struct span){at, at + 1});
            side = construct;
        }
        if (span_is_empty(reach) || construct != side)
            return false;
    }
    return true;
}

bool is_scratch(const struct program *program, const struct function *function,
                struct variable *variable)
{
    if (!span_holds(program->source, function->extent, variable->offset))
        return false;
    if (variable->scratch == SCRATCH_UNASKED)
        variable->scratch =
            follows_assignments(program, function, variable) ? SCRATCH_YES : SCRATCH_NO;
    return variable->scratch == SCRATCH_YES;
}

static bool is_pointer_at(const struct program *program, size_t index)
{
    EACH (variable, program->variables)
        if ((*variable)->type.form == FORM_POINTER &&
            token_is(program->source, index, (*variable)->name))
            return !token_in(program->source, index + 1, "[ -> (");
    return false;
}

bool is_only_compared(const struct program *program, span_list uses)
{
    const struct source *source = program->source;
    EACH (use, uses) {
        size_t before = use->first - 1, after = use->end;
        bool is_right = (token_in(source, before, comparisons) || token_is(source, before, "-")) &&
                        !token_in(source, after, "[ -> + - ++ --");
        bool is_left = !token_in(source, before, "* & + ++ --") &&
                       (token_in(source, after, comparisons) ||
                        (token_is(source, after, "-") && is_pointer_at(program, after + 1)));
        if (!is_left && !is_right)
            return false;
    }
    return true;
}

static bool reaches_one_object(const struct program *program, struct span use, unsigned depth);

static bool parameter_reaches_one_object(const struct program *program,
                                         const struct function *callee, unsigned index,
                                         unsigned depth)
{
    const struct source *source = program->source;
    CXCursor parameter = clang_Cursor_getArgument(callee->cursor, index);
    if (!callee->is_defined || parameter.kind != CXCursor_ParmDecl)
        return false;
    const char *name = name_of(parameter);
    for (size_t at = span_of(source, parameter).end; at < callee->extent.end; at++)
        if (token_is(source, at, name) && !token_in(source, at - 1, ". ->") &&
            !reaches_one_object(program, (struct span){at, at + 1}, depth + 1))
            return false;
    return true;
}

/* `use` is a whole argument. Every function of the callee's name must agree. */
static bool argument_reaches_one_object(const struct program *program, struct span use,
                                        unsigned depth)
{
    const struct source *source = program->source;
    size_t open = use.first - 1, nesting = 0;
    unsigned index = 0;
    for (; open && (nesting || !token_in(source, open, "( [ {")); open--) {
        nesting += token_in(source, open, ") ] }");
        nesting -= token_in(source, open, "( [ {");
        index += !nesting && token_is(source, open, ",");
    }
    if (token_is(source, open - 1, "if"))
        return true;
    bool is_known = false;
    EACH (each, program->functions) {
        if (!token_is(source, open, "(") || !token_is(source, open - 1, (*each)->name))
            continue;
        if (!parameter_reaches_one_object(program, *each, index, depth))
            return false;
        is_known = true;
    }
    return is_known;
}

static bool reaches_one_object(const struct program *program, struct span use, unsigned depth)
{
    const struct source *source = program->source;
    size_t before = use.first - 1, after = use.end;
    if (token_is(source, after, "->"))
        return true;
    if (token_is(source, before, "*"))
        return !token_in(source, after, "[ ++ --") && !token_is(source, before - 1, "&") &&
               !(token_is(source, before - 1, "(") && token_is(source, before - 2, "&"));
    if (token_in(source, after, "== != && ?") && token_in(source, before, "( ! && || return"))
        return true;
    return depth < MAX_CALL_DEPTH && token_in(source, before, "( ,") &&
           token_in(source, after, ") ,") && argument_reaches_one_object(program, use, depth);
}

bool use_reaches_one_object(const struct program *program, struct span use)
{
    return reaches_one_object(program, use, 0);
}

/* Old code ends a struct with `data[1]` and allocates more. */
static bool may_overrun_its_type(struct type type)
{
    if (type.form != FORM_RECORD)
        return type.form == FORM_ARRAY || is_void(type);
    cursor_list fields = fields_of(definition_of(type));
    return fields.count && clang_getArraySize(type_of(fields.items[fields.count - 1]).self) == 1;
}

bool points_at_one_object(const struct program *program, struct type pointer, span_list uses)
{
    EACH (use, uses)
        if (!reaches_one_object(program, *use, 0))
            return false;
    return !may_overrun_its_type(element_of(pointer));
}
