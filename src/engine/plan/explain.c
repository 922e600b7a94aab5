/* Finds the edge that an error is about, and words the message. */
#include "engine/plan/explain.h"
#include "engine/table/device.h"
#include "shape/trace.h"
#include "shape/visit.h"

#include <stdio.h>

enum { LISTED_ENTRIES = 5, LINE_MAX_LENGTH = RBI_PATH_MAX + 256 };

enum sought { INVALID_VISIT, SLOT, BLOCK, SEAM, LARGEST_BLOCK };

struct search {
    enum sought sought;
    uintptr_t address;
    bool found;
    struct rbi_edge edge; /* without its pointers to others */
    rootball_site_ site;
    char path[RBI_PATH_MAX];
};

static bool matches(const struct search *search, const struct rbi_edge *edge)
{
    uintptr_t offset = search->address - edge->start;
    switch (search->sought) {
    case INVALID_VISIT:
        return edge->problem;
    case SLOT:
        return edge->where == search->address && rbi_site_has_slot(edge->site);
    case BLOCK:
        return offset < edge->size;
    case SEAM:
        return offset < edge->size && (offset || !rbi_site_has_slot(edge->site));
    default:
        return edge->size > search->edge.size;
    }
}

static enum rbi_step examine(struct rbi_edge *edge, void *context)
{
    struct search *search = context;
    if (!matches(search, edge))
        return RBI_DESCEND;
    search->found = true;
    search->edge = *edge;
    search->site = *edge->site;
    rbi_edge_path(edge, search->path);
    return search->sought == LARGEST_BLOCK ? RBI_DESCEND : RBI_STOP;
}

static const char *root_text(const struct rbi_request *request)
{
    return request->origin.text ? request->origin.text : "the data";
}

static void find(struct search *search, const struct rbi_request *request, enum sought sought,
                 uintptr_t address)
{
    *search = (struct search){.sought = sought, .address = address};
    struct rbi_request followed = *request;
    followed.shape = rbi_request_shape(request);
    rbi_trace(&followed, 0, examine, search);
    if (!search->found)
        (void)snprintf(search->path, sizeof search->path, "a member of %s", root_text(request));
}

/* The problem's first line, then what is known of the visit, then the rest. */
static rootball_status fail_at(const struct search *search, rootball_status status,
                               const char *problem)
{
    char visit[LINE_MAX_LENGTH] = "", length[64] = "";
    unsigned kind = rbi_site_kind(&search->site);
    if (kind == ROOTBALL_KIND_BLOCK_ || kind == ROOTBALL_KIND_FLEXIBLE_)
        (void)snprintf(length, sizeof length, " as [%td:%td]", search->edge.first,
                       search->edge.count);
    if (search->found && search->edge.parent && search->site.file)
        (void)snprintf(visit, sizeof visit, "\n  its shape visits it%s at %s:%d", length,
                       search->site.file, search->site.line);
    int first_line = (int)strcspn(problem, "\n");
    return rbi_fail(status, "%s %.*s%s%s", search->path, first_line, problem, visit,
                    problem + first_line);
}

rootball_status rbi_explain_visit(const struct rbi_request *request)
{
    struct search search;
    find(&search, request, INVALID_VISIT, 0);
    return fail_at(&search, ROOTBALL_ERROR_SHAPE,
                   search.found ? search.edge.problem
                                : "was invalid, but is no longer\n"
                                  "  fix: do not change a structure while it is being copied");
}

rootball_status rbi_explain_slot(const struct rbi_request *request, uintptr_t where,
                                 const char *problem)
{
    struct search search;
    find(&search, request, SLOT, where);
    return fail_at(&search, ROOTBALL_ERROR_SHAPE, problem);
}

rootball_status rbi_explain_block(const struct rbi_request *request, uintptr_t host,
                                  rootball_status status, const char *problem)
{
    struct search search;
    find(&search, request, BLOCK, host);
    return fail_at(&search, status, problem);
}

static void spell_root(const struct rbi_request *request, char text[RBI_PATH_MAX])
{
    const char *root = root_text(request);
    if (request->scalar || !request->count || (request->count == 1 && *root == '&'))
        (void)snprintf(text, RBI_PATH_MAX, "%s", root + (*root == '&'));
    else
        (void)snprintf(text, RBI_PATH_MAX, "%s[%td:%td]", root, request->first, request->count);
}

rootball_status rbi_explain_root(const struct rbi_request *request, rootball_status status,
                                 const char *problem)
{
    char root[RBI_PATH_MAX];
    spell_root(request, root);
    return rbi_fail(status, "%s %s", root, problem);
}

static void spell_entry(const struct rbi_entry *entry, char line[LINE_MAX_LENGTH])
{
    char root[RBI_PATH_MAX];
    const struct rbi_origin *origin = &entry->request.origin;
    spell_root(&entry->request, root);
    (void)snprintf(line, LINE_MAX_LENGTH, "it overlaps %s (%zu bytes), entered at %s:%d", root,
                   (size_t)(entry->end - entry->start), origin->file ? origin->file : "?",
                   origin->line);
}

rootball_status rbi_explain_presence(rootball_device *device, const struct rbi_request *request,
                                     enum rbi_presence presence)
{
    char root[RBI_PATH_MAX], line[LINE_MAX_LENGTH];
    spell_root(request, root);
    if (rbi_pool_contains(&device->pool, (uintptr_t)request->host))
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "%s is a device address\n  fix: pass the host's address of the same data",
                        root);
    if (presence == RBI_ABSENT)
        return rbi_fail(
            ROOTBALL_ERROR_ABSENT, "%s is not present on %s\n  fix: put it there first, with %s",
            root, device->name,
            request->flags & RBI_DIRECTIVE ? "copyin or create in a data or enter data directive"
                                           : "rootball_copyin or rootball_create");
    uintptr_t start = (uintptr_t)request->host, end = rbi_request_end(request);
    rbi_fail(ROOTBALL_ERROR_PARTIAL, "%s (%zu bytes) is partially present on %s", root,
             (size_t)(end - start), device->name);
    const struct rbi_entry *latest = NULL;
    size_t entries = 0;
    RBI_EACH_RUN (at, &device->table, start, end) {
        const struct rbi_entry *entry = rbi_run_entry(at.window, at.index);
        if (!entry || entry == latest || entries++ >= LISTED_ENTRIES) {
            latest = entry ? entry : latest;
            continue;
        }
        spell_entry(latest = entry, line);
        rbi_fail(ROOTBALL_ERROR_PARTIAL, "%s\n  %s", rbi_cause(), line);
    }
    if (entries > LISTED_ENTRIES)
        rbi_fail(ROOTBALL_ERROR_PARTIAL, "%s\n  and %zu more entries", rbi_cause(),
                 entries - LISTED_ENTRIES);
    return rbi_fail(ROOTBALL_ERROR_PARTIAL, "%s\n  %s", rbi_cause(),
                    entries
                        ? "fix: enter the whole range first, or name only the part that is present"
                        : "a structure carries part of it\n"
                          "  fix: update that structure, or name only the part that is present");
}

rootball_status rbi_explain_fixed(rootball_device *device, const struct rbi_request *request,
                                  uintptr_t seam, struct rbi_at fixed)
{
    char why[LINE_MAX_LENGTH] = "part of it is in OpenACC's or OpenMP's own table";
    char problem[2 * LINE_MAX_LENGTH];
    const struct rbi_entry *entry = rbi_run_entry(fixed.window, fixed.index);
    if (entry)
        spell_entry(entry, why);
    else if (rbi_at_run(fixed)->state & RBI_RUN_PINNED)
        (void)snprintf(why, sizeof why,
                       "its device address was handed out, so it cannot move to grow");
    (void)snprintf(
        problem, sizeof problem,
        "is partially present on %s\n  %s\n"
        "  fix: take that part off the device first, or enter the block at its full size",
        device->name, why);
    struct search search;
    find(&search, request, SEAM, seam);
    return fail_at(&search, ROOTBALL_ERROR_PARTIAL, problem);
}

rootball_status rbi_explain_interrupted(const rootball_device *device,
                                        const struct rbi_request *request, rootball_status status)
{
    char root[RBI_PATH_MAX];
    spell_root(request, root);
    return rbi_fail(status, "cannot move %s on %s: %s", root, device->name, rbi_cause());
}

rootball_status rbi_explain_no_room(rootball_device *device, const struct rbi_request *request,
                                    size_t bytes)
{
    char cause[LINE_MAX_LENGTH];
    (void)snprintf(cause, sizeof cause, "%s", rbi_cause());
    struct search search;
    find(&search, request, LARGEST_BLOCK, 0);
    return rbi_fail(ROOTBALL_ERROR_MEMORY,
                    "%s\n  it is %zu bytes in all, and its largest block is %s, of %zu bytes\n"
                    "  Rootball already has %zu bytes of the device's memory\n"
                    "  fix: take other data off the device, or move less at a time",
                    cause, bytes, search.path, search.edge.size, device->pool.held);
}

static bool is_first_warning(rootball_device *device, const void *place, int line)
{
    return place && !rbi_map_get(&device->warned_sites, (uintptr_t)place, (uintptr_t)line) &&
           rbi_map_put(&device->warned_sites, (uintptr_t)place, (uintptr_t)line);
}

void rbi_warn_shape_ignored(rootball_device *device, const struct rbi_request *request,
                            const struct rbi_entry *entry)
{
    if (!is_first_warning(device, request->origin.file, request->origin.line))
        return;
    char root[RBI_PATH_MAX], other[LINE_MAX_LENGTH];
    spell_root(request, root);
    spell_entry(entry, other);
    rbi_log(ROOTBALL_SEVERITY_WARNING,
            "%s:%d: %s is present with no shape, so this only counts, and its pointers are not "
            "followed\n  %s\n"
            "  fix: call rootball_update_pointers with this shape",
            request->origin.file, request->origin.line, root, other);
}
