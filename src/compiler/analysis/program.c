/* The functions and variables of a unit, each known once however often it is declared. */
#include "compiler/analysis/program.h"

bool is_system_offset(const struct program *program, size_t offset)
{
    return offset == 0 || line_at(program->source, offset)->file->is_system;
}

struct directive *directive_at(const struct program *program, size_t index)
{
    size_t low = 0, high = program->directives.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct directive *directive = program->directives.items[middle];
        if (index < directive->line.first)
            high = middle;
        else if (index >= directive->line.end)
            low = middle + 1;
        else
            return directive;
    }
    return NULL;
}

static bool is_in_template(CXCursor cursor)
{
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (cursor.kind == CXCursor_FunctionTemplate || cursor.kind == CXCursor_ClassTemplate ||
            cursor.kind == CXCursor_ClassTemplatePartialSpecialization ||
            !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)))
            return true;
    return false;
}

struct function *new_function(struct program *program, CXCursor cursor)
{
    struct function *function = allocate(sizeof *function);
    *function = (struct function){.cursor = cursor,
                                  .name = name_of(cursor),
                                  .offset = offset_of(cursor),
                                  .extent = span_of(program->source, cursor)};
    function->is_system = is_system_offset(program, function->offset);
    APPEND(program->functions, function);
    return function;
}

struct function *function_for(struct program *program, CXCursor declaration)
{
    const char *identity = identity_of(declaration);
    struct function *function = map_get(&program->by_identity, identity);
    if (function)
        return function;
    CXCursor definition = clang_getCursorDefinition(declaration);
    function = new_function(program, clang_Cursor_isNull(definition) ? declaration : definition);
    function->is_defined = !clang_Cursor_isNull(definition);
    function->is_template = program->is_cxx && is_in_template(declaration);
    map_put(&program->by_identity, identity, function);
    return function;
}

struct variable *variable_for(struct program *program, CXCursor declaration)
{
    const char *identity = identity_of(declaration);
    struct variable *variable = map_get(&program->by_identity, identity);
    if (variable)
        return variable;
    variable = allocate(sizeof *variable);
    *variable =
        (struct variable){.cursor = declaration,
                          .name = name_of(declaration),
                          .offset = offset_of(declaration),
                          .type = type_of(declaration),
                          .is_static = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1,
                          .is_reference = is_reference(clang_getCursorType(declaration))};
    map_put(&program->by_identity, identity, variable);
    APPEND(program->variables, variable);
    return variable;
}

bool is_pack(const struct source *source, const struct variable *variable)
{
    return token_is(source, token_at(source, variable->offset) - 1, "...");
}

bool has_device_code(const struct program *program)
{
    EACH (each, program->directives)
        if (is_compute(*each) || (*each)->kind == DIRECTIVE_ROUTINE ||
            (*each)->kind == DIRECTIVE_DECLARE)
            return true;
    return false;
}
