// Embedded structs and arrays of pointers, anonymous members, a tagged union, bit-fields, a void
// pointer, and types that are local or have no name.
#include <stdio.h>
#include <stdlib.h>

struct span { int n; float *at; };
struct block {
    unsigned kind : 2, level : 5;
    struct span edges[2][2];
    double *velocity[3];
    struct { long *count; };
    union { int *whole; float *real; } value;
    void *payload;
    int (*compare)(const void *, const void *);
    double (*stress)[3];
};

static struct { int n; short *samples; } recorder;

int main(void)
{
    struct local {
        int n;
        int *spare, *item;
#pragma rootball shape(item[0:n]) exclude(spare)
    } list = {3, NULL, calloc(50, sizeof(int))};
    struct block *b = calloc(2, sizeof *b);
    for (int k = 0; k < 2; k++) {
        b[k].kind = k;
        for (int e = 0; e < 4; e++)
            b[k].edges[e / 2][e % 2] = (struct span){e + 1, calloc(e + 1, sizeof(float))};
        for (int d = 0; d < 3; d++)
            b[k].velocity[d] = calloc(4, sizeof(double));
        b[k].count = calloc(1, sizeof(long));
        b[k].value.whole = calloc(2, sizeof(int));
        b[k].payload = calloc(3, sizeof(long));
        b[k].stress = calloc(2, sizeof *b->stress);
    }
    recorder.samples = calloc(recorder.n = 2, sizeof(short));

#pragma acc parallel loop copy(b[0:2], list)
    for (int k = 0; k < 2; k++) {
        struct span *s = &b[k].edges[1][1];
        s->at[s->n - 1] = 1.5f + k;
        b[k].velocity[2][3] = 7 + k;
        *b[k].count = 11;
        if (b[k].kind)
            b[k].value.real[1] = 0.25f;
        else
            b[k].value.whole[1] = 25;
        ((long *)b[k].payload)[2] = 99;
        b[k].stress[1][2] = -4;
        list.item[k + 1] = recorder.samples[k] = 3 + k;
    }
    printf("%g %g %ld %d %g %ld %g %d %d\n", b[1].edges[1][1].at[3], b[1].velocity[2][3], *b[0].count,
           b[0].value.whole[1], b[1].value.real[1], ((long *)b[1].payload)[2], b[0].stress[1][2],
           list.item[2], recorder.samples[1]);
    return 0;
}
