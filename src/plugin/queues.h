/* The plugin's work, and the queues in which it waits. */
#ifndef ROOTBALL_PLUGIN_QUEUES_H
#define ROOTBALL_PLUGIN_QUEUES_H

#include "plugin/plugin.h"

struct rbi_queue;

extern const struct rbi_plugin_observer *rbi_plugin_observer;

/* Calls one of the observer's functions, if it has that one. */
#define RBI_NOTIFY(event, ...)                                                                     \
    (rbi_plugin_observer->event ? rbi_plugin_observer->event(__VA_ARGS__) : (void)0)

/* libgomp ends the process on any failure, and the plugin's interface has no way around that. */
_Noreturn void rbi_plugin_stop(const char *format, ...) RBI_PRINTF(1);
void *rbi_plugin_calloc(size_t size);

/* Does the work now, or on the queue if there is one. */
void rbi_submit(struct rbi_work work, struct rbi_queue *queue);

struct rbi_queue *rbi_queue_create(int device);
void rbi_queue_destroy(struct rbi_queue *queue);
void rbi_queue_call(struct rbi_queue *queue, void (*callback)(void *), void *argument);
/* Calls back once the device's queues have done the work that they hold now. From a queue's own
 * callback, which is in order already, it calls back at once. */
void rbi_queues_call(int device, void (*callback)(void *), void *argument);
void rbi_queue_order(struct rbi_queue *earlier, struct rbi_queue *later);
void rbi_queue_wait(struct rbi_queue *queue);
bool rbi_queue_test(struct rbi_queue *queue);

/* libgomp says which queue an async argument means only by asking the plugin for its stream. */
void rbi_queue_asked_for(struct rbi_queue *queue);

/* For rbi_sim_queues. */
void *rbi_queue_mark(int number);
bool rbi_queue_passed(void *mark);

#endif
