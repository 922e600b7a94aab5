/* libgomp's own functions, which this library's hide, and the numbers that GCC passes to them. */
#ifndef ROOTBALL_RUNTIME_GOMP_GOMP_H
#define ROOTBALL_RUNTIME_GOMP_GOMP_H

#include <stdbool.h>
#include <stddef.h>

/* The low byte of an argument's kind. */
enum rbi_gomp_map {
    RBI_MAP_ALLOC = 0,
    RBI_MAP_TO = 1,
    RBI_MAP_FROM = 2,
    RBI_MAP_TOFROM = 3,
    RBI_MAP_POINTER = 4,
    RBI_MAP_PRESENT = 6,
    RBI_MAP_DELETE = 7,
    RBI_MAP_DEVICEPTR = 8,
    RBI_MAP_DEVICE_RESIDENT = 9,
    RBI_MAP_IF_PRESENT = 11,
    RBI_MAP_FIRSTPRIVATE = 12,
    RBI_MAP_INTEGER = 13,
    RBI_MAP_USE_DEVICE = 14,
    RBI_MAP_EMPTY_SECTION = 15,
    RBI_MAP_USE_DEVICE_IF_PRESENT = 16,
    RBI_MAP_RELEASE = 23,
    RBI_MAP_STRUCT = 28,
    RBI_MAP_ALWAYS_POINTER = 29,
    RBI_MAP_DELETE_EMPTY_SECTION = 31,
    RBI_MAP_ATTACH = 80,
    RBI_MAP_DETACH = 81,
    RBI_MAP_UNORDERED_STRUCT = 92, /* from GCC 14 */
    RBI_MAP_FORCE = 128,           /* with the first four and detach */
    RBI_MAP_MASK = 255
};

/* GCC passes these inverted. The first is a false `if`; the second, from GCC 14, a true `self`. */
enum { RBI_GOMP_HOST_FALLBACK = 1, RBI_GOMP_LOCAL_DEVICE = 2 };

static inline bool rbi_gomp_falls_back(int flags)
{
    return ~flags & (RBI_GOMP_HOST_FALLBACK | RBI_GOMP_LOCAL_DEVICE);
}

#define RBI_GOMP_MAPS size_t count, void **hosts, size_t *sizes, unsigned short *kinds

#define RBI_GOMP_CALLS(X)                                                                          \
    X(void, GOACC_parallel_keyed, int flags, void (*kernel)(void *), RBI_GOMP_MAPS, ...)           \
    X(void, GOMP_offload_register_ver, unsigned, const void *, int, const void *)                  \
    X(void, GOMP_offload_unregister_ver, unsigned, const void *, int, const void *)                \
    X(void, GOMP_parallel, void (*body)(void *), void *context, unsigned threads, unsigned flags)  \
    X(int, omp_in_parallel, void)                                                                  \
    X(int, omp_get_max_threads, void)                                                              \
    X(int, omp_get_num_threads, void)                                                              \
    X(int, omp_get_thread_num, void)                                                               \
    X(void, GOACC_data_end, void)                                                                  \
    X(int, acc_get_num_devices, int)                                                               \
    X(int, acc_get_device_type, void)                                                              \
    X(void, acc_set_device_num, int, int)                                                          \
    X(int, acc_is_present, const void *, size_t)                                                   \
    X(void *, acc_deviceptr, const void *)                                                         \
    X(void *, acc_hostptr, const void *)                                                           \
    X(void *, acc_create, const void *, size_t)                                                    \
    X(void, acc_copyout, const void *, size_t)                                                     \
    X(void, acc_copyout_finalize, const void *, size_t)                                            \
    X(void, acc_delete, const void *, size_t)                                                      \
    X(void, acc_delete_finalize, const void *, size_t)                                             \
    X(void, acc_update_device, const void *, size_t)                                               \
    X(void, acc_update_self, const void *, size_t)

struct rbi_gomp {
#define RBI_GOMP_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    RBI_GOMP_CALLS(RBI_GOMP_MEMBER)
#undef RBI_GOMP_MEMBER
};

/* Loads libgomp at the first call, or stops the program. */
__attribute__((visibility("hidden"))) const struct rbi_gomp *rbi_gomp(void);

#endif
