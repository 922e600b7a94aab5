/* Questions about the program and the libraries that it has loaded. */
#ifndef ROOTBALL_BASE_LOADED_H
#define ROOTBALL_BASE_LOADED_H

#include "base/vector.h"

#include <link.h>

/* Calls `each` for the program and then for each library, until it returns true, and says whether
 * it did. The loader's lock is held meanwhile. */
RBI_SHARED bool rbi_each_object(bool (*each)(const struct dl_phdr_info *object, void *context),
                                void *context);

/* A number that changes whenever a library is loaded or unloaded. Never 0. */
RBI_SHARED uint64_t rbi_loaded_version(void);

/* Readable memory of a loaded object. */
struct rbi_segment {
    struct rbi_extent extent;
    bool read_only;
    const struct dl_phdr_info *object; /* valid only during rbi_each_segment */
};

/* As rbi_each_object. The part of an object that turns read-only after loading comes before the
 * writable segment around it. */
RBI_SHARED bool rbi_each_segment(bool (*each)(const struct rbi_segment *segment, void *context),
                                 void *context);

/* The segment around an address; its size is 0 if there is none. */
RBI_SHARED struct rbi_segment rbi_segment_at(uintptr_t address);

/* All read-only segments, where string literals live, for fast look-ups. Starts zeroed. */
struct rbi_read_only {
    RBI_VECTOR(struct rbi_extent) parts; /* in address order */
    uint64_t version;
};

/* False if memory is exhausted. */
bool rbi_read_only_refresh(struct rbi_read_only *map);
bool rbi_read_only_overlaps(const struct rbi_read_only *map, uintptr_t start, size_t size);

/* A dlopen handle for the loaded library whose file name starts with one of these, earlier ones
 * first; or NULL. The list ends with NULL. */
RBI_SHARED void *rbi_loaded_library(const char *const *prefixes);

/* Whether any loaded object calls a function, defined elsewhere, that starts with one of these.
 * That says more about a program than its libraries do: any with OpenMP threads has libgomp. */
RBI_SHARED bool rbi_program_imports(const char *const *prefixes);

/* Whether any loaded object has a section of this name. */
bool rbi_program_has_section(const char *name);

/* Where an object's section lies in memory. Reads the object's file. */
RBI_SHARED bool rbi_find_section(const struct dl_phdr_info *object, const char *name,
                                 uintptr_t *start, size_t *size);

#endif
