// Correct programs that look suspicious.
#include "scenario.h"
#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <rootball.h>

struct padded { char tag; double value; int spare; };
struct body { double position, force; int host_flag; };
struct settings { double dt, dx, dy; int step; };
struct buffer { int n; double *data; };

static const double weights[3] = {0.25, 0.5, 0.25};

#pragma acc routine seq
static void fill(double *values, int count, double with) { while (count--) values[count] = with; }

SCENARIO(struct_copies_with_unset_parts)
{
    struct padded *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
    #pragma acc data create(a[0:n]) copyout(b[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            a[i].tag = 'x', a[i].value = i;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            struct padded moved = a[n - 1 - i];
            b[i] = moved;
        }
    }
    struct padded first = b[0];
    use(first.value + first.tag);
}

SCENARIO(each_side_its_own_members)
{
    struct body *b = calloc(n, sizeof *b);
    #pragma acc data copyin(b[0:n])
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            b[i].force += b[i].position + 1;
        for (int i = 0; i < n; i++)
            b[i].host_flag += b[i].position > 0;
        struct body whole = b[1];
        use(whole.host_flag);
    }
}

SCENARIO(struct_copy_with_a_host_counter)
{
    struct settings *s = calloc(1, sizeof *s);
    double *x = ramp(n);
    #pragma acc data copyin(s[0:1]) copy(x[0:n])
    for (s->step = 0; s->step < 3; s->step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++) {
            struct settings own = *s;
            x[i] += own.dt;
        }
    }
}

SCENARIO(both_sides_compute_the_same)
{
    double *x = ramp(n), sum = 0;
    #pragma acc data copyin(x[0:n])
    {
        for (int i = 0; i < n; i++)
            x[i] = 2 * i;
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = 2 * i;
        use(x[3]);
        x[4] = 8;
        #pragma acc parallel loop reduction(+:sum)
        for (int i = 0; i < n; i++)
            sum += x[i];
    }
    use(sum);
}

SCENARIO(private_data_stack_and_literals)
{
    double *x = ramp(n), scratch[4], start[2] = {1, n}, top = 0;
    double complex turn = I;
    char gray = 0x7f;
    #pragma acc parallel loop copy(x[0:n]) private(scratch) firstprivate(start) reduction(max:top)
    for (int i = 0; i < n; i++) {
        double own[8];
        fill(own, 8, i);
        fill(scratch, 4, start[i % 2]);
        x[i] = own[i % 8] + scratch[i % 4] * weights[i % 3] + "literal"[i % 7] + cimag(turn) + gray;
        top = fmax(top, x[i]);
        if (i == 1)
            printf("%s %d\n", "kernel", i);
    }
    use(top);
}

SCENARIO(heap_in_a_kernel)
{
    double *x = ramp(n);
    #pragma acc parallel loop copy(x[0:n])
    for (int i = 0; i < n; i++) {
        double *own = malloc(n * sizeof *own);
        fill(own, n, i);
        x[i] = own[i];
        free(own);
    }
    use(ramp(n)[1] + x[2]);
}

SCENARIO(data_that_equals_the_poison)
{
    unsigned char gray[16], *d = acc_malloc(16);
    int sum = 0;
    memset(gray, 0x7f, sizeof gray);
    acc_memcpy_to_device(d, gray, sizeof gray);
    #pragma acc parallel loop deviceptr(d) copyin(gray) reduction(+:sum)
    for (int i = 0; i < n; i++)
        sum += d[i] + gray[i];
    use(sum);
    acc_free(d);
}

SCENARIO(written_by_an_unchecked_library)
{
    double *x = ramp(n);
    #pragma acc data copyin(x[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            x[i] = -1;
        sscanf("42", "%lf", &x[0]);
        use(x[0]);
    }
}

SCENARIO(pointer_patched_by_hand)
{
    double *values = ramp(n), *d = acc_malloc(n * sizeof *d);
    struct buffer b = {n, d};
    acc_memcpy_to_device(d, values, n * sizeof *d);
    acc_copyin(&b, sizeof b);
    b.data = values;
    #pragma acc parallel loop present(b)
    for (int i = 0; i < n; i++)
        b.data[i] *= 2;
    acc_memcpy_from_device(b.data, d, n * sizeof *d);
    acc_delete(&b, sizeof b);
    use(b.data[1]);
}

static void *work_alone(void *count)
{
    int n = *(int *)count;
    for (int round = 0; round < 200; round++) {
        struct buffer b = {n, ramp(n)};
        #pragma acc parallel loop copy(b)
        for (int i = 0; i < n; i++)
            b.data[i] += round;
        if (b.data[1] != 2 + round)
            abort();
        free(b.data);
    }
    return NULL;
}

SCENARIO(threads)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work_alone, &n);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

SCENARIO(two_devices)
{
    double *x = ramp(2 * n);
    for (int pass = 0; pass < 2; pass++)
        for (int d = 0; d < 2; d++) {
            acc_set_device_num(d, acc_get_device_type());
            if (pass == 0) {
                #pragma acc enter data copyin(x[0:2 * n])
                #pragma acc parallel loop present(x[0:2 * n])
                for (int i = d * n; i < d * n + n; i++)
                    x[i] = -x[i];
            } else {
                #pragma acc update self(x[d * n:n])
                #pragma acc exit data delete(x[0:2 * n])
            }
        }
    use(x[0] + x[n]);
}

SCENARIO(one_buffer_for_each_device_in_turn)
{
    double *x = ramp(n), sum = 0;
    for (int d = 0; d < 2; d++) {
        acc_set_device_num(d, acc_get_device_type());
        x[0] = d;
        #pragma acc enter data copyin(x[0:n])
    }
    for (int d = 0; d < 2; d++) {
        acc_set_device_num(d, acc_get_device_type());
        #pragma acc serial present(x[0:n]) copy(sum)
        sum += x[0];
    }
    use(sum);
}

static ROOTBALL_SHAPE(buffer_shape, struct buffer, b) { ROOTBALL_ARRAY(b->data, b->n); }

SCENARIO(library_calls)
{
    struct buffer b = {n, ramp(n)}, *d = rootball_copyin(ROOTBALL_DEFAULT, &b, 1, buffer_shape);
    for (int round = 0; round < 3; round++) {
        #pragma acc parallel loop deviceptr(d)
        for (int i = 0; i < n; i++)
            d->data[i] += d->n;
        rootball_update_self(ROOTBALL_DEFAULT, &b, 1, buffer_shape);
        b.data = realloc(b.data, ++b.n * sizeof *b.data);
        rootball_update_device(ROOTBALL_DEFAULT, &b, 1, buffer_shape);
    }
    rootball_copyout(ROOTBALL_DEFAULT, &b);
    use(b.data[0]);
}
