/* Unpickling, which trusts nothing in the image, even under a right checksum.
 *
 * The arena is built and all its links become pointers first, from the image's tables alone. Only
 * then does the user's shape run, on memory that no longer changes, so what a visit was checked
 * against stays true. The shape must visit exactly the links and bytes that the image holds. */
#include "rootball_pickle.h"

#include "pickle/arenas.h"
#include "pickle/image.h"
#include "pickle/tour.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FIX_MISMATCH "\n  fix: unpickle with the type and shape that pickled it"

/* Links are resolved after each 16 KB of the arena, while that is still in the cache. */
enum { RESOLVE_BATCH = 16384 / RBI_BYTES_PER_LINK_BYTE };

struct reader {
    struct rbi_tour tour;
    struct rbi_image_header header;
    const unsigned char *members, *runs, *links, *data; /* the image's sections */
    void *memory;
    unsigned char *arena;
    struct rbi_finder blocks;
    unsigned char *links_visited; /* laid out like `links` */
    bool *runs_visited;
    struct rbi_spans parts_visited; /* blocks that are less than their run */
};

static rootball_status corrupt(const char *what)
{
    return rbi_fail(ROOTBALL_ERROR_IMAGE, "the image is corrupt: %s", what);
}

static rootball_status no_memory(void)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to unpickle the image");
}

/* ---- The envelope ---- */

static rootball_status check_envelope(struct rbi_image_header *header, const unsigned char *image,
                                      size_t size)
{
    size_t known = size < sizeof header->magic ? size : sizeof header->magic;
    if (size > 0 && memcmp(image, RBI_IMAGE_MAGIC, known) != 0)
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "this is not a Rootball image: its first bytes are wrong\n"
                        "  fix: pass what rootball_pickle made, saved and read as binary");
    if (size < sizeof *header + sizeof(uint64_t))
        return rbi_fail(ROOTBALL_ERROR_IMAGE, "the image is truncated: it has only %zu bytes",
                        size);
    memcpy(header, image, sizeof *header);
    if (header->version != ROOTBALL_IMAGE_VERSION)
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "the image has format version %" PRIu64 ", and this library reads %d\n"
                        "  fix: unless the image is corrupt, use the Rootball that wrote it",
                        header->version, ROOTBALL_IMAGE_VERSION);
    if (size != header->image_size)
        return rbi_fail(ROOTBALL_ERROR_IMAGE, "the image is %s: it has %zu bytes, not %" PRIu64,
                        size < header->image_size ? "truncated" : "too long", size,
                        header->image_size);
    uint64_t checksum;
    memcpy(&checksum, image + size - sizeof checksum, sizeof checksum);
    if (checksum != rbi_image_checksum(image, size - sizeof checksum))
        return corrupt("its checksum is wrong");
    return ROOTBALL_OK;
}

static rootball_status find_sections(struct reader *reader, const unsigned char *image)
{
    const struct rbi_image_header *header = &reader->header;
    const uint64_t sizes[] = {header->members_size, header->runs_size, header->links_size,
                              header->data_size};
    const unsigned char **starts[] = {&reader->members, &reader->runs, &reader->links,
                                      &reader->data};
    size_t at = sizeof *header;
    size_t end = header->image_size - sizeof(uint64_t);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        if (sizes[i] > end - at)
            return corrupt("its sections are larger than it is");
        *starts[i] = image + at;
        at += sizes[i];
    }
    return at == end ? ROOTBALL_OK : corrupt("its sections do not fill it");
}

static rootball_status check_root(const struct rbi_image_header *header, size_t size, bool single)
{
    if (header->root_size != size)
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "the image was made with another type: its elements have %" PRIu64
                        " bytes, not %zu" FIX_MISMATCH,
                        header->root_size, size);
    if (single && header->root_count != 1)
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "the image holds %" PRIu64 " elements, not one\n"
                        "  fix: pass a place for the count",
                        header->root_count);
    return ROOTBALL_OK;
}

/* ---- The arena ---- */

/* LEB128. */
static bool take_number(const unsigned char **at, const unsigned char *end, uint64_t *number)
{
    *number = 0;
    for (int shift = 0; shift < 63 && *at < end; shift += 7) {
        unsigned char byte = *(*at)++;
        *number |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

/* For the bytes [first, past) of the links section. A link in the padding does no harm: no visit
 * can reach it, which check_all_visited notices. */
static void resolve_links(struct reader *reader, size_t first, size_t past)
{
    uintptr_t *words = (uintptr_t *)reader->arena;
    for (size_t i = first; i < past; i++)
        for (unsigned bits = reader->links[i]; bits; bits &= bits - 1)
            words[i * 8 + (size_t)__builtin_ctz(bits)] += (uintptr_t)words;
}

static rootball_status copy_runs(struct reader *reader)
{
    /* The links section bounds the arena, so a small image cannot ask for much memory. */
    size_t arena_size = reader->header.links_size * RBI_BYTES_PER_LINK_BYTE;
    reader->memory = rbi_prefer_huge_pages(calloc(1, arena_size + RBI_ARENA_ALIGNMENT), arena_size);
    if (!reader->memory)
        return no_memory();
    reader->arena =
        (unsigned char *)reader->memory + (0 - (uintptr_t)reader->memory) % RBI_ARENA_ALIGNMENT;

    struct rbi_spans *runs = &reader->blocks.runs;
    size_t end = 0;
    size_t copied = 0;
    size_t resolved = 0;
    for (const unsigned char *at = reader->runs; at < reader->links;) {
        uint64_t gap;
        uint64_t size;
        if (!take_number(&at, reader->links, &gap) || !take_number(&at, reader->links, &size) ||
            (gap == 0 && runs->count > 0) || gap + size >= arena_size - end ||
            size > reader->header.data_size - copied)
            return corrupt("its table of blocks is wrong");
        unsigned char *start = reader->arena + end + gap;
        if (!rbi_spans_add(runs, (uintptr_t)start, (uintptr_t)start + size))
            return no_memory();
        memcpy(start, reader->data + copied, size);
        copied += size;
        end += gap + size;
        size_t complete = end / RBI_BYTES_PER_LINK_BYTE;
        if (complete - resolved >= RESOLVE_BATCH) {
            resolve_links(reader, resolved, complete);
            resolved = complete;
        }
    }
    resolve_links(reader, resolved, reader->header.links_size);
    return copied == reader->header.data_size ? ROOTBALL_OK : corrupt("it has data in no block");
}

/* ---- The shape's visits ---- */

static size_t room(struct rbi_tour *tour, uintptr_t address)
{
    const struct rbi_image_span *run = rbi_finder_find(&((struct reader *)tour)->blocks, address);
    return run ? run->end - address : 0;
}

static const char *check_link(struct reader *reader, const struct rbi_stop *stop)
{
    size_t word = (stop->where - (uintptr_t)reader->arena) / sizeof(uintptr_t);
    unsigned char bit = (unsigned char)(1U << word % 8);
    if (!(reader->links[word / 8] & bit))
        return "was not stored as a pointer";
    if (stop->kind == RBI_STOP_ALIAS && ((uintptr_t *)reader->arena)[word] != stop->block.start)
        return "differs from the vector's end";
    if (stop->kind != RBI_STOP_KEPT)
        reader->links_visited[word / 8] |= bit;
    return NULL;
}

static const char *check_stop(struct rbi_tour *tour, const struct rbi_stop *stop)
{
    struct reader *reader = (struct reader *)tour;
    const char *problem = stop->kind == RBI_STOP_INLINE ? NULL : check_link(reader, stop);
    if (problem || stop->kind == RBI_STOP_KEPT)
        return problem;

    const struct rbi_image_span *run = rbi_finder_find(&reader->blocks, stop->block.start);
    if (!run)
        return "points outside the stored blocks";
    if (stop->block.end > run->end)
        return "is longer than the block that was stored";
    if (stop->kind == RBI_STOP_ALIAS)
        return NULL;
    if (stop->block.start == run->start && stop->block.end == run->end)
        reader->runs_visited[run - reader->blocks.runs.items] = true;
    else if (!rbi_spans_add(&reader->parts_visited, stop->block.start, stop->block.end))
        return rbi_tour_no_memory;
    return NULL;
}

static rootball_status check_all_visited(struct reader *reader)
{
    struct rbi_spans *parts = &reader->parts_visited;
    if (!rbi_spans_sort(parts))
        return no_memory();
    rbi_spans_merge(parts, NULL);
    for (size_t i = 0; i < parts->count; i++) {
        const struct rbi_image_span *run = rbi_finder_find(&reader->blocks, parts->items[i].start);
        if (run->start == parts->items[i].start && run->end == parts->items[i].end)
            reader->runs_visited[run - reader->blocks.runs.items] = true;
    }
    bool pointers = memcmp(reader->links_visited, reader->links, reader->header.links_size) != 0;
    if (pointers || memchr(reader->runs_visited, false, reader->blocks.runs.count))
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "the image was made with another type or shape: it holds %s that this "
                        "shape does not visit" FIX_MISMATCH,
                        pointers ? "pointers" : "data");
    return ROOTBALL_OK;
}

static rootball_status check_structure(struct reader *reader, const void *root,
                                       rootball_shape *shape)
{
    const struct rbi_image_header *header = &reader->header;
    reader->links_visited = calloc(header->links_size + 1, 1);
    reader->runs_visited = calloc(reader->blocks.runs.count + 1, sizeof(bool));
    if (!reader->links_visited || !reader->runs_visited)
        return no_memory();

    struct rbi_tour *tour = &reader->tour;
    tour->stop = check_stop;
    tour->room = room;
    if (!rbi_tour_run(tour, root, (ptrdiff_t)header->root_count, header->root_size, shape)) {
        if (tour->problem == rbi_tour_no_memory)
            return no_memory();
        if (!tour->site)
            return rbi_fail(ROOTBALL_ERROR_IMAGE, "the image is corrupt: its root %s",
                            tour->problem);
        return rbi_fail(ROOTBALL_ERROR_IMAGE,
                        "the image was made with another type or shape: %s %s\n"
                        "  the shape visits it at %s:%d" FIX_MISMATCH,
                        tour->site->text, tour->problem, tour->site->file, tour->site->line);
    }
    rootball_status status =
        rbi_members_compare(&tour->members, (const char *)reader->members, header->members_size);
    return status == ROOTBALL_OK ? check_all_visited(reader) : status;
}

static rootball_status build(struct reader *reader, rootball_shape *shape, void **root)
{
    rootball_status status = copy_runs(reader);
    if (status != ROOTBALL_OK)
        return status;
    if (reader->header.root_count > 0)
        *root = (void *)((uintptr_t)reader->arena + reader->header.root_offset);
    status = check_structure(reader, *root, shape);
    if (status != ROOTBALL_OK || !*root)
        return status;
    if (!rbi_arenas_add(*root, reader->memory))
        return no_memory();
    reader->memory = NULL;
    return ROOTBALL_OK;
}

rootball_status rootball_unpickle_(const void *image, size_t image_size,
                                   ROOTBALL_RESULT_PARAMETERS_)
{
    struct rbi_origin origin = {text, file, line};
    if (!root)
        return rbi_conclude(
            rbi_fail(ROOTBALL_ERROR_ARGUMENT, "rootball_unpickle has nowhere to put the root"),
            &origin);

    struct reader reader = {0};
    void *result = NULL;
    rootball_status status = image || image_size == 0
                                 ? check_envelope(&reader.header, image, image_size)
                                 : rbi_fail(ROOTBALL_ERROR_ARGUMENT, "the image is null");
    if (status == ROOTBALL_OK)
        status = find_sections(&reader, image);
    if (status == ROOTBALL_OK)
        status = check_root(&reader.header, size, !count);
    if (status == ROOTBALL_OK)
        status = build(&reader, shape, &result);

    if (status != ROOTBALL_OK)
        result = NULL;
    memcpy(root, &result, sizeof result);
    if (count)
        *count = result ? reader.header.root_count : 0;
    rbi_tour_free(&reader.tour);
    free(reader.memory);
    free(reader.blocks.runs.items);
    free(reader.links_visited);
    free(reader.runs_visited);
    free(reader.parts_visited.items);
    return rbi_conclude(status, &origin);
}
