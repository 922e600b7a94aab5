#include <stdlib.h>

struct engine { int cylinders; long *strokes; };
struct car { int wheels; struct engine *engine; };

struct engine *new_engine(int cylinders)
{
    struct engine *engine = malloc(sizeof *engine);
    *engine = (struct engine){cylinders, calloc(cylinders, sizeof(long))};
    return engine;
}

void run(struct car *car)
{
#pragma acc parallel loop present(car)
    for (int i = 0; i < car->engine->cylinders; i++)
        car->engine->strokes[i] += i * car->wheels;
}

long work(const struct engine *engine) { return engine->strokes[engine->cylinders - 1]; }
