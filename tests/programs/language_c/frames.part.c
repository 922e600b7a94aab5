#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct grid { int n; double *u; };
struct text { int length; char data[1]; };
void centre(struct grid *g, double *result, struct text *label);
double corner(double **rows, int n);

int main(void)
{
    struct grid g = {5, calloc(5, sizeof(double))};
    struct text *label = calloc(1, sizeof *label + 40);
    double result, *rows[2] = {g.u + 1, calloc(2, sizeof(double))};
    label->length = 20;
    memset((char *)label + sizeof(int), 'a', 20);
    g.u[1] = 3;
    g.u[3] = 4;
    centre(&g, &result, label);
    printf("%g %s %g\n", result, (char *)label + sizeof(int), corner(rows, 2));
    return 0;
}
