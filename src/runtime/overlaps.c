/* Clauses of one directive that name the same bytes, as when an argument is another one or a part
 * of it: copyin(in[0:n]) copyout(out[0:m]).
 *
 * They share one entry, so only the first to enter and the last to leave would move anything. The
 * standard gives them no order, and here each moves what it names in any order. */
#include "runtime/clauses.h"

typedef const struct rootball_acc_item item_t;

static bool sends(item_t *item)
{
    return item->clause == ROOTBALL_ACC_COPY || item->clause == ROOTBALL_ACC_COPYIN ||
           item->clause == ROOTBALL_ACC_IMPLICIT;
}

static bool receives(item_t *item)
{
    return item->clause == ROOTBALL_ACC_COPY || item->clause == ROOTBALL_ACC_COPYOUT ||
           item->clause == ROOTBALL_ACC_IMPLICIT;
}

static bool allocates(item_t *item)
{
    return item->clause <= ROOTBALL_ACC_CREATE;
}

/* Of a table, its pointers. Empty if the item has no length of its own, or only asks. */
static struct rbi_extent bytes_of(const struct rbi_acc_job *job, item_t *item)
{
    if ((!allocates(item) && item->clause != ROOTBALL_ACC_DELETE) ||
        (item->flags & ROOTBALL_ACC_BARE))
        return (struct rbi_extent){0};
    const struct rbi_acc_block block = rbi_acc_first_block(job, item);
    return (struct rbi_extent){block.host, (size_t)block.count * block.size};
}

static bool contains(struct rbi_extent outer, struct rbi_extent inner)
{
    return inner.size && inner.size <= outer.size &&
           inner.start - outer.start <= outer.size - inner.size;
}

/* Bare pointers have no bytes yet, and are the same as whatever starts where they point. */
static bool is_same(const struct rbi_acc_job *job, const struct rbi_acc_overlap *overlaps, size_t i,
                    size_t k)
{
    const struct rbi_extent a = overlaps[i].bytes, b = overlaps[k].bytes;
    item_t *one = &job->directive->items[i], *other = &job->directive->items[k];
    if (a.size && b.size)
        return a.start == b.start && a.size == b.size;
    return one->base == other->base && allocates(other) &&
           rbi_acc_first_block(job, one).host == rbi_acc_first_block(job, other).host;
}

static void compare_with_others(const struct rbi_acc_job *job, struct rbi_acc_overlap *overlaps,
                                size_t i)
{
    struct rbi_acc_overlap *own = &overlaps[i];
    for (size_t k = 0; k < job->directive->item_count; k++) {
        const struct rbi_extent bytes = overlaps[k].bytes;
        if (k != i && is_same(job, overlaps, i, k)) {
            own->sends |= sends(&job->directive->items[k]);
            own->receives |= receives(&job->directive->items[k]);
        }
        if (contains(bytes, own->bytes) && bytes.size > overlaps[own->outer].bytes.size)
            own->outer = k;
    }
    struct rbi_acc_overlap *outer = &overlaps[own->outer];
    uintptr_t address;
    if (outer != own)
        outer->was_absent = rbi_acc_find(job->device, outer->bytes.start, outer->bytes.size, 0,
                                         &address) != RBI_NAMED;
}

void rbi_acc_find_overlaps(const struct rbi_acc_job *job, struct rbi_acc_overlap *overlaps)
{
    const struct rootball_acc_directive *directive = job->directive;
    const size_t count = directive->item_count;
    for (size_t i = 0; i < count; i++) {
        item_t *item = &directive->items[i];
        overlaps[i] = (struct rbi_acc_overlap){.bytes = count > 1 ? bytes_of(job, item)
                                                                  : (struct rbi_extent){0},
                                               .outer = i,
                                               .sends = sends(item),
                                               .receives = receives(item)};
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        if (allocates(&directive->items[i]) || overlaps[i].bytes.size)
            compare_with_others(job, overlaps, i);
}

void rbi_acc_enter_inside(struct rbi_acc_job *job, item_t *item,
                          const struct rbi_acc_overlap *outer)
{
    job->item_flags = 0;
    if (sends(item) && !outer->sends)
        rbi_acc_each_part(job, item, RBI_ACC_RUNS, rbi_acc_send);
    if (receives(item) && !outer->receives)
        rbi_acc_each_part(job, item, RBI_ACC_RUNS, rbi_acc_fetch_at_end);
}

void rbi_acc_fetch_overlaps(struct rbi_acc_job *job)
{
    const size_t count = job->directive->item_count;
    if (count < 2)
        return;
    struct rbi_acc_overlap overlaps[count];
    rbi_acc_find_overlaps(job, overlaps);
    job->item_flags = RBI_IF_PRESENT;
    for (size_t i = 0; i < count; i++) {
        item_t *item = &job->directive->items[i];
        if (!receives(item))
            continue;
        const struct rbi_extent outer = overlaps[overlaps[i].outer].bytes;
        uint64_t exits = 0;
        for (size_t k = 0; k < count; k++)
            exits += contains(outer, overlaps[k].bytes);
        if (exits > 1 && rbi_acc_exits_end(job, outer.start, exits))
            rbi_acc_each_part(job, item, RBI_ACC_RUNS, rbi_acc_fetch);
    }
}
