/* usage: mpirun -n 3 mpi_tests structures | large | failures | KIND staged | KIND device */
#include "harness.h"

#include <stdio.h>
#include <unistd.h>

enum { SKIP = 77 };

int rank;

void fail(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "%s:%d: on rank %d, not so: %s\nthe last error: %s\n", file, line, rank,
                  condition, rootball_last_error());
    int ended;
    MPI_Finalized(&ended);
    if (!ended)
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    abort();
}

static void silence(rootball_severity severity, const char *message, void *context)
{
    (void)severity;
    (void)message;
    (void)context;
}

static int skip(const char *reason)
{
    if (rank == 0)
        printf("skipped: %s\n", reason);
    return SKIP;
}

static int run_large(void)
{
    /* Two ranks hold about three copies each at most. */
    const long needed = 12L << 30;
    int enough = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >= needed;
    if (!enough)
        return skip("this needs 12 GB of memory");
    test_large_structures();
    return EXIT_SUCCESS;
}

static int run_exchanges(const char *kind, const char *place)
{
    CHECK(!rootball_mpi_open(rank == 1 ? "cdua" : "sim", MPI_COMM_WORLD));
    CHECK_ALL_FAIL(rootball_last_status(), 1, ROOTBALL_ERROR_NO_DEVICE, "no device \"cdua\"");

    rootball_device *device = rootball_mpi_open(kind, MPI_COMM_WORLD);
    if (strcmp(kind, "sim") == 0)
        CHECK(device && strcmp(rootball_device_name(device), rank % 2 ? "sim:1" : "sim:0") == 0);
    if (!device)
        return skip(rootball_last_error());
    CHECK(device == rootball_open(kind));
    test_exchanges(device,
                   strcmp(place, "device") == 0 ? ROOTBALL_HALO_ON_DEVICE : ROOTBALL_HALO_ON_HOST);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    rootball_set_logger(silence, NULL);
    bool refused_early = !rootball_mpi_open("sim", MPI_COMM_WORLD);
    int size, level;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    CHECK(size == RANKS && argc > 1);
    CHECK(refused_early && strstr(rootball_last_error(), "MPI is not running"));

    if (strcmp(argv[1], "failures") == 0) {
        test_failures_and_finalize();
        return EXIT_SUCCESS;
    }
    int result = EXIT_SUCCESS;
    if (argc > 2)
        result = run_exchanges(argv[1], argv[2]);
    else if (strcmp(argv[1], "large") == 0)
        result = run_large();
    else
        test_structures();
    MPI_Finalize();
    return result;
}
