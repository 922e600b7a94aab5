/* Seeded random plans against the plain loops that the header describes, bit for bit. */
#include "harness.h"

#include <stdbool.h>

enum { GROUPS = 2, ARRAYS = 6, NEIGHBOURS = 4, SEEDS = 60 };

struct array {
    int group;
    rootball_halo_type type;
    size_t size;
    char *memory, *data, *expected;
};

struct list {
    int64_t *indices;
    size_t count;
};

struct trial {
    unsigned seed, random;
    size_t elements;
    struct array arrays[ARRAYS];
    struct list lists[GROUPS][2][NEIGHBOURS];
    rootball_halo *halo;
};

static size_t below(struct trial *trial, size_t limit)
{
    return (size_t)rand_r(&trial->random) % limit;
}

static size_t number_size(rootball_halo_type type)
{
    static const size_t sizes[] = {1, 4, 8, 4, 8};
    return sizes[type];
}

/* Floating numbers of many magnitudes, so that the order of a sum shows. */
static void fill(struct trial *trial, char *bytes, size_t size, rootball_halo_type type)
{
    for (size_t at = 0; at < size; at += number_size(type)) {
        double twice = ((double)below(trial, 2001) - 1000) / 7 * (double)(1 << below(trial, 20));
        float single = (float)twice;
        uint64_t bits = below(trial, RAND_MAX) * 0x9E3779B97F4A7C15U;
        const void *sources[] = {&bits, &bits, &bits, &single, &twice};
        memcpy(bytes + at, sources[type], number_size(type));
    }
}

#define ADD_AS(type, to, from)                                                                     \
    do {                                                                                           \
        type pair[2];                                                                              \
        memcpy(&pair[0], to, sizeof(type));                                                        \
        memcpy(&pair[1], from, sizeof(type));                                                      \
        pair[0] += pair[1];                                                                        \
        memcpy(to, pair, sizeof(type));                                                            \
    } while (0)

static void add(const struct array *array, char *to, const char *from)
{
    for (size_t at = 0; at < array->size; at += number_size(array->type))
        if (array->type == ROOTBALL_HALO_INT32)
            ADD_AS(uint32_t, to + at, from + at);
        else if (array->type == ROOTBALL_HALO_INT64)
            ADD_AS(uint64_t, to + at, from + at);
        else if (array->type == ROOTBALL_HALO_FLOAT)
            ADD_AS(float, to + at, from + at);
        else
            ADD_AS(double, to + at, from + at);
}

static void add_array(struct trial *trial, int i, bool numbers_only)
{
    struct array *array = &trial->arrays[i];
    array->group = i % GROUPS;
    array->type = (rootball_halo_type)(numbers_only ? 1 + below(trial, 4) : below(trial, 5));
    bool bytes = array->type == ROOTBALL_HALO_BYTES;
    array->size = number_size(array->type) * (1 + below(trial, bytes ? 24 : 3));
    size_t size = trial->elements * array->size;
    array->memory = malloc(size + 8);
    array->expected = malloc(size);
    assert_true(array->memory && array->expected);
    array->data = array->memory + (bytes ? below(trial, 5) * 2 / (1 + below(trial, 2)) : 0);
    fill(trial, array->data, size, array->type);
    memcpy(array->expected, array->data, size);

    char *there = rootball_copyin(device, array->data, size, rootball_plain);
    if (below(trial, 2))
        rootball_halo_add_array(trial->halo, array->group, array->data, trial->elements,
                                array->size, array->type);
    else
        rootball_halo_add_device_array(trial->halo, array->group, there, trial->elements,
                                       array->size, array->type);
}

static void add_list(struct trial *trial, int group, rootball_halo_side side, int neighbour)
{
    struct list *list = &trial->lists[group][side][neighbour];
    list->count = below(trial, 4) ? below(trial, trial->elements) : 0;
    list->indices = calloc(list->count + 1, sizeof *list->indices);
    assert_non_null(list->indices);
    bool range = below(trial, 3) == 0;
    size_t first = below(trial, trial->elements - list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        list->indices[i] = (int64_t)(range ? first + i : below(trial, trial->elements));
    if (range)
        rootball_halo_add_range(trial->halo, group, side, neighbour, first, list->count);
    else
        rootball_halo_add_indices(trial->halo, group, side, neighbour, list->indices, list->count);
}

/* Packs `expected` into the buffer, or fills the buffer at random and unpacks it there. */
static size_t model(struct trial *trial, rootball_halo_side side, bool sums, char *buffer)
{
    size_t at = 0;
    for (int section = 0; section < NEIGHBOURS * ARRAYS; section++, at += (0 - at) % 8) {
        const struct array *array = &trial->arrays[section % ARRAYS];
        const struct list *list = &trial->lists[array->group][side][section / ARRAYS];
        for (size_t i = 0; i < list->count; i++, at += array->size) {
            char *element = array->expected + (size_t)list->indices[i] * array->size;
            if (side == SEND) {
                memcpy(buffer + at, element, array->size);
                continue;
            }
            fill(trial, buffer + at, array->size, array->type);
            if (sums)
                add(array, element, buffer + at);
            else
                memcpy(element, buffer + at, array->size);
        }
    }
    return at;
}

static void check_pack(struct trial *trial)
{
    size_t size = rootball_halo_size(trial->halo, SEND);
    char *packed = calloc(2, size + 1);
    assert_non_null(packed);
    assert_int_equal(model(trial, SEND, false, packed + size), size);
    assert_ok(rootball_halo_pack(trial->halo, packed, ON_HOST));
    if (memcmp(packed, packed + size, size) != 0)
        fail_msg("seed %u: the packed buffer is wrong", trial->seed);
    free(packed);
}

static void check_unpack(struct trial *trial, bool sums)
{
    size_t size = rootball_halo_size(trial->halo, RECEIVE);
    char *received = calloc(1, size + 1);
    assert_non_null(received);
    assert_int_equal(model(trial, RECEIVE, sums, received), size);
    char *there = rootball_copyin(device, received, size + 1, rootball_plain);
    assert_ok(rootball_halo_unpack(trial->halo, there, ON_DEVICE,
                                   sums ? ROOTBALL_HALO_SUM : ROOTBALL_HALO_OVERWRITE));
    assert_ok(rootball_delete(device, received));
    free(received);
    for (struct array *array = trial->arrays; array < trial->arrays + ARRAYS; array++) {
        assert_ok(rootball_copyout(device, array->data));
        if (memcmp(array->data, array->expected, trial->elements * array->size) != 0)
            fail_msg("seed %u: an unpacked array is wrong", trial->seed);
        free(array->memory);
        free(array->expected);
    }
}

static void random_plans_match_plain_loops(void **state)
{
    (void)state;
    enum { LISTS = GROUPS * 2 * NEIGHBOURS };
    for (unsigned seed = 1; seed <= SEEDS; seed++) {
        struct trial trial = {.seed = seed, .random = seed, .halo = rootball_halo_create(device)};
        /* The large ones have more items than a GPU's grid has threads. */
        trial.elements = seed <= 2 ? 60000 : 1 + below(&trial, 300);
        bool sums = seed % 2;
        for (int i = 0; i < ARRAYS; i++)
            add_array(&trial, i, sums);
        for (int i = LISTS - 1; i >= 0; i--)
            add_list(&trial, i % GROUPS, i / GROUPS % 2 ? RECEIVE : SEND, i / GROUPS / 2);
        assert_ok(rootball_halo_commit(trial.halo));
        check_pack(&trial);
        check_unpack(&trial, sums);
        rootball_halo_destroy(trial.halo);
        for (int i = 0; i < LISTS; i++)
            free(trial.lists[i % GROUPS][i / GROUPS % 2][i / GROUPS / 2].indices);
    }
}

int test_random(void)
{
    const struct CMUnitTest tests[] = {HALO_TEST(random_plans_match_plain_loops)};
    return cmocka_run_group_tests_name("random", tests, NULL, NULL);
}
