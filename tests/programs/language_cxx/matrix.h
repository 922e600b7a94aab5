// A class template whose methods hold directives, in a header.
#include <cstddef>

template <class T> class storage {
protected:
    T *data_ = nullptr;
    std::size_t size_ = 0;
};

template <class T, int Pad = 0> class matrix : storage<T> {
    using storage<T>::size_;
    int cols_;

public:
    matrix(int rows, int cols) : cols_(cols + Pad)
    {
        size_ = rows * cols_;
        this->data_ = new T[size_]();
#pragma acc enter data copyin(this[0:1]) create(this->data_[0:size_])
    }
    ~matrix()
    {
#pragma acc exit data delete(this->data_[0:size_], this[0:1])
        delete[] this->data_;
    }
#pragma acc routine seq
    T &operator()(int r, int c) { return this->data_[index(r, c)]; }
    int index(int r, int c) const { return r * cols_ + c; }
    int index(int r) const { return r * cols_; }

    void fill(T value)
    {
#pragma acc parallel loop present(this[0:1])
        for (std::size_t k = 0; k < size_; k++)
            this->data_[k] = value + T(index(1));
    }
    template <class U> void add(matrix<U> &other, int rows);
    T fetch(int r, int c)
    {
#pragma acc update self(this->data_[index(r, c):1])
        return (*this)(r, c);
    }
};

template <class T, int Pad> template <class U> void matrix<T, Pad>::add(matrix<U> &other, int rows)
{
#pragma acc parallel loop collapse(2) present(this, other)
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols_ - Pad; c++)
            (*this)(r, c) += other(r, c);
}
