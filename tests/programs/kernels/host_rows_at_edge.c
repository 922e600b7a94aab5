// sim must stop at a host address that only some iterations use, and only if one of them runs,
// though the guard has left the loop.
// modes: sim
#include <stdlib.h>

struct image {
    int **rows;
#pragma rootball exclude(rows)
};

int main(void)
{
    int pixels[8] = {0}, *row = pixels, sums[4];
    struct image image = {malloc(sizeof row)};
    image.rows[0] = row;
    volatile int none = 0, some = 8;
    int width = none, radius = some / 4;
    #pragma acc parallel loop copyin(image) copyout(sums)
    for (int x = 0; x < 4; x++) {
        int sum = 0;
        #pragma acc loop seq
        for (int dx = -radius; dx <= radius; dx++)
            if (x + dx >= 0 && x + dx < width)
                sum += image.rows[0][x + dx];
        sums[x] = sum;
    }
    width = some;
    #pragma acc parallel loop copyin(image) copyout(sums)
    for (int x = 0; x < 4; x++) {
        int sum = 0;
        #pragma acc loop seq
        for (int dx = -radius; dx <= radius; dx++)
            if (x + dx >= 0 && x + dx < width)
                sum += image.rows[0][x + dx];
        sums[x] = sum;
    }
    return sums[0];
}
