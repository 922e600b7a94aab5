#include "engine/table/baseline.h"
#include "base/host.h"

enum { PAGE = RBI_BASELINE_PAGE };

static const unsigned char zeros[PAGE];

/* The bytes may be unset, and another thread may be writing its own part of a pool. Checkers would
 * object to both, so under them the bytes are read through a buffer. */
static const unsigned char *host_bytes(uintptr_t host, size_t size, unsigned char buffer[PAGE])
{
    if (!rbi_host_is_checked())
        return (const unsigned char *)host;
    rbi_host_excuse_reads(true);
    memcpy(buffer, (const void *)host, size);
    rbi_host_excuse_reads(false);
    rbi_host_define(buffer, size);
    return buffer;
}

static size_t size_in_page(size_t start, size_t end)
{
    return RBI_MIN(end - start, PAGE - start % PAGE);
}

bool rbi_baseline_copy(struct rbi_window *window, size_t start, size_t end)
{
    unsigned char buffer[PAGE];
    for (size_t size; start < end; start += size) {
        size = size_in_page(start, end);
        const unsigned char *bytes = host_bytes(window->base + start, size, buffer);
        unsigned char **page = &window->baseline->pages[start / PAGE];
        if (!*page && memcmp(bytes, zeros, size) == 0)
            continue;
        if (!*page && !(*page = size == PAGE ? rbi_alloc(PAGE) : rbi_alloc_zeroed(PAGE)))
            return false;
        memcpy(*page + start % PAGE, bytes, size);
    }
    return true;
}

bool rbi_baseline_outdate(struct rbi_window *window, size_t start, size_t end)
{
    struct rbi_marks **outdated = &window->baseline->outdated;
    /* With no extras, no run is named and so all are renewed. */
    window->baseline->is_new |= !window->extras && start <= window->runs->start &&
                                end > window->runs[window->run_count - 1].last;
    if (window->baseline->is_new)
        return true;
    if (!*outdated && !(*outdated = rbi_alloc_zeroed(sizeof **outdated)))
        return false;
    rbi_marks_set(*outdated, start, end);
    return true;
}

bool rbi_baseline_differs(const struct rbi_window *window, size_t start, size_t end)
{
    unsigned char buffer[PAGE];
    for (size_t size; start < end; start += size) {
        size = size_in_page(start, end);
        const unsigned char *page = window->baseline->pages[start / PAGE];
        if (memcmp(host_bytes(window->base + start, size, buffer),
                   (page ? page : zeros) + start % PAGE, size) != 0)
            return true;
    }
    return false;
}

bool rbi_host_has_changed(const struct rbi_table *table, uintptr_t start, uintptr_t end)
{
    RBI_EACH_RUN (at, table, start, end)
        if (rbi_run_is_tracked(at.window, at.index) && rbi_has_baseline(at.window) &&
            rbi_baseline_differs(at.window, RBI_MAX(start, rbi_at_start(at)) - at.window->base,
                                 RBI_MIN(end, rbi_at_end(at)) - at.window->base))
            return true;
    return false;
}

void rbi_baseline_destroy(struct rbi_baseline *baseline)
{
    if (!baseline)
        return;
    for (size_t i = 0; i < RBI_WINDOW / PAGE; i++)
        rbi_free(baseline->pages[i], PAGE);
    rbi_free(baseline->outdated, sizeof *baseline->outdated);
    rbi_free(baseline, sizeof *baseline);
}
