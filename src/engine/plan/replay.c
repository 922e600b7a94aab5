/* Keeps, checks and sends replays; replay.h has the idea. */
#include "engine/plan/replay.h"
#include "shape/visit.h"

enum {
    PAGE = 4096,
    LONGEST_ROW = 256, /* of objects, so that threads get even shares */
    ROWS_AHEAD = 12,
    SHARES_A_THREAD = 16
};

/* One allocation, with the arrays after it. */
struct rbi_replay {
    uint64_t of_request, of_table, of_visits;
    unsigned threads;
    size_t item_count, sent_count, row_count;
    struct rbi_item *items; /* those with something to send come first */
    uintptr_t *bases;       /* of the items' windows, which may have gone */
    struct rbi_object_row *rows;
};

static bool extend_row(struct rbi_object_row *row, uintptr_t start, size_t count, size_t size)
{
    const size_t stride = row->count == 1 ? start - row->start : row->stride;
    if (row->count + count > LONGEST_ROW || stride > UINT32_MAX || (count > 1 && size != stride) ||
        start != row->start + row->count * stride)
        return false;
    row->stride = (uint32_t)stride;
    row->count += (uint32_t)count;
    return true;
}

void rbi_note_objects(struct rbi_plan *plan, struct rbi_scratch *scratch, uintptr_t start,
                      size_t count, size_t size, rootball_shape *shape)
{
    struct rbi_object_row *last =
        scratch->rows.count ? &scratch->rows.items[scratch->rows.count - 1] : NULL;
    if (!(last && last->shape == shape && extend_row(last, start, count, size)) &&
        !RBI_PUSH(scratch->rows,
                  (struct rbi_object_row){start, shape, (uint32_t)size, (uint32_t)count}))
        rbi_forgo_replay(plan);
}

/* ---- Digests. Each is a sum, so that threads can share it. ---- */

struct summing {
    const struct rbi_table *table;
    struct rbi_replay *replay;
    uint64_t (*digest)(struct summing *summing, size_t first, size_t end);
    size_t count;
    _Alignas(64) atomic_size_t next;
    _Atomic uint64_t sum;
    atomic_bool failed;
};

static void sum_shares(void *context, unsigned worker)
{
    (void)worker;
    struct summing *summing = context;
    const size_t share = summing->count / summing->replay->threads / SHARES_A_THREAD + 1;
    for (size_t first;
         !summing->failed && (first = atomic_fetch_add(&summing->next, share)) < summing->count;)
        summing->sum += summing->digest(summing, first, RBI_MIN(first + share, summing->count));
}

static bool sum_up(struct summing *summing, uint64_t *sum)
{
    rbi_team_run(summing->replay->threads, sum_shares, summing);
    *sum = summing->sum;
    return !summing->failed;
}

static uint64_t add_array(uint64_t digest, const void *array, size_t size)
{
    return rbi_mix(digest, array ? rbi_hash(array, size) : 0);
}

/* Of all but the slots' values, which a send sets anew. */
static uint64_t digest_window(const struct rbi_window *window)
{
    const size_t runs = window->run_count, count = window->slot_count;
    uint64_t digest = window->base;
    for (size_t i = 0; i < count; i++)
        digest += rbi_mix(window->slots[i] & ~RBI_SLOT_VALUE_MASK, window->base);
    digest = add_array(digest, window->slot_extras, count * sizeof *window->slot_extras);
    digest = add_array(digest, window->runs, runs * sizeof *window->runs);
    digest = add_array(digest, window->extras, runs * sizeof *window->extras);
    for (size_t i = 0; i < window->place_capacity; i++)
        digest = window->places[i] ? rbi_mix(digest + i, window->places[i]->birth) : digest;
    return digest;
}

static uint64_t digest_windows(struct summing *summing, size_t first, size_t end)
{
    uint64_t sum = 0;
    for (size_t i = first; i < end; i++) {
        struct rbi_window *window = rbi_table_window(summing->table, summing->replay->bases[i]);
        summing->replay->items[i].window = window;
        sum += window ? digest_window(window) : 0;
    }
    return sum;
}

static bool digest_table(const struct rbi_table *table, struct rbi_replay *replay, uint64_t *sum)
{
    return sum_up(&(struct summing){table, replay, digest_windows, .count = replay->item_count},
                  sum);
}

struct replayer {
    rootball_walk visitor;
    const struct rbi_table *table;
    uintptr_t page; /* the number of one that can be read */
    uint64_t sum;
    bool failed;
};

static int replay_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                        ptrdiff_t first, ptrdiff_t count, rootball_shape *shape);

/* An object that the structure no longer reaches may hold anything, and lead its shape anywhere. */
__attribute__((noinline)) static int visit_with_care(struct replayer *replayer,
                                                     const rootball_site_ *site, uintptr_t where,
                                                     ptrdiff_t first, ptrdiff_t count,
                                                     rootball_shape *shape)
{
    const unsigned kind = rbi_site_kind(site);
    struct rbi_at at;
    replayer->sum += rbi_mix(rbi_mix(where, (uintptr_t)site) + (uintptr_t)count, (uintptr_t)shape);
    if (kind == ROOTBALL_KIND_KEEP_ || kind == ROOTBALL_KIND_FLEXIBLE_)
        return 1;
    if (kind == ROOTBALL_KIND_MEMBER_) {
        for (; shape && count > 0 && !replayer->failed; count--, where += site->size)
            if (where / PAGE == replayer->page || rbi_table_run(replayer->table, where, &at))
                shape(&replayer->visitor, (const void *)where);
            else
                replayer->failed = true;
        return !replayer->failed;
    }
    if (kind == ROOTBALL_KIND_STRING_ || rbi_check_slot(where) ||
        !rbi_table_run(replayer->table, where, &at)) {
        replayer->failed = true;
        return 0;
    }
    replayer->page = where / PAGE;
    return replay_visit(&replayer->visitor, site, (const void *)where, first, count, shape);
}

static int replay_visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                        ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    enum {
        FOLLOWED =
            1 << ROOTBALL_KIND_BLOCK_ | 1 << ROOTBALL_KIND_ALIAS_ | 1 << ROOTBALL_KIND_INFERRED_
    };
    struct replayer *replayer = (struct replayer *)visitor;
    const uintptr_t slot = (uintptr_t)where;
    if (!RBI_LIKELY((FOLLOWED >> rbi_site_kind(site) & 1) && slot / PAGE == replayer->page &&
                    slot % sizeof(void *) == 0))
        return visit_with_care(replayer, site, slot, first, count, shape);
    const uint64_t target = rbi_mix(slot, rbi_load64(where)),
                   manner = rbi_mix((uintptr_t)site + ((uint64_t)visitor->input_ << 56),
                                    (uintptr_t)shape + ((uint64_t)visitor->hints_ << 40));
    replayer->sum += rbi_mix(target + (uintptr_t)count, manner + (uintptr_t)first);
    return 1;
}

static uint64_t digest_rows(struct summing *summing, size_t first, size_t end)
{
    const struct rbi_object_row *rows = summing->replay->rows;
    struct replayer replayer = {.visitor = {.visit_ = replay_visit}, .table = summing->table};
    for (size_t i = first; i < end && !replayer.failed; i++) {
        const struct rbi_object_row row = rows[i];
        __builtin_prefetch((const void *)rows[RBI_MIN(i + ROWS_AHEAD, end - 1)].start);
        for (size_t k = 0, object = row.start; k < row.count; k++, object += row.stride) {
            replayer.page = object / PAGE;
            row.shape(&replayer.visitor, (const void *)object);
        }
    }
    if (replayer.failed)
        summing->failed = true;
    return replayer.sum;
}

static bool digest_visits(const struct rbi_table *table, struct rbi_replay *replay, uint64_t *sum)
{
    return sum_up(&(struct summing){table, replay, digest_rows, .count = replay->row_count}, sum);
}

static uint64_t digest_request(const struct rbi_request *request)
{
    const uint64_t facts[] = {
        (uintptr_t)request->host,  (uint64_t)request->count, request->size,
        (uintptr_t)request->shape, request->flags,           request->follows};
    return rbi_hash((const void *)facts, sizeof facts);
}

/* ---- Replays ---- */

struct copying {
    const struct rbi_plan *plan;
    struct rbi_replay *replay;
    atomic_uint next;
};

static void copy_rows(void *context, unsigned worker)
{
    (void)worker;
    struct copying *copying = context;
    const struct rbi_scratch *scratch = copying->plan->scratch;
    for (unsigned finder; (finder = copying->next++) < copying->plan->walk_threads;) {
        struct rbi_object_row *to = copying->replay->rows;
        for (unsigned i = 0; i < finder; i++)
            to += scratch[i].rows.count;
        for (size_t k = 0; k < scratch[finder].rows.count; k++)
            to[k] = scratch[finder].rows.items[k];
    }
}

static struct rbi_replay *create_replay(const struct rbi_plan *plan, size_t *size)
{
    size_t items = plan->parts.count, ranges = 0, rows = 0;
    for (size_t i = 0; i < items; i++)
        ranges += plan->parts.items[i]->item.count;
    for (unsigned i = 0; i < plan->walk_threads; i++)
        rows += plan->scratch[i].rows.count;
    *size = sizeof(struct rbi_replay) + items * (sizeof(struct rbi_item) + sizeof(uintptr_t)) +
            rows * sizeof(struct rbi_object_row) + ranges * sizeof(struct rbi_range);
    struct rbi_replay *replay = rbi_alloc(*size);
    if (!replay)
        return NULL;
    *replay = (struct rbi_replay){.of_request = digest_request(plan->request),
                                  .threads = plan->threads,
                                  .item_count = items,
                                  .row_count = rows,
                                  .items = (void *)(replay + 1)};
    replay->bases = (void *)(replay->items + items);
    replay->rows = (void *)(replay->bases + items);
    struct rbi_range *range = (void *)(replay->rows + rows);
    for (size_t i = 0, unsent = items; i < items; i++) {
        const struct rbi_item *item = &plan->parts.items[i]->item;
        const size_t at = item->count ? replay->sent_count++ : --unsent;
        replay->bases[at] = plan->parts.items[i]->base;
        replay->items[at] = (struct rbi_item){NULL, range, item->count, item->trusted};
        for (size_t k = 0; k < item->count; k++)
            *range++ = item->ranges[k];
    }
    rbi_team_run(plan->threads, copy_rows, &(struct copying){plan, replay, 0});
    return replay;
}

void rbi_keep_replay(const struct rbi_plan *plan, struct rbi_footprint *footprint)
{
    if (plan->overlaps.count || plan->by_hand)
        return;
    const struct rbi_table *table = &plan->device->table;
    rbi_footprint_drop_replay(footprint);
    struct rbi_replay *replay = footprint->replay = create_replay(plan, &footprint->replay_size);
    if (replay && !(digest_table(table, replay, &replay->of_table) &&
                    digest_visits(table, replay, &replay->of_visits)))
        rbi_footprint_drop_replay(footprint);
}

bool rbi_can_replay(rootball_device *device, const struct rbi_request *request,
                    struct rbi_footprint *footprint)
{
    struct rbi_replay *replay = footprint->replay;
    uint64_t digest;
    /* The table comes first, since it vouches for the objects' memory. */
    if (replay && !footprint->older && !footprint->sharers &&
        replay->of_request == digest_request(request) &&
        digest_table(&device->table, replay, &digest) && digest == replay->of_table &&
        digest_visits(&device->table, replay, &digest) && digest == replay->of_visits)
        return true;
    rbi_footprint_drop_replay(footprint);
    return false;
}

rootball_status rbi_send_replay(rootball_device *device, const struct rbi_footprint *footprint)
{
    return rbi_transfer_items(device, &(struct rbi_transfer){.kind = RBI_SEND},
                              footprint->replay->items, footprint->replay->sent_count);
}
