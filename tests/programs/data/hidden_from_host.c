// A launch must not read present data that the program has made unreadable on the host.
// modes: sim gpu
#include <stdio.h>
#include <sys/mman.h>

enum { N = 512, SIZE = N * sizeof(double) };
struct field {
    double *v;
};

int main(void)
{
    struct field field = {
        mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
#pragma acc data copy(field)
    {
        mprotect(field.v, SIZE, PROT_NONE);
#pragma acc parallel loop
        for (int i = 0; i < N; i++)
            field.v[i] += i;
        mprotect(field.v, SIZE, PROT_READ | PROT_WRITE);
    }
    printf("%g\n", field.v[7]);
}
