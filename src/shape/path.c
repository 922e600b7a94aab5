/* Spells a chain of edges as the program would: the root as it was written, then for each edge the
 * element of its parent, and the member, which is cut from the text that the shape visited. */
#include "base/text.h"
#include "rootball_acc.h"
#include "shape/trace.h"
#include "shape/visit.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { HEAD_EDGES = 6, TAIL_EDGES = 10 };

/* Whether a subscript or arrow can follow the expression as it stands. */
static bool is_postfix(const char *expression)
{
    int depth = 0;
    for (const char *c = expression; *c; c++) {
        depth += (*c == '[' || *c == '(') - (*c == ']' || *c == ')');
        if (c[0] == '-' && c[1] == '>')
            c++;
        else if (!depth && !isalnum((unsigned char)*c) && !strchr("_.:])", *c) && !(*c & 0x80))
            return false;
    }
    return true;
}

static bool is_address_of(const struct rbi_edge *edge)
{
    return !edge->parent && edge->count == 1 && edge->site->text[0] == '&' &&
           is_postfix(edge->site->text + 1);
}

/* Whether the edge's path is the object itself, not a pointer to it. */
static bool is_object(const struct rbi_edge *edge)
{
    if (!edge->parent)
        return (edge->site->kind & ROOTBALL_FLAG_SINGLE_) || is_address_of(edge);
    return (edge->site->kind & ROOTBALL_ACC_FLAG_REFERENCE) ||
           (rbi_site_kind(edge->site) == ROOTBALL_KIND_MEMBER_ && edge->count == 1);
}

static void add_root(struct rbi_message *text, const struct rbi_edge *root)
{
    const char *expression = root->site->text + is_address_of(root);
    bool bare = is_postfix(expression);
    rbi_say(text, "%s%s%s", bare ? "" : "(", expression, bare ? "" : ")");
}

static ptrdiff_t index_of(const struct rbi_edge *edge, uintptr_t host)
{
    ptrdiff_t size = (ptrdiff_t)RBI_MAX(edge->site->size, 1),
              offset = (ptrdiff_t)(host - edge->pointer);
    return offset / size - (offset % size < 0);
}

static const char *after_operator(const char *text)
{
    return text + (text[0] == '.' ? 1 : text[0] == '-' && text[1] == '>' ? 2 : 0);
}

/* "inner.p" of "c->inner.p" in the object, and "p" of "c->kids[i].p" in the table c->kids. */
static const char *member_of(const struct rbi_edge *edge)
{
    const char *text = edge->site->text;
    if (edge->in_object) {
        const char *arrow = strstr(text, "->"), *dot = strchr(text, '.');
        const char *first = arrow && (!dot || arrow < dot) ? arrow : dot;
        /* A plain name is not the object's parameter, which would be followed by something. */
        return first ? after_operator(first) : strpbrk(text, "*[") ? "" : text;
    }
    const char *table = edge->parent->site->text, *bracket = strrchr(text, ']');
    size_t length = strlen(table);
    if (!strncmp(text, table, length) && text[length] == '-')
        return after_operator(text + length);
    return bracket ? after_operator(bracket + 1) : "";
}

/* The shape's own loop variable means nothing to the reader, so the visit's number replaces it. */
static void add_member(struct rbi_message *text, const struct rbi_edge *edge, const char *member)
{
    size_t length = strlen(member);
    if (length && member[length - 1] == ')' && !strchr(member, '('))
        length--;
    const char *open = strchr(member, '['), *close = strrchr(member, ']');
    if (!edge->in_object || !open || !close || strchr(open + 1, '[') ||
        open + 1 + strspn(open + 1, "0123456789") == close) {
        rbi_say(text, "%.*s", (int)length, member);
        return;
    }
    rbi_say(text, "%.*s", (int)(open - member), member);
    rbi_say(text, "[%td]", (ptrdiff_t)edge->ordinal);
    rbi_say(text, "%.*s", (int)(length - (size_t)(close + 1 - member)), close + 1);
}

static void add_edge(struct rbi_message *text, const struct rbi_edge *edge)
{
    const struct rbi_edge *parent = edge->parent;
    const char *member = member_of(edge);
    bool lone = *member && parent->count == 1 && parent->first == 0 &&
                rbi_site_kind(parent->site) != ROOTBALL_KIND_FLEXIBLE_;
    if (!is_object(parent) && !lone)
        rbi_say(text, "[%td]", index_of(parent, edge->object));
    if (*member)
        rbi_say(text, "%s", lone && !is_object(parent) ? "->" : ".");
    add_member(text, edge, member);
}

static void spell(struct rbi_message *text, const struct rbi_edge *edge)
{
    const struct rbi_edge *tail[TAIL_EDGES], *head[HEAD_EDGES];
    size_t tail_count = 0, rest = 0;
    for (; edge->parent; edge = edge->parent) {
        if (tail_count < TAIL_EDGES)
            tail[tail_count++] = edge;
        else
            head[rest++ % HEAD_EDGES] = edge;
    }
    add_root(text, edge);
    for (size_t i = 0; i < RBI_MIN(rest, HEAD_EDGES); i++)
        add_edge(text, head[(rest - 1 - i) % HEAD_EDGES]);
    if (rest > HEAD_EDGES)
        rbi_say(text, "...(%zu more)...", rest - HEAD_EDGES);
    while (tail_count)
        add_edge(text, tail[--tail_count]);
}

void rbi_edge_path(const struct rbi_edge *edge, char path[RBI_PATH_MAX])
{
    struct rbi_message text = {0};
    spell(&text, edge);
    (void)snprintf(path, RBI_PATH_MAX, "%.*s", RBI_PATH_MAX - 1, text.text);
}

void rbi_element_path(const struct rbi_edge *edge, uintptr_t host, char path[RBI_PATH_MAX])
{
    struct rbi_message text = {0};
    spell(&text, edge);
    if (!is_object(edge) || index_of(edge, host))
        rbi_say(&text, "[%td]", index_of(edge, host));
    (void)snprintf(path, RBI_PATH_MAX, "%.*s", RBI_PATH_MAX - 1, text.text);
}
