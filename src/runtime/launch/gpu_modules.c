/* Loads images on GPUs, as late as possible: a cubin if the driver takes one, or else the PTX. */
#include "runtime/launch/gpu_modules.h"
#include "kernel/marks.h"

#include "device/cuda_driver.h"

#include <stdlib.h>
#include <string.h>

/* CUDA's defaults suit kernels that hardly allocate or recurse. Each limit may take this part of
 * the GPU's memory; every thread that can be resident has a stack. */
enum { MEMORY_SHARE = 16, MOST_STACK = 64 << 10, MOST_HEAP = 1 << 30 };

enum { WARP = 32 };

/* The driver refuses once a kernel has used the heap, and then the old limit stays. */
static void raise_limit(int limit, size_t wanted)
{
    size_t now = 0;
    if (rbi_cu.CtxGetLimit(&now, limit) == RBI_CU_SUCCESS && now < wanted)
        rbi_cu.CtxSetLimit(limit, wanted);
}

static void raise_limits(const struct rbi_accelerator *gpu, unsigned flags)
{
    const size_t share = gpu->memory / MEMORY_SHARE;
    int threads = 0;
    if (flags & RBI_IMAGE_USES_HEAP)
        raise_limit(RBI_CU_LIMIT_MALLOC_HEAP_SIZE, RBI_MIN(share, MOST_HEAP));
    if ((flags & RBI_IMAGE_RECURSES) &&
        !rbi_cu.DeviceGetAttribute(&threads, RBI_CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                                   gpu->cuda_device))
        raise_limit(RBI_CU_LIMIT_STACK_SIZE,
                    RBI_MIN(share / gpu->processors / (size_t)threads, MOST_STACK));
}

enum { JIT_OPTIONS = 3 };

/* For kernels that call CUDA's functions. Returns the driver's result. */
static int link_and_load(void **handle, const char *ptx, const struct rbi_cuda_code *cuda,
                         int *options, void **values)
{
    void *link, *cubin;
    size_t size;
    int result = rbi_cu.LinkCreate(JIT_OPTIONS, options, values, &link);
    if (result)
        return result;
    result = rbi_cu.LinkAddData(link, RBI_CU_JIT_INPUT_PTX, ptx, strlen(ptx) + 1, "the kernels", 0,
                                NULL, NULL);
    for (; !result && cuda->bytes; cuda++)
        result = rbi_cu.LinkAddData(link, RBI_CU_JIT_INPUT_FATBINARY, cuda->bytes, cuda->size,
                                    "an object of nvcc's", 0, NULL, NULL);
    if (!result && !(result = rbi_cu.LinkComplete(link, &cubin, &size)))
        result = rbi_cu.ModuleLoadData(handle, cubin);
    rbi_cu.LinkDestroy(link);
    return result;
}

static void *load_code(const struct rbi_run *run)
{
    const struct rbi_gpu_code *code = &run->image->gpu[run->marks.count != 0];
    char log[1024] = "";
    int options[] = {RBI_CU_JIT_ERROR_LOG_BUFFER, RBI_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
                     RBI_CU_JIT_GENERATE_LINE_INFO};
    void *values[] = {log, (void *)sizeof log, (void *)1}, *handle = NULL;
    for (const void *const *cubin = code->cubins; *cubin; cubin++)
        if (rbi_cu.ModuleLoadData(&handle, *cubin) == RBI_CU_SUCCESS)
            return handle;
    const rootball_status status =
        run->image->flags & RBI_IMAGE_CALLS_CUDA
            ? rbi_cuda_check(link_and_load(&handle, code->ptx, run->image->cuda, options, values),
                             "cuLinkComplete")
            : RBI_CUDA(ModuleLoadDataEx, &handle, code->ptx, JIT_OPTIONS, options, values);
    if (status != ROOTBALL_OK && log[0])
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "the driver cannot compile the program's kernels for %s: %s\n  %s\n"
                              "  fix: link for this GPU's architecture, or update the driver",
                              rootball_device_name(run->accelerator->device), rbi_cause(), log),
                     run->origin);
    rbi_acc_require(status, run->origin);
    return handle;
}

static struct rbi_gpu_module *load(const struct rbi_run *run)
{
    const struct rbi_image *image = run->image;
    const size_t size = sizeof(struct rbi_gpu_module) +
                        image->kernel_count * sizeof(struct rbi_gpu_function[RBI_VARIANTS]);
    const size_t table_size = image->global_count * sizeof(void *);
    struct rbi_gpu_module *module = memset(rbi_acc_resize(NULL, 1, size), 0, size);
    raise_limits(run->accelerator, image->flags);
    module->next = run->loaded->owner->modules;
    module->accelerator = run->accelerator;
    module->context_id = run->accelerator->context_id;
    module->handle = load_code(run);
    module->addresses = memset(rbi_acc_resize(NULL, 1, table_size + 1), 0, table_size);
    pthread_mutex_init(&module->lock, NULL);
    /* The optimiser drops a table that no kernel reads. */
    if (table_size)
        rbi_cu.ModuleGetGlobal(&module->table, NULL, module->handle, RBI_GPU_GLOBALS);
    module->is_marking = run->marks.count != 0;
    if (module->is_marking)
        rbi_cu.ModuleGetGlobal(&module->mark_map, NULL, module->handle, RBI_GPU_MARK_MAP);
    run->loaded->owner->modules = module;
    return module;
}

static struct rbi_gpu_module *find(const struct rbi_run *run)
{
    struct rbi_gpu_module *module = run->loaded->owner->modules;
    while (module && (module->context_id != run->accelerator->context_id ||
                      module->is_marking != (run->marks.count != 0)))
        module = module->next;
    return module;
}

struct rbi_gpu_module *rbi_gpu_module_of(const struct rbi_run *run)
{
    static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    struct rbi_gpu_module *module = find(run);
    if (module)
        return module;
    pthread_mutex_lock(&lock);
    module = find(run);
    module = module ? module : load(run);
    pthread_mutex_unlock(&lock);
    return module;
}

struct rbi_gpu_function *rbi_gpu_function_of(struct rbi_gpu_module *module,
                                             const struct rbi_run *run, unsigned variant)
{
    struct rbi_gpu_function *function = &module->functions[run->loaded->index][variant];
    void *handle;
    if (!function->handle) {
        rbi_acc_require(RBI_CUDA(ModuleGetFunction, &handle, module->handle,
                                 run->kernel->code[RBI_MACHINE_GPU].variants[variant]),
                        run->origin);
        function->handle = handle;
    }
    return function;
}

unsigned rbi_resident_blocks(struct rbi_gpu_function *function, unsigned threads)
{
    const unsigned warps = (threads + WARP - 1) / WARP;
    int most = 0, blocks = 0;
    if (warps > RBI_MOST_WARPS)
        return 0;
    if (!function->resident[warps]) {
        rbi_cu.FuncGetAttribute(&most, RBI_CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                                function->handle);
        if (warps * WARP <= (unsigned)most)
            rbi_cu.OccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function->handle,
                                                             (int)(warps * WARP), 0);
        function->resident[warps] = (unsigned char)(blocks + 1);
    }
    return function->resident[warps] - 1U;
}

/* Kernels on other queues may still be reading it, so they end first. */
static rootball_status write_variable(uintptr_t address, const void *value, size_t size)
{
    rootball_status status = rbi_cuda_check(rbi_cu.CtxSynchronize(), "cuCtxSynchronize");
    if (status == ROOTBALL_OK)
        status = RBI_CUDA(MemcpyHtoD, address, value, size);
    /* A copy from pageable memory may return before it has landed. */
    return status == ROOTBALL_OK ? RBI_CUDA(StreamSynchronize, NULL) : status;
}

rootball_status rbi_set_gpu_globals(struct rbi_gpu_module *module, const struct rbi_run *run)
{
    bool changes = false;
    for (size_t i = 0; i < run->kernel->global_count; i++) {
        const unsigned index = run->kernel->globals[i];
        changes |= module->addresses[index] != run->globals[index];
        module->addresses[index] = run->globals[index];
    }
    rootball_status status = ROOTBALL_OK;
    if (changes && module->table)
        status = write_variable(module->table, (const void *)module->addresses,
                                run->image->global_count * sizeof(void *));
    /* A map only grows, so another thread's newer one serves this launch too. */
    if (status == ROOTBALL_OK && module->mark_map && module->marks_version < run->marks.version) {
        module->marks_version = run->marks.version;
        status = write_variable(module->mark_map, &run->marks, sizeof run->marks);
    }
    return status;
}

/* As the process ends, the driver drops them itself, and may have done so. */
void rbi_unload_gpu_modules(struct rbi_loaded_image *image)
{
    for (struct rbi_gpu_module *module;
         !rbi_accelerators_are_ending() && (module = image->modules);) {
        image->modules = module->next;
        if (module->accelerator->is_started &&
            module->context_id == module->accelerator->context_id) {
            void *before = rbi_accelerator_enter(module->accelerator);
            rbi_cu.ModuleUnload(module->handle);
            rbi_accelerator_leave(before);
        }
        free((void *)module->addresses);
        free(module);
    }
}
