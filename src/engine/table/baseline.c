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

/* Makes room for the page at `position`, and for all of the window's runs. */
static bool widen(struct rbi_window *window, size_t position)
{
    struct rbi_baseline *baseline = window->baseline;
    const struct rbi_baseline old = *baseline;
    const size_t first = RBI_MIN(position, window->runs->start),
                 last = RBI_MAX(position, window->runs[window->run_count - 1].last),
                 start = RBI_MIN(first - first % PAGE, old.bytes ? old.start : RBI_WINDOW),
                 end = RBI_MAX(rbi_round_up(last + 1, PAGE), old.end);
    unsigned char *bytes = rbi_alloc_zeroed(end - start);
    if (!bytes)
        return false;
    if (old.bytes)
        memcpy(bytes + (old.start - start), old.bytes, old.end - old.start);
    rbi_free(old.bytes, old.end - old.start);
    baseline->bytes = bytes;
    baseline->start = (uint32_t)start;
    baseline->end = (uint32_t)end;
    return true;
}

static unsigned char *kept_at(const struct rbi_baseline *baseline, size_t position)
{
    return baseline->start <= position && position < baseline->end
               ? baseline->bytes + (position - baseline->start)
               : NULL;
}

bool rbi_baseline_copy(struct rbi_window *window, size_t start, size_t end)
{
    unsigned char buffer[PAGE];
    for (size_t size; start < end; start += size) {
        const bool is_direct = end <= window->baseline->end && kept_at(window->baseline, start) &&
                               !rbi_host_is_checked();
        size = is_direct ? end - start : size_in_page(start, end);
        const unsigned char *bytes = host_bytes(window->base + start, size, buffer);
        if (!kept_at(window->baseline, start) && memcmp(bytes, zeros, size) == 0)
            continue;
        if (!kept_at(window->baseline, start) && !widen(window, start))
            return false;
        memcpy(kept_at(window->baseline, start), bytes, size);
    }
    return true;
}

bool rbi_baseline_outdate(struct rbi_window *window, size_t start, size_t end)
{
    struct rbi_marks **outdated = &window->baseline->outdated;
    window->has_moved = true;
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
        const unsigned char *kept = kept_at(window->baseline, start);
        if (memcmp(host_bytes(window->base + start, size, buffer), kept ? kept : zeros, size) != 0)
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
    rbi_free(baseline->bytes, baseline->end - baseline->start);
    rbi_free(baseline->outdated, sizeof *baseline->outdated);
    rbi_free(baseline, sizeof *baseline);
}
