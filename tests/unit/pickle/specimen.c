#include "specimen.h"

#include "pickle/image.h"

#include <string.h>

/* An image does not know its types' alignment, so a fuzzed one may shift an object within bounds.
 */
#define ANY_ALIGNMENT __attribute__((no_sanitize("alignment")))

enum { COUNT = 6, ROWS = 3, NODES = 4, SAMPLES = 5, FILLER = 0xEE };

ANY_ALIGNMENT ROOTBALL_SHAPE(node_shape, struct node, node)
{
    ROOTBALL_OBJECT(node->next, node_shape);
    ROOTBALL_OBJECT(node->previous, node_shape);
}

static ANY_ALIGNMENT ROOTBALL_SHAPE(packet_shape, struct packet, packet)
{
    ROOTBALL_FLEXIBLE(packet->samples, packet->length);
}

static ANY_ALIGNMENT ROOTBALL_SHAPE(range_shape, struct range, range)
{
    ROOTBALL_ALIAS(range->begin);
    ROOTBALL_ALIAS(range->end);
}

ANY_ALIGNMENT ROOTBALL_SHAPE(specimen_shape, struct specimen, s)
{
    ROOTBALL_MEMBER(s->all, range_shape);
    ROOTBALL_ARRAY(s->values, s->count);
    ROOTBALL_ARRAY(s->window, 3);
    ROOTBALL_SECTION(s->one_based, 1, s->count);
    ROOTBALL_ARRAY(s->lengths, s->rows);
    ROOTBALL_ARRAY(s->ragged, s->rows);
    for (int i = 0; i < s->rows; i++)
        ROOTBALL_ARRAY(s->ragged[i], s->lengths[i]);
    ROOTBALL_STRING(s->name);
    ROOTBALL_OBJECT(s->ring, node_shape);
    ROOTBALL_OBJECT(s->packet, packet_shape);
    ROOTBALL_KEEP(s->handle);
    if (s->empty)
        ROOTBALL_ARRAY(s->empty, 0);
}

static _Alignas(4096) unsigned char page[4096];

/* Leaves filler on both sides of each block. */
static void *take(size_t *used, size_t size, size_t alignment)
{
    size_t start = (*used + 8 + alignment - 1) / alignment * alignment;
    *used = start + size;
    return memset(page + start, 0, size);
}

static struct node *make_ring(size_t *used)
{
    struct node *nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = take(used, sizeof(struct node), 16);
    for (int i = 0; i < NODES; i++)
        *nodes[i] = (struct node){100 + i, nodes[(i + 1) % NODES], nodes[(i + NODES - 1) % NODES]};
    return nodes[0];
}

const struct specimen *specimen(void)
{
    memset(page, FILLER, sizeof page);
    size_t used = 0;
    double *values = take(&used, COUNT * sizeof *values, 256);
    struct specimen *s = take(&used, sizeof *s, 16);
    *s = (struct specimen){.count = COUNT,
                           .rows = ROWS,
                           .values = values,
                           .window = values + 2,
                           .all = {values, values + COUNT},
                           .handle = page + 4000};
    s->one_based = (float *)take(&used, COUNT * sizeof(float), 16) - 1;
    for (int i = 0; i < COUNT; i++) {
        values[i] = i + 0.5;
        s->one_based[i + 1] = (float)i;
    }
    s->lengths = take(&used, ROWS * sizeof *s->lengths, 16);
    s->ragged = take(&used, ROWS * sizeof *s->ragged, 16);
    for (int i = 1; i < ROWS; i++) {
        s->lengths[i] = i;
        s->ragged[i] = take(&used, (size_t)i * sizeof **s->ragged, 4);
        s->ragged[i][i - 1] = 10 * i;
    }
    s->name = memcpy(take(&used, sizeof "oak", 1), "oak", sizeof "oak");
    s->ring = make_ring(&used);
    s->packet = take(&used, sizeof *s->packet + SAMPLES * sizeof(int16_t), 16);
    s->packet->length = SAMPLES;
    s->packet->samples[SAMPLES - 1] = -7;
    s->empty = take(&used, 0, 16);
    return s;
}

void assert_is_specimen(const struct specimen *s)
{
    assert_int_equal(s->count, COUNT);
    assert_int_equal((uintptr_t)s->values % 256, 0);
    assert_ptr_equal(s->window, s->values + 2);
    assert_ptr_equal(s->all.begin, s->values);
    assert_ptr_equal(s->all.end, s->values + COUNT);
    for (int i = 0; i < COUNT; i++)
        assert_true(s->values[i] == i + 0.5 && s->one_based[i + 1] == (float)i);
    assert_null(s->ragged[0]);
    assert_int_equal(s->ragged[1][0], 10);
    assert_int_equal(s->ragged[2][1], 20);
    assert_string_equal(s->name, "oak");
    const struct node *node = s->ring;
    for (int i = 0; i < NODES; i++, node = node->next) {
        assert_int_equal(node->value, 100 + i);
        assert_ptr_equal(node->next->previous, node);
    }
    assert_ptr_equal(node, s->ring);
    assert_int_equal(s->packet->samples[SAMPLES - 1], -7);
    assert_null(s->handle);
    assert_non_null(s->empty);
}

static uint64_t read_bytes(const void *start, int64_t count, size_t size)
{
    return count > 0 ? rbi_image_checksum(start, (size_t)count * size) : 0;
}

ANY_ALIGNMENT uint64_t read_specimen(const struct specimen *s)
{
    uint64_t sum = read_bytes(s->values, s->count, sizeof(double)) +
                   read_bytes(s->window, 3, sizeof(double)) + (s->name ? strlen(s->name) : 0);
    if (s->count > 0)
        sum += read_bytes(s->one_based + 1, s->count, sizeof(float));
    for (int i = 0; i < s->rows; i++)
        sum += read_bytes(s->ragged[i], s->lengths[i], sizeof(int32_t));
    const struct node *node = s->ring;
    for (int i = 0; node && i < 2 * NODES; i++, node = node->next)
        sum += (uint64_t)node->value;
    return sum +
           (s->packet ? read_bytes(s->packet->samples, s->packet->length, sizeof(int16_t)) : 0);
}

struct image specimen_image(void)
{
    struct image image;
    const struct specimen *s = specimen();
    assert_int_equal(rootball_pickle(s, 1, specimen_shape, &image.bytes, &image.size), ROOTBALL_OK);
    return image;
}

void reseal(struct image image)
{
    uint64_t checksum = rbi_image_checksum(image.bytes, image.size - sizeof checksum);
    memcpy((char *)image.bytes + image.size - sizeof checksum, &checksum, sizeof checksum);
}

void silence(rootball_severity severity, const char *message, void *context)
{
    (void)severity;
    (void)message;
    (void)context;
}
