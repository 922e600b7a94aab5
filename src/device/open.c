/* From a name to a device.
 *
 * ROOTBALL_DEFAULT opens a device on every call, so that it follows cudaSetDevice and
 * acc_set_device_num. Finding a known device therefore takes no lock: the kind says which unit is
 * meant, and the units are a list that only grows.
 *
 * With no name, data must go where the program's kernels run. What the program imports tells which
 * runtime launches them. If that runtime has no device, no other choice would be right. */
#include "base/loaded.h"
#include "base/settings.h"
#include "device/cuda_driver.h"
#include "device/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct rbi_kind *const kinds[] = {&rbi_cuda_kind, &rbi_openacc_kind, &rbi_openmp_kind,
                                               &rbi_sim_kind};
enum { KIND_COUNT = sizeof kinds / sizeof kinds[0] };

static struct rbi_unit *_Atomic units;
static pthread_mutex_t creation = PTHREAD_MUTEX_INITIALIZER;
static const struct rbi_wrapper_devices *_Atomic wrapper;

static struct rbi_unit *find_unit(const struct rbi_kind *kind, int number, uint64_t variant)
{
    struct rbi_unit *unit = units;
    while (unit && (unit->kind != kind || unit->number != number || unit->variant != variant))
        unit = unit->next;
    return unit;
}

static struct rbi_unit *unit_of(const rootball_device *device)
{
    struct rbi_unit *unit = units;
    while (unit && unit->device != device)
        unit = unit->next;
    return unit;
}

static rootball_status complete_unit(struct rbi_unit *unit)
{
    RBI_TRY_DEVICE(unit->kind->set_up(unit));
    char name[32];
    snprintf(name, sizeof name, "%s:%d", unit->kind->name, unit->number);
    unit->device = rbi_device_create(&unit->backend, unit, name, unit->description);
    if (!unit->device)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to open %s", name);
    unit->next = units;
    units = unit;
    return ROOTBALL_OK;
}

static rootball_status add_unit(const struct rbi_kind *kind, int number, uint64_t variant)
{
    struct rbi_unit *unit = malloc(sizeof *unit);
    if (!unit)
        return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to open %s:%d", kind->name, number);
    *unit = (struct rbi_unit){.kind = kind, .number = number, .variant = variant};
    rootball_status status = complete_unit(unit);
    if (status != ROOTBALL_OK)
        free(unit);
    return status;
}

static bool is_wrappers(const struct rbi_kind *kind)
{
    return wrapper && kind == &rbi_openacc_kind;
}

static rootball_status fail_on_host(void)
{
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                    "OpenACC runs kernels on the host here, in the host's own memory\n"
                    "  fix: run it on a GPU, or build with rootball-cc --acc=sim");
}

static rootball_status count_devices(const struct rbi_kind *kind, int *count)
{
    if (!is_wrappers(kind))
        return kind->count(count);
    return (*count = wrapper->count()) ? ROOTBALL_OK : fail_on_host();
}

static rootball_status check_number(const struct rbi_kind *kind, int number)
{
    int count;
    RBI_TRY_DEVICE(count_devices(kind, &count));
    if (number < count)
        return ROOTBALL_OK;
    if (count == 1)
        return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "no device %s:%d; there is only %s:0", kind->name,
                        number, kind->name);
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "no device %s:%d; there are %s:0 to %s:%d",
                    kind->name, number, kind->name, kind->name, count - 1);
}

static rootball_status open_unit(const struct rbi_kind *kind, int number, uint64_t variant,
                                 rootball_device **device)
{
    struct rbi_unit *unit;
    while (!(unit = find_unit(kind, number, variant))) {
        pthread_mutex_lock(&creation);
        rootball_status status =
            find_unit(kind, number, variant) ? ROOTBALL_OK : add_unit(kind, number, variant);
        pthread_mutex_unlock(&creation);
        RBI_TRY_DEVICE(status);
    }
    *device = unit->device;
    return ROOTBALL_OK;
}

static rootball_status open_kind(const struct rbi_kind *kind, int number, rootball_device **device)
{
    uint64_t variant = 0;
    if (number != RBI_CURRENT)
        RBI_TRY_DEVICE(check_number(kind, number));
    if (is_wrappers(kind))
        return (*device = wrapper->open(number)) ? ROOTBALL_OK : fail_on_host();
    RBI_TRY_DEVICE(kind->identify(&number, &variant));
    return open_unit(kind, number, variant, device);
}

rootball_status rbi_open_memory(enum rbi_memory_kind memory, int number, rootball_device **device)
{
    return open_unit(memory == RBI_MEMORY_SIM ? &rbi_sim_kind : &rbi_cuda_kind, number, 0, device);
}

rootball_status rbi_open_libgomp(int number, rootball_device **device)
{
    uint64_t variant = 0;
    RBI_TRY_DEVICE(rbi_openacc_kind.identify(&number, &variant));
    return open_unit(&rbi_openacc_kind, number, variant, device);
}

static rootball_status find_kind(const char *name, size_t length, const struct rbi_kind **kind)
{
    for (size_t i = 0; i < KIND_COUNT; i++) {
        *kind = kinds[i];
        if (strncmp(name, kinds[i]->name, length) == 0 && kinds[i]->name[length] == '\0')
            return ROOTBALL_OK;
    }
    char known[64] = "";
    for (size_t i = 0, used = 0; i < KIND_COUNT; i++, used = strlen(known))
        snprintf(known + used, sizeof known - used, "%s%s", i ? ", " : "", kinds[i]->name);
    return rbi_fail(ROOTBALL_ERROR_NO_DEVICE, "no device \"%.64s\"; this build has %s", name,
                    known);
}

/* In a wrapped program, another name for the same memory must not start a second table. */
static void prefer_wrapper_device(rootball_device **device)
{
    rootball_device *wrapped = wrapper ? wrapper->open(RBI_CURRENT) : NULL;
    if (!wrapped)
        return;
    struct rbi_memory ours = rbi_device_memory(*device), theirs = rbi_device_memory(wrapped);
    if (ours.kind != RBI_MEMORY_OPAQUE && ours.kind == theirs.kind &&
        ours.number == theirs.number && ours.context == theirs.context)
        *device = wrapped;
}

static rootball_status open_named(const char *name, rootball_device **device)
{
    const struct rbi_kind *kind;
    size_t length = strcspn(name, ":");
    RBI_TRY_DEVICE(find_kind(name, length, &kind));

    int number = RBI_CURRENT;
    if (name[length] == ':') {
        const char *digits = name + length + 1;
        size_t count = strspn(digits, "0123456789");
        if (count == 0 || count > 9 || digits[count] != '\0') /* nine digits fit an int */
            return rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                            "no device \"%.64s\"; a device's number follows the colon, as in %s:0",
                            name, kind->name);
        number = (int)strtol(digits, NULL, 10);
    }
    RBI_TRY_DEVICE(open_kind(kind, number, device));
    if (kind != &rbi_openacc_kind) /* which the wrapper itself opens */
        prefer_wrapper_device(device);
    return ROOTBALL_OK;
}

static bool has_cuda_kernels(void)
{
    static const char *const launches[] = {"cudaLaunch", "__cudaLaunch", "cuLaunch", NULL};
    return rbi_program_imports(launches) || rbi_program_has_section(".nv_fatbin");
}

/* NULL if the program shows no kernels at all. */
static const struct rbi_kind *kind_of_kernels(void)
{
    static const char *const openacc[] = {"GOACC_", "acc_", "__pgi_uacc_", NULL};
    static const char *const openmp[] = {"GOMP_target", "__tgt_target_", "__nvomp_target", NULL};
    if (rbi_program_imports(openacc))
        return &rbi_openacc_kind;
    if (rbi_program_imports(openmp))
        return &rbi_openmp_kind;
    return has_cuda_kernels() ? &rbi_cuda_kind : NULL;
}

static const struct rbi_kind *choose_kind(void)
{
    const struct rbi_kind *kind = kind_of_kernels();
    if (kind)
        return kind;
    if (rbi_cuda_driver()) /* which also holds at exit, when its calls fail */
        return &rbi_cuda_kind;
    rbi_log(ROOTBALL_SEVERITY_NOTE,
            "there is no GPU, so the default device is sim, in the CPU's memory; "
            "ROOTBALL_DEVICE=sim chooses it without this note");
    return &rbi_sim_kind;
}

static const struct rbi_kind *automatic_kind(void)
{
    static const struct rbi_kind *_Atomic chosen;
    if (!chosen)
        chosen = choose_kind();
    return chosen;
}

static rootball_status open_default(rootball_device **device)
{
    if (wrapper && (*device = wrapper->open(RBI_CURRENT)))
        return ROOTBALL_OK;
    const char *name = rbi_setting_text(RBI_SETTING_DEVICE);
    if (name[0]) {
        rootball_status status = open_named(name, device);
        return status ? rbi_fail(status, "ROOTBALL_DEVICE: %s", rbi_cause()) : status;
    }
    return open_kind(automatic_kind(), RBI_CURRENT, device);
}

rootball_status rbi_open(const char *name, rootball_device **device)
{
    *device = NULL;
    return name ? open_named(name, device) : open_default(device);
}

rootball_device *rootball_open(const char *name)
{
    rootball_device *device;
    return rbi_conclude(rbi_open(name, &device), NULL) == ROOTBALL_OK ? device : NULL;
}

const char *rbi_kind_name(size_t index)
{
    return index < KIND_COUNT ? kinds[index]->name : NULL;
}

/* Does not open a device, which on a GPU would leave a context behind. */
static rootball_status kind_or_default(const char *name, const struct rbi_kind **kind)
{
    if (name)
        return find_kind(name, strlen(name), kind);
    name = rbi_setting_text(RBI_SETTING_DEVICE);
    if (name[0] && !wrapper)
        return find_kind(name, strcspn(name, ":"), kind);
    *kind = wrapper ? &rbi_openacc_kind : automatic_kind();
    return ROOTBALL_OK;
}

rootball_status rbi_count_devices(const char *kind, int *count)
{
    const struct rbi_kind *found;
    RBI_TRY_DEVICE(kind_or_default(kind, &found));
    return count_devices(found, count);
}

rootball_status rbi_select_device(const char *kind, int number, rootball_device **device)
{
    const struct rbi_kind *found;
    RBI_TRY_DEVICE(kind_or_default(kind, &found));
    RBI_TRY_DEVICE(check_number(found, number));
    if (is_wrappers(found))
        wrapper->select(number);
    else if (found->select_number)
        found->select_number(number);
    RBI_TRY_DEVICE(open_kind(found, number, device));
    if (found->select_unit)
        RBI_TRY_DEVICE(found->select_unit(unit_of(*device)));
    prefer_wrapper_device(device);
    return ROOTBALL_OK;
}

void rbi_set_wrapper_devices(const struct rbi_wrapper_devices *devices)
{
    wrapper = devices;
}

bool rbi_has_wrapper_devices(void)
{
    return wrapper;
}

void rbi_give_queues(rootball_device *device, const struct rbi_backend *queues)
{
    struct rbi_backend *backend = &unit_of(device)->backend;
    backend->wait = queues->wait ? queues->wait : backend->wait;
    backend->queue_copy = queues->queue_copy;
    backend->queue_wait = queues->queue_wait;
    backend->queue_mark = queues->queue_mark;
    backend->queue_passed = queues->queue_passed;
}

struct rbi_memory rbi_device_memory(const rootball_device *device)
{
    struct rbi_unit *unit = unit_of(device);
    if (!unit)
        return (struct rbi_memory){.kind = RBI_MEMORY_OPAQUE};
    return (struct rbi_memory){unit->memory, unit->memory_number, unit->cuda.context,
                               unit->cuda.context_id};
}
