/* What the settings TIMES, NOTIFY, TRACE, TABLE, GRAPH and VERIFY show. The engine's verbs are
 * observed from here; the wrapper's runtime adds where directives begin, and kernels. */
#ifndef ROOTBALL_INSIGHT_INSIGHT_H
#define ROOTBALL_INSIGHT_INSIGHT_H

#include "base/text.h"
#include "engine/audit.h"

/* Reads the settings, once, and returns whether any is on. If none is, nothing is observed. */
RBI_SHARED bool rbi_insight_start(void);

/* The clock of rbi_outcome. */
RBI_SHARED uint64_t rbi_insight_now(void);

/* The calling thread's next wrapped verbs belong to one directive, or to the end of a region. */
RBI_SHARED void rbi_insight_directive(bool ending);

/* A kernel is about to run, or has run. `origin.text` is its kind of construct. */
RBI_SHARED void rbi_insight_launching(rootball_device *device, const struct rbi_origin *origin);
RBI_SHARED void rbi_insight_kernel(rootball_device *device, const struct rbi_origin *origin,
                                   uint64_t began, uint64_t ended);

/* Something failed: prints the table, if ROOTBALL_TABLE asks for that. */
RBI_SHARED void rbi_insight_failed(void);

/* Puts a structure in ROOTBALL_GRAPH's picture, unless this line has shown it before. */
RBI_SHARED void rbi_insight_draw(rootball_device *device, const struct rbi_request *request);

/* A path with its indices left out, in place: "z[2].rows[1]" becomes "z[].rows[]". */
RBI_SHARED void rbi_fold_path(char *path);

#endif
