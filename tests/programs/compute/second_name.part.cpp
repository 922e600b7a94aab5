#include <cstdio>

struct Clock { double step, time; };
double advance(Clock *clock, double &time);

int main()
{
    Clock clock = {1, 0}, other = {};
    const double seen = advance(&clock, other.time);
    std::fprintf(stderr, "apart %g %g\n", seen, other.time);
    advance(&clock, clock.time);
}
