/* What is done to a variable follows from where its name is in the tree. */
#include "compiler/analysis/uses.h"
#include "compiler/analysis/tree.h"

struct function *function_around(const struct program *program, size_t index)
{
    struct function *found = NULL;
    EACH (each, program->functions) {
        struct span extent = (*each)->extent;
        if ((*each)->is_defined && !(*each)->pattern && extent.first <= index &&
            index < extent.end && (!found || extent.first > found->extent.first))
            found = *each;
    }
    return found;
}

struct directive *directive_around(const struct program *program, size_t index)
{
    struct directive *found = NULL;
    EACH (each, program->directives)
        if ((*each)->statement.first <= index && index < (*each)->statement.end)
            found = *each;
    return found;
}

const struct operand *operand_naming(const struct source *source, const struct directive *directive,
                                     enum clause_kind kind, const char *name)
{
    EACH (clause, directive->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == kind && token_is(source, operand->base.end - 1, name) &&
                !token_in(source, operand->base.end - 2, ". ->"))
                return operand;
    return NULL;
}

bool is_declared_in(const struct program *program, const struct variable *variable,
                    struct span span)
{
    return !variable->is_static && span_holds(program->source, span, variable->offset);
}

/* The largest expression that may be the variable itself, or one half of a complex one. */
static const struct node *lvalue_around(const struct node *node)
{
    for (const struct node *outer; !node->is_converted && (outer = node->parent); node = outer) {
        enum CXCursorKind kind = outer->cursor.kind;
        bool is_cast = kind == CXCursor_CStyleCastExpr ||
                       (kind >= CXCursor_CXXStaticCastExpr && kind <= CXCursor_CXXConstCastExpr);
        if (!is_operator(outer, 1, "__real__ __imag__") && !is_cast &&
            !(kind == CXCursor_ConditionalOperator && node != child_of(outer, 0)) &&
            !(is_operator(outer, 2, ",") && node == child_of(outer, 1)))
            break;
    }
    return node;
}

static enum access access_of(const struct node *name)
{
    const struct node *node = lvalue_around(name), *parent = node->parent;
    if (node->is_converted || !parent)
        return ACCESS_READ;
    if (is_assignment(parent) && node == child_of(parent, 0))
        return node == name && equal(parent->word, "=") &&
                       !mentions(child_of(parent, 1), name->variable)
                   ? ACCESS_SET
                   : ACCESS_UPDATE;
    /* A value would have been converted first, so the name is bound to a reference. */
    struct type type = type_of(node->cursor);
    bool is_bound = parent->cursor.kind == CXCursor_CallExpr ||
                    (parent->cursor.kind == CXCursor_VarDecl &&
                     is_reference(clang_getCursorType(parent->cursor)));
    bool may_be_scalar =
        type.form <= FORM_POINTER ||
        (type.form == FORM_UNKNOWN && parent->form != NODE_OPERATOR && node != child_of(parent, 0));
    return is_operator(parent, 1, "&") || (is_bound && !type.is_const && may_be_scalar)
               ? ACCESS_ADDRESS
               : ACCESS_READ;
}

static void find_uses(const struct program *program, const struct node *node, struct span span,
                      bool is_atomic, use_list *uses)
{
    if (node->span.end <= span.first || node->span.first >= span.end || node->is_in_clause ||
        node->cursor.kind == CXCursor_UnaryExpr)
        return;
    if (node->variable && !directive_at(program, node->span.first))
        APPEND(*uses, (struct use){node->variable, node->span, access_of(node), is_atomic});
    EACH (child, node->children)
        find_uses(program, *child, span,
                  is_atomic || (node->directive && node->directive->kind == DIRECTIVE_ATOMIC),
                  uses);
}

struct node *function_tree(struct program *program, size_t index)
{
    struct function *function = function_around(program, index);
    if (function && !function->tree)
        function->tree = build_tree(program, function->cursor);
    return function ? function->tree : NULL;
}

struct node *tree_of(struct program *program, struct function *function)
{
    if (!function->tree && function->is_defined && !function->is_system)
        function->tree = build_tree(program, function->cursor);
    return function->tree;
}

const struct variable *receiver_of(struct program *program, struct node *pointer,
                                   struct node **code)
{
    struct node *parent = pointer->parent;
    for (*code = parent; (*code)->parent;)
        *code = (*code)->parent;
    if (parent->cursor.kind == CXCursor_VarDecl)
        return variable_for(program, parent->cursor);
    if (is_operator(parent, 2, "=") && pointer == child_of(parent, 1))
        return child_of(parent, 0)->variable;
    CXCursor callee = clang_getCursorReferenced(parent->cursor);
    if (parent->cursor.kind != CXCursor_CallExpr || !is_function(callee))
        return NULL;
    struct function *function = function_for(program, callee);
    int index = clang_Cursor_getNumArguments(function->cursor) - 1;
    for (size_t at = parent->children.count - 1; child_of(parent, at) != pointer; at--)
        index--;
    *code = tree_of(program, function);
    return *code && index >= 0
               ? variable_for(program, clang_Cursor_getArgument(function->cursor, (unsigned)index))
               : NULL;
}

use_list uses_in(struct program *program, struct span span)
{
    use_list uses = {0};
    const struct node *tree = function_tree(program, span.first);
    if (tree)
        find_uses(program, tree, span, false, &uses);
    return uses;
}
