/* The program's heap: measured, free of old addresses, and under --acc=managed visible to the GPU.
 */
#ifndef ROOTBALL_RUNTIME_ALLOCATIONS_HEAP_H
#define ROOTBALL_RUNTIME_ALLOCATIONS_HEAP_H

#include "engine/engine.h"

#include <pthread.h>
#include <sys/types.h>

#define RBI_CALLER __builtin_return_address(0)
#define RBI_EXPORT __attribute__((visibility("default")))
/* Reaching other thread-local storage may call malloc. */
#define RBI_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#pragma GCC visibility push(hidden)

/* ---- heap.c, realloc.c and next_malloc.c ---- */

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
void *rbi_heap_reallocate(enum rbi_heap_kind kind, void *block, size_t size, const void *caller);
void rbi_heap_free(void *block, const void *caller);
size_t rbi_heap_usable_size(void *block);

/* What to ask another allocator for, so that there is a gap before its next block. */
size_t rbi_heap_padded(size_t size);

/* For a block that another allocator has just made, or is about to free. */
void *rbi_heap_adopt(void *block, size_t size, const void *caller);
void rbi_heap_disown(void *block, const void *caller);

/* Whether Valgrind or AddressSanitizer would object to a read between two objects. */
bool rbi_heap_is_checked(void);

/* ---- aligned.c: posix_memalign, aligned_alloc and pvalloc ---- */

int rbi_heap_allocate_into(enum rbi_heap_kind kind, void **block, size_t alignment, size_t size,
                           const void *caller);
void *rbi_heap_allocate_aligned(enum rbi_heap_kind kind, size_t alignment, size_t size,
                                const void *caller);
void *rbi_heap_allocate_pages(enum rbi_heap_kind kind, size_t size, const void *caller);

/* ---- kernel_blocks.c ---- */

extern _Atomic bool rbi_has_kernel_blocks;

/* False if memory is exhausted. */
bool rbi_note_kernel_block(uintptr_t start, bool is_live);
bool rbi_is_kernel_block(uintptr_t start);

/* ---- high_heap.c ---- */

/* Before the first block, and before any second thread. */
void rbi_raise_heap(void);

/* ---- residue.c ---- */

/* A guess, from a block's first bytes. */
bool rbi_may_hold_addresses(const void *block, size_t size);

/* For bytes that go back to the allocator, which leaves addresses of its own at their ends.
 * `room` is the size with the spare bytes after it, which may hold anything. */
void rbi_leave_residue(uintptr_t start, size_t size, size_t room, bool of_addresses);

/* For bytes that come from it. */
void rbi_clear_residue(void *bytes, size_t size);

/* Clears all, but leaves alone what is zero already, so that untouched pages take no memory. */
void rbi_clear_used_pages(char *bytes, size_t size);

/* ---- mappings.c, stacks.c ---- */

/* What the program's calls of mmap, munmap, mremap, mprotect and pthread_create are bound to. */
void *rbi_tracked_mmap(void *wanted, size_t size, int protection, int flags, int file,
                       off_t offset);
int rbi_tracked_munmap(void *start, size_t size);
void *rbi_tracked_mremap(void *start, size_t old_size, size_t size, int flags, void *wanted);
int rbi_tracked_mprotect(void *start, size_t size, int protection);
int rbi_tracked_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                               void *(*routine)(void *), void *argument);

enum rbi_mapping_kind { RBI_MAPPING_MEMORY, RBI_MAPPING_FILE, RBI_MAPPING_STACK };

struct rbi_mapping {
    struct rbi_extent extent;
    enum rbi_mapping_kind kind;
    bool read_only; /* where it was asked about */
};

/* For readable and writable memory that the program did not map itself. */
void rbi_add_mapping(struct rbi_extent extent, enum rbi_mapping_kind kind);
void rbi_remove_mapping(struct rbi_extent extent);

/* The readable part of the mapping that holds `pointer`, or else ends at it. */
bool rbi_find_mapping(uintptr_t pointer, struct rbi_mapping *mapping);

/* Makes the calling thread's stack and thread-local variables known, until it ends. */
void rbi_add_own_stack(void);

/* Narrows a stack to a part that has all its live frames. False if `pointer` lies below that. */
bool rbi_narrow_stack(uintptr_t pointer, struct rbi_extent *stack);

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
