// Structs and results that live in the frame of a caller with no directive, and reach the kernel
// through helpers; a scratch pointer under default(present); a struct that ends in data[1].
#include <stdlib.h>

struct grid { int n; double *u; };
struct text { int length; char data[1]; };

static double get(const struct grid *g, int i) { return g ? g->u[i] : 0; }
static double mean(int i, const struct grid *g) { return (get(g, i - 1) + get(g, i + 1)) / 2; }

void centre(struct grid *g, double *result, struct text *label)
{
#pragma acc parallel num_gangs(1)
    {
        *result = mean(g->n / 2, g);
        label->data[label->length - 1] = '!';
    }
}

double corner(double **rows, int n)
{
    double *row = calloc(1, sizeof *row), sum = 0;
#pragma acc data copyin(rows[0:n][0:n])
#pragma acc parallel loop gang default(present) reduction(+:sum)
    for (int i = 0; i < n; i++) {
        row = rows[i];
        sum += row[i];
    }
    return sum;
}
