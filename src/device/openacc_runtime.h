/* The OpenACC runtime that the program has loaded, and a way to call it for any of its devices. */
#ifndef ROOTBALL_DEVICE_OPENACC_RUNTIME_H
#define ROOTBALL_DEVICE_OPENACC_RUNTIME_H

#include "device/unit.h"

/* CALL(result, name after "acc_", parameters). OpenACC 2.5 has all of these. */
#define RBI_OPENACC_CALLS(CALL)                                                                    \
    CALL(int, get_num_devices, int type)                                                           \
    CALL(int, get_device_type, void)                                                               \
    CALL(int, get_device_num, int type)                                                            \
    CALL(void, set_device_type, int type)                                                          \
    CALL(void, set_device_num, int number, int type)                                               \
    CALL(void *, malloc, size_t size)                                                              \
    CALL(void, free, void *address)                                                                \
    CALL(void, memcpy_to_device, void *to, void *from, size_t size)                                \
    CALL(void, memcpy_from_device, void *to, void *from, size_t size)                              \
    CALL(int, is_present, const void *host, size_t size)                                           \
    CALL(void *, deviceptr, const void *host)                                                      \
    CALL(void, map_data, const void *host, void *address, size_t size)                             \
    CALL(void, unmap_data, const void *host)                                                       \
    CALL(int, async_test, int queue)                                                               \
    CALL(void, wait, int queue)                                                                    \
    CALL(void, wait_all, void)

/* These may be NULL. */
#define RBI_OPENACC_EXTRAS(CALL)                                                                   \
    CALL(void, memcpy_to_device_async, void *to, void *from, size_t size, int queue)               \
    CALL(void, memcpy_from_device_async, void *to, void *from, size_t size, int queue)             \
    CALL(const char *, get_property_string, int number, int type, int property)                    \
    CALL(void *, get_current_cuda_context, void)                                                   \
    CALL(void *, get_cuda_stream, int queue)

struct rbi_openacc {
#define RBI_OPENACC_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    RBI_OPENACC_CALLS(RBI_OPENACC_MEMBER)
    RBI_OPENACC_EXTRAS(RBI_OPENACC_MEMBER)
#undef RBI_OPENACC_MEMBER
};

/* Valid once rbi_load_openacc has succeeded. */
extern struct rbi_openacc rbi_oacc;
rootball_status rbi_load_openacc(void);

/* The calling thread's device type, after the runtime has given the thread a device. */
int rbi_openacc_type(void);

/* Runs `task` with the unit as the current OpenACC device. A unit's variant is its device type. */
rootball_status rbi_on_openacc_device(struct rbi_unit *unit, void (*task)(void *), void *context);

#endif
