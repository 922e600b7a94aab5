/* No programming model: on sim the CPU is the kernel, and on CUDA the driver's copies stand in. */
#include "harness.h"

#include "device/cuda_driver.h"

static void double_by_driver(struct row *on_device)
{
    struct row row;
    int values[64];
    assert_ok(RBI_CUDA(MemcpyDtoH, &row, (uintptr_t)on_device, sizeof row));
    assert_in_range(row.count, 1, 64);
    size_t size = (size_t)row.count * sizeof *values;
    assert_ok(RBI_CUDA(MemcpyDtoH, values, (uintptr_t)row.values, size));
    for (int i = 0; i < row.count; i++)
        values[i] *= 2;
    assert_ok(RBI_CUDA(MemcpyHtoD, (uintptr_t)row.values, values, size));
}

void double_rows(struct row *host, struct row *on_device, int count)
{
    (void)host;
    rootball_device *gpu;
    if (rbi_sim_contains((uintptr_t)on_device, sizeof *on_device)) {
        for (int i = 0; i < count; i++)
            for (int j = 0; j < on_device[i].count; j++)
                on_device[i].values[j] *= 2;
        return;
    }
    assert_ok(rbi_select_device("cuda", 0, &gpu));
    for (int i = 0; i < count; i++)
        double_by_driver(&on_device[i]);
}

bool model_enter(int *values, int count)
{
    (void)values, (void)count;
    return false;
}

void model_exit(int *values, int count)
{
    (void)values, (void)count;
}
