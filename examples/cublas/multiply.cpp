// Hands members of a deep-copied object to cuBLAS and to cudaMemcpy.
//
//     rootball-c++ -O2 -I$CUDA/include multiply.cpp -L$CUDA/lib64 -lcublas -lcudart
//
// One clause moves the problem with its three matrices. A and B are host data, and are copied;
// C came from cudaMalloc, and its pointer travels as it is. The name stays on the host.
#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

#include <cublas_v2.h>
#include <cuda_runtime.h>

static void require(bool succeeded, const char *what)
{
    if (!succeeded) {
        std::cerr << what << " failed\n";
        std::exit(EXIT_FAILURE);
    }
}

// Square, and stored by columns as cuBLAS expects.
template <class T> struct matrix {
    int n;
    T *data;

    T &operator()(int row, int column) const { return data[column * n + row]; }
};

struct problem {
    std::string name;
    matrix<double> a, b, c;

    void fill()
    {
#pragma acc parallel loop collapse(2) present(this)
        for (int column = 0; column < a.n; column++)
            for (int row = 0; row < a.n; row++) {
                a(row, column) += row;
                b(row, column) = row == column ? 2 : 0;
            }
    }

    void multiply(cublasHandle_t cublas)
    {
        const double one = 1, zero = 0;
        const int n = a.n;
#pragma acc host_data use_device(a.data, b.data)
        require(cublasDgemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a.data, n, b.data, n,
                            &zero, c.data, n) == CUBLAS_STATUS_SUCCESS,
                "cublasDgemm");
        // OpenACC's kernels do not wait for cuBLAS's stream.
        require(cudaDeviceSynchronize() == cudaSuccess, "cudaDeviceSynchronize");
    }

    double trace() const
    {
        double sum = 0;
#pragma acc parallel loop present(this) reduction(+ : sum)
        for (int i = 0; i < c.n; i++)
            sum += c(i, i);
        return sum;
    }
};

int main()
{
    const int n = 256;
    std::vector<double> a(n * n, 1.0), b(n * n);
    double *c = nullptr, corner = 0, trace = 0;
    cublasHandle_t cublas = nullptr;
    require(cudaMalloc(&c, sizeof(double) * n * n) == cudaSuccess, "cudaMalloc");
    require(cublasCreate(&cublas) == CUBLAS_STATUS_SUCCESS, "cublasCreate");

    problem p{"A times 2I", {n, a.data()}, {n, b.data()}, {n, c}};
#pragma acc data copyin(p)
    {
        p.fill();
        p.multiply(cublas);
        trace = p.trace();
#pragma acc host_data use_device(p.a.data)
        require(cudaMemcpy(&corner, p.a.data + n * n - 1, sizeof corner, cudaMemcpyDeviceToHost) ==
                    cudaSuccess,
                "cudaMemcpy");
    }

    cublasDestroy(cublas);
    cudaFree(c);
    std::cout << p.name << ": trace " << trace << ", corner of A " << corner << '\n';
    return trace == n * (n + 1) && corner == n ? EXIT_SUCCESS : EXIT_FAILURE;
}
