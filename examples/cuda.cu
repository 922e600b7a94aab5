/* A hash table with chained buckets goes to the GPU in one call, where a kernel relinks it.
 *     nvcc cuda.cu -lrootball */
#include <rootball.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct entry {
    char *word;
    int hits;
    entry *next;
};

struct table {
    int nbuckets;
    entry **buckets;
};

static ROOTBALL_SHAPE(entry_shape, entry, e)
{
    ROOTBALL_STRING(e->word);
    ROOTBALL_OBJECT(e->next, entry_shape);
}

static ROOTBALL_SHAPE(table_shape, table, t)
{
    ROOTBALL_ARRAY(t->buckets, t->nbuckets);
    for (int i = 0; i < t->nbuckets; i++)
        ROOTBALL_OBJECT(t->buckets[i], entry_shape);
}

/* Each thread counts the sevens in the words of one bucket, and reverses its chain. */
__global__ void count_sevens(table *t)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= t->nbuckets)
        return;
    entry *reversed = NULL;
    for (entry *e = t->buckets[i], *next; e; reversed = e, e = next) {
        for (const char *c = e->word; *c; c++)
            e->hits += *c == '7';
        next = e->next;
        e->next = reversed;
    }
    t->buckets[i] = reversed;
}

int main()
{
    enum { WORDS = 100000, BUCKETS = 4099, THREADS = 128 };
    table words = {BUCKETS, (entry **)calloc(BUCKETS, sizeof(entry *))};
    for (int i = 0; i < WORDS; i++) {
        char word[16];
        snprintf(word, sizeof word, "%d", i);
        words.buckets[i % BUCKETS] = new entry{strdup(word), 0, words.buckets[i % BUCKETS]};
    }

    rootball_device *gpu = rootball_open("cuda");
    if (!gpu)
        return 77;
    table *on_gpu = rootball_copyin(gpu, &words, 1, table_shape);
    if (!on_gpu)
        return 1;
    count_sevens<<<(BUCKETS + THREADS - 1) / THREADS, THREADS>>>(on_gpu);
    if (cudaGetLastError() != cudaSuccess || rootball_copyout(gpu, &words) != ROOTBALL_OK)
        return 1;

    /* The chains came back in their new order, with host pointers. */
    int sevens = 0, in_order = 0;
    for (int i = 0; i < BUCKETS; i++)
        for (int expected = i; entry *e = words.buckets[i]; expected += BUCKETS) {
            sevens += e->hits;
            in_order += atoi(e->word) == expected;
            words.buckets[i] = e->next;
            free(e->word);
            delete e;
        }
    free(words.buckets);
    printf("%d sevens in %d words, on %s\n", sevens, in_order, rootball_device_description(gpu));
    return sevens == WORDS / 2 && in_order == WORDS ? 0 : 1;
}
