/* An assignment that is a statement, or starts a `for`, comes before the rest of its block or loop.
 */
#include "compiler/analysis/scratch.h"
#include "compiler/analysis/uses.h"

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
