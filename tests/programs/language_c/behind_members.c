// Clauses that name an element or a member behind a pointer member, and not the pointer's struct.
#include <stdio.h>
#include <stdlib.h>

struct block { int n; int *p; int a[4]; };
struct grid { long pad; struct block *q; int *v; };
struct model { struct grid *g; };

static void show(const struct grid *s)
{
    for (int k = 0; k < 3; k++)
        printf("%d %d %d %d | ", s->q[k].n, s->q[k].a[3], s->q[k].p[2], s->v[k]);
    printf("\n");
}

static void on_kernels(struct grid *p)
{
    struct grid s = *p;
    #pragma acc parallel loop copy(s.q->a[0:4])
    for (int i = 0; i < 4; i++)
        s.q->a[i] += 1;
    #pragma acc parallel loop copy(s.q[1])
    for (int i = 0; i < 4; i++)
        s.q[1].a[i] += 2;
    #pragma acc parallel loop copy(p->q[2].a) copyin(p->q[2].n)
    for (int i = 0; i < 4; i++)
        p->q[2].a[i] += p->q[2].n;
    #pragma acc serial copy(s.v[2], s.q[1].n, s)
    s.v[2] = ++s.q[1].n + s.q[0].a[0];
}

static void on_two_parts(struct grid s, int *v)
{
    for (int k = 1; k < 3; k++) {
        #pragma acc parallel loop copy(s.q[k]) copyin(s.q[k - 1])
        for (int i = 0; i < 4; i++)
            s.q[k].a[i] += s.q[k - 1].a[i];
    }
    #pragma acc serial copyout(v[0:1]) copyin(v[2:1])
    v[0] = v[2] + 1;
    int ends[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    #pragma acc parallel loop copy(ends[0:2], ends[6:2])
    for (int i = 0; i < 2; i++)
        ends[i] += ends[6 + i]++;
    printf("%d %d %d\n", ends[1], ends[3], ends[7]);
}

static void on_regions(struct model m)
{
    #pragma acc data copy(m.g->q[1].a[0:4], m.g->q[1].n, m.g->v[1])
    for (int step = 0; step < 2; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < 4; i++)
            m.g->q[1].a[i] += m.g->q[1].n;
        #pragma acc serial
        m.g->v[1] += 5;
    }
    #pragma acc data copy(m.g->q[2].p[1:3])
    {
        #pragma acc parallel loop
        for (int i = 1; i < 4; i++)
            m.g->q[2].p[i] = 10 * i;
    }
}

// The element is attached to a struct that entered before it was allocated.
static void on_entry(void)
{
    struct grid s = {0};
    #pragma acc enter data copyin(s)
    s.q = calloc(2, sizeof *s.q);
    #pragma acc enter data copyin(s.q[1])
    #pragma acc serial present(s)
    s.q[1].n = 7;
    #pragma acc exit data copyout(s.q[1])
    #pragma acc exit data delete(s)
    printf("%d\n", s.q[1].n);
}

// A pointer stays attached to a section that leaves out its first element.
static void through_update(void)
{
    struct block b = {3, calloc(6, sizeof(int)), {0}};
    #pragma acc data copy(b, b.p[1:4])
    for (int step = 0; step < 2; step++) {
        b.n = 3 + step;
        #pragma acc update device(b)
        #pragma acc parallel loop present(b)
        for (int i = 1; i <= b.n; i++)
            b.p[i]++;
    }
    printf("%d %d\n", b.p[1], b.p[4]);
}

int main(void)
{
    struct grid s = {0, calloc(3, sizeof *s.q), calloc(3, sizeof *s.v)};
    for (int k = 0; k < 3; k++)
        s.q[k] = (struct block){k + 1, calloc(4, sizeof(int)), {0}};
    on_kernels(&s);
    show(&s);
    on_two_parts(s, s.v);
    show(&s);
    on_regions((struct model){&s});
    show(&s);
    on_entry();
    through_update();
    return 0;
}
