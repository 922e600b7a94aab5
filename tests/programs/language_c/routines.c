// Functions with no routine directive: declared early and defined late, recursive, holding a loop
// directive, and reading a constant table. One has a directive that names it.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

struct node { int value; struct node *left, *right; };
struct row { int n; double *v; };

static const double coefficient[] = {1, 0.5, 0.25};
static const int degree = 3;
int sum_tree(const struct node *);
static double cube(double x) { return x * x * x; }
#pragma acc routine(cube) seq

static inline double series(double x)
{
    double y = 0;
    for (int k = 0; k < degree; k++)
        y = y * x + coefficient[k];
    return sqrt(fabs(y)) + cube(x);
}

static void fill(struct row *r, int base)
{
#pragma acc loop vector
    for (int j = 0; j < r->n; j++)
        r->v[j] = series(base + j);
}

static struct node *grow(int depth)
{
    if (!depth)
        return NULL;
    struct node *n = malloc(sizeof *n);
    *n = (struct node){depth, grow(depth - 1), grow(depth - 1)};
    return n;
}

int main(void)
{
    struct node *tree = grow(3);
    struct row rows[2] = {{3, calloc(3, 8)}, {40, calloc(40, 8)}};
    int total = sum_tree(tree);
#pragma acc serial copy(total)
    total += sum_tree(tree);
#pragma acc parallel loop gang
    for (int i = 0; i < 2; i++)
        fill(&rows[i], i);
    printf("%d %.3f %.3f\n", total, rows[0].v[2], rows[1].v[39]);
    return 0;
}

int sum_tree(const struct node *n) { return n ? n->value + sum_tree(n->left) + sum_tree(n->right) : 0; }
