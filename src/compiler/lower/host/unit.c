/* What goes before and after the user's code: the runtime's declarations, the shapes, and the
 * unit's registration of its members, globals and types. */
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/lower/embedded.h"
#include "compiler/lower/passes.h"
#include "compiler/shapes/shapes.h"

static bool is_plain_class(CXCursor scope)
{
    return (scope.kind == CXCursor_StructDecl || scope.kind == CXCursor_ClassDecl) &&
           !clang_Cursor_isAnonymous(scope) &&
           clang_Cursor_isNull(clang_getSpecializedCursorTemplate(scope));
}

/* NULL if the end of the unit has no sure way to name it. Only what is `wanted` on the device is
 * sought in classes and anonymous namespaces. */
static const char *global_spelling(const struct program *program, const struct variable *variable,
                                   bool wanted)
{
    const char *name = variable->name;
    for (CXCursor inner = variable->cursor, scope = clang_getCursorSemanticParent(inner);
         scope.kind != CXCursor_TranslationUnit;
         inner = scope, scope = clang_getCursorSemanticParent(scope)) {
        bool is_anonymous = scope.kind == CXCursor_Namespace && clang_Cursor_isAnonymous(scope);
        bool is_public =
            is_plain_class(scope) && clang_getCXXAccessSpecifier(inner) == CX_CXXPublic;
        if (scope.kind == CXCursor_LinkageSpec || (is_anonymous && wanted))
            continue;
        if (is_anonymous || (scope.kind != CXCursor_Namespace && !(is_public && wanted)))
            return NULL;
        name = format("%s::%s", name_of(scope), name);
    }
    return program->is_cxx ? format("::%s", name) : name;
}

static bool has_one_address(const struct program *program, const struct variable *variable)
{
    CXCursor cursor = variable->cursor;
    if (!variable->is_static || variable->is_reference || cursor.kind != CXCursor_VarDecl ||
        !*variable->name || is_system_offset(program, variable->offset) ||
        clang_getCursorTLSKind(cursor) != CXTLS_None ||
        clang_Cursor_getStorageClass(cursor) == CX_SC_Register ||
        variable->type.form == FORM_UNKNOWN || clang_Type_getSizeOf(variable->type.self) <= 0 ||
        !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)) ||
        token_is(program->source, span_of(program->source, cursor).first, "template") ||
        token_is(program->source, token_at(program->source, offset_of(cursor)) + 1, "<"))
        return false;
    return clang_isCursorDefinition(cursor) ||
           (clang_Cursor_hasVarDeclExternalStorage(cursor) != 1 &&
            !is_record(clang_getCursorSemanticParent(cursor)));
}

/* Whether a launch may have to copy the variable deeply. */
static bool is_followed(const struct variable *variable)
{
    if (variable->declared)
        return variable->declared->kind != CLAUSE_DEVICEPTR;
    return variable->is_in_routine && innermost(variable->type).form != FORM_SCALAR;
}

/* The runtime looks any other global up in the symbol table, unless that was stripped. */
static const char *listed_spelling(const struct program *program, const struct variable *variable)
{
    bool wanted = variable->declared || is_followed(variable);
    bool is_exported = clang_getCursorLinkage(variable->cursor) == CXLinkage_External;
    return has_one_address(program, variable) &&
                   (wanted || variable->escapes ||
                    (is_exported && variable->type.form >= FORM_ARRAY))
               ? global_spelling(program, variable, wanted)
               : NULL;
}

static const char *global_flags(const struct variable *variable)
{
    if (!variable->declared)
        return "0";
    return variable->declared->kind == CLAUSE_LINK ? "ROOTBALL_ACC_LINKED"
                                                   : "ROOTBALL_ACC_DECLARED";
}

/* A C++ shape is no constant, so `filling` gets statements that the unit's constructor runs. */
static void describe_global(struct program *program, struct type type, const char *element,
                            size_t row, struct text *filling)
{
    for (; type.form == FORM_ARRAY; type = element_of(type))
        element = format("%s[0]", element);
    if (type.form != FORM_SCALAR && !program->options.shallow)
        text_add(filling,
                 "rootball_globals_[%zu].shape = %s; rootball_globals_[%zu].element = sizeof(%s); ",
                 row, shape_expression(program, type, element), row, element);
}

static string_list global_rows(struct program *program, struct text *filling)
{
    string_list rows = {0};
    EACH (each, program->variables) {
        const struct variable *variable = *each;
        const char *name = listed_spelling(program, variable);
        if (!name)
            continue;
        if (is_followed(variable))
            describe_global(program, variable->type, name, rows.count, filling);
        APPEND(rows,
               format("{%s(%s), sizeof(%s), %s, %s}", program->is_cxx ? "__builtin_addressof" : "&",
                      name, name, quoted(variable->name), global_flags(variable)));
    }
    return rows;
}

static string_list spell_members(struct program *program)
{
    string_list rows = {0};
    member_rows members = member_table(program);
    EACH (member, members)
        APPEND(rows, format("{%s, %d, %s}", quoted(member->key), member->is_used,
                            member->cause ? quoted(member->cause) : "0"));
    return rows;
}

static void add_table(struct text *out, const char *declaration, const string_list *rows)
{
    text_add(out, "static %s[] = {\n", declaration);
    EACH (row, *rows)
        text_add(out, "    %s,\n", *row);
    text_add(out, "    {0}};\n");
}

static const char *unit_options(const struct program *program)
{
    const struct options *options = &program->options;
    static const char *const targets[] = {"0", "ROOTBALL_ACC_OPTION_SIM",
                                          "ROOTBALL_ACC_OPTION_MANAGED",
                                          "ROOTBALL_ACC_OPTION_MULTICORE"};
    return format("(int)%s | %u%s%s", targets[options->target], pointer_habits(program),
                  options->shallow ? " | (int)ROOTBALL_ACC_OPTION_SHALLOW" : "",
                  options->check ? " | (int)ROOTBALL_ACC_OPTION_CHECK" : "");
}

void write_unit(struct program *program)
{
    struct text *prologue = &program->edits.prologue, *epilogue = &program->edits.epilogue;
    struct text filling = {0};
    string_list globals = global_rows(program, &filling);
    string_list types = program->is_cxx ? (string_list){0} : c_exported_types(program);
    if (!program->is_cxx)
        text_add(&filling, "%s", c_cast_registrations(program));
    const char *shapes = program->is_cxx ? write_cxx_shapes(program)
                                         : text_string(&program->generated->shape_bodies);
    if (program->is_cxx)
        shapes = format("%s%s", shapes, write_cxx_types(program, &types));
    string_list members = spell_members(program);

    text_add(prologue, "%s", program->is_cxx ? cxx_prelude : c_prelude);
    EACH (declaration, program->generated->declarations)
        text_add(prologue, "%s", *declaration);
    add_table(prologue, "struct rootball_acc_member rootball_members_", &members);

    text_add(epilogue, "#pragma pack()\n%s", shapes);
    add_table(epilogue, "struct rootball_acc_global rootball_globals_", &globals);
    /* A class's row is no constant, and must be ready before the unit's other constructors. */
    for (size_t at = 0; program->is_cxx && at < types.count; at++)
        text_add(&filling, "rootball_types_[%zu] = %s; ", at, types.items[at]);
    if (program->is_cxx)
        text_add(epilogue, "static struct rootball_acc_type rootball_types_[%zu];\n",
                 types.count + 1);
    else
        add_table(epilogue, "const struct rootball_acc_type rootball_types_", &types);
    text_add(
        epilogue,
        "static const struct rootball_acc_unit rootball_unit_ = {ROOTBALL_ACC_ABI, %s, %s, %zu, "
        "rootball_members_, %zu, rootball_globals_, %zu, rootball_types_};\n"
        "%s__attribute__((constructor(101))) static void rootball_register_(void) "
        "{ %srootball_acc_register(&rootball_unit_); }\n"
        "__attribute__((destructor(101))) static void rootball_unregister_(void) "
        "{ rootball_acc_unregister(&rootball_unit_); }\n",
        unit_options(program), quoted(program->source->main_file->name), members.count,
        globals.count, types.count,
        program->is_cxx ? "namespace { namespace rootball_cxx { inline const rootball_acc_unit "
                          "*own_unit() { return &rootball_unit_; } } }\n"
                        : "",
        text_string(&filling));
}
