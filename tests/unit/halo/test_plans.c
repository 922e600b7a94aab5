/* What plans do, with results written out. */
#include "harness.h"

#include "device/devices.h"

#include <sys/wait.h>
#include <unistd.h>

static void the_buffer_has_the_documented_layout(void **state)
{
    (void)state;
    double cells[4] = {10, 11, 12, 13};
    char marks[4] = {'a', 'b', 'c', 'd'};
    int32_t faces[2] = {70, 71};
    assert_non_null(rootball_copyin(device, cells, 4, rootball_plain));
    assert_non_null(rootball_copyin(device, marks, 4, rootball_plain));
    int32_t *faces_there = rootball_copyin(device, faces, 2, rootball_plain);

    rootball_halo *halo = rootball_halo_create(device);
    const int narrow[] = {3, 0};
    const size_t wide[] = {1};
    add_doubles(halo, cells, 4);
    rootball_halo_add_device_array(halo, 5, faces_there, 2, 4, ROOTBALL_HALO_INT32);
    rootball_halo_add_array(halo, 0, marks, 4, 1, ROOTBALL_HALO_BYTES);
    rootball_halo_add_indices(halo, 0, SEND, 9, narrow, 2);
    rootball_halo_add_range(halo, 0, SEND, 9, 2, 1);
    rootball_halo_add_indices(halo, 5, SEND, 4, wide, 1);
    assert_ok(rootball_halo_commit(halo));

    const struct {
        int32_t to_4[2];
        double cells_to_9[3];
        char marks_to_9[8];
    } expected = {{71}, {13, 10, 12}, "dac"};
    void *buffer = rootball_halo_buffer(halo, SEND, ON_HOST);
    assert_int_equal(rootball_halo_size(halo, SEND), sizeof expected);
    assert_ok(rootball_halo_pack(halo, buffer, ON_HOST));
    assert_memory_equal(buffer, &expected, sizeof expected);

    const int *neighbours;
    size_t count;
    size_t offset;
    size_t size;
    assert_ok(rootball_halo_neighbours(halo, &neighbours, &count));
    assert_true(count == 2 && neighbours[0] == 4 && neighbours[1] == 9);
    assert_ok(rootball_halo_message(halo, SEND, 9, &offset, &size));
    assert_true(offset == 8 && size == 32);
    assert_ok(rootball_halo_message(halo, SEND, 5, &offset, &size));
    assert_int_equal(size, 0);
    assert_int_equal(rootball_halo_size(halo, RECEIVE), 0);
    assert_ok(rootball_halo_unpack(halo, NULL, ON_DEVICE, ROOTBALL_HALO_SUM));

    rootball_halo_destroy(halo);
    rootball_delete(device, cells);
    rootball_delete(device, marks);
    rootball_delete(device, faces);
}

static void repeats_apply_in_the_buffer_order(void **state)
{
    (void)state;
    double values[2] = {1, 5};
    assert_non_null(rootball_copyin(device, values, 2, rootball_plain));
    rootball_halo *halo = rootball_halo_create(device);
    const int twice[] = {0, 0};
    add_doubles(halo, values, 2);
    rootball_halo_add_indices(halo, 0, RECEIVE, 7, twice, 2);
    rootball_halo_add_range(halo, 0, RECEIVE, 3, 0, 2);
    assert_ok(rootball_halo_commit(halo));

    /* The first 1 is lost in 1e17, and the 3 would be in any other order. */
    const double received[] = {1e17, 2, -1e17, 3};
    assert_ok(rootball_halo_unpack(halo, received, ON_HOST, ROOTBALL_HALO_SUM));
    assert_ok(rootball_update_self(device, values, 2, rootball_plain));
    assert_true(values[0] == 3 && values[1] == 7);
    const double again[] = {20, 21, 22, 23};
    assert_ok(rootball_halo_unpack(halo, again, ON_HOST, ROOTBALL_HALO_OVERWRITE));
    rootball_halo_destroy(halo);
    assert_ok(rootball_copyout(device, values));
    assert_true(values[0] == 23 && values[1] == 21);
}

static void a_device_buffer_keeps_data_off_the_host(void **state)
{
    (void)state;
    double ring[6] = {0, 1, 2, 3, 4, 0};
    assert_non_null(rootball_copyin(device, ring, 6, rootball_plain));
    rootball_halo *halo = rootball_halo_create(device);
    add_doubles(halo, ring, 6);
    rootball_halo_add_indices(halo, 0, SEND, 0, ((int[]){4, 1}), 2);
    rootball_halo_add_indices(halo, 0, RECEIVE, 0, ((int[]){0, 5}), 2);
    assert_ok(rootball_halo_commit(halo));
    void *buffer = rootball_halo_buffer(halo, SEND, ON_DEVICE);
    const double *shadow = rootball_halo_buffer(halo, SEND, ON_HOST);

    uint64_t transfers = rootball_stat(device, ROOTBALL_STAT_TRANSFERS);
    assert_ok(rootball_halo_pack(halo, buffer, ON_DEVICE));
    assert_ok(rootball_halo_unpack(halo, buffer, ON_DEVICE, ROOTBALL_HALO_OVERWRITE));
    assert_int_equal(rootball_stat(device, ROOTBALL_STAT_TRANSFERS), transfers);
    assert_true(shadow[0] == 0 && ring[0] == 0);

    rootball_halo_destroy(halo);
    assert_ok(rootball_copyout(device, ring));
    assert_true(ring[0] == 4 && ring[5] == 1);
}

struct field {
    int count;
    double *now, *next;
};

static ROOTBALL_SHAPE(field_shape, struct field, field)
{
    ROOTBALL_ARRAY(field->now, field->count);
    ROOTBALL_ARRAY(field->next, field->count);
}

static void assert_packs(rootball_halo *halo, double first, double second)
{
    double packed[2];
    assert_ok(rootball_halo_pack(halo, packed, ON_HOST));
    assert_true(packed[0] == first && packed[1] == second);
}

static void members_are_followed_when_they_swap_grow_and_return(void **state)
{
    (void)state;
    enum { ROOM = 100000 };
    static double one[ROOM];
    static double other[ROOM];
    one[1] = 1;
    other[1] = 2;
    struct field field = {2, one, other};
    assert_non_null(rootball_copyin(device, &field, 1, field_shape));
    rootball_halo *halo = rootball_halo_create(device);
    add_doubles(halo, field.now, 2);
    rootball_halo_add_pointer(halo, 0, &field.now, 2, sizeof(double), ROOTBALL_HALO_DOUBLE);
    rootball_halo_add_range(halo, 0, SEND, 0, 1, 1);
    assert_ok(rootball_halo_commit(halo));
    assert_packs(halo, 1, 1);

    field = (struct field){2, other, one};
    assert_packs(halo, 1, 2);

    field.count = ROOM; /* both blocks have to move */
    one[1] = 3;
    other[1] = 4;
    assert_ok(rootball_update_device(device, &field, 1, field_shape));
    assert_packs(halo, 3, 4);

    assert_ok(rootball_delete(device, &field));
    double packed[2];
    assert_fails(rootball_halo_pack(halo, packed, ON_HOST), ROOTBALL_ERROR_ABSENT,
                 "field.now[0:2] is not on");
    one[1] = 5;
    assert_non_null(rootball_copyin(device, &field, 1, field_shape));
    assert_packs(halo, 5, 4);
    rootball_halo_destroy(halo);
    assert_ok(rootball_delete(device, &field));
}

static void an_empty_plan_does_nothing(void **state)
{
    (void)state;
    rootball_halo *halo = rootball_halo_create(device);
    const int *none = NULL;
    assert_ok(add_doubles(halo, NULL, 0));
    assert_ok(rootball_halo_add_indices(halo, 0, SEND, 1, none, 0));
    assert_ok(rootball_halo_commit(halo));
    void *buffer = rootball_halo_buffer(halo, SEND, ON_HOST);
    assert_non_null(buffer);
    assert_ok(rootball_halo_pack(halo, buffer, ON_HOST));
    rootball_halo_destroy(halo);
}

/* Pinned pages must stay the parent's alone, so a child gets fresh ones. */
static void a_host_buffer_outlasts_a_fork(void **state)
{
    (void)state;
    double value = 1;
    assert_non_null(rootball_copyin(device, &value, 1, rootball_plain));
    rootball_halo *halo = rootball_halo_create(device);
    add_doubles(halo, &value, 1);
    rootball_halo_add_range(halo, 0, RECEIVE, 0, 0, 1);
    assert_ok(rootball_halo_commit(halo));
    double *buffer = rootball_halo_buffer(halo, RECEIVE, ON_HOST);
    *buffer = 2;

    const double inherited = rbi_device_memory(device).kind == RBI_MEMORY_CUDA ? 0 : 2;
    pid_t child = fork();
    if (child == 0)
        _exit(*buffer != inherited);
    *buffer = 3;
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    assert_ok(rootball_halo_unpack(halo, buffer, ON_HOST, ROOTBALL_HALO_SUM));
    assert_ok(rootball_copyout(device, &value));
    assert_true(value == 4);
    rootball_halo_destroy(halo);
}

int test_plans(void)
{
    const struct CMUnitTest tests[] = {
        HALO_TEST(the_buffer_has_the_documented_layout),
        HALO_TEST(repeats_apply_in_the_buffer_order),
        HALO_TEST(a_device_buffer_keeps_data_off_the_host),
        HALO_TEST(members_are_followed_when_they_swap_grow_and_return),
        HALO_TEST(an_empty_plan_does_nothing),
        HALO_TEST(a_host_buffer_outlasts_a_fork),
    };
    return cmocka_run_group_tests_name("plans", tests, NULL, NULL);
}
