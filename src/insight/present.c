/* The present table as text. */
#include "base/hash.h"
#include "insight/parts.h"

#include <inttypes.h>

/* A table that was copied by hand has an entry for each row, so one line's entries are folded. */
enum { LISTED_FOR_A_LINE = 8 };

struct listing {
    rbi_text text;
    struct rbi_map lines; /* to the entries and bytes that a line has */
    RBI_VECTOR(struct rbi_origin) folded;
    uint64_t entries;
};

static void add_place(rbi_text *text, const struct rbi_origin *origin)
{
    if (origin->file)
        rbi_text_add(text, "%s:%d", origin->file, origin->line);
    else
        rbi_text_add(text, "-");
}

static uintptr_t *tally(struct listing *listing, const struct rbi_origin *origin)
{
    return rbi_map_put(&listing->lines, (uintptr_t)origin->text | !origin->text,
                       (uintptr_t)origin->file + (uintptr_t)origin->line);
}

static bool list_entry(const struct rbi_entry *entry, void *context)
{
    struct listing *listing = context;
    const struct rbi_request *request = &entry->request;
    size_t size = (size_t)request->count * request->size;
    uintptr_t *seen = tally(listing, &request->origin);
    listing->entries++;
    if (seen && ++seen[0] > LISTED_FOR_A_LINE) {
        seen[1] += size;
        return seen[0] > LISTED_FOR_A_LINE + 1 || RBI_PUSH(listing->folded, request->origin);
    }
    rbi_text name = {0};
    rbi_text_add(&name, "%s", request->origin.text ? request->origin.text : "?");
    if (!request->scalar && name.count && name.items[0] != '&')
        rbi_text_add(&name, "[%td:%td]", request->first, request->count);
    bool deep =
        request->shape && request->shape != rootball_plain && !(request->flags & RBI_SHALLOW);
    rbi_text_add(&listing->text, "\n  %-24s %9s %-4s %10" PRIu64 " %7" PRIu64 "  %-14p  %-14p  ",
                 rbi_text_string(&name), rbi_size_words(size).text, deep ? "deep" : "flat",
                 entry->structured, entry->dynamic, request->host, (void *)entry->address);
    add_place(&listing->text, &request->origin);
    RBI_RELEASE(name);
    return true;
}

void rbi_log_table(rootball_device *device, const char *when)
{
    struct listing listing = {0};
    rbi_text_add(&listing.text, "\n  %-24s %9s %-4s %10s %7s  %-14s  %-14s  %s", "data", "size",
                 "copy", "structured", "dynamic", "host", "device", "entered at");
    rbi_list_entries(device, NULL, SIZE_MAX, list_entry, &listing);
    for (size_t i = 0; i < listing.folded.count; i++) {
        const struct rbi_origin *origin = &listing.folded.items[i];
        const uintptr_t *seen = tally(&listing, origin);
        if (!seen)
            break;
        rbi_text_add(&listing.text, "\n  and %s more of %s, %s, from ",
                     rbi_count_words(seen[0] - LISTED_FOR_A_LINE).text,
                     origin->text ? origin->text : "?", rbi_size_words(seen[1]).text);
        add_place(&listing.text, origin);
    }
    rbi_log(ROOTBALL_SEVERITY_NOTE,
            "the present table of %s%s: %s named entr%s, %s with carried data%s",
            rootball_device_name(device), when, rbi_count_words(listing.entries).text,
            listing.entries == 1 ? "y" : "ies",
            rbi_size_words(rootball_stat(device, ROOTBALL_STAT_PRESENT_BYTES)).text,
            listing.entries ? rbi_text_string(&listing.text) : "");
    RBI_RELEASE(listing.text);
    RBI_RELEASE(listing.lines);
    RBI_RELEASE(listing.folded);
}

rootball_status rootball_log_table(rootball_device *device)
{
    rootball_status status = rbi_check_device(device);
    if (!status)
        rbi_log_table(device, "");
    return rbi_conclude(status, NULL);
}
