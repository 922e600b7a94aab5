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
enum { RBI_GRANULE_BITS = 21, RBI_GRANULE = 1 << RBI_GRANULE_BITS, RBI_BYTES_A_MARK = 4 };

struct rbi_mark_map {
    uint64_t first, count;
    uintptr_t table;
    uint64_t version; /* grows with each new table */
};

/* What kernels have stored in some device memory comes to the host as a report, whose size follows
 * the stores. It has each grain with a mark, if the bytes are wanted, and then notes that say which
 * grains those are. */
enum { RBI_GRAIN = 16, RBI_MARKED_PIECE_MAX = 64 << 10 };

struct rbi_marked_piece {
    uintptr_t marks, bytes; /* on the device; `bytes` is 0 if only the notes are wanted */
    uint32_t size;          /* of the bytes: a multiple of 64 */
    uint32_t report, room; /* where the report goes in the staging memory, and how long it may be */
    union {
        struct {
            uint16_t note_count, grain_count;
        };
        uint32_t counts; /* 0 beforehand */
    };
};

/* Up to 16 adjacent grains, which have the same mask: a bit for each byte that was stored. */
struct rbi_store_note {
    uint32_t bits;
};

static inline struct rbi_store_note rbi_store_note(unsigned first, unsigned count, uint16_t mask)
{
    return (struct rbi_store_note){first << 20 | (count - 1) << 16 | mask};
}

static inline unsigned rbi_note_first(struct rbi_store_note note)
{
    return note.bits >> 20;
}

static inline unsigned rbi_note_count(struct rbi_store_note note)
{
    return (note.bits >> 16 & 15) + 1;
}

static inline uint16_t rbi_note_mask(struct rbi_store_note note)
{
    return (uint16_t)note.bits;
}

/* Where the notes start in a report. */
static inline size_t rbi_report_notes(struct rbi_marked_piece piece)
{
    return piece.bytes ? (size_t)piece.grain_count * RBI_GRAIN : 0;
}

static inline size_t rbi_report_size(struct rbi_marked_piece piece)
{
    return rbi_report_notes(piece) + piece.note_count * sizeof(struct rbi_store_note);
}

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

    /* Optional, both or none. The second is `start` by means of a kernel, which is fast even for
     * staged bytes that are in a core's cache, but has to wait while other kernels fill the device.
     * The first says whether they do not, and may take `patience` nanoseconds to find out. */
    bool (*has_room_for_kernel)(void *self, uint64_t patience);
    rootball_status (*start_by_kernel)(void *self, void *channel, enum rbi_direction direction,
                                       const struct rbi_piece *pieces, size_t count);

    /* Optional, and used as `start` is. Sets each piece's counts. If its report has room, writes
     * that and clears the marks in it, losing none that a kernel sets meanwhile. With no `staging`,
     * only clears all the marks. */
    rootball_status (*take_marks)(void *self, void *channel, struct rbi_marked_piece *pieces,
                                  size_t count, void *staging);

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
