/* GCC's openacc.h, and the routines of OpenACC 3.3 that it lacks and Rootball's runtime has. */
#include_next <openacc.h>

#ifndef ROOTBALL_OPENACC_H
#define ROOTBALL_OPENACC_H

#ifndef acc_async_default
#define acc_async_default (-3)
#endif

#ifdef __cplusplus
extern "C" {
#endif

int acc_get_default_async(void) __GOACC_NOTHROW;
void acc_set_default_async(int) __GOACC_NOTHROW;
void acc_memcpy_device(void *, void *, size_t) __GOACC_NOTHROW;
void acc_memcpy_device_async(void *, void *, size_t, int) __GOACC_NOTHROW;

void acc_init_device(int, acc_device_t) __GOACC_NOTHROW;
void acc_shutdown_device(int, acc_device_t) __GOACC_NOTHROW;
int acc_async_test_device(int, int) __GOACC_NOTHROW;
int acc_async_test_all_device(int) __GOACC_NOTHROW;
void acc_wait_device(int, int) __GOACC_NOTHROW;
void acc_wait_device_async(int, int, int) __GOACC_NOTHROW;
void acc_wait_all_device(int) __GOACC_NOTHROW;
void acc_wait_all_device_async(int, int) __GOACC_NOTHROW;
int acc_wait_any(int, int[]) __GOACC_NOTHROW;
int acc_wait_any_device(int, int[], int) __GOACC_NOTHROW;
void acc_memcpy_d2d(void *, void *, size_t, int, int) __GOACC_NOTHROW;
void acc_memcpy_d2d_async(void *, void *, size_t, int, int, int) __GOACC_NOTHROW;

#ifdef __cplusplus
}
#endif

#endif
