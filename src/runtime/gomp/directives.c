/* The data directives of objects that plain GCC built. They are served from our table, shallowly
 * as the standard says, so that a program has one device copy of everything however its parts were
 * compiled. GCC's argument lists become items; what cannot be translated stops the program. */
#include "runtime/gomp/directives.h"
#include "runtime/clauses.h"
#include "runtime/openacc/devices.h"
#include "runtime/openacc/queues.h"

#include <stdlib.h>

enum { SKIP = -1 };

/* Every argument makes at most two items. */
struct item_list {
    size_t count;
    struct rootball_acc_item *items;
    struct rootball_acc_range *ranges;
    unsigned directive_flags;
};

static const char unnamed[] = "(data of an object built without rootball-cc)";

static _Noreturn void refuse(unsigned kind)
{
    rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                          "an object built without rootball-cc maps data in a way that Rootball "
                          "cannot share (kind %u), as Fortran array descriptors are\n"
                          "  fix: rebuild it with rootball-cc, or pass it explicit-shape arrays",
                          kind),
                 NULL);
}

static int clause_for(enum rootball_acc_construct construct, unsigned kind)
{
    const bool updates = construct == ROOTBALL_ACC_UPDATE;
    switch (kind & ~(unsigned)RBI_MAP_FORCE) {
    case RBI_MAP_ALLOC:
    case RBI_MAP_DEVICE_RESIDENT:
        return construct == ROOTBALL_ACC_EXIT_DATA ? ROOTBALL_ACC_DELETE : ROOTBALL_ACC_CREATE;
    case RBI_MAP_TO:
        return updates ? ROOTBALL_ACC_DEVICE : ROOTBALL_ACC_COPYIN;
    case RBI_MAP_FROM:
        return updates ? ROOTBALL_ACC_SELF : ROOTBALL_ACC_COPYOUT;
    case RBI_MAP_TOFROM:
        return ROOTBALL_ACC_COPY;
    case RBI_MAP_PRESENT:
        return ROOTBALL_ACC_PRESENT;
    case RBI_MAP_IF_PRESENT:
    case RBI_MAP_EMPTY_SECTION:
        return ROOTBALL_ACC_NO_CREATE;
    case RBI_MAP_DELETE:
    case RBI_MAP_RELEASE:
    case RBI_MAP_DELETE_EMPTY_SECTION:
        return ROOTBALL_ACC_DELETE;
    case RBI_MAP_ATTACH:
        return ROOTBALL_ACC_ATTACH;
    case RBI_MAP_DETACH:
        return ROOTBALL_ACC_DETACH;
    case RBI_MAP_POINTER:
    case RBI_MAP_ALWAYS_POINTER:
    case RBI_MAP_STRUCT:
    case RBI_MAP_UNORDERED_STRUCT:
    case RBI_MAP_INTEGER:
    case RBI_MAP_FIRSTPRIVATE:
    case RBI_MAP_DEVICEPTR:
    case RBI_MAP_USE_DEVICE:
    case RBI_MAP_USE_DEVICE_IF_PRESENT:
        return SKIP;
    default:
        refuse(kind);
    }
}

static struct rootball_acc_item *add_bytes(struct item_list *list, int clause, const void *host,
                                           size_t size)
{
    struct rootball_acc_range *range = &list->ranges[list->count];
    struct rootball_acc_item *item = &list->items[list->count++];
    *range = (struct rootball_acc_range){.count = (long)size, .size = 1};
    *item = (struct rootball_acc_item){.clause = (unsigned)clause,
                                       .flags = ROOTBALL_ACC_SHALLOW,
                                       .text = unnamed,
                                       .base = host,
                                       .size = 1,
                                       .rank = 1,
                                       .ranges = range};
    return item;
}

static void add_link(struct item_list *list, int clause, const void *slot, size_t bias)
{
    struct rootball_acc_item *item = add_bytes(list, clause, NULL, 0);
    item->slot = slot;
    list->ranges[list->count - 1].first = (long)bias;
}

static bool is_absent(const void *host, size_t size)
{
    uintptr_t address;
    return rbi_acc_find(rbi_acc_device(rbi_acc_thread()), (uintptr_t)host, size, 0, &address) ==
           RBI_ABSENT;
}

/* A kernel reaches the members, which are the next arguments, through the struct's address. From
 * GCC 14 that may come from an attached pointer, which a stand-in cannot serve, so members that
 * arrive together get one block. */
static void add_struct(struct item_list *list, const struct rbi_gomp_arguments *arguments, size_t i)
{
    const char *start = arguments->hosts[i];
    const char *end = start;
    bool all_arrive = true;
    for (size_t member = i + 1; member <= i + arguments->sizes[i]; member++) {
        const char *past = (const char *)arguments->hosts[member] + arguments->sizes[member];
        end = past > end ? past : end;
        all_arrive &= (arguments->kinds[member] & RBI_MAP_MASK & ~RBI_MAP_FORCE) <= RBI_MAP_TOFROM;
    }
    if (all_arrive && is_absent(start, (size_t)(end - start))) {
        add_bytes(list, ROOTBALL_ACC_CREATE, start, (size_t)(end - start));
        return;
    }
    struct rootball_acc_item *item = add_bytes(list, ROOTBALL_ACC_IMPLICIT, start, 0);
    item->rank = 0;
    item->size = (size_t)(end - start);
}

static void add_argument(struct item_list *list, enum rootball_acc_construct construct,
                         const struct rbi_gomp_arguments *arguments, size_t i)
{
    const unsigned kind = arguments->kinds[i] & RBI_MAP_MASK;
    const int clause = clause_for(construct, kind);
    const bool is_kernel = construct == ROOTBALL_ACC_PARALLEL;
    if (clause == ROOTBALL_ACC_ATTACH || clause == ROOTBALL_ACC_DETACH) {
        add_link(list, clause, arguments->hosts[i], arguments->sizes[i]);
    } else if (clause != SKIP) {
        add_bytes(list, clause, arguments->hosts[i], arguments->sizes[i]);
    } else if (is_kernel && (kind == RBI_MAP_STRUCT || kind == RBI_MAP_UNORDERED_STRUCT)) {
        add_struct(list, arguments, i);
    } else if (is_kernel && (kind == RBI_MAP_POINTER || kind == RBI_MAP_ALWAYS_POINTER)) {
        add_bytes(list, ROOTBALL_ACC_COPYIN, arguments->hosts[i], sizeof(void *));
        add_link(list, ROOTBALL_ACC_ATTACH, arguments->hosts[i], arguments->sizes[i]);
    }
    const bool forced = kind & RBI_MAP_FORCE;
    if (construct == ROOTBALL_ACC_EXIT_DATA && (forced || kind == RBI_MAP_DELETE))
        list->directive_flags |= ROOTBALL_ACC_FINALIZE;
    if (construct == ROOTBALL_ACC_UPDATE && (kind == RBI_MAP_TO || kind == RBI_MAP_FROM))
        list->directive_flags |= ROOTBALL_ACC_IF_PRESENT;
}

/* The caller frees the directive's items. */
static struct rootball_acc_directive translate(enum rootball_acc_construct construct, int async,
                                               const struct rbi_gomp_arguments *arguments)
{
    struct item_list list = {0};
    const size_t most = 2 * arguments->count;
    list.items = rbi_acc_resize(NULL, most, sizeof *list.items + sizeof *list.ranges);
    list.ranges = (struct rootball_acc_range *)(list.items + most);
    for (size_t i = 0; i < arguments->count; i++)
        add_argument(&list, construct, arguments, i);
    return (struct rootball_acc_directive){.construct = construct,
                                           .flags = list.directive_flags,
                                           .condition = 1,
                                           .async = async,
                                           .item_count = list.count,
                                           .items = list.items};
}

void rbi_gomp_begin_region(char *scope, enum rootball_acc_construct construct, int async,
                           const struct rbi_gomp_arguments *arguments)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    const struct rootball_acc_directive directive = translate(construct, async, arguments);
    rootball_acc_begin(scope, &directive);
    struct rbi_acc_region *region = &thread->regions.items[thread->regions.count - 1];
    region->owned = (void *)(uintptr_t)directive.items;
}

void rbi_gomp_wait_for_list(struct rbi_acc_thread *thread, int async, int count, va_list *queues)
{
    for (int i = 0; i < count; i++) {
        const int queue = va_arg(*queues, int);
        /* GCC writes a wait clause with no list so. */
        rbi_acc_wait(thread,
                     queue == ROOTBALL_ACC_ASYNC_NOVAL ? RBI_ACC_ALL_QUEUES
                                                       : rbi_acc_queue(thread, queue),
                     rbi_acc_queue(thread, async));
    }
}

RBI_EXPORT void GOACC_wait(int async, int count, ...)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    va_list queues;
    va_start(queues, count);
    rbi_gomp_wait_for_list(thread, async, count, &queues);
    va_end(queues);
    if (count == 0)
        rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, rbi_acc_queue(thread, async));
}

static void execute(enum rootball_acc_construct construct, int flags,
                    const struct rbi_gomp_arguments *arguments, int async, int waits,
                    va_list *queues)
{
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (rbi_gomp_falls_back(flags) || !rbi_acc_device(thread))
        return;
    rbi_gomp_wait_for_list(thread, async, waits, queues);
    const struct rootball_acc_directive directive = translate(construct, async, arguments);
    rootball_acc_execute(&directive);
    free((void *)(uintptr_t)directive.items);
}

#define DEFINE_DIRECTIVE(name, construct)                                                          \
    RBI_EXPORT void name(int flags, RBI_GOMP_MAPS, int async, int waits, ...)                      \
    {                                                                                              \
        const struct rbi_gomp_arguments arguments = {count, hosts, sizes, kinds};                  \
        va_list queues;                                                                            \
        va_start(queues, waits);                                                                   \
        execute(construct, flags, &arguments, async, waits, &queues);                              \
        va_end(queues);                                                                            \
    }

/* Before GCC 12, one function served both, and the kinds told which was meant. */
static enum rootball_acc_construct enter_or_exit(const struct rbi_gomp_arguments *arguments)
{
    for (size_t i = 0; i < arguments->count; i++) {
        const int clause = clause_for(ROOTBALL_ACC_DATA, arguments->kinds[i] & RBI_MAP_MASK);
        if (clause == ROOTBALL_ACC_COPYOUT || clause == ROOTBALL_ACC_DELETE ||
            clause == ROOTBALL_ACC_DETACH)
            return ROOTBALL_ACC_EXIT_DATA;
    }
    return ROOTBALL_ACC_ENTER_DATA;
}

DEFINE_DIRECTIVE(GOACC_enter_data, ROOTBALL_ACC_ENTER_DATA)
DEFINE_DIRECTIVE(GOACC_exit_data, ROOTBALL_ACC_EXIT_DATA)
DEFINE_DIRECTIVE(GOACC_enter_exit_data, enter_or_exit(&arguments))
DEFINE_DIRECTIVE(GOACC_update, ROOTBALL_ACC_UPDATE)

/* A declare directive in a function comes twice: at the start of its scope, and at the end. */
RBI_EXPORT void GOACC_declare(int flags, RBI_GOMP_MAPS)
{
    for (size_t i = 0; i < count; i++) {
        const struct rbi_gomp_arguments one = {1, hosts + i, sizes + i, kinds + i};
        const unsigned kind = kinds[i] & RBI_MAP_MASK;
        uintptr_t address;
        rootball_device *device = rbi_acc_device(rbi_acc_thread());
        const bool only_checks =
            kind == RBI_MAP_PRESENT && device &&
            rbi_acc_find(device, (uintptr_t)hosts[i], sizes[i], 0, &address) >= RBI_CARRIED;
        if (!only_checks)
            execute(enter_or_exit(&one), flags, &one, ROOTBALL_ACC_ASYNC_SYNC, 0, NULL);
    }
}

/* All of these regions share one scope: the newest ends first. */
static char data_scope;

RBI_EXPORT void GOACC_data_start(int flags, RBI_GOMP_MAPS)
{
    const bool on_device = !rbi_gomp_falls_back(flags) && rbi_acc_device(rbi_acc_thread());
    const struct rbi_gomp_arguments arguments = {on_device ? count : 0, hosts, sizes, kinds};
    rbi_gomp_begin_region(&data_scope, ROOTBALL_ACC_DATA, ROOTBALL_ACC_ASYNC_SYNC, &arguments);
    for (size_t i = 0; i < arguments.count; i++) {
        const unsigned kind = kinds[i] & RBI_MAP_MASK;
        const struct rootball_acc_directive host_data = {
            .construct = ROOTBALL_ACC_HOST_DATA,
            .flags = kind == RBI_MAP_USE_DEVICE_IF_PRESENT ? ROOTBALL_ACC_IF_PRESENT : 0,
            .condition = 1};
        if (kind == RBI_MAP_USE_DEVICE || kind == RBI_MAP_USE_DEVICE_IF_PRESENT)
            hosts[i] = rootball_acc_use_device(&host_data, unnamed, hosts[i]);
    }
}

/* A region that began before this library was loaded is libgomp's. */
RBI_EXPORT void GOACC_data_end(void)
{
    const struct rbi_acc_thread *thread = rbi_acc_thread();
    const size_t before = thread->regions.count;
    rootball_acc_end(&data_scope);
    if (thread->regions.count == before)
        rbi_gomp()->GOACC_data_end();
}
