/* Kernels and queued copies as the checker follows them, and the waits that they lack. */
#ifndef ROOTBALL_CHECK_QUEUES_H
#define ROOTBALL_CHECK_QUEUES_H

#include "check/overwritten.h"
#include "device/sim_queues.h"
#include "insight/acc/roots.h"

#pragma GCC visibility push(hidden)

enum { RBI_ORDERED_QUEUES = 64 };

/* A kernel, or a copy on a queue. */
struct rbi_queued_work {
    struct rbi_queued_work *previous, *next; /* while it is queued */
    struct rbi_work work;
    uint32_t clock;
    rootball_device *device; /* of a kernel, or an update of the device */
    struct rbi_origin origin;
    bool overtakes;   /* earlier work is still queued */
    bool overtaken;   /* later work has read the device already */
    bool has_strayed; /* out of a block: what lies further on may once have been another */
    struct rbi_risks risks;
    struct rbi_send *send;
    uint32_t after[RBI_ORDERED_QUEUES]; /* with `device`; see ordering.c */
    size_t root_count;
    struct rbi_root roots[];
};

/* ---- queues.c ---- */

uint32_t rbi_queue_clock(void);

/* Whether the host wrote here after the running kernel was queued. */
bool rbi_is_written_later(uintptr_t host);

/* A transfer that is on no queue read these device bytes. */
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

/* The texts of readers that are given a device address: a send of MPI, and acc_memcpy. */
extern const char rbi_mpi_reader[], rbi_memcpy_reader[];

/* ---- unwaited.c ---- */

enum { RBI_UNWAITED = 1 << 30 }; /* in a host byte's `taken` */

/* Before the bytes count as received. */
void rbi_note_unwaited(const struct rbi_bytes *bytes, const struct rbi_request *request);
void rbi_end_unwaited(rootball_device *device, int queue, int waiter);

/* For a load of pending bytes. Returns false if a queue really is still to write them. */
bool rbi_check_unwaited(const struct rbi_access *access);

/* ---- sends.c ---- */

/* From when a copy of host data to its partner is queued, until it runs or is dropped. */
void rbi_watch_send(struct rbi_queued_work *queued);
void rbi_note_store_to_sends(const struct rbi_access *access);
void rbi_end_send(struct rbi_queued_work *queued, bool runs);

#pragma GCC visibility pop

#endif
