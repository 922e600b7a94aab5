/* What the executors share. */
#include "runtime/launch/run.h"

#include "base/settings.h"
#include "runtime/allocations/extents.h"
#include "runtime/hooks.h"

void rbi_place_staged(const struct rbi_run *run, uintptr_t copies, uintptr_t results)
{
    for (size_t i = 0; i < run->staged_count; i++) {
        const struct rbi_staged *staged = &run->staged[i];
        staged->pointers->to = (void *)((staged->is_result ? results : copies) + staged->offset);
    }
}

/* An argument knows its host address even if it points outside its data, as p does for p[5:10]. */
static uintptr_t host_address(const struct rbi_run *run, uintptr_t address)
{
    if (!run->accelerator || rbi_is_managed(address))
        return address;
    for (size_t i = 0; i < run->launch->argument_count; i++) {
        const struct rbi_argument *argument = &run->arguments[i];
        if (argument->host && argument->host != (const void *)address &&
            argument->size == sizeof address && *(const uintptr_t *)argument->bytes == address)
            return (uintptr_t)argument->host;
    }
    return rbi_find_host(run->accelerator->device, address);
}

/* A pointer to the end of one object may as well be one before the next, so it tells nothing. */
bool rbi_find_host_allocation(const struct rbi_run *run, uintptr_t address, uintptr_t *start)
{
    const uintptr_t host = host_address(run, address);
    struct rbi_acc_object object;
    *start = host && rbi_acc_locate(rbi_acc_scope(), host, &object) &&
                     host - object.extent.start < object.extent.size
                 ? object.extent.start
                 : 0;
    return host;
}

void rbi_plan(struct rbi_run *run, struct rbi_geometry_request request,
              struct rbi_geometry *geometry)
{
    request.launch = run->launch;
    request.arguments = run->arguments;
    request.context = run;
    rbi_plan_geometry(&request, geometry);
    if (run->accelerator && (rbi_setting_number(RBI_SETTING_NOTIFY) & 1))
        rbi_log(ROOTBALL_SEVERITY_NOTE, "%s:%d: launch on %s: %u thread blocks of %u threads",
                run->origin->file, run->origin->line,
                rootball_device_name(run->accelerator->device), geometry->blocks,
                geometry->threads);
    if (geometry->obstacle && !atomic_exchange(&run->loaded->has_warned, true))
        rbi_log(ROOTBALL_SEVERITY_WARNING,
                "%s:%d: a loop of this construct runs on one thread, because %s\n"
                "  fix: give it arrays that do not overlap; or, if no iteration uses what another "
                "writes, mark it `loop independent`",
                run->origin->file, run->origin->line, geometry->obstacle);
}
