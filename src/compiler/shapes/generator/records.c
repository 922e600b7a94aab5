/* What the generator can tell of a type by itself. */
#include "compiler/shapes/generator/visitor.h"

#include <string.h>

bool has_visits(struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form != FORM_SCALAR;
    if (equal(standard_name(type), "array"))
        return has_visits(argument_of(type));
    if (is_one_of(standard_name(type), "complex atomic bitset mutex"))
        return false;
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (field, fields)
        if (is_flexible(type_of(*field)) || is_reference(clang_getCursorType(*field)) ||
            has_visits(type_of(*field)))
            return true;
    EACH (base, bases)
        if (has_visits(type_of(*base)))
            return true;
    return *standard_name(type) && !fields.count && bases.count;
}

const char *type_name(const struct program *program, CXCursor record)
{
    const char *name =
        take_string(clang_getTypeSpelling(clang_getCanonicalType(clang_getCursorType(record))));
    return program->is_cxx && starts_with(name, "struct ") ? name + strlen("struct ") : name;
}

bool has_own_shape(const struct visitor *visitor, struct type type)
{
    return type.form == FORM_RECORD && !*standard_name(type) && has_visits(type) &&
           !strchr(type_name(visitor->generator->program, definition_of(type)), '(');
}

static bool leads_to(struct type type, CXCursor goal, string_list *seen)
{
    while (type.form == FORM_POINTER || type.form == FORM_ARRAY)
        type = element_of(type);
    if (type.form != FORM_RECORD || clang_Cursor_isNull(definition_of(type)))
        return false;
    const char *identity = identity_of(definition_of(type));
    if (equal(identity, identity_of(goal)))
        return true;
    if (contains(seen, identity))
        return false;
    APPEND(*seen, identity);
    cursor_list fields = members_of(definition_of(type));
    EACH (field, fields)
        if (leads_to(type_of(*field), goal, seen))
            return true;
    return false;
}

/* `kids` beside `nkids` may well be an array, so a link needs a usual name or a table. */
bool is_link(const struct visitor *visitor, struct type target)
{
    const char *name = name_of(visitor->field);
    bool is_element = type_of(visitor->field).form != FORM_POINTER || visitor->range > 0;
    return target.form == FORM_RECORD &&
           (is_element || is_one_of(name, "next prev previous left right parent sibling")) &&
           leads_to(target, visitor->record, &(string_list){0});
}

bool is_handle(struct type target)
{
    return target.form == FORM_RECORD && (clang_Type_getSizeOf(target.self) < 0 ||
                                          equal(name_of(definition_of(target)), "_IO_FILE"));
}

bool is_reachable(const struct visitor *visitor)
{
    enum CX_CXXAccessSpecifier access = clang_getCXXAccessSpecifier(visitor->field);
    cursor_list children = children_of(pattern_of(visitor->record));
    EACH (child, children)
        if (child->kind == CXCursor_FriendDecl &&
            strstr(span_text(visitor->generator->program->source,
                             span_of(visitor->generator->program->source, *child)),
                   "rootball_walk"))
            return true;
    return access != CX_CXXPrivate && access != CX_CXXProtected;
}
