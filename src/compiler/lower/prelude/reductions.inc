/* What the device's text needs for reductions and atomics; see lower/device/partials.c and
 * atomics.c.
 * Every step and operation is a constant at the call, so little is left once it is inlined. */

enum {
    ROOTBALL_MARK_,    /* tell the scheduler that `loop` reduces *from */
    ROOTBALL_START_,   /* *to = the operation's identity */
    ROOTBALL_COMBINE_, /* *to = *to OP *from */
    ROOTBALL_FOLD_     /* the same, atomically */
};

enum { ROOTBALL_NOT_HOST_ = 4 }; /* acc_device_not_host */
int rootball_on_device_(int type) __asm__("acc_on_device") __attribute__((nothrow, const));

#ifdef __cplusplus
#define HELPER static inline __attribute__((always_inline, nodebug))
#define BOOL bool
#else
#define HELPER static __inline__ __attribute__((always_inline, nodebug, overloadable))
#define BOOL _Bool
#endif

/* `BITS` gives the results of &, | and ^, and `ADD` adds atomically. */
#define NUMBER(T, MARK, lowest, highest, BITS, ADD) \
    HELPER T rootball_combined_(int operation, T a, T b) \
    { \
        switch (operation) { \
        case ROOTBALL_REDUCE_ADD: return (T)(a + b); \
        case ROOTBALL_REDUCE_MULTIPLY: return (T)(a * b); \
        case ROOTBALL_REDUCE_MAX: return b > a ? b : a; \
        case ROOTBALL_REDUCE_MIN: return b < a ? b : a; \
        case ROOTBALL_REDUCE_AND: return a && b; \
        case ROOTBALL_REDUCE_OR: return a || b; \
        default: return (T)(BITS); \
        } \
    } \
    HELPER void rootball_reduce_(int step, int operation, int loop, T *to, T *from) \
    { \
        const T identity = operation == ROOTBALL_REDUCE_MAX ? (T)(lowest) \
                           : operation == ROOTBALL_REDUCE_MIN ? (T)(highest) \
                           : operation == ROOTBALL_REDUCE_BIT_AND ? (T)-1 \
                           : (T)(operation == ROOTBALL_REDUCE_MULTIPLY || operation == ROOTBALL_REDUCE_AND); \
        T seen, wanted; \
        if (step == ROOTBALL_MARK_) { \
            MARK; \
        } else if (step == ROOTBALL_START_) { \
            *to = identity; \
        } else if (step == ROOTBALL_COMBINE_) { \
            *to = rootball_combined_(operation, *to, *from); \
        } else if (*from != identity && !(operation == ROOTBALL_REDUCE_ADD && (ADD))) { \
            __atomic_load(to, &seen, 0); \
            do \
                wanted = rootball_combined_(operation, seen, *from); \
            while (wanted != seen && !__atomic_compare_exchange(to, &seen, &wanted, 0, 0, 0)); \
        } \
    }

#define INTEGER_BITS (operation == ROOTBALL_REDUCE_BIT_AND ? a & b : operation == ROOTBALL_REDUCE_BIT_OR ? a | b : a ^ b)
#define FETCH_ADD (__atomic_fetch_add(to, *from, 0), 1)
#define HIGHEST(T) ((T)-1 < 0 ? (T)(~0ULL >> (65 - 8 * sizeof(T))) : (T)-1)
#define INTEGER(T) \
    NUMBER(T, (T)-1 < 0 ? rootball_reduces_signed(loop, operation, (long)*from) \
                        : rootball_reduces_unsigned(loop, operation, (unsigned long)*from), \
           ~HIGHEST(T), HIGHEST(T), INTEGER_BITS, FETCH_ADD)

/* A complex number is its two parts, but for a product. */
#define REAL(T, ADD) \
    NUMBER(T, rootball_reduces_double(loop, operation, (double)*from), -__builtin_inf(), __builtin_inf(), a, ADD) \
    HELPER void rootball_reduce_(int step, int operation, int loop, T _Complex *to, T _Complex *from) \
    { \
        T *to_parts = (T *)to, *from_parts = (T *)from; \
        T _Complex seen, wanted; \
        if (operation != ROOTBALL_REDUCE_MULTIPLY) { \
            rootball_reduce_(step, operation, loop, to_parts, from_parts); \
            rootball_reduce_(step, operation, loop, to_parts + 1, from_parts + 1); \
        } else if (step == ROOTBALL_MARK_) { \
            rootball_reduces_double(loop, ROOTBALL_REDUCE_PRODUCT_REAL, (double)from_parts[0]); \
            rootball_reduces_double(loop, ROOTBALL_REDUCE_PRODUCT_IMAGINARY, (double)from_parts[1]); \
        } else if (step != ROOTBALL_FOLD_) { \
            *to = step == ROOTBALL_START_ ? 1 : *to * *from; \
        } else if (*from != 1) { \
            __atomic_load(to, &seen, 0); \
            do \
                wanted = seen * *from; \
            while (!__atomic_compare_exchange(to, &seen, &wanted, 0, 0, 0)); \
        } \
    }

NUMBER(BOOL, rootball_reduces_bool(loop, operation, *(unsigned char *)from), 0, 1, INTEGER_BITS, 0)
INTEGER(char)
INTEGER(signed char)
INTEGER(unsigned char)
INTEGER(short)
INTEGER(unsigned short)
INTEGER(int)
INTEGER(unsigned)
INTEGER(long)
INTEGER(unsigned long)
INTEGER(long long)
INTEGER(unsigned long long)
REAL(float, FETCH_ADD)
REAL(double, FETCH_ADD)
REAL(long double, 0)

#ifdef __cplusplus
INTEGER(wchar_t)
INTEGER(char16_t)
INTEGER(char32_t)

template <class T> using rootball_plain_ = __remove_cv(T);
template <class T> T rootball_value_at_(const volatile T *);
template <class T> HELPER void rootball_reduce_(int step, int operation, int loop, T *to, T *from);

template <unsigned long count, class T>
HELPER void rootball_reduce_each_(int step, int operation, int loop, T *to, T *from)
{
    /* The scheduler must see a local's numbers one by one. */
    if constexpr (count > 16) {
        for (unsigned long at = 0; at < count; at++)
            rootball_reduce_(step, operation, loop, to + at, from + at);
    } else if constexpr (count > 0) {
        rootball_reduce_each_<count - 1>(step, operation, loop, to, from);
        rootball_reduce_(step, operation, loop, to + count - 1, from + count - 1);
    }
}

/* __builtin_dump_struct calls this with each member of a class: a number itself, and all else by
 * its address. */
struct rootball_members_ {
    int step, operation, loop;
    char *to, *from;
    template <class... Rest> __attribute__((always_inline, nodebug)) void operator()(const char *, Rest &&...) const {}
    template <class T>
    __attribute__((always_inline, nodebug)) void operator()(const char *, const char *, const char *, const char *, T &&member) const
    {
        if constexpr (__is_reference(T))
            apply(&member);
        else
            apply(member);
    }
    template <class T> __attribute__((always_inline, nodebug)) void apply(T *member) const
    {
        rootball_reduce_(step, operation, loop, (T *)(to + ((char *)member - from)), member);
    }
};

template <class T> auto rootball_complex_(T *z, int) -> decltype(&(z->imag(), *(typename T::value_type *)0));
template <class T> void rootball_complex_(T *, long);

template <class T> HELPER void rootball_reduce_(int step, int operation, int loop, T *to, T *from)
{
    typedef decltype(rootball_complex_(to, 0)) Part;
    if constexpr (__is_same(Part, float *))
        rootball_reduce_(step, operation, loop, (float _Complex *)to, (float _Complex *)from);
    else if constexpr (__is_same(Part, double *))
        rootball_reduce_(step, operation, loop, (double _Complex *)to, (double _Complex *)from);
    else if constexpr (__is_enum(T))
        rootball_reduce_(step, operation, loop, (__underlying_type(T) *)to, (__underlying_type(T) *)from);
    else if constexpr (__is_array(T))
        rootball_reduce_each_<sizeof *to / sizeof **to>(step, operation, loop, *to, *from);
    else if constexpr (__is_class(T))
        __builtin_dump_struct(from, rootball_members_{step, operation, loop, (char *)to, (char *)from});
    else
        static_assert(sizeof(T) == 0, "a reduction takes only numbers, and arrays and classes of them");
}

/* Marks what no clause names. A class's operators may mean anything, so the scheduler must judge. */
template <class T> HELPER void rootball_guess_(int operation, int loop, T *local)
{
    if constexpr (__is_arithmetic(T) || !__is_same(decltype(rootball_complex_(local, 0)), void))
        rootball_reduce_(ROOTBALL_MARK_, operation, loop, local, local);
}

/* Does `*at SIGN= operand` with one instruction, and returns true, if that gives the same result. */
template <char sign, class T, class Operand> HELPER bool rootball_fetch_(T *at, T &old, Operand operand)
{
    constexpr bool is_real = __is_same(T, float) || __is_same(T, double);
    if constexpr (is_real ? __is_arithmetic(Operand) : __is_integral(T) && !__is_same(T, bool) && __is_integral(Operand)) {
        if (__is_floating_point(Operand) && sizeof(Operand) > sizeof(T) && (T)operand != operand)
            return false;
        if constexpr (sign == '+')
            old = __atomic_fetch_add(at, (T)operand, 0);
        else if constexpr (sign == '-')
            old = __atomic_fetch_sub(at, (T)operand, 0);
        else if constexpr (sign == '&')
            old = __atomic_fetch_and(at, (T)operand, 0);
        else if constexpr (sign == '|')
            old = __atomic_fetch_or(at, (T)operand, 0);
        else
            old = __atomic_fetch_xor(at, (T)operand, 0);
        return true;
    }
    return false;
}
#endif

#undef HELPER
#undef BOOL
#undef NUMBER
#undef INTEGER
#undef REAL
