/* From a directive's clauses to the engine. Every way in (a wrapped directive, an acc_ routine, a
 * directive of an object built without the wrapper) becomes a rootball_acc_directive. Its items
 * break into blocks and links, and those go to the engine:
 *
 *   directives.c -> overlaps.c implicit.c joins.c kernel_pointers.c -> bare.c sections.c ->
 * blocks.c */
#ifndef ROOTBALL_RUNTIME_CLAUSES_H
#define ROOTBALL_RUNTIME_CLAUSES_H

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

static inline bool rbi_acc_is_link_clause(const struct rootball_acc_item *item)
{
    return item->clause == ROOTBALL_ACC_ATTACH || item->clause == ROOTBALL_ACC_DETACH;
}

static inline bool rbi_acc_is_bare(const struct rootball_acc_item *item)
{
    return item->flags & ROOTBALL_ACC_BARE;
}

static inline bool rbi_acc_moves_nothing(const struct rootball_acc_item *item)
{
    return rbi_acc_is_link_clause(item) || item->clause == ROOTBALL_ACC_DEVICEPTR ||
           (item->flags & ROOTBALL_ACC_AS_BITS);
}

static inline bool rbi_acc_has_pointers(const struct rootball_acc_item *item)
{
    return item->shape && item->shape != rootball_plain;
}

/* ---- sections.c ---- */

/* Contiguous elements of an item; for a link, the pointer at `host` and its bias in `first`. */
struct rbi_acc_block {
    const struct rootball_acc_item *item;
    uintptr_t host;
    ptrdiff_t first, count;
    size_t size;
    bool is_table;
    struct rbi_rows rows; /* of a table: from each pointer to its section, and the size of that */
    size_t row_size;      /* if it is several adjacent rows */
    bool has_gaps;        /* it spans elements that the section leaves out */
};

enum rbi_acc_part {
    RBI_ACC_ELEMENTS, /* the innermost blocks */
    RBI_ACC_RUNS,     /* the same without their gaps, however many blocks that takes */
    RBI_ACC_TABLES,   /* the blocks of pointers above them */
    RBI_ACC_LINKS     /* the item's slot, and the pointers in its tables */
};

/* One directive at work on a device. */
struct rbi_acc_job {
    struct rbi_acc_thread *thread;
    rootball_device *device;
    const struct rootball_acc_directive *directive;
    int queue;
    unsigned flags;      /* for every request */
    unsigned item_flags; /* and for those of the current item */
    bool copies_back;    /* the current item, at the end of its region */
    bool must_flush;
    bool ends_with_wait;
    uintptr_t address; /* of the block that was entered last, or 0 */
    void *context;     /* a visit's own */
};

typedef void rbi_acc_visit(struct rbi_acc_job *job, const struct rbi_acc_block *block);

void rbi_acc_each_part(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                       enum rbi_acc_part part, rbi_acc_visit *visit);
bool rbi_acc_has_tables(const struct rootball_acc_item *item);

/* The outermost block, which `base` points at. */
struct rbi_acc_block rbi_acc_first_block(const struct rbi_acc_job *job,
                                         const struct rootball_acc_item *item);

/* ---- blocks.c ---- */

struct rbi_origin rbi_acc_origin(const struct rbi_acc_job *job,
                                 const struct rootball_acc_item *item);

/* The request flags that tell what the program's text does. Few matter to flat data. */
unsigned rbi_acc_habits(bool has_shape);

/* The members that a kernel surely uses, if it has just one structure; none for unknown code. */
static inline uint64_t rbi_acc_sure_members(const struct rootball_acc_directive *directive)
{
    return directive->members == UINT64_MAX ? 0 : directive->members & ~directive->optional_members;
}

/* As rbi_find, but it knows managed memory and libgomp's table too. */
enum rbi_presence rbi_acc_find(rootball_device *device, uintptr_t host, size_t size, unsigned flags,
                               uintptr_t *address);

/* The bytes of `entry` that lie in `bytes`. */
struct rbi_extent rbi_acc_overlap(const struct rbi_entry *entry, struct rbi_extent bytes);

/* Whether a named entry consists of just these bytes. */
bool rbi_acc_is_own_entry(rootball_device *device, uintptr_t host, size_t size);

/* Sets job->address. In a region, records what the end must undo. */
rootball_status rbi_acc_try_enter(struct rbi_acc_job *job, const struct rbi_acc_block *block);
rbi_acc_visit rbi_acc_enter, rbi_acc_exit, rbi_acc_attach, rbi_acc_detach;

/* Updates: of the device, of the host, and of the host when the region ends. */
rbi_acc_visit rbi_acc_send, rbi_acc_fetch, rbi_acc_fetch_at_end;

/* Before a kernel: sends the pointers that the host has changed in one present object. */
rbi_acc_visit rbi_acc_refresh;

/* Whether the entry at `host` would outlast this directive's exit. */
bool rbi_acc_exit_only_counts(const struct rbi_acc_job *job, uintptr_t host);

/* Whether this many of an exit data directive's clauses would end the entry at `host`. */
bool rbi_acc_exits_end(const struct rbi_acc_job *job, uintptr_t host, uint64_t exits);

/* Undoes the holds from `first` on. */
void rbi_acc_release_holds(struct rbi_acc_job *job, size_t first);

/* ---- zero.c: the zero: modifier ---- */

/* The bytes of an item that its directive is about to allocate. */
struct rbi_acc_fresh {
    RBI_VECTOR(struct rbi_extent) runs;
};

/* Before the item enters, and after. The second releases the list. */
void rbi_acc_list_fresh(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                        struct rbi_acc_fresh *fresh);
void rbi_acc_clear_fresh(const struct rbi_acc_job *job, const struct rootball_acc_item *item,
                         struct rbi_acc_fresh *fresh);

/* ---- tables.c ---- */

rbi_acc_visit rbi_acc_match_rows;

/* Visits a bare pointer's block; or if that is a table which entered with its rows, those. */
void rbi_acc_visit_with_rows(struct rbi_acc_job *job, const struct rbi_acc_block *block,
                             rbi_acc_visit *visit);

/* ---- bare.c ---- */

/* Finds the device's name for a pointer whose target is present, if only as p[5:10]. */
bool rbi_acc_translate(const struct rbi_acc_thread *thread, rootball_device *device,
                       uintptr_t pointer, unsigned flags, uintptr_t *address);

/* The first byte of a section of `pointer` that is present, such as pointer[5:10]; or 0. */
uintptr_t rbi_acc_section_start(const struct rbi_acc_thread *thread, rootball_device *device,
                                uintptr_t pointer);

/* The same among the open regions' clauses alone, and in the table alone. */
uintptr_t rbi_acc_start_in_regions(const struct rbi_acc_thread *thread, uintptr_t pointer);
uintptr_t rbi_acc_start_in_table(rootball_device *device, uintptr_t pointer);

/* Translates `pointer` as if it lay in one piece with the `size` bytes at `start`, if those are
 * present. */
bool rbi_acc_translate_through(rootball_device *device, uintptr_t pointer, uintptr_t start,
                               size_t size, unsigned flags, uintptr_t *address);

/* The elements around the pointer that no entry names, up to the ends of its allocation. */
struct rbi_acc_block rbi_acc_absent_block(const struct rbi_acc_job *job,
                                          const struct rootball_acc_item *item);

/* Widens a block to the elements of its whole allocation. */
bool rbi_acc_find_allocation(const struct rbi_acc_job *job, struct rbi_acc_block *block);

/* Widens it to its whole array of structs, if what is named of that is a member, as after
 * copy(z[1].n): such an entry is no neighbour at which the array ends. */
bool rbi_acc_find_array_with_members(const struct rbi_acc_job *job, struct rbi_acc_block *block);

/* For exit data and update: the block that a bare pointer stands for; count 0 if there is none. */
struct rbi_acc_block rbi_acc_bare_block(const struct rbi_acc_job *job,
                                        const struct rootball_acc_item *item);

/* For an update of the device: spares the other slices of an allocation that inference has brought.
 */
void rbi_acc_keep_to_slice(const struct rbi_acc_job *job, struct rbi_acc_block *block);

/* ---- implicit.c ---- */

/* The job for a copy that the program never asked for, which must not land later, on what the host
 * does next. The construct then waits for its queue, now and at its end. */
struct rbi_acc_job rbi_acc_off_queue(struct rbi_acc_job *job);

/* Each enters what it must, and returns the shift from host to device addresses. */
uintptr_t rbi_acc_enter_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item);
uintptr_t rbi_acc_enter_aggregate(struct rbi_acc_job *job, const struct rootball_acc_item *item);

/* A clause may name a member's data that was left to the program, which counts on the struct's deep
 * copy to have brought it. Then this changes the job's transfers so that nothing is lost. */
void rbi_acc_allow_for_deep_copy(struct rbi_acc_job *job, const struct rootball_acc_item *item);

/* ---- joins.c ---- */

/* For a pointer to present data that may be the end of the array before. May move both. */
void rbi_acc_join_at_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item);

/* A kernel has one address for an array. So the sections of it that the construct names, or else
 * the regions around it, must lie as far apart as on the host. May move them. */
void rbi_acc_join_sections(struct rbi_acc_job *job, const struct rootball_acc_item *item);

/* ---- late.c ---- */

/* Once a compute construct's items have entered: follows the members that were left behind, and
 * turn out to lead to what kernels use. */
void rbi_acc_follow_unseen(const struct rbi_acc_job *job);

/* Before an update, which is to reach all present data behind its items. */
void rbi_acc_follow_for_update(const struct rbi_acc_job *job);

/* For data that was expected on the device. Returns true if it is there now, as a member of a
 * structure that is. Otherwise it may record a better explanation, with `text` for its name. */
bool rbi_acc_follow_late(struct rbi_acc_thread *thread, rootball_device *device, uintptr_t host,
                         const char *text);

/* ---- kernel_pointers.c ---- */

/* Tells the engine which members a compute construct uses. They may show that the program relies on
 * inference, which changes how its items enter. */
void rbi_acc_note_uses(const struct rbi_acc_job *job);

/* After they have entered. */
void rbi_acc_prepare_pointers(struct rbi_acc_job *job);

/* That includes this, which a directive that may fetch needs too. `frame` is as near to the
 * program's own as the caller knows. */
void rbi_acc_refresh_stack(const struct rbi_acc_job *job, const void *frame);

/* ---- overlaps.c ---- */

/* How an item stands to the others of its directive. */
struct rbi_acc_overlap {
    struct rbi_extent bytes;
    size_t outer;         /* the largest item that holds this one, which may be itself */
    bool sends, receives; /* for itself, or for an item with the same bytes */
    bool was_absent;      /* before the directive; set only if it is another's `outer` */
    bool entered;
};

/* Fills one for each item. */
void rbi_acc_find_overlaps(const struct rbi_acc_job *job, struct rbi_acc_overlap *overlaps);

/* The transfers that an item needs beyond those of the one around it, which has just entered. */
void rbi_acc_enter_inside(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                          const struct rbi_acc_overlap *outer);

/* Before exit data: the copy-outs that another clause of the directive could keep from happening.
 */
void rbi_acc_fetch_overlaps(struct rbi_acc_job *job);

/* ---- directives.c ---- */

/* rootball_acc_execute with more request flags; returns the last block's device address, or on the
 * host device the last item's base. */
uintptr_t rbi_acc_execute(const struct rootball_acc_directive *directive, unsigned flags);

/* Takes up the job of the compute construct that has just begun. False if that runs on the host. */
bool rbi_acc_resume_job(struct rbi_acc_job *job, const struct rootball_acc_directive *directive);

/* What enters later may move what has entered. If rbi_move_count has grown from `moves`, this sets
 * that construct's addresses again, and returns true. */
bool rbi_acc_follow_moves(struct rbi_acc_job *job, uint64_t moves);

/* rbi_begin_launch for that construct, whose addresses must be settled. */
void rbi_acc_begin_launch(struct rbi_acc_thread *thread, struct rbi_mark_map *marks,
                          const struct rbi_origin *origin);

/* Adds a variable to that construct's data, as a COPY or COPYIN. Returns its device address. */
uintptr_t rbi_acc_enter_unlisted(struct rbi_acc_job *job, const struct rootball_acc_item *item);

#pragma GCC visibility pop

#endif
