/* Halo exchanges: one message for each neighbour and direction, straight from and to the plan's
 * buffers. Every disagreement is found when connecting, and a rank that cannot pack later sends
 * empty messages in place of its own, so nobody waits for what will not come. */
#include "mpi/common.h"

#include "core/settings.h"
#include "device/devices.h"
#include "halo/plan.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The communicator is private, and MPI keeps the order between two ranks, so one tag does. */
enum { TAG = 0 };

struct transfer {
    rootball_halo_side side;
    int neighbour;
    size_t offset; /* in its side's buffer */
    struct rbi_mpi_bytes bytes;
};

struct rootball_mpi_exchange {
    rootball_halo *halo;
    struct rbi_mpi_group group;
    rootball_halo_place place;
    void *buffers[RBI_HALO_SIDES];
    struct transfer *transfers;
    MPI_Request *requests; /* these two are indexed as `transfers` is */
    MPI_Status *statuses;
    int count;
    bool begun;
    bool on_device; /* whether this round's messages use device memory */
};

static rootball_status no_memory(void)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory for the halo exchange");
}

/* ---- Connecting ---- */

/* Open MPI and MPICH have this extension; asking at run time suits any build of either. */
static rootball_status choose_place(rootball_mpi_exchange *exchange)
{
    int (*takes_cuda)(void);
    *(void **)&takes_cuda = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    bool is_cuda = rbi_device_memory(exchange->halo->device).kind == RBI_MEMORY_CUDA;
    const char *wish = rbi_setting_text(RBI_SETTING_MPI_BUFFERS);
    bool forced = strcmp(wish, "device") == 0;
    if (forced && is_cuda && takes_cuda && !takes_cuda())
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "ROOTBALL_MPI_BUFFERS is device, but this MPI takes no CUDA memory\n"
                        "  fix: unset it, or use a CUDA-aware MPI");
    bool offered = is_cuda && takes_cuda && strcmp(wish, "auto") == 0 && takes_cuda();
    exchange->place = forced || offered ? ROOTBALL_HALO_ON_DEVICE : ROOTBALL_HALO_ON_HOST;
    return ROOTBALL_OK;
}

static rootball_status add_transfers(rootball_mpi_exchange *exchange, rootball_halo_side side)
{
    rootball_halo *halo = exchange->halo;
    rootball_status status = rbi_halo_buffer(halo, side, exchange->place, &exchange->buffers[side]);
    for (size_t i = 0; status == ROOTBALL_OK && i < halo->neighbour_count; i++) {
        const struct rbi_halo_message *message = &halo->messages[side][i];
        if (message->size == 0)
            continue;
        exchange->requests[exchange->count] = MPI_REQUEST_NULL;
        struct transfer *transfer = &exchange->transfers[exchange->count++];
        *transfer = (struct transfer){
            .side = side, .neighbour = halo->neighbours[i], .offset = message->offset};
        status = rbi_mpi_make_bytes(message->size, &transfer->bytes);
    }
    return status;
}

/* All that this rank can check and make alone. */
static rootball_status prepare(rootball_mpi_exchange *exchange)
{
    rootball_halo *halo = exchange->halo;
    rootball_status status = rbi_halo_commit(halo);
    if (status != ROOTBALL_OK)
        return status;
    if (halo->connected)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo plan serves another exchange already");
    size_t count = halo->neighbour_count;
    if (count > 0 && halo->neighbours[count - 1] >= exchange->group.size)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                        "the halo plan has neighbour %d, but the communicator's ranks are 0 to %d",
                        halo->neighbours[count - 1], exchange->group.size - 1);

    exchange->transfers = calloc(RBI_HALO_SIDES * count + 1, sizeof(struct transfer));
    exchange->requests = calloc(RBI_HALO_SIDES * count + 1, sizeof(MPI_Request));
    exchange->statuses = calloc(RBI_HALO_SIDES * count + 1, sizeof(MPI_Status));
    if (!exchange->transfers || !exchange->requests || !exchange->statuses)
        return no_memory();
    status = choose_place(exchange);
    if (status == ROOTBALL_OK)
        status = add_transfers(exchange, ROOTBALL_HALO_RECEIVE);
    return status == ROOTBALL_OK ? add_transfers(exchange, ROOTBALL_HALO_SEND) : status;
}

/* A message as one end sees it; zero if there is none. */
struct promise {
    uint64_t size, elements, signature;
};

static void list_promises(const rootball_halo *halo, rootball_halo_side side,
                          struct promise *by_rank, size_t ranks)
{
    memset(by_rank, 0, ranks * sizeof *by_rank);
    for (size_t i = 0; i < halo->neighbour_count; i++) {
        const struct rbi_halo_message *message = &halo->messages[side][i];
        by_rank[halo->neighbours[i]] =
            (struct promise){message->size, message->elements, message->signature};
    }
}

/* All to all, since a rank cannot know who wrongly takes it for a neighbour. `promises` has room
 * for two lists. */
static rootball_status compare_plans(const rootball_mpi_exchange *exchange,
                                     struct promise *promises)
{
    enum { NUMBERS = sizeof *promises / sizeof(uint64_t) };
    size_t ranks = (size_t)exchange->group.size;
    struct promise *mine = promises;
    struct promise *theirs = promises + ranks;
    list_promises(exchange->halo, ROOTBALL_HALO_SEND, mine, ranks);
    rootball_status status = RBI_MPI(MPI_Alltoall, mine, NUMBERS, MPI_UINT64_T, theirs, NUMBERS,
                                     MPI_UINT64_T, exchange->group.comm);
    list_promises(exchange->halo, ROOTBALL_HALO_RECEIVE, mine, ranks);
    for (size_t rank = 0; status == ROOTBALL_OK && rank < ranks; rank++)
        if (memcmp(&mine[rank], &theirs[rank], sizeof *mine) != 0)
            status = rbi_fail(
                ROOTBALL_ERROR_PEER,
                "halo plans disagree: rank %zu sends %" PRIu64 " elements in %" PRIu64
                " bytes to rank %d, which expects %" PRIu64 " in %" PRIu64 "%s\n"
                "  fix: give both the same arrays in the same order, and lists of equal lengths",
                rank, theirs[rank].elements, theirs[rank].size, exchange->group.rank,
                mine[rank].elements, mine[rank].size,
                memcmp(&mine[rank], &theirs[rank], offsetof(struct promise, signature)) == 0
                    ? ", but of other types or in another order"
                    : "");
    return status;
}

/* A destructor may get here after MPI_Finalize, which has ended MPI's objects itself. */
static rootball_status release(rootball_mpi_exchange *exchange)
{
    int ended = 0;
    MPI_Finalized(&ended);
    for (int i = 0; !ended && i < exchange->count; i++)
        rbi_mpi_free_bytes(&exchange->transfers[i].bytes);
    free(exchange->transfers);
    free(exchange->requests);
    free(exchange->statuses);
    return ended ? ROOTBALL_OK : RBI_MPI(MPI_Comm_free, &exchange->group.comm);
}

/* Every rank makes the same collective calls, whatever fails on it. */
static rootball_status connect_ranks(rootball_mpi_exchange *draft, rootball_mpi_exchange **result)
{
    rootball_mpi_exchange *exchange = malloc(sizeof *exchange);
    struct promise *promises = calloc((size_t)draft->group.size * 2, sizeof *promises);
    rootball_status status = RBI_MPI(MPI_Comm_set_errhandler, draft->group.comm, MPI_ERRORS_RETURN);
    if (status == ROOTBALL_OK)
        status = exchange && promises ? prepare(draft) : no_memory();
    status = rbi_mpi_agree(&draft->group, status);
    if (status == ROOTBALL_OK && promises)
        status = rbi_mpi_agree(&draft->group, compare_plans(draft, promises));
    free(promises);
    if (status != ROOTBALL_OK || !exchange) {
        free(exchange);
        (void)release(draft);
        return status;
    }
    draft->halo->connected = true;
    *exchange = *draft;
    *result = exchange;
    return ROOTBALL_OK;
}

rootball_mpi_exchange *rootball_mpi_connect(rootball_halo *halo, MPI_Comm comm)
{
    rootball_mpi_exchange draft = {.halo = halo};
    rootball_mpi_exchange *exchange = NULL;
    rootball_status status = rbi_mpi_join(comm, &draft.group);
    if (status == ROOTBALL_OK)
        status = RBI_MPI(MPI_Comm_dup, comm, &draft.group.comm);
    if (status == ROOTBALL_OK)
        status = connect_ranks(&draft, &exchange);
    rbi_conclude(status, NULL);
    return exchange;
}

/* ---- Rounds ---- */

/* An MPI that takes device memory works in the calling thread's context. */
static rootball_status bind_for_mpi(const rootball_mpi_exchange *exchange)
{
    return exchange->on_device ? rbi_halo_bind(exchange->halo) : ROOTBALL_OK;
}

static void unbind_for_mpi(const rootball_mpi_exchange *exchange)
{
    if (exchange->on_device)
        rbi_halo_unbind(exchange->halo);
}

/* The receives come first in the list, so they are posted first. A rank that could not pack keeps
 * off its device, which may have failed, or been reset and given the buffers' memory to others. */
static rootball_status post(rootball_mpi_exchange *exchange, bool packed)
{
    exchange->on_device = packed && exchange->place == ROOTBALL_HALO_ON_DEVICE;
    rootball_status status = bind_for_mpi(exchange);
    if (status != ROOTBALL_OK)
        return status;
    for (int i = 0; status == ROOTBALL_OK && i < exchange->count; i++) {
        const struct transfer *transfer = &exchange->transfers[i];
        struct rbi_mpi_bytes bytes = transfer->bytes;
        char *buffer = packed ? exchange->buffers[transfer->side]
                              : exchange->halo->buffers[transfer->side].host;
        char *start = buffer + transfer->offset;
        status =
            transfer->side == ROOTBALL_HALO_RECEIVE
                ? RBI_MPI(MPI_Irecv, start, bytes.count, bytes.type, transfer->neighbour, TAG,
                          exchange->group.comm, &exchange->requests[i])
                : RBI_MPI(MPI_Isend, start, packed ? bytes.count : 0, bytes.type,
                          transfer->neighbour, TAG, exchange->group.comm, &exchange->requests[i]);
    }
    unbind_for_mpi(exchange);
    return status;
}

static rootball_status wait_for_messages(rootball_mpi_exchange *exchange)
{
    exchange->begun = false;
    rootball_status status = bind_for_mpi(exchange);
    if (status != ROOTBALL_OK)
        return status;
    status = RBI_MPI(MPI_Waitall, exchange->count, exchange->requests, exchange->statuses);
    unbind_for_mpi(exchange);
    return status;
}

static rootball_status check_received(const rootball_mpi_exchange *exchange)
{
    rootball_status status = ROOTBALL_OK;
    for (int i = 0; status == ROOTBALL_OK && i < exchange->count; i++) {
        const struct transfer *transfer = &exchange->transfers[i];
        if (transfer->side != ROOTBALL_HALO_RECEIVE)
            break;
        int count = 0;
        status = RBI_MPI(MPI_Get_count, &exchange->statuses[i], transfer->bytes.type, &count);
        if (status == ROOTBALL_OK && count != transfer->bytes.count)
            status = rbi_fail(ROOTBALL_ERROR_PEER,
                              "rank %d could not pack its halo, so nothing was unpacked here\n"
                              "  fix: see that rank's error",
                              transfer->neighbour);
    }
    return status;
}

static rootball_status check_turn(const rootball_mpi_exchange *exchange, bool begun)
{
    if (!exchange)
        return rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the halo exchange is null");
    if (exchange->begun == begun)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                    "the halo exchange has %s\n"
                    "  fix: call rootball_mpi_begin and rootball_mpi_finish in turn",
                    begun ? "not begun" : "begun already");
}

rootball_status rootball_mpi_begin(rootball_mpi_exchange *exchange)
{
    rootball_status status = check_turn(exchange, false);
    if (status != ROOTBALL_OK)
        return rbi_conclude(status, NULL);

    /* Its failure is logged before waiting, in case a neighbour never begins. */
    rootball_status packed =
        rootball_halo_pack(exchange->halo, exchange->buffers[ROOTBALL_HALO_SEND], exchange->place);
    exchange->begun = true;
    status = post(exchange, packed == ROOTBALL_OK);
    if (status == ROOTBALL_OK && packed != ROOTBALL_OK)
        status = wait_for_messages(exchange);
    return status != ROOTBALL_OK ? rbi_conclude(status, NULL) : packed;
}

rootball_status rootball_mpi_finish(rootball_mpi_exchange *exchange,
                                    rootball_halo_operation operation)
{
    rootball_status status = check_turn(exchange, true);
    if (status == ROOTBALL_OK)
        status = wait_for_messages(exchange);
    if (status == ROOTBALL_OK)
        status = check_received(exchange);
    if (status != ROOTBALL_OK)
        return rbi_conclude(status, NULL);
    return rootball_halo_unpack(exchange->halo, exchange->buffers[ROOTBALL_HALO_RECEIVE],
                                exchange->place, operation);
}

rootball_halo_place rootball_mpi_buffers(const rootball_mpi_exchange *exchange)
{
    return exchange ? exchange->place : ROOTBALL_HALO_ON_HOST;
}

rootball_status rootball_mpi_disconnect(rootball_mpi_exchange *exchange)
{
    if (!exchange)
        return ROOTBALL_OK;
    rootball_status status = exchange->begun ? wait_for_messages(exchange) : ROOTBALL_OK;
    rootball_status released = release(exchange);
    exchange->halo->connected = false;
    free(exchange);
    return rbi_conclude(released != ROOTBALL_OK ? released : status, NULL);
}
