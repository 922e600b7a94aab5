/* The device's text also runs on the host, so each use of a routine with `bind` becomes a choice
 * between the two functions, which the link settles for each machine. */
#include "compiler/lower/device/routines.h"

#include <string.h>

struct binding {
    struct program *program;
    const struct function *routine, *bound;
    const char *symbol;
};

/* Of several with the name, the one that has the routine's type. */
static const struct function *function_named(const struct program *program, const char *name,
                                             const struct function *routine)
{
    const struct function *found = NULL;
    EACH (each, program->functions)
        if (equal((*each)->name, name) && !(*each)->is_template &&
            (!found ||
             clang_equalTypes(type_of((*each)->cursor).self, type_of(routine->cursor).self)))
            found = *each;
    return found;
}

static enum CXChildVisitResult redirect_uses(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct binding *binding = data;
    struct program *program = binding->program;
    if (is_system_offset(program, offset_of(cursor)) && clang_isDeclaration(cursor.kind))
        return CXChildVisit_Continue;
    if (binding->bound && is_function(cursor) &&
        equal(identity_of(cursor), identity_of(binding->bound->cursor)))
        return CXChildVisit_Continue;
    if (cursor.kind != CXCursor_DeclRefExpr ||
        !equal(identity_of(clang_getCursorReferenced(cursor)),
               identity_of(binding->routine->cursor)))
        return CXChildVisit_Recurse;
    struct span use = span_of(program->source, cursor);
    replace_span(&program->device_edits, use,
                 format("(*({ extern __typeof__(%s) rootball_bound%zu_ __asm__(%s); "
                        "rootball_on_device_(ROOTBALL_NOT_HOST_) ? &rootball_bound%zu_ : &%s; }))",
                        span_text(program->source, use), use.first, quoted(binding->symbol),
                        use.first, span_text(program->source, use)));
    return CXChildVisit_Continue;
}

/* The token that names what the directive is for: a function, or a variable with a lambda. */
static size_t subject_of(const struct source *source, const struct directive *routine)
{
    if (routine->head.values.count)
        return routine->head.values.items[0].end - 1;
    size_t at = routine->line.end;
    for (; token(source, at)->kind != TOKEN_END; at++) {
        if (token_in(source, at, "__attribute__ decltype __typeof__") &&
            closing_bracket(source, at + 1))
            at = closing_bracket(source, at + 1);
        else if (token_in(source, at + 1, "( ="))
            break;
    }
    return at;
}

static bool is_variable_name(const struct program *program, const char *name)
{
    EACH (each, program->variables)
        if ((*each)->is_static && equal((*each)->name, name))
            return true;
    return false;
}

static void refuse_uses_in(struct program *program, struct span code, size_t subject)
{
    const char *name = token_text(program->source, subject);
    for (size_t at = code.first; at < code.end; at++)
        if (token_is(program->source, at, name) && !directive_at(program, at))
            error_at(
                program->source, at,
                format("'%s' has a 'bind' that is not from one plain function to another\n"
                       "  fix: call the device's function by its own name, or test acc_on_device",
                       name));
}

static void refuse_uses(struct program *program, size_t subject)
{
    EACH (each, program->directives)
        if (is_compute(*each))
            refuse_uses_in(program, (*each)->statement, subject);
    EACH (each, program->functions)
        if ((*each)->on_device && !(*each)->is_system &&
            !token_is(program->source, subject, (*each)->name))
            refuse_uses_in(program, (*each)->extent, subject);
}

static void bind(struct program *program, const struct directive *directive,
                 const struct clause *clause)
{
    struct source *source = program->source;
    size_t subject = subject_of(source, directive), last = clause->values.items[0].end - 1;
    const char *name = token_text(source, last);
    bool is_string = *name == '"';
    name = is_string ? copy_text(name + 1, strlen(name) - 2) : name;
    const struct function *routine = NULL;
    EACH (each, program->functions)
        if ((*each)->routine == directive || (!routine && token_is(source, subject, (*each)->name)))
            routine = *each;
    struct binding binding = {program, routine,
                              routine ? function_named(program, name, routine) : NULL, name};
    if (routine && program->is_cxx &&
        !token_is(source, token_at(source, routine->offset), routine->name)) {
        error_at(source, clause->whole.first,
                 "'bind' is only for plain functions, not for operators");
        return;
    }
    if (!routine || routine->cursor.kind != CXCursor_FunctionDecl || routine->is_template ||
        (!binding.bound && is_variable_name(program, name))) {
        refuse_uses(program, subject);
        return;
    }
    if (binding.bound)
        binding.symbol = take_string(clang_Cursor_getMangling(binding.bound->cursor));
    else if (!is_string && program->is_cxx)
        error_at(source, last,
                 format("'%s' is not declared as a function\n  fix: declare it, or give its symbol "
                        "as a string",
                        name));
    clang_visitChildren(clang_getTranslationUnitCursor(program->unit), redirect_uses, &binding);
}

void bind_routines(struct program *program)
{
    EACH (each, program->directives) {
        const struct clause *clause = find_clause(*each, CLAUSE_BIND);
        if (clause)
            bind(program, *each, clause);
    }
}
