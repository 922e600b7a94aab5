/* Present data lies in pieces on the device. Where a kernel may step from one piece to the next
 * with one pointer, the bytes between them are carried too, which makes them one range. */
#include "runtime/allocations/inference.h"
#include "runtime/allocations/statics.h"
#include "runtime/clauses.h"

#include <string.h>

/* ---- End pointers ---- */

struct end_search {
    const struct rootball_acc_directive *directive;
    bool has_begin;
};

static bool match_begin(const struct rbi_entry *entry, void *context)
{
    struct end_search *search = context;
    for (size_t i = 0; i < search->directive->item_count; i++)
        search->has_begin |= (uintptr_t)search->directive->items[i].base - entry->start <
                                 entry->end - entry->start &&
                             search->directive->items[i].size == entry->request.size;
    return false;
}

/* A pointer to the start of one present array may be the end of the one before: if the kernel
 * compares it and has a pointer into that, or counts back from it and that is another variable. */
static bool may_end_array_before(const struct rbi_acc_job *job,
                                 const struct rootball_acc_item *item)
{
    const char *last = (const char *)item->base - 1;
    struct end_search search = {job->directive, false};
    struct rbi_extent before;
    if (item->flags & ROOTBALL_ACC_COMPARED)
        rbi_list_entries(job->device, last, 1, match_begin, &search);
    return search.has_begin || ((item->flags & ROOTBALL_ACC_BACKWARD) &&
                                rbi_acc_find_variable(job->thread, (uintptr_t)last, &before) &&
                                before.start + before.size == (uintptr_t)item->base &&
                                rbi_find(job->device, last, 1, 0, NULL) >= RBI_CARRIED);
}

/* Carrying them makes these bytes one range on the device, with the sections that they touch. */
static rootball_status join(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                            uintptr_t first, uintptr_t last)
{
    struct rootball_acc_item bytes = *item;
    struct rbi_acc_job now = rbi_acc_off_queue(job);
    bytes.shape = NULL;
    now.item_flags = RBI_COPY | RBI_UNNAMED;
    now.copies_back = true;
    return rbi_acc_try_enter(&now, &(struct rbi_acc_block){.item = &bytes,
                                                           .host = first,
                                                           .count = (ptrdiff_t)(last - first + 1),
                                                           .size = 1});
}

/* Where there is no room to join the two, the pointer means the second, as in OpenACC. */
void rbi_acc_join_at_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const uintptr_t pointer = (uintptr_t)item->base;
    if (!(item->flags & ROOTBALL_ACC_SHALLOW) && may_end_array_before(job, item) &&
        rbi_can_join_at(job->device, item->base))
        join(job, item, pointer - 1, pointer);
}

/* ---- Two sections of one array ---- */

static void join_if_apart(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                          uintptr_t one, uintptr_t other)
{
    uintptr_t addresses[2];
    if (one == other || rbi_acc_find(job->device, one, 1, 0, &addresses[0]) != RBI_NAMED ||
        rbi_acc_find(job->device, other, 1, 0, &addresses[1]) != RBI_NAMED ||
        addresses[0] - one == addresses[1] - other ||
        !join(job, item, RBI_MIN(one, other), RBI_MAX(one, other)))
        return;
    const struct rbi_origin origin = rbi_acc_origin(job, item);
    rbi_acc_stop(
        rbi_fail(
            ROOTBALL_ERROR_PARTIAL,
            "two sections of %s lie apart on the device, and cannot be joined for this construct\n"
            "  fix: enter one section that covers both, or name here the one that it uses",
            item->text),
        &origin);
}

void rbi_acc_join_sections(struct rbi_acc_job *job, const struct rootball_acc_item *item)
{
    const struct rbi_acc_thread *thread = job->thread;
    if (item->flags & (ROOTBALL_ACC_SHALLOW | ROOTBALL_ACC_ARROW))
        return;
    if (item->clause == ROOTBALL_ACC_IMPLICIT) {
        uintptr_t first = 0;
        for (size_t i = 0; i < thread->regions.items[thread->regions.count - 1].first_binding;
             i++) {
            const struct rbi_acc_binding binding = thread->bindings.items[i];
            if (binding.base != (uintptr_t)item->base || !binding.shift)
                continue;
            first = first ? first : binding.start;
            join_if_apart(job, item, first, binding.start);
        }
        return;
    }
    for (const struct rootball_acc_item *other = job->directive->items; item->rank && other < item;
         other++)
        if (other->base == item->base && other->rank && other->clause != ROOTBALL_ACC_IMPLICIT &&
            strcmp(other->text, item->text) == 0)
            join_if_apart(job, item, rbi_acc_first_block(job, other).host,
                          rbi_acc_first_block(job, item).host);
}
