/* Locals that a pointer member may point at.
 *
 * The runtime knows heap blocks and globals by itself. It learns of a local from a push after its
 * declaration, and forgets it when the scope ends. That costs a few nanoseconds and keeps the
 * variable out of registers, so it is done only in functions that may lead to a directive. */
#include "compiler/analysis/constants.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/passes.h"

static bool may_lead_to_directive(const struct function *function)
{
    if (function->has_data_directive ||
        (!function->is_defined && !function->is_system && !function->on_device))
        return true;
    return function->pattern && function->pattern->has_data_directive;
}

static void find_callers_of_directives(struct program *program)
{
    for (bool grew = true; grew;) {
        grew = false;
        EACH (each, program->functions) {
            struct function *caller = (*each)->pattern ? (*each)->pattern : *each;
            EACH (callee, (*each)->code.callees) {
                if (caller->has_data_directive || !may_lead_to_directive(*callee))
                    continue;
                caller->has_data_directive = grew = true;
            }
        }
    }
}

static const char *push(const struct program *program, const struct variable *variable)
{
    const char *name = variable->name, *sentinel = format("rootball_local%zu_", variable->offset);
    const char *address = format(
        !program->is_cxx || variable->type.form == FORM_ARRAY ? "&%s" : "__builtin_addressof(%s)",
        name);
    const char *flags = !variable->is_static ? "0"
                        : variable->declared
                            ? "(int)ROOTBALL_ACC_STATIC | (int)ROOTBALL_ACC_DECLARED"
                            : "ROOTBALL_ACC_STATIC";
    /* C++ allows no jump past an initializer, and C89 no statement among declarations. */
    return format("char %s __attribute__((%s))%s rootball_acc_push(&%s, %s, sizeof(%s), %s, %s);\n",
                  sentinel, variable->is_static ? "unused" : "cleanup(rootball_acc_pop)",
                  program->is_cxx ? ";" : " =", sentinel, address, name, quoted(name), flags);
}

static bool is_in_a_clause(const struct program *program, const struct variable *variable)
{
    EACH (each, program->directives)
        EACH (clause, (*each)->clauses)
            EACH (operand, clause->operands)
                if (operand->meaning && operand->meaning->variable == variable)
                    return variable->type.form != FORM_POINTER || variable->is_named_whole;
    return false;
}

static bool is_recorded(const struct program *program, const struct variable *variable)
{
    /* The checker compares each clause with its variable's size and lifetime. */
    bool is_checked = program->options.check &&
                      (variable->type.form == FORM_ARRAY || is_in_a_clause(program, variable));
    enum CX_StorageClass storage = clang_Cursor_getStorageClass(variable->cursor);
    return (variable->escapes || variable->declared || is_checked) && !variable->is_reference &&
           storage != CX_SC_Register && storage != CX_SC_Extern && *variable->name &&
           !clang_isInvalidDeclaration(variable->cursor);
}

static bool holds_only_numbers(struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form == FORM_SCALAR;
    CXCursor record = clang_getTypeDeclaration(type.self);
    cursor_list members = members_of(record);
    EACH (member, members)
        if (is_reference(clang_getCursorType(*member)) || !holds_only_numbers(type_of(*member)))
            return false;
    return members.count && !bases_of(record).count;
}

/* Locals are cleared so that unset pointers are null. Those with no pointer can be spared that, and
 * so can all of the device's. */
static void record_statement(struct program *program, const struct function *function,
                             CXCursor statement)
{
    struct span span = span_of(program->source, statement);
    bool on_device = function->on_device || construct_of(directive_around(program, span.first));
    bool can_spare = !token_in(program->source, span.first, "[ alignas"), has_aggregate = false;
    cursor_list declarations = children_of(statement);
    EACH (declaration, declarations) {
        if (declaration->kind != CXCursor_VarDecl) {
            can_spare = false;
            continue;
        }
        const struct variable *variable = variable_for(program, *declaration);
        has_aggregate |= variable->type.form >= FORM_ARRAY;
        can_spare &= !variable->is_static && (on_device || holds_only_numbers(variable->type));
        if (!on_device && function->has_data_directive && is_recorded(program, variable))
            insert_after(&program->edits, span.end - 1, push(program, variable));
    }
    if (can_spare && has_aggregate)
        insert_before(&program->edits,
                      span.first + token_is(program->source, span.first, "__extension__"),
                      "__attribute__((uninitialized))\n");
}

static void record_parameters(struct program *program, const struct function *function)
{
    if (!function->has_data_directive || function->on_device || function->pattern ||
        !function->is_read)
        return;
    cursor_list children = children_of(function->cursor);
    if (!children.count || children.items[children.count - 1].kind != CXCursor_CompoundStmt)
        return;
    size_t brace = span_of(program->source, children.items[children.count - 1]).first;
    EACH (child, children) {
        const struct variable *parameter =
            child->kind == CXCursor_ParmDecl ? variable_for(program, *child) : NULL;
        /* One of a template's type may be a pack. */
        if (parameter && is_recorded(program, parameter) &&
            (parameter->type.form == FORM_RECORD || parameter->type.form == FORM_SCALAR) &&
            token_is(program->source, brace, "{"))
            insert_after(&program->edits, brace, push(program, parameter));
    }
}

void record_locals(struct program *program)
{
    find_callers_of_directives(program);
    EACH (each, program->functions) {
        if ((*each)->is_system || is_constexpr(program->source, (*each)->cursor))
            continue;
        record_parameters(program, *each);
        record_literals(program, *each);
        EACH (statement, (*each)->statements)
            record_statement(program, *each, *statement);
    }
}
