/* The facts are kept by the place of an expression in the text. */
#include "compiler/analysis/identities.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/uses.h"

#define ANY_POINTER "*"

static const char *place_of(const char *fact, struct span span)
{
    return format("%s %zu", fact, span.end);
}

static void note(struct program *program, const char *fact, CXCursor expression, const char *value)
{
    map_put(&program->identities, place_of(fact, span_of(program->source, expression)),
            format("%s", value));
}

/* What an expression adds numbers to. */
static CXCursor base_of(CXCursor pointer)
{
    pointer = without_casts(pointer);
    const enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(pointer);
    if (kind != CXBinaryOperator_Add && kind != CXBinaryOperator_Sub)
        return pointer;
    const cursor_list sides = children_of(pointer);
    return base_of(sides.items[type_of(sides.items[0]).form != FORM_POINTER]);
}

static bool is_number(CXCursor pointer)
{
    return type_of(pointer).form == FORM_SCALAR || pointer.kind == CXCursor_CXXNullPtrLiteralExpr ||
           pointer.kind == CXCursor_GNUNullExpr;
}

/* A member that is only compared with a firstprivate pointer need not be followed. The pointer then
 * goes by whether any other use has it followed. */
static void note_side(struct program *program, const struct directive *construct, CXCursor side,
                      CXCursor other)
{
    if (clang_getCursorUnaryOperatorKind(side) == CXUnaryOperator_AddrOf)
        note(program, "address", last_part(side), "");
    if (side.kind != CXCursor_DeclRefExpr ||
        !operand_naming(program->source, construct, CLAUSE_FIRSTPRIVATE, name_of(side)))
        return;
    const CXCursor field = field_of(other);
    const bool is_member = !clang_Cursor_isNull(field) && type_of(field).form == FORM_POINTER;
    note(program, "meets", side, is_member ? member_key(field) : ANY_POINTER);
    if (is_member)
        note(program, "bits", other, "");
}

/* A `void *` may be a handle, which is only passed on. */
static void note_handed_on(struct program *program, CXCursor value)
{
    value = base_of(value);
    if (value.kind == CXCursor_DeclRefExpr && type_of(value).form == FORM_POINTER &&
        !is_void(element_of(type_of(value))))
        note(program, "meets", value, ANY_POINTER);
}

static void note_arguments(struct program *program, CXCursor call)
{
    const CXCursor callee = clang_getCursorReferenced(call);
    if (!is_function(callee) || clang_Cursor_isVariadic(callee))
        return;
    for (int at = 0; at < clang_Cursor_getNumArguments(call); at++)
        note_handed_on(program, clang_Cursor_getArgument(call, (unsigned)at));
}

void note_identities(struct program *program, struct code *code, const struct directive *construct,
                     CXCursor cursor)
{
    if (construct && cursor.kind == CXCursor_CallExpr)
        note_arguments(program, cursor);
    if (cursor.kind != CXCursor_BinaryOperator)
        return;
    const enum CXBinaryOperatorKind kind = clang_getCursorBinaryOperatorKind(cursor);
    const bool compares = (kind >= CXBinaryOperator_LT && kind <= CXBinaryOperator_NE) ||
                          kind == CXBinaryOperator_Sub;
    const cursor_list sides =
        compares || kind == CXBinaryOperator_Assign ? children_of(cursor) : (cursor_list){0};
    if (sides.count != 2 || type_of(sides.items[0]).form != FORM_POINTER ||
        type_of(sides.items[1]).form != FORM_POINTER)
        return;
    if (!compares && construct && !clang_Cursor_isNull(field_of(sides.items[0])))
        note_handed_on(program, sides.items[1]);
    const CXCursor left = base_of(sides.items[0]), right = base_of(sides.items[1]);
    if (!compares || is_number(left) || is_number(right))
        return;
    code->compares_pointers = true;
    if (construct) {
        note_side(program, construct, left, right);
        note_side(program, construct, right, left);
    }
}

bool only_reads_bits(const struct program *program, const struct mention *mention)
{
    return map_get(&program->identities, place_of("bits", mention->span));
}

const char *translation_test(struct program *program, span_list uses)
{
    const char *test = "0";
    EACH (use, uses) {
        const char *key = map_get(&program->identities, place_of("meets", *use));
        const char *own = !key ? "0" : equal(key, ANY_POINTER) ? "1" : usage_test(program, key);
        if (equal(own, "1"))
            return own;
        if (key)
            test = format("%s || %s", test, own);
    }
    return test;
}

bool is_address_compared(const struct program *program, span_list uses)
{
    EACH (use, uses)
        if (map_get(&program->identities, place_of("address", *use)))
            return true;
    return false;
}
