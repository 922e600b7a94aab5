/* Exactly the stored bytes come back, however few or many they are and however they lie: in one
 * long array, in small blocks with gaps between them, and in a table of pointers. */
// modes: sim gpu
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONG = 9000003, ROWS = 30000, WIDTH = 41, PATTERNS = 6 };

struct data {
    unsigned char *bytes, **rows;
};

#pragma acc routine seq
static int is_stored(int pattern, long i)
{
    switch (pattern) {
    case 0: return i % 100003 == 7;
    case 1: return 1;
    case 2: return i % 2;
    case 3: return i / 8 % 6 == 3;
    case 4: return i / 70001 % 9 == 0;
    default: return (unsigned)i * 2654435761U >> 29 < 3;
    }
}

static void fill(struct data *d, int value)
{
    memset(d->bytes, value, LONG);
    for (long r = 0; r < ROWS; r++)
        memset(d->rows[r], value, WIDTH);
}

static long count_wrong(const struct data *d, int pattern)
{
    long wrong = 0;
    for (long i = 0; i < LONG; i++)
        wrong += d->bytes[i] != (is_stored(pattern, i) ? i % 199 : 255);
    for (long i = 0; i < ROWS * WIDTH; i++)
        wrong += d->rows[i / WIDTH][i % WIDTH] != (is_stored(pattern, i) ? i % 199 : 255);
    return wrong;
}

int main(void)
{
    struct data d = {malloc(LONG), malloc(ROWS * sizeof *d.rows)};
    for (long r = 0; r < ROWS; r++)
        d.rows[r] = malloc(WIDTH);
    fill(&d, 254);
#pragma acc data copyin(d)
    for (int pattern = 0; pattern < PATTERNS; pattern++) {
        unsigned char *first = d.rows[0], *second = d.rows[1];
        fill(&d, 255);
#pragma acc parallel loop
        for (long r = 0; r < ROWS; r += 2) {
            unsigned char *swapped = d.rows[r];
            if (r % 1000 == 0 || pattern == 1) {
                d.rows[r] = d.rows[r + 1];
                d.rows[r + 1] = swapped;
            }
        }
#pragma acc parallel loop
        for (long i = 0; i < LONG; i++) {
            if (is_stored(pattern, i))
                d.bytes[i] = i % 199;
            if (is_stored(pattern, i) && i < ROWS * WIDTH)
                d.rows[i / WIDTH][i % WIDTH] = i % 199;
        }
#pragma acc update self(d)
        printf("pattern %d: %ld wrong, %s\n", pattern, count_wrong(&d, pattern),
               d.rows[0] == second && d.rows[1] == first ? "swapped" : "not swapped");
    }
    return 0;
}
