/* Feeds the reader damaged images under a right checksum, so that the damage reaches every check
 * behind it. An image is refused, or else gives a structure that can be read to its ends and
 * pickled again. A sanitizer build sees any stray access.    usage: pickle_fuzz [ROUNDS
 * [FIRST_SEED]] */
#include "specimen.h"

#include "pickle/image.h"

#include <stdlib.h>
#include <string.h>

static unsigned rounds = 50000, first_seed = 1;

static size_t below(unsigned *random, size_t limit)
{
    return (size_t)rand_r(random) % limit;
}

static void damage(struct image image, unsigned *random)
{
    static const uint64_t extremes[] = {
        0, 1, 8, 4096, INT32_MAX, UINT32_MAX, INT64_MAX, 1UL << 63, UINT64_MAX - 7, UINT64_MAX};
    char *at = (char *)image.bytes + below(random, image.size - 8);
    uint64_t word;
    memcpy(&word, at, sizeof word);
    switch (below(random, 5)) {
    case 0:
        word ^= 1U << below(random, 8);
        break;
    case 1:
        word = (word & ~(uint64_t)0xFF) | below(random, 256);
        break;
    case 2:
        word += (below(random, 33) - 16) * 8;
        break;
    case 3:
        word = extremes[below(random, sizeof extremes / sizeof *extremes)];
        break;
    default:
        memcpy(&word, (char *)image.bytes + below(random, image.size - 8), sizeof word);
    }
    memcpy(at, &word, sizeof word);
}

/* Moves the border between two sections, which a change to one size alone never survives. */
static void shift_sections(struct image image, unsigned *random)
{
    struct rbi_image_header *header = image.bytes;
    uint64_t *sizes[] = {&header->members_size, &header->runs_size, &header->links_size,
                         &header->data_size};
    size_t amount = below(random, 16);
    *sizes[below(random, 4)] += amount;
    *sizes[below(random, 4)] -= amount;
}

/* Returns whether the image was accepted. */
static int try_image(struct image image, unsigned seed)
{
    struct specimen *copy;
    size_t count;
    rootball_status status =
        rootball_unpickle(image.bytes, image.size, &copy, &count, specimen_shape);
    if (status == ROOTBALL_ERROR_IMAGE && !copy)
        return 0;
    struct image again = {0};
    if (status != ROOTBALL_OK ||
        rootball_pickle(copy, count, specimen_shape, &again.bytes, &again.size) != ROOTBALL_OK)
        fail_msg("seed %u: %s", seed, rootball_last_error());
    for (size_t i = 0; i < count; i++) {
        volatile uint64_t sum = read_specimen(copy + i);
        (void)sum;
    }
    free(again.bytes);
    assert_int_equal(rootball_free_unpickled(copy), ROOTBALL_OK);
    return 1;
}

static void damaged_images_are_refused_or_sound(void **state)
{
    (void)state;
    struct image original = specimen_image();
    struct image image = specimen_image();
    unsigned accepted = 0;
    for (unsigned seed = first_seed; seed < first_seed + rounds; seed++) {
        unsigned random = seed * 2654435761U;
        memcpy(image.bytes, original.bytes, image.size);
        if (below(&random, 16) == 0)
            shift_sections(image, &random);
        for (size_t changes = 1 + below(&random, 3); changes > 0; changes--)
            damage(image, &random);
        reseal(image);
        accepted += (unsigned)try_image(image, seed);
    }
    print_message("%u of %u damaged images were still sound\n", accepted, rounds);
    /* Damage to plain data is accepted, which shows that the fuzzer gets past the checksum. */
    assert_in_range(accepted, rounds / 100, rounds / 2);
    free(image.bytes);
    free(original.bytes);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        rounds = (unsigned)strtoul(argv[1], NULL, 10);
    if (argc > 2)
        first_seed = (unsigned)strtoul(argv[2], NULL, 10);
    rootball_set_logger(silence, NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(damaged_images_are_refused_or_sound)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
