// A reduction into a section, an element or a member copies that part, whatever else is present or
// on another queue. The kernel may still read the rest.
#include <stdio.h>
#include <stdlib.h>

struct energy { double kinetic, potential, mass; };
static double global[4] = {0, 0, 3};

static void queues(void)
{
    double s[3] = {0}, t[3] = {0};
    struct energy e = {0, 0, 2}, *f = calloc(1, sizeof *f);
    for (int k = 0; k < 3; k++) {
        #pragma acc parallel loop async(k) reduction(+:s[k:1], t[k])
        for (int i = 0; i < 8; i++) s[k] += i, t[k] += k;
    }
    #pragma acc parallel loop async(1) reduction(+:e.kinetic, f->kinetic)
    for (int i = 0; i < 8; i++) e.kinetic += e.mass * i, f->kinetic += 1;
    #pragma acc parallel loop async(2) reduction(+:e.potential, f->potential)
    for (int i = 0; i < 8; i++) e.potential += i, f->potential += 2;
    #pragma acc wait
    printf("%g %g %g, %g %g, %g %g, %g %g\n", s[0], s[1], s[2], t[1], t[2], e.kinetic, e.potential,
           f->kinetic, f->potential);
}

static void beside_present(void)
{
    double s[4] = {0}, *h = calloc(8, sizeof *h);
    h[1] = 2;
    #pragma acc data copy(s[2:2], h[0:4])
    {
        #pragma acc parallel loop reduction(+:s[0:2])
        for (int i = 0; i < 8; i++) s[i % 2] += i;
        #pragma acc parallel loop reduction(+:h[5], h[2])
        for (int i = 0; i < 8; i++) h[5] += h[1] * i, h[2] += 1;
    }
    printf("%g %g, %g %g\n", s[0], s[1], h[5], h[2]);
}

static void with_the_rest(void)
{
    double *h = calloc(8, sizeof *h), grid[2][2] = {{0, 0}, {5, 0}};
    h[7] = 4;
    #pragma acc parallel loop reduction(+:h[3], global[1], grid[0][1])
    for (int i = 0; i < 8; i++) h[3] += h[7], global[1] += global[2], grid[0][1] += grid[1][0];
    #pragma acc data copy(h[0:8])
    #pragma acc parallel loop reduction(+:h[0])
    for (int i = 0; i < 8; i++) h[0] += h[3];
    printf("%g %g %g %g\n", h[3], global[1], grid[0][1], h[0]);
}

int main(void)
{
    queues();
    beside_present();
    with_the_rest();
    return 0;
}
