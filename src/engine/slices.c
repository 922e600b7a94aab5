#include "engine/slices.h"
#include "base/sort.h"
#include "engine/plan/explain.h"
#include "engine/table/baseline.h"
#include "engine/table/pointers.h"
#include "engine/transfer/overwrites.h"
#include "engine/verb.h"

#include <stdio.h>

static bool list_tracked(const struct rbi_table *table, uintptr_t start, uintptr_t end,
                         rbi_ranges *ranges)
{
    RBI_EACH_RUN (at, table, start, end)
        if (rbi_run_is_tracked(at.window, at.index) &&
            !rbi_ranges_add(ranges, RBI_MAX(start, rbi_at_start(at)), RBI_MIN(end, rbi_at_end(at)),
                            RBI_SELECT_ALL))
            return false;
    return true;
}

static bool note_gap(rootball_device *device, uintptr_t start, uintptr_t end)
{
    return start >= end || rbi_note_stale(device, (struct rbi_extent){start, end - start});
}

static bool may_own_bytes_before(const struct rbi_known_pointer *pointer, const void *anchor)
{
    return pointer->anchor < *(const uintptr_t *)anchor || pointer->counts_back;
}

/* Whether nothing else can mean the bytes before a pointer, such as its ghost cells. */
static bool is_first(struct rbi_table *table, const struct rbi_overlap *overlap)
{
    return !table->known.has_gaps && !overlap->step &&
           !rbi_follows_declared(table, overlap->allocation.start, overlap->anchor) &&
           !rbi_search_pointers(table, overlap->allocation.start, overlap->anchor + 1,
                                may_own_bytes_before, &overlap->anchor);
}

/* A row that counts from 1 starts with the last element of the row before. That shows where the
 * host has written one element later than the slice lies, at both ends. */
static size_t lead_of(struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    const struct rbi_known_pointer *own = rbi_slice_around(table, start);
    const size_t element =
        own && own->site && own->anchor == start && end < own->end ? own->site->size : 0;
    return element && !rbi_host_has_changed(table, start, start + element) &&
                   rbi_host_has_changed(table, start + element, start + 2 * element) &&
                   rbi_host_has_changed(table, end, end + element) &&
                   !rbi_host_has_changed(table, end + element, end + 2 * element)
               ? element
               : 0;
}

static rootball_status refuse(struct rbi_table *table, const struct rbi_request *request,
                              uintptr_t anchor, const char *finding)
{
    char problem[512];
    (void)snprintf(problem, sizeof problem,
                   "shares its allocation with other data, and has no known length\n  %s\n"
                   "  fix: update the host before it writes, name the section in the update, or "
                   "declare the length with #pragma acc shape",
                   finding);
    const struct rbi_known_pointer *own = rbi_find_pointer(table, anchor, NULL);
    if (!rbi_request_shape(request))
        return rbi_explain_root(request, ROOTBALL_ERROR_SHAPE, problem);
    return rbi_explain_slot(request, own ? own->where : 0, problem);
}

/* A pointer into the middle of an allocation may mean only some elements: a boundary, a tile or one
 * component. */
static rootball_status refuse_view(rootball_device *device, const struct rbi_request *request,
                                   const struct rbi_overlap *overlap, uintptr_t end)
{
    bool is_partial = false;
    const rootball_status status =
        is_first(&device->table, overlap)
            ? ROOTBALL_OK
            : rbi_find_overwritten_view(device, overlap->anchor, end, &is_partial);
    return status || !is_partial
               ? status
               : refuse(&device->table, request, overlap->anchor,
                        "the host has written from there on, but not over all that kernels stored");
}

/* The host has overwritten a slice, but not what kernels stored at its end. That belongs to the
 * next pointer if the allocation's first has as many bytes before it. Else there is no telling. */
static rootball_status spare_tail(rootball_device *device, const struct rbi_request *request,
                                  const struct rbi_overlap *overlap, uintptr_t *end)
{
    struct rbi_table *table = &device->table;
    size_t tail;
    const rootball_status status = rbi_find_spared_tail(device, overlap->anchor, *end, &tail);
    if (status || !tail)
        return status ? status : refuse_view(device, request, overlap, *end);
    if (tail <= rbi_ghost_bytes(table, *end)) {
        *end -= tail;
        return ROOTBALL_OK;
    }
    char finding[128];
    (void)snprintf(finding, sizeof finding,
                   "kernels have stored in the %zu bytes before the %s, and the host has changed "
                   "all but those",
                   tail,
                   *end == overlap->allocation.start + overlap->allocation.size ? "allocation's end"
                                                                                : "next pointer");
    return refuse(table, request, overlap->anchor, finding);
}

/* The last of several strided views has the others' elements in its slice. It is sent as theirs
 * are, where the later write wins, unless the host may have given its own their old values. */
static rootball_status spare_components(rootball_device *device, const struct rbi_request *request,
                                        const struct rbi_overlap *overlap, uintptr_t start,
                                        uintptr_t *end)
{
    struct rbi_table *table = &device->table;
    const size_t views = rbi_interleaved_views(table, overlap->anchor);
    if (!views)
        return ROOTBALL_OK;
    const size_t element = rbi_slice_around(table, overlap->anchor)->site->size;
    bool is_overwritten, has_own_stores = false, has_other_stores = false;
    const rootball_status status = rbi_find_overwrite(device, start, *end, &is_overwritten);
    for (size_t i = 0; !status && !is_overwritten && i < (*end - start) / element; i++)
        *(i % views ? &has_other_stores : &has_own_stores) |=
            rbi_table_has_marks(table, start + i * element, start + (i + 1) * element);
    if (has_own_stores && has_other_stores)
        return refuse(table, request, overlap->anchor,
                      "the two may be interleaved, and kernels have stored in both");
    *end = has_own_stores ? *end : start;
    return status;
}

/* Where stores in its own step show no write, the host may have cleared that step or all, or
 * neither. */
static rootball_status keep_to_step(rootball_device *device, const struct rbi_request *request,
                                    const struct rbi_overlap *overlap, uintptr_t start,
                                    uintptr_t *end)
{
    const uintptr_t limit = *end;
    bool is_overwritten;
    *end = RBI_MAX(start, RBI_MIN(limit, overlap->anchor + overlap->step));
    rootball_status status = rbi_find_overwrite(device, start, *end, &is_overwritten);
    if (status || is_overwritten || !rbi_table_has_marks(&device->table, start, *end) ||
        (status = rbi_find_stores(device, *end, limit)) ||
        !rbi_table_has_marks(&device->table, *end, limit))
        return status;
    return refuse(&device->table, request, overlap->anchor,
                  "the host moves it from place to place there, and kernels have stored both at it "
                  "and further on");
}

/* Such an array may be a view of the slice, which the host has overwritten, or come after it. */
static rootball_status refuse_stores_in_declared(rootball_device *device,
                                                 const struct rbi_request *request,
                                                 uintptr_t anchor, uintptr_t end)
{
    struct rbi_table *table = &device->table;
    const uintptr_t start = rbi_next_declared(table, anchor, end);
    const rootball_status status = rbi_find_stores(device, start, end);
    return status || !rbi_table_has_marks(table, start, end)
               ? status
               : refuse(table, request, anchor,
                        "kernels have stored where another structure's declared array lies");
}

rootball_status rbi_send_slices(rootball_device *device, const struct rbi_request *request,
                                rbi_overlaps *overlaps)
{
    if (!overlaps->count)
        return ROOTBALL_OK;
    rbi_sort_by_address(overlaps->items, overlaps->count, sizeof *overlaps->items);
    rbi_ranges ranges = {0};
    uintptr_t done = 0, limit = 0;
    bool complete = true;
    for (const struct rbi_overlap *each = overlaps->items; each < overlaps->items + overlaps->count;
         each++) {
        if (!each->sliced || (each->anchor < done && !each->to_end))
            continue;
        const uintptr_t allocation_end = each->allocation.start + each->allocation.size;
        if (each->anchor >= limit) {
            complete = complete && note_gap(device, done, limit);
            done = RBI_MAX(done, each->allocation.start);
        }
        limit = RBI_MAX(limit, allocation_end);
        const uintptr_t start =
            each->from_start || is_first(&device->table, each) ? done : RBI_MAX(done, each->anchor);
        uintptr_t end =
            RBI_MAX(start, each->to_end ? allocation_end
                                        : rbi_slice_end(&device->table, each->anchor, limit));
        const bool goes_on =
            each + 1 < overlaps->items + overlaps->count && each[1].sliced && each[1].anchor == end;
        rootball_status status = each->to_end ? ROOTBALL_OK
                                 : each->step
                                     ? keep_to_step(device, request, each, start, &end)
                                     : spare_components(device, request, each, start, &end);
        if (!status && !each->to_end && !goes_on)
            status = spare_tail(device, request, each, &end);
        if (status || (!each->to_end &&
                       (status = refuse_stores_in_declared(device, request, each->anchor, end)))) {
            RBI_RELEASE(ranges);
            return status;
        }
        const uintptr_t first = start + (start > done ? lead_of(&device->table, start, end) : 0);
        complete = complete && note_gap(device, done, first) &&
                   list_tracked(&device->table, first, end, &ranges);
        done = end;
    }
    return rbi_send_list(device, &ranges, complete && note_gap(device, done, limit));
}

static bool lies_at(const struct rbi_known_pointer *pointer, const void *slot)
{
    return slot && pointer->where == (uintptr_t)slot;
}

static bool is_same_member(const struct rbi_known_pointer *pointer, const void *site)
{
    return pointer->site == site;
}

/* A pointer to an allocation's start stands for all of it, unless it is the first of several rows
 * or cells. */
static bool is_first_of_like(struct rbi_table *table, struct rbi_extent bytes, const void *slot)
{
    const struct rbi_known_pointer *own =
        rbi_search_pointers(table, bytes.start, bytes.start + 1, lies_at, slot);
    return own && rbi_search_pointers(table, bytes.start + 1, bytes.start + bytes.size,
                                      is_same_member, own->site);
}

rootball_status rbi_narrow_to_slice(rootball_device *device, const struct rbi_request *bare,
                                    struct rbi_extent *bytes)
{
    const uintptr_t pointer = (uintptr_t)bare->host;
    struct rbi_table *table = &device->table;
    const uintptr_t end = bytes->start + bytes->size;
    struct rbi_at at;
    rbi_lock(device, NULL);
    if (!rbi_table_run(table, pointer, &at) || !rbi_run_is_tracked(at.window, at.index) ||
        !(pointer == bytes->start ? is_first_of_like(table, *bytes, bare->slot)
                                  : rbi_next_pointer(table, bytes->start + 1, end) != NULL))
        return rbi_unlock(device, ROOTBALL_OK);
    const struct rbi_overlap overlap = {.anchor = pointer, .allocation = *bytes};
    const uintptr_t last = rbi_slice_end(table, pointer, end),
                    first = is_first(table, &overlap) ? bytes->start
                                                      : pointer + lead_of(table, pointer, last);
    const bool complete = note_gap(device, bytes->start, first) && note_gap(device, last, end);
    *bytes = (struct rbi_extent){first, last - first};
    return rbi_unlock(device, complete ? refuse_view(device, bare, &overlap, last)
                                       : rbi_fail_host_memory());
}
