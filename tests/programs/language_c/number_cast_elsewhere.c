/* Only another file casts the member to a pointer. This one still reads the host's number. */
#include "numbers.h"

#include <stdio.h>

int main(void)
{
    double values[2] = {5, 6}, got[2];
    struct leaf leaf = {values};
    struct handle handle = {(uintptr_t)&leaf};
    uintptr_t id = handle.leaf;
#pragma acc serial copyout(got)
    {
        got[0] = read_handle(&handle);
        got[1] = handle.leaf == id;
    }
    printf("%g %g\n", got[0], got[1]);
}
