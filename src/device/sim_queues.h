/* Kernels and copies on the sim devices, and the queues in which they wait. The wrapper's runtime
 * and the libgomp plugin submit the work; the checker watches it. */
#ifndef ROOTBALL_DEVICE_SIM_QUEUES_H
#define ROOTBALL_DEVICE_SIM_QUEUES_H

#include "engine/backend.h"

enum rbi_work_kind { RBI_WORK_KERNEL, RBI_WORK_COPY };

/* A queued copy to the device reads the host's bytes when it is submitted, unless a queue is still
 * to write them. */
struct rbi_work {
    enum rbi_work_kind kind;
    int device; /* the sim device's number */
    int queue;  /* for observers: the async argument; RBI_NO_QUEUE if there is none, or from the
                   plugin */

    void (*run)(const struct rbi_work *work); /* a copy without it is a memmove */
    void *context;
    size_t context_size; /* a queue keeps a copy of so many bytes of it, aligned to 16 */

    enum rbi_direction direction; /* of a copy */
    struct rbi_piece piece;

    void *note; /* the observer's own; NULL at first */
};

struct rbi_sim_queue;

RBI_SHARED struct rbi_sim_queue *rbi_sim_queue_create(int device);

/* Drops the work that is left, but makes the calls. */
RBI_SHARED void rbi_sim_queue_destroy(struct rbi_sim_queue *queue);

/* Does the work now, or on the queue if there is one. */
RBI_SHARED void rbi_sim_submit(struct rbi_work work, struct rbi_sim_queue *queue);

/* Calls back after the work that the queue holds now; at once if `queue` is NULL. */
RBI_SHARED void rbi_sim_queue_call(struct rbi_sim_queue *queue, void (*callback)(void *),
                                   void *argument);

/* The same for all of a device's queues. From a queue's own callback, which is in order already, it
 * calls back at once. */
RBI_SHARED void rbi_sim_device_call(int device, void (*callback)(void *), void *argument);

RBI_SHARED void rbi_sim_queue_order(struct rbi_sim_queue *earlier, struct rbi_sim_queue *later);
RBI_SHARED void rbi_sim_queue_wait(struct rbi_sim_queue *queue);
RBI_SHARED bool rbi_sim_queue_test(struct rbi_sim_queue *queue);

/* As rbi_backend's queue_mark and queue_passed. `queue` may be NULL. */
RBI_SHARED void *rbi_sim_queue_mark(struct rbi_sim_queue *queue);
RBI_SHARED bool rbi_sim_mark_passed(void *mark);

/* The kernel that this thread is running, or NULL. */
RBI_SHARED const struct rbi_work *rbi_sim_kernel(void);

/* Device memory outside the engine's pool, such as acc_malloc's, which the observer hears of.
 * rbi_sim_free suits a callback; it stops the program if the memory is not allocated. */
RBI_SHARED rootball_status rbi_sim_malloc(int device, size_t size, uintptr_t *address);
RBI_SHARED void rbi_sim_free(void *memory);

/* For what cannot fail in any other way: the caller may hold libgomp's locks, or the engine's. */
RBI_SHARED _Noreturn void rbi_sim_stop(const char *format, ...) RBI_PRINTF(1);
RBI_SHARED void *rbi_sim_calloc(size_t size);

/* Any function may be NULL. The engine's lock may be held during a copy, so only the functions for
 * a kernel may call the engine, and none may call OpenACC. */
struct rbi_sim_observer {
    /* On the thread that asks for the work, before anything else. */
    void (*submitted)(struct rbi_work *work);
    /* Around the work itself, on the thread that does it. */
    void (*starting)(struct rbi_work *work);
    void (*finished)(struct rbi_work *work);

    void (*allocated)(uintptr_t address, size_t size);
    void (*released)(uintptr_t address, size_t size);
};

/* Set once, before the work that it is to see. */
RBI_SHARED void rbi_sim_observe(const struct rbi_sim_observer *observer);

#endif
