/* The list of observers. */
#include "runtime/events.h"

#include "runtime/allocations/heap.h"

enum { MAX_OBSERVERS = 4 };

const struct rbi_acc_observer *rbi_acc_observers[MAX_OBSERVERS + 1];

void rbi_acc_observe(const struct rbi_acc_observer *observer)
{
    size_t count = 0;
    while (rbi_acc_observers[count])
        count++;
    if (count == MAX_OBSERVERS) {
        rbi_log(ROOTBALL_SEVERITY_WARNING, "more than %d observers of the OpenACC runtime",
                MAX_OBSERVERS);
        return;
    }
    rbi_acc_observers[count] = observer;
    rbi_heap_is_observed |= observer->allocated || observer->freeing;
    if (observer->allocated)
        rbi_heap_want_callers();
}
