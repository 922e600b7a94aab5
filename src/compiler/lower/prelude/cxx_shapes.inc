/* Goes after the user's C++. slots<T> knows the pointers inside one T:
 *     is_flat    it has none
 *     is_users   it is the user's class, or an array of such
 *     follow, keep
 * The unit's `captures` and cxx_classes.inc come before this text, and the standard
 * containers after it. */
namespace
{
namespace rootball_cxx
{

constexpr unsigned KEEP = ROOTBALL_ACC_KIND_KEEP, INFERRED = ROOTBALL_ACC_KIND_INFERRED,
                   MEMBER = ROOTBALL_ACC_KIND_MEMBER;

template <class T> struct slots;
template <class T> using slots_of = slots<typename bare<T>::type>;

template <class T, class = void> struct extent {
    static constexpr bool is_known = false;
    static constexpr unsigned long size = 1;
};
template <class T> struct extent<T, decltype(void(sizeof(T)))> {
    static constexpr bool is_known = true;
    static constexpr unsigned long size = sizeof(T);
};
template <> struct extent<void> {
    static constexpr bool is_known = false;
    static constexpr unsigned long size = 1;
};
template <class R, class... A> struct extent<R(A...), void> : extent<void> {
};

/* What some unit knows of a class that is incomplete in this one; else null. */
template <class T, bool = (__is_class(T) || __is_union(T)) && !extent<T>::is_known>
struct elsewhere {
    static const rootball_acc_type *type() { return 0; }
};
template <class T> struct elsewhere<T, true> {
    static const rootball_acc_type *type() { return registered<T>(); }
};

template <class T> unsigned long size_of()
{
    const rootball_acc_type *type = elsewhere<typename bare<T>::type>::type();
    return type ? type->size : extent<typename bare<T>::type>::size;
}

template <class Site, unsigned kind, unsigned long size>
int visit(rootball_walk *walk, const void *where, long count, rootball_acc_shape *shape)
{
    static const rootball_acc_site site = {Site::text(), Site::file(), Site::line(), kind, size};
    return rootball_visit_(walk, &site, where, 0, count, shape);
}

/* An element of a table or a container has no name of its own. */
struct element {
    static constexpr const char *text() { return "*o"; }
    static constexpr const char *file() { return ""; }
    static constexpr int line() { return 0; }
};
/* Nor has what a tuple or a variant holds, but that is no row. */
struct part : element {
};
template <class Site> struct is_element {
    static constexpr bool value = false;
};
template <> struct is_element<element> {
    static constexpr bool value = true;
};

template <class T>
__attribute__((no_sanitize_address, no_sanitize_thread)) void shape(rootball_walk *walk,
                                                                    const void *object)
{
    slots<T>::whole(walk, object);
}

template <class T, bool is_known = extent<T>::is_known> struct shape_for {
    static rootball_acc_shape *get()
    {
        return slots<T>::is_flat ? (rootball_acc_shape *)0 : &shape<T>;
    }
    static constexpr bool is_polymorphic = has_vtable<T>::value;
};
template <class T> struct shape_for<T, false> {
    static rootball_acc_shape *get()
    {
        return elsewhere<T>::type() ? elsewhere<T>::type()->shape : 0;
    }
    static constexpr bool is_polymorphic = false;
};
template <class T> rootball_acc_shape *shape_of()
{
    return shape_for<typename bare<T>::type>::get();
}

template <class T> auto listing(int) -> decltype(((const T *)0)->rootball_holds_());
template <class T> void listing(long);

/* Where the last of an object's bases ends. `Holds` is its class's listing. */
template <class T, class Holds = decltype(listing<T>(0))> struct furthest {
    static const char *end(const T *object) { return (const char *)(object + 1); }
};
template <class T, class This, class... Members>
struct furthest<T, holds<false, bases<This>, Members...>> {
    template <class Base>
    static auto of_base(const T *object, int) -> decltype((const Base *)object, (const char *)0)
    {
        return furthest<Base>::end((const Base *)object);
    }
    template <class Base> static const char *of_base(const T *, long) { return 0; } /* ambiguous */
    template <class... Bases> static const char *of_all(const T *object, holds<false, Bases...>)
    {
        const char *ends[] = {(const char *)(object + 1), of_base<Bases>(object, 0)...}, *last = 0;
        for (const char *each : ends)
            last = each > last ? each : last;
        return last;
    }
    static const char *end(const T *object)
    {
        return of_all(object, typename slots<bases<This>>::list());
    }
};

/* While a base is made or destroyed its vtable calls it the whole, though its virtual bases lie
 * where the real whole has them. */
template <class T>
auto reach_virtual_bases(rootball_acc_item *item, int) -> typename T::rootball_has_vtable_
{
    if (!*(const void *const *)item->base)
        return;
    const unsigned long size =
        (unsigned long)(furthest<T>::end((const T *)item->base) - (const char *)item->base);
    if (size > item->size)
        resize_item(item, size);
}
template <class T> void reach_virtual_bases(rootball_acc_item *, long) {}

template <class T> void widen(rootball_acc_item *item)
{
    if (shape_for<typename bare<T>::type>::is_polymorphic && is_one_object(item) &&
        !widen_item(item))
        rootball_cxx::reach_virtual_bases<typename bare<T>::type>(item, 0);
}

template <class Site, class T, unsigned kind>
int visit_words(rootball_walk *walk, const void *where)
{
    bool is_aligned = (unsigned long)where % sizeof(void *) == 0;
    for (unsigned long at = 0; is_aligned && at + sizeof(void *) <= sizeof(T); at += sizeof(void *))
        if (!rootball_cxx::visit<Site, kind, 1>(walk, (const char *)where + at, 0, 0))
            return 0;
    return 1;
}

/* Any word of an unknown type may be a pointer that the host changes meanwhile. */
template <class Site, class T> int keep_words(rootball_walk *walk, const void *where)
{
    return rootball_cxx::visit_words<Site, T, KEEP>(walk, where);
}

/* Nothing is followed, but a pointer that a kernel stores in any word comes back as the host's. */
template <class T> int link_words(rootball_walk *walk, const void *where)
{
    return rootball_cxx::visit_words<part, T, ROOTBALL_ACC_KIND_BLOCK>(walk, where);
}

/* The same where the words hold something else now. A number that equals an address must stay one. */
template <class T> int link_unused_words(rootball_walk *walk, const void *where)
{
    const void *const *word = (const void *const *)where;
    for (unsigned long left = alignof(T) < sizeof *word ? 0 : sizeof(T) / sizeof *word; left--; word++)
        if (!(*word && !rootball_is_number_(word) &&
                      (rootball_acc_is_readable(*word) || rootball_acc_room((const char *)*word - 1))
                  ? rootball_cxx::keep_words<part, void *>(walk, word)
                  : rootball_cxx::link_words<void *>(walk, word)))
            return 0;
    return 1;
}

/* What most kinds of slots have in common. */
template <class T> struct plain_slots {
    static constexpr bool is_flat = false, is_users = false;
    static int whole(rootball_walk *walk, const void *where)
    {
        return slots<T>::template follow<element>(walk, where);
    }
    template <class Site> static int keep(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::keep_words<Site, T>(walk, where);
    }
};

/* ---- Classes ---- */

template <class Holds> struct summary {
    static constexpr bool is_flat = true, is_listed = false, is_users = false;
};
template <bool is_library> struct summary<holds<is_library>> {
    static constexpr bool is_flat = true, is_listed = true, is_users = !is_library;
};
template <bool is_library, class First, class... Rest>
struct summary<holds<is_library, First, Rest...>> {
    static constexpr bool is_flat =
        slots_of<First>::is_flat && summary<holds<is_library, Rest...>>::is_flat;
    static constexpr bool is_listed = true, is_users = !is_library;
};

/* For a standard class that holds `Parts`, and whose own slots have a `whole`. */
template <class T, class... Parts> struct library_slots : plain_slots<T> {
    static constexpr bool is_flat = summary<holds<true, Parts...>>::is_flat;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::visit<Site, MEMBER, sizeof(T)>(walk, where, 1, &shape<T>);
    }
};

/* g++ calls the member for a lambda's capture x __x. Each of `Names` tries one such name. */
template <class T, class Names> struct closure {
    static constexpr bool is_flat = true, is_closure = false;
    static int whole(rootball_walk *, const T *) { return 1; }
};
template <class T, class First, class... Rest> struct closure<T, holds<false, First, Rest...>> {
    typedef summary<decltype(First::template listing<T>(0))> first;
    typedef closure<T, holds<false, Rest...>> rest;
    static constexpr bool is_flat = first::is_flat && rest::is_flat;
    static constexpr bool is_closure = first::is_listed || rest::is_closure;
    static int whole(rootball_walk *walk, const T *object)
    {
        return First::visit(walk, object, 0) && rest::whole(walk, object);
    }
};

/* The shape of a closure that described() has been given, or null. */
template <class T> struct given {
    static rootball_acc_shape *shape;
};
template <class T> rootball_acc_shape *given<T>::shape;

/* A closure with captures can be neither made from nothing nor assigned. */
template <class T, bool is_asked> struct may_be_given {
    static constexpr bool value = false;
};
template <class T> struct may_be_given<T, true> {
    static constexpr bool value = !__is_constructible(T) && !__is_assignable(T &, const T &);
};

struct capture {
    static constexpr const char *text() { return "o->(a capture)"; }
    static constexpr const char *file() { return ""; }
    static constexpr int line() { return 0; }
};

template <unsigned long end, class Holds> struct captures_from {
    static void visit(rootball_walk *, const void *) {}
};
template <unsigned long end, class First, class... Rest>
struct captures_from<end, holds<false, First, Rest...>> {
    typedef typename choice<__is_same(First, object<First>), First, void *>::type stored;
    static constexpr unsigned long at =
        (end + alignof(stored) - 1) / alignof(stored) * alignof(stored);
    static void visit(rootball_walk *walk, const void *closure)
    {
        if (rootball_cxx::member<capture, First>(walk, (const char *)closure + at, true))
            captures_from<at + sizeof(stored), holds<false, Rest...>>::visit(walk, closure);
    }
};

template <class Closure, class Holds> bool describe()
{
    if (!summary<Holds>::is_flat)
        given<Closure>::shape = &captures_from<0, Holds>::visit;
    return true;
}

template <class T>
auto visit_class(rootball_walk *walk, const T *object, int)
    -> decltype(object->rootball_list_(walk, unit()))
{
    return object->rootball_list_(walk, unit());
}
template <class T> int visit_class(rootball_walk *walk, const T *object, long)
{
    if (given<T>::shape)
        return given<T>::shape(walk, object), 1;
    return closure<T, captures>::is_closure
               ? closure<T, captures>::whole(walk, object)
               : __is_trivially_copyable(T) || rootball_cxx::keep_words<element, T>(walk, object);
}

template <class T, bool is_class = __is_class(T) || __is_union(T)> struct other_slots {
    static constexpr bool is_flat = true, is_users = false;
    static int whole(rootball_walk *, const void *) { return 1; }
    template <class Site> static int follow(rootball_walk *, const void *) { return 1; }
    template <class Site> static int keep(rootball_walk *, const void *) { return 1; }
};

template <class T> struct other_slots<T, true> : plain_slots<T> {
    typedef summary<decltype(listing<T>(0))> listed;
    typedef closure<T, captures> lambda;
    static constexpr bool is_flat = listed::is_listed ? listed::is_flat : may_be_given < T,
                          has_descriptions && !listed::is_listed > ::value ? false
                          : lambda::is_closure
                              ? lambda::is_flat
                              : __is_trivially_copyable(T) || sizeof(T) < sizeof(void *);
    static constexpr bool is_users = listed::is_users;
    static int whole(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::visit_class(walk, (const T *)where, 0);
    }
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::visit<Site, MEMBER, sizeof(T)>(walk, where, 1, &shape<T>);
    }
};

template <class T> struct slots : other_slots<T> {
};

/* ---- Pointers, references and arrays ---- */

template <class T> struct is_void {
    static constexpr bool value = false;
};
template <> struct is_void<void> {
    static constexpr bool value = true;
};

/* As rootball_acc_cast's `from`. */
template <class T> const char *target_name()
{
    return is_void<T>::value                ? "void"
           : __is_class(T) || __is_union(T) ? __builtin_strstr(signature<T>(), "T = ") + 4
                                            : "";
}

/* With a count of 0, the target is as long as its allocation. */
template <class Site, class T, unsigned flags = 0>
int follow_pointer(rootball_walk *walk, const void *where, long count, bool may_be_larger = true)
{
    typedef typename bare<T>::type target;
    if (has_casts() && rootball_is_number_(where))
        return 1;
    if (shape_for<target>::is_polymorphic && leads_to_whole(*(const void *const *)where) &&
        !starts_array(*(const void *const *)where, extent<target>::size))
        return rootball_cxx::visit<Site, INFERRED | flags | (unsigned)ROOTBALL_ACC_FLAG_SINGLE,
                                   extent<target>::size>(walk, where, 0, &shape_of_whole);
    if (const rootball_acc_type *type = elsewhere<target>::type()) {
        static const rootball_acc_site site = {Site::text(), Site::file(), Site::line(),
                                               INFERRED | flags, type->size};
        return rootball_visit_(walk, &site, where, 0, count, type->shape);
    }
    static const rootball_acc_site site = {
        Site::text(), Site::file(), Site::line(),
        INFERRED | flags |
            (is_const<T>::value && !__is_class(T) ? (unsigned)ROOTBALL_ACC_FLAG_CONST : 0U) |
            (is_void<target>::value ? (unsigned)ROOTBALL_ACC_FLAG_VOID : 0U),
        extent<target>::size};
    static void *views;
    return has_casts() && may_be_larger
               ? rootball_acc_visit_as_cast(walk, &site, where, count, shape_of<T>(),
                                            target_name<target>(), &views)
               : rootball_visit_(walk, &site, where, 0, count, shape_of<T>());
}

template <class T> struct slots<T *> : plain_slots<T *> {
    typedef typename bare<T>::type target;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        /* In a table of pointers to a polymorphic base, each is one object of some larger class. */
        return rootball_cxx::follow_pointer<Site, T,
                                            (is_element<Site>::value ? ROOTBALL_ACC_FLAG_ROW : 0) |
                                                (is_element<Site>::value &&
                                                         shape_for<target>::is_polymorphic
                                                     ? ROOTBALL_ACC_FLAG_SINGLE
                                                     : 0)>(walk, where, 0);
    }
    template <class Site> static int keep(rootball_walk *walk, const void *where)
    {
        return (unsigned long)where % sizeof(void *) != 0 ||
               rootball_cxx::visit<Site, KEEP, extent<target>::size>(walk, where, 0, shape_of<T>());
    }
};

template <class T> struct slots<T &> : slots<T *> {
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::follow_pointer<Site, T, ROOTBALL_ACC_FLAG_REFERENCE>(
            walk, where, extent<typename bare<T>::type>::is_known);
    }
};
template <class T> struct slots<T &&> : slots<T &> {
};

template <class R, class... A> struct slots<R (*)(A...)> : other_slots<int> {
};
template <class R, class... A> struct slots<R (&)(A...)> : other_slots<int> {
};

template <class T, unsigned long N> struct slots<T[N]> : plain_slots<T[N]> {
    static constexpr bool is_flat = slots_of<T>::is_flat, is_users = slots_of<T>::is_users;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::visit<Site, MEMBER, sizeof(T)>(walk, where, N, shape_of<T>());
    }
};

template <class T> struct slots<T[]> : other_slots<int> {
    static constexpr bool is_flat = false;
    template <class Site> static int follow(rootball_walk *walk, const void *where)
    {
        long count = rootball_tail_((const char *)where - 1, where) / (long)sizeof(T);
        return rootball_cxx::visit<Site, ROOTBALL_ACC_KIND_FLEXIBLE, sizeof(T)>(walk, where, count,
                                                                                shape_of<T>());
    }
};

/* ---- What the classes' own functions call ---- */

template <class Site, class T> int excluded(rootball_walk *walk, const void *where)
{
    return slots_of<T>::is_flat || slots_of<T>::template keep<Site>(walk, where);
}

/* As excluded, but a search can look into it. A pointer's visit tells enough as it is. */
template <class Site, class T, bool = __is_class(T) || is_array<T>::value> struct left_behind {
    static int visit(rootball_walk *walk, const void *where)
    {
        return rootball_cxx::excluded<Site, T>(walk, where);
    }
};
template <class Site, class T> struct left_behind<Site, T, true> {
    static int visit(rootball_walk *walk, const void *where)
    {
        constexpr unsigned long size = extent<T>::size, word = sizeof(void *);
        if (slots_of<T>::is_flat || size < word || (unsigned long)where % word)
            return rootball_cxx::excluded<Site, T>(walk, where);
        int goes_on = rootball_cxx::visit<Site, KEEP | (unsigned)ROOTBALL_ACC_FLAG_LEFT, size>(
            walk, where, 0, shape_of<T>());
        for (unsigned long at = word; goes_on && at + word <= size; at += word)
            goes_on = rootball_cxx::keep_words<Site, void *>(walk, (const char *)where + at);
        return goes_on;
    }
};

template <class Site, class T> int member(rootball_walk *walk, const void *where, bool is_used)
{
    if (slots_of<T>::is_flat || !(is_used || slots_of<T>::is_users))
        return left_behind<Site, T>::visit(walk, where);
    return slots_of<T>::template follow<Site>(walk, where);
}

template <class Site, class T> int one_object(rootball_walk *walk, const void *where)
{
    return rootball_cxx::follow_pointer<Site, typename either<T>::target, ROOTBALL_ACC_FLAG_SINGLE>(
        walk, where, 0);
}

template <class T> int base(rootball_walk *walk, const void *where)
{
    return slots_of<T>::is_flat || slots_of<T>::whole(walk, where);
}

template <class T, class Site> void add_static(rootball_acc_global &global, const volatile void *address)
{
    global = {address, sizeof(T), Site::text(), 0, shape_of<T>(), sizeof(T)};
    if (global.shape)
        rootball_acc_add_static(own_unit(), __builtin_addressof(global));
}
template <class T, T *address, class Site> void static_member<T, address, Site>::enrol()
{
    static rootball_acc_global global;
    rootball_cxx::add_static<T, Site>(global, address);
}
template <class T, class Site> void static_local<T, Site>::enrol()
{
    static rootball_acc_global global;
    rootball_cxx::add_static<T, Site>(global, Site::address());
}

/* Only a cast in C's style reaches a private base. One with no pointers may be ambiguous. */
template <class Class, class Base, bool = slots_of<Base>::is_flat> struct one_base {
    static int whole(rootball_walk *, const Class *) { return 1; }
};
template <class Class, class Base> struct one_base<Class, Base, false> {
    static_assert(__is_base_of(Base, Class), "a member of one base hides a name in the list of this "
                                             "class's bases; rename it there, or build with GCC");
    static int whole(rootball_walk *walk, const Class *object)
    {
        return slots_of<Base>::whole(walk, (const Base *)object);
    }
};

template <class Class, class... Bases> struct base_slots {
    typedef holds<false, Bases...> list;
    static constexpr bool is_flat = summary<holds<false, Bases...>>::is_flat;
    static int whole(rootball_walk *walk, const void *where)
    {
        int goes_on = 1;
        int each[] = {
            1, (goes_on = goes_on && one_base<Class, Bases>::whole(walk, (const Class *)where))...};
        return (void)each, goes_on;
    }
};

} // namespace rootball_cxx
} // namespace
