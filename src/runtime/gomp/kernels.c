/* The compute constructs of objects that plain GCC built. Each is a call of GOACC_parallel_keyed
 * with the host addresses of its data. That data enters our table, and each address becomes an
 * integer argument that holds the device's, which libgomp passes on without a look at its own.
 *
 * The queues are ours, so libgomp runs the kernel at once, after the work on its queue. */
#include "runtime/clauses.h"
#include "runtime/declared.h"
#include "runtime/events.h"
#include "runtime/gomp/bridge.h"
#include "runtime/gomp/directives.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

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

static _Thread_local const struct rbi_acc_launch *in_libgomp;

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
            rbi_gomp_wait_for_list(thread, options.async, (int)operand, keys);
            break;
        default:
            rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                                  "a kernel's launch has an unknown key, %#x\n"
                                  "  fix: build that object with rootball-cc",
                                  key),
                         NULL);
        }
    }
    return options;
}

/* The newest wins: a struct comes after its first member, which has the same address. */
static uintptr_t shift_of(const struct rbi_acc_thread *thread, size_t first, uintptr_t host)
{
    for (size_t i = thread->bindings.count; i > first; i--) {
        const struct rbi_acc_binding *binding = &thread->bindings.items[i - 1];
        if (binding->start == host || binding->base == host)
            return binding->shift;
    }
    return 0;
}

static void translate(const struct rbi_acc_thread *thread, size_t first_binding,
                      const struct rbi_gomp_arguments *given, const struct rbi_gomp_arguments *own)
{
    for (size_t i = 0; i < given->count; i++) {
        const unsigned kind = given->kinds[i] & RBI_MAP_MASK;
        const uintptr_t host = (uintptr_t)given->hosts[i];
        const bool is_value =
            kind == RBI_MAP_INTEGER || kind == RBI_MAP_FIRSTPRIVATE || kind == RBI_MAP_DEVICEPTR;
        own->hosts[i] = (void *)(host + (is_value ? 0 : shift_of(thread, first_binding, host)));
        own->sizes[i] = is_value ? given->sizes[i] : 0;
        own->kinds[i] = is_value ? given->kinds[i] : RBI_MAP_INTEGER;
    }
}

/* libgomp ends the process when a kernel faults. */
__attribute__((destructor)) static void report_failure(void)
{
    if (in_libgomp)
        RBI_ACC_TELL(failed, in_libgomp);
}

static void run(struct rbi_acc_thread *thread, int flags, void (*kernel)(void *),
                const struct rbi_gomp_arguments *arguments, const struct launch_options *options)
{
    const struct rbi_acc_launch launch = {thread->device, NULL, RBI_NO_QUEUE};
    if (!rbi_bridge_follow(thread->accelerator))
        rbi_acc_stop(
            rbi_fail(ROOTBALL_ERROR_NO_DEVICE,
                     "an object built without rootball-cc has a kernel, which libgomp "
                     "cannot run on %s\n"
                     "  fix: rebuild it with rootball-cc, or install libgomp-plugin-nvptx1",
                     rootball_device_name(launch.device)),
            NULL);
    if (options->async == ROOTBALL_ACC_ASYNC_SYNC)
        rbi_acc_drain_queues(thread);
    rbi_acc_wait(thread, rbi_acc_queue(thread, options->async), RBI_NO_QUEUE);
    rbi_acc_set_links(thread->accelerator);
    rbi_acc_require(rbi_follow_deferred(launch.device, UINT64_MAX, rbi_acc_thread()), NULL);
    rbi_acc_begin_launch(thread, NULL, NULL);
    RBI_ACC_TELL(launching, &launch);
    void *before = rbi_accelerator_enter(thread->accelerator);
    in_libgomp = &launch;
    rbi_gomp()->GOACC_parallel_keyed(
        flags, kernel, arguments->count, arguments->hosts, arguments->sizes, arguments->kinds,
        KEY_DIMENSIONS << KEY_SHIFT | ((1 << DIMENSIONS) - 1), options->dimensions[0],
        options->dimensions[1], options->dimensions[2], 0);
    in_libgomp = NULL;
    rbi_accelerator_leave(before);
    rbi_end_launch(launch.device, true);
    RBI_ACC_TELL(launched, &launch);
}

RBI_EXPORT void GOACC_parallel_keyed(int flags, void (*kernel)(void *), RBI_GOMP_MAPS, ...)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (rbi_gomp_falls_back(flags) || !rbi_acc_device(thread)) {
        kernel((void *)hosts);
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
    const struct rbi_gomp_arguments given = {count, hosts, sizes, kinds};
    const struct rbi_gomp_arguments own = {count, own_hosts, own_sizes, own_kinds};
    const size_t first_binding = thread->bindings.count;
    char scope;
    rbi_gomp_begin_region(&scope, ROOTBALL_ACC_PARALLEL, options.async, &given);
    translate(thread, first_binding, &given, &own);
    run(thread, flags, kernel, &own, &options);
    rootball_acc_end(&scope);
}
