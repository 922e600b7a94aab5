// A helper that grows a list is called in a kernel, on the copy of the host's block.
#include <stdio.h>
#include <stdlib.h>

struct list { int n; double *x; };

static void push(struct list *list, double x)
{
    list->x = realloc(list->x, (list->n + 1) * sizeof x);
    list->x[list->n++] = x;
}

int main(void)
{
    struct list list = {16, calloc(16, sizeof(double))};
#pragma acc serial copy(list)
    push(&list, 3);
    printf("%g\n", list.x[16]);
    return 0;
}
