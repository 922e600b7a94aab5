/* The current device. libgomp decides which it is, thread by thread; each thread remembers the
 * answer until a routine that may change it, or a change in what is registered, starts a new epoch.
 *
 * Under --acc=sim and --acc=multicore, that device stands in for the GPU that a program asks for.
 */
#include "runtime/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static unsigned epoch = 1;

/* libgomp refuses acc_init once started, and does not start again by itself after acc_shutdown. */
static enum stage { NEW, STARTED, SHUT_DOWN } stage;

void rbi_acc_invalidate(void)
{
    __atomic_fetch_add(&epoch, 1, __ATOMIC_RELEASE);
}

static int actual_type(int type)
{
    const unsigned options = rbi_acc_options();
    if (options & ROOTBALL_ACC_OPTION_MULTICORE)
        return type == RBI_GOMP_NONE ? type : RBI_GOMP_HOST;
    if (!(options & ROOTBALL_ACC_OPTION_SIM) || type == RBI_GOMP_HOST || type == RBI_GOMP_NONE ||
        type == RBI_GOMP_CURRENT)
        return type;
    if (type == RBI_GOMP_DEFAULT && rbi_gomp()->acc_get_device_type() == RBI_GOMP_HOST)
        return type;
    return RBI_GOMP_SIM;
}

/* Returns the stage before. */
static enum stage note_start(void)
{
    return __atomic_exchange_n(&stage, STARTED, __ATOMIC_RELAXED);
}

static int current_type(void)
{
    const int type = rbi_gomp()->acc_get_device_type();
    const int wanted = actual_type(type);
    if (wanted != type) {
        rbi_gomp()->acc_set_device_type(wanted);
        note_start();
    }
    return wanted;
}

int rbi_acc_start_libgomp(void)
{
    const int type = current_type();
    if (type == RBI_GOMP_NONE ||
        (type == RBI_GOMP_HOST && __atomic_load_n(&stage, __ATOMIC_RELAXED) != STARTED))
        return RBI_GOMP_HOST;
    if (note_start() == SHUT_DOWN)
        rbi_gomp()->acc_set_device_type(type);
    /* This attaches the thread to a device: for a new thread, the one that was chosen last.
     * Until then, libgomp reports the default type. */
    rbi_gomp()->acc_deviceptr(&epoch);
    return current_type();
}

static void open_current(struct rbi_acc_thread *thread)
{
    thread->device = NULL;
    thread->has_launched = false;
    thread->has_queued |= thread->left_queued;
    if (rbi_acc_start_libgomp() == RBI_GOMP_HOST)
        return;
    rbi_acc_start_inference();
    rbi_acc_index_statics();
    thread->device = rootball_open("openacc");
    if (!thread->device)
        exit(EXIT_FAILURE);
    rbi_acc_map_declared(thread->device);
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

/* libgomp allocates and frees a few bytes on the GPU for each launch. CUDA cuts small allocations
 * from pages of 2 MB, and maps and unmaps one every time unless something else lives on it. Under
 * plain GCC the program's data usually does, but ours lies in the engine's slabs. */
static struct {
    pthread_mutex_t lock;
    RBI_VECTOR(const rootball_device *) devices;
} anchored = {.lock = PTHREAD_MUTEX_INITIALIZER};

void rbi_acc_keep_small_memory(struct rbi_acc_thread *thread)
{
    if (thread->has_launched)
        return;
    thread->has_launched = true;
    if (rbi_device_memory(thread->device).kind != RBI_MEMORY_CUDA)
        return;
    pthread_mutex_lock(&anchored.lock);
    size_t i = 0;
    while (i < anchored.devices.count && anchored.devices.items[i] != thread->device)
        i++;
    if (i == anchored.devices.count && rbi_gomp()->acc_malloc(sizeof(void *)))
        *RBI_APPEND(anchored.devices) = thread->device;
    pthread_mutex_unlock(&anchored.lock);
}

static rootball_status default_device(rootball_device **device)
{
    *device = rbi_acc_device(rbi_acc_thread());
    return ROOTBALL_OK;
}

__attribute__((constructor)) static void serve_the_library(void)
{
    rbi_set_default_device(default_device);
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

/* What waits in the engine's buffers must go out while its device is current. */
static void leave_current(void)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (thread->device && thread->epoch == __atomic_load_n(&epoch, __ATOMIC_ACQUIRE))
        rbi_acc_require(rbi_flush(thread->device), NULL);
    thread->left_queued |= thread->has_queued;
    thread->epoch = 0;
}

/* A program may choose another type because the one that ACC_DEVICE_TYPE names has no device, and
 * then libgomp would end it for asking. */
static int type_before_choice(void)
{
    const bool has_none = __atomic_load_n(&stage, __ATOMIC_RELAXED) == NEW &&
                          !rbi_gomp()->acc_get_num_devices(RBI_GOMP_DEFAULT);
    return has_none ? RBI_GOMP_HOST : rbi_gomp()->acc_get_device_type();
}

/* libgomp takes the device's number along to the new type, though the host has only number 0. */
static void choose_type(int type)
{
    const struct rbi_gomp *gomp = rbi_gomp();
    struct rbi_acc_thread *thread = rbi_acc_thread();
    const int before = type_before_choice();
    const int number = type == RBI_GOMP_HOST ? gomp->acc_get_device_num(before) : 0;
    if (type == RBI_GOMP_HOST && gomp->acc_get_device_num(type) + number > 0) {
        gomp->acc_set_device_num(0, before);
        thread->parked_number = number;
    }
    gomp->acc_set_device_type(type);
    if (thread->parked_number && gomp->acc_get_device_type() != RBI_GOMP_HOST) {
        gomp->acc_set_device_num(thread->parked_number, type);
        thread->parked_number = 0;
    }
}

/* acc_device_current too, which libgomp refuses. */
static int named_type(int type)
{
    return type == RBI_GOMP_CURRENT ? current_type() : actual_type(type);
}

/* Turns a query's device into libgomp's terms. It ends the program for one that does not exist. */
static bool find_device(int *number, int *type)
{
    const int current = rbi_acc_start_libgomp();
    if (*type == RBI_GOMP_CURRENT)
        *number = rbi_gomp()->acc_get_device_num(current);
    *type = named_type(*type);
    return *number >= 0 && *number < rbi_gomp()->acc_get_num_devices(*type);
}

RBI_EXPORT int acc_get_num_devices(int type)
{
    return rbi_gomp()->acc_get_num_devices(named_type(type));
}

RBI_EXPORT int acc_get_device_type(void)
{
    return current_type();
}

RBI_EXPORT int acc_get_device_num(int type)
{
    type = named_type(type);
    return rbi_gomp()->acc_get_num_devices(type) ? rbi_gomp()->acc_get_device_num(type) : -1;
}

RBI_EXPORT size_t acc_get_property(int number, int type, int property)
{
    return find_device(&number, &type) ? rbi_gomp()->acc_get_property(number, type, property) : 0;
}

RBI_EXPORT const char *acc_get_property_string(int number, int type, int property)
{
    return find_device(&number, &type) ? rbi_gomp()->acc_get_property_string(number, type, property)
                                       : NULL;
}

RBI_EXPORT void acc_set_device_type(int type)
{
    leave_current();
    choose_type(actual_type(type));
    note_start();
}

/* The standard has this choose the type too; libgomp keeps the one that a thread has. */
RBI_EXPORT void acc_set_device_num(int number, int type)
{
    leave_current();
    type = type == RBI_GOMP_NONE ? current_type() : named_type(type);
    if ((type == RBI_GOMP_HOST) != (type_before_choice() == RBI_GOMP_HOST))
        choose_type(type);
    rbi_gomp()->acc_set_device_num(number, type);
    note_start();
}

RBI_EXPORT void acc_init(int type)
{
    leave_current();
    type = actual_type(type);
    const int current = type_before_choice();
    if (current == RBI_GOMP_HOST) { /* which libgomp may have started with no word to us */
        if (type != RBI_GOMP_DEFAULT || __atomic_load_n(&stage, __ATOMIC_RELAXED) != STARTED)
            choose_type(type);
        note_start();
        return;
    }
    const enum stage before = note_start();
    if (before == NEW)
        rbi_gomp()->acc_init(type);
    else if (before == SHUT_DOWN || (type != RBI_GOMP_DEFAULT && type != current))
        choose_type(type);
}

void rbi_acc_empty_device(rootball_device *device)
{
    if (rootball_reset(device) != ROOTBALL_OK)
        exit(EXIT_FAILURE);
    rbi_acc_drop_declared(device);
}

static void reset_tables(void)
{
    anchored.devices.count = 0;
    for (rootball_device *each = rbi_device_next(NULL); each; each = rbi_device_next(each))
        if (strncmp(rootball_device_name(each), "openacc", strlen("openacc")) == 0)
            rbi_acc_empty_device(each);
}

/* libgomp refuses to end what has not begun, which the standard allows. */
RBI_EXPORT void acc_shutdown(int type)
{
    const struct rbi_gomp *gomp = rbi_gomp();
    const int current = current_type();
    type = type == RBI_GOMP_DEFAULT ? current : actual_type(type);
    if (type == RBI_GOMP_HOST || __atomic_load_n(&stage, __ATOMIC_RELAXED) != STARTED ||
        gomp->acc_get_num_devices(type) == 0)
        return;
    leave_current();
    if (current == RBI_GOMP_HOST)
        gomp->acc_set_device_type(type);
    reset_tables();
    gomp->acc_shutdown(type);
    if (current == RBI_GOMP_HOST)
        gomp->acc_set_device_type(current);
    else
        __atomic_store_n(&stage, SHUT_DOWN, __ATOMIC_RELAXED);
    rbi_acc_invalidate();
}
