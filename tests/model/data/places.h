/* Where the arrays of a generated program lie. The choice is made at run time, from a seed, so one
 * build tries many layouts. places.c has no directive. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { POOL_SIZE = 1 << 16 };

/* `frame` has POOL_SIZE bytes of the scenario's own stack. */
void start_places(void *frame);
int pick(int count);

/* A heap block; the next slice of a pool, on the heap, a stack, a mapping or in a global; or the
 * start or the end of one of several variables that touch. */
void *place(size_t size);
/* The same, but never in a pool. */
void *place_unshared(size_t size);
/* A block for realloc, with spare room that was never set. */
void *place_alone(size_t size);

#define FILL(element, n) for (int i = 0; i < (n); i++) (element) = pick(100)
#define SWAP(a, b) do { __typeof__(a) old = a; a = b; b = old; } while (0)
#define SHOW(name, element, n)                                                                     \
    do {                                                                                           \
        unsigned long sum = 0;                                                                     \
        for (int i = 0; i < (n); i++) sum = sum * 31 + (unsigned long)(long)(element);             \
        printf("%s %lx\n", name, sum);                                                             \
    } while (0)

extern void (*const scenarios[])(void);
