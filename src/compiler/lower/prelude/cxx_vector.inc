/* A vector ends with three pointers: begin, end and end of storage. The device gets the elements
 * but not the spare capacity, where destroyed ones may still lie. */
namespace
{
namespace rootball_cxx
{

/* A pointer to one element of a vector leads the walk over all of that vector's storage, and so to
 * destroyed elements too. Their own vectors still have a size, but no memory. */
template <class T> bool is_destroyed(const void *begin, unsigned long size, ::std::allocator<T> *)
{
    return rootball_acc_is_freed(begin, size);
}
inline bool is_destroyed(const void *, unsigned long, ...)
{
    return false;
}

template <class T, class A> struct slots<::std::vector<T, A>> : plain_slots<::std::vector<T, A>> {
    typedef ::std::vector<T, A> vector;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        void *const *ends = (void *const *)((const vector *)where + 1) - 3;
        long count = (long)((const vector *)where)->size();
        /* A kernel may swap another vector's elements into an empty one. */
        if (count == 0)
            return rootball_cxx::link_words<void *[2]>(walk, ends) &&
                   rootball_cxx::visit<Site, KEEP, 1>(walk, ends + 2, 0, 0);
        if (rootball_cxx::is_destroyed(*ends, (unsigned long)count * sizeof(T), (A *)0))
            return rootball_cxx::keep_words<Site, vector>(walk, where);
        return rootball_cxx::follow_pointer<Site, T>(walk, ends, count, false) &&
               rootball_cxx::visit<
                   Site, (unsigned)ROOTBALL_ACC_KIND_ALIAS + (unsigned)ROOTBALL_ACC_FLAG_END, 1>(
                   walk, ends + 1, 0, 0) &&
               rootball_cxx::visit<Site, KEEP, 1>(walk, ends + 2, 0, 0);
    }
};

template <class A> struct slots<::std::vector<bool, A>> : other_slots<::std::vector<bool, A>> {
};

} // namespace rootball_cxx
} // namespace
