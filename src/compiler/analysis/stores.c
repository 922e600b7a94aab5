/* Only a kernel that may store such an address pays for engine/stored_pointers.c. */
#include "compiler/analysis/stores.h"
#include "compiler/analysis/classes.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"

/* Whether the place is a part of a variable of the device code's own, and not behind a pointer. */
static bool is_own_place(struct program *program, const struct directive *construct, CXCursor place)
{
    place = unwrapped(place);
    cursor_list parts = children_of(place);
    if (place.kind == CXCursor_MemberRefExpr || place.kind == CXCursor_ArraySubscriptExpr)
        return parts.count && type_of(unwrapped(parts.items[0])).form != FORM_POINTER &&
               is_own_place(program, construct, parts.items[0]);
    CXCursor variable = clang_getCursorReferenced(place);
    return place.kind == CXCursor_DeclRefExpr && !is_reference(clang_getCursorType(variable)) &&
           clang_Cursor_hasVarDeclGlobalStorage(variable) != 1 &&
           (!construct || span_holds(program->source, construct->statement, offset_of(variable)) ||
            (type_of(variable).form == FORM_POINTER &&
             !variable_for(program, variable)->is_named_whole));
}

/* For a function of the standard library, whose own stores are not read. It is given the objects,
 * or iterators to them. */
static bool rearranges_pointers(struct program *program, const struct directive *construct,
                                CXCursor call)
{
    const bool takes_objects = is_one_of(name_of(call), "swap exchange");
    for (int at = 0; at < clang_Cursor_getNumArguments(call); at++) {
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)at);
        struct type type = type_of(argument);
        if (!takes_objects && type.form == FORM_POINTER)
            type = element_of(type);
        if ((innermost(type).form == FORM_POINTER || has_pointers(type) ||
             is_one_of(standard_name(type), "vector basic_string unique_ptr shared_ptr span")) &&
            !(takes_objects && is_own_place(program, construct, argument)))
            return true;
    }
    return false;
}

void note_pointer_store(struct program *program, struct code *code,
                        const struct directive *construct, CXCursor cursor)
{
    const char *callee = cursor.kind == CXCursor_CallExpr ? name_of(cursor) : "";
    if (*callee && is_one_of(callee, "memcpy memmove")) {
        struct type target =
            element_of(type_of(without_casts(clang_Cursor_getArgument(cursor, 0))));
        code->stores_pointers |= innermost(target).form == FORM_POINTER || has_pointers(target);
    }
    if (*callee && is_one_of(callee, "fill fill_n"))
        code->stores_pointers |= type_of(last_part(cursor)).form == FORM_POINTER;
    if (*callee &&
        is_one_of(callee,
                  "swap iter_swap swap_ranges exchange reverse rotate copy copy_n copy_backward"))
        code->stores_pointers |= rearranges_pointers(program, construct, cursor);
    if (cursor.kind == CXCursor_CXXNewExpr)
        code->stores_pointers |= has_pointers(element_of(type_of(cursor)));
    bool is_operator = equal(callee, "operator=");
    if (!is_operator && (cursor.kind != CXCursor_BinaryOperator ||
                         clang_getCursorBinaryOperatorKind(cursor) != CXBinaryOperator_Assign))
        return;
    CXCursor place =
        is_operator ? clang_Cursor_getArgument(cursor, 0) : children_of(cursor).items[0];
    struct type type = type_of(place);
    code->stores_pointers |= (type.form == FORM_POINTER || has_pointers(type)) &&
                             !is_own_place(program, construct, place);
}

static bool stores_pointers(const struct code *code)
{
    return code->stores_pointers;
}

static bool names_static_data(const struct code *code)
{
    EACH (variable, code->statics)
        if ((*variable)->escapes)
            return true;
    return false;
}

/* What another unit defines may do anything. */
static bool any_callee(const struct code *code, bool (*test)(const struct code *), struct map *seen)
{
    EACH (each, code->callees) {
        const struct function *callee = *each;
        if (!callee->is_system && set_add(seen, format("%p", (const void *)callee)) &&
            (!callee->is_defined || test(&callee->code) || any_callee(&callee->code, test, seen)))
            return true;
    }
    return false;
}

/* By where it stands: `a[i]` and `s.n` give a number, but `&a[i]`, `a + i` and `s.p` an address. */
static bool may_give_address(struct node *name)
{
    struct node *part = part_around(name);
    return type_of(part->cursor).form != FORM_SCALAR || is_operator(part->parent, 1, "&") ||
           (part->parent->form == NODE_CALL && !part->is_converted);
}

bool may_store_address(struct program *program, const struct directive *construct)
{
    const struct code *code = &construct->kernel->code;
    if (!code->stores_pointers && !any_callee(code, stores_pointers, &(struct map){0}))
        return false;
    for (struct node *node = function_tree(program, construct->statement.first); node;
         node = node->next)
        if (node->variable && node->span.first >= construct->statement.first &&
            node->span.end <= construct->statement.end &&
            node->variable->type.form != FORM_SCALAR &&
            !is_declared_in(program, node->variable, construct->statement) &&
            may_give_address(node))
            return true;
    return construct->kernel->uses_this || any_callee(code, names_static_data, &(struct map){0});
}

static bool names_code(struct program *program, const struct code *code, struct map *seen)
{
    EACH (made, code->made)
        if (!is_system_offset(program, offset_of(definition_of(type_of(*made)))) &&
            may_have_vtable(type_of(*made)))
            return true;
    EACH (callee, code->callees)
        if (set_add(seen, format("%p", (const void *)*callee)) &&
            names_code(program, &(*callee)->code, seen))
            return true;
    return code->takes_function_address;
}

/* With this test, any_callee() finds only what the unit does not define. */
static bool never(const struct code *code)
{
    (void)code;
    return false;
}

bool may_store_code_address(struct program *program, const struct directive *construct)
{
    const struct code *code = &construct->kernel->code;
    return names_code(program, code, &(struct map){0}) &&
           !any_callee(code, never, &(struct map){0});
}

static bool relates(const struct code *code)
{
    return code->compares_pointers || code->stores_pointers;
}

bool relates_pointers(const struct kernel *kernel)
{
    return relates(&kernel->code) || any_callee(&kernel->code, relates, &(struct map){0});
}
