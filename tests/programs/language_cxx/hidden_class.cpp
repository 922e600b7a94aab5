// A class hides its data behind a pointer to a private class, which only another file defines.
// So it is with a template.
#include "hidden_class.h"
#include <cstdio>

int main()
{
    physics::Model model;
    physics::Table<float> *table = physics::make_table();
    double sum = 0;
#pragma acc parallel loop copyin(model) reduction(+:sum)
    for (int i = 0; i < 4; i++)
        sum += model.at(i) + look_up(table, i);
    std::printf("%g\n", sum);
}
