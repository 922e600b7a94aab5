/* Members whose use shows only at run time.
 *
 * A member can reach a kernel by ways that no analysis sees: through a file with no directive, or a
 * function pointer. Its data is then absent when a directive expects it. Before that ends the
 * program, the structures on the device are searched for the member that leads there. It is
 * followed from then on, and what it brings is added to them.
 *
 * The host may also gather such data in a list or a second struct, and send that. Nothing is absent
 * then, but the first structure's updates would miss what kernels store. So launches search too;
 * and so do updates, for parts that have entered by themselves. */
#include "engine/audit.h"
#include "runtime/allocations/inference.h"
#include "runtime/clauses.h"
#include "runtime/openacc/queues.h"
#include "runtime/units.h"
#include "shape/visit.h"

#include <string.h>

enum { MOST_MEMBERS = 8 }; /* left behind, on the way to one block */

/* How many visits a launch's search may take, which are slow. */
enum {
    FROM_AN_ITEM = 64,
    FOR_NEW_PARTS = 256,
    LEAST_VISITS = 4096,
    VISITS_A_BLOCK = 8,
    MOST_VISITS = 1 << 18
};

struct search {
    struct rbi_acc_thread *thread;
    rootball_device *device;
    uintptr_t host;   /* or 0, for any data that only another structure has brought */
    uintptr_t slot;   /* the one pointer that may lead to `host`, or 0 for any */
    bool takes_named; /* or that has an entry of its own */
    size_t visits_left;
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
    if (edge->shape && edge->size && !(edge->site->kind & RBI_FLAG_LEFT))
        rbi_list_entries(search->device, (const void *)edge->pointer, 1, take_depth, &deep);
    return deep;
}

static bool is_left_behind(const struct rbi_edge *edge)
{
    while (edge && rbi_site_kind(edge->site) != ROOTBALL_KIND_KEEP_)
        edge = edge->parent;
    return edge;
}

static bool note_entry(const struct rbi_entry *entry, void *found)
{
    *(bool *)found = entry != NULL;
    return false;
}

/* A derived class may have entered its own members, which lie beyond the base that is pointed at.
 */
static bool leads_to_entry(const struct search *search, const struct rbi_edge *edge)
{
    bool found = false;
    struct rbi_extent block;
    const bool is_whole =
        rbi_acc_extent(search->thread, edge->pointer, 1, &block) && block.start == edge->pointer;
    rbi_list_entries(search->device, (const void *)edge->pointer, is_whole ? block.size : 1,
                     note_entry, &found);
    return found;
}

static bool is_sought(const struct search *search, const struct rbi_edge *edge)
{
    if (search->host)
        return search->host - edge->start < edge->size &&
               (!search->slot ||
                (edge->where == search->slot && !(edge->site->kind & RBI_FLAG_LEFT)));
    if (!edge->size || !is_left_behind(edge))
        return false;
    return rbi_is_brought_by_other(search->device, edge->start, search->root.host) ||
           (search->takes_named && !(edge->site->kind & RBI_FLAG_LEFT) &&
            (edge->pointer < (uintptr_t)search->root.host ||
             edge->pointer >= rbi_request_end(&search->root)) &&
            leads_to_entry(search, edge));
}

static enum rbi_step examine(struct rbi_edge *edge, void *context)
{
    struct search *search = context;
    const unsigned kind = rbi_site_kind(edge->site);
    if (!search->visits_left)
        return RBI_STOP;
    search->visits_left--;
    if (!edge->parent || kind == ROOTBALL_KIND_MEMBER_)
        return RBI_DESCEND;
    if (!is_sought(search, edge))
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
    rbi_trace(&search->root, RBI_TRACE_KEPT | RBI_TRACE_INTO_LEFT, examine, search);
    return !search->found && search->visits_left;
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

/* Follows the members on the way to what was found. Returns whether any is new. */
static bool follow_found(struct search *search)
{
    if (!search->count)
        return false;
    rbi_acc_drain_queues(search->thread);
    rbi_acc_require(rbi_audit(search->device, &search->root, 0, note_if_moved, search),
                    &search->root.origin);
    if (search->moved || !start_following(search))
        return false;
    rbi_list_entries(search->device, NULL, SIZE_MAX, extend_entry, search);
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
    struct search search = {
        .thread = thread, .device = device, .host = host, .visits_left = SIZE_MAX};
    uintptr_t address;
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return false;
    rbi_acc_require(rbi_follow_deferred(device, UINT64_MAX, thread), NULL);
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return true;
    rbi_list_entries(device, NULL, SIZE_MAX, search_entry, &search);
    if (!search.found)
        return false;
    if (!search.count) { /* the host may have swapped the member */
        rbi_acc_drain_queues(thread);
        rbi_acc_require(rbi_refresh_links(device, &search.root), &search.root.origin);
    }
    follow_found(&search);
    if (rbi_find(device, (const void *)host, 1, 0, &address) != RBI_ABSENT)
        return true;
    explain(&search, text);
    return false;
}

/* ---- Before a launch or an update ---- */

/* `wanted` has what is sought. */
static bool search_and_follow(const struct rbi_acc_job *job, const struct search *wanted,
                              size_t visits)
{
    struct search search = {.thread = job->thread,
                            .device = job->device,
                            .host = wanted->host,
                            .slot = wanted->slot,
                            .visits_left = visits};
    rbi_list_entries(job->device, NULL, SIZE_MAX, search_entry, &search);
    return follow_found(&search);
}

/* A container or a part that is reached by reference has no member's name. If it is present and its
 * data is not, the struct that it lies in has left them behind. */
static enum rbi_step find_bare_container(struct rbi_edge *edge, void *context)
{
    struct search *search = context;
    uintptr_t address;
    if (edge->size && rbi_site_kind(edge->site) == ROOTBALL_KIND_INFERRED_ &&
        !(edge->site->kind & ROOTBALL_FLAG_ROW_) &&
        rbi_find(search->device, (const void *)edge->start, 1, 0, &address) == RBI_ABSENT &&
        rbi_find(search->device, (const void *)edge->where, 1, 0, &address) != RBI_ABSENT) {
        search->host = edge->start;
        search->slot = edge->where;
    }
    return search->host || !--search->visits_left ? RBI_STOP : RBI_DESCEND;
}

static bool follow_container(const struct rbi_acc_job *job, const struct rootball_acc_item *item,
                             size_t visits)
{
    const struct rbi_acc_block block = rbi_acc_first_block(job, item);
    const struct rbi_request root = {.host = (const void *)block.host,
                                     .count = block.count,
                                     .size = block.size,
                                     .shape = item->shape,
                                     .flags = RBI_PROPERTIES,
                                     .scope = job->thread};
    struct search search = {.device = job->device, .visits_left = FROM_AN_ITEM};
    uintptr_t address;
    if (root.count && root.size && !block.is_table &&
        rbi_find(job->device, root.host, root.size, 0, &address) >= RBI_CARRIED)
        rbi_trace(&root, 0, find_bare_container, &search);
    return search.host && search_and_follow(job, &search, visits);
}

static bool count_structure(const struct rbi_entry *entry, void *count)
{
    *(size_t *)count += is_deep(&entry->request) && !(entry->request.flags & RBI_IMPLICIT);
    return *(size_t *)count < 2;
}

static bool has_two_structures(rootball_device *device)
{
    size_t count = 0;
    rbi_list_entries(device, NULL, SIZE_MAX, count_structure, &count);
    return count == 2;
}

static bool is_followed_item(const struct rootball_acc_item *item)
{
    return item->shape && item->shape != rootball_plain &&
           !(item->flags & (ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_ZERO));
}

/* How many visits the directive's searches may take this time. What they find holds for good, so
 * it searches ever more rarely. */
static size_t allowed_visits(const struct rbi_acc_job *job)
{
    uintptr_t *runs = rbi_map_put(&job->thread->searches, (uintptr_t)job->directive->file,
                                  (uintptr_t)job->directive->line);
    const uintptr_t run = runs ? ++*runs : 1;
    if ((run & (run - 1)) || !rbi_acc_leaves_members())
        return 0;
    const size_t blocks = rootball_stat(job->device, ROOTBALL_STAT_BLOCKS_SENT) / run;
    return RBI_MIN(LEAST_VISITS + VISITS_A_BLOCK * blocks, MOST_VISITS);
}

static bool has_followed_item(const struct rootball_acc_directive *directive)
{
    for (size_t i = 0; i < directive->item_count; i++)
        if (is_followed_item(&directive->items[i]))
            return true;
    return false;
}

void rbi_acc_follow_unseen(const struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    const bool relies = rbi_relies_on_inference(job->device);
    const size_t visits = (relies || has_followed_item(directive)) && !(job->flags & RBI_SHALLOW)
                              ? allowed_visits(job)
                              : 0;
    for (size_t i = 0; visits && i < directive->item_count; i++)
        while (is_followed_item(&directive->items[i]) &&
               follow_container(job, &directive->items[i], visits))
            continue;
    if (visits && relies && has_two_structures(job->device))
        while (search_and_follow(job, &(struct search){0}, visits))
            continue;
}

static bool follow_parts(const struct rbi_acc_job *job, const struct rootball_acc_item *item,
                         size_t visits)
{
    struct search search = {
        .thread = job->thread, .device = job->device, .takes_named = true, .visits_left = visits};
    rbi_list_entries(job->device, (const void *)rbi_acc_first_block(job, item).host, 1,
                     search_entry, &search);
    return follow_found(&search);
}

/* Parts may be made at any time, so an update takes a short look whenever data has come. */
static size_t visits_for_new_parts(const struct rbi_acc_job *job)
{
    uintptr_t *seen = rbi_map_put(&job->thread->searches, (uintptr_t)job->directive->file,
                                  ~(uintptr_t)job->directive->line);
    const uint64_t version = rbi_layout_version(job->device);
    if (!seen || *seen == version)
        return 0;
    *seen = version;
    return rbi_acc_leaves_members() ? FOR_NEW_PARTS : 0;
}

void rbi_acc_follow_for_update(const struct rbi_acc_job *job)
{
    const struct rootball_acc_directive *directive = job->directive;
    if (!has_followed_item(directive) || !rbi_may_rely_on_inference(job->device))
        return;
    rbi_acc_require(rbi_follow_deferred(job->device, 0, job->thread), NULL);
    const size_t visits = allowed_visits(job) + visits_for_new_parts(job);
    for (size_t i = 0; visits && i < directive->item_count; i++)
        while (is_followed_item(&directive->items[i]) &&
               follow_parts(job, &directive->items[i], visits))
            continue;
}
