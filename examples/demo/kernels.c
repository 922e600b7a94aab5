/* Ordinary OpenACC kernels, which follow the structure's pointers as host code would. */
#include "population.h"

/* clang-format off */

static void filter(struct candidate *population, int count, int i)
{
    int width = population[i].filtered.width;
    int height = population[i].filtered.height;
    int radius = population[i].radius;

#pragma acc parallel loop gang vector collapse(2) present(population[0:count])
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++) {
            int red = 0, green = 0, blue = 0, n = 0;
#pragma acc loop seq collapse(2) reduction(+:red, green, blue, n)
            for (int dy = -radius; dy <= radius; dy++)
                for (int dx = -radius; dx <= radius; dx++)
                    if (y + dy >= 0 && y + dy < height && x + dx >= 0 && x + dx < width) {
                        struct pixel near = population[i].noisy->rows[y + dy][x + dx];
                        red += near.red;
                        green += near.green;
                        blue += near.blue;
                        n++;
                    }
            /* NOLINTBEGIN(clang-analyzer-core.DivideZero): the pixel itself always counts. */
            struct pixel *out = &population[i].filtered.rows[y][x];
            out->red = (unsigned char)((red + n / 2) / n);
            out->green = (unsigned char)((green + n / 2) / n);
            out->blue = (unsigned char)((blue + n / 2) / n);
            /* NOLINTEND(clang-analyzer-core.DivideZero) */
        }
}

static void score(struct candidate *population, int count)
{
#pragma acc parallel loop gang present(population[0:count])
    for (int i = 0; i < count; i++) {
        int width = population[i].filtered.width;
        int height = population[i].filtered.height;
        long sum = 0;
#pragma acc loop worker vector collapse(2) reduction(+:sum)
        for (int y = 0; y < height; y++)
            for (int x = 0; x < width; x++) {
                struct pixel a = population[i].filtered.rows[y][x];
                struct pixel b = population[i].original->rows[y][x];
                int red = a.red - b.red, green = a.green - b.green, blue = a.blue - b.blue;
                sum += red * red + green * green + blue * blue;
            }
        population[i].error = (double)sum / (3.0 * width * height);
    }
}

void evaluate(struct candidate *population, int count)
{
    for (int i = 0; i < count; i++)
        filter(population, count, i);
    score(population, count);
}
