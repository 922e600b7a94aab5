/* The live unpickled structures, by root. A root can lie anywhere in its arena, and a table also
 * turns a wrong or repeated release into an error. */
#ifndef ROOTBALL_PICKLE_ARENAS_H
#define ROOTBALL_PICKLE_ARENAS_H

#include <stdbool.h>

/* rootball_free_unpickled(root) is to free `memory`. Returns false for lack of memory. */
bool rbi_arenas_add(const void *root, void *memory);

#endif
