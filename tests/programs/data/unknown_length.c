// A member leads to memory whose length nothing knows. sim must fault on it, as a GPU does.
// modes: sim gpu
#include <stdio.h>
#include <sys/shm.h>

struct series { int n; double *values; };

int main(void)
{
    int segment = shmget(IPC_PRIVATE, 4096, 0600);
    struct series s = { 4, shmat(segment, NULL, 0) };
    shmctl(segment, IPC_RMID, NULL);
    #pragma acc parallel loop copy(s)
    for (int i = 0; i < s.n; i++)
        s.values[i] = i;
    printf("%g\n", s.values[3]);
    return 0;
}
