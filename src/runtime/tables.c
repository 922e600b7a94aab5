/* Rows that change places in a[0:n][0:m], as pivoting makes them. An update or copy-out of such a
 * section brings the table's pointers in line with the other side's, where both are known rows.
 * Anything else in the table, such as an address that the program wrote there, is left alone. */
#include "runtime/clauses.h"
#include "runtime/openacc/queues.h"
#include "runtime/runtime.h"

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
        const uintptr_t expected = on_device(job->device, host_side[i], table->row_bias);
        if (!expected || device_side[i] == expected)
            continue;
        const uintptr_t row = rbi_find_host(job->device, device_side[i] + table->row_bias);
        if (row)
            host_side[i] = row - table->row_bias;
    }
}

static void follow_host(struct rbi_acc_job *job, const struct rbi_acc_block *table,
                        const uintptr_t *device_side)
{
    const uintptr_t *host_side = (const uintptr_t *)table->host;
    for (ptrdiff_t i = 0; i < table->count; i++) {
        const uintptr_t expected = on_device(job->device, host_side[i], table->row_bias);
        if (!expected || device_side[i] == expected)
            continue;
        const struct rbi_acc_block link = {.item = table->item,
                                           .host = (uintptr_t)&host_side[i],
                                           .first = (ptrdiff_t)table->row_bias};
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
