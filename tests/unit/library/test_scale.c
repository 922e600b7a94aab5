/* Sizes at which a careless engine overflows its stack, its counters or its memory. */
#include "fixtures.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t scaled(size_t count)
{
    return is_instrumented() ? count / 50 : count;
}

TEST(a_list_of_ten_million_nodes)
{
    size_t count = scaled(10000000);
    struct node *nodes = TAKE(struct node, count);
    for (size_t i = 0; i < count; i++)
        nodes[i] = (struct node){i + 1 < count ? &nodes[i + 1] : NULL, (long)i};
    assert_non_null(rootball_copyin(device, nodes, 1, node_shape));
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), count * sizeof *nodes);
    struct node *there = rootball_device_address(device, &nodes[count - 2]);
    POKE(PEEK(there->next)->value, -1);
    assert_ok(rootball_copyout(device, nodes));
    assert_int_equal(nodes[count - 1].value, -1);
    for (size_t i = 0; i + 1 < count; i++)
        if (nodes[i].next != &nodes[i + 1] || nodes[i].value != (long)i)
            fail_msg("node %zu is wrong", i);
}

/* The promise: 16 bytes a pointer and a tenth of the data. */
static void assert_bookkeeping_within_bound(uint64_t before, size_t pointers)
{
    assert_in_range(statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES) - before, 1,
                    16 * pointers + statistic(ROOTBALL_STAT_PRESENT_BYTES) / 10);
}

TEST(bookkeeping_for_many_small_blocks)
{
    enum { COUNT = 50000 };
    struct cell *cells = make_cells(COUNT);
    assert_ok(rootball_reset(device));
    uint64_t before = statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES);
    struct cell *there = rootball_copyin(device, cells, COUNT, cell_shape);
    assert_bookkeeping_within_bound(before, COUNT * (2 + ROWS));
    assert_cells_on_device(there, 100);
    assert_ok(rootball_update_device(device, cells, COUNT, cell_shape));
    assert_bookkeeping_within_bound(before, COUNT * (2 + ROWS));
    for (int i = 0; i < COUNT; i++)
        cells[i].flux[1] = cells[i].rows[2][3] = 0;
    assert_ok(rootball_copyout(device, cells));
    assert_cells_on_host(cells, COUNT);
}

TEST(bookkeeping_for_a_large_block)
{
    struct view view = {1 << 24, TAKE(int, 1 << 24)};
    assert_ok(rootball_reset(device));
    uint64_t before = statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES);
    assert_non_null(rootball_copyin(device, &view, 1, view_shape));
    assert_bookkeeping_within_bound(before, 1);
    assert_ok(rootball_delete(device, &view));
}

TEST(one_survivor_does_not_keep_everything)
{
    enum { COUNT = 6000, LENGTH = 8000 };
    struct view *views = TAKE(struct view, COUNT);
    for (int i = 0; i < COUNT; i++)
        views[i] = (struct view){LENGTH, TAKE(int, LENGTH)};
    struct view survivor = views[COUNT / 2];
    assert_non_null(rootball_copyin(device, views, COUNT, view_shape));
    assert_non_null(rootball_copyin(device, &survivor, 1, view_shape));
    assert_ok(rootball_delete(device, views));
    assert_ok(rootball_trim(device));
    assert_in_range(statistic(ROOTBALL_STAT_DEVICE_BYTES), 1, sizeof(int) * COUNT * LENGTH / 3);
    assert_ok(rootball_delete(device, &survivor));
}

/* Each cycle is at another place, so that tables keyed by address must forget the last. */
static void cycle(struct view *view, int *space, size_t step)
{
    *view = (struct view){4, space + step * 997 % (1 << 20)};
    assert_non_null(rootball_copyin(device, view, 1, view_shape));
    view->n += 1 + (int)(step % 200);
    assert_ok(rootball_update_device(device, view, 1, view_shape));
    assert_ok(rootball_copyout(device, view));
}

TEST(a_million_cycles_in_flat_memory)
{
    enum { WARM_UP = 2000, SLACK = 2 << 20 };
    size_t cycles = scaled(1000000) / (device_is("sim") ? 1 : 50);
    int *space = make_ints(2 << 20, 0);
    struct view view;
    for (size_t step = 0; step < WARM_UP; step++)
        cycle(&view, space, step);
    size_t resident = memory_in_use(MEMORY_RESIDENT);
    uint64_t bookkeeping = statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES);
    uint64_t on_device = statistic(ROOTBALL_STAT_DEVICE_BYTES);
    for (size_t step = 0; step < cycles; step++)
        cycle(&view, space, step);
    assert_in_range(statistic(ROOTBALL_STAT_BOOKKEEPING_BYTES), 0, bookkeeping + (1 << 16));
    assert_in_range(statistic(ROOTBALL_STAT_DEVICE_BYTES), 0, on_device);
    if (!is_instrumented())
        assert_in_range(memory_in_use(MEMORY_RESIDENT), 0, resident + SLACK);
}

struct blob {
    size_t size;
    const unsigned char *data, *end;
};

static ROOTBALL_SHAPE(blob_shape, struct blob, b)
{
    ROOTBALL_ARRAY(b->data, b->size);
    ROOTBALL_ALIAS(b->end);
}

/* The block is const and its pages untouched, so only the device's copy takes memory. */
TEST(a_block_over_four_gigabytes)
{
    const size_t size = ((size_t)1 << 32) + 1000003;
    const size_t marks[] = {0, ((size_t)1 << 31) + 1, ((size_t)1 << 32) + 2, size - 1};
    if (is_instrumented() || (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)getpagesize() < 3 * size)
        skip_because("it needs 12 GB of memory, and no sanitizer");
    unsigned char *data = mmap(NULL, size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    assert_ptr_not_equal(data, MAP_FAILED);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        data[marks[i]] = (unsigned char)(i + 1);
    struct blob blob = {size, data, data + size};
    struct blob *there = rootball_copyin(device, &blob, 1, blob_shape);
    struct blob seen = PEEK(*there);
    assert_ptr_equal(seen.end, seen.data + size);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        assert_int_equal(PEEK(seen.data[marks[i]]), i + 1);
    POKE(seen.data[size - 2], 9);
    POKE(there->end, seen.end - 2);
    assert_ok(rootball_update_self(device, data + size - 5, 5, rootball_plain));
    assert_ok(rootball_copyout(device, &blob));
    assert_int_equal(*blob.end, 9);
    assert_ok(rootball_trim(device));
    assert_int_equal(munmap(data, size), 0);
}

SUITE(scale, CASE(a_list_of_ten_million_nodes), CASE(bookkeeping_for_many_small_blocks),
      CASE(bookkeeping_for_a_large_block), CASE(one_survivor_does_not_keep_everything),
      CASE(a_million_cycles_in_flat_memory), CASE(a_block_over_four_gigabytes));
