// What a launch passes: results and values that are present or not, large copies, and queues.
// flags: -fopenmp
// modes: sim check gpu
#include "../../cli/runtime/data/check.h"

struct wide { int values[600]; };

static void results(void)
{
    int *p = counting(1000, 1);
    long sum = 7, present = 100;
    #pragma acc enter data copyin(p[0:1000], present)
    for (int round = 0; round < 2; round++) {
        #pragma acc parallel loop reduction(+:sum, present)
        for (int i = 0; i < 1000; i++) {
            sum += p[i];
            present += 1;
        }
    }
    CHECK(sum == 7 + 2 * 500500);
    for (int round = 0; round < 3; round++) {
        #pragma acc parallel loop reduction(+:sum) async(1)
        for (int i = 0; i < 1000; i++)
            sum += 1;
    }
    #pragma acc wait(1)
    #pragma acc exit data delete(p[0:1000]) copyout(present)
    CHECK(sum == 7 + 2 * 500500 + 3000 && present == 2100);
}

static void the_device_has_the_current_value(void)
{
    int step = 1, out[4];
    #pragma acc data copyin(step) copyout(out)
    {
        #pragma acc serial present(step) async(2)
        step = 5;
        #pragma acc kernels async(2)
        for (int i = 0; i < 4; i++)
            out[i] = i * step;
        #pragma acc wait
    }
    CHECK(out[3] == 15);
}

static void each_launch_has_its_own_copy(void)
{
    struct wide wide = {{0}};
    int seen[8];
    #pragma acc data copyout(seen)
    {
        for (int i = 0; i < 8; i++) {
            wide.values[599] = i * i;
            #pragma acc serial firstprivate(wide) async(i % 2)
            seen[i] = wide.values[599];
        }
        #pragma acc wait
    }
    CHECK(seen[2] == 4 && seen[7] == 49);
}

static void zeros(void)
{
    int *fresh = counting(4, 1), *old = counting(4, 1), grid[3][4];
    memset(grid, 1, sizeof grid);
    #pragma acc enter data copyin(old[0:4])
    #pragma acc data copyout(zero: fresh[0:4], old[0:4], grid[0:3][1:2]) async(3)
    #pragma acc serial async(3)
    fresh[1] += 2;
    #pragma acc wait(devnum: acc_get_device_num(acc_device_current): queues: 3)
    #pragma acc exit data copyout(old[0:4])
    CHECK(fresh[0] == 0 && fresh[1] == 2 && old[3] == 4);
    CHECK(grid[1][0] && !grid[1][1] && !grid[2][2] && grid[1][3]);
}

static void threads_share_a_device(void)
{
    long sums[4] = {0};
    #pragma omp parallel for num_threads(4)
    for (int t = 0; t < 4; t++) {
        for (int round = 0; round < 20; round++) {
            long sum = 0;
            #pragma acc parallel loop reduction(+:sum)
            for (int i = 0; i < 500; i++)
                sum += t;
            sums[t] += sum;
        }
    }
    CHECK(sums[1] == 10000 && sums[3] == 30000);
}

int main(void)
{
    results();
    the_device_has_the_current_value();
    each_launch_has_its_own_copy();
    zeros();
    threads_share_a_device();
    puts("ok");
}
