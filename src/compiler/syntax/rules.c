/* What the standard forbids in a directive that is well formed: clauses that exclude each other,
 * and operands that are no variables. */
#include "compiler/syntax/rules.h"

static bool is_level(const struct clause *clause)
{
    return clause->kind >= CLAUSE_GANG && clause->kind <= CLAUSE_VECTOR;
}

static bool is_order(const struct clause *clause)
{
    return clause->kind >= CLAUSE_SEQ && clause->kind <= CLAUSE_INDEPENDENT;
}

static bool may_repeat(const struct clause *clause)
{
    return clause->operands.count || clause->kind == CLAUSE_WAIT ||
           clause->kind == CLAUSE_DEVICE_TYPE || clause->kind == CLAUSE_SHAPE;
}

static bool excludes(const struct directive *directive, const struct clause *one,
                     const struct clause *other)
{
    /* A clause for one kind of device may overrule a general one. */
    if (directive->for_devices)
        return false;
    return (is_order(one) && is_order(other)) ||
           (is_level(one) && (other->kind == CLAUSE_SEQ ||
                              (is_level(other) && directive->kind == DIRECTIVE_ROUTINE))) ||
           (one->kind == CLAUSE_COLLAPSE && other->kind == CLAUSE_TILE);
}

static bool makes_copies(const struct clause *clause)
{
    return clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE ||
           clause->kind == CLAUSE_REDUCTION;
}

static bool check_pair(struct source *source, const struct directive *directive,
                       const struct clause *earlier, const struct clause *clause)
{
    size_t name = clause->whole.first;
    const char *word = token_text(source, name),
               *earlier_word = token_text(source, earlier->whole.first);
    bool is_repeated = earlier->kind == clause->kind && !may_repeat(clause);
    if (is_repeated && equal(word, earlier_word))
        return error_at(source, name, format("a second '%s' clause", word));
    if (is_repeated || excludes(directive, earlier, clause) || excludes(directive, clause, earlier))
        return error_at(source, name,
                        format("'%s' cannot be combined with '%s'", word, earlier_word));
    /* On a combined construct, firstprivate is the gangs' and the others are the loop's. */
    if (!makes_copies(earlier) || !makes_copies(clause) || earlier->kind == clause->kind ||
        (directive->with_loop &&
         (earlier->kind == CLAUSE_FIRSTPRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE)))
        return true;
    EACH (one, earlier->operands)
        EACH (other, clause->operands)
            if (equal(span_text(source, one->base), span_text(source, other->base)))
                return error_at(source, other->base.first,
                                format("'%s' cannot be in both '%s' and '%s'",
                                       span_text(source, one->base), earlier_word, word));
    return true;
}

static size_t most_values(const struct directive *directive, const struct clause *clause)
{
    if (is_level(clause))
        return directive->kind == DIRECTIVE_ROUTINE ? 0 : 1;
    if (clause->kind == CLAUSE_DEVICE_TYPE && directive->kind == DIRECTIVE_SET)
        return 1;
    return clause->kind == CLAUSE_NUM_GANGS ? 3 : clause->values.count;
}

static bool is_name(const struct source *source, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        if (token(source, at)->kind != TOKEN_WORD && !token_is(source, at, "::"))
            return false;
    return true;
}

static bool check_values(struct source *source, const struct directive *directive,
                         const struct clause *clause)
{
    size_t most = most_values(directive, clause);
    const char *word = token_text(source, clause->whole.first);
    if (clause->values.count > most)
        return error_at(
            source, clause->values.items[most].first,
            most ? format("'%s' takes at most %zu value%s here", word, most, most > 1 ? "s" : "")
                 : format("a routine's '%s' takes no size", word));
    bool is_size =
        is_level(clause) || (clause->kind >= CLAUSE_NUM_GANGS && clause->kind <= CLAUSE_TILE);
    EACH (value, clause->values) {
        const char *text = span_text(source, *value);
        if (clause->kind == CLAUSE_DEFAULT && !is_one_of(text, "none present"))
            return error_at(source, value->first, "expected default(none) or default(present)");
        if (clause->kind == CLAUSE_BIND && !is_name(source, *value) &&
            !(*text == '"' && value->end == value->first + 1))
            return error_at(source, value->first,
                            "expected a function's name, or its symbol as a string");
        if (is_size && is_negative(source, *value))
            return error_at(source, value->first, format("'%s' cannot be negative", word));
    }
    return true;
}

bool check_clauses(struct source *source, const struct directive *directive)
{
    bool moves_data = false, sets = false;
    EACH (clause, directive->clauses) {
        moves_data |= is_data_clause(clause);
        sets |= clause->kind != CLAUSE_IF;
        for (const struct clause *earlier = directive->clauses.items; earlier < clause; earlier++)
            if (!check_pair(source, directive, earlier, clause))
                return false;
        if (!check_values(source, directive, clause))
            return false;
    }
    enum directive_kind kind = directive->kind;
    size_t name = directive->line.first + 2;
    if (!moves_data && ((kind >= DIRECTIVE_ENTER_DATA && kind <= DIRECTIVE_UPDATE) ||
                        kind == DIRECTIVE_HOST_DATA || kind == DIRECTIVE_DECLARE))
        return error_at(source, name,
                        format("'%s' needs a clause that names data", directive->name));
    if (kind == DIRECTIVE_SET && !sets)
        return error_at(source, name, "'set' needs default_async, device_num or device_type");
    if (kind == DIRECTIVE_ROUTINE && directive->head.values.count > 1)
        return error_at(source, directive->head.values.items[1].first,
                        "'routine' names one function");
    return true;
}

bool is_negative(const struct source *source, struct span value)
{
    while (token_is(source, value.first, "(") &&
           closing_bracket(source, value.first) + 1 == value.end)
        value = (struct span){value.first + 1, value.end - 1};
    return value.end == value.first + 2 && token_is(source, value.first, "-") &&
           token(source, value.first + 1)->kind == TOKEN_LITERAL &&
           !token_is(source, value.first + 1, "0");
}

/* The `>` that ends a template's arguments, or 0 if this `<` starts none. */
static size_t closing_angle(const struct source *source, size_t open, size_t end)
{
    size_t depth = 0;
    for (size_t at = open; at < end && token_is(source, open, "<"); at++) {
        depth += token_is(source, at, "<");
        if (token_is(source, at, ">") && --depth == 0)
            return at;
    }
    return 0;
}

bool check_base(struct source *source, const struct operand *operand)
{
    struct span base = operand->base;
    size_t at = base.first;
    if (token(source, at)->kind != TOKEN_WORD && !token_in(source, at, "( * ::"))
        return error_at(source, at, "expected a variable");
    if (token_is(source, at, "*") && operand->ranges.count)
        return error_at(source, at,
                        format("a section binds more tightly than '*'\n  fix: write (%s)%s",
                               span_text(source, base),
                               span_text(source, (struct span){base.end, operand->whole.end})));
    while (token_is(source, at, "*"))
        at++;
    for (; at < base.end; at++) {
        size_t close = token_is(source, at, "<") ? closing_angle(source, at, base.end)
                                                 : closing_bracket(source, at);
        if (close)
            at = close;
        else if (token_in(source, at, ": ;"))
            return error_at(source, at, format("unexpected '%s'", token_text(source, at)));
        else if (token_is(source, at, "..."))
            return error_at(source, at,
                            "a clause cannot expand a parameter pack\n"
                            "  fix: leave it out, as a kernel finds or copies each element itself");
        else if (token(source, at)->kind != TOKEN_WORD && !token_in(source, at, ". -> ::"))
            return error_at(
                source, at,
                format(
                    "expected a variable, a member or a section, and not an expression with '%s'\n"
                    "  fix: put an offset in the section, as in x[1:n]",
                    token_text(source, at)));
        if (token(source, at)->kind != TOKEN_PUNCTUATION && !token_is(source, at, "template") &&
            at + 1 < base.end && token(source, at + 1)->kind == TOKEN_WORD)
            return error_at(source, at + 1, "expected ',' between variables");
    }
    return true;
}
