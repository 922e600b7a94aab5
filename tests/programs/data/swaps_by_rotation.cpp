// A ring of three time levels, turned by the library late in a long array, with no update.
#include <algorithm>
#include <cstdio>
#include <vector>

struct patch { double *level[3]; };

int main()
{
    std::vector<patch> patches(400);
    for (int i = 0; i < 1200; i++) patches[i / 3].level[i % 3] = new double[1]{1.0 * i};
    patch &late = patches[393];
    #pragma acc data copy(patches)
    for (int step = 0; step < 4; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < 400; i++) *patches[i].level[2] += *patches[i].level[0] - 3 * *patches[i].level[1];
        std::rotate(late.level, late.level + 1, late.level + 3);
    }
    printf("%g %g %g\n", *late.level[0], *late.level[1], *late.level[2]);
}
