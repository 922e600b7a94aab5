#include "harness.h"

void double_rows(struct row *host, struct row *on_device, int count)
{
    (void)on_device;
#pragma omp target map(alloc : host [0:count])
    for (int i = 0; i < count; i++)
        for (int j = 0; j < host[i].count; j++)
            host[i].values[j] *= 2;
}

bool model_enter(int *values, int count)
{
#pragma omp target enter data map(to : values [0:count])
    return true;
}

void model_exit(int *values, int count)
{
#pragma omp target exit data map(from : values [0:count])
}
