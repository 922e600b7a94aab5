/* The demo's data movement, for any OpenACC compiler: two shapes, and one call to go in. */
#include "population.h"

#include <rootball.h>

static ROOTBALL_SHAPE(image_shape, struct image, image)
{
    ROOTBALL_TABLE(image->rows, image->height, image->width);
}

static ROOTBALL_SHAPE(candidate_shape, struct candidate, c)
{
    ROOTBALL_INPUT(ROOTBALL_OBJECT(c->original, image_shape));
    ROOTBALL_INPUT(ROOTBALL_OBJECT(c->noisy, image_shape));
    ROOTBALL_MEMBER(c->filtered, image_shape);
}

int find_best(struct candidate *population, int count, double times[MOMENTS])
{
    rootball_device *device = rootball_open("openacc");
    times[STARTED] = now();
    if (!rootball_copyin(device, population, count, candidate_shape))
        return -1;
    times[COPIED_IN] = now();

    evaluate(population, count);
    times[EVALUATED] = now();

    /* The structs alone, for their errors; then one image. */
    if (rootball_update_self(device, population, count, rootball_plain) != ROOTBALL_OK)
        return -1;
    int best = best_of(population, count);
    if (rootball_update_self(device, &population[best].filtered, 1, image_shape) != ROOTBALL_OK ||
        rootball_delete(device, population) != ROOTBALL_OK)
        return -1;
    times[COPIED_OUT] = now();
    return best;
}
