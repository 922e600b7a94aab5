/* Questions to libclang. */
#include "compiler/analysis/types.h"

#include <string.h>

bool is_reference(CXType type)
{
    enum CXTypeKind kind = clang_getCanonicalType(type).kind;
    return kind == CXType_LValueReference || kind == CXType_RValueReference;
}

static enum form form_of(CXType type)
{
    switch (type.kind) {
    case CXType_Pointer: {
        enum CXTypeKind target = clang_getPointeeType(type).kind;
        return target == CXType_FunctionProto || target == CXType_FunctionNoProto ? FORM_SCALAR
                                                                                  : FORM_POINTER;
    }
    case CXType_ConstantArray:
    case CXType_IncompleteArray:
    case CXType_VariableArray:
    case CXType_DependentSizedArray:
        return FORM_ARRAY;
    case CXType_Record:
        return FORM_RECORD;
    case CXType_Invalid:
    case CXType_Unexposed:
    case CXType_Dependent:
    case CXType_Auto:
        return FORM_UNKNOWN;
    default:
        return FORM_SCALAR;
    }
}

struct type classify(CXType given)
{
    CXType self = clang_getCanonicalType(given);
    if (is_reference(self))
        self = clang_getPointeeType(self);
    struct type type = {.form = form_of(self), .self = self};
    type.is_const = clang_isConstQualifiedType(self);
    if (type.form == FORM_POINTER)
        type.element = clang_getPointeeType(self);
    if (type.form == FORM_ARRAY)
        type.element = clang_getArrayElementType(self);
    return type;
}

struct type type_of(CXCursor cursor)
{
    struct type type = classify(clang_getCursorType(cursor));
    CXCursor named =
        cursor.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor) : cursor;
    if (type.form == FORM_ARRAY && named.kind == CXCursor_ParmDecl &&
        !is_reference(clang_getCursorType(named)))
        type.form = FORM_POINTER;
    return type;
}

struct type element_of(struct type type)
{
    if (type.form != FORM_POINTER && type.form != FORM_ARRAY)
        return (struct type){.form = FORM_UNKNOWN};
    struct type element = classify(type.element);
    /* libclang keeps an array's qualifiers on the array. */
    element.is_const |= type.is_const && type.self.kind != CXType_Pointer;
    return element;
}

struct type innermost(struct type type)
{
    while (type.form == FORM_ARRAY)
        type = element_of(type);
    return type;
}

size_t array_rank(struct type type)
{
    size_t rank = 0;
    for (; type.form == FORM_ARRAY; type = element_of(type))
        rank++;
    return rank;
}

bool is_void(struct type type)
{
    return type.self.kind == CXType_Void;
}

bool is_flexible(struct type type)
{
    return type.form == FORM_ARRAY &&
           (type.self.kind == CXType_IncompleteArray || clang_getArraySize(type.self) == 0);
}

bool is_variably_modified(struct type type)
{
    for (; type.form == FORM_ARRAY || type.form == FORM_POINTER; type = element_of(type))
        if (type.self.kind == CXType_VariableArray)
            return true;
    return false;
}

static enum CXChildVisitResult add_child(CXCursor child, CXCursor parent, CXClientData list)
{
    (void)parent;
    APPEND(*(cursor_list *)list, child);
    return CXChildVisit_Continue;
}

cursor_list children_of(CXCursor cursor)
{
    cursor_list children = {0};
    clang_visitChildren(cursor, add_child, &children);
    return children;
}

static enum CXChildVisitResult add_field(CXCursor child, CXCursor parent, CXClientData list)
{
    (void)parent;
    if (child.kind == CXCursor_FieldDecl && *name_of(child))
        APPEND(*(cursor_list *)list, child);
    return is_record(child) && clang_Cursor_isAnonymousRecordDecl(child) ? CXChildVisit_Recurse
                                                                         : CXChildVisit_Continue;
}

cursor_list fields_of(CXCursor record)
{
    cursor_list fields = {0};
    clang_visitChildren(record, add_field, &fields);
    return fields;
}

CXCursor owner_of(CXCursor field)
{
    CXCursor owner = clang_getCursorSemanticParent(field);
    while (clang_Cursor_isAnonymousRecordDecl(owner))
        owner = clang_getCursorSemanticParent(owner);
    return owner;
}

const char *record_key(CXCursor record)
{
    /* An unnamed one is spelled with the path of its file, which differs between units. */
    const char *name = name_of(record);
    return strchr(name, '(') ? "" : name;
}

const char *member_key(CXCursor field)
{
    return format("%s.%s", record_key(owner_of(field)), name_of(field));
}

const char *take_string(CXString string)
{
    const char *text = clang_getCString(string);
    const char *kept = text ? copy_text(text, strlen(text)) : "";
    clang_disposeString(string);
    return kept;
}

const char *name_of(CXCursor cursor)
{
    return take_string(clang_getCursorSpelling(cursor));
}

const char *identity_of(CXCursor declaration)
{
    return format("%p", clang_getCanonicalCursor(declaration).data[0]);
}

static size_t offset_at(CXSourceLocation location)
{
    unsigned offset = 0;
    clang_getFileLocation(location, NULL, NULL, NULL, &offset);
    return offset;
}

size_t offset_of(CXCursor cursor)
{
    return offset_at(clang_getCursorLocation(cursor));
}

/* libclang gives no start to a template with no head, such as `void scale(auto &field)`. */
static size_t declaration_start(const struct source *source, size_t name)
{
    size_t at = name;
    while (at && !token_in(source, at - 1, "; { } :") &&
           token(source, at - 1)->kind != TOKEN_PRAGMA_END)
        at--;
    return at;
}

struct span span_of(const struct source *source, CXCursor cursor)
{
    CXSourceRange extent = clang_getCursorExtent(cursor);
    size_t start = offset_at(clang_getRangeStart(extent));
    size_t first = !start && is_function(cursor)
                       ? declaration_start(source, token_at(source, offset_of(cursor)))
                       : token_at(source, start);
    size_t end = offset_at(clang_getRangeEnd(extent));
    return (struct span){first, end ? token_at(source, end - 1) + 1 : first};
}

bool is_record(CXCursor cursor)
{
    return cursor.kind == CXCursor_StructDecl || cursor.kind == CXCursor_UnionDecl ||
           cursor.kind == CXCursor_ClassDecl || cursor.kind == CXCursor_ClassTemplate ||
           cursor.kind == CXCursor_ClassTemplatePartialSpecialization;
}

bool is_function(CXCursor cursor)
{
    return cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_CXXMethod ||
           cursor.kind == CXCursor_Constructor || cursor.kind == CXCursor_Destructor ||
           cursor.kind == CXCursor_ConversionFunction || cursor.kind == CXCursor_FunctionTemplate;
}

bool is_in_std(CXCursor declaration)
{
    for (CXCursor scope = declaration; clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (scope.kind == CXCursor_Namespace && is_one_of(name_of(scope), "std __gnu_cxx"))
            return true;
    return false;
}

CXCursor unwrapped(CXCursor expression)
{
    while (expression.kind == CXCursor_UnexposedExpr || expression.kind == CXCursor_ParenExpr) {
        cursor_list children = children_of(expression);
        if (children.count != 1)
            break;
        expression = children.items[0];
    }
    return expression;
}

CXCursor definition_of(struct type type)
{
    return clang_getCursorDefinition(clang_getTypeDeclaration(type.self));
}

const char *standard_name(struct type type)
{
    CXCursor declaration = clang_getTypeDeclaration(type.self);
    return type.form >= FORM_RECORD && is_in_std(declaration) ? name_of(declaration) : "";
}

struct type argument_of(struct type type)
{
    return classify(clang_Type_getTemplateArgumentAsType(type.self, 0));
}

CXCursor pattern_of(CXCursor record)
{
    CXCursor pattern = clang_getSpecializedCursorTemplate(record);
    return clang_Cursor_isNull(pattern) || children_of(record).count ? record : pattern;
}

static enum CXVisitorResult add_member(CXCursor field, CXClientData list)
{
    if (*name_of(field) && !strchr(name_of(field), '('))
        APPEND(*(cursor_list *)list, field);
    else if (type_of(field).form == FORM_RECORD)
        clang_Type_visitFields(type_of(field).self, add_member, list);
    return CXVisit_Continue;
}

cursor_list members_of(CXCursor record)
{
    cursor_list fields = {0};
    clang_Type_visitFields(clang_getCursorType(record), add_member, &fields);
    return fields;
}

cursor_list bases_of(CXCursor record)
{
    cursor_list children = children_of(pattern_of(record)), bases = {0};
    EACH (child, children)
        if (child->kind == CXCursor_CXXBaseSpecifier)
            APPEND(bases, *child);
    return bases;
}

bool has_member(struct type type, bool (*test)(CXCursor field))
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return false;
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (field, fields)
        if (test(*field) ||
            (!is_reference(clang_getCursorType(*field)) && has_member(type_of(*field), test)))
            return true;
    EACH (base, bases)
        if (has_member(type_of(*base), test))
            return true;
    return false;
}

static bool is_mutable(CXCursor field)
{
    return clang_CXXField_isMutable(field);
}

bool is_immutable(struct type type)
{
    return type.is_const && !has_member(type, is_mutable);
}

bool is_cast(CXCursor cursor)
{
    return cursor.kind == CXCursor_CStyleCastExpr || cursor.kind == CXCursor_CXXStaticCastExpr ||
           cursor.kind == CXCursor_CXXReinterpretCastExpr ||
           cursor.kind == CXCursor_CXXConstCastExpr;
}

CXCursor last_part(CXCursor cursor)
{
    cursor_list parts = children_of(cursor);
    return parts.count ? unwrapped(parts.items[parts.count - 1]) : clang_getNullCursor();
}

CXCursor without_casts(CXCursor expression)
{
    for (expression = unwrapped(expression); is_cast(expression);)
        expression = last_part(expression);
    return expression;
}

CXCursor field_of(CXCursor expression)
{
    expression = unwrapped(expression);
    CXCursor field = clang_getCursorReferenced(expression);
    return expression.kind == CXCursor_MemberRefExpr && field.kind == CXCursor_FieldDecl
               ? field
               : clang_getNullCursor();
}
