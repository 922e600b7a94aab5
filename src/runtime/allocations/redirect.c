/* The functions that imports are rebound to, in four cases:
 *   - always: the program's calls that map memory or start threads are noted;
 *   - interposition failed: every object gets the tracked heap and this library's OpenACC;
 *   - --acc=managed: objects that hold wrapped code get the managed heap;
 *   - an observer wants callers: operator new notes who called it. */
#include "base/loaded.h"
#include "runtime/allocations/extents.h"
#include "runtime/allocations/heap.h"
#include "runtime/gomp/bridge.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { PLAIN_ALIGNMENT = 16 };

/* ---- C ---- */

static char *duplicate(enum rbi_heap_kind kind, const char *text, size_t length, const void *caller)
{
    char *copy = rbi_heap_allocate(kind, PLAIN_ALIGNMENT, length + 1, caller);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

#define DEFINE_ALLOCATORS(prefix, kind)                                                            \
    static void *prefix##_malloc(size_t size)                                                      \
    {                                                                                              \
        return rbi_heap_allocate(kind, PLAIN_ALIGNMENT, size, RBI_CALLER);                         \
    }                                                                                              \
    static void *prefix##_calloc(size_t count, size_t size)                                        \
    {                                                                                              \
        return rbi_heap_allocate_array(kind, count, size, RBI_CALLER);                             \
    }                                                                                              \
    static void *prefix##_realloc(void *block, size_t size)                                        \
    {                                                                                              \
        return rbi_heap_reallocate(kind, block, size, RBI_CALLER);                                 \
    }                                                                                              \
    static void *prefix##_reallocarray(void *block, size_t count, size_t size)                     \
    {                                                                                              \
        const size_t total = size && count > SIZE_MAX / size ? SIZE_MAX : count * size;            \
        return rbi_heap_reallocate(kind, block, total, RBI_CALLER);                                \
    }                                                                                              \
    static void *prefix##_memalign(size_t alignment, size_t size)                                  \
    {                                                                                              \
        return rbi_heap_allocate(kind, alignment, size, RBI_CALLER);                               \
    }                                                                                              \
    static void *prefix##_aligned_alloc(size_t alignment, size_t size)                             \
    {                                                                                              \
        return rbi_heap_allocate_aligned(kind, alignment, size, RBI_CALLER);                       \
    }                                                                                              \
    static void *prefix##_pvalloc(size_t size)                                                     \
    {                                                                                              \
        return rbi_heap_allocate_pages(kind, size, RBI_CALLER);                                    \
    }                                                                                              \
    static void *prefix##_valloc(size_t size)                                                      \
    {                                                                                              \
        return rbi_heap_allocate(kind, (size_t)getpagesize(), size, RBI_CALLER);                   \
    }                                                                                              \
    static int prefix##_posix_memalign(void **block, size_t alignment, size_t size)                \
    {                                                                                              \
        return rbi_heap_allocate_into(kind, block, alignment, size, RBI_CALLER);                   \
    }                                                                                              \
    static char *prefix##_strdup(const char *text)                                                 \
    {                                                                                              \
        return duplicate(kind, text, strlen(text), RBI_CALLER);                                    \
    }                                                                                              \
    static char *prefix##_strndup(const char *text, size_t limit)                                  \
    {                                                                                              \
        return duplicate(kind, text, strnlen(text, limit), RBI_CALLER);                            \
    }

DEFINE_ALLOCATORS(tracked, RBI_HEAP_ORDINARY)
DEFINE_ALLOCATORS(managed, RBI_HEAP_MANAGED)

static void tracked_free(void *block)
{
    rbi_heap_free(block, RBI_CALLER);
}

/* ---- C++: every form takes at most three integers or pointers, which are passed on ---- */

typedef void *new_operator(size_t size, size_t second, size_t third);
typedef void delete_operator(void *block, size_t second, size_t third);

/* With whether the second argument is an alignment, and whether it makes an array. */
#define NEW_OPERATORS(X)                                                                           \
    X(_Znwm, false, false)                                                                         \
    X(_Znam, false, true)                                                                          \
    X(_ZnwmRKSt9nothrow_t, false, false)                                                           \
    X(_ZnamRKSt9nothrow_t, false, true)                                                            \
    X(_ZnwmSt11align_val_t, true, false)                                                           \
    X(_ZnamSt11align_val_t, true, true)                                                            \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, true, false)                                             \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, true, true)

/* With whether the second argument is the size of an array. */
#define DELETE_OPERATORS(X)                                                                        \
    X(_ZdlPv, false)                                                                               \
    X(_ZdaPv, false)                                                                               \
    X(_ZdlPvm, false)                                                                              \
    X(_ZdaPvm, true)                                                                               \
    X(_ZdlPvRKSt9nothrow_t, false)                                                                 \
    X(_ZdaPvRKSt9nothrow_t, false)                                                                 \
    X(_ZdlPvSt11align_val_t, false)                                                                \
    X(_ZdaPvSt11align_val_t, false)                                                                \
    X(_ZdlPvmSt11align_val_t, false)                                                               \
    X(_ZdaPvmSt11align_val_t, true)

/* Another allocator's operators may not go through malloc. Only arrays then get a gap: a library
 * that is loaded later may delete any other object, and tell the allocator its unpadded size. */
static size_t size_to_ask(size_t size, bool is_array)
{
    return is_array && !rbi_heap_is_interposed() ? rbi_heap_padded(size) : size;
}

static void *call_new(void *original, bool is_array, size_t size, size_t second, size_t third,
                      const void *caller)
{
    const void *outer = rbi_heap_new_caller; /* new[] calls new */
    rbi_heap_new_caller = outer ? outer : caller;
    void *block = ((new_operator *)original)(size_to_ask(size, is_array), second, third);
    rbi_heap_new_caller = outer;
    return !block || rbi_heap_is_interposed() ? block : rbi_heap_adopt(block, size, caller);
}

static void call_delete(void *original, void *block, size_t second, size_t third,
                        const void *caller)
{
    if (rbi_is_managed((uintptr_t)block)) {
        rbi_heap_free(block, caller);
        return;
    }
    rbi_heap_disown(block, caller);
    ((delete_operator *)original)(block, second, third);
}

#define DEFINE_NEW(name, aligned, is_array)                                                        \
    static void *original##name;                                                                   \
    static void *tracked##name(size_t size, size_t second, size_t third)                           \
    {                                                                                              \
        return call_new(original##name, is_array, size, second, third, RBI_CALLER);                \
    }                                                                                              \
    static void *managed##name(size_t size, size_t second, size_t third)                           \
    {                                                                                              \
        void *block = rbi_managed_allocate((aligned) ? second : PLAIN_ALIGNMENT, size);            \
        return block ? block                                                                       \
                     : call_new(original##name, is_array, size, second, third, RBI_CALLER);        \
    }
#define DEFINE_DELETE(name, has_array_size)                                                        \
    static void *original##name;                                                                   \
    static void tracked##name(void *block, size_t second, size_t third)                            \
    {                                                                                              \
        call_delete(original##name, block, size_to_ask(second, has_array_size), third,             \
                    RBI_CALLER);                                                                   \
    }

NEW_OPERATORS(DEFINE_NEW)
DELETE_OPERATORS(DEFINE_DELETE)

/* ---- Choosing ---- */

struct replacement {
    const char *name;
    void *tracked, *managed;
    void **original; /* of a C++ operator */
};

#define C_ROW(name, like) {#name, (void *)tracked_##like, (void *)managed_##like, NULL},
#define NEW_ROW(name, aligned, is_array)                                                           \
    {#name, (void *)tracked##name, (void *)managed##name, &original##name},
#define DELETE_ROW(name, has_array_size) {#name, (void *)tracked##name, NULL, &original##name},

/* clang-format off */
static const struct replacement replacements[] = {
    C_ROW(malloc, malloc) C_ROW(calloc, calloc) C_ROW(valloc, valloc)
    C_ROW(realloc, realloc) C_ROW(reallocarray, reallocarray)
    C_ROW(memalign, memalign) C_ROW(aligned_alloc, aligned_alloc) C_ROW(pvalloc, pvalloc)
    C_ROW(posix_memalign, posix_memalign)
    C_ROW(strdup, strdup) C_ROW(strndup, strndup)
    NEW_OPERATORS(NEW_ROW) DELETE_OPERATORS(DELETE_ROW)
    {"free", (void *)tracked_free, NULL, NULL},
    {"free_sized", (void *)tracked_free, NULL, NULL},
    {"free_aligned_sized", (void *)tracked_free, NULL, NULL},
    {"malloc_usable_size", (void *)rbi_heap_usable_size, NULL, NULL}};
/* clang-format on */

/* These are never interposed: what allocators, drivers and Rootball map is not the program's data.
 */
static const struct {
    const char *name;
    void *function;
} noted_calls[] = {{"mmap", (void *)rbi_tracked_mmap},
                   {"mmap64", (void *)rbi_tracked_mmap},
                   {"munmap", (void *)rbi_tracked_munmap},
                   {"mremap", (void *)rbi_tracked_mremap},
                   {"mprotect", (void *)rbi_tracked_mprotect},
                   {"pthread_create", (void *)rbi_tracked_pthread_create}};

static bool wants_callers, replaces_openacc;
static void *this_library;

static const struct replacement *replacement_for(const char *name)
{
    for (size_t i = 0; i < COUNT(replacements); i++)
        if (*name == *replacements[i].name && strcmp(name, replacements[i].name) == 0)
            return !replacements[i].original || *replacements[i].original ? &replacements[i] : NULL;
    return NULL;
}

static bool is_managed_allocator(const struct replacement *row, const void *slot_value)
{
    return row->managed && slot_value == row->managed;
}

static void *choose_tracked(const char *name, const void *current)
{
    if (strncmp(name, "acc_", 4) == 0 || strncmp(name, "GOACC_", 6) == 0 ||
        strncmp(name, "GOMP_offload_", 13) == 0)
        return replaces_openacc ? dlsym(this_library, name) : NULL;
    for (size_t i = 0; i < COUNT(noted_calls); i++)
        if (*name == *noted_calls[i].name && strcmp(name, noted_calls[i].name) == 0)
            return noted_calls[i].function;
    const struct replacement *row = replacement_for(name);
    if (!row || is_managed_allocator(row, current))
        return NULL;
    const bool is_new = row->original && row->managed;
    return !rbi_heap_is_interposed() || (wants_callers && is_new) ? row->tracked : NULL;
}

/* A program's own operator new has its own delete, and gets its memory from malloc. */
static bool is_standard_operator(void *function)
{
    Dl_info info;
    return !rbi_heap_is_interposed() ||
           (dladdr(function, &info) && strstr(info.dli_fname, "libstdc++"));
}

static void *choose_managed(const char *name, const void *current)
{
    (void)current;
    const struct replacement *row = replacement_for(name);
    return row && (!row->original || is_standard_operator(*row->original)) ? row->managed : NULL;
}

static void find_originals(void)
{
    for (size_t i = 0; i < COUNT(replacements); i++)
        if (replacements[i].original && !*replacements[i].original &&
            !(*replacements[i].original = rbi_first_definition(replacements[i].name)))
            return; /* no C++ library is loaded */
}

static void redirect_everywhere(void)
{
    if (!rbi_is_own_address(rbi_first_definition("GOACC_parallel_keyed")) && !replaces_openacc) {
        Dl_info own;
        dladdr(&this_library, &own);
        this_library = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
        replaces_openacc = this_library;
        rbi_bridge_expect_foreign_data();
    }
    if (!rbi_heap_is_interposed() || wants_callers)
        find_originals();
    rbi_rebind_imports(NULL, choose_tracked);
}

/* Constructors call these, so the loader's lock keeps other threads out. */
static unsigned long long loads_seen;

void rbi_redirect_calls(const void *own)
{
    static void *last_managed;
    const unsigned long long loads = rbi_loaded_version();
    if (loads != loads_seen) {
        loads_seen = loads;
        last_managed = NULL;
        redirect_everywhere();
    }
    Dl_info object;
    if (own && dladdr(own, &object) && object.dli_fbase != last_managed) {
        last_managed = object.dli_fbase;
        find_originals();
        rbi_rebind_imports(own, choose_managed);
    }
}

void rbi_heap_want_callers(void)
{
    wants_callers = true;
    loads_seen = 0;
    rbi_redirect_calls(NULL);
}

__attribute__((constructor)) static void redirect_at_load(void)
{
    rbi_redirect_calls(NULL);
    rbi_add_own_stack();
}
