/* A loop that updates an object with no clause may be a correct program as it stands: if only one
 * iteration gets to the update, or if the subscript changes behind our back. A copy must not change
 * what such a program computes. Other iterations cannot touch the object without a race, so it is
 * enough that its address stays the same, and that nothing can reach it later in the iteration. */
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/usage.h"

static bool is_in_other_lambda(const struct node *node, const struct loop *loop)
{
    struct span span = loop->statement->span;
    for (; node; node = node->parent)
        if (node->cursor.kind == CXCursor_LambdaExpr &&
            (span.first < node->span.first || node->span.end < span.end))
            return true;
    return false;
}

/* Whether its name is the only way to the variable. A kernel has its own copy of an outer one. */
static bool is_closed(const struct nest *nest, const struct loop *loop,
                      const struct variable *variable)
{
    bool is_captured =
        nest->construct && !is_declared_in(nest->program, variable, nest->root->span);
    struct node *scope =
        nest->construct ? nest->root : function_tree(nest->program, nest->root->span.first);
    if (!scope || variable->type.form == FORM_ARRAY ||
        (!is_captured && (variable->is_reference || variable->is_static)))
        return false;
    EACH_NODE (node, scope) {
        if (node->variable != variable || node->is_in_clause)
            continue;
        bool is_operand = node->parent->form == NODE_OPERATOR && !is_operator(node->parent, 1, "&");
        if (is_in_other_lambda(node, loop) || !(node->is_converted || node->update || is_operand))
            return false;
    }
    return true;
}

/* A library's function of numbers, or a container's subscript, touches nothing that we do not see.
 */
static bool is_opaque_call(const struct nest *nest, const struct node *node)
{
    if (node->cursor.kind != CXCursor_CallExpr || is_only_measured(node) ||
        (node->children.count && child_of(node, 0)->children.count &&
         is_only_measured(child_of(child_of(node, 0), 0))))
        return false;
    CXCursor callee = clang_getCursorReferenced(node->cursor);
    if (!is_function(callee) || (!is_system_offset(nest->program, offset_of(callee)) &&
                                 !starts_with(node->word, "__builtin_")))
        return true;
    for (size_t at = node->form == NODE_CALL; at < node->children.count && !base_of(node); at++)
        if (!number_kind_of(type_of(child_of(node, at)->cursor)))
            return true;
    return equal(node->word, "(") || equal(node->word, "swap") ||
           (node->form == NODE_CALL && node->children.count &&
            child_of(node, 0)->form == NODE_MEMBER);
}

static bool is_access(const struct nest *nest, const struct loop *loop, const struct node *node)
{
    if (node->is_in_clause || type_of(node->cursor).form == FORM_ARRAY ||
        base_of(node->parent) == node)
        return false;
    return node->variable ? !is_closed(nest, loop, node->variable)
                          : node->form == NODE_MEMBER || base_of(node);
}

static bool is_field(const struct node *node)
{
    CXCursor field = clang_getCursorReferenced(node->cursor);
    return node->form == NODE_MEMBER && field.kind == CXCursor_FieldDecl &&
           !is_reference(clang_getCursorType(field)) &&
           clang_getCursorSemanticParent(field).kind != CXCursor_UnionDecl;
}

/* The array or struct that the node is a part of, with no pointer on the way; or NULL. */
static const struct variable *owner_of_part(const struct node *node)
{
    for (; base_of(node); node = base_of(node)) {
        enum form form = type_of(base_of(node)->cursor).form;
        if (form != FORM_ARRAY && !(form == FORM_RECORD && is_field(node)))
            return NULL;
    }
    return node->variable && !node->variable->is_reference ? node->variable : NULL;
}

/* Whether the node is part of a local array or struct that no pointer can lead to. */
static bool is_sealed(const struct nest *nest, const struct loop *loop, const struct node *object)
{
    const struct variable *owner = owner_of_part(object);
    struct node *scope = function_tree(nest->program, nest->root->span.first);
    if (!owner || !scope || !is_declared_in(nest->program, owner, scope->span))
        return false;
    EACH_NODE (node, scope) {
        if (node->variable != owner || node->is_in_clause ||
            directive_at(nest->program, node->span.first))
            continue;
        const struct node *part = part_around(node);
        if (is_in_other_lambda(node, loop) || type_of(part->cursor).form > FORM_POINTER ||
            !(part->is_converted || is_assignment(part->parent)))
            return false;
    }
    return true;
}

/* By C's rules, signedness aside. */
static bool may_alias(const struct node *one, const struct node *other)
{
    struct type a = type_of(one->cursor), b = type_of(other->cursor);
    long long size = clang_Type_getSizeOf(a.self), other_size = clang_Type_getSizeOf(b.self);
    if ((is_field(one) && is_field(other) && !equal(one->word, other->word) &&
         a.form <= FORM_POINTER && b.form <= FORM_POINTER) ||
        (owner_of_part(one) && owner_of_part(other) && owner_of_part(one) != owner_of_part(other)))
        return false;
    bool is_whole = a.form > FORM_POINTER || b.form > FORM_POINTER ||
                    number_kind_of(a) == NUMBER_COMPLEX || number_kind_of(b) == NUMBER_COMPLEX;
    return is_whole || size == 1 || other_size == 1 ||
           (size == other_size && number_kind_of(a) == number_kind_of(b));
}

static bool may_be_changed_unseen(const struct nest *nest, const struct loop *loop,
                                  const struct node *part, const struct node *object)
{
    EACH_NODE (node, loop->statement) {
        const struct node *target = is_assignment(node) ? child_of(node, 0) : NULL;
        if (is_opaque_call(nest, node) ||
            (target && is_access(nest, loop, target) &&
             !is_same_code(nest->program->source, target, object) && may_alias(target, part)))
            return true;
    }
    return false;
}

static bool has_fixed_address(const struct nest *nest, const struct loop *loop, struct node *object)
{
    EACH_NODE (part, object) {
        enum form form = type_of(part->cursor).form;
        bool is_loaded = part->variable ? !is_closed(nest, loop, part->variable)
                                        : part->form == NODE_MEMBER || base_of(part);
        /* A container or a view holds a pointer. */
        bool is_value = form <= FORM_POINTER ||
                        (form != FORM_ARRAY && part != object && !is_field(part->parent));
        if (part != object && is_loaded && is_value &&
            may_be_changed_unseen(nest, loop, part, object))
            return false;
    }
    return true;
}

/* The first token that may run after an update of the object, in the same iteration. */
static size_t start_of_sequel(const struct nest *nest, const struct loop *loop,
                              const struct node *object)
{
    size_t start = loop->statement->span.end;
    EACH_NODE (node, loop->statement) {
        if (node->cursor.kind == CXCursor_GotoStmt)
            return 0;
        if (node->is_in_clause || !is_same_code(nest->program->source, node, object))
            continue;
        size_t first = node->update ? node->update->assignment->span.end : node->span.first;
        for (const struct node *outer = node; outer != loop->statement; outer = outer->parent) {
            enum CXCursorKind kind = outer->cursor.kind;
            const struct loop *marked = loop_around(nest, outer);
            bool repeats =
                !outer->directive && (kind == CXCursor_ForStmt || kind == CXCursor_WhileStmt ||
                                      kind == CXCursor_DoStmt || kind == CXCursor_CXXForRangeStmt ||
                                      kind == CXCursor_LambdaExpr);
            if (repeats &&
                !(marked->statement == outer && marked->flags & ROOTBALL_LOOP_INDEPENDENT))
                first = outer->span.first;
        }
        start = first < start ? first : start;
    }
    return start;
}

bool can_stand_in(const struct nest *nest, const struct loop *loop, struct node *object)
{
    if (object->variable && is_closed(nest, loop, object->variable))
        return true;
    size_t sequel = start_of_sequel(nest, loop, object);
    bool is_open = !is_sealed(nest, loop, object);
    EACH_NODE (node, loop->statement) {
        if (node->span.first < sequel || is_same_code(nest->program->source, node, object) ||
            (!is_open && root_of(node)->variable != owner_of_part(object)))
            continue;
        if (is_opaque_call(nest, node) || (is_access(nest, loop, node) && may_alias(node, object)))
            return false;
    }
    return has_fixed_address(nest, loop, object);
}
