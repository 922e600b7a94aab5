/* Declarations go by their offsets here, which all instances of a template share. */
#include "compiler/analysis/referents.h"
#include "compiler/analysis/flow.h"

static const char *place_of(CXCursor declaration)
{
    return format("%zu", offset_of(clang_getCanonicalCursor(declaration)));
}

/* ---- Bindings ---- */

static void bind(struct program *program, CXCursor reference, CXCursor value)
{
    cursor_list *values = map_get(&program->sightings.bindings, place_of(reference));
    if (!values)
        map_put(&program->sightings.bindings, place_of(reference),
                values = allocate(sizeof *values));
    APPEND(*values, value);
}

static bool is_declared_as_reference(CXCursor cursor)
{
    return clang_isDeclaration(cursor.kind) && is_reference(clang_getCursorType(cursor));
}

/* From the last, since an operator's call lists its object first. */
static void bind_parameters(struct program *program, CXCursor call)
{
    CXCursor callee = clang_getCursorDefinition(clang_getCursorReferenced(call));
    if (!is_function(callee) || is_system_offset(program, offset_of(callee)))
        return;
    int parameters = clang_Cursor_getNumArguments(callee),
        arguments = clang_Cursor_getNumArguments(call);
    while (parameters > 0 && arguments > 0) {
        CXCursor parameter = clang_Cursor_getArgument(callee, (unsigned)--parameters);
        CXCursor argument = clang_Cursor_getArgument(call, (unsigned)--arguments);
        if (is_declared_as_reference(parameter))
            bind(program, parameter, argument);
    }
}

static bool is_bit_field(CXCursor field)
{
    return clang_Cursor_isBitField(field);
}

/* In `auto &[x, y] = s`, each name is a reference to a part of s, though its type does not say so.
 */
static void bind_parts(struct program *program, CXCursor declaration)
{
    if (declaration.kind != CXCursor_UnexposedDecl ||
        has_member(type_of(declaration), is_bit_field))
        return;
    cursor_list parts = children_of(declaration);
    EACH (part, parts) {
        if (part->kind != CXCursor_UnexposedDecl)
            continue;
        variable_for(program, *part)->is_reference = true;
        bind(program, *part, declaration);
    }
}

void note_references(struct program *program, CXCursor cursor)
{
    if (!program->is_cxx)
        return;
    if (cursor.kind == CXCursor_CallExpr) {
        bind_parameters(program, cursor);
    } else if (cursor.kind == CXCursor_CXXForRangeStmt) {
        /* Its parts end with the element's variable, the range and the body. */
        cursor_list parts = children_of(cursor);
        if (parts.count >= 3 && is_declared_as_reference(parts.items[parts.count - 3]))
            bind(program, parts.items[parts.count - 3], parts.items[parts.count - 2]);
    } else if (cursor.kind != CXCursor_ParmDecl && is_declared_as_reference(cursor)) {
        CXCursor value = clang_Cursor_getVarDeclInitializer(cursor);
        if (!clang_Cursor_isNull(value))
            bind(program, cursor, value);
        bind_parts(program, cursor);
    }
}

/* ---- Referents ---- */

/* The variable or member that the node is, or is an element of; else a null cursor. */
static CXCursor holder_of(const struct node *node)
{
    if (node->form == NODE_CALL && is_one_of(node->word, "at front back") && node->children.count &&
        child_of(child_of(node, 0), 0))
        return holder_of(child_of(child_of(node, 0), 0));
    while (node->form != NODE_MEMBER && base_of(node))
        node = base_of(node);
    return node->variable || node->form == NODE_MEMBER ? clang_getCursorReferenced(node->cursor)
                                                       : clang_getNullCursor();
}

static bool is_among(const cursor_list *declarations, CXCursor wanted)
{
    EACH (each, *declarations)
        if (equal(place_of(*each), place_of(wanted)))
            return true;
    return false;
}

static void add_referents(struct program *program, CXCursor reference, cursor_list *referents)
{
    const cursor_list *values = map_get(&program->sightings.bindings, place_of(reference));
    for (size_t at = 0; values && at < values->count; at++) {
        CXCursor value = values->items[at];
        CXCursor holder =
            clang_isDeclaration(value.kind) ? value : holder_of(build_tree(program, value));
        if (!clang_isDeclaration(holder.kind) || is_among(referents, holder))
            continue;
        APPEND(*referents, holder);
        add_referents(program, holder, referents);
    }
}

cursor_list referents_of(struct program *program, CXCursor declaration)
{
    cursor_list referents = {0};
    add_referents(program, declaration, &referents);
    return referents;
}

/* Two references into one array or member are mostly to different numbers. */
static bool shares_variable(struct program *program, CXCursor reference,
                            const struct variable *scalar, const cursor_list *referents)
{
    cursor_list own = referents_of(program, reference);
    EACH (each, own)
        if (each->kind != CXCursor_FieldDecl && type_of(*each).form == FORM_SCALAR &&
            (equal(place_of(*each), place_of(scalar->cursor)) || is_among(referents, *each)))
            return true;
    return false;
}

bool may_lead_to(struct program *program, const struct node *name, const struct variable *scalar,
                 const cursor_list *referents)
{
    CXCursor named = clang_getCursorReferenced(name->cursor);
    if ((!name->variable && name->form != NODE_MEMBER) || !clang_isDeclaration(named.kind) ||
        equal(place_of(named), place_of(scalar->cursor)))
        return false;
    if (is_among(referents, named) || shares_variable(program, named, scalar, referents))
        return true;
    const enum form form = type_of(named).form;
    if (innermost(type_of(named)).form == FORM_SCALAR)
        return false;
    /* A struct that was made from another is no part of it. */
    if (form == FORM_RECORD && !is_declared_as_reference(named))
        return false;
    EACH (referent, *referents)
        if (may_point_into(program, named, *referent))
            return true;
    return may_point_into(program, named, scalar->cursor);
}
