/* OpenACC's attach and detach, on the same slots that shapes make. */
#include "engine/linked.h"
#include "engine/plan/explain.h"
#include "shape/visit.h"

static rootball_status refuse(const struct rbi_attempt *attempt, const char *problem)
{
    return attempt->request->flags & RBI_IF_PRESENT
               ? ROOTBALL_OK
               : rbi_explain_root(attempt->request, ROOTBALL_ERROR_ABSENT, problem);
}

static uintptr_t translate_near(const struct rbi_table *table, uintptr_t pointer, ptrdiff_t bias)
{
    struct rbi_at at;
    return pointer && rbi_table_run_near(table, pointer + (uintptr_t)bias, &at)
               ? pointer + rbi_run_delta(at.window, at.index)
               : rbi_table_translate(table, pointer, bias);
}

/* The pointer's value for the device; the same as on the host if its target is absent. */
static rootball_status translate(const struct rbi_attempt *attempt, uintptr_t pointer,
                                 uintptr_t *value)
{
    uintptr_t foreign = 0, data = pointer + (uintptr_t)attempt->bias;
    *value = translate_near(&attempt->device->table, pointer, attempt->bias);
    rootball_status status = pointer && *value == pointer
                                 ? rbi_find_foreign(attempt->device, data, 1, &foreign)
                                 : ROOTBALL_OK;
    *value += foreign ? foreign - data : 0;
    return status;
}

/* To OpenACC, an attach to absent data does nothing. But a pointer that inference had set must not
 * go on leading to its old target, so the next launch is to compare it. */
static rootball_status attach_to_absent(struct rbi_attempt *attempt)
{
    struct rbi_table *table = &attempt->device->table;
    struct rbi_slot_at at;
    struct rbi_entry *entry = (attempt->request->flags & RBI_TRACKED) &&
                                      rbi_table_slot_near(table, attempt->start, &at) &&
                                      rbi_is_followed(at) &&
                                      rbi_table_link_changed(table, at.window, at.index)
                                  ? rbi_entry_around(table, attempt->start)
                                  : NULL;
    if (entry && !RBI_PUSH(entry->swapped, attempt->start))
        return rbi_fail_host_memory();
    if (entry)
        table->has_swapped = true;
    return refuse(attempt, "cannot be attached: what it points to is not present\n"
                           "  fix: put its target on the device first");
}

/* For a link that the host has changed. Its structure does not hold the new target, so that is to
 * be followed when a kernel needs it unattached. */
static bool leave_to_program(const struct rbi_attempt *attempt)
{
    struct rbi_table *table = &attempt->device->table;
    if (!(attempt->request->flags & RBI_TRACKED))
        return false;
    struct rbi_entry *entry = rbi_table_find(table, attempt->start, attempt->end).entry;
    entry = entry ? entry : rbi_entry_around(table, attempt->start);
    return entry && rbi_request_shape(&entry->request) && rbi_entry_defer(table, entry, UINT64_MAX);
}

/* No deep update starts from a table of rows, though one may lead to it. */
static rootball_status link_target(const struct rbi_attempt *attempt, struct rbi_at owner,
                                   uintptr_t target)
{
    rootball_device *device = attempt->device;
    const struct rbi_entry *entry = rbi_run_entry(owner.window, owner.index);
    if (entry && !entry->is_linked && !rbi_request_shape(&entry->request))
        return ROOTBALL_OK;
    return rbi_note_pointed_at(device, rbi_table_entry(&device->table, target))
               ? rbi_link_noted(device, attempt->request->scope)
               : rbi_fail_host_memory();
}

static rootball_status attach(struct rbi_attempt *attempt)
{
    struct rbi_at at;
    if (!rbi_table_run_near(&attempt->device->table, attempt->start, &at))
        return refuse(attempt, "cannot be attached: the pointer itself is not present\n"
                               "  fix: put the struct or table that holds it on the device first");
    const char *problem = rbi_check_slot(attempt->start);
    if (problem)
        return rbi_explain_root(attempt->request, ROOTBALL_ERROR_ARGUMENT, problem);
    uintptr_t pointer = rbi_load64(attempt->request->host), value;
    rootball_status status = translate(attempt, pointer, &value);
    if (status || (pointer && value == pointer))
        return status ? status : attach_to_absent(attempt);

    struct rbi_window *window = at.window;
    size_t slot = rbi_first_slot_near(window, (uint16_t)attempt->start);
    bool known = rbi_is_slot_at((struct rbi_slot_at){window, slot, attempt->start});
    attempt->only_counted =
        known && rbi_slot_holds(window->slots[slot], value) &&
        (rbi_slot_extra(window, slot).attachments || rbi_is_untouched(attempt->device, at));
    if (!attempt->only_counted && rbi_must_wait(attempt))
        return ROOTBALL_OK;
    if (!rbi_window_reserve(window, (struct rbi_room){.slots = !known, .slot_extras = true}))
        return rbi_fail_host_memory();
    if (!attempt->only_counted &&
        (status = rbi_write_pointer(attempt->device, at, attempt->start, value)))
        return status;
    if (!known) {
        rbi_window_move_slots(window, slot + 1, slot, window->slot_count++ - slot);
        window->slot_extras[slot].attachments = window->slots[slot] = 0;
    }
    /* Only a pointer that a shape followed stays a link after its last detach. */
    const unsigned before = rbi_slot_flags(window->slots[slot]);
    unsigned flags = RBI_SLOT_LINK | (before & RBI_SLOT_FOLLOWED ? before & RBI_SLOT_WALKED : 0);
    if ((flags & RBI_SLOT_WALKED) && !rbi_slot_holds(window->slots[slot], value) &&
        leave_to_program(attempt))
        flags = RBI_SLOT_LINK;
    window->slots[slot] = rbi_slot_make((uint16_t)attempt->start | flags, value);
    window->slot_extras[slot].bias = attempt->bias;
    attempt->device->table.has_biases |= attempt->bias != 0;
    window->slot_extras[slot].attachments++;
    return attempt->device->tracking.has_deep_updates
               ? link_target(attempt, at, pointer + (uintptr_t)attempt->bias)
               : ROOTBALL_OK;
}

static rootball_status detach(struct rbi_attempt *attempt)
{
    struct rbi_table *table = &attempt->device->table;
    struct rbi_at at;
    if (!rbi_table_run_near(table, attempt->start, &at))
        return refuse(attempt, "cannot be detached: the pointer itself is not present\n"
                               "  fix: detach it before the struct or table that holds it leaves");
    struct rbi_window *window = at.window;
    size_t slot = rbi_first_slot_near(window, (uint16_t)attempt->start);
    attempt->only_counted = true;
    if (!rbi_is_slot_at((struct rbi_slot_at){window, slot, attempt->start}) ||
        !rbi_slot_extra(window, slot).attachments)
        return ROOTBALL_OK;
    struct rbi_slot_extra *extra = &window->slot_extras[slot];
    uint64_t left = attempt->request->flags & RBI_FINALIZE ? 0 : extra->attachments - 1;
    bool walked = rbi_slot_flags(window->slots[slot]) & RBI_SLOT_WALKED;

    /* A pointer that a shape follows stays good for as long as its target is there. */
    uintptr_t pointer = left ? 0 : rbi_load64(attempt->request->host);
    uintptr_t value = walked ? translate_near(table, pointer, extra->bias) : pointer;
    if (!left && !rbi_slot_holds(window->slots[slot], value)) {
        if (rbi_must_wait(attempt))
            return ROOTBALL_OK;
        attempt->only_counted = false;
        rootball_status status = rbi_write_pointer(attempt->device, at, attempt->start, value);
        if (status)
            return status;
        rbi_slot_record(&window->slots[slot], value);
    }
    extra->attachments = left;
    /* The slot stays, since removing it would cost a move of all those after it. */
    if (left || walked)
        return ROOTBALL_OK;
    window->slots[slot] = rbi_slot_make((uint16_t)attempt->start | RBI_SLOT_LEFT, value);
    struct rbi_entry *entry = rbi_run_entry(window, at.index);
    if (!entry || !rbi_entry_defer(table, entry, entry->by_hand))
        table->defers_all = true;
    return ROOTBALL_OK;
}

rootball_status rbi_attach(rootball_device *device, const struct rbi_request *request,
                           ptrdiff_t bias)
{
    struct rbi_attempt attempt = {
        .device = device, .request = request, .verb = RBI_VERB_ATTACH, .bias = bias};
    return rbi_run_verb(&attempt, attach);
}

rootball_status rbi_detach(rootball_device *device, const struct rbi_request *request)
{
    struct rbi_attempt attempt = {.device = device, .request = request, .verb = RBI_VERB_DETACH};
    return rbi_run_verb(&attempt, detach);
}
