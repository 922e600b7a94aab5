#include <rootball.h>

int main(void)
{
    int values[1] = {7};
    rootball_device *device = rootball_open("sim");
    int *on_device = rootball_copyin(device, values, 1, rootball_plain);
    if (!on_device || on_device == values)
        return 1;
    *on_device *= 6;
    return rootball_copyout(device, values) != ROOTBALL_OK || values[0] != 42;
}
