/* Shapes in C++: private members, templates, base classes, vectors and unique_ptr. */
#include <memory>
#include <vector>

#include "harness.h"

/* NOLINTBEGIN(bugprone-sizeof-container): the macros do want the size of the object. */
namespace
{

/* What a kernel's operator[] and size() read. */
template <class T> struct ends {
    T *begin, *end;
};

template <class T> ends<T> peek_vector(const std::vector<T> *there)
{
    ends<T> seen{};
    assert_true(device_read(device, &seen, there, sizeof seen));
    return seen;
}

template <class T> T peek(const T *there)
{
    T seen{};
    assert_true(device_read(device, &seen, there, sizeof seen));
    return seen;
}

template <class T> void poke(T *there, T value)
{
    assert_true(device_write(device, there, &value, sizeof value));
}

template <class T> class buffer
{
  public:
    buffer(T *storage, size_t count) : data(storage), size(count) {}
    T *const *slot() const { return &data; }
    static ROOTBALL_SHAPE(shape, buffer, b) { ROOTBALL_ARRAY(b->data, b->size); }

  private:
    T *data;
    size_t size;
};

TEST(a_template_with_private_members)
{
    long values[] = {1, 2, 3};
    buffer<long> longs(values, 3);
    buffer<long> *there = rootball_copyin(device, &longs, 1, buffer<long>::shape);
    assert_int_equal(peek(peek(there->slot()) + 2), 3);
    poke(peek(there->slot()), 7L);
    assert_ok(rootball_copyout(device, &longs));
    assert_int_equal(values[0], 7);

    buffer<const long> constants(values, 3);
    buffer<const long> *kept = rootball_copyin(device, &constants, 1, buffer<const long>::shape);
    poke(const_cast<long *>(peek(kept->slot())), 8L);
    assert_ok(rootball_copyout(device, &constants));
    assert_int_equal(values[0], 7);
}

struct named {
    const char *name = "base";
};

class series : public named
{
  public:
    int *const *slot() const { return &samples; }

  private:
    friend ROOTBALL_SHAPE(series_shape, series, s);
    int storage[2] = {4, 5};
    int *__restrict hidden = nullptr;
    int *samples = storage;
};

ROOTBALL_SHAPE(named_shape, named, n)
{
    ROOTBALL_STRING(n->name);
}

ROOTBALL_SHAPE(series_shape, series, s)
{
    ROOTBALL_MEMBER(static_cast<const named &>(*s), named_shape);
    ROOTBALL_ARRAY(s->hidden, 0);
    ROOTBALL_ARRAY(s->samples, 2);
}

TEST(a_friend_a_base_class_and_a_pointer_into_the_object)
{
    series one;
    series *there = rootball_copyin(device, &one, 1, series_shape);
    assert_int_equal(peek(peek(&there->name) + 3), 'e');
    assert_int_equal(peek(peek(there->slot()) + 1), 5);
    assert_int_equal(statistic(ROOTBALL_STAT_PRESENT_BYTES), sizeof one + sizeof "base");
    assert_ok(rootball_copyout(device, &one));
}

template <class T> ROOTBALL_SHAPE(row_shape, std::vector<T>, row)
{
    ROOTBALL_VECTOR(*row);
}

struct sparse {
    std::vector<std::vector<int>> rows;
};

ROOTBALL_SHAPE(sparse_shape, sparse, s)
{
    ROOTBALL_VECTOR_OBJECTS(s->rows, row_shape<int>);
}

TEST(vectors_of_vectors)
{
    sparse matrix{{{1, 2, 3}, {}, {}, {4}}};
    matrix.rows[0].reserve(50);
    matrix.rows[2].reserve(5);
    sparse *there = rootball_copyin(device, &matrix, 1, sparse_shape);
    ends<std::vector<int>> rows = peek_vector(&there->rows);
    assert_int_equal(rows.end - rows.begin, 4);
    for (size_t i = 0; i < 4; i++) {
        ends<int> row = peek_vector(rows.begin + i);
        assert_int_equal(row.end - row.begin, matrix.rows[i].size());
    }
    poke(peek_vector(rows.begin).begin + 2, 30);
    assert_ok(rootball_copyout(device, &matrix));
    assert_true((matrix.rows == std::vector<std::vector<int>>{{1, 2, 30}, {}, {}, {4}}));
    assert_int_equal(matrix.rows[0].capacity(), 50);
}

TEST(a_vector_grows_and_empties)
{
    std::vector<int> values;
    std::vector<int> *there = rootball_copyin(device, &values, 1, row_shape<int>);
    for (int i = 0; i < 70; i++) {
        values.push_back(i);
        assert_ok(rootball_update_device(device, &values, 1, row_shape<int>));
        ends<int> seen = peek_vector(there);
        assert_int_equal(seen.end - seen.begin, i + 1);
        assert_int_equal(peek(seen.end - 1), i);
    }
    values.clear();
    assert_ok(rootball_update_device(device, &values, 1, row_shape<int>));
    assert_ptr_equal(peek_vector(there).begin, peek_vector(there).end);
    assert_ok(rootball_copyout(device, &values));
    assert_true(values.empty() && values.capacity() >= 70);
}

TEST(a_kernel_swaps_two_vectors)
{
    struct words {
        void *word[3];
    };
    sparse matrix{{{1, 2, 3}, {4}}};
    matrix.rows[0].reserve(50);
    sparse *there = rootball_copyin(device, &matrix, 1, sparse_shape);
    auto *rows = reinterpret_cast<words *>(peek_vector(&there->rows).begin);
    words moved = peek(rows);
    poke(rows, peek(rows + 1));
    poke(rows + 1, moved);
    assert_ok(rootball_copyout(device, &matrix));
    assert_true((matrix.rows == std::vector<std::vector<int>>{{4}, {1, 2, 3}}));
    assert_int_equal(matrix.rows[1].capacity(), 50);
}

/* Allocators without headers put one block right after another. */
struct from_shelf {
    using value_type = int;
    template <class> struct rebind {
        using other = from_shelf;
    };
    static int *allocate(size_t count)
    {
        static int shelf[64];
        static size_t used;
        used += count;
        return shelf + used - count;
    }
    static void deallocate(int *, size_t) {}
};
using shelved = std::vector<int, from_shelf>;

ROOTBALL_SHAPE(shelved_shape, shelved, values)
{
    ROOTBALL_VECTOR(*values);
}

TEST(a_vectors_end_stays_with_its_block)
{
    shelved rows[2];
    rows[0].resize(4);
    shelved *there = rootball_copyin(device, rows, 2, shelved_shape);
    rows[1].resize(4);
    assert_ok(rootball_update_device(device, rows, 2, shelved_shape));
    for (int i = 0; i < 2; i++) {
        ends<int> seen = peek(reinterpret_cast<ends<int> *>(there + i));
        assert_int_equal(seen.end - seen.begin, 4);
    }
    assert_ok(rootball_copyout(device, rows));
}

struct owner {
    std::unique_ptr<owner> next;
    int value = 0;
};

ROOTBALL_SHAPE(owner_shape, owner, l)
{
    ROOTBALL_UNIQUE_PTR(l->next, owner_shape);
}

TEST(unique_pointers)
{
    owner head;
    head.next.reset(new owner);
    owner *there = rootball_copyin(device, &head, 1, owner_shape);
    owner *second = peek(reinterpret_cast<owner **>(&there->next));
    assert_null(peek(reinterpret_cast<owner **>(&second->next)));
    poke(&second->value, 6);
    assert_ok(rootball_copyout(device, &head));
    assert_int_equal(head.next->value, 6);
}

} // namespace
/* NOLINTEND(bugprone-sizeof-container) */

extern "C" {
SUITE(cxx, CASE(a_template_with_private_members),
      CASE(a_friend_a_base_class_and_a_pointer_into_the_object), CASE(vectors_of_vectors),
      CASE(a_vector_grows_and_empties), CASE(a_kernel_swaps_two_vectors),
      CASE(a_vectors_end_stays_with_its_block), CASE(unique_pointers));
}
