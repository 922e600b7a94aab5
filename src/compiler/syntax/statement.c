/* Where a directive stands, and where its statement ends. Brackets and a few keywords are enough
 * to tell, so this holds for source that only GCC can parse, too. */
#include "compiler/syntax/directive.h"

/* Far more than a program nests statements without braces; it bounds the recursion. */
enum { MAX_NESTING = 2000 };

static size_t after_brackets(const struct source *source, size_t open)
{
    size_t close = closing_bracket(source, open);
    return close ? close + 1 : 0;
}

static size_t after_pragmas(const struct source *source, size_t at)
{
    while (token(source, at)->kind == TOKEN_PRAGMA)
        while (token(source, at++)->kind != TOKEN_PRAGMA_END)
            continue;
    return at;
}

static size_t after_next(const struct source *source, size_t at, const char *terminator)
{
    while (at && !token_is(source, at, terminator)) {
        if (token(source, at)->kind == TOKEN_END || token_in(source, at, ") ] }"))
            return 0;
        at = token_in(source, at, "( [ {") ? after_brackets(source, at) : at + 1;
    }
    return at ? at + 1 : 0;
}

/* Passes over labels, attributes and the heads of loops, whose statement ends where theirs does. */
static size_t after_prefixes(const struct source *source, size_t at)
{
    while (at) {
        at = after_pragmas(source, at);
        if (token_in(source, at, "for while switch"))
            at = after_brackets(source, at + 1);
        else if (token_is(source, at, "[") && token_is(source, at + 1, "["))
            at = after_brackets(source, at);
        else if (token_is(source, at, "case") ||
                 (token(source, at)->kind == TOKEN_WORD && token_is(source, at + 1, ":")))
            at = after_next(source, at, ":");
        else
            break;
    }
    return at;
}

static size_t end_within(const struct source *source, size_t at, unsigned nesting)
{
    at = after_prefixes(source, at);
    while (at && nesting < MAX_NESTING && token_is(source, at, "if")) {
        at += token_is(source, at + 1, "constexpr");
        at = end_within(source, after_brackets(source, at + 1), nesting + 1);
        if (!token_is(source, at, "else"))
            return at;
        at = after_prefixes(source, at + 1);
    }
    if (!at || nesting == MAX_NESTING || token_is(source, at, "else"))
        return 0;
    if (token_is(source, at, "{"))
        return after_brackets(source, at);
    if (token_is(source, at, "do"))
        return after_next(source, end_within(source, at + 1, nesting + 1), ";");
    if (!token_is(source, at, "try") || !token_is(source, at + 1, "{"))
        return after_next(source, at, ";");
    at = after_brackets(source, at + 1);
    while (token_is(source, at, "catch"))
        at = after_brackets(source, after_brackets(source, at + 1));
    return at;
}

size_t statement_end(const struct source *source, size_t first)
{
    return end_within(source, first, 0);
}

static bool opens_namespace(const struct source *source, size_t brace)
{
    if (token(source, brace - 1)->kind == TOKEN_LITERAL && token_is(source, brace - 2, "extern"))
        return true;
    for (size_t at = brace - 1; at > 0 && !token_in(source, at, "; { }"); at--)
        if (token_is(source, at, "namespace"))
            return true;
    return false;
}

static bool is_among_members(const struct source *source, size_t at)
{
    for (size_t depth = 1; depth && --at;)
        depth = depth + token_is(source, at, "}") - token_is(source, at, "{");
    size_t key = at;
    while (key && !token_in(source, --key, "struct class union ; { }"))
        continue;
    /* `struct point nearest(void) {` opens a function. */
    for (size_t next = key; next < at; next++)
        if (token_is(source, next, "(")) {
            if (!token_in(source, next - 1, "alignas decltype __attribute__"))
                return false;
            next = closing_bracket(source, next) ? closing_bracket(source, next) : at;
        }
    return token_in(source, key, "struct class union") && !token_in(source, key - 1, "( , <");
}

static void mark_global(const struct source *source, const directive_list *directives)
{
    size_t at = 1;
    EACH (each, *directives) {
        size_t pragma = (*each)->line.first;
        for (; at < pragma; at++) {
            if (!token_is(source, at, "{") || opens_namespace(source, at))
                continue;
            size_t close = closing_bracket(source, at);
            at = close ? close : source->tokens.count;
        }
        (*each)->is_in_class =
            at != pragma && (*each)->kind == DIRECTIVE_DECLARE && is_among_members(source, pragma);
        (*each)->is_global = at == pragma || (*each)->is_in_class;
    }
}

/* Such a directive would take the place of the statement that a serial build runs there. */
static bool is_unbraced_body(const struct source *source, const struct directive *directive)
{
    size_t before = directive->line.first - 1;
    return token_in(source, before, ") else do") ||
           (directive->parent && directive->parent->line.end == before + 1);
}

static bool check_nesting(struct source *source, const struct directive *directive)
{
    const struct directive *outer = directive->parent;
    size_t name = directive->line.first + 2;
    if (!outer || outer->kind == DIRECTIVE_DATA || outer->kind == DIRECTIVE_HOST_DATA)
        return true;
    if (outer->kind == DIRECTIVE_ATOMIC)
        return error_at(source, name, format("'%s' cannot be inside 'atomic'", directive->name));
    if ((outer->with_loop || outer->kind == DIRECTIVE_LOOP) &&
        name < after_pragmas(source, outer->statement.first))
        return error_at(source, name,
                        "this loop already has a directive\n  fix: put all of its clauses on one");
    if (directive->kind == DIRECTIVE_LOOP || directive->kind == DIRECTIVE_ATOMIC ||
        directive->kind >= DIRECTIVE_CACHE)
        return true;
    return error_at(
        source, name,
        format("'%s' cannot be inside a %s", directive->name,
               construct_of(outer) ? "compute construct" : "loop that has a directive"));
}

/* Whether a function, or a variable that may hold a lambda, has been or is about to be declared. */
static bool check_routine(struct source *source, const struct directive *routine)
{
    if (routine->head.values.count) {
        size_t name = routine->head.values.items[0].end - 1;
        const char *word = token_text(source, name);
        for (size_t at = routine->line.first; at > 0; at--)
            if (token_is(source, at, word))
                return true;
        for (size_t at = routine->line.end; at < source->tokens.count; at++)
            if (token_is(source, at, word))
                return true;
        return error_at(source, name, format("no function '%s' is declared", word));
    }
    for (size_t at = after_pragmas(source, routine->line.end);
         token(source, at)->kind != TOKEN_END && !token_in(source, at, "; { }"); at++)
        if (token_is(source, at, "(") ||
            (token_is(source, at, "=") && token_is(source, at + 1, "[")))
            return true;
    return routine->parent ||
           error_at(source, routine->line.first + 2,
                    "expected a function after 'routine'\n  fix: or name it, as in routine(f)");
}

static bool check_place(struct source *source, const struct directive *directive)
{
    size_t name = directive->line.first + 2;
    if (!check_nesting(source, directive))
        return false;
    if (directive->kind > DIRECTIVE_CACHE)
        return directive->kind != DIRECTIVE_ROUTINE || check_routine(source, directive);
    if (directive->is_global)
        return error_at(source, name, format("'%s' is outside any function", directive->name));
    if (!has_statement(directive))
        return !is_unbraced_body(source, directive) ||
               error_at(
                   source, name,
                   format("'%s' cannot be the body of a statement\n  fix: put braces around it",
                          directive->name));
    if (span_is_empty(directive->statement))
        return error_at(source, name, format("expected a statement after '%s'", directive->name));
    if ((directive->with_loop || directive->kind == DIRECTIVE_LOOP) &&
        !token_is(source, after_pragmas(source, directive->statement.first), "for"))
        return error_at(source, name, "expected a 'for' loop after this directive");
    return true;
}

void place_directives(struct source *source, const directive_list *directives)
{
    mark_global(source, directives);
    struct directive *open = NULL;
    EACH (each, *directives) {
        struct directive *directive = *each;
        while (open && open->statement.end <= directive->line.first)
            open = open->parent;
        directive->parent = open;
        if (has_statement(directive)) {
            size_t first = directive->line.end, end = statement_end(source, first);
            directive->statement = (struct span){first, end ? end : first};
            open = directive;
        }
        check_place(source, directive);
    }
}
