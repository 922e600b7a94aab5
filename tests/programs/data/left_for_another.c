// A structure leaves while another still relies on a part of it. To the program the rest is gone, so
// it may refill those arrays and enter them again.
#include <stdio.h>
#include <stdlib.h>

enum { N = 8, LARGE = 1 << 15 };
struct inner { int *w; };
struct outer { int *v; int *common; struct inner *in; };
struct reader { int *common; };

static int *filled(int *v, int n, int value)
{
    for (int i = 0; i < n; i++) v[i] = value;
    return v;
}

static struct outer make(void)
{
    struct outer o = {filled(malloc(N * sizeof(int)), N, 1),
                      filled(malloc(LARGE * sizeof(int)), LARGE, 10), malloc(sizeof *o.in)};
    o.in->w = filled(malloc(N * sizeof(int)), N, 100);
    return o;
}

static void step(struct outer *o)
{
    #pragma acc parallel loop present(o[0:1])
    for (int i = 0; i < N; i++) o->v[i] += o->common[i] + o->in->w[i];
}

static void enter_again(const char *name, struct outer *o)
{
    filled(o->v, N, 1000);
    #pragma acc data copy(o[0:1])
    step(o);
    printf("%s: %d", name, o->v[N - 1]);
    int *v = filled(o->v, N, 2000), *half = o->v + N / 2;
    #pragma acc parallel loop
    for (int i = 0; i < N; i++) v[i]++;
    v[N - 1] *= 2;
    #pragma acc parallel loop
    for (int i = 0; i < N / 2; i++) half[i]++;
    printf(" %d\n", v[N - 1]);
}

static void shared_array(int copies_out)
{
    struct outer o = make();
    struct reader r = {o.common};
    #pragma acc enter data copyin(o)
    #pragma acc data copyin(r)
    {
        step(&o);
        #pragma acc serial
        r.common[LARGE - 1] = 0;
        if (copies_out) {
            #pragma acc exit data copyout(o)
        } else {
            #pragma acc exit data delete(o)
        }
        enter_again("shared array", &o);
    }
}

static void named_part(int copies_out)
{
    struct outer o = make();
    struct inner *in = o.in;
    #pragma acc enter data copyin(o)
    #pragma acc enter data copyin(in[0:1])
    step(&o);
    if (copies_out) {
        #pragma acc exit data copyout(o)
    } else {
        #pragma acc exit data delete(o)
    }
    enter_again("named part", &o);
    #pragma acc exit data delete(in[0:1])
}

static void one_row(int copies_out, int which)
{
    struct outer both[2] = {make(), make()}, *rows[2] = {both, both + 1}, *row = both + which;
    #pragma acc enter data copyin(rows[0:2][0:1])
    step(row);
    if (copies_out) {
        #pragma acc exit data copyout(row[0:1])
    } else {
        #pragma acc exit data delete(row[0:1])
    }
    enter_again("one row", row);
    #pragma acc exit data delete(rows[0:2][0:1])
}

int main(void)
{
    for (int copies_out = 0; copies_out < 2; copies_out++) {
        shared_array(copies_out);
        named_part(copies_out);
        one_row(copies_out, 0);
        one_row(copies_out, 1);
    }
    return 0;
}
