#include "compiler/analysis/classes.h"
#include "compiler/analysis/members.h"

#include <string.h>

/* clang spells an explicit specialization's arguments as they were written, which may mean nothing
 * outside its namespace. */
static char *full_spelling(CXType type)
{
    char *name = format("%s", take_string(clang_getTypeSpelling(type)));
    int count = clang_Type_getNumTemplateArguments(type);
    if (count <= 0 || !ends_with(name, ">"))
        return name;
    struct text arguments = {0};
    for (int at = 0; at < count; at++) {
        CXType argument = clang_Type_getTemplateArgumentAsType(type, (unsigned)at);
        if (argument.kind == CXType_Invalid)
            return name;
        text_add(&arguments, "%s%s", at ? ", " : "",
                 full_spelling(clang_getCanonicalType(argument)));
    }
    char *open = name + strlen(name) - 1;
    for (int depth = 1; depth && open > name; depth += (*open == '>') - (*open == '<'))
        open--;
    return format("%.*s<%s >", (int)(open - name), name, arguments.data);
}

const char *class_spelling(struct type type)
{
    static const char anonymous[] = "(anonymous namespace)::";
    for (CXCursor scope = clang_getTypeDeclaration(type.self); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (is_function(scope))
            return NULL;
    for (int at = 0; at < clang_Type_getNumTemplateArguments(type.self); at++) {
        struct type argument =
            classify(clang_Type_getTemplateArgumentAsType(type.self, (unsigned)at));
        while (argument.form == FORM_POINTER || argument.form == FORM_ARRAY)
            argument = element_of(argument);
        if ((argument.form == FORM_RECORD || argument.self.kind == CXType_Enum) &&
            !class_spelling(argument))
            return NULL;
    }
    char *name = full_spelling(clang_getUnqualifiedType(type.self));
    for (char *at; (at = strstr(name, anonymous));)
        memmove(at, at + strlen(anonymous), strlen(at + strlen(anonymous)) + 1);
    return strchr(name, '(') ? NULL : name;
}

static bool is_users_class(const struct program *program, struct type type)
{
    CXCursor definition = definition_of(type);
    return type.form == FORM_RECORD && !clang_Cursor_isNull(definition) &&
           !is_system_offset(program, offset_of(definition)) && clang_Type_getSizeOf(type.self) > 0;
}

static void add_class(const struct program *program, struct type type, type_list *classes)
{
    if (!is_users_class(program, type) || !has_used_pointers(program, type))
        return;
    EACH (known, *classes)
        if (equal(identity_of(definition_of(*known)), identity_of(definition_of(type))))
            return;
    APPEND(*classes, type);
}

/* Those that the type points to, also as a smart pointer or as a container of pointers. Only a
 * template that is declared before it is defined can be incomplete elsewhere. */
static void add_instances(const struct program *program, CXType given, bool is_target,
                          type_list *classes)
{
    const struct type type = innermost(classify(given));
    if (type.form == FORM_POINTER) {
        add_instances(program, type.element, true, classes);
    } else if (*standard_name(type)) {
        for (int at = 0; at < clang_Type_getNumTemplateArguments(type.self); at++)
            add_instances(program, clang_Type_getTemplateArgumentAsType(type.self, (unsigned)at),
                          ends_with(standard_name(type), "_ptr"), classes);
    } else if (type.form == FORM_RECORD && (is_target || is_reference(given))) {
        CXCursor pattern = clang_getSpecializedCursorTemplate(definition_of(type));
        if (!clang_Cursor_isNull(pattern) &&
            offset_of(clang_getCanonicalCursor(pattern)) != offset_of(definition_of(type)))
            add_class(program, type, classes);
    }
}

type_list classes_with_used_members(const struct program *program)
{
    type_list classes = {0};
    EACH (record, program->records) {
        if (is_system_offset(program, offset_of(*record)))
            continue;
        add_class(program, type_of(*record), &classes);
        cursor_list fields = fields_of(*record);
        EACH (field, fields)
            add_instances(program, clang_getCursorType(*field), false, &classes);
    }
    EACH (each, program->functions) {
        CXCursor function = (*each)->cursor;
        for (int at = 0; (*each)->routine && at < clang_Cursor_getNumArguments(function); at++)
            add_instances(program,
                          clang_getCursorType(clang_Cursor_getArgument(function, (unsigned)at)),
                          false, &classes);
    }
    return classes;
}

/* A base that depends on a template's argument may have them too. */
static bool may_have_virtuals(CXCursor record, unsigned depth)
{
    enum { DEEPEST = 16 }; /* a template may derive from itself */
    cursor_list parts = children_of(pattern_of(record));
    EACH (part, parts) {
        if (part->kind != CXCursor_CXXBaseSpecifier) {
            if (clang_CXXMethod_isVirtual(*part))
                return true;
        } else if (type_of(*part).form != FORM_RECORD || depth == DEEPEST ||
                   clang_isVirtualBase(*part) ||
                   may_have_virtuals(definition_of(type_of(*part)), depth + 1)) {
            return true;
        }
    }
    return false;
}

bool may_have_vtable(struct type type)
{
    return type.form == FORM_RECORD && may_have_virtuals(definition_of(type), 0);
}

bool may_be_behind_base(CXCursor record)
{
    return bases_of(record).count && may_have_virtuals(record, 0);
}

static bool is_any(CXCursor field)
{
    (void)field;
    return true;
}

bool has_virtual_base(const struct program *program, CXCursor record)
{
    cursor_list bases =
        is_system_offset(program, offset_of(record)) ? (cursor_list){0} : bases_of(record);
    EACH (base, bases) {
        struct type type = type_of(*base);
        if (!is_users_class(program, type) ? type.form == FORM_UNKNOWN && clang_isVirtualBase(*base)
            : clang_isVirtualBase(*base)
                ? has_member(type, is_any)
                : !clang_equalCursors(pattern_of(definition_of(type)), pattern_of(record)) &&
                      has_virtual_base(program, definition_of(type)))
            return true;
    }
    return false;
}
