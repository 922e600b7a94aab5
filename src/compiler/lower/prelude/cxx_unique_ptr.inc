/* A unique_ptr ends with its pointer, after any state that its deleter has. */
namespace
{
namespace rootball_cxx
{

template <class T, class D>
struct slots<::std::unique_ptr<T, D>> : plain_slots<::std::unique_ptr<T, D>> {
    typedef ::std::unique_ptr<T, D> owner;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        void *const *pointer = (void *const *)((const owner *)where + 1) - 1;
        return rootball_cxx::follow_pointer < Site, typename owner::element_type,
               is_array<T>::value ? 0 : ROOTBALL_ACC_FLAG_SINGLE > (walk, pointer, 0);
    }
};

} // namespace rootball_cxx
} // namespace
