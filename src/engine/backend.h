/* What a kind of device provides. The engine checks everything first, so these stay thin.
 *
 * A failing function returns rbi_fail()'s result, with the driver's own words; the engine adds the
 * member path and the line. Unless a comment says otherwise, the engine calls with the device's
 * lock held and between bind and unbind. */
#ifndef ROOTBALL_ENGINE_BACKEND_H
#define ROOTBALL_ENGINE_BACKEND_H

#include "base/report.h"

#include <stdbool.h>

enum rbi_direction { RBI_TO_DEVICE, RBI_TO_HOST, RBI_WITHIN_DEVICE };

/* OpenACC's acc_async_sync: no queue. */
enum { RBI_NO_QUEUE = -2 };

/* One copy. Its host side, if it has one, lies in staging memory. */
struct rbi_piece {
    uintptr_t to, from;
    size_t size;
};

enum rbi_wait {
    RBI_WAIT_DEFAULT_STREAM, /* what a plain synchronous copy would wait for */
    RBI_WAIT_EVERYTHING
};

/* How a kernel finds where to mark a store. Device addresses are cut into granules, and `table`, on
 * the device, has for each of `count` granules from `first` on the address of its marks, or 0. A
 * mark is a byte for 4 aligned bytes, whose bits 0 to 3 say which of those were stored. */
enum { RBI_GRANULE_BITS = 21, RBI_BYTES_A_MARK = 4 };

struct rbi_mark_map {
    uint64_t first, count;
    uintptr_t table;
    uint64_t version; /* grows with each new table */
};

struct rbi_backend {
    /* Whether start and finish may run on the engine's own threads, on different channels at once.
     */
    bool threaded;

    /* Makes the device current on this thread, and undoes that. Optional; any thread; nests. */
    rootball_status (*bind)(void *self);
    void (*unbind)(void *self);

    /* Device memory, aligned to 64 bytes at least. Exhaustion is ROOTBALL_ERROR_MEMORY. */
    rootball_status (*allocate)(void *self, size_t size, uintptr_t *address);
    void (*release)(void *self, uintptr_t address, size_t size);

    /* Host memory that the device copies fastest, aligned to 64 bytes at least. */
    rootball_status (*allocate_staging)(void *self, size_t size, void **memory);
    void (*release_staging)(void *self, void *memory, size_t size);

    /* A channel carries one batch of copies at a time, independently of kernels and of other
     * channels. `pieces` lies in staging memory too, and stays there until finish returns. A batch
     * can be one large piece, or thousands of a few bytes each at any alignment. */
    rootball_status (*open_channel)(void *self, void **channel);
    void (*close_channel)(void *self, void *channel);
    rootball_status (*start)(void *self, void *channel, enum rbi_direction direction,
                             const struct rbi_piece *pieces, size_t count);
    rootball_status (*finish)(void *self, void *channel);

    /* Optional, and used as `start` is. Clears the `size` marks at each piece's `from`, 16 at a
     * time, losing none that a kernel sets meanwhile. Unless `to` is 0 it packs them there, two to
     * a byte; but if none was set, it may set the piece's size to 0 instead. */
    rootball_status (*take_marks)(void *self, void *channel, struct rbi_piece *pieces,
                                  size_t count);

    /* Waits for the program's work. Optional; RBI_WAIT_DEFAULT_STREAM comes without the lock. */
    rootball_status (*wait)(void *self, enum rbi_wait what);

    /* OpenACC queues; optional, all or none. The host side of `piece` is the program's own memory.
     * queue_wait comes without the lock. A mark stands for the work on a queue so far: `passed`
     * never blocks, and frees the mark once it returns true. */
    rootball_status (*queue_copy)(void *self, int queue, enum rbi_direction direction,
                                  struct rbi_piece piece);
    rootball_status (*queue_wait)(void *self, int queue);
    rootball_status (*queue_mark)(void *self, int queue, void **mark);
    bool (*queue_passed)(void *self, void *mark);

    /* The present table of another runtime; optional, all or none. publish enters a root there,
     * and find_foreign gives the device address of bytes that are wholly there, or 0. */
    rootball_status (*publish)(void *self, const void *host, uintptr_t address, size_t size);
    void (*withdraw)(void *self, const void *host);
    uintptr_t (*find_foreign)(void *self, const void *host, size_t size);

    /* Whether the driver knows this as device or managed memory. Optional; any thread, unbound. */
    bool (*is_device_address)(void *self, uintptr_t address);
};

/* Makes the engine's side of a device, which lives as long as the process. Copies the texts. */
RBI_SHARED rootball_device *rbi_device_create(const struct rbi_backend *backend, void *self,
                                              const char *name, const char *description);
RBI_SHARED const struct rbi_backend *rbi_device_backend(const rootball_device *device, void **self);

/* Every device made so far: pass NULL for the first. Takes no lock. */
RBI_SHARED rootball_device *rbi_device_next(const rootball_device *device);

#endif
