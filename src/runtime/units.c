/* What translation units tell each other at start-up: the members that device code uses, the types
 * that are opaque elsewhere, and the options that the program was built with. */
#include "runtime/units.h"
#include "runtime/allocations/heap.h"
#include "runtime/allocations/statics.h"
#include "runtime/casts.h"
#include "runtime/gomp/bridge.h"
#include "runtime/openacc/devices.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(struct rootball_acc_site) == sizeof(rootball_site_) &&
                   offsetof(struct rootball_acc_site, kind) == offsetof(rootball_site_, kind) &&
                   offsetof(struct rootball_acc_walk, input) == offsetof(rootball_walk, input_) &&
                   (int)ROOTBALL_ACC_KIND_INFERRED == ROOTBALL_KIND_INFERRED_ &&
                   (int)ROOTBALL_ACC_FLAG_END == ROOTBALL_FLAG_END_ &&
                   (int)ROOTBALL_ACC_ASYNC_SYNC == RBI_NO_QUEUE,
               "rootball_acc.h must agree with the library");

enum { BUCKETS = 1024 };

/* It stays used after the unit that used it is unloaded: its data may still be on a device. */
struct member {
    struct member *next;
    bool used;
    RBI_VECTOR(int *) askers;
    RBI_VECTOR(struct member *) consequences;
    char key[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct member *members[BUCKETS];
static RBI_VECTOR(const struct rootball_acc_unit *) units;
static unsigned options;

struct known_type {
    const struct rootball_acc_unit *unit;
    const struct rootball_acc_type *type;
};

static RBI_VECTOR(struct known_type) types;

struct shaped_global {
    const struct rootball_acc_unit *unit;
    const struct rootball_acc_global *global;
};

static RBI_VECTOR(struct shaped_global) shaped;

static atomic_bool has_sim_image, has_other_image;

unsigned rbi_acc_options(void)
{
    const unsigned given = __atomic_load_n(&options, __ATOMIC_RELAXED);
    const bool is_overruled = has_other_image || (given & ROOTBALL_ACC_OPTION_MULTICORE);
    if (has_sim_image || (!is_overruled && (given & ROOTBALL_ACC_OPTION_CHECK)))
        return given | ROOTBALL_ACC_OPTION_SIM;
    return is_overruled ? given & ~(unsigned)ROOTBALL_ACC_OPTION_SIM : given;
}

static struct member *member_for(const char *key)
{
    const size_t size = strlen(key) + 1;
    size_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = 31 * hash + (unsigned char)key[i];
    struct member **link = &members[hash % BUCKETS];
    while (*link && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    if (!*link) {
        *link = memset(rbi_acc_resize(NULL, 1, sizeof **link + size), 0, sizeof **link);
        memcpy((*link)->key, key, size);
    }
    return *link;
}

static void answer(struct member *member)
{
    while (member->used && member->askers.count) {
        int *used = member->askers.items[--member->askers.count];
        if (!*used)
            __atomic_store_n(used, 1, __ATOMIC_RELAXED);
    }
    while (member->used && member->consequences.count) {
        struct member *next = member->consequences.items[--member->consequences.count];
        next->used = true;
        answer(next);
    }
}

static void add_member(struct rootball_acc_member *own)
{
    struct member *member = member_for(own->key);
    member->used |= own->used != 0;
    *RBI_APPEND(member->askers) = &own->used;
    answer(member);
    if (own->cause) {
        struct member *cause = member_for(own->cause);
        *RBI_APPEND(cause->consequences) = member;
        answer(cause);
    }
}

/* The key "cell.flux[]" asks whether the member is an array, which it then may be. */
static bool is_key_of(const char *key, const char *name, size_t length)
{
    const char *dot = strrchr(key, '.');
    return dot && strncmp(dot + 1, name, length) == 0 &&
           (!dot[1 + length] || dot[1 + length] == '[');
}

bool rbi_acc_leaves_members(void)
{
    bool any = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKETS && !any; i++)
        for (const struct member *member = members[i]; member; member = member->next)
            any |= !member->used && strchr(member->key, '.') && !strpbrk(member->key, "[!~<>*-");
    pthread_mutex_unlock(&lock);
    return any;
}

bool rbi_acc_use_members_named(const char *name, size_t length)
{
    bool any = false;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < BUCKETS; i++)
        for (struct member *member = members[i]; member; member = member->next)
            if (!member->used && is_key_of(member->key, name, length)) {
                any = member->used = true;
                answer(member);
            }
    pthread_mutex_unlock(&lock);
    return any;
}

static void remove_member(const struct rootball_acc_member *own)
{
    struct member *member = member_for(own->key);
    for (size_t i = member->askers.count; i > 0; i--)
        if (member->askers.items[i - 1] == &own->used) {
            member->askers.items[i - 1] = member->askers.items[--member->askers.count];
            return;
        }
}

/* The link's own unit may come last, so the first with --check looks back at the others. */
static void warn_if_unchecked(void)
{
    static bool has_looked_back, has_warned;
    if (!(rbi_acc_options() & ROOTBALL_ACC_OPTION_CHECK))
        return;
    for (size_t i = has_looked_back ? units.count - 1 : 0; i < units.count && !has_warned; i++) {
        has_warned = !(units.items[i]->options & ROOTBALL_ACC_OPTION_CHECK);
        if (has_warned)
            rbi_log(ROOTBALL_SEVERITY_WARNING,
                    "%s was built without --check, so its loads and stores are not checked\n"
                    "  fix: pass --check to every compile, and to the link",
                    units.items[i]->file);
    }
    has_looked_back = true;
}

/* The link's own unit may come last, so this looks at all. */
static void warn_if_sim_is_missing(void)
{
    static bool has_warned;
    const unsigned missing = options & ~rbi_acc_options() & ROOTBALL_ACC_OPTION_SIM;
    for (size_t i = 0; missing && i < units.count && !has_warned; i++) {
        has_warned = units.items[i]->options & missing;
        if (has_warned)
            rbi_log(ROOTBALL_SEVERITY_WARNING,
                    "%s was compiled with --acc=sim, but the program was linked without it, so its "
                    "kernels do not run on sim\n"
                    "  fix: pass --acc=sim to the link too",
                    units.items[i]->file);
    }
}

void rbi_acc_note_link(bool is_for_sim)
{
    *(is_for_sim ? &has_sim_image : &has_other_image) = true;
    pthread_mutex_lock(&lock);
    warn_if_sim_is_missing();
    pthread_mutex_unlock(&lock);
    rbi_acc_invalidate();
}

void rbi_acc_check_abi(unsigned abi)
{
    if (abi != ROOTBALL_ACC_ABI)
        rbi_acc_stop(rbi_fail(ROOTBALL_ERROR_ARGUMENT,
                              "an object was built by another version of rootball-cc: it has "
                              "interface %u, and Rootball %s has %d\n"
                              "  fix: rebuild the program with this version",
                              abi, rootball_version(), ROOTBALL_ACC_ABI),
                     NULL);
}

void rootball_acc_register(const struct rootball_acc_unit *unit)
{
    rbi_acc_check_abi(unit->abi);
    __atomic_fetch_or(&options, unit->options, __ATOMIC_RELAXED);
    pthread_mutex_lock(&lock);
    *RBI_APPEND(units) = unit;
    for (size_t i = 0; i < unit->member_count; i++)
        add_member(&unit->members[i]);
    for (size_t i = 0; i < unit->type_count; i++)
        *RBI_APPEND(types) = (struct known_type){unit, &unit->types[i]};
    for (size_t i = 0; i < unit->global_count; i++)
        if (unit->globals[i].shape)
            *RBI_APPEND(shaped) = (struct shaped_global){unit, &unit->globals[i]};
    warn_if_unchecked();
    warn_if_sim_is_missing();
    pthread_mutex_unlock(&lock);
    rbi_acc_add_globals(unit);
    const bool managed =
        (rbi_acc_options() & (ROOTBALL_ACC_OPTION_MANAGED | ROOTBALL_ACC_OPTION_MULTICORE)) ==
        ROOTBALL_ACC_OPTION_MANAGED;
    rbi_bridge_look_around();
    rbi_redirect_calls(managed ? unit : NULL);
    rbi_acc_invalidate();
}

void rootball_acc_unregister(const struct rootball_acc_unit *unit)
{
    pthread_mutex_lock(&lock);
    for (size_t i = units.count; i > 0; i--)
        if (units.items[i - 1] == unit) {
            units.items[i - 1] = units.items[--units.count];
            break;
        }
    for (size_t i = 0; i < unit->member_count; i++)
        remove_member(&unit->members[i]);
    for (size_t i = types.count; i > 0; i--)
        if (types.items[i - 1].unit == unit)
            types.items[i - 1] = types.items[--types.count];
    for (size_t i = shaped.count; i > 0; i--)
        if (shaped.items[i - 1].unit == unit)
            shaped.items[i - 1] = shaped.items[--shaped.count];
    pthread_mutex_unlock(&lock);
    rbi_acc_remove_casts(unit);
    rbi_acc_remove_globals(unit);
    rbi_acc_invalidate();
}

const struct rootball_acc_global *rbi_acc_shaped_global(const void *address)
{
    const struct rootball_acc_global *found = NULL;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < shaped.count && !found; i++)
        if (shaped.items[i].global->address == address)
            found = shaped.items[i].global;
    pthread_mutex_unlock(&lock);
    return found;
}

void rootball_acc_add_static(const struct rootball_acc_unit *unit,
                             const struct rootball_acc_global *member)
{
    pthread_mutex_lock(&lock);
    *RBI_APPEND(shaped) = (struct shaped_global){unit, member};
    pthread_mutex_unlock(&lock);
}

void rootball_acc_add_type(const struct rootball_acc_unit *unit,
                           const struct rootball_acc_type *type)
{
    pthread_mutex_lock(&lock);
    *RBI_APPEND(types) = (struct known_type){unit, type};
    pthread_mutex_unlock(&lock);
}

/* Two units may each have a local class of one name. Each has its own string for it. */
static const struct rootball_acc_type *search_types(const char *key)
{
    const struct rootball_acc_type *alike = NULL;
    for (size_t i = 0; i < types.count; i++) {
        const struct rootball_acc_type *type = types.items[i].type;
        if (type->key == key)
            return type;
        if (!alike && strcmp(type->key, key) == 0)
            alike = type;
    }
    return alike;
}

/* A miss is remembered too, as an empty type that changes with the number of units. */
const struct rootball_acc_type *rootball_acc_find_type(const char *key,
                                                       const struct rootball_acc_type **cache)
{
    static const struct rootball_acc_type misses[64];
    const size_t known = __atomic_load_n(&units.count, __ATOMIC_RELAXED);
    const struct rootball_acc_type *miss = &misses[known % (sizeof misses / sizeof *misses)];
    const struct rootball_acc_type *type = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (type == miss)
        return NULL;
    if (type && type->key)
        return type;
    pthread_mutex_lock(&lock);
    type = search_types(key);
    pthread_mutex_unlock(&lock);
    __atomic_store_n(cache, type ? type : miss, __ATOMIC_RELEASE);
    return type;
}
