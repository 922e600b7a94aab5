// A library's array, whose accesses and allocations are at none of the user's lines.
template <class T> class Field {
    T *values;

public:
    explicit Field(int n) : values(new T[n]()) {}
    T &operator[](int i) { return values[i]; }
    T at(int i) const { return values[i]; }
};
