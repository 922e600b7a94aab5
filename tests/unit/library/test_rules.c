/* The rules of docs/rules.md for entry, exit and look-up, in their order. */
#include "fixtures.h"

#include <string.h>
#include <sys/mman.h>

TEST(present_data_is_attached_not_copied)
{
    int *table = make_ints(8, 0);
    int *table_there = rootball_copyin(device, table, 8, rootball_plain);
    table[3] = -1;
    struct view view = {4, table + 2};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    assert_ptr_equal(PEEK(there->data), table_there + 2);
    assert_int_equal(PEEK(table_there[3]), 3);

    POKE(table_there[4], 44);
    assert_ok(rootball_copyout(device, &view));
    assert_int_equal(table[4], 4);
    assert_ptr_equal(view.data, table + 2);
    assert_ok(rootball_copyout(device, table));
    assert_int_equal(table[4], 44);
}

TEST(entering_again_only_counts)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    uint64_t transfers = statistic(ROOTBALL_STAT_TRANSFERS);
    assert_ptr_equal(rootball_copyin(device, cells, 3, cell_shape), there);
    assert_ptr_equal(rootball_create(device, cells + 1, 2, cell_shape), there + 1);
    assert_int_equal(statistic(ROOTBALL_STAT_TRANSFERS), transfers);
    assert_int_equal(statistic(ROOTBALL_STAT_NAMED_ENTRIES), 1);

    POKE(PEEK(there[0].flux)[0], 7);
    assert_ok(rootball_copyout(device, cells + 1));
    assert_ok(rootball_copyout(device, cells));
    assert_int_equal(cells[0].flux[0], 0);
    assert_ok(rootball_copyout(device, cells));
    assert_int_equal(cells[0].flux[0], 7);
}

TEST(an_empty_array_enters_and_leaves)
{
    struct cell *cells = make_cells(1);
    assert_non_null(rootball_copyin(device, cells, 0, cell_shape));
    assert_absent(cells->flux);
    assert_ok(rootball_update_self(device, cells, 0, cell_shape));
    assert_ok(rootball_copyout(device, cells));
}

TEST(delete_brings_nothing_back)
{
    struct cell *cells = make_cells(2);
    struct cell *there = rootball_copyin(device, cells, 2, cell_shape);
    POKE(PEEK(there[1].flux)[0], 7);
    POKE(there[1].n, 0);
    assert_ok(rootball_delete(device, cells));
    assert_cells_on_host(cells, 2);
    assert_absent(cells[1].flux);
}

TEST(naming_carried_bytes_sends_nothing_and_keeps_them)
{
    struct view view = {4, make_ints(4, 0)};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    int *data_there = PEEK(there->data);
    view.data[1] = -1;
    assert_ptr_equal(rootball_copyin(device, view.data, 4, rootball_plain), data_there);
    assert_int_equal(PEEK(data_there[1]), 1);
    assert_ok(rootball_delete(device, &view));
    POKE(data_there[2], 22);
    assert_ok(rootball_copyout(device, view.data));
    assert_int_equal(view.data[2], 22);
}

TEST(carried_bytes_stay_until_their_last_holder_leaves)
{
    int *shared = make_ints(6, 0);
    struct view first = {6, shared};
    struct view second = {3, shared + 1};
    struct view *first_there = rootball_copyin(device, &first, 1, view_shape);
    struct view *second_there = rootball_copyin(device, &second, 1, view_shape);
    int *data_there = PEEK(second_there->data);
    assert_ptr_equal(PEEK(first_there->data) + 1, data_there);

    POKE(data_there[0], 11);
    assert_ok(rootball_copyout(device, &first));
    assert_int_equal(shared[1], 11);
    assert_present(shared + 1, 3);
    assert_absent(shared + 5);
    POKE(data_there[1], 22);
    assert_ok(rootball_copyout(device, &second));
    assert_int_equal(shared[2], 22);
}

TEST(a_holder_of_a_shared_list_holds_all_of_it)
{
    struct node *shared = make_list(3);
    struct node first = {shared, 10};
    struct node second = {shared, 20};
    assert_non_null(rootball_copyin(device, &first, 1, node_shape));
    struct node *at = rootball_copyin(device, &second, 1, node_shape);
    assert_ok(rootball_delete(device, &first));
    for (int i = 0; i < 3; i++)
        at = PEEK(at->next);
    POKE(at->value, 9);
    assert_ok(rootball_copyout(device, &second));
    assert_int_equal(shared->next->next->value, 9);
}

TEST(exit_goes_by_what_entry_recorded)
{
    int *old = make_ints(4, 0);
    int *fresh = make_ints(4, 10);
    struct view view = {4, old};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    POKE(PEEK(there->data)[0], 7);
    view.data = fresh;
    assert_ok(rootball_copyout(device, &view));
    assert_ptr_equal(view.data, fresh);
    assert_int_equal(fresh[0], 10);
    assert_int_equal(old[0], 7);
}

TEST(sorted_structs_come_back_with_host_pointers)
{
    struct cell *cells = make_cells(5);
    struct cell *before = memcpy(TAKE(struct cell, 5), cells, 5 * sizeof *cells);
    struct cell *there = rootball_copyin(device, cells, 5, cell_shape);
    for (int i = 0; i < 2; i++) {
        struct cell moved = PEEK(there[i]);
        POKE(there[i], PEEK(there[4 - i]));
        POKE(there[4 - i], moved);
    }
    assert_ok(rootball_copyout(device, cells));
    for (int i = 0; i < 5; i++) {
        assert_ptr_equal(cells[i].flux, before[4 - i].flux);
        assert_ptr_equal(cells[i].rows, before[4 - i].rows);
    }
    assert_cells_on_host(before, 5);
}

TEST(a_relinked_list_comes_back)
{
    struct node *head = make_list(3);
    struct node *last = head->next->next;
    struct node *reversed = NULL;
    for (struct node *at = rootball_copyin(device, head, 1, node_shape); at;) {
        struct node *next = PEEK(at->next);
        POKE(at->next, reversed);
        reversed = at;
        at = next;
    }
    assert_ptr_equal(rootball_host_address(device, reversed), last);
    assert_ok(rootball_copyout(device, head));
    assert_ptr_equal(last->next->next, head);
    assert_null(head->next);
}

TEST(a_changed_pointer_may_lead_anywhere)
{
    int *other = make_ints(4, 0);
    int *other_there = rootball_copyin(device, other, 4, rootball_plain);
    int *nowhere = (int *)0x1230;
    struct view views[] = {{0, NULL}, {1, make_ints(1, 0)}};
    struct view *there = rootball_copyin(device, views, 2, view_shape);
    POKE(there[0].data, other_there + 2);
    POKE(there[1].data, nowhere);
    assert_ok(rootball_copyout(device, views));
    assert_ptr_equal(views[0].data, other + 2);
    assert_ptr_equal(views[1].data, nowhere);
    assert_ok(rootball_delete(device, other));
}

TEST(create_sends_the_skeleton_only)
{
    enum { LARGE = 1 << 18 };
    struct cell *cells = make_cells(2);
    cells[1].flux = make_ints(LARGE, 0);
    cells[1].n = LARGE;
    uint64_t sent = statistic(ROOTBALL_STAT_BYTES_SENT);
    struct cell *there = rootball_create(device, cells, 2, cell_shape);
    assert_in_range(statistic(ROOTBALL_STAT_BYTES_SENT) - sent, 1, LARGE);
    assert_int_equal(PEEK(there[1].n), LARGE);
    assert_ok(rootball_verify(device, cells, 2, cell_shape));
    int **rows = PEEK(there[1].rows);
    POKE(PEEK(rows[2])[3], 5);
    assert_ok(rootball_copyout(device, cells));
    assert_int_equal(cells[1].rows[2][3], 5);
}

struct job {
    const int *constants;
    struct view *input;
    int *output;
};

static ROOTBALL_SHAPE(job_shape, struct job, j)
{
    ROOTBALL_ARRAY(j->constants, 4);
    ROOTBALL_INPUT(ROOTBALL_OBJECT(j->input, view_shape));
    ROOTBALL_ARRAY(j->output, 2);
}

TEST(const_targets_and_inputs_do_not_come_back)
{
    struct view input = {2, make_ints(2, 20)};
    struct job job = {make_ints(4, 10), &input, make_ints(2, 30)};
    struct job *there = rootball_copyin(device, &job, 1, job_shape);
    struct job seen = PEEK(*there);
    assert_int_equal(PEEK(seen.constants[3]), 13);
    POKE(seen.constants[3], 0);
    POKE(PEEK(seen.input->data)[1], 0);
    POKE(seen.input->n, 0);
    POKE(seen.output[1], 0);
    assert_ok(rootball_update_self(device, &job, 1, job_shape));
    assert_ok(rootball_copyout(device, &job));
    assert_int_equal(job.constants[3], 13);
    assert_int_equal(input.data[1], 21);
    assert_int_equal(input.n, 2);
    assert_int_equal(job.output[1], 0);
}

TEST(const_bytes_come_back_through_a_writable_pointer)
{
    int *data = make_ints(4, 10);
    struct job job = {data, NULL, data + 2};
    struct job *there = rootball_copyin(device, &job, 1, job_shape);
    const int *data_there = PEEK(there->constants);
    POKE(data_there[1], 0);
    POKE(data_there[2], 0);
    assert_ok(rootball_copyout(device, &job));
    assert_int_equal(data[1], 11);
    assert_int_equal(data[2], 0);
}

TEST(a_const_root_in_protected_memory_is_not_written)
{
    enum { PAGE = 4096 };
    struct view *page = take_aligned(PAGE, PAGE);
    *page = (struct view){2, make_ints(2, 0)};
    assert_int_equal(mprotect(page, PAGE, PROT_READ), 0);
    const struct view *view = page;
    const struct view *there = rootball_copyin(device, view, 1, view_shape);
    POKE(PEEK(there->data)[1], 5);
    assert_ok(rootball_update_self(device, view, 1, view_shape));
    assert_ok(rootball_copyout(device, view));
    assert_int_equal(mprotect(page, PAGE, PROT_READ | PROT_WRITE), 0);
    assert_int_equal(view->data[1], 5);
}

TEST(bytes_named_first_stay_for_their_holder_and_are_tracked)
{
    struct view views[] = {{4, make_ints(4, 0)}, {4, make_ints(4, 10)}};
    assert_non_null(rootball_copyin(device, views[0].data, 4, rootball_plain));
    int *changed = rootball_copyin(device, views[1].data, 4, rootball_plain);
    assert_non_null(rootball_copyin(device, views, 2, view_shape));
    assert_ok(rootball_delete(device, views[0].data));
    assert_ok(rootball_delete(device, views[1].data));
    assert_present(views[0].data, 4);

    views[0].data[0] = -1;
    POKE(changed[0], -2);
    assert_ok(rootball_copyout(device, views));
    assert_int_equal(views[0].data[0], -1);
    assert_int_equal(views[1].data[0], -2);
}

TEST(addresses_are_found_both_ways)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    int *flux_there = PEEK(there[1].flux);
    for (int i = 0; i <= FLUX; i++) {
        assert_ptr_equal(rootball_device_address(device, cells[1].flux + i), flux_there + i);
        assert_ptr_equal(rootball_host_address(device, flux_there + i), cells[1].flux + i);
    }
    assert_ptr_equal(rootball_device_address(device, &cells[2].rows), &there[2].rows);
    assert_present(cells[1].flux, FLUX);
    assert_false(rootball_is_present(device, cells[1].flux, FLUX * sizeof(int) + 1));
    assert_null(rootball_device_address(device, &flux_there));
    assert_null(rootball_device_address(device, NULL));
    assert_null(rootball_host_address(device, cells));
    assert_ok(rootball_delete(device, cells));
    assert_null(rootball_device_address(device, cells));
    assert_null(rootball_host_address(device, there));
}

TEST(statistics_count_blocks_and_bytes)
{
    enum { BLOCKS = 1 + 10 * (2 + ROWS) };
    struct cell *cells = make_cells(10);
    uint64_t before[ROOTBALL_STAT_TRANSFERS + 1];
    for (rootball_statistic which = 0; which <= ROOTBALL_STAT_TRANSFERS; which++)
        before[which] = statistic(which);
#define GROWTH(which) (statistic(which) - before[which])
    assert_non_null(rootball_copyin(device, cells, 10, cell_shape));
    assert_int_equal(GROWTH(ROOTBALL_STAT_BLOCKS_SENT), BLOCKS);
    assert_int_equal(GROWTH(ROOTBALL_STAT_BYTES_SENT), 10 * CELL_BYTES);
    assert_int_equal(GROWTH(ROOTBALL_STAT_TRANSFERS), 1);
    assert_true(statistic(ROOTBALL_STAT_DEVICE_BYTES) >= statistic(ROOTBALL_STAT_PRESENT_BYTES));
    assert_ok(rootball_copyout(device, cells));
    assert_int_equal(GROWTH(ROOTBALL_STAT_BLOCKS_RECEIVED), BLOCKS);
    assert_int_equal(GROWTH(ROOTBALL_STAT_BYTES_RECEIVED), 10 * CELL_BYTES);
#undef GROWTH
    assert_ok(rootball_trim(device));
    assert_int_equal(statistic(ROOTBALL_STAT_DEVICE_BYTES), 0);
}

TEST(reset_deletes_everything_and_the_handle_still_works)
{
    struct cell *cells = make_cells(2);
    assert_non_null(rootball_copyin(device, cells, 2, cell_shape));
    assert_ok(rootball_reset(device));
    assert_absent(cells);
    assert_int_equal(statistic(ROOTBALL_STAT_DEVICE_BYTES), 0);
    assert_ptr_equal(rootball_open(rootball_device_name(device)), device);
    assert_cells_on_device(rootball_copyin(device, cells, 2, cell_shape), 2);
    assert_ok(rootball_delete(device, cells));
}

SUITE(rules, CASE(present_data_is_attached_not_copied), CASE(entering_again_only_counts),
      CASE(an_empty_array_enters_and_leaves), CASE(delete_brings_nothing_back),
      CASE(naming_carried_bytes_sends_nothing_and_keeps_them),
      CASE(carried_bytes_stay_until_their_last_holder_leaves),
      CASE(a_holder_of_a_shared_list_holds_all_of_it), CASE(exit_goes_by_what_entry_recorded),
      CASE(sorted_structs_come_back_with_host_pointers), CASE(a_relinked_list_comes_back),
      CASE(a_changed_pointer_may_lead_anywhere), CASE(create_sends_the_skeleton_only),
      CASE(const_targets_and_inputs_do_not_come_back),
      CASE(const_bytes_come_back_through_a_writable_pointer),
      CASE(a_const_root_in_protected_memory_is_not_written),
      CASE(bytes_named_first_stay_for_their_holder_and_are_tracked),
      CASE(addresses_are_found_both_ways), CASE(statistics_count_blocks_and_bytes),
      CASE(reset_deletes_everything_and_the_handle_still_works));
