/* The walk notes what each expression does with the pointers that are its operands. That is kept by
 * the operand's place in the text, which the instances of a template share. */
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"
#include "compiler/analysis/walk.h"

/* Helpers that hand a pointer on rarely go deeper; recursion must end somewhere. */
enum { MAX_CALL_DEPTH = 6 };

struct parameter {
    struct function *function;
    unsigned index;
};

struct role {
    bool reaches_one;                  /* p->m, *p, or a test of p */
    bool is_compared;                  /* with another pointer, or subtracted from one */
    bool is_limit;                     /* q < p, q != p or p - q */
    bool counts_back;                  /* p[-i], p[i - n], p - n or --p */
    bool is_addressed;                 /* &p; for *p, that makes it a pointer again */
    bool is_addressed_and_cast;        /* (T *)&p->m, which may be indexed beyond *p */
    LIST(struct parameter) parameters; /* that it is the whole argument for */
};

static const char *place_key(struct span span)
{
    return format("%zu %zu", span.first, span.end);
}

static struct role *role_at(struct program *program, struct span span)
{
    const char *key = place_key(span);
    struct role *role = map_get(&program->pointer_roles, key);
    if (!role) {
        role = allocate(sizeof *role);
        map_put(&program->pointer_roles, key, role);
    }
    return role;
}

/* Others are given a role that nothing reads. */
static struct role *role_of(struct program *program, CXCursor operand)
{
    static struct role of_no_pointer;
    operand = unwrapped(operand);
    return type_of(operand).form == FORM_SCALAR && operand.kind != CXCursor_UnaryOperator
               ? &of_no_pointer
               : role_at(program, span_of(program->source, operand));
}

/* ---- Noting them ---- */

static void note_unary(struct program *program, CXCursor cursor, CXCursor operand)
{
    enum CXUnaryOperatorKind kind = clang_getCursorUnaryOperatorKind(cursor);
    if (kind == CXUnaryOperator_AddrOf)
        role_of(program, operand)->is_addressed = true;
    if (kind == CXUnaryOperator_PreDec || kind == CXUnaryOperator_PostDec)
        role_of(program, operand)->counts_back = true;
    if (kind == CXUnaryOperator_LNot ||
        (kind == CXUnaryOperator_Deref && !role_of(program, cursor)->is_addressed))
        role_of(program, operand)->reaches_one = true;
}

static void note_binary(struct program *program, CXCursor cursor, cursor_list sides)
{
    enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    bool tests = kind == CXBinaryOperator_EQ || kind == CXBinaryOperator_NE ||
                 kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr;
    bool compares = (kind >= CXBinaryOperator_LT && kind <= CXBinaryOperator_NE) ||
                    (kind == CXBinaryOperator_Sub && type_of(sides.items[1]).form == FORM_POINTER);
    if (kind == CXBinaryOperator_Sub || kind == CXBinaryOperator_SubAssign)
        role_of(program, sides.items[0])->counts_back = true;
    if (compares && type_of(sides.items[0]).form == FORM_POINTER && kind != CXBinaryOperator_EQ)
        role_of(program, sides.items[kind == CXBinaryOperator_LT || kind == CXBinaryOperator_LE ||
                                     kind == CXBinaryOperator_NE])
            ->is_limit = true;
    EACH (side, sides) {
        if (!tests && !compares)
            break;
        struct role *role = role_of(program, *side);
        role->reaches_one |= tests;
        role->is_compared |= compares;
    }
}

/* A stencil's `i - 1` is not taken for negative, though `-1 - i` and `i - n` are. */
static bool looks_negative(CXCursor index)
{
    index = unwrapped(index);
    cursor_list sides = children_of(index);
    if (index.kind != CXCursor_BinaryOperator || sides.count != 2)
        return clang_getCursorUnaryOperatorKind(index) == CXUnaryOperator_Minus;
    return looks_negative(sides.items[0]) ||
           (clang_getCursorBinaryOperatorKind(index) == CXBinaryOperator_Sub &&
            unwrapped(sides.items[1]).kind != CXCursor_IntegerLiteral);
}

static void note_subscript(struct program *program, cursor_list parts)
{
    if (parts.count == 2 && looks_negative(parts.items[1]))
        role_of(program, parts.items[0])->counts_back = true;
}

static void note_arguments(struct program *program, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    int parameters = is_function(callee) ? clang_Cursor_getNumArguments(callee) : 0;
    /* An operator's call lists its object first. */
    int skipped =
        starts_with(name_of(callee), "operator") && clang_Cursor_getNumArguments(call) > parameters;
    for (int index = 0; index < parameters; index++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)(index + skipped));
        if (type_of(argument).form != FORM_POINTER)
            continue;
        struct role *role = role_of(program, argument);
        APPEND(role->parameters,
               (struct parameter){function_for(program, callee), (unsigned)index});
    }
}

static void note_cast(struct program *program, CXCursor cast)
{
    cursor_list parts = children_of(cast);
    CXCursor operand = parts.count ? unwrapped(parts.items[parts.count - 1]) : cast;
    if (clang_getCursorUnaryOperatorKind(operand) == CXUnaryOperator_AddrOf)
        role_at(program, span_of(program->source, unwrapped(children_of(operand).items[0])))
            ->is_addressed_and_cast = true;
}

void note_pointer_roles(struct program *program, CXCursor cursor)
{
    enum CXCursorKind kind = cursor.kind;
    if (kind == CXCursor_CStyleCastExpr || kind == CXCursor_CXXReinterpretCastExpr)
        note_cast(program, cursor);
    if (kind == CXCursor_CallExpr)
        note_arguments(program, cursor);
    if (kind == CXCursor_ArraySubscriptExpr)
        note_subscript(program, children_of(cursor));
    if (kind != CXCursor_MemberRefExpr && kind != CXCursor_UnaryOperator &&
        kind != CXCursor_BinaryOperator && kind != CXCursor_ConditionalOperator &&
        kind != CXCursor_IfStmt)
        return;
    cursor_list parts = children_of(cursor);
    if (!parts.count || !clang_isExpression(parts.items[0].kind))
        return;
    if (kind == CXCursor_UnaryOperator)
        note_unary(program, cursor, parts.items[0]);
    else if (kind == CXCursor_BinaryOperator && parts.count == 2)
        note_binary(program, cursor, parts);
    else if (kind != CXCursor_MemberRefExpr ||
             (token_is(program->source, span_of(program->source, parts.items[0]).end, "->") &&
              !role_at(program, span_of(program->source, cursor))->is_addressed_and_cast))
        role_of(program, parts.items[0])->reaches_one = true;
}

/* ---- Questions ---- */

bool is_only_compared(struct program *program, span_list uses)
{
    EACH (use, uses)
        if (!role_at(program, *use)->is_compared)
            return false;
    return true;
}

enum end_evidence end_evidence(struct program *program, struct span use)
{
    const struct role *role = role_at(program, use);
    if (role->is_limit)
        return IS_LIMIT;
    return role->counts_back ? MAY_BE_END : IS_NO_END;
}

bool may_count_back(struct program *program, span_list uses)
{
    EACH (use, uses)
        if (role_at(program, *use)->counts_back)
            return true;
    return false;
}

static bool reaches_one_object(struct program *program, struct span use, unsigned depth);

static bool parameter_reaches_one_object(struct program *program, struct parameter parameter,
                                         unsigned depth)
{
    CXCursor declaration = clang_Cursor_getArgument(parameter.function->cursor, parameter.index);
    if (!parameter.function->is_defined || declaration.kind != CXCursor_ParmDecl)
        return false;
    read_function(program, parameter.function);
    span_list uses = variable_for(program, declaration)->uses;
    EACH (use, uses)
        if (!reaches_one_object(program, *use, depth + 1))
            return false;
    return true;
}

static bool reaches_one_object(struct program *program, struct span use, unsigned depth)
{
    const struct role *role = role_at(program, use);
    if (role->reaches_one || !role->parameters.count || depth == MAX_CALL_DEPTH)
        return role->reaches_one;
    for (size_t at = 0; at < role->parameters.count; at++)
        if (!parameter_reaches_one_object(program, role->parameters.items[at], depth))
            return false;
    return true;
}

bool use_reaches_one_object(struct program *program, struct span use)
{
    return reaches_one_object(program, use, 0);
}

bool ends_in_one_element(struct type type)
{
    CXCursor record = definition_of(type);
    cursor_list fields = type.form == FORM_RECORD && record.kind != CXCursor_UnionDecl
                             ? fields_of(record)
                             : (cursor_list){0};
    return fields.count && clang_getArraySize(type_of(fields.items[fields.count - 1]).self) == 1;
}

bool points_at_one_object(struct program *program, struct type pointer, span_list uses)
{
    EACH (use, uses)
        if (!reaches_one_object(program, *use, 0))
            return false;
    struct type target = element_of(pointer);
    return target.form != FORM_ARRAY && !is_void(target) && !ends_in_one_element(target);
}

/* ---- Dereferences ---- */

static bool leads_to_access(struct program *program, struct node *pointer, unsigned depth);

static bool has_access_through(struct program *program, const struct variable *variable,
                               size_t levels, struct span code, unsigned depth)
{
    struct node *tree = depth < MAX_CALL_DEPTH ? function_tree(program, code.end - 1) : NULL;
    if (!tree)
        return false;
    EACH_NODE (node, tree) {
        if (node->variable != variable || node->span.first < code.first ||
            node->span.first >= code.end)
            continue;
        struct node *pointer = node;
        for (size_t at = 0; at < levels && base_of(pointer->parent) == pointer; at++)
            pointer = pointer->parent;
        if (leads_to_access(program, pointer, depth + 1))
            return true;
    }
    return false;
}

static bool callee_accesses(struct program *program, const struct node *argument, unsigned depth)
{
    const struct node *call = argument->parent;
    CXCursor callee = clang_getCursorReferenced(call->cursor);
    if (!is_function(callee))
        return false;
    const struct function *function = function_for(program, callee);
    if (function->is_system || !function->is_defined)
        return !clang_Cursor_isVariadic(callee); /* printf may only show the address */
    unsigned index = 0;
    while (child_of(call, index + 1) && child_of(call, index + 1) != argument)
        index++;
    CXCursor parameter = clang_Cursor_getArgument(function->cursor, index);
    return parameter.kind == CXCursor_ParmDecl &&
           has_access_through(program, variable_for(program, parameter), 0, function->extent,
                              depth);
}

static bool leads_to_access(struct program *program, struct node *pointer, unsigned depth)
{
    struct node *parent = pointer->parent;
    if (base_of(parent) == pointer) {
        struct node *user = part_around(pointer)->parent;
        return !is_operator(user, 1, "&") || leads_to_access(program, user, depth);
    }
    if (parent->form == NODE_CALL)
        return callee_accesses(program, pointer, depth);
    if (type_of(parent->cursor).form != FORM_POINTER)
        return false;
    if (parent->cursor.kind != CXCursor_VarDecl)
        return leads_to_access(program, parent, depth);
    return has_access_through(program, variable_for(program, parent->cursor), 0,
                              function_around(program, parent->span.first)->extent, depth);
}

bool is_dereferenced(struct program *program, const struct variable *variable, size_t levels,
                     const struct directive *construct)
{
    return has_access_through(program, variable, levels, construct->statement, 0);
}
