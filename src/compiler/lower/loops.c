/* Some valid loops give wrong results on a GPU under GCC 12, with no warning:
 *
 * - `serial` gets a warp, and its loops are divided among the lanes.
 * - Tiles skip iterations unless they divide their loops evenly.
 * - A reduction covers only the directive that names it, and not the loops inside.
 * - Each lane of a vector loop changes its own copy of the locals around the loop. */
#include "compiler/lower/loops.h"
#include "compiler/analysis/schedule.h"
#include "compiler/lower/standins.h"

static bool is_serial(const struct directive *directive)
{
    return construct_of(directive) && construct_of(directive)->kind == DIRECTIVE_SERIAL;
}

static bool is_only_gang(const struct directive *loop)
{
    return find_clause(loop, CLAUSE_GANG) && !find_clause(loop, CLAUSE_WORKER) &&
           !find_clause(loop, CLAUSE_VECTOR);
}

static bool is_assigned(const struct source *source, struct span target)
{
    return !token_is(source, target.first - 1, "*") &&
           (token_in(source, target.end, "= += -= *= /= %= &= |= ^= <<= >>= ++ --") ||
            (token_in(source, target.first - 1, "++ --") &&
             !token_in(source, target.end, "[ -> . (")));
}

/* ---- Reductions ---- */

/* Whether a directive from `loop` out to just inside `outer` has a copy of its own. */
static bool is_hidden(struct program *program, const struct directive *loop,
                      const struct directive *outer, const struct operand *operand)
{
    const char *name = reduced_name(program->source, operand);
    const struct variable *variable = variable_named(program, loop->statement, operand->base);
    for (const struct directive *inner = loop; inner != outer; inner = inner->parent)
        if (operand_naming(program->source, inner, CLAUSE_PRIVATE, name))
            return true;
    return variable && is_declared_in(program, variable, outer->statement);
}

static bool adds_to(struct program *program, const struct directive *loop,
                    const struct operand *operand)
{
    span_list places = spellings_of(program->source, operand->base, loop->statement, true);
    EACH (place, places)
        if (is_assigned(program->source, *place))
            return true;
    return false;
}

static bool may_have_threads(const struct program *program, const struct directive *loop)
{
    EACH (each, program->directives)
        if (is_within(*each, loop) && is_independent(*each) && !is_only_gang(*each))
            return true;
    return false;
}

/* Those of the directives around the loop that it takes part in, but does not name. */
static reduction_list inherited_reductions(struct program *program, const struct directive *loop)
{
    const struct source *source = program->source;
    const struct directive *construct = construct_of(loop);
    reduction_list found = {0};
    string_list seen = {0};
    if (construct && construct->kind != DIRECTIVE_PARALLEL)
        return found;
    /* With one thread, a gang adds to its own copy of the construct's variable. */
    bool has_threads = may_have_threads(program, loop);
    for (const struct directive *outer = loop; outer && (is_loop(outer) || has_threads);
         outer = outer->parent) {
        EACH (clause, outer->clauses) {
            EACH (operand, clause->operands) {
                if (clause->kind != CLAUSE_REDUCTION)
                    continue;
                const char *text = edited_text(&program->edits, operand->whole);
                if (contains(&seen, text))
                    continue;
                APPEND(seen, text);
                if (outer != loop && !operand->ranges.count && adds_to(program, loop, operand) &&
                    !is_hidden(program, loop, outer, operand))
                    APPEND(found,
                           (struct reduction){reduced_name(source, operand),
                                              span_text(source, clause->modifier), text, NULL});
            }
        }
    }
    return found;
}

/* ---- Locals that lanes would change ---- */

/* Past the subscripts and members that stay within the variable's own bytes. */
static size_t after_own_path(const struct source *source, const struct use *use)
{
    struct type type = use->variable->type;
    for (size_t at = use->name.end;;) {
        bool is_std_array = equal(standard_name(type), "array");
        if (token_is(source, at, "[") && (type.form == FORM_ARRAY || is_std_array)) {
            type = is_std_array ? argument_of(type) : element_of(type);
            at = closing_bracket(source, at) + 1;
            continue;
        }
        if (!token_is(source, at, ".") || type.form != FORM_RECORD)
            return at;
        cursor_list members = members_of(definition_of(type));
        type.form = FORM_UNKNOWN;
        EACH (member, members)
            if (token_is(source, at + 1, name_of(*member)))
                type = type_of(*member);
        at += 2;
    }
}

/* GCC keeps an array of a gang loop in memory that the lanes share, if a variable indexes it. */
static bool is_gangs_array(const struct program *program, const struct directive *loop,
                           const struct variable *variable)
{
    const struct directive *owner = loop->parent;
    while (owner && !is_declared_in(program, variable, owner->statement) &&
           !operand_naming(program->source, owner, CLAUSE_PRIVATE, variable->name))
        owner = owner->parent;
    return variable->type.form == FORM_ARRAY && owner && construct_of(owner) && is_only_gang(owner);
}

/* Whether the code around the loop has a copy of the variable for each of its threads. */
static bool is_threads_own(const struct program *program, const struct directive *loop,
                           const struct use *use)
{
    const struct variable *variable = use->variable;
    const struct directive *construct = construct_of(loop);
    if (variable->is_reference || is_declared_in(program, variable, loop->statement) ||
        is_private_within(program, loop, use->name.first, variable->name))
        return false;
    return is_private_within(program, construct, loop->line.first, variable->name) ||
           (!variable->is_static && (!construct || variable->type.form <= FORM_POINTER ||
                                     is_declared_in(program, variable, construct->statement)));
}

static size_t end_of_block(const struct source *source, size_t at)
{
    while (!token_is(source, at, "}") && token(source, at)->kind != TOKEN_END)
        at = (closing_bracket(source, at) ? closing_bracket(source, at) : at) + 1;
    return at;
}

/* A store that no condition guards hides the old value from the rest of its block. */
static bool is_read_in(const struct source *source, const use_list *uses,
                       const struct variable *variable)
{
    size_t hidden_until = 0;
    EACH (use, *uses) {
        size_t at = use->name.first;
        if (use->variable != variable || at < hidden_until)
            continue;
        if (use->access != ACCESS_SET)
            return true;
        if (token_in(source, at - 1, "; { } ( ,"))
            hidden_until = end_of_block(source, at);
    }
    return false;
}

static bool has_variable_index(const use_list *uses, struct span target)
{
    EACH (use, *uses)
        if (target.first < use->name.first && use->name.first < target.end &&
            !has_known_value(use->variable->cursor))
            return true;
    return false;
}

static bool is_reduced(struct program *program, const struct directive *loop,
                       const reduction_list *inherited, const char *name)
{
    EACH (reduction, *inherited)
        if (equal(reduction->name, name))
            return true;
    return is_reduced_within(program, loop, name);
}

/* The outermost parallel loop around it, or the routine; empty if the loop may get the gangs. */
static struct span code_around(const struct program *program, const struct directive *loop)
{
    struct span code = {0};
    if (!is_independent(loop) || find_clause(loop, CLAUSE_GANG))
        return code;
    for (const struct directive *outer = loop->parent; outer; outer = outer->parent)
        if (is_independent(outer))
            code = outer->statement;
    const struct function *routine = function_around(program, loop->line.first);
    return !construct_of(loop) && routine ? routine->extent : code;
}

static bool leaves_results_in_locals(struct program *program, const struct directive *loop,
                                     const reduction_list *inherited)
{
    struct span after = {loop->statement.end, code_around(program, loop).end};
    if (after.end <= after.first)
        return false;
    use_list uses = uses_in(program, loop->statement), later = uses_in(program, after);
    EACH (use, uses) {
        struct span target = {use->name.first, after_own_path(program->source, use)};
        if (is_assigned(program->source, target) && is_threads_own(program, loop, use) &&
            !(has_variable_index(&uses, target) && is_gangs_array(program, loop, use->variable)) &&
            is_read_in(program->source, &later, use->variable) &&
            !is_reduced(program, loop, inherited, use->variable->name))
            return true;
    }
    return false;
}

/* ---- Spelling ---- */

const char *construct_head(const struct directive *construct)
{
    if (!is_serial(construct))
        return format("#pragma acc %s%s", construct->name, construct->with_loop ? " loop" : "");
    return format("#pragma acc parallel%s num_gangs(1) num_workers(1)",
                  construct->with_loop ? " loop seq" : "");
}

static bool is_level(const struct clause *clause)
{
    enum clause_kind kind = clause->kind;
    return kind == CLAUSE_GANG || kind == CLAUSE_WORKER || kind == CLAUSE_VECTOR ||
           kind == CLAUSE_SEQ || kind == CLAUSE_AUTO || kind == CLAUSE_INDEPENDENT;
}

const char *loop_clause(struct program *program, const struct directive *directive,
                        const struct clause *clause)
{
    if (clause->kind == CLAUSE_TILE)
        return format(" collapse(%zu)", clause->values.count);
    return is_serial(directive) && is_level(clause)
               ? ""
               : format(" %s", edited_text(&program->edits, clause->whole));
}

void respell_loop(struct program *program, const struct directive *loop)
{
    if (is_replaced(&program->edits, loop->line.first))
        return; /* it is in a method, which has no loop directives */
    reduction_list inherited = inherited_reductions(program, loop);
    bool in_order = is_serial(loop) || leaves_results_in_locals(program, loop, &inherited);
    if (!in_order && !inherited.count && !loop->for_devices && !find_clause(loop, CLAUSE_TILE))
        return;
    struct text line = {0};
    text_add(&line, "#pragma acc loop%s", in_order ? " seq" : "");
    EACH (clause, loop->clauses)
        if (!in_order || !is_level(clause))
            text_add(&line, "%s", loop_clause(program, loop, clause));
    EACH (reduction, inherited)
        text_add(&line, " reduction(%s:%s)", reduction->operation, reduction->operand);
    replace_span(&program->edits, loop->line, format("%s\n", line.data));
}
