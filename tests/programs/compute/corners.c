// Loops and reductions in the less usual corners of C.
// flags: -Wno-openacc-parallelism
#include "expect.h"
#include <complex.h>
#include <stdlib.h>
#include <string.h>
#include <math.h>
typedef struct { int a; struct { double b; }; } anon_t;
double gsum; static int ghist[40]; int gi;
#pragma acc routine gang
void gred(int n, double *t) {
#pragma acc loop gang reduction(+:t[0:1])
  for (int i = 0; i < n; i++) t[0] += i; }
static void vla(int n, int m, double h[n][m]) {
#pragma acc parallel loop reduction(+:h[0:n][0:m])
  for (int i = 0; i < 600; i++) h[i % n][i % m] += 1;
  double w[n]; memset(w, 0, sizeof w);
#pragma acc parallel loop reduction(max:w)
  for (int i = 0; i < 600; i++) w[i % n] = fmax(w[i % n], i);
  EXPECT(w[n-1] == 599);
}
int main(int argc, char **argv) {
  register double unused, r = 0; register int i; volatile int v = 0; int a[100], n = 100;
  for (i = 0; i < n; i++) a[i] = i;
#pragma acc parallel loop reduction(+:v, gsum)
  for (gi = 0; gi < n; gi++) v += a[gi], gsum += 1;
  EXPECT(v == 4950 && gsum == 100);
#pragma acc parallel loop reduction(+:r)
  for (i = 0; i < n; i++) r += a[i];
  EXPECT(r == 4950);
  int e = 0, o = 0;
  if (argc > 0)
#pragma acc parallel loop copy(e, o)
    for (int k = 0; k < n; k++)
      if (k & 1)
#pragma acc atomic
        o++;
      else
#pragma acc atomic
        e += 2;
  else puts("no");
  EXPECT(e == 100 && o == 50);
  anon_t s = {0};
#pragma acc kernels loop reduction(+:s)
  for (int *p = a; p != a + n; ++p) { s.a += *p; s.b += 1; }
  EXPECT(s.a == 4950 && s.b == 100);
#pragma acc kernels loop reduction(+:ghist)
  for (int k = 0; k < 400; k++) switch (k & 1) { case 0: ghist[k % 40]++; break; default: ghist[k % 40] += 2; continue; }
  EXPECT(ghist[0] == 10 && ghist[1] == 20);
#pragma acc serial reduction(+:ghist) reduction(*:o)
  { ghist[0] += 1; o *= 2; }
  EXPECT(ghist[0] == 11 && o == 100);
  double h[3][2] = {{0}}; vla(3, 2, h); EXPECT(h[2][1] == 100);
  double t = 1;
#pragma acc parallel num_gangs(3) copy(t)
  gred(100, &t);
  EXPECT(t == 4951);
  double complex z = 0, zs[20] = {0}; float complex y = 1;
#pragma acc parallel loop copy(z, y) reduction(+:zs)
  for (int k = 0; k < 40; k++) {
#pragma acc atomic
    z += k * I;
#pragma acc atomic
    y *= I;
    zs[k % 20] += 1 + I; }
  EXPECT(z == 780 * I && y == 1 && zs[3] == 2 + 2 * I);
  long c = 0; int j, k;
#pragma acc parallel num_gangs(2, 3) reduction(+:c)
#pragma acc loop gang(dim:2)
  for (j = 0; j < 7; j++)
#pragma acc loop gang(dim:1) vector
    for (k = 0; k < 9; k++) c++;
  EXPECT(c == 63);
  c = 0;
#pragma acc parallel loop collapse(3) reduction(+:c)
  for (int x = 0; x < 5; x++) { for (int w = 0; w <= x; w++) { ; for (int u = 0; u < 2; u++) ({ c += 1; }); } }
  EXPECT(c == 30);
  int found = 0, mx = 0, at = -1;
#pragma acc parallel loop reduction(||:found) reduction(max:mx)
  for (unsigned long q = n; q-- > 0;) { found = found || a[q] == 7; if (a[q] > mx) mx = a[q]; }
  EXPECT(found && mx == 99);
#pragma acc kernels loop copy(at)
  for (int q = 0; q < n; q++) if (a[q] == 42) { at = q; break; }
  EXPECT(at == 42);
  double tot = 0;
#pragma acc data copy(tot)
  { for (int it = 0; it < 3; it++) {
#pragma acc parallel
    {
#pragma acc loop reduction(+:tot)
      for (int q = 0; q < n; q++) tot += 1;
#pragma acc loop
      for (int q = 0; q < n; q++) a[q] = tot;
    } } }
  EXPECT(tot == 300 && a[5] == 300);
  puts("done");
}
