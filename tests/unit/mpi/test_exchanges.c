/* Halo exchanges on a ring of ranks. Each array is [left ghosts, owned, right ghosts]. */
#include "harness.h"

/* Past any MPI's eager limit, so that a send really waits for its receive. */
enum { WIDTH = 20000, COUNT = 3 * WIDTH };

static rootball_device *device;
static double values[COUNT];

static int left_of(int of)
{
    return (of + RANKS - 1) % RANKS;
}

static int right_of(int of)
{
    return (of + 1) % RANKS;
}

static double value_of(int owner, int round, int i)
{
    return owner * 1e6 + round * 1e5 + i;
}

static void set_values(int round)
{
    for (int i = 0; i < WIDTH; i++)
        values[WIDTH + i] = value_of(rank, round, i);
    CHECK_OK(rootball_update_device(device, values + WIDTH, WIDTH, rootball_plain));
}

static rootball_halo *ring(rootball_halo_type type)
{
    rootball_halo *halo = rootball_halo_create(device);
    if (type == ROOTBALL_HALO_DOUBLE)
        rootball_halo_add_array(halo, 0, values, COUNT, sizeof(double), type);
    else
        rootball_halo_add_array(halo, 0, (void *)values, COUNT, sizeof(double), type);
    rootball_halo_add_range(halo, 0, ROOTBALL_HALO_SEND, left_of(rank), WIDTH, WIDTH);
    rootball_halo_add_range(halo, 0, ROOTBALL_HALO_SEND, right_of(rank), WIDTH, WIDTH);
    rootball_halo_add_range(halo, 0, ROOTBALL_HALO_RECEIVE, left_of(rank), 0, WIDTH);
    rootball_halo_add_range(halo, 0, ROOTBALL_HALO_RECEIVE, right_of(rank), 2 * WIDTH, WIDTH);
    return halo;
}

static void check_ghosts(int round, int times)
{
    CHECK_OK(rootball_update_self(device, values, COUNT, rootball_plain));
    for (int i = 0; i < WIDTH; i++)
        CHECK(values[i] == times * value_of(left_of(rank), round, i) &&
              values[2 * WIDTH + i] == times * value_of(right_of(rank), round, i));
}

static void ghosts_arrive_and_stay_apart_from_other_messages(rootball_mpi_exchange *exchange)
{
    int mail = -1;
    MPI_Request request;
    MPI_Irecv(&mail, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    for (int round = 0; round < 3; round++) {
        set_values(round);
        CHECK_OK(rootball_mpi_begin(exchange));
        set_values(round + 1); /* what was begun does not see this */
        CHECK_OK(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE));
        check_ghosts(round, 1);
    }
    MPI_Send(&rank, 1, MPI_INT, right_of(rank), 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(mail == left_of(rank));

    set_values(2);
    CHECK_FAILS(rootball_mpi_finish(exchange, ROOTBALL_HALO_SUM), ROOTBALL_ERROR_ARGUMENT,
                "not begun");
    CHECK_OK(rootball_mpi_begin(exchange));
    CHECK_FAILS(rootball_mpi_begin(exchange), ROOTBALL_ERROR_ARGUMENT, "begun already");
    CHECK_OK(rootball_mpi_finish(exchange, ROOTBALL_HALO_SUM));
    check_ghosts(2, 2);
}

static void a_rank_that_cannot_pack_tells_its_neighbours(rootball_mpi_exchange *exchange)
{
    if (rank == 1) {
        CHECK_OK(rootball_delete(device, values));
        CHECK_FAILS(rootball_mpi_begin(exchange), ROOTBALL_ERROR_ABSENT,
                    "values[0:60000] is not on");
        CHECK(rootball_copyin(device, values, COUNT, rootball_plain));
    } else {
        CHECK_OK(rootball_mpi_begin(exchange));
        CHECK_FAILS(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE), ROOTBALL_ERROR_PEER,
                    "rank 1 could not pack");
    }
    check_ghosts(2, 2);

    set_values(5);
    CHECK_OK(rootball_mpi_begin(exchange));
    CHECK_OK(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE));
    check_ghosts(5, 1);
}

/* Even with a buffer of the program's, the bytes would pass through one that MPI may hold. */
static void a_plan_in_flight_is_left_alone(rootball_halo *halo, rootball_mpi_exchange *exchange)
{
    static double own[2 * WIDTH];
    CHECK_OK(rootball_mpi_begin(exchange));
    CHECK_FAILS(rootball_halo_pack(halo, own, ROOTBALL_HALO_ON_HOST), ROOTBALL_ERROR_ARGUMENT,
                "in flight");
    CHECK_FAILS(rootball_halo_unpack(halo, own, ROOTBALL_HALO_ON_HOST, ROOTBALL_HALO_SUM),
                ROOTBALL_ERROR_ARGUMENT, "in flight");
    CHECK_OK(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE));
    CHECK_OK(rootball_halo_pack(halo, own, ROOTBALL_HALO_ON_HOST));
}

static uintptr_t last_received_at;

/* MPI's profiling interface lets this stand before the real one. */
__attribute__((visibility("default"))) int MPI_Irecv(void *buffer, int count, MPI_Datatype type,
                                                     int source, int tag, MPI_Comm comm,
                                                     MPI_Request *request)
{
    last_received_at = (uintptr_t)buffer;
    return PMPI_Irecv(buffer, count, type, source, tag, comm, request);
}

/* The plan's device buffers are gone by then, and their memory may be another's. */
static void a_rank_that_was_reset_receives_nothing_on_its_device(void)
{
    const rootball_halo_side side = ROOTBALL_HALO_RECEIVE;
    rootball_halo *halo = ring(ROOTBALL_HALO_DOUBLE);
    rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
    if (rank == 1) {
        uintptr_t on_host = (uintptr_t)rootball_halo_buffer(halo, side, ROOTBALL_HALO_ON_HOST);
        CHECK_OK(rootball_reset(device));
        CHECK_FAILS(rootball_mpi_begin(exchange), ROOTBALL_ERROR_ABSENT, "by a reset");
        CHECK(last_received_at - on_host < rootball_halo_size(halo, side));
        CHECK(rootball_copyin(device, values, COUNT, rootball_plain));
    } else {
        CHECK_OK(rootball_mpi_begin(exchange));
        CHECK_FAILS(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE), ROOTBALL_ERROR_PEER,
                    "rank 1 could not pack");
    }
    CHECK_OK(rootball_mpi_disconnect(exchange));
    rootball_halo_destroy(halo);
}

static rootball_status try_to_connect(rootball_halo *halo)
{
    CHECK(!rootball_mpi_connect(halo, MPI_COMM_WORLD));
    rootball_status status = rootball_last_status();
    rootball_halo_destroy(halo);
    return status;
}

/* A ring in which rank 2 has one more list. */
static rootball_halo *odd_ring(rootball_halo_side side, int neighbour, int first)
{
    rootball_halo *halo = ring(ROOTBALL_HALO_DOUBLE);
    if (rank == 2)
        rootball_halo_add_range(halo, 0, side, neighbour, first, 1);
    return halo;
}

static void bad_plans_fail_on_every_rank(void)
{
    const rootball_status bad = ROOTBALL_ERROR_ARGUMENT;
    const rootball_status peer = ROOTBALL_ERROR_PEER;
    const rootball_halo_side send = ROOTBALL_HALO_SEND;
    CHECK_ALL_FAIL(try_to_connect(odd_ring(send, 0, COUNT)), 2, bad,
                   "index 60000 is outside values");
    CHECK_ALL_FAIL(try_to_connect(odd_ring(send, RANKS, 0)), 2, bad, "has neighbour 3");
    CHECK_ALL_FAIL(try_to_connect(odd_ring(send, -1, 0)), 2, bad, "the neighbour is -1");
    CHECK_ALL_FAIL(try_to_connect(rank ? ring(ROOTBALL_HALO_DOUBLE) : NULL), 0, bad,
                   "plan is null");
    CHECK_FAILS(try_to_connect(odd_ring(send, 0, 0)), peer,
                "rank 2 sends 20001 elements in 160008 bytes to rank 0, which expects 20000");
    CHECK_FAILS(try_to_connect(odd_ring(ROOTBALL_HALO_RECEIVE, 2, 0)), peer,
                "rank 2 sends 0 elements in 0 bytes to rank 2, which expects 1");
    CHECK_FAILS(try_to_connect(ring(rank ? ROOTBALL_HALO_DOUBLE : ROOTBALL_HALO_INT64)), peer,
                "but of other types");

    static double absent[COUNT];
    rootball_halo *halo = ring(ROOTBALL_HALO_DOUBLE);
    if (rank == 1)
        rootball_halo_add_array(halo, 0, absent, COUNT, sizeof(double), ROOTBALL_HALO_DOUBLE);
    CHECK_ALL_FAIL(try_to_connect(halo), 1, ROOTBALL_ERROR_ABSENT, "absent[0:60000] is not on");
}

/* Rank 0 is periodic with itself, and the others have no neighbours. */
static void a_rank_may_be_its_own_neighbour_or_have_none(void)
{
    rootball_halo *halo = rootball_halo_create(device);
    rootball_halo_add_array(halo, 0, values, COUNT, sizeof(double), ROOTBALL_HALO_DOUBLE);
    if (rank == 0) {
        rootball_halo_add_range(halo, 0, ROOTBALL_HALO_SEND, 0, WIDTH + 7, 1);
        rootball_halo_add_range(halo, 0, ROOTBALL_HALO_RECEIVE, 0, 0, 1);
    }
    rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
    CHECK_OK(rootball_mpi_begin(exchange));
    CHECK_OK(rootball_mpi_finish(exchange, ROOTBALL_HALO_OVERWRITE));
    CHECK_OK(rootball_update_self(device, values, COUNT, rootball_plain));
    CHECK((values[0] == values[WIDTH + 7]) == (rank == 0));
    CHECK_OK(rootball_mpi_disconnect(exchange));
    rootball_halo_destroy(halo);
}

void test_exchanges(rootball_device *on, rootball_halo_place expected_place)
{
    device = on;
    CHECK(rootball_copyin(device, values, COUNT, rootball_plain));
    bad_plans_fail_on_every_rank();

    rootball_halo *halo = ring(ROOTBALL_HALO_DOUBLE);
    rootball_mpi_exchange *exchange = rootball_mpi_connect(halo, MPI_COMM_WORLD);
    CHECK(exchange && rootball_mpi_buffers(exchange) == expected_place);
    CHECK(!rootball_mpi_connect(halo, MPI_COMM_WORLD));
    ghosts_arrive_and_stay_apart_from_other_messages(exchange);
    a_rank_that_cannot_pack_tells_its_neighbours(exchange);
    a_plan_in_flight_is_left_alone(halo, exchange);
    CHECK_OK(rootball_mpi_begin(exchange));
    CHECK_OK(rootball_mpi_disconnect(exchange));
    rootball_halo_destroy(halo);

    a_rank_may_be_its_own_neighbour_or_have_none();
    a_rank_that_was_reset_receives_nothing_on_its_device();
    CHECK_OK(rootball_delete(device, values));
    CHECK(rootball_stat(device, ROOTBALL_STAT_PRESENT_BYTES) == 0);
}
