// Missing waits, and programs that overlap work correctly.
#include "scenario.h"
#include <assert.h>

struct state { int n; double *u; };

SCENARIO(update_not_awaited)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            x[i] = 0;
        #pragma acc update self(x[0:n]) async(1) // update_not_awaited: the directive at @
        use(x[5]); // update_not_awaited: @: the host read x[5] before queue 1 was waited for
        #pragma acc wait(1)
    }
}

SCENARIO(never_waited)
{
    double *x = ramp(n);
    #pragma acc parallel loop copy(x[0:n]) async
    for (int i = 0; i < n; i++)
        x[i] = 0;
    assert(x[1] == 0); // never_waited: @: the host read x[1] before the default queue
}

SCENARIO(reduction_not_awaited)
{
    double sum = 0;
    #pragma acc parallel loop reduction(+:sum) async(2)
    for (int i = 0; i < n; i++)
        sum += i;
    use(sum); // reduction_not_awaited: @: the host read sum before queue 2
    #pragma acc wait // reduction_not_awaited: wait(2)
}

SCENARIO(wrong_queue)
{
    double *x = ramp(n);
    #pragma acc enter data copyin(x[0:n])
    #pragma acc parallel loop async(1) // wrong_queue: queued at @
    for (int i = 0; i < n; i++)
        x[i] = 0;
    #pragma acc wait(2)
    #pragma acc update self(x[0:n]) // wrong_queue: @: a copy to the host read x[0] before queue 1
    use(x[0]);
}

SCENARIO(deep_update_overtakes)
{
    struct state s = {n, ramp(n)};
    #pragma acc data copyin(s)
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            s.u[i] = 0;
        #pragma acc update self(s) // deep_update_overtakes: @: a copy to the host read s.u[0] before queue 1
        use(s.u[0]);
        #pragma acc wait
    }
}

SCENARIO(member_not_awaited)
{
    struct state s = {n, ramp(n)};
    #pragma acc enter data copyin(s)
    #pragma acc parallel loop present(s) async(1)
    for (int i = 0; i < n; i++)
        s.u[i] = 0;
    #pragma acc update self(s.u[0:n]) async(1) // member_not_awaited: the directive at @
    use(s.u[2]); // member_not_awaited: @: the host read s.u[2] before queue 1
    #pragma acc exit data delete(s) wait(1)
}

SCENARIO(deep_copy_not_awaited)
{
    struct state s = {n, ramp(n)};
    #pragma acc parallel loop copy(s) async
    for (int i = 0; i < n; i++)
        s.u[i] = 0;
    use(s.u[s.n - 1]); // deep_copy_not_awaited: @: the host read s.u[15] before the default queue
}

SCENARIO(deep_copy_awaited)
{
    struct state s = {n, ramp(n)};
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop copy(s) async(step)
        for (int i = 0; i < n; i++)
            s.u[i] += 1;
        use(s.n);
        if (step == 0)
            acc_wait(0);
        while (step == 1 && !acc_async_test(1))
            continue;
        #pragma acc wait(2) async(5)
        #pragma acc wait(5)
        use(s.u[1]);
    }
}

SCENARIO(kernel_overtakes)
{
    double *x = ramp(n), *y = ramp(n);
    #pragma acc data copy(x[0:n], y[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            x[i] = 0;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            y[i] = x[i]; // kernel_overtakes: @: a kernel read x[0] before queue 1
        #pragma acc wait
    }
}

SCENARIO(region_ends_first)
{
    double *x = ramp(n);
    #pragma acc data copy(x[0:n]) // region_ends_first: it left at @
    {
        #pragma acc parallel loop async(3) // region_ends_first: wait(3)
        for (int i = 0; i < n; i++)
            x[i] = 0;
    }
    #pragma acc wait
}

SCENARIO(found_at_shutdown)
{
    double *x = ramp(n);
    #pragma acc enter data create(x[0:n])
    #pragma acc parallel loop async(1)
    for (int i = 0; i < n; i++)
        x[i] += 1; // found_at_shutdown: @: a kernel read x[0], which was only created
    acc_shutdown(acc_get_device_type());
}

SCENARIO(pipeline)
{
    double *x = ramp(4 * n), *y = ramp(4 * n);
    for (int round = 0; round < 3; round++) {
        for (int part = 0; part < 4; part++) {
            int first = part * n;
            #pragma acc enter data copyin(x[first:n]) create(y[first:n]) async(part)
            #pragma acc parallel loop present(x[first:n], y[first:n]) async(part)
            for (int i = first; i < first + n; i++)
                y[i] = x[i]++;
            #pragma acc exit data copyout(y[first:n]) delete(x[first:n]) async(part)
        }
        #pragma acc wait
        use(y[0] + y[4 * n - 1]);
    }
}

SCENARIO(host_prepares_the_next_step)
{
    double *x = ramp(n), *y = ramp(n);
    #pragma acc data create(x[0:n]) copy(y[0:n])
    {
        for (int step = 0; step < 4; step++) {
            #pragma acc update device(x[0:n])
            #pragma acc parallel loop async(1)
            for (int i = 0; i < n; i++)
                y[i] += x[i];
            for (int i = 0; i < n; i++)
                x[i] = step;
            #pragma acc wait(1)
        }
    }
    use(y[2]);
}

SCENARIO(queues_that_follow_each_other)
{
    double *x = ramp(n), *y = ramp(n);
    #pragma acc data copy(x[0:n], y[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            x[i] = 0;
        #pragma acc parallel loop async(2) wait(1)
        for (int i = 0; i < n; i++)
            y[i] = x[i];
        #pragma acc update self(y[0:n]) async(2)
        #pragma acc wait(2)
        use(y[1]);
    }
}

SCENARIO(input_read_while_queued)
{
    double *x = ramp(n), *y = ramp(n);
    #pragma acc kernels copy(x[0:n], y[0:n]) async
    for (int i = 0; i < n; i++)
        y[i] = 2 * x[i];
    use(x[1] + n);
    #pragma acc wait
    use(y[1]);
}

SCENARIO(refilled_before_it_is_sent)
{
    double *x = ramp(n);
    #pragma acc data create(x[0:n])
    {
        #pragma acc update device(x[0:n]) async(1) // refilled_before_it_is_sent: the directive at @ sends it
        for (int i = 0; i < n; i++)
            x[i] = 1; // refilled_before_it_is_sent: @: the host wrote x[1] before queue 1
        #pragma acc wait
    }
}

SCENARIO(host_writes_beside_a_send)
{
    double *x = ramp(n);
    struct { double dt; long steps; } clock = {0.5, 0};
    #pragma acc data create(x[0:n], clock)
    {
        #pragma acc update device(x[0:3], clock) async(1)
        x[0] = 1;
        x[3] = 0;
        clock.steps++;
        #pragma acc wait(1)
        x[1] = 0;
    }
}

SCENARIO(memcpy_under_host_data)
{
    double *u = ramp(n), *copy = ramp(n);
    #pragma acc data copy(u[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            u[i] *= 2;
        #pragma acc host_data use_device(u) // memcpy_under_host_data: @: a copy to the host read u[0] before
        acc_memcpy_from_device(copy, u, n * sizeof *u);
        #pragma acc wait
    }
    use(copy[3]);
}

SCENARIO(input_replaced_under_a_kernel)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc data copyin(u[0:n]) copyout(v[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            v[i] = 2 * u[i]; // input_replaced_under_a_kernel: @: a race: a kernel read u[3], which an update
        u[3] = -1;
        #pragma acc update device(u[0:n]) async(2) // input_replaced_under_a_kernel: wait(1) before @
        #pragma acc wait
    }
    use(v[3]);
}

SCENARIO(input_replaced_after_a_lucky_kernel)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc data copyin(u[0:n]) copyout(v[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            v[i] = 2 * u[i];
        u[3] = -1;
        #pragma acc update device(u[0:n]) async(2) // input_replaced_after_a_lucky_kernel: wait(1) before @
        #pragma acc wait(1)
        #pragma acc wait(2)
    }
    use(v[3]);
}

SCENARIO(input_replaced_in_order)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc data copyin(u[0:n]) copyout(v[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            v[i] = 2 * u[i];
        u[3] = -1;
        #pragma acc update device(u[0:n]) wait(1) async(2)
        #pragma acc wait
    }
}

SCENARIO(kernel_reads_across_queues)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc data copy(u[0:n], v[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            u[i] *= 2;
        #pragma acc parallel loop async(2) // kernel_reads_across_queues: fix: put #pragma acc wait(1) before @
        for (int i = 0; i < n; i++)
            v[i] = u[i];
        #pragma acc wait
    }
    use(v[3]);
}
