// Loops that are declared parallel and are not, kernels that share data across queues, and their
// correct neighbours. NAME_fixed has just the change that the report on NAME asks for.
#include "scenario.h"

#include <math.h>

struct node { int degree; double force; };

SCENARIO(histogram)
{
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins) // histogram: the loop is at @
    for (int i = 0; i < n; i++) // histogram: this is iteration 4, and iteration 0 updated it
        bins[i % 4]++; // histogram: @: a race: a kernel updated bins[0], which another iteration
    use(bins[0]); // histogram: fix: put #pragma acc atomic update before races.c:14
}

SCENARIO(histogram_fixed)
{
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins)
    for (int i = 0; i < n; i++)
        #pragma acc atomic update
        bins[i % 4]++;
    expect(bins[0] == 4);
}

SCENARIO(scatter)
{
    struct node *nodes = calloc(n + 1, sizeof *nodes);
    #pragma acc parallel loop copy(nodes[0:n + 1])
    for (int i = 0; i < n; i++) {
        nodes[i].force += 1; // scatter: @: a race: a kernel updated nodes[1].force
        nodes[i + 1].force -= 2; // scatter: iteration 0 updated it at @
    }
    use(nodes[1].force); // scatter: atomic update before races.c:33 and races.c:34
}

SCENARIO(one_of_two_is_atomic)
{
    double *u = ramp(n + 1);
    #pragma acc parallel loop copy(u[0:n + 1])
    for (int i = 0; i < n; i++) {
        u[i] += 1; // one_of_two_is_atomic: @: a race
        #pragma acc atomic update
        u[i + 1] -= 2;
    }
}

SCENARIO(counter)
{
    int *count = calloc(1, sizeof *count), *list = malloc(n * sizeof *list);
    #pragma acc parallel loop copy(count[0:1]) copyout(list[0:n])
    for (int i = 0; i < n; i++) {
        int at = count[0]++; // counter: fix: make the update at @ a statement of its own
        list[at] = i;
    }
}

SCENARIO(counter_fixed)
{
    int *count = calloc(1, sizeof *count), *list = malloc(n * sizeof *list);
    #pragma acc parallel loop copy(count[0:1]) copyout(list[0:n])
    for (int i = 0; i < n; i++) {
        int at;
        #pragma acc atomic capture
        at = count[0]++;
        list[at] = i;
    }
    expect(count[0] == n);
}

SCENARIO(maximum)
{
    double *u = ramp(n), most[2] = {0};
    #pragma acc parallel loop copyin(u[0:n]) // maximum: fix: add reduction(max:most[0:2]) to the directive at @
    for (int i = 0; i < n; i++)
        most[i % 2] = fmax(most[i % 2], u[i]);
}

SCENARIO(maximum_fixed)
{
    double *u = ramp(n), most[2] = {0};
    #pragma acc parallel loop copyin(u[0:n]) reduction(max:most[0:2])
    for (int i = 0; i < n; i++)
        most[i % 2] = fmax(most[i % 2], u[i]);
    expect(most[0] == n - 1 && most[1] == n);
}

SCENARIO(prefix_sum)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[0:n]) // prefix_sum: fix: make the loop at @ seq
    for (int i = 1; i < n; i++)
        u[i] += u[i - 1]; // prefix_sum: @: a race: a kernel read u[1], which another iteration
}

SCENARIO(prefix_sum_fixed)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[0:n]) seq
    for (int i = 1; i < n; i++)
        u[i] += u[i - 1];
    expect(u[n - 1] == n * (n + 1) / 2);
}

SCENARIO(shift_down)
{
    double *u = ramp(n);
    #pragma acc kernels loop independent copy(u[0:n])
    for (int i = 0; i < n - 1; i++)
        u[i] = u[i + 1]; // shift_down: @: a race: a kernel wrote u[1], which another iteration of a parallel loop read
}

SCENARIO(workspace)
{
    double *u = ramp(n), *work = ramp(2);
    #pragma acc parallel loop copy(u[0:n]) // workspace: fix: add private(work[0:2]) to the directive at @
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < 2; k++)
            work[k] = u[i] + k;
        u[i] = work[0] * work[1];
    }
}

SCENARIO(workspace_fixed)
{
    double *u = ramp(n), *work = ramp(2);
    #pragma acc parallel loop copy(u[0:n]) private(work[0:2])
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < 2; k++)
            work[k] = u[i] + k;
        u[i] = work[0] * work[1];
    }
    expect(u[3] == 20);
}

SCENARIO(inner_loop)
{
    double *u = ramp(n * n);
    #pragma acc parallel loop gang copy(u[0:n * n])
    for (int i = 0; i < n; i++) {
        #pragma acc loop vector // inner_loop: the loop is at @
        for (int j = 1; j < n; j++)
            u[i * n + j] = u[i * n + j - 1] + 2;
    }
}

SCENARIO(collapsed_rows)
{
    double *u = ramp(n * n);
    #pragma acc parallel loop collapse(2) copy(u[0:n * n])
    for (int i = 1; i < n; i++)
        for (int j = 0; j < n; j++)
            u[i * n + j] = u[(i - 1) * n + j] + 1; // collapsed_rows: @: a race
}

SCENARIO(gangs_do_not_wait)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc parallel num_gangs(4) copy(u[0:n], v[0:n]) // gangs_do_not_wait: leave out num_gangs at @
    {
        #pragma acc loop gang
        for (int i = 0; i < n; i++)
            u[i] = -i;
        #pragma acc loop gang
        for (int i = 0; i < n; i++)
            v[i] = u[i ? i - 1 : 0];
    }
}

SCENARIO(gangs_do_not_wait_fixed)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc parallel copy(u[0:n], v[0:n])
    {
        #pragma acc loop gang
        for (int i = 0; i < n; i++)
            u[i] = -i;
        #pragma acc loop gang
        for (int i = 0; i < n; i++)
            v[i] = u[i ? i - 1 : 0];
    }
    expect(v[5] == -4);
}

SCENARIO(flags_and_bytes)
{
    int *found = calloc(1, sizeof *found);
    char *marks = calloc(n, 1);
    #pragma acc parallel loop copy(found[0:1], marks[0:n])
    for (int i = 0; i < n; i++) {
        marks[i] = (char)i;
        if (i % 3)
            found[0] = 1;
    }
    expect(found[0] && marks[5] == 5);
}

SCENARIO(each_iteration_allocates)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[0:n])
    for (int i = 0; i < n; i++) {
        volatile double *own = malloc(2 * sizeof *own);
        own[1] = u[i];
        u[i] = 2 * own[1];
        free((void *)own);
    }
    expect(u[2] == 6);
}

static void set_all(double *u, int n, double value, int queue)
{
    #pragma acc parallel loop present(u[0:n]) async(queue)
    for (int i = 0; i < n; i++)
        u[i] = value; // two_writers: @: a race: a kernel wrote u[0], which a kernel on another queue wrote
}

static void copy_all(double *to, double *from, int n, int queue)
{
    #pragma acc parallel loop present(to[0:n], from[0:n]) async(queue)
    for (int i = 0; i < n; i++)
        to[i] = from[i];
}

SCENARIO(two_writers) // two_writers: fix: put #pragma acc wait(1) before
{
    double *u = acc_hostptr(acc_copyin(ramp(n), n * sizeof *u));
    set_all(u, n, -1, 1);
    set_all(u, n, -2, 2);
    acc_wait_all();
}

SCENARIO(reader_in_lucky_order) // reader_in_lucky_order: a kernel read from[0], which a kernel on another queue wrote
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc enter data copyin(u[0:n], v[0:n])
    set_all(u, n, -1, 1);
    copy_all(v, u, n, 2);
    acc_wait(1);
    acc_wait(2);
}

SCENARIO(writer_after_reader) // writer_after_reader: which a kernel on another queue read
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc enter data copyin(u[0:n], v[0:n])
    copy_all(v, u, n, 1);
    set_all(u, n, -1, 2);
    acc_wait(1);
    acc_wait(2);
}

SCENARIO(queues_in_a_chain)
{
    double *u = ramp(n), *v = ramp(n), *w = ramp(n);
    #pragma acc enter data copyin(u[0:n], v[0:n], w[0:n])
    set_all(u, n, -1, 1);
    #pragma acc wait(1) async(2)
    #pragma acc wait(2) async(3)
    copy_all(v, u, n, 3);
    copy_all(w, u, n, 2);
    #pragma acc wait async(4)
    set_all(u, n, -2, 4);
    acc_wait_all();
    #pragma acc exit data copyout(u[0:n], v[0:n], w[0:n])
    expect(u[0] == -2 && v[0] == -1 && w[0] == -1);
}

SCENARIO(partial_sum)
{
    int count[1] = {0};
    #pragma acc parallel loop copy(count)
    for (int i = 0; i < n; i++)
        if (count[0] < n / 2) { // partial_sum: @: a race: a kernel read count[0], which another
            #pragma acc atomic update
            count[0]++; // partial_sum: iteration 0 updated it at @
        }
    use(count[0]);
}

SCENARIO(look_before_an_atomic)
{
    int count[1] = {0}, kept = 0;
    #pragma acc parallel loop copy(count) reduction(+:kept)
    for (int i = 0; i < n; i++)
        if (count[0] < n / 2) {
            int at;
            #pragma acc atomic capture
            at = count[0]++;
            kept += at < n / 2;
        }
    expect(kept == n / 2);
}

SCENARIO(scalar_of_an_earlier_iteration)
{
    double *u = ramp(n), tmp = 0;
    #pragma acc parallel loop copy(u[0:n]) // scalar_of_an_earlier_iteration: fix: make the loop at @ seq
    for (int i = 0; i < n; i++) {
        if (i % 4 == 0)
            tmp = u[i]; // scalar_of_an_earlier_iteration: this is iteration 1, and iteration 0 wrote it at @
        u[i] = tmp; // scalar_of_an_earlier_iteration: @: a race: a kernel read tmp, which another
    }
    use(u[n - 1]);
}

SCENARIO(scalar_of_the_lanes)
{
    double *u = ramp(n * n);
    #pragma acc parallel loop gang copy(u[0:n * n])
    for (int i = 0; i < n; i++) {
        double last = 0;
        #pragma acc loop vector // scalar_of_the_lanes: the loop is at @
        for (int j = 0; j < n; j++) {
            last = (last + u[i * n + j]) / 2;
            u[i * n + j] = last;
        }
    }
    use(u[2 * n - 1]);
}

SCENARIO(array_of_the_lanes)
{
    double *u = ramp(n);
    #pragma acc parallel loop gang copy(u[0:n])
    for (int i = 0; i < n; i++) {
        double bins[4] = {0};
        #pragma acc loop vector
        for (int j = 0; j < n; j++)
            bins[j * j % 4] += u[i]; // array_of_the_lanes: @: a race: a kernel updated bins[0], which
        u[i] = bins[0]; // array_of_the_lanes: fix: put #pragma acc atomic update before
    }
    use(u[3]);
}

#pragma acc routine vector
static void shift(double *row, int n)
{
    #pragma acc loop vector
    for (int j = 1; j < n; j++)
        row[j] = row[j - 1]; // private_section: @: a race: a kernel read part of a private array
}

SCENARIO(private_section)
{
    double *u = ramp(n), *row = ramp(n);
    #pragma acc parallel loop gang copy(u[0:n]) private(row[0:n])
    for (int i = 0; i < n; i++) {
        #pragma acc loop vector
        for (int j = 0; j < n; j++)
            row[j] = i * n + j;
        shift(row, n);
        u[i] = row[n - 1];
    }
    use(u[3]);
}

SCENARIO(own_variables_in_good_use)
{
    double *u = ramp(n), *v = ramp(n), scratch[16], t = 0;
    #pragma acc parallel copy(u[0:n], v[0:n]) private(scratch)
    #pragma acc loop gang
    for (int i = 0; i < n; i++) {
        double sum = 0;
        #pragma acc loop vector
        for (int j = 0; j < n; j++) {
            if (j % 2)
                t = u[i];
            scratch[j] = j % 2 ? t : 0;
        }
        #pragma acc loop vector
        for (int j = 0; j < n; j++)
            sum += scratch[n - 1 - j];
        v[i] = sum;
    }
    expect(v[2] == 3 * n / 2);
}

SCENARIO(update_spelt_out)
{
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins)
    for (int i = 0; i < n; i++)
        bins[i % 4] = bins[i % 4] + i; // update_spelt_out: fix: put #pragma acc atomic update before @
    use(bins[0]);
}

SCENARIO(update_beside_its_condition)
{
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins)
    for (int i = 0; i < n; i++)
        if (i > 1) bins[i % 4]++; // update_beside_its_condition: fix: make the update at @ a line of its own
    use(bins[0]);
}

SCENARIO(update_after_a_look)
{
    int bins[4] = {0};
    #pragma acc parallel loop copy(bins) // update_after_a_look: fix: make the loop at @ seq
    for (int i = 0; i < n; i++)
        if (bins[i % 4] < 2)
            bins[i % 4]++;
    use(bins[0]);
}

static int steps_from(int value)
{
    return value == 0 ? 0 : 1 + steps_from(value - 2) / 2; // endless_recursion: @: a kernel recursed deeper
}

SCENARIO(endless_recursion)
{
    int steps;
    #pragma acc serial copyout(steps) // endless_recursion: the kernel is at @
    steps = steps_from(n + 1);
    use(steps);
}

SCENARIO(update_that_is_no_sum)
{
    double *u = ramp(n), mean[2] = {0};
    #pragma acc parallel loop copy(mean, u[0:n]) // update_that_is_no_sum: fix: make the loop at @ seq
    for (int i = 0; i < n; i++)
        mean[i % 2] += (u[i] - mean[i % 2]) / 2;
    use(mean[1]);
}

SCENARIO(time_steps_in_parallel)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[0:n]) // time_steps_in_parallel: fix: make the loop at @ seq
    for (int t = 0; t < 5; t++)
        for (int i = 0; i < n; i++)
            u[i] = u[i] * 0.5 + t;
    use(u[9]);
}

SCENARIO(collapsed_sweep)
{
    double *u = ramp(n * n);
    #pragma acc parallel loop collapse(2) copy(u[0:n * n]) // collapsed_sweep: fix: make the loop at @ seq
    for (int i = 0; i < n; i++)
        for (int j = 1; j < n - 1; j++)
            u[i * n + j] = u[i * n + j - 1] + u[i * n + j + 1];
    use(u[40]);
}

SCENARIO(maximum_under_an_if)
{
    double *u = ramp(n), top[4] = {0};
    u[9] = 0;
    #pragma acc parallel loop copy(top, u[0:n]) // maximum_under_an_if: reduction(max:top[0:4]) to the directive at @
    for (int i = 0; i < n; i++)
        if (u[i] > top[i % 4])
            top[i % 4] = u[i];
    use(top[1]);
}

SCENARIO(scratch_that_adds_up)
{
    double *u = ramp(n), sums[1];
    #pragma acc parallel loop copy(u[0:n]) // scratch_that_adds_up: add private(sums[0:1]) to the directive at @
    for (int i = 0; i < n; i++) {
        sums[0] = 0;
        for (int j = 0; j < n; j++)
            sums[j / n] += u[i];
        u[i] = sums[0];
    }
    use(u[3]);
}

SCENARIO(flags_that_are_read_first)
{
    double *u = ramp(n);
    int bad[2] = {0}, found[1] = {0};
    #pragma acc parallel loop copy(bad, found, u[0:n])
    for (int i = 0; i < n; i++) {
        if (i > 3)
            bad[i % 2] |= 1;
        if (!found[0] && u[i] > 3)
            found[0] = 1;
    }
    expect(bad[0] && bad[1] && found[0]);
}

SCENARIO(flag_that_claims)
{
    int taken[4] = {0}, winners = 0;
    #pragma acc parallel loop copy(taken) reduction(+:winners) // flag_that_claims: make the loop at @ seq
    for (int i = 0; i < n; i++)
        if (!taken[i % 4]) {
            taken[i % 4] = 1;
            winners++;
        }
    use(winners);
}

SCENARIO(counters_of_all_kinds)
{
    double *u = ramp(3 * n), *at = u;
    int stride = n / 8, k = 0;
    #pragma acc parallel loop copy(u[0:3 * n])
    for (unsigned left = n; left-- > 0;)
        u[left] = 0;
    #pragma acc parallel loop copy(u[0:3 * n])
    for (int i = 0; i < n; i++, k += stride)
        u[k + 1] = i;
    #pragma acc parallel loop copy(u[0:3 * n])
    for (int i = 0; i < n; i++)
        *at++ += 1;
    expect(u[0] == 1 && u[3] == 2 && u[2 * n - 1] == n - 1);
}

SCENARIO(cursor_of_a_filter)
{
    double *u = ramp(n), *kept = ramp(n);
    int k = 0;
    #pragma acc parallel loop copy(u[0:n], kept[0:n]) // cursor_of_a_filter: make the loop at @ seq
    for (int i = 0; i < n; i++)
        if (u[i] > 4)
            kept[k++] = u[i];
    use(kept[3]);
}

SCENARIO(scratch_beside_results)
{
    double *u = ramp(n), w[18] = {0};
    #pragma acc parallel loop gang vector copy(w, u[0:n]) // scratch_beside_results: loop at @ seq, in place of gang and vector, or
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < n / 8; k++)
            w[16 + k] = u[i] + k;
        w[i] = w[16 + i % 2];
    }
    use(w[7]);
}

SCENARIO(scratch_beside_late_input)
{
    double *u = ramp(n), *work = ramp(3);
    #pragma acc parallel loop copy(work[0:3], u[0:n]) // scratch_beside_late_input: loop at @ seq, or
    for (int i = 0; i < n; i++) {
        for (int k = 0; k < n / 8; k++)
            work[k] = u[i] + k;
        u[i] = work[i < n - 1 ? i % 2 : 2];
    }
    use(u[n - 1]);
}

SCENARIO(maxima_beside_minima)
{
    double *u = ramp(n), box[4] = {0, 0, 99, 99};
    #pragma acc parallel loop copy(box, u[0:n]) // maxima_beside_minima: fix: make the loop at @ seq
    for (int i = 0; i < n; i++) {
        box[i % 2] = fmax(box[i % 2], u[i]);
        box[2 + i % 2] = fmin(box[2 + i % 2], u[i]);
    }
    use(box[0] + box[2]);
}

SCENARIO(maxima_beside_input)
{
    double *u = ramp(n), box[3] = {0, 0, 5};
    #pragma acc parallel loop copy(box, u[0:n]) // maxima_beside_input: fix: make the loop at @ seq
    for (int i = 0; i < n; i++)
        box[i % 2] = fmax(box[i % 2], u[i] * box[2]);
    use(box[0]);
}

SCENARIO(shared_temporary)
{
    double *u = ramp(n), t = 0;
    #pragma acc parallel loop copy(t, u[0:n]) // shared_temporary: fix: add private(t) to the directive at @
    for (int i = 0; i < n; i++) {
        t = u[i] * 2;
        u[i] = t * t;
    }
    use(u[7]);
}

SCENARIO(update_in_two_statements)
{
    double *u = ramp(n), sums[2] = {0};
    #pragma acc parallel loop copy(sums, u[0:n])
    for (int i = 0; i < n; i++) {
        double old = sums[i % 2];
        sums[i % 2] = old + u[i]; // update_in_two_statements: fix: make the update at @ one statement
    }
    use(sums[0]);
}

SCENARIO(copy_after_a_member)
{
    struct { float x, y; } from[16] = {0}, to[16] = {0};
    #pragma acc parallel loop copy(from, to)
    for (int i = 1; i < n; i++) {
        to[i] = from[i - 1]; // copy_after_a_member: @: a race: a kernel read
        from[i].y = i;
    }
    use(to[7].y);
}

SCENARIO(one_member_after_copies)
{
    struct { double weight; char kind, mark; } from[16] = {0}, to[16] = {0};
    #pragma acc parallel loop copy(from, to)
    for (int i = 0; i < n; i++)
        if (i < n - 1)
            to[i] = from[i];
        else
            from[3].mark = 1; // one_member_after_copies: @: a race: a kernel wrote from[3].mark
    use(to[3].mark);
}

SCENARIO(lanes_scratch_beside_their_input)
{
    double *u = ramp(n * n), w[3] = {0};
    #pragma acc parallel loop gang copy(w, u[0:n * n])
    for (int i = 0; i < n; i++) {
        w[n / 8] = 5;
        #pragma acc loop vector // lanes_scratch_beside_their_input: fix: make the loop at @ seq
        for (int j = 0; j < n; j++) {
            for (int k = 0; k < n / 8; k++)
                w[k] = i ? 15 + k : j + k;
            if (!i)
                u[j] = w[j % 3];
        }
    }
    use(u[2]);
}

// In these a load repeats one that was harmless, which the checker must not have taken for granted.

SCENARIO(load_repeated_after_a_store)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc parallel loop copy(u[0:n], v[0:n])
    for (int i = 0; i < n; i++) {
        v[i] = u[i / n]; // load_repeated_after_a_store: @: a race: a kernel read u[0]
        if (i == 0)
            u[i] = -1;
    }
}

SCENARIO(load_repeated_in_a_loop)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc parallel loop gang copy(u[0:n], v[0:n])
    for (int g = 0; g < 1; g++) {
        v[n - 1] = u[g];
        #pragma acc loop vector
        for (int i = 0; i < 2; i++)
            if (i == 0)
                v[i] = u[i]; // load_repeated_in_a_loop: iteration 0 read it at @
            else
                u[i - 1] = -1; // load_repeated_in_a_loop: @: a race
    }
}

SCENARIO(load_repeated_by_the_next_kernel)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc data copyin(u[0:n]) copyout(v[0:n])
    for (int step = 0; step < 2; step++) {
        #pragma acc serial
        v[step] = u[0]; // load_repeated_by_the_next_kernel: @: a kernel read
        u[0] = -1;
    }
}
