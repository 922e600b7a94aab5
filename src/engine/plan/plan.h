/* A plan is what one request reaches, set against what is present. It has a part for each window.
 *
 *   walk.c     runs the shapes on several threads, and logs blocks and slots
 *   survey.c   merges a window's logs into sorted needs, and cuts those into segments, each of
 * which is either absent (fresh) or lies in one run plan.c     settles what is in the way: foreign
 * bytes, blocks that must move, runs to cut layout.c   gives the fresh segments device memory;
 * after this nothing fails to allocate commit.c   enters them in the table, under a new footprint
 *   select.c   chooses what to send or fetch
 */
#ifndef ROOTBALL_ENGINE_PLAN_PLAN_H
#define ROOTBALL_ENGINE_PLAN_PLAN_H

#include "engine/table/announce.h"
#include "engine/table/footprint.h"
#include "engine/transfer/bus.h"
#include "engine/transfer/tracking.h"

enum rbi_need_flag {
    RBI_NEED_WRITABLE = RBI_RUN_WRITABLE,
    RBI_NEED_JOINED = RBI_RUN_JOINED,
    RBI_NEED_ESSENTIAL = 4, /* sent even by a create: the skeleton, and what is inferred */
    RBI_NEED_ROOT = 8,
    RBI_NEED_FRESH = 16,         /* absent, as all are taken to be until they are compared */
    RBI_NEED_VACANT = 32,        /* has device memory, from a move, but no data */
    RBI_NEED_SLICED = 64,        /* an update sends only its own slices of it */
    RBI_NEED_ALIGNMENT_SHIFT = 8 /* log2 of the strictest alignment of a block that starts inside */
};

enum { RBI_LARGE_BLOCK = 4096 };

/* Bytes of one window that the request reaches. A segment has the same form. */
struct rbi_need {
    uint16_t start, last;
    uint16_t flags;
    uint16_t removed; /* if fresh: the bytes that were squeezed out before it */
};

/* A log's chunks are linked from the newest back. */
struct rbi_log_chunk {
    struct rbi_log_chunk *older;
    size_t size;
    size_t total; /* with all the older ones */
};

struct rbi_log {
    char *next, *end;
    struct rbi_log_chunk *newest;
};

static inline size_t rbi_log_size(const struct rbi_log *log)
{
    return log->newest ? log->newest->total - (size_t)(log->end - log->next) : 0;
}

/* A slot that needs more than its position: one with a bias, or an alias. */
struct rbi_link_note {
    struct rbi_link_note *next;
    const rootball_site_ *alias;
    ptrdiff_t bias;
    uint16_t position;
};

/* What one thread found in one window; see walk_log.h. */
struct rbi_bin {
    struct rbi_log blocks; /* of struct rbi_need */
    struct rbi_log slots;  /* of uint16_t: position plus kind */
    struct rbi_visited *visited;
    struct rbi_part *part;
    struct rbi_bin *sibling;
    struct rbi_link_note *notes;
    bool loose; /* a link here may point at nothing */
};

/* The plan for one window. */
struct rbi_part {
    uintptr_t base;
    _Atomic(struct rbi_bin *) bins;
    _Atomic(struct rbi_visited *) visited;

    /* What the survey makes of the bins */
    struct rbi_need *needs;
    uint16_t *slots; /* position plus kind, sorted */
    struct rbi_link_note *notes;
    uint32_t need_count, slot_count;
    bool loose; /* as in a bin */

    /* The needs again, cut where the table's runs begin and end. */
    struct rbi_window *window; /* NULL while nothing here is present */
    struct rbi_need *segments;
    uint32_t segment_count, fresh_count;
    bool conflicted; /* a block is partly present, or not in one piece on the device */
    bool cuts;       /* a run is partly needed */
    bool has_root, has_vacant, has_large, has_sliced;
    size_t bytes;
    uint64_t digest;                   /* of the needs */
    uint64_t youngest;                 /* the latest birth of a present segment */
    uintptr_t first_delta, last_delta; /* if identical */
    bool identical;                    /* the segments are the window's runs, all of them */

    /* The fresh segments' layout */
    struct rbi_window *unpublished; /* a new window, which is not in the table yet */
    struct rbi_placement *placement;
    uint32_t extent, alignment, first_line;
    bool dense, fresh_from_start, fresh_to_end;
    size_t offset; /* within its range of the pool */

    /* Its last block, if that goes on into the next window and starts a new range of the pool */
    struct rbi_placement *tail_placement;
    uint32_t tail, head_extent;

    /* What the commit puts in place of slots [first_slot, end_slot) */
    rbi_slot *new_slots;
    struct rbi_slot_extra *new_slot_extras;
    uint32_t first_slot, end_slot, new_slot_count;

    /* Its share of the new footprint, and of the transfer */
    struct rbi_range *claims;
    uint32_t claim_count;
    struct rbi_range whole;
    struct rbi_item item;
};

/* Objects that are logged, but whose shapes are not run. */
enum rbi_stop { RBI_STOP_NOWHERE, RBI_STOP_AT_PRESENT, RBI_STOP_AT_ONCE_NAMED };

enum rbi_plan_fault_kind {
    RBI_NO_FAULT,
    RBI_FAULT_MEMORY,
    RBI_FAULT_VISIT, /* a bad pointer or length */
    RBI_FAULT_STRAY, /* a slot outside every block */
    RBI_FAULT_ALIAS  /* an alias to nothing */
};

/* What a commit is followed by sending. */
enum rbi_sending {
    RBI_SEND_ESSENTIAL, /* of the fresh bytes */
    RBI_SEND_FRESH,     /* and the links that changed */
    RBI_SEND_LINKS,     /* all of them, and the fresh bytes */
    RBI_SEND_ALL
};

enum rbi_purpose {
    RBI_TO_FETCH,
    RBI_TO_ENTER,
    RBI_TO_RELINK, /* an update of pointers only */
    RBI_TO_UPDATE_PART,
    RBI_TO_UPDATE_WHOLE
};

/* An inferred pointer into an allocation that is present already, for something else. */
struct rbi_overlap {
    uintptr_t anchor; /* first, for rbi_sort_by_address */
    struct rbi_extent allocation;
    struct rbi_share share; /* if it has a footprint, the walk did not log the allocation */
    uint32_t step;          /* as in a known pointer; its slice is no longer */
    bool stale;             /* the program may take it for absent, and have changed it */
    bool only_slice;        /* of it is stale */
    bool sliced;            /* as in a need */
    bool from_start;        /* its slice begins with the allocation */
    bool to_end;            /* and ends with it */
    bool starts_pool;
};

typedef RBI_VECTOR(struct rbi_overlap) rbi_overlaps;

/* Objects of one shape, at equal distances. */
struct rbi_object_row {
    uintptr_t start;
    rootball_shape *shape;
    uint32_t stride, count;
};

/* One thread's memory, for as long as the plan lasts. */
struct rbi_scratch {
    _Alignas(64) struct rbi_arena arena;
    RBI_VECTOR(struct rbi_need) needs, other_needs;
    rbi_ranges ranges;
    RBI_VECTOR(struct rbi_known_pointer) pointers;
    rbi_overlaps overlaps;
    RBI_VECTOR(uintptr_t) swapped;          /* as in an entry */
    RBI_VECTOR(struct rbi_object_row) rows; /* for a replay */
    struct rbi_window_list published;
    RBI_VECTOR(struct rbi_part *) parts; /* that its walk was the first to reach */
    _Alignas(64) atomic_size_t next_part;
};

struct rbi_plan {
    rootball_device *device;
    const struct rbi_request *request;
    enum rbi_purpose purpose;
    enum rbi_stop stop;
    enum rbi_sending sending;
    const struct rbi_footprint *updated; /* the root's, for RBI_TO_UPDATE_WHOLE */
    uint8_t root_doubts;                 /* see walk.h */

    struct rbi_entry *entry; /* to put on the root's runs, or NULL */
    bool holds;              /* the commit makes a footprint */
    bool replaces_slots;     /* in runs that no other entry has, slots that it did not find go */
    unsigned own_holders;    /* how many holders such a run has before the commit: 0 or 1 */

    RBI_VECTOR(struct rbi_part *) parts; /* in address order */
    size_t visits;
    unsigned threads, walk_threads;
    _Atomic enum rbi_plan_fault_kind fault;
    uintptr_t fault_at;

    bool conflicted, cuts, has_notes; /* in any part */
    bool leaves_unheld;               /* it put runs in the table that only a commit would hold */
    bool half_made;                   /* it has windows and placements that are not in the table */
    size_t bytes, fresh_count;
    uint64_t digest, youngest, birth;
    struct rbi_footprint *footprint;

    /* What inference found beside blocks and slots */
    rbi_overlaps overlaps;
    uint64_t pointer_digest;
    _Atomic uint64_t by_hand;     /* members that were left to the program */
    _Atomic uint64_t unattached;  /* and those that it has followed in the program's place */
    _Atomic uint64_t attached;    /* and those that the program has attached somewhere */
    _Atomic uint64_t low_members; /* a bit for each, with the large global that it leads into */
    atomic_bool widens;           /* an allocation takes in named bytes, which may move for it */
    atomic_bool widens_section;   /* that is far smaller than it */

    atomic_bool wants_replay; /* see replay.h */

    bool with_root; /* it is fetched too */
    atomic_bool has_changed_link, has_joined;
    struct rbi_scratch *scratch; /* by worker */
};

/* Walks, surveys, and checks the result; changes nothing. End with rbi_plan_discard either way. */
rootball_status rbi_plan_make(struct rbi_plan *plan);

/* Makes every segment either absent or exactly one run, and with `move`, every block able to lie in
 * one segment. What this does to the table means nothing to the program. */
rootball_status rbi_plan_settle(struct rbi_plan *plan, bool move);

/* Allocates, then enters everything in the table. The new footprint is left in plan->footprint. */
rootball_status rbi_plan_commit(struct rbi_plan *plan);

rootball_status rbi_plan_send(struct rbi_plan *plan);
rootball_status rbi_plan_fetch(struct rbi_plan *plan, const struct rbi_transfer *transfer,
                               bool with_root);

/* Whether a link that the plan found differs from what the device was last given. */
bool rbi_plan_has_changed_link(struct rbi_plan *plan);

/* Before the commit: where the present links lie that the host has changed. */
typedef RBI_VECTOR(uintptr_t) rbi_addresses;
bool rbi_list_changed_links(const struct rbi_plan *plan, rbi_addresses *changed);

/* The host address of what a link led to, if the host has changed it; else 0. */
uintptr_t rbi_old_target(rootball_device *device, uintptr_t where);

/* Before the commit of an update that releases nothing. What its changed links led to stays on the
 * device, but the program may take it for absent. False if memory is exhausted. */
bool rbi_doubt_old_targets(struct rbi_plan *plan);

void rbi_plan_discard(struct rbi_plan *plan);

/* Frees the lists that are kept from one walk to the next. */
void rbi_walk_trim(rootball_device *device);

/* ---- Between the steps ---- */

typedef void rbi_part_step(struct rbi_plan *plan, struct rbi_part *part,
                           struct rbi_scratch *scratch);

/* Runs a step for every part, on the plan's threads, and turns a fault into an error. */
rootball_status rbi_plan_each(struct rbi_plan *plan, rbi_part_step *step);
void rbi_plan_fault(struct rbi_plan *plan, enum rbi_plan_fault_kind kind, uintptr_t at);

/* Appends one member of each of the walk's scratches to a vector. False if memory is exhausted. */
#define RBI_JOIN_LISTS(plan, vector, member)                                                       \
    (((plan)->walk_threads == 1 && !(plan)->scratch->member.count) ||                              \
     rbi_join_lists(plan, &(vector), offsetof(struct rbi_scratch, member), RBI_ITEM_SIZE(vector)))
bool rbi_join_lists(const struct rbi_plan *plan, void *vector, size_t member, size_t item_size);

static inline bool rbi_wants_replay(const struct rbi_plan *plan)
{
    return atomic_load_explicit(&plan->wants_replay, memory_order_relaxed);
}

/* For a step that goes by more than the shapes' visits and the table's runs and slots. */
static inline void rbi_forgo_replay(struct rbi_plan *plan)
{
    if (rbi_wants_replay(plan))
        plan->wants_replay = false;
}

/* The needed stretch that holds a host address, or NULL. */
struct rbi_need *rbi_plan_need(const struct rbi_plan *plan, uintptr_t host);

void rbi_walk(struct rbi_plan *plan);
void rbi_walk_forget(struct rbi_plan *plan);
struct rbi_part *rbi_walk_part(const struct rbi_plan *plan, uintptr_t host);
rbi_part_step rbi_survey, rbi_compare, rbi_resolve_aliases, rbi_lay_out;
bool rbi_record_inference(struct rbi_plan *plan);
rootball_status rbi_place(struct rbi_plan *plan);
rootball_status rbi_import_foreign(struct rbi_plan *plan, bool *imported);
rootball_status rbi_move_conflicts(struct rbi_plan *plan);

/* Whether the host's pointer at `where` leads to bytes that inference has brought. */
static inline bool rbi_leads_to_tracked(const struct rbi_table *table, uintptr_t where)
{
    const uintptr_t pointer = rbi_load64((const void *)where);
    const struct rbi_window *window = rbi_table_window(table, pointer);
    struct rbi_at at;
    return window && window->tracked && rbi_table_run(table, pointer, &at) &&
           rbi_run_is_tracked(at.window, at.index);
}

/* The slot of a member that is left to the program. A `void *` may collect device addresses. */
static inline unsigned rbi_kind_if_left(const rootball_site_ *site)
{
    return site->kind & ROOTBALL_FLAG_VOID_ ? RBI_SLOT_KEPT : RBI_SLOT_LEFT;
}

static inline void rbi_note_left_member(struct rbi_table *table, uint64_t member,
                                        rootball_shape *shape)
{
    if (shape && shape != rootball_plain &&
        !(atomic_load_explicit(&table->to_objects, memory_order_relaxed) & member))
        table->to_objects |= member;
}

/* For the first pass over the parts after other threads have had them. */
static inline struct rbi_part *rbi_plan_part(const struct rbi_plan *plan, size_t i)
{
    enum { AHEAD = 6 };
    for (size_t at = 0; i + AHEAD < plan->parts.count && at < sizeof(struct rbi_part) + RBI_LINE;
         at += RBI_LINE)
        __builtin_prefetch((const char *)plan->parts.items[i + AHEAD] + at, 1);
    return plan->parts.items[i];
}

/* From the origin of a fresh segment's placement to its first line. */
static inline unsigned rbi_segment_offset(const struct rbi_part *part, struct rbi_need segment)
{
    return (segment.start & ~(RBI_LINE - 1U)) - part->first_line - segment.removed;
}

/* Advances `run` to the one that a present segment is. */
static inline size_t rbi_run_of(const struct rbi_window *window, size_t run,
                                struct rbi_need segment)
{
    if (run < window->run_count && window->runs[run].start == segment.start)
        return run;
    if (run + 1 < window->run_count && window->runs[run + 1].start == segment.start)
        return run + 1;
    return rbi_first_run(window, segment.start);
}

#endif
