/* Names as the program writes them. A fix is typed at some line, so its names must be those that
 * are known there, which need not be those of the directive that entered the data. */
#include "check/paths.h"
#include "check/places.h"

#include <ctype.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (letter & 0x80);
}

const char *rbi_find_word(const char *source, const char *word)
{
    for (const char *at = source; *word && (at = strstr(at, word)); at++)
        if ((at == source || !is_in_word(at[-1])) && !is_in_word(at[strlen(word)]))
            return at;
    return NULL;
}

void rbi_spell_symbol(const char *symbol, char name[RBI_PATH_MAX])
{
    char *(*demangle)(const char *, char *, size_t *, int *) = NULL;
    int status;
    if (strncmp(symbol, "_Z", 2) == 0)
        *(void **)&demangle = dlsym(RTLD_DEFAULT, "__cxa_demangle");
    /* A compiler numbers a function's static variables, as in table.3. */
    (void)snprintf(name, RBI_PATH_MAX, "%.*s", (int)strcspn(symbol, "."), symbol);
    char *plain = demangle ? demangle(name, NULL, NULL, &status) : NULL;
    const char *scope = plain ? strrchr(plain, ')') : NULL; /* a function, or no namespace */
    if (plain)
        (void)snprintf(name, RBI_PATH_MAX, "%s", scope && scope[1] == ':' ? scope + 3 : plain);
    free(plain);
}

/* Where the chain of names that ends at `member` starts, as in grid->cells.flux; NULL if it has
 * subscripts or calls. */
static const char *start_of_chain(const char *source, const char *member)
{
    const char *start = member;
    for (;;) {
        const size_t length = start > source && start[-1] == '.'                           ? 1
                              : start > source + 1 && start[-1] == '>' && start[-2] == '-' ? 2
                                                                                           : 0;
        if (!length)
            return start;
        start -= length;
        if (start == source || !is_in_word(start[-1]))
            return NULL;
        while (start > source && is_in_word(start[-1]))
            start--;
    }
}

static bool has_root_of(const char *source, const char *path, char root[RBI_PATH_MAX])
{
    (void)snprintf(root, RBI_PATH_MAX, "%.*s", (int)strcspn(path, ".-["), path);
    return source && rbi_find_word(source, root);
}

char *rbi_source_for_fix(const char *path, const void *return_address)
{
    char root[RBI_PATH_MAX], *source = rbi_source_of(return_address);
    const struct rbi_place callers = rbi_callers_of(return_address);
    if (!has_root_of(source, path, root) && callers.is_library &&
        (strcmp(root, "this") != 0 || !rbi_place_of(return_address).is_own)) {
        free(source);
        source = callers.last.file ? rbi_source_at(&callers.last, return_address) : NULL;
    }
    char *comment = source ? strstr(source, "//") : NULL;
    if (comment)
        *comment = '\0';
    return source;
}

bool rbi_respell(const char *path, const char *source, char spelled[RBI_PATH_MAX])
{
    char root[RBI_PATH_MAX], member[RBI_PATH_MAX];
    const char *subscripts = rbi_last_member(path, member);
    const bool has_root = has_root_of(source, path, root);
    (void)snprintf(spelled, RBI_PATH_MAX, "%s", path);
    if (!source)
        return false;
    const char *found = rbi_find_word(source, member);
    const char *start = found ? start_of_chain(source, found) : NULL;
    if (start && (!has_root || rbi_find_word(start, root) == start))
        (void)snprintf(spelled, RBI_PATH_MAX, "%.*s%s", (int)(found + strlen(member) - start),
                       start, subscripts);
    return has_root || start;
}
