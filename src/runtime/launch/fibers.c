/* A fiber is a stack, and a loop on it that takes tasks. So tasks that never yield all run on one,
 * and a thread keeps its fibers for the next launch.
 *
 * setcontext starts a fiber. Later switches use GCC's own setjmp, which saves three words and makes
 * no system call. This file is built with no sanitizer and no shadow stack, which could not follow.
 */
#include "runtime/launch/fibers.h"

#include "runtime/allocations/heap.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

/* Four times the most that a GPU's thread can have, and enough for Valgrind to tell a switch from a
 * large frame. Only the pages that are touched cost memory. */
enum { STACK = 2 << 20, UNREADABLE = 64 << 10 };

/* Where a stack goes on. */
struct place {
    void *jump[5];
    const void *bottom;
    size_t size;
};

struct fiber {
    struct place place;
    bool has_started, is_busy;
};

struct scheduler {
    struct place place;
    RBI_VECTOR(struct fiber *) fibers;
    struct fiber *running;
    void (*task)(void *context, size_t index);
    void *context;
    size_t next, count;
};

static RBI_THREAD_LOCAL struct scheduler own;
static pthread_key_t thread_key;

/* In a program that has AddressSanitizer. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
__attribute__((weak, visibility("default"))) void
__sanitizer_start_switch_fiber(void **saved, const void *bottom, size_t size);
__attribute__((weak, visibility("default"))) void
__sanitizer_finish_switch_fiber(void *saved, const void **old_bottom, size_t *old_size);
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static __attribute__((noinline)) void leap(struct place *to, const ucontext_t *start)
{
    if (start)
        setcontext(start);
    __builtin_longjmp(to->jump, 1);
}

/* Returns when something switches back to `from`. */
static __attribute__((noinline)) void switch_stacks(struct place *from, struct place *to,
                                                    const ucontext_t *start)
{
    void *saved = NULL;
    if (__sanitizer_start_switch_fiber)
        __sanitizer_start_switch_fiber(&saved, to->bottom, to->size);
    if (!__builtin_setjmp(from->jump))
        leap(to, start);
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(saved, &to->bottom, &to->size);
}

void rbi_yield_fiber(void)
{
    switch_stacks(&own.running->place, &own.place, NULL);
}

static void take_tasks(void)
{
    if (__sanitizer_finish_switch_fiber)
        __sanitizer_finish_switch_fiber(NULL, &own.place.bottom, &own.place.size);
    for (;; rbi_yield_fiber()) {
        own.running->is_busy = true;
        while (own.next < own.count)
            own.task(own.context, own.next++);
        own.running->is_busy = false;
    }
}

static __attribute__((noinline)) void start(struct fiber *fiber)
{
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = (void *)(uintptr_t)fiber->place.bottom, .ss_size = STACK};
    context.uc_link = NULL;
    makecontext(&context, take_tasks, 0);
    fiber->has_started = true;
    switch_stacks(&own.place, &fiber->place, &context);
}

/* Returns whether it is still in a task. */
static bool resume(struct fiber *fiber)
{
    own.running = fiber;
    if (fiber->has_started)
        switch_stacks(&own.place, &fiber->place, NULL);
    else
        start(fiber);
    own.running = NULL;
    return fiber->is_busy;
}

static void end_thread(void *unused)
{
    (void)unused;
    for (size_t i = 0; i < own.fibers.count; i++)
        munmap((char *)(uintptr_t)own.fibers.items[i]->place.bottom - UNREADABLE,
               UNREADABLE + STACK + sizeof(struct fiber));
    RBI_RELEASE(own.fibers);
}

static void make_key(void)
{
    pthread_key_create(&thread_key, end_thread);
}

/* The fiber itself lies above its stack. */
static void add_fiber(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    pthread_setspecific(thread_key, &own);
    char *memory = rbi_acc_map(UNREADABLE + STACK + sizeof(struct fiber));
    mprotect(memory, UNREADABLE, PROT_NONE);
    struct fiber *fiber = (struct fiber *)(memory + UNREADABLE + STACK);
    fiber->place = (struct place){.bottom = memory + UNREADABLE, .size = STACK};
    *RBI_APPEND(own.fibers) = fiber;
}

/* The first `busy` fibers are those in a task. */
void rbi_run_fibers(size_t count, void (*task)(void *context, size_t index), void *context,
                    void (*after_round)(void))
{
    size_t busy = 0;
    own.task = task;
    own.context = context;
    own.count = count;
    for (own.next = 0; own.next < count;) {
        if (busy == own.fibers.count)
            add_fiber();
        busy += resume(own.fibers.items[busy]);
    }
    while (busy) {
        for (size_t i = 0; i < busy;) {
            struct fiber *fiber = own.fibers.items[i];
            if (resume(fiber)) {
                i++;
                continue;
            }
            own.fibers.items[i] = own.fibers.items[--busy];
            own.fibers.items[busy] = fiber;
        }
        if (after_round)
            after_round();
    }
}

struct rbi_extent rbi_fiber_stack(void)
{
    return own.running ? (struct rbi_extent){(uintptr_t)own.running->place.bottom, STACK}
                       : (struct rbi_extent){0};
}

struct rbi_extent rbi_fiber_stack_around(uintptr_t address)
{
    const struct scheduler *scheduler = &own;
    for (size_t i = 0; i < scheduler->fibers.count; i++) {
        const uintptr_t bottom = (uintptr_t)scheduler->fibers.items[i] - STACK;
        if (address - bottom < STACK)
            return (struct rbi_extent){bottom, STACK};
    }
    return (struct rbi_extent){0};
}
