/* The openmp kind of device: a target device of libgomp or of LLVM's libomptarget.
 *
 * Roots are associated in the runtime's table, so that map clauses find them present. If the
 * driver knows the device's memory as CUDA memory, the CUDA functions serve, in that context. */
#include "base/loaded.h"
#include "device/cuda_driver.h"
#include "device/unit.h"

#include <dlfcn.h>
#include <stdio.h>

/* CALL(result, name after "omp_", parameters). OpenMP 4.5 has all of these. */
#define OPENMP_CALLS(CALL)                                                                         \
    CALL(int, get_num_devices, void)                                                               \
    CALL(int, get_default_device, void)                                                            \
    CALL(void, set_default_device, int device)                                                     \
    CALL(int, get_initial_device, void)                                                            \
    CALL(void *, target_alloc, size_t size, int device)                                            \
    CALL(void, target_free, void *address, int device)                                             \
    CALL(int, target_memcpy, void *to, const void *from, size_t size, size_t to_offset,            \
         size_t from_offset, int to_device, int from_device)                                       \
    CALL(int, target_is_present, const void *host, int device)                                     \
    CALL(int, target_associate_ptr, const void *host, const void *address, size_t size,            \
         size_t offset, int device)                                                                \
    CALL(int, target_disassociate_ptr, const void *host, int device)

static struct {
#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
    OPENMP_CALLS(MEMBER)
    /* OpenMP 5.1 has the first; GCC 12 has what it compiles use_device_ptr to. */
    void *(*get_mapped_ptr)(const void *host, int device);
    void (*begin_data)(int device, size_t count, const void **hosts, size_t *sizes,
                       unsigned short *kinds);
    void (*end_data)(void);
} omp;

enum {
    GOMP_MAP_USE_DEVICE_PTR = 14,
    ALIGNMENT = 64 /* what the engine needs; omp_target_alloc promises none */
};

static bool find_calls(void)
{
    static const char *const runtimes[] = {"libomptarget.", "libnvomp.", "libgomp.", NULL};
    void *runtime = rbi_loaded_library(runtimes);
    if (!runtime)
        return false;
    *(void **)&omp.get_mapped_ptr = dlsym(runtime, "omp_get_mapped_ptr");
    *(void **)&omp.begin_data = dlsym(runtime, "GOMP_target_data_ext");
    *(void **)&omp.end_data = dlsym(runtime, "GOMP_target_end_data");
    bool complete = true;
#define FIND(result, name, ...)                                                                    \
    complete &= (*(void **)&omp.name = dlsym(runtime, "omp_" #name)) != NULL;
    OPENMP_CALLS(FIND)
    return complete;
}

static rootball_status load(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool loaded;
    if (!loaded) {
        pthread_mutex_lock(&lock);
        loaded = loaded || find_calls();
        pthread_mutex_unlock(&lock);
    }
    if (loaded)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "no OpenMP offloading runtime is loaded in this program\n"
                    "  fix: link it with -fopenmp, and for clang -fopenmp-targets");
}

static int number_of(const void *self)
{
    return ((const struct rbi_unit *)self)->number;
}

static rootball_status copy(struct rbi_unit *unit, enum rbi_direction direction,
                            struct rbi_piece piece)
{
    int host = omp.get_initial_device();
    if (omp.target_memcpy((void *)piece.to, (const void *)piece.from, piece.size, 0, 0,
                          direction == RBI_TO_HOST ? host : unit->number,
                          direction == RBI_TO_DEVICE ? host : unit->number) == 0)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_DEVICE, "omp_target_memcpy failed for %zu bytes", piece.size);
}

/* The byte before an aligned block says how far before it the allocation starts. */
static rootball_status allocate(void *self, size_t size, uintptr_t *address)
{
    void *block = size < PTRDIFF_MAX ? omp.target_alloc(size + ALIGNMENT, number_of(self)) : NULL;
    if (!block)
        return rbi_fail(ROOTBALL_ERROR_MEMORY,
                        "omp_target_alloc: the device is out of memory for %zu bytes", size);
    unsigned char padding = (unsigned char)(ALIGNMENT - (uintptr_t)block % ALIGNMENT);
    *address = (uintptr_t)block + padding;
    rootball_status status =
        copy(self, RBI_TO_DEVICE, (struct rbi_piece){*address - 1, (uintptr_t)&padding, 1});
    if (status != ROOTBALL_OK)
        omp.target_free(block, number_of(self));
    return status;
}

static void release(void *self, uintptr_t address, size_t size)
{
    (void)size;
    unsigned char padding = 0;
    if (copy(self, RBI_TO_HOST, (struct rbi_piece){(uintptr_t)&padding, address - 1, 1}) ==
        ROOTBALL_OK)
        omp.target_free((void *)(address - padding), number_of(self));
}

static uintptr_t mapped_address(const void *host, int number)
{
    if (!omp.target_is_present(host, number))
        return 0;
    if (omp.get_mapped_ptr)
        return (uintptr_t)omp.get_mapped_ptr(host, number);
    if (!omp.begin_data || !omp.end_data)
        return 0;
    omp.begin_data(number, 1, &host, &(size_t){0}, &(unsigned short){GOMP_MAP_USE_DEVICE_PTR});
    omp.end_data();
    return (uintptr_t)host;
}

static uintptr_t find_foreign(void *self, const void *host, size_t size)
{
    if (rbi_cuda_gone())
        return 0;
    uintptr_t first = mapped_address(host, number_of(self));
    if (!first || size <= 1)
        return first;
    uintptr_t last = mapped_address((const char *)host + size - 1, number_of(self));
    return last == first + size - 1 ? first : 0;
}

static rootball_status publish(void *self, const void *host, uintptr_t address, size_t size)
{
    int number = number_of(self);
    if (size == 0 || (!omp.target_is_present(host, number) &&
                      !omp.target_is_present((const char *)host + size - 1, number) &&
                      omp.target_associate_ptr(host, (void *)address, size, 0, number) == 0))
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_PARTIAL,
                    "an OpenMP map clause has put some of these bytes on the device already\n"
                    "  fix: enter the structure first, and let the clause find it present");
}

static void withdraw(void *self, const void *host)
{
    if (!rbi_cuda_gone() && omp.target_is_present(host, number_of(self)))
        omp.target_disassociate_ptr(host, number_of(self));
}

static rootball_status count_devices(int *count)
{
    RBI_TRY_DEVICE(load());
    *count = omp.get_num_devices();
    if (*count > 0)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "OpenMP runs target regions on the host here, in the host's own memory: it "
                    "found no device\n"
                    "  fix: run on a machine with a GPU, or build with clang "
                    "-fopenmp-targets=x86_64-pc-linux-gnu");
}

static rootball_status identify(int *number, uint64_t *variant)
{
    int count;
    *variant = 0;
    RBI_TRY_DEVICE(count_devices(&count));
    if (*number == RBI_CURRENT)
        *number = omp.get_default_device();
    if (*number >= 0 && *number < count)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "OpenMP's default device, %d, is none of its %d target devices\n"
                    "  fix: set OMP_DEFAULT_DEVICE, or name a device, as in openmp:0",
                    *number, count);
}

/* The context of the runtime's own allocations; NULL if they are not plain CUDA memory. */
static void *cuda_context(int number)
{
    static const char *const drivers[] = {"libcuda.", NULL};
    static const int attributes[] = {RBI_CU_POINTER_ATTRIBUTE_CONTEXT,
                                     RBI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
    void *context = NULL, *probe = omp.target_alloc(1, number);
    unsigned type = 0;
    void *values[] = {&context, &type};
    if (probe && rbi_loaded_library(drivers) && rbi_cuda_driver())
        rbi_cu.PointerGetAttributes(2, attributes, values, (uintptr_t)probe);
    omp.target_free(probe, number);
    return type == RBI_CU_MEMORYTYPE_DEVICE ? context : NULL;
}

static rootball_status find_context(struct rbi_unit *unit, void **context)
{
    *context = cuda_context(unit->number);
    return *context
               ? ROOTBALL_OK
               : rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "openmp:%d has no CUDA context", unit->number);
}

static rootball_status set_up(struct rbi_unit *unit)
{
    if (cuda_context(unit->number)) {
        RBI_TRY_DEVICE(rbi_use_cuda_memory(unit, find_context));
    } else {
        rbi_use_opaque_memory(unit);
        unit->backend.allocate = allocate;
        unit->backend.release = release;
        unit->copy = copy;
        snprintf(unit->description, sizeof unit->description, "OpenMP target device");
    }
    unit->backend.publish = publish;
    unit->backend.withdraw = withdraw;
    unit->backend.find_foreign = find_foreign;
    return ROOTBALL_OK;
}

static void select_number(int number)
{
    omp.set_default_device(number);
}

const struct rbi_kind rbi_openmp_kind = {"openmp", count_devices, identify, set_up,
                                         .select_number = select_number};
