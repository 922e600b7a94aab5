/* The part of the wrapper that loads LLVM, which only programs with kernels pay for.
 *
 *     rootball-codegen pack BITCODE ASSEMBLY [OPTION...]
 *         adds a unit's device code to its host's assembly, as a standby (driver/process.h)
 *     rootball-codegen link RECORDS OUTPUT IMAGE.o SIM.o HOST.o [OPTION...] [CUDA.o...]
 *         compiles the records of a link; objects that are not needed stay empty */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"
#include "compiler/driver/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <llvm-c/ErrorHandling.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void on_fatal_error(const char *reason)
{
    die("LLVM cannot compile this program's kernels: %s\n"
        "  fix: -save-temps keeps their IR, which shows the function at fault",
        reason);
}

static void on_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *context)
{
    (void)context;
    if (LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError)
        on_fatal_error(LLVMGetDiagInfoDescription(diagnostic));
}

/* ---- A second machine, in a second process ---- */

struct side_build {
    pid_t process;
    const char *result_path, *messages_path;
};

static void put_bytes(struct text *out, const void *bytes, size_t size)
{
    text_append(out, (const char *)&size, sizeof size);
    text_append(out, size ? bytes : "", size);
}

static struct text take_bytes(const char **at)
{
    size_t size;
    memcpy(&size, *at, sizeof size);
    *at += sizeof size + size;
    return (struct text){size ? copy_text(*at - size, size) : NULL, size, size};
}

static struct text flatten(const struct built_machine *built, size_t count)
{
    struct text out = {0};
    text_append(&out, (const char *)&built->image_flags, sizeof built->image_flags);
    for (const struct built_kernel *kernel = built->kernels; kernel < built->kernels + count;
         kernel++) {
        for (size_t at = 0; at < RBI_VARIANTS; at++)
            put_bytes(&out, kernel->code.variants[at],
                      kernel->code.variants[at] ? strlen(kernel->code.variants[at]) : 0);
        put_bytes(&out, kernel->code.schedule.data, kernel->code.schedule.length);
        put_bytes(&out, kernel->uses.items, kernel->uses.count * sizeof *kernel->uses.items);
    }
    return out;
}

static struct built_machine unflatten(const char *bytes, size_t count)
{
    struct built_machine built = {.kernels = allocate(count * sizeof *built.kernels)};
    memcpy(&built.image_flags, bytes, sizeof built.image_flags);
    bytes += sizeof built.image_flags;
    for (struct built_kernel *kernel = built.kernels; kernel < built.kernels + count; kernel++) {
        for (size_t at = 0; at < RBI_VARIANTS; at++)
            kernel->code.variants[at] = take_bytes(&bytes).data;
        kernel->code.schedule = take_bytes(&bytes);
        struct text uses = take_bytes(&bytes);
        kernel->uses.items = (void *)uses.data;
        kernel->uses.count = uses.length / sizeof *kernel->uses.items;
    }
    return built;
}

static struct side_build start_side_build(const struct device_program *program,
                                          enum rbi_machine machine, enum build_goal goal,
                                          const char *object_path)
{
    struct side_build side = {0, temporary_file(".bin"), temporary_file(".txt")};
    int messages = open(side.messages_path, O_WRONLY | O_CLOEXEC);
    side.process = fork();
    if (side.process < 0)
        die("cannot start a process: %s", strerror(errno));
    if (side.process)
        return side;
    forget_temporaries();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(messages, STDERR_FILENO);
    struct built_machine built = {0};
    if (!build_machine(program, machine, goal, object_path, &built))
        _exit(EXIT_FAILURE);
    struct text result = flatten(&built, program->kernels.count);
    must_write(side.result_path, &result);
    _exit(EXIT_SUCCESS);
}

/* ---- The two commands ---- */

static bool may_be_refused(const struct device_program *program)
{
    remark_list remarks = {0};
    find_refusals(program, &remarks);
    return remarks.count > 0;
}

static enum rbi_machine machine_for(const struct options *options)
{
    return offloads(options)               ? RBI_MACHINE_GPU
           : options->target == TARGET_SIM ? RBI_MACHINE_SIM
                                           : RBI_MACHINE_HOST;
}

/* A device has the host beside it, for a false `if` or a missing GPU. The host alone still refuses
 * what a device would. `paths` has the image's object, sim's and the host's. */
static int link_kernels(struct device_program *program, const struct text *records, char **paths)
{
    if (!join_units(program, records))
        return EXIT_FAILURE;
    if (!program->module)
        return EXIT_SUCCESS;
    enum rbi_machine machine = machine_for(program->options);
    struct built_machine built[RBI_MACHINE_HOST + 1] = {0};
    struct side_build side = {0};
    if (machine != RBI_MACHINE_HOST)
        side = start_side_build(program, RBI_MACHINE_HOST, BUILD_FALLBACK, paths[RBI_MACHINE_HOST]);
    else if (may_be_refused(program))
        side = start_side_build(program, RBI_MACHINE_SIM, BUILD_REFUSALS, NULL);

    bool is_built = build_machine(program, machine, BUILD_CODE, paths[machine], &built[machine]);
    if (side.process && wait_for(side.process, "the kernels' compiler") != 0 && is_built) {
        show_messages(side.messages_path);
        return EXIT_FAILURE;
    }
    if (!is_built)
        return EXIT_FAILURE;
    if (machine != RBI_MACHINE_HOST)
        built[RBI_MACHINE_HOST] =
            unflatten(must_read(side.result_path).data, program->kernels.count);
    write_image(program, built, paths[0]);
    return EXIT_SUCCESS;
}

static const struct device_library *open_library(void)
{
    return open_device_library(library_path("rootball/libc-gpu.bc"));
}

static int pack(struct device_program *program, const string_list *flags, char **paths)
{
    struct text bitcode = must_read(paths[0]);
    LLVMModuleRef module = read_bitcode(bitcode.data, bitcode.length, paths[0]);
    stand_by();
    struct text assembly = must_read(paths[1]);
    unsigned record_flags = (contains(flags, "-g") ? RECORD_DEBUG : 0) |
                            (program->warnings == WARNINGS_SILENT ? RECORD_SILENT : 0) |
                            (program->warnings == WARNINGS_FATAL ? RECORD_WARNINGS_FATAL : 0);
    struct text record = pack_unit(module, &assembly, record_flags);
    must_write(paths[1], &assembly);

    /* With no link to follow, --info schedules this unit alone. */
    if (!program->options->info || (!contains(flags, "-c") && !contains(flags, "-S")))
        return EXIT_SUCCESS;
    program->library = open_library();
    if (!join_units(program, &record))
        return EXIT_FAILURE;
    return program->module && !build_machine(program, machine_for(program->options), BUILD_REMARKS,
                                             NULL, &(struct built_machine){0});
}

int main(int argc, char **argv)
{
    bool is_link = argc > 1 && equal(argv[1], "link");
    int first_option = is_link ? 7 : 4;
    if (argc < first_option || (!is_link && !equal(argv[1], "pack")))
        die("rootball-codegen is for rootball-cc to run");
    struct options options = {0};
    string_list flags = {0};
    for (int at = first_option; at < argc; at++)
        if (!take_option(&options, argv[at]))
            APPEND(flags, argv[at]);
    settle_options(&options);
    LLVMInstallFatalErrorHandler(on_fatal_error);
    LLVMContextSetDiagnosticHandler(LLVMGetGlobalContext(), on_diagnostic, NULL);

    struct device_program program = {.options = &options, .warnings = read_warning_flags(&flags)};
    if (!is_link)
        end_quickly(!answer_as_standby(pack(&program, &flags, argv + 2)));
    program.library = open_library();
    program.cuda_objects = read_cuda_objects(&flags);
    program.kept_files = keeps_files(&flags) ? argv[3] : NULL;
    struct text records = must_read(argv[2]);
    end_quickly(link_kernels(&program, &records, argv + 4));
}
