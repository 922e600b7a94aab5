/* Text that is built piece by piece, without malloc. Both kinds start zeroed, and leave out what
 * they have no room for. */
#ifndef ROOTBALL_BASE_TEXT_H
#define ROOTBALL_BASE_TEXT_H

#include "base/vector.h"

/* For a message, which may be built in a signal handler or with no memory left. */
struct rbi_message {
    size_t length;
    char text[4096];
};

RBI_SHARED void rbi_say(struct rbi_message *message, const char *format, ...) RBI_PRINTF(2);

/* For a file or a table, of any length. End with RBI_RELEASE. */
typedef RBI_VECTOR(char) rbi_text;

void rbi_text_add(rbi_text *text, const char *format, ...) RBI_PRINTF(2);

static inline const char *rbi_text_string(const rbi_text *text)
{
    return text->count ? text->items : "";
}

#endif
