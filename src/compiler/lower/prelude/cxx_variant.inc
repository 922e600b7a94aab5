/* A variant starts with the alternative that it holds. A kernel may give it another. */
namespace
{
namespace rootball_cxx
{

template <class... T>
struct slots<::std::variant<T...>> : library_slots<::std::variant<T...>, T...> {
    typedef ::std::variant<T...> variant;
    static int whole(rootball_walk *walk, const void *where)
    {
        const unsigned long held = ((const variant *)where)->index();
        unsigned long index = 0;
        return rootball_cxx::link_unused_words<variant>(walk, where) &&
               ((index++ != held || rootball_cxx::member<part, T>(walk, where, true)) && ...);
    }
};

} // namespace rootball_cxx
} // namespace
