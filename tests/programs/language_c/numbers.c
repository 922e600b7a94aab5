/* Words that are pointers or numbers. Every number here equals a live address. */
#include "numbers.h"

#include <stdio.h>
#include <stdlib.h>

struct slot {
    int is_pointer;
    union { double *values; uintptr_t id; unsigned halves[2]; struct { int low, high; } parts; } as;
};
struct tagged { uintptr_t word; };

static double *two(double a, double b)
{
    double *p = (double *)malloc(2 * sizeof *p);
    p[0] = a, p[1] = b;
    return p;
}

static struct leaf *new_leaf(double a, double b)
{
    struct leaf *leaf = (struct leaf *)malloc(sizeof *leaf);
    leaf->values = two(a, b);
    return leaf;
}

static void unions(void)
{
    struct slot slots[5] = {{1, {two(1, 2)}}};
    uintptr_t id = (uintptr_t)slots[0].as.values;
    slots[1].as.id = slots[2].as.id = slots[3].as.id = id;
    int right[4];
#pragma acc serial copy(slots) copyout(right)
    {
        struct slot copy = slots[1];
        right[0] = slots[0].as.values[1] == 2;
        right[1] = slots[1].as.id == id && copy.as.id == id;
        right[2] = slots[1].as.halves[1] == id >> 32 && slots[1].as.parts.low == (int)id;
        slots[2].as.id += 1000000;
        slots[3].as.parts.low = 7;
        right[3] = slots[3].as.id == (id >> 32 << 32 | 7);
        slots[4].as.values = slots[0].as.values + 1;
    }
    printf("%d %d %d %d %d %d %d\n", right[0], right[1], right[2], right[3], slots[1].as.id == id,
           slots[2].as.id == id + 1000000, slots[4].as.values == slots[0].as.values + 1);
}

static void integers(void)
{
    struct tagged tagged[2] = {{(uintptr_t)new_leaf(3, 4) | 1}, {(uintptr_t)two(0, 0)}};
    struct handle handle = {(uintptr_t)new_leaf(5, 6)};
    double *named = two(7, 8), got[5];
    uintptr_t id = tagged[1].word, address = (uintptr_t)named;
#pragma acc serial copyin(named[0:2]) copyout(got)
    {
        uintptr_t word = tagged[0].word;
        got[0] = tagged[0].word & 1 ? ((struct leaf *)(tagged[0].word & ~1ul))->values[0] : 0;
        got[1] = ((struct leaf *)(word - 1))->values[1];
        got[2] = tagged[1].word == id;
        got[3] = read_handle(&handle);
        got[4] = ((double *)address)[1];
    }
    printf("%g %g %g %g %g\n", got[0], got[1], got[2], got[3], got[4]);
}

struct base { int kind; };
struct with_pointer { struct base base; double *values; };
struct with_id { struct base base; uintptr_t id; };

static void casts(void)
{
    struct with_pointer a = {{0}, two(1, 2)};
    struct with_id b = {{1}, (uintptr_t)a.values};
    struct base *both[2] = {&a.base, &b.base};
    uintptr_t id = b.id;
    double got;
#pragma acc serial copyout(got)
    got = ((struct with_pointer *)both[0])->values[1] + (((struct with_id *)both[1])->id == id);
    printf("%g\n", got);
}

int main(void)
{
    unions();
    integers();
    casts();
    return 0;
}
