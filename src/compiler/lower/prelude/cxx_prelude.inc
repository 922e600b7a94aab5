/* Goes before the user's C++11 or later. What needs complete types is only declared here, and is
 * defined in cxx_shapes.inc at the end of the unit, where g++ instantiates it.
 *
 * The user's global templates must take no part in this code, nor in what is generated. So no
 * operator gets an enum, calls are qualified, and the runtime's structs have their own &. */
#include "c_prelude.inc"
#include "cxx_traits.inc"

#define OWN_ADDRESS_OF(type)                                                                       \
    inline __attribute__((always_inline, artificial)) type *operator&(type &object)                \
    {                                                                                              \
        return __builtin_addressof(object);                                                        \
    }
OWN_ADDRESS_OF(rootball_acc_item)
OWN_ADDRESS_OF(rootball_acc_range)
OWN_ADDRESS_OF(const rootball_acc_directive)
OWN_ADDRESS_OF(rootball_acc_kernel)
OWN_ADDRESS_OF(const rootball_acc_site)
OWN_ADDRESS_OF(const rootball_acc_unit)

namespace
{
namespace rootball_cxx
{

/* Makes each class's rootball_list_ this unit's own, as it reads this unit's table. */
struct unit {
};

/* The types of a class's bases and members, as the result of its rootball_holds_(). A library's
 * class is followed only if the member that holds it is used; the user's own members answer for
 * themselves. */
template <bool is_library, class... Parts> struct holds {
};

template <class T> rootball_acc_shape *shape_of();
template <class T> unsigned long size_of();

/* `Site` has text(), file() and line(). Each returns 0 when the walk is to stop. */
template <class Site, class T> int member(rootball_walk *walk, const void *where, bool is_used);
template <class Site, class T> int excluded(rootball_walk *walk, const void *where);
template <class Site, class T> int one_object(rootball_walk *walk, const void *where);
template <class T> int base(rootball_walk *walk, const void *where);

/* What an integer points at, until a cast says more. */
struct rootball_integer {
};

/* Stands for all direct bases of the class that `This` points at. */
template <class This> struct bases;

/* Stands for a base that cannot be named inside its class. It stops the build only if a clause
 * reaches that class. */
struct hidden_base {
    virtual ~hidden_base();
};

/* An item of one T is to be that of the whole object, if T is only its base. */
template <class T> void widen(rootball_acc_item *item);

/* A class has the program know of it by naming one of these constructors, as the argument of
 * `enrols`. Unlike code at the unit's end, that reaches local classes and every instance. `This` is
 * the type of its `this`. */
template <void (*)()> struct enrols {
};
template <class This> struct derived_class {
    __attribute__((constructor(101))) static void enrol();
};
template <class This, class Cast> struct cast_target {
    __attribute__((constructor(101))) static void enrol();
};
template <class T, T *address, class Site> struct static_member {
    __attribute__((constructor(101))) static void enrol();
};
/* For a function's static, whose address C++11 cannot give a template. `Site` has address() too. */
template <class T, class Site> struct static_local {
    __attribute__((constructor(101))) static void enrol();
};

/* For a `Cast`: device code casts a base to the class. Any other `Cast` is like a `Site`. */
struct from_bases {
};

inline const rootball_acc_unit *own_unit();

/* Makes an implicit item of the larger object that the pointer in `held` may lead to. */
template <class T> void aim_at_whole(rootball_acc_item *item, const void **held);

/* For a closure with members of these types; see shapes/closures.c. It is made known as the program
 * starts, so that making one costs nothing. */
template <class Closure, class Holds> bool describe();
template <class Closure, class Holds> struct description {
    static const bool is_given;
};
template <class Closure, class Holds>
const bool description<Closure, Holds>::is_given = describe<Closure, Holds>();
template <class Holds, class Closure> constexpr Closure described(Closure closure)
{
    return (void)&description<Closure, Holds>::is_given, static_cast<Closure &&>(closure);
}
template <class T> T by_value(T);

/* The member for [*this] is the object, and that for [this] a pointer to exactly one. */
template <class T> struct captured_this {
    typedef T type;
};
template <class T> struct captured_this<T *> {
    typedef T &type;
};
template <class T> struct captured_this<T *const> : captured_this<T *> {
};

/* The host's end of `passing`. */
template <bool is_shared, class T>
void pass(rootball_acc_argument *argument, unsigned kind, const char *name,
          const rootball_acc_directive *directive, unsigned long item, T &variable)
{
    const void *address = either<T>::address(variable);
    if (passing<T, is_shared>::is_bits)
        rootball_pass_(argument, kind, name, address, size_of<T>());
    else
        rootball_pass_address_(argument, name, directive, item, address);
}

/* In a template, the other may turn out to be a struct that merely starts with the scalar. */
template <class T, class Other> bool is_one_scalar(T *scalar, Other *other)
{
    return either<Other>::is_scalar && (const volatile void *)scalar == (const volatile void *)other;
}

/* An item and an argument for each element of a parameter pack. */
inline void imply_each(rootball_acc_item *, unsigned, const char *) {}
template <class T, class... Rest>
void imply_each(rootball_acc_item *item, unsigned flags, const char *name, T &first, Rest &...rest)
{
    typedef typename either<T>::target target;
    rootball_item_(item, either<T>::is_scalar ? ROOTBALL_ACC_DEVICEPTR : ROOTBALL_ACC_IMPLICIT,
                   flags | (either<T>::is_pointer ? (unsigned)ROOTBALL_ACC_BARE : 0U), name,
                   either<T>::address(first), size_of<target>(), shape_of<target>(), 0, 0, 0);
    imply_each(item + 1, flags, name, rest...);
}

inline void pass_each(rootball_acc_argument *, const char *, const rootball_acc_directive *,
                      unsigned long)
{
}
template <class T, class... Rest>
void pass_each(rootball_acc_argument *argument, const char *name,
               const rootball_acc_directive *directive, unsigned long item, T &first, Rest &...rest)
{
    rootball_cxx::pass<false>(argument, ROOTBALL_ACC_VALUE, name, directive, item, first);
    pass_each(argument + 1, name, directive, item + 1, rest...);
}

/* Sections of pointers, arrays and containers alike. */
template <class T> T *data(T *pointer)
{
    return pointer;
}
template <class T> auto data(T &container) -> decltype(container.data())
{
    return container.data();
}
template <class T> T *same_pointer(T *);
template <class T> auto data(T &owner) -> decltype(rootball_cxx::same_pointer(owner.get()))
{
    return owner.get();
}
template <class T> auto data(T &values) -> decltype((void)values.cshift(0), &values[0])
{
    return values.size() ? &values[0] : 0;
}

template <class T, unsigned long N> unsigned long length(T (&)[N])
{
    return N;
}
template <class T> auto length(T &container) -> decltype(container.size())
{
    return container.size();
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
