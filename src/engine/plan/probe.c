/* Walking an array of objects stalls on each one's first table or child, which lies elsewhere in
 * memory. A trial run of the shape tells which members lead there, so that they can be fetched
 * ahead. Fetching every member's target would waste the memory bus on plain data. */
#include "engine/plan/walk.h"
#include "shape/visit.h"

enum { MEMBERS = 16, VISITS = 64 };

struct probe {
    rootball_walk visitor;
    uintptr_t object;
    size_t size, visits, count;
    struct {
        size_t offset;
        struct rbi_block block;
        bool hot;
    } members[MEMBERS];
};

static int visit(rootball_walk *visitor, const rootball_site_ *site, const void *where,
                 ptrdiff_t first, ptrdiff_t count, rootball_shape *shape)
{
    struct probe *probe = (struct probe *)visitor;
    unsigned kind = rbi_site_kind(site);
    uintptr_t slot = (uintptr_t)where;
    struct rbi_block block = {0, 0, 0, 0};
    if (!rbi_site_has_slot(site))
        return 1;
    if (++probe->visits > VISITS || rbi_check_slot(slot) ||
        (kind == ROOTBALL_KIND_BLOCK_ &&
         rbi_measure(rbi_load64(where), first, count, site->size, &block)))
        return 0;
    for (size_t i = 0; i < probe->count; i++)
        probe->members[i].hot |=
            slot - probe->members[i].block.start < probe->members[i].block.size;
    if (slot - probe->object + sizeof(void *) <= probe->size && slot >= probe->object &&
        probe->count < MEMBERS) {
        probe->members[probe->count].offset = slot - probe->object;
        probe->members[probe->count].block = block;
        probe->members[probe->count++].hot =
            kind == ROOTBALL_KIND_STRING_ || (shape && kind != ROOTBALL_KIND_KEEP_);
    }
    return 1;
}

void rbi_probe(struct rbi_hot_members *hot, rootball_shape *shape, uintptr_t object, size_t size)
{
    struct probe probe = {.visitor = {visit, 0}, .object = object, .size = size};
    shape(&probe.visitor, (const void *)object);
    hot->shape = shape;
    hot->count = 0;
    for (size_t i = 0; i < probe.count && hot->count < sizeof hot->offsets / sizeof *hot->offsets;
         i++)
        if (probe.members[i].hot)
            hot->offsets[hot->count++] = probe.members[i].offset;
}
