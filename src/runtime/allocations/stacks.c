/* Threads' stacks, for pointers to what no wrapped function has announced: a plain caller's arrays,
 * another thread's, alloca's memory, argv and thread-local variables.
 *
 * Each stack is a mapping. Only its owner knows where its live frames end, but they all lie in
 * pages that have been touched. */
#include "runtime/allocations/heap.h"

#include "base/loaded.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

static RBI_THREAD_LOCAL bool is_added;
static RBI_THREAD_LOCAL struct rbi_extent own_stack;
static pthread_key_t stack_key;

/* ---- The first thread ---- */

/* The other threads have theirs at the top of their stacks. */
static bool add_thread_locals(const struct dl_phdr_info *object, void *context)
{
    (void)context;
    for (size_t i = 0; object->dlpi_tls_data && i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            rbi_add_mapping(
                (struct rbi_extent){(uintptr_t)object->dlpi_tls_data, object->dlpi_phdr[i].p_memsz},
                RBI_MAPPING_MEMORY);
    return false;
}

/* The program's path is the last thing on it, after the arguments and the environment. */
static void add_first_stack(void)
{
    /* Linux leaves it this much room to raise its limit into; and it may have no limit. */
    const size_t least = (size_t)1 << 27, most = (size_t)1 << 36;
    const char *path = (const char *)getauxval(AT_EXECFN);
    const uintptr_t top = (uintptr_t)path + strlen(path) + 1;
    struct rlimit limit;
    getrlimit(RLIMIT_STACK, &limit);
    const size_t size = RBI_MIN(RBI_MAX(limit.rlim_cur, least), most);
    rbi_add_mapping((struct rbi_extent){top - size, size}, RBI_MAPPING_STACK);
}

/* ---- The others ---- */

static void remove_own_stack(void *stack)
{
    rbi_remove_mapping(*(struct rbi_extent *)stack);
}

static void add_later_stack(void)
{
    pthread_attr_t attributes;
    struct rbi_mapping mapping;
    void *low;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &low, &own_stack.size);
    pthread_attr_destroy(&attributes);
    own_stack.start = (uintptr_t)low;
    if (rbi_find_mapping((uintptr_t)&low, &mapping) && mapping.kind != RBI_MAPPING_STACK)
        return; /* the program supplied it */
    rbi_add_mapping(own_stack, RBI_MAPPING_STACK);
    pthread_setspecific(stack_key, &own_stack);
}

static void start_tracking(void)
{
    pthread_key_create(&stack_key, remove_own_stack);
    add_first_stack();
}

void rbi_add_own_stack(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (is_added)
        return;
    is_added = true;
    pthread_once(&once, start_tracking);
    if (gettid() == getpid())
        rbi_each_object(add_thread_locals, NULL);
    else
        add_later_stack();
}

struct start {
    void *(*routine)(void *);
    void *argument;
};

static void *start_thread(void *memory)
{
    const struct start start = *(struct start *)memory;
    free(memory);
    rbi_add_own_stack();
    return start.routine(start.argument);
}

int rbi_tracked_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*routine)(void *), void *argument)
{
    struct start *start = malloc(sizeof *start);
    if (!start)
        return EAGAIN;
    *start = (struct start){routine, argument};
    const int failure = pthread_create(thread, attributes, start_thread, start);
    if (failure)
        free(start);
    return failure;
}

/* ---- The live part ---- */

/* The first thread's stack is mapped only as far down as it has grown. */
static uintptr_t lowest_mapped(uintptr_t low, uintptr_t top, size_t page)
{
    if (msync((void *)low, top - low, MS_ASYNC) == 0)
        return low;
    uintptr_t mapped = (top - 1) & -page;
    while (mapped - low > page) {
        const uintptr_t middle = (low + (mapped - low) / 2) & -page;
        if (msync((void *)middle, top - middle, MS_ASYNC) == 0)
            mapped = middle;
        else
            low = middle;
    }
    return mapped;
}

static uintptr_t lowest_touched(uintptr_t low, uintptr_t limit, size_t page)
{
    unsigned char resident[2048];
    while (low < limit) {
        const size_t count = RBI_MIN(sizeof resident, (limit - low + page - 1) / page);
        if (mincore((void *)low, count * page, resident) != 0)
            return low;
        for (size_t i = 0; i < count; i++, low += page)
            if (resident[i] & 1)
                return low;
    }
    return limit;
}

bool rbi_narrow_stack(uintptr_t pointer, struct rbi_extent *stack)
{
    const size_t page = (size_t)getpagesize();
    const uintptr_t top = stack->start + stack->size;
    const uintptr_t mapped = lowest_mapped((stack->start + page - 1) & -page, top, page);
    if (pointer < mapped)
        return false;
    stack->start = lowest_touched(mapped, pointer & -page, page);
    stack->size = top - stack->start;
    return true;
}
