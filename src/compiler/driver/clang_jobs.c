/* Stands in for clang's driver. `clang -###` prints each command on a line that opens with a space,
 * among lines of its own, and these commands are then run in order. */
#include "compiler/driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef LIST(string_list) command_list;

bool is_clang(const char *compiler)
{
    const char *real = find_program(compiler);
    return strstr(basename(compiler), "clang") || (real && strstr(basename(real), "clang"));
}

/* The files between the commands are given names in a folder of this process. */
static int ask_for_jobs(const string_list *command, const char *listing)
{
    string_list question = {0};
    APPEND(question, "env");
    APPEND(question, format("TMPDIR=%s", temporary_folder()));
    add_all(&question, command);
    APPEND(question, "-###");
    return run_command(&question, "/dev/null", listing);
}

int run_clang_jobs(const string_list *command, const string_list *wrapper)
{
    const char *listing = temporary_file(".txt");
    bool is_understood = !contains(command, "-###") && ask_for_jobs(command, listing) == 0;
    command_list jobs = {0};
    struct text warnings = {0};
    char *rest = must_read(listing).data;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        if (starts_with(line, " \""))
            APPEND(jobs, split_arguments(line));
        else if (strstr(line, ": error: "))
            is_understood = false;
        else if (strstr(line, ": warning: ") || (*line && contains(command, "-v")))
            text_add(&warnings, "%s\n", line);
    }
    /* A probe or a mistake, either of which clang answers best itself. */
    if (!is_understood || !jobs.count)
        return run_command(command, NULL, NULL);

    fputs(text_string(&warnings), stderr);
    EACH (job, jobs) {
        string_list wrapped = {0};
        add_all(&wrapped, wrapper);
        add_all(&wrapped, job);
        if (contains(command, "-v")) {
            EACH (word, *job)
                fprintf(stderr, " %s", *word);
            fputc('\n', stderr);
        }
        int status = run_command(&wrapped, NULL, NULL);
        if (status != 0)
            return status;
    }
    return 0;
}
