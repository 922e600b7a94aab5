/* A tuple has a base for each element, which starts with that element, be it a reference. */
namespace
{
namespace rootball_cxx
{

template <class Tuple, unsigned long index, class... Elements> struct tuple_slots {
    static int whole(rootball_walk *, const Tuple *) { return 1; }
};
template <class Tuple, unsigned long index, class First, class... Rest>
struct tuple_slots<Tuple, index, First, Rest...> {
    static int whole(rootball_walk *walk, const Tuple *tuple)
    {
        return rootball_cxx::member<part, First>(
                   walk, (const ::std::_Head_base<index, First> *)tuple, true) &&
               tuple_slots<Tuple, index + 1, Rest...>::whole(walk, tuple);
    }
};

template <class... T> struct slots<::std::tuple<T...>> : library_slots<::std::tuple<T...>, T...> {
    static int whole(rootball_walk *walk, const void *where)
    {
        return tuple_slots<::std::tuple<T...>, 0, T...>::whole(walk,
                                                               (const ::std::tuple<T...> *)where);
    }
};

} // namespace rootball_cxx
} // namespace
