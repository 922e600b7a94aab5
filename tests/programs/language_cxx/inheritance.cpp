// Private and inherited members, two bases, references, static members, and a std::string and a
// std::map that no kernel uses and that the host changes meanwhile.
#include <cstdio>
#include <map>
#include <string>

namespace physics {
struct Constants { double *table; };

class Positions {
public:
    explicit Positions(int n) : x(new double[n]()) {}
    double where(int i) const { return x[i]; }
protected:
    double *x;
};

class Velocities {
public:
    explicit Velocities(int n) : v(new double[n]()) {}
    double &speed(int i);
private:
    double *__restrict v;
};

class Particles : public Positions, private Velocities {
public:
    static int made;
    static constexpr double dt = 0.5;
    std::string name = "gas";
    std::map<int, int> notes;

    Particles(int count, Constants &c, double &total) : Positions(count), Velocities(count), n(count), constants(c), sum(total) { made++; }

    void push()
    {
#pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            Velocities::speed(i) += constants.table[i % 2] * made;
            this->x[i] += dt * speed(i);
        }
#pragma acc serial
        sum = x[n - 1] + where(0);
    }
private:
    int n;
    Constants &constants;
    double &sum;
};
int Particles::made;
double &Velocities::speed(int i) { return v[i]; }
}

int main()
{
    double sum = 0;
    physics::Constants c{new double[2]{2, 4}};
    physics::Particles p(6, c, sum);
#pragma acc data copy(p)
    {
        p.push();
        p.name += " that has grown far beyond the small buffer";
        p.notes[1] = 2;
        p.push();
    }
    p.push();
    std::printf("%s %zu %g %g\n", p.name.c_str(), p.notes.size(), p.where(5), sum);
}
