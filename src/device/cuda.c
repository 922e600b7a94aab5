/* CUDA memory, and the cuda kind of device: one for each context.
 *
 * The context is the program's, which may destroy it. While Rootball holds nothing there, the unit
 * just takes up the successor. Otherwise it refuses all work, since its addresses may by now be
 * someone else's; except at exit, where destructors run after the driver's and libgomp's, and what
 * they free or send no longer matters. */
#include "base/team.h"
#include "device/cuda_driver.h"
#include "device/unit.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

static atomic_bool forked, exiting;

/* One bit for each bind in force on this thread, set if it found the context gone. */
static _Thread_local uint64_t binds;

bool rbi_cuda_gone(void)
{
    return binds & 1;
}

static void note_fork(void)
{
    forked = true;
}

static void note_exit(void)
{
    exiting = true;
}

/* 0 if the context was destroyed. Drivers before CUDA 12 cannot tell. */
static uint64_t id_of(void *context)
{
    unsigned long long id = 0;
    if (!rbi_cu.CtxGetId)
        return (uintptr_t)context;
    return rbi_cu.CtxGetId(context, &id) == RBI_CU_SUCCESS ? id + 1 : 0;
}

static rootball_status adopt_context(struct rbi_unit *unit)
{
    void *context = NULL;
    RBI_TRY_DEVICE(unit->cuda.find_context(unit, &context));
    unit->cuda.context = context;
    unit->cuda.context_id = id_of(context);
    return ROOTBALL_OK;
}

static rootball_status bind_context(void *self)
{
    struct rbi_unit *unit = self;
    if (forked)
        return rbi_fail(ROOTBALL_ERROR_DEVICE,
                        "CUDA does not work in a process that was forked after it started\n"
                        "  fix: fork before the first use of the GPU, or exec");
    if (unit->cuda.held == 0 && !exiting)
        RBI_TRY_DEVICE(adopt_context(unit));

    void *context = unit->cuda.context;
    bool gone = id_of(context) != unit->cuda.context_id;
    if (gone && !exiting)
        return rbi_fail(ROOTBALL_ERROR_DEVICE,
                        "the CUDA context was destroyed while Rootball had memory in it\n"
                        "  fix: call rootball_reset before cudaDeviceReset, cuCtxDestroy or "
                        "acc_shutdown");
    int result = gone ? RBI_CU_ERROR_DEINITIALIZED : rbi_cu.CtxPushCurrent(context);
    if (!exiting)
        RBI_TRY_DEVICE(rbi_cuda_check(result, "cuCtxPushCurrent"));
    binds = binds << 1 | (result != RBI_CU_SUCCESS);
    return ROOTBALL_OK;
}

static void unbind_context(void *self)
{
    (void)self;
    void *context;
    if (!rbi_cuda_gone())
        rbi_cu.CtxPopCurrent(&context);
    binds >>= 1;
}

static rootball_status allocate(void *self, size_t size, uintptr_t *address)
{
    struct rbi_unit *unit = self;
    size_t available, total;
    int result = rbi_cu.MemAlloc(address, size);
    if (result == RBI_CU_ERROR_OUT_OF_MEMORY &&
        rbi_cu.MemGetInfo(&available, &total) == RBI_CU_SUCCESS)
        return rbi_fail(ROOTBALL_ERROR_MEMORY,
                        "the GPU is out of memory for %zu bytes, with %zu of %zu in use", size,
                        total - available, total);
    unit->cuda.held += result == RBI_CU_SUCCESS;
    return rbi_cuda_check(result, "cuMemAlloc");
}

static void release(void *self, uintptr_t address, size_t size)
{
    (void)size;
    if (!rbi_cuda_gone())
        rbi_cu.MemFree(address);
    ((struct rbi_unit *)self)->cuda.held--;
}

struct touching {
    volatile char *memory;
    size_t size;
    atomic_size_t next;
};

/* Most of the time that pinning takes goes into clearing new pages, which threads can share. */
static void touch_pages(void *context, unsigned worker)
{
    (void)worker;
    struct touching *touching = context;
    for (size_t start; (start = atomic_fetch_add(&touching->next, HUGE_PAGE)) < touching->size;)
        for (size_t at = start; at < start + HUGE_PAGE && at < touching->size; at += 4096)
            touching->memory[at] = 0;
}

/* Pinning our own pages, rather than taking the driver's, lets them be huge, which pins faster,
 * and keeps them mapped if the context goes. */
static rootball_status register_staging(void *self, size_t size, void **memory, unsigned flags)
{
    RBI_TRY_DEVICE(rbi_map_staging(self, size, memory));
    if (size >= HUGE_PAGE)
        madvise(*memory, size, MADV_HUGEPAGE);
    madvise(*memory, size, MADV_WIPEONFORK); /* copy on write would part us from the pinned page */
    if (size >= 4 * (size_t)HUGE_PAGE)
        rbi_team_run(rbi_team_size(), touch_pages, &(struct touching){*memory, size, 0});
    rootball_status status =
        rbi_cuda_gone() ? ROOTBALL_OK : RBI_CUDA(MemHostRegister, *memory, size, flags);
    if (status != ROOTBALL_OK)
        rbi_unmap_staging(self, *memory, size);
    return status;
}

static rootball_status allocate_staging(void *self, size_t size, void **memory)
{
    struct rbi_unit *unit = self;
    const unsigned flags = RBI_CU_MEMHOST_PORTABLE | RBI_CU_MEMHOST_DEVICEMAP;
    RBI_TRY_DEVICE(unit->cuda.registers_staging ? register_staging(self, size, memory, flags)
                                                : RBI_CUDA(MemHostAlloc, memory, size, flags));
    unit->cuda.held++;
    return ROOTBALL_OK;
}

static void release_staging(void *self, void *memory, size_t size)
{
    struct rbi_unit *unit = self;
    if (!rbi_cuda_gone())
        (unit->cuda.registers_staging ? rbi_cu.MemHostUnregister : rbi_cu.MemFreeHost)(memory);
    if (unit->cuda.registers_staging)
        rbi_unmap_staging(self, memory, size);
    unit->cuda.held--;
}

static rootball_status wait_for_program(void *self, enum rbi_wait what)
{
    (void)self;
    if (rbi_cuda_gone())
        return ROOTBALL_OK;
    if (what == RBI_WAIT_EVERYTHING)
        return rbi_cuda_check(rbi_cu.CtxSynchronize(), "cuCtxSynchronize");
    return RBI_CUDA(StreamSynchronize, NULL); /* the legacy stream, so all blocking ones too */
}

static bool is_device_address(void *self, uintptr_t address)
{
    (void)self;
    static const int attributes[] = {RBI_CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                     RBI_CU_POINTER_ATTRIBUTE_IS_MANAGED};
    unsigned type = 0, managed = 0;
    void *values[] = {&type, &managed};
    return !forked &&
           rbi_cu.PointerGetAttributes(2, attributes, values, address) == RBI_CU_SUCCESS &&
           (type == RBI_CU_MEMORYTYPE_DEVICE || managed);
}

static rootball_status describe(struct rbi_unit *unit)
{
    int same_address = 0;
    RBI_TRY_DEVICE(RBI_CUDA(CtxGetDevice, &unit->memory_number));
    /* The copy kernel uses staging memory at its host address. */
    rbi_cu.DeviceGetAttribute(&same_address,
                              RBI_CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM,
                              unit->memory_number);
    unit->cuda.registers_staging = same_address;
    return RBI_CUDA(DeviceGetName, unit->description, (int)sizeof unit->description,
                    unit->memory_number);
}

rootball_status rbi_use_cuda_memory(struct rbi_unit *unit,
                                    rootball_status (*find_context)(struct rbi_unit *, void **))
{
    if (!rbi_cuda_driver())
        return ROOTBALL_ERROR_NO_DEVICE;
    unit->memory = RBI_MEMORY_CUDA;
    unit->cuda.find_context = find_context;
    pthread_mutex_init(&unit->cuda.lock, NULL);
    unit->backend = (struct rbi_backend){.threaded = true,
                                         .bind = bind_context,
                                         .unbind = unbind_context,
                                         .allocate = allocate,
                                         .release = release,
                                         .allocate_staging = allocate_staging,
                                         .release_staging = release_staging,
                                         .wait = wait_for_program,
                                         .is_device_address = is_device_address};
    rbi_cuda_add_channels(&unit->backend);

    RBI_TRY_DEVICE(bind_context(unit));
    rootball_status status = describe(unit);
    unbind_context(unit);
    /* Registered after the handlers of whatever made the context, so it runs before them. */
    atexit(note_exit);
    pthread_atfork(NULL, NULL, note_fork);
    return status;
}

/* ---- The cuda kind. A unit's variant is its context's id, or 0 for the primary context. ---- */

static rootball_status count_devices(int *count)
{
    return rbi_cuda_driver() ? RBI_CUDA(DeviceGetCount, count) : ROOTBALL_ERROR_NO_DEVICE;
}

static bool primary_is_active(int device)
{
    unsigned flags;
    int active = 0;
    return rbi_cu.DevicePrimaryCtxGetState(device, &flags, &active) == RBI_CU_SUCCESS && active;
}

/* Retaining starts the context, also after cudaDeviceReset. It is kept until the process ends. */
static rootball_status find_primary_context(struct rbi_unit *unit, void **context)
{
    *context = unit->cuda.context;
    if (*context && primary_is_active(unit->number))
        return ROOTBALL_OK;
    return RBI_CUDA(DevicePrimaryCtxRetain, context, unit->number);
}

static rootball_status find_own_context(struct rbi_unit *unit, void **context)
{
    *context = unit->cuda.context;
    if (!*context)
        return RBI_CUDA(CtxGetCurrent, context);
    if (id_of(*context) == unit->variant)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "this device's CUDA context was destroyed\n"
                                              "  fix: call rootball_open again in the new one");
}

static bool is_primary(void *context, int device)
{
    void *primary = NULL;
    return primary_is_active(device) &&
           rbi_cu.DevicePrimaryCtxRetain(&primary, device) == RBI_CU_SUCCESS && primary == context;
}

static rootball_status identify(int *number, uint64_t *variant)
{
    /* What this thread's current context was last found to be. */
    static _Thread_local struct {
        uint64_t id, variant;
        int device;
    } known;

    if (!rbi_cuda_driver())
        return ROOTBALL_ERROR_NO_DEVICE;
    void *context = NULL;
    rbi_cu.CtxGetCurrent(&context);
    uint64_t id = context ? id_of(context) : 0;
    if (id && id != known.id) {
        RBI_TRY_DEVICE(RBI_CUDA(CtxGetDevice, &known.device));
        known.variant = is_primary(context, known.device) ? 0 : id;
        known.id = id;
    }
    /* A context that is gone, at exit or after cudaDeviceReset, still says which GPU is meant. */
    bool has_current = context || exiting;
    if (*number == RBI_CURRENT)
        *number = has_current ? known.device : 0;
    *variant = (id || exiting) && *number == known.device ? known.variant : 0;
    return ROOTBALL_OK;
}

static rootball_status set_up(struct rbi_unit *unit)
{
    return rbi_use_cuda_memory(unit, unit->variant ? find_own_context : find_primary_context);
}

static rootball_status select_unit(struct rbi_unit *unit)
{
    return RBI_CUDA(CtxSetCurrent, unit->cuda.context);
}

const struct rbi_kind rbi_cuda_kind = {"cuda", count_devices, identify, set_up,
                                       .select_unit = select_unit};
