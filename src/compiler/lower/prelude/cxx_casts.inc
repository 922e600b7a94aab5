/* Objects that device code casts to a derived class. The unit's `casts` lists each cast<From, To>.
 * A pointer is followed once more for each class that its target may be: the vtable says which it
 * is, and without one it is every class that fits in its allocation. */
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
    const To *whole = (const To *)object;
    unsigned long room = rootball_acc_room(object);
    unsigned long before = (unsigned long)((const char *)object - (const char *)whole);
    return !room || rootball_acc_room(whole) == room + before ? whole : 0;
}

template <class From, class To>
__attribute__((no_sanitize_address, no_sanitize_thread)) void shape_as(rootball_walk *walk,
                                                                       const void *object)
{
    const To *whole = rootball_cxx::downcast<To>((const From *)object, 0);
    if (whole)
        rootball_cxx::base<To>(walk, whole);
}

template <class Site, class From, class To, bool applies> struct view {
    static int follow(rootball_walk *, const void *) { return 1; }
};
template <class Site, class From, class To> struct view<Site, From, To, true> {
    /* The engine runs a shape only where its size fits, counted from the pointer on. */
    static int follow(rootball_walk *walk, const void *where)
    {
        const From *pointer = *(const From *const *)where;
        static const unsigned long far = 1UL << 32;
        static const rootball_acc_site site = {
            Site::text(), Site::file(), Site::line(), INFERRED | (unsigned)ROOTBALL_ACC_FLAG_SINGLE,
            sizeof(To) - (far - (unsigned long)(const To *)(const From *)far)};
        return !pointer || rootball_visit_(walk, &site, where, 0, 0, &shape_as<From, To>);
    }
};
template <class Site, class To> struct view<Site, void, To, true> {
    static int follow(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::visit<Site, INFERRED | (unsigned)ROOTBALL_ACC_FLAG_VOID, sizeof(To)>(
            walk, where, 0, shape_of<To>());
    }
};

template <class T, class From, class To, bool = __is_class(T) && extent<T>::is_known>
struct may_be {
    static constexpr bool value = __is_same(T, From);
};
template <class T, class From, class To> struct may_be<T, From, To, true> {
    static constexpr bool value = __is_same(T, From) || (__is_base_of(T, To) && !__is_same(T, To));
};

template <class T, class From, class To, class... Rest>
struct views<T, holds<false, cast<From, To>, Rest...>> {
    typedef views<T, holds<false, Rest...>> rest;
    static constexpr bool applies = may_be<T, From, To>::value, any = applies || rest::any;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        return view<Site, T, To, applies>::follow(walk, where) &&
               rest::template follow<Site>(walk, where);
    }
};

template <class T, class = void> struct derived_of {
    typedef T type;
};
template <class T>
struct derived_of<
    T, decltype(void(static_cast<typename T::rootball_derived_ *>((T *)0)),
                void((char (*)[__is_base_of(T, typename T::rootball_derived_) ? 1 : -1])0))> {
    typedef typename T::rootball_derived_ type;
};

template <class T> void aim_at_whole(rootball_acc_item *item, const void **held, bool is_named)
{
    typedef typename bare<T>::type target;
    typedef typename derived_of<target>::type derived;
    if (!__is_same(target, derived) && *held) {
        item->base = (const derived *)(const target *)*held;
        item->size = size_of<derived>();
        item->shape = shape_of<derived>();
    } else if (views<target>::any && !is_named && *held && !rootball_deviceptr_((void *)*held)) {
        item->shape = shape_of<T *>();
    } else {
        item->clause = ROOTBALL_ACC_DEVICEPTR;
    }
}

} // namespace rootball_cxx
} // namespace
