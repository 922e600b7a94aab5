/* Turns items into requests. The rows of a[0:n][0:m] are served one by one, and no shape of the
 * program's describes them, so here they get one. */
#include "insight/acc/roots.h"

/* The table that this thread is tracing. */
static _Thread_local struct {
    struct rbi_root root;
    rootball_site_ sites[RBI_ROOT_RANKS];
} table;

static rootball_shape *shape_at(size_t level);

static void visit_row(rootball_walk *walk, const void *slot, size_t level)
{
    const struct rootball_acc_range *range = &table.root.ranges[level];
    walk->visit_(walk, &table.sites[level], slot, range->first,
                 *(void *const *)slot ? range->count : 0, shape_at(level + 1));
}

static void second_level(rootball_walk *walk, const void *slot)
{
    visit_row(walk, slot, 1);
}

static void third_level(rootball_walk *walk, const void *slot)
{
    visit_row(walk, slot, 2);
}

static void fourth_level(rootball_walk *walk, const void *slot)
{
    visit_row(walk, slot, 3);
}

/* The shape of what the range before this one selects. */
static rootball_shape *shape_at(size_t level)
{
    static rootball_shape *const shapes[RBI_ROOT_RANKS] = {NULL, second_level, third_level,
                                                           fourth_level};
    const struct rootball_acc_item *item = &table.root.item;
    if (level >= item->rank)
        return level && table.root.ranges[level - 1].size != item->size ? NULL : item->shape;
    return level < RBI_ROOT_RANKS && table.root.ranges[level].indirect ? shapes[level] : NULL;
}

struct rbi_root rbi_root_of(const struct rootball_acc_directive *directive,
                            const struct rootball_acc_item *item)
{
    struct rbi_root root = {.item = *item, .file = directive->file, .line = directive->line};
    for (size_t i = 0; i < item->rank && i < RBI_ROOT_RANKS; i++)
        root.ranges[i] = item->ranges[i];
    return root;
}

static bool take_extent(const struct rbi_entry *entry, void *extent)
{
    *(struct rbi_extent *)extent = (struct rbi_extent){
        (uintptr_t)entry->request.host, (size_t)entry->request.count * entry->request.size};
    return false;
}

static void widen_bare(rootball_device *device, const struct rootball_acc_item *item,
                       struct rbi_request *request)
{
    uintptr_t base = (uintptr_t)item->base;
    struct rbi_acc_object object = {.extent = {base, 0}};
    if (item->flags & ROOTBALL_ACC_ARROW)
        return;
    if (device)
        rbi_list_entries(device, item->base, 1, take_extent, &object.extent);
    if (!object.extent.size && !rbi_acc_locate(request->scope, base, &object))
        return;
    size_t before = (base - object.extent.start) / request->size;
    uintptr_t start = base - before * request->size;
    request->host = (const void *)start;
    request->first = -(ptrdiff_t)before;
    request->count =
        (ptrdiff_t)((object.extent.start + object.extent.size - start) / request->size);
}

struct rbi_request rbi_root_request(rootball_device *device, const struct rbi_root *root)
{
    const struct rootball_acc_item *item = &root->item;
    bool bare = (item->flags & ROOTBALL_ACC_BARE) || item->clause == ROOTBALL_ACC_DEVICEPTR;
    table.root = *root;
    for (size_t i = 1; i < item->rank && i < RBI_ROOT_RANKS; i++)
        table.sites[i] = (rootball_site_){"*o", root->file, root->line, ROOTBALL_KIND_BLOCK_,
                                          root->ranges[i].size};
    struct rbi_request request = {.host = item->base,
                                  .count = item->base != NULL,
                                  .size = item->size ? item->size : 1,
                                  .scalar = !item->rank && !bare,
                                  .shape = shape_at(item->rank != 0),
                                  .flags = RBI_PROPERTIES,
                                  .origin = {item->text, root->file, root->line},
                                  .scope = rbi_acc_scope()};
    if (item->clause == ROOTBALL_ACC_ATTACH || item->clause == ROOTBALL_ACC_DETACH) {
        request.count = 0;
    } else if (item->rank && item->base) {
        request.size = root->ranges->size ? root->ranges->size : 1;
        request.first = root->ranges->first;
        request.count = root->ranges->count;
        request.host = (const char *)item->base + request.first * (ptrdiff_t)request.size;
    } else if (bare && item->base) {
        widen_bare(device, item, &request);
    }
    return request;
}
