/* What the link reads of objects and programs. */
#ifndef ROOTBALL_COMPILER_DRIVER_ELF_FILE_H
#define ROOTBALL_COMPILER_DRIVER_ELF_FILE_H

#include "compiler/support.h"

/* Empty if the file lacks the section, or is no ELF file, as /dev/null is not. */
struct text read_section(const char *path, const char *wanted);

/* Appends the names of an object's global symbols. */
void read_symbols(const char *path, string_list *defined, string_list *undefined);

#endif
