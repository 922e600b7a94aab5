/* libclang says which variable a name means, and the tokens around it say what is done to it. */
#include "compiler/analysis/uses.h"

struct search {
    struct program *program;
    struct span span;
    use_list uses;
    LIST(size_t) bound; /* the names that are bound to references */
};

struct function *function_around(const struct program *program, size_t index)
{
    struct function *found = NULL;
    EACH (each, program->functions) {
        struct span extent = (*each)->extent;
        if ((*each)->is_defined && !(*each)->pattern && extent.first <= index &&
            index < extent.end && (!found || extent.first > found->extent.first))
            found = *each;
    }
    return found;
}

struct directive *directive_around(const struct program *program, size_t index)
{
    struct directive *found = NULL;
    EACH (each, program->directives)
        if ((*each)->statement.first <= index && index < (*each)->statement.end)
            found = *each;
    return found;
}

const struct operand *operand_naming(const struct source *source, const struct directive *directive,
                                     enum clause_kind kind, const char *name)
{
    EACH (clause, directive->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == kind && token_is(source, operand->base.end - 1, name) &&
                !token_in(source, operand->base.end - 2, ". ->"))
                return operand;
    return NULL;
}

bool is_private_within(const struct program *program, const struct directive *outermost,
                       size_t index, const char *name)
{
    for (const struct directive *around = directive_around(program, index); around;
         around = around == outermost ? NULL : around->parent)
        if (operand_naming(program->source, around, CLAUSE_PRIVATE, name) ||
            operand_naming(program->source, around, CLAUSE_FIRSTPRIVATE, name))
            return true;
    return false;
}

bool is_declared_in(const struct program *program, const struct variable *variable,
                    struct span span)
{
    return !variable->is_static && span_holds(program->source, span, variable->offset);
}

static bool is_named_again(const struct source *source, struct span name)
{
    const char *word = token_text(source, name.end - 1);
    size_t depth = 0;
    for (size_t at = name.end; token(source, at)->kind != TOKEN_END; at++) {
        if (token_is(source, at, ";") || (!depth && token_in(source, at, ", ) ] }")))
            return false;
        depth += token_in(source, at, "( [ {");
        depth -= token_in(source, at, ") ] }");
        if (token_is(source, at, word) && !token_in(source, at - 1, ". ->"))
            return true;
    }
    return false;
}

static enum access access_of(const struct search *search, CXCursor parent, struct span name)
{
    const struct source *source = search->program->source;
    EACH (bound, search->bound)
        if (*bound == name.first)
            return ACCESS_ADDRESS;
    if (parent.kind == CXCursor_UnaryOperator && token_is(source, name.first - 1, "&"))
        return ACCESS_ADDRESS;
    while (token_is(source, name.first - 1, "(") && token_is(source, name.end, ")") &&
           !token_in(source, name.first - 2, "if while switch"))
        name = (struct span){name.first - 1, name.end + 1};
    if (token_in(source, name.end, "++ --") ||
        (token_in(source, name.first - 1, "++ --") && !token_in(source, name.end, "[ -> . (")))
        return ACCESS_UPDATE;
    if (token_is(source, name.first - 1, "*"))
        return ACCESS_READ;
    if (token_is(source, name.end, "="))
        return is_named_again(source, name) ? ACCESS_UPDATE : ACCESS_SET;
    return token_in(source, name.end, "+= -= *= /= %= &= |= ^= <<= >>=") ? ACCESS_UPDATE
                                                                         : ACCESS_READ;
}

/* A value would be converted first, so a bare name as an argument is bound to a reference. */
static void note_references(struct search *search, CXCursor cursor)
{
    if (cursor.kind != CXCursor_CallExpr &&
        !(cursor.kind == CXCursor_VarDecl && is_reference(clang_getCursorType(cursor))))
        return;
    cursor_list children = children_of(cursor);
    EACH (child, children)
        if (child->kind == CXCursor_DeclRefExpr && !type_of(*child).is_const &&
            type_of(*child).form <= FORM_POINTER)
            APPEND(search->bound, span_of(search->program->source, *child).first);
}

static enum CXChildVisitResult find_uses(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct search *search = data;
    struct program *program = search->program;
    struct span span = span_of(program->source, cursor);
    if (span.end <= search->span.first || span.first >= search->span.end ||
        cursor.kind == CXCursor_UnaryExpr)
        return CXChildVisit_Continue;
    note_references(search, cursor);
    CXCursor named = cursor.kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(cursor)
                                                         : clang_getNullCursor();
    if ((named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl ||
         named.kind == CXCursor_UnexposedDecl) &&
        !directive_at(program, span.first)) {
        const struct directive *around = directive_around(program, span.first);
        APPEND(search->uses,
               (struct use){variable_for(program, named), span, access_of(search, parent, span),
                            around && around->kind == DIRECTIVE_ATOMIC});
    }
    return CXChildVisit_Recurse;
}

use_list uses_in(struct program *program, struct span span)
{
    struct search search = {.program = program, .span = span};
    const struct function *function = function_around(program, span.first);
    if (function)
        clang_visitChildren(function->cursor, find_uses, &search);
    return search.uses;
}

const struct variable *variable_named(struct program *program, struct span code, struct span name)
{
    use_list uses = uses_in(program, code);
    EACH (use, uses)
        if (equal(span_text(program->source, use->name), span_text(program->source, name)))
            return use->variable;
    return NULL;
}
