/* Descends from the unit to the token. At each level the tokens are split into items, which end at
 * a semicolon or at a brace that nothing continues. */
#include "compiler/syntax/enclosure.h"

struct search {
    const struct source *source;
    size_t index;
    const char *spared;
    bool takes_bodies;
};

static const struct enclosure nothing = {0};

/* The token after this one, or after the brackets or the pragma that it opens. */
static size_t step_over(const struct source *source, size_t at)
{
    if (token(source, at)->kind == TOKEN_PRAGMA)
        while (token(source, at)->kind != TOKEN_PRAGMA_END)
            at++;
    size_t close = token_in(source, at, "( [ {") ? closing_bracket(source, at) : 0;
    return (close ? close : at) + 1;
}

static bool has_own_token(const struct source *source, struct span span, const char *spellings)
{
    for (size_t at = span.first; at < span.end; at = step_over(source, at))
        if (token_in(source, at, spellings))
            return true;
    return false;
}

static bool holds_spared(const struct search *search, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        if (token_in(search->source, at, search->spared))
            return true;
    return false;
}

/* Whether the brace opens a class or an enum: its head has the keyword, and no parameters. */
static bool opens_record(const struct source *source, size_t first, size_t brace)
{
    bool is_record = false;
    for (size_t at = first; at < brace; at = step_over(source, at)) {
        if (token_in(source, at, "struct class union enum"))
            is_record = !token_in(source, at - 1, "< ,");
        else if (token_is(source, at, "(") &&
                 token_in(source, step_over(source, at),
                          "{ const volatile noexcept throw override final -> & && try requires"))
            is_record = is_record && token_in(source, at - 1, "__attribute__ decltype alignas");
    }
    return is_record && !token_is(source, brace - 1, "=");
}

static size_t item_end(const struct source *source, size_t first, size_t limit)
{
    if (token(source, first)->kind == TOKEN_PRAGMA)
        return step_over(source, first);
    for (size_t at = first; at < limit;) {
        size_t next = step_over(source, at);
        bool is_continued = token_in(source, next, "else catch") ||
                            (token_is(source, next, "while") && token_is(source, first, "do"));
        if (token_is(source, at, ";") && !is_continued)
            return next;
        bool starts_another = token(source, next)->kind != TOKEN_PUNCTUATION ||
                              token_in(source, next, "} * ++ -- :: ~ [") ||
                              (token_is(source, next, "{") && token_is(source, at - 1, ")"));
        if (token_is(source, at, "{") && !is_continued && starts_another &&
            !opens_record(source, first, at))
            return next;
        at = next;
    }
    return limit;
}

static struct span item_around(const struct search *search, struct span scope)
{
    struct span item = {scope.first, scope.first};
    while (item.end <= search->index && item.end < scope.end)
        item = (struct span){item.end, item_end(search->source, item.end, scope.end)};
    return item;
}

/* What is inside the outermost braces of the item that hold the token, or an empty span. */
static struct span braces_around(const struct search *search, struct span item)
{
    for (size_t at = item.first; at < search->index; at++) {
        size_t close = token_is(search->source, at, "{") ? closing_bracket(search->source, at) : 0;
        if (close >= search->index)
            return (struct span){at + 1, close};
        at = close ? close : at;
    }
    return (struct span){0};
}

static struct enclosure in_block(const struct search *search, struct span block)
{
    if (has_own_token(search->source, block, search->spared))
        return nothing;
    if ((search->takes_bodies || search->index >= block.end) && !holds_spared(search, block))
        return (struct enclosure){ENCLOSURE_STATEMENTS, block};
    struct span statement = item_around(search, block);
    if (!holds_spared(search, statement))
        return (struct enclosure){ENCLOSURE_STATEMENTS, statement};
    struct span inner = braces_around(search, statement);
    return span_is_empty(inner) ? nothing : in_block(search, inner);
}

/* A method, an alias or an assertion can leave its class. With any other member the class goes. */
static bool can_leave_class(const struct source *source, struct span member)
{
    bool is_method = token_is(source, member.end - 1, "}");
    return !has_own_token(source, member, "virtual override final public private protected") &&
           (is_method ||
            has_own_token(source, member,
                          "static_assert _Static_assert typedef using static friend template"));
}

/* `owner` is the declaration of the outermost class around the scope, or empty. */
static struct enclosure in_scope(const struct search *search, struct span scope, struct span owner)
{
    const struct source *source = search->source;
    struct span item = item_around(search, scope), inner = braces_around(search, item);
    while (token_in(source, item.first, "public private protected") && item.first + 2 < item.end)
        item.first += 2;
    bool can_leave = span_is_empty(owner) || can_leave_class(source, item);
    struct span lost = can_leave ? item : owner, head = {item.first, inner.first - 1};
    if (!span_is_empty(inner)) {
        if (has_own_token(source, head, "namespace") ||
            token(source, head.end - 1)->kind == TOKEN_LITERAL)
            return in_scope(search, inner, owner);
        if (opens_record(source, head.first, head.end))
            return in_scope(search, inner, span_is_empty(owner) ? item : owner);
        bool is_body = inner.end + 1 == item.end || token_is(source, head.end - 1, ")");
        if (is_body)
            return in_block(search, inner);
    }
    if (span_is_empty(lost) || holds_spared(search, lost))
        return nothing;
    return (struct enclosure){ENCLOSURE_DECLARATION, lost};
}

struct enclosure find_enclosure(const struct source *source, size_t index, const char *spared,
                                bool takes_bodies)
{
    struct search search = {source, index, spared, takes_bodies};
    return in_scope(&search, (struct span){1, source->tokens.count - 1}, (struct span){0});
}
