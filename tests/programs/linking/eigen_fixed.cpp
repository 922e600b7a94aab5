// Fixed-size Eigen in a kernel agrees with the host, for the sizes that Eigen vectorises too.
// Each build takes most of a minute; ports/eigen_newton.cpp has Eigen in the other modes.
// flags: -I/usr/include/eigen3 -g0
// modes: sim gpu
#include <Eigen/Dense>
#include <cstdio>

template <class T, int N> T work(int seed)
{
    using Matrix = Eigen::Matrix<T, N, N>;
    using Vector = Eigen::Matrix<T, N, 1>;
    Matrix m = Matrix::Identity() * T(N + 2);
    Vector v;
    for (int r = 0; r < N; r++) {
        v(r) = T(r - seed % 3) + T(0.5);
        for (int c = 0; c < N; c++)
            m(r, c) += T((r * 3 + c + seed) % 5) / 7;
    }
    Vector x = m.inverse() * v;
    return x.normalized().cwiseAbs().maxCoeff() + (m * m.transpose()).trace() + m.determinant() / 100 +
           v.array().min(x.array()).sum() + (x.array().exp() + v.array().abs().sqrt()).sum() +
           m.partialPivLu().solve(v).norm();
}

double all(int seed)
{
    Eigen::Quaternionf turn(Eigen::AngleAxisf(seed * 0.1f, Eigen::Vector3f::UnitZ()));
    Eigen::Vector3f turned = (turn * turn) * Eigen::Vector3f(1, 2, 3).cross(Eigen::Vector3f::UnitX());
    return work<double, 2>(seed) + work<double, 3>(seed) + work<double, 4>(seed) +
           work<float, 4>(seed) + turned.sum();
}

int main()
{
    double results[16];
#pragma acc parallel loop copyout(results)
    for (int i = 0; i < 16; i++)
        results[i] = all(i);
    for (int i = 0; i < 16; i++)
        if (!(std::abs(results[i] - all(i)) < 1e-3))
            std::printf("%d: %g, not %g\n", i, results[i], all(i));
    std::puts("done");
}
