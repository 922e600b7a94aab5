// Globals that kernels reach only through another file's functions, with and without declare.
// modes: sim check gpu
#include "../../cli/runtime/data/check.h"

extern double scale;
extern int calls, *table, window[1000];
#pragma acc declare link(window)

#pragma acc routine seq
double scaled(double x);
#pragma acc routine seq
void count(void);
#pragma acc routine seq
int looked_up(int i);
#pragma acc routine seq
int second_prime(void);
#pragma acc routine seq
int in_window(int i);

int main(void)
{
    double seen[2];
    for (int i = 0; i < 2; i++) {
        scale = 10 + i;
        #pragma acc serial copyout(seen[i:1]) async(1)
        seen[i] = scaled(3);
    }
    #pragma acc wait
    CHECK(seen[0] == 30 && seen[1] == 33);

    for (int i = 0; i < 3; i++) {
        #pragma acc serial async(i)
        count();
        calls += 10;
    }
    #pragma acc wait
    CHECK(calls == 33);

    int value = 0;
    table = counting(8, 0);
    #pragma acc serial copyin(table[4:4]) copy(value)
    value = looked_up(5) + second_prime();
    CHECK(value == 5 + 'e' + 3);

    window[700] = 9;
    #pragma acc serial copyin(window[600:200]) copy(value)
    value = in_window(700);
    CHECK(value == 9);
    puts("ok");
}
