// Routines reach the host's own static variables, though two files give theirs one name.
#include <stdio.h>

static int scale = 2;
#pragma acc declare create(scale)
static const int primes[] = {2, 3, 5, 7};

#pragma acc routine seq
int other(int i);
int shift;
void set_other(int value);

static int own(int i)
{
    static const int signs[] = {1, -1};
    return scale * primes[i] * signs[i % 2];
}

int main(void)
{
    int results[4];
    scale = 10;
#pragma acc update device(scale)
    set_other(1000);
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 4; i++)
        results[i] = own(i) + other(i);
    printf("%d %d %d %d\n", results[0], results[1], results[2], results[3]);
    // The construct and the other file's routine mean the same global.
#pragma acc serial copy(results)
    { shift = 5; results[0] = other(0); }
    printf("%d %d\n", results[0], shift);
}
