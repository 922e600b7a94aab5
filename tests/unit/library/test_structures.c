/* Each kind of structure goes to the device, is read and changed there, and comes back. */
#include "fixtures.h"

#include <string.h>

TEST(array_of_structs_with_arrays_and_tables)
{
    struct cell *cells = make_cells(4);
    struct cell before = cells[2];
    struct cell *there = rootball_copyin(device, cells, 4, cell_shape);
    assert_ptr_not_equal(there, cells);
    assert_cells_on_device(there, 4);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), 4 * CELL_BYTES);
    assert_ok(rootball_verify(device, cells, 4, cell_shape));

    int **rows = PEEK(there[2].rows);
    POKE(PEEK(rows[1])[3], -7);
    assert_int_equal(cells[2].rows[1][3], 2013);
    assert_ok(rootball_copyout(device, cells));
    assert_int_equal(cells[2].rows[1][3], -7);
    assert_ptr_equal(cells[2].flux, before.flux);
    assert_ptr_equal(cells[2].rows, before.rows);
}

struct wedge {
    int n;
    int ***planes; /* planes[i] has i rows, and row j has j values */
};

static ROOTBALL_SHAPE(wedge_shape, struct wedge, w)
{
    ROOTBALL_ARRAY(w->planes, w->n);
    for (int i = 0; i < w->n; i++) {
        ROOTBALL_ARRAY(w->planes[i], i);
        for (int j = 0; j < i; j++)
            ROOTBALL_ARRAY(w->planes[i][j], j);
    }
}

TEST(ragged_table_three_deep)
{
    struct wedge wedge = {5, TAKE(int **, 5)};
    for (int i = 1; i < 5; i++) {
        wedge.planes[i] = TAKE(int *, i);
        for (int j = 1; j < i; j++)
            wedge.planes[i][j] = make_ints(j, 100 * i + 10 * j);
    }
    struct wedge *there = rootball_copyin(device, &wedge, 1, wedge_shape);
    int ***planes = PEEK(there->planes);
    assert_null(PEEK(planes[0]));
    int **rows = PEEK(planes[4]);
    assert_null(PEEK(rows[0]));
    int *row = PEEK(rows[3]);
    assert_int_equal(PEEK(row[2]), 432);
    POKE(row[2], 9);
    assert_ok(rootball_copyout(device, &wedge));
    assert_int_equal(wedge.planes[4][3][2], 9);
}

static ROOTBALL_SHAPE(word_shape, char *, word)
{
    ROOTBALL_STRING(*word);
}

TEST(strings)
{
    enum { LONG = 200000 };
    char *words[] = {memcpy(TAKE(char, 6), "hello", 6), TAKE(char, 1), NULL, "literal",
                     memset(TAKE(char, LONG + 1), 'x', LONG)};
    char **there = rootball_copyin(device, words, 5, word_shape);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), sizeof words + 6 + 1 + 8 + LONG + 1);
    assert_int_equal(PEEK(PEEK(there[1])[0]), '\0');
    assert_null(PEEK(there[2]));
    assert_int_equal(PEEK(PEEK(there[3])[6]), 'l');
    assert_int_equal(PEEK(PEEK(there[4])[LONG - 1]), 'x');
    POKE(PEEK(there[0])[0], 'j');
    POKE(PEEK(there[3])[0], 'L');
    assert_ok(rootball_copyout(device, words));
    assert_string_equal(words[0], "jello");
    assert_string_equal(words[3], "literal");
}

TEST(ring)
{
    struct node *head = make_list(3);
    head->next->next->next = head;
    struct node *there = rootball_copyin(device, head, 1, node_shape);
    struct node *at = there;
    for (long i = 0; i < 3; i++, at = PEEK(at->next))
        assert_int_equal(PEEK(at->value), i);
    assert_ptr_equal(at, there);
    assert_ok(rootball_copyout(device, head));
    assert_ptr_equal(head->next->next->next, head);
}

struct tree {
    struct tree *parent, *children;
    int nchildren, value;
};

static ROOTBALL_SHAPE(tree_shape, struct tree, t)
{
    ROOTBALL_OBJECT(t->parent, tree_shape);
    ROOTBALL_OBJECTS(t->children, t->nchildren, tree_shape);
}

static void add_children(struct tree *parent, int count)
{
    parent->children = TAKE(struct tree, count);
    parent->nchildren = count;
    for (int i = 0; i < count; i++)
        parent->children[i] = (struct tree){parent, NULL, 0, 10 * parent->value + i};
}

TEST(tree_entered_at_a_leaf)
{
    struct tree top = {.value = 1};
    add_children(&top, 3);
    add_children(&top.children[0], 2);
    add_children(&top.children[2], 2);
    struct tree *leaf = &top.children[0].children[1];
    struct tree *there = rootball_copyin(device, leaf, 1, tree_shape);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), 8 * sizeof top);
    struct tree *parent = PEEK(there->parent);
    assert_ptr_equal(PEEK(parent->children) + 1, there);
    struct tree *cousins = PEEK(parent[2].children);
    assert_int_equal(PEEK(cousins[1].value), 121);
    POKE(cousins[1].value, 5);
    assert_ok(rootball_copyout(device, leaf));
    assert_int_equal(top.children[2].children[1].value, 5);
}

TEST(shared_overlapping_and_touching_blocks)
{
    int *all = make_ints(30, 0);
    struct view views[] = {{8, all + 6}, {10, all}, {10, all}, {2, all + 3}, {6, all + 14}};
    struct view *there = rootball_copyin(device, views, 5, view_shape);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), sizeof views + 20 * sizeof *all);
    int *start = PEEK(there[1].data);
    for (int i = 0; i < 5; i++)
        assert_ptr_equal(PEEK(there[i].data), start + (views[i].data - all));
    POKE(start[7], -1);
    assert_ok(rootball_copyout(device, views));
    assert_int_equal(views[0].data[1], -1);
}

struct scanner {
    int *cursor, *end, *unset, *data, *empty;
    struct scanner *self;
};

static ROOTBALL_SHAPE(scanner_shape, struct scanner, s)
{
    ROOTBALL_ALIAS(s->cursor);
    ROOTBALL_ALIAS(s->end);
    ROOTBALL_ALIAS(s->unset);
    ROOTBALL_ARRAY(s->data, s->end - s->data);
    ROOTBALL_ARRAY(s->empty, 0);
    ROOTBALL_ALIAS(s->self);
}

static void check_scanner(int *data, int count)
{
    struct scanner scanner = {data + 2, data + count, NULL, data, data + 1, &scanner};
    struct scanner *there = rootball_copyin(device, &scanner, 1, scanner_shape);
    struct scanner seen = PEEK(*there);
    assert_ptr_equal(seen.cursor, seen.data + 2);
    assert_ptr_equal(seen.end, seen.data + count);
    assert_ptr_equal(seen.empty, seen.data + 1);
    assert_ptr_equal(seen.self, there);
    assert_null(seen.unset);
    POKE(there->cursor, seen.end);
    POKE(there->unset, seen.data + 3);
    assert_ok(rootball_copyout(device, &scanner));
    assert_ptr_equal(scanner.cursor, data + count);
    assert_ptr_equal(scanner.unset, data + 3);
}

TEST(interior_and_end_pointers)
{
    check_scanner(make_ints(7, 0), 7);
}

TEST(end_pointers_on_round_addresses)
{
    for (size_t size = 64; size <= 4 << 20; size *= 4)
        check_scanner(take_aligned(size, size), (int)(size / sizeof(int)));
}

/* An end pointer must not be taken for the start of the next block on the device. */
TEST(end_pointers_of_neighbours_stay_apart)
{
    enum { COUNT = 40 };
    struct scanner *scanners = TAKE(struct scanner, COUNT);
    for (int i = 0; i < COUNT; i++) {
        int *data = make_ints(4 + i % 5 * 4, 0);
        scanners[i] = (struct scanner){.data = data, .end = data + 4 + i % 5 * 4};
    }
    struct scanner *there = rootball_copyin(device, scanners, COUNT, scanner_shape);
    for (int i = 0; i < COUNT; i++) {
        struct scanner seen = PEEK(there[i]);
        POKE(there[i].cursor, seen.end);
        POKE(there[i].unset, seen.data);
    }
    assert_ok(rootball_copyout(device, scanners));
    for (int i = 0; i < COUNT; i++) {
        assert_ptr_equal(scanners[i].cursor, scanners[i].end);
        assert_ptr_equal(scanners[i].unset, scanners[i].data);
    }
}

struct window {
    long first;
    int *values;
    struct view *views;
};

static ROOTBALL_SHAPE(window_shape, struct window, w)
{
    ROOTBALL_SECTION(w->values, w->first, 4);
    ROOTBALL_OBJECT_SECTION(w->views, w->first, 1, view_shape);
}

TEST(lower_bounds)
{
    const long firsts[] = {1, -2, 9, 100000, -100000};
    for (size_t i = 0; i < COUNT_OF(firsts); i++) {
        long first = firsts[i];
        struct view *view = TAKE(struct view, 1);
        *view = (struct view){2, make_ints(2, 70)};
        struct window window = {first, make_ints(4, 50) - first, view - first};
        struct window *there = rootball_copyin(device, &window, 1, window_shape);
        struct window seen = PEEK(*there);
        assert_int_equal(PEEK(seen.values[first + 3]), 53);
        assert_int_equal(PEEK(PEEK(seen.views[first].data)[1]), 71);
        assert_ok(rootball_verify(device, &window, 1, window_shape));
        POKE(seen.values[first], 8);
        assert_ok(rootball_copyout(device, &window));
        assert_int_equal(window.values[first], 8);
        assert_ptr_equal(window.views + first, view);
    }
}

/* A 1-based solver that swaps its buffers moves pointers that lie outside their blocks. */
TEST(pointers_with_lower_bounds_are_swapped)
{
    struct window windows[2];
    for (int i = 0; i < 2; i++)
        windows[i] = (struct window){3, make_ints(4, 10 * i) - 3, TAKE(struct view, 1) - 3};
    int *first = windows[0].values;
    int *second = windows[1].values;
    struct window *there = rootball_copyin(device, windows, 2, window_shape);
    int *moved = PEEK(there[0].values);
    POKE(there[0].values, PEEK(there[1].values));
    POKE(there[1].values, moved);
    assert_ok(rootball_copyout(device, windows));
    assert_ptr_equal(windows[0].values, second);
    assert_ptr_equal(windows[1].values, first);
}

struct packet {
    int n;
    short samples[];
};

struct bundle {
    struct packet *packet;
    int n;
    struct view views[];
};

static ROOTBALL_SHAPE(packet_shape, struct packet, p)
{
    ROOTBALL_FLEXIBLE(p->samples, p->n);
}

static ROOTBALL_SHAPE(bundle_shape, struct bundle, b)
{
    ROOTBALL_OBJECT(b->packet, packet_shape);
    ROOTBALL_FLEXIBLE_OBJECTS(b->views, b->n, view_shape);
}

TEST(flexible_array_members)
{
    struct bundle *bundle = take_aligned(16, sizeof *bundle + 3 * sizeof(struct view));
    bundle->packet = take_aligned(16, sizeof(struct packet) + 9 * sizeof(short));
    bundle->packet->n = 9;
    bundle->packet->samples[8] = 88;
    bundle->n = 3;
    bundle->views[2] = (struct view){2, make_ints(2, 40)};
    struct bundle *there = rootball_copyin(device, bundle, 1, bundle_shape);
    struct packet *packet = PEEK(there->packet);
    assert_int_equal(PEEK(packet->samples[8]), 88);
    assert_int_equal(PEEK(PEEK(there->views[2].data)[1]), 41);
    POKE(packet->samples[8], 1);
    POKE(there->views[2].n, 1);
    assert_ok(rootball_copyout(device, bundle));
    assert_int_equal(bundle->packet->samples[8], 1);
    assert_int_equal(bundle->views[2].n, 1);
}

struct value {
    enum { NUMBER, BLOB, VIEW } tag;
    union {
        uintptr_t number;
        void *blob;
        struct view view;
    };
};

static ROOTBALL_SHAPE(value_shape, struct value, v)
{
    if (v->tag == BLOB)
        ROOTBALL_BYTES(v->blob, 3);
    else if (v->tag == VIEW)
        ROOTBALL_MEMBER(v->view, view_shape);
}

TEST(tagged_unions)
{
    int *data = make_ints(3, 60);
    struct value values[] = {{NUMBER, .number = (uintptr_t)data},
                             {BLOB, .blob = memcpy(TAKE(char, 3), "abc", 3)},
                             {VIEW, .view = {3, data}}};
    struct value *there = rootball_copyin(device, values, 3, value_shape);
    assert_int_equal(PEEK(there[0].number), (uintptr_t)data);
    char *blob = PEEK(there[1].blob);
    assert_int_equal(PEEK(blob[2]), 'c');
    int *data_there = PEEK(there[2].view.data);
    assert_int_equal(PEEK(data_there[2]), 62);
    POKE(there[0].number, (uintptr_t)data_there);
    assert_ok(rootball_copyout(device, values));
    assert_int_equal(values[0].number, (uintptr_t)data_there);
}

struct workspace {
    int *unvisited, *kept;
    void *handle;
};

static ROOTBALL_SHAPE(workspace_shape, struct workspace, w)
{
    ROOTBALL_KEEP(w->kept);
    ROOTBALL_KEEP(w->handle);
}

TEST(members_that_hold_device_pointers_and_handles)
{
    int *buffer = make_ints(4, 0);
    int *buffer_there = rootball_copyin(device, buffer, 4, rootball_plain);
    struct workspace workspace = {buffer_there, buffer_there + 1, buffer};
    struct workspace *there = rootball_copyin(device, &workspace, 1, workspace_shape);
    struct workspace seen = PEEK(*there);
    assert_memory_equal(&seen, &workspace, sizeof seen);
    workspace.handle = &workspace;
    assert_ok(rootball_copyout(device, &workspace));
    assert_ptr_equal(workspace.unvisited, buffer_there);
    assert_ptr_equal(workspace.kept, buffer_there + 1);
    assert_ptr_equal(workspace.handle, &workspace);
    assert_ok(rootball_delete(device, buffer));
}

struct two_ways {
    struct cell *few, *many;
};

static ROOTBALL_SHAPE(two_ways_shape, struct two_ways, t)
{
    ROOTBALL_OBJECTS(t->few, 1, flux_shape);
    ROOTBALL_OBJECTS(t->few, 2, flux_shape);
    ROOTBALL_OBJECTS(t->many, 3, cell_shape);
}

TEST(one_object_under_two_shapes_and_lengths)
{
    struct cell *cells = make_cells(3);
    struct two_ways ways = {cells, cells};
    struct two_ways *there = rootball_copyin(device, &ways, 1, two_ways_shape);
    assert_cells_on_device(PEEK(there->few), 3);
    assert_ok(rootball_copyout(device, &ways));
    assert_cells_on_host(cells, 3);
}

struct bytes {
    size_t size;
    unsigned char *data;
};

static ROOTBALL_SHAPE(bytes_shape, struct bytes, b)
{
    ROOTBALL_ARRAY(b->data, b->size);
}

TEST(bytes_between_blocks_are_never_written)
{
    enum { COUNT = 600, SPACE = 1 << 17 };
    unsigned char *space = memset(TAKE(unsigned char, SPACE), 1, SPACE);
    unsigned char *expected = memset(TAKE(unsigned char, SPACE), 2, SPACE);
    struct bytes *blocks = TAKE(struct bytes, COUNT);
    for (size_t i = 0, at = 1; i < COUNT; at += blocks[i].size + 1 + i % 11, i++) {
        blocks[i] = (struct bytes){1 + i * 7 % 300, space + at};
        memset(expected + at, 1, blocks[i].size);
    }
    assert_non_null(rootball_copyin(device, blocks, COUNT, bytes_shape));
    memset(space, 2, SPACE);
    assert_ok(rootball_copyout(device, blocks));
    assert_memory_equal(space, expected, SPACE);
}

TEST(blocks_keep_their_alignment)
{
    enum { COUNT = 130 };
    struct bytes *blocks = take_aligned(4096, COUNT * sizeof *blocks);
    for (size_t i = 0; i < COUNT; i++) {
        size_t alignment = (size_t)1 << i % 13;
        size_t size = i < 117 ? 1 + i * 5 % 23 : 70001;
        unsigned char *space = take_aligned(8192, alignment + size);
        blocks[i] = (struct bytes){size, space + alignment};
    }
    struct bytes *there = rootball_copyin(device, blocks, COUNT, bytes_shape);
    assert_int_equal((uintptr_t)there % 4096, 0);
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal((uintptr_t)PEEK(there[i].data) % (1U << i % 13), 0);
    assert_ok(rootball_delete(device, blocks));
}

/* The run starts at an odd address, and an aligned block lies in the middle of it. */
TEST(overlapping_blocks_keep_their_alignment)
{
    unsigned char *space = take_aligned(4096, 8192);
    struct bytes blocks[] = {{3, TAKE(unsigned char, 3)}, {4100, space + 5}, {64, space + 4096}};
    struct bytes *there = rootball_copyin(device, blocks, 3, bytes_shape);
    assert_int_equal((uintptr_t)PEEK(there[2].data) % 4096, 0);
    assert_ptr_equal(PEEK(there[1].data) + 4091, PEEK(there[2].data));
    assert_ok(rootball_delete(device, blocks));
}

SUITE(structures, CASE(array_of_structs_with_arrays_and_tables), CASE(ragged_table_three_deep),
      CASE(strings), CASE(ring), CASE(tree_entered_at_a_leaf),
      CASE(shared_overlapping_and_touching_blocks), CASE(interior_and_end_pointers),
      CASE(end_pointers_on_round_addresses), CASE(end_pointers_of_neighbours_stay_apart),
      CASE(lower_bounds), CASE(pointers_with_lower_bounds_are_swapped),
      CASE(flexible_array_members), CASE(tagged_unions),
      CASE(members_that_hold_device_pointers_and_handles),
      CASE(one_object_under_two_shapes_and_lengths), CASE(bytes_between_blocks_are_never_written),
      CASE(blocks_keep_their_alignment), CASE(overlapping_blocks_keep_their_alignment));
