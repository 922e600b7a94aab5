/* OpenACC's data routines. Each is a directive with one shallow item, so counts, queues and
 * messages are the same as for clauses. */
#include "runtime/allocations/extents.h"
#include "runtime/clauses.h"
#include "runtime/events.h"
#include "runtime/gomp/bridge.h"
#include "runtime/gomp/gomp.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

#include <stdlib.h>
#include <string.h>

enum { SYNC = ROOTBALL_ACC_ASYNC_SYNC };

void rootball_acc_at(const char *file, int line, const char *text)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (thread->call_count == RBI_ACC_CALL_DEPTH) /* calls that never took theirs */
        thread->call_count = 0;
    thread->calls[thread->call_count++] = (struct rbi_origin){text, file, line};
}

/* Inlined in each routine, so that the return address is the program's. */
static inline __attribute__((always_inline)) struct rbi_origin take_origin(void)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    struct rbi_origin origin = {0};
    if (thread->call_count)
        origin = thread->calls[--thread->call_count];
    else
        RBI_ACC_TELL(place_call, __builtin_return_address(0), &origin);
    if (!origin.text)
        origin.text = "(an acc_ routine's data)";
    return origin;
}

struct routine {
    enum rootball_acc_construct construct;
    enum rootball_acc_clause clause;
    unsigned directive_flags, request_flags;
};

static void *call(struct rbi_origin origin, struct routine routine, void *host, size_t size,
                  int async)
{
    const bool is_link =
        routine.clause == ROOTBALL_ACC_ATTACH || routine.clause == ROOTBALL_ACC_DETACH;
    /* acc_delete(p, 0) is how programs for other compilers say "all of it". */
    const bool is_bare = !size && routine.construct == ROOTBALL_ACC_EXIT_DATA && !is_link;
    /* So that it has a count to end, acc_copyin(p, 0) counts what is present there. */
    if (!size && routine.construct == ROOTBALL_ACC_ENTER_DATA && !is_link) {
        routine.clause = ROOTBALL_ACC_NO_CREATE;
        size = 1;
    }
    const struct rootball_acc_range range = {.count = size > PTRDIFF_MAX ? -1 : (long)size,
                                             .size = 1};
    const struct rootball_acc_item item = {.clause = routine.clause,
                                           .flags = ROOTBALL_ACC_SHALLOW |
                                                    (is_bare ? ROOTBALL_ACC_BARE : 0),
                                           .text = origin.text,
                                           .base = host,
                                           .size = 1,
                                           .slot = is_link ? host : NULL,
                                           .rank = !is_link && !is_bare,
                                           .ranges = &range};
    const struct rootball_acc_directive directive = {.file = origin.file,
                                                     .line = origin.line,
                                                     .construct = routine.construct,
                                                     .flags = routine.directive_flags,
                                                     .condition = 1,
                                                     .async = async,
                                                     .item_count = 1,
                                                     .items = &item};
    return (void *)rbi_acc_execute(&directive, routine.request_flags);
}

#define ROUTINE(construct, clause, ...)                                                            \
    (struct routine)                                                                               \
    {                                                                                              \
        ROOTBALL_ACC_##construct, ROOTBALL_ACC_##clause, __VA_ARGS__                               \
    }

#define DEFINE_ENTRY(name, clause)                                                                 \
    void *acc_##name(void *host, size_t size)                                                      \
    {                                                                                              \
        return call(take_origin(), ROUTINE(ENTER_DATA, clause, 0, RBI_HAND_OUT), host, size,       \
                    SYNC);                                                                         \
    }                                                                                              \
    void acc_##name##_async(void *host, size_t size, int async)                                    \
    {                                                                                              \
        call(take_origin(), ROUTINE(ENTER_DATA, clause, 0, 0), host, size, async);                 \
    }                                                                                              \
    void *acc_p##name(void *, size_t) __attribute__((alias("acc_" #name)));                        \
    void *acc_present_or_##name(void *, size_t) __attribute__((alias("acc_" #name)));

#define DEFINE_ON_BYTES(name, construct, clause, flags)                                            \
    void acc_##name(void *host, size_t size)                                                       \
    {                                                                                              \
        call(take_origin(), ROUTINE(construct, clause, flags, 0), host, size, SYNC);               \
    }                                                                                              \
    void acc_##name##_async(void *host, size_t size, int async)                                    \
    {                                                                                              \
        call(take_origin(), ROUTINE(construct, clause, flags, 0), host, size, async);              \
    }

#define DEFINE_ON_POINTER(name, construct, clause, flags)                                          \
    void acc_##name(void **slot)                                                                   \
    {                                                                                              \
        call(take_origin(), ROUTINE(construct, clause, flags, 0), (void *)slot, 0, SYNC);          \
    }                                                                                              \
    void acc_##name##_async(void **slot, int async)                                                \
    {                                                                                              \
        call(take_origin(), ROUTINE(construct, clause, flags, 0), (void *)slot, 0, async);         \
    }

DEFINE_ENTRY(copyin, COPYIN)
DEFINE_ENTRY(create, CREATE)
DEFINE_ON_BYTES(copyout, EXIT_DATA, COPYOUT, 0)
DEFINE_ON_BYTES(copyout_finalize, EXIT_DATA, COPYOUT, ROOTBALL_ACC_FINALIZE)
DEFINE_ON_BYTES(delete, EXIT_DATA, DELETE, 0)
DEFINE_ON_BYTES(delete_finalize, EXIT_DATA, DELETE, ROOTBALL_ACC_FINALIZE)
DEFINE_ON_BYTES(update_device, UPDATE, DEVICE, 0)
DEFINE_ON_BYTES(update_self, UPDATE, SELF, 0)
DEFINE_ON_POINTER(attach, ENTER_DATA, ATTACH, 0)
DEFINE_ON_POINTER(detach, EXIT_DATA, DETACH, 0)
DEFINE_ON_POINTER(detach_finalize, EXIT_DATA, DETACH, ROOTBALL_ACC_FINALIZE)

/* ---- Looking things up ---- */

static rootball_device *current_device(void)
{
    return rbi_acc_device(rbi_acc_thread());
}

/* A standard program cannot know what inference has carried, and no program what came by chance. */
int acc_is_present(void *host, size_t size)
{
    rootball_device *device = current_device();
    uintptr_t address;
    if (!host || !device)
        return host != NULL;
    const enum rbi_presence presence =
        rbi_acc_find(device, (uintptr_t)host, size ? size : 1, 0, &address);
    return presence == RBI_NAMED ||
           (presence == RBI_CARRIED && rbi_is_known_carried(device, host, rbi_acc_thread()));
}

int rootball_acc_is_named(const void *host)
{
    rootball_device *device = current_device();
    uintptr_t address;
    return host && (!device || rbi_acc_find(device, (uintptr_t)host, 1, 0, &address) == RBI_NAMED);
}

int rootball_acc_has_copy(const void *host)
{
    rootball_device *device = current_device();
    uintptr_t address;
    return host &&
           (!device || rbi_acc_find(device, (uintptr_t)host, 1, 0, &address) >= RBI_CARRIED);
}

void *acc_deviceptr(void *host)
{
    const struct rbi_origin origin = take_origin();
    rootball_device *device = current_device();
    uintptr_t address = 0;
    if (!device || !host)
        return host;
    if (rbi_acc_find(device, (uintptr_t)host, 1, RBI_HAND_OUT, &address) < RBI_CARRIED)
        address = 0;
    RBI_ACC_TELL(translated, device, &origin, host, address);
    rbi_acc_require(rbi_before_access(device), &origin);
    return (void *)address;
}

void *acc_hostptr(void *address)
{
    rootball_device *device = current_device();
    uintptr_t again = 0;
    if (!device || rbi_is_managed((uintptr_t)address))
        return address;
    const uintptr_t host = rbi_find_host(device, (uintptr_t)address);
    /* The engine also answers for an address just past the data. */
    if (host && rbi_acc_find(device, host, 1, 0, &again) >= RBI_CARRIED &&
        again == (uintptr_t)address)
        return (void *)host;
    return rbi_acc_foreign_data ? rbi_gomp()->acc_hostptr(address) : NULL;
}

/* ---- Device memory of the program's own ---- */

void *acc_malloc(size_t size)
{
    uintptr_t address;
    if (!size)
        return NULL;
    if (!current_device())
        return malloc(size);
    return rbi_accelerator_allocate(rbi_acc_thread()->accelerator, size, &address) == ROOTBALL_OK
               ? (void *)address
               : NULL;
}

static void refuse_if_mapped(void *address)
{
    const void *host = rbi_is_managed((uintptr_t)address) ? NULL : acc_hostptr(address);
    if (host)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "acc_free was given the device copy of the host data at %p\n"
                              "  fix: use acc_delete, or first acc_unmap_data if it was mapped",
                              host),
                     NULL);
}

void acc_free(void *address)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (!address || !current_device()) {
        free(address);
        return;
    }
    rbi_acc_drain_queues(thread);
    refuse_if_mapped(address);
    rbi_acc_require(rbi_flush(thread->device), NULL);
    rbi_acc_require(rbi_accelerator_release(thread->accelerator, (uintptr_t)address), NULL);
}

static struct rbi_request mapping(struct rbi_origin origin, void *host, size_t size)
{
    return (struct rbi_request){.host = host,
                                .count = (ptrdiff_t)size,
                                .size = 1,
                                .flags = RBI_PROPERTIES | RBI_HAND_OUT,
                                .origin = origin};
}

void acc_map_data(void *host, void *address, size_t size)
{
    const struct rbi_request request = mapping(take_origin(), host, size);
    rootball_device *device = current_device();
    if (device && size && (acc_hostptr(address) || acc_hostptr((char *)address + size - 1)) &&
        !rbi_is_managed((uintptr_t)address) && !rootball_acc_is_named(host))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "acc_map_data was given device memory that is other host data's copy"
                              "\n  fix: give each its own, or call acc_unmap_data for the first"),
                     &request.origin);
    if (device)
        rbi_acc_require(rbi_map(device, &request, (uintptr_t)address), &request.origin);
    else if (host != address)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "acc_map_data cannot give %s a second address, since kernels run on "
                              "the host's own memory\n  fix: use a GPU, or build with --acc=sim",
                              request.origin.text),
                     &request.origin);
}

void acc_unmap_data(void *host)
{
    const struct rbi_request request = mapping(take_origin(), host, 0);
    rootball_device *device = current_device();
    if (device)
        rbi_acc_require(rbi_unmap(device, &request), &request.origin);
}

/* A kernel may have handed out the address, unseen. What is stored there must come back. */
static void expose_target(rootball_device *device, const void *to, size_t size)
{
    const uintptr_t host = rbi_find_host(device, (uintptr_t)to);
    if (host)
        rbi_find(device, (const void *)host, size, RBI_HAND_OUT, NULL);
}

static void copy(struct rbi_origin origin, enum rbi_direction direction, void *to, const void *from,
                 size_t size, int async)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    rootball_device *device = rbi_acc_device(thread);
    const int queue = rbi_acc_queue(thread, async);
    const bool managed = rbi_is_managed((uintptr_t)(direction == RBI_TO_HOST ? from : to));
    const struct rbi_piece piece = {(uintptr_t)to, (uintptr_t)from, size};
    if (!size || to == from)
        return;
    if (!to || !from)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT, "acc_memcpy was given a null pointer"),
                     &origin);
    if (queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(thread);
    thread->has_queued |= queue != RBI_NO_QUEUE;
    if (device && direction != RBI_TO_HOST)
        expose_target(device, to, size);
    if (device)
        rbi_acc_require(rbi_before_access(device), &origin);
    if (device && !managed && queue != RBI_NO_QUEUE && direction != RBI_WITHIN_DEVICE) {
        rbi_acc_require(rbi_accelerator_copy(thread->accelerator, queue, direction, piece),
                        &origin);
        return;
    }
    rbi_acc_wait(thread, queue, RBI_NO_QUEUE);
    if (!device || (managed && direction != RBI_WITHIN_DEVICE))
        memmove(to, from, size);
    else
        rbi_acc_require(rbi_copy(device, direction, piece), &origin);
    if (device)
        rbi_after_kernel(device);
}

#define DEFINE_COPY(name, direction)                                                               \
    void acc_memcpy_##name(void *to, void *from, size_t size)                                      \
    {                                                                                              \
        copy(take_origin(), direction, to, from, size, SYNC);                                      \
    }                                                                                              \
    void acc_memcpy_##name##_async(void *to, void *from, size_t size, int async)                   \
    {                                                                                              \
        copy(take_origin(), direction, to, from, size, async);                                     \
    }

DEFINE_COPY(to_device, RBI_TO_DEVICE)
DEFINE_COPY(from_device, RBI_TO_HOST)
DEFINE_COPY(device, RBI_WITHIN_DEVICE)

/* ---- Copies between devices ---- */

static uintptr_t device_copy_of(struct rbi_accelerator *accelerator, void *host, size_t size,
                                const char *role)
{
    uintptr_t address = (uintptr_t)host;
    if (!host || (accelerator && rbi_acc_find(accelerator->device, (uintptr_t)host, size,
                                              RBI_HAND_OUT, &address) < RBI_CARRIED))
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ABSENT,
                              "acc_memcpy_d2d: its %s, %zu bytes at %p, is not present on device %d"
                              "\n  fix: pass a host address whose data is all on that device",
                              role, size, host, accelerator ? accelerator->number : 0),
                     NULL);
    return address;
}

static void copy_now(struct rbi_accelerator *accelerator, enum rbi_direction direction,
                     struct rbi_piece piece)
{
    if (!accelerator || rbi_is_managed(direction == RBI_TO_HOST ? piece.from : piece.to)) {
        memcpy((void *)piece.to, (const void *)piece.from, piece.size);
        return;
    }
    rbi_acc_require(rbi_before_access(accelerator->device), NULL);
    rbi_acc_require(rbi_accelerator_copy(accelerator, RBI_NO_QUEUE, direction, piece), NULL);
    rbi_after_kernel(accelerator->device);
}

/* The queue is the source's. */
void acc_memcpy_d2d_async(void *to, void *from, size_t size, int to_number, int from_number,
                          int queue)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (!size)
        return;
    struct rbi_accelerator *source = rbi_acc_numbered(thread, from_number, "acc_memcpy_d2d");
    struct rbi_accelerator *target = rbi_acc_numbered(thread, to_number, "acc_memcpy_d2d");
    if (rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK) {
        acc_wait_device(queue, from_number);
    } else {
        acc_wait_all_device(from_number);
        acc_wait_all_device(to_number);
    }
    const uintptr_t buffer = (uintptr_t)rbi_acc_resize(NULL, size, 1);
    copy_now(source, RBI_TO_HOST,
             (struct rbi_piece){buffer, device_copy_of(source, from, size, "source"), size});
    copy_now(target, RBI_TO_DEVICE,
             (struct rbi_piece){device_copy_of(target, to, size, "destination"), buffer, size});
    free((void *)buffer);
}

void acc_memcpy_d2d(void *to, void *from, size_t size, int to_number, int from_number)
{
    acc_memcpy_d2d_async(to, from, size, to_number, from_number, SYNC);
}

void acc_present_dump(void)
{
    rootball_device *device = current_device();
    if (device)
        rootball_log_table(device);
    else
        rbi_log(ROOTBALL_SEVERITY_NOTE, "kernels run on the host, where all data is present");
}
