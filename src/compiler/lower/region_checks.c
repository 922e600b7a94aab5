/* The clauses of a region that cannot be met. */
#include "compiler/analysis/indirect_uses.h"
#include "compiler/analysis/scratch.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/reductions.h"
#include "compiler/lower/region.h"

/* Whether a clause names a part of the variable, such as s.p[0:n]. */
static bool is_partly_named(const struct region *region, const struct variable *variable)
{
    for (const struct directive *outer = region->construct; outer; outer = outer->parent)
        EACH (clause, outer->clauses)
            EACH (operand, clause->operands)
                if (token_is(region->program->source, operand->base.first, variable->name))
                    return true;
    return false;
}

/* A default that a data construct gives says nothing of scalars. */
static void check_default_none(const struct region *region, const struct input *input)
{
    struct source *source = region->program->source;
    const struct variable *variable = input->capture->variable;
    bool applies = input->passing == PASS_VALUE
                       ? find_clause(region->construct, CLAUSE_DEFAULT) != NULL
                       : input->passing == PASS_POINTER || input->passing == PASS_REFERENCE;
    if (applies && input->uses.count && !input->is_expected &&
        equal(default_of(source, region->construct), "none") && !is_partly_named(region, variable))
        error_at(source, input->uses.items[0].first,
                 format("'%s' is in no data clause, and the construct says default(none)",
                        variable->name));
}

/* Later in its function, or in the next round of a loop around the construct. */
static bool is_needed_after(const struct region *region, const struct variable *variable)
{
    const struct span statement = region->construct->statement;
    struct node *tree = function_tree(region->program, statement.first);
    if (variable->is_static || variable->is_reference || !tree)
        return true;
    EACH_NODE (node, tree) {
        const enum CXCursorKind kind = node->cursor.kind;
        const bool is_loop = node->form == NODE_OTHER &&
                             (kind == CXCursor_ForStmt || kind == CXCursor_WhileStmt ||
                              kind == CXCursor_DoStmt || kind == CXCursor_CXXForRangeStmt);
        if (node->variable == variable && node->span.first >= statement.end)
            return true;
        if (is_loop && node->span.first < region->construct->line.first &&
            node->span.end > statement.first &&
            !is_declared_in(region->program, variable, node->span))
            return true;
    }
    return false;
}

/* Whether the very next use is the host's, and reads it. */
static bool is_read_next(const struct region *region, const struct variable *variable)
{
    const struct span rest = {region->construct->statement.end,
                              region->construct->function->extent.end};
    const use_list uses = uses_in(region->program, rest);
    EACH (use, uses) {
        const struct directive *around = directive_around(region->program, use->name.first);
        if (use->variable == variable)
            return use->access == ACCESS_READ && !directive_at(region->program, use->name.first) &&
                   !(around && construct_of(around));
    }
    return false;
}

/* `kernels` gives the host what it assigns to a number, but a pointer would be the device's. */
static void check_assigned_pointer(const struct region *region, const struct input *input)
{
    struct variable *variable = input->capture->variable;
    if (region->construct->kind != DIRECTIVE_KERNELS || input->capture->type.form != FORM_POINTER ||
        (input->passing != PASS_POINTER && input->passing != PASS_VALUE) ||
        input->is_device_address || input->is_firstprivate || !input->uses.count)
        return;
    const bool is_scratch_here = is_set_first(region->program->source, input->uses);
    const use_list uses = uses_in(region->program, region->construct->statement);
    EACH (use, uses) {
        if (use->variable != variable ||
            (use->access != ACCESS_SET && use->access != ACCESS_UPDATE))
            continue;
        if ((is_scratch_here ? is_read_next : is_needed_after)(region, variable))
            error_at(region->program->source, use->name.first,
                     format("the host would not see this change of the pointer '%s'\n  fix: change "
                            "it between "
                            "constructs, or change a copy that is declared inside this one",
                            variable->name));
        return;
    }
}

/* A lambda from outside reads the variable itself, and so misses what is assigned to a copy. */
static void check_captured_copy(const struct region *region, const struct input *input)
{
    struct program *program = region->program;
    const struct variable *variable = input->capture->variable;
    if (input->capture->type.form != FORM_SCALAR ||
        !is_used_by_lambda(program, region->construct, variable, true))
        return;
    const use_list uses = uses_in(program, region->construct->statement);
    EACH (use, uses) {
        if (use->variable != variable ||
            (use->access != ACCESS_SET && (use->access != ACCESS_UPDATE || input->is_result)) ||
            (input->passing == PASS_REFERENCE &&
             !is_set_in_each_iteration(program, region->construct, variable) &&
             !is_private_use(program, region->construct, variable, use->name.first)))
            continue;
        error_at(program->source, use->name.first,
                 format("this sets a private copy of '%s', but a lambda that the kernel calls has "
                        "captured the variable itself\n  fix: pass it to the lambda as an argument",
                        variable->name));
        return;
    }
}

static const char *why_not_firstprivate(const struct operand *operand)
{
    struct type type = operand->meaning->type;
    CXCursor named = clang_getCursorReferenced(operand->meaning->expression);
    if (!operand->meaning->variable && operand->base.end > operand->base.first + 1 &&
        (named.kind != CXCursor_FieldDecl || clang_Cursor_isBitField(named)))
        return "it is not a variable or a whole member\n  fix: copy it to a local variable, and "
               "name that";
    if (!operand->ranges.count || type.form == FORM_ARRAY || type.form == FORM_UNKNOWN)
        return NULL;
    if (type.form != FORM_POINTER)
        return "it is not a pointer or an array\n  fix: name a pointer to its elements";
    if (span_is_empty(operand->ranges.items[0].count))
        return "its length is not given\n  fix: give it, as in [0:n]";
    if (operand->ranges.count > 1 && element_of(type).form == FORM_POINTER)
        return "its rows lie apart\n  fix: keep them in one block, and name that";
    return NULL;
}

void check_region(const struct region *region)
{
    struct source *source = region->program->source;
    EACH (input, region->inputs) {
        check_default_none(region, input);
        check_assigned_pointer(region, input);
        check_captured_copy(region, input);
    }
    EACH (clause, region->construct->clauses) {
        EACH (operand, clause->operands) {
            const char *why = clause->kind == CLAUSE_FIRSTPRIVATE && operand->meaning
                                  ? why_not_firstprivate(operand)
                                  : NULL;
            if (why)
                error_at(source, operand->base.first,
                         format("'%s' cannot be firstprivate: %s",
                                span_text(source, operand->whole), why));
        }
    }
}
