/* Built by plain GCC, with OpenACC or without. */
#include "check.h"

#include <dlfcn.h>

void plugin_double(int *values, int n);

int main(int argc, char **argv)
{
    int *early = counting(4, 1);
    #pragma acc data copy(early[0:4])
    for (int round = 0; round < 2; round++) {
#ifdef LINKED
        void (*twice)(int *, int) = plugin_double;
#else
        void *library = dlopen(argv[1], RTLD_NOW);
        void (*twice)(int *, int) = (void (*)(int *, int))dlsym(library, "plugin_double");
#endif
        int *late = counting(5, 1);
        twice(late, 5);
        CHECK(late[4] == 10);
        free(late);
#ifdef _OPENACC
        twice(early, 4);
        CHECK(early[3] == 4);
#endif
#ifndef LINKED
        dlclose(library);
#endif
    }
#ifdef _OPENACC
    CHECK(early[3] == 16);
#endif
    puts("ok");
}
