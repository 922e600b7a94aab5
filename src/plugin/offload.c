/* What libgomp calls: the sim devices as OpenACC devices that run host code in separate memory.
 *
 * libgomp loads only plugins whose names it was built with, so this one has the soname of the AMD
 * one. A program that links it has it loaded already, and needs no environment. The functions that
 * differ between libgomp's versions only gained parameters at the end, which are not needed here.
 */
#include "plugin/abi.h"
#include "plugin/declared.h"

#include <alloca.h>
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* From libgomp's plugin interface. */
enum { CAP_NATIVE_EXEC = 1 << 1, CAP_OPENACC = 1 << 3 };
union property {
    const char *text;
    size_t value;
};

static atomic_bool accepted;
static _Thread_local int thread_device;
static _Thread_local struct rbi_sim_queue *asked_for;

/* ---- Start-up ---- */

static void hide_gpus(void)
{
    Dl_info self;
    char path[PATH_MAX];
    if (!dladdr(&accepted, &self))
        return;
    const char *slash = strrchr(self.dli_fname, '/');
    snprintf(path, sizeof path, "%.*s" RBI_NO_GPU_FILE,
             slash ? (int)(slash + 1 - self.dli_fname) : 0, self.dli_fname);
    if (!dlopen(path, RTLD_LAZY))
        rbi_log(ROOTBALL_SEVERITY_WARNING, "a GPU may be chosen before the sim device: %s",
                dlerror());
}

/* libgomp says which queue a number means only by asking the plugin for its stream. */
static struct rbi_sim_queue *queue_numbered(int number)
{
    static void *(*_Atomic get_stream)(int);
    if (!get_stream)
        get_stream = (void *(*)(int))rbi_openacc_symbol("acc_get_cuda_stream");
    asked_for = NULL;
    get_stream(number);
    return asked_for;
}

/* If libgomp turned the plugin down, kernels would quietly run in the host's memory. */
__attribute__((constructor)) static void join_libgomp(void)
{
    if (!dlopen("libgomp.so.1", RTLD_LAZY))
        rbi_sim_stop("the sim plugin needs GCC's OpenACC runtime: %s", dlerror());
    hide_gpus();
    rbi_sim_attach_plugin(queue_numbered);
    rbi_plugin_rescan();

    int (*count_devices)(int) = (int (*)(int))rbi_openacc_symbol("acc_get_num_devices");
    if (count_devices)
        count_devices(RBI_GOMP_SIM);
    if (!accepted)
        rbi_sim_stop(
            "this libgomp does not accept the sim device: its plugin interface is not that of "
            "GCC 12 to 14, it was built without plugins for AMD GPUs, OMP_TARGET_OFFLOAD disables "
            "them, or it started before the plugin was loaded\n"
            "  fix: link the plugin into the program, and use the libgomp of Debian or Ubuntu");
}

RBI_SHARED unsigned GOMP_OFFLOAD_version(void)
{
    return rbi_libgomp_abi();
}

/* libgomp matches ACC_DEVICE_TYPE against this. Whichever GPU that names, sim stands in for it. */
RBI_SHARED const char *GOMP_OFFLOAD_get_name(void)
{
    const char *wanted = getenv("ACC_DEVICE_TYPE");
    return wanted && strcasecmp(wanted, "nvidia") == 0 ? "nvptx" : "gcn";
}

RBI_SHARED unsigned GOMP_OFFLOAD_get_caps(void)
{
    return CAP_NATIVE_EXEC | CAP_OPENACC;
}

RBI_SHARED int GOMP_OFFLOAD_get_type(void)
{
    return RBI_GOMP_SIM;
}

RBI_SHARED int GOMP_OFFLOAD_get_num_devices(void)
{
    accepted = true;
    return rbi_sim_count();
}

RBI_SHARED bool GOMP_OFFLOAD_init_device(int device)
{
    return device < rbi_sim_count();
}

RBI_SHARED bool GOMP_OFFLOAD_fini_device(int device)
{
    (void)device;
    return true;
}

RBI_SHARED int GOMP_OFFLOAD_load_image(int device, unsigned version, const void *image,
                                       struct rbi_address_pair **table)
{
    (void)version;
    return rbi_declared_load(device, image, table);
}

RBI_SHARED bool GOMP_OFFLOAD_unload_image(int device, unsigned version, const void *image)
{
    (void)version;
    rbi_declared_unload(device, image);
    return true;
}

RBI_SHARED void *GOMP_OFFLOAD_openacc_create_thread_data(int device)
{
    thread_device = device;
    return NULL;
}

RBI_SHARED void GOMP_OFFLOAD_openacc_destroy_thread_data(void *data)
{
    (void)data;
}

RBI_SHARED union property GOMP_OFFLOAD_openacc_get_property(int device, int property)
{
    switch (property) {
    case RBI_GOMP_MEMORY:
        return (union property){.value = rbi_sim_capacity()};
    case RBI_GOMP_FREE_MEMORY:
        return (union property){.value = rbi_sim_capacity() - rbi_sim_usage(device).bytes};
    case RBI_GOMP_NAME:
        return (union property){.text = "sim"};
    case RBI_GOMP_VENDOR:
        return (union property){.text = "Rootball"};
    case RBI_GOMP_DRIVER:
        return (union property){.text = rootball_version()};
    default:
        return (union property){.value = 0};
    }
}

/* Stands before libgomp's, which always answers for the host. GCC folds the call away unless it is
 * given -fno-builtin-acc_on_device. */
RBI_SHARED int acc_on_device(int type)
{
    if (rbi_sim_kernel())
        return type == RBI_GOMP_NOT_HOST || type == RBI_GOMP_SIM;
    return type == RBI_GOMP_HOST || type == RBI_GOMP_NONE;
}

/* ---- Memory ---- */

RBI_SHARED void *GOMP_OFFLOAD_alloc(int device, size_t size)
{
    uintptr_t address;
    if (rbi_conclude(rbi_sim_malloc(device, size, &address), NULL) != ROOTBALL_OK)
        return NULL;
    return (void *)address;
}

static void release(void *memory)
{
    struct rbi_sim_block block;
    if (rbi_sim_find((uintptr_t)memory, &block))
        rbi_declared_unlink(&block);
    rbi_sim_free(memory);
}

/* cuMemFree lets queued work finish first, and GCC's code counts on that. */
RBI_SHARED bool GOMP_OFFLOAD_free(int device, void *memory)
{
    struct rbi_sim_block block;
    uintptr_t address = (uintptr_t)memory;
    if (!rbi_sim_find(address, &block) || block.start != address) {
        rbi_log(ROOTBALL_SEVERITY_ERROR, "sim:%d has no allocation to free at %p", device, memory);
        return false;
    }
    rbi_sim_device_call(block.number, release, memory);
    return true;
}

static bool copy(int device, enum rbi_direction direction, void *to, const void *from, size_t size,
                 struct rbi_sim_queue *queue)
{
    struct rbi_piece piece = {(uintptr_t)to, (uintptr_t)from, size};
    if (size == 0)
        return true;
    if (rbi_conclude(rbi_sim_check_transfer(direction, &piece, 1), NULL) != ROOTBALL_OK)
        return false;
    rbi_sim_submit((struct rbi_work){.kind = RBI_WORK_COPY,
                                     .device = device,
                                     .queue = RBI_NO_QUEUE,
                                     .run = rbi_declared_copy,
                                     .direction = direction,
                                     .piece = piece},
                   queue);
    return true;
}

RBI_SHARED bool GOMP_OFFLOAD_host2dev(int device, void *to, const void *from, size_t size)
{
    return copy(device, RBI_TO_DEVICE, to, from, size, NULL);
}

RBI_SHARED bool GOMP_OFFLOAD_dev2host(int device, void *to, const void *from, size_t size)
{
    return copy(device, RBI_TO_HOST, to, from, size, NULL);
}

RBI_SHARED bool GOMP_OFFLOAD_dev2dev(int device, void *to, const void *from, size_t size)
{
    return copy(device, RBI_WITHIN_DEVICE, to, from, size, NULL);
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_host2dev(int device, void *to, const void *from,
                                                    size_t size, struct rbi_sim_queue *queue)
{
    return copy(device, RBI_TO_DEVICE, to, from, size, queue);
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_dev2host(int device, void *to, const void *from,
                                                    size_t size, struct rbi_sim_queue *queue)
{
    return copy(device, RBI_TO_HOST, to, from, size, queue);
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_dev2dev(int device, void *to, const void *from,
                                                   size_t size, struct rbi_sim_queue *queue)
{
    return copy(device, RBI_WITHIN_DEVICE, to, from, size, queue);
}

/* ---- Kernels and queues ---- */

/* libgomp 12 has a kernel's arguments on its own stack; later ones send them to the device. */
struct kernel {
    void (*function)(void *);
    size_t count;
    void **on_device, *copied[];
};

static void run_kernel(const struct rbi_work *work)
{
    struct kernel *kernel = work->context;
    void **arguments = kernel->on_device ? kernel->on_device : kernel->copied;
    const bool swapped = rbi_declared_swap_in(work->device, arguments, kernel->count);
    kernel->function((void *)arguments);
    if (swapped)
        rbi_declared_swap_out();
}

RBI_SHARED void GOMP_OFFLOAD_openacc_async_exec(void (*function)(void *), size_t count,
                                                void **hosts, void **arguments, unsigned *sizes,
                                                void *mapping, struct rbi_sim_queue *queue)
{
    (void)hosts, (void)sizes, (void)mapping;
    const bool is_sent = rbi_sim_contains((uintptr_t)arguments, 1);
    const size_t size = sizeof(struct kernel) + count * sizeof *arguments;
    struct kernel *kernel = alloca(size);
    *kernel = (struct kernel){function, count, is_sent ? arguments : NULL};
    for (size_t i = 0; i < count && !is_sent; i++)
        kernel->copied[i] = arguments[i];
    rbi_sim_submit((struct rbi_work){.kind = RBI_WORK_KERNEL,
                                     .device = thread_device,
                                     .queue = RBI_NO_QUEUE,
                                     .run = run_kernel,
                                     .context = kernel,
                                     .context_size = size},
                   queue);
}

RBI_SHARED void GOMP_OFFLOAD_openacc_exec(void (*function)(void *), size_t count, void **hosts,
                                          void **arguments, unsigned *sizes, void *mapping)
{
    GOMP_OFFLOAD_openacc_async_exec(function, count, hosts, arguments, sizes, mapping, NULL);
}

RBI_SHARED struct rbi_sim_queue *GOMP_OFFLOAD_openacc_async_construct(int device)
{
    return rbi_sim_queue_create(device);
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_destruct(struct rbi_sim_queue *queue)
{
    rbi_sim_queue_destroy(queue);
    return true;
}

RBI_SHARED int GOMP_OFFLOAD_openacc_async_test(struct rbi_sim_queue *queue)
{
    return rbi_sim_queue_test(queue);
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_synchronize(struct rbi_sim_queue *queue)
{
    rbi_sim_queue_wait(queue);
    return true;
}

RBI_SHARED bool GOMP_OFFLOAD_openacc_async_serialize(struct rbi_sim_queue *earlier,
                                                     struct rbi_sim_queue *later)
{
    rbi_sim_queue_order(earlier, later);
    return true;
}

RBI_SHARED void GOMP_OFFLOAD_openacc_async_queue_callback(struct rbi_sim_queue *queue,
                                                          void (*callback)(void *), void *argument)
{
    rbi_sim_queue_call(queue, callback, argument);
}

/* There is no CUDA here. libgomp takes these four together, and the queues need the first. */

RBI_SHARED void *GOMP_OFFLOAD_openacc_cuda_get_stream(struct rbi_sim_queue *queue)
{
    asked_for = queue;
    return NULL;
}

RBI_SHARED int GOMP_OFFLOAD_openacc_cuda_set_stream(struct rbi_sim_queue *queue, void *stream)
{
    (void)queue, (void)stream;
    return -1;
}

RBI_SHARED void *GOMP_OFFLOAD_openacc_cuda_get_current_device(void)
{
    return NULL;
}

RBI_SHARED void *GOMP_OFFLOAD_openacc_cuda_get_current_context(void)
{
    return NULL;
}
