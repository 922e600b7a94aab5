/* What tells one type and shape from another: the set of members that the shape visited, each with
 * its name, kind, element size and offset. It does not depend on the order or number of visits, on
 * the names of variables, or on the source file. */
#ifndef ROOTBALL_PICKLE_MEMBERS_H
#define ROOTBALL_PICKLE_MEMBERS_H

#include "base/report.h"

#include <stdbool.h>

enum { RBI_MEMBER_CACHE = 256 };

struct rbi_known_site {
    const rootball_site_ *site;
    size_t offset;
};

/* Zero is an empty set. */
struct rbi_members {
    struct rbi_member *items;
    size_t count, capacity;
    struct rbi_known_site cache[RBI_MEMBER_CACHE];
};

bool rbi_members_learn(struct rbi_members *members, const rootball_site_ *site, size_t offset);

static inline struct rbi_known_site *rbi_members_cached(struct rbi_members *members,
                                                        const rootball_site_ *site)
{
    /* Sites lie side by side, so neighbours get different slots. */
    return &members->cache[(uintptr_t)site / sizeof *site % RBI_MEMBER_CACHE];
}

/* `offset` is within the visiting object, or SIZE_MAX. Returns false for lack of memory. */
static inline bool rbi_members_add(struct rbi_members *members, const rootball_site_ *site,
                                   size_t offset)
{
    const struct rbi_known_site *known = rbi_members_cached(members, site);
    return (known->site == site && known->offset <= offset) ||
           rbi_members_learn(members, site, offset);
}

/* The set as sorted lines of text, which the caller frees; or NULL. Nothing is added after it. */
char *rbi_members_text(struct rbi_members *members);

/* Fails, quoting the first difference, unless `stored` is this set's text. */
rootball_status rbi_members_compare(struct rbi_members *members, const char *stored, size_t size);

void rbi_members_free(struct rbi_members *members);

#endif
