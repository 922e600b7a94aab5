/* A string starts with the pointer to its text, which for a short one lies inside the object. The
 * library's old layout, a single pointer, is not followed. */
namespace
{
namespace rootball_cxx
{

template <class C, class T, class A>
struct slots<::std::basic_string<C, T, A>> : plain_slots<::std::basic_string<C, T, A>> {
    typedef ::std::basic_string<C, T, A> string;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        const string *text = (const string *)where;
        const C *const *pointer = (const C *const *)where;
        bool is_short = (unsigned long)*pointer - (unsigned long)where < sizeof(string);
        if (sizeof(string) == sizeof(void *) || *pointer != text->data())
            return rootball_cxx::keep_words<Site, string>(walk, where);
        /* As slots, the length and the capacity follow a swap on the host, with the pointer. */
        if (!rootball_cxx::keep_words<part, char[sizeof(string) - sizeof(void *) + 1]>(walk, pointer + 1))
            return 0;
        if (is_short)
            return rootball_cxx::visit<Site, ROOTBALL_ACC_KIND_ALIAS, 1>(walk, where, 0, 0);
        /* As with a vector, the walk may meet a destroyed one. */
        if (rootball_acc_is_freed(*pointer, (text->size() + 1) * sizeof(C)))
            return rootball_cxx::keep_words<Site, string>(walk, where);
        return rootball_cxx::follow_pointer<Site, C>(walk, where, (long)text->size() + 1, false);
    }
};

} // namespace rootball_cxx
} // namespace
