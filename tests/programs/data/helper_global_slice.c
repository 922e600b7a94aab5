// A slice of a global is present, and a helper uses the global itself: there must be one copy.
#include <stdio.h>

struct part { int tag; double v[8]; };
double work[64], scratch[64];
struct part parts[4];

static void bump(int i) { work[8 + i] += 10; }
static void bump_parts(int i) { parts[2].v[i] += 100; scratch[i] = scratch[32 + i] + 1; }

int main(void)
{
    double *p = work + 8, *q = scratch + 30;
    struct part *third = &parts[2];
    #pragma acc data copy(p[0:8])
    #pragma acc parallel loop
    for (int i = 0; i < 8; i++) { p[i] += 1; bump(i); }
    #pragma acc parallel loop copy(q[2:8], third->v[0:8])
    for (int i = 0; i < 8; i++) { q[2 + i] = 5; third->v[i] += 2; bump_parts(i); }
    printf("%g %g %g %g\n", work[9], parts[2].v[7], scratch[7], scratch[39]);
    return 0;
}
