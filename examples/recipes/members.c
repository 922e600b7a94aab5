/* A struct with one of each awkward member. */
#include "recipe.h"

#include <rootball.h>

enum { N = 4 };

struct boundary {
    enum { CONSTANT, TABULATED } kind;
    union {
        double constant;
        double *table;
    };
};

struct solver {
    int n;
    double *u;       /* u[1] to u[n] */
    double *peak;    /* points into u */
    double *source;  /* optional */
    double *weights; /* only read by kernels */
    FILE *log;       /* for the host alone */
    struct boundary ends[2];
    double history[]; /* n of them */
};

static ROOTBALL_SHAPE(boundary_shape, struct boundary, b)
{
    if (b->kind == TABULATED)
        ROOTBALL_ARRAY(b->table, N);
}

static ROOTBALL_SHAPE(solver_shape, struct solver, s)
{
    ROOTBALL_SECTION(s->u, 1, s->n);
    ROOTBALL_ALIAS(s->peak);
    ROOTBALL_ARRAY(s->source, s->source ? s->n : 0);
    ROOTBALL_INPUT(ROOTBALL_ARRAY(s->weights, s->n));
    ROOTBALL_KEEP(s->log);
    for (int i = 0; i < 2; i++)
        ROOTBALL_MEMBER(s->ends[i], boundary_shape);
    ROOTBALL_FLEXIBLE(s->history, s->n);
}

int main(void)
{
    double u[1 + N] = {0, 1, 7, 2, 3}, weights[N] = {2, 2, 2, 2}, table[N] = {1, 1, 1, 1};
    struct solver *s = calloc(1, sizeof *s + sizeof(double[N]));
    EXPECT(s);
    *s = (struct solver){N,
                         u,
                         &u[1],
                         NULL,
                         weights,
                         stdout,
                         {{CONSTANT, .constant = 0.5}, {TABULATED, .table = table}}};

    rootball_device *device = rootball_open("openacc");
    EXPECT(rootball_copyin(device, s, 1, solver_shape));
    /* clang-format off */
#pragma acc parallel num_gangs(1) present(s[0:1])
    /* clang-format on */
    for (int i = 1; i <= s->n; i++) {
        s->history[i - 1] = s->weights[i - 1] * s->u[i] + s->ends[1].table[i - 1];
        if (s->u[i] > *s->peak)
            s->peak = &s->u[i];
    }
    EXPECT(rootball_copyout(device, s) == ROOTBALL_OK);
    EXPECT(s->peak == &u[2] && s->history[1] == 15 && s->log == stdout);
    free(s);
    return 0;
}
