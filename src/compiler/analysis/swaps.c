/* A swap is an assignment whose value may come from a member or a row, or a call that may change
 * one and another of its type. Such a member or row is a *place* here. */
#include "compiler/analysis/swaps.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/uses.h"

#include <string.h>

#define SWAPPED "~"

struct assignment {
    CXCursor target, value;
    struct code *code;
    bool is_in_kernel;
};

struct swaps {
    LIST(struct assignment) assignments; /* of pointers and structs */
    bool has_rows;
    struct map held; /* by a variable's offset: the cursor_list of places that it has copied */
};

struct swaps *new_swaps(void)
{
    return allocate(sizeof(struct swaps));
}

static bool is_element(CXCursor place)
{
    return place.kind == CXCursor_ArraySubscriptExpr ||
           clang_getCursorUnaryOperatorKind(place) == CXUnaryOperator_Deref ||
           (place.kind == CXCursor_CallExpr && equal(name_of(place), "operator[]"));
}

/* A pointer, or a class of the library that stands for one. */
static bool is_row_type(struct type type)
{
    return type.form == FORM_POINTER ||
           is_one_of(standard_name(type),
                     "vector basic_string unique_ptr shared_ptr span valarray");
}

static bool is_or_has_pointer(struct type type)
{
    return is_row_type(type) || has_pointers(type);
}

static bool is_address(CXCursor expression)
{
    return clang_getCursorUnaryOperatorKind(without_casts(expression)) == CXUnaryOperator_AddrOf;
}

/* The variable that an expression is, or a null cursor. */
static CXCursor variable_of(CXCursor expression)
{
    expression = without_casts(expression);
    const CXCursor named = clang_getCursorReferenced(expression);
    return expression.kind == CXCursor_DeclRefExpr && named.kind == CXCursor_VarDecl
               ? named
               : clang_getNullCursor();
}

/* What a call stands for, if it is to an accessor that ends by returning a reference to a member or
 * to one of its elements; else the expression itself. */
static CXCursor through_accessor(CXCursor expression)
{
    const CXCursor function = clang_getCursorDefinition(clang_getCursorReferenced(expression));
    if (expression.kind != CXCursor_CallExpr || function.kind != CXCursor_CXXMethod ||
        is_in_std(function) || is_element(expression) ||
        !is_reference(clang_getCursorResultType(function)))
        return expression;
    const CXCursor last = last_part(last_part(function));
    return last.kind == CXCursor_ReturnStmt ? without_casts(last_part(last)) : expression;
}

/* A part of a pair or tuple has no hints of its own, so the whole stands for it. */
static CXCursor whole_of(CXCursor expression)
{
    const CXCursor named = clang_getCursorReferenced(expression);
    const bool is_part = !clang_Cursor_isNull(field_of(expression)) ||
                         (expression.kind == CXCursor_CallExpr && equal(name_of(named), "get") &&
                          clang_Cursor_getNumArguments(expression) == 1);
    return is_part && is_in_std(named) && children_of(expression).count
               ? whole_of(without_casts(last_part(expression)))
               : expression;
}

/* A name of a structured binding. libclang does not say which member it stands for. */
static bool is_binding(CXCursor expression)
{
    return expression.kind == CXCursor_DeclRefExpr &&
           clang_getCursorReferenced(expression).kind == CXCursor_UnexposedDecl;
}

/* The place that an expression is, refers to or is the address of; or a null cursor. A list's links
 * are none: they are many, and change for other reasons. */
static CXCursor place_of(CXCursor expression)
{
    CXCursor place = without_casts(expression);
    if (is_address(place))
        place = last_part(place);
    const CXCursor variable = variable_of(place);
    if (!clang_Cursor_isNull(variable) && is_reference(clang_getCursorType(variable)) &&
        !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable)))
        place = without_casts(clang_Cursor_getVarDeclInitializer(variable));
    if (is_binding(place) && is_row_type(type_of(place)))
        return place;
    place = through_accessor(place);
    struct type type = type_of(place);
    if (is_row_type(type) && !clang_equalCursors(whole_of(place), place)) {
        const CXCursor whole = place_of(whole_of(place));
        return clang_Cursor_isNull(whole) ? place : whole;
    }
    CXCursor outer = place;
    while (outer.kind == CXCursor_ArraySubscriptExpr &&
           type_of(unwrapped(children_of(outer).items[0])).form != FORM_POINTER)
        outer = unwrapped(children_of(outer).items[0]);
    CXCursor field = field_of(outer);
    if (!is_or_has_pointer(type))
        return clang_getNullCursor();
    if (clang_Cursor_isNull(field))
        return is_element(place) && is_row_type(type) ? place : field;
    return type.form == FORM_POINTER &&
                   clang_equalCursors(clang_getTypeDeclaration(element_of(type).self),
                                      clang_getCursorSemanticParent(field))
               ? clang_getNullCursor()
               : field;
}

/* Two members of one struct, or two rows. */
static bool are_partners(CXCursor one, CXCursor other)
{
    if (one.kind != CXCursor_FieldDecl)
        return other.kind != CXCursor_FieldDecl;
    return other.kind == CXCursor_FieldDecl &&
           clang_equalCursors(clang_getCursorSemanticParent(one),
                              clang_getCursorSemanticParent(other));
}

/* A member that is a struct of the program's takes its own members along. */
static void mark_swapped(struct program *program, CXCursor field)
{
    const struct type type = innermost(type_of(field));
    if (type.form == FORM_SCALAR)
        return;
    mark_used_as_one(program, format("%s" SWAPPED, member_key(field)));
    cursor_list inner =
        type.form == FORM_RECORD && !is_system_offset(program, offset_of(definition_of(type)))
            ? members_of(definition_of(type))
            : (cursor_list){0};
    EACH (member, inner)
        mark_swapped(program, *member);
}

static void mark_all_of_type(struct program *program, struct type type)
{
    EACH (record, program->records) {
        const cursor_list fields =
            is_system_offset(program, offset_of(*record)) ? (cursor_list){0} : members_of(*record);
        EACH (field, fields)
            if (clang_equalTypes(innermost(type_of(*field)).self, type.self) ||
                is_one_of(standard_name(type_of(*field)), "pair tuple array"))
                mark_swapped(program, *field);
    }
}

static void mark_place(struct program *program, CXCursor place)
{
    if (is_binding(place))
        mark_all_of_type(program, type_of(place));
    if (place.kind == CXCursor_FieldDecl)
        mark_swapped(program, place);
    else
        program->swaps->has_rows = true;
}

/* ---- Assignments ---- */

static cursor_list *held_by(struct program *program, CXCursor variable)
{
    const char *key = format("%zu", offset_of(variable));
    if (!map_get(&program->swaps->held, key))
        map_put(&program->swaps->held, key, allocate(sizeof(cursor_list)));
    return map_get(&program->swaps->held, key);
}

/* Whether its value is made of its operands' values, as they are. */
static bool passes_values_on(CXCursor expression)
{
    return expression.kind == CXCursor_ConditionalOperator ||
           expression.kind == CXCursor_InitListExpr ||
           expression.kind == CXCursor_CompoundLiteralExpr ||
           expression.kind == CXCursor_UnexposedExpr ||
           (expression.kind == CXCursor_CallExpr &&
            (clang_getCursorReferenced(expression).kind == CXCursor_Constructor ||
             is_one_of(name_of(expression), "move forward exchange")));
}

static bool add_place(cursor_list *places, CXCursor place)
{
    EACH (other, *places)
        if (clang_equalCursors(*other, place))
            return false;
    APPEND(*places, place);
    return true;
}

/* Adds the places that a value may be copied from. */
static void gather_places(struct program *program, CXCursor value, cursor_list *places)
{
    value = without_casts(value);
    const CXCursor place = is_address(value) ? clang_getNullCursor() : place_of(value);
    if (!clang_Cursor_isNull(place)) {
        add_place(places, place);
    } else if (!clang_Cursor_isNull(variable_of(value))) {
        const cursor_list held = *held_by(program, variable_of(value));
        EACH (each, held)
            add_place(places, *each);
    } else if (passes_values_on(value)) {
        const cursor_list parts = children_of(value);
        EACH (part, parts)
            if (clang_isExpression(part->kind))
                gather_places(program, *part, places);
    }
}

/* A value that takes a detour counts only if it stays in its kind of struct, or among rows: most
 * such assignments just build a structure. Returns whether a variable may hold more than was known.
 */
static bool judge_assignment(struct program *program, const struct assignment *assignment)
{
    const struct type type = type_of(assignment->target);
    const CXCursor place = place_of(assignment->target),
                   variable = assignment->target.kind == CXCursor_VarDecl
                                  ? assignment->target
                                  : variable_of(assignment->target);
    bool holds_more = false;
    cursor_list sources = {0};
    gather_places(program, assignment->value, &sources);
    EACH (source, sources) {
        if (!clang_Cursor_isNull(variable))
            holds_more |= add_place(held_by(program, variable), *source);
        const bool rebuilds =
            type.form == FORM_RECORD && source->kind == CXCursor_FieldDecl &&
            clang_equalCursors(clang_getCursorSemanticParent(*source), definition_of(type));
        const bool exchanges = !clang_Cursor_isNull(place) &&
                               (are_partners(place, *source) ||
                                clang_equalCursors(*source, place_of(assignment->value)));
        assignment->code->swaps |= exchanges;
        if (!assignment->is_in_kernel && exchanges)
            mark_place(program, place);
        if (!assignment->is_in_kernel && (exchanges || rebuilds))
            mark_place(program, *source);
    }
    return holds_more;
}

/* In a loop, a spare buffer is assigned to a member before it has taken one's value. */
void conclude_swaps(struct program *program)
{
    for (bool holds_more = true; holds_more;) {
        holds_more = false;
        EACH (each, program->swaps->assignments)
            holds_more |= judge_assignment(program, each);
    }
}

/* ---- Calls ---- */

/* A value, or a const reference, has a conversion around it. */
static bool is_changeable(CXCursor argument)
{
    return is_address(argument) || argument.kind == CXCursor_MemberRefExpr ||
           argument.kind == CXCursor_DeclRefExpr || is_element(argument);
}

static struct type changed_type(CXCursor argument)
{
    return type_of(is_address(argument) ? last_part(without_casts(argument)) : argument);
}

static bool rearranges_rows(CXCursor call)
{
    /* Those of std::ranges are objects, which come first among the arguments. */
    const bool is_object = equal(name_of(call), "operator()");
    if (clang_Cursor_getNumArguments(call) < 2 ||
        !is_one_of(name_of(is_object ? without_casts(clang_Cursor_getArgument(call, 0)) : call),
                   "rotate reverse iter_swap swap_ranges memmove sort stable_sort "
                   "shuffle partition qsort"))
        return false;
    const struct type first = type_of(without_casts(clang_Cursor_getArgument(call, is_object)));
    const struct type inner = first.form == FORM_RECORD ? argument_of(first) : first;
    return is_row_type(equal(standard_name(first), "vector") ? inner : element_of(inner));
}

static void note_call(struct program *program, struct code *code, bool is_in_kernel, CXCursor call)
{
    cursor_list operands = {0};
    const bool is_swap = strcasestr(name_of(call), "swap");
    if (is_swap && clang_Cursor_getNumArguments(call) == 1)
        APPEND(operands, last_part(children_of(call).items[0]));
    for (int at = 0; at < clang_Cursor_getNumArguments(call); at++) {
        const CXCursor argument = clang_Cursor_getArgument(call, (unsigned)at);
        if (is_swap || is_changeable(argument))
            APPEND(operands, argument);
    }
    EACH (one, operands) {
        if (clang_Cursor_isNull(place_of(*one)))
            continue;
        code->swaps |= is_swap;
        EACH (other, operands)
            if (!is_in_kernel && one != other &&
                (is_swap || is_address(*other) || !clang_Cursor_isNull(place_of(*other))) &&
                clang_equalTypes(changed_type(*one).self, changed_type(*other).self))
                mark_place(program, place_of(*one));
    }
    program->swaps->has_rows |= !is_in_kernel && rearranges_rows(call);
}

void note_swaps(struct program *program, struct code *code, bool is_in_kernel, CXCursor cursor)
{
    struct assignment assignment = {cursor, clang_getNullCursor(), code, is_in_kernel};
    if (cursor.kind == CXCursor_VarDecl) {
        assignment.value = clang_Cursor_getVarDeclInitializer(cursor);
    } else if (clang_getCursorBinaryOperatorKind(cursor) == CXBinaryOperator_Assign &&
               children_of(cursor).count == 2) {
        assignment.target = children_of(cursor).items[0];
        assignment.value = last_part(cursor);
    } else if (cursor.kind == CXCursor_CallExpr && equal(name_of(cursor), "operator=") &&
               clang_Cursor_getNumArguments(cursor) == 2) {
        assignment.target = clang_Cursor_getArgument(cursor, 0);
        assignment.value = last_part(cursor);
    } else if (cursor.kind == CXCursor_ReturnStmt &&
               type_of(last_part(cursor)).form == FORM_RECORD) {
        assignment.target = assignment.value = last_part(cursor); /* it may rebuild a struct */
    } else if (cursor.kind == CXCursor_CallExpr) {
        note_call(program, code, is_in_kernel, cursor);
    }
    if (!clang_Cursor_isNull(assignment.value) && is_or_has_pointer(type_of(assignment.target)))
        APPEND(program->swaps->assignments, assignment);
}

const char *swapped_test(struct program *program, const char *key)
{
    return usage_test(program, format("%s" SWAPPED, key));
}

bool has_swapped_rows(const struct program *program)
{
    return program->swaps->has_rows;
}
