/* A class template with private vectors, and a guard that keeps it on the device for a scope. */
#include "recipe.h"

#include <rootball.h>

#include <vector>

template <class T> class ragged
{
  public:
    explicit ragged(std::vector<std::vector<T>> values) : rows(std::move(values)) {}
    std::vector<T> &operator[](size_t i) { return rows[i]; }

    static ROOTBALL_SHAPE(shape, ragged, r) { ROOTBALL_VECTOR_OBJECTS(r->rows, row_shape); }

  private:
    static ROOTBALL_SHAPE(row_shape, std::vector<T>, row) { ROOTBALL_VECTOR(*row); }

    std::vector<std::vector<T>> rows;
};

template <class T> class on_device
{
  public:
    on_device(rootball_device *target, T &object)
        : device(target), host(&object), copy(rootball_copyin(device, host, 1, T::shape))
    {
        EXPECT(copy);
    }
    on_device(const on_device &) = delete;
    on_device &operator=(const on_device &) = delete;
    ~on_device() { rootball_copyout(device, host); }

    T *get() const { return copy; }

  private:
    rootball_device *device;
    T *host, *copy;
};

/* GCC compiles for the device only what is marked as a routine, or inlined. */
__attribute__((flatten)) static void double_all(ragged<int> *table, size_t count)
{
#pragma acc parallel loop deviceptr(table)
    for (size_t i = 0; i < count; i++)
        for (int &value : (*table)[i])
            value *= 2;
}

int main()
{
    ragged<int> table({{1, 2, 3}, {}, {4}});
    {
        on_device<ragged<int>> guard(rootball_open("openacc"), table);
        double_all(guard.get(), 3);
        EXPECT(table[2][0] == 4);
    }
    EXPECT(table[0][2] == 6 && table[2][0] == 8);
    return 0;
}
