/* The index of known pointers: a sorted vector, from which those that have gone are swept in bulk.
 */
#include "engine/table/pointers.h"
#include "base/host.h"
#include "base/sort.h"
#include "shape/visit.h"

#include <stdlib.h>

void rbi_pointers_join(struct rbi_known *known, struct rbi_footprint *footprint)
{
    if (!footprint->pointers.count)
        return;
    footprint->previous_unindexed = NULL;
    if ((footprint->next_unindexed = known->unindexed))
        footprint->next_unindexed->previous_unindexed = footprint;
    known->unindexed = footprint;
}

static int by_anchor(const void *left, const void *right)
{
    const struct rbi_known_pointer *a = left, *b = right;
    if (a->anchor != b->anchor)
        return a->anchor > b->anchor ? 1 : -1;
    return ((uintptr_t)a->site > (uintptr_t)b->site) - ((uintptr_t)a->site < (uintptr_t)b->site);
}

static size_t first_from(const struct rbi_known *known, uintptr_t anchor)
{
    size_t low = 0;
    for (size_t high = known->index.count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (known->index.items[middle].anchor < anchor)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void sweep(struct rbi_known *known)
{
    size_t kept = 0;
    for (size_t i = 0; i < known->index.count; i++)
        if (known->index.items[i].footprint)
            known->index.items[kept++] = known->index.items[i];
    known->index.count = kept;
    known->gone = 0;
    if (!kept)
        RBI_RELEASE(known->index);
}

void rbi_pointers_leave(struct rbi_known *known, struct rbi_footprint *footprint)
{
    if (footprint->pointers.count && !footprint->indexed) {
        if (footprint->previous_unindexed)
            footprint->previous_unindexed->next_unindexed = footprint->next_unindexed;
        else
            known->unindexed = footprint->next_unindexed;
        if (footprint->next_unindexed)
            footprint->next_unindexed->previous_unindexed = footprint->previous_unindexed;
    }
    /* Its pointers lie in the index in their own order, often side by side. */
    for (size_t i = 0, at = 0; footprint->indexed && i < footprint->pointers.count; i++, at++) {
        if (known->index.items[at].footprint != footprint)
            at = first_from(known, footprint->pointers.items[i].anchor);
        while (known->index.items[at].footprint != footprint)
            at++;
        known->index.items[at].footprint = NULL;
        known->gone++;
    }
    if (2 * known->gone > known->index.count)
        sweep(known);
    RBI_RELEASE(footprint->pointers);
    footprint->indexed = false;
}

static void sort(struct rbi_known_pointer *pointers, size_t count)
{
    rbi_sort_by_address(pointers, count, sizeof *pointers);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && pointers[end].anchor == pointers[first].anchor)
            end++;
        if (end - first > 1)
            qsort(pointers + first, end - first, sizeof *pointers, by_anchor);
    }
}

/* From the back, so that pointers that come in address order move nothing. */
static void merge(struct rbi_known *known, struct rbi_footprint *footprint)
{
    struct rbi_known_pointer *own = footprint->pointers.items;
    sort(own, footprint->pointers.count);
    size_t count = 1;
    for (size_t i = 1; i < footprint->pointers.count; i++) {
        if (by_anchor(&own[i], &own[count - 1]))
            own[count++] = own[i];
        own[count - 1].is_guess &= own[i].is_guess;
        own[count - 1].where = RBI_MAX(own[count - 1].where, own[i].where);
    }
    footprint->indexed = true;
    /* Without memory for them slices are longer, and so more is sent. */
    footprint->pointers.count = count = RBI_RESERVE(known->index, count) ? count : 0;
    struct rbi_known_pointer *index = known->index.items;
    const size_t total = known->index.count + count;
    while (count) {
        const size_t at = first_from(known, own[count - 1].anchor + 1);
        memmove(index + at + count, index + at, (known->index.count - at) * sizeof *index);
        count--;
        index[at + count] = own[count];
        index[at + count].footprint = footprint;
        known->longest_lead = RBI_MAX(known->longest_lead, own[count].lead);
        known->index.count = at;
    }
    known->index.count = total;
}

static void complete_index(struct rbi_known *known)
{
    if (!known->unindexed)
        return;
    pthread_mutex_lock(&known->lock);
    for (struct rbi_footprint *each = known->unindexed; each; each = each->next_unindexed)
        merge(known, each);
    known->unindexed = NULL;
    pthread_mutex_unlock(&known->lock);
}

/* What it pointed into may have been freed since. */
static bool is_current(const struct rbi_table *table, const struct rbi_known_pointer *pointer)
{
    struct rbi_at at;
    return pointer->footprint && rbi_table_run(table, pointer->anchor, &at) &&
           rbi_run_extra(at.window, at.index).birth <= pointer->footprint->birth;
}

const struct rbi_known_pointer *rbi_search_pointers(struct rbi_table *table, uintptr_t start,
                                                    uintptr_t end, rbi_pointer_test *test,
                                                    const void *context)
{
    complete_index(&table->known);
    for (size_t at = first_from(&table->known, start);
         at < table->known.index.count && table->known.index.items[at].anchor < end; at++) {
        const struct rbi_known_pointer *pointer = &table->known.index.items[at];
        if (is_current(table, pointer) && (!test || test(pointer, context)))
            return pointer;
    }
    return NULL;
}

const struct rbi_known_pointer *rbi_slice_around(struct rbi_table *table, uintptr_t host)
{
    complete_index(&table->known);
    for (size_t at = first_from(&table->known, host + 1); at--;) {
        const struct rbi_known_pointer *pointer = &table->known.index.items[at];
        if (is_current(table, pointer))
            return host < pointer->end ? pointer : NULL;
    }
    return NULL;
}

static bool is_sure_match(const struct rbi_known_pointer *pointer, const void *context)
{
    const struct rbi_known_pointer *wanted = context;
    return !pointer->is_guess && !pointer->footprint->is_leftover &&
           pointer->anchor - pointer->lead == wanted->anchor &&
           (wanted->site ? pointer->site && strcmp(pointer->site->text, wanted->site->text) == 0
                         : !pointer->is_end);
}

const struct rbi_known_pointer *rbi_find_pointer(struct rbi_table *table, uintptr_t host,
                                                 const rootball_site_ *site)
{
    complete_index(&table->known);
    return rbi_search_pointers(table, host, host + table->known.longest_lead + 1, is_sure_match,
                               &(struct rbi_known_pointer){.anchor = host, .site = site});
}

struct holding {
    struct rbi_table *table;
    uintptr_t host;
    void *scope;
};

/* Named bytes stay on the device even if the host has freed them. */
static bool is_readable(const struct holding *holding, uintptr_t where)
{
    struct rbi_at at;
    return rbi_table_run(holding->table, where, &at) &&
           (!rbi_run_entry(at.window, at.index) || !rbi_is_dangling(holding->scope, where));
}

/* After an exchange, going from a member to the one that had its new value leads to the old value.
 * Where that is cut short, the data is copied for each kernel, which is only slower. */
static bool is_still_held(const struct rbi_known_pointer *pointer, const void *context)
{
    enum { LONGEST_CYCLE = 16 };
    const struct holding *holding = context;
    if (!is_sure_match(pointer, &(struct rbi_known_pointer){.anchor = holding->host}))
        return false;
    for (int step = 0; pointer && step < LONGEST_CYCLE; step++) {
        if (!pointer->where || !is_readable(holding, pointer->where))
            return true;
        rbi_host_excuse_reads(true); /* the struct may be another thread's; either value will do */
        const uintptr_t value = rbi_load64((const void *)pointer->where);
        rbi_host_excuse_reads(false);
        if (value == holding->host)
            return true;
        pointer = rbi_find_pointer(holding->table, value, NULL);
    }
    return false;
}

bool rbi_is_taken_out(struct rbi_table *table, uintptr_t host, void *scope)
{
    return !rbi_search_pointers(table, host, host + table->known.longest_lead + 1, is_still_held,
                                &(struct holding){table, host, scope});
}

static bool would_be_cut(const struct rbi_known_pointer *pointer, const void *ghost_bytes)
{
    return pointer->to_objects && !pointer->is_guess && pointer->site && pointer->site->size &&
           *(const size_t *)ghost_bytes % pointer->site->size;
}

static bool is_other_member(const struct rbi_known_pointer *pointer, const void *site)
{
    return !pointer->is_end &&
           (!pointer->site ||
            strcmp(pointer->site->text, ((const rootball_site_ *)site)->text) != 0);
}

size_t rbi_interleaved_views(struct rbi_table *table, uintptr_t host)
{
    enum { MOST_STRIDE = 16, LEAST_STEPS = 4 };
    const struct rbi_known_pointer *own = rbi_slice_around(table, host);
    if (!own || !own->site || !own->site->text || own->to_objects)
        return 0;
    const size_t element = own->site->size;
    const uintptr_t end = own->end;
    uintptr_t first = own->anchor, last = first;
    size_t count = 1;
    for (; count <= MOST_STRIDE && rbi_next_pointer(table, first - element, first); count++)
        first -= element;
    for (; count <= MOST_STRIDE && rbi_slice_end(table, last, end) == last + element; count++)
        last += element;
    const struct rbi_known_pointer *before = rbi_slice_around(table, first - 1);
    return count > 1 && end - first >= LEAST_STEPS * count * element &&
                   !(before && before->end == end) && rbi_slice_end(table, last, end) == end &&
                   !rbi_search_pointers(table, first, last + 1, is_other_member, own->site)
               ? count
               : 0;
}

size_t rbi_ghost_bytes(struct rbi_table *table, uintptr_t anchor)
{
    uintptr_t start = anchor - 1, end = anchor;
    rbi_table_widen(table, &start, &end);
    const struct rbi_known_pointer *first = rbi_next_pointer(table, start, anchor);
    const struct rbi_known_pointer *before = rbi_slice_around(table, anchor - 1);
    const size_t lead = end > anchor && first && !first->counts_back ? first->anchor - start : 0;
    if (!before || !lead || 2 * lead > anchor - before->anchor ||
        rbi_search_pointers(table, before->anchor, before->anchor + 1, would_be_cut, &lead))
        return 0;
    return lead;
}

static uint64_t holders_at(const struct rbi_table *table, uintptr_t host)
{
    struct rbi_at at;
    return rbi_table_run(table, host, &at) ? rbi_run_extra(at.window, at.index).holders : 0;
}

bool rbi_follows_declared(const struct rbi_table *table, uintptr_t start, uintptr_t anchor)
{
    return start < anchor && RBI_MAX(holders_at(table, start), holders_at(table, anchor - 1)) >
                                 holders_at(table, anchor);
}

static bool has_holder_without(const struct rbi_table *table, uintptr_t host, uintptr_t other)
{
    for (const struct rbi_entry *entry = table->entries; entry; entry = entry->next)
        if (rbi_footprint_has(table, entry->footprint, host) &&
            !rbi_footprint_has(table, entry->footprint, other))
            return true;
    return false;
}

/* The walk's threads call this, so it leaves the windows' hints alone. */
uintptr_t rbi_next_declared(struct rbi_table *table, uintptr_t anchor, uintptr_t end)
{
    struct rbi_at at;
    if (table->entry_count < 2 || !rbi_table_run(table, anchor, &at) || rbi_at_end(at) >= end)
        return end;
    const uint64_t holders = rbi_run_extra(at.window, at.index).holders;
    const uintptr_t limit = rbi_slice_end(table, anchor, end);
    for (uintptr_t host; (host = rbi_at_end(at)) < limit && rbi_table_run(table, host, &at);)
        if (rbi_run_extra(at.window, at.index).holders > holders &&
            rbi_run_is_tracked(at.window, at.index) &&
            !(rbi_at_run(at)->state & RBI_RUN_WAS_NAMED) && has_holder_without(table, host, anchor))
            return host;
    return end;
}

bool rbi_is_in_held_slice(struct rbi_table *table, uintptr_t host, void *scope)
{
    const struct rbi_known_pointer *slice = rbi_slice_around(table, host);
    return !slice || slice->is_end || !rbi_is_taken_out(table, slice->anchor - slice->lead, scope);
}

bool rbi_leads_to_guess(struct rbi_table *table, struct rbi_extent objects)
{
    RBI_EACH_SLOT (at, table, objects.start, objects.start + objects.size) {
        const uintptr_t target = rbi_is_followed(at) ? rbi_load64((const void *)at.where) : 0;
        const struct rbi_known_pointer *known =
            target ? rbi_next_pointer(table, target, target + 1) : NULL;
        if (known && !known->is_end && !rbi_find_pointer(table, target, NULL))
            return true;
    }
    return false;
}

static int by_anchor_alone(const void *anchor, const void *pointer)
{
    const uintptr_t a = *(const uintptr_t *)anchor,
                    b = ((const struct rbi_known_pointer *)pointer)->anchor;
    return (a > b) - (a < b);
}

static void doubt_own(const struct rbi_known_pointer *indexed)
{
    const struct rbi_footprint *footprint = indexed->footprint;
    const uintptr_t anchor = indexed->anchor;
    struct rbi_known_pointer *const first = footprint->pointers.items,
                                    *const end = first + footprint->pointers.count;
    struct rbi_known_pointer *own =
        bsearch(&anchor, first, footprint->pointers.count, sizeof *own, by_anchor_alone);
    while (own > first && own[-1].anchor == anchor)
        own--;
    for (; own < end && own->anchor == anchor; own++)
        own->is_guess |= own->where == indexed->where;
}

bool rbi_doubt_pointers(struct rbi_table *table, uintptr_t host, uintptr_t where)
{
    struct rbi_known *known = &table->known;
    bool any = false;
    complete_index(known);
    for (size_t at = first_from(known, host);
         at < known->index.count && known->index.items[at].anchor <= host + known->longest_lead;
         at++) {
        struct rbi_known_pointer *pointer = &known->index.items[at];
        if (!is_current(table, pointer) || pointer->anchor - pointer->lead != host)
            continue;
        any = true;
        if (pointer->is_guess || (pointer->where && pointer->where != where))
            continue;
        doubt_own(pointer);
        pointer->is_guess = true;
    }
    return any;
}

static bool is_unlike(const struct rbi_table *table, const struct rbi_known_pointer *pointer,
                      size_t size)
{
    return is_current(table, pointer) && pointer->site && pointer->site->size != size;
}

bool rbi_lies_in_pool(struct rbi_table *table, struct rbi_extent objects, size_t size)
{
    enum { NEIGHBOURS = 8 };
    complete_index(&table->known);
    const struct rbi_known_pointer *index = table->known.index.items;
    const uintptr_t end = objects.start + objects.size;
    const size_t below = first_from(&table->known, objects.start),
                 above = first_from(&table->known, end);
    for (size_t i = below; i > 0 && below - i < NEIGHBOURS; i--)
        if (index[i - 1].end > objects.start && is_unlike(table, &index[i - 1], size))
            return true;
    struct rbi_at at;
    if (!rbi_table_run(table, end, &at) ||
        (rbi_at_start(at) == end && !(rbi_at_run(at)->state & RBI_RUN_JOINED)))
        return false;
    for (size_t i = above; i < table->known.index.count && i - above < NEIGHBOURS; i++)
        if (index[i].anchor < rbi_at_end(at) + RBI_WINDOW && is_unlike(table, &index[i], size) &&
            rbi_table_find(table, end, index[i].anchor + 1).presence != RBI_ABSENT)
            return true;
    return false;
}
