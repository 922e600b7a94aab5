// The rows of openacc.c as a CUDA programmer would first write them: 128 threads a block unless the
// problem suggests otherwise, and a wait after each row.
#include "problems.h"

#include <algorithm>
#include <cstdlib>
#include <vector>

#define EACH(i, n)                                                                                 \
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += gridDim.x * blockDim.x)

template <bool Max> __device__ void reduce(double x, double *to)
{
    __shared__ double part[4];
    for (int d = 16; d; d /= 2) {
        double y = __shfl_down_sync(~0u, x, d);
        x = Max ? fmax(x, y) : x + y;
    }
    if (threadIdx.x % 32 == 0)
        part[threadIdx.x / 32] = x;
    __syncthreads();
    if (threadIdx.x)
        return;
    for (int w = 1; w < 4; w++)
        x = Max ? fmax(x, part[w]) : x + part[w];
    if (Max)
        atomicMax((long long *)to, __double_as_longlong(x));
    else
        atomicAdd(to, x);
}

__global__ void triad(double *__restrict__ a, const double *__restrict__ b,
                      const double *__restrict__ c, int n)
{
    EACH(i, n) a[i] = b[i] + 0.4 * c[i];
}

__global__ void dot(const double *b, const double *c, int n, double *to)
{
    double s = 0;
    EACH(i, n) s += b[i] * c[i];
    reduce<false>(s, to);
}

__global__ void jacobi(double *__restrict__ v, const double *__restrict__ u, int m, double *to)
{
    double err = 0;
    int j = blockIdx.x + 1;
    for (int i = threadIdx.x + 1; i < m - 1; i += 128) {
        RELAX;
    }
    reduce<true>(err, to);
}

__global__ void spmv(const matrix *a, const double *x, double *y)
{
    int i = blockIdx.x * 4 + threadIdx.x / 32;
    double sum = 0;
    for (int k = a->start[i] + threadIdx.x % 32; k < a->start[i + 1]; k += 32)
        sum += a->value[k] * x[a->column[k]];
    for (int d = 16; d; d /= 2)
        sum += __shfl_down_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0)
        y[i] = sum;
}

__global__ void blur(const image *in, image *out, int w, int h)
{
    EACH(k, w * h)
    {
        int y = k / w, x = k % w;
        BLUR;
    }
}

__global__ void gravity(body *b, int n)
{
    EACH(i, n)
    {
        PULL;
    }
}

__global__ void decay(double *__restrict__ a, const double *__restrict__ b, int n)
{
    EACH(i, n) DECAY;
}

__global__ void records(const record *z, int n, double *to)
{
    double sum = 0;
    EACH(i, n) for (int r = 0; r < 4; r++) for (int c = 0; c < 16; c++) sum += z[i].rows[r][c];
    reduce<false>(sum, to);
}

// ---- More forms ----

#define X (blockIdx.x * blockDim.x + threadIdx.x)
#define Y (blockIdx.y * blockDim.y + threadIdx.y)

__global__ void product(double *__restrict__ a, const double *__restrict__ b,
                        const double *__restrict__ c, int m)
{
    int i = Y, j = X;
    double sum = 0;
    for (int k = 0; k < m; k++)
        sum += b[i * m + k] * c[k * m + j];
    a[i * m + j] = sum;
}

__global__ void by_rows(double *__restrict__ a, const double *__restrict__ b,
                        const double *__restrict__ c, int m)
{
    int i = X / 32;
    double sum = 0;
    for (int j = threadIdx.x % 32; j < m; j += 32)
        sum += b[i * m + j] * c[j];
    for (int d = 16; d; d /= 2)
        sum += __shfl_down_sync(~0u, sum, d);
    if (threadIdx.x % 32 == 0)
        a[i] = sum;
}

__global__ void by_columns(double *__restrict__ a, const double *__restrict__ b,
                           const double *__restrict__ c, int m)
{
    int i = X;
    double sum = 0;
    for (int j = 0; j < m; j++)
        sum += b[j * m + i] * c[j];
    a[i] = sum;
}

__global__ void stencil(double *__restrict__ v, const double *__restrict__ u, int m)
{
    int i = X, j = Y, k = blockIdx.z + 1;
    if (i > 0 && j > 0 && i < m - 1 && j < m - 1) {
        DIFFUSE;
    }
}

__global__ void transpose(double *__restrict__ a, const double *__restrict__ b, int m)
{
    int i = Y, j = X;
    a[i * m + j] = b[j * m + i];
}

__global__ void histogram(int *bins, const int *keys, int n)
{
    EACH(i, n) atomicAdd(&bins[keys[i]], 1);
}

__global__ void shared_histogram(int *bins, const int *keys, int n)
{
    __shared__ int own[BINS];
    own[threadIdx.x] = 0;
    __syncthreads();
    EACH(i, n) atomicAdd(&own[keys[i]], 1);
    __syncthreads();
    atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

__global__ void short_inner(double *__restrict__ a, const double *__restrict__ b,
                            const double *__restrict__ c, int n, int width)
{
    EACH(k, n * width) a[k] = b[k] * c[k / width];
}

__global__ void short_outer(double *__restrict__ a, const double *__restrict__ b, int n)
{
    double sum = 0;
    EACH(i, n) sum += b[blockIdx.y * n + i];
    reduce<false>(sum, a + blockIdx.y);
}

__global__ void gang_scratch(double *__restrict__ a, const double *__restrict__ b)
{
    __shared__ double line[SCRATCH];
    line[threadIdx.x] = b[X] * b[X];
    __syncthreads();
    a[X] = line[threadIdx.x] + line[SCRATCH - 1 - threadIdx.x];
}

__global__ void normalise(double *__restrict__ a, const double *__restrict__ b, int m)
{
    __shared__ double total;
    double sum = 0;
    if (threadIdx.x == 0)
        total = 0;
    for (int i = threadIdx.x; i < m; i += 128)
        sum += b[blockIdx.x * m + i];
    reduce<false>(sum, &total);
    __syncthreads();
    for (int i = threadIdx.x; i < m; i += 128)
        a[blockIdx.x * m + i] = b[blockIdx.x * m + i] / total;
}

__global__ void triangle(double *__restrict__ a, const double *__restrict__ b,
                         const double *__restrict__ c, int m)
{
    int i = blockIdx.x;
    for (int j = threadIdx.x; j <= i; j += 128)
        a[i * m + j] = b[i * m + j] - c[i] * c[j];
}

__global__ void axpy(float *y, const float *x, float alpha, int n)
{
    EACH(i, n) y[i] += alpha * x[i];
}

__global__ void average(double *__restrict__ v, const double *__restrict__ u,
                        const double *__restrict__ source, int n)
{
    int i = X;
    if (i > 0 && i < n - 1)
        v[i] = 0.5 * (u[i - 1] + u[i + 1]) + source[i];
}

__global__ void assign(double *__restrict__ u, const double *__restrict__ v, int n)
{
    int i = X;
    if (i > 0 && i < n - 1)
        u[i] = v[i];
}

static void time_steps(double *u, double *v, const double *source, int n)
{
    for (int step = 0; step < STEPS; step++) {
        average<<<n / 256, 256>>>(v, u, source, n);
        assign<<<n / 256, 256>>>(u, v, n);
    }
}

__global__ void series(double *__restrict__ a, const double *__restrict__ b, int n)
{
    EACH(i, n)
    {
        SERIES;
    }
}

__global__ void series_of_floats(float *__restrict__ y, const float *__restrict__ x, int n)
{
    EACH(i, n)
    {
        SERIES_OF_FLOATS;
    }
}

// ---- Moving the data ----

static void check(cudaError_t error)
{
    if (error != cudaSuccess)
        bench_fail("CUDA: %s", cudaGetErrorString(error));
}

template <class T> T *sent(const T *host, size_t count)
{
    T *device;
    check(cudaMalloc(&device, count * sizeof(T)));
    check(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
    return device;
}

template <class T> T *fetched(T *host, const T *device, size_t count)
{
    check(cudaGetLastError());
    check(cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost));
    return host;
}

// Rows of one length, side by side on the device, and a table of them there.
template <class T> struct table {
    T *flat, **rows;

    table(std::vector<T *> host, size_t length)
    {
        std::vector<T> all;
        for (T *row : host)
            all.insert(all.end(), row, row + length);
        flat = sent(all.data(), all.size());
        for (size_t r = 0; r < host.size(); r++)
            host[r] = flat + r * length;
        rows = sent(host.data(), host.size());
    }
};

static record *sent_records(const record *host)
{
    std::vector<int *> rows;
    for (int i = 0; i < size.records; i++)
        rows.insert(rows.end(), host[i].rows, host[i].rows + 4);
    table<int> all(rows, 16);
    std::vector<record> heads;
    for (int i = 0; i < size.records; i++)
        heads.push_back({4, all.rows + 4 * i});
    return sent(heads.data(), heads.size());
}

// ---- The rows ----

static problems p;
static double *a, *b, *c, *total;
static float *x, *y;
static int *keys, *bins;

static void clear_outputs()
{
    cudaMemset(a, 0, size.n * sizeof *a);
    cudaMemset(y, 0, size.n * sizeof *y);
    cudaMemset(bins, 0, BINS * sizeof *bins);
}

static double doubles(int count)
{
    return digest_doubles(fetched(p.a, a, count), count);
}

static double floats(int count)
{
    return digest_floats(fetched(p.y, y, count), count);
}

static double counts()
{
    return digest_ints(fetched(p.bins, bins, BINS), BINS);
}

static double pixels(const unsigned char *flat)
{
    for (int r = 0; r < size.side; r++)
        fetched(p.out.rows[r], flat + r * size.side, size.side);
    return digest_image(&p.out);
}

#define RUN(...) (__VA_ARGS__, cudaDeviceSynchronize())
#define SUM(...) (cudaMemsetAsync(total, 0, sizeof s), __VA_ARGS__, fetched(&s, total, 1))

static void first_rows()
{
    const char *work = "loops";
    int n = size.n, m = size.side, rows = p.matrix.rows, entries = p.matrix.start[rows];
    double s = 0;
    matrix head = {rows, sent(p.matrix.start, rows + 1), sent(p.matrix.column, entries),
                   sent(p.matrix.value, entries)};
    matrix *sparse = sent(&head, 1);
    table<unsigned char> sharp({p.in.rows, p.in.rows + m}, m),
        soft({p.out.rows, p.out.rows + m}, m);
    image heads[] = {{m, m, sharp.rows}, {m, m, soft.rows}}, *images = sent(heads, 2);
    body *bodies = sent(p.bodies, size.bodies);
    record *z = sent_records(p.records);
    for (const char *name : {"triad", "kernels-independent", "kernels-triad"})
        ROW(name, RUN(triad<<<n / 512, 128>>>(a, b, c, n)), doubles(n));
    ROW("dot", SUM(dot<<<4224, 128>>>(b, c, n, total)), s);
    for (const char *name : {"jacobi-nested", "jacobi-outer", "jacobi-collapse", "kernels-jacobi"})
        ROW(name, SUM(jacobi<<<m - 2, 128>>>(a, b, m, total)), (1 + s) * doubles(m * m));
    ROW("spmv", RUN(spmv<<<rows / 4, 128>>>(sparse, b, a)), doubles(rows));
    ROW("blur", RUN(blur<<<m * m / 128, 128>>>(images, images + 1, m, m)), pixels(soft.flat));
    ROW_OF_FLOATS("gravity", RUN(gravity<<<size.bodies / 128, 128>>>(bodies, size.bodies)),
                  digest_bodies(fetched(p.bodies, bodies, size.bodies)));
    ROW("decay", RUN(decay<<<n / 512, 128>>>(a, b, n / 4)), doubles(n / 4));
    ROW("sum-records", SUM(records<<<(size.records + 127) / 128, 128>>>(z, size.records, total)),
        s);
    ROW("small-triad", RUN(triad<<<8, 128>>>(a, b, c, SMALL)), doubles(SMALL));
    ROW("small-dot", SUM(dot<<<8, 128>>>(b, c, SMALL, total)), s);
}

static void more_rows()
{
    const char *work = "more-loops";
    int n = size.n, m = size.side, cube = size.cube, side = size.product;
    dim3 tile(32, 8);
    for (const char *name : {"product-collapse", "product-nested", "product-in-place"})
        ROW(name, RUN(product<<<dim3(side / 32, side / 8), tile>>>(a, b, c, side)),
            doubles(side * side));
    for (const char *name : {"by-rows", "by-rows-in-place"})
        ROW(name, RUN(by_rows<<<m / 4, 128>>>(a, b, c, m)), doubles(m));
    ROW("by-columns", RUN(by_columns<<<m / 128, 128>>>(a, b, c, m)), doubles(m));
    for (const char *name : {"stencil-nested", "stencil-collapse", "stencil-kernels"})
        ROW(name, RUN(stencil<<<dim3(cube / 32, cube / 8, cube - 2), tile>>>(a, b, cube)),
            doubles(cube * cube * cube));
    for (const char *name : {"transpose", "transpose-tile"})
        ROW(name, RUN(transpose<<<dim3(m / 32, m / 8), tile>>>(a, b, m)), doubles(m * m));
    ROW("histogram-atomic", RUN(histogram<<<n / 512, 128>>>(bins, keys, n / 4)), counts());
    ROW("histogram-reduction", RUN(shared_histogram<<<2112, BINS>>>(bins, keys, n)), counts());
    ROW("short-inner", RUN(short_inner<<<n / 4 / 256, 256>>>(a, b, c, n / 4 / SHORT, SHORT)),
        doubles(n / 4));
    ROW("short-outer",
        RUN(cudaMemsetAsync(a, 0, FEW * sizeof *a),
            short_outer<<<dim3(528, FEW), 128>>>(a, b, n / FEW)),
        doubles(FEW));
    ROW("gang-scratch", RUN(gang_scratch<<<n / 4 / SCRATCH, SCRATCH>>>(a, b)), doubles(n / 4));
    ROW("vector-routine", RUN(normalise<<<m, 128>>>(a, b, m)), doubles(m * m));
    ROW("triangle", RUN(triangle<<<m, 128>>>(a, b, c, m)), doubles(m * m));
    ROW("axpy", RUN(axpy<<<n / 256, 256>>>(y, x, 0.5f, n)), floats(n));
    ROW("time-steps", RUN(time_steps(a, a + n / 64, b, n / 64)), doubles(n / 64));
    ROW("given-sizes", RUN(triad<<<1024, 256>>>(a, b, c, n)), doubles(n));
    ROW("series", RUN(series<<<n / 16 / 128, 128>>>(a, b, n / 16)), doubles(n / 16));
    ROW_OF_FLOATS("series-of-floats", RUN(series_of_floats<<<n / 16 / 128, 128>>>(y, x, n / 16)),
                  floats(n / 16));
    ROW("std-vector", RUN(triad<<<n / 4 / 256, 256>>>(a, b, c, n / 4)), doubles(n / 4));
}

int main(int argc, char **argv)
{
    int devices = 0;
    if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0)
        return 77;
    p = make_problems(argc, argv);
    a = sent(p.a, size.n), b = sent(p.b, size.n), c = sent(p.c, size.n), total = sent(p.a, 1);
    x = sent(p.x, size.n), y = sent(p.y, size.n), keys = sent(p.keys, size.n),
    bins = sent(p.bins, BINS);
    first_rows();
    more_rows();
}
