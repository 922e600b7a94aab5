/* The shared structures' shapes, builders and checks. */
#include "fixtures.h"

ROOTBALL_SHAPE(cell_shape, struct cell, c)
{
    ROOTBALL_ARRAY(c->flux, c->n);
    ROOTBALL_TABLE(c->rows, c->nrows, c->ncolumns);
}

ROOTBALL_SHAPE(flux_shape, struct cell, c)
{
    ROOTBALL_ARRAY(c->flux, c->n);
}

ROOTBALL_SHAPE(view_shape, struct view, v)
{
    ROOTBALL_ARRAY(v->data, v->n);
}

ROOTBALL_SHAPE(node_shape, struct node, n)
{
    ROOTBALL_OBJECT(n->next, node_shape);
}

int *make_ints(int count, int first)
{
    int *values = TAKE(int, count);
    for (int i = 0; i < count; i++)
        values[i] = first + i;
    return values;
}

struct cell *make_cells(int count)
{
    struct cell *cells = TAKE(struct cell, count);
    for (int i = 0; i < count; i++) {
        cells[i] = (struct cell){FLUX, ROWS, COLUMNS, make_ints(FLUX, 100 * i), TAKE(int *, ROWS)};
        for (int r = 0; r < ROWS; r++)
            cells[i].rows[r] = make_ints(COLUMNS, 1000 * i + 10 * r);
    }
    return cells;
}

static void assert_ints(const int *values, int count, int first)
{
    for (int i = 0; i < count; i++)
        assert_int_equal(values[i], first + i);
}

void assert_cells_on_host(const struct cell *cells, int count)
{
    for (int i = 0; i < count; i++) {
        assert_int_equal(cells[i].n, FLUX);
        assert_ints(cells[i].flux, FLUX, 100 * i);
        for (int r = 0; r < ROWS; r++)
            assert_ints(cells[i].rows[r], COLUMNS, 1000 * i + 10 * r);
    }
}

void assert_cells_on_device(const struct cell *on_device, int count)
{
    for (int i = 0; i < count; i++) {
        struct cell cell = PEEK(on_device[i]);
        int values[FLUX + COLUMNS];
        assert_int_equal(cell.n, FLUX);
        assert_true(device_read(device, values, cell.flux, FLUX * sizeof *values));
        assert_ints(values, FLUX, 100 * i);
        for (int r = 0; r < ROWS; r++) {
            assert_true(device_read(device, values, PEEK(cell.rows[r]), COLUMNS * sizeof *values));
            assert_ints(values, COLUMNS, 1000 * i + 10 * r);
        }
    }
}

struct node *make_list(int count)
{
    struct node *head = NULL;
    for (int i = count - 1; i >= 0; i--) {
        struct node *node = TAKE(struct node, 1);
        *node = (struct node){head, i};
        head = node;
    }
    return head;
}
