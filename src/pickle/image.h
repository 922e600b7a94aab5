/* The stored form of a pickle, which docs/distributed.md describes.
 *
 * The reader rebuilds a structure inside one allocation, the arena. A run is a stretch of blocks
 * that overlap or touch. The image holds the runs' bytes with no padding, where each run goes in
 * the arena, and which of the arena's words are links: pointers, stored as arena offsets. */
#ifndef ROOTBALL_PICKLE_IMAGE_H
#define ROOTBALL_PICKLE_IMAGE_H

#include "base/report.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && sizeof(void *) == 8,
               "images are little-endian, with 8-byte pointers");

/* As in PNG, the high bit and the line ending show a transfer in text mode. */
#define RBI_IMAGE_MAGIC "\x89RBALL\r\n"

enum {
    RBI_ARENA_ALIGNMENT = 4096,
    RBI_BYTES_PER_LINK_BYTE = 64 /* of the arena: a bit for each 8-byte word */
};

/* The sections follow in this order: members, runs, links, data, and 8 bytes of checksum. */
struct rbi_image_header {
    char magic[8];
    uint64_t version;
    uint64_t image_size;
    uint64_t root_size, root_count, root_offset;
    uint64_t members_size, runs_size, links_size, data_size;
};

/* XXH64 with seed 0. */
uint64_t rbi_image_checksum(const void *bytes, size_t size);

#endif
