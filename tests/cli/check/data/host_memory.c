// Hand-written deep copies that leave something out.
// flags: --shallow
#include "scenario.h"

struct zone { int n; int **rows; };
struct grid { int n; double *u, *v; const char *label; };
struct node { int value; struct node *next; };

SCENARIO(rows_left_behind)
{
    struct zone *z = malloc(3 * sizeof *z);
    for (int i = 0; i < 3; i++) {
        z[i] = (struct zone){2, malloc(2 * sizeof(int *))};
        for (int r = 0; r < 2; r++)
            z[i].rows[r] = calloc(4, sizeof(int)); // rows_left_behind: the row (16 bytes) was allocated at @
    }
    #pragma acc enter data copyin(z[0:3])
    for (int i = 0; i < 3; i++) {
        #pragma acc enter data copyin(z[i].rows[0:2]) // rows_left_behind: z[2].rows was copied at @
    }
    #pragma acc parallel loop present(z[0:3])
    for (int k = 0; k < 4; k++)
        z[2].rows[1][k] += k; // rows_left_behind: @: a kernel read host memory through z[2].rows[1]
}

SCENARIO(member_before_struct)
{
    struct grid g = {n, ramp(n)};
    #pragma acc enter data copyin(g.u[0:n]) // member_before_struct: put on the device at @, but the pointer is not attached
    #pragma acc enter data copyin(g)
    #pragma acc parallel loop present(g)
    for (int i = 0; i < n; i++)
        g.u[i] = 0; // member_before_struct: @: a kernel wrote host memory through g.u
    #pragma acc exit data delete(g)
}

SCENARIO(list_head_only)
{
    struct node last = {2, NULL}, *head = malloc(sizeof *head);
    *head = (struct node){1, &last};
    int sum = 0;
    #pragma acc serial copyin(head[0:1]) copy(sum)
    sum = head->next->value; // list_head_only: @: a kernel read host memory through head->next
    use(sum);
}

SCENARIO(no_clause)
{
    double *x = ramp(n);
    #pragma acc parallel loop
    for (int i = 0; i < n; i++)
        x[i] = 1; // no_clause: @: a kernel wrote host memory through x
} // no_clause: copyin(x[0:16])

SCENARIO(host_deviceptr)
{
    double *x = ramp(n);
    #pragma acc parallel loop deviceptr(x) // host_deviceptr: in place of deviceptr
    for (int i = 0; i < n; i++)
        x[i] = 1; // host_deviceptr: @: a kernel wrote host memory through x
}

SCENARIO(by_memcpy)
{
    struct grid g = {n, ramp(n), ramp(n)};
    #pragma acc data copy(g) copy(g.u[0:n])
    #pragma acc serial present(g)
    memcpy(g.u, g.v, g.n * sizeof *g.u); // by_memcpy: @: a kernel read host memory through g.v
}

SCENARIO(literal_member)
{
    struct grid g = {.label = "pressure"};
    #pragma acc serial copy(g)
    g.n = strlen(g.label); // literal_member: @: a kernel read host memory through g.label
} // literal_member: name it: g.label[0:n]

SCENARIO(null_member)
{
    struct grid g = {n};
    #pragma acc parallel loop copy(g)
    for (int i = 0; i < n; i++)
        g.v[i] = 0; // null_member: @: a kernel wrote through a null pointer
    // null_member: g.v is null on the device
}

SCENARIO(repeats_are_counted)
{
    struct grid g = {n, ramp(n)};
    for (int step = 0; step < 100; step++) {
        #pragma acc parallel loop copyin(g)
        for (int i = 0; i < n; i++)
            g.u[i] = step; // repeats_are_counted: 1600 times: @
    }
}

SCENARIO(complete_by_hand)
{
    struct grid g = {n, ramp(n), ramp(n), "host only"};
    #pragma acc enter data copyin(g) copyin(g.u[0:n]) create(g.v[0:n])
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop present(g)
        for (int i = 0; i < n; i++)
            g.v[i] = g.u[i] + 1;
        #pragma acc exit data detach(g.u, g.v)
        double *old = g.u;
        g.u = g.v, g.v = old;
        #pragma acc enter data attach(g.u, g.v)
    }
    #pragma acc exit data copyout(g.u[0:n]) delete(g.v[0:n])
    #pragma acc exit data delete(g)
    use(g.u[3] + strlen(g.label));
}

SCENARIO(freed_by_the_kernel)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[0:n])
    for (int i = 0; i < n; i++) {
        volatile double *own = malloc(n * sizeof *own);
        own[9] = i;
        free((void *)own); // freed_by_the_kernel: it was freed at @
        u[i] = own[9]; // freed_by_the_kernel: @: a kernel read memory that a kernel has freed
    }
    use(u[3]);
}
