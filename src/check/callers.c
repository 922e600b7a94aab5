/* The program's own line, for what a library does on its behalf. A std::vector allocates some calls
 * away from the line that asked for it, so an allocation keeps a few return addresses, and which of
 * them is the program's own is decided only for a report. */
#include "check/lines.h"
#include "check/paths.h"
#include "check/places.h"

#include <execinfo.h>
#include <pthread.h>
#include <stdio.h>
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

static bool is_header(const char *file)
{
    const char *dot = strrchr(file, '.');
    return !dot || (dot[1] != 'c' && dot[1] != 'C');
}

static bool is_operator(const struct rbi_frame *frame)
{
    return strncmp(frame->function, "operator", strlen("operator")) == 0;
}

/* A C++ kernel's body is a lambda in a lambda, both called at the construct's last line. */
static size_t without_wrappers(const struct rbi_frame *frames, size_t depth)
{
    const bool is_wrapped = depth >= 3 && frames[depth - 1].line == frames[depth - 2].line &&
                            is_operator(&frames[depth - 2]) && is_operator(&frames[depth - 3]);
    return is_wrapped ? depth - 2 : depth;
}

/* The line of an access says little if it lies in a library's header or in an operator. So this
 * names the caller in each further file, up to one that is neither. */
static struct rbi_place callers_in(const void *const *addresses, size_t count)
{
    enum { ROOM = 64 };
    struct rbi_frame frames[ROOM];
    size_t depth = 0, length = 0;
    for (size_t i = 0; i < count && addresses[i] && !rbi_is_in_runtime(addresses[i]); i++)
        depth += rbi_find_frames(addresses[i], frames + depth, ROOM - depth);
    depth = without_wrappers(frames, depth);
    struct rbi_place callers = {0};
    const struct rbi_frame *inner = NULL;
    for (const struct rbi_frame *frame = frames; frame < frames + depth; frame++) {
        callers.is_library |= frame == frames && (is_header(frame->file) || is_operator(frame));
        if (!frame->is_own || !frame->line)
            continue;
        if (frame != frames)
            callers.last = (struct rbi_origin){NULL, frame->file, frame->line};
        if (inner && length < sizeof callers.text &&
            ((is_operator(inner) && inner->line != frame->line) ||
             strcmp(inner->file, frame->file) != 0))
            length += (size_t)snprintf(callers.text + length, sizeof callers.text - length,
                                       "%s from %s:%d", length ? "," : "called", frame->file,
                                       frame->line);
        if (!is_header(frame->file) && !is_operator(frame))
            break;
        inner = frame;
    }
    return callers;
}

struct rbi_place rbi_callers_of(const void *return_address)
{
    void *frames[OWN_FRAMES + 2 * FRAMES];
    const size_t count = (size_t)backtrace(frames, sizeof frames / sizeof *frames);
    for (size_t i = 0; i < count; i++)
        if (frames[i] == return_address)
            return callers_in((const void *const *)frames + i, count - i);
    return callers_in(&return_address, 1);
}

static struct rbi_place joined(struct rbi_place place, struct rbi_place callers)
{
    const size_t length = strlen(place.text);
    if (*callers.text)
        (void)snprintf(place.text + length, sizeof place.text - length, ", %.400s", callers.text);
    return place;
}

struct rbi_place rbi_place_with_callers(const void *return_address)
{
    return joined(rbi_place_of(return_address), callers_in(&return_address, 1));
}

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
    enum { REACH = 2048, STEP = 4 };
    for (size_t back = 0; back < REACH; back += STEP)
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
            return joined(place_of_statement(stack->frames[i]),
                          callers_in(stack->frames + i, FRAMES - i));
    return (struct rbi_place){0};
}
