#include "check.h"

#include <pthread.h>

struct series { int n; int *v; };

static int factor = 2, *table;
static struct series declared;
static int linked[4];
#pragma acc declare copyin(factor) create(table, declared) link(linked)

#pragma acc routine seq
static int looked_up(int i)
{
    return factor * table[i] + declared.v[i];
}

static int on_device(int *p)
{
    int value;
    acc_memcpy_from_device(&value, acc_deviceptr(p), sizeof value);
    return value;
}

static void counts(void)
{
    int *p = counting(8, 0);
    int *address = acc_pcopyin(p, 32);
    CHECK(address != p && acc_present_or_create(p + 2, 8) == address + 2);
    CHECK(acc_hostptr(address + 7) == p + 7 && !acc_deviceptr(p + 8));
    p[0] = 5;
    acc_copyout(p, 32);
    CHECK(p[0] == 5 && acc_is_present(p, 32) && !acc_is_present(p, 33));
    acc_create(p, 32);
    acc_copyout_finalize(p, 32);
    CHECK(p[0] == 0 && !acc_is_present(p, 4));
    acc_delete(p, 32);
}

static void attachments(void)
{
    struct series s = {2, counting(2, 0)}, *mirror = acc_copyin(&s, sizeof s);
    int *target = acc_copyin(s.v, 8), *seen;
    acc_attach((void **)&s.v);
    acc_attach((void **)&s.v);
    acc_detach((void **)&s.v);
    acc_memcpy_from_device(&seen, &mirror->v, sizeof seen);
    CHECK(seen == target);
    acc_detach_finalize((void **)&s.v);
    acc_memcpy_from_device(&seen, &mirror->v, sizeof seen);
    CHECK(seen == s.v);
    acc_delete(s.v, 8);
    acc_delete(&s, sizeof s);
}

static void own_device_memory(void)
{
    int *p = counting(4, 0), *memory = acc_malloc(16);
    acc_map_data(p, memory, 16);
    acc_update_device(p, 16);
    #pragma acc parallel loop copy(p[0:4])
    for (int i = 0; i < 4; i++)
        p[i] += 10;
    CHECK(p[3] == 3 && on_device(p + 3) == 13);
    #pragma acc host_data use_device(p)
    CHECK(p == memory);
    acc_unmap_data(p);
    CHECK(!acc_is_present(p, 4));
    acc_free(memory);
}

static void queues(void)
{
    int *p = counting(4, 0);
    acc_copyin_async(p, 16, 1);
    #pragma acc parallel loop present(p[0:4]) wait(1) async(2)
    for (int i = 0; i < 4; i++)
        p[i] *= 3;
    acc_wait_async(2, 3);
    acc_copyout_async(p, 16, 3);
    acc_wait(3);
    CHECK(p[3] == 9 && acc_async_test(3));
}

/* Wrong by the standard, but right under plain GCC. */
static void a_missing_wait(void)
{
    int *p = counting(4, 0);
    #pragma acc data copy(p[0:4])
    #pragma acc parallel loop async(5)
    for (int i = 0; i < 4; i++)
        p[i] *= 3;
    CHECK(p[3] == 9);
}

static void declare_variables(void)
{
    int result[4];
    factor = 100;
    table = counting(4, 1);
    declared = (struct series){4, counting(4, 10)};
    linked[3] = 1000;
    #pragma acc enter data copyin(table[0:4])
    #pragma acc update device(declared)
    #pragma acc parallel loop copyout(result) copyin(linked)
    for (int i = 0; i < 4; i++)
        result[i] = looked_up(i) + linked[i];
    CHECK(result[3] == 2 * 4 + 13 + 1000 && acc_is_present(&factor, sizeof factor));
    #pragma acc exit data delete(table[0:4])
}

static int *shared_input;

static void *work(void *own)
{
    struct series *s = own;
    const int *input = shared_input;
    for (int round = 0; round < 50; round++) {
        #pragma acc parallel loop copy(s[0:1])
        for (int i = 0; i < s->n; i++)
            s->v[i] += input[i];
    }
    return NULL;
}

static void threads(void)
{
    pthread_t ids[4];
    struct series each[4];
    shared_input = counting(100, 0);
    for (int t = 0; t < 4; t++) {
        each[t] = (struct series){100, counting(100, t)};
        pthread_create(&ids[t], NULL, work, &each[t]);
    }
    for (int t = 0; t < 4; t++) {
        pthread_join(ids[t], NULL);
        CHECK(each[t].v[99] == t + 99 * 51);
    }
}

static void devices(void)
{
    int *p = counting(2, 1);
    acc_copyin(p, 8);
    if (acc_get_num_devices(acc_device_nvidia) > 1) {
        acc_set_device_num(1, acc_device_nvidia);
        CHECK(!acc_is_present(p, 8));
        acc_set_device_num(0, acc_device_nvidia);
    }
    acc_set_device_type(acc_device_host);
    #pragma acc serial copyin(p[0:2])
    p[0] = 7;
    CHECK(p[0] == 7 && acc_deviceptr(p) == p);
    acc_set_device_type(acc_device_nvidia);
    CHECK(on_device(p) == 1);

    acc_shutdown(acc_device_nvidia);
    acc_init(acc_device_nvidia);
    CHECK(!acc_is_present(p, 8) && on_device(&factor) == 2);
    #pragma acc serial copy(p[0:2])
    p[1] += p[0];
    CHECK(p[1] == 9);
}

int main(void)
{
    acc_init(acc_device_nvidia);
    counts();
    attachments();
    own_device_memory();
    queues();
    a_missing_wait();
    declare_variables();
    threads();
    devices();
    puts("ok");
}
