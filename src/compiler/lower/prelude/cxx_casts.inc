/* Tells the runtime of the classes that device code casts to; its casts.c says what comes of that.
 * Which of them an object is, its vtable says. Without one it is each that fits in its allocation.
 */
namespace
{
namespace rootball_cxx
{

/* Null if the object is known to be something else. The first fails to compile with -fno-rtti. */
template <class To, class From>
auto downcast(const From *object, int) -> decltype(dynamic_cast<const To *>(object))
{
    return *(const void *const *)object ? dynamic_cast<const To *>(object) : 0;
}
template <class To, class From> const To *downcast(const From *object, long)
{
    return (const To *)object;
}

template <class From, class To>
__attribute__((no_sanitize_address, no_sanitize_thread)) void shape_as(rootball_walk *walk,
                                                                       const void *object)
{
    const To *whole = rootball_cxx::downcast<To>((const From *)object, 0);
    if (whole)
        rootball_cxx::base<To>(walk, whole);
}

/* No cast leads from a base that is virtual or ambiguous. */
template <class From, class To>
auto add_downcast(int) -> decltype(void((const To *)(const From *)0))
{
    const unsigned long far = 1UL << 32;
    const long start = (long)((unsigned long)(const To *)(const From *)far - far);
    static rootball_acc_cast cast;
    if (cast.shape)
        return;
    cast = {target_name<From>(), 0, start, start + (long)sizeof(To), 0, &shape_as<From, To>};
    rootball_acc_add_cast(own_unit(), __builtin_addressof(cast));
}
template <class From, class To> void add_downcast(long) {}

/* `Holds` is the listing of To, or of one of its bases. */
template <class To, class Holds> struct downcasts {
    static void add() {}
};
template <class To, class This, class... Members>
struct downcasts<To, holds<false, bases<This>, Members...>> {
    template <class... Bases> static void add_each(holds<false, Bases...>)
    {
        int each[] = {0, (rootball_cxx::add_downcast<Bases, To>(0),
                          downcasts<To, decltype(listing<Bases>(0))>::add(), 0)...};
        (void)each;
    }
    static void add() { add_each(typename slots<bases<This>>::list()); }
};

template <class To, class Cast> void shape_shifted(rootball_walk *walk, const void *pointer)
{
    rootball_shifted_(walk, pointer, Cast::shift(), sizeof(To), &shape<To>);
}

template <class To> void add_cast(from_bases *)
{
    downcasts<To, decltype(listing<To>(0))>::add();
}
template <class To, class Cast> void add_cast(Cast *)
{
    static rootball_acc_cast cast;
    cast = {
        Cast::from(),     Cast::member(),
        Cast::shift(),    Cast::shift() + (long)sizeof(To),
        Cast::is_array(), slots<To>::is_flat ? (rootball_acc_shape *)0 : &shape_shifted<To, Cast>};
    rootball_acc_add_cast(own_unit(), __builtin_addressof(cast));
}

template <class This, class Cast> void cast_target<This, Cast>::enrol()
{
    rootball_cxx::add_cast<typename bare<typename either<This>::target>::type>((Cast *)0);
}

template <class T, class = void> struct derived_of {
    typedef T type;
};
template <class T>
struct derived_of<
    T, decltype(void(static_cast<typename T::rootball_derived_ *>((T *)0)),
                void((char (*)[__is_base_of(T, typename T::rootball_derived_) ? 1 : -1])0))> {
    typedef typename T::rootball_derived_ type;
};

template <class T> void aim_at_whole(rootball_acc_item *item, const void **held)
{
    typedef typename bare<T>::type target;
    typedef typename derived_of<target>::type derived;
    if (!__is_same(target, derived) && *held) {
        item->base = (const derived *)(const target *)*held;
        item->size = size_of<derived>();
        item->shape = shape_of<derived>();
    } else if (has_casts() && rootball_acc_may_be_part(*held, target_name<target>())) {
        item->shape = shape_of<T *>();
    } else {
        item->clause = ROOTBALL_ACC_DEVICEPTR;
    }
}

} // namespace rootball_cxx
} // namespace
