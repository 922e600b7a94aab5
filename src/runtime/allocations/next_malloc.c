#include "runtime/allocations/next_malloc.h"

#include "runtime/allocations/kept_blocks.h"

#include <dlfcn.h>

struct rbi_allocator rbi_next;
struct rbi_malloc_state rbi_malloc;

static void *next_definition(const char *name)
{
    return dlsym(RTLD_NEXT, name);
}

static void bind_next(void *(*find)(const char *))
{
    rbi_next.free = (void (*)(void *))find("free");
    rbi_next.usable_size = (size_t(*)(void *))find("malloc_usable_size");
    rbi_next.memalign = (void *(*)(size_t, size_t))find("memalign");
    rbi_next.realloc = (void *(*)(void *, size_t))find("realloc");
    rbi_next.calloc = (void *(*)(size_t, size_t))find("calloc");
    rbi_next.malloc = (void *(*)(size_t))find("malloc");
}

/* The first call comes before any second thread. An old dlsym allocates, but copes with failure. */
bool rbi_have_next(void)
{
    static volatile bool binding;
    if (!rbi_next.malloc && !binding) {
        binding = true;
        rbi_raise_heap();
        bind_next(next_definition);
    }
    return rbi_next.malloc;
}

void rbi_give_back(void *block, size_t size)
{
    if (!rbi_malloc.is_redirected)
        rbi_leave_residue((uintptr_t)block, size, rbi_next.usable_size(block),
                          rbi_may_hold_addresses(block, size));
    rbi_next.free(block);
}

static void decide_on_interposition(void)
{
    void *(*allocate)(size_t) = (void *(*)(size_t))rbi_first_definition("malloc");
    void (*release)(void *) = (void (*)(void *))rbi_first_definition("free");
    rbi_malloc.was_called = false;
    release(allocate(1));
    rbi_malloc.is_redirected = !rbi_malloc.was_called;
    /* Valgrind is the one that keeps a call of this very library's malloc from arriving. */
    rbi_malloc.is_checked = dlsym(RTLD_DEFAULT, "__asan_init") ||
                            (rbi_malloc.is_redirected && rbi_is_own_address((void *)allocate));
    if (rbi_malloc.is_redirected)
        bind_next(rbi_first_definition);
    else
        rbi_malloc.is_caching = rbi_allow_caches();
}

bool rbi_heap_is_interposed(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, decide_on_interposition);
    return !rbi_malloc.is_redirected;
}

bool rbi_heap_is_checked(void)
{
    return rbi_malloc.is_checked;
}
