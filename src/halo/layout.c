/* From a plan's lists to its messages and the kernel's table, all on the host.
 *
 * Sorted by group, side and neighbour, the lists fall into batches, one for each group and side. A
 * batch becomes one run of entries, which all of the group's arrays share. The table is the jobs,
 * then each job's section offsets, then the batches' entries. */
#include "halo/plan.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const uint64_t INDEX_MASK = ((uint64_t)1 << RBI_HALO_INDEX_BITS) - 1;

struct batch {
    const struct rbi_halo_list *lists;
    size_t list_count;
    size_t count; /* of entries */
};

static rootball_status no_memory(void)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to lay out the halo plan");
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_batch(const void *left, const void *right)
{
    const struct rbi_halo_list *a = left;
    const struct rbi_halo_list *b = right;
    if (a->group != b->group)
        return COMPARE(a->group, b->group);
    if (a->side != b->side)
        return COMPARE(a->side, b->side);
    return a->neighbour != b->neighbour ? COMPARE(a->neighbour, b->neighbour)
                                        : COMPARE(a->order, b->order);
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static struct batch batch_at(const rootball_halo *halo, size_t first)
{
    struct batch batch = {.lists = &halo->lists[first]};
    for (size_t i = first; i < halo->list_count && halo->lists[i].group == batch.lists->group &&
                           halo->lists[i].side == batch.lists->side;
         i++) {
        batch.list_count++;
        batch.count += halo->lists[i].count;
    }
    return batch;
}

static int64_t index_at(const struct rbi_halo_list *list, size_t i)
{
    return list->indices ? list->indices[i] : list->first + (int64_t)i;
}

/* ---- Checks ---- */

static rootball_status check_indices(const struct rbi_halo_list *list,
                                     const struct rbi_halo_array *array)
{
    /* A range's first bad index is its start or the array's end. */
    size_t bad = 0;
    if (list->indices)
        while (bad < list->count && (uint64_t)list->indices[bad] < array->count)
            bad++;
    else if ((uint64_t)list->first < array->count)
        bad = array->count - (size_t)list->first;
    if (bad >= list->count)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                    "halo index %" PRId64 " is outside %s, which has %zu elements\n"
                    "  it is item %zu of %s, %s neighbour %d, added at %s:%d\n"
                    "  %s was added at %s:%d\n"
                    "  fix: count indices from 0, and include the ghosts in the array's count",
                    index_at(list, bad), array->origin.text, array->count, bad, list->origin.text,
                    list->side == ROOTBALL_HALO_SEND ? "sent to" : "received from", list->neighbour,
                    list->origin.file, list->origin.line, array->origin.text, array->origin.file,
                    array->origin.line);
}

static rootball_status check_batch(const rootball_halo *halo, struct batch batch)
{
    const struct rbi_halo_array *shortest = NULL;
    for (size_t i = 0; i < halo->array_count; i++) {
        const struct rbi_halo_array *array = &halo->arrays[i];
        if (array->group == batch.lists->group && (!shortest || array->count < shortest->count))
            shortest = array;
    }
    if (!shortest)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "halo group %d has a list, added at %s:%d, but no array",
                        batch.lists->group, batch.lists->origin.file, batch.lists->origin.line);
    if (batch.count > UINT32_MAX)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "halo group %d has %zu indices on one side; the limit is 2^32 - 1",
                        batch.lists->group, batch.count);
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; status == ROOTBALL_OK && i < batch.list_count; i++)
        status = check_indices(&batch.lists[i], shortest);
    return status;
}

/* ---- Entries ---- */

static rootball_status list_neighbours(rootball_halo *halo)
{
    int *neighbours = halo->neighbours = calloc(halo->list_count + 1, sizeof *neighbours);
    if (!neighbours)
        return no_memory();
    for (size_t i = 0; i < halo->list_count; i++)
        neighbours[i] = halo->lists[i].neighbour;
    qsort(neighbours, halo->list_count, sizeof *neighbours, by_number);
    for (size_t i = 0; i < halo->list_count; i++)
        if (i == 0 || neighbours[i] != neighbours[i - 1])
            neighbours[halo->neighbour_count++] = neighbours[i];
    if (halo->neighbour_count > UINT64_MAX >> RBI_HALO_INDEX_BITS)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "a halo plan takes fewer than 2^%d neighbours",
                        64 - RBI_HALO_INDEX_BITS);
    return ROOTBALL_OK;
}

/* Also counts each neighbour's entries. */
static void fill_entries(const rootball_halo *halo, struct batch batch,
                         struct rbi_halo_entry *entries, uint64_t *counts)
{
    uint64_t neighbour = 0;
    for (const struct rbi_halo_list *list = batch.lists; list < batch.lists + batch.list_count;
         list++) {
        while (halo->neighbours[neighbour] != list->neighbour)
            neighbour++;
        for (size_t i = 0; i < list->count; i++)
            *entries++ = (struct rbi_halo_entry){.target = (uint64_t)index_at(list, i) |
                                                           neighbour << RBI_HALO_INDEX_BITS,
                                                 .position = (uint32_t)counts[neighbour]++};
    }
}

static int by_index(const void *left, const void *right)
{
    const struct rbi_halo_entry *a = left;
    const struct rbi_halo_entry *b = right;
    if ((a->target ^ b->target) & INDEX_MASK)
        return COMPARE(a->target & INDEX_MASK, b->target & INDEX_MASK);
    return a->target != b->target ? COMPARE(a->target, b->target)
                                  : COMPARE(a->position, b->position);
}

static bool repeats(const struct rbi_halo_entry *sorted, size_t i)
{
    return i > 0 && ((sorted[i].target ^ sorted[i - 1].target) & INDEX_MASK) == 0;
}

/* Puts the heads first, by rising index, and hangs each one's repeats from it. Returns how many
 * heads there are, or 0 for lack of memory. */
static size_t chain_repeats(struct rbi_halo_entry *entries, size_t count)
{
    struct rbi_halo_entry *sorted = malloc(count * sizeof *sorted);
    if (!sorted)
        return 0;
    memcpy(sorted, entries, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, by_index);
    size_t heads = 0;
    for (size_t i = 0; i < count; i++)
        heads += !repeats(sorted, i);

    size_t next_head = 0;
    size_t next_repeat = heads;
    for (size_t i = 0, previous = 0; i < count; i++) {
        size_t place = repeats(sorted, i) ? next_repeat++ : next_head++;
        if (repeats(sorted, i))
            entries[previous].next = (uint32_t)place;
        entries[place] = sorted[i];
        previous = place;
    }
    free(sorted);
    return heads;
}

static uint64_t *sections_of(const rootball_halo *halo, rootball_halo_side side, size_t array)
{
    return (uint64_t *)((char *)halo->table.host + rbi_halo_jobs(halo, side)[array].sections);
}

/* Writes the batch's entries at `offset` in the table. Each of its jobs' sections is left holding
 * its number of elements, for place_sections. */
static rootball_status add_batch(rootball_halo *halo, struct batch batch, size_t offset)
{
    rootball_halo_side side = batch.lists->side;
    struct rbi_halo_entry *entries = (struct rbi_halo_entry *)((char *)halo->table.host + offset);
    uint64_t *counts = calloc(halo->neighbour_count, sizeof *counts);
    if (!counts)
        return no_memory();
    fill_entries(halo, batch, entries, counts);
    size_t heads = side == ROOTBALL_HALO_SEND ? batch.count : chain_repeats(entries, batch.count);

    for (size_t i = 0; heads > 0 && i < halo->array_count; i++) {
        struct rbi_halo_array *array = &halo->arrays[i];
        if (array->group != batch.lists->group)
            continue;
        rbi_halo_jobs(halo, side)[i].entries = offset;
        memcpy(sections_of(halo, side, i), counts, halo->neighbour_count * sizeof *counts);
        array->heads[side] = heads;
        if (side == ROOTBALL_HALO_RECEIVE) {
            array->first_received = entries[0].target & INDEX_MASK;
            array->past_received = (entries[heads - 1].target & INDEX_MASK) + 1;
        }
    }
    free(counts);
    return heads > 0 ? ROOTBALL_OK : no_memory();
}

/* ---- Messages ---- */

static uint64_t sign(uint64_t signature, uint64_t value)
{
    signature = (signature ^ value) * 0x9E3779B97F4A7C15U;
    return signature ^ signature >> 32;
}

static rootball_status place_sections(rootball_halo *halo, rootball_halo_side side)
{
    halo->messages[side] = calloc(halo->neighbour_count + 1, sizeof *halo->messages[side]);
    if (!halo->messages[side])
        return no_memory();
    size_t end = 0;
    for (size_t neighbour = 0; neighbour < halo->neighbour_count; neighbour++) {
        struct rbi_halo_message *message = &halo->messages[side][neighbour];
        message->offset = end;
        for (size_t i = 0; i < halo->array_count; i++) {
            const struct rbi_halo_array *array = &halo->arrays[i];
            uint64_t *section = &sections_of(halo, side, i)[neighbour];
            size_t count = *section;
            *section = end;
            if (count == 0)
                continue;
            if (count * array->size > PTRDIFF_MAX / 2 || end > PTRDIFF_MAX / 2)
                return rbi_fail(ROOTBALL_ERROR_MEMORY, "the halo's buffer is larger than memory");
            end += count * array->size;
            end += (0 - end) % RBI_HALO_ALIGNMENT;
            message->elements += count;
            message->signature =
                sign(sign(sign(message->signature, count), array->size), array->type);
        }
        message->size = end - message->offset;
    }
    halo->sizes[side] = end;
    return ROOTBALL_OK;
}

/* Sets *entries_offset to where the entries start. */
static rootball_status make_table(rootball_halo *halo, size_t *entries_offset)
{
    size_t job_count = RBI_HALO_SIDES * halo->array_count;
    size_t sections_offset = job_count * sizeof(struct rbi_halo_job);
    size_t sections_size = halo->neighbour_count * sizeof(uint64_t);
    /* Two sides make this a multiple of 16, which the kernel's loads of entries need. */
    *entries_offset = sections_offset + job_count * sections_size;
    size_t entry_count = 1;
    for (size_t i = 0; i < halo->list_count; i++)
        entry_count += halo->lists[i].count;
    halo->table.size = *entries_offset + entry_count * sizeof(struct rbi_halo_entry);
    struct rbi_halo_job *jobs = halo->table.host = calloc(1, halo->table.size);
    if (!jobs)
        return no_memory();
    for (size_t i = 0; i < job_count; i++)
        jobs[i].sections = sections_offset + i * sections_size;
    return ROOTBALL_OK;
}

rootball_status rbi_halo_lay_out(rootball_halo *halo)
{
    if (halo->list_count > 0)
        qsort(halo->lists, halo->list_count, sizeof *halo->lists, by_batch);
    rootball_status status = ROOTBALL_OK;
    struct batch batch;
    for (size_t i = 0; status == ROOTBALL_OK && i < halo->list_count; i += batch.list_count) {
        batch = batch_at(halo, i);
        if (batch.count > 0)
            status = check_batch(halo, batch);
    }

    size_t offset = 0;
    if (status == ROOTBALL_OK)
        status = list_neighbours(halo);
    if (status == ROOTBALL_OK)
        status = make_table(halo, &offset);
    for (size_t i = 0; status == ROOTBALL_OK && i < halo->list_count; i += batch.list_count) {
        batch = batch_at(halo, i);
        if (batch.count > 0)
            status = add_batch(halo, batch, offset);
        offset += batch.count * sizeof(struct rbi_halo_entry);
    }
    if (status == ROOTBALL_OK)
        status = place_sections(halo, ROOTBALL_HALO_SEND);
    return status == ROOTBALL_OK ? place_sections(halo, ROOTBALL_HALO_RECEIVE) : status;
}

void rbi_halo_free_layout(rootball_halo *halo)
{
    free(halo->neighbours);
    halo->neighbours = NULL;
    halo->neighbour_count = 0;
    for (int side = 0; side < RBI_HALO_SIDES; side++) {
        free(halo->messages[side]);
        halo->messages[side] = NULL;
    }
    free(halo->table.host);
    halo->table = (struct rbi_halo_memory){0};
}

const struct rbi_halo_message *rbi_halo_find_message(const rootball_halo *halo,
                                                     rootball_halo_side side, int neighbour)
{
    const int *found =
        bsearch(&neighbour, halo->neighbours, halo->neighbour_count, sizeof neighbour, by_number);
    return found ? &halo->messages[side][found - halo->neighbours] : NULL;
}
