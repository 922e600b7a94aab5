/* Growing text, and the files that settings name. */
#ifndef ROOTBALL_INSIGHT_TEXT_H
#define ROOTBALL_INSIGHT_TEXT_H

#include "base/memory.h"

#include <stdio.h>

/* Starts zeroed. What does not fit in memory is left out. */
typedef RBI_VECTOR(char) rbi_text;

void rbi_text_add(rbi_text *text, const char *format, ...) RBI_PRINTF(2);

/* Adds a user's text so that it stays text between the double quotes of JSON or DOT. */
enum rbi_syntax { RBI_JSON, RBI_DOT };
void rbi_text_quote(rbi_text *text, enum rbi_syntax syntax, const char *raw);

static inline const char *rbi_text_string(const rbi_text *text)
{
    return text->count ? text->items : "";
}

struct rbi_words {
    char text[32];
};

/* "1,200,001" and "75.2 MB". */
struct rbi_words rbi_count_words(uint64_t count);
struct rbi_words rbi_size_words(uint64_t bytes);

static inline const char *rbi_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

/* Opens a setting's file for writing, as NAME.RANK.EXTENSION under MPI. Warns if it cannot. */
FILE *rbi_open_output(const char *setting, const char *path);

/* Closes it, and warns if anything was lost. */
void rbi_close_output(const char *setting, FILE *file);

#endif
