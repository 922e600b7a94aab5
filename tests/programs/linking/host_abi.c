// Kernels are compiled with the host's calling conventions, and a GPU must make sense of them.
#include <complex.h>
#include <stdint.h>
#include <stdio.h>

#define CALLED __attribute__((noinline)) static
typedef float quad __attribute__((vector_size(16)));
struct three { float x, y, z; };
struct mixed { char c; double d; };
struct odd { char bytes[3]; };
struct large { long values[9]; };

CALLED struct three turn(struct three p) { return (struct three){p.y, p.z, p.x}; }
CALLED struct mixed bump(struct mixed m) { return (struct mixed){(char)(m.c + 1), m.d * 2}; }
CALLED struct odd flip(struct odd o) { return (struct odd){{o.bytes[2], o.bytes[1], o.bytes[0]}}; }
CALLED struct large fill(struct large l, int i) { l.values[i] += 5; return l; }
CALLED quad squared(quad q) { return q * q; }
CALLED float complex divide(float complex a, float complex b) { return a / b; }
CALLED __int128 wide(__int128 a, __int128 b) { return a * a / b + a % b; }

static double all(int i)
{
    struct large l = {{1, 2, 3, 4, 5, 6, 7, 8, 9}};
    __int128 big = wide(((__int128)1 << 60) + i, 1000003);
    __asm__ volatile("" ::: "memory");
    return turn((struct three){1, (float)i, 3}).x + bump((struct mixed){1, i}).d +
           flip((struct odd){{1, 2, (char)i}}).bytes[0] + (double)(fill(l, i).values[i] + l.values[i]) +
           squared((quad){1, 2, (float)i, 4})[2] + crealf(divide((float)i + 2 * I, 2 * I)) +
           (double)(uint64_t)(big % 1000) + (double)big / 0x1p100 + (double)(1.5L * 2);
}

int main(void)
{
    double results[8];
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 8; i++)
        results[i] = all(i);
    for (int i = 0; i < 8; i++)
        printf("%.6f\n", results[i]);
}
