/* Steps in for the compiler proper: cc1, cc1plus or `clang -cc1`. That preprocesses the source
 * itself, with the user's options, so macros, _Pragma, conditionals, encodings and dependency files
 * are all its own. A file that turns out to have no directive is then compiled as it stands.
 *
 * Any other goes through the rewriter, which gives two texts. The user's compiler makes assembly of
 * the host's while clang makes bitcode of the device's, and the bitcode is added to the assembly.
 */
#include "check/build.h"
#include "compiler/driver/driver.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define OPTIONS_WITH_VALUES                                                                        \
    "-MD -MMD -MF -MQ -MT -o -I -D -U -A -F -include -imacros -isystem -iquote -idirafter "        \
    "-iprefix -iwithprefix -iwithprefixbefore -isysroot -imultiarch -imultilib --param -dumpbase " \
    "-dumpbase-ext -dumpdir -aux-info -dependency-file -x"
/* In the output of --show-source, the device's text follows the host's after this. */
#define DEVICE_TEXT_MARK "\n# 1 \"<rootball: the device's text>\"\n"
#define CLANG_ACTIONS "-emit-obj -emit-llvm -emit-llvm-bc -S -E -fsyntax-only"

struct compilation {
    const struct job *job;
    const struct options *options;
    bool is_clang, is_cxx;
    /* The job's command, in parts. */
    string_list common;       /* the program and its options, without those below */
    string_list dependencies; /* -MD and its kin */
    string_list action;       /* clang's -emit-obj and its kin */
    const char *input, *output;

    string_list dialect;     /* as of dialect_flags() */
    const char *text_path;   /* the preprocessed text, which becomes the host's */
    const char *device_path; /* the device's text */
    const char *refusals;    /* where the rewriter's standard output goes */
    struct standby rewriter, packer;
};

/* ---- Commands ---- */

static void add_default_flags(struct compilation *compilation)
{
    /* A pointer member that was never set must be null, also while a constructor runs. */
    if (compilation->options->shallow || compilation->options->target == TARGET_MULTICORE)
        return;
    add_words(&compilation->common, "-ftrivial-auto-var-init=zero");
    if (compilation->is_cxx && !compilation->is_clang)
        add_words(&compilation->common, "-flifetime-dse=1");
}

static void add_check_flags(struct compilation *compilation)
{
    if (compilation->is_clang)
        die("--check needs GCC for the host's code\n"
            "  fix: leave ROOTBALL_CC and ROOTBALL_CXX unset for this build");
    EACH (argument, compilation->common)
        if (starts_with(*argument, "-fsanitize=") &&
            (strstr(*argument, "address") || strstr(*argument, "thread")))
            die("--check cannot be combined with %s\n  fix: use one at a time; --acc=sim works "
                "with either sanitizer",
                *argument);
    add_words(&compilation->common, RBI_CHECK_COMPILE_FLAGS);
}

static string_list *part_for(struct compilation *compilation, const char *argument)
{
    if (starts_with(argument, "-M") || is_one_of(argument, "-dependency-file -sys-header-deps"))
        return &compilation->dependencies;
    bool is_action = compilation->is_clang && is_one_of(argument, CLANG_ACTIONS);
    return is_action ? &compilation->action : &compilation->common;
}

/* GCC's input is its first bare word, and clang's its last. */
static bool is_input(const struct compilation *compilation, size_t at)
{
    const string_list *command = &compilation->job->command;
    if (compilation->is_clang)
        return at + 1 == command->count;
    return !compilation->input &&
           (equal(command->items[at], "-") || !strchr("-@", *command->items[at]));
}

static struct compilation read_job(const struct job *job)
{
    const string_list *command = &job->command;
    struct compilation compilation = {.job = job, .options = &job->options};
    compilation.is_clang = contains(command, "-cc1");
    const char *language = compilation.is_clang ? value_of_option(command, "-x") : NULL;
    compilation.is_cxx =
        language ? starts_with(language, "c++") : ends_with(command->items[0], "cc1plus");
    size_t at = 0;
    while (at < (compilation.is_clang ? 2 : 1))
        APPEND(compilation.common, command->items[at++]);
    add_default_flags(&compilation);
    for (; at < command->count; at++) {
        const char *argument = command->items[at];
        bool has_value = is_one_of(argument, OPTIONS_WITH_VALUES) && at + 1 < command->count;
        if (has_value && equal(argument, "-o")) {
            compilation.output = command->items[++at];
        } else if (is_input(&compilation, at)) {
            compilation.input = argument;
        } else {
            APPEND(*part_for(&compilation, argument), argument);
            if (has_value)
                APPEND(*part_for(&compilation, argument), command->items[++at]);
        }
    }
    if (job->options.check)
        add_check_flags(&compilation);
    return compilation;
}

static string_list with_files(const string_list *options, const char *input, const char *output)
{
    string_list command = {0};
    add_all(&command, options);
    if (input)
        APPEND(command, input);
    if (output) {
        APPEND(command, "-o");
        APPEND(command, output);
    }
    return command;
}

/* With -fopenacc, GCC's preprocessor expands the macros in directives. The newer libstdc++ would
 * use builtins that clang lacks. */
static void add_preprocessor_flags(const struct compilation *compilation, string_list *command)
{
    if (!compilation->is_clang)
        add_words(command, "-fopenacc");
    if (compilation->is_cxx)
        add_words(command, "-D_GLIBCXX_DO_NOT_USE_BUILTIN_TRAITS");
}

static _Noreturn void compile_untouched(struct compilation *compilation)
{
    end_standby(&compilation->rewriter);
    string_list command = with_files(&compilation->common, compilation->input, compilation->output);
    add_all(&command, &compilation->dependencies);
    add_all(&command, &compilation->action);
    if (contains(&command, "-E"))
        add_preprocessor_flags(compilation, &command);
    become_command(&command);
}

static string_list text_command(const struct compilation *compilation, const char *output)
{
    string_list command = {0};
    for (size_t at = 0; at < compilation->common.count; at++) {
        const char *argument = compilation->common.items[at];
        if (compilation->is_clang && is_one_of(argument, "-x -D -U -include -imacros -include-pch"))
            at++;
        else
            APPEND(command, argument);
    }
    if (compilation->is_clang)
        add_words(&command, compilation->is_cxx ? "-x c++-cpp-output" : "-x cpp-output");
    else
        APPEND(command, "-fpreprocessed");
    /* That warning is the preprocessor's, and has been given. */
    APPEND(command, "-Wno-unused-macros");
    return with_files(&command, compilation->text_path, output);
}

/* ---- Compiling the two texts ---- */

static int compile_host_alone(const struct compilation *compilation)
{
    if (compilation->options->show_source) {
        struct text rewritten = must_read(compilation->text_path);
        struct text device =
            compilation->device_path ? must_read(compilation->device_path) : (struct text){0};
        if (device.length)
            text_add(&rewritten, DEVICE_TEXT_MARK "%s", device.data);
        must_write(compilation->output ? compilation->output : "-", &rewritten);
        return 0;
    }
    string_list command = text_command(compilation, compilation->output);
    add_all(&command, &compilation->action);
    return run_command(&command, NULL, NULL);
}

static bool wants_debugging(const string_list *command)
{
    bool wants = false;
    EACH (flag, *command)
        if (starts_with(*flag, "-debug-info-kind=") || starts_with(*flag, "-gdwarf") ||
            is_one_of(*flag, "-g -g0 -g1 -g2 -g3 -ggdb -ggdb1 -ggdb2 -ggdb3"))
            wants = !equal(*flag, "-g0");
    return wants;
}

static string_list device_flags(const struct compilation *compilation)
{
    string_list flags = {0};
    add_all(&flags, &compilation->dialect);
    APPEND(flags, wants_debugging(&compilation->common) ? "-g" : "-gline-tables-only");
    const char *contraction = last_with_prefix(&compilation->common, "-ffp-contract=");
    if (compilation->options->fast_math)
        APPEND(flags, "-ffast-math");
    if (contraction && ends_with(contraction, "=off"))
        APPEND(flags, contraction);
    EACH (flag, compilation->common)
        if (starts_with(*flag, "-ffile-prefix-map=") || starts_with(*flag, "-fdebug-prefix-map="))
            APPEND(flags, *flag);
    return flags;
}

static void start_packer(struct compilation *compilation, const char *bitcode, const char *assembly)
{
    string_list command = {0};
    APPEND(command, library_path("rootball/rootball-codegen"));
    APPEND(command, "pack");
    APPEND(command, bitcode);
    APPEND(command, assembly);
    add_all(&command, &compilation->job->for_stages);
    if (wants_debugging(&compilation->common))
        APPEND(command, "-g");
    compilation->packer = start_standby(&command, NULL);
}

/* GCC's job ends in assembly, but clang's most often in an object. */
static int deliver_assembly(const struct compilation *compilation, const char *assembly)
{
    if (!compilation->is_clang || contains(&compilation->action, "-S") ||
        contains(&compilation->job->for_stages, "-S")) {
        struct text whole = must_read(assembly);
        must_write(compilation->output ? compilation->output : "-", &whole);
        return 0;
    }
    string_list command = {0};
    APPEND(command, compilation->common.items[0]);
    add_words(&command, "-c -Wa,--no-warn -x assembler");
    command = with_files(&command, assembly, compilation->output);
    return run_command(&command, NULL, NULL);
}

/* For -save-temps: a copy beside the compiler's own files. */
static void keep_file(const struct compilation *compilation, const char *path, const char *suffix)
{
    if (!keeps_files(&compilation->job->for_stages) || !compilation->output)
        return;
    const char *output = compilation->output, *dot = strrchr(basename(output), '.');
    struct text contents = must_read(path);
    must_write(
        format("%.*s%s", (int)(dot ? (size_t)(dot - output) : strlen(output)), output, suffix),
        &contents);
}

static int compile_both(struct compilation *compilation)
{
    const char *assembly = temporary_file(".s"), *bitcode = temporary_file(".bc");
    string_list command = text_command(compilation, assembly), flags = device_flags(compilation);
    /* Link-time optimisation would throw the object away, and the bitcode in it. */
    APPEND(command, compilation->is_clang ? "-S" : "-fno-lto");
    pid_t host = start_command(&command, NULL, NULL);
    struct text messages = {0};
    bool is_compiled = compile_device_text(compilation->device_path, compilation->is_cxx, &flags,
                                           bitcode, &messages);
    if (is_compiled)
        start_packer(compilation, bitcode, assembly);
    int status = wait_for(host, command.items[0]);
    keep_file(compilation, compilation->text_path, ".host.i");
    keep_file(compilation, compilation->device_path, ".device.i");
    /* A fault in the user's code is their own compiler's to explain. */
    if (status != 0)
        return status;
    if (!is_compiled) {
        fputs(text_string(&messages), stderr);
        return 1;
    }
    keep_file(compilation, bitcode, ".device.bc");
    status = run_standby(&compilation->packer);
    return status != 0 ? status : deliver_assembly(compilation, assembly);
}

/* ---- Rewriting ---- */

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

static void find_dialect(struct compilation *compilation)
{
    string_list compiler = {0};
    /* A preprocessed input says nothing of the dialect, so the question is put about a source. */
    EACH (argument, compilation->common)
        if (!equal(*argument, "-fpreprocessed"))
            APPEND(compiler, *argument);
    if (compilation->is_clang)
        add_words(&compiler, compilation->is_cxx ? "-x c++" : "-x c");
    APPEND(compiler, "-E");
    compilation->dialect = dialect_flags(&compiler);
}

/* It loads while the compiler is asked for its dialect. */
static void start_rewriter(struct compilation *compilation)
{
    const char *dialect_path = temporary_file(".txt");
    compilation->device_path = temporary_file(".i");
    string_list command = {0};
    APPEND(command, library_path("rootball/rootball-rewrite"));
    APPEND(command, compilation->is_cxx ? "c++" : "c");
    APPEND(command, compilation->input);
    APPEND(command, compilation->text_path);
    APPEND(command, compilation->device_path);
    APPEND(command, dialect_path);
    EACH (option, compilation->job->for_stages)
        if (starts_with(*option, "--") || is_warning_flag(*option))
            APPEND(command, *option);
    compilation->refusals = temporary_file(".txt");
    compilation->rewriter = start_standby(&command, compilation->refusals);

    find_dialect(compilation);
    struct text dialect = {0};
    EACH (flag, compilation->dialect)
        text_add(&dialect, "%s\n", *flag);
    must_write(dialect_path, &dialect);
}

static int explain_refusal(struct compilation *compilation)
{
    add_words(&compilation->common, "-w");
    compilation->action.count = 0;
    add_words(&compilation->action, "-fsyntax-only");
    int status = compile_host_alone(compilation);
    if (status == 0)
        show_messages(compilation->refusals);
    return status ? status : 1;
}

static int rewrite_and_compile(struct compilation *compilation)
{
    if (!compilation->rewriter.process)
        start_rewriter(compilation);
    int outcome = run_standby(&compilation->rewriter);
    if (outcome != REWRITE_DONE)
        return outcome == REWRITE_REFUSED ? explain_refusal(compilation) : 1;
    struct stat device;
    bool has_device_code = stat(compilation->device_path, &device) == 0 && device.st_size > 0 &&
                           !compilation->options->show_source &&
                           !contains(&compilation->job->command, "-fsyntax-only");
    return has_device_code ? compile_both(compilation) : compile_host_alone(compilation);
}

static int compile_shown_source(struct compilation *compilation, struct text text)
{
    char *mark = strstr(text.data, DEVICE_TEXT_MARK);
    size_t host = (size_t)(mark - text.data), device = host + strlen(DEVICE_TEXT_MARK);
    find_dialect(compilation);
    compilation->device_path = temporary_file(".i");
    must_write(compilation->text_path, &(struct text){text.data, host, 0});
    must_write(compilation->device_path,
               &(struct text){text.data + device, text.length - device, 0});
    return compile_both(compilation);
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
    APPEND(preprocess, "-E");
    add_preprocessor_flags(compilation, &preprocess);
    pid_t first_pass = 0;
    if (!is_preprocessed) {
        string_list command = with_files(&preprocess, NULL, compilation->text_path);
        add_all(&command, &compilation->dependencies);
        first_pass = start_command(&command, NULL, messages);
    }
    /* Loading libclang takes as long as preprocessing does, so the two run side by side. */
    if (seems_to_have_directives(compilation->input))
        start_rewriter(compilation);
    int status = first_pass ? wait_for(first_pass, preprocess.items[0]) : 0;
    if (status != 0) {
        show_messages(messages);
        return status;
    }
    struct text text = must_read(is_preprocessed ? compilation->input : compilation->text_path);
    if (is_preprocessed && !compilation->options->show_source && mentions(&text, DEVICE_TEXT_MARK))
        return compile_shown_source(compilation, text);
    if (is_repeatable && !needs_rewriting(&text))
        compile_untouched(compilation);
    show_messages(messages);

    if (can_read_twice(compilation->input) && !is_preprocessed)
        text = expand_directives(text, &preprocess);
    must_write(compilation->text_path, &text);
    return needs_rewriting(&text) ? rewrite_and_compile(compilation)
                                  : compile_host_alone(compilation);
}

static bool is_c_source(const struct compilation *compilation)
{
    const string_list *command = &compilation->job->command;
    const char *language = value_of_option(command, "-x");
    if (compilation->is_clang)
        return language && is_one_of(language, "c c++ cpp-output c++-cpp-output") &&
               compilation->action.count;
    return compilation->input && !last_with_prefix(command, "--output-pch") &&
           !last_with_prefix(command, "--help") && !contains(command, "-lang-asm");
}

int compile_stage(const struct job *job)
{
    struct compilation compilation = read_job(job);
    if (!is_c_source(&compilation))
        become_command(&job->command);
    if (contains(&job->command, "-E") && !job->options.show_source)
        compile_untouched(&compilation);

    const char *language = value_of_option(&job->command, "-x");
    compilation.text_path = temporary_file(".i");
    int status = compile_source(&compilation, contains(&job->command, "-fpreprocessed") ||
                                                  (language && ends_with(language, "cpp-output")));
    end_standby(&compilation.rewriter);
    end_standby(&compilation.packer);
    return status;
}
