/* Loads NVIDIA's driver, and puts its results into words. */
#include "device/cuda_driver.h"
#include "device/devices.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

struct rbi_cuda_driver rbi_cu;
static bool loaded, is_installed;
static char refusal[400]; /* empty if the driver works */

static const struct {
    const char *symbol;
    size_t offset;
} calls[] = {
#define ROW(name, suffix, ...) {"cu" #name suffix, offsetof(struct rbi_cuda_driver, name)},
    RBI_CUDA_CALLS(ROW)
#undef ROW
};

static bool find_call(void *library, const char *symbol, size_t offset)
{
    void *address = dlsym(library, symbol);
    memcpy((char *)&rbi_cu + offset, &address, sizeof address);
    return address != NULL;
}

static const char *words(int (*look_up)(int, const char **), int result)
{
    const char *text = NULL;
    return look_up(result, &text) == RBI_CU_SUCCESS && text ? text : "unknown error";
}

static void initialize(void)
{
    if (!rbi_cuda_load())
        return;
    int count = 0, result = rbi_cu.Init(0);
    if (result == RBI_CU_SUCCESS)
        result = rbi_cu.DeviceGetCount(&count);
    is_installed = result != RBI_CU_ERROR_STUB_LIBRARY;
    if (!is_installed)
        snprintf(refusal, sizeof refusal,
                 "no NVIDIA driver: the libcuda.so.1 that was found is the toolkit's stub");
    else if (result != RBI_CU_SUCCESS && result != RBI_CU_ERROR_NO_DEVICE)
        snprintf(refusal, sizeof refusal, "the NVIDIA driver does not start: %s (error %d)",
                 words(rbi_cu.GetErrorString, result), result);
    else if (count == 0)
        snprintf(refusal, sizeof refusal,
                 "no GPU: the NVIDIA driver sees none, or CUDA_VISIBLE_DEVICES hides them all");
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_LAZY);
    if (!library) {
        snprintf(refusal, sizeof refusal, "no NVIDIA driver: %s", dlerror());
        return;
    }
    is_installed = true;
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++) {
        if (!find_call(library, calls[i].symbol, calls[i].offset)) {
            snprintf(refusal, sizeof refusal, "the NVIDIA driver is too old: it lacks %s",
                     calls[i].symbol);
            return;
        }
    }
    find_call(library, "cuCtxGetId", offsetof(struct rbi_cuda_driver, CtxGetId));
    find_call(library, "cuCtxRecordEvent", offsetof(struct rbi_cuda_driver, CtxRecordEvent));
    loaded = true;
}

bool rbi_cuda_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return loaded;
}

const struct rbi_cuda_driver *rbi_cuda_driver(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize);
    if (!refusal[0])
        return &rbi_cu;
    rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
             "%s\n  fix: run on a machine with an NVIDIA GPU, or use the sim device", refusal);
    return NULL;
}

const char *rbi_cuda_refusal(void)
{
    return is_installed && refusal[0] ? refusal : NULL;
}

static atomic_bool saw_bad_address;

bool rbi_cuda_saw_bad_address(void)
{
    return saw_bad_address;
}

/* A wrapped program has a better report of its own. */
rootball_status rbi_cuda_check(int result, const char *call)
{
    if (result == RBI_CU_SUCCESS)
        return ROOTBALL_OK;
    if (result == RBI_CU_ERROR_ILLEGAL_ADDRESS || result == RBI_CU_ERROR_MISALIGNED_ADDRESS ||
        result == RBI_CU_ERROR_INVALID_ADDRESS_SPACE)
        saw_bad_address = true;
    const char *advice = result != RBI_CU_ERROR_ILLEGAL_ADDRESS || rbi_has_wrapper_devices()
                             ? ""
                             : "\n  an earlier kernel used a bad pointer, often a host pointer"
                               "\n  fix: call rootball_verify before it, or build with "
                               "rootball-cc --check";
    return rbi_fail(result == RBI_CU_ERROR_OUT_OF_MEMORY ? ROOTBALL_ERROR_MEMORY
                                                         : ROOTBALL_ERROR_DEVICE,
                    "%s: %s (%s, error %d)%s", call, words(rbi_cu.GetErrorString, result),
                    words(rbi_cu.GetErrorName, result), result, advice);
}
