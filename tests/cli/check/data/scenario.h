// SCENARIO(name) heads a function that runs when its name is the program's argument.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct { const char *name; void (*run)(int); } scenarios[64];
static int scenario_count;

#define SCENARIO(label) \
    static void label(int n); \
    __attribute__((constructor)) static void add_##label(void) \
    { scenarios[scenario_count].name = #label; scenarios[scenario_count++].run = label; } \
    static void label(int n)

static inline void use(double value) { printf("%g\n", value); }

static inline void expect(int holds) { if (!holds) fputs("a wrong result\n", stderr), exit(1); }

static inline double *ramp(int n)
{
    double *values = (double *)malloc(n * sizeof *values);
    for (int i = 0; i < n; i++)
        values[i] = i + 1;
    return values;
}

int main(int argc, char **argv)
{
    for (int i = 0; i < scenario_count; i++)
        if (!strcmp(scenarios[i].name, argv[argc - 1]))
            return scenarios[i].run(8 * argc), 0; // n is 16, which the compiler cannot know
    return 2;
}
