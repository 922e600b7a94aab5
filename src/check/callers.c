/* The program's own line, for what a library does on its behalf. A std::vector allocates some calls
 * away from the line that asked for it, so an allocation keeps a few return addresses, and which of
 * them is the program's own is decided only for a report. */
#include "check/paths.h"
#include "check/places.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    FRAMES = 12,
    OWN_FRAMES = 8, /* at most so many lie between here and the allocator's caller */
    STACKS = 4096,
    PROBES = 16,
    MOST_TRACES = 1024 /* of one site, since each takes microseconds; later blocks keep just that */
};

struct stack {
    const void *frames[FRAMES];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct stack stacks[STACKS];

/* NULL if the table is full there. */
static const struct stack *intern(const struct stack *stack)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < FRAMES; i++)
        hash = (hash ^ (uintptr_t)stack->frames[i]) * UINT64_C(0x9e3779b97f4a7c15);
    const struct stack *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < PROBES && !found; i++) {
        struct stack *slot = &stacks[((hash >> 32) + i) % STACKS];
        if (!slot->frames[0])
            *slot = *stack;
        found = memcmp(slot, stack, sizeof *stack) == 0 ? slot : NULL;
    }
    pthread_mutex_unlock(&lock);
    return found;
}

rbi_call_site rbi_call_site_of_allocation(const void *caller)
{
    static _Atomic uint32_t traces[UINT16_MAX + 1];
    const rbi_call_site site = rbi_call_site_for(caller);
    if (!site || traces[site] >= MOST_TRACES)
        return site;
    traces[site]++;
    void *frames[OWN_FRAMES + FRAMES];
    struct stack stack = {{NULL}};
    rbi_checked.own_work++;
    int count = backtrace(frames, OWN_FRAMES + FRAMES), first = 0;
    rbi_checked.own_work--;
    while (first < count && frames[first] != caller)
        first++;
    for (int i = 0; i < FRAMES && first + i < count; i++)
        stack.frames[i] = frames[first + i];
    const struct stack *kept = first < count ? intern(&stack) : NULL;
    return kept ? rbi_call_site_for(kept) : site;
}

static bool is_closing_brace(const void *return_address)
{
    char *source = rbi_source_of(return_address);
    const char *text = source ? source + strspn(source, " \t") : "";
    const bool is_brace = *text == '}' && !text[1 + strspn(text + 1, " \t\r\n")];
    free(source);
    return is_brace;
}

/* GCC gives the constructors in a braced initializer the line at which their function ends. The
 * code just before them still has their statement's. */
static struct rbi_place place_of_statement(const char *return_address)
{
    enum { REACH = 256 };
    for (size_t back = 0; back < REACH; back++)
        if (!is_closing_brace(return_address - back))
            return rbi_place_of(return_address - back);
    return (struct rbi_place){0};
}

struct rbi_place rbi_place_of_allocation(rbi_call_site site)
{
    const struct stack *stack = rbi_call_site_address(site);
    if ((uintptr_t)stack - (uintptr_t)stacks >= sizeof stacks)
        return place_of_statement(rbi_call_site_address(site));
    for (size_t i = 0; i < FRAMES && stack->frames[i]; i++)
        if (rbi_place_of(stack->frames[i]).is_own)
            return place_of_statement(stack->frames[i]);
    return (struct rbi_place){0};
}
