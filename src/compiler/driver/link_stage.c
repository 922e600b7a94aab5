/* Adds Rootball's libraries to a link. They go in front of libgomp and the C and C++ libraries,
 * whose functions they interpose. */
#include "check/build.h"
#include "compiler/driver/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* GCC's offload linker refuses -fopenmp beside -fopenacc, though here it only means -lgomp. */
static void hide_openmp_option(void)
{
    const char *given = getenv("COLLECT_GCC_OPTIONS");
    if (!given)
        return;
    static const char option[] = "'-fopenmp' ";
    char *options = copy_text(given, strlen(given));
    for (char *at; (at = strstr(options, option));)
        memmove(at, at + strlen(option), strlen(at + strlen(option)) + 1);
    setenv("COLLECT_GCC_OPTIONS", options, 1);
}

static void require_offload_compiler(void)
{
    const char *folders = getenv("COMPILER_PATH");
    while (folders && *folders) {
        size_t length = strcspn(folders, ":");
        if (access(format("%.*s/accel/nvptx-none/mkoffload", (int)length, folders), X_OK) == 0)
            return;
        folders += length + (folders[length] == ':');
    }
    die("this GCC has no offload compiler for NVIDIA GPUs\n"
        "  fix: install it (Debian and Ubuntu: gcc-offload-nvptx), choose another GCC with "
        "ROOTBALL_CC and ROOTBALL_CXX, or build with --acc=sim or --acc=multicore");
}

static void add_folder(string_list *command, const char *folder)
{
    APPEND(*command, "-rpath");
    APPEND(*command, folder);
    APPEND(*command, format("-L%s", folder));
}

static void add_runtime(string_list *command, const struct options *options)
{
    add_folder(command, library_path(""));
    add_words(command, "--push-state --no-as-needed -Bdynamic");
    if (options->check)
        add_words(command, RBI_CHECK_LINK_FLAGS);
    add_words(command, "-lrootball-acc -lrootball");
    if (options->target == TARGET_SIM) {
        add_folder(command, library_path("rootball"));
        APPEND(*command, library_path("rootball/libgomp-plugin-gcn.so.1"));
    }
    add_words(command, "-lgomp --pop-state");
}

/* Files with no directive register nothing, so one object tells the runtime how this was linked. */
static const char *options_object(const struct options *options)
{
    if (options->check)
        return library_path("rootball/check.o");
    if (options->target == TARGET_MANAGED)
        return library_path("rootball/managed.o");
    return options->target == TARGET_MULTICORE ? library_path("rootball/multicore.o") : NULL;
}

/* Only now does it show that another file did not compile a kernel's helper for the device. */
static int link_and_explain(const string_list *linker)
{
    static const char symptom[] = "unresolved symbol ";
    const char *path = temporary_file(".txt");
    int status = run_command(linker, NULL, path);
    struct text messages = {0};
    if (!read_file(path, &messages))
        return status;
    fputs(messages.data, stderr);
    const char *name = strstr(messages.data, symptom);
    if (status != 0 && name) {
        name += strlen(symptom);
        fprintf(stderr,
                "rootball-cc: error: device code calls %.*s, which was not compiled for the GPU\n"
                "  fix: if it is yours, put `#pragma acc routine seq` on its prototype, in a "
                "header that the file which defines it includes; "
                "if it is a library's, call it on the host\n",
                (int)strcspn(name, "\n"), name);
    }
    return status;
}

int link_stage(const struct options *options, const string_list *command)
{
    /* With -r or -nostdlib, GCC adds no libraries either. */
    if (!contains(command, "-lgomp") || contains(command, "-r"))
        become_command(command);
    if (contains(command, "-static") && !contains(command, "-dynamic-linker") &&
        !contains(command, "-shared"))
        die("a program cannot be linked with -static: the runtime loads GPU drivers late\n"
            "  fix: leave -static out; -static-libgcc and -static-libstdc++ work");
    if (offloads(options)) {
        require_offload_compiler();
        hide_openmp_option();
    }
    string_list linker = {0};
    bool added = false;
    EACH (argument, *command) {
        if (!added && is_one_of(*argument, "-lgomp -lstdc++ -lc")) {
            if (options_object(options))
                APPEND(linker, options_object(options));
            add_runtime(&linker, options);
            added = true;
        }
        APPEND(linker, *argument);
    }
    if (offloads(options))
        return link_and_explain(&linker);
    become_command(&linker);
}
