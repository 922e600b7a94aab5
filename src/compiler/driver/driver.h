/* The parts of rootball-cc itself. The user's compiler reads the command line, and each program
 * that it means to run comes back here as a job. The wrapper steps in at two: compiling and
 * linking.
 */
#ifndef ROOTBALL_COMPILER_DRIVER_DRIVER_H
#define ROOTBALL_COMPILER_DRIVER_DRIVER_H

#include "compiler/driver/process.h"
#include "compiler/options.h"

#define OPENACC_VERSION "202211" /* 3.3 */

/* ---- command_line.c ---- */

struct command_line {
    struct options options;
    /* The wrapper's options, and those of the compiler's that a job's own command does not show. */
    string_list for_stages;
    string_list for_compiler;
};

struct command_line read_command_line(const string_list *arguments);

/* As GCC splits a response file: at spaces, with quotes and backslashes. */
string_list split_arguments(const char *text);

static inline bool keeps_files(const string_list *for_stages)
{
    return last_with_prefix(for_stages, "-save-temps") != NULL;
}

/* ---- nvidia.c ---- */

/* What the options of NVIDIA's compilers have asked for so far. */
struct nvidia_options {
    bool is_used, wants_gpu, wants_managed, wants_cores, wants_cuda;
    unsigned oldest_gpu;
    string_list libraries;
};

/* False if the argument is not one of theirs. Else what does its job here is appended to `same`. */
bool take_nvidia_option(struct nvidia_options *nvidia, const char *argument, string_list *same);

/* After the last option: what goes before all the user's arguments, and after them. */
void settle_nvidia_options(const struct nvidia_options *nvidia, string_list *before,
                           string_list *after);

/* ---- The stages ---- */

struct job {
    struct options options;
    string_list for_stages; /* as in struct command_line */
    string_list command;    /* what the compiler meant to run */
};

/* Each returns the job's exit status, or never returns. */
int compile_stage(const struct job *job);
int link_stage(const struct job *job);

/* link_info.c: prints what --info says of a link's member notes. */
void tell_of_members(const struct text *section);

/* clang_jobs.c. clang has no -wrapper, so it is asked what it would run, and each of those commands
 * is run after the words of `wrapper`. */
bool is_clang(const char *compiler);
int run_clang_jobs(const string_list *command, const string_list *wrapper);

/* macros.c. Preprocessed text with the macros expanded in those directives that the compiler did
 * not know. `preprocess` is the command that made it, without its output. */
struct text expand_directives(struct text preprocessed, const string_list *preprocess);

/* device_text.c. Has clang compile the device's text to bitcode. False, with clang's errors in
 * `messages`, if a kernel is at fault. */
bool compile_device_text(const char *text_path, bool is_cxx, const string_list *flags,
                         const char *bitcode_path, struct text *messages);

/* dialect.c. The flags with which clang reads a text as the user's compiler does. `compiler` is a
 * command that preprocesses, with its options but no files. */
string_list dialect_flags(const string_list *compiler);

#endif
