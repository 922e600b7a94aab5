/* Sending, receiving and broadcasting whole structures. */
#include "harness.h"

struct link {
    int64_t size;
    char *bytes;
    struct link *next;
};

static ROOTBALL_SHAPE(link_shape, struct link, link)
{
    ROOTBALL_ARRAY(link->bytes, link->size);
    ROOTBALL_OBJECT(link->next, link_shape);
}

static struct link second;
static struct link first = {4, (char[]){"one"}, &second};
static struct link second = {4, (char[]){"two"}, &first};
static struct link broken = {4, NULL, NULL};

static void check_and_free_cycle(struct link *copy)
{
    CHECK(copy && copy != &first && copy->next->next == copy);
    CHECK(strcmp(copy->bytes, "one") == 0 && strcmp(copy->next->bytes, "two") == 0);
    CHECK_OK(rootball_free_unpickled(copy));
}

static void wildcards_find_each_sender(void)
{
    if (rank > 0) {
        CHECK_OK(rootball_mpi_send(&first, 1, link_shape, 0, 10 + rank, MPI_COMM_WORLD));
        return;
    }
    int senders = 0;
    for (int i = 1; i < RANKS; i++) {
        struct link *copy;
        size_t count;
        MPI_Status status;
        CHECK_OK(rootball_mpi_receive(&copy, &count, link_shape, MPI_ANY_SOURCE, MPI_ANY_TAG,
                                      MPI_COMM_WORLD, &status));
        CHECK(count == 1 && status.MPI_TAG == 10 + status.MPI_SOURCE);
        senders |= 1 << status.MPI_SOURCE;
        check_and_free_cycle(copy);
    }
    CHECK(senders == 6);
}

/* Sizes alternate around the eager limit, so a probe and a receive that matched apart would show.
 */
static void wildcards_keep_each_senders_order(void)
{
    enum { MESSAGES = 6, LONG = 100000 };
    static int numbers[LONG];
    for (int i = 0; rank > 0 && i < MESSAGES; i++) {
        numbers[0] = i;
        CHECK_OK(
            rootball_mpi_send(numbers, i % 2 ? LONG : rank, rootball_plain, 0, 20, MPI_COMM_WORLD));
    }
    int next[RANKS] = {0};
    for (int i = 0; rank == 0 && i < MESSAGES * (RANKS - 1); i++) {
        int *copy;
        size_t count;
        MPI_Status status;
        CHECK_OK(rootball_mpi_receive(&copy, &count, rootball_plain, MPI_ANY_SOURCE, 20,
                                      MPI_COMM_WORLD, &status));
        int sender = status.MPI_SOURCE;
        CHECK(copy[0] == next[sender]++ && count == (size_t)(copy[0] % 2 ? LONG : sender));
        CHECK_OK(rootball_free_unpickled(copy));
    }
}

static void intercommunicators_are_refused(void)
{
    MPI_Comm half, between;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, rank, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank > 0 ? 0 : 1, 30, &between);
    struct link *root = &first;
    CHECK_FAILS(rootball_mpi_broadcast(&root, NULL, link_shape, 0, between),
                ROOTBALL_ERROR_ARGUMENT, "intercommunicator");
    MPI_Comm_free(&between);
    MPI_Comm_free(&half);
}

static rootball_status receive_from(int source, struct link **copy)
{
    return rootball_mpi_receive(copy, NULL, link_shape, source, 0, MPI_COMM_WORLD,
                                MPI_STATUS_IGNORE);
}

static void a_receiver_learns_what_went_wrong(void)
{
    struct link *copy = &first;
    CHECK_OK(rootball_mpi_send(&first, 1, link_shape, MPI_PROC_NULL, 0, MPI_COMM_WORLD));
    CHECK(receive_from(MPI_PROC_NULL, &copy) == ROOTBALL_OK && !copy);
    CHECK_FAILS(receive_from(RANKS, &copy), ROOTBALL_ERROR_ARGUMENT, "there is no rank 3");
    CHECK_FAILS(rootball_mpi_send(&first, 1, link_shape, 0, -5, MPI_COMM_WORLD),
                ROOTBALL_ERROR_ARGUMENT, "the tag is -5");
    CHECK_FAILS(rootball_mpi_send(&first, 1, link_shape, 0, 0, MPI_COMM_NULL),
                ROOTBALL_ERROR_ARGUMENT, "MPI_COMM_NULL");

    if (rank == 0) {
        CHECK_FAILS(rootball_mpi_send(&broken, 1, link_shape, 1, 0, MPI_COMM_WORLD),
                    ROOTBALL_ERROR_SHAPE, "bytes is null");
        CHECK_OK(rootball_mpi_send(&rank, 1, rootball_plain, 1, 0, MPI_COMM_WORLD));
        MPI_Send("hello", 5, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else if (rank == 1) {
        CHECK_FAILS(receive_from(0, &copy), ROOTBALL_ERROR_PEER, "bytes is null");
        CHECK_FAILS(receive_from(0, &copy), ROOTBALL_ERROR_IMAGE, "another type");
        CHECK_FAILS(receive_from(0, &copy), ROOTBALL_ERROR_IMAGE, "not a Rootball image");
    }
}

static void a_broadcast_reaches_all_or_none(void)
{
    struct link *root = rank == 2 ? &first : NULL;
    size_t count = rank == 2;
    CHECK_OK(rootball_mpi_broadcast(&root, &count, link_shape, 2, MPI_COMM_WORLD));
    CHECK(count == 1);
    if (rank == 2)
        CHECK(root == &first);
    else
        check_and_free_cycle(root);

    root = &broken;
    CHECK_ALL_FAIL(rootball_mpi_broadcast(&root, NULL, link_shape, 0, MPI_COMM_WORLD), 0,
                   ROOTBALL_ERROR_SHAPE, "bytes is null");
    CHECK(root == (rank == 0 ? &broken : NULL));

    root = &first;
    CHECK_ALL_FAIL(rank == 1
                       ? rootball_mpi_broadcast(&root, NULL, rootball_plain, 0, MPI_COMM_WORLD)
                       : rootball_mpi_broadcast(&root, NULL, link_shape, 0, MPI_COMM_WORLD),
                   1, ROOTBALL_ERROR_IMAGE, "another type or shape");
    CHECK(root == (rank == 0 ? &first : NULL));

    CHECK_FAILS(rootball_mpi_broadcast(&root, NULL, link_shape, rank, MPI_COMM_WORLD),
                ROOTBALL_ERROR_PEER, "disagree on a broadcast's origin");
    CHECK_FAILS(rootball_mpi_broadcast(&root, NULL, link_shape, RANKS, MPI_COMM_WORLD),
                ROOTBALL_ERROR_ARGUMENT, "there is no rank 3");
}

void test_structures(void)
{
    wildcards_find_each_sender();
    MPI_Barrier(MPI_COMM_WORLD);
    wildcards_keep_each_senders_order();
    intercommunicators_are_refused();
    a_receiver_learns_what_went_wrong();
    a_broadcast_reaches_all_or_none();
}

/* Past 2 GB, and not a multiple of anything. Only marks are written, so the rest costs no memory.
 */
static const int64_t LARGE = ((int64_t)1 << 31) + 12345;
enum { MARK_DISTANCE = 10000019 };

static void check_and_free_large(struct link *copy)
{
    CHECK(copy && copy->size == LARGE && copy->next == copy);
    for (int64_t at = LARGE - 1; at > 0; at -= MARK_DISTANCE)
        CHECK(copy->bytes[at] == (char)(at % 101 + 1) && copy->bytes[at - 1] == 0);
    CHECK_OK(rootball_free_unpickled(copy));
}

void test_large_structures(void)
{
    MPI_Comm pair;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2 ? 0 : MPI_UNDEFINED, rank, &pair);
    struct link large = {LARGE, NULL, &large};
    struct link *root = &large;
    if (rank == 0) {
        large.bytes = calloc((size_t)LARGE, 1);
        CHECK(large.bytes);
        for (int64_t at = LARGE - 1; at > 0; at -= MARK_DISTANCE)
            large.bytes[at] = (char)(at % 101 + 1);
        CHECK_OK(rootball_mpi_send(root, 1, link_shape, 1, 0, pair));
        CHECK_OK(rootball_mpi_broadcast(&root, NULL, link_shape, 0, pair));
        free(large.bytes);
    } else if (rank == 1) {
        CHECK_OK(rootball_mpi_receive(&root, NULL, link_shape, 0, 0, pair, MPI_STATUS_IGNORE));
        check_and_free_large(root);
        CHECK_OK(rootball_mpi_broadcast(&root, NULL, link_shape, 0, pair));
        check_and_free_large(root);
    }
    if (pair != MPI_COMM_NULL)
        MPI_Comm_free(&pair);
}
