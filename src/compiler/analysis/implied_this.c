/* The names in a kernel that mean a member of *this without saying so.
 *
 * In a template, `Base<T>::x` may be such a member or a static one, and only an instance shows
 * which. Where libclang shows no instance, the names of the unit's members and bases decide. */
#include "compiler/analysis/walk.h"

#include <string.h>

/* Whether nothing but a qualifier stands before the member's name. */
static bool has_implied_this(const struct source *source, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        if (token_in(source, at, ". ->"))
            return false;
    return !token_in(source, span.first - 1, ". ->");
}

/* The last token of the span before any template arguments that end it. */
static size_t before_arguments(const struct source *source, struct span span)
{
    int angles = 0, parentheses = 0;
    for (size_t at = span.end - 1; at > span.first; at--) {
        if (angles)
            parentheses += token_is(source, at, ")") - token_is(source, at, "(");
        if (!parentheses)
            angles += token_is(source, at, ">") + 2 * token_is(source, at, ">>") -
                      token_is(source, at, "<");
        if (angles <= 0)
            return at - (!angles && at < span.end - 1);
        if (token_is(source, at - 1, "operator") && at == span.end - 1)
            break;
    }
    return span.end - 1;
}

static void add_token(index_list *tokens, size_t index)
{
    EACH (known, *tokens)
        if (*known == index)
            return;
    APPEND(*tokens, index);
}

static void note_template_arguments(const struct walk *walk, struct span span)
{
    const struct source *source = walk->program->source;
    size_t name = before_arguments(source, span);
    if (name == span.end - 1)
        return;
    while (name > span.first && token(source, name)->kind != TOKEN_WORD)
        name--;
    if (name == span.first || token_in(source, name - 1, ". -> ::"))
        add_token(&walk->construct->kernel->template_tokens, name);
}

static bool is_method_of_derived_class(const struct function *function)
{
    while (function->is_lambda && function->outer)
        function = function->outer;
    CXCursor owner = clang_getCursorSemanticParent(function->cursor);
    return is_record(owner) && !clang_CXXMethod_isStatic(function->cursor) && bases_of(owner).count;
}

static void note_qualified(const struct walk *walk, struct span span)
{
    const struct source *source = walk->program->source;
    size_t name = before_arguments(source, span);
    bool is_member_pointer =
        token_is(source, span.first - 1, "&") && token_in(source, span.end, ") ; , >");
    if (name > span.first && !is_member_pointer && is_method_of_derived_class(walk->function))
        APPEND(walk->construct->kernel->qualified_names, (struct qualified_name){span, false});
}

static void settle_qualified(struct kernel *kernel, struct span span, bool is_member)
{
    EACH (name, kernel->qualified_names) {
        if (name->span.first != span.first)
            continue;
        name->is_seen = true;
        if (is_member)
            add_token(&kernel->member_tokens, span.first);
    }
}

void note_implied_this(const struct walk *walk, CXCursor cursor)
{
    const struct source *source = walk->program->source;
    if (!walk->construct || !walk->program->is_cxx || !clang_isExpression(cursor.kind))
        return;
    struct span span = span_of(source, cursor);
    CXCursor named = clang_getCursorReferenced(cursor);
    bool is_member = cursor.kind == CXCursor_MemberRefExpr;
    /* A conversion operator is a member expression that spells only its object. */
    if (named.kind == CXCursor_ConversionFunction && !strstr(span_text(source, span), "operator "))
        return;
    if (is_member && !walk->is_instance)
        note_template_arguments(walk, span);
    if (!has_implied_this(source, span))
        return;
    if (walk->is_instance)
        settle_qualified(walk->construct->kernel, span, is_member);
    else if (!clang_isDeclaration(named.kind) && named.kind != CXCursor_OverloadedDeclRef)
        note_qualified(walk, span);
    else if (is_member)
        add_token(&walk->construct->kernel->member_tokens, span.first);
}

/* ---- With no instance ---- */

static bool has_instance_member(const struct program *program, const char *name)
{
    EACH (record, program->records) {
        cursor_list fields = fields_of(*record), parts = children_of(*record);
        EACH (field, fields)
            if (equal(name_of(*field), name))
                return true;
        EACH (part, parts)
            if (is_function(*part) && !clang_CXXMethod_isStatic(*part) &&
                equal(name_of(*part), name))
                return true;
    }
    return false;
}

/* Of the user's classes that have a base, and of those bases. */
static string_list names_in_hierarchies(const struct program *program)
{
    const struct source *source = program->source;
    string_list names = {0};
    EACH (record, program->records) {
        cursor_list bases =
            is_system_offset(program, offset_of(*record)) ? (cursor_list){0} : bases_of(*record);
        EACH (base, bases) {
            add_once(&names, name_of(*record));
            add_once(&names, token_text(source, before_arguments(source, span_of(source, *base))));
        }
    }
    return names;
}

static bool may_name_base(const struct program *program, const char *qualifier)
{
    string_list names = names_in_hierarchies(program);
    EACH (alias, program->typedefs) {
        if (is_system_offset(program, offset_of(*alias)))
            continue;
        struct span span = span_of(program->source, *alias);
        for (size_t at = span.first; at < span.end; at++)
            if (contains(&names, token_text(program->source, at)))
                add_once(&names, name_of(*alias));
    }
    return contains(&names, qualifier);
}

/* What follows the qualifier. libclang's span may end before an operator's name does. */
static struct span own_name(const struct source *source, struct span span)
{
    for (size_t at = span.first; at < span.end; at++) {
        if (!token_is(source, at, "operator"))
            continue;
        size_t end = at + 2;
        while (end < source->tokens.count && !token_is(source, end, "("))
            end++;
        return (struct span){at, end};
    }
    size_t name = before_arguments(source, span);
    return (struct span){name, name + 1};
}

void guess_implied_this(struct program *program, struct kernel *kernel)
{
    const struct source *source = program->source;
    EACH (each, kernel->qualified_names) {
        struct span name = own_name(source, each->span);
        size_t colons = name.first - 1 - token_is(source, name.first - 1, "template");
        size_t qualifier = before_arguments(source, (struct span){each->span.first, colons});
        bool may_be_member = token_is(source, name.first, "operator") ||
                             has_instance_member(program, span_text(source, name));
        if (!may_be_member || !may_name_base(program, token_text(source, qualifier)))
            continue;
        add_once(&kernel->code.dependent_names, span_text(source, name));
        /* What one instance has as a constant must stay one. */
        if (!each->is_seen || token_is(source, name.end, "("))
            add_token(&kernel->member_tokens, each->span.first);
    }
}
