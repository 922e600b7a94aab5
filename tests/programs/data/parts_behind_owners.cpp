// Parts that no kernel reaches through their owner: behind smart pointers, made late, or in an optional.
#include <cstdio>
#include <memory>
#include <optional>
#include <vector>

struct part {
    std::vector<double> values = std::vector<double>(8, 2);
    double rate = 1;
    void step()
    {
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            values[i] += rate;
    }
};
struct entering_part : part {
    entering_part()
    {
#pragma acc enter data copyin(this[0:1])
    }
    ~entering_part()
    {
#pragma acc exit data delete(this[0:1])
    }
};
struct model {
    virtual ~model() = default;
    virtual double step() = 0;
};
struct heat : model {
    std::vector<double> t = std::vector<double>(8, 3);
    heat()
    {
#pragma acc enter data copyin(t)
    }
    ~heat()
    {
#pragma acc exit data delete(t)
    }
    double step() override
    {
        const double before = t[0];
        auto &own = t;
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            own[i] += 1;
        return before;
    }
};
struct simulation {
    std::unique_ptr<entering_part> early{new entering_part}, late;
    std::optional<part> held = part();
    std::vector<std::unique_ptr<model>> models;
    std::vector<double> x = std::vector<double>(8);
};

int main()
{
    simulation s;
    s.models.emplace_back(new heat);
#pragma acc data copy(s)
    for (int step = 0; step < 7; step++) {
        if (step == 4)
            s.late.reset(new entering_part);
        s.early->rate = step + 2;
#pragma acc update device(s)
        s.early->step();
        s.held->step();
        if (s.late)
            s.late->step();
        const double heat_before = s.models[0]->step();
#pragma acc parallel loop
        for (int i = 0; i < 8; i++)
            s.x[i] += 1;
#pragma acc update self(s)
        std::printf("%g %g %g %g\n", s.early->values[0], s.held->values[0],
                    s.late ? s.late->values[0] : 0, heat_before);
    }
}
