// A list is linked by integers, a tree ends in a const sentinel, and a callback uses a global pointer.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct link {
    double value;
    uintptr_t next;
};
struct node {
    const struct node *left, *right;
    int key;
};
static const struct node nil = {&nil, &nil, 0};
double *offsets;

static double shifted(double x)
{
    return x + offsets[1];
}

static struct link *link_to(struct link *next, double value)
{
    struct link *made = malloc(sizeof *made);
    *made = (struct link){value, (uintptr_t)next};
    return made;
}

int main(void)
{
    struct link *list = link_to(link_to(link_to(NULL, 3), 2), 1);
    struct node *nodes = malloc(2 * sizeof *nodes);
    nodes[0] = (struct node){nodes + 1, &nil, 1};
    nodes[1] = (struct node){&nil, &nil, 2};
    offsets = calloc(2, sizeof *offsets);
    offsets[1] = 10;
    double (*volatile chosen)(double) = shifted, (*callback)(double) = chosen, sum = 0;
#pragma acc serial copy(sum)
    {
        for (struct link *each = list; each; each = (struct link *)each->next)
            sum += callback(each->value);
        for (const struct node *node = nodes; node != nil.left; node = node->left)
            sum += 100 * node->key;
    }
    printf("%g\n", sum);
}
