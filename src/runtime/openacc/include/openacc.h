/* The routines of OpenACC 3.3, as Rootball's runtime has them. The constants have GCC's values, so
 * objects that were built with either header work together. */
#ifndef _OPENACC_H
#define _OPENACC_H 1

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum acc_device_t {
    acc_device_current = -1,
    acc_device_none = 0,
    acc_device_default = 1,
    acc_device_host = 2,
    acc_device_not_host = 4,
    acc_device_nvidia = 5,
    acc_device_radeon = 8,
    acc_device_last_ = __INT_MAX__
} acc_device_t;

typedef enum acc_device_property_t {
    acc_property_memory = 1,
    acc_property_free_memory = 2,
    acc_property_shared_memory_support = 3,
    acc_property_name = 0x10001,
    acc_property_vendor = 0x10002,
    acc_property_driver = 0x10003
} acc_device_property_t;

typedef enum acc_async_t {
    acc_async_noval = -1,
    acc_async_sync = -2,
    acc_async_default = -3
} acc_async_t;

#define ROOTBALL_ROUTINE_ __attribute__((__nothrow__, __visibility__("default")))

/* Devices. A number comes before a type. */
ROOTBALL_ROUTINE_ int acc_get_num_devices(acc_device_t);
ROOTBALL_ROUTINE_ void acc_set_device_type(acc_device_t);
ROOTBALL_ROUTINE_ acc_device_t acc_get_device_type(void);
ROOTBALL_ROUTINE_ void acc_set_device_num(int, acc_device_t);
ROOTBALL_ROUTINE_ int acc_get_device_num(acc_device_t);
ROOTBALL_ROUTINE_ size_t acc_get_property(int, acc_device_t, acc_device_property_t);
ROOTBALL_ROUTINE_ const char *acc_get_property_string(int, acc_device_t, acc_device_property_t);
ROOTBALL_ROUTINE_ void acc_init(acc_device_t);
ROOTBALL_ROUTINE_ void acc_init_device(int, acc_device_t);
ROOTBALL_ROUTINE_ void acc_shutdown(acc_device_t);
ROOTBALL_ROUTINE_ void acc_shutdown_device(int, acc_device_t);
#ifdef __cplusplus
ROOTBALL_ROUTINE_ int acc_on_device(int);
#else
ROOTBALL_ROUTINE_ int acc_on_device(acc_device_t);
#endif

/* Queues. The queue that waits follows the one that it waits for; a device's number is last. */
ROOTBALL_ROUTINE_ int acc_async_test(int);
ROOTBALL_ROUTINE_ int acc_async_test_device(int, int);
ROOTBALL_ROUTINE_ int acc_async_test_all(void);
ROOTBALL_ROUTINE_ int acc_async_test_all_device(int);
ROOTBALL_ROUTINE_ void acc_wait(int);
ROOTBALL_ROUTINE_ void acc_wait_device(int, int);
ROOTBALL_ROUTINE_ void acc_wait_async(int, int);
ROOTBALL_ROUTINE_ void acc_wait_device_async(int, int, int);
ROOTBALL_ROUTINE_ void acc_wait_all(void);
ROOTBALL_ROUTINE_ void acc_wait_all_device(int);
ROOTBALL_ROUTINE_ void acc_wait_all_async(int);
ROOTBALL_ROUTINE_ void acc_wait_all_device_async(int, int);
ROOTBALL_ROUTINE_ int acc_wait_any(int, int[]);
ROOTBALL_ROUTINE_ int acc_wait_any_device(int, int[], int);
ROOTBALL_ROUTINE_ int acc_get_default_async(void);
ROOTBALL_ROUTINE_ void acc_set_default_async(int);

/* Data, by host address and size in bytes. */
ROOTBALL_ROUTINE_ void *acc_copyin(void *, size_t);
ROOTBALL_ROUTINE_ void acc_copyin_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void *acc_create(void *, size_t);
ROOTBALL_ROUTINE_ void acc_create_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_copyout(void *, size_t);
ROOTBALL_ROUTINE_ void acc_copyout_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_copyout_finalize(void *, size_t);
ROOTBALL_ROUTINE_ void acc_copyout_finalize_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_delete(void *, size_t);
ROOTBALL_ROUTINE_ void acc_delete_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_delete_finalize(void *, size_t);
ROOTBALL_ROUTINE_ void acc_delete_finalize_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_update_device(void *, size_t);
ROOTBALL_ROUTINE_ void acc_update_device_async(void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_update_self(void *, size_t);
ROOTBALL_ROUTINE_ void acc_update_self_async(void *, size_t, int);
ROOTBALL_ROUTINE_ int acc_is_present(void *, size_t);
ROOTBALL_ROUTINE_ void *acc_deviceptr(void *);
ROOTBALL_ROUTINE_ void *acc_hostptr(void *);
ROOTBALL_ROUTINE_ void acc_attach(void **);
ROOTBALL_ROUTINE_ void acc_attach_async(void **, int);
ROOTBALL_ROUTINE_ void acc_detach(void **);
ROOTBALL_ROUTINE_ void acc_detach_async(void **, int);
ROOTBALL_ROUTINE_ void acc_detach_finalize(void **);
ROOTBALL_ROUTINE_ void acc_detach_finalize_async(void **, int);

/* Device memory of the program's own. A destination comes before a source. */
ROOTBALL_ROUTINE_ void *acc_malloc(size_t);
ROOTBALL_ROUTINE_ void acc_free(void *);
ROOTBALL_ROUTINE_ void acc_map_data(void *, void *, size_t);
ROOTBALL_ROUTINE_ void acc_unmap_data(void *);
ROOTBALL_ROUTINE_ void acc_memcpy_to_device(void *, void *, size_t);
ROOTBALL_ROUTINE_ void acc_memcpy_to_device_async(void *, void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_memcpy_from_device(void *, void *, size_t);
ROOTBALL_ROUTINE_ void acc_memcpy_from_device_async(void *, void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_memcpy_device(void *, void *, size_t);
ROOTBALL_ROUTINE_ void acc_memcpy_device_async(void *, void *, size_t, int);
ROOTBALL_ROUTINE_ void acc_memcpy_d2d(void *, void *, size_t, int, int);
ROOTBALL_ROUTINE_ void acc_memcpy_d2d_async(void *, void *, size_t, int, int, int);

/* The names of earlier versions of the standard. */
ROOTBALL_ROUTINE_ void acc_async_wait(int);
ROOTBALL_ROUTINE_ void acc_async_wait_all(void);
ROOTBALL_ROUTINE_ void *acc_pcopyin(void *, size_t);
ROOTBALL_ROUTINE_ void *acc_present_or_copyin(void *, size_t);
ROOTBALL_ROUTINE_ void *acc_pcreate(void *, size_t);
ROOTBALL_ROUTINE_ void *acc_present_or_create(void *, size_t);

/* CUDA. The device is a pointer to a CUdevice. All are null without a GPU. */
ROOTBALL_ROUTINE_ void *acc_get_current_cuda_device(void);
ROOTBALL_ROUTINE_ void *acc_get_current_cuda_context(void);
ROOTBALL_ROUTINE_ void *acc_get_cuda_stream(int);
ROOTBALL_ROUTINE_ int acc_set_cuda_stream(int, void *);

/* NVIDIA's extension: prints the current device's present table. */
ROOTBALL_ROUTINE_ void acc_present_dump(void);

#undef ROOTBALL_ROUTINE_

#ifdef __cplusplus
}
#endif

#endif
