// Kernels compare and subtract pointers that reach them by different ways.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8 };
struct material {
    double k;
};
struct cell {
    const struct material *material;
    const char *name;
    double *value;
};
struct node {
    struct node *next;
    double x;
};

static const struct material steel = {2}, air = {1};
static const struct material *const both[] = {&steel, &air};
static const char *const names[] = {"wall", "fluid"};
static struct node *const end_mark = (struct node *)-1;
const struct material catalogue[2] = {{3}, {4}};
double zero;

static const struct material *own_table(int k)
{
    static const struct material table[2] = {{5}, {6}};
    return table + k;
}

static int number_of(const struct material *material)
{
    return (int)(material - catalogue);
}

static void with_constants(struct cell *cells)
{
    int in_table = 0, in_local = 0, named = 0, is_zero = 0, in_function = 0, numbers = 0;
    for (int i = 0; i < N; i++)
        cells[i] = (struct cell){both[i % 3 == 0], names[i % 4 == 0], i % 2 ? &zero : NULL};
#pragma acc parallel loop reduction(+:in_table, named, is_zero)
    for (int i = 0; i < N; i++) {
        in_table += cells[i].material == both[i % 2];
        named += cells[i].name == names[1];
        is_zero += cells[i].value == &zero;
    }
#pragma acc parallel loop reduction(+:in_local)
    for (int i = 0; i < N; i++) {
        const struct material *const local[2] = {&steel, &air};
        in_local += cells[i].material == local[i % 2];
    }
    for (int i = 0; i < N; i++)
        cells[i].material = own_table(i % 3 == 0);
#pragma acc parallel loop reduction(+:in_function)
    for (int i = 0; i < N; i++)
        in_function += cells[i].material == own_table(1);
    for (int i = 0; i < N; i++)
        cells[i].material = catalogue + i % 2;
#pragma acc parallel loop reduction(+:numbers)
    for (int i = 0; i < N; i++)
        numbers += number_of(cells[i].material);
#pragma acc parallel loop
    for (int i = 0; i < N; i++)
        cells[i].material = both[i % 2];
    printf("%d %d %d %d %d %d %d\n", in_table, in_local, named, is_zero, in_function, numbers,
           cells[1].material == &air);
}

static void with_firstprivate(struct node *nodes)
{
    struct node *first = nodes, *last = nodes + N, *stop = nodes + 5, *marks[2] = {nodes, nodes + 2};
    double up_to_stop = 0, lengths = 0;
    long indices = 0;
    for (int i = 0; i < N; i++)
        nodes[i] = (struct node){i < N - 1 ? nodes + i + 1 : end_mark, i};
#pragma acc serial copy(up_to_stop) firstprivate(stop)
    for (struct node *node = nodes; node != stop && node != end_mark; node = node->next)
        up_to_stop += node->x;
#pragma acc parallel loop firstprivate(first, last) reduction(+:lengths)
    for (int i = 0; i < N; i++)
        lengths += first[i].x * (double)(last - first);
#pragma acc parallel loop firstprivate(first, marks) reduction(+:indices)
    for (int i = 0; i < N - 1; i++)
        indices += nodes[i].next - first + 100 * (nodes[i].next == marks[1]);
    printf("%g %g %ld\n", up_to_stop, lengths, indices);
}

int main(void)
{
    with_constants(malloc(N * sizeof(struct cell)));
    with_firstprivate(malloc(N * sizeof(struct node)));
}
