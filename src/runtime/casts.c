/* One file enters a table of `struct shape *`, and another's kernel reads
 *     ((struct polygon *)shapes[i])->corners
 * The pointer's own type does not lead to `corners`. So each unit registers the casts of its device
 * code, and a pointer is followed once more for each cast from its type that fits in its
 * allocation, as if its target were a union of them. */
#include "runtime/casts.h"
#include "runtime/clauses.h"
#include "runtime/openacc/devices.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct registration {
    const struct rootball_acc_unit *unit;
    const struct rootball_acc_cast *cast;
};

/* What one pointer member is followed as. The engine remembers sites, so none is ever freed. */
struct views {
    struct views *older;
    unsigned generation;
    struct rootball_acc_site own;
    size_t count;
    struct view {
        struct rootball_acc_site site;
        const struct rootball_acc_cast *cast;
    } list[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static RBI_VECTOR(struct registration) casts;
static atomic_uint generation;
static struct views *newest;

void rootball_acc_add_cast(const struct rootball_acc_unit *unit,
                           const struct rootball_acc_cast *cast)
{
    pthread_mutex_lock(&lock);
    *RBI_APPEND(casts) = (struct registration){unit, cast};
    generation++;
    pthread_mutex_unlock(&lock);
}

void rbi_acc_remove_casts(const struct rootball_acc_unit *unit)
{
    pthread_mutex_lock(&lock);
    for (size_t i = casts.count; i > 0; i--)
        if (casts.items[i - 1].unit == unit) {
            casts.items[i - 1] = casts.items[--casts.count];
            generation++;
        }
    pthread_mutex_unlock(&lock);
}

/* ---- Which casts apply ---- */

/* C++ spells a type in full, as "ns::link<int>]". A plain name, such as C's, stands for any type
 * whose own name that is. */
static bool has_own_name(const char *full, const char *name)
{
    const char *own = full;
    int depth = 0;
    for (const char *at = full; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        own = *at == ':' && !depth ? at + 1 : own;
    }
    const size_t length = strcspn(own, "<]");
    return strncmp(own, name, length) == 0 && !name[length];
}

/* `text` is a site's, such as "o->data". */
static bool applies(const struct rootball_acc_cast *cast, const char *target, const char *text)
{
    const char *arrow = strstr(text, "->");
    return (strcmp(cast->from, target) == 0 || has_own_name(target, cast->from) ||
            has_own_name(cast->from, target)) &&
           (!cast->is_used || __atomic_load_n(cast->is_used, __ATOMIC_RELAXED)) &&
           (!cast->member || (arrow && strcmp(arrow + 2, cast->member) == 0));
}

/* Each file that includes a header has the casts of its inline functions again, with a shape of its
 * own. Those are alike, but nothing here can tell, so all are kept. */
static struct views *find_views(const struct rootball_acc_site *site, const char *target)
{
    pthread_mutex_lock(&lock);
    size_t count = 0;
    for (size_t i = 0; i < casts.count; i++)
        count += applies(casts.items[i].cast, target, site->text);
    struct views *views = rbi_acc_resize(NULL, 1, sizeof *views + count * sizeof *views->list);
    *views = (struct views){newest, generation, *site, 0};
    newest = views;
    for (size_t i = 0; i < casts.count; i++) {
        const struct rootball_acc_cast *cast = casts.items[i].cast;
        if (!applies(cast, target, site->text))
            continue;
        struct view *view = &views->list[views->count++];
        *view = (struct view){*site, cast};
        view->site.size = (unsigned long)cast->end;
        view->site.kind = cast->is_array ? site->kind : site->kind | ROOTBALL_ACC_FLAG_SINGLE;
    }
    pthread_mutex_unlock(&lock);
    /* In a table of pointers to a base, each is one object of some larger type. */
    if (count && (site->kind & ROOTBALL_ACC_FLAG_ROW) && !(site->kind & ROOTBALL_ACC_FLAG_VOID))
        views->own.kind |= ROOTBALL_ACC_FLAG_SINGLE;
    return views;
}

static bool fits(const struct rootball_acc_cast *cast, uintptr_t pointer, struct rbi_extent extent)
{
    return pointer + (uintptr_t)RBI_MIN(cast->start, 0) - extent.start < extent.size &&
           pointer + (uintptr_t)cast->end - extent.start <= extent.size;
}

/* ---- Following ---- */

/* An object that is tried as a type which it is not may have a number in place of a pointer. */
static bool is_number(uintptr_t word)
{
    return word >> (RBI_ADDRESS_BITS - 1) || (word && word < 4096);
}

/* The engine runs a shape only if its size fits after the pointer, so that end needs no test. */
static bool has_room_before(const struct rootball_acc_cast *cast, uintptr_t pointer)
{
    struct rbi_acc_object object;
    return cast->start >= 0 || (rbi_acc_locate(rbi_acc_own_thread, pointer, &object) &&
                                fits(cast, pointer, object.extent));
}

__attribute__((no_sanitize_address, no_sanitize_thread)) int
rootball_acc_visit_as_cast(struct rootball_walk *walk, const struct rootball_acc_site *site,
                           const void *where, long count, rootball_acc_shape *shape,
                           const char *target, void **cache)
{
    const struct rootball_acc_walk *visitor = (const struct rootball_acc_walk *)walk;
    uintptr_t pointer;
    memcpy(&pointer, where, sizeof pointer);
    if (is_number(pointer))
        return 1;
    struct views *views = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (!views || views->generation != generation)
        __atomic_store_n(cache, views = find_views(site, target), __ATOMIC_RELEASE);
    int goes_on = visitor->visit(walk, views->count ? &views->own : site, where, 0, count, shape);
    for (const struct view *view = views->list;
         goes_on && pointer && view < views->list + views->count; view++)
        if (has_room_before(view->cast, pointer))
            goes_on = visitor->visit(walk, &view->site, where, 0, 0, view->cast->shape);
    return goes_on;
}

int rootball_acc_may_be_part(const void *pointer, const char *target)
{
    struct rbi_acc_object object;
    if (!pointer || !rbi_acc_locate(rbi_acc_own_thread, (uintptr_t)pointer, &object))
        return 0;
    long start = 0, end = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < casts.count; i++) {
        const struct rootball_acc_cast *cast = casts.items[i].cast;
        if (applies(cast, target, "") && fits(cast, (uintptr_t)pointer, object.extent)) {
            start = RBI_MIN(start, cast->start);
            end = RBI_MAX(end, cast->end);
        }
    }
    pthread_mutex_unlock(&lock);
    rootball_device *device = end ? rbi_acc_device(rbi_acc_thread()) : NULL;
    uintptr_t address;
    return device && rbi_acc_find(device, (uintptr_t)pointer + (uintptr_t)start,
                                  (size_t)(end - start), 0, &address) < RBI_CARRIED;
}
