// A failed assertion stops the program, and says which it was.
// modes: sim multicore gpu
#include <assert.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static void leave(int signal) { _exit(signal); }

int main(int argc, char **argv)
{
    int values[100];
    signal(SIGABRT, leave);
#pragma acc parallel loop copyout(values)
    for (int i = 0; i < 100; i++) {
        assert(i != 76 + argc);
        values[i] = i;
    }
    printf("%d\n", values[5]);
}
