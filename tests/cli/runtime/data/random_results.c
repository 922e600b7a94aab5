/* random_results SEED: kernels write results that are often the same as before, and the host works
 * on its copies in between. It must print the same on a device as when built without OpenACC. */
#include <stdio.h>
#include <stdlib.h>

struct cell { int n, factor, *in, *out; };

static unsigned state;

static int below(int bound)
{
    state = state * 1103515245 + 12345;
    return (state >> 8) % bound;
}

static void compute(struct cell *z, int count)
{
    #pragma acc parallel loop present(z[0:count])
    for (int i = 0; i < count; i++)
        for (int j = 0; j < z[i].n; j++)
            z[i].out[j] = z[i].factor * z[i].in[j];
}

static void print_and_spoil(int *out, int first, int n)
{
    unsigned sum = 0;
    for (int j = first; j < first + n; j++)
        sum = sum * 31 + out[j];
    printf(" %u", sum);
    if (below(2))
        out[first + below(n)] += 1 + below(9);
}

static void change_input(struct cell *z, int k)
{
    int j = below(z[k].n);
    if (below(2)) {
        z[k].in[j] = below(2);
        #pragma acc update device(z[k].in[j:1])
    } else {
        z[k].factor = below(2);
        #pragma acc update device(z[k].factor)
    }
}

static void read_results(struct cell *z, int count)
{
    int k = below(count), first = below(z[k].n), n = 1 + below(z[k].n - first);
    if (below(3) == 0) {
        #pragma acc update self(z[k].out[first:n])
        print_and_spoil(z[k].out, first, n);
        return;
    }
    z[k].in[first] += 5; /* no kernel writes an input, so an update leaves this alone */
    #pragma acc update self(z[0:count])
    printf(" %d", z[k].in[first] -= 5);
    for (int i = 0; i < count; i++)
        print_and_spoil(z[i].out, 0, z[i].n);
}

int main(int argc, char **argv)
{
    state = atoi(argv[argc - 1]);
    int count = 1 + below(3) * below(1500);
    struct cell *z = malloc(count * sizeof *z);
    for (int i = 0; i < count; i++) {
        int n = 1 + below(below(count < 10 ? 2 : 200) ? 8 : 60000);
        z[i] = (struct cell){n, i == 0 || below(2), calloc(n, sizeof(int)), calloc(n, sizeof(int))};
        z[i].in[below(n)] = i == 0 || below(2);
    }
    #pragma acc enter data copyin(z[0:count])
    compute(z, count);
    #pragma acc update self(z[0:count])
    for (int step = 0; step < 20; step++) {
        if (below(2))
            change_input(z, below(count));
        compute(z, count);
        read_results(z, count);
        puts("");
    }
    #pragma acc exit data delete(z[0:count])
    return 0;
}
