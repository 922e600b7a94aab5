/* A byte-level model of docs/rules.md's "Inferred data", for a wrapped program: tracked_bytes SEEDS.
 *
 * Structs point to slices of one pool, which start at any byte and cross the table's windows. Random
 * directives, kernels and host writes are applied to the program and to one record for each byte.
 * After each, the table's invariants must hold, and both sides must have what the model says. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct rootball_device *rootball_open(const char *name);
const char *rbi_check_table(struct rootball_device *device);

enum { PAIRS = 3, SLICES = 2 * PAIRS + 1, MOST_BYTES = 70000, STEPS = 60 };

struct pair { unsigned char *first, *second; };

static struct pair pairs[PAIRS];
static int counts[PAIRS];
static bool is_named[SLICES];
static int bounds[SLICES + 1]; /* nothing points to the last slice */
static unsigned char *pool, seen[MOST_BYTES];

static struct byte {
    unsigned char host, device;
    bool is_stored; /* by a kernel, and not known to have come back */
} bytes[MOST_BYTES];

static unsigned seed, state;
static char journal[STEPS * 60];

static int pick(int count)
{
    return rand_r(&state) % count;
}

static void note(const char *step, int number)
{
    sprintf(journal + strlen(journal), "  %s %d\n", step, number);
}

static void require(bool holds, const char *problem, int byte)
{
    if (holds)
        return;
    printf("seed %u: %s (byte %d), after:\n%s", seed, problem, byte, journal);
    exit(1);
}

static unsigned char **member(int side, struct pair *pair)
{
    return side ? &pair->second : &pair->first;
}

static int slice_of(int owner, int side)
{
    int slice = 0;
    while (pool + bounds[slice] != *member(side, &pairs[owner]))
        slice++;
    return slice;
}

#define EACH_BYTE(byte, slice) \
    for (struct byte *byte = bytes + bounds[slice]; byte < bytes + bounds[(slice) + 1]; byte++)

static void model_send(int slice)
{
    EACH_BYTE(byte, slice)
        *byte = (struct byte){byte->host, byte->host, false};
}

static void model_fetch(int slice)
{
    EACH_BYTE(byte, slice)
        if (byte->is_stored)
            *byte = (struct byte){byte->device, byte->device, false};
}

static void write_on_host(int slice)
{
    for (int writes = 1 + pick(20); writes--;) {
        const int at = bounds[slice] + pick(bounds[slice + 1] - bounds[slice]);
        pool[at] = bytes[at].host = (unsigned char)pick(4);
    }
}

/* With few values, a kernel often stores the one that is there. */
static void store(int owner, int side)
{
    const int slice = slice_of(owner, side), size = bounds[slice + 1] - bounds[slice];
    const int first = pick(size), stride = 1 + pick(9), value = pick(4);
    const int end = first + 1 + pick(size - first);
    struct pair *pair = &pairs[owner];
    note("a kernel stores in slice", slice);
    #pragma acc parallel loop
    for (int i = first; i < end; i += stride)
        (side ? pair->second : pair->first)[i] = (unsigned char)value;
    for (int i = first; i < end; i += stride)
        bytes[bounds[slice] + i].device = (unsigned char)value, bytes[bounds[slice] + i].is_stored = true;
    if (!counts[owner])
        model_fetch(slice);
}

static void enter(int owner)
{
    note("copyin of pair", owner);
    #pragma acc enter data copyin(pairs[owner:1])
    for (int side = 0; side < 2 && !counts[owner]; side++)
        model_send(slice_of(owner, side));
    counts[owner]++;
}

/* A clause takes tracked bytes for absent, but for those that the device has stored. */
static void name_or_unname(int slice)
{
    unsigned char *data = pool + bounds[slice];
    const int size = bounds[slice + 1] - bounds[slice];
    note(is_named[slice] ? "copyout of slice" : "copyin of slice", slice);
    if (is_named[slice]) {
        #pragma acc exit data copyout(data[0:size])
        model_fetch(slice);
    } else {
        #pragma acc enter data copyin(data[0:size])
    }
    is_named[slice] = !is_named[slice];
}

static void leave(int owner)
{
    for (int side = 0; side < 2; side++)
        if (is_named[slice_of(owner, side)])
            name_or_unname(slice_of(owner, side));
    note("copyout of pair", owner);
    #pragma acc exit data copyout(pairs[owner:1])
    if (!--counts[owner])
        for (int side = 0; side < 2; side++)
            model_fetch(slice_of(owner, side));
}

/* A deep update passes over named bytes. */
static void update(int owner, bool to_host)
{
    note(to_host ? "update self of pair" : "host writes and update device of pair", owner);
    for (int side = 0; side < 2; side++) {
        const int slice = slice_of(owner, side);
        if (!is_named[slice] && !to_host)
            write_on_host(slice);
        if (!is_named[slice])
            (to_host ? model_fetch : model_send)(slice);
    }
    #pragma acc update self(pairs[owner:1]) if(to_host)
    #pragma acc update device(pairs[owner:1]) if(!to_host)
}

static void take_a_step(void)
{
    const int owner = pick(PAIRS), side = pick(2), choice = pick(10);
    struct pair *pair = &pairs[owner];
    if (choice < 3) {
        store(owner, side);
    } else if (choice == 3) {
        note("a swap in pair", owner);
        *pair = (struct pair){pair->second, pair->first};
    } else if (choice == 4) {
        const int slice = counts[owner] ? SLICES - 1 : slice_of(owner, side);
        note("the host writes slice", slice);
        write_on_host(slice);
    } else if (!counts[owner] || choice == 5) {
        enter(owner);
    } else if (choice == 6) {
        leave(owner);
    } else if (choice == 7) {
        name_or_unname(slice_of(owner, side));
    } else {
        update(owner, choice == 8);
    }
}

static void check_device(int owner, int side)
{
    const int slice = slice_of(owner, side), size = bounds[slice + 1] - bounds[slice];
    const struct pair *pair = &pairs[owner];
    #pragma acc parallel loop present(pair[0:1]) copyout(seen[0:size])
    for (int i = 0; i < size; i++)
        seen[i] = (side ? pair->second : pair->first)[i];
    for (int i = 0; i < size; i++)
        require(seen[i] == bytes[bounds[slice] + i].device, "the device differs", bounds[slice] + i);
}

/* A stored byte may come back early, with another slice of its pool. No other may change. */
static void check(struct rootball_device *device)
{
    const char *broken = rbi_check_table(device);
    require(!broken, broken, -1);
    for (int at = 0; at < bounds[SLICES]; at++) {
        if (bytes[at].is_stored && pool[at] == bytes[at].device)
            bytes[at].host = pool[at];
        require(pool[at] == bytes[at].host, "the host differs", at);
    }
    const int owner = pick(2 * PAIRS);
    if (owner < PAIRS && counts[owner])
        check_device(owner, pick(2));
}

static void make_pool(void)
{
    const int longest = pick(8) ? 100 : MOST_BYTES / SLICES;
    for (int slice = 0; slice < SLICES; slice++)
        bounds[slice + 1] = bounds[slice] + longest - pick(longest == 100 ? 99 : 500);
    pool = calloc((size_t)bounds[SLICES], 1);
    memset(bytes, 0, sizeof bytes);
    const int turn = pick(2 * PAIRS), step = pick(2) ? 1 : 2 * PAIRS - 1;
    for (int i = 0; i < 2 * PAIRS; i++)
        *member(i / PAIRS, &pairs[i % PAIRS]) = pool + bounds[(turn + i * step) % (2 * PAIRS)];
}

int main(int argc, char **argv)
{
    struct rootball_device *device = rootball_open(NULL);
    for (seed = 1; argc == 2 && seed <= (unsigned)atoi(argv[1]); seed++) {
        state = seed;
        journal[0] = '\0';
        make_pool();
        for (int step = 0; step < STEPS; step++) {
            take_a_step();
            check(device);
        }
        for (int owner = 0; owner < PAIRS; owner++)
            while (counts[owner])
                leave(owner);
        check(device);
        free(pool);
    }
    printf("%u seeds agree with the model\n", seed - 1);
    return seed == 1;
}
