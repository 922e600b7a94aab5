/* OpenACC 3's routines that name a device by its number. Each makes that device the current one for
 * a moment, and calls the routine of OpenACC 2 there. */
#include "runtime/runtime.h"

#include <stdlib.h>

/* This library's own. */
int acc_get_num_devices(int type), acc_get_device_type(void), acc_get_device_num(int type);
void acc_set_device_num(int number, int type), acc_shutdown(int type);
int acc_async_test(int queue), acc_async_test_all(void), acc_wait_any(int count, int queues[]);
void acc_wait(int queue), acc_wait_async(int queue, int waiter);
void acc_wait_all(void), acc_wait_all_async(int waiter);
void *acc_deviceptr(void *host);
void acc_memcpy_from_device(void *to, void *from, size_t size);
void acc_memcpy_to_device_async(void *to, void *from, size_t size, int queue);

static int current_number(void)
{
    return acc_get_device_num(rbi_acc_start_libgomp());
}

static void check_number(const char *routine, int number, int type)
{
    const int count = acc_get_num_devices(type);
    if (number < 0 || number >= count)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "%s was given device %d, and there are %d of its type", routine,
                              number, count),
                     NULL);
}

/* Returns the number to go back to. */
static int go_to(const char *routine, int number)
{
    const int here = current_number();
    if (number != here) {
        check_number(routine, number, acc_get_device_type());
        acc_set_device_num(number, acc_get_device_type());
    }
    return here;
}

#define ON_DEVICE(number, statement)                                                               \
    do {                                                                                           \
        const int here = go_to(__func__, number);                                                  \
        statement;                                                                                 \
        go_to(__func__, here);                                                                     \
    } while (0)

RBI_EXPORT void acc_init_device(int number, int type)
{
    check_number(__func__, number, type);
    acc_set_device_num(number, type);
}

/* libgomp can only end all devices of a type, so one among several loses its data and stays open.
 */
RBI_EXPORT void acc_shutdown_device(int number, int type)
{
    check_number(__func__, number, type);
    if (acc_get_num_devices(type) == 1) {
        acc_shutdown(type);
        return;
    }
    const int before = rbi_acc_start_libgomp();
    const int here = current_number();
    acc_set_device_num(number, type);
    rbi_acc_empty_device(rbi_acc_device(rbi_acc_thread()));
    rbi_acc_invalidate();
    acc_set_device_num(here, before);
}

/* ---- Queues ---- */

RBI_EXPORT int acc_async_test_device(int queue, int number)
{
    int done;
    ON_DEVICE(number, done = acc_async_test(queue));
    return done;
}

RBI_EXPORT int acc_async_test_all_device(int number)
{
    int done;
    ON_DEVICE(number, done = acc_async_test_all());
    return done;
}

RBI_EXPORT int acc_wait_any_device(int count, int queues[], int number)
{
    int index;
    ON_DEVICE(number, index = acc_wait_any(count, queues));
    return index;
}

RBI_EXPORT void acc_wait_device(int queue, int number)
{
    ON_DEVICE(number, acc_wait(queue));
}

RBI_EXPORT void acc_wait_all_device(int number)
{
    ON_DEVICE(number, acc_wait_all());
}

/* No queue can follow one of another device, so then the host waits, as the standard allows. */
RBI_EXPORT void acc_wait_device_async(int queue, int waiter, int number)
{
    ON_DEVICE(number, acc_wait_async(queue, number == here ? waiter : RBI_NO_QUEUE));
}

RBI_EXPORT void acc_wait_all_device_async(int waiter, int number)
{
    ON_DEVICE(number, acc_wait_all_async(number == here ? waiter : RBI_NO_QUEUE));
}

/* ---- Copies between devices ---- */

static void *device_copy_of(void *host, size_t size, const char *role)
{
    rootball_device *device = rbi_acc_device(rbi_acc_thread());
    uintptr_t address;
    if (!host || (device && rbi_acc_find(device, (uintptr_t)host, size, 0, &address) < RBI_CARRIED))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ABSENT,
                              "acc_memcpy_d2d: its %s, %zu bytes at %p, is not present on device %d"
                              "\n  fix: pass a host address whose data is all on that device",
                              role, size, host, current_number()),
                     NULL);
    return acc_deviceptr(host);
}

RBI_EXPORT void acc_memcpy_d2d_async(void *to, void *from, size_t size, int to_number,
                                     int from_number, int queue)
{
    if (!size)
        return;
    void *buffer = rbi_acc_resize(NULL, size, 1);
    const int here = go_to("acc_memcpy_d2d", from_number);
    acc_wait(queue);
    acc_memcpy_from_device(buffer, device_copy_of(from, size, "source"), size);
    go_to("acc_memcpy_d2d", to_number);
    /* On a queue, where the checker sees it. */
    acc_memcpy_to_device_async(device_copy_of(to, size, "destination"), buffer, size, 0);
    acc_wait(0);
    go_to("acc_memcpy_d2d", here);
    free(buffer);
}

RBI_EXPORT void acc_memcpy_d2d(void *to, void *from, size_t size, int to_number, int from_number)
{
    acc_memcpy_d2d_async(to, from, size, to_number, from_number, RBI_NO_QUEUE);
}
