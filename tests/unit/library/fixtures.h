/* Structures that several suites use. Their memory is freed after the test. */
#ifndef ROOTBALL_TESTS_FIXTURES_H
#define ROOTBALL_TESTS_FIXTURES_H

#include "harness.h"

struct cell {
    int n, nrows, ncolumns;
    int *flux;
    int **rows;
};

ROOTBALL_SHAPE(cell_shape, struct cell, c);
ROOTBALL_SHAPE(flux_shape, struct cell, c);

enum { FLUX = 5, ROWS = 3, COLUMNS = 4 };
enum {
    CELL_BYTES =
        sizeof(struct cell) + FLUX * sizeof(int) + ROWS * (sizeof(int *) + COLUMNS * sizeof(int))
};

/* flux[j] of cell i is 100 * i + j, and rows[r][j] is 1000 * i + 10 * r + j. */
struct cell *make_cells(int count);

/* Both fail the test unless the cells are as make_cells made them. */
void assert_cells_on_host(const struct cell *cells, int count);
void assert_cells_on_device(const struct cell *on_device, int count);

/* first, first + 1, ... */
int *make_ints(int count, int first);

struct view {
    int n;
    int *data;
};

ROOTBALL_SHAPE(view_shape, struct view, v);

struct node {
    struct node *next;
    long value;
};

ROOTBALL_SHAPE(node_shape, struct node, n);

/* The values are 0, 1, ..., and each node is an allocation of its own. */
struct node *make_list(int count);

#endif
