/* The standard says that a bare pointer is the variable. Where that could do nothing useful, as in
 * present(p), programs mean the target. */
#include "compiler/analysis/operands.h"
#include "compiler/analysis/uses.h"

/* A parameter ends with its function. If no other clause there names it, then enter data, exit
 * data and update can only be about its target. */
static bool outlives_parameter(const struct program *program, const struct directive *directive,
                               const struct variable *variable)
{
    if (!variable || variable->cursor.kind != CXCursor_ParmDecl || variable->is_reference ||
        variable->type.form != FORM_POINTER || variable->escapes || program->options.shallow)
        return false;
    size_t mentions = 0;
    EACH (each, program->directives)
        EACH (clause, (*each)->clauses)
            EACH (operand, clause->operands)
                mentions += (*each)->function == directive->function &&
                            clause->kind != CLAUSE_PRESENT &&
                            token_is(program->source, operand->base.first, variable->name);
    return mentions == 1;
}

static bool assigns(struct program *program, const struct directive *construct,
                    const struct variable *variable)
{
    use_list uses = uses_in(program, construct->statement);
    EACH (use, uses)
        if (use->variable == variable &&
            (use->access == ACCESS_SET || use->access == ACCESS_UPDATE))
            return true;
    return false;
}

bool means_target(struct program *program, const struct directive *directive,
                  const struct clause *clause, const struct operand *operand)
{
    const struct variable *variable = operand->meaning->variable;
    enum form form = operand->meaning->type.form;
    if (operand->ranges.count || is_this(operand) || (form != FORM_POINTER && form != FORM_UNKNOWN))
        return false;
    /* A kernel that sets a pointer which is itself on the device means that copy. */
    if (variable && is_compute(directive) && clause->kind != CLAUSE_DEVICEPTR &&
        (variable->is_named_whole || variable->declared) && assigns(program, directive, variable))
        return false;
    if (!has_statement(directive) && directive->kind != DIRECTIVE_DECLARE &&
        outlives_parameter(program, directive, variable))
        return true;
    return clause->kind == CLAUSE_PRESENT || clause->kind == CLAUSE_DELETE ||
           clause->kind == CLAUSE_NO_CREATE || clause->kind == CLAUSE_DEVICEPTR;
}
