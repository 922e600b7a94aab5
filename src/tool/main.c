/* The `rootball` command. `shapes` is a program of its own, so that this one needs no libclang. */
#include "rootball.h"
#include "tool/info.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
    "usage: rootball COMMAND [ARGUMENT...]\n"
    "\n"
    "  info          list the devices, the reasons for missing ones, and the settings\n"
    "  shapes FILE   write the library's shapes for the types in a header\n"
    "  --version     print the version\n"
    "\n"
    "Each command takes --help. To build OpenACC programs, see rootball-cc.\n";

static int run_shapes(char **argv)
{
    static const char sibling[] = "/rootball-shapes";
    char path[PATH_MAX + sizeof sibling];
    if (!realpath("/proc/self/exe", path)) {
        fprintf(stderr, "rootball: error: cannot find this command's folder: %s\n",
                strerror(errno));
        return EXIT_FAILURE;
    }
    memcpy(strrchr(path, '/'), sibling, sizeof sibling);
    argv[0] = path;
    execv(path, argv);
    if (errno == ENOENT)
        fprintf(stderr,
                "rootball: error: this build has no `shapes`: %s is missing\n"
                "  fix: install libclang's development files, and build Rootball again\n",
                path);
    else
        fprintf(stderr, "rootball: error: cannot run %s: %s\n", path, strerror(errno));
    return EXIT_FAILURE;
}

static int run(int argc, char **argv)
{
    const char *command = argc > 1 ? argv[1] : "";
    if (strcmp(command, "info") == 0)
        return rbi_info_command(argc - 1, argv + 1);
    if (strcmp(command, "shapes") == 0)
        return run_shapes(argv + 1);
    if (strcmp(command, "--version") == 0) {
        printf("rootball %s\n", rootball_version());
        return EXIT_SUCCESS;
    }
    if (strcmp(command, "--help") == 0 || strcmp(command, "-h") == 0) {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (argc > 1)
        fprintf(stderr, "rootball: error: no command \"%s\"; there are info and shapes\n", command);
    else
        fputs(usage, stderr);
    return RBI_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    int status = run(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    fprintf(stderr, "rootball: error: cannot write the output: %s\n", strerror(errno));
    return EXIT_FAILURE;
}
