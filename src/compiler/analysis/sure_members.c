/* Which members a kernel's own text is sure to use, and through which variable. A program that has
 * not attached such a member is no standard one. */
#include "compiler/analysis/members.h"

struct sighting {
    const char *variable; /* only mentions through this one count, unless it is null */
    size_t kernel_start;
    unsigned long sure, optional;
};

/* The name that a chain of members and elements starts with. What lies behind a pointer member may
 * be a structure of its own, so that ends the chain. */
static const char *root_of(CXCursor expression)
{
    for (cursor_list parts; expression.kind != CXCursor_DeclRefExpr; expression = parts.items[0]) {
        parts = children_of(expression);
        const bool is_step = expression.kind == CXCursor_MemberRefExpr ||
                             expression.kind == CXCursor_ArraySubscriptExpr ||
                             expression.kind == CXCursor_UnexposedExpr ||
                             expression.kind == CXCursor_ParenExpr;
        if (!is_step || !parts.count ||
            (parts.items[0].kind == CXCursor_MemberRefExpr &&
             type_of(parts.items[0]).form == FORM_POINTER))
            return "";
    }
    return name_of(expression);
}

/* Whether it names nothing of the kernel's own, such as a loop's index. */
static bool is_fixed(const struct sighting *sighting, CXCursor condition)
{
    const CXCursor named = clang_getCursorReferenced(condition);
    if (condition.kind == CXCursor_ArraySubscriptExpr ||
        (condition.kind == CXCursor_DeclRefExpr && offset_of(named) >= sighting->kernel_start))
        return false;
    const cursor_list parts = children_of(condition);
    EACH (part, parts)
        if (!is_fixed(sighting, *part))
            return false;
    return true;
}

static bool chooses(CXCursor cursor)
{
    const enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(cursor);
    return cursor.kind == CXCursor_IfStmt || cursor.kind == CXCursor_SwitchStmt ||
           cursor.kind == CXCursor_ConditionalOperator || binary == CXBinaryOperator_LAnd ||
           binary == CXBinaryOperator_LOr;
}

/* A pointer that is only tested need not be attached. */
static bool is_tested_for_null(CXCursor cursor, cursor_list parts, const CXCursor *part)
{
    const enum CXBinaryOperatorKind binary = clang_getCursorBinaryOperatorKind(cursor);
    const CXCursor operand = without_casts(*part);
    if (operand.kind != CXCursor_MemberRefExpr || type_of(operand).form != FORM_POINTER)
        return false;
    if (binary == CXBinaryOperator_EQ || binary == CXBinaryOperator_NE)
        return without_casts(parts.items[part == parts.items]).kind != CXCursor_MemberRefExpr &&
               type_of(without_casts(parts.items[part == parts.items])).form != FORM_POINTER;
    return clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_LNot ||
           (chooses(cursor) && (part == parts.items || binary != CXBinaryOperator_Invalid));
}

static void look(struct sighting *sighting, CXCursor cursor, bool is_optional)
{
    const CXCursor field =
        cursor.kind == CXCursor_MemberRefExpr ? field_of(cursor) : clang_getNullCursor();
    if (!clang_Cursor_isNull(field) && innermost(type_of(field)).form != FORM_SCALAR &&
        (!sighting->variable || equal(root_of(cursor), sighting->variable)))
        *(is_optional ? &sighting->optional : &sighting->sure) |= member_bit(member_key(field));
    const cursor_list parts = children_of(cursor);
    is_optional |= chooses(cursor) && parts.count && is_fixed(sighting, parts.items[0]);
    EACH (part, parts)
        look(sighting, *part, is_optional || is_tested_for_null(cursor, parts, part));
}

static struct sighting look_at_kernel(const struct kernel *kernel, const char *variable)
{
    struct sighting sighting = {.variable = variable};
    EACH (body, kernel->bodies) {
        sighting.kernel_start = offset_of(*body);
        look(&sighting, *body, false);
    }
    return sighting;
}

unsigned long members_through(const struct kernel *kernel, const char *variable)
{
    return look_at_kernel(kernel, variable).sure;
}

unsigned long optional_members(const struct kernel *kernel)
{
    const struct sighting sighting = look_at_kernel(kernel, NULL);
    return sighting.optional & ~sighting.sure;
}
