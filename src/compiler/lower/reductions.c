/* GCC 12 reduces only into plain scalar variables, and makes only whole variables private. */
#include "compiler/analysis/schedule.h"
#include "compiler/lower/standins.h"

#define FIXED_LENGTH_REMEDY                                                                        \
    "declare an array of a fixed length, or allocate a row for each iteration"

/* ---- Members and elements ---- */

static bool is_implied_member(const struct source *source, const struct kernel *kernel,
                              struct span name)
{
    EACH (index, kernel->member_tokens)
        if (spells(source, *index, name))
            return true;
    return false;
}

static bool needs_stand_in(const struct source *source, const struct kernel *kernel,
                           const struct operand *operand)
{
    if (operand->ranges.count)
        return false;
    for (size_t at = operand->base.first; at < operand->base.end; at++)
        if (token_in(source, at, ". -> [ *"))
            return true;
    return is_implied_member(source, kernel, operand->base);
}

static void replace_member(struct program *program, const struct directive *construct,
                           struct span member, const char *name)
{
    struct span all = {construct->line.first, construct->statement.end};
    span_list places = spellings_of(program->source, member, all, true);
    EACH (place, places) {
        const struct directive *directive = directive_at(program, place->first);
        bool is_wanted = !directive;
        for (size_t at = 0; directive && at < directive->clauses.count; at++) {
            const struct clause *clause = &directive->clauses.items[at];
            is_wanted |= !is_data_clause(clause) && clause->whole.first < place->first &&
                         place->first < clause->whole.end;
        }
        if (is_wanted)
            replace_span(&program->edits, *place, name);
    }
}

/* The host reads the stand-in's first value, so it must be able to say which object that is. */
static bool check_fixed(struct program *program, const struct directive *construct,
                        struct span operand)
{
    const struct source *source = program->source;
    use_list uses = uses_in(program, construct->statement);
    EACH (use, uses) {
        bool varies = is_declared_in(program, use->variable, construct->statement) ||
                      (use->access != ACCESS_READ && use->variable->type.form == FORM_SCALAR);
        if (varies && spellings_of(source, use->name, operand, false).count)
            return error_at(program->source, operand.first,
                            format("cannot reduce into '%s', since '%s' changes in the kernel\n"
                                   "  fix: reduce into a local variable, and store that",
                                   span_text(source, operand), use->variable->name));
    }
    return true;
}

stand_in_list replace_reduced_members(struct program *program, const struct directive *construct)
{
    const struct source *source = program->source;
    stand_in_list stand_ins = {0};
    EACH (each, program->directives) {
        EACH (clause, (*each)->clauses) {
            if (clause->kind != CLAUSE_REDUCTION || !is_within(*each, construct))
                continue;
            EACH (operand, clause->operands) {
                if (!needs_stand_in(source, construct->kernel, operand) ||
                    is_replaced(&program->edits, operand->base.first) ||
                    !check_fixed(program, construct, operand->base))
                    continue;
                const char *name = format("rootball_reduced%zu_", operand->base.first);
                APPEND(stand_ins, (struct stand_in){name, span_text(source, operand->base)});
                replace_member(program, construct, operand->base, name);
            }
        }
    }
    return stand_ins;
}

/* ---- Arrays ---- */

static size_t after_subscripts(const struct source *source, size_t at)
{
    while (token_is(source, at, "["))
        at = closing_bracket(source, at) + 1;
    return at;
}

/* Whether `array` starts a statement such as `h[i] += x;` or `h[i] = h[i] + x;`. */
static bool is_update(const struct source *source, struct span array, const char *operation)
{
    size_t after = after_subscripts(source, array.end);
    bool starts_statement = token_in(source, array.first - 1, "; { } ) else") ||
                            token(source, array.first - 1)->kind == TOKEN_PRAGMA_END;
    bool is_sum = is_one_of(operation, "+ -");
    struct span element = {array.first, after};
    bool is_spelled_out = token_is(source, after, "=") && spells(source, after + 1, element) &&
                          token_in(source, 2 * after + 1 - array.first, is_sum ? "+ -" : operation);
    return starts_statement && after > array.end &&
           (is_spelled_out ||
            token_in(source, after, is_sum ? "+= -= ++ --" : format("%s=", operation)));
}

static void update_atomically(struct program *program, const struct directive *directive,
                              const struct clause *clause, const struct operand *operand)
{
    struct source *source = program->source;
    const struct variable *variable = variable_named(program, directive->statement, operand->base);
    const struct directive *construct = construct_of(directive);
    bool is_shared = construct &&
                     !(variable && is_declared_in(program, variable, construct->statement)) &&
                     !is_private_within(program, construct, directive->line.first,
                                        token_text(source, operand->base.end - 1));
    span_list places = spellings_of(source, operand->base, directive->statement, true);
    size_t repetition = 0; /* of the element, after its `=` */
    EACH (place, places) {
        if (directive_at(program, place->first) || place->first == repetition)
            continue;
        place->first -= token_in(source, place->first - 1, "++ --");
        bool steps_first = token_in(source, place->first, "++ --") &&
                           token_in(source, place->first - 1, "; { } ) else");
        if (!is_shared ||
            !(steps_first || is_update(source, *place, span_text(source, clause->modifier)))) {
            error_at(source, is_shared ? place->first : operand->base.first,
                     format("GCC has no reductions on arrays, and this one cannot become atomic "
                            "updates\n  fix: reduce into scalars, or use '%s' only in statements "
                            "such as a[i] += x, and declare it outside the kernel",
                            span_text(source, operand->base)));
            return;
        }
        size_t after = after_subscripts(source, place->end);
        repetition = token_is(source, after, "=") ? after + 1 : 0;
        const char *done = format("atomic %zu", place->first);
        if (directive_around(program, place->first)->kind != DIRECTIVE_ATOMIC &&
            is_first_time(program, done))
            insert_before(&program->edits, place->first, "#pragma acc atomic update\n");
    }
}

static void lower_reduction(struct program *program, const struct directive *directive,
                            const struct clause *clause)
{
    struct text kept = {0};
    bool has_array = false;
    bool runs_in_order =
        find_clause(directive, CLAUSE_SEQ) || construct_of(directive)->kind == DIRECTIVE_SERIAL;
    EACH (operand, clause->operands) {
        size_t name = operand->base.end - 1;
        bool is_array = operand->ranges.count;
        span_list places = spellings_of(program->source, operand->base, directive->statement, true);
        EACH (place, places)
            is_array |= token_is(program->source, place->end, "[") &&
                        token(program->source, name)->kind == TOKEN_WORD;
        if (is_array && !runs_in_order)
            update_atomically(program, directive, clause, operand);
        else if (!is_array)
            text_add(&kept, "%s%s", kept.length ? ", " : "",
                     edited_text(&program->edits, operand->whole));
        has_array |= is_array;
    }
    if (has_array)
        replace_span(&program->edits, clause->whole,
                     kept.length ? format("reduction(%s:%s)",
                                          span_text(program->source, clause->modifier), kept.data)
                                 : "");
}

static void lower_private(struct program *program, const struct directive *directive,
                          const struct operand *operand)
{
    const struct variable *variable = variable_named(program, directive->statement, operand->base);
    if (!variable)
        return;
    if (equal(standard_name(variable->type), "vector"))
        error_at(program->source, operand->base.first,
                 "a std::vector cannot be private on a device\n  fix: " FIXED_LENGTH_REMEDY);
    bool is_fixed = variable->type.form == FORM_ARRAY && !is_variably_modified(variable->type);
    if (is_fixed && operand->ranges.count)
        replace_span(&program->edits, operand->whole, variable->name);
    else if (!is_fixed && (operand->ranges.count || variable->type.form == FORM_ARRAY))
        error_at(program->source, operand->base.first,
                 format("GCC cannot make '%s' private, since its length is not a constant\n"
                        "  fix: " FIXED_LENGTH_REMEDY,
                        span_text(program->source, operand->whole)));
}

void lower_array_clauses(struct program *program, const struct directive *directive)
{
    EACH (clause, directive->clauses) {
        if (clause->kind == CLAUSE_REDUCTION)
            lower_reduction(program, directive, clause);
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE)
                lower_private(program, directive, operand);
    }
}
