// sim must say where a kernel follows a null pointer. A copy of no bytes from one is no fault.
// modes: sim
#include <stdlib.h>
#include <string.h>

struct cell { size_t n; double *values; };

int main(void)
{
    struct cell cells[2] = { { 1, calloc(1, sizeof(double)) }, { 0, NULL } };
    double first[2];
    #pragma acc parallel loop copyin(cells) copyout(first)
    for (int i = 0; i < 2; i++)
        memcpy(&first[i], cells[i].values, cells[i].n * sizeof(double));
    #pragma acc parallel loop copyin(cells) copyout(first)
    for (int i = 0; i < 2; i++)
        first[i] = cells[i].values[0];
    return 0;
}
