/* Questions about a template's type that the host's text and the device's must answer alike. */
namespace
{
namespace rootball_cxx
{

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

template <class T> struct referred {
    typedef T type;
};
template <class T> struct referred<T &> : referred<T> {
};
template <class T> struct referred<T &&> : referred<T> {
};
template <class T> using object = typename referred<T>::type;

template <bool is_first, class First, class Second> struct choice {
    typedef First type;
};
template <class First, class Second> struct choice<false, First, Second> {
    typedef Second type;
};

template <class T> struct is_const {
    static constexpr bool value = false;
};
template <class T> struct is_const<const T> {
    static constexpr bool value = true;
};

/* Of the types that are no reference, only a function cannot be const. */
template <class T> struct is_function {
    static constexpr bool value = !is_const<const T>::value;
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

template <class T> struct is_data_pointer {
    static constexpr bool value = false;
};
template <class T> struct is_data_pointer<T *> {
    static constexpr bool value = !is_function<T>::value;
};

/* What a variable stands for in a clause: a pointer's target, or else itself. In a host_data block,
 * `view` gives the device's when it is dereferenced. */
template <class T, class Bare = typename bare<T>::type, bool = is_data_pointer<Bare>::value>
struct either {
    static constexpr bool is_pointer = false;
    static constexpr bool is_scalar = !(__is_class(T) || __is_union(T) || is_array<T>::value);
    typedef T target;
    typedef T *view;
    static const void *address(const T &object)
    {
        return (const void *)__builtin_addressof(object);
    }
    static void fill_view(view &view, void *address) { view = (T *)address; }
};

template <class T, class Target> struct either<T, Target *, true> {
    static constexpr bool is_pointer = true, is_scalar = false;
    typedef Target target;
    typedef Target *view[1];
    static const void *address(Target *pointer) { return (const void *)pointer; }
    static void fill_view(view &view, void *address) { view[0] = (Target *)address; }
};

/* How a variable reaches a kernel, as in region.h's PASS_DEPENDENT: as bits, as a pointer with a
 * new value, or by reference. */
template <class Variable, bool is_shared> struct passing {
    typedef object<Variable> own;
    static constexpr bool is_bits =
        either<own>::is_scalar && !is_shared && !is_function<own>::value;
    static constexpr bool is_by_value = is_bits || either<own>::is_pointer;
    static constexpr bool is_result = is_bits && !is_const<own>::value;
    typedef typename choice<is_by_value, own, own &>::type type;
};

} // namespace rootball_cxx
} // namespace
