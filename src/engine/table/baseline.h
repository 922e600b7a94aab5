/* A window's copy of the host's own bytes. transfer/baselines.h says what it is for. */
#ifndef ROOTBALL_ENGINE_TABLE_BASELINE_H
#define ROOTBALL_ENGINE_TABLE_BASELINE_H

#include "engine/table/marks.h"

enum { RBI_BASELINE_PAGE = 4096 };

struct rbi_baseline {
    /* Whole pages of the window, from `start` to `end`. All else counts as zeros, so a window that
     * is cleared takes no memory, and one with a single small block takes a page. */
    unsigned char *bytes;
    uint32_t start, end;
    struct rbi_marks *outdated; /* the bytes that are to be copied again, or NULL */
    bool is_new;                /* all tracked bytes are */
};

/* Takes NULL too. */
static inline bool rbi_has_baseline(const struct rbi_window *window)
{
    return window && window->baseline && !window->baseline->is_new;
}

/* These take positions in a window that has a baseline, and are false if memory is exhausted. */
bool rbi_baseline_copy(struct rbi_window *window, size_t start, size_t end);
bool rbi_baseline_outdate(struct rbi_window *window, size_t start, size_t end);

/* Whether the host has other values there now. */
bool rbi_baseline_differs(const struct rbi_window *window, size_t start, size_t end);

/* The same for the tracked bytes among these addresses. */
bool rbi_host_has_changed(const struct rbi_table *table, uintptr_t start, uintptr_t end);

/* Takes NULL too. */
void rbi_baseline_destroy(struct rbi_baseline *baseline);

#endif
