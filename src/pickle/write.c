/* Pickling. A tour lists every block and pointer. Sorted and merged, the blocks become runs, so
 * sharing and overlap need no further thought. The runs get places in the arena in host order,
 * which keeps their alignment for little padding, and each pointer moves by as much as its block's
 * run. */
#include "rootball_pickle.h"

#include "pickle/image.h"
#include "pickle/tour.h"
#include "shape/trace.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What malloc gives, and so what a pointer with a lower bound may count on. */
enum { MINIMUM_ALIGNMENT = 16 };

struct writer {
    struct rbi_tour tour;
    const struct rbi_request *request;
    struct rbi_finder blocks;
    /* Not ranges: `start` is the pointer's address plus its rbi_stop_kind, and `end` its target. */
    struct rbi_spans pointers;
    uintptr_t *arena_offsets, *data_offsets; /* of each run */
    char *members;
    struct rbi_image_header header;
    unsigned char *image, *links, *data;
};

/* ---- Messages ---- */

struct culprit {
    uintptr_t where;
    char path[RBI_PATH_MAX];
    const rootball_site_ *site;
};

static enum rbi_step find_culprit(struct rbi_edge *edge, void *context)
{
    struct culprit *culprit = context;
    if (!edge->parent || edge->where != culprit->where)
        return RBI_DESCEND;
    rbi_edge_path(edge, culprit->path);
    if (!culprit->site)
        culprit->site = edge->site;
    return RBI_STOP;
}

/* The tour keeps no paths, so a slow walk finds this one. */
static rootball_status blame(const struct writer *writer, uintptr_t where, const char *problem,
                             const char *fix)
{
    struct culprit culprit = {.where = where, .site = writer->tour.site};
    (void)snprintf(culprit.path, sizeof culprit.path, "%s",
                   culprit.site ? culprit.site->text : writer->request->origin.text);
    if (where)
        (void)rbi_trace(writer->request, 0, find_culprit, &culprit);
    if (!culprit.site)
        return rbi_fail(where ? ROOTBALL_ERROR_SHAPE : ROOTBALL_ERROR_ARGUMENT,
                        "cannot pickle: %s %s", culprit.path, problem);
    return rbi_fail(ROOTBALL_ERROR_SHAPE,
                    "cannot pickle: %s %s\n  the shape visits %s at %s:%d\n  fix: %s", culprit.path,
                    problem, culprit.site->text, culprit.site->file, culprit.site->line, fix);
}

static rootball_status no_memory(const struct writer *writer)
{
    return rbi_fail(ROOTBALL_ERROR_MEMORY, "no host memory to pickle %s",
                    writer->request->origin.text);
}

/* ---- The steps ---- */

static const char *record(struct rbi_tour *tour, const struct rbi_stop *stop)
{
    struct writer *writer = (struct writer *)tour;
    bool brings = stop->kind == RBI_STOP_BLOCK || stop->kind == RBI_STOP_INLINE;
    if (brings && !rbi_spans_add(&writer->blocks.runs, stop->block.start, stop->block.end))
        return rbi_tour_no_memory;
    if (stop->kind == RBI_STOP_INLINE)
        return NULL;
    /* Without a lower bound a pointer is an alias of its block, and need not be read again. */
    bool unbiased =
        brings && memcmp((const void *)stop->where, &stop->block.start, sizeof(void *)) == 0;
    uintptr_t tagged = stop->where + (unbiased ? RBI_STOP_ALIAS : stop->kind);
    return rbi_spans_add(&writer->pointers, tagged, stop->block.start) ? NULL : rbi_tour_no_memory;
}

static rootball_status collect(struct writer *writer)
{
    const struct rbi_request *request = writer->request;
    struct rbi_tour *tour = &writer->tour;
    tour->stop = record;
    if (rbi_tour_run(tour, request->count ? request->host : NULL, request->count, request->size,
                     request->shape))
        return ROOTBALL_OK;
    if (tour->problem == rbi_tour_no_memory)
        return no_memory(writer);
    return blame(writer, tour->where, tour->problem, "set the pointer and its length first");
}

/* LEB128. With a NULL `out` it only measures. */
static size_t put_number(unsigned char *out, size_t at, uint64_t number)
{
    do {
        if (out)
            out[at] = (unsigned char)((number & 0x7F) | (number > 0x7F ? 0x80 : 0));
        at++;
        number >>= 7;
    } while (number);
    return at;
}

static size_t put_runs(const struct writer *writer, unsigned char *out)
{
    const struct rbi_spans *runs = &writer->blocks.runs;
    size_t at = 0;
    for (size_t i = 0, end = 0; i < runs->count; i++) {
        size_t size = runs->items[i].end - runs->items[i].start;
        at = put_number(out, put_number(out, at, writer->arena_offsets[i] - end), size);
        end = writer->arena_offsets[i] + size;
    }
    return at;
}

static uintptr_t alignment_of(uintptr_t address)
{
    address = (address | RBI_ARENA_ALIGNMENT) & ~(uintptr_t)(MINIMUM_ALIGNMENT - 1);
    return address & (0 - address);
}

static rootball_status lay_out(struct writer *writer)
{
    struct rbi_spans *runs = &writer->blocks.runs;
    if (!rbi_spans_sort(runs))
        return no_memory(writer);
    size_t size = (runs->count * 2 + 1) * sizeof(uintptr_t);
    writer->arena_offsets = rbi_prefer_huge_pages(malloc(size), size);
    writer->members = rbi_members_text(&writer->tour.members);
    if (!writer->arena_offsets || !writer->members)
        return no_memory(writer);
    writer->data_offsets = writer->arena_offsets + runs->count;

    uintptr_t *aligned_starts = writer->arena_offsets; /* each is read before it is replaced */
    rbi_spans_merge(runs, aligned_starts);
    struct rbi_image_header *header = &writer->header;
    size_t next = 0;
    for (size_t i = 0; i < runs->count; i++) {
        struct rbi_image_span run = runs->items[i];
        next += (run.start - next) & (alignment_of(aligned_starts[i]) - 1);
        writer->arena_offsets[i] = next;
        writer->data_offsets[i] = header->data_size;
        header->data_size += run.end - run.start;
        if (header->data_size > PTRDIFF_MAX / 2)
            return no_memory(writer);
        next += run.end - run.start + 1; /* one run's end is not the next one's start */
    }
    header->members_size = strlen(writer->members);
    header->runs_size = put_runs(writer, NULL);
    header->links_size = (next + RBI_BYTES_PER_LINK_BYTE - 1) / RBI_BYTES_PER_LINK_BYTE;
    header->image_size = sizeof *header + header->members_size + header->runs_size +
                         header->links_size + header->data_size + sizeof(uint64_t);
    return ROOTBALL_OK;
}

/* What to add to a host address in this run, to get its offset in the arena. */
static uintptr_t shift_of(const struct writer *writer, const struct rbi_image_span *run)
{
    return writer->arena_offsets[run - writer->blocks.runs.items] - run->start;
}

static rootball_status copy_blocks(struct writer *writer)
{
    struct rbi_image_header *header = &writer->header;
    writer->image = rbi_prefer_huge_pages(malloc(header->image_size), header->image_size);
    if (!writer->image)
        return no_memory(writer);

    const struct rbi_request *request = writer->request;
    uintptr_t root = (uintptr_t)request->host;
    memcpy(header->magic, RBI_IMAGE_MAGIC, sizeof header->magic);
    header->version = ROOTBALL_IMAGE_VERSION;
    header->root_size = request->size;
    header->root_count = (uint64_t)request->count;
    if (request->count > 0)
        header->root_offset = root + shift_of(writer, rbi_finder_find(&writer->blocks, root));

    unsigned char *at = mempcpy(writer->image, header, sizeof *header);
    at = mempcpy(at, writer->members, header->members_size);
    writer->links = at + put_runs(writer, at);
    memset(writer->links, 0, header->links_size);
    at = writer->data = writer->links + header->links_size;
    for (size_t i = 0; i < writer->blocks.runs.count; i++) {
        struct rbi_image_span run = writer->blocks.runs.items[i];
        if (run.end > run.start)
            at = mempcpy(at, (const void *)run.start, run.end - run.start);
    }
    return ROOTBALL_OK;
}

static rootball_status store_pointer(struct writer *writer, uintptr_t where,
                                     enum rbi_stop_kind kind, uintptr_t target)
{
    const struct rbi_image_span *home = rbi_finder_find(&writer->blocks, where);
    if (!home || home->end - where < sizeof(uintptr_t))
        return blame(writer, where, "lies in no block that the shape brings",
                     "visit the table or object that holds this pointer too");
    size_t word = (where + shift_of(writer, home)) / sizeof(uintptr_t);
    unsigned char bit = (unsigned char)(1U << word % 8);
    bool linked = writer->links[word / 8] & bit;
    unsigned char *slot = writer->data + writer->data_offsets[home - writer->blocks.runs.items] +
                          (where - home->start);
    if (kind == RBI_STOP_KEPT) {
        if (!linked)
            memset(slot, 0, sizeof(uintptr_t));
        return ROOTBALL_OK;
    }

    const struct rbi_image_span *run = rbi_finder_find(&writer->blocks, target);
    if (!run)
        return blame(writer, where, "is an alias of data that the shape does not bring",
                     "visit that data too, or use ROOTBALL_KEEP to store null");
    rbi_prefetch_past((uintptr_t)writer->data +
                      writer->data_offsets[run - writer->blocks.runs.items]);
    uintptr_t value = target;
    if (kind == RBI_STOP_BLOCK)
        memcpy(&value, (const void *)where, sizeof value);
    value += shift_of(writer, run);
    if (linked && memcmp(slot, &value, sizeof value) != 0)
        return blame(writer, where, "is visited twice, with sections that lie apart",
                     "visit it once, with a section that covers both");
    memcpy(slot, &value, sizeof value);
    writer->links[word / 8] |= bit;
    return ROOTBALL_OK;
}

static rootball_status write_image(struct writer *writer)
{
    rootball_status status = collect(writer);
    if (status == ROOTBALL_OK)
        status = lay_out(writer);
    if (status == ROOTBALL_OK)
        status = copy_blocks(writer);
    for (size_t i = 0; status == ROOTBALL_OK && i < writer->pointers.count; i++) {
        struct rbi_image_span pointer = writer->pointers.items[i];
        uintptr_t kind = pointer.start % sizeof(void *);
        status = store_pointer(writer, pointer.start - kind, (enum rbi_stop_kind)kind, pointer.end);
    }
    if (status != ROOTBALL_OK)
        return status;
    size_t checked = writer->header.image_size - sizeof(uint64_t);
    uint64_t checksum = rbi_image_checksum(writer->image, checked);
    memcpy(writer->image + checked, &checksum, sizeof checksum);
    return ROOTBALL_OK;
}

rootball_status rootball_pickle_(void **image, size_t *image_size, ROOTBALL_ROOT_PARAMETERS_)
{
    (void)flags;
    struct rbi_request request = {.host = root,
                                  .count = count,
                                  .size = size,
                                  .scalar = count == 1,
                                  .shape = shape,
                                  .origin = {text, file, line}};
    if (!image || !image_size)
        return rbi_conclude(
            rbi_fail(ROOTBALL_ERROR_ARGUMENT, "rootball_pickle has nowhere to put the image"),
            &request.origin);

    struct writer writer = {.request = &request};
    rootball_status status = write_image(&writer);
    *image = status == ROOTBALL_OK ? writer.image : NULL;
    *image_size = status == ROOTBALL_OK ? writer.header.image_size : 0;
    if (status != ROOTBALL_OK)
        free(writer.image);
    rbi_tour_free(&writer.tour);
    free(writer.blocks.runs.items);
    free(writer.pointers.items);
    free(writer.arena_offsets);
    free(writer.members);
    return rbi_conclude(status, &request.origin);
}
