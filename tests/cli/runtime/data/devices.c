/* Needs two devices. Most cases must be the first use of OpenACC, so each is a run of its own. */
#include "check.h"

#include <pthread.h>

#define GPU acc_device_nvidia

static void *runs_on_host(void *result)
{
    int touched[1] = {0};
    #pragma acc serial copyin(touched)
    touched[0] = 1;
    *(int *)result = touched[0];
    return NULL;
}

static int is_on_host(void)
{
    int result;
    runs_on_host(&result);
    return result;
}

static int new_thread_is_on_host(void)
{
    pthread_t thread;
    int result;
    pthread_create(&thread, NULL, runs_on_host, &result);
    pthread_join(thread, NULL);
    return result;
}

static void threads(void)
{
    acc_set_device_type(acc_device_host);
    CHECK(new_thread_is_on_host());
    acc_set_device_type(GPU);
    CHECK(!new_thread_is_on_host());
}

static void host_instead(void)
{
    acc_set_device_type(acc_device_host);
    CHECK(is_on_host());
}

static void late_init(void)
{
    CHECK(acc_get_property(0, GPU, acc_property_memory) > 0);
    acc_init(GPU);
    CHECK(!is_on_host());
}

static void after_host_kernel(void)
{
    int x[1] = {0};
    #pragma acc serial copy(x) if(0)
    x[0] = 1;
    acc_init(GPU);
    CHECK(x[0] == 1 && !is_on_host());
}

static void types(void)
{
    int *p = counting(2, 0);
    acc_set_device_num(1, GPU);
    acc_copyin(p, 8);
    acc_set_device_type(acc_device_host);
    CHECK(is_on_host());
    acc_set_device_type(GPU);
    CHECK(acc_get_device_num(GPU) == 1 && acc_deviceptr(p) && acc_deviceptr(p) != p);
    acc_set_device_num(0, acc_device_host);
    CHECK(is_on_host());
    acc_set_device_num(0, GPU);
    CHECK(!is_on_host() && acc_get_device_num(GPU) == 0 && !acc_is_present(p, 8));
}

static void queries(void)
{
    CHECK(acc_get_device_num(acc_device_none) == -1);
    CHECK(!acc_get_property(2, GPU, acc_property_memory));
    CHECK(!acc_get_property(-1, GPU, acc_property_memory));
    CHECK(!acc_get_property_string(2, GPU, acc_property_name));
    CHECK(!strcmp(acc_get_property_string(7, acc_device_current, acc_property_name), "sim"));
}

static void add_later(int *p, int queue)
{
    #pragma acc serial present(p[0:2]) async(queue)
    p[0]++;
}

static void default_queue(void)
{
    int *p = counting(2, 0), first = acc_get_default_async();
    acc_copyin(p, 8);
    add_later(p, acc_async_noval);
    acc_update_self_async(p, 8, first);
    acc_set_default_async(4);
    #pragma acc wait(first)
    CHECK(first >= 0 && p[0] == 1 && acc_get_default_async() == 4);
    acc_set_default_async(first);
    CHECK(acc_get_default_async() == first);
    acc_set_default_async(4);
    acc_set_default_async(acc_async_default);
    CHECK(acc_get_default_async() == first);
}

/* Wrong by the standard, but right under plain GCC. */
static void missing_wait(void)
{
    int *p = counting(2, 0);
    acc_copyin(p, 8);
    add_later(p, 1);
    acc_set_device_num(1, GPU);
    acc_wait_all();
    acc_set_device_num(0, GPU);
    acc_copyout(p, 8);
    CHECK(p[0] == 1);
}

/* On device 1, from device 0. */
static void start_elsewhere(int *p)
{
    acc_set_device_num(1, GPU);
    add_later(p, 3);
    acc_update_self_async(p, 8, 3);
    acc_set_device_num(0, GPU);
}

static void numbered(void)
{
    int *p = counting(2, 0), *q = counting(2, 50), queues[] = {acc_async_sync, 3};
    acc_init_device(1, GPU);
    acc_copyin(p, 8);
    start_elsewhere(p);
    acc_wait_device(3, 1);
    CHECK(p[0] == 1 && acc_get_device_num(GPU) == 0);
    start_elsewhere(p);
    acc_wait_all_device(1);
    CHECK(p[0] == 2);
    start_elsewhere(p);
    acc_wait_device_async(3, 4, 1);
    acc_wait(4);
    CHECK(p[0] == 3);
    start_elsewhere(p);
    acc_wait_all_device_async(4, 1);
    acc_wait(4);
    CHECK(p[0] == 4);
    start_elsewhere(p);
    CHECK(acc_wait_any_device(2, queues, 1) == 1 && p[0] == 5 && acc_wait_any(1, queues) == -1);
    start_elsewhere(p);
    while (!acc_async_test_device(3, 1))
        continue;
    CHECK(p[0] == 6 && acc_async_test_all_device(1));

    acc_create(q, 8);
    start_elsewhere(p);
    acc_memcpy_d2d_async(q, p, 8, 0, 1, 3);
    acc_wait_device(3, 1);
    acc_memcpy_d2d(q + 1, q, 4, 0, 0);
    CHECK(q[0] == 50);
    acc_update_self(q, 8);
    CHECK(q[0] == 7 && q[1] == 7);

    acc_shutdown_device(1, GPU);
    CHECK(acc_is_present(q, 8));
    acc_set_device_num(1, GPU);
    CHECK(!acc_is_present(p, 8));
}

static void within_device(void)
{
    int *p = counting(2, 5), *q = malloc(8);
    acc_memcpy_device_async(acc_create(q, 8), acc_copyin(p, 8), 8, 2);
    #pragma acc serial present(q[0:2]) async(2)
    q[0] += q[1];
    acc_wait(2);
    acc_copyout(q, 8);
    CHECK(q[0] == 11);
}

static void no_device(void)
{
    acc_wait_device(1, 2);
}

static void absent_source(void)
{
    int *p = counting(2, 0);
    acc_copyin(p, 8);
    acc_memcpy_d2d(p, p, 8, 0, 1);
}

int main(int argc, char **argv)
{
#define CASE(name) !strcmp(argv[argc - 1], #name) ? name() :
    CASE(threads) CASE(late_init) CASE(after_host_kernel) CASE(types) CASE(queries)
    CASE(missing_wait) CASE(numbered) CASE(within_device) CASE(no_device) CASE(absent_source)
    CASE(default_queue) CASE(host_instead) abort();
    puts("ok");
}
