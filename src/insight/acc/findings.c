/* Bad pointers that a kernel is given, in words. */
#include "insight/acc/findings.h"

static bool is_device_address(const rootball_device *device, uintptr_t address)
{
    void *self;
    const struct rbi_backend *backend = rbi_device_backend(device, &self);
    return backend->is_device_address && backend->is_device_address(self, address);
}

static const char *fault_of(rootball_device *device, const struct rbi_edge *edge,
                            enum rbi_pointer_state state)
{
    if (state == RBI_POINTER_RELEASED)
        return "leads to data that is no longer on the device";
    if (state == RBI_POINTER_WILD)
        return "holds no device address";
    if (rbi_site_kind(edge->site) == ROOTBALL_KIND_KEEP_)
        return "is not followed, and holds a host address";
    if (!edge->size)
        return "holds a host address: the length of its data is unknown";
    return rbi_find(device, (const void *)edge->start, 1, 0, NULL) == RBI_ABSENT
               ? "holds a host address: its data was never copied"
               : "holds a host address: its data is on the device, but it was never attached";
}

void rbi_add_finding(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                     void *context)
{
    (void)on_device;
    struct rbi_findings *findings = context;
    struct rbi_finding *finding = findings->list, *end = finding + findings->count;
    if (state < RBI_POINTER_HOST)
        return;
    while (finding < end && finding->site != edge->site)
        finding++;
    if (finding == findings->list + RBI_MOST_MEMBERS)
        return;
    /* In a pool, the first of a member's "pointers" may be a number that leads nowhere. */
    if (finding == end || (edge->size && !finding->has_target)) {
        const size_t earlier = finding == end ? 0 : finding->pointers;
        findings->count += finding == end;
        *finding = (struct rbi_finding){edge->site, fault_of(findings->device, edge, state),
                                        earlier, "", edge->size != 0};
        rbi_edge_path(edge, finding->path);
    }
    finding->pointers++;
}

enum rbi_step rbi_judge_as_sent(struct rbi_edge *edge, void *context)
{
    struct rbi_findings *findings = context;
    unsigned kind = rbi_site_kind(edge->site);
    if (!edge->parent || edge->problem || kind == ROOTBALL_KIND_MEMBER_ ||
        kind == ROOTBALL_KIND_FLEXIBLE_ || (kind == ROOTBALL_KIND_KEEP_ && !findings->kept_too))
        return RBI_DESCEND;
    enum rbi_pointer_state state = rbi_pointer_as_sent(findings->device, edge->where);
    if (state >= RBI_POINTER_HOST && !is_device_address(findings->device, edge->pointer))
        rbi_add_finding(edge, state, 0, findings);
    return state == RBI_POINTER_NONE ? RBI_SKIP : RBI_DESCEND;
}

void rbi_say_findings(struct rbi_message *message, const struct rbi_findings *findings)
{
    for (const struct rbi_finding *each = findings->list; each < findings->list + findings->count;
         each++) {
        rbi_say(message, "\n  %s %s", each->path, each->fault);
        if (each->pointers > 1)
            rbi_say(message, " (and %zu more of that member)", each->pointers - 1);
    }
}

static bool is_host_deviceptr(rootball_device *device, const struct rbi_root *root)
{
    struct rbi_acc_object object;
    uintptr_t base = (uintptr_t)root->item.base;
    return root->item.clause == ROOTBALL_ACC_DEVICEPTR && base &&
           rbi_acc_locate(rbi_acc_scope(), base, &object) && !is_device_address(device, base);
}

void rbi_say_variables(struct rbi_message *message, const struct rbi_note *note)
{
    for (size_t i = 0; i < note->unresolved_count; i++)
        rbi_say(message, "\n  %s holds a host address: no clause put its data on the device",
                note->unresolved[i]);
    for (size_t i = 0; i < note->root_count; i++)
        if (is_host_deviceptr(note->device, &note->roots[i]))
            rbi_say(message, "\n  %s is in a deviceptr clause, but holds a host address",
                    note->roots[i].item.text);
}

bool rbi_find_structure(rootball_device *device, const struct rbi_root *root,
                        struct rbi_request *request)
{
    *request = rbi_root_request(device, root);
    return request->shape && request->count > 0 &&
           rbi_find(device, request->host, (size_t)request->count * request->size, 0, NULL) !=
               RBI_ABSENT;
}
