/* A constant table is part of a kernel's code, unless its address meets one from the host. */
#include <stdio.h>

struct material { const char *name; double rho; };
struct particle { const struct material *material; const int *kind; const double *weight; };

static const struct material materials[2] = {{"air", 1}, {"water", 2}};
const int kinds[3] = {7, 8, 9};
static const double weights[2] = {0.25, 0.75};

static const double *weight_of(int i) { return &weights[i]; }

int main(void)
{
    struct particle p[4];
    for (int i = 0; i < 4; i++) p[i] = (struct particle){&materials[i % 2], &kinds[i % 3], weights};
    int water = 0, kind = 0;
#pragma acc parallel loop copy(p) reduction(+:water, kind)
    for (int i = 0; i < 4; i++) {
        water += p[i].material == &materials[1] && materials[i % 2].name[0] == 'w';
        kind += p[i].kind - kinds;
        p[i].material = &materials[0];
        p[i].weight = weight_of(i % 2);
    }
    printf("%d %d %d %d\n", water, kind, p[1].material == materials, p[1].weight == &weights[1]);
}
