/* Finds the path to an address by tracing from roots: the running kernel's variables, then those of
 * recent directives, newest first, and last every named entry. A remembered root may have died
 * since, so the trace enters no block that cannot be read. */
#include "check/paths.h"

#include "check/pairs.h"
#include "check/places.h"
#include "check/queues.h"
#include "device/devices.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REMEMBERED = 512 };

struct remembered {
    uint64_t time;
    rootball_device *device;
    struct rbi_root root;
};

struct search {
    const struct rbi_query *query;
    struct rbi_path *result;
    rootball_device *device;
    const struct rbi_root *root;
    const struct rootball_acc_item *item; /* the root's */
    bool may_lock;
    /* The best so far: a higher rank, or else a smaller distance. */
    int rank;
    uintptr_t distance;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct remembered remembered[REMEMBERED];
static uint64_t remembered_time;

static void remember(rootball_device *device, struct rbi_root root)
{
    uint64_t key = (uintptr_t)root.item.text * 31 + (uintptr_t)root.item.base + (uint64_t)root.line;
    pthread_mutex_lock(&lock);
    remembered[(key * UINT64_C(0x9e3779b97f4a7c15) >> 32) % REMEMBERED] =
        (struct remembered){++remembered_time, device, root};
    pthread_mutex_unlock(&lock);
}

void rbi_remember_item(rootball_device *device, const struct rootball_acc_directive *directive,
                       const struct rootball_acc_item *item)
{
    if (item->base && item->clause != ROOTBALL_ACC_DEVICEPTR)
        remember(device, rbi_root_of(directive, item));
}

static struct rbi_root root_of_request(const struct rbi_request *request)
{
    const char *base = (const char *)request->host - request->first * (ptrdiff_t)request->size;
    return (struct rbi_root){.item = {.text = request->origin.text,
                                      .base = base,
                                      .size = request->size,
                                      .shape = request->shape,
                                      .rank = !request->scalar},
                             .ranges = {{request->first, request->count, request->size, 0}},
                             .file = request->origin.file,
                             .line = request->origin.line};
}

void rbi_remember_request(rootball_device *device, const struct rbi_request *request)
{
    remember(device, root_of_request(request));
}

/* ---- Paths ---- */

static bool has_slot(const struct rbi_edge *edge)
{
    return edge->parent && rbi_site_kind(edge->site) != ROOTBALL_KIND_MEMBER_ &&
           rbi_site_kind(edge->site) != ROOTBALL_KIND_FLEXIBLE_;
}

static void append_index(char path[RBI_PATH_MAX], ptrdiff_t index)
{
    size_t length = strlen(path);
    (void)snprintf(path + length, RBI_PATH_MAX - length, "[%td]", index);
}

const char *rbi_last_member(const char *path, char member[RBI_PATH_MAX])
{
    for (const char *at = path; *at; at++)
        if (*at == '.' || *at == '>')
            path = at + 1;
    int length = (int)strcspn(path, "[");
    (void)snprintf(member, RBI_PATH_MAX, "%.*s", length, path);
    return path + length;
}

static bool is_scalar_size(size_t size)
{
    return size == sizeof(short) || size == sizeof(float) || size == sizeof(double);
}

static void spell_element(const struct search *search, const struct rbi_edge *edge)
{
    const struct rbi_query *query = search->query;
    char *path = search->result->element;
    ptrdiff_t size = (ptrdiff_t)RBI_MAX(edge->site->size, 1),
              offset = (ptrdiff_t)(query->element - edge->pointer);
    size_t within = (size_t)((offset % size + size) % size);
    /* An acc_ routine or a void pointer counts bytes, which the program does not. */
    if (size == 1 && is_scalar_size(query->size) && offset % (ptrdiff_t)query->size == 0) {
        rbi_edge_path(edge, path);
        append_index(path, offset / (ptrdiff_t)query->size);
        return;
    }
    rbi_element_path(edge, query->element, path);
    size_t length = strlen(path);
    if (!edge->parent && search->item->rank > 1 && !edge->shape &&
        !search->root->ranges[1].indirect) {
        for (size_t i = 1; i < RBI_MIN(search->item->rank, RBI_ROOT_RANKS); i++) {
            const size_t step = RBI_MAX(search->root->ranges[i].size, 1);
            append_index(path, (ptrdiff_t)(within / step));
            within %= step;
        }
    } else if (query->size <= (size_t)size) {
        rbi_add_member(query->caller, (size_t)size, within, query->size, path);
        /* A declare variable's entry has no type. */
        if (!path[length] && !edge->parent && !search->item->rank && query->size < (size_t)size &&
            rbi_acc_find_declared(query->anchor, NULL) && query->size &&
            (size_t)size % query->size == 0)
            append_index(path, offset / (ptrdiff_t)query->size);
        if (path[length] && edge->count == 1 && length > 3 &&
            strncmp(path + length - 3, "[0].", 4) == 0) {
            memcpy(path + length - 3, "->", 2);
            memmove(path + length - 1, path + length + 1, strlen(path + length));
        }
    }
}

/* The object that `this` points at has that text too. */
static void spell_this(char path[RBI_PATH_MAX])
{
    const size_t length = strlen("this."), rest = strlen(path) - length + 1;
    if (strncmp(path, "this.", length) != 0 || length + rest == RBI_PATH_MAX)
        return;
    memmove(path + length + 1, path + length, rest);
    memcpy(path + length - 1, "->", 2);
}

/* An acc_ routine counts bytes, and a clause elements. */
static void count_in_elements(const struct search *search, struct rbi_path *result)
{
    const ptrdiff_t size = (ptrdiff_t)search->query->size;
    if (result->element_size != 1 || !is_scalar_size(search->query->size) || result->first % size ||
        result->count % size)
        return;
    result->first /= size;
    result->count /= size;
    result->element_size = (size_t)size;
}

static void describe(const struct search *search, const struct rbi_edge *edge, bool is_pointer)
{
    struct rbi_path *result = search->result;
    *result =
        (struct rbi_path){.found = true,
                          .block = {edge->start, edge->size},
                          .first = edge->first,
                          .count = edge->count,
                          .element_size = RBI_MAX(edge->site->size, 1),
                          .where = has_slot(edge) ? edge->where : 0,
                          .kind = rbi_site_kind(edge->site),
                          .is_row = edge->parent && (!edge->in_object || *edge->site->text == '*'),
                          .is_pointer = is_pointer,
                          .is_deviceptr = search->item->clause == ROOTBALL_ACC_DEVICEPTR,
                          .has_pointers = edge->shape,
                          .root = *search->root};
    result->is_input =
        edge->input || (!edge->parent && (search->item->flags & ROOTBALL_ACC_READ_ONLY));
    count_in_elements(search, result);
    rbi_edge_path(edge, result->pointer);
    spell_this(result->pointer);
    if (edge->parent)
        rbi_edge_path(edge->parent, result->container);
    bool is_object = edge->parent ? rbi_site_kind(edge->site) == ROOTBALL_KIND_MEMBER_ ||
                                        (edge->site->kind & ROOTBALL_ACC_FLAG_REFERENCE)
                                  : edge->site->kind & ROOTBALL_FLAG_SINGLE_;
    if (is_object || is_pointer)
        memcpy(result->section, result->pointer, RBI_PATH_MAX);
    else
        (void)snprintf(result->section, RBI_PATH_MAX, "%.460s[%td:%td]", result->pointer,
                       result->first, result->count);
    if (is_pointer)
        memcpy(result->element, result->pointer, RBI_PATH_MAX);
    else
        spell_element(search, edge);
    spell_this(result->element);
    spell_this(result->container);
    if (strcmp(result->container, "this") == 0)
        (void)snprintf(result->container, RBI_PATH_MAX, "this[0:1]");
}

/* Returns whether the device has a copy of the pointer. */
static bool read_on_device(const struct rbi_edge *edge, uintptr_t *value)
{
    uint32_t record = has_slot(edge) ? rbi_host_record(edge->where) : 0;
    if (record)
        memcpy(value, (const void *)(edge->where + rbi_record(record)->delta), sizeof *value);
    return record;
}

static int rank_of(const struct search *search, const struct rbi_edge *edge)
{
    uintptr_t value;
    if (!search->query->through_host_pointer || !read_on_device(edge, &value) ||
        value != edge->pointer)
        return 1;
    return rbi_site_kind(edge->site) == ROOTBALL_KIND_KEEP_ ? 2 : 3;
}

/* Once the host has freed a block, only the device's pointer says whose it was. */
static void consider_dangling(struct search *search, const struct rbi_edge *edge)
{
    uintptr_t value;
    if (!read_on_device(edge, &value) || !rbi_sim_contains(value, 1))
        return;
    struct rbi_edge former = *edge;
    former.pointer = former.start = value - rbi_record(rbi_owner(RBI_OWN_MAP, value))->delta;
    uintptr_t distance = search->query->anchor - former.pointer;
    if (distance >= rbi_sim_capacity() || (search->rank == 2 && distance >= search->distance) ||
        rbi_first_unlike(value, distance + 1, RBI_GONE, RBI_GONE) <= distance)
        return;
    search->rank = 2;
    search->distance = distance;
    describe(search, &former, false);
}

static enum rbi_step descend_if_readable(const struct rbi_edge *edge)
{
    struct rbi_acc_object object;
    if (!edge->shape || !edge->size || rbi_acc_locate(NULL, edge->start, &object))
        return RBI_DESCEND;
    return rbi_is_readable(edge->start) && rbi_is_readable(edge->start + edge->size - 1)
               ? RBI_DESCEND
               : RBI_SKIP;
}

static enum rbi_step consider(struct rbi_edge *edge, void *context)
{
    struct search *search = context;
    const struct rbi_query *query = search->query;
    if (has_slot(edge) && edge->where == query->element && query->anchor == query->element &&
        query->size == sizeof(void *) && !query->through_host_pointer) {
        search->rank = 4;
        describe(search, edge, true);
        return RBI_STOP;
    }
    bool holds = query->anchor - edge->start < edge->size;
    /* Memory of unknown length is the pointer's if it starts close by. */
    bool may_hold = !edge->size && edge->pointer && has_slot(edge) && query->through_host_pointer &&
                    query->anchor - edge->pointer < RBI_REACH && rank_of(search, edge) > 1;
    if (holds || may_hold) {
        int rank = rank_of(search, edge) - (may_hold ? 1 : 0);
        uintptr_t distance = query->anchor - edge->pointer;
        if (rank > search->rank || (rank == search->rank && (distance < search->distance ||
                                                             (distance == search->distance &&
                                                              edge->parent && !has_slot(edge))))) {
            search->rank = rank;
            search->distance = distance;
            describe(search, edge, false);
        }
    }
    if (query->is_released)
        consider_dangling(search, edge);
    return descend_if_readable(edge);
}

static void search_root(struct search *search, rootball_device *device, const struct rbi_root *root)
{
    struct rbi_request request = rbi_root_request(search->may_lock ? device : NULL, root);
    search->device = device;
    search->root = root;
    search->item = &root->item;
    if (request.count > 0 && search->rank < 4)
        rbi_trace(&request, RBI_TRACE_KEPT, consider, search);
    search->root = NULL;
    search->item = NULL;
}

static int newest_first(const void *left, const void *right)
{
    const struct remembered *a = left, *b = right;
    return (a->time < b->time) - (a->time > b->time);
}

static bool is_settled(const struct search *search)
{
    return search->rank > search->query->through_host_pointer;
}

static void search_remembered(struct search *search)
{
    struct remembered *roots = rbi_check_allocate(sizeof remembered);
    pthread_mutex_lock(&lock);
    memcpy(roots, remembered, sizeof remembered);
    pthread_mutex_unlock(&lock);
    qsort(roots, REMEMBERED, sizeof *roots, newest_first);
    for (size_t i = 0; i < REMEMBERED && roots[i].time && !search->rank; i++)
        search_root(search, roots[i].device, &roots[i].root);
    free(roots);
}

static bool search_entry(const struct rbi_entry *entry, void *context)
{
    struct search *search = context;
    struct rbi_root root = root_of_request(&entry->request);
    search_root(search, search->device, &root);
    return !is_settled(search);
}

static void search_kernel(struct search *search)
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    search->may_lock = !kernel || rbi_table_is_free(kernel->device);
    for (size_t i = 0; kernel && i < kernel->root_count; i++)
        search_root(search, kernel->device, &kernel->roots[i]);
}

static void describe_without_path(const struct rbi_query *query, struct rbi_path *result)
{
    struct rbi_acc_object object;
    const char *entered = rbi_record(rbi_host_record(query->anchor))->entered.text;
    if (rbi_acc_locate(rbi_acc_scope(), query->anchor, &object) && object.name)
        rbi_spell_symbol(object.name, result->pointer);
    else if (entered)
        (void)snprintf(result->pointer, RBI_PATH_MAX, "data of %s", entered);
    else
        (void)snprintf(result->pointer, RBI_PATH_MAX, "the data at %p", (void *)query->element);
    memcpy(result->element, result->pointer, RBI_PATH_MAX);
    memcpy(result->section, result->pointer, RBI_PATH_MAX);
}

void rbi_find_path(const struct rbi_query *query, struct rbi_path *result)
{
    struct search search = {.query = query, .result = result};
    *result = (struct rbi_path){0};
    search_kernel(&search);
    if (!search.rank)
        search_remembered(&search);
    for (rootball_device *device = rbi_device_next(NULL); device && search.may_lock && !search.rank;
         device = rbi_device_next(device)) {
        search.device = device;
        rbi_list_entries(device, NULL, SIZE_MAX, search_entry, &search);
    }
    if (!result->found)
        describe_without_path(query, result);
}

void rbi_add_device_pointer(const struct rbi_access *access, uintptr_t anchor,
                            char path[RBI_PATH_MAX])
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    struct rbi_sim_block block;
    for (size_t i = 0; kernel && rbi_sim_find(anchor, &block) && i < kernel->root_count; i++) {
        const struct rootball_acc_item *item = &kernel->roots[i].item;
        const ptrdiff_t size = (ptrdiff_t)item->size,
                        offset = (ptrdiff_t)(access->address - (uintptr_t)item->base);
        if ((uintptr_t)item->base - block.start >= block.size || !size)
            continue;
        const size_t length = strlen(path);
        (void)snprintf(path + length, RBI_PATH_MAX - length,
                       size > 1 ? ", as %s[%td]" : ", as %s + %td bytes", item->text,
                       offset / size - (offset % size < 0));
        return;
    }
}

struct state_search {
    const char *prefix;
    unsigned state;
    bool is_found;
};

static enum rbi_step consider_state(struct rbi_edge *edge, void *context)
{
    struct state_search *search = context;
    char path[RBI_PATH_MAX];
    const uint32_t record = edge->size ? rbi_host_record(edge->start) : 0;
    rbi_edge_path(edge, path);
    spell_this(path);
    search->is_found = record && strncmp(path, search->prefix, strlen(search->prefix)) == 0 &&
                       rbi_first_unlike(edge->start + rbi_record(record)->delta, edge->size,
                                        search->state, 0) < edge->size;
    return search->is_found ? RBI_STOP : descend_if_readable(edge);
}

bool rbi_any_state_under(const struct rbi_path *path, const char *prefix, unsigned state)
{
    struct state_search search = {prefix, state, false};
    struct rbi_request request = rbi_root_request(NULL, &path->root);
    if (request.count > 0)
        rbi_trace(&request, 0, consider_state, &search);
    return search.is_found;
}

struct null_search {
    char *source, *path, *container;
};

static enum rbi_step consider_null(struct rbi_edge *edge, void *context)
{
    struct null_search *search = context;
    uintptr_t value;
    if (!read_on_device(edge, &value) || value)
        return descend_if_readable(edge);
    char member[RBI_PATH_MAX];
    rbi_edge_path(edge, search->path);
    rbi_last_member(search->path, member);
    if (rbi_find_word(search->source, member)) {
        if (edge->pointer)
            rbi_edge_path(edge->parent, search->container);
        return RBI_STOP;
    }
    *search->path = '\0';
    return descend_if_readable(edge);
}

bool rbi_find_null_member(const void *return_address, char path[RBI_PATH_MAX],
                          char container[RBI_PATH_MAX])
{
    const struct rbi_queued_work *kernel = rbi_checked.kernel;
    struct null_search search = {rbi_source_of(return_address), path, container};
    rootball_device *device = rbi_table_is_free(kernel->device) ? kernel->device : NULL;
    *path = *container = '\0';
    for (size_t i = 0; search.source && i < kernel->root_count && !*path; i++) {
        struct rbi_request request = rbi_root_request(device, &kernel->roots[i]);
        if (request.count > 0)
            rbi_trace(&request, 0, consider_null, &search);
    }
    free(search.source);
    return *path;
}

bool rbi_is_behind_host_pointer(const struct rbi_access *access)
{
    enum { UNKNOWN, NO, YES };
    static _Atomic uint8_t verdicts[UINT16_MAX + 1];
    _Atomic uint8_t *verdict = &verdicts[rbi_call_site_for(access->caller)];
    if (*verdict == UNKNOWN) {
        struct rbi_path result = {0};
        struct search search = {.query =
                                    &(struct rbi_query){access->address, access->address, SIZE_MAX,
                                                        .through_host_pointer = true},
                                .result = &result};
        search_kernel(&search);
        *verdict = search.rank == 3 ? YES : NO;
    }
    return *verdict == YES;
}
