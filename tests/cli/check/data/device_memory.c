// The host uses device addresses as its own, and kernels leave their blocks.
#include "scenario.h"

struct particle { float x, y, z; int cell; };
struct mesh { int n; int **neighbours; double *weight; };
struct excluded {
    double *kept;
#pragma rootball exclude(kept)
};

SCENARIO(through_deviceptr)
{
    double *x = ramp(n);
    #pragma acc enter data copyin(x[0:n])
    double *d = acc_deviceptr(x); // through_deviceptr: was taken at @
    d[3] = 0; // through_deviceptr: @: the host wrote device memory: the device's copy of x[3]
}

SCENARIO(memset_of_acc_malloc)
{
    double *d = acc_malloc(n * sizeof *d); // memset_of_acc_malloc: allocated at @
    memset(d, 0, n * sizeof *d); // memset_of_acc_malloc: @: the host wrote memory from acc_malloc
    acc_free(d);
}

SCENARIO(fwrite_in_host_data)
{
    double *field = ramp(n);
    #pragma acc data copyin(field[0:n])
    #pragma acc host_data use_device(field)
    fwrite(field, sizeof *field, n, stdout); // fwrite_in_host_data: @: the host read device memory: the device's copy of field[0]
}

SCENARIO(device_address_in_clause)
{
    double *d = acc_malloc(n * sizeof *d);
    #pragma acc enter data copyin(d[0:n]) // device_address_in_clause: @: d is a device address
}

SCENARIO(stencil_before_start)
{
    double *u = ramp(n), *v = ramp(n);
    #pragma acc parallel loop copyin(u[0:n]) copy(v[0:n])
    for (int i = 0; i < n; i++)
        v[i] = u[i - 1]; // stencil_before_start: @: a kernel read u[-1], before the start of u
}

SCENARIO(section_too_short)
{
    double *u = ramp(n);
    #pragma acc parallel loop copy(u[1:n - 2]) // section_too_short: the device has u[1:14]
    for (int i = 1; i < n; i++)
        u[i] = 0; // section_too_short: @: a kernel wrote u[15], past the end of the section
}

SCENARIO(ragged_row)
{
    struct mesh m = {n, malloc(n * sizeof(int *))};
    for (int i = 0; i < n; i++)
        m.neighbours[i] = calloc(i == 5 ? 3 : 4, sizeof(int)); // ragged_row: (12 bytes) was allocated at @
    #pragma acc parallel loop copy(m)
    for (int i = 0; i < n; i++)
        m.neighbours[i][3] = i; // ragged_row: @: a kernel wrote m.neighbours[5][3], past the end
}

SCENARIO(table_columns)
{
    double *rows[4] = {ramp(n), ramp(n), ramp(n), ramp(n)}, **a = rows;
    #pragma acc parallel loop copy(a[0:4][0:6])
    for (int j = 0; j <= 6; j++)
        a[2][j] = 0; // table_columns: @: a kernel wrote a[2][6], past the end
}

SCENARIO(struct_array)
{
    struct particle *p = calloc(n, sizeof *p);
    #pragma acc parallel loop copy(p[0:n])
    for (int i = 0; i <= n; i++)
        p[i].cell = i; // struct_array: @: a kernel wrote p[16].cell, past the end of p
}

SCENARIO(beyond_acc_malloc)
{
    float *d = acc_malloc(n); // beyond_acc_malloc: allocated at @
    #pragma acc parallel loop deviceptr(d)
    for (int i = 0; i < n; i++)
        d[i] = 0; // beyond_acc_malloc: @: a kernel wrote past the end of memory from acc_malloc
}

SCENARIO(used_after_exit)
{
    double *x = ramp(n), *d = acc_copyin(x, n * sizeof *x);
    acc_delete(x, n * sizeof *x); // used_after_exit: it left at @
    #pragma acc parallel loop deviceptr(d)
    for (int i = 0; i < n; i++)
        d[i] = 0; // used_after_exit: @: a kernel wrote x[0] after it left the device
}

SCENARIO(excluded_member)
{
    struct excluded e = {ramp(n)};
    #pragma acc parallel loop copy(e) // excluded_member: e.kept is not followed
    for (int i = 0; i < n; i++)
        e.kept[i] = 0; // excluded_member: @: a kernel wrote host memory through e.kept
}

SCENARIO(member_into_a_shorter_section)
{
    struct mesh m = {n, NULL, ramp(n)};
    double *w = m.weight, sum = 0;
    for (int length = n; length >= 4; length /= 4) {
        #pragma acc parallel loop copyin(w[0:length]) copy(m) reduction(+:sum)
        for (int i = 0; i < n; i++)
            sum += m.weight[i];
    }
    use(sum);
}

SCENARIO(member_that_counts_from_two)
{
    static struct mesh m; // below the heap, so that on the device the stray write cannot land in it
    m = (struct mesh){n, NULL, ramp(n) - 2};
    #pragma acc serial copy(m)
    m.weight[2] = 0;
}
