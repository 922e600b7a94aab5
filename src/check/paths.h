/* Data in the program's own words, such as grid->cells[17].flux. Except where it says otherwise,
 * this is slow, and for one report at a time. */
#ifndef ROOTBALL_CHECK_PATHS_H
#define ROOTBALL_CHECK_PATHS_H

#include "check/access.h"
#include "insight/acc/roots.h"
#include "shape/trace.h"

#pragma GCC visibility push(hidden)

/* Quick, on any thread: these keep the newest roots that each line has named. */
void rbi_remember_item(rootball_device *device, const struct rootball_acc_directive *directive,
                       const struct rootball_acc_item *item);
void rbi_remember_request(rootball_device *device, const struct rbi_request *request);

struct rbi_query {
    uintptr_t anchor;  /* a host byte in the block that is wanted */
    uintptr_t element; /* the host address to name, in that block or near it */
    size_t size;
    const void *caller;
    bool through_host_pointer; /* prefers a pointer that the device holds as it is */
    bool is_released;          /* prefers one that still leads to where the data was */
};

struct rbi_path {
    bool found;
    char pointer[RBI_PATH_MAX], element[RBI_PATH_MAX];
    char section[RBI_PATH_MAX]; /* the block, as a clause would have it */
    struct rbi_extent block;
    ptrdiff_t first, count;
    size_t element_size;
    uintptr_t where; /* of the pointer; 0 for a root */
    unsigned kind;   /* of its site */
    bool is_row, is_pointer;
    bool is_input;     /* the block is const, or input, on this path */
    bool is_deviceptr; /* its root */
    bool has_pointers; /* the block */
    struct rbi_root root;
    char container[RBI_PATH_MAX]; /* what the pointer lies in */
};

/* Without a path, `element` and `pointer` are the best words there are. */
void rbi_find_path(const struct rbi_query *query, struct rbi_path *result);

/* Whether a device byte has this state, in a block of the same root whose path has this prefix. */
bool rbi_any_state_under(const struct rbi_path *path, const char *prefix, unsigned state);

/* Adds ", as d[3]" for device memory that has no host copy, if a pointer of the running kernel's
 * leads into the allocation at `anchor`. */
void rbi_add_device_pointer(const struct rbi_access *access, uintptr_t anchor,
                            char path[RBI_PATH_MAX]);

/* "rows", of "z[2].rows[1]". Returns the subscripts that follow it. */
const char *rbi_last_member(const char *path, char member[RBI_PATH_MAX]);

/* A member that the running kernel can reach, that the access's line spells, and that is null on
 * the device. Returns whether there is one. If the host has set it, `container` is what it lies in.
 */
bool rbi_find_null_member(const void *return_address, char path[RBI_PATH_MAX],
                          char container[RBI_PATH_MAX]);

/* Whether a kernel got to this constant through a pointer that was copied as it is. Quick after
 * the first time for each site. */
bool rbi_is_behind_host_pointer(const struct rbi_access *access);

/* ---- nearby.c ---- */

/* Whether a device byte that is not live was, and is not just beyond live ones. */
bool rbi_was_released(uintptr_t address);

enum { RBI_REACH = 1 << 16 }; /* how far from its block a stray index is taken to belong to it */

/* The nearest live byte within reach of a stray index, or 0. */
uintptr_t rbi_nearest_live(uintptr_t address);

/* A system call. */
bool rbi_is_readable(uintptr_t address);

/* ---- spelling.c ---- */

const char *rbi_find_word(const char *source, const char *word);
void rbi_spell_symbol(const char *symbol, char name[RBI_PATH_MAX]);

/* The line that a fix for an access to this path goes beside, for the caller to free; or NULL. For
 * a library's accessor that is the line which calls it: it may run on the device too. */
char *rbi_source_for_fix(const char *path, const void *return_address);

/* A path as it is written in that line. False if that has neither its root nor its last member;
 * then it stays as it is. */
bool rbi_respell(const char *path, const char *source, char spelled[RBI_PATH_MAX]);

/* ---- members.c ---- */

/* Where in the path the first member starts that is not public, and that the text `source` does not
 * name either; or NULL. `near` is code of the program, and `source` may be NULL. */
const char *rbi_private_part(const char *path, const void *near, const char *source);

/* Adds ".member" for an offset in a struct of this size, if the access's line spells one. */
void rbi_add_member(const void *return_address, size_t struct_size, size_t offset, size_t size,
                    char path[RBI_PATH_MAX]);

#pragma GCC visibility pop

#endif
