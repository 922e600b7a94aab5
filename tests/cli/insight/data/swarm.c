#include <stdio.h>
#include <stdlib.h>

struct swarm { int n; double *position, *velocity; };

int main(int argc, char **argv)
{
    int n = 1000, queue = argc > 1 ? atoi(argv[1]) : -2;
    struct swarm s = {n, calloc(n, sizeof(double)), calloc(n, sizeof(double))};

    #pragma acc enter data copyin(s)
    #pragma acc enter data copyin(s.position[0:n])

    #pragma acc parallel loop present(s) async(queue)
    for (int i = 0; i < n; i++)
        s.position[i] += 0.5 * s.velocity[i];

    #pragma acc wait
    #pragma acc exit data copyout(s.position[0:n]) delete(s)
    printf("%g\n", s.position[0]);
}
