/* printf that appends. */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void rbi_say(struct rbi_message *message, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message->text + message->length, sizeof message->text - message->length, format,
                    arguments);
    va_end(arguments);
    message->length += strlen(message->text + message->length);
}

void rbi_text_add(rbi_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length < 0 || !RBI_RESERVE(*text, (size_t)length + 1))
        return;
    va_start(arguments, format);
    (void)vsnprintf(text->items + text->count, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->count += (size_t)length;
}
