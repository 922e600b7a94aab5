/* Lines of the program's code. Except where it says otherwise, this is slow, and for one report at
 * a time. */
#ifndef ROOTBALL_CHECK_PLACES_H
#define ROOTBALL_CHECK_PLACES_H

#include "check/access.h"
#include "shape/trace.h"

#pragma GCC visibility push(hidden)

struct rbi_place {
    char text[RBI_PATH_MAX]; /* "solve.c:45" */
    bool is_own;             /* a line that is not in a system header */
    bool in_system_code;     /* though it may have been inlined at such a line */
    bool in_main;
    /* Of callers: whether the access is in a header or an operator, and the outermost line. */
    bool is_library;
    struct rbi_origin last;
};

struct rbi_place rbi_place_of(const void *return_address);
struct rbi_place rbi_place_of_origin(const struct rbi_origin *origin);

/* As rbi_place_of for a frame of the calling thread, or else its nearest caller that is the
 * program's own code. */
struct rbi_place rbi_own_place(const void *return_address);

/* Quick: the innermost return address of this thread outside Rootball and libgomp. */
const void *rbi_program_caller(void);

/* ---- sources.c ---- */

/* The text of the access's line, for the caller to free; NULL if it cannot be read. */
char *rbi_source_of(const void *return_address);

/* The same for a directive's line. `near` is code of the same build. */
char *rbi_source_at(const struct rbi_origin *origin, const void *near);

/* ---- callers.c ---- */

/* "called from main.cpp:9", for an access in a header or an operator; otherwise "". Callers that
 * were not inlined are known only if the access is a frame of the calling thread. */
struct rbi_place rbi_callers_of(const void *return_address);

/* "array.h:4, called from main.cpp:9", as far as inlining tells. */
struct rbi_place rbi_place_with_callers(const void *return_address);

/* Quick. The site is for the second function alone. */
rbi_call_site rbi_call_site_of_allocation(const void *caller);
struct rbi_place rbi_place_of_allocation(rbi_call_site site);

#pragma GCC visibility pop

#endif
