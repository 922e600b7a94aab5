/* How a unit's device code gets from its compilation to the link: as a record in a section that is
 * never loaded. Linkers join such sections end to end, in archives' members and under -r too. */
#ifndef ROOTBALL_COMPILER_CODEGEN_RECORD_H
#define ROOTBALL_COMPILER_CODEGEN_RECORD_H

#include <stdint.h>

#define RECORD_SECTION ".rootball.ir"

/* Changes with anything that a record's bitcode relies on. */
#define RECORD_MAGIC "RBIR0001"

enum record_flag {
    RECORD_DEBUG = 1, /* compiled with -g */
    RECORD_SILENT = 2,
    RECORD_WARNINGS_FATAL = 4
};

/* `size` bytes of bitcode follow. */
struct record_header {
    char magic[8];
    uint64_t flags, size;
};

/* In the bitcode, this function stands where clang refused a statement. It takes clang's message.
 */
#define UNREADABLE_MARKER "rootball_unreadable"

/* For numbers.c. The device's text has the first on each number whose word may be translated, and
 * defines a variable of that name. Where only another unit's cast would make it so, the number has
 * the second, followed by its member's key. A unit with such a cast defines a variable of that
 * name; with no key, if the cast may read any member. */
#define NUMBER_ANNOTATION "rootball_number"
#define CAST_ANNOTATION "rootball_cast."

#endif
