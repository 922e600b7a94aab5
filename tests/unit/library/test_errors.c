/* Bad input: the message names the member, the line and the fix, and neither side changes. */
#include "fixtures.h"

#include <string.h>

#define LINE_ABOVE place_in(__FILE__, __LINE__ - 1)

struct span {
    ptrdiff_t first, count;
    double *values;
};

enum { SPAN_VISIT_LINE = __LINE__ + 3 };
static ROOTBALL_SHAPE(span_shape, struct span, s)
{
    ROOTBALL_SECTION(s->values, s->first, s->count);
}

TEST(a_negative_length)
{
    struct span spans[] = {{0, 1, TAKE(double, 1)}, {0, -3, TAKE(double, 1)}};
    assert_null(rootball_copyin(device, spans, 2, span_shape));
    const char *call = LINE_ABOVE;
    assert_refused(ROOTBALL_ERROR_SHAPE, "spans[1].values", "-3", call,
                   place_in(__FILE__, SPAN_VISIT_LINE), "fix:");
}

TEST(lengths_and_bounds_that_overflow)
{
    const struct span bad[] = {
        {0, PTRDIFF_MAX, TAKE(double, 1)},        {0, ((ptrdiff_t)1 << 61) + 1, TAKE(double, 1)},
        {0, (ptrdiff_t)1 << 55, TAKE(double, 1)}, {PTRDIFF_MAX, 1, TAKE(double, 1)},
        {PTRDIFF_MIN, 1, TAKE(double, 1)},        {(ptrdiff_t)1 << 61, 1, TAKE(double, 1)}};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct span span = bad[i];
        assert_null(rootball_copyin(device, &span, 1, span_shape));
        assert_refused(ROOTBALL_ERROR_SHAPE, "span.values", "fix:");
    }
}

/* An unset length: within the address space, and far beyond any memory. */
TEST(a_length_of_terabytes_is_refused_quickly)
{
    static double values[1];

    struct span span = {0, (ptrdiff_t)1 << 41, values};
    assert_null(rootball_copyin(device, &span, 1, span_shape));
    assert_non_null(strstr(take_log(), "span.values"));
}

TEST(null_with_a_length)
{
    struct cell *z = make_cells(4);
    z[2].rows[1] = NULL;
    assert_null(rootball_copyin(device, z, 4, cell_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, LINE_ABOVE, "z[2].rows[1]", "null", "fix:");
    z[2].rows = NULL;
    assert_null(rootball_create(device, z, 4, cell_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, LINE_ABOVE, "z[2].rows", "null", "fix:");
}

TEST(one_bad_member_among_many)
{
    struct cell *z = make_cells(20000);
    z[17001].n = -1;
    assert_null(rootball_copyin(device, z, 20000, cell_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "z[17001].flux");
}

struct chain {
    struct chain *next;
    struct view view;
};

static ROOTBALL_SHAPE(chain_shape, struct chain, c)
{
    ROOTBALL_OBJECT(c->next, chain_shape);
    ROOTBALL_MEMBER(c->view, view_shape);
}

TEST(paths_lead_through_pointers_and_members)
{
    enum { LENGTH = 5000 };
    struct chain *chain = TAKE(struct chain, LENGTH);
    for (int i = 1; i < LENGTH; i++)
        chain[i - 1].next = &chain[i];
    chain[2].view.n = 1;
    assert_null(rootball_copyin(device, chain, 1, chain_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "next->next->view.data");
    chain[2].view.n = 0;
    chain[LENGTH - 1].view.n = 1;
    assert_null(rootball_copyin(device, chain, 1, chain_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "chain", "next->view.data", "fix:");
    assert_in_range(strlen(rootball_last_error()), 1, 2000);
}

TEST(bad_roots)
{
    struct cell *cells = NULL;
    assert_null(rootball_copyin(device, cells, 2, cell_shape));
    assert_refused(ROOTBALL_ERROR_ARGUMENT, LINE_ABOVE, "cells", "null");
    cells = make_cells(1);
    assert_null(rootball_copyin(device, cells, -1, cell_shape));
    assert_refused(ROOTBALL_ERROR_ARGUMENT, "cells", "-1");
    assert_null(rootball_copyin(device, cells, PTRDIFF_MAX / 2, cell_shape));
    assert_refused(ROOTBALL_ERROR_ARGUMENT, "cells");
}

TEST(a_failed_update_changes_nothing)
{
    struct cell *cells = make_cells(3);
    struct cell *there = rootball_copyin(device, cells, 3, cell_shape);
    cells[0].flux = make_ints(FLUX, -50);
    cells[1].rows[0][0] = -1;
    cells[2].n = -1;
    assert_int_equal(rootball_update_device(device, cells, 3, cell_shape), ROOTBALL_ERROR_SHAPE);
    assert_refused(ROOTBALL_ERROR_SHAPE, LINE_ABOVE, "cells[2].flux", "fix:");
    assert_cells_on_device(there, 3);
    assert_absent(cells[0].flux);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), 3 * CELL_BYTES);
    assert_ok(rootball_delete(device, cells));
}

TEST(absent_data)
{
    struct cell *cells = make_cells(1);
    assert_int_equal(rootball_copyout(device, cells), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, LINE_ABOVE, "cells", "fix:");
    assert_int_equal(rootball_delete(device, cells), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, LINE_ABOVE, "cells", "fix:");
    assert_int_equal(rootball_update_self(device, cells, 1, cell_shape), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, LINE_ABOVE, "cells", "fix:");
    assert_int_equal(rootball_update_device(device, cells, 1, cell_shape), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, LINE_ABOVE, "cells", "fix:");
    assert_int_equal(rootball_verify(device, cells, 1, cell_shape), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, LINE_ABOVE, "cells");
    assert_cells_on_host(cells, 1);
}

TEST(an_update_of_a_member_that_never_went)
{
    struct cell *cells = make_cells(2);
    struct cell *there = rootball_copyin(device, cells, 2, flux_shape);
    POKE(PEEK(there[0].flux)[0], -1);
    assert_int_equal(rootball_update_self(device, cells, 2, cell_shape), ROOTBALL_ERROR_ABSENT);
    assert_refused(ROOTBALL_ERROR_ABSENT, "cells[", "].rows", "fix:");
    assert_cells_on_host(cells, 2);
    assert_ok(rootball_delete(device, cells));
}

TEST(partly_present_roots_and_members)
{
    int *data = make_ints(8, 0);
    int *there = rootball_copyin(device, data, 4, rootball_plain);
    const char *entered = LINE_ABOVE;
    assert_null(rootball_copyin(device, data, 8, rootball_plain));
    assert_refused(ROOTBALL_ERROR_PARTIAL, LINE_ABOVE, "data", entered, "fix:");
    struct view view = {6, data + 2};
    assert_null(rootball_copyin(device, &view, 1, view_shape));
    assert_refused(ROOTBALL_ERROR_PARTIAL, LINE_ABOVE, "view.data", entered, "fix:");
    assert_int_not_equal(rootball_update_self(device, data, 8, rootball_plain), ROOTBALL_OK);
    assert_non_null(strstr(take_log(), "data"));
    assert_absent(&view);
    assert_int_equal(PEEK(there[3]), 3);
    assert_ok(rootball_delete(device, data));
}

TEST(a_block_whose_address_was_handed_out_cannot_grow)
{
    struct view view = {4, make_ints(400, 0)};
    struct view *there = rootball_copyin(device, &view, 1, view_shape);
    int *handed_out = rootball_device_address(device, view.data);
    view.n = 400;
    assert_int_equal(rootball_update_device(device, &view, 1, view_shape), ROOTBALL_ERROR_PARTIAL);
    assert_refused(ROOTBALL_ERROR_PARTIAL, "view.data", "fix:");
    assert_ptr_equal(PEEK(there->data), handed_out);
    assert_int_equal(PEEK(there->n), 4);
    assert_ok(rootball_delete(device, &view));
}

static ROOTBALL_SHAPE(stray_alias_shape, struct view, v)
{
    ROOTBALL_ALIAS(v->data);
}

static ROOTBALL_SHAPE(local_copy_shape, struct view, v)
{
    int *copy = v->data;
    ROOTBALL_ARRAY(copy, v->n);
}

static ROOTBALL_SHAPE(forgotten_table_shape, struct cell, c)
{
    ROOTBALL_ARRAY(c->rows[1], c->ncolumns);
}

TEST(shapes_that_miss_something)
{
    struct view view = {2, make_ints(2, 0)};
    assert_null(rootball_copyin(device, &view, 1, stray_alias_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "view.data", "fix:");
    assert_null(rootball_copyin(device, &view, 1, local_copy_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "copy", "fix:");
    struct cell *cells = make_cells(2);
    assert_null(rootball_copyin(device, cells, 2, forgotten_table_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "rows[1]", "fix:");
}

struct __attribute__((packed)) squeezed {
    char tag;
    char *name;
};

#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
static ROOTBALL_SHAPE(squeezed_shape, struct squeezed, s)
{
    ROOTBALL_STRING(s->name);
}

TEST(a_pointer_in_a_packed_struct)
{
    struct squeezed *record = TAKE(struct squeezed, 1);
    record->name = TAKE(char, 1);
    assert_null(rootball_copyin(device, record, 1, squeezed_shape));
    assert_refused(ROOTBALL_ERROR_SHAPE, "name", "align", "fix:");
}

TEST(verify_lists_each_bad_pointer_by_path)
{
    struct cell *z = make_cells(4);
    struct cell *there = rootball_copyin(device, z, 4, cell_shape);
    POKE(PEEK(there[2].rows)[1], z[2].rows[1]);
    POKE(there[3].flux, z[3].flux);
    POKE(there[0].flux, NULL);
    assert_int_equal(rootball_verify(device, z, 4, cell_shape), ROOTBALL_ERROR_POINTERS);
    assert_refused(ROOTBALL_ERROR_POINTERS, LINE_ABOVE, "z[2].rows[1]", "z[3].flux");
    assert_null(strstr(rootball_last_error(), "z[0].flux"));
    assert_ok(rootball_delete(device, z));

    assert_non_null(rootball_copyin(device, z, 4, flux_shape));
    assert_int_equal(rootball_verify(device, z, 4, cell_shape), ROOTBALL_ERROR_POINTERS);
    assert_refused(ROOTBALL_ERROR_POINTERS, "z[0].rows", "z[3].rows");
    assert_ok(rootball_delete(device, z));
}

TEST(no_such_device)
{
    assert_null(rootball_open("cdua"));
    assert_refused(ROOTBALL_ERROR_NO_DEVICE, "cdua", "cuda", "sim");
    assert_null(rootball_open("sim:99"));
    assert_refused(ROOTBALL_ERROR_NO_DEVICE, "99");
    struct view view = {0, NULL};
    assert_null(rootball_copyin(NULL, &view, 1, view_shape));
    assert_non_null(strstr(take_log(), "device"));
    assert_int_not_equal(rootball_copyout(NULL, &view), ROOTBALL_OK);
    assert_int_not_equal(rootball_update_self(NULL, &view, 1, view_shape), ROOTBALL_OK);
    assert_int_not_equal(rootball_verify(NULL, &view, 1, view_shape), ROOTBALL_OK);
    assert_int_not_equal(rootball_reset(NULL), ROOTBALL_OK);
    assert_int_not_equal(rootball_trim(NULL), ROOTBALL_OK);
    assert_false(rootball_is_present(NULL, &view, 1));
    assert_null(rootball_device_address(NULL, &view));
    assert_null(rootball_host_address(NULL, &view));
    assert_int_equal(rootball_stat(NULL, ROOTBALL_STAT_NAMED_ENTRIES), 0);
    take_log();
}

SUITE(errors, CASE(a_negative_length), CASE(lengths_and_bounds_that_overflow),
      CASE(a_length_of_terabytes_is_refused_quickly), CASE(null_with_a_length),
      CASE(one_bad_member_among_many), CASE(paths_lead_through_pointers_and_members),
      CASE(bad_roots), CASE(a_failed_update_changes_nothing), CASE(absent_data),
      CASE(an_update_of_a_member_that_never_went), CASE(partly_present_roots_and_members),
      CASE(a_block_whose_address_was_handed_out_cannot_grow), CASE(shapes_that_miss_something),
      CASE(a_pointer_in_a_packed_struct), CASE(verify_lists_each_bad_pointer_by_path),
      CASE(no_such_device));
