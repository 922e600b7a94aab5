/* Failures, warnings and notes: the one way out of the library. */
#ifndef ROOTBALL_BASE_REPORT_H
#define ROOTBALL_BASE_REPORT_H

#include "rootball.h"

/* Exported for Rootball's other libraries, of the same version only. */
#define RBI_SHARED __attribute__((visibility("default")))
#define RBI_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* A call or directive, in strings that outlive it. Any of them may be NULL. */
struct rbi_origin {
    const char *text; /* the root as the user wrote it, without its section: "grid->cells" */
    const char *file;
    int line;
};

/* Notes why a step of this thread failed, and returns `status`. Logs nothing. The arguments may
 * quote rbi_cause(). Further lines start with two spaces; the last is "  fix: ...". */
RBI_SHARED rootball_status rbi_fail(rootball_status status, const char *format, ...) RBI_PRINTF(2);
RBI_SHARED const char *rbi_cause(void);

/* The last step of a public function: unless `status` is OK, puts "file:line: " before the cause,
 * logs that, and makes it rootball_last_error(). `origin` may be NULL. Returns `status`. */
RBI_SHARED rootball_status rbi_conclude(rootball_status status, const struct rbi_origin *origin);

/* Logs "rootball: warning: ...", with the MPI rank if there is one. A repeated warning is counted,
 * and the count is logged at exit. */
RBI_SHARED void rbi_log(rootball_severity severity, const char *format, ...) RBI_PRINTF(2);

/* For what only a fault in Rootball itself can make false. It is always on, so keep it out of the
 * loops over bytes and slots. */
#define RBI_ASSERT(condition)                                                                      \
    (__builtin_expect(!!(condition), 1) ? (void)0 : rbi_abort(#condition, __FILE__, __LINE__))
RBI_SHARED __attribute__((noreturn)) void rbi_abort(const char *condition, const char *file,
                                                    int line);

/* The rank that the MPI launcher gave this process, or -1. */
RBI_SHARED int rbi_rank(void);

#endif
