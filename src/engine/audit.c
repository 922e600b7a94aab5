/* Reads a structure's pointers back from the device and judges them. One trace lists them, one
 * transfer reads them all, and a second trace, which meets them in the same order, reports. */
#include "engine/audit.h"
#include "base/text.h"
#include "engine/plan/explain.h"
#include "engine/table/invariants.h"
#include "engine/verb.h"
#include "shape/visit.h"

/* As many as fit a message. */
enum { LISTED_POINTERS = 32, LIST_MAX = 3584 };

struct pointer {
    uintptr_t where, on_host, on_device;
    enum rbi_pointer_state state;
};

struct audit {
    RBI_VECTOR(struct pointer) pointers;
    size_t next;
    bool out_of_memory;
    void (*each)(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                 void *context);
    void *context;
};

static bool has_pointer(const struct rbi_edge *edge)
{
    return edge->parent && rbi_site_has_slot(edge->site) && !edge->problem;
}

static bool is_used(const struct rbi_edge *edge)
{
    unsigned kind = rbi_site_kind(edge->site);
    if (rbi_points_to_shared(edge->where, edge->first, edge->site->size))
        return false;
    if (kind == ROOTBALL_KIND_ALIAS_)
        return !(edge->site->kind & ROOTBALL_FLAG_END_);
    return edge->size || kind == ROOTBALL_KIND_INFERRED_ ||
           (!edge->pointer && kind != ROOTBALL_KIND_KEEP_);
}

static enum rbi_step list(struct rbi_edge *edge, void *context)
{
    struct audit *audit = context;
    if (!has_pointer(edge))
        return RBI_DESCEND;
    struct pointer pointer = {edge->where, edge->pointer, 0,
                              is_used(edge) ? RBI_POINTER_GOOD : RBI_POINTER_UNUSED};
    audit->out_of_memory = !RBI_PUSH(audit->pointers, pointer);
    return audit->out_of_memory ? RBI_STOP : RBI_DESCEND;
}

static enum rbi_pointer_state judge(rootball_device *device, const struct pointer *pointer)
{
    const struct rbi_window *window = rbi_table_window(&device->table, pointer->where);
    size_t slot = rbi_first_slot(window, (uint16_t)pointer->where);
    uintptr_t value = pointer->on_device, biased = value;
    if (slot < window->slot_count &&
        rbi_slot_position(window->slots[slot]) == (uint16_t)pointer->where)
        biased += (uintptr_t)rbi_slot_extra(window, slot).bias;
    struct rbi_at at;
    if (!value)
        return RBI_POINTER_UNUSED;
    if (rbi_table_reverse(device, biased, &at) || rbi_table_reverse(device, value, &at))
        return RBI_POINTER_GOOD;
    if (rbi_pool_contains(&device->pool, biased))
        return RBI_POINTER_RELEASED;
    if (device->backend->is_device_address &&
        device->backend->is_device_address(device->self, biased))
        return RBI_POINTER_GOOD;
    return value == pointer->on_host || rbi_table_run(&device->table, value, &at)
               ? RBI_POINTER_HOST
               : RBI_POINTER_WILD;
}

static rootball_status read_pointers(rootball_device *device, struct audit *audit)
{
    RBI_VECTOR(struct rbi_piece) pieces = {0};
    if (!RBI_RESERVE(pieces, audit->pointers.count))
        return rbi_fail_host_memory();
    for (size_t i = 0; i < audit->pointers.count; i++) {
        struct pointer *pointer = &audit->pointers.items[i];
        struct rbi_found found =
            rbi_table_find(&device->table, pointer->where, pointer->where + sizeof(void *));
        if (found.presence < RBI_CARRIED)
            pointer->state = RBI_POINTER_NONE;
        else
            pieces.items[pieces.count++] = (struct rbi_piece){
                (uintptr_t)&pointer->on_device, pointer->where + found.delta, sizeof(void *)};
    }
    rootball_status status = rbi_copy_pieces(device, RBI_TO_HOST, pieces.items, pieces.count);
    for (size_t i = 0; i < audit->pointers.count && !status; i++)
        if (audit->pointers.items[i].state == RBI_POINTER_GOOD)
            audit->pointers.items[i].state = judge(device, &audit->pointers.items[i]);
    RBI_RELEASE(pieces);
    return status;
}

static enum rbi_step report(struct rbi_edge *edge, void *context)
{
    struct audit *audit = context;
    struct pointer pointer = {0};
    if (has_pointer(edge) && audit->next < audit->pointers.count)
        pointer = audit->pointers.items[audit->next++];
    audit->each(edge, pointer.state, pointer.on_device, audit->context);
    return RBI_DESCEND;
}

rootball_status rbi_audit(rootball_device *device, const struct rbi_request *request,
                          unsigned flags,
                          void (*each)(struct rbi_edge *edge, enum rbi_pointer_state state,
                                       uintptr_t on_device, void *context),
                          void *context)
{
    struct audit audit = {.each = each, .context = context};
    rootball_status status = rbi_trace(request, flags, list, &audit);
    if (!status && audit.out_of_memory)
        status = rbi_fail_host_memory();
    if (!status && !(request->flags & RBI_KERNELS_ANNOUNCED))
        status = rbi_wait_for_program(device, request);
    if (!status) {
        rbi_lock(device, NULL);
        status = rbi_unlock(device, read_pointers(device, &audit));
    }
    if (!status)
        status = rbi_trace(request, flags, report, &audit);
    RBI_RELEASE(audit.pointers);
    return status;
}

struct findings {
    size_t count, listed;
    bool invalid;
    struct rbi_message list;
};

static void note_if_bad(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                        void *context)
{
    static const char *const faults[] = {[RBI_POINTER_HOST] = "a host address",
                                         [RBI_POINTER_RELEASED] =
                                             "the address of data that has left the device",
                                         [RBI_POINTER_WILD] = "no device address"};
    struct findings *findings = context;
    findings->invalid = findings->invalid || edge->problem;
    if (state < RBI_POINTER_HOST || findings->count++ >= LISTED_POINTERS ||
        findings->list.length + RBI_PATH_MAX + 128 > LIST_MAX)
        return;
    char path[RBI_PATH_MAX];
    rbi_edge_path(edge, path);
    rbi_say(&findings->list, "\n  %s holds %s (%p)", path, faults[state], (void *)on_device);
    findings->listed++;
}

rootball_status rbi_verify(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_block root;
    const char *problem =
        rbi_measure((uintptr_t)request->host, 0, request->count, request->size, &root);
    if (problem || !root.size)
        return problem ? rbi_explain_root(request, ROOTBALL_ERROR_ARGUMENT, problem) : ROOTBALL_OK;
    rbi_lock(device, NULL);
    enum rbi_presence presence =
        rbi_table_find(&device->table, root.start, root.start + root.size).presence;
    rootball_status status =
        rbi_unlock(device, presence < RBI_CARRIED ? rbi_explain_presence(device, request, presence)
                                                  : ROOTBALL_OK);

    struct findings findings = {0};
    if (status || (status = rbi_audit(device, request, 0, note_if_bad, &findings)))
        return status;
    if (findings.invalid)
        return rbi_explain_visit(request);
    if (findings.count > findings.listed)
        rbi_say(&findings.list, "\n  and %zu more", findings.count - findings.listed);
    if (!findings.count)
        return ROOTBALL_OK;
    return rbi_fail(ROOTBALL_ERROR_POINTERS,
                    "%s has %zu bad pointer%s on %s%s\n"
                    "  fix: enter or update it with a shape that visits %s, and keep host pointers "
                    "out of kernels",
                    request->origin.text ? request->origin.text : "the structure", findings.count,
                    findings.count > 1 ? "s" : "", device->name, findings.list.text,
                    findings.count > 1 ? "them" : "it");
}

static enum rbi_pointer_state judge_record(const struct rbi_table *table, uintptr_t where)
{
    struct rbi_at at, target;
    if (!rbi_table_run(table, where, &at))
        return RBI_POINTER_NONE;
    const struct rbi_window *window = at.window;
    uintptr_t pointer = rbi_load64((const void *)where);
    size_t slot = rbi_first_slot(window, (uint16_t)where);
    if (!pointer)
        return RBI_POINTER_UNUSED;
    if (slot == window->slot_count || rbi_slot_position(window->slots[slot]) != (uint16_t)where ||
        rbi_slot_holds(window->slots[slot], pointer))
        return RBI_POINTER_HOST;
    uintptr_t data = pointer + (uintptr_t)rbi_slot_extra(window, slot).bias;
    return rbi_table_target(table, data, &target) ? RBI_POINTER_GOOD : RBI_POINTER_RELEASED;
}

enum rbi_pointer_state rbi_pointer_as_sent(rootball_device *device, uintptr_t where)
{
    rbi_lock(device, NULL);
    enum rbi_pointer_state state = judge_record(&device->table, where);
    rbi_unlock(device, ROOTBALL_ERROR_DEVICE); /* any failure keeps it from using the device */
    return state;
}

const char *rbi_check_table(rootball_device *device)
{
    rbi_lock(device, NULL);
    const char *broken = rbi_broken_invariant(device);
    rbi_unlock(device, ROOTBALL_OK);
    return broken;
}
