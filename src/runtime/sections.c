/* From an item's ranges to contiguous blocks.
 *
 * The ranges fall into groups, each starting at a pointer: `double (**a)[3]` in a[0:n][0:m][0:3]
 * has the groups [0:n] and [0:m][0:3]. A group is one block. Those of the last group hold the
 * elements; the others are tables, whose pointers lead to the next group. Null rows are skipped.
 * Rows that follow each other on the host are one block, and so stay together on the device. */
#include "runtime/clauses.h"

struct traversal {
    struct rbi_acc_job *job;
    const struct rootball_acc_item *item;
    enum rbi_acc_part part;
    rbi_acc_visit *visit;
    struct rbi_acc_block row; /* the first of `rows` adjacent ones that wait */
    ptrdiff_t rows;
};

bool rbi_acc_has_tables(const struct rootball_acc_item *item)
{
    for (size_t d = 1; d < item->rank; d++)
        if (item->ranges[d].indirect)
            return true;
    return false;
}

static size_t group_end(const struct rootball_acc_item *item, size_t d)
{
    do
        d++;
    while (d < item->rank && !item->ranges[d].indirect);
    return d;
}

static bool is_whole(const struct rootball_acc_range *ranges, size_t d, size_t end)
{
    for (; d < end; d++)
        if (ranges[d].first || (size_t)ranges[d].count * ranges[d].size != ranges[d - 1].size)
            return false;
    return true;
}

static uintptr_t offset_of(const struct rootball_acc_range *range, ptrdiff_t index)
{
    return (uintptr_t)(range->first + index) * range->size;
}

/* The block for the rest of a group from range `d` on, whose array starts at `array`. */
static struct rbi_acc_block block_of(const struct rbi_acc_job *job,
                                     const struct rootball_acc_item *item, size_t d,
                                     uintptr_t array)
{
    const struct rootball_acc_range *ranges = item->ranges;
    const size_t end = group_end(item, d);
    bool empty = !array;
    for (size_t k = d; k < end; k++) {
        if (ranges[k].count < 0) {
            const struct rbi_origin origin = rbi_acc_origin(job, item);
            rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_SHAPE, "a section of %s has the length %ld",
                                  origin.text, ranges[k].count),
                         &origin);
        }
        empty |= ranges[k].count == 0;
    }
    for (; d + 1 < end && ranges[d].count == 1; d++)
        array += offset_of(&ranges[d], 0);
    const size_t size = ranges[end - 1].size ? ranges[end - 1].size : 1;
    const ptrdiff_t each = ranges[d].size == size ? 1 : (ptrdiff_t)(ranges[d].size / size);
    struct rbi_acc_block block = {.item = item,
                                  .host = array + offset_of(&ranges[d], 0),
                                  .first = (ptrdiff_t)((size_t)ranges[d].first * (size_t)each),
                                  .size = size,
                                  .is_table = end < item->rank,
                                  .has_gaps = !is_whole(ranges, d + 1, end)};
    if (block.is_table && !empty)
        block.rows = (struct rbi_rows){offset_of(&ranges[end], 0),
                                       (size_t)ranges[end].count * ranges[end].size};
    if (!empty && __builtin_mul_overflow(ranges[d].count, each, &block.count))
        block.count = PTRDIFF_MAX; /* which the engine refuses by name */
    return block;
}

struct rbi_acc_block rbi_acc_first_block(const struct rbi_acc_job *job,
                                         const struct rootball_acc_item *item)
{
    const uintptr_t base = (uintptr_t)item->base;
    const struct rootball_acc_range *range = item->ranges;
    if (item->rank == 1 && base && range->count > 0 && range->size) /* by far the commonest */
        return (struct rbi_acc_block){.item = item,
                                      .host = base + offset_of(range, 0),
                                      .first = range->first,
                                      .count = range->count,
                                      .size = range->size};
    if (item->rank)
        return block_of(job, item, 0, base);
    return (struct rbi_acc_block){
        .item = item, .host = base, .count = base && item->size, .size = item->size};
}

static bool note_entry(const struct rbi_entry *entry, void *any)
{
    (void)entry;
    *(bool *)any = true;
    return false;
}

/* Rows that were entered one by one must be counted one by one. */
static bool can_join(rootball_device *device, uintptr_t host, size_t size)
{
    uintptr_t address;
    const enum rbi_presence presence = rbi_find(device, (const void *)host, size, 0, &address);
    bool named = presence == RBI_PARTLY_PRESENT;
    if (presence == RBI_CARRIED)
        rbi_list_entries(device, (const void *)host, size, note_entry, &named);
    return !named;
}

static void flush_rows(struct traversal *t)
{
    const size_t row_size = (size_t)t->row.count * t->row.size;
    if (t->rows > 1 && can_join(t->job->device, t->row.host, row_size * (size_t)t->rows)) {
        t->row.count *= t->rows;
        t->row.row_size = row_size;
        t->rows = 1;
    }
    for (; t->rows > 0; t->rows--, t->row.host += row_size)
        t->visit(t->job, &t->row);
}

static void add_row(struct traversal *t, const struct rbi_acc_block *row)
{
    if (t->rows && row->host == t->row.host + (size_t)t->rows * (size_t)row->count * row->size) {
        t->rows++;
        return;
    }
    flush_rows(t);
    t->row = *row;
    t->rows = 1;
}

static void visit_link(struct traversal *t, uintptr_t slot, uintptr_t pointer, uintptr_t start)
{
    const struct rbi_acc_block link = {
        .item = t->item, .host = slot, .first = (ptrdiff_t)(start - pointer)};
    t->visit(t->job, &link);
}

static void visit_group(struct traversal *t, size_t d, uintptr_t slot, uintptr_t pointer);

static void visit_pointers(struct traversal *t, size_t d, uintptr_t array)
{
    const struct rootball_acc_range *range = &t->item->ranges[d];
    for (ptrdiff_t i = 0; i < range->count; i++) {
        const uintptr_t element = array + offset_of(range, i);
        if (t->item->ranges[d + 1].indirect)
            visit_group(t, d + 1, element, *(const uintptr_t *)element);
        else
            visit_pointers(t, d + 1, element);
    }
}

static void visit_runs(struct traversal *t, size_t d, uintptr_t array)
{
    const struct rbi_acc_block block = block_of(t->job, t->item, d, array);
    if (!block.has_gaps) {
        t->visit(t->job, &block);
        return;
    }
    for (ptrdiff_t i = 0; i < t->item->ranges[d].count; i++)
        visit_runs(t, d + 1, array + offset_of(&t->item->ranges[d], i));
}

static void visit_group(struct traversal *t, size_t d, uintptr_t slot, uintptr_t pointer)
{
    const struct rbi_acc_block block = block_of(t->job, t->item, d, pointer);
    if (!block.count)
        return;
    if (t->part == RBI_ACC_LINKS && slot)
        visit_link(t, slot, pointer, block.host);
    if (block.is_table && t->part == RBI_ACC_TABLES)
        t->visit(t->job, &block);
    const size_t end = group_end(t->item, d);
    if (block.is_table && (t->part != RBI_ACC_TABLES || group_end(t->item, end) < t->item->rank))
        visit_pointers(t, d, pointer);
    else if (!block.is_table && t->part == RBI_ACC_RUNS && block.has_gaps)
        visit_runs(t, d, pointer);
    else if (!block.is_table && (t->part == RBI_ACC_RUNS || t->part == RBI_ACC_ELEMENTS))
        add_row(t, &block);
}

void rbi_acc_each_part(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                       enum rbi_acc_part part, rbi_acc_visit *visit)
{
    struct traversal t = {.job = job, .item = item, .part = part, .visit = visit};
    const uintptr_t base = (uintptr_t)item->base;
    if (item->rank) {
        visit_group(&t, 0, (uintptr_t)item->slot, base);
        flush_rows(&t);
        return;
    }
    const struct rbi_acc_block block = rbi_acc_first_block(job, item);
    if (block.count && (part == RBI_ACC_ELEMENTS || part == RBI_ACC_RUNS))
        visit(job, &block);
}
