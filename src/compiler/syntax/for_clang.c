/* Each mend overwrites tokens in place, or is a macro: clang preprocesses the text once more. */
#include "compiler/syntax/for_clang.h"

#include <string.h>

#define BFLOAT_ZERO "__bf_0"
#define INDEX_TUPLE "rootball_index_tuple_"

static void blank(char *text, size_t start, size_t end)
{
    for (size_t at = start; at < end; at++)
        text[at] = text[at] == '\n' ? '\n' : ' ';
}

void blank_tokens(const struct source *source, char *text, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        blank(text, token(source, at)->start, token(source, at)->end);
}

static const struct source_file *file_of(const struct source *source, size_t index)
{
    return line_at(source, token(source, index)->start)->file;
}

/* A GNU `extern inline` function of a system header only offers a faster or a fortified form, which
 * calls GCC's builtins. The vector intrinsics are thousands of them. Each becomes a declaration. */
static size_t drop_inline_body(const struct source *source, char *text, size_t attribute)
{
    size_t brace = attribute;
    while (brace < source->tokens.count && !token_in(source, brace, "{ ;"))
        brace++;
    size_t close = token_is(source, brace, "{") ? closing_bracket(source, brace) : 0;
    if (!close)
        return attribute;
    blank_tokens(source, text, (struct span){brace, close + 1});
    text[token(source, brace)->start] = ';';
    return close;
}

static void overwrite(const struct source *source, char *text, struct span span, const char *with)
{
    size_t start = token(source, span.first)->start, length = strlen(with);
    size_t room = token(source, span.end - 1)->end - start;
    if (length > room || memchr(text + start, '\n', room))
        return;
    blank(text, start, start + room);
    for (size_t at = 0; at < length; at++)
        text[start + at] = with[at];
}

/* libstdc++ makes index sequences with GCC's __integer_pack, in two places. Without them clang
 * understands no std::apply, and no assignment to a variant. */
static void replace_integer_pack(const struct source *source, char *text, size_t at)
{
    size_t close = closing_bracket(source, at + 1);
    if (!close || at < 5 || !token_is(source, close + 2, ">"))
        return;
    const char *count = span_text(source, (struct span){at + 2, close});
    if (token_is(source, at - 4, "integer_sequence"))
        overwrite(source, text, (struct span){at - 4, close + 3},
                  format("__make_integer_seq<integer_sequence,%s,%s>", token_text(source, at - 2),
                         count));
    else if (token_is(source, at - 2, "_Index_tuple") && token_is(source, at - 5, "using"))
        overwrite(source, text, (struct span){at - 5, close + 3},
                  format(INDEX_TUPLE "(%s)", count));
}

/* <tgmath.h> gives __builtin_tgmath(powf, pow, powl, .., cpowf, cpow, cpowl, .., (x), (y)). That
 * becomes a macro of pow and cpow, named for how many operands choose the type. */
static void replace_tgmath(const struct source *source, char *text, size_t builtin)
{
    size_t at = builtin + 2, families = 0, operands = 0;
    const char *name = token_text(source, builtin + 4);
    for (; token(source, at)->kind == TOKEN_WORD && token_is(source, at + 1, ","); at += 2) {
        if (token_is(source, at - 2, format("%sf", token_text(source, at))))
            families++;
        else
            blank_tokens(source, text, (struct span){at, at + 2});
    }
    for (; token_is(source, at, "(") && closing_bracket(source, at); operands++)
        at = closing_bracket(source, at) + 2;
    if (is_one_of(name, "frexp ldexp scalbn scalbln nexttoward remquo"))
        operands--;
    overwrite(source, text, (struct span){builtin, builtin + 1},
              format("rootball_tg%zu%zu_", families, operands));
}

/* All of <random>'s real distributions call this function. It counts the generator's bits in long
 * double, which a GPU lacks, though double gives the same. */
static void narrow_generate_canonical(const struct source *source, char *text, size_t name)
{
    size_t brace = closing_bracket(source, name + 1) + 1;
    size_t close = token_is(source, brace, "{") ? closing_bracket(source, brace) : 0;
    for (size_t at = brace; at < close; at++)
        if (token_is(source, at, "long") && token_is(source, at + 1, "double"))
            blank_tokens(source, text, (struct span){at, at + 1});
        else if (token_in(source, at, "1.0L 2.0L"))
            text[token(source, at)->end - 1] = ' ';
}

char *text_for_clang(const struct source *source)
{
    char *text = copy_text(source->text, source->length);
    for (size_t at = 1; at < source->tokens.count; at++) {
        const char *spelling = source->text + token(source, at)->start;
        if (!strchr("_cg0", *spelling))
            continue;
        if (token_is(source, at, "__gnu_inline__") && file_of(source, at)->is_system)
            at = drop_inline_body(source, text, at);
        else if (token_is(source, at, "__integer_pack"))
            replace_integer_pack(source, text, at);
        else if (token_is(source, at, "generate_canonical") && file_of(source, at)->is_system)
            narrow_generate_canonical(source, text, at);
        else if (token_is(source, at, "0.0bf16"))
            overwrite(source, text, (struct span){at, at + 1}, BFLOAT_ZERO);
        else if (token_is(source, at, "__builtin_tgmath"))
            replace_tgmath(source, text, at);
        else if (token_in(source, at, "counted_by __counted_by__") &&
                 closing_bracket(source, at + 1))
            blank_tokens(source, text, (struct span){at, closing_bracket(source, at + 1) + 1});
    }
    /* With -g3 the text still lists its macros, which must not be expanded again. */
    for (char *line = text; (line = strstr(line, "\n#define ")); line++)
        blank(line, 0, 1 + strcspn(line + 1, "\n"));
    return text;
}

static void add_flags(string_list *list, const char *const *flags, size_t count)
{
    for (size_t at = 0; at < count; at++)
        APPEND(*list, flags[at]);
}

string_list flags_for_clang(const struct source *source, bool is_cxx)
{
    static const char *const for_both[] = {"-Wno-everything",
                                           "-ferror-limit=0",
                                           "-fno-spell-checking",
                                           "-fbracket-depth=2048",
                                           "-D__malloc__(...)=__malloc__",
                                           "-D__float80=long double"};
    /* GCC's _MM_TRANSPOSE4_PS is a macro, and so brings these into other files. */
    static const char *const shuffles[] = {
        "-D__builtin_ia32_unpcklps(a, b)=__builtin_shufflevector(a, b, 0, 4, 1, 5)",
        "-D__builtin_ia32_unpckhps(a, b)=__builtin_shufflevector(a, b, 2, 6, 3, 7)",
        "-D__builtin_ia32_movlhps(a, b)=__builtin_shufflevector(a, b, 0, 1, 4, 5)",
        "-D__builtin_ia32_movhlps(a, b)=__builtin_shufflevector(a, b, 6, 7, 2, 3)"};
    /* Keywords of GCC's, unless glibc had to define them. */
    static const char *const float_types[] = {"-D_Float32=float", "-D_Float64=double",
                                              "-D_Float32x=double", "-D_Float64x=long double",
                                              "-D_Float128=__float128"};
    static const char *const tgmath[] = {
        "-Drootball_tg_type_(x)=_Generic((x), float: 0.f, long double: 0.L, float _Complex: 0.fi, "
        "double _Complex: 0.i, long double _Complex: 0.Li, default: 0.)",
        "-Drootball_tg_(r, c, x)=_Generic((x), float: r##f, double: r, long double: r##l, "
        "float _Complex: c##f, double _Complex: c, long double _Complex: c##l)",
        "-Drootball_tg21_(r, c, x, ...)=rootball_tg_(r, c, rootball_tg_type_(x))(x, ##__VA_ARGS__)",
        "-Drootball_tg22_(r, c, x, y, ...)=rootball_tg_(r, c, rootball_tg_type_(x) + "
        "rootball_tg_type_(y))(x, y, ##__VA_ARGS__)",
        "-Drootball_tg11_(r, ...)=rootball_tg21_(r, r, __VA_ARGS__)",
        "-Drootball_tg12_(r, ...)=rootball_tg22_(r, r, __VA_ARGS__)",
        "-Drootball_tg13_(r, x, y, z)=rootball_tg_(r, r, rootball_tg_type_(x) + "
        "rootball_tg_type_(y) + rootball_tg_type_(z))(x, y, z)"};
    static const char index_tuple[] =
        "-D" INDEX_TUPLE
        "(n)=template <class, size_t... i> struct __of { using type = _Index_tuple<i...>; }; using "
        "__type = typename __make_integer_seq<__of, size_t, n>::type";
    static const char bfloat_zero[] = "-D" BFLOAT_ZERO "=__bf16()";
    static const char *const for_cxx[] = {
        "-ftemplate-depth=4096",
        "-fconstexpr-depth=2048",
        "-fconstexpr-steps=268435456",
        "-D__remove_reference(...)=__remove_reference_t(__VA_ARGS__)",
        index_tuple,
        bfloat_zero};
    string_list flags = {0};
    APPEND(flags, is_cxx ? "-xc++" : "-xc");
    add_flags(&flags, for_both, COUNT_OF(for_both));
    add_flags(&flags, shuffles, COUNT_OF(shuffles));
    if (!strstr(source->text, "typedef float _Float32;"))
        add_flags(&flags, float_types, COUNT_OF(float_types));
    if (is_cxx)
        add_flags(&flags, for_cxx, COUNT_OF(for_cxx));
    else
        add_flags(&flags, tgmath, COUNT_OF(tgmath));
    return flags;
}
