/* Device code reaches a static variable through the host's own symbol. But the host's compiler sees
 * no kernel, so it could drop such a variable, or take it for a constant; and two compilers name
 * the statics of a function differently. So each is marked as used, and those get a name in both
 * texts.
 */
#include "compiler/analysis/constants.h"
#include "compiler/lower/passes.h"
#include "compiler/shapes/shapes.h"

static bool is_of_template(struct program *program, const struct variable *variable)
{
    CXCursor parent = clang_getCursorSemanticParent(variable->cursor);
    return is_function(parent) && function_for(program, parent)->is_template;
}

/* A null cursor for a variable outside functions. */
static CXCursor outermost_function(CXCursor variable)
{
    CXCursor found = clang_getNullCursor();
    for (CXCursor scope = clang_getCursorSemanticParent(variable); clang_isDeclaration(scope.kind);
         scope = clang_getCursorSemanticParent(scope))
        if (is_function(scope))
            found = scope;
    return found;
}

static bool is_local_to_unit(struct program *program, const struct variable *variable)
{
    CXCursor cursor = variable->cursor, function = outermost_function(cursor);
    if (!variable->is_static || cursor.kind != CXCursor_VarDecl ||
        is_system_offset(program, variable->offset) ||
        clang_getCursorTLSKind(cursor) != CXTLS_None ||
        clang_Cursor_hasVarDeclExternalStorage(cursor) == 1)
        return false;
    CXCursor owner = clang_Cursor_isNull(function) ? cursor : function;
    return clang_getCursorLinkage(owner) != CXLinkage_External ||
           (is_function(owner) && !clang_Cursor_isFunctionInlined(owner) &&
            !is_of_template(program, variable));
}

/* GCC may work out the value of a template's or an inline variable, as from sqrt(2), and then drop
 * the variable, although clang expects the host to compute it. */
static bool may_be_folded_away(const struct program *program, const struct variable *variable)
{
    CXCursor definition = clang_getCursorDefinition(variable->cursor);
    if (!program->is_cxx || !variable->is_in_routine || clang_Cursor_isNull(definition) ||
        is_system_offset(program, variable->offset) ||
        clang_getCursorTLSKind(definition) != CXTLS_None ||
        !clang_Cursor_isNull(outermost_function(definition)) ||
        is_static_constant(program->source, definition))
        return false;
    bool is_variable_template = definition.kind == CXCursor_UnexposedDecl;
    CXCursor owner = clang_getCursorSemanticParent(definition);
    return is_variable_template ||
           !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(owner)) ||
           token_in(program->source, span_of(program->source, definition).first,
                    "template inline static");
}

/* Where an asm label can stand: after the declarator, and before its attributes. */
static size_t declarator_end(const struct source *source, const struct variable *variable)
{
    size_t at = token_at(source, variable->offset) + 1;
    /* A specialization's name ends with its arguments. */
    for (int depth = 0; at < source->tokens.count && (depth > 0 || token_is(source, at, "<")); at++)
        depth +=
            token_is(source, at, "<") - token_is(source, at, ">") - 2 * token_is(source, at, ">>");
    for (bool in_brackets = false; at < source->tokens.count; at++) {
        in_brackets |= token_is(source, at, ")");
        if (token_is(source, at, "[") || (token_is(source, at, "(") && in_brackets))
            at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
        else if (!token_is(source, at, ")"))
            break;
    }
    return at;
}

/* The compilers also differ on a const or static in an anonymous namespace. */
static bool needs_label(struct program *program, const struct variable *variable)
{
    CXCursor cursor = variable->cursor, scope = clang_getCursorSemanticParent(cursor);
    if (!clang_Cursor_isNull(outermost_function(cursor)))
        return !is_of_template(program, variable);
    if (!clang_equalCursors(clang_getCanonicalCursor(cursor), cursor) ||
        token_is(program->source, span_of(program->source, cursor).first, "template"))
        return false;
    while (scope.kind == CXCursor_Namespace && !clang_Cursor_isAnonymous(scope))
        scope = clang_getCursorSemanticParent(scope);
    return scope.kind == CXCursor_Namespace;
}

static void mark(struct program *program, const struct variable *variable)
{
    const struct source *source = program->source;
    size_t end = declarator_end(source, variable);
    const char *label = "";
    if (needs_label(program, variable) && !token_in(source, end, "asm __asm __asm__"))
        label = format(" __asm__(\"%s.%zu.rootball\")", variable->name, variable->offset);
    if (token_in(source, end, "asm __asm __asm__"))
        end = closing_bracket(source, end + 1) + 1;
    bool is_only_declared = is_for_clang(source) && program->is_cxx &&
                            !clang_isCursorDefinition(variable->cursor); /* clang would warn */
    insert_after(&program->edits, end - 1,
                 format("%s%s", label, is_only_declared ? "" : " __attribute__((__used__))"));
    insert_after(&program->device_edits, end - 1, label);
}

/* In C the value of a const is known, and stays in the device's code, unless its address may
 * matter. */
static bool is_plain_constant(const struct program *program, const struct variable *variable)
{
    CXType type = clang_getCanonicalType(clang_getCursorType(variable->cursor));
    return !program->is_cxx && clang_isConstQualifiedType(type) && !variable->escapes;
}

/* A kernel gets a variable that it names as an argument, so clang may see no use for it. But its
 * value is how device code learns of the functions and vtables that it points at. */
static void keep_values_on_device(struct program *program)
{
    struct map kept = {0};
    const struct source *source = program->source;
    EACH (each, program->variables) {
        const struct variable *variable = *each;
        CXCursor cursor = variable->cursor, owner = clang_getCursorSemanticParent(cursor);
        if (!variable->is_static || cursor.kind != CXCursor_VarDecl ||
            is_system_offset(program, variable->offset) || owner.kind == CXCursor_ClassTemplate ||
            owner.kind == CXCursor_ClassTemplatePartialSpecialization ||
            !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(owner)) ||
            !set_add(&kept, format("%zu", variable->offset)))
            continue;
        size_t end = declarator_end(source, variable);
        if (token_in(source, end, "= { ( ; ,"))
            insert_after(&program->device_edits, end - 1, " __attribute__((__used__))");
    }
}

void keep_statics(struct program *program)
{
    variable_list statics = {0};
    struct map counts = {0}, marked = {0};
    EACH (variable, program->variables) {
        if ((is_local_to_unit(program, *variable) && !is_plain_constant(program, *variable)) ||
            may_be_folded_away(program, *variable)) {
            APPEND(statics, *variable);
            map_put(&counts, (*variable)->name, allocate(sizeof(size_t)));
        }
    }
    /* One that nothing mentions still deserves the compiler's warning. */
    const struct source *source = program->source;
    for (size_t at = 1; statics.count && at < source->tokens.count; at++) {
        size_t *count =
            token(source, at)->kind == TOKEN_WORD ? map_get(&counts, token_text(source, at)) : NULL;
        if (count)
            ++*count;
    }
    EACH (variable, statics) {
        /* The instances of a template share a place. */
        const char *place = format("%zu", (*variable)->offset);
        if (*(size_t *)map_get(&counts, (*variable)->name) > 1 && !map_get(&marked, place))
            mark(program, *variable);
        map_put(&marked, place, &marked);
    }
    keep_values_on_device(program);
}
