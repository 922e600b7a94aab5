#include "check.h"

struct job { int n, result, *v; };

static void *on_device(void *slot)
{
    void *value;
    acc_memcpy_from_device(&value, acc_deviceptr(slot), sizeof value);
    return value;
}

/* Only the part that is named comes back, whichever clause is first. */
static void a_part_of_the_input_is_the_output(void)
{
    int *work = counting(8, 0), *low = work, *high = work + 6;
    #pragma acc serial copyin(work[0:8]) copyout(high[0:2])
    work[1] = high[0] = high[1] = work[5] * 2;
    CHECK(work[1] == 1 && work[6] == 10 && work[7] == 10);

    #pragma acc data copyout(low[0:2], high[0:2]) copyin(work[0:8])
    {
        #pragma acc serial
        work[3] = low[0] = low[1] = high[0] = high[1] = work[2] * 10;
        work[4] = -1;
    }
    CHECK(work[0] == 20 && work[3] == 3 && work[4] == -1 && work[7] == 20);
    CHECK(!acc_is_present(work, 1));

    #pragma acc serial copy(high[0:1]) create(work[0:8]) async(1)
    high[0]++;
    #pragma acc wait(1)
    CHECK(work[6] == 21 && work[7] == 20);
}

static void present_data_only_counts(void)
{
    int *work = counting(8, 0), *part = work + 2;
    acc_copyin(work, 32);
    part[0] = 50;
    #pragma acc serial create(work[0:8]) copy(part[0:2])
    part[1] = part[0] + 5;
    CHECK(part[1] == 3);
    acc_copyout(work, 32);
    CHECK(part[1] == 7);
}

static void members_and_views(void)
{
    int *pool = counting(8, 0);
    struct job job = {2, 0, pool + 4};
    #pragma acc serial copyin(job, pool[0:8]) copyout(job.result) copy(job.v[0:2])
    job.n = job.result = job.v[0] = pool[7] + job.v[1];
    CHECK(job.n == 2 && job.result == 12 && pool[4] == 12);
}

static void exits_in_either_order(void)
{
    for (int order = 0; order < 2; order++)
        for (int offset = 0; offset < 2; offset++) {
            int *in = counting(4, 0), *out = in + offset, n = 4 - offset;
            #pragma acc enter data create(out[0:n]) copyin(in[0:4])
            #pragma acc serial present(in[0:4], out[0:n])
            out[0] = in[3] + 10;
            #pragma acc exit data copyout(out[0:n]) delete(in[0:4]) if(order)
            #pragma acc exit data delete(in[0:4]) copyout(out[0:n]) if(!order)
            CHECK(out[0] == 13 && !acc_is_present(in, 1));
        }
}

static void updates_keep_their_order(void)
{
    int *p = counting(4, 0);
    #pragma acc data copy(p[0:4])
    {
        #pragma acc serial async(1)
        p[0] = 9;
        #pragma acc wait
        #pragma acc update self(p[0:4]) device(p[0:4])
        CHECK(p[0] == 9);
    }
    CHECK(p[0] == 9);
}

static void empty_sections_attach(int none)
{
    struct job job = {4};
    int *values = counting(4, 0);
    acc_create(&job, sizeof job);
    #pragma acc enter data copyin(job.v[0:none])
    CHECK(on_device(&job.v) == NULL);
    #pragma acc exit data delete(job.v[0:none])

    void *copy = acc_copyin(job.v = values, 16);
    #pragma acc enter data copyin(job.v[0:none])
    CHECK(on_device(&job.v) == copy);
    #pragma acc exit data delete(job.v[0:none])
    CHECK(on_device(&job.v) == values && acc_is_present(values, 16));
    acc_delete(values, 16);
    acc_delete(&job, sizeof job);
}

static void no_bytes(void)
{
    int *pool = counting(4, 0);
    CHECK(!acc_copyin(pool, 0) && !acc_create(NULL, 0) && !acc_malloc(0) && !acc_hostptr(NULL));
    acc_update_self(pool, 0);
    acc_copyout(NULL, 0);
    acc_free(NULL);

    int *copy = acc_copyin(pool, 16);
    CHECK(acc_copyin(pool + 2, 0) == copy + 2 && acc_is_present(pool, 0));
    acc_delete(pool + 2, 0);
    CHECK(acc_is_present(pool, 16));
    acc_delete(pool, 0);
    CHECK(!acc_is_present(pool, 0));
}

int main(int argc, char **argv)
{
    a_part_of_the_input_is_the_output();
    present_data_only_counts();
    members_and_views();
    exits_in_either_order();
    updates_keep_their_order();
    empty_sections_attach(argc - 1);
    no_bytes();
    puts("ok");
}
