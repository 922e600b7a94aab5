// Data that one side has and the other reads: never sent, changed since, or never brought back.
#include "scenario.h"
#include <pthread.h>

struct options { int steps; double dt; };
struct field { int n; double *now, *next; };

double gravity = 9.81, table[16];
#pragma acc declare copyin(gravity) create(table)

#pragma acc routine seq
static double weigh(double mass) { return mass * gravity; } // declared_scalar: @: a kernel read gravity, which is stale

SCENARIO(copyout_for_copy)
{
    double *y = ramp(n);
    #pragma acc parallel loop copyout(y[0:n]) // copyout_for_copy: with y at @
    for (int i = 0; i < n; i++)
        y[i] += 1; // copyout_for_copy: @: a kernel read y[0], which was only created
}

SCENARIO(halo_never_set)
{
    double *u = ramp(n), sum = 0;
    #pragma acc data create(u[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n - 1; i++)
            u[i] = i;
        #pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < n - 1; i++)
            sum += u[i + 1]; // halo_never_set: @: a kernel read u[15], which was only created
    }
    use(sum);
}

SCENARIO(histogram_not_cleared)
{
    int *bins = acc_malloc(4 * sizeof *bins);
    #pragma acc parallel loop deviceptr(bins)
    for (int i = 0; i < n; i++) {
        #pragma acc atomic // histogram_not_cleared: memory from acc_malloc, as bins[0], which was only created
        bins[i % 4]++;
    }
}

SCENARIO(garbage_comes_back)
{
    double *v = ramp(n);
    #pragma acc parallel loop copyout(v[0:n]) // garbage_comes_back: copied back at @
    for (int i = 1; i < n; i++)
        v[i] = 0;
    use(v[0]); // garbage_comes_back: @: the host read v[0], which came from the device
}

SCENARIO(second_copyin)
{
    double *x = ramp(n), sum = 0;
    #pragma acc enter data copyin(x[0:n])
    x[2] = 50; // second_copyin: the host wrote it at @
    #pragma acc parallel loop copyin(x[0:n]) reduction(+:sum) // second_copyin: the copy at @ moved nothing
    for (int i = 0; i < n; i++)
        sum += x[i]; // second_copyin: @: a kernel read x[2], which is stale
    use(sum);
}

SCENARIO(new_block_on_host)
{
    struct field f = {n, ramp(n), ramp(n)};
    #pragma acc data copy(f)
    {
        f.now = ramp(n);
        #pragma acc serial
        f.next[0] = f.now[0];
    }
}

SCENARIO(swap_on_host)
{
    struct field f = {n, ramp(n), ramp(n)};
    #pragma acc data copy(f)
    for (int step = 0; step < 2; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            double *from = f.now;
            from[i] += 1;
        }
        double *old = f.now;
        f.now = f.next;
        f.next = old;
    }
}

SCENARIO(pointer_set_in_an_array)
{
    struct choice { double *now, *next; } *f = calloc(100, sizeof *f);
    double *other = ramp(n);
    f[90] = (struct choice){ramp(n), other};
    #pragma acc data copy(f[0:100], other[0:n])
    for (int step = 0; step < 2; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            double *from = f[90].now; // pointer_set_in_an_array: @: a kernel read the pointer f[90].now, which is stale
            from[i] += 1;
        }
        // pointer_set_in_an_array: enter data attach(f[90].now)
        f[90].now = other; // pointer_set_in_an_array: the host wrote it at @
    }
}

SCENARIO(scalar_member)
{
    struct options o = {1, 0.5};
    double *x = ramp(n);
    #pragma acc data copyin(o) copy(x[0:n])
    {
        o.dt = 0.25; // scalar_member: update device(o)
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] *= o.dt; // scalar_member: @: a kernel read o.dt, which is stale
    }
}

SCENARIO(boundary_beside_results)
{
    double *u = ramp(n);
    #pragma acc data copy(u[0:n])
    for (int step = 0; step < 2; step++) {
        #pragma acc parallel loop
        for (int i = 1; i < n; i++)
            u[i] += u[0]; // boundary_beside_results: @: a kernel read u[0], which is stale
        u[0] = 9; // boundary_beside_results: update device(u[0])
    }
}

SCENARIO(refilled_by_memset)
{
    double *x = ramp(n);
    #pragma acc data copy(x[0:n])
    {
        memset(x, 0, n * sizeof *x); // refilled_by_memset: the host wrote it at @
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] += 1; // refilled_by_memset: @: a kernel read x[0], which is stale
    }
}

SCENARIO(counter_beside_an_array)
{
    struct { double grid[16]; int step; } run = {{0}, 0};
    struct field f = {n, run.grid};
    #pragma acc data copy(f)
    for (int t = 0; t < 5; t++) {
        run.step++;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            f.now[i]++;
    }
    if (run.step != 5)
        abort();
}

SCENARIO(host_copy_spoilt_to_prove_an_update)
{
    struct field f = {n, ramp(n), ramp(n)};
    #pragma acc data copyin(f)
    {
        #pragma acc parallel loop
        for (int i = 1; i < n; i++)
            f.now[i] = f.next[i] = 0;
        memset(f.now, 0xff, n * sizeof *f.now);
        f.next[3] = -1;
        #pragma acc update self(f)
        use(f.now[0] + f.next[3]);
    }
}

SCENARIO(copyin_for_copy)
{
    double *x = ramp(n);
    #pragma acc parallel loop copyin(x[0:n]) // copyin_for_copy: the directive at @ ended
    for (int i = 0; i < n; i++)
        x[i] *= 2; // copyin_for_copy: a kernel wrote it at @
    use(x[4]); // copyin_for_copy: @: the host read x[4], which is stale
}

SCENARIO(inner_copyout)
{
    double *x = ramp(n), saved[16];
    #pragma acc enter data copyin(x[0:n])
    #pragma acc parallel loop copy(x[0:n]) // inner_copyout: the copy back at @ moved nothing
    for (int i = 0; i < n; i++)
        x[i] = -1;
    memcpy(saved, x, sizeof saved); // inner_copyout: @: the host read x[0], which is stale
    use(saved[1]);
}

SCENARIO(reduction_in_data_region)
{
    double *x = ramp(n), error = 0;
    #pragma acc data copyin(x[0:n]) copy(error)
    {
        #pragma acc parallel loop reduction(+:error)
        for (int i = 0; i < n; i++)
            error += x[i];
        use(error); // reduction_in_data_region: @: the host read error, which is stale
    }
}

SCENARIO(declared_scalar)
{
    double *x = ramp(n);
    gravity = 1.62;
    #pragma acc parallel loop copy(x[0:n])
    for (int i = 0; i < n; i++)
        x[i] = weigh(x[i]);
}

SCENARIO(declared_array)
{
    #pragma acc parallel loop
    for (int i = 0; i < n; i++)
        table[i] = i;
    use(table[3]); // declared_array: @: the host read table[3], which is stale
}

static void *print_last(void *values)
{
    use(((double *)values)[15]); // other_thread: @: the host read x[15], which is stale
    return NULL;
}

SCENARIO(other_thread)
{
    double *x = ramp(n);
    pthread_t writer;
    #pragma acc data copy(x[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = 0;
        pthread_create(&writer, NULL, print_last, x);
        pthread_join(writer, NULL);
    }
}

SCENARIO(declared_and_updated)
{
    double *x = ramp(n);
    gravity = 1.62;
    #pragma acc update device(gravity)
    #pragma acc parallel loop copyin(x[0:n])
    for (int i = 0; i < n; i++)
        table[i] = weigh(x[i]);
    #pragma acc update self(table)
    use(table[3] + gravity);
}

SCENARIO(same_values_and_an_update)
{
    struct field f = {n, calloc(n, sizeof(double))};
    #pragma acc data copyin(f)
    {
        f.now[1] = 7;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            f.now[i] = 0;
        #pragma acc update self(f)
        if (f.now[1] != 0)
            abort();
    }
}

SCENARIO(same_values_and_a_copy_out)
{
    struct field f = {n, calloc(n, sizeof(double))};
    #pragma acc data copy(f)
    {
        f.now[1] = 7;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            f.now[i] = 0;
    }
    if (f.now[1] != 0)
        abort();
}

SCENARIO(same_values_fetched_by_name)
{
    struct field f = {n, calloc(n, sizeof(double))};
    #pragma acc data copy(f)
    {
        f.now[1] = 7;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            f.now[i] = 0;
        #pragma acc update self(f.now[0:n])
    }
    if (f.now[1] != 0)
        abort();
}

SCENARIO(written_through_a_const_member)
{
    double *x = ramp(n);
    struct { const double *values; } view = {x};
    #pragma acc parallel loop copy(view)
    for (int i = 0; i < n; i++)
        ((double *)view.values)[i] = 0;
    if (x[1] != 0)
        abort();
}

SCENARIO(parts_of_a_pool_filled_in_turn)
{
    double *pool = calloc(2 * n, sizeof *pool), sum = 0;
    struct field f[2] = {{n, pool}, {n, pool + n}};
    for (int k = 0; k < 2; k++) {
        f[k].now[0] = 1;
        #pragma acc enter data copyin(f[k:1])
    }
    #pragma acc serial present(f[1:1]) copy(sum)
    sum = f[1].now[0];
    if (sum != 1)
        abort();
    #pragma acc exit data delete(f[0:1], f[1:1])
}
