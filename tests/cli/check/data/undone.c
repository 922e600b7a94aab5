// Copies that overwrite newer values with stale ones: by mistake, and on purpose.
#include "scenario.h"

struct model { int n; double dt, *x, *y; };
struct part { int n; double *x; };

#define MODEL(m) struct model m = {n, 1, ramp(n), ramp(n)}

static void step(struct model *m)
{
    #pragma acc parallel loop present(m[0:1])
    for (int i = 0; i < m->n; i++) {
        double x = m->x[i]; // fetched_for_sent: @: a kernel read m->x[0], where a copy from the device undid the host's own change
        double y = m->y[i]; // deep_update_for_one_member: @: a kernel read m->y[0], where a copy to the device undid a kernel's change
        m->y[i] = y + x * m->dt; // sent_for_fetched: a kernel wrote it at @
    }
}

static double total(const double *values, int n)
{
    double sum = 0;
    #pragma acc parallel loop present(values[0:n]) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += values[i];
    return sum;
}

SCENARIO(deep_update_for_one_member)
{
    MODEL(m);
    #pragma acc data copyin(m)
    {
        step(&m);
        m.dt = 2;
        #pragma acc update device(m) // deep_update_for_one_member: older value was sent at @
        step(&m);
    }
}

SCENARIO(whole_array_for_its_boundary)
{
    double *u = ramp(n);
    #pragma acc data copyin(u[0:n])
    for (int t = 0; t < 2; t++) {
        #pragma acc parallel loop
        for (int i = 1; i < n; i++)
            u[i] += 1; // whole_array_for_its_boundary: @: a kernel read u[1], where a copy to
        u[0] = -t;
        #pragma acc update device(u[0:n]) // whole_array_for_its_boundary: update only the members or elements
    }
}

SCENARIO(update_after_a_swap)
{
    MODEL(m);
    #pragma acc data copyin(m)
    for (int t = 0; t < 2; t++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            m.y[i] = 3 * m.x[i]; // update_after_a_swap: @: a kernel read m.x[0], where a copy to
        double *old = m.x;
        m.x = m.y;
        m.y = old;
        #pragma acc update device(m.x, m.y) // update_after_a_swap: use enter data attach
    }
}

SCENARIO(sent_for_fetched)
{
    MODEL(m);
    #pragma acc enter data copyin(m)
    step(&m);
    use(total(m.y, n));
    #pragma acc update device(m.y[0:n]) // sent_for_fetched: the wrong way: use update self
    use(m.y[2]); // sent_for_fetched: @: the host read m.y[2], where a copy to the device
    #pragma acc exit data delete(m)
}

SCENARIO(sent_twice_and_copied_out)
{
    double *x = ramp(n);
    #pragma acc data copy(x[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = -1;
        acc_update_device(x, n * sizeof *x);
        acc_update_device(x, n * sizeof *x);
    }
    use(x[3]); // sent_twice_and_copied_out: @: the host read x[3], where a copy to the device
}

SCENARIO(sent_on_a_queue)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        #pragma acc parallel loop async(1)
        for (int i = 0; i < n; i++)
            x[i] = -1;
        #pragma acc update device(x[0:n]) async(1) // sent_on_a_queue: was sent at @
        #pragma acc wait
        use(x[3]); // sent_on_a_queue: @: the host read x[3], where a copy to the device
    }
}

SCENARIO(fetched_for_sent)
{
    MODEL(m);
    #pragma acc data copyin(m)
    {
        m.x[0] = 9; // fetched_for_sent: the host wrote it at @
        #pragma acc update self(m.x[0:n]) // fetched_for_sent: the wrong way: use update device
        step(&m);
    }
}

SCENARIO(new_input_fetched_on_a_queue)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        memset(x, 0, n * sizeof *x);
        #pragma acc update self(x[0:n]) async // new_input_fetched_on_a_queue: came back at @
        #pragma acc parallel loop async
        for (int i = 0; i < n; i++)
            x[i] *= 2; // new_input_fetched_on_a_queue: @: a kernel read x[0], where a copy from
        #pragma acc wait
    }
}

SCENARIO(member_set_before_copy_out)
{
    struct { double dt, time; } m = {1, 0};
    #pragma acc data copy(m) // member_set_before_copy_out: came back at @
    {
        #pragma acc serial
        m.time += m.dt;
        m.dt = 5; // member_set_before_copy_out: update device(m.dt)
    }
    use(m.dt); // member_set_before_copy_out: @: the host read m.dt, where a copy from the device
}

SCENARIO(results_scaled_before_copy_out)
{
    double *x = ramp(n);
    #pragma acc data copy(x[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] += 1;
        #pragma acc update self(x[0:n])
        for (int i = 0; i < n; i++)
            x[i] /= 3; // results_scaled_before_copy_out: the host wrote it at @
    }
    use(x[1]); // results_scaled_before_copy_out: @: the host read x[1], where a copy from the device
}

SCENARIO(parts_of_a_pool_leave_in_turn)
{
    double *pool = ramp(4 * n);
    struct part p[2] = {{n, pool}, {n, pool + n}};
    #pragma acc enter data copyin(p[0:1])
    #pragma acc enter data copyin(p[1:1])
    for (int k = 0; k < 2; k++) {
        #pragma acc parallel loop present(p[k:1])
        for (int i = 0; i < n; i++)
            p[k].x[i] += 1;
        #pragma acc exit data copyout(p[k:1])
        p[k].x[0] *= 2;
    }
    if (pool[0] != 2 * (ramp(1)[0] + 1))
        abort();
}

SCENARIO(reset_between_timed_runs)
{
    MODEL(m);
    #pragma acc data copy(m)
    for (int run = 0; run < 3; run++) {
        #pragma acc update device(m)
        step(&m);
    }
    use(m.y[1]);
}

SCENARIO(reset_for_each_parameter)
{
    MODEL(m);
    #pragma acc data copyin(m)
    for (int run = 0; run < 3; run++) {
        m.dt = run + 1;
        #pragma acc update device(m)
        step(&m);
        use(total(m.x, n));
    }
}

SCENARIO(reset_then_read_on_both_sides)
{
    MODEL(m);
    #pragma acc data copyin(m)
    for (int run = 0; run < 3; run++) {
        step(&m);
        #pragma acc update device(m.y[0:n])
        use(total(m.y, n / 2));
        use(m.y[n - 1]);
    }
}

SCENARIO(overwritten_and_never_read)
{
    MODEL(m);
    #pragma acc data copy(m)
    for (int t = 0; t < 3; t++) {
        m.x[t] = -1;
        #pragma acc update device(m)
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            m.y[i] = 5 * m.x[i];
    }
    use(m.y[1]);
}

SCENARIO(refilled_by_an_unchecked_library)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = -1;
        sscanf("1 42", "%lf %lf", &x[0], &x[1]);
        #pragma acc update device(x[0:n])
        use(x[0] + x[1]);
    }
}

SCENARIO(host_copy_restored)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        x[3] = x[4] = 0;
        #pragma acc update self(x[0:n])
        use(x[3]);
        use(total(x, n));
    }
}

SCENARIO(host_copy_spoilt_to_prove_a_copy_out)
{
    double *x = ramp(n), *y = ramp(n);
    #pragma acc data copy(x[0:n], y[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            y[i] = 2 * x[i];
        memset(x, 0xff, n * sizeof *x);
        y[2] = -1;
    }
    use(x[1] + y[2]);
}
