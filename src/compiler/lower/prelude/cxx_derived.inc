/* For a unit with run-time type information: registers
 * a class under the name in its type_info, by which cxx_classes.inc finds it behind a base. */
namespace
{
namespace rootball_cxx
{

template <class T, bool = has_vtable<T>::value> struct by_type_info {
    static void add() {}
};
template <class T> struct by_type_info<T, true> {
    static void add()
    {
        static rootball_acc_type type;
        type = {name_in(__builtin_addressof(typeid(T))), sizeof(T), shape_of<T>()};
        rootball_acc_add_type(own_unit(), __builtin_addressof(type));
    }
};

template <class This> void derived_class<This>::enrol()
{
    by_type_info<typename bare<typename either<This>::target>::type>::add();
}

} // namespace rootball_cxx
} // namespace
