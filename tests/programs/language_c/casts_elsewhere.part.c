#include "casts_elsewhere.h"

#include <stdlib.h>

struct polygon { struct shape base; int n; double *sides; };

struct shape *make_polygon(double *sides)
{
    struct polygon *polygon = malloc(sizeof *polygon);
    *polygon = (struct polygon){{1}, 2, sides};
    return &polygon->base;
}

double perimeter(const struct shape *shape)
{
    const struct polygon *polygon = (const struct polygon *)shape;
    return polygon->sides[0] + polygon->sides[polygon->n - 1];
}

struct star { struct shape base; double *tips; };

struct shape *make_star(double *tips)
{
    struct star *star = malloc(sizeof *star);
    star->tips = tips;
    return &star->base;
}

double corners(const struct shape *shape) { return ((const struct star *)shape)->tips[1]; }
