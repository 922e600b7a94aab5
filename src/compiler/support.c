/* An arena, and the text, lists and maps that grow in it. */
#include "compiler/support.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define uthash_malloc(size) allocate(size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

struct allocation {
    struct allocation *next;
    max_align_t data[];
};

static struct allocation *allocations;

void die(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    fputs("rootball-cc: error: ", stderr);
    vfprintf(stderr, pattern, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate(size_t size)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation)
        die("out of memory");
    allocation->next = allocations;
    allocations = allocation;
    return allocation->data;
}

void release_memory(void)
{
    while (allocations) {
        struct allocation *next = allocations->next;
        free(allocations);
        allocations = next;
    }
}

void *with_room(void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 4;
    void *grown = allocate(*capacity * size);
    return count ? memcpy(grown, items, count * size) : grown;
}

char *copy_text(const char *text, size_t length)
{
    return memcpy(allocate(length + 1), text, length);
}

static char *format_list(const char *pattern, va_list arguments)
{
    char *formatted;
    int length = vasprintf(&formatted, pattern, arguments);
    if (length < 0)
        die("out of memory");
    char *kept = copy_text(formatted, (size_t)length);
    free(formatted);
    return kept;
}

char *format(const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    char *formatted = format_list(pattern, arguments);
    va_end(arguments);
    return formatted;
}

char *quoted(const char *text)
{
    struct text literal = {0};
    text_append(&literal, "\"", 1);
    for (const char *at = text; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        /* A question mark could begin a trigraph. */
        if (byte < ' ' || byte > '~' || strchr("\"\\?", byte))
            text_add(&literal, "\\%03o", byte);
        else
            text_append(&literal, at, 1);
    }
    text_append(&literal, "\"", 1);
    return literal.data;
}

char *digest(const char *bytes, size_t length)
{
    unsigned long long hash = 0xcbf29ce484222325; /* FNV-1a */
    for (size_t at = 0; at < length; at++)
        hash = (hash ^ (unsigned char)bytes[at]) * 0x100000001b3;
    return format("%016llx", hash);
}

bool equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && equal(text + length - tail, suffix);
}

bool is_one_of(const char *word, const char *words)
{
    size_t length = strlen(word);
    while (*words) {
        size_t candidate = strcspn(words, " ");
        if (candidate == length && memcmp(word, words, length) == 0)
            return true;
        words += candidate + (words[candidate] == ' ');
    }
    return false;
}

void text_append(struct text *text, const char *data, size_t length)
{
    if (text->length + length >= text->capacity) {
        text->capacity = 2 * (text->length + length) + 1;
        text->data = memcpy(allocate(text->capacity), text_string(text), text->length);
    }
    memcpy(text->data + text->length, data, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_add(struct text *text, const char *pattern, ...)
{
    va_list arguments;
    va_start(arguments, pattern);
    const char *formatted = format_list(pattern, arguments);
    va_end(arguments);
    text_append(text, formatted, strlen(formatted));
}

const char *text_string(const struct text *text)
{
    return text->data ? text->data : "";
}

bool read_file(const char *path, struct text *contents)
{
    FILE *file = equal(path, "-") ? stdin : fopen(path, "rb");
    if (!file)
        return false;
    char chunk[1 << 16];
    text_append(contents, "", 0);
    while (!feof(file) && !ferror(file))
        text_append(contents, chunk, fread(chunk, 1, sizeof chunk, file));
    bool complete = !ferror(file);
    int cause = errno;
    if (file != stdin)
        fclose(file);
    errno = cause;
    return complete;
}

bool write_file(const char *path, const char *data, size_t length)
{
    FILE *file = equal(path, "-") ? stdout : fopen(path, "wb");
    if (!file)
        return false;
    bool complete = fwrite(data, 1, length, file) == length;
    return (file == stdout ? fflush(file) : fclose(file)) == 0 && complete;
}

bool contains(const string_list *list, const char *string)
{
    EACH (item, *list)
        if (equal(*item, string))
            return true;
    return false;
}

void add_once(string_list *list, const char *string)
{
    if (!contains(list, string))
        APPEND(*list, string);
}

struct map_entry {
    void *value;
    UT_hash_handle hh;
};

void *map_get(const struct map *map, const char *key)
{
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, (unsigned)strlen(key), entry);
    return entry ? entry->value : NULL;
}

void map_put(struct map *map, const char *key, void *value)
{
    struct map_entry *entry;
    HASH_FIND(hh, map->entries, key, (unsigned)strlen(key), entry);
    if (!entry) {
        entry = allocate(sizeof *entry);
        HASH_ADD_KEYPTR(hh, map->entries, key, (unsigned)strlen(key), entry);
    }
    entry->value = value;
}

bool set_add(struct map *set, const char *key)
{
    if (map_get(set, key))
        return false;
    map_put(set, key, set);
    return true;
}

void stand_by(void)
{
    unsigned char byte;
    if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1)) != 1)
        _exit(EXIT_SUCCESS);
}

bool answer_as_standby(int status)
{
    const unsigned char byte = (unsigned char)status;
    fflush(NULL);
    return write(STDIN_FILENO, &byte, 1) == 1;
}
