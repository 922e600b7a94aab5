/* Extents in static storage: the variables that units register, then those in the symbol tables,
 * then what lies between them, which is literals and the variables of stripped files.
 *
 * Look-ups read an index that never changes. A new one replaces it before the next request, when a
 * unit or a static local has come or gone. */
#include "runtime/allocations/statics.h"
#include "base/loaded.h"
#include "runtime/allocations/heap.h"
#include "runtime/declared.h"
#include "runtime/openacc/devices.h"

#include <pthread.h>
#include <stdlib.h>

enum { SEEN_SLOTS = 4096 };

struct segment {
    struct rbi_extent extent;
    bool read_only;
    struct rbi_acc_symbols *symbols;
};

struct index {
    struct index *older; /* a reader may still hold it */
    RBI_VECTOR(struct segment) segments;
    RBI_VECTOR(struct rbi_acc_object) variables;
};

/* Those of one unit, which lie in it; or a static local. */
struct source {
    const struct rootball_acc_unit *unit;
    struct rbi_acc_object local;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RBI_VECTOR(struct source) sources;
static bool stale = true;
static struct index *current;

/* A static local is pushed on every call of its function; this answers most without the lock. */
static uintptr_t seen[SEEN_SLOTS];

static struct rbi_acc_object describe(const struct rootball_acc_global *variable)
{
    return (struct rbi_acc_object){
        {(uintptr_t)variable->address, variable->size}, RBI_ACC_GLOBAL, variable->name};
}

static bool is_declared(const struct rootball_acc_global *variable)
{
    return variable->flags & (ROOTBALL_ACC_DECLARED | ROOTBALL_ACC_LINKED);
}

void rbi_acc_add_static(const struct rootball_acc_global *variable)
{
    const uintptr_t start = (uintptr_t)variable->address;
    uintptr_t *slot = &seen[(start ^ start >> 12) % SEEN_SLOTS];
    if (__atomic_load_n(slot, __ATOMIC_ACQUIRE) == start)
        return;
    if (is_declared(variable))
        rbi_acc_declare(variable);
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < sources.count && sources.items[i].local.extent.start != start)
        i++;
    if (i == sources.count) {
        *RBI_APPEND(sources) = (struct source){.local = describe(variable)};
        stale = true;
        rbi_acc_invalidate();
    }
    __atomic_store_n(slot, start, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&lock);
}

void rbi_acc_add_globals(const struct rootball_acc_unit *unit)
{
    for (size_t i = 0; i < unit->global_count; i++)
        if (is_declared(&unit->globals[i]))
            rbi_acc_declare(&unit->globals[i]);
    pthread_mutex_lock(&lock);
    *RBI_APPEND(sources) = (struct source){.unit = unit};
    stale = true;
    pthread_mutex_unlock(&lock);
}

void rbi_acc_remove_globals(const struct rootball_acc_unit *unit)
{
    for (size_t i = 0; i < unit->global_count; i++) {
        rbi_forget((const void *)(uintptr_t)unit->globals[i].address, unit->globals[i].size);
        if (is_declared(&unit->globals[i]))
            rbi_acc_undeclare(unit->globals[i].address);
    }
    pthread_mutex_lock(&lock);
    for (size_t i = sources.count; i > 0; i--)
        if (sources.items[i - 1].unit == unit) {
            sources.items[i - 1] = sources.items[--sources.count];
            break;
        }
    stale = true;
    pthread_mutex_unlock(&lock);
}

/* ---- The index ---- */

static bool add_segment(const struct rbi_segment *segment, void *context)
{
    struct index *index = context;
    *RBI_APPEND(index->segments) = (struct segment){
        segment->extent, segment->read_only,
        rbi_acc_symbols_of(segment->object->dlpi_name, segment->object->dlpi_addr)};
    return false;
}

static const struct segment *segment_around(const struct index *index, uintptr_t address)
{
    const struct segment *ending = NULL;
    for (size_t i = 0; index && i < index->segments.count; i++) {
        const struct segment *segment = &index->segments.items[i];
        if (address - segment->extent.start < segment->extent.size)
            return segment;
        if (address - segment->extent.start == segment->extent.size)
            ending = segment;
    }
    return ending;
}

static void add_variables(struct index *index)
{
    for (size_t i = sources.count; i > 0; i--) {
        const struct source source = sources.items[i - 1];
        for (size_t k = 0; source.unit && k < source.unit->global_count; k++)
            *RBI_APPEND(index->variables) = describe(&source.unit->globals[k]);
        if (source.unit)
            continue;
        if (segment_around(index, source.local.extent.start)) {
            *RBI_APPEND(index->variables) = source.local;
        } else { /* its library was unloaded */
            sources.items[i - 1] = sources.items[--sources.count];
            for (size_t slot = 0; slot < SEEN_SLOTS; slot++)
                __atomic_store_n(&seen[slot], 0, __ATOMIC_RELAXED);
        }
    }
    rbi_acc_sort_objects(index->variables.items, index->variables.count);
}

void rbi_acc_index_statics(void)
{
    pthread_mutex_lock(&lock);
    if (stale) {
        struct index *index = rbi_acc_resize(NULL, 1, sizeof *index);
        *index = (struct index){.older = current};
        rbi_each_segment(add_segment, index);
        add_variables(index);
        __atomic_store_n(&current, index, __ATOMIC_RELEASE);
        stale = false;
    }
    pthread_mutex_unlock(&lock);
}

/* ---- Look-ups ---- */

static bool holds(const struct rbi_acc_object *object, uintptr_t address)
{
    return address - object->extent.start < object->extent.size;
}

int __asan_address_is_poisoned(const volatile void *address) __attribute__((weak));

/* A number or an unset pointer may lead between two of AddressSanitizer's globals. */
static bool find_literal(const struct segment *segment, uintptr_t address,
                         struct rbi_acc_object *object)
{
    const size_t room = segment->extent.start + segment->extent.size - address;
    const char *text = (const char *)address;
    for (size_t at = 0; at < room; at++) {
        if (__asan_address_is_poisoned && __asan_address_is_poisoned(&text[at]))
            break;
        if (!text[at]) {
            *object = (struct rbi_acc_object){{address, at + 1}, RBI_ACC_LITERAL, NULL};
            return true;
        }
    }
    return false;
}

bool rbi_acc_find_static(uintptr_t address, size_t element, struct rbi_acc_object *object)
{
    const struct index *index = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    if (!index)
        return false;
    bool found =
        rbi_acc_search_objects(index->variables.items, index->variables.count, address, object);
    if (found && holds(object, address))
        return true;
    const struct segment *segment = segment_around(index, address);
    if (!segment)
        return found;
    struct rbi_acc_object symbol;
    if (rbi_acc_find_symbol(segment->symbols, address, &symbol) &&
        (!found || holds(&symbol, address))) {
        *object = symbol;
        found = true;
    }
    if (found && holds(object, address))
        return true;
    return (segment->read_only && element == 1 && find_literal(segment, address, object)) || found;
}

bool rbi_acc_find_unnamed_static(uintptr_t address, struct rbi_extent *extent)
{
    const struct index *index = __atomic_load_n(&current, __ATOMIC_ACQUIRE);
    const struct segment *segment = segment_around(index, address);
    if (!segment || rbi_heap_is_checked() ||
        !rbi_acc_find_between_symbols(segment->symbols, address, segment->read_only, extent))
        return false;
    rbi_acc_exclude_objects(index->variables.items, index->variables.count, address, extent);
    return true;
}

bool rbi_acc_is_read_only(uintptr_t address)
{
    const struct segment *segment =
        segment_around(__atomic_load_n(&current, __ATOMIC_ACQUIRE), address);
    struct rbi_mapping mapping;
    return segment ? segment->read_only : rbi_find_mapping(address, &mapping) && mapping.read_only;
}
