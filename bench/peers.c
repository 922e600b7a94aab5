/* The simpler peers: an allocation and a copy for each block, managed memory, and the flat copy. */
#include "peers.h"

#include "gpu.h"
#include "team.h"

#include <stdlib.h>
#include <string.h>

/* ---- cudaMalloc for each block ---- */

static struct copy {
    char *on_device;
    void *data; /* what updates move, on the host */
    size_t offset, size;
} * copies;
static size_t copy_count;

static void *allocate_block(size_t size, void *data, size_t offset, size_t data_size)
{
    copies[copy_count] = (struct copy){gpu_allocate(DEVICE_MEMORY, size), data, offset, data_size};
    return copies[copy_count++].on_device;
}

static uint32_t *clone_values(uint32_t *values, size_t count)
{
    size_t size = count * sizeof *values;
    uint32_t *clone = size ? allocate_block(size, values, 0, size) : NULL;
    if (clone)
        gpu_send(clone, values, size);
    return clone;
}

static uint32_t **clone_rows(const struct record *record)
{
    static uint32_t *table[UINT16_MAX];
    if (!record->nrows)
        return NULL;
    uint32_t **clone = allocate_block(record->nrows * sizeof *table, NULL, 0, 0);
    for (size_t r = 0; r < record->nrows; r++)
        table[r] = clone_values(record->rows[r], record->ncolumns);
    gpu_send(clone, table, record->nrows * sizeof *table);
    return clone;
}

static void clone_records(const struct structure *structure)
{
    size_t size = structure->count * sizeof(struct record);
    struct record *clone = allocate_block(size, NULL, 0, 0);
    struct record *patched = malloc(size);
    if (!patched)
        bench_fail("out of memory");
    for (size_t i = 0; i < structure->count; i++) {
        patched[i] = structure->records[i];
        patched[i].values = clone_values(patched[i].values, patched[i].n);
        patched[i].rows = clone_rows(&patched[i]);
    }
    gpu_send(clone, patched, size);
    free(patched);
}

static struct node *clone_tree(struct node *node, struct node *parent)
{
    if (!node)
        return NULL;
    struct node *clone = allocate_block(sizeof *node, &node->value, offsetof(struct node, value),
                                        sizeof node->value);
    struct node patched = {clone_tree(node->left, clone), NULL, parent, node->value};
    patched.right = clone_tree(node->right, clone);
    gpu_send(clone, &patched, sizeof patched);
    return clone;
}

static void clone_blocks(struct structure *structure)
{
    copies = malloc(structure->blocks * sizeof *copies);
    if (!copies)
        bench_fail("out of memory");
    copy_count = 0;
    if (structure->tree)
        clone_tree(structure->tree, NULL);
    else
        clone_records(structure);
    gpu_wait(NULL);
}

static void send_blocks(struct structure *structure)
{
    for (const struct copy *copy = copies; copy < copies + structure->blocks; copy++)
        if (copy->size)
            gpu_send(copy->on_device + copy->offset, copy->data, copy->size);
    gpu_wait(NULL);
}

static void receive_blocks(struct structure *structure)
{
    for (const struct copy *copy = copies; copy < copies + structure->blocks; copy++)
        if (copy->size)
            gpu_receive(copy->data, copy->on_device + copy->offset, copy->size);
}

static void receive_and_free_blocks(struct structure *structure)
{
    receive_blocks(structure);
    while (copy_count)
        gpu_free(DEVICE_MEMORY, copies[--copy_count].on_device);
    free(copies);
}

static uint64_t visit_clone(struct structure *structure)
{
    return gpu_visit(structure, copies[0].on_device);
}

const struct method per_block = {.name = "cudaMalloc a block",
                                 .peer = PER_BLOCK,
                                 .is_slow = true,
                                 .copy_in = clone_blocks,
                                 .update_device = send_blocks,
                                 .update_self = receive_blocks,
                                 .copy_out = receive_and_free_blocks,
                                 .kernel = visit_clone};

/* ---- Managed memory: the structure is built in one pool ---- */

/* The driver migrates up to 2 MB at a fault, so threads keep that far apart. */
enum { PAGE = 4096, MIGRATION = 2 << 20 };

static void *make_pool(size_t size)
{
    return gpu_allocate(MANAGED_MEMORY, size);
}

static void free_pool(struct structure *structure)
{
    gpu_free(MANAGED_MEMORY, structure->pool);
}

static size_t pool_used(const struct structure *structure)
{
    return (size_t)(structure->next - structure->pool);
}

static void do_nothing(struct structure *structure)
{
    (void)structure;
}

static void touch_pages(int thread, void *context)
{
    (void)thread;
    const struct structure *structure = context;
    for (size_t unit = 0; team_claim(&unit);)
        for (size_t at = unit * MIGRATION; at < (unit + 1) * MIGRATION && at < pool_used(structure);
             at += PAGE)
            (void)((volatile char *)structure->pool)[at];
}

/* The least that brings the data home: all threads read one byte of each page. */
static void fault_back(struct structure *structure)
{
    team_run((pool_used(structure) + MIGRATION - 1) / MIGRATION, touch_pages, structure);
}

static void prefetch_to_device(struct structure *structure)
{
    gpu_prefetch(structure->pool, pool_used(structure), true);
}

/* A prefetch alone may leave the pages unmapped on the host. */
static void prefetch_to_host(struct structure *structure)
{
    gpu_prefetch(structure->pool, pool_used(structure), false);
    fault_back(structure);
}

static uint64_t visit_in_place(struct structure *structure)
{
    return gpu_visit(structure, structure_root(structure));
}

const struct method managed_on_demand = {.name = "managed",
                                         .peer = MANAGED,
                                         .is_lazy = true,
                                         .make_pool = make_pool,
                                         .finish = free_pool,
                                         .copy_in = do_nothing,
                                         .copy_out = fault_back,
                                         .kernel = visit_in_place};

const struct method managed_prefetched = {.name = "managed, prefetched",
                                          .peer = MANAGED,
                                          .make_pool = make_pool,
                                          .finish = free_pool,
                                          .copy_in = prefetch_to_device,
                                          .update_device = prefetch_to_device,
                                          .update_self = prefetch_to_host,
                                          .copy_out = prefetch_to_host,
                                          .kernel = visit_in_place};

/* ---- The flat copy ---- */

static void time_flat_copies(size_t size, size_t runs, double *in, double *out)
{
    unsigned char *pinned = gpu_allocate(PINNED_MEMORY, size);
    void *on_device = gpu_allocate(DEVICE_MEMORY, size);
    void *stream = gpu_open_stream();
    memset(pinned, 0, size);
    for (size_t run = 0; run < runs; run++) {
        unsigned char mark = (unsigned char)(run | 1);
        pinned[0] = pinned[size - 1] = mark;
        double began = bench_now();
        gpu_start_send(stream, on_device, pinned, size);
        gpu_wait(stream);
        in[run] = bench_now() - began;
        pinned[0] = pinned[size - 1] = 0;
        began = bench_now();
        gpu_start_receive(stream, pinned, on_device, size);
        gpu_wait(stream);
        out[run] = bench_now() - began;
        if (pinned[0] != mark || pinned[size - 1] != mark)
            bench_fail("the flat copy is wrong");
    }
    gpu_free(DEVICE_MEMORY, on_device);
    gpu_free(PINNED_MEMORY, pinned);
}

void measure_flat_copy(const struct work *work)
{
    const char *name = "pinned flat";
    if (!(work->peers & FLAT) || !bench_wants_method(name))
        return;
    struct structure plan = measure_plan(work);
    size_t runs = measure_runs(&plan);
    double *samples = calloc(2 * runs, sizeof *samples);
    if (!samples)
        bench_fail("out of memory");
    time_flat_copies(plan.bytes, runs, samples, samples + runs);
    double in = bench_median(samples, runs);
    double out = bench_median(samples + runs, runs);
    free(samples);
    bench_row(work->name, "copy in", name, in, plan.bytes, NULL);
    bench_row(work->name, "copy out", name, out, plan.bytes, NULL);
    if (work->steps & UPDATE_SELF) {
        bench_row(work->name, "update device", name, in, plan.bytes, NULL);
        bench_row(work->name, "update self", name, out, plan.bytes, NULL);
    }
    if (work->steps & IN_AND_OUT)
        bench_row(work->name, "in and out", name, in + out, 0, NULL);
}
