/* Steps in for cc1 and cc1plus. The source is preprocessed by GCC itself, with the user's options,
 * so macros, _Pragma, conditionals, encodings and dependency files are all GCC's. A file that
 * turns out to have no directive is then compiled as it stands. Any other goes through the
 * rewriter, and the result is compiled as preprocessed text. */
#include "check/build.h"
#include "compiler/driver/driver.h"
#include "compiler/syntax/directive.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define DEPENDENCY_OPTIONS "-MD -MMD -MF -MQ -MT"
#define OPTIONS_WITH_VALUES                                                                        \
    DEPENDENCY_OPTIONS " -o -I -D -U -A -F -include -imacros -isystem -iquote -idirafter "         \
                       "-iprefix -iwithprefix -iwithprefixbefore -isysroot -imultiarch "           \
                       "-imultilib --param -dumpbase -dumpbase-ext -dumpdir -aux-info"

struct compilation {
    const struct options *options;
    string_list common;       /* the program and its options, without the three below */
    string_list dependencies; /* -MD and its kin */
    const char *input, *output;
    const string_list *own_arguments;
    const char *text_path; /* the preprocessed text, which is rewritten in place */
    const char *refusals;  /* where the rewriter's standard output goes */
    struct standby rewriter;
};

static void add_default_flags(string_list *command, const struct options *options)
{
    /* A pointer member that was never set must be null, also while a constructor runs. */
    if (!options->shallow && options->target != TARGET_MULTICORE) {
        add_words(command, "-ftrivial-auto-var-init=zero");
        if (ends_with(command->items[0], "cc1plus"))
            add_words(command, "-flifetime-dse=1");
    }
    if (options->target == TARGET_SIM)
        add_words(command, "-fno-builtin-acc_on_device");
}

static void add_check_flags(string_list *command)
{
    EACH (argument, *command)
        if (starts_with(*argument, "-fsanitize=") &&
            (strstr(*argument, "address") || strstr(*argument, "thread")))
            die("--check cannot be combined with %s\n  fix: use one at a time; --acc=sim works "
                "with either sanitizer",
                *argument);
    add_words(command, RBI_CHECK_COMPILE_FLAGS);
}

static struct compilation read_command(const struct options *options, const string_list *command)
{
    struct compilation compilation = {.options = options};
    APPEND(compilation.common, command->items[0]);
    add_default_flags(&compilation.common, options);
    for (size_t at = 1; at < command->count; at++) {
        const char *argument = command->items[at];
        bool has_value = is_one_of(argument, OPTIONS_WITH_VALUES) && at + 1 < command->count;
        string_list *list =
            starts_with(argument, "-M") ? &compilation.dependencies : &compilation.common;
        if (has_value && equal(argument, "-o")) {
            compilation.output = command->items[++at];
        } else if (!compilation.input && (equal(argument, "-") || !strchr("-@", *argument))) {
            compilation.input = argument;
        } else {
            APPEND(*list, argument);
            if (has_value)
                APPEND(*list, command->items[++at]);
        }
    }
    if (options->check)
        add_check_flags(&compilation.common);
    return compilation;
}

static string_list with_files(const string_list *options, const char *input, const char *output)
{
    string_list command = {0};
    add_all(&command, options);
    APPEND(command, input);
    if (output) {
        APPEND(command, "-o");
        APPEND(command, output);
    }
    return command;
}

static _Noreturn void compile_untouched(struct compilation *compilation)
{
    end_standby(&compilation->rewriter);
    string_list command = with_files(&compilation->common, compilation->input, compilation->output);
    add_all(&command, &compilation->dependencies);
    become_command(&command);
}

static const char *last_with_prefix(const string_list *arguments, const char *prefix)
{
    const char *found = NULL;
    EACH (argument, *arguments)
        if (starts_with(*argument, prefix))
            found = *argument;
    return found;
}

static struct text must_read(const char *path)
{
    struct text contents = {0};
    if (!read_file(path, &contents))
        die("cannot read %s: %s", path, strerror(errno));
    return contents;
}

static void must_write(const char *path, const struct text *contents)
{
    if (!write_file(path, text_string(contents), contents->length))
        die("cannot write %s: %s", path, strerror(errno));
}

static void show_messages(const char *path)
{
    fputs(must_read(path).data, stderr);
}

static bool mentions(const struct text *text, const char *words)
{
    return memmem(text->data, text->length, words, strlen(words)) != NULL;
}

static bool needs_rewriting(const struct text *text)
{
    return (mentions(text, "#pragma acc") || mentions(text, "#pragma rootball") ||
            mentions(text, "counted_by")) &&
           !mentions(text, "\n# 1 \"<rootball>\"");
}

/* GCC's offload linker refuses device code that was compiled with -fopenmp as well. */
static void drop_unused_openmp(struct compilation *compilation, const struct text *text)
{
    if (!offloads(compilation->options) || !contains(&compilation->common, "-fopenmp") ||
        first_openmp_directive(read_source(text->data, text->length, compilation->input)))
        return;
    EACH (argument, compilation->common)
        if (equal(*argument, "-fopenmp"))
            *argument = "-fopenmp-simd";
}

static void allow_inlining(struct compilation *compilation)
{
    if (!offloads(compilation->options))
        return;
    const char *level = last_with_prefix(&compilation->common, "-O");
    bool unoptimised = !level || equal(level, "-O0");
    if (unoptimised || contains(&compilation->common, "-fno-inline"))
        fprintf(stderr,
                "%s: note: compiled with %s: its kernels call templates, lambdas or constructors, "
                "which reach the GPU only by inlining\n",
                compilation->input, unoptimised ? "-Og" : "-finline");
    if (unoptimised)
        add_words(&compilation->common, "-Og");
    add_words(&compilation->common, "-finline -fno-semantic-interposition");
}

static void start_rewriter(struct compilation *compilation)
{
    string_list command = {0};
    APPEND(command, library_path("rootball/rootball-rewrite"));
    APPEND(command, ends_with(compilation->common.items[0], "cc1plus") ? "c++" : "c");
    APPEND(command, compilation->input);
    APPEND(command, compilation->text_path);
    add_all(&command, compilation->own_arguments);
    EACH (argument, compilation->common)
        if (starts_with(*argument, "-f") || starts_with(*argument, "-W") ||
            equal(*argument, "-w") || starts_with(*argument, "-std=") || equal(*argument, "-ansi"))
            APPEND(command, *argument);
    compilation->refusals = temporary_file(".txt");
    compilation->rewriter = start_standby(&command, compilation->refusals);
}

static int compile_text(const struct compilation *compilation)
{
    if (compilation->options->show_source) {
        struct text rewritten = must_read(compilation->text_path);
        must_write(compilation->output ? compilation->output : "-", &rewritten);
        return 0;
    }
    string_list command =
        with_files(&compilation->common, compilation->text_path, compilation->output);
    /* That warning is the preprocessor's, and has been given. */
    add_words(&command, "-fpreprocessed -Wno-unused-macros");
    return run_command(&command, NULL, NULL);
}

static int rewrite_and_compile(struct compilation *compilation)
{
    if (!compilation->rewriter.process)
        start_rewriter(compilation);
    int outcome = run_standby(&compilation->rewriter);
    if (outcome == REWRITE_NEEDS_INLINING)
        allow_inlining(compilation);
    else if (outcome != REWRITE_DONE && outcome != REWRITE_REFUSED)
        return 1;
    if (compilation->options->info && compilation->options->target != TARGET_MULTICORE)
        add_words(&compilation->common, "-fopt-info-optimized-omp");
    if (outcome == REWRITE_REFUSED)
        add_words(&compilation->common, "-w -fsyntax-only");
    int status = compile_text(compilation);
    if (status == 0 && outcome == REWRITE_REFUSED) {
        show_messages(compilation->refusals);
        return 1;
    }
    return status;
}

static bool can_read_twice(const char *path)
{
    struct stat status;
    return !equal(path, "-") && !starts_with(path, "/dev/") &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

/* Only a guess: directives can also come from headers and macros, or be conditioned out. */
static bool seems_to_have_directives(const char *path)
{
    struct text source = {0};
    return can_read_twice(path) && read_file(path, &source) && mentions(&source, "pragma acc");
}

static int compile_source(struct compilation *compilation, bool is_preprocessed)
{
    const char *messages = temporary_file(".txt");
    bool is_repeatable = can_read_twice(compilation->input) && !compilation->options->show_source;
    string_list preprocess = with_files(&compilation->common, compilation->input, NULL);
    add_words(&preprocess, "-E");
    int status = 0;
    if (!is_preprocessed) {
        string_list first_pass = with_files(&preprocess, "-o", NULL);
        APPEND(first_pass, compilation->text_path);
        add_all(&first_pass, &compilation->dependencies);
        status = run_command(&first_pass, NULL, messages);
    }
    struct text text = must_read(is_preprocessed ? compilation->input : compilation->text_path);
    if (status == 0 && is_repeatable && !needs_rewriting(&text))
        compile_untouched(compilation);
    show_messages(messages);
    if (status != 0)
        return status;

    if (can_read_twice(compilation->input) && !is_preprocessed)
        text = expand_declarations(text, &preprocess);
    must_write(compilation->text_path, &text);
    drop_unused_openmp(compilation, &text);
    return needs_rewriting(&text) ? rewrite_and_compile(compilation) : compile_text(compilation);
}

int compile_stage(const struct options *options, const string_list *own_arguments,
                  const string_list *command)
{
    struct compilation compilation = read_command(options, command);
    if (!compilation.input || last_with_prefix(command, "--output-pch") ||
        last_with_prefix(command, "--help") || contains(command, "-lang-asm"))
        become_command(command);
    if (contains(command, "-E") && !options->show_source)
        compile_untouched(&compilation);

    compilation.own_arguments = own_arguments;
    compilation.text_path = temporary_file(".i");
    /* Loading libclang takes as long as preprocessing does, so the two run side by side. */
    if (seems_to_have_directives(compilation.input))
        start_rewriter(&compilation);
    int status = compile_source(&compilation, contains(command, "-fpreprocessed"));
    end_standby(&compilation.rewriter);
    return status;
}
