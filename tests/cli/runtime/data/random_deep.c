/* random_deep SEED: grows, relinks, frees, names and updates a deep structure at random, and prints
 * what its kernels see. It must print the same on a device as when built without OpenACC. */
#include <stdio.h>
#include <stdlib.h>

struct node { int n, nrows; long *v, **rows; struct node *next, *peer; };

static unsigned state;

static int below(int bound)
{
    state = state * 1103515245 + 12345;
    return (state >> 8) % bound;
}

static long *numbers(int n)
{
    long *v = malloc(n * sizeof *v);
    for (int i = 0; i < n; i++)
        v[i] = below(100);
    return v;
}

static long stir(struct node *z, int count)
{
    long sum = 0;
    #pragma acc parallel loop present(z[0:count]) reduction(+:sum)
    for (int i = 0; i < count; i++) {
        for (int j = 0; j < z[i].n; j += 3)
            sum += z[i].v[j] = (z[i].v[j] * 3 + z[i].peer->n) % 1000;
        for (int r = 0; r < z[i].nrows; r++)
            sum += z[i].rows[r][r]++;
        for (struct node *link = z[i].next; link; link = link->next)
            sum += link->v[0]++;
    }
    return sum;
}

static void change(struct node *z, int count)
{
    int k = below(count), other = below(count), n = z[k].n;
    long *v = z[k].v, sum = 0;
    struct node *link;
    switch (below(8)) {
    case 0:
        #pragma acc update self(z[0:count])
        for (int i = k % 7; i < count; i += 7) {
            n = 1 + below(60);
            z[i].v = realloc(z[i].v, n * sizeof *v);
            for (; z[i].n < n; z[i].n++)
                z[i].v[z[i].n] = n;
            z[i].n = n;
        }
        #pragma acc update device(z[0:count])
        break;
    case 1:
        #pragma acc update self(z[0:count])
        link = malloc(sizeof *link);
        *link = (struct node){.n = 2, .v = numbers(2), .next = z[k].next};
        z[k].next = link;
        #pragma acc update device(z[k:1])
        break;
    case 2:
        #pragma acc update self(z[k].v[0:n])
        v[0] += 5;
        #pragma acc update device(z[k].v[0:1])
        break;
    case 3:
        #pragma acc parallel loop copy(v[0:n])
        for (int j = 0; j < n; j++)
            v[j] += 2;
        break;
    case 4:
        #pragma acc serial present(z[0:count])
        {
            struct node moved = z[k];
            z[k] = z[other];
            z[other] = moved;
        }
        #pragma acc update self(z[0:count])
        break;
    case 5:
        #pragma acc update self(z[k:1])
        if ((link = z[k].next)) {
            z[k].next = link->next;
            free(link->v);
            free(link);
        }
        free(v);
        z[k].v = numbers(n);
        #pragma acc update device(z[k:1])
        break;
    case 6:
        #pragma acc exit data copyout(z[0:count])
        v[0]++;
        #pragma acc enter data copyin(z[0:count])
        break;
    default:
        #pragma acc parallel loop copyin(v[0:n]) reduction(+:sum)
        for (int j = 0; j < n; j++)
            sum += v[j];
        printf("one array: %ld\n", sum);
    }
}

int main(int argc, char **argv)
{
    state = atoi(argv[argc - 1]);
    int count = 1 + below(3) * below(3000);
    struct node *z = calloc(count, sizeof *z);
    for (int i = 0; i < count; i++) {
        z[i].n = 1 + below(below(50) ? 20 : 20000);
        z[i].v = numbers(z[i].n);
        z[i].peer = &z[below(count)];
        z[i].nrows = below(4);
        z[i].rows = z[i].nrows ? malloc(z[i].nrows * sizeof *z->rows) : NULL;
        for (int r = 0; r < z[i].nrows; r++)
            z[i].rows[r] = numbers(3);
    }
    #pragma acc enter data copyin(z[0:count])
    for (int step = 0; step < 30; step++) {
        printf("step %d: %ld\n", step, stir(z, count));
        change(z, count);
    }
    #pragma acc exit data copyout(z[0:count])
    #pragma acc data copy(z[0:count])
    printf("from what came back: %ld\n", stir(z, count));
    return 0;
}
