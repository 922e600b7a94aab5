// The same mistakes as C++ programs make them.
#include "library.hpp"
#include "scenario.h"
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <numeric>
#include <vector>

struct Cloud {
    std::vector<double> mass;
    double scale = 1;
    explicit Cloud(int n) : mass(n, 1.0) {}
    void grow()
    {
        int n = mass.size();
        #pragma acc parallel loop present(this[0:1])
        for (int i = 0; i < n; i++)
            mass[i] *= scale; // member_changed: @: a kernel read this->scale, which is stale
    }
};

class Array {
public:
    explicit Array(int n) : size(n), data(new double[n]())
    {
        #pragma acc enter data create(data[0:size]) // destructor_forgets: @: data was entered here and never deleted
    }
    ~Array() { delete[] data; } // destructor_forgets: was freed at @
    int size;
    double *data;
};

SCENARIO(member_changed)
{
    Cloud cloud(n);
    #pragma acc data copy(cloud)
    {
        cloud.scale = 2; // member_changed: the host wrote it at @
        cloud.grow();
    }
}

SCENARIO(vector_past_the_end)
{
    Cloud cloud(n);
    #pragma acc parallel loop copy(cloud)
    for (int i = 0; i <= n; i++)
        cloud.mass[i] = 0; // vector_past_the_end: @: a kernel wrote cloud.mass[16], past the end
}

SCENARIO(accumulate_without_update)
{
    std::vector<float> v(n);
    float *p = v.data();
    #pragma acc data copyin(p[0:n])
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            p[i] = i;
        use(std::accumulate(v.begin(), v.end(), 0.0)); // accumulate_without_update: @: the host read p[1], which is stale
    }
}

SCENARIO(std_copy_from_device)
{
    std::vector<double> v(n), out(n);
    double *p = v.data();
    #pragma acc data copyin(p[0:n])
    #pragma acc host_data use_device(p)
    std::copy(p, p + n, out.begin()); // std_copy_from_device: @: the host read device memory
    use(out[0]);
}

SCENARIO(created_by_new)
{
    std::unique_ptr<int[]> counts(new int[n]());
    int *c = counts.get();
    #pragma acc parallel loop create(c[0:n])
    for (int i = 0; i < n; i++)
        c[i]++; // created_by_new: @: a kernel read c[0], which was only created
}

SCENARIO(destructor_forgets)
{
    Array a(n);
}

SCENARIO(reserved_not_resized)
{
    std::vector<double> v(n / 2);
    double *p = v.data();
    #pragma acc enter data copyin(p[0:n]) // reserved_not_resized: @: p[0:16] is 128 bytes, 64 more
}

SCENARIO(result_not_awaited)
{
    std::vector<int> v(n);
    int *p = v.data();
    #pragma acc parallel loop copyout(p[0:n]) async(1)
    for (int i = 0; i < n; i++)
        p[i] = 7;
    use(v.back()); // result_not_awaited: @: the host read p[15] before queue 1
    #pragma acc wait
}

SCENARIO(pointer_in_an_integer)
{
    std::vector<int> v(n);
    auto address = reinterpret_cast<std::uintptr_t>(v.data());
    #pragma acc parallel loop
    for (int i = 0; i < n; i++)
        reinterpret_cast<int *>(address)[i] = 1; // pointer_in_an_integer: @: a kernel wrote host memory
}

SCENARIO(correct_classes)
{
    try { // a handler anywhere has the whole file's blocks merged
        throw n;
    } catch (int) {
    }
    auto cloud = std::make_shared<Cloud>(n);
    std::atomic<int> steps{0};
    Cloud &same = *cloud;
    #pragma acc data copy(same)
    for (; steps < 3; steps++) {
        same.scale = steps + 1;
        #pragma acc update device(same.scale)
        same.grow();
    }
    use(*std::max_element(same.mass.begin(), same.mass.end()));
}

SCENARIO(past_the_end_in_a_library)
{
    Field<double> field(n); // past_the_end_in_a_library: allocated at library.hpp:6, called from @
    double sum = 0;
    #pragma acc parallel loop copyin(field) reduction(+:sum)
    for (int i = 0; i <= n; i++)
        sum += field.at(i); // past_the_end_in_a_library: called from @
    use(sum);
}

SCENARIO(stale_behind_a_private_member)
{
    Field<double> field(n);
    #pragma acc data copy(field)
    {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            field[i] = i;
        use(field.at(3)); // stale_behind_a_private_member: add #pragma acc update self(field)
    }
}

template <class Body> static void for_all(int n, Body body)
{
    #pragma acc parallel loop
    for (int i = 0; i < n; i++)
        body(i);
}

SCENARIO(stale_behind_a_reference)
{
    std::vector<int> from(n), to(n);
    #pragma acc data copy(from, to)
    {
        from[2] = 5; // stale_behind_a_reference: update device(from[0:16])
        for_all(n, [&](int i) { to[i] = from[i]; }); // stale_behind_a_reference: read body.from[2],
    }
    use(to[2]);
}
