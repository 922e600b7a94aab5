/* Which box filter best restores a noisy image? Each candidate is one image and one radius.
 * The candidates for an image share its original and its noisy copy. */
#ifndef DEMO_POPULATION_H
#define DEMO_POPULATION_H

#include "image.h"

struct candidate {
    const struct image *original, *noisy;
    struct image filtered;
    int radius;
    double error; /* the mean square, of filtered against original */
};

/* kernels.c: filters and scores all candidates, which must be on the device. */
void evaluate(struct candidate *population, int count);

int best_of(const struct candidate *population, int count);

/* The clock is read at the start, and after each of the three stages. */
enum { STARTED, COPIED_IN, EVALUATED, COPIED_OUT, MOMENTS };
double now(void);

/* with_directives.c or with_library.c: moves the population to the device, evaluates it there, and
 * brings back the errors and the best image. Returns the best, or -1 after an error. */
int find_best(struct candidate *population, int count, double times[MOMENTS]);

#endif
