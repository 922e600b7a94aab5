/* Each device gets a copy of every `declare` variable, as an entry of its table that never ends, so
 * updates, attachments and shapes treat it like any other data. The copy starts with the value that
 * the variable had when it was loaded, whatever the host has stored since.
 *
 * A `link` variable has a copy only while a clause gives it one. */
#include "runtime/declared.h"

#include "base/loaded.h"
#include "runtime/clauses.h"
#include "runtime/gomp/bridge.h"
#include "runtime/hooks.h"
#include "runtime/openacc/devices.h"

#include <stdlib.h>
#include <string.h>

struct copy {
    struct rbi_accelerator *accelerator;
    uintptr_t address; /* of the variable, or of a link's pointer in libgomp's image; or 0 */
    uintptr_t target;  /* what that pointer holds */
    bool is_ours;      /* to free */
};

struct variable {
    struct variable *next;
    struct rbi_extent extent;
    const char *name;
    _Atomic unsigned declarations; /* 0 once it is unloaded */
    bool is_link, is_in_libgomp;
    const void *initial; /* NULL for zeros */
    rootball_shape *shape;
    size_t element;
    RBI_VECTOR(struct copy) copies;
};

/* Recursive, because a failure runs the program's exit handlers. */
static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct variable *_Atomic variables; /* only ever grows, at its head */

static struct variable *find(uintptr_t address)
{
    struct variable *each = variables;
    while (each && (!each->declarations || address - each->extent.start >= each->extent.size))
        each = each->next;
    return each;
}

bool rbi_acc_find_declared(uintptr_t address, bool *is_link)
{
    const struct variable *variable = find(address);
    if (variable && is_link)
        *is_link = variable->is_link;
    return variable;
}

/* ---- Declaring ---- */

/* The loader clears what follows an object's file contents. Reading that could take seconds. */
static bool lies_past_file(const struct dl_phdr_info *object, void *context)
{
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &object->dlpi_phdr[i];
        const uintptr_t offset = (uintptr_t)context - (object->dlpi_addr + header->p_vaddr);
        if (header->p_type == PT_LOAD && header->p_filesz <= offset && offset < header->p_memsz)
            return true;
    }
    return false;
}

static const void *initial_value(struct rbi_extent bytes)
{
    enum { LARGE = 1 << 16 };
    const char *host = (const char *)bytes.start;
    if (bytes.size >= LARGE ? rbi_each_object(lies_past_file, (void *)bytes.start)
                            : !*host && memcmp(host, host + 1, bytes.size - 1) == 0)
        return NULL;
    return rbi_segment_at(bytes.start).read_only
               ? host
               : memcpy(rbi_acc_resize(NULL, 1, bytes.size), host, bytes.size);
}

static struct variable *add(const struct rootball_acc_global *global)
{
    struct variable *variable = rbi_acc_resize(NULL, 1, sizeof *variable);
    *variable = (struct variable){.next = variables,
                                  .extent = {(uintptr_t)global->address, global->size},
                                  .is_link = global->flags & ROOTBALL_ACC_LINKED};
    if (!variable->is_link)
        variable->initial = initial_value(variable->extent);
    variables = variable;
    return variable;
}

static void declare(const struct rootball_acc_global *global, bool is_in_libgomp)
{
    if (!global->size)
        return;
    pthread_mutex_lock(&lock);
    struct variable *variable = find((uintptr_t)global->address);
    variable = variable ? variable : add(global);
    if (!variable->name && global->name)
        variable->name = strdup(global->name); /* the table may outlive the library */
    if (!variable->shape) {
        variable->shape = (rootball_shape *)global->shape;
        variable->element = global->element;
    }
    variable->is_in_libgomp |= is_in_libgomp;
    variable->declarations++;
    pthread_mutex_unlock(&lock);
    rbi_acc_invalidate();
}

void rbi_acc_declare(const struct rootball_acc_global *global)
{
    declare(global, false);
}

void rbi_acc_declare_for_libgomp(const struct rootball_acc_global *global)
{
    declare(global, true);
}

/* This also runs as the process ends, when the device is gone: the next request unmaps. */
void rbi_acc_undeclare(const volatile void *address)
{
    struct variable *variable = find((uintptr_t)address);
    if (variable)
        variable->declarations--;
    rbi_acc_invalidate();
}

/* ---- Entering them in the table ---- */

static struct rbi_request request_for(const struct variable *variable)
{
    return (struct rbi_request){.host = (const void *)variable->extent.start,
                                .count = 1,
                                .size = variable->extent.size,
                                .scalar = true,
                                .flags = RBI_PROPERTIES | rbi_acc_habits(false),
                                .origin.text =
                                    variable->name ? variable->name : "a declare variable"};
}

static struct copy *copy_on(const struct variable *variable,
                            const struct rbi_accelerator *accelerator)
{
    for (size_t i = 0; i < variable->copies.count; i++)
        if (variable->copies.items[i].accelerator == accelerator)
            return &variable->copies.items[i];
    return NULL;
}

static rootball_status make_copy(const struct variable *variable, struct copy *copy)
{
    const size_t size = variable->extent.size;
    const rootball_status status =
        rbi_accelerator_allocate(copy->accelerator, size, &copy->address);
    if (status != ROOTBALL_OK)
        return rbi_fail(status, "for %s, which is in a declare directive: %s",
                        request_for(variable).origin.text, rbi_cause());
    copy->is_ours = true;
    return variable->initial
               ? rbi_accelerator_copy(
                     copy->accelerator, RBI_NO_QUEUE, RBI_TO_DEVICE,
                     (struct rbi_piece){copy->address, (uintptr_t)variable->initial, size})
               : rbi_accelerator_clear(copy->accelerator, RBI_NO_QUEUE,
                                       (struct rbi_extent){copy->address, size});
}

/* The pointers of an initial value are the host's. If the variable still has that value, an update
 * brings what they lead to; if not, the program's own update will. */
static rootball_status follow_pointers(const struct variable *variable, rootball_device *device)
{
    struct rbi_request request = request_for(variable);
    if (!variable->shape || !variable->initial ||
        memcmp(request.host, variable->initial, request.size) != 0)
        return ROOTBALL_OK;
    request.shape = variable->shape;
    request.count = (ptrdiff_t)(request.size / variable->element);
    request.size = variable->element;
    request.scalar = request.count == 1;
    return rbi_update(device, &request, RBI_TO_DEVICE);
}

static void map(struct rbi_accelerator *accelerator, struct variable *variable)
{
    const struct rbi_request request = request_for(variable);
    struct copy *copy = RBI_APPEND(variable->copies);
    *copy = (struct copy){
        .accelerator = accelerator,
        .address = variable->is_in_libgomp ? rbi_bridge_address(accelerator, request.host) : 0};
    if (variable->is_link)
        return;
    if (!copy->address)
        rbi_acc_require(make_copy(variable, copy), NULL);
    rbi_acc_require(rbi_map(accelerator->device, &request, copy->address), &request.origin);
    if (copy->is_ours)
        rbi_acc_require(follow_pointers(variable, accelerator->device), &request.origin);
}

static void drop(struct variable *variable, struct copy *copy)
{
    if (copy->is_ours)
        rbi_accelerator_release(copy->accelerator, copy->address);
    *copy = variable->copies.items[--variable->copies.count];
}

void rbi_acc_map_declared(struct rbi_accelerator *accelerator)
{
    rbi_begin_exclusive(accelerator->device); /* first: a thread that has it may want `lock` */
    pthread_mutex_lock(&lock);
    for (struct variable *each = variables; each; each = each->next) {
        struct copy *copy = each->declarations ? NULL : copy_on(each, accelerator);
        const struct rbi_request request = request_for(each);
        if (copy && !each->is_link)
            rbi_unmap(accelerator->device, &request);
        if (copy)
            drop(each, copy);
    }
    for (struct variable *each = variables; each; each = each->next)
        if (each->declarations && !copy_on(each, accelerator))
            map(accelerator, each);
    pthread_mutex_unlock(&lock);
    rbi_end_exclusive(accelerator->device);
}

void rbi_acc_drop_declared(struct rbi_accelerator *accelerator)
{
    pthread_mutex_lock(&lock);
    for (struct variable *each = variables; each; each = each->next) {
        struct copy *copy = copy_on(each, accelerator);
        if (copy)
            drop(each, copy);
    }
    pthread_mutex_unlock(&lock);
}

/* ---- The links of libgomp's images ---- */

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
    rootball_device *device = copy->accelerator->device;
    struct link_query query = {.host = variable->extent.start};
    rbi_list_entries(device, request.host, request.size, take_target, &query);
    if (copy->target == query.target)
        return;
    copy->target = query.target;
    const struct rbi_piece piece = {copy->address, (uintptr_t)&query.target, sizeof query.target};
    rbi_acc_require(rbi_copy(device, RBI_TO_DEVICE, piece), &request.origin);
}

void rbi_acc_set_links(struct rbi_accelerator *accelerator)
{
    pthread_mutex_lock(&lock);
    for (const struct variable *each = variables; each; each = each->next) {
        struct copy *copy = each->is_link && each->declarations ? copy_on(each, accelerator) : NULL;
        if (copy && copy->address)
            set_link(each, copy);
    }
    pthread_mutex_unlock(&lock);
}
