/* An optional starts with its value. An empty one may still get a pointer from a kernel. */
namespace
{
namespace rootball_cxx
{

template <class T> struct slots<::std::optional<T>> : library_slots<::std::optional<T>, T> {
    static int whole(rootball_walk *walk, const void *where)
    {
        return ((const ::std::optional<T> *)where)->has_value()
                   ? rootball_cxx::member<part, T>(walk, where, true)
                   : rootball_cxx::link_words<T>(walk, where);
    }
};

} // namespace rootball_cxx
} // namespace
