// Virtual calls on objects that the host made: what the object's real class holds comes along, be
// that a template, a private class, or one whose base is its second.
#include <cstdio>
#include <memory>
#include <vector>

struct Source {
    virtual ~Source() {}
    virtual double at(int i) const = 0;
    double total(int n) const
    {
        double sum = 0;
#pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < n; i++)
            sum += at(i);
        return sum;
    }
};

struct Table : Source {
    std::vector<double> values{1, 2, 3};
    double at(int i) const override { return values[i]; }
};

template <int N> struct Powers : Source {
    double *powers = new double[3]{1, N, N * N};
    double at(int i) const override { return powers[i]; }
};

struct Named {
    virtual ~Named() {}
    long padding[4] = {};
};

class Maker {
    struct Scaled : Named, Source {
        std::unique_ptr<Source> inner{new Table};
        double by = 10;
        double at(int i) const override { return by * inner->at(i); }
    };

public:
    static Source *make() { return new Scaled; }
};

static double through_reference(const Source &source)
{
    double value;
#pragma acc serial copyout(value)
    value = source.at(2);
    return value;
}

static double through_clause(Source *source)
{
    double value;
#pragma acc data copyin(source[0:1])
#pragma acc serial present(source) copyout(value)
    value = source->at(1);
    return value;
}

struct View { const Source &source; };

static double through_member(View view)
{
    double value;
#pragma acc serial copyout(value)
    value = view.source.at(2);
    return value;
}

// No host code makes one.
struct Constant : Source {
    double at(int) const override { return 7; }
};

int main()
{
    std::vector<std::unique_ptr<Source>> sources;
    sources.emplace_back(new Table);
    sources.push_back(std::make_unique<Powers<3>>());
    sources.emplace_back(Maker::make());
    double sum = 0;
#pragma acc parallel loop copyin(sources) reduction(+:sum)
    for (int i = 0; i < 9; i++)
        sum += sources[i / 3]->at(i % 3);
    std::printf("%g\n", sum);
    for (auto &source : sources)
        std::printf("%g %g %g\n", source->total(3), through_reference(*source), through_clause(source.get()));
    Powers<2> local;
    std::printf("%g %g %g\n", through_reference(local), through_clause(&local), through_member(View{local}));
    std::vector<Powers<4>> array(3);
    alignas(Constant) char room[sizeof(Constant)];
#pragma acc serial copy(room) copyout(sum)
    sum = array[2].at(2), new (room) Constant;
    std::printf("%g %g\n", sum, reinterpret_cast<Source *>(room)->at(0));
    std::vector<Source *> first{&array[0]};
#pragma acc serial copyout(sum)
    sum = first[0]->at(1) + array[2].at(2);
    std::printf("%g\n", sum);
}
