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

static void bind(struct program *program, const struct function *routine,
                 const struct clause *clause)
{
    struct source *source = program->source;
    size_t last = clause->values.items[0].end - 1;
    const char *name = token_text(source, last);
    bool is_string = *name == '"';
    name = is_string ? copy_text(name + 1, strlen(name) - 2) : name;
    if (routine->cursor.kind != CXCursor_FunctionDecl || routine->is_template) {
        error_at(source, clause->whole.first,
                 "'bind' is only for plain functions, not for methods, lambdas or templates");
        return;
    }
    struct binding binding = {program, routine, function_named(program, name, routine), name};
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
    EACH (each, program->functions) {
        const struct clause *clause =
            (*each)->routine ? find_clause((*each)->routine, CLAUSE_BIND) : NULL;
        if (clause)
            bind(program, *each, clause);
    }
}
