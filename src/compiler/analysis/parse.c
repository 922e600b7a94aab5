/* Has libclang parse GCC's preprocessed output, with each directive turned into a probe.
 *
 * GCC's system headers have things that clang refuses. Errors count only where they touch a
 * directive or device code. */
#include "compiler/analysis/program.h"
#include "compiler/syntax/probe.h"

#include <string.h>

#define PROBE_FILE "rootball-probe"
#define INDEX_TUPLE "rootball_index_tuple_"

static void blank(char *text, size_t start, size_t end)
{
    for (size_t at = start; at < end; at++)
        text[at] = text[at] == '\n' ? '\n' : ' ';
}

static void blank_span(const struct source *source, char *text, struct span span)
{
    blank(text, token(source, span.first)->start, token(source, span.end - 1)->end);
}

/* GCC's vector intrinsics are thousands of functions that call builtins which clang lacks. */
static size_t empty_intrinsic(const struct source *source, char *text, size_t brace)
{
    size_t close = closing_bracket(source, brace);
    if (!close)
        return brace;
    for (size_t at = brace + 1; at < close; at++)
        blank_span(source, text, (struct span){at, at + 1});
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

static void hide_from_clang(const struct source *source, char *text)
{
    for (size_t at = 1; at < source->tokens.count; at++) {
        if (token_is(source, at, "{") && token_is(source, at - 1, ")")) {
            const struct source_file *file = line_at(source, token(source, at)->start)->file;
            if (file->is_system && ends_with(file->name, "intrin.h"))
                at = empty_intrinsic(source, text, at);
        } else if (token_is(source, at, "__integer_pack")) {
            replace_integer_pack(source, text, at);
        } else if (token_in(source, at, "counted_by __counted_by__") &&
                   closing_bracket(source, at + 1)) {
            blank_span(source, text, (struct span){at, closing_bracket(source, at + 1) + 1});
        }
    }
    /* With -g3 the text still lists its macros, which must not be expanded again. */
    for (char *line = text; (line = strstr(line, "\n#define ")); line++)
        blank(line, 0, 1 + strcspn(line + 1, "\n"));
}

static string_list clang_arguments(const struct program *program, const string_list *flags)
{
    static const char *const for_both[] = {"-undef",
                                           "-nostdinc",
                                           "-Wno-everything",
                                           "-ferror-limit=0",
                                           "-fno-spell-checking",
                                           "-fbracket-depth=2048",
                                           "-D__malloc__(...)=__malloc__",
                                           "-D__float80=long double",
                                           "-D__builtin_acc_on_device(x)=(x)",
                                           "-D__builtin_goacc_parlevel_id(x)=(x)",
                                           "-D__builtin_goacc_parlevel_size(x)=(x)",
                                           "-D__builtin_va_arg_pack()=0",
                                           "-D__builtin_tgmath(...)=((__VA_ARGS__), 0.0)",
                                           "-D__builtin_va_arg_pack_len()=0"};
    static const char *const for_c[] = {"-xc",
                                        "-std=gnu17",
                                        "-D_Float32=float",
                                        "-D_Float64=double",
                                        "-D_Float32x=double",
                                        "-D_Float64x=long double",
                                        "-D_Float128=__float128"};
    static const char index_tuple[] =
        "-D" INDEX_TUPLE
        "(n)=template <class, size_t... i> struct __of { using type = _Index_tuple<i...>; }; using "
        "__type = typename __make_integer_seq<__of, size_t, n>::type";
    static const char *const for_cxx[] = {
        "-xc++",
        "-std=gnu++17",
        "-fsized-deallocation",
        "-fno-access-control",
        "-D__remove_reference(...)=__remove_reference_t(__VA_ARGS__)",
        index_tuple};
    string_list arguments = {0};
    for (size_t at = 0; at < COUNT_OF(for_both); at++)
        APPEND(arguments, for_both[at]);
    for (size_t at = 0; at < (program->is_cxx ? COUNT_OF(for_cxx) : COUNT_OF(for_c)); at++)
        APPEND(arguments, program->is_cxx ? for_cxx[at] : for_c[at]);
    EACH (flag, *flags) {
        bool is_standard = starts_with(*flag, "-std=") && program->is_cxx == !!strstr(*flag, "++");
        if (is_standard || starts_with(*flag, "-fpack-struct") ||
            is_one_of(*flag,
                      "-fshort-enums -fshort-wchar -fms-extensions -funsigned-char -fchar8_t"))
            APPEND(arguments, *flag);
    }
    return arguments;
}

void parse_program(struct program *program, const string_list *flags)
{
    const struct source *source = program->source;
    char *text = copy_text(source->text, source->length);
    hide_from_clang(source, text);
    EACH (directive, program->directives)
        write_probe(source, text, *directive);

    string_list arguments = clang_arguments(program, flags);
    struct CXUnsavedFile file = {PROBE_FILE, text, source->length};
    if (clang_parseTranslationUnit2(clang_createIndex(0, 0), PROBE_FILE, arguments.items,
                                    (int)arguments.count, &file, 1, CXTranslationUnit_KeepGoing,
                                    &program->unit) != CXError_Success)
        die("libclang cannot parse %s", source->main_file->name);
}

/* ---- What libclang did not understand ---- */

static bool matters(const struct program *program, size_t offset)
{
    EACH (each, program->directives)
        if (is_compute(*each) && span_holds(program->source, (*each)->statement, offset))
            return true;
    EACH (each, program->functions)
        if ((*each)->on_device && span_holds(program->source, (*each)->extent, offset))
            return true;
    return false;
}

static void check_diagnostic(struct program *program, CXDiagnostic diagnostic)
{
    unsigned offset = 0;
    clang_getExpansionLocation(clang_getDiagnosticLocation(diagnostic), NULL, NULL, NULL, &offset);
    if (clang_getDiagnosticSeverity(diagnostic) < CXDiagnostic_Error ||
        is_system_offset(program, offset))
        return;
    const char *message = take_string(clang_getDiagnosticSpelling(diagnostic));
    struct directive *directive = directive_at(program, token_at(program->source, offset));
    if (directive) {
        report(program->source, SEVERITY_ERROR, offset, message);
        directive->is_broken = true;
    } else if (matters(program, offset)) {
        report(program->source, SEVERITY_ERROR, offset,
               format("cannot tell what this device code uses: %s\n"
                      "  fix: write it in standard C or C++, without GCC's extensions",
                      message));
    }
}

static void check_directive(struct program *program, const struct directive *directive)
{
    struct source *source = program->source;
    if (!directive->function) {
        error_at(source, directive->line.first + 2,
                 "this directive is not where a statement can be, or is in a nested function");
        return;
    }
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            bool is_known = operand->meaning &&
                            (program->is_cxx || operand->meaning->type.form != FORM_UNKNOWN);
            if (is_data_clause(clause) && !is_known)
                error_at(source, operand->base.first,
                         format("cannot tell the type of '%s'", span_text(source, operand->base)));
        }
    }
    for (size_t at = directive->statement.first; at < directive->statement.end; at++)
        EACH (name, directive->function->unreadable)
            if (is_compute(directive) && token_is(source, at, *name)) {
                error_at(source, at, format("cannot tell the type of '%s'", *name));
                return;
            }
}

void check_understanding(struct program *program)
{
    for (unsigned at = 0; at < clang_getNumDiagnostics(program->unit); at++) {
        CXDiagnostic diagnostic = clang_getDiagnostic(program->unit, at);
        check_diagnostic(program, diagnostic);
        clang_disposeDiagnostic(diagnostic);
    }
    EACH (directive, program->directives)
        if (is_probed(*directive) && (*directive)->kind != DIRECTIVE_LOOP &&
            (*directive)->kind != DIRECTIVE_ATOMIC && !(*directive)->is_broken)
            check_directive(program, *directive);
}
