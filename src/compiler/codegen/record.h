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

/* The device's text has this on each number whose word may be translated; see numbers.c. */
#define NUMBER_ANNOTATION "rootball_number"

#endif
