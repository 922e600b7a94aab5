// Directives made by macros and _Pragma, continuation lines, old spellings, a macro in a shape,
// and constructs as the unbraced bodies of if, else, for and case.
#include <stdio.h>
#include <stdlib.h>

#define PRAGMA(x) _Pragma(#x)
#define FOR_ALL(i, n, ...) PRAGMA(acc parallel loop __VA_ARGS__) for (int i = 0; i < (n); i++)
#define ALL(s) s->v[0:s->n + GHOSTS]
#define GHOSTS 2

typedef struct {
    int n;
    double *v;
#pragma acc shape(v[0:n + GHOSTS]) init_needed(n)
} field;

static int calls;
static int yes(void) { return ++calls; }

int main(void)
{
    field *f = malloc(sizeof *f);
    *f = (field){6, calloc(8, sizeof(double))};
    for (int round = 0; round < 4; round++)
        if (round % 2)
            FOR_ALL(i, f->n + GHOSTS, pcopy(f[:1])) f->v[i] += i;
        else
#pragma acc kernels \
    present_or_copy(f[0:1]) /* a comment */ \
    , if(round >= 0)
            for (int i = 0; i < f->n; i++)
                if (i > 2)
                    f->v[i] *= 2;
                else
                    f->v[i] += 1;
    switch (f->n) {
    case 6:
#pragma acc data copy(f[0:1])
#pragma acc data present(ALL(f))
#pragma acc serial
        f->v[7] = -1;
        /* fall through */
    default:
        f->v[6] += 100;
    }
#ifdef _OPENACC
#pragma acc parallel loop copy(f[0:1]) if(yes())
#else
    yes();
#endif
    for (int i = 0; i < 8; i++)
        f->v[i] += 0.5;
    for (int i = 0; i < 8; i++)
        printf("%g ", f->v[i]);
    printf("after %d call\n", calls);
    return 0;
}
