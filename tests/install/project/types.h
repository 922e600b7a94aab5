#pragma once

struct series {
    int count;
    double *values;
#pragma acc shape(values [0:count])
};
