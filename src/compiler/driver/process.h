/* Running other programs, and finding the wrapper's own files. */
#ifndef ROOTBALL_COMPILER_DRIVER_PROCESS_H
#define ROOTBALL_COMPILER_DRIVER_PROCESS_H

#include "compiler/support.h"

#include <sys/types.h>

const char *own_path(void);

/* The installation's library folder, or a path below it. */
const char *library_path(const char *below);

/* Where the shell would find the program, with links followed; or null. */
const char *find_program(const char *name);

/* A file that is removed when this process ends or becomes another. */
const char *temporary_file(const char *suffix);

/* The same for a folder, whose files only go at a normal end. */
const char *temporary_folder(void);

/* After a fork: the files so far are the parent's to remove. */
void forget_temporaries(void);

/* Exits without taking the process's libraries down, which for LLVM is slow. */
_Noreturn void end_quickly(int status);

struct text must_read(const char *path);
void must_write(const char *path, const struct text *contents);

/* Copies a file of messages to standard error. */
void show_messages(const char *path);

/* Streams with a path are sent to that file. */
pid_t start_command(const string_list *command, const char *out_path, const char *error_path);

/* These return the exit status. Death by a signal is fatal. */
int wait_for(pid_t child, const char *name);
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
const char *last_with_prefix(const string_list *arguments, const char *prefix);

/* The argument after the last `option`, or null. */
const char *value_of_option(const string_list *arguments, const char *option);

#endif
