/* Bytes that OpenACC's or OpenMP's own table holds are present too. They enter ours as runs on
 * foreign placements, for as long as something holds them. */
#include "base/settings.h"
#include "engine/plan/explain.h"
#include "engine/plan/plan.h"
#include "shape/visit.h"

/* Asking takes some 25 ns under the other runtime's lock, ten times what copying a small block
 * does. Past this many blocks, only the larger ones are asked for, unless the setting says all. */
enum { MANY_BLOCKS = 32768 };

enum { ASK_AUTO, ASK_ALL, ASK_NONE };

static rootball_status import(struct rbi_plan *plan, uintptr_t host, struct rbi_need segment,
                              bool *imported)
{
    rootball_device *device = plan->device;
    size_t size = (size_t)segment.last + 1 - segment.start;
    uintptr_t address = device->backend->find_foreign(device->self, (const void *)host, size);
    if (!address) {
        /* The other table only says whether all of a range is there, so its ends are tried. */
        bool ask_ends = segment.flags & RBI_NEED_ROOT || plan->fresh_count <= MANY_BLOCKS;
        if (ask_ends && size > 1 &&
            (device->backend->find_foreign(device->self, (const void *)host, 1) ||
             device->backend->find_foreign(device->self, (const void *)(host + size - 1), 1)))
            return rbi_explain_block(
                plan->request, host, ROOTBALL_ERROR_PARTIAL,
                "is partially present: OpenACC or OpenMP itself has part of it\n"
                "  fix: put all of it on the device, or none");
        return ROOTBALL_OK;
    }
    *imported = true;
    struct rbi_placement *placement = rbi_pool_adopt(device, address, size);
    if (placement && rbi_table_adopt(device, host, placement, segment.flags & RBI_NEED_JOINED))
        return ROOTBALL_OK;
    if (placement)
        rbi_pool_give(device, placement);
    return rbi_fail_host_memory();
}

/* A segment at a window's edge may be the end of a large block. */
static bool may_be_large(struct rbi_need segment)
{
    return segment.last - segment.start >= RBI_LARGE_BLOCK - 1 || (segment.flags & RBI_NEED_ROOT) ||
           segment.start == 0 || segment.last == RBI_WINDOW - 1;
}

rootball_status rbi_import_foreign(struct rbi_plan *plan, bool *imported)
{
    uint64_t setting = rbi_setting_number(RBI_SETTING_FOREIGN);
    if (!plan->device->backend->find_foreign || setting == ASK_NONE)
        return ROOTBALL_OK;
    bool asks_all = setting == ASK_ALL || plan->fresh_count <= MANY_BLOCKS ||
                    (plan->request->flags & RBI_DIRECTIVE);
    rootball_status status = ROOTBALL_OK;
    for (size_t i = 0; i < plan->parts.count && !status; i++) {
        const struct rbi_part *part = plan->parts.items[i];
        if (!part->fresh_count || !rbi_may_be_foreign(part->base, RBI_WINDOW))
            continue;
        status = rbi_bind(plan->device);
        size_t step =
            asks_all || part->has_large || part->has_root ? 1 : RBI_MAX(part->segment_count, 2) - 1;
        for (size_t k = 0; k < part->segment_count && !status; k += step) {
            struct rbi_need segment = part->segments[k];
            if ((segment.flags & RBI_NEED_FRESH) && (asks_all || may_be_large(segment)))
                status = import(plan, part->base + segment.start, segment, imported);
        }
    }
    return status;
}
