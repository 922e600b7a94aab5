/* Plain OpenACC on the sim plugin, which must behave as a GPU at its least forgiving. */
#include "harness.h"

#include "device/sim_queues.h"

#include <openacc.h>
#include <pthread.h>

static int table[4] = {1, 2, 3, 4};
static const int constants[2] = {10, 20};
static int linked[2];
#pragma acc declare copyin(table, constants) link(linked)

#pragma acc routine seq
static void add_to_table(int index, int amount)
{
    table[index] += amount;
}

static void memory_is_separate(void **state)
{
    (void)state;
    int values[2] = {1, 2}, unset[4096] = {0}, inside = 0;
#pragma acc parallel copyin(values) copyout(unset, inside)
    {
        values[0] = 5;
        unset[1] = 0;
        inside = acc_on_device(acc_device_not_host) && !acc_on_device(acc_device_host);
    }
    assert_int_equal(values[0], 1);
    assert_int_not_equal(unset[0], 0);
    assert_true(inside);
    assert_true(acc_on_device(acc_device_host));
}

static void queued_work_waits_to_be_asked_for(void **state)
{
    (void)state;
    int value[1] = {1};
    for (int i = 0; i < 3; i++) {
        double step = i + 2; /* goes by its address on the stack */
#pragma acc parallel copy(value) firstprivate(step) async(1)
        value[0] = value[0] * 10 + (int)step;
    }
    assert_int_equal(value[0], 1);
#pragma acc parallel copy(value) wait(1) async(2)
    value[0] = -value[0];
    assert_int_equal(value[0], 1);
#pragma acc wait(2)
    assert_int_equal(value[0], -1234);

#pragma acc parallel copy(value) async
    value[0] = 7;
    for (int polls = 0; !acc_async_test(acc_async_noval); polls++)
        assert_in_range(polls, 0, 1);
    assert_int_equal(value[0], 7);
}

static void memory_outlives_the_work_that_is_queued_on_it(void **state)
{
    (void)state;
    int input[1] = {8}, output[1] = {0};
    uint64_t before = rbi_sim_usage(0).allocations;
#pragma acc data copyin(input)
#pragma acc parallel present(input) copyout(output) async(1)
    output[0] = input[0];
#pragma acc wait
    assert_int_equal(output[0], 8);
    assert_int_equal(rbi_sim_usage(0).allocations, before);
}

static void a_long_queue_holds_little(void **state)
{
    (void)state;
    int total[1] = {0}, one[1] = {1};
#pragma acc data copy(total)
    {
        for (int i = 0; i < 10000; i++) {
#pragma acc parallel firstprivate(one) async(4)
            total[0] += one[0];
        }
        assert_in_range(rbi_sim_usage(0).allocations, 1, 5000);
#pragma acc wait
    }
    assert_int_equal(total[0], 10000);
}

static void declared_variables_are_separate(void **state)
{
    (void)state;
    int seen = 0, *pointer = table;
    table[1] = 99;
#pragma acc parallel present(pointer [0:4]) copyout(seen)
    {
        pointer[1] += constants[1];
        add_to_table(1, 100);
        seen = pointer[1];
    }
    assert_int_equal(seen, 122);
    assert_int_equal(table[1], 99);
    acc_update_self(table, sizeof table); /* GCC 12 drops the directive for such a variable */
    assert_int_equal(table[1], 122);

    acc_set_device_num(1, acc_device_radeon);
#pragma acc parallel copyout(seen)
    seen = table[1];
    assert_int_equal(seen, 2);
    acc_set_device_num(0, acc_device_radeon);

#pragma acc data copyin(linked)
    {
        linked[1] = 5;
#pragma acc parallel copyout(seen)
        seen = linked[1];
    }
    assert_int_equal(seen, 0);
}

static void another_device_leaves_this_threads_region_alone(void **state)
{
    (void)state;
    int values[2] = {3, 4}, other[1] = {0};
    struct row row = {2, values};
    rootball_device *second = rootball_open("openacc:1");
#pragma acc data copy(other)
    {
        assert_non_null(rootball_copyin(second, &row, 1, row_shape));
        assert_false(acc_is_present(&row, sizeof row));
    }
    assert_int_equal(acc_get_device_num(acc_device_radeon), 0);
    acc_set_device_num(1, acc_device_radeon);
    assert_ptr_equal(ROOTBALL_DEFAULT, second);
    assert_true(acc_is_present(&row, sizeof row));
    acc_set_device_num(0, acc_device_radeon);
    assert_ok(rootball_delete(second, &row));
}

static void a_device_works_while_the_host_is_current(void **state)
{
    (void)state;
    int values[2] = {3, 4};
    struct row row = {2, values};
    rootball_device *second = rootball_open("openacc:1");
    acc_set_device_type(acc_device_host);
    const struct row *copy = rootball_copyin(second, &row, 1, row_shape);
    assert_int_equal(acc_get_device_type(), acc_device_host);
    acc_set_device_type(acc_device_radeon);
    assert_true(rbi_sim_contains((uintptr_t)copy, sizeof *copy));
    acc_set_device_num(1, acc_device_radeon);
    assert_ptr_equal(acc_deviceptr(&row), copy);
    acc_set_device_num(0, acc_device_radeon);
    assert_ok(rootball_delete(second, &row));
}

static void *count_on_own_queue(void *argument)
{
    int *result = argument, queue = *result, count[1] = {0};
#pragma acc data copy(count)
    {
        for (int i = 0; i < 200; i++) {
#pragma acc parallel async(queue)
            count[0]++;
        }
#pragma acc wait(queue)
    }
    *result = count[0];
    return NULL;
}

static void threads_have_their_queues(void **state)
{
    (void)state;
#ifdef __SANITIZE_THREAD__
    skip(); /* TSan cannot see libgomp's own locks */
#endif
    pthread_t threads[4];
    int results[4] = {10, 11, 12, 13};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, count_on_own_queue, &results[i]), 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    for (int i = 0; i < 4; i++)
        assert_int_equal(results[i], 200);
}

static char story[32];

static void tell(char letter, const struct rbi_work *work)
{
    size_t length = strlen(story);
    if (work->kind == RBI_WORK_KERNEL && length + 1 < sizeof story)
        story[length] = letter;
}

static void on_submitted(struct rbi_work *work)
{
    tell('s', work);
}

static void on_finished(struct rbi_work *work)
{
    tell('f', work);
}

static void a_shutdown_drops_queued_work(void **state)
{
    (void)state;
    static const struct rbi_sim_observer observer = {.submitted = on_submitted,
                                                     .finished = on_finished};
    rbi_sim_observe(&observer);
#pragma acc parallel async(6)
    add_to_table(0, 1);
#pragma acc wait(6)
#pragma acc parallel async(6)
    add_to_table(0, 1);
    assert_ok(rootball_reset(rootball_open("openacc:1")));
    acc_shutdown(acc_device_radeon);
    assert_string_equal(story, "sfs");
    assert_int_equal(rbi_sim_usage(0).allocations, 0);
}

static void devices_have_properties(void **state)
{
    (void)state;
    assert_int_equal(acc_get_num_devices(acc_device_not_host), 2);
    assert_int_equal(acc_get_num_devices(acc_device_nvidia), 0);
    assert_string_equal(acc_get_property_string(0, acc_device_radeon, acc_property_name), "sim");
    size_t before = acc_get_property(0, acc_device_radeon, acc_property_free_memory);
    void *memory = acc_malloc(1000);
    assert_int_equal(acc_get_property(0, acc_device_radeon, acc_property_free_memory),
                     before - 1000);
    acc_free(memory);
}

int main(void)
{
    acc_init(acc_device_default); /* is fatal if the plugin has started a device itself */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_is_separate),
        cmocka_unit_test(devices_have_properties),
        cmocka_unit_test(queued_work_waits_to_be_asked_for),
        cmocka_unit_test(memory_outlives_the_work_that_is_queued_on_it),
        cmocka_unit_test(a_long_queue_holds_little),
        cmocka_unit_test(declared_variables_are_separate),
        cmocka_unit_test(another_device_leaves_this_threads_region_alone),
        cmocka_unit_test(a_device_works_while_the_host_is_current),
        cmocka_unit_test(threads_have_their_queues),
        cmocka_unit_test(a_shutdown_drops_queued_work)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
