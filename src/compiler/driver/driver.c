/* rootball-cc and rootball-c++. The command line stays the compiler's to read, so -c, -MD, -x,
 * response files and every probe behave as they do there. This takes the wrapper's options out, and
 * has the compiler run each of its programs through this one again, as GCC's -wrapper does. */
#include "compiler/driver/driver.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGE_OPTION "--rootball-stage"
#define ACTIVE_VARIABLE "RBI_CC_ACTIVE"

static const char usage[] =
    "Usage: " PROGRAM " [options] <the compiler's own arguments>\n"
    "Compiles OpenACC with data clauses that copy pointer-linked structures whole.\n\n"
    "  --acc=gpu           an NVIDIA GPU, or the host where there is none (the default)\n"
    "  --acc=sim           a CPU device with separate memory\n"
    "  --acc=managed       the heap in CUDA managed memory\n"
    "  --acc=multicore     kernels on all host cores\n"
    "  --gpu=sm_XY         the oldest GPU to run on; sm_70 by default\n"
    "  --check             sim, with every access checked\n"
    "  --shallow           the standard's semantics: follow no pointers\n"
    "  --fast-kernel-math  -ffast-math, for kernels alone\n"
    "  --info              say what each directive moves, and how each loop runs\n"
    "  --show-source       as -E, but with the directives rewritten\n\n"
    "The options of NVIDIA's compilers, such as -acc, -gpu= and -Minfo, work too.\n"
    "ROOTBALL_CC and ROOTBALL_CXX choose the GCC or clang. Its own help follows.\n\n";

static string_list stage_words(const char *self, const struct command_line *line)
{
    string_list words = {0};
    APPEND(words, self);
    APPEND(words, STAGE_OPTION);
    add_all(&words, &line->for_stages);
    return words;
}

static const char *wrapper_argument(const struct command_line *line)
{
    const char *self = own_path();
    /* GCC splits the argument at commas, so such a path goes by an inherited descriptor. */
    if (strchr(self, ','))
        self = format("/proc/self/fd/%d", open(self, O_RDONLY));
    string_list words = stage_words(self, line);
    struct text argument = {0};
    EACH (word, words)
        text_add(&argument, "%s%s", argument.length ? "," : "", *word);
    return argument.data;
}

static void add_openacc_flags(string_list *command, const struct options *options)
{
    add_words(command, "-pthread -U_OPENACC -D_OPENACC=" OPENACC_VERSION " -isystem");
    APPEND(*command, library_path("rootball/include"));
    APPEND(*command, "-idirafter");
    APPEND(*command, library_path("../include"));
    if (options->show_source)
        APPEND(*command, "-E");
}

static int run_compiler(const string_list *arguments)
{
    const char *compiler = getenv(COMPILER_VARIABLE);
    if (!compiler || !*compiler)
        compiler = DEFAULT_COMPILER;
    if (getenv(ACTIVE_VARIABLE))
        die("%s leads back to " PROGRAM "\n  fix: set " COMPILER_VARIABLE " to GCC itself",
            compiler);
    setenv(ACTIVE_VARIABLE, "1", 1);

    struct command_line line = read_command_line(arguments);
    if (contains(&line.for_compiler, "--help")) {
        fputs(usage, stdout);
        fflush(stdout);
    }
    string_list command = {0};
    APPEND(command, compiler);
    if (is_clang(compiler)) {
        APPEND(command, "--start-no-unused-arguments");
        add_openacc_flags(&command, &line.options);
        APPEND(command, "--end-no-unused-arguments");
        add_all(&command, &line.for_compiler);
        string_list wrapper = stage_words(own_path(), &line);
        return run_clang_jobs(&command, &wrapper);
    }
    add_openacc_flags(&command, &line.options);
    /* Only the link sees this, for the sake of objects that plain GCC built. */
    if (!contains(&line.for_compiler, "-fopenmp"))
        APPEND(command, "-fopenacc");
    APPEND(command, "-wrapper");
    APPEND(command, wrapper_argument(&line));
    add_all(&command, &line.for_compiler);
    become_command(&command);
}

static bool is_linker(const char *program)
{
    return is_one_of(program, "collect2 ld") || starts_with(program, "ld.") ||
           ends_with(program, "-ld") || strstr(program, "-ld.");
}

/* The arguments are options for the stages, and then a command. */
static int run_job(const string_list *arguments)
{
    struct job job = {0};
    EACH (argument, *arguments) {
        if (equal(*argument, "-fopenacc"))
            continue;
        if (job.command.count || **argument != '-') {
            APPEND(job.command, *argument);
        } else {
            take_option(&job.options, *argument);
            APPEND(job.for_stages, *argument);
        }
    }
    if (!job.command.count)
        die(STAGE_OPTION " is for the compiler to pass");
    settle_options(&job.options);
    unsetenv(ACTIVE_VARIABLE);
    const char *program = basename(job.command.items[0]);
    if (is_one_of(program, "cc1 cc1plus") || contains(&job.command, "-cc1"))
        return compile_stage(&job);
    if (is_linker(program))
        return link_stage(&job);
    become_command(&job.command);
}

int main(int argc, char **argv)
{
    bool is_job = argc > 1 && equal(argv[1], STAGE_OPTION);
    string_list arguments = {0};
    for (int at = 1 + is_job; at < argc; at++)
        APPEND(arguments, argv[at]);
    return is_job ? run_job(&arguments) : run_compiler(&arguments);
}
