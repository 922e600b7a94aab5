// Arrays that are indexed from 1 or 2, of every small length, beside ranges with end pointers.
#include <stdio.h>
#include <stdlib.h>

struct point { double x, y, z, mass, charge; };
struct arrays { int n; double *begin, *end, *from_1, *from_2; float *narrow; struct point *points; };
enum { COUNT = 150 };

int main(void)
{
    struct arrays *all = calloc(COUNT, sizeof *all);
    for (int k = 0; k < COUNT; k++) {
        struct arrays *a = &all[k];
        a->n = k + 1;
        a->begin = calloc(a->n, sizeof(double));
        a->end = a->begin + a->n;
        a->from_1 = (double *)calloc(a->n, sizeof(double)) - 1;
        a->from_2 = (double *)calloc(a->n, sizeof(double)) - 2;
        a->narrow = (float *)calloc(a->n, sizeof(float)) - 1;
        a->points = (struct point *)calloc(a->n, sizeof(struct point)) - 1;
    }
    #pragma acc parallel loop copy(all[0:COUNT])
    for (int k = 0; k < COUNT; k++)
        for (int i = 1; i <= all[k].n; i++)
            all[k].end[-i] = all[k].from_1[i] = all[k].from_2[i + 1] = all[k].narrow[i] =
                all[k].points[i].charge = all[k].end - all[k].begin;
    int wrong = 0;
    for (struct arrays *a = all; a < all + COUNT; a++)
        for (int i = 1; i <= a->n; i++)
            wrong += a->end[-i] != a->n || a->from_1[i] != a->n || a->from_2[i + 1] != a->n ||
                     a->narrow[i] != a->n || a->points[i].charge != a->n;
    printf("%d wrong\n", wrong);
    return 0;
}
// A sanitizer's build tries only the first mode, and AddressSanitizer lays out memory its own way.
// modes: check sim gpu
