// Three structs are strided views of one block. The host overwrites some, and updates those.
#include <stdio.h>
#include <stdlib.h>

struct view {
    int n, stride;
    double *p;
};

static void advance(struct view *view)
{
#pragma acc parallel loop present(view[0:1])
    for (int i = 0; i < view->n; i++)
        view->p[i * view->stride] += i % 5 + 1;
}

static void run(int n, unsigned overwritten)
{
    double *block = calloc(3 * (size_t)n, sizeof *block), sum = 0;
    struct view x = {n, 3, block}, y = {n, 3, block + 1}, z = {n, 3, block + 2};
    struct view *views[] = {&x, &y, &z};
#pragma acc enter data copyin(x, y, z)
    for (int k = 0; k < 3; k++)
        advance(views[k]);
    for (int k = 0; k < 3; k++)
        for (int i = 0; (overwritten >> k & 1) && i < n; i++)
            views[k]->p[3 * i] = -1 - i % 7;
    for (int k = 0; k < 3; k++) {
        struct view *view = views[k];
#pragma acc update device(view[0:1]) if(overwritten >> k & 1)
    }
    for (int k = 0; k < 3; k++)
        advance(views[k]);
#pragma acc exit data copyout(x, y, z)
    for (int i = 0; i < 3 * n; i++)
        sum += block[i] * (i % 3 + 1);
    printf("%d %u: %.0f\n", n, overwritten, sum);
    free(block);
}

int main(void)
{
    for (unsigned overwritten = 1; overwritten < 8; overwritten++)
        run(10, overwritten);
    run(20000, 1);
    run(20000, 6);
}
