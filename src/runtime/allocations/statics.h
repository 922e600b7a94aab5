/* What is known of static storage: the variables that wrapped units list (statics.c), and those of
 * the symbol tables (symbols.c). */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_STATICS_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_STATICS_H

#include "runtime/thread.h"

#pragma GCC visibility push(hidden)

void rbi_acc_add_static(const struct rootball_acc_global *variable);
void rbi_acc_add_globals(const struct rootball_acc_unit *unit);
void rbi_acc_remove_globals(const struct rootball_acc_unit *unit);

/* Brings look-ups up to date with what was added, removed and loaded. */
void rbi_acc_index_statics(void);
bool rbi_acc_find_static(uintptr_t address, size_t element, struct rbi_acc_object *object);
bool rbi_acc_find_unnamed_static(uintptr_t address, struct rbi_extent *extent);
bool rbi_acc_is_read_only(uintptr_t address);

/* The variable around `address` in the symbol table of the object loaded from `path` at `base`.
 * The first call for an object reads the file, under a lock. */
struct rbi_acc_symbols;
struct rbi_acc_symbols *rbi_acc_symbols_of(const char *path, uintptr_t base);
bool rbi_acc_find_symbol(struct rbi_acc_symbols *symbols, uintptr_t address,
                         struct rbi_acc_object *object);

/* Likewise, the part of a section around `address` that has no symbol, if data may lie there. */
bool rbi_acc_find_between_symbols(struct rbi_acc_symbols *symbols, uintptr_t address,
                                  bool read_only, struct rbi_extent *extent);

/* Narrow `extent` to the side of what is known that `address` is on. */
void rbi_acc_exclude(struct rbi_extent known, uintptr_t address, struct rbi_extent *extent);
void rbi_acc_exclude_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                             struct rbi_extent *extent);

/* `objects` are sorted by rbi_acc_sort_objects. */
void rbi_acc_sort_objects(struct rbi_acc_object *objects, size_t count);
bool rbi_acc_search_objects(const struct rbi_acc_object *objects, size_t count, uintptr_t address,
                            struct rbi_acc_object *object);

#pragma GCC visibility pop

#endif
