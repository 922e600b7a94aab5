#include "lattice.h"

double other_sum()
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 9; i++)
        sum += weight(i);
    return sum;
}
