/* What goes before and after the user's code: the runtime's declarations, the shapes, and the
 * unit's registration of its members, globals and types. */
#include "cc/embedded.h"
#include "cc/shapes.h"

#include <string.h>

/* NULL if the end of the unit has no sure way to name it. */
static const char *global_spelling(const struct program *program, const struct variable *variable)
{
    const char *name = variable->name;
    for (CXCursor scope = clang_getCursorSemanticParent(variable->cursor);
         scope.kind != CXCursor_TranslationUnit; scope = clang_getCursorSemanticParent(scope)) {
        bool is_anonymous = scope.kind == CXCursor_Namespace && clang_Cursor_isAnonymous(scope);
        if ((scope.kind != CXCursor_Namespace && scope.kind != CXCursor_LinkageSpec) ||
            (is_anonymous && !variable->declared))
            return NULL;
        if (scope.kind == CXCursor_Namespace && !is_anonymous)
            name = format("%s::%s", name_of(scope), name);
    }
    return program->is_cxx ? format("::%s", name) : name;
}

/* The runtime looks any other global up in the symbol table, unless that was stripped. */
static bool is_listed(const struct program *program, const struct variable *variable)
{
    CXCursor cursor = variable->cursor;
    if (!variable->is_static || variable->is_reference || cursor.kind != CXCursor_VarDecl ||
        is_system_offset(program, variable->offset) ||
        clang_getCursorTLSKind(cursor) != CXTLS_None ||
        clang_Cursor_getStorageClass(cursor) == CX_SC_Register ||
        variable->type.form == FORM_UNKNOWN || clang_Type_getSizeOf(variable->type.self) <= 0 ||
        !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)) ||
        token_is(program->source, token_at(program->source, offset_of(cursor)) + 1, "<"))
        return false;
    bool is_defined =
        clang_Cursor_hasVarDeclExternalStorage(cursor) != 1 || clang_isCursorDefinition(cursor);
    bool is_exported = clang_getCursorLinkage(cursor) == CXLinkage_External;
    return is_defined && (variable->declared || variable->escapes ||
                          (is_exported && variable->type.form >= FORM_ARRAY));
}

static string_list global_rows(const struct program *program)
{
    string_list rows = {0};
    EACH (each, program->variables) {
        const struct variable *variable = *each;
        const char *name = is_listed(program, variable) ? global_spelling(program, variable) : NULL;
        if (!name)
            continue;
        const char *flags = !variable->declared                       ? "0"
                            : variable->declared->kind == CLAUSE_LINK ? "ROOTBALL_ACC_LINKED"
                                                                      : "ROOTBALL_ACC_DECLARED";
        APPEND(rows,
               format("{%s(%s), sizeof(%s), %s, %s}", program->is_cxx ? "__builtin_addressof" : "&",
                      name, name, quoted(variable->name), flags));
    }
    return rows;
}

/* Locals and results are no other unit's business. */
static string_list member_rows(struct program *program)
{
    EACH (key, program->used_keys)
        if (**key != '@' && !ends_with(*key, "#result") && !strstr(*key, "._M_"))
            add_once(&program->member_keys, *key);
    string_list rows = {0};
    EACH (key, program->member_keys)
        APPEND(rows, format("{%s, %d}", quoted(*key), is_used(program, *key)));
    return rows;
}

static void add_table(struct text *out, const char *declaration, const string_list *rows)
{
    text_add(out, "static %s[] = {\n", declaration);
    EACH (row, *rows)
        text_add(out, "    %s,\n", *row);
    text_add(out, "    {0}};\n");
}

static const char *unit_options(const struct options *options)
{
    static const char *const targets[] = {"0", "ROOTBALL_ACC_OPTION_SIM",
                                          "ROOTBALL_ACC_OPTION_MANAGED",
                                          "ROOTBALL_ACC_OPTION_MULTICORE"};
    return format("(int)%s%s%s", targets[options->target],
                  options->shallow ? " | (int)ROOTBALL_ACC_OPTION_SHALLOW" : "",
                  options->check ? " | (int)ROOTBALL_ACC_OPTION_CHECK" : "");
}

void write_unit(struct program *program)
{
    struct text *prologue = &program->edits.prologue, *epilogue = &program->edits.epilogue;
    string_list types = program->is_cxx ? (string_list){0} : c_exported_types(program);
    const char *shapes =
        program->is_cxx ? write_cxx_shapes(program) : text_string(&program->shape_bodies);
    string_list members = member_rows(program), globals = global_rows(program);

    text_add(prologue, "%s%s", program->is_cxx ? cxx_prelude : c_prelude,
             text_string(&program->late_prelude));
    add_table(prologue, "struct rootball_acc_member rootball_members_", &members);

    text_add(epilogue, "#pragma pack()\n%s", shapes);
    add_table(epilogue, "const struct rootball_acc_global rootball_globals_", &globals);
    add_table(epilogue, "const struct rootball_acc_type rootball_types_", &types);
    text_add(
        epilogue,
        "static const struct rootball_acc_unit rootball_unit_ = {ROOTBALL_ACC_ABI, %s, %s, %zu, "
        "rootball_members_, %zu, rootball_globals_, %zu, rootball_types_};\n"
        "__attribute__((constructor(101))) static void rootball_register_(void) "
        "{ rootball_acc_register(&rootball_unit_); }\n"
        "__attribute__((destructor(101))) static void rootball_unregister_(void) "
        "{ rootball_acc_unregister(&rootball_unit_); }\n",
        unit_options(&program->options), quoted(program->source->main_file->name), members.count,
        globals.count, types.count);
}
