/* Builds, visits and frees the works' structures. */
#include "structures.h"

#include "table.h"
#include "team.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

#define RECORD                                                                                     \
    {                                                                                              \
        16, 4, 16, NULL, NULL                                                                      \
    }
#define TRANSFERS (COPY_IN | UPDATE_DEVICE | UPDATE_SELF | COPY_OUT)
#define ALL_PEERS (PACKER | FLAT | MANAGED | PER_BLOCK | DIRECTIVES)

const struct work works[] = {
    {"records", 200000, RECORD, IN_ORDER,
     TRANSFERS | UPDATE_FEW | UPDATE_AGAIN | ROUND_TRIP | BOOKKEEPING, ALL_PEERS, false},
    {"shuffled", 200000, RECORD, SHUFFLED, TRANSFERS, ALL_PEERS, false},
    /* 256 rows of 256 RGB pixels. */
    {"images", 1000, {0, 256, 192, NULL, NULL}, IN_ORDER, TRANSFERS, ALL_PEERS, false},
    {"tree", (1 << 22) - 1, {0}, IN_ORDER, TRANSFERS | BOOKKEEPING, ALL_PEERS, false},
    {"1KB", 1, {124, 1, 124, NULL, NULL}, IN_ORDER, TRANSFERS | IN_AND_OUT, ALL_PEERS, false},
    {"large", 32, {1 << 22, 0, 0, NULL, NULL}, IN_ORDER, COPY_IN | COPY_OUT, ALL_PEERS, false},
    {"compact", 2000, RECORD, IN_ORDER, COPY_IN | COPY_OUT | BOOKKEEPING, PACKER, false},
    {"scattered", 2000, RECORD, SCATTERED, COPY_IN | COPY_OUT | BOOKKEEPING, PACKER, false},
    {"layout", 20000, RECORD, IN_ORDER, KERNEL, PACKER | PER_BLOCK, false},
    {"one-thread", 200000, RECORD, IN_ORDER, TRANSFERS, PACKER, false},
    {"scale-120K", 20000, RECORD, IN_ORDER, COPY_IN | COPY_OUT | BOOKKEEPING, 0, false},
    {"scale-1.2M", 200000, RECORD, IN_ORDER, COPY_IN | COPY_OUT | BOOKKEEPING, 0, false},
    {"scale-12M", 2000000, RECORD, IN_ORDER, COPY_IN | COPY_OUT | BOOKKEEPING, 0, true},
    {"scale-120M", 20000000, RECORD, IN_ORDER, COPY_IN | COPY_OUT | BOOKKEEPING, 0, true},
    {0}};

/* Scattered blocks lie about 5 MB apart, so the default 12,000 of them span 63 GB. */
enum { SCATTER_STRIDE = (5 << 20) + 4096 + 272, BLOCK_ALIGNMENT = 16 };

/* Subtrees at this depth, or so many slices of the records, are enough to keep all threads busy. */
enum { SLICE_DEPTH = 7, SLICES = 1 << SLICE_DEPTH };

/* Below this, waking the threads costs more than a visit. */
enum { PARALLEL_BYTES = 1 << 16 };

static bool is_tree(const struct work *work)
{
    return !work->form.n && !work->form.nrows;
}

int tree_height(const struct structure *structure)
{
    return 63 - __builtin_clzll(structure->count + 1);
}

struct node *tree_node(struct node *root, size_t number)
{
    for (int bit = 62 - __builtin_clzll(number); bit >= 0; bit--)
        root = number >> bit & 1 ? root->right : root->left;
    return root;
}

void *structure_root(const struct structure *structure)
{
    return structure->tree ? (void *)structure->tree : structure->records;
}

struct structure structure_plan(const struct work *work, size_t count)
{
    struct structure plan = {.work = work, .count = count ? count : 1};
    const struct record *form = &work->form;
    if (is_tree(work)) {
        plan.blocks = plan.count = ((size_t)1 << tree_height(&plan)) - 1;
        plan.bytes = plan.count * sizeof(struct node);
        plan.pointers = 3 * plan.count;
    } else {
        size_t row = sizeof(void *) + form->ncolumns * sizeof(uint32_t);
        plan.blocks = 1 + plan.count * (size_t)(!!form->n + !!form->nrows + form->nrows);
        plan.bytes = plan.count * (sizeof *form + form->n * sizeof(uint32_t) + form->nrows * row);
        plan.pointers = plan.count * (2U + form->nrows);
    }
    return plan;
}

size_t structure_pool_size(const struct structure *structure)
{
    return structure->bytes + structure->blocks * (structure->stride + BLOCK_ALIGNMENT);
}

static void *allocate(struct structure *structure, size_t size)
{
    if (!size)
        return NULL;
    void *block = structure->pool ? structure->next : malloc(size);
    if (!block)
        bench_fail("%s: out of host memory", structure->work->name);
    if (structure->pool)
        structure->next +=
            (size + BLOCK_ALIGNMENT - 1) / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT + structure->stride;
    return block;
}

static uint32_t next_random(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33);
}

static uint32_t *make_values(struct structure *structure, size_t count)
{
    uint32_t *values = allocate(structure, count * sizeof *values);
    uint32_t first = next_random();
    for (size_t i = 0; i < count; i++)
        values[i] = (first + (uint32_t)i * 2654435761U) >> 8;
    return values;
}

static void shuffle_rows(struct structure *structure)
{
    size_t nrows = structure->work->form.nrows;
    for (size_t i = structure->count * nrows; i > 1; i--) {
        size_t other = next_random() % i;
        uint32_t **a = &structure->records[(i - 1) / nrows].rows[(i - 1) % nrows];
        uint32_t **b = &structure->records[other / nrows].rows[other % nrows];
        uint32_t *moved = *a;
        *a = *b;
        *b = moved;
    }
}

static void make_records(struct structure *structure)
{
    structure->records = allocate(structure, structure->count * sizeof(struct record));
    for (size_t i = 0; i < structure->count; i++) {
        struct record record = structure->work->form;
        record.values = make_values(structure, record.n);
        record.rows = allocate(structure, record.nrows * sizeof *record.rows);
        for (size_t r = 0; r < record.nrows; r++)
            record.rows[r] = make_values(structure, record.ncolumns);
        structure->records[i] = record;
    }
    if (structure->work->placement == SHUFFLED)
        shuffle_rows(structure);
}

static struct node *make_tree(struct structure *structure, struct node *parent, int height)
{
    if (!height)
        return NULL;
    struct node *node = allocate(structure, sizeof *node);
    node->parent = parent;
    node->value = next_random();
    node->left = make_tree(structure, node, height - 1);
    node->right = make_tree(structure, node, height - 1);
    return node;
}

static void *reserve_addresses(struct structure *structure)
{
    structure->stride = SCATTER_STRIDE;
    size_t size = structure_pool_size(structure);
    void *space = mmap(NULL, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (space == MAP_FAILED)
        bench_fail("%s: cannot reserve %zu bytes of addresses", structure->work->name, size);
    madvise(space, size, MADV_NOHUGEPAGE);
    return space;
}

void structure_build(struct structure *structure, void *pool)
{
    if (!pool && structure->work->placement == SCATTERED)
        pool = reserve_addresses(structure);
    structure->pool = structure->next = pool;
    if (is_tree(structure->work))
        structure->tree = make_tree(structure, NULL, tree_height(structure));
    else
        make_records(structure);
    uint64_t before = structure_visit(structure, structure_root(structure), 1);
    structure->sum = structure_visit(structure, structure_root(structure), 0);
    structure->weight = structure->sum - before;
}

static void free_tree(struct node *node)
{
    if (!node)
        return;
    free_tree(node->left);
    free_tree(node->right);
    free(node);
}

void structure_free(struct structure *structure)
{
    if (structure->stride)
        munmap(structure->pool, structure_pool_size(structure));
    if (structure->pool)
        return;
    free_tree(structure->tree);
    for (size_t i = 0; structure->records && i < structure->count; i++) {
        for (size_t r = 0; r < structure->records[i].nrows; r++)
            free(structure->records[i].rows[r]);
        free(structure->records[i].rows);
        free(structure->records[i].values);
    }
    free(structure->records);
    /* Joins the free blocks, or the next work's would come in a scrambled order. */
    malloc_trim(0);
}

struct visit {
    const struct structure *structure;
    void *root;
    uint32_t increment;
    size_t slices;
    _Atomic uint64_t sum;
};

static uint64_t visit_values(uint32_t *values, size_t count, uint64_t weight, uint32_t increment)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i] * (weight + i);
    for (size_t i = 0; increment && i < count; i++)
        values[i] += increment;
    return sum;
}

static uint64_t visit_records(const struct visit *visit, size_t slice)
{
    size_t count = visit->structure->count;
    uint64_t sum = 0;
    for (size_t i = count * slice / visit->slices; i < count * (slice + 1) / visit->slices; i++) {
        const struct record *record = (struct record *)visit->root + i;
        sum += visit_values(record->values, record->n, i + 1, visit->increment);
        for (size_t r = 0; r < record->nrows; r++)
            sum += visit_values(record->rows[r], record->ncolumns, i + 1 + r * record->ncolumns,
                                visit->increment);
    }
    return sum;
}

/* Visits the subtree's nodes with numbers below `end`. A wrong parent pointer spoils the sum. */
static uint64_t visit_nodes(struct node *node, const struct node *parent, size_t number, size_t end,
                            uint32_t increment)
{
    if (!node || number >= end)
        return 0;
    uint64_t sum = node->parent == parent ? node->value * number : 0;
    if (increment)
        node->value += increment;
    return sum + visit_nodes(node->left, node, 2 * number, end, increment) +
           visit_nodes(node->right, node, 2 * number + 1, end, increment);
}

static uint64_t visit_tree(const struct visit *visit, size_t slice)
{
    size_t number = visit->slices + slice;
    struct node *parent = number > 1 ? tree_node(visit->root, number / 2) : NULL;
    uint64_t top = slice ? 0 : visit_nodes(visit->root, NULL, 1, visit->slices, visit->increment);
    return top +
           visit_nodes(tree_node(visit->root, number), parent, number, SIZE_MAX, visit->increment);
}

static void visit_slices(int thread, void *context)
{
    (void)thread;
    struct visit *visit = context;
    for (size_t slice = 0; team_claim(&slice);)
        visit->sum += (visit->structure->tree ? visit_tree : visit_records)(visit, slice);
}

uint64_t structure_visit(const struct structure *structure, void *root, uint32_t increment)
{
    struct visit visit = {structure, root, increment,
                          structure->bytes < PARALLEL_BYTES ? 1 : SLICES, 0};
    team_run(visit.slices, visit_slices, &visit);
    return visit.sum;
}
