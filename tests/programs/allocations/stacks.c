// Memory that no wrapped function has announced: this file has no directive.
// AddressSanitizer hides such a stack, and its build tries only the first mode, which it skips.
// modes: check sim gpu
#include "span.h"
#include <alloca.h>
#include <pthread.h>

static _Thread_local long per_thread[40];

static void *use_others_frame(void *values)
{
    try_span("another thread's frame", values, 300);
    return NULL;
}

static void *lend_own_frame(void *unused)
{
    long values[300];
    pthread_t thread;
    pthread_create(&thread, NULL, use_others_frame, values);
    pthread_join(thread, NULL);
    try_span("a later thread's own frame", values, 300);
    try_span("its thread-local array", per_thread, 40);
    return unused;
}

int main(int argc, char **argv)
{
    long values[100000];
    pthread_t thread;
    try_span("a caller's frame", values, 100000);
    try_span("alloca", alloca(argc * 800), 100);
    try_span("a thread-local array", per_thread, 40);
    try_text("argv", argv[0], 5);
    pthread_create(&thread, NULL, use_others_frame, values);
    pthread_join(thread, NULL);
    pthread_create(&thread, NULL, lend_own_frame, NULL);
    pthread_join(thread, NULL);
    return 0;
}
