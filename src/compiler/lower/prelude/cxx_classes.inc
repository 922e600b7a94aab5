/* Classes that a pointer's type does not show: one that is incomplete in this unit, and the class
 * that an object really has behind a pointer to its base. The unit that knows such a class
 * registers it by name. The unit's calls_virtuals() comes before this text. */
namespace
{
namespace rootball_cxx
{

/* ---- Incomplete here ---- */

/* "... [with T = ns::table]", or clang's "... [T = ns::table]". */
template <class T> const char *signature()
{
    return __PRETTY_FUNCTION__;
}

struct class_name {
    char text[256];
    explicit class_name(const char *signature) : text()
    {
        const char *name = __builtin_strstr(signature, "T = ") + 4;
        for (unsigned long at = 0; at + 1 < sizeof text && name[at + 1]; at++)
            text[at] = name[at];
    }
};

template <class T> const rootball_acc_type *registered()
{
    static const class_name name(signature<T>());
    static const rootball_acc_type *cache;
    return rootball_acc_find_type(name.text, &cache);
}

/* ---- Behind a base ---- */

/* A class with a virtual base has one too, and its listing says so. */
template <class T, class = void> struct has_vtable {
    static constexpr bool value = __is_polymorphic(T);
};
template <class T> struct has_vtable<T, typename T::rootball_has_vtable_> {
    static constexpr bool value = true;
};

/* The Itanium ABI keeps, before a vtable's methods, the way to the whole object and its type_info.
 */
inline const char *name_in(const void *type_info)
{
    return ((const char *const *)type_info)[1];
}

struct whole_object {
    const void *start;
    const rootball_acc_type *type; /* null if no unit has registered it */
};

__attribute__((no_sanitize_address, no_sanitize_thread)) inline whole_object
whole_of(const void *object)
{
    static __thread struct {
        const void *vtable;
        const rootball_acc_type *cache;
    } recent[16];
    const void *const *vtable = *(const void *const *const *)object;
    whole_object whole = {object, 0};
    if (!vtable || rootball_is_number_(object) || !vtable[-1])
        return whole;
    unsigned long slot = (unsigned long)vtable / sizeof(void *) % 13;
    if (recent[slot].vtable != vtable) {
        recent[slot].vtable = vtable;
        recent[slot].cache = 0;
    }
    whole.start = (const char *)object + (long)vtable[-2];
    whole.type = rootball_acc_find_type(name_in(vtable[-1]), &recent[slot].cache);
    return whole;
}

/* Whether a pointer to a polymorphic class leads to an object of a registered class. One that is in
 * no allocation may be the device's, and cannot be read. */
inline bool leads_to_whole(const void *pointer)
{
    return calls_virtuals() && rootball_acc_is_readable(pointer) && whole_of(pointer).type;
}

/* Whether that object is one of an array whose elements have this size. */
__attribute__((no_sanitize_address, no_sanitize_thread)) inline bool
starts_array(const void *pointer, unsigned long size)
{
    const whole_object whole = whole_of(pointer);
    return whole.start == pointer && whole.type->size == size &&
           rootball_acc_is_readable((const char *)pointer + 2 * size - sizeof(void *)) &&
           rootball_acc_is_readable((const char *)pointer + size) &&
           *(const void *const *)((const char *)pointer + size) == *(const void *const *)pointer;
}

inline void shape_of_whole(rootball_walk *walk, const void *object)
{
    whole_object whole = whole_of(object);
    if (whole.type && whole.type->shape)
        whole.type->shape(walk, whole.start);
}

/* Whether the item is one object, whose vtable can be read. */
inline bool is_one_object(const rootball_acc_item *item)
{
    bool is_bare = item->flags & (unsigned)ROOTBALL_ACC_BARE;
    bool is_one =
        !item->rank || (item->rank == 1 && item->ranges->first == 0 && item->ranges->count == 1);
    return is_one && item->base && item->clause != (unsigned)ROOTBALL_ACC_DEVICEPTR &&
           (!(is_bare || item->rank) || rootball_acc_is_readable(item->base));
}

inline void resize_item(rootball_acc_item *item, unsigned long size)
{
    item->size = size;
    item->flags |= item->flags & (unsigned)ROOTBALL_ACC_BARE ? (unsigned)ROOTBALL_ACC_ARROW : 0U;
    if (item->rank)
        ((rootball_acc_range *)item->ranges)->size = size;
}

/* Makes such an item that of the larger object which it is a base of, if there is one. */
inline bool widen_item(rootball_acc_item *item)
{
    whole_object whole = calls_virtuals() ? whole_of(item->base) : whole_object();
    if (!whole.type || whole.type->size <= item->size)
        return false;
    item->base = whole.start;
    item->shape = whole.type->shape;
    resize_item(item, whole.type->size);
    return true;
}

/* ---- Registering ---- */

/* An explicit instantiation may name a private class, and this one defines the friend. */
template <int index> struct row {
    friend rootball_acc_type type_in(row);
};
template <int index, class T> struct exported {
    friend rootball_acc_type type_in(row<index>)
    {
        static const class_name name(signature<T>());
        rootball_acc_type type = {name.text, size_of<T>(), shape_of<T>()};
        return type;
    }
};

} // namespace rootball_cxx
} // namespace
