/* Pickling the records, beside one flat copy of as many bytes into fresh memory. */
#include "rootball_pickle.h"
#include "table.h"

#include <stdlib.h>
#include <string.h>

enum { WIDTH = 16, ROWS = 4 };

struct record {
    int *array, **rows;
};

static ROOTBALL_SHAPE(record_shape, struct record, record)
{
    ROOTBALL_ARRAY(record->array, WIDTH);
    ROOTBALL_TABLE(record->rows, ROWS, WIDTH);
}

static void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory)
        bench_fail("pickle: no memory");
    return memory;
}

static struct record *make_records(size_t count)
{
    struct record *records = allocate(count, sizeof *records);
    for (size_t i = 0; i < count; i++) {
        records[i].array = allocate(WIDTH, sizeof(int));
        records[i].rows = allocate(ROWS, sizeof(int *));
        for (int row = 0; row < ROWS; row++) {
            records[i].rows[row] = allocate(WIDTH, sizeof(int));
            records[i].rows[row][row] = (int)i;
        }
    }
    return records;
}

static void free_records(struct record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (int row = 0; row < ROWS; row++)
            free(records[i].rows[row]);
        free(records[i].rows);
        free(records[i].array);
    }
    free(records);
}

/* Sets the three times, and returns the image's size. */
static size_t run_once(const struct record *records, size_t count, double *pickle, double *unpickle,
                       double *flat)
{
    void *image = NULL;
    size_t size = 0;
    size_t copied = 0;
    struct record *copy = NULL;
    double start = bench_now();
    rootball_pickle(records, count, record_shape, &image, &size);
    *pickle = bench_now() - start;
    start = bench_now();
    if (!image || rootball_unpickle(image, size, &copy, &copied, record_shape) != ROOTBALL_OK)
        bench_fail("pickle: %s", rootball_last_error());
    *unpickle = bench_now() - start;
    for (size_t i = 0; i < count; i++)
        if (copied != count || copy[i].rows[i % ROWS][i % ROWS] != (int)i)
            bench_fail("pickle: record %zu came back wrong", i);
    rootball_free_unpickled(copy);

    start = bench_now();
    char *bytes = memcpy(allocate(size, 1), image, size);
    *flat = bench_now() - start;
    if (memcmp(bytes, image, size) != 0)
        bench_fail("pickle: the flat copy is wrong");
    free(bytes);
    free(image);
    return size;
}

int main(int argc, char **argv)
{
    struct bench_options options = bench_start(argc, argv);
    if (!bench_wants("pickle"))
        return 0;
    size_t count = options.quick ? 1000 : 200000;
    size_t runs = (size_t)options.runs;
    struct record *records = make_records(count);
    double *times = allocate(3 * runs, sizeof *times);
    size_t size = 0;
    for (size_t i = 0; i < runs; i++)
        size = run_once(records, count, &times[i], &times[runs + i], &times[2 * runs + i]);

    const char *steps[] = {"records to image", "image to records"};
    for (size_t step = 0; step < 2; step++) {
        bench_row("pickle", steps[step], "rootball", bench_median(times + step * runs, runs), size,
                  NULL);
        bench_row("pickle", steps[step], "flat memcpy", bench_median(times + 2 * runs, runs), size,
                  NULL);
    }
    free(times);
    free_records(records, count);
    return 0;
}
