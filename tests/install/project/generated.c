#include "types.h"

#include "shapes.h"

int main(void)
{
    double values[3] = {0};
    struct series series = {3, values};
    rootball_device *device = rootball_open("sim");
    return !rootball_copyin(device, &series, 1, series_shape) ||
           !rootball_is_present(device, values, sizeof values);
}
