/* clang must read a unit as the user's compiler does, or types would differ between the host and
 * the device. Defaults change from one compiler to the next, so the predefined macros are asked,
 * and the command line only for what no macro shows. */
#include "compiler/driver/driver.h"

#include <stdlib.h>
#include <string.h>

struct standard {
    long after; /* the version macro's value in the standard before it */
    const char *name;
};

static const struct standard c_standards[] = {
    {201710, "23"}, {201112, "17"}, {199901, "11"}, {199409, "99"}, {-1, "89"}};
static const struct standard cxx_standards[] = {
    {202302, "++2c"}, {202002, "++23"}, {201703, "++20"}, {201402, "++17"},
    {201103, "++14"}, {199711, "++11"}, {-1, "++98"}};

struct macro_flags {
    const char *macro, *if_defined, *if_not;
};

static const struct macro_flags for_both[] = {
    {"__CHAR_UNSIGNED__", "-funsigned-char", "-fsigned-char"},
    {"__SIZEOF_WCHAR_T__ 2", "-fshort-wchar", ""},
    {"__FAST_MATH__", "-ffast-math", ""},
#ifdef __x86_64__
    {"__SSE3__", "-msse3", ""},
    {"__SSSE3__", "-mssse3", ""},
    {"__SSE4_1__", "-msse4.1", ""},
    {"__SSE4_2__", "-msse4.2", ""},
    {"__POPCNT__", "-mpopcnt", ""},
    {"__AVX__", "-mavx", ""},
    {"__AVX2__", "-mavx2", ""},
    {"__FMA__", "-mfma", ""},
    {"__F16C__", "-mf16c", ""},
    {"__BMI__", "-mbmi", ""},
    {"__BMI2__", "-mbmi2", ""},
    {"__LZCNT__", "-mlzcnt", ""},
    {"__AVX512F__", "-mavx512f", ""},
    {"__AVX512BW__", "-mavx512bw", ""},
    {"__AVX512DQ__", "-mavx512dq", ""},
    {"__AVX512VL__", "-mavx512vl", ""},
#endif
};

static const struct macro_flags for_c[] = {{"__GNUC_GNU_INLINE__", "-fgnu89-inline", ""}};

static const struct macro_flags for_cxx[] = {
    {"__cpp_exceptions", "", "-fno-exceptions"},
    {"__cpp_rtti", "", "-fno-rtti"},
    {"__cpp_char8_t", "-fchar8_t", "-fno-char8_t"},
    {"__cpp_sized_deallocation", "-fsized-deallocation", "-fno-sized-deallocation"},
    {"__cpp_aligned_new", "-faligned-allocation", "-fno-aligned-allocation"},
    {"__cpp_impl_coroutine", "-fcoroutines", ""}};

#define SAME_FLAGS                                                                                 \
    "-mlong-double-64 -mlong-double-128 "                                                          \
    "-fshort-enums -fno-short-enums -fms-extensions -mms-bitfields -fwrapv -fno-wrapv "            \
    "-fno-strict-overflow -fstrict-aliasing -fno-strict-aliasing -fno-access-control "             \
    "-fno-delete-null-pointer-checks -fno-operator-names -fcx-limited-range -fcx-fortran-rules"

/* What follows the name in the list of macros, or null. */
static const char *definition(const char *macros, const char *name)
{
    const char *line = format("#define %s", name);
    for (const char *at = macros; (at = strstr(at, line));)
        if (strchr(" \n", *(at += strlen(line))))
            return at;
    return NULL;
}

static void add_by_macros(string_list *flags, const char *macros, const struct macro_flags *rows,
                          size_t count)
{
    for (const struct macro_flags *row = rows; row < rows + count; row++)
        add_words(flags, definition(macros, row->macro) ? row->if_defined : row->if_not);
}

static const char *standard_flag(const char *macros, bool is_cxx)
{
    const char *version = definition(macros, is_cxx ? "__cplusplus" : "__STDC_VERSION__");
    const struct standard *standard = is_cxx ? cxx_standards : c_standards;
    while ((version ? strtol(version, NULL, 10) : 0) <= standard->after)
        standard++;
    return format("-std=%s%s", definition(macros, "__STRICT_ANSI__") ? "c" : "gnu", standard->name);
}

/* After version 17, clang's symbols spell out constraints, which g++ 12 knows nothing of. */
static const char *symbol_flag(const char *macros)
{
    const char *clang = definition(macros, "__clang_major__");
    return clang && strtol(clang, NULL, 10) > 17 ? "-fclang-abi-compat=latest"
                                                 : "-fclang-abi-compat=17";
}

string_list dialect_flags(const string_list *compiler)
{
    string_list command = {0}, flags = {0};
    add_all(&command, compiler);
    add_words(&command, "-dM /dev/null");
    const char *path = temporary_file(".h");
    /* If the options are wrong, the compilation itself will say so. */
    run_command(&command, path, "/dev/null");
    const char *macros = must_read(path).data;

    bool is_cxx = definition(macros, "__cplusplus") != NULL;
    APPEND(flags, standard_flag(macros, is_cxx));
    if (is_cxx)
        APPEND(flags, symbol_flag(macros));
    add_by_macros(&flags, macros, for_both, COUNT_OF(for_both));
    add_by_macros(&flags, macros, is_cxx ? for_cxx : for_c,
                  is_cxx ? COUNT_OF(for_cxx) : COUNT_OF(for_c));
    EACH (flag, *compiler) {
        if (is_one_of(*flag, SAME_FLAGS) || starts_with(*flag, "-fpack-struct"))
            APPEND(flags, *flag);
        else if (equal(*flag, "-relaxed-aliasing"))
            APPEND(flags, "-fno-strict-aliasing");
        else if (equal(*flag, "-fsingle-precision-constant"))
            add_words(&flags, "-Xclang -cl-single-precision-constant");
    }
    return flags;
}
