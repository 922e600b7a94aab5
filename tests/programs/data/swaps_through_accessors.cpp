/* Only the last patches, which no sample meets, are swapped; and never by their members' names. */
#include <cstdio>
#include <vector>

class Patch {
    std::vector<double> u = std::vector<double>(10, 1), next = u;

public:
    std::vector<double> &old_data() { return u; }
    std::vector<double> &new_data() { return next; }
};

int main()
{
    std::vector<Patch> patches(200);
#pragma acc data copy(patches)
    for (int step = 0; step < 3; step++) {
#pragma acc parallel loop present(patches)
        for (int k = 150; k < 200; k++)
            for (int i = 0; i < 10; i++)
                patches[k].new_data()[i] = patches[k].old_data()[i] + 1;
        for (int k = 150; k < 200; k++)
            patches[k].old_data().swap(patches[k].new_data());
    }
    std::printf("%g\n", patches[160].old_data()[3]);
}
