// Loops over iterators, and indices whose address is taken: each lane needs its own.
#include <algorithm>
#include <cstdio>
#include <vector>

template <class It> void twice(It first, It last, std::vector<long> &whole)
{
    const long from = first - whole.begin(), to = last - whole.begin();
#pragma acc parallel loop copy(whole)
    for (It it = whole.begin() + from; it != whole.begin() + to; ++it)
        *it *= 2;
}

struct Series {
    std::vector<long> terms{4, 5, 6};
    long total() const
    {
        long sum = 0;
#pragma acc parallel loop reduction(+:sum)
        for (auto it = terms.begin(); it < terms.end(); ++it)
            sum += *it;
        return sum;
    }
};

// The end of one array is the start of the next.
template <class I> static void increment(I first, I last)
{
#pragma acc parallel loop
    for (I at = first; at != last; ++at)
        ++*at;
}

static void add_by_index(long *first, long *last)
{
#pragma acc parallel loop
    for (long i = 0; i < last - first; i++)
        first[i] += 10;
}

static long left[16], middle[16], right[16];

int main()
{
    std::vector<long> v(100), w{1, 2, 3};
    std::vector<std::vector<long>> rows(40, std::vector<long>(50, 1));
    long sum = Series().total();
#pragma acc parallel loop copy(v)
    for (int i = 0; i < 100; i++)
        v[i] = std::min(i, 90) + std::max(i, 10);
#pragma acc parallel loop copy(v)
    for (auto it = v.end() - 1; it >= v.begin() + 3; it -= 3)
        *it += it - v.begin();
    twice(v.begin() + 5, v.end(), v);
#pragma acc parallel loop collapse(2) copyin(v, w) reduction(+:sum)
    for (auto a = v.cbegin(); a != v.cend(); a++) {
        for (std::vector<long>::const_iterator b = w.begin(); b < w.end(); ++b)
            sum += *a * *b;
    }
#pragma acc parallel loop copy(rows)
    for (auto row = rows.begin(); row != rows.end(); ++row)
#pragma acc loop
        for (auto cell = row->begin(); cell != row->end(); ++cell) {
            if (cell == row->begin())
                continue;
            *cell += (row - rows.begin()) * (cell - row->begin());
        }
    std::printf("%ld %ld %ld %ld\n", sum, v[99], rows[39][49], rows[7][0]);
#pragma acc data copy(left, middle, right)
    for (long *array : {left, middle, right})
        increment(array, array + 16);
    for (long *array : {left, middle, right})
        increment(array, array + 16), add_by_index(array, array + 16);
    std::printf("%ld %ld %ld\n", left[15], middle[15], right[15]);
}
