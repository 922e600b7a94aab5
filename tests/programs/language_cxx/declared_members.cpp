// `declare` inside a class template, on private static members.
#include <cstdio>

template <class T> class Grid {
    static T spacing;
    static int cells[2];
#pragma acc declare create(spacing) copyin(cells)

public:
    static void set(T value)
    {
        spacing = value;
#pragma acc update device(spacing)
    }
    static T length(int axis) { return spacing * cells[axis]; }
};
template <class T> T Grid<T>::spacing;
template <class T> int Grid<T>::cells[2] = {4, 8};

int main()
{
    Grid<float>::set(0.5f);
    Grid<int>::set(3);
    double sum = 0;
#pragma acc parallel loop reduction(+:sum)
    for (int axis = 0; axis < 2; axis++)
        sum += Grid<float>::length(axis) + Grid<int>::length(axis);
    std::printf("%g\n", sum);
}
