/* Loops as OpenACC users write them, timed with their data present. cuda.cu has the same rows. */
#include "problems.h"

#include <math.h>

// clang-format off

static void triad(double *restrict a, const double *restrict b, const double *restrict c, int n)
{
#pragma acc parallel loop present(a[0:n], b[0:n], c[0:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.4 * c[i];
}

static void triad_kernels(double *restrict a, const double *restrict b, const double *restrict c,
                          int n)
{
#pragma acc kernels present(a[0:n], b[0:n], c[0:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.4 * c[i];
}

static void triad_independent(double *restrict a, const double *restrict b,
                              const double *restrict c, int n)
{
#pragma acc kernels loop independent present(a[0:n], b[0:n], c[0:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.4 * c[i];
}

static double dot(const double *b, const double *c, int n)
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(b[0:n], c[0:n])
    for (int i = 0; i < n; i++)
        sum += b[i] * c[i];
    return sum;
}

static double jacobi_nested(double *restrict v, const double *restrict u, int m)
{
    double err = 0;
#pragma acc parallel loop reduction(max:err) present(u[0:m*m], v[0:m*m])
    for (int j = 1; j < m - 1; j++) {
#pragma acc loop reduction(max:err)
        for (int i = 1; i < m - 1; i++) {
            RELAX;
        }
    }
    return err;
}

static double jacobi_outer(double *restrict v, const double *restrict u, int m)
{
    double err = 0;
#pragma acc parallel loop reduction(max:err) present(u[0:m*m], v[0:m*m])
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < m - 1; i++) {
            RELAX;
        }
    return err;
}

static double jacobi_collapse(double *restrict v, const double *restrict u, int m)
{
    double err = 0;
#pragma acc parallel loop collapse(2) reduction(max:err) present(u[0:m*m], v[0:m*m])
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < m - 1; i++) {
            RELAX;
        }
    return err;
}

static double jacobi_kernels(double *restrict v, const double *restrict u, int m)
{
    double err = 0;
#pragma acc kernels present(u[0:m*m], v[0:m*m])
    for (int j = 1; j < m - 1; j++)
        for (int i = 1; i < m - 1; i++) {
            RELAX;
        }
    return err;
}

static void spmv(const struct matrix *a, const double *x, double *y)
{
    int rows = a->rows;
#pragma acc parallel loop present(a[0:1], x[0:rows], y[0:rows])
    for (int i = 0; i < rows; i++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int k = a->start[i]; k < a->start[i + 1]; k++)
            sum += a->value[k] * x[a->column[k]];
        y[i] = sum;
    }
}

static void blur(const struct image *in, struct image *out)
{
    int w = in->w, h = in->h;
#pragma acc parallel loop collapse(2) present(in[0:1], out[0:1])
    for (int y = 0; y < h; y++)
        for (int x = 0; x < w; x++) {
            BLUR;
        }
}

static void gravity(struct body *b, int n)
{
#pragma acc parallel loop present(b[0:n])
    for (int i = 0; i < n; i++) {
        PULL;
    }
}

static void decay(double *restrict a, const double *restrict b, int n)
{
#pragma acc parallel loop present(a[0:n], b[0:n])
    for (int i = 0; i < n; i++)
        DECAY;
}

static double records(const struct record *z, int n)
{
    double sum = 0;
#pragma acc parallel loop reduction(+:sum) present(z[0:n])
    for (int i = 0; i < n; i++)
        for (int r = 0; r < 4; r++)
            for (int c = 0; c < 16; c++)
                sum += z[i].rows[r][c];
    return sum;
}

/* ---- More forms ---- */

static void product_collapse(double *restrict a, const double *restrict b, const double *restrict c,
                             int m)
{
#pragma acc parallel loop collapse(2) present(a[0:m*m], b[0:m*m], c[0:m*m])
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++) {
            double sum = 0;
            for (int k = 0; k < m; k++)
                sum += b[i * m + k] * c[k * m + j];
            a[i * m + j] = sum;
        }
}

static void product_nested(double *restrict a, const double *restrict b, const double *restrict c,
                           int m)
{
#pragma acc parallel loop present(a[0:m*m], b[0:m*m], c[0:m*m])
    for (int i = 0; i < m; i++) {
#pragma acc loop
        for (int j = 0; j < m; j++) {
            double sum = 0;
#pragma acc loop reduction(+:sum)
            for (int k = 0; k < m; k++)
                sum += b[i * m + k] * c[k * m + j];
            a[i * m + j] = sum;
        }
    }
}

static void product_in_place(double *a, const double *b, const double *c, int m)
{
#pragma acc kernels present(a[0:m*m], b[0:m*m], c[0:m*m])
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++) {
            a[i * m + j] = 0;
            for (int k = 0; k < m; k++)
                a[i * m + j] += b[i * m + k] * c[k * m + j];
        }
}

static void by_rows(double *restrict a, const double *restrict b, const double *restrict c, int m)
{
#pragma acc parallel loop present(a[0:m], b[0:m*m], c[0:m])
    for (int i = 0; i < m; i++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int j = 0; j < m; j++)
            sum += b[i * m + j] * c[j];
        a[i] = sum;
    }
}

static void by_rows_in_place(double *a, const double *b, const double *c, int m)
{
#pragma acc kernels present(a[0:m], b[0:m*m], c[0:m])
    for (int i = 0; i < m; i++) {
        a[i] = 0;
        for (int j = 0; j < m; j++)
            a[i] += b[i * m + j] * c[j];
    }
}

static void by_columns(double *restrict a, const double *restrict b, const double *restrict c,
                       int m)
{
#pragma acc parallel loop present(a[0:m], b[0:m*m], c[0:m])
    for (int i = 0; i < m; i++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int j = 0; j < m; j++)
            sum += b[j * m + i] * c[j];
        a[i] = sum;
    }
}

static void stencil_nested(double *restrict v, const double *restrict u, int m)
{
#pragma acc parallel loop present(u[0:m*m*m], v[0:m*m*m])
    for (int k = 1; k < m - 1; k++) {
#pragma acc loop
        for (int j = 1; j < m - 1; j++) {
#pragma acc loop
            for (int i = 1; i < m - 1; i++) {
                DIFFUSE;
            }
        }
    }
}

static void stencil_collapse(double *restrict v, const double *restrict u, int m)
{
#pragma acc parallel loop collapse(3) present(u[0:m*m*m], v[0:m*m*m])
    for (int k = 1; k < m - 1; k++)
        for (int j = 1; j < m - 1; j++)
            for (int i = 1; i < m - 1; i++) {
                DIFFUSE;
            }
}

static void stencil_kernels(double *restrict v, const double *restrict u, int m)
{
#pragma acc kernels present(u[0:m*m*m], v[0:m*m*m])
    for (int k = 1; k < m - 1; k++)
        for (int j = 1; j < m - 1; j++)
            for (int i = 1; i < m - 1; i++) {
                DIFFUSE;
            }
}

static void transpose(double *restrict a, const double *restrict b, int m)
{
#pragma acc parallel loop collapse(2) present(a[0:m*m], b[0:m*m])
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++)
            a[i * m + j] = b[j * m + i];
}

static void transpose_tile(double *restrict a, const double *restrict b, int m)
{
#pragma acc parallel loop tile(32, 8) present(a[0:m*m], b[0:m*m])
    for (int i = 0; i < m; i++)
        for (int j = 0; j < m; j++)
            a[i * m + j] = b[j * m + i];
}

static void histogram_atomic(int *bins, const int *keys, int n)
{
#pragma acc parallel loop present(bins[0:BINS], keys[0:n])
    for (int i = 0; i < n; i++) {
#pragma acc atomic update
        bins[keys[i]]++;
    }
}

static void histogram_reduction(int *bins, const int *keys, int n)
{
#pragma acc parallel loop reduction(+:bins[0:BINS]) present(bins[0:BINS], keys[0:n])
    for (int i = 0; i < n; i++)
        bins[keys[i]]++;
}

static void short_inner(double *restrict a, const double *restrict b, const double *restrict c,
                        int n, int width)
{
#pragma acc parallel loop present(a[0:n*width], b[0:n*width], c[0:n])
    for (int i = 0; i < n; i++) {
#pragma acc loop
        for (int k = 0; k < width; k++)
            a[i * width + k] = b[i * width + k] * c[i];
    }
}

static void short_outer(double *restrict a, const double *restrict b, int rows, int n)
{
#pragma acc parallel loop present(a[0:rows], b[0:rows*n])
    for (int r = 0; r < rows; r++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int i = 0; i < n; i++)
            sum += b[r * n + i];
        a[r] = sum;
    }
}

static void gang_scratch(double *restrict a, const double *restrict b, int rows)
{
    double line[SCRATCH];
#pragma acc parallel loop gang private(line) present(a[0:rows*SCRATCH], b[0:rows*SCRATCH])
    for (int r = 0; r < rows; r++) {
#pragma acc loop vector
        for (int i = 0; i < SCRATCH; i++)
            line[i] = b[r * SCRATCH + i] * b[r * SCRATCH + i];
#pragma acc loop vector
        for (int i = 0; i < SCRATCH; i++)
            a[r * SCRATCH + i] = line[i] + line[SCRATCH - 1 - i];
    }
}

#pragma acc routine vector
static void normalise(double *to, const double *from, int m)
{
    double sum = 0;
#pragma acc loop vector reduction(+:sum)
    for (int i = 0; i < m; i++)
        sum += from[i];
#pragma acc loop vector
    for (int i = 0; i < m; i++)
        to[i] = from[i] / sum;
}

static void vector_routine(double *restrict a, const double *restrict b, int m)
{
#pragma acc parallel loop gang present(a[0:m*m], b[0:m*m])
    for (int r = 0; r < m; r++)
        normalise(a + r * m, b + r * m, m);
}

static void triangle(double *restrict a, const double *restrict b, const double *restrict c, int m)
{
#pragma acc parallel loop present(a[0:m*m], b[0:m*m], c[0:m])
    for (int i = 0; i < m; i++) {
#pragma acc loop
        for (int j = 0; j <= i; j++)
            a[i * m + j] = b[i * m + j] - c[i] * c[j];
    }
}

static void axpy(float *y, const float *x, float alpha, int n)
{
#pragma acc parallel loop present(x[0:n], y[0:n])
    for (int i = 0; i < n; i++)
        y[i] += alpha * x[i];
}

static void time_steps(double *restrict u, double *restrict v, const double *restrict source, int n)
{
#pragma acc kernels present(u[0:n], v[0:n], source[0:n])
    for (int step = 0; step < STEPS; step++) {
        for (int i = 1; i < n - 1; i++)
            v[i] = 0.5 * (u[i - 1] + u[i + 1]) + source[i];
        for (int i = 1; i < n - 1; i++)
            u[i] = v[i];
    }
}

static void given_sizes(double *restrict a, const double *restrict b, const double *restrict c,
                        int n)
{
#pragma acc parallel loop gang vector num_gangs(1024) vector_length(256)                           \
    present(a[0:n], b[0:n], c[0:n])
    for (int i = 0; i < n; i++)
        a[i] = b[i] + 0.4 * c[i];
}

static void series(double *restrict a, const double *restrict b, int n)
{
#pragma acc parallel loop present(a[0:n], b[0:n])
    for (int i = 0; i < n; i++) {
        SERIES;
    }
}

static void series_of_floats(float *restrict y, const float *restrict x, int n)
{
#pragma acc parallel loop present(x[0:n], y[0:n])
    for (int i = 0; i < n; i++) {
        SERIES_OF_FLOATS;
    }
}

/* ---- The rows ---- */

static double *a, *b, *c;
static float *x, *y;
static int *keys, *bins;

static void clear_outputs(void)
{
    int n = size.n;
#pragma acc parallel loop present(a[0:n], y[0:n], bins[0:BINS])
    for (int i = 0; i < n; i++) {
        a[i] = y[i] = 0;
        if (i < BINS)
            bins[i] = 0;
    }
}

static double doubles(int count)
{
#pragma acc update self(a[0:count])
    return digest_doubles(a, count);
}

static double floats(int count)
{
#pragma acc update self(y[0:count])
    return digest_floats(y, count);
}

static double counts(void)
{
#pragma acc update self(bins[0:BINS])
    return digest_ints(bins, BINS);
}

static double pixels(const struct image *image)
{
#pragma acc update self(image[0:1])
    return digest_image(image);
}

static double pulls(const struct body *bodies)
{
#pragma acc update self(bodies[0:size.bodies])
    return digest_bodies(bodies);
}

static void first_rows(const struct problems *p)
{
    const char *work = "loops";
    int n = size.n, m = size.side;
    double s = 0;
    struct matrix matrix = p->matrix;
    struct image in = p->in, out = p->out;
    struct body *bodies = p->bodies;
    struct record *z = p->records;
#pragma acc enter data copyin(matrix, in, out, bodies[0:size.bodies], z[0:size.records])
    ROW("triad", triad(a, b, c, n), doubles(n));
    ROW("dot", s = dot(b, c, n), s);
    ROW("jacobi-nested", s = jacobi_nested(a, b, m), (1 + s) * doubles(m * m));
    ROW("jacobi-outer", s = jacobi_outer(a, b, m), (1 + s) * doubles(m * m));
    ROW("jacobi-collapse", s = jacobi_collapse(a, b, m), (1 + s) * doubles(m * m));
    ROW("spmv", spmv(&matrix, b, a), doubles(matrix.rows));
    ROW("blur", blur(&in, &out), pixels(&out));
    ROW_OF_FLOATS("gravity", gravity(bodies, size.bodies), pulls(bodies));
    ROW("decay", decay(a, b, n / 4), doubles(n / 4));
    ROW("sum-records", s = records(z, size.records), s);
    ROW("small-triad", triad(a, b, c, SMALL), doubles(SMALL));
    ROW("small-dot", s = dot(b, c, SMALL), s);
    ROW("kernels-independent", triad_independent(a, b, c, n), doubles(n));
    ROW("kernels-triad", triad_kernels(a, b, c, n), doubles(n));
    ROW("kernels-jacobi", s = jacobi_kernels(a, b, m), (1 + s) * doubles(m * m));
#pragma acc exit data delete (matrix, in, out, bodies[0:size.bodies], z[0:size.records])
}

static void more_rows(void)
{
    const char *work = "more-loops";
    int n = size.n, m = size.side, cube = size.cube, cells = cube * cube * cube,
        side = size.product;
    ROW("product-collapse", product_collapse(a, b, c, side), doubles(side * side));
    ROW("product-nested", product_nested(a, b, c, side), doubles(side * side));
    ROW("product-in-place", product_in_place(a, b, c, side), doubles(side * side));
    ROW("by-rows", by_rows(a, b, c, m), doubles(m));
    ROW("by-rows-in-place", by_rows_in_place(a, b, c, m), doubles(m));
    ROW("by-columns", by_columns(a, b, c, m), doubles(m));
    ROW("stencil-nested", stencil_nested(a, b, cube), doubles(cells));
    ROW("stencil-collapse", stencil_collapse(a, b, cube), doubles(cells));
    ROW("stencil-kernels", stencil_kernels(a, b, cube), doubles(cells));
    ROW("transpose", transpose(a, b, m), doubles(m * m));
    ROW("transpose-tile", transpose_tile(a, b, m), doubles(m * m));
    ROW("histogram-atomic", histogram_atomic(bins, keys, n / 4), counts());
    ROW("histogram-reduction", histogram_reduction(bins, keys, n), counts());
    ROW("short-inner", short_inner(a, b, c, n / 4 / SHORT, SHORT), doubles(n / 4));
    ROW("short-outer", short_outer(a, b, FEW, n / FEW), doubles(FEW));
    ROW("gang-scratch", gang_scratch(a, b, n / 4 / SCRATCH), doubles(n / 4));
    ROW("vector-routine", vector_routine(a, b, m), doubles(m * m));
    ROW("triangle", triangle(a, b, c, m), doubles(m * m));
    ROW("axpy", axpy(y, x, 0.5f, n), floats(n));
    ROW("time-steps", time_steps(a, a + n / 64, b, n / 64), doubles(n / 64));
    ROW("given-sizes", given_sizes(a, b, c, n), doubles(n));
    ROW("series", series(a, b, n / 16), doubles(n / 16));
    ROW_OF_FLOATS("series-of-floats", series_of_floats(y, x, n / 16), floats(n / 16));
    ROW("std-vector", vectors_triad(), vectors_digest());
}

int main(int argc, char **argv)
{
    struct problems p = make_problems(argc, argv);
    a = p.a, b = p.b, c = p.c, x = p.x, y = p.y, keys = p.keys, bins = p.bins;
#pragma acc enter data copyin(a[0:size.n], b[0:size.n], c[0:size.n], x[0:size.n], y[0:size.n])
#pragma acc enter data copyin(keys[0:size.n], bins[0:BINS])
    first_rows(&p);
    vectors_enter(&p);
    more_rows();
}
