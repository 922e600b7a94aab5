/* The parts that observe.c drives. Those with no lock of their own are called with its lock. */
#ifndef ROOTBALL_INSIGHT_PARTS_H
#define ROOTBALL_INSIGHT_PARTS_H

#include "insight/insight.h"
#include "insight/text.h"

/* The settings, once rbi_insight_start has read them. */
extern struct rbi_wanted {
    bool any, times, spans, verify, transfers;
    const char *table, *graph;
} rbi_wanted;

/* resets.c, which has its own lock: whether a send undoes what a kernel did. The worst comes last.
 */
enum rbi_resend { RBI_RESETS_NOTHING, RBI_MAY_RESET, RBI_RESETS };
enum rbi_resend rbi_note_send(rootball_device *device, const struct rbi_request *request,
                              uint64_t digest);
void rbi_look_for_change(rootball_device *device, const struct rbi_request *request);

/* One verb, or one kernel. */
struct rbi_deed {
    rootball_device *device;
    struct rbi_origin origin;
    const char *action; /* a literal */
    uint64_t occasion;  /* the same for all deeds of one run of a directive */
    uint64_t began, ended, blocks, bytes;
    const void *root;
    uint64_t digest; /* of what was sent, or 0 */
    enum rbi_resend resend;
};

/* times.c */
void rbi_times_add(const struct rbi_deed *deed);
void rbi_times_close(void);
void rbi_times_log(void);

/* timeline.c: the trace. */
struct rbi_interval {
    const char *name, *action, *place, *device;
    long thread;
    uint64_t began, ended, blocks, bytes;
};
void rbi_timeline_open(const char *path);
void rbi_timeline_add(const struct rbi_interval *span);
void rbi_timeline_close(void);

/* table_setting.c. A line's table is due from its verb or launch until the thread's next one. */
void rbi_check_table_setting(void);
void rbi_note_line(rootball_device *device, const struct rbi_origin *origin);
void rbi_note_failure(bool failed);
void rbi_log_due_table(void);
void rbi_log_last_tables(void);

/* present.c. `when` follows the device's name. */
void rbi_log_table(rootball_device *device, const char *when);

/* picture.c: adds a structure's nodes and edges, named after `number`, to the body of a graph. */
rootball_status rbi_draw_structure(rootball_device *device, const struct rbi_request *request,
                                   size_t number, rbi_text *body);
void rbi_write_picture(FILE *file, const rbi_text *bodies, size_t count);

#endif
