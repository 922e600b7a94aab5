/* Finds the OpenACC runtime. Its functions come from its own handle, since a wrapped program's
 * acc_* names are Rootball's. */
#include "device/openacc_runtime.h"

#include "base/loaded.h"

#include <dlfcn.h>
#include <string.h>

struct rbi_openacc rbi_oacc;

void *rbi_openacc_symbol(const char *name)
{
    static const char *const runtimes[] = {"libacchost.", "libgomp.", NULL};
    static void *_Atomic runtime;
    if (!runtime)
        runtime = rbi_loaded_library(runtimes);
    return runtime ? dlsym(runtime, name) : NULL;
}

static rootball_status find_calls(void)
{
    if (!rbi_openacc_symbol("acc_init"))
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                        "no OpenACC runtime is loaded in this program\n"
                        "  fix: link it with -fopenacc, and libgomp as a shared library");
#define FIND(result, name, ...) *(void **)&rbi_oacc.name = rbi_openacc_symbol("acc_" #name);
#define NEED(result, name, ...)                                                                    \
    if (!rbi_oacc.name)                                                                            \
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "the OpenACC runtime lacks acc_" #name);
    RBI_OPENACC_CALLS(FIND)
    RBI_OPENACC_EXTRAS(FIND)
    RBI_OPENACC_CALLS(NEED)

    /* Any other call would end the process. */
    if (rbi_oacc.get_num_devices(RBI_GOMP_DEFAULT) == 0)
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                        "OpenACC has no device of the type that ACC_DEVICE_TYPE names\n"
                        "  fix: unset it");
    return ROOTBALL_OK;
}

rootball_status rbi_load_openacc(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static atomic_bool loaded;
    if (loaded)
        return ROOTBALL_OK;
    pthread_mutex_lock(&lock);
    rootball_status status = loaded ? ROOTBALL_OK : find_calls();
    loaded = status == ROOTBALL_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

int rbi_openacc_type(void)
{
    /* Until a thread has a device, libgomp reports the default type and not the chosen one. */
    rbi_oacc.deviceptr(&rbi_oacc);
    return rbi_oacc.get_device_type();
}

struct errand {
    struct rbi_unit *unit;
    void (*task)(void *);
    void *context;
};

/* libgomp's acc_set_device_num keeps the thread's type. Its acc_set_device_type keeps the number,
 * and only 0 is sure to exist in both. */
static void choose(int number, int type)
{
    int before = rbi_oacc.get_device_type();
    if (before != type) {
        rbi_oacc.set_device_num(0, before);
        rbi_oacc.set_device_type(type);
    }
    rbi_oacc.set_device_num(number, type);
}

static void *run_errand(void *argument)
{
    const struct errand *errand = argument;
    /* Choosing a device also makes it the one that new threads get, so choose back. */
    int type = rbi_openacc_type(), number = rbi_oacc.get_device_num(type);
    choose(errand->unit->number, (int)errand->unit->variant);
    errand->task(errand->context);
    choose(number, type);
    return NULL;
}

rootball_status rbi_on_openacc_device(struct rbi_unit *unit, void (*task)(void *), void *context)
{
    int type = rbi_openacc_type();
    if (type == (int)unit->variant && rbi_oacc.get_device_num(type) == unit->number) {
        task(context);
        return ROOTBALL_OK;
    }
    /* libgomp forgets a thread's open data regions when its device changes, so another goes. */
    static pthread_mutex_t one_at_a_time = PTHREAD_MUTEX_INITIALIZER;
    struct errand errand = {unit, task, context};
    pthread_t thread;
    pthread_mutex_lock(&one_at_a_time);
    int error = pthread_create(&thread, NULL, run_errand, &errand);
    if (!error)
        pthread_join(thread, NULL);
    pthread_mutex_unlock(&one_at_a_time);
    if (!error)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "cannot start a thread to reach openacc:%d: %s",
                    unit->number, strerror(error));
}
