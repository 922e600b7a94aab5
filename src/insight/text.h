/* Numbers and names as people, JSON and DOT want them, and the files that settings name. */
#ifndef ROOTBALL_INSIGHT_TEXT_H
#define ROOTBALL_INSIGHT_TEXT_H

#include "base/text.h"

#include <stdio.h>

/* Adds a user's text so that it stays text between the double quotes of JSON or DOT. */
enum rbi_syntax { RBI_JSON, RBI_DOT };
void rbi_text_quote(rbi_text *text, enum rbi_syntax syntax, const char *raw);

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
