/* ROOTBALL_TIMES: a row for each variable of each line, and for each kernel.
 *
 * One run of a directive can be many verbs, as for the rows of a table. They add up to one span,
 * which is counted, compared with the data's previous transfer and traced when the next begins. */
#include "insight/parts.h"

#include "base/hash.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MOST_ROWS = 60,       /* printed; the rest are the cheapest */
    MOST_ROOTS = 1 << 20, /* whose digests are remembered */
    WORTH_SAYING = 2      /* unchanged transfers: one may be chance */
};

struct row {
    rbi_text place, name; /* copies, since a library may be unloaded before the end */
    const char *action;
    uint64_t count, blocks, bytes, time;
    uint64_t unchanged, unchanged_bytes;
    enum rbi_resend resend;
    struct rbi_deed open;
    long thread;
};

static RBI_VECTOR(struct row) rows;
static struct rbi_map row_numbers, digests;

static uint64_t hash_of(const char *text)
{
    return text ? rbi_hash((const unsigned char *)text, strlen(text)) : 0;
}

static struct row *row_for(const struct rbi_deed *deed)
{
    const struct rbi_origin *origin = &deed->origin;
    uintptr_t *number =
        rbi_map_put(&row_numbers, rbi_mix(hash_of(origin->file), (uint64_t)origin->line) | 1,
                    rbi_mix(hash_of(origin->text), hash_of(deed->action)));
    if (!number || *number)
        return number ? &rows.items[*number - 1] : NULL;
    if (!RBI_PUSH(rows, (struct row){.action = deed->action}))
        return NULL;
    struct row *row = &rows.items[(*number = rows.count) - 1];
    if (origin->file)
        rbi_text_add(&row->place, "%s:%d", origin->file, origin->line);
    else
        rbi_text_add(&row->place, "-");
    rbi_text_add(&row->name, "%s %s", deed->action, origin->text ? origin->text : "");
    return row;
}

static bool is_unchanged(const struct rbi_deed *span)
{
    if (digests.count >= MOST_ROOTS)
        RBI_RELEASE(digests);
    uintptr_t *last =
        span->digest ? rbi_map_put(&digests, (uintptr_t)span->device, (uintptr_t)span->root) : NULL;
    bool same = last && *last == span->digest;
    if (last)
        *last = span->digest;
    return same;
}

static void close_span(struct row *row)
{
    const struct rbi_deed *span = &row->open;
    if (!span->occasion)
        return;
    row->count++;
    row->blocks += span->blocks;
    row->bytes += span->bytes;
    if (is_unchanged(span)) {
        row->unchanged++;
        row->unchanged_bytes += span->bytes;
    }
    rbi_text name = {0};
    rbi_text_add(&name, "%s, %s", rbi_text_string(&row->name), rbi_text_string(&row->place));
    rbi_timeline_add(&(struct rbi_interval){rbi_text_string(&name), row->action,
                                            rbi_text_string(&row->place),
                                            rootball_device_name(span->device), row->thread,
                                            span->began, span->ended, span->blocks, span->bytes});
    RBI_RELEASE(name);
    row->open.occasion = 0;
}

/* Spans close in the order in which they happened, so that "previous" means what it says. */
void rbi_times_add(const struct rbi_deed *deed)
{
    static _Thread_local size_t latest;
    static _Thread_local long thread;
    struct row *row = row_for(deed);
    if (!row)
        return;
    if (latest && &rows.items[latest - 1] != row && rows.items[latest - 1].thread == thread)
        close_span(&rows.items[latest - 1]);
    latest = (size_t)(row - rows.items) + 1;
    row->resend = RBI_MAX(row->resend, deed->resend);
    row->time += deed->ended - deed->began;
    if (row->open.occasion == deed->occasion) {
        row->open.ended = deed->ended;
        row->open.blocks += deed->blocks;
        row->open.bytes += deed->bytes;
        row->open.digest += deed->digest;
        return;
    }
    close_span(row);
    row->open = *deed;
    row->thread = thread ? thread : (thread = syscall(SYS_gettid));
}

void rbi_times_close(void)
{
    for (size_t i = 0; i < rows.count; i++)
        close_span(&rows.items[i]);
}

static int by_time(const void *left, const void *right)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    return (a->time < b->time) - (a->time > b->time);
}

static void add_row(rbi_text *out, const struct row *row, int place_width)
{
    bool moves = strcmp(row->action, "kernel") != 0;
    rbi_text_add(out, "\n  %6" PRIu64 ".%03" PRIu64 " %9s %11s %9s  %-*s  %s", row->time / 1000000,
                 row->time / 1000 % 1000, rbi_count_words(row->count).text,
                 moves ? rbi_count_words(row->blocks).text : "",
                 moves ? rbi_size_words(row->bytes).text : "", place_width,
                 rbi_text_string(&row->place), rbi_text_string(&row->name));
}

static void add_advice(rbi_text *out, struct row *const *sorted, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const struct row *row = sorted[i];
        if (row->unchanged < WORTH_SAYING || row->resend == RBI_RESETS)
            continue;
        rbi_text_add(out, "\n  %s: %s sent unchanged data %s times of %s, %s",
                     rbi_text_string(&row->place), rbi_text_string(&row->name),
                     rbi_count_words(row->unchanged).text, rbi_count_words(row->count).text,
                     rbi_size_words(row->unchanged_bytes).text);
        if (row->resend == RBI_RESETS_NOTHING)
            rbi_text_add(out,
                         "\n  fix: no kernel changed it, so keep it on the device, and send it "
                         "only when the host has changed it");
    }
}

void rbi_times_log(void)
{
    RBI_VECTOR(struct row *) sorted = {0};
    if (!rows.count)
        rbi_log(ROOTBALL_SEVERITY_NOTE,
                "ROOTBALL_TIMES has nothing to show: no data moved, and no kernel ran on a device\n"
                "  fix: with no GPU, or under --acc=multicore, kernels use the host's memory: "
                "build with --acc=sim");
    if (!rows.count || !RBI_RESERVE(sorted, rows.count))
        return;
    for (size_t i = 0; i < rows.count; i++)
        sorted.items[sorted.count++] = &rows.items[i];
    qsort(sorted.items, sorted.count, sizeof *sorted.items, by_time);
    size_t shown = RBI_MIN(sorted.count, MOST_ROWS), width = strlen("line");
    for (size_t i = 0; i < shown; i++)
        width = RBI_MAX(width, sorted.items[i]->place.count);
    rbi_text out = {0};
    rbi_text_add(&out, "\n  %10s %9s %11s %9s  %-*s  %s", "ms", "count", "blocks", "bytes",
                 (int)width, "line", "what");
    for (size_t i = 0; i < shown; i++)
        add_row(&out, sorted.items[i], (int)width);
    if (shown < sorted.count)
        rbi_text_add(&out, "\n  and %zu cheaper rows, which a trace has", sorted.count - shown);
    add_advice(&out, sorted.items, sorted.count);
    rbi_log(ROOTBALL_SEVERITY_NOTE, "time for each line, longest first%s", rbi_text_string(&out));
    RBI_RELEASE(out);
    RBI_RELEASE(sorted);
}
