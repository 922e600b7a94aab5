/* Failures of MPI's own, on one rank, and calls that come after MPI_Finalize.
 *
 * MPI's profiling interface lets the functions below stand before the real ones. Each does its work
 * and then claims to have failed, so no message is left over for a later test. */
#include "harness.h"

#define INTERPOSED __attribute__((visibility("default")))

enum { CULPRIT = 1 };

static const char *doomed;
static int calls_left;
static int awaited_requests;
static MPI_Request hidden_request = MPI_REQUEST_NULL;

static void doom(const char *function, int nth)
{
    doomed = function;
    calls_left = rank == CULPRIT ? nth : 0;
}

static int outcome(const char *function, int code)
{
    bool fails = calls_left > 0 && strcmp(function, doomed) == 0 && --calls_left == 0;
    return fails ? MPI_ERR_OTHER : code;
}

INTERPOSED int MPI_Isend(const void *buffer, int count, MPI_Datatype type, int destination, int tag,
                         MPI_Comm comm, MPI_Request *request)
{
    int code = outcome(__func__, MPI_SUCCESS);
    PMPI_Isend(buffer, count, type, destination, tag, comm,
               code == MPI_SUCCESS ? request : &hidden_request);
    return code;
}

INTERPOSED int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    awaited_requests += *request != MPI_REQUEST_NULL;
    return outcome(__func__, PMPI_Wait(request, status));
}

INTERPOSED int MPI_Bcast(void *buffer, int count, MPI_Datatype type, int root, MPI_Comm comm)
{
    return outcome(__func__, PMPI_Bcast(buffer, count, type, root, comm));
}

INTERPOSED int MPI_Get_elements_x(const MPI_Status *status, MPI_Datatype type, MPI_Count *count)
{
    return outcome(__func__, PMPI_Get_elements_x(status, type, count));
}

/* Past any MPI's eager limit, so that a send really waits for its receive. */
enum { LONG = 100000 };
static int numbers[2 * LONG];

/* In place of failing, this does what another thread may: it takes the message that was probed. */
INTERPOSED int MPI_Improbe(int source, int tag, MPI_Comm comm, int *matched, MPI_Message *message,
                           MPI_Status *status)
{
    if (outcome(__func__, MPI_SUCCESS) != MPI_SUCCESS) {
        PMPI_Recv(numbers, sizeof numbers, MPI_BYTE, source, tag, comm, MPI_STATUS_IGNORE);
        PMPI_Probe(source, tag, comm, MPI_STATUS_IGNORE);
    }
    return PMPI_Improbe(source, tag, comm, matched, message, status);
}

static void a_broadcast_fails_on_all(int nth)
{
    int *root = numbers;
    size_t count = LONG;
    doom("MPI_Bcast", nth);
    CHECK_FAILS(rootball_mpi_broadcast(&root, &count, rootball_plain, 0, MPI_COMM_WORLD),
                ROOTBALL_ERROR_PEER, "MPI_Bcast failed");
    CHECK(root == (rank == 0 ? numbers : NULL));
}

static size_t count_received(void)
{
    int *copy;
    size_t count;
    (void)rootball_mpi_receive(&copy, &count, rootball_plain, 0, 0, MPI_COMM_WORLD,
                               MPI_STATUS_IGNORE);
    CHECK_OK(rootball_free_unpickled(copy));
    return count;
}

static void a_message_outlasts_a_failed_receive_and_a_rival(void)
{
    for (int i = 0; rank == 0 && i < 3; i++)
        CHECK_OK(rootball_mpi_send(numbers, LONG + 1000 * i, rootball_plain, CULPRIT, 0,
                                   MPI_COMM_WORLD));
    if (rank != CULPRIT)
        return;
    doom("MPI_Get_elements_x", 1);
    CHECK(count_received() == 0 && strstr(rootball_last_error(), "MPI_Get_elements_x failed"));
    CHECK(count_received() == LONG);
    doom("MPI_Improbe", 1);
    CHECK(count_received() == LONG + 2000);
}

static rootball_halo *all_to_all(rootball_device *device)
{
    rootball_halo *halo = rootball_halo_create(device);
    rootball_halo_add_array(halo, 0, numbers, 2 * LONG, sizeof(int), ROOTBALL_HALO_INT32);
    for (int other = 0; other < RANKS; other++) {
        rootball_halo_add_range(halo, 0, ROOTBALL_HALO_SEND, other, 0, LONG);
        rootball_halo_add_range(halo, 0, ROOTBALL_HALO_RECEIVE, other, LONG, LONG);
    }
    return halo;
}

static rootball_status run_round(rootball_mpi_exchange *exchange)
{
    rootball_status status = rootball_mpi_begin(exchange);
    return status == ROOTBALL_OK ? rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE) : status;
}

static void a_failed_round_ends_and_is_the_last(rootball_halo *halo, const char *function,
                                                int started, const char *words)
{
    rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
    awaited_requests = 0;
    doom(function, 1);
    if (rank == CULPRIT) {
        CHECK_FAILS(run_round(exchange), ROOTBALL_ERROR_PEER, words);
        CHECK(awaited_requests == started);
        PMPI_Wait(&hidden_request, MPI_STATUS_IGNORE);
        CHECK_FAILS(run_round(exchange), ROOTBALL_ERROR_PEER, "in an earlier round");
    } else {
        CHECK_OK(run_round(exchange));
    }
    CHECK_OK(rootball_mpi_disconnect(exchange));
}

static void calls_after_the_end_are_refused(rootball_halo *halo)
{
    rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
    CHECK_OK(run_round(exchange));
    /* With no neighbours, it leaves MPI nothing to complete. */
    rootball_halo *empty = rootball_halo_create(rootball_open("sim"));
    rootball_mpi_exchange *begun = rootball_mpi_connect(empty, MPI_COMM_WORLD);
    CHECK_OK(rootball_mpi_begin(begun));
    MPI_Finalize();

    const rootball_status bad = ROOTBALL_ERROR_ARGUMENT;
    CHECK_FAILS(rootball_mpi_begin(exchange), bad, "MPI is not running");
    CHECK_FAILS(rootball_mpi_finish(begun, ROOTBALL_HALO_SUM), bad, "MPI is not running");
    CHECK_FAILS(rootball_mpi_disconnect(begun), bad, "MPI is not running");
    CHECK_OK(rootball_mpi_disconnect(exchange));
    rootball_halo_destroy(empty);
}

void test_failures_and_finalize(void)
{
    a_broadcast_fails_on_all(1);
    a_broadcast_fails_on_all(2);
    a_message_outlasts_a_failed_receive_and_a_rival();

    rootball_device *device = rootball_open("sim");
    CHECK(rootball_copyin(device, numbers, 2 * LONG, rootball_plain));
    rootball_halo *halo = all_to_all(device);
    a_failed_round_ends_and_is_the_last(halo, "MPI_Isend", 2 * RANKS - 1, "to rank 0 failed");
    a_failed_round_ends_and_is_the_last(halo, "MPI_Wait", 2 * RANKS, "from rank 0 failed");
    calls_after_the_end_are_refused(halo);
    rootball_halo_destroy(halo);
    CHECK_OK(rootball_delete(device, numbers));
    CHECK(rootball_stat(device, ROOTBALL_STAT_PRESENT_BYTES) == 0);
}
