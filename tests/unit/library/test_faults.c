/* One story of calls is told again and again, and each time another allocation or transfer fails.
 * The call must say so and leave the host whole; made again, it must work; and nothing may leak. */
#include "fixtures.h"

#include "device/devices.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

struct story {
    struct cell *cells, *there;
    int count, length;
    int *spare; /* `length` values, of which a growing member uses more and more */
    struct view view;
};

static bool enter(struct story *s)
{
    return (s->there = rootball_copyin(device, s->cells, s->count, cell_shape));
}

static bool share(struct story *s)
{
    s->view = (struct view){s->length / 4, s->spare};
    return rootball_copyin(device, &s->view, 1, view_shape);
}

static bool grow(struct story *s)
{
    s->cells[s->count - 1].flux = s->spare;
    s->cells[s->count - 1].n = s->length / 2;
    return rootball_update_pointers(device, s->cells, s->count, cell_shape) == ROOTBALL_OK;
}

static bool grow_again(struct story *s)
{
    s->cells[s->count - 1].n = s->length;
    return rootball_update_device(device, s->cells, s->count, cell_shape) == ROOTBALL_OK;
}

static bool fetch(struct story *s)
{
    return rootball_update_self(device, s->cells, s->count, cell_shape) == ROOTBALL_OK;
}

static bool leave(struct story *s)
{
    return rootball_copyout(device, s->cells) == ROOTBALL_OK;
}

static bool leave_view(struct story *s)
{
    return rootball_copyout(device, &s->view) == ROOTBALL_OK;
}

static void assert_host_is_whole(const struct story *s)
{
    assert_cells_on_host(s->cells, s->count - 1);
    assert_ptr_equal(s->view.data, s->spare);
    for (int i = 0; i < s->length; i++)
        if (s->spare[i] != i)
            fail_msg("spare[%d] is %d", i, s->spare[i]);
}

static void take_step(bool (*step)(struct story *), struct story *s, enum rbi_sim_event event)
{
    uint64_t entries = statistic(ROOTBALL_STAT_NAMED_ENTRIES);
    uint64_t bytes = statistic(ROOTBALL_STAT_PRESENT_BYTES);
    char earlier[256];
    (void)snprintf(earlier, sizeof earlier, "%s", rootball_last_error());
    if (step(s)) { /* perhaps at the second try, which is not the program's concern */
        assert_int_equal(strncmp(earlier, rootball_last_error(), sizeof earlier - 1), 0);
        return;
    }
    if (event == RBI_SIM_TRANSFER) {
        assert_refused(ROOTBALL_ERROR_DEVICE, "test_faults.c", "s->");
    } else {
        assert_refused(ROOTBALL_ERROR_MEMORY, "test_faults.c", "s->");
        assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), bytes);
    }
    assert_int_equal(statistic(ROOTBALL_STAT_NAMED_ENTRIES), entries);
    assert_host_is_whole(s);
    assert_true(step(s));
}

/* Returns whether the story got as far as the nth event. */
static bool tell(struct story *s, enum rbi_sim_event event, uint64_t nth)
{
    static bool (*const steps[])(struct story *) = {enter, share, grow,      grow_again,
                                                    fetch, leave, leave_view};
    struct cell last = s->cells[s->count - 1];
    assert_ok(rootball_reset(device));
    rbi_sim_fail(event, nth);
    for (size_t i = 0; i < COUNT_OF(steps); i++)
        take_step(steps[i], s, event);
    bool happened = !rbi_sim_fail(event, 0);
    assert_host_is_whole(s);
    assert_ptr_equal(s->cells[s->count - 1].flux, s->spare);
    s->cells[s->count - 1] = last;
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), 0);
    assert_ok(rootball_trim(device));
    assert_int_equal(rbi_sim_usage(0).allocations, 0);
    assert_ok(rootball_reset(device));
    assert_int_equal(rbi_sim_usage(0).staging_allocations, 0);
    assert_int_equal(rbi_sim_usage(0).channels, 0);
    return happened;
}

static void fail_each_in_turn(int count, int length)
{
    if (!device_is("sim"))
        skip_because("only sim fails on demand");
    struct story story = {make_cells(count), NULL, count, length, make_ints(length, 0), {0}};
    story.view.data = story.spare;
    tell(&story, RBI_SIM_TRANSFER, 0);
    uint64_t bookkeeping = statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES);
    for (enum rbi_sim_event event = 0; event < RBI_SIM_EVENT_COUNT; event++) {
        uint64_t nth = 1;
        while (tell(&story, event, nth))
            nth++;
        assert_true(nth > 1);
    }
    assert_int_equal(statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES), bookkeeping);
}

TEST(small_structures)
{
    fail_each_in_turn(4, 100);
}

TEST(structures_that_need_threads_and_many_chunks)
{
    fail_each_in_turn(4000, 1 << 18);
}

/* The test's registration sets ROOTBALL_SIM_MEMORY. */
TEST(device_memory_is_exhausted)
{
    enum { LENGTH = 20 << 20 };
    if (!device_is("sim") || rbi_sim_capacity() >= LENGTH * sizeof(int))
        skip_because("it needs a sim device of at most 64 MB");
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    struct view view = {LENGTH, TAKE(int, LENGTH)};
    assert_null(rootball_copyin(device, &view, 1, view_shape));
    assert_refused(ROOTBALL_ERROR_MEMORY, "view", "fix:");
    cells[1].n = LENGTH;
    cells[1].flux = view.data;
    assert_int_not_equal(rootball_update_device(device, cells, 3, cell_shape), ROOTBALL_OK);
    assert_refused(ROOTBALL_ERROR_MEMORY, "cells", "fix:");
    assert_cells_on_device(there, 3);
    assert_ok(rootball_delete(device, cells));
}

/* Enters the cells with only so much memory. Exits with 0 or 1 for a clean success
 * or a clean refusal. */
static void enter_with_little_memory(struct cell *cells, int count, rlim_t limit)
{
    struct rlimit usual;
    alarm(60);
    getrlimit(RLIMIT_DATA, &usual);
    setrlimit(RLIMIT_DATA, &(struct rlimit){limit, usual.rlim_max});
    bool entered = rootball_copyin(device, cells, count, cell_shape);
    setrlimit(RLIMIT_DATA, &usual);
    if (!entered && (rootball_last_status() != ROOTBALL_ERROR_MEMORY ||
                     statistic(ROOTBALL_STAT_PRESENT_BYTES) != 0 ||
                     !rootball_copyin(device, cells, count, cell_shape)))
        _exit(2);
    bool whole = statistic(ROOTBALL_STAT_PRESENT_BYTES) == (size_t)count * CELL_BYTES &&
                 rootball_verify(device, cells, count, cell_shape) == ROOTBALL_OK;
    _exit(whole ? !entered : 3);
}

TEST(host_memory_is_exhausted)
{
    enum { COUNT = 10000, STEP = 1 << 18, STEPS = 40 };
    if (!device_is("sim") || is_instrumented())
        skip_because("it needs sim, and no sanitizer");
    struct cell *cells = make_cells(COUNT);
    assert_ok(rootball_reset(device));
    int refusals = 0;
    for (rlim_t step = 0; step < STEPS; step++) {
        pid_t child = fork();
        if (child == 0)
            enter_with_little_memory(cells, COUNT, memory_in_use(MEMORY_DATA) + step * STEP);
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_true(WIFEXITED(status));
        assert_in_range(WEXITSTATUS(status), 0, 1);
        refusals += WEXITSTATUS(status);
    }
    if (!refusals)
        skip_because("this kernel does not enforce RLIMIT_DATA");
}

SUITE(faults, CASE(small_structures), CASE(structures_that_need_threads_and_many_chunks),
      CASE(device_memory_is_exhausted), CASE(host_memory_is_exhausted));
