/* What backend.h promises, on any device: conformance DEVICE MEMORY
 * MEMORY is what must lie under it: sim, cuda or opaque. No GPU is a skip if it is cuda. */
#include "harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { AREA = 1 << 20, MOST_PIECES = 4096, THREADS = 4, ROWS = 50, QUEUE = 3 };

static const char *device_name;
static rootball_device *device;
static const struct rbi_backend *backend;
static void *self;

/* A channel with staging memory and two areas on the device. */
struct rig {
    void *channel;
    struct staging {
        struct rbi_piece pieces[MOST_PIECES];
        unsigned char bytes[AREA];
    } * staging;
    uintptr_t first, second;
    unsigned seed;
};

static void bind_device(void)
{
    if (backend->bind)
        assert_ok(backend->bind(self));
}

static void unbind_device(void)
{
    if (backend->unbind)
        backend->unbind(self);
}

static struct rig rigs[THREADS];

static int open_rigs(void **state)
{
    bind_device();
    for (struct rig *rig = rigs; rig < rigs + THREADS; rig++) {
        rig->seed = (unsigned)(rig - rigs) + 1;
        assert_ok(backend->open_channel(self, &rig->channel));
        assert_ok(backend->allocate_staging(self, sizeof *rig->staging, (void **)&rig->staging));
        assert_ok(backend->allocate(self, AREA, &rig->first));
        assert_ok(backend->allocate(self, AREA, &rig->second));
    }
    *state = rigs;
    return 0;
}

static int close_rigs(void **state)
{
    (void)state;
    for (struct rig *rig = rigs; rig < rigs + THREADS; rig++) {
        backend->release(self, rig->first, AREA);
        backend->release(self, rig->second, AREA);
        backend->release_staging(self, rig->staging, sizeof *rig->staging);
        backend->close_channel(self, rig->channel);
    }
    unbind_device();
    return 0;
}

static bool run_batch(struct rig *rig, enum rbi_direction direction, size_t count)
{
    return backend->start(self, rig->channel, direction, rig->staging->pieces, count) ==
               ROOTBALL_OK &&
           backend->finish(self, rig->channel) == ROOTBALL_OK;
}

/* Moves a whole area between the device and the staged bytes. */
static bool move_area(struct rig *rig, enum rbi_direction direction, uintptr_t area)
{
    uintptr_t staged = (uintptr_t)rig->staging->bytes;
    rig->staging->pieces[0] = direction == RBI_TO_HOST ? (struct rbi_piece){staged, area, AREA}
                                                       : (struct rbi_piece){area, staged, AREA};
    return run_batch(rig, direction, 1);
}

static size_t pick(struct rig *rig, size_t limit)
{
    return (size_t)rand_r(&rig->seed) % limit;
}

static void scramble(struct rig *rig, unsigned char *bytes)
{
    uint64_t value = pick(rig, 1 << 30);
    for (size_t i = 0; i < AREA; i += sizeof value, value = value * 6364136223846793005U + 1)
        memcpy(bytes + i, &value, sizeof value);
}

/* Disjoint pieces, with offsets for addresses, all multiples of `unit`. */
static size_t make_pieces(struct rig *rig, size_t most, size_t longest, size_t unit)
{
    size_t count = 0;
    for (size_t at = 0; count < most; count++) {
        size_t size = pick(rig, pick(rig, 200) ? longest : 100000) / unit * unit;
        at += pick(rig, 3) * unit;
        if (at + size > AREA)
            break;
        rig->staging->pieces[count] =
            (struct rbi_piece){at, pick(rig, AREA - size) / unit * unit, size};
        at += size;
    }
    return count;
}

/* One random batch, against memcpy. Bytes between the pieces must stay. */
static bool batch_matches(struct rig *rig, enum rbi_direction direction, size_t most,
                          size_t longest, size_t unit)
{
    unsigned char *staged = rig->staging->bytes, *source = malloc(AREA), *expected = malloc(AREA);
    scramble(rig, source);
    scramble(rig, expected);
    memcpy(staged, source, AREA);
    bool good = move_area(rig, RBI_TO_DEVICE, rig->first);
    memcpy(staged, expected, AREA);
    good = good && move_area(rig, RBI_TO_DEVICE, rig->second);
    if (direction == RBI_TO_DEVICE)
        memcpy(staged, source, AREA);

    size_t count = make_pieces(rig, most, longest, unit);
    for (struct rbi_piece *piece = rig->staging->pieces; piece < rig->staging->pieces + count;
         piece++) {
        memcpy(expected + piece->to, source + piece->from, piece->size);
        piece->to += direction == RBI_TO_HOST ? (uintptr_t)staged : rig->second;
        piece->from += direction == RBI_TO_DEVICE ? (uintptr_t)staged : rig->first;
    }
    good = good && run_batch(rig, direction, count) &&
           (direction == RBI_TO_HOST || move_area(rig, RBI_TO_HOST, rig->second)) &&
           memcmp(staged, expected, AREA) == 0;
    free(source);
    free(expected);
    return good;
}

static void batches_copy_at_any_alignment(void **state)
{
    static const size_t counts[] = {1, 3, 9, MOST_PIECES}, units[] = {1, 4, 8, 16};
    for (int direction = RBI_TO_DEVICE; direction <= RBI_WITHIN_DEVICE; direction++)
        for (size_t i = 0; i < 16; i++)
            if (!batch_matches(*state, (enum rbi_direction)direction, counts[i / 4],
                               i < 12 ? 20000 : 70, units[i % 4]))
                fail_msg("direction %d, %zu pieces, unit %zu; last error: %s", direction,
                         counts[i / 4], units[i % 4], rbi_cause());
}

static void *run_batches(void *rig)
{
    bool good = !backend->bind || backend->bind(self) == ROOTBALL_OK;
    for (int i = 0; i < 6 && good; i++)
        good = batch_matches(rig, (enum rbi_direction)(i % 3), 500, 300, 1);
    unbind_device();
    return good ? rig : NULL;
}

static void channels_work_on_several_threads(void **state)
{
    (void)state;
    if (!backend->threaded)
        skip();
    pthread_t threads[THREADS];
    void *results[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_batches, &rigs[i]), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], &results[i]);
    for (int i = 0; i < THREADS; i++)
        assert_non_null(results[i]);
}

static void memory_is_aligned_and_can_run_out(void **state)
{
    struct rig *rig = *state;
    assert_int_equal((uintptr_t)rig->staging % 64, 0);
    for (size_t size = 1; size < 100000; size = size * 3 + 1) {
        uintptr_t address;
        assert_ok(backend->allocate(self, size, &address));
        assert_int_equal(address % 64, 0);
        backend->release(self, address, size);
    }
    uintptr_t address;
    assert_refused(backend->allocate(self, (size_t)1 << 50, &address), ROOTBALL_ERROR_MEMORY,
                   "out of memory");
    assert_true(batch_matches(rig, RBI_TO_DEVICE, 10, 100, 1));
}

static void device_addresses_are_known(void **state)
{
    struct rig *rig = *state;
    if (!backend->is_device_address)
        skip();
    assert_true(backend->is_device_address(self, rig->first + 5));
    assert_false(backend->is_device_address(self, (uintptr_t)rig));
    assert_false(backend->is_device_address(self, (uintptr_t)rig->staging));
    assert_false(backend->is_device_address(self, 0));
}

static void queues_keep_order_and_marks_pass(void **state)
{
    struct rig *rig = *state;
    if (!backend->queue_copy)
        skip();
    char sent[] = "over a queue", received[sizeof sent] = "";
    void *mark;
    assert_ok(backend->queue_mark(self, QUEUE + 1, &mark));
    assert_true(backend->queue_passed(self, mark));
    assert_ok(backend->queue_copy(self, QUEUE, RBI_TO_DEVICE,
                                  (struct rbi_piece){rig->first, (uintptr_t)sent, sizeof sent}));
    assert_ok(backend->queue_copy(self, QUEUE, RBI_WITHIN_DEVICE,
                                  (struct rbi_piece){rig->second, rig->first, sizeof sent}));
    assert_ok(
        backend->queue_copy(self, QUEUE, RBI_TO_HOST,
                            (struct rbi_piece){(uintptr_t)received, rig->second, sizeof sent}));
    assert_ok(backend->queue_mark(self, QUEUE, &mark));
    if (rbi_device_memory(device).kind == RBI_MEMORY_SIM)
        assert_false(backend->queue_passed(self, mark));
    assert_ok(backend->queue_wait(self, QUEUE));
    assert_true(backend->queue_passed(self, mark));
    assert_string_equal(received, sent);
    assert_refused(backend->queue_wait(self, -7), ROOTBALL_ERROR_ARGUMENT, "not an OpenACC queue");
}

static void the_other_table_is_shared(void **state)
{
    struct rig *rig = *state;
    int ours[8] = {0}, theirs[8] = {0};
    if (!backend->publish)
        skip();
    assert_int_equal(backend->find_foreign(self, ours, sizeof ours), 0);
    assert_ok(backend->publish(self, ours, rig->first + 64, sizeof ours));
    assert_int_equal(backend->find_foreign(self, ours + 2, 8), rig->first + 72);
    backend->withdraw(self, ours);
    assert_int_equal(backend->find_foreign(self, ours, sizeof ours), 0);

    assert_true(model_enter(theirs, 4));
    assert_int_not_equal(backend->find_foreign(self, theirs, 4 * sizeof(int)), 0);
    assert_int_equal(backend->find_foreign(self, theirs, sizeof theirs), 0);
    assert_refused(backend->publish(self, theirs, rig->first, sizeof theirs),
                   ROOTBALL_ERROR_PARTIAL, "on the device already");
    model_exit(theirs, 4);
}

static void a_name_gives_one_handle(void **state)
{
    (void)state;
    assert_ptr_equal(rootball_open(device_name), device);
    assert_ptr_equal(rootball_open(rootball_device_name(device)), device);
    assert_ptr_equal(ROOTBALL_DEFAULT, device);
    assert_true(rootball_device_description(device)[0]);
}

static void kernels_use_a_deep_copy(void **state)
{
    (void)state;
    for (int round = 0; round < 2; round++) {
        struct row rows[ROWS];
        for (int i = 0; i < ROWS; i++) {
            rows[i] = (struct row){i + 1, calloc((size_t)i + 1, sizeof(int))};
            rows[i].values[i] = i + 100;
        }
        struct row *on_device = rootball_copyin(device, rows, ROWS, row_shape);
        assert_non_null(on_device);
        double_rows(rows, on_device, ROWS);
        assert_int_equal(rows[7].values[7], 107);
        assert_ok(rootball_copyout(device, rows));
        for (int i = 0; i < ROWS; i++) {
            assert_int_equal(rows[i].values[i], 2 * (i + 100));
            free(rows[i].values);
        }
        assert_ok(rootball_reset(device));
    }
}

#define RIGGED(test) cmocka_unit_test_setup_teardown(test, open_rigs, close_rigs)

int main(int argc, char **argv)
{
    static const char *const memories[] = {"opaque", "sim", "cuda"};
    if (argc != 3)
        return EXIT_FAILURE;
    device_name = argv[1];
    if (strcmp(argv[2], "opaque") == 0)
        rbi_sim_attach_plugin(NULL); /* the plugin then passes for an unknown vendor's device */
    if (rbi_open(device_name, &device) != ROOTBALL_OK) {
        printf("%s\n", rbi_cause());
        return strcmp(argv[2], "cuda") == 0 ? EXIT_SKIP : EXIT_FAILURE;
    }
    const char *memory = memories[rbi_device_memory(device).kind];
    printf("%s: %s, %s memory\n", rootball_device_name(device), rootball_device_description(device),
           memory);
    backend = rbi_device_backend(device, &self);

    const struct CMUnitTest tests[] = {
        RIGGED(batches_copy_at_any_alignment),     RIGGED(channels_work_on_several_threads),
        RIGGED(memory_is_aligned_and_can_run_out), RIGGED(device_addresses_are_known),
        RIGGED(queues_keep_order_and_marks_pass),  RIGGED(the_other_table_is_shared),
        cmocka_unit_test(a_name_gives_one_handle), cmocka_unit_test(kernels_use_a_deep_copy)};
    return cmocka_run_group_tests(tests, NULL, NULL) || strcmp(memory, argv[2]) != 0;
}
