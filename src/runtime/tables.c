/* Rows that change places in a[0:n][0:m], as pivoting makes them. An update or copy-out of such a
 * section brings the table's pointers in line with the other side's, where both are known rows.
 * Anything else in the table, such as an address that the program wrote there, is left alone. */
#include "runtime/allocations/inference.h"
#include "runtime/allocations/statics.h"
#include "runtime/clauses.h"
#include "runtime/openacc/queues.h"

#include <stdlib.h>

/* What the device calls a row's pointer, whose data starts `bias` bytes from it; or 0. */
static uintptr_t on_device(rootball_device *device, uintptr_t pointer, size_t bias)
{
    uintptr_t address;
    if (!pointer || rbi_find(device, (const void *)(pointer + bias), 1, 0, &address) < RBI_CARRIED)
        return 0;
    return address - bias;
}

static void follow_device(struct rbi_acc_job *job, const struct rbi_acc_block *table,
                          const uintptr_t *device_side)
{
    uintptr_t *host_side = (uintptr_t *)table->host;
    for (ptrdiff_t i = 0; i < table->count; i++) {
        const uintptr_t expected = on_device(job->device, host_side[i], table->rows.bias);
        if (!expected || device_side[i] == expected)
            continue;
        const uintptr_t row = rbi_find_host(job->device, device_side[i] + table->rows.bias);
        if (row)
            host_side[i] = row - table->rows.bias;
    }
}

static void follow_host(struct rbi_acc_job *job, const struct rbi_acc_block *table,
                        const uintptr_t *device_side)
{
    const uintptr_t *host_side = (const uintptr_t *)table->host;
    for (ptrdiff_t i = 0; i < table->count; i++) {
        const uintptr_t expected = on_device(job->device, host_side[i], table->rows.bias);
        if (!expected || device_side[i] == expected)
            continue;
        const struct rbi_acc_block link = {.item = table->item,
                                           .host = (uintptr_t)&host_side[i],
                                           .first = (ptrdiff_t)table->rows.bias};
        rbi_acc_detach(job, &link);
        rbi_acc_attach(job, &link);
    }
}

/* A single pointer has nothing to change places with, and is not worth a transfer. */
void rbi_acc_match_rows(struct rbi_acc_job *job, const struct rbi_acc_block *table)
{
    const struct rbi_origin origin = rbi_acc_origin(job, table->item);
    const size_t size = (size_t)table->count * sizeof(uintptr_t);
    uintptr_t address;
    if (table->count < 2 || rbi_acc_is_read_only(table->host) ||
        rbi_find(job->device, (const void *)table->host, size, 0, &address) != RBI_NAMED)
        return;
    if (table->item->clause == ROOTBALL_ACC_COPYOUT && rbi_acc_exit_only_counts(job, table->host))
        return;
    if (job->queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(job->thread);
    rbi_acc_wait(job->thread, job->queue, RBI_NO_QUEUE);
    uintptr_t *device_side = rbi_acc_resize(NULL, 1, size);
    rbi_acc_require(rbi_flush(job->device), &origin);
    rbi_acc_require(rbi_copy(job->device, RBI_TO_HOST,
                             (struct rbi_piece){(uintptr_t)device_side, address, size}),
                    &origin);
    (table->item->clause == ROOTBALL_ACC_DEVICE ? follow_host : follow_device)(job, table,
                                                                               device_side);
    free(device_side);
}

static bool take_request(const struct rbi_entry *entry, void *request)
{
    *(struct rbi_request *)request = entry->request;
    return false;
}

static void visit_rows(struct rbi_acc_job *job, const struct rbi_acc_block *table,
                       rbi_acc_visit *visit)
{
    const uintptr_t *pointers = (const uintptr_t *)table->host;
    for (ptrdiff_t i = 0; i < table->count; i++) {
        struct rbi_request request = {0};
        const uintptr_t start = pointers[i] + table->rows.bias;
        if (pointers[i])
            rbi_list_entries(job->device, (const void *)start, 1, take_request, &request);
        if (!request.size)
            continue;
        struct rootball_acc_item item = *table->item;
        item.shape = request.shape;
        item.slot = NULL;
        rbi_acc_visit_with_rows(
            job,
            &(struct rbi_acc_block){.item = &item,
                                    .host = start,
                                    .count = (ptrdiff_t)(table->rows.size / request.size),
                                    .size = request.size},
            visit);
        if (visit == rbi_acc_exit)
            rbi_acc_detach(job,
                           &(struct rbi_acc_block){.item = &item, .host = (uintptr_t)&pointers[i]});
    }
}

/* A table that the program has freed already cannot be read, and leaves alone. */
void rbi_acc_visit_with_rows(struct rbi_acc_job *job, const struct rbi_acc_block *block,
                             rbi_acc_visit *visit)
{
    struct rbi_request entered = {0};
    struct rbi_extent extent;
    rbi_list_entries(job->device, (const void *)block->host, 1, take_request, &entered);
    if (!entered.rows.size || !rbi_acc_extent(job->thread, block->host, 0, &extent) ||
        (visit == rbi_acc_exit && !rbi_acc_exits_end(job, block->host, 1))) {
        visit(job, block);
        return;
    }
    const struct rbi_acc_block table = {
        .item = block->item,
        .host = block->host,
        .count = (ptrdiff_t)((size_t)block->count * block->size / sizeof(void *)),
        .size = sizeof(void *),
        .is_table = true,
        .rows = entered.rows};
    if (visit != rbi_acc_exit || block->item->clause == ROOTBALL_ACC_COPYOUT)
        rbi_acc_match_rows(job, &table);
    visit_rows(job, &table, visit);
    if (visit == rbi_acc_exit)
        visit(job, &table);
}
