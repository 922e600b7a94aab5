/* The parts of rootball-cc itself. GCC's driver reads the command line, and runs each of its own
 * programs through rootball-cc again (GCC's -wrapper), which steps in at two of them. */
#ifndef ROOTBALL_COMPILER_DRIVER_DRIVER_H
#define ROOTBALL_COMPILER_DRIVER_DRIVER_H

#include "compiler/options.h"

#include <sys/types.h>

/* Each takes the command that GCC meant to run, and returns its exit status or never returns. */
int compile_stage(const struct options *options, const string_list *own_arguments,
                  const string_list *command);
int link_stage(const struct options *options, const string_list *command);

/* Preprocessed text with the macros in shape declarations expanded, which GCC leaves undone for
 * pragmas that it does not know. `preprocess` is the command that made it, without its output. */
struct text expand_declarations(struct text preprocessed, const string_list *preprocess);

/* ---- Processes and paths ---- */

const char *own_path(void);

/* The installation's library folder, or a path below it. */
const char *library_path(const char *below);

/* A file that is removed when this process ends or becomes another. */
const char *temporary_file(const char *suffix);

/* Returns the exit status. Streams with a path are sent to that file. */
int run_command(const string_list *command, const char *out_path, const char *error_path);
_Noreturn void become_command(const string_list *command);

/* A program that is slow to load and to unload, which it then does beside other work. Its standard
 * input is a socket: it begins on a byte, and answers with its status, or leaves on end of file. */
struct standby {
    const char *name;
    pid_t process; /* 0 for none */
    int socket;
};

struct standby start_standby(const string_list *command, const char *out_path);
int run_standby(struct standby *standby);
void end_standby(struct standby *standby);

/* Appends each of the space-separated `words`. */
void add_words(string_list *command, const char *words);
void add_all(string_list *command, const string_list *arguments);

#endif
