// Globals that kernels reach only through functions, with and without a declare directive.
#include "../../cli/runtime/data/check.h"

static double scale = 2;
static int calls, *table, window[1000];
static const char *greeting = "hello";

static int primes[] = {2, 3, 5}, *smallest = primes;
#pragma acc declare copyin(smallest) link(window)

static double scaled(double x) { return scale * x; }
static void count(void) { calls++; }
static int looked_up(int i) { return table[i] + greeting[1]; }
static int second_prime(void) { return smallest[1]; }
static int in_window(int i) { return window[i]; }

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
