/* The present table's verbs, under both rootball.h and the wrapper's runtime.
 *
 * All are thread-safe. A failure is recorded with rbi_fail() and not logged: the caller ends with
 * rbi_conclude(). The engine takes its memory from mmap, so a malloc hook may call in. */
#ifndef ROOTBALL_ENGINE_ENGINE_H
#define ROOTBALL_ENGINE_ENGINE_H

#include "engine/backend.h"
#include "engine/entry.h"
#include "engine/observer.h"
#include "shape/inference.h"

struct rbi_entered {
    uintptr_t address; /* of `host` on the device; 0 if absent or empty */
    bool counted;      /* a matching rbi_exit is due; not so for carried bytes under RBI_PRESENT */
    struct rbi_entry *handle; /* for the exit under RBI_UNNAMED */
};

/* The three central verbs; docs/rules.md has what they mean to a program. Common to all:
 *
 * - A failure of validation or allocation changes nothing. One of the device may leave part of a
 *   transfer done.
 * - A flat transfer on a queue stays asynchronous. Any other first waits for the queue, or for the
 *   default stream, without the lock, and has finished on return unless it may be deferred.
 * - `request` need not outlive the call, but its strings and its shape must outlive the entry. */

/* Makes the root present and named.
 *
 * If one entry names all of it, that entry is counted and nothing moves. Otherwise a new entry
 * names it, and holds all that its shape reaches. Absent bytes are sent under RBI_COPY; without it,
 * only objects and inferred blocks are. RBI_PRESENT and RBI_IF_PRESENT only look. Bytes that an
 * entry names in part are ROOTBALL_ERROR_PARTIAL. After a failure nothing of the request is on the
 * device.
 */
RBI_SHARED rootball_status rbi_enter(rootball_device *device, const struct rbi_request *request,
                                     struct rbi_entered *entered);

/* Counts down the entry that names the root. With its last count, and under RBI_COPY, the root and
 * what the entry holds come back, as recorded: the host's pointers are not followed again. Then all
 * that nothing else holds is released. If the copy fails, the entry stays and may be tried again.
 */
RBI_SHARED rootball_status rbi_exit(rootball_device *device, const struct rbi_request *request);

/* Copies a present root, and what its shape reaches, and changes no count.
 *
 * To the device, it follows the host's pointers as they are now, and brings what is new. If the
 * root is a whole entry, what it no longer reaches is released. After a failure half way, the entry
 * refuses to come back until a whole update succeeds. To the host, pointers that the device changed
 * become host pointers. */
RBI_SHARED rootball_status rbi_update(rootball_device *device, const struct rbi_request *request,
                                      enum rbi_direction direction);

/* OpenACC's attach and detach on the one pointer that the request names. The data lies `bias` bytes
 * from where it points, as in p[lo:n]. Detach after the target's rbi_exit. Both take
 * RBI_IF_PRESENT, RBI_MORE, RBI_QUEUED and RBI_KERNELS_ANNOUNCED; detach takes RBI_FINALIZE. */
RBI_SHARED rootball_status rbi_attach(rootball_device *device, const struct rbi_request *request,
                                      ptrdiff_t bias);
RBI_SHARED rootball_status rbi_detach(rootball_device *device, const struct rbi_request *request);

/* acc_map_data and acc_unmap_data: names bytes whose device memory is the program's. */
RBI_SHARED rootball_status rbi_map(rootball_device *device, const struct rbi_request *request,
                                   uintptr_t address);
RBI_SHARED rootball_status rbi_unmap(rootball_device *device, const struct rbi_request *request);

/* Before an update of the device by a bare pointer: if inference has brought these bytes around it,
 * narrows them to its slice. The rest are then sent where the device has stored nothing. `bare` has
 * the pointer, its own address or NULL, and its origin. Fails where the slice may be too long. */
RBI_SHARED rootball_status rbi_narrow_to_slice(rootball_device *device,
                                               const struct rbi_request *bare,
                                               struct rbi_extent *bytes);

/* Completes the transfers that RBI_MORE or RBI_KERNELS_ANNOUNCED left waiting. */
RBI_SHARED rootball_status rbi_flush(rootball_device *device);

/* ---- Kernels ---- */

/* Between these, which nest, other threads' verbs wait. So what look-ups find stays true, and if a
 * launch begins before the end, it stays so until that kernel has finished. */
RBI_SHARED void rbi_begin_exclusive(rootball_device *device);
RBI_SHARED void rbi_end_exclusive(rootball_device *device);

/* For a thread that is about to end the program, whose exit handlers may wait for other threads. */
RBI_SHARED void rbi_abandon_exclusive(void);

/* Around the launch of a kernel that marks its stores by `map`, or with NULL, of one that does not.
 * Other threads' transfers may wait for the end, which says whether the kernel has finished or is
 * only queued. */
RBI_SHARED rootball_status rbi_begin_launch(rootball_device *device, struct rbi_mark_map *map);
RBI_SHARED void rbi_end_launch(rootball_device *device, bool finished);

/* Call before any other kernel, which may store wherever pointers lead. Flushes, and is cheap with
 * nothing waiting. */
RBI_SHARED rootball_status rbi_before_kernel(rootball_device *device);

/* The same for code that only uses addresses that were handed out, and what lies behind those. */
RBI_SHARED rootball_status rbi_before_access(rootball_device *device);

/* Optional, once for each of those two whose work is known to have finished. While none is
 * unfinished, small copies to the host are served from larger reads. */
RBI_SHARED void rbi_after_kernel(rootball_device *device);

/* The members that a kernel is seen to use in the structure at `host`. */
struct rbi_sure_use {
    const void *host;
    uint64_t members;
};

struct rbi_kernel_needs {
    uint64_t members; /* that it may use */
    const struct rbi_sure_use *uses;
    size_t use_count;
    bool has_followed; /* set if any of them led to a walk */
};

/* Before a kernel: follows its members that were left to the program, and that it has not attached.
 * If that does not fit on the device, the program must be staging them by hand. */
RBI_SHARED rootball_status rbi_follow_for_kernel(rootball_device *device,
                                                 struct rbi_kernel_needs *needs, void *scope);

/* The same where something else expects their data. */
static inline rootball_status rbi_follow_deferred(rootball_device *device, uint64_t members,
                                                  void *scope)
{
    return rbi_follow_for_kernel(device, &(struct rbi_kernel_needs){.members = members}, scope);
}

/* After that: has the kernel mark its stores in the named data that deep updates go through. */
RBI_SHARED rootball_status rbi_link_before_kernel(rootball_device *device, void *scope);

/* Whether such a member has this value, among the first pointers of the newest structures. */
RBI_SHARED bool rbi_is_deferred_target(rootball_device *device, const void *pointer);

/* Whether the program is known to rely on inference, and so to be no standard one. */
RBI_SHARED bool rbi_relies_on_inference(const rootball_device *device);

/* Whether it is, or data has come that it would rely on if a kernel used that. */
RBI_SHARED bool rbi_may_rely_on_inference(const rootball_device *device);

/* For a kernel that is to use these members, and perhaps some variable with pointers. */
RBI_SHARED void rbi_note_kernel_uses(rootball_device *device, uint64_t members, bool has_structure);

/* Before a kernel that uses this present object: sends the followed pointers that the host has
 * changed in it, or behind it, and what they now lead to. Its entry's shape will do if it has none.
 */
RBI_SHARED rootball_status rbi_refresh_links(rootball_device *device,
                                             const struct rbi_request *object);

/* Before a kernel or a fetch, for pointers that lead into this stack but into no variable that is
 * known: takes what the host has written there for later. All below `frame` is dead. */
RBI_SHARED rootball_status rbi_refresh_stack(rootball_device *device, struct rbi_extent stack,
                                             uintptr_t frame, void *scope);

/* A stretch of the table's clock, which stands for the data that entered in it. */
struct rbi_period {
    uint64_t after, last;
};

RBI_SHARED uint64_t rbi_clock(rootball_device *device);

/* After a kernel has finished, and before that data leaves: brings back the pointers to it that the
 * kernel stored anywhere, and has their structures hold it. It reads all pointers on the device. */
RBI_SHARED rootball_status rbi_take_stored_pointers(rootball_device *device,
                                                    struct rbi_period period, void *scope);

/* The same for what the structure at `host` carries, before an exit that may be its last. */
RBI_SHARED rootball_status rbi_take_pointers_into(rootball_device *device, const void *host,
                                                  void *scope);

/* Before an exit that others follow: if it is the entry's last, pointers into what that carries can
 * still be translated until the next kernel. */
RBI_SHARED rootball_status rbi_note_departure(rootball_device *device, const void *host);

/* Grows whenever present bytes get other device addresses. */
RBI_SHARED uint64_t rbi_move_count(const rootball_device *device);

/* ---- The program's memory ---- */

/* For realloc: these bytes are about to be copied, so what kernels have stored in those that are
 * tracked comes back. Returns whether any device may hold some of them. */
RBI_SHARED bool rbi_before_move(const void *host, size_t size);

/* For mprotect: reads now what the next launch would read of the host's memory. */
RBI_SHARED void rbi_before_hiding(const void *host, size_t size);

/* These bytes were freed: every device drops those that are only carried.
 * Never waits for a device's lock, and costs a few loads if nothing near them is present. */
RBI_SHARED void rbi_forget(const void *host, size_t size);

/* The same for a local that has left its scope. */
RBI_SHARED void rbi_forget_variable(struct rbi_extent bytes);

/* Copies between host memory and device addresses, on the fast path, without the table. */
RBI_SHARED rootball_status rbi_copy(rootball_device *device, enum rbi_direction direction,
                                    struct rbi_piece piece);

/* Whether the table's lock can be had within a moment. A sim kernel that a reset waits for runs
 * with that lock held, so what runs inside a kernel asks before it looks at the table. */
RBI_SHARED bool rbi_table_is_free(rootball_device *device);

/* The request that rootball.h's macros describe. */
struct rbi_request rbi_library_request(ROOTBALL_ROOT_PARAMETERS_);

/* Fails, with advice, for a NULL device. */
RBI_SHARED rootball_status rbi_check_device(const rootball_device *device);

/* ---- Look-ups ---- */

/* RBI_NAMED if one entry names all the bytes, RBI_CARRIED if they are otherwise all there in one
 * piece; then *address is set. Size 0 asks for a pointer into or just past data. `flags` may be
 * RBI_HAND_OUT. Foreign tables are not asked. */
RBI_SHARED enum rbi_presence rbi_find(rootball_device *device, const void *host, size_t size,
                                      unsigned flags, uintptr_t *address);

/* Whether a program that relies on inference has entered a structure that points at `host`. */
RBI_SHARED bool rbi_is_known_carried(rootball_device *device, const void *host, void *scope);

/* Whether this byte is present, in a block that has pointers on record. */
RBI_SHARED bool rbi_lies_among_pointers(rootball_device *device, const void *host);

/* Whether a clause has brought this byte by inference, and the entry at `root` does not hold it. */
RBI_SHARED bool rbi_is_brought_by_other(rootball_device *device, uintptr_t host, const void *root);

/* The start of the data of a member that holds this pointer and has a lower bound, or 0. Looks at a
 * limited number of members. */
RBI_SHARED uintptr_t rbi_find_biased_target(rootball_device *device, uintptr_t pointer);

/* Whether the bytes on the two sides of `host` are not one range on the device, but could be. */
RBI_SHARED bool rbi_can_join_at(rootball_device *device, const void *host);

/* The host address for a device address in or just past data, or 0. */
RBI_SHARED uintptr_t rbi_find_host(rootball_device *device, uintptr_t address);

/* Changes whenever data comes, goes or moves. */
RBI_SHARED uint64_t rbi_layout_version(rootball_device *device);

/* Lists all present bytes, in no order, with how much further they lie on the device. `each` runs
 * under the lock. */
RBI_SHARED void rbi_list_runs(rootball_device *device,
                              void (*each)(struct rbi_extent host, uintptr_t shift, void *context),
                              void *context);

/* Lists the named entries that overlap these bytes, in host order, until `each` returns false;
 * (NULL, SIZE_MAX) lists all. `each` runs without the lock, so it may call the engine. */
RBI_SHARED void rbi_list_entries(rootball_device *device, const void *host, size_t size,
                                 bool (*each)(const struct rbi_entry *entry, void *context),
                                 void *context);

#endif
