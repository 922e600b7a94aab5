// Classes that the end of a file cannot name, behind pointers to their bases: local ones, private
// ones, and instances for a lambda. Then casts that are no downcasts, and one in another file.
#include "unnamed_classes.h"

#include <cstddef>
#include <cstdio>
#include <memory>
#include <vector>

struct Term {
    virtual ~Term() {}
    virtual double at(int i) const = 0;
};

template <class F> struct Wrapped : Term {
    F f;
    explicit Wrapped(F f) : f(f) {}
    double at(int i) const override { return f(i); }
};

template <class F> std::unique_ptr<Term> wrap(F f) { return std::unique_ptr<Term>(new Wrapped<F>(f)); }

static void virtual_calls()
{
    struct Table : Term {
        std::vector<double> values{1, 2, 3};
        double at(int i) const override { return values[i]; }
    };
    std::vector<double> weights{10, 20, 30};
    std::vector<std::unique_ptr<Term>> terms;
    terms.emplace_back(new Table);
    terms.push_back(wrap([weights](int i) { return weights[i]; }));
    Law *law = make_law();
    double sum = 0;
#pragma acc parallel loop copyin(terms) reduction(+:sum)
    for (int i = 0; i < 2; i++) sum += terms[i]->at(i + 1) + law->at(i);
    std::printf("%g\n", sum);
}

class Owner {
    struct Secret : Tagged { double *values = new double[2]{1, 2}; };
    std::vector<Tagged *> all{new Secret};
public:
    double get() const { return static_cast<Secret *>(all[0])->values[1]; }
};

struct Link { Link *next; };
struct Job { double *cost; Link link; };

static void casts()
{
    struct Local : Tagged { double *values = new double[2]{3, 4}; };
    struct Parts { Tagged *local, *elsewhere; Link *link; void *rows, *vector; };
    std::vector<double> vector{9, 10};
    Parts parts = {new Local, make_hidden(), &(new Job{new double[2]{5, 6}, {}})->link,
                   new double *[1]{new double[2]{7, 8}}, &vector};
    Tagged *alone = make_hidden();
    Owner owner;
    double got[7];
#pragma acc serial copyout(got)
    {
        got[0] = owner.get();
        got[1] = static_cast<Local *>(parts.local)->values[1];
        got[2] = reinterpret_cast<Job *>((char *)parts.link - offsetof(Job, link))->cost[1];
        got[3] = static_cast<double **>(parts.rows)[0][1];
        got[4] = (*static_cast<std::vector<double> *>(parts.vector))[1];
        got[5] = read_hidden(parts.elsewhere);
        got[6] = read_hidden(alone);
    }
    for (double each : got) std::printf("%g\n", each);
}

int main()
{
    virtual_calls();
    casts();
}
