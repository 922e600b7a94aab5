/* To describe `b->index[0:b->count]`, the host reads through `b`. Each such pointer is tested
 * first, so that a null one gets a message and not a crash. An operand that only takes an address
 * through its last pointer, as `b->count` does, is left to the runtime, where if_present may excuse
 * it. */
#include "compiler/lower/host/lowering.h"

struct tester {
    struct lowering *lowering;
    const char *written;
    struct map tested;
};

static void test_inside(struct tester *tester, CXCursor expression, bool is_read);

static void test_pointer(struct tester *tester, CXCursor pointer)
{
    const struct source *source = tester->lowering->program->source;
    const struct span span = span_of(source, pointer);
    const struct type type = type_of(pointer);
    const char *text = span_text(source, span), *is_null = format("!(%s)", text);
    if (type.form == FORM_UNKNOWN && token_is(source, span.end, "->"))
        is_null = format("::rootball_cxx::either<__typeof__(%s)>::is_pointer && "
                         "!::rootball_cxx::either<__typeof__(%s)>::address(%s)",
                         text, text, text);
    else if (type.form != FORM_POINTER && !is_one_of(standard_name(type), "unique_ptr shared_ptr"))
        return;
    /* A call may do something else the second time. */
    if (pointer.kind != CXCursor_CXXThisExpr && pointer.kind != CXCursor_CallExpr &&
        set_add(&tester->tested, text))
        text_add(&tester->lowering->filling, "if (%s) rootball_acc_refuse_null(&%s, %s, %s);\n",
                 is_null, local_name(tester->lowering, "directive"), quoted(tester->written),
                 quoted(text));
}

static bool is_step(CXCursor cursor)
{
    if (cursor.kind == CXCursor_CallExpr)
        return is_one_of(name_of(cursor), "operator-> operator* operator[]");
    return cursor.kind == CXCursor_MemberRefExpr || cursor.kind == CXCursor_ArraySubscriptExpr ||
           (cursor.kind == CXCursor_UnaryOperator &&
            clang_getCursorUnaryOperatorKind(cursor) == CXUnaryOperator_Deref);
}

/* Whether it evaluates all of its parts, always. */
static bool is_plain(CXCursor cursor)
{
    if (cursor.kind != CXCursor_BinaryOperator)
        return cursor.kind == CXCursor_CStyleCastExpr || cursor.kind == CXCursor_CallExpr;
    const enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    return kind >= CXBinaryOperator_Mul && kind <= CXBinaryOperator_Shr;
}

static void test_inside(struct tester *tester, CXCursor expression, bool is_read)
{
    expression = unwrapped(expression);
    is_read |= expression.kind == CXCursor_CallExpr;
    const bool steps = is_step(expression);
    cursor_list parts = steps || is_plain(expression) ? children_of(expression) : (cursor_list){0};
    const CXCursor member = clang_getCursorReferenced(expression);
    if (expression.kind == CXCursor_MemberRefExpr &&
        (member.kind == CXCursor_VarDecl || clang_CXXMethod_isStatic(member)))
        return;
    EACH (part, parts) {
        if (!clang_isExpression(part->kind))
            continue;
        const bool is_base = steps && part == parts.items;
        const CXCursor inner = unwrapped(*part);
        test_inside(tester, inner, is_read || !is_base || type_of(inner).form == FORM_POINTER);
        if (is_base && is_read)
            test_pointer(tester, inner);
    }
}

void test_for_nulls(struct lowering *lowering, const struct operand *operand)
{
    const struct meaning *meaning = operand->meaning;
    struct tester tester = {lowering, span_text(lowering->program->source, operand->whole), {0}};
    test_inside(&tester, meaning->expression,
                meaning->type.form == FORM_POINTER ||
                    (operand->ranges.count && meaning->type.form == FORM_RECORD));
    EACH (bound, meaning->bounds)
        test_inside(&tester, *bound, true);
}
