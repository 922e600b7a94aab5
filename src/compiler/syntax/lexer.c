/* The lexer. Preprocessed text has no macros or continuation lines left, so it only tells words,
 * literals and punctuation apart, and follows the line markers. */
#include "compiler/syntax/source.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct lexer {
    struct source *source;
    const char *at, *end;
    struct source_line line;
    bool line_is_listed, in_pragma;
    struct map files;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte == '\\' ||
           (unsigned char)byte >= 0x80;
}

static const char *line_end(const struct lexer *lexer, const char *at)
{
    const char *newline = memchr(at, '\n', (size_t)(lexer->end - at));
    return newline ? newline : lexer->end;
}

static const char *skip_quoted(const struct lexer *lexer, const char *at)
{
    char quote = *at++;
    while (at < lexer->end && *at != quote && *at != '\n')
        at += *at == '\\' && at + 1 < lexer->end && at[1] != '\n' ? 2 : 1;
    return at < lexer->end && *at == quote ? at + 1 : at;
}

static const char *skip_raw_string(const struct lexer *lexer, const char *quote)
{
    size_t length = strcspn(quote + 1, "( \n");
    if (quote[1 + length] != '(')
        return skip_quoted(lexer, quote);
    const char *close = format(")%.*s\"", (int)length, quote + 1);
    const char *found = memmem(quote + 1, (size_t)(lexer->end - quote - 1), close, length + 2);
    return found ? found + length + 2 : skip_quoted(lexer, quote);
}

static const char *skip_number(const char *at)
{
    while (is_word_byte(*at) || *at == '.' || (*at == '\'' && is_word_byte(at[1])) ||
           ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])))
        at++;
    return at;
}

/* ">>" stays two tokens, as it may close two templates. */
static size_t punctuation_length(const char *at)
{
    if (starts_with(at, "..."))
        return 3;
    if (at[1] == '=' && *at && strchr("+-*/%&|^=!<>", *at))
        return 2;
    return (at[1] == *at && *at && strchr("+-&|:<", *at)) || (*at == '-' && at[1] == '>') ? 2 : 1;
}

static void add_token(struct lexer *lexer, enum token_kind kind, const char *end)
{
    struct source *source = lexer->source;
    if (!lexer->line_is_listed)
        APPEND(source->lines, lexer->line);
    lexer->line_is_listed = true;
    APPEND(source->tokens,
           (struct token){kind, (size_t)(lexer->at - source->text), (size_t)(end - source->text)});
}

static void start_line(struct lexer *lexer, const char *start)
{
    lexer->line.start = (size_t)(start - lexer->source->text);
    lexer->line.number++;
    lexer->line_is_listed = false;
}

/* Moves over a token or comment that may hold newlines. */
static void advance_to(struct lexer *lexer, const char *end)
{
    for (; lexer->at < end; lexer->at++)
        if (*lexer->at == '\n')
            start_line(lexer, lexer->at + 1);
}

static void read_token(struct lexer *lexer)
{
    const char *at = lexer->at, *end = at;
    enum token_kind kind = TOKEN_LITERAL;
    if (isdigit((unsigned char)*at) || (*at == '.' && isdigit((unsigned char)at[1]))) {
        end = skip_number(at + 1);
    } else if (is_word_byte(*at)) {
        while (is_word_byte(*end))
            end++;
        if (*end == '"' && is_one_of(copy_text(at, (size_t)(end - at)), "R LR uR UR u8R"))
            end = skip_raw_string(lexer, end);
        else
            kind = TOKEN_WORD;
    } else if (*at == '"' || *at == '\'') {
        end = skip_quoted(lexer, at);
    } else {
        kind = TOKEN_PUNCTUATION;
        end += punctuation_length(at);
    }
    add_token(lexer, kind, end);
    advance_to(lexer, end);
}

static const char *unquoted(const char *literal)
{
    struct text name = {0};
    for (const char *at = literal + 1; at[0] && at[1]; at++) {
        bool escaped = *at == '\\';
        at += escaped;
        text_append(&name, escaped && *at == 'n' ? "\n" : at, 1);
    }
    return text_string(&name);
}

/* A user's file is marked as a system header wherever a system macro expands, so the marker that
 * first names a file is the one that counts. */
static const struct source_file *find_file(struct lexer *lexer, const char *literal, bool is_system)
{
    struct source_file *file = map_get(&lexer->files, literal);
    if (!file) {
        file = allocate(sizeof *file);
        *file = (struct source_file){unquoted(literal), literal, is_system};
        map_put(&lexer->files, literal, file);
    }
    return file;
}

static void read_marker(struct lexer *lexer, const char *digits)
{
    char *after;
    lexer->line.number = (unsigned)strtoul(digits, &after, 10) - 1;
    after += strspn(after, " ");
    if (*after != '"')
        return;
    const char *flags = skip_quoted(lexer, after);
    size_t length = (size_t)(line_end(lexer, flags) - flags);
    bool is_system = memchr(flags, '3', length) != NULL;
    lexer->line.flags = !is_system ? "" : memchr(flags, '4', length) ? " 3 4" : " 3";
    lexer->line.file = find_file(lexer, copy_text(after, (size_t)(flags - after)), is_system);
    if (lexer->line.start == 0)
        lexer->source->main_file = lexer->line.file;
}

static void read_hash_line(struct lexer *lexer)
{
    const char *word = lexer->at + 1 + strspn(lexer->at + 1, " \t");
    if (starts_with(word, "pragma")) {
        add_token(lexer, TOKEN_PRAGMA, word + strlen("pragma"));
        lexer->at = word + strlen("pragma");
        lexer->in_pragma = true;
        return;
    }
    if (isdigit((unsigned char)*word))
        read_marker(lexer, word);
    lexer->at = line_end(lexer, lexer->at);
}

static void end_pragma(struct lexer *lexer)
{
    if (lexer->in_pragma)
        add_token(lexer, TOKEN_PRAGMA_END, lexer->at);
    lexer->in_pragma = false;
}

static void step(struct lexer *lexer)
{
    const char *at = lexer->at;
    if (*at == '\n') {
        end_pragma(lexer);
        start_line(lexer, ++lexer->at);
    } else if (isspace((unsigned char)*at)) {
        lexer->at++;
    } else if (*at == '#' && !lexer->line_is_listed && !lexer->in_pragma) {
        read_hash_line(lexer);
    } else if (*at == '/' && at[1] == '/') {
        lexer->at = line_end(lexer, at);
    } else if (*at == '/' && at[1] == '*') {
        const char *close = memmem(at + 2, (size_t)(lexer->end - at - 2), "*/", 2);
        advance_to(lexer, close ? close + 2 : lexer->end);
    } else {
        read_token(lexer);
    }
}

static struct source *tokenize(char *text, size_t length, const char *name)
{
    struct source *source = allocate(sizeof *source);
    source->text = text;
    source->length = length;
    struct source_file *file = allocate(sizeof *file);
    *file = (struct source_file){name, quoted(name), false};
    source->main_file = file;

    struct lexer lexer = {.source = source, .at = text, .end = text + length};
    lexer.line = (struct source_line){0, file, 1, ""};
    add_token(&lexer, TOKEN_END, text);
    lexer.line_is_listed = false;
    while (lexer.at < lexer.end)
        step(&lexer);
    end_pragma(&lexer);
    add_token(&lexer, TOKEN_END, lexer.end);
    return source;
}

static void append_utf8(struct text *out, unsigned long code)
{
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text_add(out, "%c", (int)(leads[more] | code >> (6 * more)));
    while (more-- > 0)
        text_add(out, "%c", (int)(0x80 | (code >> (6 * more) & 0x3F)));
}

/* gcc -E spells a Greek letter in a name as \U000003c1, where libclang and the user have UTF-8. */
static struct text with_utf8_names(const struct source *source)
{
    enum { DIGITS = 8 };
    struct text out = {0};
    const char *copied = source->text;
    for (const char *at = copied; (at = strstr(at, "\\U")); at++) {
        if (token(source, token_at(source, (size_t)(at - source->text)))->kind != TOKEN_WORD ||
            token(source, token_at(source, (size_t)(at - source->text)))->start >
                (size_t)(at - source->text) ||
            !starts_with(at, "\\U000") || strspn(at + 2, "0123456789abcdefABCDEF") < DIGITS)
            continue;
        text_append(&out, copied, (size_t)(at - copied));
        append_utf8(&out, strtoul(copy_text(at + 2, DIGITS), NULL, 16));
        copied = at + 2 + DIGITS;
    }
    if (out.length)
        text_append(&out, copied, source->length - (size_t)(copied - source->text));
    return out;
}

struct source *read_source(char *text, size_t length, const char *name)
{
    struct source *source = tokenize(text, length, name);
    struct text respelled = with_utf8_names(source);
    return respelled.length ? tokenize(respelled.data, respelled.length, name) : source;
}
