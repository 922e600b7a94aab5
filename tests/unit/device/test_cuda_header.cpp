/* Rootball builds without CUDA, from a list of its own. This compares that list with cuda.h. */
#include "device/cuda_driver.h"

#include <cuda.h>
#include <cudaTypedefs.h>

#include <cstdio>
#include <cstring>
#include <type_traits>

#define SAME(ours, theirs) static_assert(int(RBI_CU_##ours) == int(theirs), #ours)
#define ERROR(name) SAME(name, CUDA_##name)
#define CONSTANT(name) SAME(name, CU_##name)

ERROR(SUCCESS);
ERROR(ERROR_OUT_OF_MEMORY);
ERROR(ERROR_DEINITIALIZED);
ERROR(ERROR_STUB_LIBRARY);
ERROR(ERROR_NO_DEVICE);
ERROR(ERROR_NOT_READY);
ERROR(ERROR_ILLEGAL_ADDRESS);
ERROR(ERROR_MISALIGNED_ADDRESS);
ERROR(ERROR_INVALID_ADDRESS_SPACE);
CONSTANT(STREAM_NON_BLOCKING);
CONSTANT(EVENT_DISABLE_TIMING);
CONSTANT(MEM_ATTACH_GLOBAL);
CONSTANT(DEVICE_CPU);
CONSTANT(POINTER_ATTRIBUTE_CONTEXT);
CONSTANT(POINTER_ATTRIBUTE_MEMORY_TYPE);
CONSTANT(POINTER_ATTRIBUTE_IS_MANAGED);
CONSTANT(MEMORYTYPE_DEVICE);
CONSTANT(LIMIT_STACK_SIZE);
CONSTANT(LIMIT_MALLOC_HEAP_SIZE);
CONSTANT(JIT_ERROR_LOG_BUFFER);
CONSTANT(JIT_ERROR_LOG_BUFFER_SIZE_BYTES);
CONSTANT(JIT_GENERATE_LINE_INFO);
CONSTANT(FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
CONSTANT(DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
CONSTANT(DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
CONSTANT(DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM);
SAME(MEMHOST_PORTABLE, CU_MEMHOSTALLOC_PORTABLE);
SAME(MEMHOST_PORTABLE, CU_MEMHOSTREGISTER_PORTABLE);
SAME(MEMHOST_DEVICEMAP, CU_MEMHOSTALLOC_DEVICEMAP);
SAME(MEMHOST_DEVICEMAP, CU_MEMHOSTREGISTER_DEVICEMAP);

/* CUDA 13 gives this name to a second version. Drivers keep the first, which Rootball calls. */
#undef cuMemPrefetchAsync
#define cuMemPrefetchAsync first_prefetch
extern PFN_cuMemPrefetchAsync_v8000 first_prefetch;

template <class Ours, class Theirs> constexpr bool is_passed_alike()
{
    return sizeof(Ours) == sizeof(Theirs) && std::is_pointer_v<Ours> == std::is_pointer_v<Theirs>;
}

template <class... Ours, class... Theirs>
static bool have_same_parameters(int (*)(Ours...), CUresult (*)(Theirs...))
{
    return (is_passed_alike<Ours, Theirs>() && ...);
}

static int failures;

static void compare(const char *ours, const char *theirs, bool same_parameters)
{
    if (same_parameters && (!std::strcmp(ours, theirs) || !std::strcmp(theirs, "first_prefetch")))
        return;
    std::printf("%s differs from cuda.h's %s\n", ours, theirs);
    failures++;
}

#define TEXT(name) #name
#define SYMBOL(name) TEXT(name)
#define COMPARE(name, suffix, ...)                                                                 \
    compare("cu" #name suffix, SYMBOL(cu##name),                                                   \
            have_same_parameters(decltype(rbi_cu.name){}, std::decay_t<decltype(cu##name)>{}));

int main()
{
    RBI_CUDA_CALLS(COMPARE)
#if CUDA_VERSION >= 12000
    COMPARE(CtxGetId, "", )
#endif
#if CUDA_VERSION >= 12050
    COMPARE(CtxRecordEvent, "", )
#endif
    return failures != 0;
}
