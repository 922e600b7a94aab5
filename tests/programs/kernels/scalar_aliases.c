/* A scalar that a construct names, and that a helper or a pointer reaches too, is one variable. */
#include <stdio.h>

struct model { double *time; };

static double now = 1, energy, start = 1;
static long count;
static int at;
static struct model fixed = {&start};

static double source(void) { return now; }
static void add(double x) { energy += x; }
static double current(const double *a) { return a[at]; }
static void hit(void)
{
    #pragma acc atomic update
    count++;
}
static void point(struct model *model, double *time) { model->time = time; }

static void through_helpers(void)
{
    double a[8] = {0}, b[8], seen[1];
    #pragma acc kernels
    for (int step = 1; step <= 3; step++) {
        now = step;
        #pragma acc loop independent
        for (int i = 0; i < 8; i++) a[i] += source() * i;
    }
    printf("%g %g\n", a[3], now);
    #pragma acc serial
    { now = 7; seen[0] = source(); }
    printf("%g %g\n", seen[0], now);
    #pragma acc kernels
    {
        #pragma acc loop independent
        for (int i = 0; i < 8; i++) hit();
        seen[0] = count;
    }
    printf("%ld %g\n", count, seen[0]);
    #pragma acc serial
    for (at = 0; at < 8; at++) { b[at] = 2 * current(a); energy += 1; add(at); }
    printf("%g %g\n", b[3], energy);
}

static void through_pointers(void)
{
    double t = 0, e = 0, sum = 0, a[8] = {0}, seen[1], *total = &sum;
    struct model model = {&t}, other;
    point(&other, &e);
    #pragma acc kernels
    for (int step = 0; step < 3; step++) {
        t += 1;
        start *= 2;
        #pragma acc loop independent
        for (int i = 0; i < 8; i++) a[i] += *model.time + *fixed.time;
    }
    printf("%g %g %g\n", a[3], t, start);
    #pragma acc kernels
    { *other.time = 5; seen[0] = e; }
    printf("%g %g\n", e, seen[0]);
    #pragma acc kernels
    {
        sum = 1;
        #pragma acc loop independent
        for (int i = 0; i < 8; i++) sum += a[i];
        seen[0] = *total;
    }
    printf("%g %g\n", sum, seen[0]);
}

static double peak, *from, *to, declared = 1;
#pragma acc declare copyin(declared)
static int found;

static void advance(void) { now += declared; }
static double scaled(double x) { return x / peak + found; }
static void flip(void) { from++; }
static void relax(int i) { to[i] = from[i] + 1; }

static void in_every_construct(void)
{
    double a[8] = {0, 1, 2, 3, 4, 5, 6, 7}, b[8], left[8] = {0}, right[8];
    #pragma acc kernels
    { declared = 3; advance(); b[0] = now; }
    #pragma acc parallel
    {
        now *= 2;
        #pragma acc loop
        for (int i = 1; i < 8; i++) b[i] = source();
    }
    printf("%g %g %g\n", b[0], b[3], now);
    #pragma acc serial loop
    for (at = 0; at < 8; at++) b[at] = 3 * current(a);
    printf("%g\n", b[3]);
    #pragma acc kernels
    {
        #pragma acc loop independent reduction(max:peak)
        for (int i = 0; i < 8; i++) {
            peak = a[i] > peak ? a[i] : peak;
            if (i == 5) found = 1;
        }
        for (int i = 0; i < 8; i++) b[i] = scaled(a[i]);
    }
    printf("%g %g\n", peak, b[7]);
    from = left, to = right;
    #pragma acc serial copy(from[0:8], to[0:8])
    for (int step = 0; step < 3; step++) {
        for (int i = 0; i < 8; i++) relax(i);
        double *kept = from;
        from = to, to = kept;
    }
    printf("%g %d\n", from[3], from == right && to == left);
    #pragma acc serial
    { flip(); *from = 9; }
    printf("%g %g\n", right[0], right[1]);
}

int main(void)
{
    through_helpers();
    in_every_construct();
    through_pointers();
}
