/* No kernel names the owner's list of fields, but its updates mean them all the same. */
#include <cstdio>
#include <memory>
#include <vector>

struct Field {
    std::vector<double> values = std::vector<double>(4);
    Field()
    {
#pragma acc enter data copyin(this[0:1])
    }
    ~Field()
    {
#pragma acc exit data delete(this[0:1])
    }
    void raise()
    {
#pragma acc parallel loop present(this[0:1])
        for (int i = 0; i < 4; i++)
            values[i] += 1;
    }
};

struct Simulation {
    std::vector<std::unique_ptr<Field>> fields;
};

int main()
{
    Simulation simulation;
    for (int k = 0; k < 2; k++)
        simulation.fields.emplace_back(new Field);
#pragma acc data copy(simulation)
    for (int step = 0; step < 3; step++) {
        for (auto &field : simulation.fields)
            field->raise();
#pragma acc update self(simulation)
        for (auto &field : simulation.fields) {
            std::printf("%g\n", field->values[0]);
            field->values[0] *= 2;
        }
#pragma acc update device(simulation)
    }
}
