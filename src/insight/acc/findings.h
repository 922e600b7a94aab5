/* Bad pointers that a kernel is given: found before its launch, or after its fault. */
#ifndef ROOTBALL_INSIGHT_ACC_FINDINGS_H
#define ROOTBALL_INSIGHT_ACC_FINDINGS_H

#include "insight/acc/roots.h"
#include "insight/insight.h"

enum { RBI_MOST_ROOTS = 8, RBI_MOST_MEMBERS = 12 };

/* A launch and its variables. */
struct rbi_note {
    rootball_device *device;
    struct rbi_origin origin;
    int queue;
    size_t root_count, unresolved_count;
    struct rbi_root roots[RBI_MOST_ROOTS];
    const char *unresolved[RBI_MOST_ROOTS];
};

/* Bad pointers, one for each member. */
struct rbi_findings {
    rootball_device *device;
    bool kept_too;
    size_t count;
    struct rbi_finding {
        const rootball_site_ *site;
        const char *fault;
        size_t pointers;
        char path[RBI_PATH_MAX];
        bool has_target; /* the pointer at that path leads to known data */
    } list[RBI_MOST_MEMBERS];
};

/* The structure that a root stands for, if it is on the device. */
bool rbi_find_structure(rootball_device *device, const struct rbi_root *root,
                        struct rbi_request *request);

/* For rbi_audit, which reads the device, and for rbi_trace, which need not. `context` is the
 * findings. */
void rbi_add_finding(struct rbi_edge *edge, enum rbi_pointer_state state, uintptr_t on_device,
                     void *context);
enum rbi_step rbi_judge_as_sent(struct rbi_edge *edge, void *context);

void rbi_say_findings(struct rbi_message *message, const struct rbi_findings *findings);
void rbi_say_variables(struct rbi_message *message, const struct rbi_note *note);

#endif
