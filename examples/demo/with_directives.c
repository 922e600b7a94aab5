/* The demo's data movement, for rootball-cc: one clause brings every image and every row. */
#include "population.h"

/* clang-format off */

int find_best(struct candidate *population, int count, double times[MOMENTS])
{
    times[STARTED] = now();
#pragma acc enter data copyin(population[0:count])
    times[COPIED_IN] = now();

    evaluate(population, count);
    times[EVALUATED] = now();

    for (int i = 0; i < count; i++) {
#pragma acc update self(population[i].error)
    }
    int best = best_of(population, count);
    struct image *winner = &population[best].filtered;
#pragma acc update self(winner->rows[0:winner->height][0:winner->width])
#pragma acc exit data delete(population[0:count])
    times[COPIED_OUT] = now();
    return best;
}
