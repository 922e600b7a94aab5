// Headers and extensions that libclang does not fully understand, around and inside a kernel.
#define _GNU_SOURCE
#include <assert.h>
#include <complex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

#define MAX(a, b) ({ __typeof__(a) a_ = (a), b_ = (b); a_ > b_ ? a_ : b_; })

struct wave { size_t n; double complex *psi; bool *mask; pthread_mutex_t lock; FILE *log; };

int main(void)
{
    int twice(int x) { return 2 * x; }
    struct wave w = {twice(2), calloc(4, sizeof *w.psi), calloc(4, 1), PTHREAD_MUTEX_INITIALIZER, stdout};
    register double *norm = calloc(4, sizeof *norm);
    assert(norm);
#pragma acc parallel loop copy(w, norm[0:4])
    for (size_t i = 0; i < w.n; i++) {
        w.psi[i] = i + 2.0 * I;
        w.mask[i] = isnan(norm[i]) || isfinite(creal(w.psi[i]));
        norm[i] = MAX(sqrt(creal(w.psi[i] * conj(w.psi[i]))), 2.5);
    }
    fprintf(w.log, "%.3f %.3f %d\n", norm[0], norm[3], w.mask[2]);
    return 0;
}
