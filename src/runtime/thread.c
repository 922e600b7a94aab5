/* What the runtime keeps for each thread, and its stack of locals in scope.
 *
 * The stack is an array of ours, not a chain through the program's frames, so a longjmp leaves
 * nothing dangling: only entries too many, which go at the next push or pop further out. */
#include "runtime/allocations/heap.h"
#include "runtime/allocations/statics.h"
#include "runtime/events.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

RBI_THREAD_LOCAL struct rbi_acc_thread *rbi_acc_own_thread;

static pthread_key_t thread_key;

static void end_thread(void *memory)
{
    struct rbi_acc_thread *thread = memory;
    rbi_acc_own_thread = NULL;
    RBI_RELEASE(thread->locals);
    RBI_RELEASE(thread->regions);
    RBI_RELEASE(thread->holds);
    RBI_RELEASE(thread->bindings);
    RBI_RELEASE(thread->searches);
    free(thread);
}

static void make_key(void)
{
    pthread_key_create(&thread_key, end_thread);
}

struct rbi_acc_thread *rbi_acc_start_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    struct rbi_acc_thread *thread = rbi_acc_resize(NULL, 1, sizeof *thread);
    *thread = (struct rbi_acc_thread){.default_queue = ROOTBALL_ACC_ASYNC_NOVAL};
    pthread_setspecific(thread_key, thread);
    rbi_add_own_stack();
    return rbi_acc_own_thread = thread;
}

void *rbi_acc_scope(void)
{
    return rbi_acc_thread();
}

static struct rbi_acc_object describe(const struct rbi_acc_local *local)
{
    return (struct rbi_acc_object){local->extent, RBI_ACC_LOCAL, local->name};
}

static void drop_newest(struct rbi_acc_thread *thread)
{
    const struct rbi_acc_object local = describe(&thread->locals.items[--thread->locals.count]);
    RBI_ACC_TELL(leaving_scope, &local);
    rbi_forget_variable(local.extent);
}

/* An entry is dead if its sentinel lay on the stack where this call now does. So is an earlier one
 * for the same sentinel, which only the entries of this frame can be; and so are all that follow
 * either.
 */
static void drop_abandoned(struct rbi_acc_thread *thread, const char *sentinel, uintptr_t frame)
{
    enum { SLACK = 256 }; /* the stack pointer varies a little within a function */
    size_t keep = thread->locals.count;
    for (size_t i = keep; i > 0 && thread->locals.items[i - 1].frame <= frame + SLACK; i--) {
        const struct rbi_acc_local *local = &thread->locals.items[i - 1];
        const uintptr_t at = (uintptr_t)local->sentinel;
        if ((local->frame < at && at < frame) || local->sentinel == sentinel)
            keep = i - 1;
    }
    while (thread->locals.count > keep)
        drop_newest(thread);
}

char rootball_acc_push(char *sentinel, const volatile void *address, unsigned long size,
                       const char *name, unsigned flags)
{
    if (flags & ROOTBALL_ACC_STATIC) {
        rbi_acc_add_static(&(struct rootball_acc_global){
            .address = address, .size = size, .name = name, .flags = flags});
        return 0;
    }
    struct rbi_acc_thread *thread = rbi_acc_thread();
    const uintptr_t start = (uintptr_t)address;
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    drop_abandoned(thread, sentinel, frame);
    if (!thread->locals.count || start < thread->locals_start)
        thread->locals_start = start;
    if (!thread->locals.count || start + size > thread->locals_end)
        thread->locals_end = start + size;
    *RBI_APPEND(thread->locals) = (struct rbi_acc_local){sentinel, frame, {start, size}, name};
    return 0;
}

void rootball_acc_pop(char *sentinel)
{
    struct rbi_acc_thread *thread = rbi_acc_own_thread;
    size_t through = thread ? thread->locals.count : 0;
    while (through > 0 && thread->locals.items[through - 1].sentinel != sentinel)
        through--;
    while (through > 0 && thread->locals.count >= through)
        drop_newest(thread);
}

bool rbi_acc_find_local(const struct rbi_acc_thread *thread, uintptr_t address,
                        struct rbi_acc_object *object)
{
    if (!thread || address < thread->locals_start || address > thread->locals_end)
        return false;
    bool ends_here = false;
    for (size_t i = thread->locals.count; i > 0; i--) {
        const struct rbi_acc_local *local = &thread->locals.items[i - 1];
        const uintptr_t offset = address - local->extent.start;
        if (offset > local->extent.size || (offset == local->extent.size && ends_here))
            continue;
        *object = describe(local);
        if (offset < local->extent.size)
            return true;
        ends_here = true;
    }
    return ends_here;
}
