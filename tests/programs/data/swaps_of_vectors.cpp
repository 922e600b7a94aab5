// The host swaps the vectors of one struct among many, and two rows of a table, and updates nothing.
#include <cstdio>
#include <string>
#include <valarray>
#include <vector>

struct Patch { std::vector<int> now{1}, next{0, 0}; };

struct Field {
    std::vector<int> values;
    explicit Field(int value) : values(4, value)
    {
        #pragma acc enter data copyin(this[0:1])
    }
    ~Field()
    {
        #pragma acc exit data delete(this[0:1])
    }
};

static void moved_out_of_a_temporary()
{
    Field a(1);
    {
        Field twice(0);
        #pragma acc serial present(a, twice)
        twice.values[0] = 2 * a.values[0];
        a.values = std::move(twice.values);
    }
    #pragma acc update self(a)
    std::printf("%d\n", a.values[0]);
}

static void swapped_by_a_kernel()
{
    std::vector<int> a(4, 1), b(2, 2);
    const int *const before[] = {a.data(), b.data()};
    #pragma acc serial
    std::swap(a, b);
    std::printf("%d %d\n", a.data() == before[1], b.data() == before[0]);
}

/* The clause here makes `now` a member that is left to the program. */
struct Level { std::vector<int> now{1}; };

void enter_by_hand(Level &level)
{
    #pragma acc enter data copyin(level.now.data()[0:1])
}

static void increment(std::vector<int> &values)
{
    #pragma acc serial
    values[0]++;
}

static void passed_by_reference()
{
    Level level;
    #pragma acc data copy(level)
    increment(level.now);
    std::printf("%d\n", level.now[0]);
}

static void with_their_lengths()
{
    std::string a = "ac", b(30, 't');
    std::valarray<int> c(2), d(50);
    size_t sum = 0;
    #pragma acc data copy(a, b, c, d)
    {
        a.swap(b);
        c.swap(d);
        #pragma acc serial copy(sum)
        sum = a.size() + c.size() + (b[1] == 'c');
    }
    std::printf("%zu %s %zu %zu\n", sum, b.c_str(), a.size(), d.size());
}

static void after_an_update_of_a_part()
{
    struct Pair { std::vector<int> u{1}, v{2}; };
    std::vector<Pair> pairs(3);
    std::vector<int> &first = pairs[0].u, &u = pairs[1].u, &v = pairs[1].v;
    #pragma acc data copy(pairs)
    {
        #pragma acc update self(first)
        u.swap(v);
        #pragma acc serial
        pairs[1].v[0] += 10 * pairs[1].u[0];
    }
    std::printf("%d\n", v[0]);
}

int main()
{
    with_their_lengths();
    after_an_update_of_a_part();
    passed_by_reference();
    moved_out_of_a_temporary();
    swapped_by_a_kernel();
    const int n = 500;
    std::vector<Patch> patches(n);
    std::vector<std::vector<int>> rows(n, {1});
    rows[n - 1] = {5, 5};
    #pragma acc data copy(patches, rows)
    for (int step = 0; step < 3; step++) {
        #pragma acc parallel loop
        for (int i = 0; i < n; i++)
            patches[i].next[0] = patches[i].now[0] + rows[i][0] * int(rows[i].size());
        patches[n - 2].now.swap(patches[n - 2].next);
        std::swap(rows[n - 1], rows[n - 2]);
    }
    std::printf("%d %d\n", patches[n - 2].now[0], patches[n - 1].next[0]);
}
