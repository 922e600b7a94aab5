/* GCC's preprocessed output as tokens, with the way back to the user's files and lines.
 *
 * Everything downstream names a place by its byte offset in this text, or by a token's index. */
#ifndef ROOTBALL_COMPILER_SYNTAX_SOURCE_H
#define ROOTBALL_COMPILER_SYNTAX_SOURCE_H

#include "compiler/support.h"

enum token_kind {
    TOKEN_END, /* the first and the last token, so that every real one has two neighbours */
    TOKEN_WORD,
    TOKEN_LITERAL,
    TOKEN_PUNCTUATION,
    TOKEN_PRAGMA,    /* "#pragma"; the line's tokens follow */
    TOKEN_PRAGMA_END /* empty, at the end of that line */
};

struct token {
    enum token_kind kind;
    size_t start, end;
};

/* The tokens from `first` up to, but without, `end`. */
struct span {
    size_t first, end;
};

typedef LIST(struct span) span_list;

struct source_file {
    const char *name;
    const char *literal; /* the name as line markers spell it, in quotes */
    bool is_system;
};

/* One line of the preprocessed text that holds tokens. */
struct source_line {
    size_t start;
    const struct source_file *file;
    unsigned number;
    const char *flags; /* what a marker needs to resume here: "", " 3" or " 3 4" */
};

struct source {
    char *text;
    size_t length;
    LIST(struct token) tokens;
    LIST(struct source_line) lines;
    const struct source_file *main_file;
    struct text messages; /* diagnostics, for the caller to print */
    struct map reported;
    unsigned errors;
};

/* `text` ends with a NUL, and is kept. `name` stands until the first line marker. */
struct source *read_source(char *text, size_t length, const char *name);

const struct source_line *line_at(const struct source *source, size_t offset);

/* The first token that ends after `offset`. */
size_t token_at(const struct source *source, size_t offset);

/* An index past the end gives the last token, a TOKEN_END. */
const struct token *token(const struct source *source, size_t index);
bool token_is(const struct source *source, size_t index, const char *spelling);
bool token_in(const struct source *source, size_t index, const char *spellings);
const char *token_text(const struct source *source, size_t index);

/* On one line, with the spacing of the source. */
const char *span_text(const struct source *source, struct span span);
bool span_holds(const struct source *source, struct span span, size_t offset);

static inline bool span_is_empty(struct span span)
{
    return span.first >= span.end;
}

static inline bool is_same_span(struct span one, struct span other)
{
    return one.first == other.first && one.end == other.end;
}

/* Where `within` spells `wanted`, and not as a member of something else. If it `may_be_member`, a
 * `this->` before either makes no difference. */
span_list spellings_of(const struct source *source, struct span wanted, struct span within,
                       bool may_be_member);

/* The bracket that closes the one at `open`, or 0 if there is none. */
size_t closing_bracket(const struct source *source, size_t open);

enum severity { SEVERITY_NOTE, SEVERITY_WARNING, SEVERITY_ERROR };

/* A diagnostic in GCC's format, with the user's line and a caret. Lines after the first in the
 * message, such as "\n  fix: ...", follow the caret. */
void report(struct source *source, enum severity severity, size_t offset, const char *message);

/* Reports an error at a token, and returns false. */
bool error_at(struct source *source, size_t index, const char *message);

#endif
