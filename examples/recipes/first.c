/* One shape and two calls. */
#include "recipe.h"

#include <rootball.h>

struct cell {
    int n;
    double *flux;
};

static ROOTBALL_SHAPE(cell_shape, struct cell, c)
{
    ROOTBALL_ARRAY(c->flux, c->n);
}

int main(void)
{
    double first[] = {1, 2, 3}, second[] = {4, 5};
    struct cell cells[] = {{3, first}, {2, second}};

    rootball_device *device = rootball_open("openacc");
    EXPECT(rootball_copyin(device, cells, 2, cell_shape));
    /* clang-format off */
#pragma acc parallel loop present(cells[0:2])
    /* clang-format on */
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < cells[i].n; j++)
            cells[i].flux[j] *= 10;
    EXPECT(second[1] == 5);
    EXPECT(rootball_copyout(device, cells) == ROOTBALL_OK);
    EXPECT(second[1] == 50);
    return 0;
}
