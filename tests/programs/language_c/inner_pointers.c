// Pointers to structs that are embedded in others. What lies around them is of another type, here
// an integer that holds a live address, and must arrive unchanged.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

struct image { long width; int *pixels; };
struct source { long id; uintptr_t key; struct image original; };
struct job { struct image *input, *layers; struct source *owner; };

static int last(const struct image *image) { return image->pixels[image->width - 1]; }

int main(void)
{
    struct source *s = (struct source *)calloc(2, sizeof *s);
    struct image *layers = (struct image *)calloc(2, sizeof *layers);
    for (int k = 0; k < 2; k++) {
        s[k].original.width = layers[k].width = 3;
        s[k].original.pixels = (int *)calloc(3, sizeof(int));
        layers[k].pixels = (int *)calloc(3, sizeof(int));
        s[k].original.pixels[2] = 5 + k;
        s[k].key = (uintptr_t)layers[k].pixels;
    }
    struct job job = {&s[1].original, layers, &s[1]};
    uintptr_t seen = 0;
#pragma acc serial copy(job, seen)
    {
        job.layers[1].pixels[0] = last(job.input) + job.input->width;
        seen = job.owner->key;
    }
    printf("%d %d\n", layers[1].pixels[0], seen == s[1].key);
    return 0;
}
