#include "check.h"

struct bag { int n; int *v; };

static int bias = 1;
#pragma acc declare copyin(bias)

/* Doubles `values`, wherever they are. */
void plugin_double(int *values, int n)
{
    struct bag bag = {n, values};
    #pragma acc parallel loop copy(bag)
    for (int i = 0; i < bag.n; i++)
        bag.v[i] *= 1 + bias;
    CHECK(acc_get_device_type() != acc_device_host);
}
