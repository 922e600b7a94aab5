/* A compute construct goes on to GCC without its data clauses, inside a region of the runtime. */
#include "compiler/analysis/schedule.h"
#include "compiler/lower/launch.h"
#include "compiler/lower/loops.h"
#include "compiler/lower/standins.h"

static bool mentions_shadow(const struct launch *launch, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        if (contains(&launch->shadowed, token_text(launch->source, at)))
            return true;
    return false;
}

static const char *clause_for_gcc(struct launch *launch, const struct clause *clause)
{
    const char *description = local_name(launch->lowering, "directive");
    switch (clause->kind) {
    case CLAUSE_ASYNC:
        return format(" async(%s.async)", description);
    case CLAUSE_IF:
    case CLAUSE_SELF:
    case CLAUSE_WAIT:
        return "";
    case CLAUSE_DEFAULT:
        return equal(default_of(launch->source, launch->directive), "none") ? " default(none)" : "";
    case CLAUSE_NUM_GANGS:
    case CLAUSE_NUM_WORKERS:
    case CLAUSE_VECTOR_LENGTH:
        /* The host evaluates these, so they must not see a device address. */
        if (clause->values.count == 1 && mentions_shadow(launch, clause->values.items[0])) {
            const char *temporary = new_temporary(launch, "size");
            text_add(&launch->outer, "int %s = (int)(%s);\n", temporary,
                     span_text(launch->source, clause->values.items[0]));
            return format(" %s(%s)", token_text(launch->source, clause->whole.first), temporary);
        }
        break;
    default:
        break;
    }
    return is_data_clause(clause)
               ? ""
               : loop_clause(launch->lowering->program, launch->directive, clause);
}

static void pass_reduced_members(struct launch *launch)
{
    stand_in_list stand_ins = replace_reduced_members(launch->lowering->program, launch->directive);
    EACH (each, stand_ins) {
        text_add(&launch->outer, "__typeof__(%s) *%saddress = %s, %s = *%saddress;\n", each->object,
                 each->name, address_of(launch->lowering, each->object), each->name, each->name);
        exchange_scalar(launch, format("%saddress", each->name), each->name);
    }
}

void lower_compute(struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    struct launch launch = {lowering, lowering->program->source, directive, .temporaries = 0};
    EACH (clause, directive->clauses)
        EACH (operand, clause->operands)
            if (is_data_clause(clause))
                add_operand(lowering, clause, operand);
    add_gaps_between_parts(lowering);
    pass_reduced_members(&launch);
    EACH (each, lowering->program->directives)
        if (is_within(*each, directive))
            lower_array_clauses(lowering->program, *each);
    pass_captures(&launch);
    EACH (each, lowering->program->directives) {
        if (!is_within(*each, directive))
            continue;
        lower_loop_header(lowering->program, *each);
        if ((*each)->kind == DIRECTIVE_LOOP)
            respell_loop(lowering->program, *each);
    }

    struct text pragma = {0};
    text_add(&pragma, "%s", construct_head(directive));
    EACH (clause, directive->clauses)
        text_add(&pragma, "%s", clause_for_gcc(&launch, clause));
    if (find_clause(directive, CLAUSE_IF) || find_clause(directive, CLAUSE_SELF))
        text_add(&pragma, " if(%s.condition)", local_name(lowering, "directive"));

    struct edits *edits = &lowering->program->edits;
    replace_span(edits, directive->line,
                 format("{\n%s%s%s{\n%s%s%s\n", describe(lowering), begin_region(lowering),
                        text_string(&launch.outer), text_string(&launch.shadows), pragma.data,
                        text_string(&launch.clauses)));
    insert_after(edits, directive->statement.end - 1,
                 format("%s} }\n", text_string(&launch.write_back)));
}
