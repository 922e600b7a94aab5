/* What the engine needs to know about the process that it is a guest in. */
#ifndef ROOTBALL_BASE_HOST_H
#define ROOTBALL_BASE_HOST_H

#include "base/address.h"

/* Whether a sanitizer or Valgrind is there to object if the gaps between blocks are read. */
bool rbi_host_is_checked(void);

bool rbi_host_is_valgrind(void);

/* Tells Valgrind that these bytes are defined: padding is hashed and compared like the rest. */
void rbi_host_define(const void *bytes, size_t size);

/* Between true and false, ThreadSanitizer does not take this thread's reads for races. */
void rbi_host_excuse_reads(bool begins);

/* Whether all these addresses are mapped. A system call. */
bool rbi_host_is_mapped(uintptr_t start, size_t size);

#endif
