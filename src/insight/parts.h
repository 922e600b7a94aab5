/* The parts that observe.c drives. Those with no lock of their own are called with its lock. */
#ifndef ROOTBALL_INSIGHT_PARTS_H
#define ROOTBALL_INSIGHT_PARTS_H

#include "insight/insight.h"
#include "insight/text.h"

/* One verb, or one kernel. */
struct rbi_deed {
    rootball_device *device;
    struct rbi_origin origin;
    const char *action; /* a literal */
    uint64_t occasion;  /* the same for all deeds of one run of a directive */
    uint64_t began, ended, blocks, bytes;
    const void *root;
    uint64_t digest; /* of what was sent, or 0 */
};

/* times.c */
void rbi_times_add(const struct rbi_deed *deed);
void rbi_times_close(void);
void rbi_times_log(void);

/* timeline.c: the trace. */
struct rbi_span {
    const char *name, *action, *place, *device;
    long thread;
    uint64_t began, ended, blocks, bytes;
};
void rbi_timeline_open(const char *path);
void rbi_timeline_add(const struct rbi_span *span);
void rbi_timeline_close(void);

/* present.c. `when` follows the device's name. */
void rbi_log_table(rootball_device *device, const char *when);

/* picture.c: adds a structure's nodes and edges, named after `number`, to the body of a graph. */
rootball_status rbi_draw_structure(rootball_device *device, const struct rbi_request *request,
                                   size_t number, rbi_text *body);
void rbi_write_picture(FILE *file, const rbi_text *bodies, size_t count);

#endif
