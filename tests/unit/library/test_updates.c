/* Updates: whole and partial, both ways, and while the host's structure changes. */
#include "fixtures.h"

#include <stdlib.h>

TEST(whole_updates_are_deep)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    int *row_there = PEEK(PEEK(there[2].rows)[1]);
    cells[2].rows[1][0] = -1;
    assert_ok(rootball_update_device(device, cells, 3, cell_shape));
    assert_int_equal(PEEK(row_there[0]), -1);
    POKE(row_there[0], 2010);
    assert_ok(rootball_update_self(device, cells, 3, cell_shape));
    assert_cells_on_host(cells, 3);
    assert_cells_on_device(there, 3);
    assert_ok(rootball_delete(device, cells));
}

TEST(a_smaller_shape_or_range_updates_less)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    int *row_there = PEEK(PEEK(there[1].rows)[0]);
    POKE(row_there[0], -1);
    POKE(PEEK(there[0].flux)[0], -2);
    POKE(PEEK(there[1].flux)[0], -3);
    assert_ok(rootball_update_self(device, cells + 1, 1, flux_shape));
    assert_int_equal(cells[1].rows[0][0], 1000);
    assert_int_equal(cells[0].flux[0], 0);
    assert_int_equal(cells[1].flux[0], -3);

    assert_ok(rootball_update_device(device, cells, 3, flux_shape));
    assert_int_equal(PEEK(PEEK(there[0].flux)[0]), 0);
    assert_int_equal(PEEK(row_there[0]), -1);
    assert_ok(rootball_verify(device, cells, 3, cell_shape));
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), 3 * CELL_BYTES);
    assert_ok(rootball_delete(device, cells));
}

TEST(a_plain_update_of_objects_keeps_each_side_its_pointers)
{
    struct cell *cells = make_cells(2);
    struct cell *there = rootball_copyin(device, cells, 2, cell_shape);
    assert_ok(rootball_update_device(device, cells, 2, rootball_plain));
    assert_cells_on_device(there, 2);
    POKE(there[1].ncolumns, 1);
    assert_ok(rootball_update_self(device, cells, 2, rootball_plain));
    assert_int_equal(cells[1].ncolumns, 1);
    assert_cells_on_host(cells, 2);
    assert_ok(rootball_delete(device, cells));
}

TEST(part_of_a_carried_block_is_updated)
{
    struct view view = {6, make_ints(6, 0)};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    int *data_there = PEEK(there->data);
    view.data[1] = view.data[2] = -1;
    assert_ok(rootball_update_device(device, view.data + 2, 2, rootball_plain));
    assert_int_equal(PEEK(data_there[1]), 1);
    assert_int_equal(PEEK(data_there[2]), -1);
    POKE(data_there[4], -4);
    POKE(data_there[5], -5);
    assert_ok(rootball_update_self(device, view.data + 4, 1, rootball_plain));
    assert_int_equal(view.data[4], -4);
    assert_int_equal(view.data[5], 5);
    assert_ok(rootball_delete(device, &view));
}

TEST(new_swapped_and_dropped_blocks)
{
    int *dropped = make_ints(3, 20);
    struct view views[] = {{3, make_ints(3, 0)}, {2, make_ints(2, 10)}, {3, dropped}, {0, NULL}};
    struct view *there = rootball_copyin(device, views, 4, view_shape);
    struct view first = views[0];
    views[0] = views[1];
    views[1] = first;
    views[2] = (struct view){0, NULL};
    views[3] = (struct view){7, make_ints(7, 30)};
    assert_ok(rootball_update_device(device, views, 4, view_shape));
    assert_int_equal(PEEK(PEEK(there[0].data)[1]), 11);
    assert_int_equal(PEEK(PEEK(there[1].data)[2]), 2);
    assert_null(PEEK(there[2].data));
    assert_int_equal(PEEK(PEEK(there[3].data)[6]), 36);
    assert_absent(dropped);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), sizeof views + 12 * sizeof(int));
    dropped[0] = -1;
    assert_ok(rootball_copyout(device, views));
    assert_int_equal(dropped[0], -1);
}

TEST(a_block_grows_and_shrinks_in_place)
{
    enum { CAPACITY = 100000 };
    const int lengths[] = {5, 300, CAPACITY, 40000, 2, 0, 9};
    struct view view = {1, make_ints(CAPACITY, 0)};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    for (size_t i = 0; i < COUNT_OF(lengths); i++) {
        view.n = lengths[i];
        assert_ok(rootball_update_device(device, &view, 1, view_shape));
        assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES),
                         sizeof view + (size_t)view.n * sizeof(int));
        if (view.n)
            assert_int_equal(PEEK(PEEK(there->data)[view.n - 1]), view.n - 1);
    }
    assert_ok(rootball_copyout(device, &view));
}

TEST(a_reallocated_block_is_followed)
{
    struct view view = {4, calloc(4, sizeof(int))};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    for (int n = 8; n < 200000; n *= 3) {
        free(view.data);
        view = (struct view){n, calloc((size_t)n, sizeof(int))};
        view.data[n - 1] = n;
        assert_ok(rootball_update_device(device, &view, 1, view_shape));
        assert_int_equal(PEEK(PEEK(there->data)[n - 1]), n);
    }
    assert_ok(rootball_copyout(device, &view));
    free(view.data);
}

TEST(pointers_only_keeps_the_devices_data)
{
    struct view views[] = {{3, make_ints(3, 0)}, {3, make_ints(3, 10)}, {3, make_ints(3, 20)}};
    struct view *there = rootball_copyin(device, views, 3, view_shape);
    POKE(PEEK(there[0].data)[0], -1);
    int *first = views[0].data;
    views[0].data = views[1].data;
    views[1].data = first;
    views[2].data = make_ints(3, 30);
    assert_ok(rootball_update_pointers(device, views, 3, view_shape));
    assert_int_equal(PEEK(PEEK(there[1].data)[0]), -1);
    assert_int_equal(PEEK(PEEK(there[2].data)[2]), 32);
    assert_ok(rootball_copyout(device, views));
    assert_int_equal(first[0], -1);
}

TEST(a_block_that_moves_keeps_its_data_and_its_other_holders)
{
    int *data = make_ints(50, 0);
    struct view growing = {4, data};
    struct view other = {2, data + 1};
    struct view *growing_there = rootball_copyin(device, &growing, 1, view_shape);
    struct view *other_there = rootball_copyin(device, &other, 1, view_shape);
    POKE(PEEK(other_there->data)[0], -1);
    growing.n = 50;
    assert_ok(rootball_update_pointers(device, &growing, 1, view_shape));
    int *moved = PEEK(growing_there->data);
    assert_int_equal(PEEK(moved[1]), -1);
    assert_int_equal(PEEK(moved[49]), 49);
    assert_ptr_equal(PEEK(other_there->data), moved + 1);
    assert_ok(rootball_copyout(device, &other));
    assert_ptr_equal(other.data, data + 1);
    assert_ok(rootball_delete(device, &growing));
}

TEST(an_update_undoes_a_kernels_pointer)
{
    struct view views[] = {{1, make_ints(1, 0)}, {1, make_ints(1, 10)}};
    struct view *there = rootball_copyin(device, views, 2, view_shape);
    POKE(there[0].data, PEEK(there[1].data));
    assert_ok(rootball_update_device(device, views, 2, view_shape));
    assert_int_equal(PEEK(PEEK(there[0].data)[0]), 0);
    assert_ok(rootball_delete(device, views));
}

TEST(a_pointer_swapped_twice_comes_back_twice)
{
    int *buffers[] = {make_ints(1, 0), make_ints(1, 10)};
    struct view views[] = {{1, buffers[0]}, {1, buffers[1]}};
    struct view *there = rootball_copyin(device, views, 2, view_shape);
    for (int step = 1; step <= 3; step++) {
        int *moved = PEEK(there[0].data);
        POKE(there[0].data, PEEK(there[1].data));
        POKE(there[1].data, moved);
        assert_ok(rootball_update_self(device, views, 2, view_shape));
        assert_ptr_equal(views[0].data, buffers[step % 2]);
    }
    assert_ok(rootball_delete(device, views));
}

TEST(a_partial_update_follows_a_pointer_that_came_back_changed)
{
    struct view views[] = {{1, make_ints(1, 0)}, {1, make_ints(1, 10)}};
    struct view *there = rootball_copyin(device, views, 2, view_shape);
    int *second_there = PEEK(there[1].data);
    POKE(there[0].data, second_there);
    POKE(second_there[0], -1);
    assert_ok(rootball_update_self(device, views, 1, view_shape));
    assert_ptr_equal(views[0].data, views[1].data);
    assert_int_equal(views[0].data[0], -1);
    assert_ok(rootball_delete(device, views));
}

TEST(a_partial_update_drops_the_block_that_it_replaces)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    int *old = cells[1].flux;
    POKE(PEEK(there[0].flux)[0], -1);
    cells[1].flux = make_ints(FLUX, 500);
    assert_ok(rootball_update_device(device, cells + 1, 1, cell_shape));
    assert_int_equal(PEEK(PEEK(there[1].flux)[4]), 504);
    assert_int_equal(PEEK(PEEK(there[0].flux)[0]), -1);
    assert_absent(old);
    assert_ok(rootball_delete(device, cells));
}

TEST(a_list_grows_from_a_carried_node)
{
    struct node *head = make_list(2);
    struct node *at = rootball_copyin(device, head, 1, node_shape);
    head->next->next = make_list(3);
    assert_ok(rootball_update_device(device, head->next, 1, node_shape));
    for (int i = 0; i < 4; i++)
        at = PEEK(at->next);
    POKE(at->value, 7);
    assert_ok(rootball_copyout(device, head));
    assert_int_equal(head->next->next->next->next->value, 7);
}

SUITE(updates, CASE(whole_updates_are_deep), CASE(a_smaller_shape_or_range_updates_less),
      CASE(a_plain_update_of_objects_keeps_each_side_its_pointers),
      CASE(part_of_a_carried_block_is_updated), CASE(new_swapped_and_dropped_blocks),
      CASE(a_block_grows_and_shrinks_in_place), CASE(a_reallocated_block_is_followed),
      CASE(pointers_only_keeps_the_devices_data),
      CASE(a_block_that_moves_keeps_its_data_and_its_other_holders),
      CASE(an_update_undoes_a_kernels_pointer), CASE(a_pointer_swapped_twice_comes_back_twice),
      CASE(a_partial_update_follows_a_pointer_that_came_back_changed),
      CASE(a_partial_update_drops_the_block_that_it_replaces),
      CASE(a_list_grows_from_a_carried_node));
