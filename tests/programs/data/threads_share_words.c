// The kernels of several threads store to alternate bytes of inferred data, and all come back.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 1 << 16, THREADS = 4 };

struct text { char *bytes; };

static struct text *text;
static pthread_barrier_t start;

static void *fill(void *argument)
{
    const int own = (int)(size_t)argument;
    struct text *t = text;
    pthread_barrier_wait(&start);
    #pragma acc parallel loop present(t[0:1])
    for (int i = 0; i < N; i++)
        t->bytes[i * THREADS + own] = (char)(own + 1);
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    text = malloc(sizeof *text);
    text->bytes = calloc(N, THREADS);
    #pragma acc data copy(text[0:1])
    {
        for (size_t i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, fill, (void *)i);
        for (size_t i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    int wrong = 0;
    for (int i = 0; i < N * THREADS; i++)
        wrong += text->bytes[i] != i % THREADS + 1;
    printf("%d wrong\n", wrong);
    free(text->bytes);
    free(text);
}
