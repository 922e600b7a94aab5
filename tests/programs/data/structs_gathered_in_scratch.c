/* Kernels copy structs, pointers and all, into an array that a clause only created. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 8, STEPS = 3 };
typedef struct { double x, *history; } particle;
typedef struct { particle *particles; } swarm;
typedef struct { int step; double *u; } field;
typedef struct { field *current; } solver;

static particle *make_particles(void)
{
    particle *all = malloc(N * sizeof *all);
    for (int i = 0; i < N; i++)
        all[i] = (particle){i, calloc(STEPS, sizeof(double))};
    return all;
}

static void print(const particle *all)
{
    for (int i = 0; i < N; i++)
        printf("%g: %g %g %g\n", all[i].x, all[i].history[0], all[i].history[1], all[i].history[2]);
}

static void swapped_with_scratch(void)
{
    swarm s = {make_particles()};
    particle *sorted = calloc(N, sizeof *sorted);
    #pragma acc data copy(s) create(sorted[0:N])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            sorted[i] = s.particles[(i + 3) % N];
            sorted[i].x += i;
            sorted[i].history[step] = i + 1;
        }
        particle *old = s.particles;
        s.particles = sorted;
        sorted = old;
    }
    print(s.particles);
}

static void old_array_deleted(void)
{
    particle *all = make_particles();
    #pragma acc enter data copyin(all[0:N])
    for (int step = 0; step < STEPS; step++) {
        particle *sorted = calloc(N, sizeof *sorted);
        #pragma acc enter data create(sorted[0:N])
        #pragma acc parallel loop
        for (int i = 0; i < N; i++) {
            sorted[i] = all[(i + 3) % N];
            sorted[i].history[step] = i + 1;
        }
        #pragma acc exit data delete(all[0:N])
        free(all);
        all = sorted;
    }
    #pragma acc exit data copyout(all[0:N])
    print(all);
}

/* The step is the host's alone. */
static void single_struct_as_scratch(void)
{
    field first = {0, calloc(N, sizeof(double))};
    field *next = calloc(1, sizeof *next);
    next->u = calloc(N, sizeof(double));
    solver s = {&first};
    #pragma acc enter data copyin(s) create(next[0:1])
    for (int step = 0; step < STEPS; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < N; i++)
            next->u[i] = s.current->u[N - 1 - i] + i;
        next->step = step + 1;
        field *old = s.current;
        s.current = next;
        next = old;
    }
    #pragma acc exit data copyout(s) delete(next[0:1])
    printf("step %d: %g\n", s.current->step, s.current->u[2]);
}

int main(void)
{
    swapped_with_scratch();
    old_array_deleted();
    single_struct_as_scratch();
}
