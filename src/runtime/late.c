/* Members whose use shows only at run time.
 *
 * A member can reach a kernel by ways that no analysis sees: through a file with no directive, or a
 * function pointer. Its data is then absent when a directive expects it. Before that ends the
 * program, the structures on the device are searched for the member that leads there. It is
 * followed from then on, and what it brings is added to them. */
#include "engine/audit.h"
#include "runtime/clauses.h"
#include "runtime/openacc/queues.h"
#include "runtime/units.h"

#include <string.h>

enum { MOST_MEMBERS = 8 }; /* left behind, on the way to one block */

struct search {
    struct rbi_acc_thread *thread;
    rootball_device *device;
    uintptr_t host;
    bool found;
    bool moved; /* the device's copy of one of the members is not the host's */
    struct rbi_request root;
    char path[RBI_PATH_MAX];
    const rootball_site_ *left_behind[MOST_MEMBERS];
    size_t count;
};

static bool is_deep(const struct rbi_request *request)
{
    return request->shape && (request->flags & (RBI_PROPERTIES | RBI_SHALLOW)) == RBI_PROPERTIES;
}

static struct rbi_request root_of(const struct search *search, const struct rbi_entry *entry)
{
    struct rbi_request root = entry->request;
    root.flags &= RBI_PROPERTIES | RBI_ROWS_BY_HAND | RBI_ROWS_SWAPPED | RBI_READ_ONLY;
    root.scope = search->thread;
    return root;
}

static bool take_depth(const struct rbi_entry *entry, void *deep)
{
    *(bool *)deep = is_deep(&entry->request);
    return false;
}

/* Such a block has a search of its own. */
static bool is_entry(const struct search *search, const struct rbi_edge *edge)
{
    bool deep = false;
    if (edge->shape && edge->size)
        rbi_list_entries(search->device, (const void *)edge->pointer, 1, take_depth, &deep);
    return deep;
}

static enum rbi_step examine(struct rbi_edge *edge, void *context)
{
    struct search *search = context;
    const unsigned kind = rbi_site_kind(edge->site);
    if (!edge->parent || kind == ROOTBALL_KIND_MEMBER_)
        return RBI_DESCEND;
    if (search->host - edge->start >= edge->size)
        return kind != ROOTBALL_KIND_FLEXIBLE_ && is_entry(search, edge) ? RBI_SKIP : RBI_DESCEND;
    search->found = true;
    rbi_edge_path(edge, search->path);
    for (const struct rbi_edge *step = edge; step; step = step->parent)
        if (rbi_site_kind(step->site) == ROOTBALL_KIND_KEEP_ && search->count < MOST_MEMBERS &&
            (!search->count || search->left_behind[search->count - 1] != step->site))
            search->left_behind[search->count++] = step->site;
    return RBI_STOP;
}

static bool search_entry(const struct rbi_entry *entry, void *context)
{
    struct search *search = context;
    if (!is_deep(&entry->request))
        return true;
    search->root = root_of(search, entry);
    rbi_trace(&search->root, RBI_TRACE_KEPT, examine, search);
    return !search->found;
}

/* If a kernel has reordered the structs, their data would be attached to the wrong ones. */
static void note_if_moved(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                          void *context)
{
    struct search *search = context;
    for (size_t i = 0; i < search->count; i++)
        search->moved |= edge->site == search->left_behind[i] && state != RBI_POINTER_NONE &&
                         on_device != edge->pointer;
}

/* A site's text is "o->flux", perhaps with more after it. Excluded members do not answer. */
static bool start_following(const struct search *search)
{
    bool any = false;
    for (size_t i = 0; i < search->count; i++) {
        const char *arrow = strstr(search->left_behind[i]->text, "->");
        any |= arrow && rbi_acc_use_members_named(arrow + 2, strcspn(arrow + 2, "[."));
    }
    return any;
}

static bool extend_entry(const struct rbi_entry *entry, void *context)
{
    const struct search *search = context;
    struct rbi_request root = root_of(search, entry);
    root.flags |= RBI_LINKS_ONLY | RBI_CHANGES_ONLY;
    if (is_deep(&entry->request))
        rbi_acc_require(rbi_update(search->device, &root, RBI_TO_DEVICE), &root.origin);
    return true;
}

static void explain(const struct search *search, const char *text)
{
    const struct rbi_origin *entered = &search->root.origin;
    const bool is_excluded = search->count && !search->moved;
    rbi_fail(ROOTBALL_ERROR_ABSENT,
             "%s is not present on %s\n  it lies behind %s, which %s %s was entered at %s:%d\n"
             "  fix: %s",
             text, rootball_device_name(search->device), search->path,
             is_excluded ? "was left behind when" : "has changed since", entered->text,
             entered->file ? entered->file : "?", entered->line,
             search->count ? "declare that member with shape, or name its data in a clause"
                           : "update the whole structure on the device first");
}

bool rbi_acc_follow_late(struct rbi_acc_thread *thread, rootball_device *device, uintptr_t host,
                         const char *text)
{
    struct search search = {.thread = thread, .device = device, .host = host};
    uintptr_t address;
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return false;
    rbi_acc_require(rbi_follow_deferred(device, UINT64_MAX, thread), NULL);
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return true;
    rbi_list_entries(device, NULL, SIZE_MAX, search_entry, &search);
    if (!search.found)
        return false;
    rbi_acc_drain_queues(thread);
    if (search.count)
        rbi_acc_require(rbi_audit(device, &search.root, 0, note_if_moved, &search),
                        &search.root.origin);
    if (!search.count) /* the host may have swapped the member */
        rbi_acc_require(rbi_refresh_links(device, &search.root), &search.root.origin);
    if (!search.moved && start_following(&search))
        rbi_list_entries(device, NULL, SIZE_MAX, extend_entry, &search);
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return true;
    explain(&search, text);
    return false;
}
