/* The list of observers. */
#include "engine/table/announce.h"
#include "base/team.h"

enum { MAX_OBSERVERS = 4 };

static struct rbi_observer observers[MAX_OBSERVERS];
atomic_uint rbi_observer_count;

void rbi_observe(const struct rbi_observer *observer)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (rbi_observer_count < MAX_OBSERVERS) {
        observers[rbi_observer_count] = *observer;
        rbi_observer_count++;
    }
    pthread_mutex_unlock(&lock);
}

void rbi_observers_needs(bool *bytes, bool *digests)
{
    for (unsigned i = 0; i < rbi_observer_count; i++) {
        *bytes = *bytes || observers[i].bytes;
        *digests = *digests || observers[i].wants_digests;
    }
}

void rbi_observers_start(rootball_device *device, const struct rbi_request *request,
                         struct rbi_outcome *outcome)
{
    for (unsigned i = 0; i < rbi_observer_count; i++) {
        if (observers[i].starting)
            observers[i].starting(device, request, outcome->verb);
        outcome->began = rbi_now();
    }
}

void rbi_observers_finish(rootball_device *device, const struct rbi_request *request,
                          struct rbi_outcome *outcome)
{
    outcome->ended = rbi_now();
    for (unsigned i = 0; i < rbi_observer_count; i++)
        if (observers[i].finished)
            observers[i].finished(device, request, outcome);
}

void rbi_announce(rootball_device *device, struct rbi_bytes bytes)
{
    for (unsigned i = 0; device->call.watched && i < rbi_observer_count; i++)
        if (observers[i].bytes)
            observers[i].bytes(device, device->call.request, &bytes);
}

void rbi_announce_run(rootball_device *device, enum rbi_byte_event event, struct rbi_at at)
{
    if (!device->call.watched)
        return;
    uintptr_t host = rbi_at_start(at);
    rbi_announce(device, (struct rbi_bytes){event, host, host + rbi_run_delta(at.window, at.index),
                                            0, rbi_at_end(at) - host});
}
