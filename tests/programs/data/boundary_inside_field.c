// A boundary is a few cells of a field. Nothing says how many, so its update may stop.
#include <stdio.h>
#include <stdlib.h>

struct cells {
    double *values;
};

int main(void)
{
    double *all = calloc(32, sizeof *all);
    struct cells field = {all}, boundary = {all + 8};
#pragma acc data copy(field, boundary)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop
        for (int i = 0; i < 32; i++)
            field.values[i] += 1;
        for (int i = 0; i < 4; i++)
            boundary.values[i] = 100 + step;
#pragma acc update device(boundary)
    }
    printf("%g %g\n", all[8], all[20]);
}
