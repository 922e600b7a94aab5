/* The current device. Each thread has its own, and starts with the one that any thread chose last.
 * It remembers its accelerator until a change in what is registered starts a new epoch.
 *
 * A program has at most one kind of accelerator. Under --acc=sim and --acc=multicore, that device
 * stands in for whichever GPU the program asks for. */
#include "runtime/openacc/devices.h"

#include "device/cuda_driver.h"
#include "device/sim_queues.h"
#include "runtime/allocations/inference.h"
#include "runtime/allocations/statics.h"
#include "runtime/declared.h"
#include "runtime/gomp/bridge.h"
#include "runtime/hooks.h"

#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

static unsigned epoch = 1;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct rbi_acc_choice last_choice;

void rbi_acc_invalidate(void)
{
    __atomic_fetch_add(&epoch, 1, __ATOMIC_RELEASE);
}

/* ---- What there is ---- */

static const struct rbi_accelerator_kind *accelerator_kind(void)
{
    return rbi_acc_options() & ROOTBALL_ACC_OPTION_SIM ? &rbi_sim_accelerators
                                                       : &rbi_gpu_accelerators;
}

/* If it is 0, the latest failure says why. */
static int count_accelerators(acc_device_t type)
{
    const struct rbi_accelerator_kind *kind = accelerator_kind();
    int count = 0;
    if (type == acc_device_not_host || type == kind->type ||
        (kind == &rbi_sim_accelerators && type > acc_device_host))
        return kind->count(&count) == ROOTBALL_OK ? count : 0;
    rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
             "there is no device of type %d\n  fix: use acc_device_nvidia", type);
    return 0;
}

static bool is_multicore(void)
{
    return rbi_acc_options() & ROOTBALL_ACC_OPTION_MULTICORE;
}

/* acc_device_default if it is not set, and acc_device_none if it names no type. */
static acc_device_t type_in_environment(void)
{
    static const struct {
        const char *name;
        acc_device_t type;
    } types[] = {{"", acc_device_default},         {"default", acc_device_default},
                 {"host", acc_device_host},        {"multicore", acc_device_host},
                 {"nvidia", acc_device_nvidia},    {"nvptx", acc_device_nvidia},
                 {"radeon", acc_device_radeon},    {"gcn", acc_device_radeon},
                 {"not_host", acc_device_not_host}};
    const char *name = getenv("ACC_DEVICE_TYPE");
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcasecmp(name ? name : "", types[i].name) == 0)
            return types[i].type;
    return acc_device_none;
}

/* acc_device_host, a type of accelerator, or acc_device_none. */
static acc_device_t default_type(void)
{
    const acc_device_t wanted = is_multicore() ? acc_device_host : type_in_environment();
    if (wanted != acc_device_default)
        return wanted;
    return count_accelerators(acc_device_not_host) ? acc_device_not_host : acc_device_host;
}

/* As ACC_DEVICE_NUM says, or else the GPU that the program chose through CUDA. */
static int default_number(void)
{
    const char *text = getenv("ACC_DEVICE_NUM");
    char *end;
    int device = 0;
    if (!text || !*text)
        return accelerator_kind() == &rbi_gpu_accelerators && rbi_cuda_load() &&
                       rbi_cu.CtxGetDevice(&device) == RBI_CU_SUCCESS
                   ? device
                   : 0;
    const long number = strtol(text, &end, 10);
    if (*end || number < 0 || number > __INT_MAX__)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "ACC_DEVICE_NUM=%.64s is not a device's number\n"
                              "  fix: count from 0, or unset it",
                              text),
                     NULL);
    return (int)number;
}

static void check_number(const char *asker, int number, int count)
{
    if (number < 0 || number >= count)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "%s asks for device %d, and there are %d of its type\n"
                              "  fix: count from 0, and stay below acc_get_num_devices",
                              asker, number, count),
                     NULL);
}

/* Returns how many devices the type has. */
static int require_type(const char *asker, acc_device_t type)
{
    const int count = type == acc_device_host ? 1 : count_accelerators(type);
    if (!count)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "%s: %s", asker, rbi_cause()), NULL);
    return count;
}

/* ---- The thread's choice ---- */

static void warn_of_fallback(void)
{
    static atomic_bool has_warned;
    if (!is_multicore() && type_in_environment() == acc_device_default &&
        accelerator_kind() == &rbi_gpu_accelerators && rbi_cuda_refusal() &&
        !atomic_exchange(&has_warned, true))
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "kernels run on one core of the host, because of this: %s\n"
                "  fix: give the program a GPU, or set ACC_DEVICE_TYPE=host if this is wanted",
                rbi_cuda_refusal());
}

static bool is_host_by_default(void)
{
    const acc_device_t type = default_type();
    if (type == acc_device_none)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                              "ACC_DEVICE_TYPE=%.64s is not a type of device\n"
                              "  fix: use nvidia or host, or unset it",
                              getenv("ACC_DEVICE_TYPE")),
                     NULL);
    require_type("ACC_DEVICE_TYPE", type);
    if (type == acc_device_host)
        warn_of_fallback();
    return type == acc_device_host;
}

/* What the thread has chosen, or would start with; parts of it may still be open. */
static struct rbi_acc_choice choice_so_far(const struct rbi_acc_thread *thread)
{
    if (thread->choice.has_type)
        return thread->choice;
    pthread_mutex_lock(&lock);
    const struct rbi_acc_choice choice = last_choice;
    pthread_mutex_unlock(&lock);
    return choice;
}

static struct rbi_acc_choice settled_choice(struct rbi_acc_thread *thread)
{
    struct rbi_acc_choice choice = choice_so_far(thread);
    if (!choice.has_type)
        choice.is_host = is_host_by_default();
    if (!choice.has_number && !choice.is_host) {
        choice.number = default_number();
        choice.has_number = true;
        check_number("ACC_DEVICE_NUM", choice.number, count_accelerators(acc_device_not_host));
    }
    choice.has_type = true;
    return thread->choice = choice;
}

static acc_device_t current_type(void)
{
    const struct rbi_acc_choice choice = choice_so_far(rbi_acc_thread());
    return (choice.has_type ? choice.is_host : is_host_by_default()) ? acc_device_host
                                                                     : accelerator_kind()->type;
}

/* What a routine's argument means: acc_device_host, a type of accelerator, or acc_device_none. */
static acc_device_t actual_type(acc_device_t type)
{
    if (type == acc_device_current)
        return current_type();
    if (type == acc_device_default)
        return default_type();
    return is_multicore() && type != acc_device_none ? acc_device_host : type;
}

static struct rbi_accelerator *ready_accelerator(int number)
{
    rbi_acc_start_inference();
    rbi_acc_index_statics();
    rbi_bridge_look_around();
    struct rbi_accelerator *accelerator = rbi_accelerator_start(accelerator_kind(), number);
    rbi_acc_map_declared(accelerator);
    return accelerator;
}

static void open_current(struct rbi_acc_thread *thread)
{
    const struct rbi_acc_choice choice = settled_choice(thread);
    if (thread->accelerator && thread->has_queued)
        thread->left_queued |= UINT64_C(1) << thread->accelerator->number;
    thread->accelerator = choice.is_host ? NULL : ready_accelerator(choice.number);
    thread->device = thread->accelerator ? thread->accelerator->device : NULL;
    thread->has_queued = thread->device && (thread->left_queued >> choice.number & 1);
    if (is_multicore())
        rbi_acc_index_statics();
    if (!thread->device)
        return;
    thread->left_queued &= ~(UINT64_C(1) << choice.number);
    rbi_accelerator_leave(rbi_accelerator_enter(thread->accelerator));
    if (rbi_acc_foreign_data)
        rbi_bridge_follow(thread->accelerator);
}

rootball_device *rbi_acc_device(struct rbi_acc_thread *thread)
{
    const unsigned now = __atomic_load_n(&epoch, __ATOMIC_ACQUIRE);
    if (__builtin_expect(thread->epoch != now, 0)) {
        open_current(thread);
        thread->epoch = now;
    }
    return thread->device;
}

struct rbi_accelerator *rbi_acc_numbered(struct rbi_acc_thread *thread, int number,
                                         const char *asker)
{
    const bool is_host = !rbi_acc_device(thread);
    if (!is_host && number == thread->accelerator->number)
        return thread->accelerator;
    check_number(asker, number, is_host ? 1 : count_accelerators(acc_device_not_host));
    return is_host ? NULL : ready_accelerator(number);
}

/* `number` may be NULL, which keeps the thread's. The program's own CUDA calls follow the choice.
 */
static void choose(const char *asker, acc_device_t type, const int *number)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    struct rbi_acc_choice choice = choice_so_far(thread);
    type = actual_type(type);
    const int count = require_type(asker, type);
    if (number && *number >= 0)
        check_number(asker, *number, count);
    choice.has_type = true;
    choice.is_host = type == acc_device_host;
    if (number && !choice.is_host) {
        choice.has_number = *number >= 0;
        choice.number = *number;
    }
    pthread_mutex_lock(&lock);
    last_choice = thread->choice = choice;
    pthread_mutex_unlock(&lock);
    thread->epoch = 0;
    /* With a type alone, the number may yet follow, and GPU 0 must not start meanwhile. */
    if (choice.has_number && rbi_acc_device(thread))
        rbi_accelerator_enter(thread->accelerator);
}

/* ---- The library's view ---- */

static int count_for_library(void)
{
    return count_accelerators(is_multicore() ? acc_device_none : acc_device_not_host);
}

static rootball_device *open_for_library(int number)
{
    if (number < 0)
        return rbi_acc_device(rbi_acc_thread());
    return ready_accelerator(number)->device;
}

static void select_for_library(int number)
{
    choose("rootball", acc_device_not_host, &number);
}

__attribute__((constructor)) static void serve_the_library(void)
{
    static const struct rbi_wrapper_devices devices = {count_for_library, open_for_library,
                                                       select_for_library};
    rbi_set_wrapper_devices(&devices);
}

bool rbi_acc_is_device_address(rootball_device *device, uintptr_t address)
{
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(device, &self);
    return backend->is_device_address && backend->is_device_address(self, address);
}

static bool is_same_hardware(const rootball_device *one, const rootball_device *other)
{
    const struct rbi_memory a = rbi_device_memory(one);
    const struct rbi_memory b = rbi_device_memory(other);
    return a.kind != RBI_MEMORY_OPAQUE && a.kind == b.kind && a.number == b.number;
}

void rbi_acc_refuse_second_copy(rootball_device *device, const struct rbi_request *request)
{
    const size_t size = (size_t)request->count * request->size;
    uintptr_t address;
    for (rootball_device *other = rbi_device_next(NULL); other; other = rbi_device_next(other))
        if (other != device && is_same_hardware(device, other) &&
            rbi_find(other, request->host, size, 0, &address) != RBI_ABSENT)
            rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                  "%s is on the device \"%s\", whose copy directives cannot use\n"
                                  "  fix: give the library ROOTBALL_DEFAULT or "
                                  "rootball_open(\"openacc\") in a program built with rootball-cc",
                                  request->origin.text, rootball_device_name(other)),
                         &request->origin);
}

/* ---- OpenACC's routines ---- */

int acc_get_num_devices(acc_device_t type)
{
    type = actual_type(type);
    return type == acc_device_host ? 1 : count_accelerators(type);
}

acc_device_t acc_get_device_type(void)
{
    return current_type();
}

int acc_get_device_num(acc_device_t type)
{
    type = actual_type(type);
    if (type == acc_device_host)
        return 0;
    const struct rbi_acc_choice choice = choice_so_far(rbi_acc_thread());
    return !count_accelerators(type) ? -1 : choice.has_number ? choice.number : default_number();
}

/* False for a device that does not exist. */
static bool find_device(int *number, acc_device_t *type)
{
    if (*type == acc_device_current)
        *number = acc_get_device_num(*type);
    *type = actual_type(*type);
    return *number >= 0 && *number < acc_get_num_devices(*type);
}

static size_t free_memory_of(struct rbi_accelerator *accelerator)
{
    void *before = rbi_accelerator_enter(accelerator);
    const size_t size = accelerator->kind->free_memory(accelerator);
    rbi_accelerator_leave(before);
    return size;
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property)
{
    if (!find_device(&number, &type))
        return 0;
    const bool is_host = type == acc_device_host;
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    switch (property) {
    case acc_property_memory:
        return is_host ? page * (size_t)sysconf(_SC_PHYS_PAGES)
                       : accelerator_kind()->total_memory(number);
    case acc_property_free_memory:
        return is_host ? page * (size_t)sysconf(_SC_AVPHYS_PAGES)
                       : free_memory_of(ready_accelerator(number));
    case acc_property_shared_memory_support:
        return is_host;
    default:
        return 0;
    }
}

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property)
{
    if (!find_device(&number, &type) || property < acc_property_name ||
        property > acc_property_driver)
        return NULL;
    if (type != acc_device_host)
        return accelerator_kind()->describe(number, property);
    return property == acc_property_name     ? "host"
           : property == acc_property_driver ? rootball_version()
                                             : "Rootball";
}

void acc_set_device_type(acc_device_t type)
{
    choose(__func__, type, NULL);
}

void acc_set_device_num(int number, acc_device_t type)
{
    choose(__func__, type == acc_device_none ? acc_device_current : type, &number);
}

void acc_init(acc_device_t type)
{
    if (type != acc_device_default)
        choose(__func__, type, NULL);
    rbi_acc_device(rbi_acc_thread());
}

void acc_init_device(int number, acc_device_t type)
{
    check_number(__func__, number, require_type(__func__, actual_type(type)));
    choose(__func__, type, &number);
}

static void shut_down(int number)
{
    struct rbi_accelerator *accelerator = rbi_accelerator_find(accelerator_kind(), number);
    if (!accelerator)
        return;
    rbi_accelerator_stop(accelerator);
    rbi_acc_drop_declared(accelerator);
    rbi_acc_invalidate();
}

void acc_shutdown(acc_device_t type)
{
    type = type == acc_device_default ? current_type() : actual_type(type);
    for (int number = type == acc_device_host ? 0 : count_accelerators(type); number > 0; number--)
        shut_down(number - 1);
}

void acc_shutdown_device(int number, acc_device_t type)
{
    type = type == acc_device_default ? current_type() : actual_type(type);
    check_number(__func__, number, require_type(__func__, type));
    if (type != acc_device_host)
        shut_down(number);
}

/* Rootball's own kernels have the answer compiled in. Those of plain GCC on sim come here. */
int acc_on_device(acc_device_t type)
{
    if (rbi_sim_kernel())
        return type == acc_device_not_host || type == rbi_sim_accelerators.type;
    return type == acc_device_host || type == acc_device_none;
}

void *acc_get_current_cuda_context(void)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    return rbi_acc_device(thread) ? thread->accelerator->context : NULL;
}

void *acc_get_current_cuda_device(void)
{
    return acc_get_current_cuda_context() ? &rbi_acc_thread()->accelerator->cuda_device : NULL;
}
