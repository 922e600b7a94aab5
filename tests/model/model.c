/* The model's verbs, and the comparison with the real thing. */
#include "model.h"

#include "engine/audit.h"

#include <stdlib.h>
#include <string.h>

/* Vertices looked at on the device after each step; all bytes are compared when they return. */
enum { SAMPLES = 40 };

#define FOR_EACH_BYTE(at)                                                                          \
    for (const struct allocation *in = graph.allocations; in < graph.allocations + graph.count;    \
         in++)                                                                                     \
        for (size_t at = offset_of(in->start), end = (at) + in->size; (at) < end; (at)++)

struct model model;

static void *zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

void model_start(void)
{
    model = (struct model){.host = memcpy(zeroed(graph.size, 1), graph.arena, graph.size),
                           .device = zeroed(graph.size, 1),
                           .transferred = zeroed(graph.size, 1),
                           .bytes = zeroed(graph.size, sizeof *model.bytes)};
    FOR_EACH_BYTE(at)
    {
        size_t within = (at - offset_of(in->start)) % sizeof(struct vertex);
        model.bytes[at].in_vertex = in->has_vertices;
        model.bytes[at].in_pointer = in->has_vertices && within < offsetof(struct vertex, payload);
    }
}

void model_end(void)
{
    free(model.host);
    free(model.device);
    free(model.transferred);
    free(model.bytes);
    model = (struct model){0};
}

static void mark(const void *start, size_t size, bool writable)
{
    for (size_t i = 0; i < size; i++) {
        byte_at(start)[i].reached = true;
        byte_at(start)[i].reached_writably |= writable;
    }
}

static size_t push(const struct vertex **stack, size_t depth, const struct vertex *vertices,
                   size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!byte_at(&vertices[i])->reached) {
            mark(&vertices[i], sizeof *vertices, true);
            stack[depth++] = &vertices[i];
        }
    return depth;
}

void model_reach(const void *start, size_t size)
{
    FOR_EACH_BYTE(at)
    {
        model.bytes[at].reached = model.bytes[at].reached_writably = false;
    }
    if (!byte_at(start)->in_vertex) {
        mark(start, size, true);
        return;
    }
    const struct vertex **stack = zeroed(graph.size / sizeof **stack, sizeof(void *));
    size_t depth = push(stack, 0, start, size / sizeof **stack);
    while (depth) {
        const struct vertex *vertex = stack[--depth];
        const struct lengths *lengths = lengths_of(vertex);
        if (vertex->bytes)
            mark(vertex->bytes + lengths->first, (size_t)lengths->nbytes, true);
        mark(vertex->constants, (size_t)lengths->nconstants, false);
        depth = push(stack, depth, vertex->kids, (size_t)lengths->nkids);
    }
    free(stack);
}

void model_begin_handover(void)
{
    FOR_EACH_BYTE(at)
    {
        model.bytes[at].former_holders = model.bytes[at].holders;
        model.bytes[at].was_tracked = model.bytes[at].tracked;
    }
}

void model_end_handover(void)
{
    FOR_EACH_BYTE(at)
    {
        struct model_byte *byte = &model.bytes[at];
        if (byte->holders && byte->former_holders && !(byte->holders & byte->former_holders)) {
            byte->unset = !byte->in_pointer;
            byte->tracked |= byte->was_tracked;
        }
    }
}

void model_send(enum model_send what)
{
    FOR_EACH_BYTE(at)
    {
        struct model_byte *byte = &model.bytes[at];
        bool wanted = what == SEND_ALL || (what == SEND_NEW_AND_POINTERS && byte->in_pointer);
        if (byte->reached && (wanted || !byte->holders)) {
            model.device[at] = model.transferred[at] = model.host[at];
            byte->unset = what == SEND_NEW_SKELETON && !byte->in_vertex;
        }
    }
}

static void receive(size_t at)
{
    const struct model_byte *byte = &model.bytes[at];
    size_t size = byte->in_pointer ? sizeof(void *) : 1;
    if (at % size)
        return;
    bool changed = memcmp(&model.device[at], &model.transferred[at], size) != 0;
    /* An unchanged tracked byte may come back along with a changed neighbour, or stay. */
    bool stays = byte->in_pointer || (byte->tracked && graph.arena[at] == model.host[at]);
    if (changed || !stays)
        memcpy(&model.host[at], &model.device[at], size);
    memcpy(&model.transferred[at], &model.device[at], size);
}

void model_receive_reach(void)
{
    FOR_EACH_BYTE(at)
    {
        if (model.bytes[at].reached_writably)
            receive(at);
    }
}

void model_receive_entry(int entry, bool also_named_by_others)
{
    FOR_EACH_BYTE(at)
    {
        const struct model_byte *byte = &model.bytes[at];
        bool anothers = byte->named && in != model.entries[entry].root;
        if (byte->writers >> entry & 1 && (also_named_by_others || !anothers))
            receive(at);
    }
}

static unsigned char with_bit(unsigned char bits, int bit, bool value)
{
    return (unsigned char)((bits & ~(1 << bit)) | value << bit);
}

static void set_hold(struct model_byte *byte, int entry, bool holds, bool writes)
{
    byte->holders = with_bit(byte->holders, entry, holds);
    byte->writers = with_bit(byte->writers, entry, writes);
    if (!byte->holders)
        byte->tracked = byte->unset = false;
}

void model_hold(int entry)
{
    FOR_EACH_BYTE(at)
    {
        struct model_byte *byte = &model.bytes[at];
        set_hold(byte, entry, byte->reached, byte->reached_writably);
    }
}

void model_name(int entry, const struct allocation *root)
{
    model.entries[entry] = (struct model_entry){root, 1};
    for (size_t i = 0; i < root->size; i++)
        byte_at(root->start)[i].named = true;
}

void model_release(int entry)
{
    FOR_EACH_BYTE(at)
    {
        struct model_byte *byte = &model.bytes[at];
        if (in == model.entries[entry].root) {
            byte->named = false;
            byte->tracked = true;
            model.transferred[at] = model.device[at];
        }
        set_hold(byte, entry, false, false);
    }
    model.entries[entry] = (struct model_entry){0};
}

/* Looks up a block that must lie on the device in one piece, without pinning it. */
static const unsigned char *find(const void *host, size_t size)
{
    uintptr_t address = 0;
    if (rbi_find(device, host, size, 0, &address) < RBI_CARRIED)
        fail_msg("%zu bytes at offset %zu are not on the device in one piece", size,
                 offset_of(host));
    return (const unsigned char *)address;
}

static void fail_at(const char *side, size_t at, int value)
{
    const struct model_byte *byte = &model.bytes[at];
    fail_msg("the %s has %d at offset %zu; the model has %d on the host and %d on the device, "
             "holders %#x, writers %#x%s%s%s",
             side, value, at, model.host[at], model.device[at], byte->holders, byte->writers,
             byte->named ? ", named" : "", byte->tracked ? ", tracked" : "",
             byte->in_pointer ? ", pointer" : "");
}

static void check_data(const unsigned char *host, size_t size)
{
    unsigned char *seen = zeroed(size, 1);
    assert_true(device_read(device, seen, find(host, size), size));
    for (size_t i = 0, at = offset_of(host); i < size; i++, at++)
        if (seen[i] != model.device[at])
            fail_at("device", at, seen[i]);
    free(seen);
}

static void check_pointer(const void *seen, const void *host, int first, size_t size)
{
    if (host)
        assert_ptr_equal(seen, find((const unsigned char *)host + first, size) - first);
    else
        assert_null(seen);
}

/* Just past its block, a cursor may belong to a block that starts there. */
static void check_cursor(const struct vertex *vertex, struct vertex seen)
{
    if (!vertex->cursor)
        assert_null(seen.cursor);
    else if (seen.cursor - seen.bytes != vertex->cursor - vertex->bytes)
        assert_ptr_equal(seen.cursor, find(vertex->cursor, 1));
}

static void check_vertex(const struct vertex *vertex)
{
    const struct lengths *lengths = lengths_of(vertex);
    struct vertex seen = PEEK(*(const struct vertex *)find(vertex, sizeof *vertex));
    check_data((const unsigned char *)&vertex->payload, sizeof vertex->payload);
    check_pointer(seen.kids, vertex->kids, 0, (size_t)lengths->nkids * sizeof *vertex);
    check_pointer(seen.bytes, vertex->bytes, lengths->first, (size_t)lengths->nbytes);
    check_pointer(seen.constants, vertex->constants, 0, (size_t)lengths->nconstants);
    check_cursor(vertex, seen);
    if (vertex->bytes)
        check_data(vertex->bytes + lengths->first, (size_t)lengths->nbytes);
    if (vertex->constants)
        check_data(vertex->constants, (size_t)lengths->nconstants);
}

/* Learns what created bytes happen to hold, a piece at a time. */
static void adopt_unset(size_t at, size_t end)
{
    size_t size = 1;
    uintptr_t address = 0;
    while (at + size < end && model.bytes[at + size].unset)
        size++;
    while (size > 1 && rbi_find(device, graph.arena + at, size, 0, &address) < RBI_CARRIED)
        size /= 2;
    assert_true(device_read(device, &model.device[at], find(graph.arena + at, size), size));
    memcpy(&model.transferred[at], &model.device[at], size);
    while (size)
        model.bytes[at + --size].unset = false;
}

static void check_host(void)
{
    if (memcmp(graph.arena, model.host, graph.size) == 0)
        return;
    size_t at = 0;
    while (graph.arena[at] == model.host[at])
        at++;
    fail_at("host", at, graph.arena[at]);
}

void model_check(void)
{
    const char *broken = rbi_check_table(device);
    if (broken)
        fail_msg("the present table breaks an invariant: %s", broken);
    check_host();
    size_t present = 0;
    FOR_EACH_BYTE(at)
    {
        present += model.bytes[at].holders != 0;
        if (model.bytes[at].unset)
            adopt_unset(at, end);
    }
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), present);
    for (int i = 0; i < SAMPLES; i++) {
        const struct vertex *vertex = random_vertex();
        if (byte_at(vertex)->holders)
            check_vertex(vertex);
        const unsigned char *any = graph.arena + random_below(graph.size);
        assert_int_equal(!!rootball_is_present(device, any, 1), byte_at(any)->holders != 0);
    }
}
