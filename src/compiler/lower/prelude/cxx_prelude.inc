/* Goes before the user's C++11 or later. What needs complete types is only declared here, and is
 * defined in cxx_shapes.inc at the end of the unit, where g++ instantiates it.
 *
 * The user's global templates must take no part in this code, nor in what is generated. So no
 * operator gets an enum, calls are qualified, and the runtime's structs have their own &. */
#include "c_prelude.inc"

#define OWN_ADDRESS_OF(type)                                                                       \
    inline __attribute__((always_inline, artificial)) type *operator&(type &object)                \
    {                                                                                              \
        return __builtin_addressof(object);                                                        \
    }
OWN_ADDRESS_OF(rootball_acc_item)
OWN_ADDRESS_OF(rootball_acc_range)
OWN_ADDRESS_OF(const rootball_acc_directive)
OWN_ADDRESS_OF(const rootball_acc_site)
OWN_ADDRESS_OF(const rootball_acc_unit)

namespace
{
namespace rootball_cxx
{

/* Makes each class's rootball_list_ this unit's own, as it reads this unit's table. */
struct unit {
};

/* The types of a class's bases and members, as its rootball_holds_. A library's class is followed
 * only if the member that holds it is used; the user's own members answer for themselves. */
template <bool is_library, class... Parts> struct holds {
};

template <class T> rootball_acc_shape *shape_of();
template <class T> unsigned long size_of();

/* `Site` has text(), file() and line(). Each returns 0 when the walk is to stop. */
template <class Site, class T> int member(rootball_walk *walk, const void *where, bool is_used);
template <class Site, class T> int excluded(rootball_walk *walk, const void *where);
template <class Site, class T> int one_object(rootball_walk *walk, const void *where);
template <class T> int base(rootball_walk *walk, const void *where);

/* Device code casts a From to a To. */
template <class From, class To> struct cast {
};

/* Makes an implicit item of the larger object that the pointer in `held` may lead to. */
template <class T> void aim_at_whole(rootball_acc_item *item, const void **held, bool is_named);

template <class T> struct bare {
    typedef T type;
};
template <class T> struct bare<const T> : bare<T> {
};
template <class T> struct bare<volatile T> : bare<T> {
};
template <class T> struct bare<const volatile T> : bare<T> {
};
template <class T> struct bare<T *__restrict> {
    typedef T *type;
};

/* The member for [*this] is the object, and that for [this] a pointer to exactly one. */
template <class T> struct captured_this {
    typedef T type;
};
template <class T> struct captured_this<T *> {
    typedef T &type;
};
template <class T> struct captured_this<T *const> : captured_this<T *> {
};

template <class T> struct is_const {
    static constexpr bool value = false;
};
template <class T> struct is_const<const T> {
    static constexpr bool value = true;
};

template <class T> struct is_array {
    static constexpr bool value = false;
};
template <class T> struct is_array<T[]> {
    static constexpr bool value = true;
};
template <class T, unsigned long N> struct is_array<T[N]> {
    static constexpr bool value = true;
};

/* How a variable of a template's type reaches a kernel or a host_data block. Both `holder` and
 * `view` give it back when they are dereferenced. */
template <class T, class Bare = typename bare<T>::type,
          bool is_object = __is_class(T) || __is_union(T) || is_array<T>::value>
struct either {
    static constexpr bool is_pointer = false, is_scalar = false;
    typedef T target;
    typedef T *holder, *view;
    static const void *address(T &object) { return (const void *)__builtin_addressof(object); }
    static void fill(holder &holder, T &, void *address) { holder = (T *)address; }
    static void fill_view(view &view, void *address) { view = (T *)address; }
};

template <class T, class Bare> struct either<T, Bare, false> : either<T, Bare, true> {
    static constexpr bool is_scalar = true;
    typedef Bare holder[1];
    static void fill(holder &holder, T &value, void *) { holder[0] = value; }
};

template <class T, class Target> struct either<T, Target *, false> {
    static constexpr bool is_pointer = true, is_scalar = false;
    typedef Target target;
    typedef Target *holder[1], *view[1];
    static const void *address(Target *pointer) { return (const void *)pointer; }
    static void fill(holder &holder, Target *, void *address) { holder[0] = (Target *)address; }
    static void fill_view(view &view, void *address) { view[0] = (Target *)address; }
};

/* Sections of pointers, arrays and containers alike. */
template <class T> T *data(T *pointer)
{
    return pointer;
}
template <class T> auto data(T &container) -> decltype(container.data())
{
    return container.data();
}
template <class T> auto data(T &owner) -> decltype(__builtin_addressof(*owner.get()))
{
    return owner.get();
}

template <class T, unsigned long N> unsigned long length(T (&)[N])
{
    return N;
}
template <class T> auto length(T &container) -> decltype(container.size())
{
    return container.size();
}

/* A range-based `for`, as a counted loop. */
template <class T, unsigned long N> long distance(T (&)[N])
{
    return N;
}
template <class T> auto distance(T &&range) -> decltype((long)(range.end() - range.begin()))
{
    return (long)(range.end() - range.begin());
}
template <class T, unsigned long N> T &element_at(T (&array)[N], long index)
{
    return array[index];
}
template <class T> auto element_at(T &&range, long index) -> decltype(*(range.begin() + index))
{
    return *(range.begin() + index);
}

template <class T> const void *slot(T *&pointer)
{
    return &pointer;
}
template <class T> const void *slot(T *const &pointer)
{
    return &pointer;
}
template <class T> const void *slot(T *&&)
{
    return 0;
}
template <class T> const void *slot(const T &)
{
    return 0;
}

template <class T> int is_indirect(T *)
{
    static_assert(either<T>::is_pointer || is_array<T>::value,
                  "only the first section can be of a container; name the outer one alone");
    return either<T>::is_pointer;
}

} // namespace rootball_cxx
} // namespace
