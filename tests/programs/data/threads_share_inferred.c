// Threads use data that is on the device only for another thread's sake, which lets go of it at
// any moment. Each job counts its wrong results.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 60, N = 256, THREADS = 4 };

struct view { const int *input; int *output; };

static int *shared;
static int factors[N];
static atomic_int wrong;

// A launch calls this when its data has entered, and so gives other threads their chance.
static int after_a_pause(void)
{
    usleep((useconds_t)(rand() % 100));
    return 2;
}

static void verify(const int *output)
{
    for (int i = 0; i < N; i++)
        if (output[i] != i + 1) { wrong++; return; }
}

static void bare_pointer(int *output)
{
    const int *input = shared;
    #pragma acc parallel loop num_gangs(after_a_pause()) copy(output[0:N])
    for (int i = 0; i < N; i++) output[i] += input[i];
}

static void bare_pointer_queued(int *output)
{
    const int *input = shared;
    const int queue = (int)((size_t)output >> 4 & 0xff);
    #pragma acc parallel loop num_gangs(after_a_pause()) copy(output[0:N]) async(queue)
    for (int i = 0; i < N; i++) output[i] += input[i];
    #pragma acc wait(queue)
}

static void struct_by_clause(int *output)
{
    struct view v = {shared, output};
    #pragma acc parallel loop num_gangs(after_a_pause()) copy(v)
    for (int i = 0; i < N; i++) v.output[i] += v.input[i];
}

static void struct_entered(int *output)
{
    struct view v = {shared, output};
    #pragma acc enter data copyin(v)
    #pragma acc parallel loop num_gangs(after_a_pause()) present(v)
    for (int i = 0; i < N; i++) v.output[i] += v.input[i];
    #pragma acc exit data copyout(v)
}

static void struct_repointed(int *output)
{
    struct view v = {shared, output};
    #pragma acc data copy(v)
    {
        #pragma acc parallel loop num_gangs(after_a_pause())
        for (int i = 0; i < N; i++) v.output[i] += v.input[i];
        v.input = factors;
        #pragma acc update self(v.output[0:N])
        #pragma acc update device(v)
    }
}

// This relies on all of another thread's structure, which must still count as gone when it leaves.
static void struct_with_no_clause(int *output)
{
    const struct { const int *numbers; } table = {shared};
    #pragma acc parallel loop num_gangs(after_a_pause()) copy(output[0:N])
    for (int i = 0; i < N; i++) output[i] += table.numbers[i];
}

#pragma acc routine seq
static int factor(int i) { return factors[i]; }

static void global_in_routine(int *output)
{
    #pragma acc parallel loop num_gangs(after_a_pause()) copy(output[0:N])
    for (int i = 0; i < N; i++) output[i] += factor(i);
}

// The section moves on the device when another thread brings the rest of its allocation.
static void named_section(int *output)
{
    const int *input = shared;
    #pragma acc parallel loop num_gangs(after_a_pause()) copyin(input[0:N]) copy(output[0:N])
    for (int i = 0; i < N; i++) output[i] += input[i];
}

static void *repeat(void *job)
{
    int *output = malloc(N * sizeof *output);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < N; i++) output[i] = 0;
        (*(void (**)(int *))job)(output);
        verify(output);
        after_a_pause();
    }
    free(output);
    return NULL;
}

static void together(const char *name, void (*one)(int *), void (*other)(int *))
{
    pthread_t threads[THREADS];
    void (*jobs[2])(int *) = {one, other};
    wrong = 0;
    for (int t = 0; t < THREADS; t++) pthread_create(&threads[t], NULL, repeat, &jobs[t % 2]);
    for (int t = 0; t < THREADS; t++) pthread_join(threads[t], NULL);
    printf("%s: %d wrong\n", name, wrong);
}

#define TOGETHER(one, other) together(#one " and " #other, one, other)

int main(void)
{
    shared = malloc(4 * N * sizeof *shared);
    for (int i = 0; i < 4 * N; i++) factors[i % N] = i % N + 1, shared[i] = i + 1;
    TOGETHER(bare_pointer, bare_pointer);
    TOGETHER(bare_pointer, struct_by_clause);
    TOGETHER(bare_pointer, struct_entered);
    TOGETHER(bare_pointer, struct_repointed);
    TOGETHER(bare_pointer_queued, struct_entered);
    TOGETHER(struct_by_clause, struct_entered);
    TOGETHER(struct_with_no_clause, struct_by_clause);
    TOGETHER(global_in_routine, global_in_routine);
    TOGETHER(named_section, struct_by_clause);
    TOGETHER(named_section, bare_pointer);
    return 0;
}
