/* Questions about tokens. */
#include "compiler/syntax/source.h"

#include <string.h>

const struct source_line *line_at(const struct source *source, size_t offset)
{
    size_t low = 0, high = source->lines.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(source->lines.items[middle].start <= offset ? &low : &high) = middle;
    }
    return &source->lines.items[low];
}

size_t token_at(const struct source *source, size_t offset)
{
    size_t low = 0, high = source->tokens.count - 1;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(source->tokens.items[middle].end <= offset ? &low : &high) = middle;
    }
    return high;
}

const struct token *token(const struct source *source, size_t index)
{
    return &source->tokens.items[index < source->tokens.count ? index : source->tokens.count - 1];
}

bool token_is(const struct source *source, size_t index, const char *spelling)
{
    const struct token *found = token(source, index);
    size_t length = strlen(spelling);
    return found->end - found->start == length &&
           memcmp(source->text + found->start, spelling, length) == 0;
}

bool token_in(const struct source *source, size_t index, const char *spellings)
{
    const struct token *found = token(source, index);
    char word[64]; /* longer than any word that is asked for */
    size_t length = found->end - found->start;
    if (length >= sizeof word)
        return false;
    memcpy(word, source->text + found->start, length);
    word[length] = '\0';
    return is_one_of(word, spellings);
}

const char *token_text(const struct source *source, size_t index)
{
    const struct token *found = token(source, index);
    return copy_text(source->text + found->start, found->end - found->start);
}

const char *span_text(const struct source *source, struct span span)
{
    struct text text = {0};
    for (size_t index = span.first; index < span.end; index++) {
        const struct token *next = token(source, index);
        if (index > span.first && token(source, index - 1)->end != next->start)
            text_append(&text, " ", 1);
        text_append(&text, source->text + next->start, next->end - next->start);
    }
    return text_string(&text);
}

bool span_holds(const struct source *source, struct span span, size_t offset)
{
    return !span_is_empty(span) && token(source, span.first)->start <= offset &&
           offset < token(source, span.end - 1)->end;
}

/* Whether the tokens from `first` on are those of `wanted`. */
static bool spells(const struct source *source, size_t first, struct span wanted)
{
    for (size_t at = wanted.first; at < wanted.end; at++)
        if (!token_is(source, first + at - wanted.first, token_text(source, at)))
            return false;
    return true;
}

span_list spellings_of(const struct source *source, struct span wanted, struct span within,
                       bool may_be_member)
{
    span_list places = {0};
    if (token_is(source, wanted.first, "this") && token_is(source, wanted.first + 1, "->"))
        wanted.first += 2;
    for (size_t at = within.first; at < within.end; at++) {
        bool after_this =
            may_be_member && token_is(source, at - 1, "->") && token_is(source, at - 2, "this");
        if (spells(source, at, wanted) && (after_this || !token_in(source, at - 1, ". -> ::")))
            APPEND(places, (struct span){after_this ? at - 2 : at, at + wanted.end - wanted.first});
    }
    return places;
}

size_t closing_bracket(const struct source *source, size_t open)
{
    if (!token_in(source, open, "( [ {"))
        return 0;
    const char *closer = token_is(source, open, "(")   ? ")"
                         : token_is(source, open, "[") ? "]"
                                                       : "}";
    size_t depth = 0, pragmas = 0;
    for (size_t index = open; token(source, index)->kind != TOKEN_END; index++) {
        const struct token *next = token(source, index);
        pragmas += next->kind == TOKEN_PRAGMA;
        if (next->kind == TOKEN_PRAGMA_END && pragmas-- == 0)
            return 0;
        if (next->kind != TOKEN_PUNCTUATION || pragmas)
            continue;
        char byte = source->text[next->start];
        depth += byte == '(' || byte == '[' || byte == '{';
        if ((byte == ')' || byte == ']' || byte == '}') && --depth == 0)
            return token_is(source, index, closer) ? index : 0;
    }
    return 0;
}
