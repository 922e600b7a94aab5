/* A loop is divided if it says `gang`, or if it names no level and is the outermost that could.
 * In `kernels`, it must say `independent`. */
#include "compiler/analysis/schedule.h"

bool is_within(const struct directive *inner, const struct directive *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

const struct directive *construct_of(const struct directive *directive)
{
    while (directive && !is_compute(directive))
        directive = directive->parent;
    return directive;
}

bool is_independent(const struct directive *loop)
{
    const struct directive *construct = construct_of(loop);
    if (!is_loop(loop) || find_clause(loop, CLAUSE_SEQ) || find_clause(loop, CLAUSE_AUTO))
        return false;
    if (!construct || construct->kind == DIRECTIVE_PARALLEL)
        return true;
    return construct->kind == DIRECTIVE_KERNELS && find_clause(loop, CLAUSE_INDEPENDENT);
}

static bool holds_loop_of(const struct program *program, struct span code, enum clause_kind level)
{
    EACH (each, program->directives)
        if (code.first <= (*each)->line.first && (*each)->line.first < code.end &&
            is_independent(*each) && find_clause(*each, level))
            return true;
    return false;
}

bool calls_routine_of(struct program *program, struct span code, enum clause_kind level)
{
    EACH (each, program->functions) {
        const struct function *function = *each;
        if (!function->on_device || function->is_system ||
            !(function->routine ? find_clause(function->routine, level) != NULL
                                : holds_loop_of(program, function->extent, level)))
            continue;
        for (size_t at = code.first; at < code.end; at++)
            if (token_is(program->source, at, function->name) &&
                token_in(program->source, at + 1, "( <"))
                return true;
    }
    return false;
}

/* ---- Variables ---- */

static const struct use *first_use(const struct program *program, const use_list *uses,
                                   const struct directive *loop, const char *name)
{
    EACH (use, *uses)
        if (equal(use->variable->name, name) &&
            !is_declared_in(program, use->variable, loop->statement) &&
            !is_private_within(program, loop, use->name.first, name))
            return use;
    return NULL;
}

bool is_reduced_within(const struct program *program, const struct directive *construct,
                       const char *name)
{
    EACH (each, program->directives)
        if (is_within(*each, construct) &&
            operand_naming(program->source, *each, CLAUSE_REDUCTION, name))
            return true;
    return false;
}

const char *reduced_name(const struct source *source, const struct operand *operand)
{
    bool is_qualified = token_is(source, operand->base.end - 2, "::");
    return is_qualified ? token_text(source, operand->base.end - 1)
                        : span_text(source, operand->base);
}

static bool is_reduced(const reduction_list *reductions, const char *name)
{
    EACH (reduction, *reductions)
        if (equal(reduction->name, name))
            return true;
    return false;
}

/* One that starts afresh in each iteration is a temporary, and does not add up. */
static bool starts_afresh(const struct program *program, const use_list *uses,
                          const struct variable *variable)
{
    EACH (use, *uses)
        if (use->variable == variable)
            return use->access == ACCESS_SET || variable->type.form == FORM_ARRAY ||
                   token_is(program->source, use->name.end, "[");
    return false;
}

reduction_list reductions_of(struct program *program, const struct directive *loop)
{
    const struct source *source = program->source;
    use_list uses = uses_in(program, loop->statement);
    reduction_list found = {0};
    EACH (each, program->directives) {
        EACH (clause, (*each)->clauses) {
            if (clause->kind != CLAUSE_REDUCTION || !is_within(*each, loop))
                continue;
            EACH (operand, clause->operands) {
                const char *name = reduced_name(source, operand);
                const struct use *use = first_use(program, &uses, loop, name);
                bool adds_up =
                    *each == loop || (use && !starts_afresh(program, &uses, use->variable));
                if (adds_up && !is_reduced(&found, name))
                    APPEND(found, (struct reduction){name, span_text(source, clause->modifier),
                                                     edited_text(&program->edits, operand->whole),
                                                     use ? use->variable : NULL});
            }
        }
    }
    return found;
}

bool is_gang_private(const struct program *program, const struct directive *loop,
                     const struct reduction *reduction)
{
    const struct directive *construct = construct_of(loop);
    return construct != loop &&
           ((reduction->variable &&
             is_declared_in(program, reduction->variable, construct->statement)) ||
            is_private_within(program, construct, loop->line.first, reduction->name));
}

use_list changed_scalars(struct program *program, const struct directive *loop)
{
    use_list uses = uses_in(program, loop->statement), changed = {0};
    reduction_list reductions = reductions_of(program, loop);
    string_list seen = {0};
    EACH (use, uses) {
        const struct variable *variable = use->variable;
        enum form form = variable->type.form;
        if (use->access == ACCESS_READ || use->is_atomic || form == FORM_ARRAY ||
            (use->access != ACCESS_SET && form == FORM_RECORD) || variable->type.is_const ||
            is_declared_in(program, variable, loop->statement) ||
            is_private_within(program, loop, use->name.first, variable->name) ||
            is_reduced(&reductions, variable->name) || contains(&seen, variable->name))
            continue;
        APPEND(seen, variable->name);
        APPEND(changed, *first_use(program, &uses, loop, variable->name));
    }
    return changed;
}

/* ---- Loops ---- */

static const char *why_not_in_kernels(struct program *program, const struct directive *loop)
{
    use_list changed = changed_scalars(program, loop);
    EACH (use, changed)
        if (use->access != ACCESS_SET || use->variable->type.form == FORM_RECORD)
            return format("its iterations share '%s', which no reduction or private clause names",
                          use->variable->name);
    return NULL;
}

static const char *why_not_implied(struct program *program, const struct directive *loop)
{
    if (holds_loop_of(program, loop->statement, CLAUSE_GANG) ||
        calls_routine_of(program, loop->statement, CLAUSE_GANG))
        return "a gang loop is inside it";
    /* With nothing around it, a worker or vector loop may as well have all the cores. */
    if (loop->with_loop && !find_clause(loop, CLAUSE_NUM_GANGS))
        return NULL;
    if (find_clause(loop, CLAUSE_WORKER) || find_clause(loop, CLAUSE_VECTOR))
        return "it is a worker or vector loop, and a gang has one thread";
    for (const struct directive *outer = loop->parent; outer; outer = outer->parent)
        if (is_independent(outer) &&
            (find_clause(outer, CLAUSE_WORKER) || find_clause(outer, CLAUSE_VECTOR)))
            return "it is inside a worker or vector loop";
    if (construct_of(loop))
        return NULL;
    const struct function *function = function_around(program, loop->line.first);
    if (!function || !function->routine || !find_clause(function->routine, CLAUSE_GANG))
        return "its function is not a gang routine";
    return find_clause(loop, CLAUSE_REDUCTION) ? "it reduces in a routine" : NULL;
}

const char *why_undivided(struct program *program, const struct directive *loop)
{
    const struct directive *construct = construct_of(loop);
    if (!is_independent(loop))
        return find_clause(loop, CLAUSE_SEQ)         ? "it says seq"
               : find_clause(loop, CLAUSE_AUTO)      ? "it says auto, and not independent"
               : construct->kind == DIRECTIVE_SERIAL ? "it is in a serial construct"
                                                     : "it is in kernels, and not independent";
    for (const struct directive *outer = loop->parent; outer; outer = outer->parent)
        if (is_independent(outer) && !why_undivided(program, outer))
            return "a loop around it is divided already";
    if (construct && construct->kind == DIRECTIVE_KERNELS)
        return why_not_in_kernels(program, loop);
    return find_clause(loop, CLAUSE_GANG) ? NULL : why_not_implied(program, loop);
}

const char *why_one_gang(struct program *program, const struct directive *construct)
{
    if (construct->kind == DIRECTIVE_SERIAL)
        return "it is serial";
    if (find_clause(construct, CLAUSE_NUM_GANGS))
        return NULL;
    bool divides = calls_routine_of(program, construct->statement, CLAUSE_GANG);
    EACH (each, program->directives) {
        if (!is_loop(*each) || !is_within(*each, construct) || why_undivided(program, *each))
            continue;
        divides = true;
        reduction_list reductions = reductions_of(program, *each);
        EACH (reduction, reductions)
            if (is_gang_private(program, *each, reduction))
                return format("a gang loop reduces into '%s', which is private to each gang",
                              reduction->name);
    }
    return divides ? NULL : "it has no gang loop";
}
