// One class template whose member is host data in one object and device memory in another, handed
// to a library under host_data, in a method and in a template.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>
#ifdef _OPENACC
#include <openacc.h>
#else
#define acc_malloc std::malloc
#define acc_memcpy_from_device std::memcpy
#endif

template <class T> struct buffer {
    int n;
    T *data;
    void read(T *into) const
    {
#pragma acc host_data use_device(data)
        acc_memcpy_from_device(into, this->data, n * sizeof(T));
    }
};

template <class Pointer> void read_one(Pointer from, double *into)
{
#pragma acc host_data use_device(from)
    {
        acc_memcpy_from_device(into, from + 1, sizeof *from);
    }
}

int main()
{
    int n = 4;
    buffer<double> on_host{n, new double[4]{1, 2, 3, 4}};
    buffer<double> on_device{n, static_cast<double *>(acc_malloc(4 * sizeof(double)))};
    double seen[4], one, extra[n];
    auto [gain, offset] = std::make_tuple(2.0, 1);
#pragma acc data copyin(on_host, on_device)
    {
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            extra[i] = on_device.data[i] = gain * on_host.data[i] + offset;
#pragma acc parallel loop
        for (int i = 0; i < n; i++)
            on_host.data[i] = on_device.data[n - 1 - i];
        on_host.read(seen);
        read_one(on_host.data, &one);
    }
    std::printf("%g %g %g\n", seen[0], one, extra[2]);
}
