#include "lattice.h"

#include <cstdio>

int main()
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 9; i++)
        sum += weight(i);
    std::printf("%g %g\n", sum, other_sum());
}
