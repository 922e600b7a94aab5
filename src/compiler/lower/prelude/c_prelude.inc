/* Goes before the user's code, in any C or C++ standard. It includes no system header, since the
 * user's feature macros are still to come. */
#include "rootball_acc.h"

#define HELPER static __inline__ __attribute__((always_inline, artificial, unused))
/* Inlined, the few that fill in each directive would double the time to compile it. */
#define CALLED static __attribute__((noinline, noclone, unused))
#define ACQUIRE 2 /* __ATOMIC_ACQUIRE, which is a macro too */
#define ACQUIRE_RELEASE 4

#ifdef __cplusplus
extern "C" {
#endif

/* OpenACC's routines under other names, so as not to clash with openacc.h. */
void rootball_init_(int type) __asm__("acc_init");
void rootball_shutdown_(int type) __asm__("acc_shutdown");
void rootball_init_device_(int number, int type) __asm__("acc_init_device");
void rootball_shutdown_device_(int number, int type) __asm__("acc_shutdown_device");
void rootball_set_device_type_(int type) __asm__("acc_set_device_type");
int rootball_get_device_type_(void) __asm__("acc_get_device_type");
void rootball_set_device_num_(int number, int type) __asm__("acc_set_device_num");
void rootball_set_default_async_(int queue) __asm__("acc_set_default_async");
void rootball_copyin_async_(const void *, unsigned long, int) __asm__("acc_copyin_async");
void rootball_create_async_(const void *, unsigned long, int) __asm__("acc_create_async");

#ifdef __cplusplus
}
#endif

HELPER void rootball_acc_copyin_(const void *host, unsigned long size)
{
    rootball_copyin_async_(host, size, ROOTBALL_ACC_ASYNC_SYNC);
}

HELPER void rootball_acc_create_(const void *host, unsigned long size)
{
    rootball_create_async_(host, size, ROOTBALL_ACC_ASYNC_SYNC);
}

CALLED void rootball_range_(struct rootball_acc_range *range, long first, long count,
                            unsigned long size, int indirect)
{
    range->first = first;
    range->count = count;
    range->size = size;
    range->indirect = indirect;
}

CALLED void rootball_item_(struct rootball_acc_item *item, unsigned clause, unsigned flags,
                           const char *text, const void *base, unsigned long size,
                           rootball_acc_shape *shape, const void *slot, unsigned long rank,
                           const struct rootball_acc_range *ranges)
{
    item->clause = clause;
    item->flags = flags;
    item->text = text;
    item->base = base;
    item->size = size;
    item->shape = shape;
    item->slot = slot;
    item->rank = rank;
    item->ranges = ranges;
    item->members = 0;
}

HELPER int rootball_visit_(struct rootball_walk *walk,
                                      const struct rootball_acc_site *site, const void *where,
                                      long first, long count, rootball_acc_shape *shape)
{
    return ((struct rootball_acc_walk *)walk)->visit(walk, site, where, first, count, shape);
}

/* An object that is tried as a type which it is not may have a number in place of a pointer. */
static __inline__ __attribute__((no_sanitize_address, no_sanitize_thread)) int
rootball_is_number_(const void *slot)
{
    unsigned long word;
    __builtin_memcpy(&word, slot, sizeof word);
    return word >> 47 || (word && word < 4096);
}

CALLED void rootball_pass_(struct rootball_acc_argument *argument, unsigned kind, const char *name,
                           const void *value, unsigned long size)
{
    argument->kind = kind;
    argument->name = name;
    argument->value = value;
    argument->size = size;
    argument->host = 0;
}

/* What the device calls `host`, which lies in an item; itself if the construct runs on the host. */
CALLED void rootball_pass_address_(struct rootball_acc_argument *argument, const char *name,
                                   const struct rootball_acc_directive *directive,
                                   unsigned long item, const void *host)
{
    void **address = directive->addresses + item;
    *address = directive->condition
                   ? (void *)((unsigned long)*address +
                              ((unsigned long)host - (unsigned long)directive->items[item].base))
                   : (void *)host;
    rootball_pass_(argument, ROOTBALL_ACC_VALUE, name, address, sizeof host);
    argument->host = host;
}

/* In the place of a result that this instance of a template does not have. */
HELPER void rootball_pass_no_result_(struct rootball_acc_argument *argument)
{
    static const struct rootball_acc_result none[1] = {{0, 0}};
    rootball_pass_(argument, ROOTBALL_ACC_VALUE, "", none, sizeof none);
}

HELPER int rootball_has_entered_(const struct rootball_acc_directive *directive, unsigned long item)
{
    return directive->condition && directive->addresses[item] != directive->items[item].base;
}

HELPER void *rootball_literal_(char *sentinel, unsigned long size, const volatile void *literal)
{
    rootball_acc_push(sentinel, literal, size, "in a compound literal", 0);
    return (void *)literal;
}

/* The bytes of an object's allocation from its flexible array member on. */
static __inline__ long rootball_tail_(const void *object, const void *member)
{
    long room = (long)rootball_acc_room(object) - ((const char *)member - (const char *)object);
    return room > 0 ? room : 0;
}

/* The size of a struct that ends in data[1]: if it `may` be longer and starts its allocation, all of
 * that. */
static __inline__ unsigned long rootball_with_spare_room_(int may, const volatile void *object,
                                                    unsigned long size)
{
    const char *start = (const char *)object;
    unsigned long room = may && start ? rootball_acc_room(start) : 0;
    return room > size && rootball_acc_room(start - 1) != room + 1 ? room : size;
}

/* A struct that is incomplete here; just bytes if no unit has described it. */
static __inline__ const struct rootball_acc_type *rootball_opaque_(const char *key)
{
    static const struct rootball_acc_type bytes = {"", 1, 0};
    const struct rootball_acc_type *cache = 0, *type = rootball_acc_find_type(key, &cache);
    return type ? type : &bytes;
}

/* An inferred pointer of a C struct. */
struct rootball_pointer_ {
    struct rootball_acc_site site;
    const char *target;
    const struct rootball_acc_type *type;
    void *views;
};

static __inline__ rootball_acc_shape *rootball_opaque_shape_(struct rootball_pointer_ *pointer)
{
    const struct rootball_acc_type *type = rootball_acc_find_type(pointer->target, &pointer->type);
    unsigned long *size = &pointer->site.size, unknown = 1;
    if (type && __atomic_load_n(size, ACQUIRE) != type->size)
        __atomic_compare_exchange_n(size, &unknown, type->size, 0, ACQUIRE_RELEASE, ACQUIRE);
    return type ? type->shape : 0;
}

/* A member with no hints of its own keeps those of the array or union around it. */
CALLED __attribute__((no_sanitize_address, no_sanitize_thread)) int
rootball_follow_(struct rootball_walk *walk, struct rootball_pointer_ *pointer, const void *where,
                 rootball_acc_shape *shape, unsigned hints, int has_casts)
{
    struct rootball_acc_walk *state = (struct rootball_acc_walk *)walk;
    int goes_on;
    if (hints)
        state->hints = hints;
    goes_on = has_casts ? rootball_acc_visit_as_cast(walk, &pointer->site, where, 0, shape,
                                                     pointer->target, &pointer->views)
                        : state->visit(walk, &pointer->site, where, 0, 0, shape);
    if (hints)
        state->hints = 0;
    return goes_on;
}

/* The struct that lies `shift` bytes from a pointer. After a header that starts its allocation,
 * more may follow. */
static __inline__ void rootball_shifted_(struct rootball_walk *walk, const void *pointer,
                                         long shift, unsigned long size, rootball_acc_shape *shape)
{
    const char *start = (const char *)pointer, *object = start + shift;
    unsigned long end = rootball_with_spare_room_(shift > 0, start, (unsigned long)shift + size);
    unsigned long count = (end - (unsigned long)shift) / size;
    for (; count--; object += size)
        shape(walk, object);
}
