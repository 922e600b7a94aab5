#include "places.h"

#include <sys/mman.h>

enum { HEAP, OWN_FRAME, CALLERS_FRAME, GLOBAL, MAPPING, VARIABLES, POOLS };

static _Alignas(16) char global_pool[POOL_SIZE];
static long v0[96], v1[96], v2[96], v3[96], v4[96], v5[96], v6[96], v7[96];
static long *const variables[] = {v0, v1, v2, v3, v4, v5, v6, v7};
static int variables_used;
static char *next[POOLS];
static unsigned seed;
static int favourite, pooled_in_four;

int pick(int count)
{
    return rand_r(&seed) % count;
}

/* Leaves the heap as a long run would: full of old addresses and numbers. */
static void litter(void)
{
    void **blocks[40];
    for (int i = 0; i < 40; i++) {
        const int count = 1 + pick(i % 4 ? 20 : 2000), of_numbers = pick(2);
        blocks[i] = malloc(count * sizeof(void *));
        for (int k = 0; k < count; k++)
            ((void *volatile *)blocks[i])[k] = of_numbers ? (void *)0x4141414141414141 : blocks[i / 2];
    }
    for (int i = 0; i < 40; i++)
        if (pick(4))
            free(blocks[i]);
}

/* An element's worth stays free at the start of each, for the arrays that count from 1. */
void start_places(void *frame)
{
    litter();
    next[HEAP] = malloc(POOL_SIZE);
    next[OWN_FRAME] = (char *)frame + 8;
    next[GLOBAL] = global_pool + 8;
    next[MAPPING] =
        (char *)mmap(NULL, POOL_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + 8;
    favourite = pick(POOLS);
    pooled_in_four = pick(5);
}

static void *place_in_variable(size_t size)
{
    if (variables_used == 8)
        return malloc(size);
    return (char *)variables[variables_used++] + pick(2) * (sizeof v0 - size) / 8 * 8;
}

void *place_unshared(size_t size)
{
    return pick(2) ? place_in_variable(size) : malloc(size);
}

void *place(size_t size)
{
    if (pick(4) >= pooled_in_four)
        return malloc(size);
    const int kind = pick(4) ? favourite : pick(POOLS);
    if (kind == VARIABLES)
        return place_in_variable(size);
    char **pool = &next[kind];
    char *slice = *pool;
    *pool += (size + 7) / 8 * 8;
    return slice;
}

void *place_alone(size_t size)
{
    return malloc(size * (1 + pick(2) * pick(40)));
}

/* program SCENARIO SEED */
int main(int argc, char **argv)
{
    _Alignas(16) char pool[POOL_SIZE];
    if (argc != 3)
        return 2;
    seed = (unsigned)atoi(argv[2]);
    next[CALLERS_FRAME] = pool + 8;
#ifdef __SANITIZE_ADDRESS__ /* which lets nobody read between a frame's variables */
    next[CALLERS_FRAME] = (char *)malloc(POOL_SIZE) + 8;
#endif
    scenarios[atoi(argv[1])]();
    return 0;
}
