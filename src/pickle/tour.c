/* The tour is depth first, which follows most programs' order of allocation, down to a fixed depth;
 * deeper objects wait on a list, so a chain of any length needs little stack. A hash table of small
 * bitmaps, one for each shape and 512 bytes of memory, tells which objects were entered. */
#include "pickle/tour.h"
#include "shape/trace.h"

#include <stdlib.h>
#include <string.h>

enum {
    RECURSION_LIMIT = 32, /* some kilobytes of stack */
    NESTING_LIMIT = 256,  /* only ROOTBALL_MEMBER recurses past RECURSION_LIMIT */
    SHORT_ARRAY = 8,      /* checking this many objects costs less than remembering their array */
    WINDOW = 512
};

/* A visit takes a few nanoseconds only if its arguments stay in registers. */
#define INLINE inline __attribute__((always_inline))

const char rbi_tour_no_memory[] = "needs more host memory than there is";
static const char outside[] = "lies outside the stored blocks";

struct rbi_objects {
    uintptr_t start;
    size_t count, size;
    rootball_shape *shape;
};

/* Either a window of objects (count is 0), or a whole array, so that a million pointers to the
 * same million objects cost no more than two million steps. */
struct rbi_seen {
    uintptr_t address;
    size_t count;
    rootball_shape *shape;
    uint64_t bits;
};

static bool refuse(struct rbi_tour *tour, const char *problem)
{
    if (!tour->problem)
        tour->problem = problem;
    return false;
}

static INLINE bool readable(struct rbi_tour *tour, uintptr_t address, size_t size)
{
    if (!tour->room || (address >= tour->object.start && address < tour->object.end &&
                        size <= tour->object.end - address))
        return true;
    return tour->room(tour, address) >= size || refuse(tour, outside);
}

/* ---- Entering each object once ---- */

static struct rbi_seen *probe(struct rbi_seen *table, size_t capacity, const struct rbi_seen *key)
{
    uint64_t hash = (key->address + key->count * WINDOW) ^ (uintptr_t)key->shape << 20;
    hash = (hash ^ hash >> 9) * 0x9E3779B97F4A7C15U;
    for (size_t i = hash >> 24;; i++) {
        struct rbi_seen *seen = &table[i & (capacity - 1)];
        if (!seen->shape || (seen->address == key->address && seen->count == key->count &&
                             seen->shape == key->shape))
            return seen;
    }
}

static bool enlarge_seen(struct rbi_tour *tour)
{
    size_t capacity = tour->seen_capacity ? tour->seen_capacity * 4 : 64;
    struct rbi_seen *table =
        rbi_prefer_huge_pages(calloc(capacity, sizeof *table), capacity * sizeof *table);
    if (!table)
        return refuse(tour, rbi_tour_no_memory);
    for (size_t i = 0; i < tour->seen_capacity; i++)
        if (tour->seen[i].shape)
            *probe(table, capacity, &tour->seen[i]) = tour->seen[i];
    free(tour->seen);
    tour->seen = table;
    tour->seen_capacity = capacity;
    return true;
}

/* Sets the key's bits, and tells whether they were clear. */
static bool is_new(struct rbi_tour *tour, struct rbi_seen key)
{
    if (tour->seen_count >= tour->seen_capacity / 2 && !enlarge_seen(tour))
        return false;
    struct rbi_seen *seen = probe(tour->seen, tour->seen_capacity, &key);
    if (seen->bits & key.bits)
        return false;
    tour->seen_count += !seen->shape;
    key.bits |= seen->bits;
    *seen = key;
    return true;
}

static bool is_new_object(struct rbi_tour *tour, uintptr_t address, rootball_shape *shape)
{
    uintptr_t word = address % WINDOW / 8;
    return is_new(tour, (struct rbi_seen){address - word * 8, 0, shape, (uint64_t)1 << word});
}

static bool enter(struct rbi_tour *tour, struct rbi_objects objects)
{
    if (objects.count > SHORT_ARRAY &&
        !is_new(tour, (struct rbi_seen){objects.start, objects.count, objects.shape, 1}))
        return !tour->problem;

    struct rbi_image_span outer = tour->object;
    tour->depth++;
    for (size_t i = 0; i < objects.count && !tour->problem; i++) {
        uintptr_t object = objects.start + i * objects.size;
        tour->object = (struct rbi_image_span){object, object + objects.size};
        if (is_new_object(tour, object, objects.shape))
            objects.shape(&tour->walk, (const void *)object);
    }
    tour->depth--;
    tour->object = outer;
    return !tour->problem;
}

static bool postpone(struct rbi_tour *tour, struct rbi_objects objects)
{
    if (tour->waiting_count == tour->waiting_capacity) {
        struct rbi_objects *list =
            rbi_enlarge(tour->waiting, &tour->waiting_capacity, sizeof *list);
        if (!list)
            return refuse(tour, rbi_tour_no_memory);
        tour->waiting = list;
    }
    tour->waiting[tour->waiting_count++] = objects;
    return true;
}

/* ---- Visits ---- */

static INLINE bool report(struct rbi_tour *tour, enum rbi_stop_kind kind, uintptr_t where,
                          uintptr_t start, uintptr_t end)
{
    const char *problem = tour->stop(tour, &(struct rbi_stop){kind, where, {start, end}});
    return !problem || refuse(tour, problem);
}

/* One visit's pointer[first:count]. `where` is 0 for a block with no pointer. */
struct section {
    uintptr_t where, pointer;
    ptrdiff_t first, count;
    size_t size;
    rootball_shape *shape;
};

static INLINE bool bring(struct rbi_tour *tour, struct section section)
{
    if (section.count < 0)
        return refuse(tour, "has a negative length");
    if (!section.pointer)
        return section.count == 0 || refuse(tour, "is null, but its length is not 0");

    ptrdiff_t bias;
    ptrdiff_t bytes;
    uintptr_t end;
    if (__builtin_mul_overflow(section.first, section.size, &bias) ||
        __builtin_mul_overflow(section.count, section.size, &bytes) ||
        __builtin_add_overflow(section.pointer + (uintptr_t)bias, bytes, &end))
        return refuse(tour, "has bounds that overflow");
    uintptr_t start = end - (uintptr_t)bytes;
    rbi_prefetch_past(start);
    if (!report(tour, section.where ? RBI_STOP_BLOCK : RBI_STOP_INLINE, section.where, start, end))
        return false;

    if (!section.shape || section.shape == rootball_plain || bytes == 0)
        return true;
    struct rbi_objects objects = {start, (size_t)section.count, section.size, section.shape};
    return tour->depth < RECURSION_LIMIT ? enter(tour, objects) : postpone(tour, objects);
}

/* With the terminator; or -1 if there is none. */
static ptrdiff_t string_length(struct rbi_tour *tour, uintptr_t pointer, size_t size)
{
    static const char terminator[sizeof(uint64_t)];
    const char *text = (const char *)pointer;
    if (size == 0 || size > sizeof terminator)
        return -1;
    if (size == 1 && !tour->room)
        return (ptrdiff_t)strlen(text) + 1;
    size_t limit = (tour->room ? tour->room(tour, pointer) : PTRDIFF_MAX) / size;
    size_t length = size == 1 && limit > 0 ? strnlen(text, limit) : 0;
    while (length < limit && memcmp(text + length * size, terminator, size) != 0)
        length++;
    return length < limit ? (ptrdiff_t)length + 1 : -1;
}

static bool visit_member(struct rbi_tour *tour, struct section member)
{
    if (tour->depth >= NESTING_LIMIT)
        return refuse(tour, "is a member nested more than 200 deep");
    if (!member.shape || !readable(tour, member.where, member.size))
        return !tour->problem;
    tour->depth++;
    member.shape(&tour->walk, (const void *)member.where);
    tour->depth--;
    return !tour->problem;
}

static bool visit_kept(struct rbi_tour *tour, struct section kept)
{
    if (!kept.pointer)
        return true;
    /* A std::vector's spare capacity is not stored, so its storage ends where its elements do. */
    if (tour->vector_end && kept.where == tour->vector_end + sizeof(void *)) {
        uintptr_t end;
        memcpy(&end, (const void *)tour->vector_end, sizeof end);
        return report(tour, RBI_STOP_ALIAS, kept.where, end, end);
    }
    return report(tour, RBI_STOP_KEPT, kept.where, 0, 0);
}

static INLINE bool visit_pointer(struct rbi_tour *tour, unsigned kind, struct section section)
{
    if (section.where % sizeof(void *) != 0)
        return refuse(tour, "is a pointer that is not aligned to 8 bytes");
    if (!readable(tour, section.where, sizeof(void *)))
        return false;
    memcpy(&section.pointer, (const void *)section.where, sizeof section.pointer);

    switch (kind & ROOTBALL_KIND_MASK_) {
    case ROOTBALL_KIND_BLOCK_:
        return bring(tour, section);
    case ROOTBALL_KIND_STRING_:
        section.count = section.pointer ? string_length(tour, section.pointer, section.size) : 0;
        return section.count >= 0 ? bring(tour, section) : refuse(tour, "is not a whole string");
    case ROOTBALL_KIND_ALIAS_:
        tour->vector_end = kind & ROOTBALL_FLAG_END_ ? section.where : 0;
        return !section.pointer ||
               report(tour, RBI_STOP_ALIAS, section.where, section.pointer, section.pointer);
    case ROOTBALL_KIND_KEEP_:
        return visit_kept(tour, section);
    default:
        return refuse(tour, "has no declared length");
    }
}

static INLINE bool dispatch(struct rbi_tour *tour, const rootball_site_ *site,
                            struct section section)
{
    unsigned kind = rbi_site_kind(site);
    if (kind == ROOTBALL_KIND_MEMBER_)
        return visit_member(tour, section);

    bool inside = section.where >= tour->object.start && section.where <= tour->object.end &&
                  (section.where < tour->object.end || kind == ROOTBALL_KIND_FLEXIBLE_);
    size_t offset = inside ? section.where - tour->object.start : SIZE_MAX;
    if (kind != ROOTBALL_KIND_KEEP_ && !rbi_members_add(&tour->members, site, offset))
        return refuse(tour, rbi_tour_no_memory);

    if (kind != ROOTBALL_KIND_FLEXIBLE_)
        return visit_pointer(tour, site->kind, section);
    section.pointer = section.where;
    section.where = 0;
    return bring(tour, section);
}

static int visit(rootball_walk *walk, const rootball_site_ *site, const void *where,
                 ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct rbi_tour *tour = (struct rbi_tour *)walk;
    if (!tour->problem &&
        dispatch(tour, site,
                 (struct section){(uintptr_t)where, 0, first, count, site->size, shape}))
        return 1;
    if (!tour->site) {
        tour->site = site;
        tour->where = (uintptr_t)where;
    }
    return 0;
}

bool rbi_tour_run(struct rbi_tour *tour, const void *root, ptrdiff_t count, size_t size,
                  rootball_shape *shape)
{
    tour->walk.visit_ = visit;
    bool fine = bring(tour, (struct section){0, (uintptr_t)root, 0, count, size, shape});
    while (fine && tour->waiting_count > 0)
        fine = enter(tour, tour->waiting[--tour->waiting_count]);
    return fine;
}

void rbi_tour_free(struct rbi_tour *tour)
{
    rbi_members_free(&tour->members);
    free(tour->seen);
    free(tour->waiting);
}
