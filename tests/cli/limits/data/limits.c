/* The limits of inference in docs/limits.md, one function each: limits NAME.
 *
 * With DECLARED, each has the remedy that the page gives. Without it, the code is as a user would
 * first write it, for --acc=managed. spoil() overwrites the host's data once it has been copied,
 * since on sim a kernel can read the host's memory unnoticed. */
#include <openacc.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef DECLARED
#define REMEDY(text) _Pragma(#text)
#else
#define REMEDY(text)
#endif

enum { N = 4, SUM = 10 };

static void spoil(void *data, size_t size)
{
#ifndef MANAGED
    memset(data, 0, size);
#endif
}

static int *filled(int *values)
{
    for (int i = 0; i < N; i++)
        values[i] = i + 1;
    return values;
}

static int *numbers(void)
{
    return filled(malloc(N * sizeof(int)));
}

static int offset_pointer(void)
{
    struct shifted {
        int *v;
        REMEDY(rootball shape(v[8 : N]))
    } *s = malloc(sizeof *s);
    int sum = 0;
    volatile int offset = -8;
    s->v = numbers() + offset;
#pragma acc data copyin(s[0 : 1])
    {
        spoil(s->v + 8, N * sizeof(int));
#pragma acc parallel loop reduction(+ : sum)
        for (int i = 8; i < 8 + N; i++)
            sum += s->v[i];
    }
    return sum == SUM;
}

static int dangling_pointer(void)
{
    struct stale {
        int use_old, *old;
        REMEDY(rootball exclude(old))
    } *s = calloc(1, sizeof *s);
    int *new_owner = numbers(), seen = -1;
    s->old = new_owner; /* as after free and malloc */
#pragma acc data copyin(s[0 : 1])
    {
        *new_owner = 7;
#pragma acc parallel copyout(seen)
        seen = s->use_old ? *s->old : *new_owner;
    }
    return seen == 7;
}

static int named_null_table(void)
{
    int *values = numbers(), **picks = calloc(1, sizeof *picks);
#ifdef DECLARED
    struct {
        int **picks;
    } s = {picks};
#pragma acc parallel copyin(values[0 : N]) copy(s)
    s.picks[0] = values + 2;
#else
#pragma acc parallel copyin(values[0 : N]) copy(picks[0 : 1])
    picks[0] = values + 2;
#endif
    return picks[0] == values + 2;
}

struct elsewhere {
    int *values;
    REMEDY(rootball shape(values))
};
int sum_member(struct elsewhere *s);

int sum_values(const int *values)
{
    int sum = 0;
#pragma acc parallel loop default(present) reduction(+ : sum)
    for (int i = 0; i < N; i++)
        sum += values[i];
    return sum;
}

static int argument_from_plain_file(void)
{
    struct elsewhere *s = malloc(sizeof *s);
    int sum;
    s->values = numbers();
#pragma acc data copyin(s[0 : 1])
    {
        spoil(s->values, N * sizeof(int));
        sum = sum_member(s);
    }
    return sum == SUM;
}

#define TRY(name)                                                                                  \
    if (strcmp(argv[at], #name) == 0)                                                              \
    passed = name()

int main(int argc, char **argv)
{
    int failures = 0;
#ifdef MANAGED
    if (acc_get_num_devices(acc_device_nvidia) == 0) {
        puts("this needs an NVIDIA GPU");
        return 77;
    }
#endif
    for (int at = 1; at < argc; at++) {
        int passed = 0;
        TRY(offset_pointer);
        TRY(dangling_pointer);
        TRY(named_null_table);
        TRY(argument_from_plain_file);
        printf("%s %s\n", argv[at], passed ? "works" : "FAILS");
        failures += !passed;
    }
    return failures > 0;
}
