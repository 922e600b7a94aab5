/* Memory, text and lists for a program that lives for one compilation: nothing is freed singly,
 * and running out of memory ends it. */
#ifndef ROOTBALL_COMPILER_SUPPORT_H
#define ROOTBALL_COMPILER_SUPPORT_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Prints "rootball-cc: error: ..." and exits. */
_Noreturn void die(const char *pattern, ...) PRINTF_LIKE(1);

/* Zeroed memory that lasts until the process ends, or a test calls release_memory(). */
void *allocate(size_t size);
void release_memory(void);

char *copy_text(const char *text, size_t length);
char *format(const char *pattern, ...) PRINTF_LIKE(1);

/* `text` as a C string literal, whatever bytes it holds. */
char *quoted(const char *text);

/* Sixteen hexadecimal digits that depend on all of the bytes. */
char *digest(const char *bytes, size_t length);

bool equal(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* Whether `word` is one of the space-separated `words`. */
bool is_one_of(const char *word, const char *words);

struct text {
    char *data;
    size_t length, capacity;
};

void text_append(struct text *text, const char *data, size_t length);
void text_add(struct text *text, const char *pattern, ...) PRINTF_LIKE(2);
const char *text_string(const struct text *text);

/* False, with errno set, if the file cannot be read or written. "-" is stdin or stdout. */
bool read_file(const char *path, struct text *contents);
bool write_file(const char *path, const char *data, size_t length);

/* The side of a standby (driver/process.h). The first returns when it is to begin, or ends the
 * process if it is not needed. The second gives its status, and returns whether that arrived. */
void stand_by(void);
bool answer_as_standby(int status);

/* A zeroed list is empty. APPEND may move the items, so a list that grows is walked by index. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }
#define APPEND(list, ...)                                                                          \
    ((list).items = with_room((list).items, (list).count, &(list).capacity,                        \
                              sizeof(__typeof__(*(list).items))),                                  \
     (list).items[(list).count] = (__VA_ARGS__), (void)(list).count++)
#define EACH(item, list)                                                                           \
    for (__typeof__((list).items + 0)(item) = (list).items;                                        \
         (item) && (item) < (list).items + (list).count; (item)++)

void *with_room(void *items, size_t count, size_t *capacity, size_t size);

typedef LIST(const char *) string_list;

bool contains(const string_list *list, const char *string);
void add_once(string_list *list, const char *string);

/* From strings to pointers. A zeroed map is empty, and keys must outlive it. */
struct map {
    struct map_entry *entries;
};

void *map_get(const struct map *map, const char *key);
void map_put(struct map *map, const char *key, void *value);

/* For a map that serves as a set. False if the key was in it. */
bool set_add(struct map *set, const char *key);

#endif
