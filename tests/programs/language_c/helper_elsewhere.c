// A helper in another file is no routine, and calls one in a third. The members that they use come.
#include <stdio.h>
#include <stdlib.h>

struct table { double *x, *y; };
double lookup(const struct table *table, int i);

int main(void)
{
    struct table table = {calloc(4, sizeof(double)), calloc(4, sizeof(double))};
    double sum = 0;
    for (int i = 0; i < 4; i++)
        table.x[i] = i, table.y[i] = 10 * i;
#pragma acc parallel loop copyin(table) reduction(+:sum)
    for (int i = 0; i < 4; i++)
        sum += lookup(&table, i);
    printf("%g\n", sum);
}
