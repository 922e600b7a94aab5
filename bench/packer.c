/* The peer to beat: a packer written by hand for these two types, with all that such code may
 * assume. Nothing is shared, the tree is complete, the device buffer is there already, and only
 * data comes back. Each thread packs into one pinned buffer while its other is on the bus, and the
 * size of a chunk is chosen by trial for each work. */
#include "gpu.h"
#include "peers.h"
#include "team.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { LEAST_CHUNK = 1 << 17, MOST_CHUNK = 1 << 21, TRIALS = 3 };

/* Records ahead of the one being copied whose table, and then whose rows, are fetched. Long tables
 * have long rows, for which the hardware's own prefetching does as well. */
enum { TABLE_AHEAD = 16, ROWS_AHEAD = 8, MOST_ROWS_AHEAD = 8 };

struct buffer {
    char *start;
    void *stream;
    size_t unit, size; /* of what is being received */
};

static struct channel {
    _Alignas(128) struct buffer buffers[2];
    struct buffer *current;
    char *cursor, *end;
    char *unsent;           /* the packed bytes from here to the cursor */
    char *on_device;        /* go here; or the next bytes come from here */
    size_t unit, remaining; /* of what is still to be asked for */
} channels[TEAM_LIMIT];

/* A unit is a run of records or a subtree; the tree's last unit is its top. */
static struct {
    const struct structure *structure;
    char *on_device;
    size_t chunk, units;
    size_t records_a_unit;
    int subtree_height;
    struct extent {
        size_t offset, size;
    } * extents;
    atomic_size_t used;
} pack;

static void use_other_buffer(struct channel *channel)
{
    channel->current = &channel->buffers[channel->current == channel->buffers];
    gpu_wait(channel->current->stream);
    channel->unsent = channel->cursor = channel->current->start;
    channel->end = channel->cursor + pack.chunk;
}

static void send_packed(struct channel *channel)
{
    size_t size = (size_t)(channel->cursor - channel->unsent);
    if (size)
        gpu_start_send(channel->current->stream, channel->on_device, channel->unsent, size);
    channel->on_device += size;
    channel->unsent = channel->cursor;
}

static void seek(struct channel *channel, size_t offset)
{
    if (channel->on_device + (channel->cursor - channel->unsent) == pack.on_device + offset)
        return;
    send_packed(channel);
    channel->on_device = pack.on_device + offset;
}

static inline void put(struct channel *channel, const void *from, size_t size)
{
    const char *rest = from;
    for (size_t room = 0; size > (room = (size_t)(channel->end - channel->cursor)); size -= room) {
        channel->cursor = mempcpy(channel->cursor, rest, room);
        rest += room;
        send_packed(channel);
        use_other_buffer(channel);
    }
    if (size)
        channel->cursor = mempcpy(channel->cursor, rest, size);
}

/* Asks for the next chunk, into the buffer just emptied. */
static void request(struct channel *channel)
{
    if (!channel->remaining && team_claim(&channel->unit)) {
        channel->on_device = pack.on_device + pack.extents[channel->unit].offset;
        channel->remaining = pack.extents[channel->unit].size;
    }
    struct buffer *buffer = channel->current;
    buffer->unit = channel->unit;
    buffer->size = channel->remaining < pack.chunk ? channel->remaining : pack.chunk;
    if (buffer->size)
        gpu_start_receive(buffer->stream, buffer->start, channel->on_device, buffer->size);
    channel->on_device += buffer->size;
    channel->remaining -= buffer->size;
}

static void next_chunk(struct channel *channel)
{
    request(channel);
    channel->current = &channel->buffers[channel->current == channel->buffers];
    if (channel->current->size)
        gpu_wait(channel->current->stream);
    channel->cursor = channel->current->start;
    channel->end = channel->cursor + channel->current->size;
}

/* A null `to` skips the bytes. */
static inline void get(struct channel *channel, void *to, size_t size)
{
    char *rest = to;
    for (size_t room = 0; size > (room = (size_t)(channel->end - channel->cursor)); size -= room) {
        rest = rest ? mempcpy(rest, channel->cursor, room) : NULL;
        next_chunk(channel);
    }
    if (rest)
        memcpy(rest, channel->cursor, size);
    channel->cursor += size;
}

static size_t row_size(const struct record *record)
{
    return record->ncolumns * sizeof(uint32_t);
}

static size_t packed_size(const struct record *record)
{
    return record->n * sizeof(uint32_t) + record->nrows * (sizeof(void *) + row_size(record));
}

static const struct record *unit_start(size_t unit)
{
    size_t first = unit * pack.records_a_unit;
    return pack.structure->records +
           (first < pack.structure->count ? first : pack.structure->count);
}

static inline void prefetch(const struct record *record, const struct record *end)
{
    if (end - record <= TABLE_AHEAD || record[ROWS_AHEAD].nrows > MOST_ROWS_AHEAD)
        return;
    __builtin_prefetch(record[TABLE_AHEAD].rows);
    __builtin_prefetch(record[TABLE_AHEAD].values);
    for (size_t r = 0; r < record[ROWS_AHEAD].nrows; r++) {
        __builtin_prefetch(record[ROWS_AHEAD].rows[r]);
        __builtin_prefetch(record[ROWS_AHEAD].rows[r] + record[ROWS_AHEAD].ncolumns - 1);
    }
}

/* On the device a record's table comes first, then its values, then its rows. */
static void pack_structs(struct channel *channel, size_t unit)
{
    const struct record *end = unit_start(unit + 1);
    size_t size = 0;
    for (const struct record *record = unit_start(unit); record < end; record++)
        size += packed_size(record);
    pack.extents[unit] = (struct extent){atomic_fetch_add(&pack.used, size), size};
    char *data = pack.on_device + pack.extents[unit].offset;
    seek(channel, unit * pack.records_a_unit * sizeof(struct record));
    for (const struct record *record = unit_start(unit); record < end; record++) {
        struct record copy = *record;
        copy.rows = (uint32_t **)data;
        copy.values = (uint32_t *)(copy.rows + copy.nrows);
        put(channel, &copy, sizeof copy);
        data += packed_size(record);
    }
}

static void pack_records(struct channel *channel, size_t unit)
{
    const struct record *end = unit_start(unit + 1);
    char *data = pack.on_device + pack.extents[unit].offset;
    seek(channel, pack.extents[unit].offset);
    for (const struct record *record = unit_start(unit); record < end; record++) {
        prefetch(record, end);
        data += record->nrows * sizeof(void *) + record->n * sizeof(uint32_t);
        for (size_t r = 0; r < record->nrows; r++, data += row_size(record))
            put(channel, &data, sizeof data);
        put(channel, record->values, record->n * sizeof(uint32_t));
        for (size_t r = 0; r < record->nrows; r++)
            put(channel, record->rows[r], row_size(record));
    }
}

static void unpack_records(struct channel *channel, size_t unit)
{
    const struct record *end = unit_start(unit + 1);
    for (const struct record *record = unit_start(unit); record < end; record++) {
        prefetch(record, end);
        get(channel, NULL, record->nrows * sizeof(void *));
        get(channel, record->values, record->n * sizeof(uint32_t));
        for (size_t r = 0; r < record->nrows; r++)
            get(channel, record->rows[r], row_size(record));
    }
}

/* The top's nodes lie first, by number, and then the subtrees, each in preorder. */
static struct node *node_on_device(size_t number)
{
    size_t subtrees = pack.units - 1;
    size_t nodes = ((size_t)1 << pack.subtree_height) - 1;
    size_t index = number < subtrees ? number - 1 : subtrees - 1 + (number - subtrees) * nodes;
    return number ? (struct node *)pack.on_device + index : NULL;
}

static void pack_subtree(struct channel *channel, const struct node *node, struct node *at,
                         struct node *parent, int height)
{
    struct node copy = {NULL, NULL, parent, node->value};
    if (node->left) {
        copy.left = at + 1;
        copy.right = at + ((size_t)1 << (height - 1));
    }
    put(channel, &copy, sizeof copy);
    if (node->left) {
        pack_subtree(channel, node->left, copy.left, at, height - 1);
        pack_subtree(channel, node->right, copy.right, at, height - 1);
    }
}

static void pack_tree(struct channel *channel, size_t unit)
{
    size_t subtrees = pack.units - 1;
    size_t first = unit < subtrees ? subtrees + unit : 1;
    size_t nodes = (unit < subtrees ? (size_t)1 << pack.subtree_height : subtrees) - 1;
    pack.extents[unit] = (struct extent){(size_t)((char *)node_on_device(first) - pack.on_device),
                                         nodes * sizeof(struct node)};
    seek(channel, pack.extents[unit].offset);
    if (unit < subtrees)
        pack_subtree(channel, tree_node(pack.structure->tree, first), node_on_device(first),
                     node_on_device(first / 2), pack.subtree_height);
    for (size_t number = 1; unit == subtrees && number < subtrees; number++) {
        struct node copy = {node_on_device(2 * number), node_on_device(2 * number + 1),
                            node_on_device(number / 2),
                            tree_node(pack.structure->tree, number)->value};
        put(channel, &copy, sizeof copy);
    }
}

static inline void unpack_node(struct channel *channel, struct node *node)
{
    get(channel, NULL, offsetof(struct node, value));
    get(channel, &node->value, sizeof node->value);
}

static void unpack_subtree(struct channel *channel, struct node *node)
{
    unpack_node(channel, node);
    if (node->left) {
        unpack_subtree(channel, node->left);
        unpack_subtree(channel, node->right);
    }
}

static void unpack_tree(struct channel *channel, size_t unit)
{
    size_t subtrees = pack.units - 1;
    if (unit < subtrees)
        unpack_subtree(channel, tree_node(pack.structure->tree, subtrees + unit));
    for (size_t number = 1; unit == subtrees && number < subtrees; number++)
        unpack_node(channel, tree_node(pack.structure->tree, number));
}

static void send_units(int thread, void *with_structs)
{
    struct channel *channel = &channels[thread];
    gpu_bind();
    channel->unsent = channel->cursor = channel->current->start;
    channel->end = channel->cursor + pack.chunk;
    size_t sent = 0;
    for (size_t unit = 0; team_claim(&unit); sent++) {
        if (sent)
            use_other_buffer(channel);
        if (*(const bool *)with_structs && !pack.structure->tree)
            pack_structs(channel, unit);
        (pack.structure->tree ? pack_tree : pack_records)(channel, unit);
        send_packed(channel);
    }
    if (sent)
        gpu_wait(channel->current->stream);
    if (sent && pack.structure->bytes > pack.chunk)
        use_other_buffer(channel);
}

static void receive_units(int thread, void *context)
{
    (void)context;
    struct channel *channel = &channels[thread];
    gpu_bind();
    request(channel);
    channel->current = &channel->buffers[channel->current == channel->buffers];
    for (next_chunk(channel); channel->current->size; next_chunk(channel))
        (pack.structure->tree ? unpack_tree : unpack_records)(channel, channel->current->unit);
}

static void copy_in(struct structure *structure)
{
    pack.used = structure->count * sizeof(struct record);
    team_run(pack.units, send_units, &(bool){true});
}

static void update_device(struct structure *structure)
{
    (void)structure;
    team_run(pack.units, send_units, &(bool){false});
}

static void copy_out(struct structure *structure)
{
    (void)structure;
    team_run(pack.units, receive_units, NULL);
}

static void set_chunk(size_t chunk)
{
    const struct structure *structure = pack.structure;
    pack.chunk = chunk;
    if (structure->tree) {
        int fits = __builtin_ctzll(chunk / sizeof(struct node));
        int height = tree_height(structure);
        pack.subtree_height = fits < height ? fits : height - 1;
        pack.units = ((size_t)1 << (height - pack.subtree_height)) + 1;
    } else {
        size_t fit = chunk / (structure->bytes / structure->count);
        pack.records_a_unit = fit ? fit : 1;
        pack.units = (structure->count + pack.records_a_unit - 1) / pack.records_a_unit;
    }
    free(pack.extents);
    pack.extents = calloc(pack.units, sizeof *pack.extents);
    if (!pack.extents)
        bench_fail("out of memory");
}

static void open_channels(void)
{
    for (struct channel *channel = channels; channel < channels + team_size(); channel++) {
        for (int i = 0; i < 2; i++) {
            channel->buffers[i].start = gpu_allocate(PINNED_MEMORY, MOST_CHUNK);
            channel->buffers[i].stream = gpu_open_stream();
        }
        channel->current = channel->buffers;
    }
}

static void prepare(struct structure *structure)
{
    if (!channels[0].current)
        open_channels();
    pack.structure = structure;
    pack.on_device = gpu_allocate(DEVICE_MEMORY, structure->bytes);
    size_t best = 0;
    double least = 0;
    for (size_t chunk = LEAST_CHUNK; chunk <= MOST_CHUNK; chunk *= 2) {
        double seconds[TRIALS];
        set_chunk(chunk);
        for (int i = 0; i < TRIALS; i++) {
            double began = bench_now();
            copy_in(structure);
            copy_out(structure);
            seconds[i] = bench_now() - began;
        }
        if (!best || bench_median(seconds, TRIALS) < least) {
            best = chunk;
            least = bench_median(seconds, TRIALS);
        }
    }
    set_chunk(best);
}

static void finish(struct structure *structure)
{
    (void)structure;
    gpu_free(DEVICE_MEMORY, pack.on_device);
}

static uint64_t kernel(struct structure *structure)
{
    return gpu_visit(structure, pack.on_device);
}

const struct method packer = {.name = "packer",
                              .peer = PACKER,
                              .prepare = prepare,
                              .finish = finish,
                              .copy_in = copy_in,
                              .update_device = update_device,
                              .update_self = copy_out,
                              .copy_out = copy_out,
                              .kernel = kernel};
