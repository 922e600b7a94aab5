/* Variables in a `declare` directive, which kernels reach by their symbols. They are part of the
 * image that libgomp loads, and enter our table at those addresses, so that updates, links and
 * shapes treat them like any other data. Of a `link` variable the image has only a pointer, which
 * we set before each launch. */
#include "runtime/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

struct copy {
    rootball_device *device;
    uintptr_t address; /* of the variable, or of a link's pointer */
    uintptr_t target;  /* what a link's pointer holds */
};

struct variable {
    struct variable *next;
    struct rbi_extent extent;
    const char *name;
    bool link, constant, gone;
    RBI_VECTOR(struct copy) copies;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct variable *variables; /* only ever grows, at its head */
static bool has_links;

static struct variable *find(uintptr_t address)
{
    struct variable *each = __atomic_load_n(&variables, __ATOMIC_ACQUIRE);
    while (each && (__atomic_load_n(&each->gone, __ATOMIC_RELAXED) ||
                    address - each->extent.start >= each->extent.size))
        each = each->next;
    return each;
}

bool rbi_acc_is_declared(uintptr_t address)
{
    return find(address);
}

void rbi_acc_declare(const struct rootball_acc_global *global)
{
    const struct rbi_extent extent = {(uintptr_t)global->address, global->size};
    if (!extent.size)
        return;
    pthread_mutex_lock(&lock);
    struct variable *variable = find(extent.start);
    if (!variable) {
        variable = rbi_acc_resize(NULL, 1, sizeof *variable);
        *variable = (struct variable){
            .next = variables, .extent = extent, .link = global->flags & ROOTBALL_ACC_LINKED};
        __atomic_store_n(&variables, variable, __ATOMIC_RELEASE);
    }
    if (!variable->name && global->name)
        variable->name = strdup(global->name); /* the table may outlive the library */
    variable->constant |= (global->flags & ROOTBALL_ACC_CONSTANT) != 0;
    if (variable->link)
        __atomic_store_n(&has_links, true, __ATOMIC_RELAXED);
    pthread_mutex_unlock(&lock);
    rbi_acc_invalidate();
}

/* This also runs as the process ends, when the device is gone: the next request unmaps. */
void rbi_acc_undeclare(const volatile void *address)
{
    struct variable *variable = find((uintptr_t)address);
    if (variable)
        __atomic_store_n(&variable->gone, true, __ATOMIC_RELAXED);
    rbi_acc_invalidate();
}

/* ---- Entering them in the table ---- */

static struct rbi_request request_for(const struct variable *variable)
{
    return (struct rbi_request){.host = (const void *)variable->extent.start,
                                .count = 1,
                                .size = variable->extent.size,
                                .scalar = true,
                                .flags = RBI_WRAPPED,
                                .origin.text =
                                    variable->name ? variable->name : "a declare variable"};
}

static struct copy *copy_on(const struct variable *variable, const rootball_device *device)
{
    for (size_t i = 0; i < variable->copies.count; i++)
        if (variable->copies.items[i].device == device)
            return &variable->copies.items[i];
    return NULL;
}

static void map(rootball_device *device, struct variable *variable)
{
    const struct rbi_request request = request_for(variable);
    const struct copy copy = {device, (uintptr_t)rbi_gomp()->acc_deviceptr(request.host), 0};
    if (!copy.address)
        return; /* no kernel uses it, or its image is yet to come */
    if (!variable->link)
        rbi_acc_require(rbi_map(device, &request, copy.address), &request.origin);
    /* What lies in writable memory was computed after the device's image was made. */
    if (variable->constant && !rbi_acc_is_read_only(variable->extent.start))
        rbi_acc_require(rbi_update(device, &request, RBI_TO_DEVICE), &request.origin);
    *RBI_APPEND(variable->copies) = copy;
}

static void drop(struct variable *variable, struct copy *copy)
{
    *copy = variable->copies.items[--variable->copies.count];
}

void rbi_acc_map_declared(rootball_device *device)
{
    pthread_mutex_lock(&lock);
    for (struct variable *each = variables; each; each = each->next) {
        struct copy *copy = each->gone ? copy_on(each, device) : NULL;
        const struct rbi_request request = request_for(each);
        if (copy && !each->link)
            rbi_unmap(device, &request);
        if (copy)
            drop(each, copy);
    }
    for (struct variable *each = variables; each; each = each->next)
        if (!each->gone && !copy_on(each, device))
            map(device, each);
    pthread_mutex_unlock(&lock);
}

void rbi_acc_drop_declared(rootball_device *device)
{
    pthread_mutex_lock(&lock);
    for (struct variable *each = variables; each; each = each->next) {
        struct copy *copy = copy_on(each, device);
        if (copy)
            drop(each, copy);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Links ---- */

struct link_query {
    uintptr_t host, target;
};

static bool take_target(const struct rbi_entry *entry, void *context)
{
    struct link_query *query = context;
    query->target = entry->address - ((uintptr_t)entry->request.host - query->host);
    return false;
}

/* An absent variable's link is null: the memory that it had may be another's by now. */
static void set_link(const struct variable *variable, struct copy *copy)
{
    const struct rbi_request request = request_for(variable);
    struct link_query query = {.host = variable->extent.start};
    rbi_list_entries(copy->device, request.host, request.size, take_target, &query);
    if (copy->target == query.target)
        return;
    struct rbi_acc_thread *thread = rbi_acc_thread();
    if (copy->target && thread->has_queued) /* those kernels are yet to read the old link */
        rbi_acc_wait(thread, RBI_ACC_ALL_QUEUES, RBI_NO_QUEUE);
    copy->target = query.target;
    const struct rbi_piece piece = {copy->address, (uintptr_t)&query.target, sizeof query.target};
    rbi_acc_require(rbi_copy(copy->device, RBI_TO_DEVICE, piece), &request.origin);
}

void rbi_acc_set_links(rootball_device *device)
{
    if (!__atomic_load_n(&has_links, __ATOMIC_RELAXED))
        return;
    pthread_mutex_lock(&lock);
    for (const struct variable *each = variables; each; each = each->next) {
        struct copy *copy = each->link && !each->gone ? copy_on(each, device) : NULL;
        if (copy)
            set_link(each, copy);
    }
    pthread_mutex_unlock(&lock);
}
