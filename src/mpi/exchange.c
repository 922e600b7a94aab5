/* Halo exchanges: one message for each neighbour and direction, straight from and to the plan's
 * buffers. Every disagreement is found when connecting, and a rank that cannot pack later sends
 * empty messages in place of its own, so nobody waits for what will not come.
 *
 * When MPI itself fails for one message, the round's others still go on to their end, since MPI
 * holds their buffers until then. There is no next round: it could match this one's message. */
#include "mpi/common.h"

#include "base/settings.h"
#include "device/devices.h"
#include "halo/plan.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The communicator is private, and MPI keeps the order between two ranks, so one tag does. */
enum { TAG = 0 };

struct transfer {
    rootball_halo_side side;
    int neighbour;
    size_t offset; /* in its side's buffer */
    struct rbi_mpi_bytes bytes;
    MPI_Request request;
    MPI_Status status;
};

struct rootball_mpi_exchange {
    rootball_halo *halo;
    struct rbi_mpi_group group;
    rootball_halo_place place;
    void *buffers[RBI_HALO_SIDES];
    struct transfer *transfers;
    int count;
    bool broken;    /* MPI has failed */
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
    if (!exchange->transfers)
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

/* A destructor may get here after MPI_Finalize, when MPI's objects can no longer be freed. */
static rootball_status release(rootball_mpi_exchange *exchange)
{
    bool running = rbi_mpi_is_running();
    for (int i = 0; running && i < exchange->count; i++)
        rbi_mpi_free_bytes(&exchange->transfers[i].bytes);
    free(exchange->transfers);
    return running ? RBI_MPI(MPI_Comm_free, &exchange->group.comm) : ROOTBALL_OK;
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

/* An MPI that takes device memory works in the calling thread's context. If that is gone, the
 * messages must end all the same, and the next pack or unpack reports it. */
static bool bind_for_mpi(const rootball_mpi_exchange *exchange)
{
    return exchange->on_device && rbi_halo_bind(exchange->halo) == ROOTBALL_OK;
}

/* Records the first of MPI's failures. */
static void note_result(rootball_mpi_exchange *exchange, const struct transfer *transfer, int code)
{
    if (code == MPI_SUCCESS || exchange->broken)
        return;
    exchange->broken = true;
    char action[64];
    (void)snprintf(action, sizeof action, "the halo's message %s rank %d",
                   transfer->side == ROOTBALL_HALO_SEND ? "to" : "from", transfer->neighbour);
    (void)rbi_mpi_check(code, action);
}

/* A rank that could not pack keeps off its device, which may have failed, or been reset and given
 * the buffers' memory to others. */
static void post(rootball_mpi_exchange *exchange, struct transfer *transfer, bool packed)
{
    struct rbi_mpi_bytes bytes = transfer->bytes;
    char *buffer =
        packed ? exchange->buffers[transfer->side] : exchange->halo->buffers[transfer->side].host;
    char *start = buffer + transfer->offset;
    int code = transfer->side == ROOTBALL_HALO_RECEIVE
                   ? MPI_Irecv(start, bytes.count, bytes.type, transfer->neighbour, TAG,
                               exchange->group.comm, &transfer->request)
                   : MPI_Isend(start, packed ? bytes.count : 0, bytes.type, transfer->neighbour,
                               TAG, exchange->group.comm, &transfer->request);
    if (code != MPI_SUCCESS)
        transfer->request = MPI_REQUEST_NULL;
    note_result(exchange, transfer, code);
}

/* The receives come first in the list, so they are posted first. */
static void start_messages(rootball_mpi_exchange *exchange, bool packed)
{
    exchange->halo->in_flight = true;
    exchange->on_device = packed && exchange->place == ROOTBALL_HALO_ON_DEVICE;
    bool bound = bind_for_mpi(exchange);
    for (int i = 0; i < exchange->count; i++)
        post(exchange, &exchange->transfers[i], packed);
    if (bound)
        rbi_halo_unbind(exchange->halo);
}

/* One by one, since a failing MPI_Waitall may leave some in flight. */
static rootball_status wait_for_messages(rootball_mpi_exchange *exchange)
{
    bool bound = bind_for_mpi(exchange);
    for (int i = 0; i < exchange->count; i++) {
        struct transfer *transfer = &exchange->transfers[i];
        note_result(exchange, transfer, MPI_Wait(&transfer->request, &transfer->status));
    }
    if (bound)
        rbi_halo_unbind(exchange->halo);
    exchange->halo->in_flight = false;
    return exchange->broken ? ROOTBALL_ERROR_PEER : ROOTBALL_OK;
}

static rootball_status check_received(const rootball_mpi_exchange *exchange)
{
    rootball_status status = ROOTBALL_OK;
    for (int i = 0; status == ROOTBALL_OK && i < exchange->count; i++) {
        const struct transfer *transfer = &exchange->transfers[i];
        if (transfer->side != ROOTBALL_HALO_RECEIVE)
            break;
        int count = 0;
        status = RBI_MPI(MPI_Get_count, &transfer->status, transfer->bytes.type, &count);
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
    if (exchange->broken)
        return rbi_fail(ROOTBALL_ERROR_PEER,
                        "MPI failed in an earlier round of this halo exchange\n"
                        "  fix: disconnect on all ranks and connect again, or call MPI_Abort");
    if (exchange->halo->in_flight == begun)
        return rbi_mpi_check_running();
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
    start_messages(exchange, packed == ROOTBALL_OK);
    if (packed != ROOTBALL_OK || exchange->broken)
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
    rootball_halo *halo = exchange->halo;
    rootball_status status = halo->in_flight ? rbi_mpi_check_running() : ROOTBALL_OK;
    if (status == ROOTBALL_OK && halo->in_flight)
        status = wait_for_messages(exchange);
    rootball_status released = release(exchange);
    halo->connected = halo->in_flight = false;
    free(exchange);
    return rbi_conclude(released != ROOTBALL_OK ? released : status, NULL);
}
