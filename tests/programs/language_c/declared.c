// Declared tables, ranges, input members, a counted flexible array, and a typedef as the type.
#include <stdio.h>
#include <stdlib.h>

typedef struct level_s {
    int nr, nc, lo, hi;
    double **cells;
    int *charge, *lookup;
    float *bands[2];
    struct level_s *next;
} level;
#pragma rootball shape(level: cells[0:nr][0:nc], charge[lo:hi - lo + 1], bands[0:2][0:nc], next) input(lookup[0:4])

struct packet { int length; long word[] __attribute__((counted_by(length))); };

static level *new_level(level *next)
{
    level *l = calloc(1, sizeof *l);
    *l = (level){2, 3, -2, 2, malloc(2 * sizeof(double *)), (int *)calloc(5, sizeof(int)) + 2,
                 calloc(4, sizeof(int)), {calloc(3, sizeof(float)), calloc(3, sizeof(float))}, next};
    for (int r = 0; r < 2; r++)
        l->cells[r] = calloc(3, sizeof(double));
    l->lookup[3] = 7;
    return l;
}

int main(void)
{
    level *top = new_level(new_level(NULL));
    struct packet *p = calloc(1, sizeof *p + 4 * sizeof(long));
    p->length = 4;
#pragma acc serial copy(top[0:1], p[0:1])
    for (level *l = top; l; l = l->next) {
        l->cells[1][2] = l->lookup[3];
        l->charge[-2] = l->charge[2] = 5;
        l->bands[1][2] = 1.5f;
        p->word[p->length - 1] += 21;
    }
    level *l = top->next;
    printf("%g %d %d %g %ld\n", l->cells[1][2], l->charge[-2], l->charge[2], l->bands[1][2], p->word[3]);
    return 0;
}
