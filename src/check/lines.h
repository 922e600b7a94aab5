/* The debug information that places.c finds, and members.c and sources.c read too. */
#ifndef ROOTBALL_CHECK_LINES_H
#define ROOTBALL_CHECK_LINES_H

#include "check/places.h"

#include <elfutils/libdwfl.h>

#pragma GCC visibility push(hidden)

struct rbi_line {
    Dwfl_Module *module;
    Dwarf_Die *unit;
    const char *file;
    int number, column; /* the column is 0 if it is unknown */
};

/* The innermost line that is the program's own, where there is one. */
struct rbi_line rbi_find_line(const void *return_address, struct rbi_place *place);

/* Its text, for the caller to free; NULL if it cannot be read. */
char *rbi_read_line(const struct rbi_line *line);

/* One function's part in a return address: an inlined one has a frame of its own here. */
struct rbi_frame {
    const char *file, *function; /* the function is "" if it is unknown */
    int line;
    bool is_own;
};

/* Fills in those of an address, innermost first, and returns their number. */
size_t rbi_find_frames(const void *return_address, struct rbi_frame *frames, size_t room);

bool rbi_is_in_runtime(const void *address);
const char *rbi_folder_of(const struct rbi_line *line);
bool rbi_is_system_file(const char *file);
Dwarf_Word rbi_number_in(Dwarf_Die *die, unsigned name); /* 0 if there is no such attribute */

#pragma GCC visibility pop

#endif
