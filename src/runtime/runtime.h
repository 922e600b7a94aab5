/* How the runtime's files fit together. Every way in (a wrapped directive, an acc_ routine, a
 * directive of an object built without the wrapper) becomes a rootball_acc_directive. Its items
 * break into blocks and links, and those go to the engine:
 *
 *   routines.c plain.c -> directives.c -> overlaps.c implicit.c partial.c -> sections.c -> blocks.c
 *
 * launch.c then hands the kernel its device addresses. */
#ifndef ROOTBALL_RUNTIME_RUNTIME_H
#define ROOTBALL_RUNTIME_RUNTIME_H

#include "base/settings.h"
#include "base/vector.h"
#include "runtime/allocations/heap.h"
#include "runtime/events.h"
#include "runtime/gomp/gomp.h"

#include <stdarg.h>

#pragma GCC visibility push(hidden)

/* ---- support.c ---- */

/* Prints the latest failure and ends the program. `origin` may be NULL. */
_Noreturn void rbi_acc_stop(rootball_status status, const struct rbi_origin *origin);

static inline void rbi_acc_require(rootball_status status, const struct rbi_origin *origin)
{
    if (__builtin_expect(status != ROOTBALL_OK, 0))
        rbi_acc_stop(status, origin);
}

/* realloc that stops the program if it fails. */
void *rbi_acc_resize(void *memory, size_t count, size_t size);

/* The address of a vector's new last item, which holds until it next grows. Stops if it cannot. */
#define RBI_APPEND(vector)                                                                         \
    (RBI_RESERVE(vector, 1) ? (void)0 : rbi_acc_stop(rbi_fail_host_memory(), NULL),                \
     &(vector).items[(vector).count++])

/* ---- thread.c ---- */

struct rbi_acc_local {
    const char *guard;
    uintptr_t frame;
    struct rbi_extent extent;
    const char *name;
};

enum rbi_acc_held { RBI_ACC_DATA, RBI_ACC_STAND_IN, RBI_ACC_LINK, RBI_ACC_FETCH };

/* Something that a region must undo at its end. */
struct rbi_acc_hold {
    enum rbi_acc_held kind;
    struct rbi_request exit;
};

/* What an item's base is called on the device. */
struct rbi_acc_binding {
    uintptr_t base, start; /* `start` is the first byte of the section */
    uintptr_t slot;
    uintptr_t shift; /* from host to device addresses; 0 for bits */
};

struct rbi_acc_region {
    const void *guard;
    struct rootball_acc_directive directive;
    rootball_device *device; /* NULL on the host */
    int queue;
    size_t first_hold, first_binding;
    bool awaits_launch, ends_with_wait;
    void *owned; /* freed at the end */
};

enum { RBI_ACC_CALL_DEPTH = 8 };

struct rbi_acc_thread {
    rootball_device *device;
    unsigned epoch; /* `device` holds while this is the current epoch */
    int default_queue;
    RBI_VECTOR(struct rbi_acc_local) locals;
    uintptr_t locals_start, locals_end; /* no local lies outside */
    RBI_VECTOR(struct rbi_acc_region) regions;
    RBI_VECTOR(struct rbi_acc_hold) holds;
    RBI_VECTOR(struct rbi_acc_binding) bindings;
    struct rbi_origin calls[RBI_ACC_CALL_DEPTH]; /* from rootball_acc_at */
    size_t call_count;
    int parked_number; /* of the device that it left for the host */
    bool has_queued;   /* it may have work on a queue of `device` */
    bool left_queued;  /* or on one of a device that it has left */
    bool has_launched; /* on `device` */
    bool in_libgomp;
    const struct rbi_acc_launch *launch;
};

extern RBI_THREAD_LOCAL struct rbi_acc_thread *rbi_acc_own_thread;
struct rbi_acc_thread *rbi_acc_start_thread(void);

static inline struct rbi_acc_thread *rbi_acc_thread(void)
{
    return rbi_acc_own_thread ? rbi_acc_own_thread : rbi_acc_start_thread();
}

bool rbi_acc_find_local(const struct rbi_acc_thread *thread, uintptr_t address,
                        struct rbi_acc_object *object);

/* ---- devices.c ---- */

/* Makes every thread look at its device, and at what is registered, again. */
void rbi_acc_invalidate(void);

/* The thread's current device, ready for requests; NULL for the host. */
rootball_device *rbi_acc_device(struct rbi_acc_thread *thread);

/* Starts libgomp's current device, but not our table for it, and returns its type. */
int rbi_acc_start_libgomp(void);

/* Ends the life of all data on a device. */
void rbi_acc_empty_device(rootball_device *device);

/* Call before a launch; see devices.c. */
void rbi_acc_keep_small_memory(struct rbi_acc_thread *thread);

bool rbi_acc_is_device_address(rootball_device *device, uintptr_t address);

/* Stops the program if the library has put these bytes on the same GPU under another name. */
void rbi_acc_refuse_second_copy(rootball_device *device, const struct rbi_request *request);

/* ---- queues.c ---- */

/* libgomp's default queue has no number, and a program that saves and restores the default needs
 * one. This is seldom in use, and small enough to count on from: libgomp indexes a table by it. */
enum { RBI_ACC_FIRST_DEFAULT = 4095 };

/* libgomp's name for the queue of an async argument. */
static inline int rbi_acc_queue(const struct rbi_acc_thread *thread, int async)
{
    if (async == RBI_ACC_FIRST_DEFAULT)
        return ROOTBALL_ACC_ASYNC_NOVAL;
    return async == ROOTBALL_ACC_ASYNC_NOVAL ? thread->default_queue : async;
}

/* Makes `waiter`, a queue or RBI_NO_QUEUE for the host, wait for `queue` or RBI_ACC_ALL_QUEUES. */
void rbi_acc_wait(struct rbi_acc_thread *thread, int queue, int waiter);

/* Under plain GCC a synchronous transfer or kernel comes after the work on all queues, since it
 * uses CUDA's default stream. Programs that lack a wait depend on that, so it holds here too,
 * except under --check, which is to find them. */
void rbi_acc_drain_queues(struct rbi_acc_thread *thread);

/* The same for a wait clause as GCC passes it. */
void rbi_acc_wait_for_list(struct rbi_acc_thread *thread, int async, int count, va_list *queues);

/* ---- units.c, statics.c, symbols.c: what is known of static storage ---- */

/* Has every type's member of this name followed. Returns whether any was not yet. */
bool rbi_acc_use_members_named(const char *name, size_t length);

void rbi_acc_add_static(const struct rootball_acc_global *variable);
void rbi_acc_add_globals(const struct rootball_acc_unit *unit);
void rbi_acc_remove_globals(const struct rootball_acc_unit *unit);

/* Brings look-ups up to date with what was added, removed and loaded. */
void rbi_acc_index_statics(void);
bool rbi_acc_find_static(uintptr_t address, size_t element, struct rbi_acc_object *object);
bool rbi_acc_find_unnamed_static(uintptr_t address, struct rbi_extent *extent);
bool rbi_acc_is_read_only(uintptr_t address);

/* The variable around `address` in the symbol table of the object loaded from `path` at `base`.
 * The first call for an object reads the file, under a lock. */
struct rbi_acc_symbols;
struct rbi_acc_symbols *rbi_acc_symbols_of(const char *path, uintptr_t base);
bool rbi_acc_find_symbol(struct rbi_acc_symbols *symbols, uintptr_t address,
                         struct rbi_acc_object *object);

/* Likewise, the part of a section around `address` that has no symbol, if data may lie there. */
bool rbi_acc_find_between_symbols(struct rbi_acc_symbols *symbols, uintptr_t address,
                                  bool read_only, struct rbi_extent *extent);

/* Narrow `extent` to the side of what is known that `address` is on. */
void rbi_acc_exclude(struct rbi_extent known, uintptr_t address, struct rbi_extent *extent);
void rbi_acc_exclude_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                             struct rbi_extent *extent);

/* `objects` are sorted by rbi_acc_sort_objects. */
void rbi_acc_sort_objects(struct rbi_acc_object *objects, size_t count);
bool rbi_acc_search_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                            struct rbi_acc_object *object);

/* ---- inference.c ---- */

void rbi_acc_start_inference(void);

/* As rbi_inference.extent. */
bool rbi_acc_extent(void *scope, uintptr_t pointer, size_t element, struct rbi_extent *extent);

/* From now on libgomp's own table may hold data: the program used OpenACC before it loaded us. */
void rbi_acc_expect_foreign_data(void);
extern bool rbi_acc_foreign_data;

/* ---- declared.c ---- */

void rbi_acc_declare(const struct rootball_acc_global *global);
void rbi_acc_undeclare(const volatile void *address);
void rbi_acc_map_declared(rootball_device *device);
void rbi_acc_drop_declared(rootball_device *device);

/* Takes no lock. */
bool rbi_acc_is_declared(uintptr_t address);

/* Points the device's `link` variables at their copies. */
void rbi_acc_set_links(rootball_device *device);

/* ---- sections.c ---- */

/* Contiguous elements of an item; for a link, the pointer at `host` and its bias in `first`. */
struct rbi_acc_block {
    const struct rootball_acc_item *item;
    uintptr_t host;
    ptrdiff_t first, count;
    size_t size;
    bool is_table;
    size_t row_bias; /* of a table: from each pointer to its section */
    bool has_gaps;   /* it spans elements that the section leaves out */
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

/* Whether the entry at `host` would outlast this directive's exit. */
bool rbi_acc_exit_only_counts(const struct rbi_acc_job *job, uintptr_t host);

/* Whether this many of an exit data directive's clauses would end the entry at `host`. */
bool rbi_acc_exits_end(const struct rbi_acc_job *job, uintptr_t host, uint64_t exits);

/* Undoes the holds from `first` on. */
void rbi_acc_release_holds(struct rbi_acc_job *job, size_t first);

/* ---- tables.c ---- */

rbi_acc_visit rbi_acc_match_rows;

/* ---- implicit.c ---- */

/* Finds the device's name for a pointer whose target is present, if only as p[5:10]. */
bool rbi_acc_translate(const struct rbi_acc_thread *thread, rootball_device *device,
                       uintptr_t pointer, unsigned flags, uintptr_t *address);

/* Each enters what it must, and returns the shift from host to device addresses. */
uintptr_t rbi_acc_enter_pointer(struct rbi_acc_job *job, const struct rootball_acc_item *item);
uintptr_t rbi_acc_enter_aggregate(struct rbi_acc_job *job, const struct rootball_acc_item *item);

/* For exit data and update: the block that a bare pointer stands for; count 0 if there is none. */
struct rbi_acc_block rbi_acc_bare_block(const struct rbi_acc_job *job,
                                        const struct rootball_acc_item *item);

/* Attaches again the open regions' slots that lie in `bytes`, whose stand-in is at `host`. */
void rbi_acc_attach_members(struct rbi_acc_job *job, const struct rootball_acc_item *item,
                            struct rbi_extent bytes, uintptr_t host);

/* ---- late.c ---- */

/* For data that was expected on the device. Returns true if it is there now, as a member of a
 * structure that is. Otherwise it may record a better explanation, with `text` for its name. */
bool rbi_acc_follow_late(struct rbi_acc_thread *thread, rootball_device *device, uintptr_t host,
                         const char *text);

/* ---- partial.c ---- */

/* Gives a kernel a whole struct, some of whose members are on the device. Returns the shift. */
uintptr_t rbi_acc_enter_stand_in(struct rbi_acc_job *job, const struct rbi_acc_block *block);

/* Lays the members over the stand-ins, once their pointers are attached. */
void rbi_acc_fill_stand_ins(const struct rbi_acc_job *job, size_t first_hold);
void rbi_acc_exit_stand_in(struct rbi_acc_job *job, const struct rbi_request *exit);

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

/* ---- plain.c ---- */

struct rbi_acc_arguments {
    size_t count;
    void **hosts;
    size_t *sizes;
    unsigned short *kinds;
};

/* Opens a region for those of GCC's arguments that are not integers yet; `guard` ends it. */
void rbi_acc_begin_plain(char *guard, enum rootball_acc_construct construct, int async,
                         const struct rbi_acc_arguments *arguments);

#pragma GCC visibility pop

#endif
