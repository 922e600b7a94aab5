/* The checker's parts.
 *
 *   access.c, atomics.c, libc.c   what the program's loads and stores call
 *   judge.c                       the closer look at one access
 *   twins.h                       how stores and transfers change the shadow, and what is stale
 *   undone.h                      copies that overwrite newer data
 *   verbs.c                       what the engine tells
 *   bounds.c, lifetime.c          clauses against allocations
 *   queues.c, promises.c, sends.c missing waits
 *   races.h                       iterations and kernels that are not independent
 *   report.c, story.h, names.h    counting and wording */
#ifndef ROOTBALL_CHECK_CHECK_H
#define ROOTBALL_CHECK_CHECK_H

#include "check/shadow.h"
#include "device/sim_queues.h"
#include "insight/acc/roots.h"
#include "insight/insight.h"

#pragma GCC visibility push(hidden)

#define RBI_CALLER __builtin_return_address(0)
#define RBI_EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* The newer values that one copy is about to overwrite. */
struct rbi_risks {
    struct rbi_risk *list;
    bool has_news; /* it also moves values that the other side lacks */
};

enum { RBI_ORDERED_QUEUES = 64 };

/* A kernel, or a copy on a queue. */
struct rbi_job {
    struct rbi_job *previous, *next; /* while it is queued */
    struct rbi_work work;
    uint32_t clock;
    rootball_device *device;
    struct rbi_origin origin;
    bool overtakes;   /* earlier work is still queued */
    bool overtaken;   /* later work has read the device already */
    bool has_strayed; /* out of a block: what lies further on may once have been another */
    struct rbi_risks risks;
    struct rbi_send *send;
    uint32_t after[RBI_ORDERED_QUEUES]; /* of a kernel; see ordering.c */
    size_t root_count;
    struct rbi_root roots[];
};

struct rbi_check_thread {
    uint64_t expected; /* in each byte, the state that needs no closer look */
    struct rbi_job *kernel;
    bool seeks_races;  /* in that kernel */
    unsigned own_work; /* the checker itself is running */
    unsigned verbs;    /* the engine is, and calls the program's shapes */
    bool failed;       /* its latest verb did */
    bool queued_fetch; /* that verb has just left a copy to the host on a queue */
    const struct rbi_request *request;
    const struct rbi_acc_launch *launch;
};

RBI_SHARED extern _Thread_local struct rbi_check_thread rbi_checked;

/* ---- Accesses ---- */

enum rbi_access_flag {
    RBI_LOAD = 0,
    RBI_STORE = 1,
    RBI_BULK = 2,  /* by memcpy or its kin, which mean every byte */
    RBI_ATOMIC = 4 /* its order among queues does not matter */
};

enum {
    RBI_LOAD_MASK = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_GONE | RBI_PENDING,
    RBI_STORE_MASK = RBI_LIVE | RBI_STALE | RBI_UNSET | RBI_GONE | RBI_SYNCED
};

struct rbi_access {
    const void *caller;
    uintptr_t address;
    size_t size;
    unsigned flags;
    const uint8_t *values; /* at `address` */
};

/* Checks an access of any size, before it happens. */
RBI_SHARED void rbi_check_range(const void *caller, const volatile void *start, size_t size,
                                unsigned flags);
RBI_SHARED void rbi_judge(const void *caller, uintptr_t address, size_t size, unsigned flags);

/* While seeks_races is set, for every access. */
RBI_SHARED void rbi_look_for_race(const void *caller, uintptr_t address, size_t size,
                                  unsigned flags);

/* The same, but quicker, for a load of at most a word of live data. */
RBI_SHARED void rbi_look_for_race_of_load(const void *caller, uintptr_t address, size_t size);

/* ---- queues.c ---- */

uint32_t rbi_queue_clock(void);

/* Whether the host wrote here after the running kernel was queued. */
bool rbi_is_written_later(uintptr_t host);

/* A transfer that is no job read these device bytes. */
bool rbi_has_queued_work(void);
void rbi_note_fetch(uintptr_t address, size_t size, const struct rbi_origin *origin);

void rbi_note_kernel_access(const struct rbi_access *access);
void rbi_note_early_read(const struct rbi_access *access);

/* Retires the bytes once the work that is queued now has run. */
void rbi_retire_later(const struct rbi_bytes *bytes, uint32_t record, struct rbi_origin left);

/* A kernel that was queued before the running one, and has not run. */
bool rbi_find_overtaken(struct rbi_origin *origin, int *queue);

/* As the program ends: finds what work that nobody waited for would have shown. */
void rbi_settle_queues(void);

/* mpi.c: the text of a reader that is a send. */
extern const char rbi_mpi_reader[];

/* ---- promises.c ---- */

enum { RBI_PROMISED = 1 << 30 }; /* in a host byte's `taken` */

/* Before the bytes count as received. */
void rbi_promise(const struct rbi_bytes *bytes, const struct rbi_request *request);
void rbi_keep_promises(rootball_device *device, int queue, int waiter);

/* For a load of pending bytes. Returns false if a queue really is still to write them. */
bool rbi_check_promised(const struct rbi_access *access);

/* ---- sends.c ---- */

/* From when a copy of host data to its twin is queued, until it runs or is dropped. */
void rbi_watch_send(struct rbi_job *job);
void rbi_note_store_to_sends(const struct rbi_access *access);
void rbi_end_send(struct rbi_job *job, bool runs);

/* ---- verbs.c, bounds.c and lifetime.c ---- */

/* A recent clause that would have copied this host byte, but only counted. RBI_VERB_UPDATE_SELF
 * asks for a deep update that did not fetch a kernel's store. */
bool rbi_find_idle_copy(uintptr_t host, enum rbi_verb verb, struct rbi_origin *origin);

/* The recent host_data or acc_deviceptr that gave the nearest address at or before this one. */
bool rbi_find_translation(uintptr_t address, struct rbi_origin *origin);

void rbi_bounds_before_verb(const struct rbi_request *request, enum rbi_verb verb,
                            struct rbi_extent bytes);
void rbi_bounds_placed(const struct rbi_bytes *bytes);
void rbi_bounds_after_verb(const struct rbi_request *request);

void rbi_lifetime_allocated(const void *block, size_t size, const void *caller);
void rbi_lifetime_freeing(const void *block, size_t size, const void *caller);
void rbi_lifetime_leaving_scope(const struct rbi_acc_object *local);
void rbi_lifetime_before_verb(rootball_device *device, const struct rbi_request *request,
                              enum rbi_verb verb, struct rbi_extent bytes);
void rbi_lifetime_at_end(void);

/* ---- report.c and story.c ---- */

enum rbi_fault_kind {
    RBI_FAULT_HOST_MEMORY,
    RBI_FAULT_DEVICE_MEMORY,
    RBI_FAULT_OUTSIDE,
    RBI_FAULT_RELEASED,
    RBI_FAULT_UNSET_ON_DEVICE,
    RBI_FAULT_UNSET_ON_HOST,
    RBI_FAULT_STALE_ON_DEVICE,
    RBI_FAULT_STALE_ON_HOST,
    RBI_FAULT_UNDONE,
    RBI_FAULT_EARLY_READ,  /* the host read what a queue was still to write */
    RBI_FAULT_OVERTAKEN,   /* a transfer or kernel did */
    RBI_FAULT_EARLY_WRITE, /* the host changed what a queue was still to send */
    RBI_FAULT_RACE,
    RBI_FAULT_QUEUE_RACE
};

struct rbi_fault {
    enum rbi_fault_kind kind;
    struct rbi_access access;  /* from the byte at fault on */
    const struct rbi_job *job; /* the queued work that came too late */
    struct rbi_origin reader;  /* what overtook it; a kernel has no text */
    const void *reader_caller;
    const struct rbi_race *race;
};

/* Reports a fault the first time, and counts it after that. */
void rbi_report(const struct rbi_fault *fault);

/* The same for a fault that `word` describes, unless it says nothing. It may use names.h. */
void rbi_report_worded(void (*word)(struct rbi_message *message, const void *context),
                       const void *context);

/* Adds a line on the size and origin of the host object at this address, if that is known. */
void rbi_say_allocation(struct rbi_message *message, uintptr_t host, const char *what);
void rbi_explain(const struct rbi_fault *fault, struct rbi_message *message);

/* Outside a report: the line of a call, whose file is kept for ever; or no file, and line -1. */
struct rbi_origin rbi_origin_of(const void *return_address);

/* Prints what is still due and the counts, once. Returns whether anything was reported. */
bool rbi_conclude_check(void);

/* For a fault that would corrupt the program or crash it. */
_Noreturn void rbi_stop_program(void);

#pragma GCC visibility pop

#endif
