/* The data, the loop bodies and the timing that openacc.c and cuda.cu share. */
#ifndef ROOTBALL_BENCH_LOOPS_PROBLEMS_H
#define ROOTBALL_BENCH_LOOPS_PROBLEMS_H

#include "../table.h"

#ifdef __cplusplus
extern "C" {
#endif

/* --quick makes them tiny. All are multiples of what the CUDA kernels' blocks need. */
struct sizes {
    int n, side, cube, product, grid, bodies, records;
};
extern struct sizes size;

enum { BINS = 256, SCRATCH = 256, SHORT = 4, FEW = 8, STEPS = 100, SMALL = 1000 };

struct matrix {
    int rows, *start, *column;
    double *value;
};

struct image {
    int w, h;
    unsigned char **rows;
};

struct body {
    float x, y, z, ax, ay, az;
};

struct record {
    int n, **rows;
};

/* The arrays have size.n elements. Loops read b, c, x and keys, and write a, y and bins. */
struct problems {
    double *a, *b, *c;
    float *x, *y;
    int *keys, *bins;
    struct matrix matrix;
    struct image in, out;
    struct body *bodies;
    struct record *records;
};

struct problems make_problems(int argc, char **argv);

#define RELAX                                                                                      \
    v[j * m + i] =                                                                                 \
        0.25 * (u[j * m + i - 1] + u[j * m + i + 1] + u[(j - 1) * m + i] + u[(j + 1) * m + i]);    \
    err = fmax(err, fabs(v[j * m + i] - u[j * m + i]))
#define BLUR                                                                                       \
    int sum = 0, count = 0;                                                                        \
    for (int q = y < 3 ? 0 : y - 3; q <= y + 3 && q < h; q++)                                      \
        for (int p = x < 3 ? 0 : x - 3; p <= x + 3 && p < w; p++) {                                \
            sum += in->rows[q][p];                                                                 \
            count++;                                                                               \
        }                                                                                          \
    out->rows[y][x] = (unsigned char)(sum / count)
#define PULL                                                                                       \
    float ax = 0, ay = 0, az = 0;                                                                  \
    for (int j = 0; j < n; j++) {                                                                  \
        float dx = b[j].x - b[i].x, dy = b[j].y - b[i].y, dz = b[j].z - b[i].z;                    \
        float r = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + 1e-3f), r3 = r * r * r;               \
        ax += dx * r3;                                                                             \
        ay += dy * r3;                                                                             \
        az += dz * r3;                                                                             \
    }                                                                                              \
    b[i].ax = ax;                                                                                  \
    b[i].ay = ay;                                                                                  \
    b[i].az = az
#define DECAY a[i] = exp(-b[i]) * sin(b[i]) + pow(b[i] + 1, 1.5)
#define DIFFUSE                                                                                    \
    int at = (k * m + j) * m + i;                                                                  \
    v[at] = 0.25 * u[at] + 0.125 * (u[at - 1] + u[at + 1] + u[at - m] + u[at + m] +                \
                                    u[at - m * m] + u[at + m * m])
/* These two are bound by arithmetic, so they time the maths functions. */
#define SERIES                                                                                     \
    double sum = 0;                                                                                \
    for (int k = 1; k <= 16; k++) {                                                                \
        double t = b[i] + k;                                                                       \
        sum += exp(-t) * cos(t) + log(t) * sin(2 * t) + pow(t, b[i]);                              \
    }                                                                                              \
    a[i] = sum
#define SERIES_OF_FLOATS                                                                           \
    float sum = 0;                                                                                 \
    for (int k = 1; k <= 16; k++) {                                                                \
        float t = x[i] + (float)k;                                                                 \
        sum += expf(-t) * cosf(t) + logf(t) * sinf(2 * t) + powf(t, x[i]);                         \
    }                                                                                              \
    y[i] = sum

/* Sums in which each element has a weight of its own, for comparing the two programs' results. */
double digest_doubles(const double *values, int count);
double digest_floats(const float *values, int count);
double digest_ints(const int *values, int count);
double digest_image(const struct image *image);
double digest_bodies(const struct body *bodies);

bool row_is_wanted(const char *work, const char *name);

/* Records the time since it was last called for this row, and says whether to run once more. */
bool row_goes_on(void);

/* Prints: work, name, median seconds, digest, and the relative error that the digest may have. */
void row_end(const char *work, const char *name, double digest, double tolerance);

/* The first run starts from outputs of zero, gives the digest, and is not timed. */
#define ROW_WITHIN(tolerance, name, call, digest)                                                  \
    do {                                                                                           \
        if (!row_is_wanted(work, name))                                                            \
            break;                                                                                 \
        clear_outputs();                                                                           \
        call;                                                                                      \
        double first = digest;                                                                     \
        while (row_goes_on())                                                                      \
            call;                                                                                  \
        row_end(work, name, first, tolerance);                                                     \
    } while (0)
#define ROW(name, call, digest) ROW_WITHIN(1e-11, name, call, digest)
#define ROW_OF_FLOATS(name, call, digest) ROW_WITHIN(1e-5, name, call, digest)

/* In vectors.cpp: a std::vector triad on copies of b and c. */
void vectors_enter(const struct problems *problems);
void vectors_triad(void);
double vectors_digest(void);

#ifdef __cplusplus
}
#endif

#endif
