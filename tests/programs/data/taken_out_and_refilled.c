// The host takes data out of a present struct and overwrites it. What kernels stored there is older.
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>

struct node {
    struct node *next;
    double *values;
};
struct list {
    struct node *head;
};

static struct node *node_before(struct node *next, int n)
{
    struct node *node = malloc(sizeof *node);
    *node = (struct node){next, calloc((size_t)n, sizeof(double))};
    return node;
}

static void step(struct list *list, int n)
{
#pragma acc parallel loop present(list[0:1])
    for (int i = 0; i < n; i++)
        for (struct node *node = list->head; node; node = node->next)
            node->values[i] += 1;
}

// One element is overwritten, far from both ends of a large array.
static void unlinked_node(int n)
{
    struct list list = {node_before(node_before(NULL, n), n)};
    struct node *first = list.head;
#pragma acc data copy(list)
    {
        step(&list, n);
        list.head = first->next;
#pragma acc update self(list.head->values[0:n])
        first->values[n / 2] = 50;
#pragma acc update device(list)
    }
    printf("%g %g %g\n", first->values[0], first->values[n / 2], list.head->values[0]);
}

static void unlinked_before_exit(int n)
{
    struct list list = {node_before(node_before(NULL, n), n)};
    struct node *first = list.head;
#pragma acc data copy(list)
    {
        step(&list, n);
        list.head = first->next;
        for (int i = 0; i < n; i++)
            first->values[i] = i;
    }
    printf("%g %g %g\n", first->values[0], first->values[n - 1], list.head->values[0]);
}

static void grown(int n)
{
    struct list list = {node_before(NULL, n)};
#pragma acc data copy(list)
    {
        step(&list, n);
        double *values = list.head->values;
        values[2] = 9;
        list.head->values = realloc(values, 2 * (size_t)n * sizeof *values);
#pragma acc update device(list)
    }
    printf("%g %g\n", list.head->values[1], list.head->values[2]);
}

// Here the host's write is the older one, and the data is still the struct's.
static void used_as_scratch(int n)
{
    struct list list = {node_before(NULL, n)};
#pragma acc data copy(list)
    {
        step(&list, n);
        for (int i = 0; i < n; i++)
            list.head->values[i] = -1;
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            list.head->values[i] = 4;
    }
    printf("%g\n", list.head->values[3]);
}

int main(void)
{
    for (int n = 8; n <= 80000; n *= 10000) {
        unlinked_node(n);
        unlinked_before_exit(n);
        grown(n);
        used_as_scratch(n);
    }
}
