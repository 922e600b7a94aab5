/* The program's heap: cleared, measured, and under --acc=managed visible to the GPU. */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_HEAP_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_HEAP_H

#include "engine/engine.h"

#define RBI_EXPORT __attribute__((visibility("default")))
/* Reaching other thread-local storage may call malloc. */
#define RBI_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

/* ---- heap.c ---- */

enum rbi_heap_kind { RBI_HEAP_ORDINARY, RBI_HEAP_MANAGED };

/* Set if an observer wants to hear of blocks, which the fast paths do not report. */
extern bool rbi_heap_is_observed;

/* Set while operator new runs, whose call of malloc would hide the program's. */
extern RBI_THREAD_LOCAL const void *rbi_heap_new_caller;

/* Whether the program's malloc is ours. If not, calls must be redirected to the functions below,
 * which then work on top of the malloc that the program has. */
bool rbi_heap_is_interposed(void);

void *rbi_heap_allocate(enum rbi_heap_kind kind, size_t alignment, size_t size, const void *caller);
void *rbi_heap_allocate_array(enum rbi_heap_kind kind, size_t count, size_t size,
                              const void *caller);
int rbi_heap_allocate_into(enum rbi_heap_kind kind, void **block, size_t alignment, size_t size,
                           const void *caller);
void *rbi_heap_reallocate(enum rbi_heap_kind kind, void *block, size_t size, const void *caller);
void rbi_heap_free(void *block, const void *caller);
size_t rbi_heap_usable_size(void *block);

/* For a block that another allocator has just made, or is about to free. */
void *rbi_heap_adopt(void *block, size_t size, const void *caller);
void rbi_heap_disown(void *block, const void *caller);

/* ---- redirect.c ---- */

/* Sends the calls of all loaded objects here, where symbol interposition has not. `own` is NULL,
 * or an address in an object that is to allocate from the managed heap. */
void rbi_redirect_calls(const void *own);
void rbi_heap_want_callers(void);

/* ---- imports.c ---- */

typedef void *rbi_import_chooser(const char *name, const void *current);

/* Rebinds each function that an object imports, for which `choose` gives an address. The object is
 * the one that holds `inside`; with NULL, all but Rootball's own and those of debugging tools. */
void rbi_rebind_imports(const void *inside, rbi_import_chooser *choose);

/* The definition that the process uses, never an executable's stub for it; or NULL. */
void *rbi_first_definition(const char *name);

bool rbi_is_own_address(const void *address);

/* ---- managed.c ---- */

/* NULL if there is no GPU or it is full: the block then belongs on the ordinary heap. The pool
 * records the extent. Blocks are not cleared. */
void *rbi_managed_allocate(size_t alignment, size_t size);
void rbi_managed_release(void *block, size_t size);
void rbi_managed_prefetch(uintptr_t start, size_t size, enum rbi_direction direction, void *stream);

#pragma GCC visibility pop

#endif
