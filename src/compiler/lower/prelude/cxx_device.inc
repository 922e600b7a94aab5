/* What comes before the device's text in C++. */
#include "c_device.inc"
#include "cxx_traits.inc"

namespace
{
namespace rootball_cxx
{

/* The kernel's end of `passing`. */
template <class Variable, bool is_shared, bool = passing<Variable, is_shared>::is_by_value>
struct passed : passing<Variable, is_shared> {
    typedef object<Variable> own;
    static typename bare<own>::type fetch(int index, const char *name)
    {
        return *(own *)rootball_argument(index, sizeof(own), name);
    }
    static typename bare<own>::type copy(own original) { return original; }
};

template <class Variable, bool is_shared>
struct passed<Variable, is_shared, false> : passing<Variable, is_shared> {
    typedef object<Variable> own;
    static own &fetch(int index, const char *name)
    {
        return **(own *const *)rootball_argument(index, sizeof(own *), name);
    }
    static own &copy(own &original)
    {
        return *(own *)rootball_private_copy(either<own>::address(original), sizeof(own));
    }
};

} // namespace rootball_cxx
} // namespace
