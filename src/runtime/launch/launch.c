/* The launch hook. GCC compiles a compute construct into a call of GOACC_parallel_keyed with the
 * host addresses of its data. Each that lives in our table becomes an integer argument that holds
 * the device address, which libgomp passes on without a look at its own table. */
#include "runtime/runtime.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A keyed argument is a code, with an operand in its low bits. */
    KEY_SHIFT = 28,
    KEY_DIMENSIONS = 1,
    KEY_ASYNC = 2,
    KEY_WAIT = 3,
    OPERAND_MASK = 0xffff,
    DIMENSIONS = 3
};

struct launch_options {
    unsigned dimensions[DIMENSIONS];
    int async;
};

/* Also waits, as the wait clause says. */
static struct launch_options read_keys(struct rbi_acc_thread *thread, va_list *keys)
{
    struct launch_options options = {.async = ROOTBALL_ACC_ASYNC_SYNC};
    for (unsigned key; (key = va_arg(*keys, unsigned)) != 0;) {
        const unsigned operand = key & OPERAND_MASK;
        switch (key >> KEY_SHIFT) {
        case KEY_DIMENSIONS:
            for (unsigned d = 0; d < DIMENSIONS; d++)
                if (operand >> d & 1)
                    options.dimensions[d] = va_arg(*keys, unsigned);
            break;
        case KEY_ASYNC:
            options.async = operand == OPERAND_MASK ? va_arg(*keys, int) : (int)operand;
            break;
        case KEY_WAIT:
            rbi_acc_wait_for_list(thread, options.async, (int)operand, keys);
            break;
        default:
            rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                  "a kernel's launch has an unknown key, %#x\n"
                                  "  fix: build the program with GCC 12 to 14",
                                  key),
                         NULL);
        }
    }
    return options;
}

static unsigned kind_of(const struct rbi_acc_arguments *arguments, size_t i)
{
    return arguments->kinds[i] & RBI_MAP_MASK;
}

static bool is_data(unsigned kind)
{
    return (kind & ~(unsigned)RBI_MAP_FORCE) <= RBI_MAP_TOFROM || kind == RBI_MAP_PRESENT ||
           kind == RBI_MAP_IF_PRESENT || kind == RBI_MAP_EMPTY_SECTION;
}

static bool is_value(unsigned kind)
{
    return kind == RBI_MAP_INTEGER || kind == RBI_MAP_FIRSTPRIVATE || kind == RBI_MAP_DEVICEPTR;
}

/* The newest wins: a struct comes after its first member, which has the same address. An empty
 * section may be a pointer that the wrapper has translated already. */
static bool find_shift(const struct rbi_acc_thread *thread, size_t first, uintptr_t host,
                       bool empty, uintptr_t *shift)
{
    *shift = 0;
    for (size_t i = thread->bindings.count; i > first; i--) {
        const struct rbi_acc_binding *binding = &thread->bindings.items[i - 1];
        if (empty && binding->base + binding->shift == host)
            return true;
        if (binding->start == host || binding->base == host) {
            *shift = binding->shift;
            return true;
        }
    }
    return false;
}

static void apply_bindings(const struct rbi_acc_thread *thread, size_t first,
                           const struct rbi_acc_arguments *arguments, bool all_kinds)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const uintptr_t host = (uintptr_t)arguments->hosts[i];
        const unsigned kind = kind_of(arguments, i);
        uintptr_t shift;
        if ((all_kinds ? is_value(kind) : !is_data(kind)) ||
            (!find_shift(thread, first, host, !all_kinds && !arguments->sizes[i], &shift) &&
             !all_kinds))
            continue;
        arguments->hosts[i] = (void *)(host + shift);
        arguments->sizes[i] = 0;
        arguments->kinds[i] = RBI_MAP_INTEGER;
    }
}

/* In a wrapped construct, GCC's own arguments are mostly reduction variables that no table holds.
 * libgomp may copy those for the length of the kernel. */
static bool needs_our_table(rootball_device *device, const struct rbi_acc_arguments *arguments,
                            bool wrapped)
{
    uintptr_t address;
    for (size_t i = 0; i < arguments->count; i++) {
        const unsigned kind = kind_of(arguments, i);
        if (!is_value(kind) &&
            (!wrapped || !is_data(kind) || kind == RBI_MAP_PRESENT || !arguments->sizes[i] ||
             rbi_acc_find(device, (uintptr_t)arguments->hosts[i], arguments->sizes[i], 0,
                          &address) != RBI_ABSENT))
            return true;
    }
    return false;
}

/* libgomp ends the process when a kernel faults. */
__attribute__((destructor)) static void report_failure(void)
{
    const struct rbi_acc_thread *thread = rbi_acc_own_thread;
    if (thread && thread->in_libgomp)
        RBI_ACC_TELL(failed, thread->launch);
}

static void run(struct rbi_acc_thread *thread, const struct rbi_acc_launch *launch, int flags,
                const struct rbi_acc_arguments *arguments, const unsigned *dimensions)
{
    const struct rbi_gomp *gomp = rbi_gomp();
    const struct rbi_origin origin = {NULL, launch->construct ? launch->construct->file : NULL,
                                      launch->construct ? launch->construct->line : 0};
    if (launch->queue == RBI_NO_QUEUE)
        rbi_acc_drain_queues(thread);
    rbi_acc_keep_small_memory(thread);
    rbi_acc_set_links(launch->device);
    rbi_acc_require(rbi_before_kernel(launch->device), &origin);
    RBI_ACC_TELL(launching, launch);
    thread->launch = launch;
    thread->in_libgomp = true;
    gomp->GOACC_parallel_keyed(
        flags, launch->kernel, arguments->count, arguments->hosts, arguments->sizes,
        arguments->kinds, KEY_DIMENSIONS << KEY_SHIFT | ((1 << DIMENSIONS) - 1), dimensions[0],
        dimensions[1], dimensions[2], KEY_ASYNC << KEY_SHIFT | OPERAND_MASK, launch->queue, 0);
    thread->in_libgomp = false;
    thread->launch = NULL;
    thread->has_queued |= launch->queue != RBI_NO_QUEUE;
    if (launch->queue == RBI_NO_QUEUE)
        rbi_after_kernel(launch->device);
    RBI_ACC_TELL(launched, launch);
}

/* The wrapped construct that this launch belongs to, if any. */
static const struct rbi_acc_region *claim_construct(struct rbi_acc_thread *thread)
{
    struct rbi_acc_region *region =
        thread->regions.count ? &thread->regions.items[thread->regions.count - 1] : NULL;
    if (!region || !region->awaits_launch)
        return NULL;
    region->awaits_launch = false;
    return region;
}

RBI_EXPORT void GOACC_parallel_keyed(int flags, void (*kernel)(void *), RBI_GOMP_MAPS, ...)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    const struct rbi_acc_region *construct = claim_construct(thread);
    const size_t depth = thread->regions.count;
    if (rbi_gomp_falls_back(flags)) {
        rbi_acc_start_libgomp();
        rbi_gomp()->GOACC_parallel_keyed(~RBI_GOMP_HOST_FALLBACK, kernel, count, hosts, sizes,
                                         kinds, 0);
        return;
    }
    rootball_device *device = rbi_acc_device(thread);
    if (!device) {
        rbi_gomp()->GOACC_parallel_keyed(flags, kernel, count, hosts, sizes, kinds, 0);
        return;
    }
    va_list keys;
    va_start(keys, kinds);
    const struct launch_options options = read_keys(thread, &keys);
    va_end(keys);

    /* GCC's arrays may be static. */
    void *own_hosts[count + 1];
    size_t own_sizes[count + 1];
    unsigned short own_kinds[count + 1];
    for (size_t i = 0; i < count; i++) {
        own_hosts[i] = hosts[i];
        own_sizes[i] = sizes[i];
        own_kinds[i] = kinds[i];
    }
    const struct rbi_acc_arguments arguments = {count, own_hosts, own_sizes, own_kinds};
    if (construct)
        apply_bindings(thread, construct->first_binding, &arguments, false);
    char guard;
    const bool has_own_region = needs_our_table(device, &arguments, construct);
    if (has_own_region) {
        const size_t first_binding = thread->bindings.count;
        rbi_acc_begin_plain(&guard, ROOTBALL_ACC_PARALLEL, options.async, &arguments);
        apply_bindings(thread, first_binding, &arguments, true);
    }
    const struct rbi_acc_launch launch = {
        device, construct ? &thread->regions.items[depth - 1].directive : NULL, kernel,
        rbi_acc_queue(thread, options.async)};
    run(thread, &launch, flags, &arguments, options.dimensions);
    if (has_own_region)
        rootball_acc_end(&guard);
}
