// Clauses that do not fit their allocation, or that outlive it.
#include "scenario.h"

struct series {
    int n;
    double *values;
#pragma acc shape(values[0:n])
};

SCENARIO(bytes_for_elements)
{
    double *x = malloc(n * sizeof *x); // bytes_for_elements: (128 bytes) was allocated at @
    #pragma acc enter data create(x[0:n * sizeof *x]) // bytes_for_elements: @: x[0:128] is 1024 bytes
} // bytes_for_elements: counts elements, not bytes

SCENARIO(last_for_count)
{
    double *x = ramp(n);
    #pragma acc enter data copyin(x[4:n - 1]) // last_for_count: @: x[4:15] is 120 bytes, 24 more
} // last_for_count: not [first:last]

SCENARIO(local_array)
{
    int counts[8] = {0};
    #pragma acc parallel loop copy(counts[0:n]) // local_array: @: counts[0:16] is 64 bytes, 32 more
    for (int i = 0; i < 8; i++)
        counts[i] = i;
    use(counts[1]);
}

SCENARIO(declared_length)
{
    struct series s = {n + 1, ramp(n)};
    #pragma acc enter data copyin(s) // declared_length: @: s.values[0:17] is 136 bytes, 8 more
} // declared_length: declare its length as at most 16 elements

SCENARIO(freed_in_region)
{
    double *x = ramp(n);
    #pragma acc data copy(x[0:n]) // freed_in_region: @: cannot copy back x
    {
        free(x); // freed_in_region: was freed at @
    }
}

SCENARIO(updated_after_realloc)
{
    double *x = ramp(n), *old = x;
    #pragma acc enter data copyin(x[0:n]) // updated_after_realloc: entered as x at @
    x = realloc(x, 100000 * sizeof *x); // updated_after_realloc: was freed at @
    #pragma acc update self(old[0:n]) // updated_after_realloc: @: cannot copy back old
}

SCENARIO(freed_never_deleted)
{
    double *work = ramp(n);
    #pragma acc enter data copyin(work[0:n]) // freed_never_deleted: @: work was entered here and never deleted
    free(work); // freed_never_deleted: was freed at @
}

SCENARIO(entered_twice_deleted_once)
{
    double *work = ramp(n);
    acc_copyin(work, n * sizeof *work); // entered_twice_deleted_once: @: work was entered here and never deleted
    acc_copyin(work, n * sizeof *work);
    acc_delete(work, n * sizeof *work);
    free(work);
}

SCENARIO(local_left_behind)
{
    double coefficients[4] = {1, 2, 3, n};
    #pragma acc enter data copyin(coefficients) // local_left_behind: @: coefficients was entered here and never deleted, but it went out of scope
}

SCENARIO(freed_just_before_delete)
{
    for (int i = 0; i < 3; i++) {
        double *x = ramp(n);
        #pragma acc enter data copyin(x[0:n])
        #pragma acc parallel loop present(x[0:n])
        for (int k = 0; k < n; k++)
            x[k] = 0;
        free(x);
        #pragma acc exit data delete(x[0:n])
    }
}

SCENARIO(live_data_left_at_the_end)
{
    struct series *s = malloc(sizeof *s);
    *s = (struct series){n, ramp(n)};
    #pragma acc enter data copyin(s[0:1])
}

SCENARIO(member_freed_under_a_kernel)
{
    struct { double *kept, *gone; } s = {ramp(n), ramp(n)};
    #pragma acc data copyin(s)
    {
        free(s.gone);
        #pragma acc serial
        s.kept[0] = s.kept[1] + s.gone[2]; // member_freed_under_a_kernel: @: a kernel read s.gone[2] after it left
    }
}
