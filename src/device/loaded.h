/* Questions about the program and the libraries that it has loaded. */
#ifndef ROOTBALL_DEVICE_LOADED_H
#define ROOTBALL_DEVICE_LOADED_H

#include "base/report.h"

#include <link.h>
#include <stdbool.h>

/* A dlopen handle for the loaded library whose file name starts with one of these, earlier ones
 * first; or NULL. The list ends with NULL. */
void *rbi_loaded_library(const char *const *prefixes);

/* Whether any loaded object calls a function, defined elsewhere, that starts with one of these. */
bool rbi_program_imports(const char *const *prefixes);

/* Whether any loaded object has a section of this name. */
bool rbi_program_has_section(const char *name);

/* Where an object's section lies in memory. Reads the object's file. */
RBI_SHARED bool rbi_find_section(const struct dl_phdr_info *object, const char *name,
                                 uintptr_t *start, size_t *size);

#endif
