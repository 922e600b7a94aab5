/* As in members.c, a fact that other units need is a key with a suffix. */
#include "compiler/analysis/numbers.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/tree.h"

#define AS_POINTER "&"
#define ANY_INTEGER "integer()"  /* stands for a number that comes straight from no member */
#define FOREIGN_NUMBER "@number" /* like a local's key, it stays in this unit */

static bool is_word(struct type type)
{
    return type.form == FORM_SCALAR && clang_Type_getSizeOf(type.self) == sizeof(void *) &&
           type.self.kind != CXType_Double;
}

static enum CXChildVisitResult find_word(CXCursor cursor, CXCursor parent, CXClientData field)
{
    (void)parent;
    if (is_cast(cursor) && type_of(last_part(cursor)).form == FORM_POINTER)
        return CXChildVisit_Continue;
    if (clang_Cursor_isNull(field_of(cursor)))
        return CXChildVisit_Recurse;
    if (is_word(type_of(cursor)))
        *(CXCursor *)field = field_of(cursor);
    return CXChildVisit_Continue;
}

CXCursor member_behind_number(CXCursor cast)
{
    CXCursor field = clang_getNullCursor();
    clang_visitChildren(cast, find_word, &field);
    return field;
}

void note_number_cast(struct code *code, CXCursor cast)
{
    if (!is_cast(cast))
        return;
    CXCursor operand = last_part(cast);
    if (is_word(type_of(cast)) && type_of(operand).form == FORM_POINTER) {
        code->makes_numbers_of_pointers = true;
        if (!clang_Cursor_isNull(field_of(operand)))
            add_once(&code->members_as_numbers, member_key(field_of(operand)));
    }
    if (type_of(cast).form != FORM_POINTER || !is_word(type_of(operand)) ||
        !number_kind_of(type_of(operand)) || operand.kind == CXCursor_IntegerLiteral)
        return;
    CXCursor field = member_behind_number(cast);
    add_once(&code->numbers_as_pointers,
             clang_Cursor_isNull(field) ? ANY_INTEGER : member_key(field));
}

void conclude_number_casts(struct program *program, const struct code *code)
{
    EACH (key, code->numbers_as_pointers)
        mark_used_as_one(program, format("%s" AS_POINTER, *key));
    if (code->numbers_as_pointers.count && !code->makes_numbers_of_pointers)
        mark_used_as_one(program, FOREIGN_NUMBER);
}

bool is_meant_for_pointers(CXCursor field)
{
    for (CXType type = clang_getCursorType(field);;) {
        if (type.kind == CXType_Elaborated)
            type = clang_Type_getNamedType(type);
        if (type.kind != CXType_Typedef)
            return false;
        if (is_one_of(take_string(clang_getTypedefName(type)), "uintptr_t intptr_t"))
            return true;
        type = clang_getTypedefDeclUnderlyingType(clang_getTypeDeclaration(type));
    }
}

bool casts_any_integer(const struct program *program)
{
    return is_used(program, ANY_INTEGER AS_POINTER);
}

bool is_cast_to_pointer(const struct program *program, CXCursor field)
{
    return is_word(type_of(field)) &&
           (is_used(program, format("%s" AS_POINTER, member_key(field))) ||
            (casts_any_integer(program) && is_meant_for_pointers(field)));
}

const char *pointer_in_integer_test(struct program *program, CXCursor field)
{
    if (is_cast_to_pointer(program, field))
        return "1";
    if (!is_word(type_of(field)) || !is_meant_for_pointers(field))
        return "0";
    return format("(%s || %s)", usage_test(program, format("%s" AS_POINTER, member_key(field))),
                  usage_test(program, ANY_INTEGER AS_POINTER));
}

bool makes_pointers_of_numbers(const struct program *program)
{
    return is_used(program, FOREIGN_NUMBER);
}

CXCursor union_around(CXCursor field)
{
    CXCursor owner = clang_getCursorSemanticParent(field);
    while (owner.kind != CXCursor_UnionDecl && clang_Cursor_isAnonymousRecordDecl(owner))
        owner = clang_getCursorSemanticParent(owner);
    return owner.kind == CXCursor_UnionDecl ? owner : clang_getNullCursor();
}
