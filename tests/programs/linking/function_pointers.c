// A pointer to a function means the same on the host and in a kernel, whichever of them took it.
#include <math.h>
#include <stdio.h>

typedef double operation(double);
struct step { const char *name; operation *run; };

#pragma acc routine seq
double halve(double x);

static double negate(double x) { return -x; }
static double square(double x) { return x * x; }
static double ask(double x) { return scanf("%lf", &x) == 1 ? x : 0; } // no kernel gets here
static const struct step steps[] = {{"negate", negate}, {"square", square}, {"root", sqrt}};

static double triple(double x) { return 3 * x; }
static operation *const named[] = {triple}; // only a kernel names this

static double add_one(double x) { return x + 1; } // only a kernel takes its address

static double apply(int step, double x) { return steps[step].run(x) + (steps[step].name[0] == 's'); }

int main(int argc, char **argv)
{
    (void)argv;
    operation *given[] = {negate, halve, cos, argc > 5 ? ask : square}, *chosen[4];
    double results[4];
#pragma acc parallel loop copyin(given) copyout(results, chosen)
    for (int i = 0; i < 4; i++) {
        results[i] = given[i](i == 2 ? 0 : 6) + apply(i % 3, 16) + (given[i] == halve ? 1000 : 0) + named[0](i);
        chosen[i] = i % 2 ? square : halve;
    }
    for (int i = 0; i < 4; i++)
        printf("%g %g %d\n", results[i], chosen[i](8), chosen[i] == square);
#pragma acc serial copy(chosen)
    chosen[0] = add_one;
    printf("%g\n", chosen[0](8));
}
