/* rootball-cc and rootball-c++. The command line stays GCC's to read, so -c, -MD, -x, response
 * files and every probe behave as they do there. This takes the wrapper's options out, puts
 * OpenACC's in front of the user's, and has GCC run its programs through the stages. */
#include "compiler/driver/driver.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define STAGE_OPTION "--rootball-stage"
#define ACTIVE_VARIABLE "RBI_CC_ACTIVE"

/* Deeper than any build nests response files; one that names itself is left for GCC to refuse. */
enum { MAX_RESPONSE_DEPTH = 8 };

static const char usage[] =
    "Usage: " PROGRAM " [options] <GCC's own arguments>\n"
    "Compiles OpenACC with data clauses that copy pointer-linked structures whole.\n\n"
    "  --acc=gpu        NVIDIA offload, or the host where there is no GPU (the default)\n"
    "  --acc=sim        a CPU device with separate memory\n"
    "  --acc=managed    the heap in CUDA managed memory\n"
    "  --acc=multicore  kernels on all host cores\n"
    "  --check          sim, with every access checked\n"
    "  --shallow        the standard's semantics: follow no pointers\n"
    "  --info           say what each directive moves, and why\n"
    "  --show-source    as -E, but with the directives rewritten\n\n"
    "ROOTBALL_CC and ROOTBALL_CXX choose the GCC. Its own help follows.\n\n";

struct command_line {
    struct options options;
    string_list own, gcc;
};

/* As GCC splits them: at spaces, with quotes and backslashes. */
static string_list split_response_file(const char *at)
{
    string_list words = {0};
    while (*(at += strspn(at, " \t\r\n\v\f"))) {
        struct text word = {0};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1])
                text_append(&word, ++at, 1);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                text_append(&word, at, 1);
        }
        APPEND(words, text_string(&word));
    }
    return words;
}

static void sort_arguments(struct command_line *line, const string_list *arguments, int depth);

/* A response file stays one, however long, unless it holds options of the wrapper's. */
static void sort_response_file(struct command_line *line, const char *argument, int depth)
{
    struct text contents = {0};
    size_t own = line->own.count, gcc = line->gcc.count;
    if (depth < MAX_RESPONSE_DEPTH && !starts_with(argument, "@/dev/") && !equal(argument, "@-") &&
        read_file(argument + 1, &contents)) {
        string_list words = split_response_file(contents.data);
        sort_arguments(line, &words, depth + 1);
    }
    if (line->own.count == own) {
        line->gcc.count = gcc;
        APPEND(line->gcc, argument);
    }
}

static void sort_arguments(struct command_line *line, const string_list *arguments, int depth)
{
    bool is_value = false;
    EACH (argument, *arguments) {
        if (!is_value && take_option(&line->options, *argument))
            APPEND(line->own, *argument);
        else if (**argument == '@')
            sort_response_file(line, *argument, depth);
        else
            APPEND(line->gcc, *argument);
        is_value = !is_value && is_one_of(*argument, "-o -Xlinker -Xassembler -Xpreprocessor");
    }
}

static const char *stage_argument(const struct command_line *line)
{
    const char *self = own_path();
    /* GCC splits the argument at commas, so such a path goes by an inherited descriptor. */
    if (strchr(self, ','))
        self = format("/proc/self/fd/%d", open(self, O_RDONLY));
    struct text argument = {0};
    text_add(&argument, "%s," STAGE_OPTION, self);
    EACH (option, line->own)
        text_add(&argument, ",%s", *option);
    return argument.data;
}

static void add_target_flags(string_list *command, const struct options *options)
{
    add_words(command, "-fopenacc");
    /* GCC 12's default, sm_35, is gone from CUDA 13, whose ptxas would refuse to verify it. With
     * PIC, a recursive function calls itself through an alias, which nvptx does not have. */
    if (offloads(options))
        add_words(command, "-foffload-options=-lm -foffload-options=-misa=sm_80 "
                           "-foffload-options=-Wa,--no-verify -foffload-options=-fno-pic -no-pie");
    else
        add_words(command, "-foffload=disable");
    if (options->target == TARGET_MULTICORE)
        add_words(command, "-fopenmp");
}

static _Noreturn void run_gcc(const string_list *arguments)
{
    const char *compiler = getenv(COMPILER_VARIABLE);
    if (!compiler || !*compiler)
        compiler = DEFAULT_COMPILER;
    if (getenv(ACTIVE_VARIABLE))
        die("%s leads back to " PROGRAM "\n  fix: set " COMPILER_VARIABLE " to GCC itself",
            compiler);
    setenv(ACTIVE_VARIABLE, "1", 1);

    struct command_line line = {0};
    sort_arguments(&line, arguments, 0);
    settle_options(&line.options);
    if (contains(&line.gcc, "--help")) {
        fputs(usage, stdout);
        fflush(stdout);
    }
    string_list command = {0};
    APPEND(command, compiler);
    add_target_flags(&command, &line.options);
    if (offloads(&line.options))
        add_words(&command, "-foffload=nvptx-none");
    if (line.options.show_source)
        add_words(&command, "-E");
    add_words(&command, "-isystem");
    APPEND(command, library_path("rootball/include"));
    add_words(&command, "-idirafter");
    APPEND(command, library_path("../include"));
    add_words(&command, "-wrapper");
    APPEND(command, stage_argument(&line));
    add_all(&command, &line.gcc);
    become_command(&command);
}

static int run_stage(const string_list *arguments)
{
    struct options options = {0};
    string_list own = {0}, command = {0};
    EACH (argument, *arguments) {
        if (!command.count && take_option(&options, *argument))
            APPEND(own, *argument);
        else
            APPEND(command, *argument);
    }
    if (!command.count)
        die(STAGE_OPTION " is for GCC to pass");
    settle_options(&options);
    unsetenv(ACTIVE_VARIABLE);
    const char *program = basename(command.items[0]);
    if (is_one_of(program, "cc1 cc1plus"))
        return compile_stage(&options, &own, &command);
    if (equal(program, "collect2"))
        return link_stage(&options, &command);
    become_command(&command);
}

int main(int argc, char **argv)
{
    bool is_stage = argc > 1 && equal(argv[1], STAGE_OPTION);
    string_list arguments = {0};
    for (int at = 1 + is_stage; at < argc; at++)
        APPEND(arguments, argv[at]);
    if (is_stage)
        return run_stage(&arguments);
    run_gcc(&arguments);
}
