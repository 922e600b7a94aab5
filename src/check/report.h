/* The faults that the checker finds, and how one gets to the user. */
#ifndef ROOTBALL_CHECK_REPORT_H
#define ROOTBALL_CHECK_REPORT_H

#include "base/text.h"
#include "check/access.h"

#pragma GCC visibility push(hidden)

enum rbi_fault_kind {
    RBI_FAULT_HOST_MEMORY,
    RBI_FAULT_DEVICE_MEMORY,
    RBI_FAULT_OUTSIDE,
    RBI_FAULT_RELEASED,
    RBI_FAULT_UNSET_ON_DEVICE,
    RBI_FAULT_UNSET_ON_HOST,
    RBI_FAULT_STALE_ON_DEVICE,
    RBI_FAULT_STALE_ON_HOST,
    RBI_FAULT_OVERWRITTEN,
    RBI_FAULT_EARLY_READ,  /* the host read what a queue was still to write */
    RBI_FAULT_OVERTAKEN,   /* a transfer or kernel did */
    RBI_FAULT_EARLY_WRITE, /* the host changed what a queue was still to send */
    RBI_FAULT_RACE,
    RBI_FAULT_QUEUE_RACE
};

struct rbi_fault {
    enum rbi_fault_kind kind;
    struct rbi_access access;             /* from the byte at fault on */
    const struct rbi_queued_work *queued; /* the queued work that came too late */
    struct rbi_origin reader;             /* what overtook it; a kernel has no text */
    const void *reader_caller;
    struct rbi_race *race;
};

/* Reports a fault the first time, and counts it after that. */
void rbi_report(const struct rbi_fault *fault);

/* As a kernel ends: reports the races whose fix had to wait for that. */
void rbi_report_postponed(void);

/* As rbi_report, for a fault that `word` describes, unless it says nothing. It may use paths.h and
 * places.h. */
void rbi_report_worded(void (*word)(struct rbi_message *message, const void *context),
                       const void *context);

/* Adds a line on the size and origin of the host object at this address, if that is known. */
void rbi_say_allocation(struct rbi_message *message, uintptr_t host, const char *what);

/* For a store, `as_load` gets the same words as a load would have. */
void rbi_explain(const struct rbi_fault *fault, struct rbi_message *message,
                 struct rbi_message *as_load);

/* Outside a report: the line of a call, whose file is kept for ever; or no file, and line -1. */
struct rbi_origin rbi_origin_of(const void *return_address);

/* Prints what is still due and the counts, once. Returns whether anything was reported. */
bool rbi_conclude_check(void);

/* For a fault that would corrupt the program or crash it. */
_Noreturn void rbi_stop_program(void);

#pragma GCC visibility pop

#endif
