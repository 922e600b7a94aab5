/* <string.h>, and the checked forms that _FORTIFY_SOURCE turns it into. */
#include "kernel/libc/gpu.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

void *mempcpy(void *restrict to, const void *restrict from, size_t size)
{
    return (char *)memcpy(to, from, size) + size;
}

void bzero(void *to, size_t size)
{
    memset(to, 0, size);
}

enum comparison { BYTES, TEXT, CASELESS };

static int compare(const void *first, const void *second, size_t size, enum comparison kind)
{
    const unsigned char *a = first, *b = second;
    for (size_t i = 0; i < size; i++) {
        int difference = kind == CASELESS ? (tolower)(a[i]) - (tolower)(b[i]) : a[i] - b[i];
        if (difference || (kind != BYTES && !a[i]))
            return difference;
    }
    return 0;
}

int memcmp(const void *a, const void *b, size_t size)
{
    return compare(a, b, size, BYTES);
}
int bcmp(const void *a, const void *b, size_t size)
{
    return compare(a, b, size, BYTES);
}
int strcmp(const char *a, const char *b)
{
    return compare(a, b, SIZE_MAX, TEXT);
}
int strncmp(const char *a, const char *b, size_t size)
{
    return compare(a, b, size, TEXT);
}
int strcasecmp(const char *a, const char *b)
{
    return compare(a, b, SIZE_MAX, CASELESS);
}
int strncasecmp(const char *a, const char *b, size_t size)
{
    return compare(a, b, size, CASELESS);
}

size_t strnlen(const char *text, size_t limit)
{
    size_t length = 0;
    while (length < limit && text[length])
        length++;
    return length;
}

size_t strlen(const char *text)
{
    return strnlen(text, SIZE_MAX);
}

void *memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size--; at++)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}

void *memrchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size--;)
        if (at[size] == (unsigned char)byte)
            return (void *)(at + size);
    return NULL;
}

char *strchr(const char *text, int character)
{
    for (; *text != (char)character; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

char *strrchr(const char *text, int character)
{
    return memrchr(text, character, strlen(text) + 1);
}

char *strstr(const char *text, const char *part)
{
    for (size_t length = strlen(part); strncmp(text, part, length) != 0; text++)
        if (!*text)
            return NULL;
    return (char *)text;
}

static size_t span(const char *text, const char *set, bool inside)
{
    size_t length = 0;
    while (text[length] && (strchr(set, text[length]) != NULL) == inside)
        length++;
    return length;
}

size_t strspn(const char *text, const char *set)
{
    return span(text, set, true);
}
size_t strcspn(const char *text, const char *set)
{
    return span(text, set, false);
}

char *strpbrk(const char *text, const char *set)
{
    text += strcspn(text, set);
    return *text ? (char *)text : NULL;
}

char *strtok_r(char *restrict text, const char *restrict separators, char **restrict rest)
{
    char *token = text ? text : *rest;
    token += strspn(token, separators);
    *rest = token + strcspn(token, separators);
    if (**rest)
        *(*rest)++ = 0;
    return *token ? token : NULL;
}

/* Copies at most `limit` characters, ends the copy, and returns its end. */
static char *put(char *to, const char *from, size_t limit)
{
    char *end = mempcpy(to, from, strnlen(from, limit));
    *end = 0;
    return end;
}

char *stpcpy(char *restrict to, const char *restrict from)
{
    return put(to, from, SIZE_MAX);
}

char *strcpy(char *restrict to, const char *restrict from)
{
    put(to, from, SIZE_MAX);
    return to;
}

char *strncat(char *restrict to, const char *restrict from, size_t limit)
{
    put(to + strlen(to), from, limit);
    return to;
}

char *strcat(char *restrict to, const char *restrict from)
{
    return strncat(to, from, SIZE_MAX);
}

char *stpncpy(char *restrict to, const char *restrict from, size_t size)
{
    size_t length = strnlen(from, size);
    return memset(mempcpy(to, from, length), 0, size - length);
}

char *strncpy(char *restrict to, const char *restrict from, size_t size)
{
    stpncpy(to, from, size);
    return to;
}

char *strndup(const char *text, size_t limit)
{
    char *copy = malloc(strnlen(text, limit) + 1);
    if (copy)
        put(copy, text, limit);
    return copy;
}

char *strdup(const char *text)
{
    return strndup(text, SIZE_MAX);
}

#define LIST(...) __VA_ARGS__
#define CHECKED(result, name, parameters, arguments, needed)                                       \
    result __##name##_chk(LIST parameters, size_t room)                                            \
    {                                                                                              \
        if (room != SIZE_MAX && (needed) > room)                                                   \
            rootball_device_stop("buffer overflow detected in " #name);                            \
        return name arguments;                                                                     \
    }
/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.strcpy): this is the check */
CHECKED(void *, memcpy, (void *to, const void *from, size_t size), (to, from, size), size)
CHECKED(void *, mempcpy, (void *to, const void *from, size_t size), (to, from, size), size)
CHECKED(void *, memmove, (void *to, const void *from, size_t size), (to, from, size), size)
CHECKED(void *, memset, (void *to, int byte, size_t size), (to, byte, size), size)
CHECKED(char *, strncpy, (char *to, const char *from, size_t size), (to, from, size), size)
CHECKED(char *, stpncpy, (char *to, const char *from, size_t size), (to, from, size), size)
CHECKED(char *, strcpy, (char *to, const char *from), (to, from), strlen(from) + 1)
CHECKED(char *, stpcpy, (char *to, const char *from), (to, from), strlen(from) + 1)
CHECKED(char *, strcat, (char *to, const char *from), (to, from), strlen(to) + strlen(from) + 1)
CHECKED(char *, strncat, (char *to, const char *from, size_t limit), (to, from, limit),
        strlen(to) + strnlen(from, limit) + 1)
/* NOLINTEND(clang-analyzer-security.insecureAPI.strcpy) */
