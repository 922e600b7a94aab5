// A class hides its data behind a pointer to a private class, which only another file defines.
#include "hidden_class.h"
#include <cstdio>

int main()
{
    physics::Model model;
    double sum = 0;
#pragma acc parallel loop copyin(model) reduction(+:sum)
    for (int i = 0; i < 4; i++)
        sum += model.at(i);
    std::printf("%g\n", sum);
}
