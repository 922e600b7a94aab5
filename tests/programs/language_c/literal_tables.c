// Constant tables that point at other constants, and members that point at compound literals.
#include <stdio.h>

struct rule { const char *name; int n; const double *weight; };
static const double one[] = {2}, two[] = {1, 1}, three[] = {0.5, 1, 0.5};
static const struct rule rules[] = {{"mid", 1, one}, {"trapezoid", 2, two}, {"simpson", 3, three}};
static const double *const weights[] = {one, two, three};

static double first_weights(int order)
{
    return rules[order].weight[0] + weights[order][0] + rules[order].name[0];
}

struct stencil { int n; const double *weight; int **visits; };

static double apply(struct stencil s)
{
    double sum = 0;
    #pragma acc parallel loop collapse(2) reduction(+:sum)
    for (int i = 0; i != s.n; ++i)
        for (int j = 2; j != 0; j--)
            sum += s.weight[i] * s.visits[j - 1][i]++;
    return sum;
}

int main(void)
{
    struct { const struct rule *rule; double sum; } cells[] = {{rules}, {rules + 1}, {rules + 2}};
    double total[2] = {0};
    #pragma acc parallel loop copy(cells) reduction(+:total)
    for (int i = 0; i < 3; i++) {
        cells[i].sum = first_weights(i) + cells[i].rule->weight[i];
        total[i & 1] = total[i & 1] + cells[i].sum;
    }
    printf("%g %g %g\n", cells[0].sum, cells[2].sum, total[0]);

    for (int step = 0, made = 0; step < 2; step++) {
        struct stencil s = {1, (const double[]){step + 1, ++made}, (int *[]){(int[]){1, 2}, &(int){5}}};
        printf("%g ", apply(s));
        printf("%g ", apply((struct stencil){1, (double[3]){4}, s.visits}));
        printf("%d %d\n", *s.visits[1], made);
    }
    return 0;
}
