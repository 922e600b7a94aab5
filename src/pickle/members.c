#include "pickle/members.h"
#include "shape/trace.h"

#include "pickle/spans.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 64, LINE_SIZE = 128 };

struct rbi_member {
    char key[LINE_SIZE]; /* "flux array 8" */
    size_t offset;       /* the lowest seen, since one site can visit an array of pointers */
};

static const char *kind_name(const rootball_site_ *site)
{
    switch (rbi_site_kind(site)) {
    case ROOTBALL_KIND_STRING_:
        return "string";
    case ROOTBALL_KIND_ALIAS_:
        return "alias";
    case ROOTBALL_KIND_FLEXIBLE_:
        return "flexible";
    default:
        return "array";
    }
}

/* The last member outside brackets: "rows" in "c->rows[c->first + i]". */
static void member_name(const char *text, char name[NAME_SIZE])
{
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    (void)snprintf(name, NAME_SIZE, "-");
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '[') - (*at == ']');
        if (depth != 0 || !(*at == '.' || (*at == '>' && at > text && at[-1] == '-')))
            continue;
        const char *word = at + 1 + strspn(at + 1, " ");
        int length = (int)strspn(word, letters);
        if (length > 0)
            (void)snprintf(name, NAME_SIZE, "%.*s", length, word);
    }
}

static bool find_or_append(struct rbi_members *members, const rootball_site_ *site, size_t *index)
{
    char name[NAME_SIZE];
    member_name(site->text, name);
    struct rbi_member member = {.offset = SIZE_MAX};
    (void)snprintf(member.key, LINE_SIZE, "%s %s %zu", name, kind_name(site), site->size);

    for (*index = 0; *index < members->count; ++*index)
        if (strcmp(members->items[*index].key, member.key) == 0)
            return true;
    if (members->count == members->capacity) {
        struct rbi_member *items = rbi_enlarge(members->items, &members->capacity, sizeof *items);
        if (!items)
            return false;
        members->items = items;
    }
    members->items[members->count++] = member;
    return true;
}

bool rbi_members_learn(struct rbi_members *members, const rootball_site_ *site, size_t offset)
{
    size_t index;
    if (!find_or_append(members, site, &index))
        return false;
    struct rbi_member *member = &members->items[index];
    if (offset < member->offset)
        member->offset = offset;
    *rbi_members_cached(members, site) = (struct rbi_known_site){site, member->offset};
    return true;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct rbi_member *)a)->key, ((const struct rbi_member *)b)->key);
}

char *rbi_members_text(struct rbi_members *members)
{
    char *text = calloc(members->count + 1, LINE_SIZE);
    if (!text || members->count == 0)
        return text;
    qsort(members->items, members->count, sizeof *members->items, by_key);
    char *end = text;
    for (size_t i = 0; i < members->count; i++) {
        const struct rbi_member *member = &members->items[i];
        end += member->offset == SIZE_MAX
                   ? snprintf(end, LINE_SIZE, "%s -\n", member->key)
                   : snprintf(end, LINE_SIZE, "%s %zu\n", member->key, member->offset);
    }
    return text;
}

/* An image's text is not trusted to be printable, or to end. */
static const char *quote_line(const char *text, size_t size, char line[LINE_SIZE])
{
    size_t length = 0;
    for (; length < size && length < LINE_SIZE - 1 && text[length] != '\n'; length++)
        line[length] = (char)(text[length] >= ' ' && text[length] <= '~' ? text[length] : '?');
    line[length] = '\0';
    return length > 0 ? line : "nothing more";
}

rootball_status rbi_members_compare(struct rbi_members *members, const char *stored, size_t size)
{
    char *text = rbi_members_text(members);
    if (!text)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to check the image");
    size_t length = strlen(text);
    size_t same = 0;
    size_t line = 0;
    while (same < size && same < length && stored[same] == text[same])
        if (text[same++] == '\n')
            line = same;

    rootball_status status = ROOTBALL_OK;
    char theirs[LINE_SIZE];
    char ours[LINE_SIZE];
    if (same != size || same != length)
        status = rbi_fail(ROOTBALL_ERROR_IMAGE,
                          "the image was made with another type or shape\n"
                          "  by member, kind, element size and offset, the image has: %s\n"
                          "  but the shape visits: %s\n"
                          "  fix: unpickle with the type and shape that pickled it",
                          quote_line(stored + line, size - line, theirs),
                          quote_line(text + line, length - line, ours));
    free(text);
    return status;
}

void rbi_members_free(struct rbi_members *members)
{
    free(members->items);
}
