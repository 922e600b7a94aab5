/* The generator. Allocations are often moved onto a 64 KB boundary, where the engine's tables have
 * their seams, or just beside one. */
#include "graph.h"

#include <stdlib.h>
#include <string.h>

enum { SEAM = 1 << 16, LEAST_GAP = 8 };

struct graph graph;

static uint64_t random_state;
static struct lengths *all_lengths;

static const struct plan {
    size_t allocations, most_vertices, most_bytes, seam_odds, most_kids;
} plans[] = {[GRAPH_SMALL] = {10, 6, 300, 5, 2},
             [GRAPH_MEDIUM] = {24, 150, 90000, 4, 2},
             [GRAPH_LARGE] = {60, 4000, 400000, 4, 5}},
  *plan;

ROOTBALL_SHAPE(vertex_shape, struct vertex, v)
{
    const struct lengths *lengths = lengths_of(v);
    ROOTBALL_ALIAS(v->cursor);
    ROOTBALL_OBJECTS(v->kids, lengths->nkids, vertex_shape);
    ROOTBALL_SECTION(v->bytes, lengths->first, lengths->nbytes);
    ROOTBALL_ARRAY(v->constants, lengths->nconstants);
}

/* SplitMix64. */
size_t random_below(size_t bound)
{
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (size_t)((unsigned __int128)(z ^ z >> 31) * bound >> 64);
}

struct lengths *lengths_of(const struct vertex *vertex)
{
    return &all_lengths[(size_t)((const unsigned char *)vertex - graph.arena) / sizeof *vertex];
}

const struct allocation *random_allocation(void)
{
    return &graph.allocations[random_below(graph.count)];
}

static const struct allocation *random_allocation_of(bool vertices)
{
    return &graph.allocations[2 * random_below(graph.count / 2) + !vertices];
}

struct vertex *random_vertex(void)
{
    const struct allocation *array = random_allocation_of(true);
    return (struct vertex *)array->start + random_below(array->size / sizeof(struct vertex));
}

/* Mostly a few elements, sometimes all that there is room for. */
static int random_length(size_t room, size_t usual)
{
    bool all = random_below(plan == &plans[GRAPH_LARGE] ? 5000 : 12) == 0;
    return (int)(all ? room : 1 + random_below(room < usual ? room : usual));
}

/* Some part of an allocation, or nothing. */
static void *random_block(bool vertices, int *count)
{
    *count = 0;
    if (random_below(plan->most_kids + 1) == 0)
        return NULL;
    const struct allocation *from = random_allocation_of(vertices);
    size_t element = vertices ? sizeof(struct vertex) : 1;
    size_t first = random_below(4) ? random_below(from->size / element) : 0;
    *count = random_length(from->size / element - first, vertices ? plan->most_kids : 70);
    return from->start + first * element;
}

static void place_cursor(struct vertex *vertex)
{
    const struct lengths *lengths = lengths_of(vertex);
    size_t count = (size_t)lengths->nbytes;
    size_t at = random_below(3) ? random_below(count + 1) : count;
    vertex->cursor = count && random_below(4) ? vertex->bytes + lengths->first + at : NULL;
}

static void repoint_bytes(struct vertex *vertex)
{
    static const int firsts[] = {0, 0, 0, 0, 1, 1, -3, 70000};
    struct lengths *lengths = lengths_of(vertex);
    unsigned char *block = random_block(false, &lengths->nbytes);
    lengths->first = block ? firsts[random_below(COUNT_OF(firsts))] : 0;
    vertex->bytes = block ? block - lengths->first : NULL;
    place_cursor(vertex);
}

/* The bytes from here to the end of their allocation. */
static size_t room_at(const void *start)
{
    const struct allocation *found = graph.allocations;
    while (found->start + found->size <= (const unsigned char *)start)
        found++;
    return (size_t)(found->start + found->size - (const unsigned char *)start);
}

void graph_edit(struct vertex *vertex)
{
    struct lengths *lengths = lengths_of(vertex);
    size_t choice = random_below(6);
    if (choice == 0) {
        vertex->kids = random_block(true, &lengths->nkids);
    } else if (choice == 1) {
        vertex->constants = random_block(false, &lengths->nconstants);
    } else if (choice == 2 && vertex->kids) {
        lengths->nkids = random_length(room_at(vertex->kids) / sizeof *vertex, 6);
    } else if (choice >= 4 && vertex->bytes) {
        lengths->nbytes = random_length(room_at(vertex->bytes + lengths->first), 500);
        place_cursor(vertex);
    } else {
        repoint_bytes(vertex);
    }
}

/* The next allocation's offset: near the last, or so that it starts at, ends at or spans a seam. */
static size_t next_offset(size_t end, size_t size, size_t alignment)
{
    size_t offset = end + LEAST_GAP + random_below(40);
    if (random_below(plan->seam_odds) == 0) {
        size_t seam = (offset + size + SEAM - 1) / SEAM * SEAM;
        const size_t before[] = {0, size, random_below(size)};
        offset = seam - before[random_below(COUNT_OF(before))];
    }
    return (offset + alignment - 1) / alignment * alignment;
}

static void lay_out(void)
{
    size_t *offsets = TAKE(size_t, plan->allocations);
    size_t end = 0;
    graph.count = plan->allocations;
    graph.allocations = TAKE(struct allocation, graph.count);
    for (size_t i = 0; i < graph.count; i++) {
        bool vertices = i % 2 == 0;
        size_t most_bytes = random_below(3) ? plan->most_bytes : 100;
        size_t size = vertices ? (1 + random_below(plan->most_vertices)) * sizeof(struct vertex)
                               : 1 + random_below(most_bytes);
        offsets[i] = next_offset(end, size, vertices ? _Alignof(struct vertex) : 1);
        graph.allocations[i] = (struct allocation){NULL, size, vertices};
        end = offsets[i] + size;
    }
    graph.size = end + LEAST_GAP;
    graph.arena = aligned_alloc(SEAM, (graph.size + SEAM - 1) / SEAM * SEAM);
    all_lengths = calloc(graph.size / sizeof(struct vertex) + 1, sizeof *all_lengths);
    if (!graph.arena || !all_lengths)
        abort();
    for (size_t i = 0; i < graph.count; i++)
        graph.allocations[i].start = graph.arena + offsets[i];
}

void graph_make(uint64_t seed, enum graph_scale scale)
{
    random_state = seed;
    plan = &plans[scale];
    lay_out();
    memset(graph.arena, 0xee, graph.size);
    for (size_t i = 0; i < graph.count; i++) {
        const struct allocation *allocation = &graph.allocations[i];
        for (size_t at = 0; at < allocation->size; at++)
            allocation->start[at] = (unsigned char)random_below(256);
        for (size_t at = 0; allocation->has_vertices && at < allocation->size;
             at += sizeof(struct vertex)) {
            struct vertex *vertex = (struct vertex *)(allocation->start + at);
            vertex->kids = random_block(true, &lengths_of(vertex)->nkids);
            vertex->constants = random_block(false, &lengths_of(vertex)->nconstants);
            repoint_bytes(vertex);
        }
    }
}

void graph_free(void)
{
    free(graph.arena);
    free(all_lengths);
    graph = (struct graph){0};
    all_lengths = NULL;
}
