/* Many host threads, a forked child, and two devices. Threads count what goes wrong, because
 * cmocka's assertions work on the main thread only. */
#include "fixtures.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 16 };

#define ROUNDS (is_instrumented() ? 12 : 60)

/* Enough for a transfer to use the engine's own threads. */
#define MANY_CELLS (is_instrumented() ? 6000 : 20000)

struct worker {
    pthread_t thread;
    void (*round)(struct worker *worker, int round);
    int number, rounds;
    struct cell *cells;
    int count;
    int failed_line;
};

#define EXPECT(condition)                                                                          \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            worker->failed_line = __LINE__;                                                        \
            return;                                                                                \
        }                                                                                          \
    } while (0)

static void *work(void *argument)
{
    struct worker *worker = argument;
    for (int round = 0; round < worker->rounds && !worker->failed_line; round++)
        worker->round(worker, round);
    return NULL;
}

static void run_workers(struct worker workers[THREADS])
{
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_join(workers[i].thread, NULL), 0);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].failed_line, 0);
}

/* Adds 1 to the cell's first flux on the device. */
static bool increment(rootball_device *holder, const struct cell *there)
{
    int *flux = NULL;
    int value = 0;
    return there && device_read(holder, &flux, &there->flux, sizeof flux) &&
           device_read(holder, &value, flux, sizeof value) &&
           device_write(holder, flux, &(int){value + 1}, sizeof value);
}

static void use_own_cells(struct worker *worker, int round)
{
    struct cell *cells = worker->cells;
    struct cell *there = rootball_copyin(device, cells, worker->count, cell_shape);
    EXPECT(increment(device, there));
    EXPECT(rootball_update_self(device, cells, worker->count, cell_shape) == ROOTBALL_OK);
    cells[1].n = 1 + round % FLUX;
    EXPECT(rootball_update_device(device, cells, worker->count, cell_shape) == ROOTBALL_OK);
    EXPECT(increment(device, there));
    EXPECT(rootball_copyout(device, cells) == ROOTBALL_OK);
    EXPECT(cells[0].flux[0] == 2 * round + 2);
}

TEST(threads_with_structures_of_their_own)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        int count = i < 2 ? MANY_CELLS : 2 + i;
        workers[i] = (struct worker){.round = use_own_cells,
                                     .rounds = i < 2 ? 2 : ROUNDS,
                                     .cells = make_cells(count),
                                     .count = count};
    }
    run_workers(workers);
}

static void use_shared_cells(struct worker *worker, int round)
{
    struct cell *cells = worker->cells;
    struct cell *there = rootball_copyin(device, cells, THREADS, cell_shape);
    EXPECT(there && rootball_host_address(device, there) == cells);
    EXPECT(increment(device, there + worker->number));
    EXPECT(rootball_is_present(device, cells[round % THREADS].rows, ROWS * sizeof(int *)));
    EXPECT(rootball_copyout(device, cells) == ROOTBALL_OK);
}

TEST(threads_that_enter_one_structure)
{
    struct cell *cells = make_cells(THREADS);
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){.round = use_shared_cells, .rounds = ROUNDS, .cells = cells};
    run_workers(workers);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(cells[i].flux[0], 100 * i + ROUNDS);
}

static void use_shared_rows(struct worker *worker, int round)
{
    struct cell *there = rootball_copyin(device, worker->cells, 1, cell_shape);
    int **rows = NULL;
    int *row = NULL;
    int value = 0;
    EXPECT(increment(device, there) && device_read(device, &rows, &there->rows, sizeof rows));
    EXPECT(device_read(device, &row, &rows[round % ROWS], sizeof row));
    EXPECT(device_read(device, &value, row, sizeof value) && value == 10 * (round % ROWS));
    EXPECT(rootball_update_self(device, worker->cells, 1, flux_shape) == ROOTBALL_OK);
    EXPECT(rootball_delete(device, worker->cells) == ROOTBALL_OK);
    EXPECT(worker->cells->flux[0] == round + 1);
}

TEST(threads_that_carry_the_same_blocks)
{
    int **shared = make_cells(1)->rows;
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] =
            (struct worker){.round = use_shared_rows, .rounds = ROUNDS, .cells = make_cells(1)};
        workers[i].cells->rows = shared;
    }
    run_workers(workers);
}

static void fail_in_own_way(struct worker *worker, int round)
{
    char length[16];
    worker->cells->n = -1000 * (worker->number + 1) - round;
    (void)snprintf(length, sizeof length, "%d", worker->cells->n);
    EXPECT(!rootball_copyin(device, worker->cells, 1, cell_shape));
    EXPECT(strstr(rootball_last_error(), length));
}

TEST(each_thread_has_its_own_last_error)
{
    struct worker workers[THREADS];
    for (int i = 0; i < THREADS; i++)
        workers[i] = (struct worker){.round = fail_in_own_way, .rounds = 9, .cells = make_cells(1)};
    run_workers(workers);
    take_log();
}

static bool child_succeeds(struct cell *inherited, struct cell *cells)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        struct worker worker = {.cells = cells, .count = MANY_CELLS};
        use_own_cells(&worker, 0);
        _exit(worker.failed_line || rootball_copyout(device, inherited) || inherited->flux[0] != 1);
    }
    int status = 1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST(a_child_forked_while_other_threads_copy)
{
#ifdef __SANITIZE_THREAD__
    skip_because("ThreadSanitizer allows no new threads after fork");
#endif
    if (!device_is("sim"))
        skip_because("GPU runtimes do not survive fork");
    struct cell *inherited = make_cells(1);
    struct cell *cells = make_cells(MANY_CELLS);
    assert_true(increment(device, rootball_copyin(device, inherited, 1, cell_shape)));
    struct worker busy = {
        .round = use_own_cells, .rounds = 6, .cells = make_cells(MANY_CELLS), .count = MANY_CELLS};
    assert_int_equal(pthread_create(&busy.thread, NULL, work, &busy), 0);
    int succeeded = 0;
    for (int i = 0; i < 4; i++)
        succeeded += child_succeeds(inherited, cells);
    assert_int_equal(pthread_join(busy.thread, NULL), 0);
    assert_int_equal(succeeded, 4);
    assert_int_equal(busy.failed_line, 0);
    assert_ok(rootball_copyout(device, inherited));
    assert_int_equal(inherited->flux[0], 1);
}

TEST(two_devices_have_copies_and_counts_of_their_own)
{
    rootball_device *other = rootball_open("sim:1");
    assert_non_null(other);
    assert_ptr_not_equal(other, device);
    struct cell *cells = make_cells(3);
    struct cell *here = rootball_copyin(device, cells, 3, cell_shape);
    assert_false(rootball_is_present(other, cells, 1));
    struct cell *there = rootball_copyin(other, cells, 3, cell_shape);
    assert_null(rootball_host_address(other, here));
    assert_true(increment(other, there));
    assert_ok(rootball_copyout(other, cells));
    assert_int_equal(cells[0].flux[0], 1);
    assert_cells_on_device(here, 3);
    assert_ok(rootball_copyout(device, cells));
    assert_cells_on_host(cells, 3);
}

SUITE(threads, CASE(threads_with_structures_of_their_own), CASE(threads_that_enter_one_structure),
      CASE(threads_that_carry_the_same_blocks), CASE(each_thread_has_its_own_last_error),
      CASE(a_child_forked_while_other_threads_copy),
      CASE(two_devices_have_copies_and_counts_of_their_own));
