/* Inference carries more than a program has in mind: the whole slab around one field, the control
 * block around a shared object. The host goes on using those other bytes, so copying them back
 * would undo its work. Therefore such runs are tracked: kernels mark each byte that they store, and
 * only marked bytes come back. For the same reason it is always safe to send the unmarked ones.
 *
 * Kernels set their marks in device memory (see rbi_mark_map), and transfer/take.c takes them from
 * there. Those whose bytes do not come back at once go into a bitmap of the window, with a bit for
 * each host byte. A bit is cleared when its byte is transferred either way, or dropped. Stores to
 * named bytes count for nothing, as OpenACC demands, unless their entry is linked. */
#ifndef ROOTBALL_ENGINE_TABLE_MARKS_H
#define ROOTBALL_ENGINE_TABLE_MARKS_H

#include "engine/table/table.h"

enum { RBI_MARK_WORDS = RBI_WINDOW / RBI_LINE };

struct rbi_marks {
    uint64_t words[RBI_MARK_WORDS];
    size_t words_in_use;
};

/* The bits of word `word` that stand for positions in [start, end). */
static inline uint64_t rbi_mark_mask(size_t word, size_t start, size_t end)
{
    const size_t low = word * RBI_LINE;
    return (start > low ? ~UINT64_C(0) << (start - low) : ~UINT64_C(0)) &
           (end < low + RBI_LINE ? ~(~UINT64_C(0) << (end - low)) : ~UINT64_C(0));
}

/* Makes the bitmap, for bits that are about to be set. False if memory is exhausted. */
bool rbi_marks_open(struct rbi_window *window);

static inline void rbi_marks_add(struct rbi_marks *marks, size_t word, uint64_t bits)
{
    marks->words_in_use += bits && !marks->words[word];
    marks->words[word] |= bits;
}

/* These take positions in the window. Clearing frees the bitmap once it is empty. */
void rbi_marks_set(struct rbi_marks *marks, size_t start, size_t end);
void rbi_marks_clear(struct rbi_marks **bitmap, size_t start, size_t end);

/* The first position in [start, end) that is marked, or else unmarked; `end` if there is none. */
static inline size_t rbi_marks_next(const struct rbi_marks *marks, size_t start, size_t end,
                                    bool marked)
{
    if (!marks)
        return marked ? end : start;
    for (size_t word = start / RBI_LINE; word * RBI_LINE < end; word++) {
        const uint64_t bits =
            (marked ? marks->words[word] : ~marks->words[word]) & rbi_mark_mask(word, start, end);
        if (bits)
            return word * RBI_LINE + (size_t)__builtin_ctzll(bits);
    }
    return end;
}

bool rbi_table_has_marks(const struct rbi_table *table, uintptr_t start, uintptr_t end);

/* The marks of 2 MB of device addresses. */
struct rbi_granule {
    struct rbi_placement *marks; /* or NULL */
    size_t users;                /* placements that have marks here */
};

/* Windows that wait for the next launch. Some may have gone since. */
typedef RBI_VECTOR(uintptr_t) rbi_window_bases;

struct rbi_tracking {
    struct rbi_mark_map map;
    struct rbi_granule *granules; /* as in the map */
    size_t granules_in_use;
    struct rbi_placement *tables; /* the map's, and then older ones that kernels may still read */
    RBI_VECTOR(uint64_t) unused;  /* granules that may have lost their last user */
    rbi_window_bases unprepared, outdated; /* for marks; for baselines */
    RBI_VECTOR(struct rbi_extent) stale; /* whose unmarked bytes are sent before the next kernel */

    uint64_t kernels;               /* that mark, so far */
    uint64_t last_kernel;           /* the table's clock at the latest kernel of any kind */
    atomic_uint launching, waiting; /* threads in a launch; threads that wait for those */
    atomic_bool queued;             /* a kernel that marks may still be on a queue */

    /* The program is no standard one: a kernel has stored in tracked bytes, or is seen to use a
     * pointer that only inference has attached. */
    atomic_bool is_relied_on;
    /* Data has come by such a pointer. That is no proof, as kernels may not use it. */
    atomic_bool has_inferred_member, has_inferred_row;

    /* So many kernels had run when no pointer that they stored was still to come back. */
    uint64_t pointers_taken_after;
    /* By start and end: carried bytes that a delete has named since the last kernel. */
    struct rbi_map deleted;

    /* See linked.h. */
    atomic_bool has_deep_updates; /* somewhere in the program's text */
    bool has_pointed_at;          /* some entry is to be linked once inference is relied on */
    uint64_t settled_after;  /* so many kernels had run when an update last asked whether it is */
    uint64_t last_deep_send; /* the table's clock at the last deep update of the device */
    RBI_VECTOR(uintptr_t) to_link; /* the starts of entries that are to be now */
    uint64_t links_made;           /* grows whenever a pointer may newly lead to a linked entry */
    struct rbi_map sent_types;     /* by shape: how many entries have `was_sent` */

    bool exposed; /* the program has a device address, so other code may run unannounced */
    bool twins_everywhere;
    bool watches_named;
    bool watches; /* some window may have a baseline */
    bool shared;  /* two entries may have the same tracked bytes */
};

static inline struct rbi_granule *rbi_granule(const struct rbi_tracking *tracking, uint64_t number)
{
    return &tracking->granules[number - tracking->map.first];
}

/* For a placement that has marks and is about to be released. */
void rbi_granules_leave(struct rbi_tracking *tracking, struct rbi_placement *placement);

#endif
