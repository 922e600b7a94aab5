// The host steps a member through one allocation, and updates its struct each time.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8, FRAMES = 4 };
struct field {
    double *u;
};
struct cursor {
    struct field *current;
    double dt;
};

static double *zeros(int n) { return calloc((size_t)n, sizeof(double)); }

static void ring(void)
{
    double *frames = zeros(FRAMES * N);
    struct field slot = {frames};
#pragma acc data copy(slot)
    for (int t = 0; t < FRAMES + 2; t++) {
        slot.u = frames + t % FRAMES * N;
        for (int i = 0; i < N; i++)
            slot.u[i] = t + 1;
#pragma acc update device(slot)
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            slot.u[i] *= 10;
    }
    for (int k = 0; k < FRAMES; k++)
        printf("%g ", frames[k * N]);
}

static void over_structs(void)
{
    struct field *fields = malloc(FRAMES * sizeof *fields);
    for (int k = 0; k < FRAMES; k++)
        fields[k].u = zeros(N);
    struct cursor cursor = {fields, 0};
#pragma acc data copy(cursor)
    for (int k = 0; k < FRAMES; k++) {
        cursor = (struct cursor){fields + k, k + 1};
#pragma acc update device(cursor)
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            cursor.current->u[i] += cursor.dt;
    }
    for (int k = 0; k < FRAMES; k++)
        printf("%g ", fields[k].u[0]);
}

int main(void)
{
    ring();
    over_structs();
    printf("\n");
}
