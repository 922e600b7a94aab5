/* Adds Rootball's libraries and the program's kernels to a link.
 *
 * Only the linker knows which members of archives it takes. So it links once, which also joins the
 * device code of just those objects into one section. If there is any, that is compiled, and the
 * linker runs again with the result. */
#include "check/build.h"
#include "compiler/codegen/record.h"
#include "compiler/driver/cuda_objects.h"
#include "compiler/driver/driver.h"
#include "compiler/driver/elf_file.h"
#include "compiler/member_notes.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The image, and the code for each of two CPU machines. */
enum { MOST_OBJECTS = 3 };

/* Files with no directive register nothing, so one object tells the runtime how this was linked. */
static const char *options_object(const struct options *options)
{
    static const char *const by_target[] = {NULL, "sim", "managed", "multicore"};
    const char *name = options->check ? "check" : by_target[options->target];
    return name ? library_path(format("rootball/%s.o", name)) : NULL;
}

static void add_runtime(string_list *command, const struct options *options)
{
    if (options_object(options))
        APPEND(*command, options_object(options));
    APPEND(*command, "-rpath");
    APPEND(*command, library_path(""));
    APPEND(*command, format("-L%s", library_path("")));
    APPEND(*command, format("-L%s", library_path("rootball")));
    add_words(command, "--push-state --no-as-needed -Bdynamic");
    if (options->check)
        add_words(command, RBI_CHECK_LINK_FLAGS);
    /* Kernels may call libm. OpenACC programs often time themselves with omp_get_wtime. */
    add_words(command, "-lrootball-acc -lrootball --as-needed -lm -lgomp -latomic --pop-state");
}

/* The runtime goes in front of libgomp and the C and C++ libraries, whose functions it interposes.
 */
static string_list link_command(const struct job *job, const string_list *objects)
{
    string_list command = {0};
    bool added = false;
    EACH (argument, job->command) {
        if (!added && is_one_of(*argument, "-lgomp -lstdc++ -lc++ -lgcc -lc")) {
            add_all(&command, objects);
            add_runtime(&command, &job->options);
            added = true;
        }
        APPEND(command, *argument);
    }
    return command;
}

static bool generate_objects(const struct job *job, const struct text *records,
                             const cuda_object_list *cuda_objects, const char *output,
                             string_list *objects)
{
    const char *records_path = temporary_file(".ir");
    must_write(records_path, records);
    string_list command = {0}, paths = {0};
    APPEND(command, library_path("rootball/rootball-codegen"));
    APPEND(command, "link");
    APPEND(command, records_path);
    APPEND(command, output);
    while (paths.count < MOST_OBJECTS)
        APPEND(paths, temporary_file(".o"));
    add_all(&command, &paths);
    add_all(&command, &job->for_stages);
    EACH (object, *cuda_objects)
        APPEND(command, object->path);
    if (run_command(&command, NULL, NULL) != 0)
        return false;
    struct stat status;
    EACH (path, paths)
        if (stat(*path, &status) == 0 && status.st_size > 0)
            APPEND(*objects, *path);
    return true;
}

static int link_with_kernels(const struct job *job, const struct text *records,
                             const cuda_object_list *cuda_objects, const char *output)
{
    /* Without its kernels it must not look up to date. */
    unlink(output);
    string_list objects = {0};
    if (!generate_objects(job, records, cuda_objects, output, &objects))
        return 1;
    /* The first link has given any warnings. */
    const char *messages = temporary_file(".txt");
    string_list command = link_command(job, &objects), strip = {0};
    int status = run_command(&command, "/dev/null", messages);
    if (status != 0) {
        show_messages(messages);
        return status;
    }
    add_words(&strip, "objcopy -R " RECORD_SECTION " -R " MEMBER_NOTES_SECTION " --");
    APPEND(strip, output);
    return run_command(&strip, NULL, NULL);
}

/* Objects that plain GCC built have their kernels compiled by its linker plugin, which reads these
 * variables. GCC 12's default GPU is gone from CUDA 13, whose ptxas would refuse to verify it. */
static void steer_gcc_offloading(const struct options *options)
{
    const char *targets = getenv("OFFLOAD_TARGET_NAMES"), *flags = getenv("COLLECT_GCC_OPTIONS");
    if (!offloads(options) || !targets || !strstr(targets, "nvptx-none") || !flags) {
        unsetenv("OFFLOAD_TARGET_NAMES");
        return;
    }
    setenv("OFFLOAD_TARGET_NAMES", "nvptx-none", 1);
    setenv("COLLECT_GCC_OPTIONS",
           format("%s '-foffload-options=-lm -misa=sm_70 -Wa,--no-verify -fno-pic'", flags), 1);
}

/* After the first link. */
static int finish_link(const struct job *job, const cuda_object_list *cuda_objects)
{
    const char *named = value_of_option(&job->command, "-o"), *output = named ? named : "a.out";
    struct text records = read_section(output, RECORD_SECTION);
    struct text notes =
        job->options.info ? read_section(output, MEMBER_NOTES_SECTION) : (struct text){0};
    if (notes.length)
        tell_of_members(&notes);
    return records.length ? link_with_kernels(job, &records, cuda_objects, output) : 0;
}

int link_stage(const struct job *job)
{
    /* With -r or -nostdlib, the compiler adds no libraries either. */
    const string_list *given = &job->command;
    if (!contains(given, "-lc") || contains(given, "-r"))
        become_command(given);
    if (contains(given, "-static") && !contains(given, "-dynamic-linker") &&
        !contains(given, "-shared"))
        die("a program cannot be linked with -static: the runtime loads GPU drivers late\n"
            "  fix: leave -static out; -static-libgcc and -static-libstdc++ work");

    steer_gcc_offloading(&job->options);
    const cuda_object_list cuda_objects = read_cuda_objects(given);
    struct job whole = *job;
    whole.command = with_cuda_registration(&cuda_objects, given);
    string_list command = link_command(&whole, &(string_list){0});
    int status = run_command(&command, NULL, NULL);
    if (status == 0)
        status = finish_link(&whole, &cuda_objects);
    if (status != 0)
        explain_cuda_objects(&cuda_objects);
    return status;
}
