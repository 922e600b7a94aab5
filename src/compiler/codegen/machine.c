/* Takes the joined module to one machine's code. */
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"
#include "compiler/driver/process.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/DebugInfo.h>
#include <string.h>

/* These have the passes of LLVM's own pipelines that matter to kernels, to keep links short.
 * The first round inlines and simplifies. The second follows the device library and the table of
 * globals, and ends with what is particular to the machine. */
#define COMBINE "instcombine<no-verify-fixpoint>"
#define FIRST_ROUND                                                                                \
    "inferattrs,function(lower-expect,simplifycfg,sroa,early-cse),ipsccp,globalopt,always-inline," \
    "cgscc(inline,function-attrs,function(sroa,early-cse<memssa>,jump-threading,"                  \
    "correlated-propagation," COMBINE ",simplifycfg,reassociate,"                                  \
    "loop-mssa(licm<no-allowspeculation>,loop-rotate,licm,simple-loop-unswitch),simplifycfg,"      \
    "loop(indvars,loop-deletion,loop-unroll-full),sroa,gvn,sccp," COMBINE                          \
    ",adce,memcpyopt,dse)),function(lower-constant-intrinsics,simplifycfg),deadargelim,globaldce"
#define SECOND_ROUND(particular)                                                                   \
    "always-inline,cgscc(inline,function-attrs,function(sroa,early-cse<memssa>,"                   \
    "loop-mssa(licm))),globaldce,function(" particular ",infer-alignment," COMBINE                 \
    ",div-rem-pairs,simplifycfg),constmerge"
#define FOR_GPU SECOND_ROUND(COMBINE ",loop-unroll<O3>,sroa")
#define FOR_SIM SECOND_ROUND("instsimplify")
/* An access under a test of the loop's counter, as at a stencil's edge, would be guarded in every
 * iteration. IRCE gives the iterations that pass such tests a loop of their own, which the accesses
 * that do not change can then leave, with their guards. */
#define FOR_GUARDS SECOND_ROUND("irce,instsimplify,simplifycfg,loop-mssa(licm)")
#define FOR_CORES                                                                                  \
    SECOND_ROUND("loop(loop-idiom),inject-tli-mappings,loop-vectorize," COMBINE                    \
                 ",simplifycfg,slp-vectorizer,vector-combine,loop-unroll<O2>,sroa")

static const char *const machine_names[] = {"gpu", "sim", "host"};

struct build {
    const struct device_program *program;
    LLVMModuleRef module;
    enum rbi_machine machine;
    LLVMTargetMachineRef target;
    struct built_machine *built;
    remark_list remarks;
};

static bool is_checked(const struct build *build)
{
    return build->program->options->check && build->machine == RBI_MACHINE_SIM;
}

static bool is_guarded(const struct build *build)
{
    return !build->program->options->check && build->machine == RBI_MACHINE_SIM;
}

/* For -save-temps. */
static void keep_module(const struct build *build, const char *step)
{
    if (!build->program->kept_files)
        return;
    const char *path =
        format("%s.%s.%s.ll", build->program->kept_files, machine_names[build->machine], step);
    char *error;
    if (LLVMPrintModuleToFile(build->module, path, &error))
        die("cannot write %s: %s", path, error);
}

static void verify(const struct build *build, const char *step)
{
    keep_module(build, step);
    char *error;
    if (LLVMVerifyModule(build->module, LLVMReturnStatusAction, &error))
        die("internal error: the %s code for %s is invalid:\n%s", step,
            machine_names[build->machine], error);
    LLVMDisposeMessage(error);
}

/* ---- Before the scheduler ---- */

static LLVMValueRef declared_function(LLVMModuleRef module, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    return function && LLVMIsDeclaration(function) ? function : NULL;
}

static void fold_on_device(const struct build *build)
{
    /* By machine, the two values of acc_device_t that it answers to. */
    static const unsigned types[][2] = {{4, 5}, {4, 8}, {0, 2}};
    value_list calls = calls_to(declared_function(build->module, "acc_on_device"));
    EACH (call, calls) {
        LLVMBuilderRef builder = builder_before(*call);
        LLVMValueRef type = LLVMGetOperand(*call, 0), is[2];
        for (size_t at = 0; at < COUNT_OF(is); at++)
            is[at] =
                LLVMBuildICmp(builder, LLVMIntEQ, type,
                              LLVMConstInt(LLVMTypeOf(type), types[build->machine][at], false), "");
        LLVMReplaceAllUsesWith(*call, LLVMBuildZExt(builder, LLVMBuildOr(builder, is[0], is[1], ""),
                                                    LLVMTypeOf(*call), ""));
        LLVMInstructionEraseFromParent(*call);
    }
}

static LLVMModuleRef read_library(const struct build *build, const char *name)
{
    const char *path =
        library_path(format("rootball/%s-%s.bc", name, machine_names[build->machine]));
    struct text bitcode = must_read(path);
    LLVMModuleRef library = read_bitcode(bitcode.data, bitcode.length, path);
    retarget(library, build->target);
    return library;
}

static void link_team(const struct build *build)
{
    LLVMModuleRef team = read_library(build, "team");
    if (build->machine == RBI_MACHINE_SIM)
        exempt_from_checks(team);
    join_modules(build->module, team);
}

/* ---- The scheduler ---- */

static void schedule(struct build *build)
{
    size_t count = build->program->kernels.count;
    struct scheduled_kernel *kernels = allocate(count * sizeof *kernels);
    for (size_t at = 0; at < count; at++)
        kernels[at].entry =
            LLVMGetNamedFunction(build->module, build->program->kernels.items[at].entry);
    schedule_kernels(build->module, build->target, build->machine, kernels, count, &build->remarks);
    build->built->kernels = allocate(count * sizeof *build->built->kernels);
    for (size_t at = 0; at < count; at++)
        build->built->kernels[at].code = kernels[at];
}

static bool has_errors(const remark_list *remarks)
{
    EACH (remark, *remarks)
        if (remark->kind == REMARK_ERROR)
            return true;
    return false;
}

/* Two CPU machines meet in one link, so their functions get names of their own. */
static void export_only_variants(const struct build *build)
{
    value_list functions = all_functions(build->module), variables = all_variables(build->module);
    EACH (function, functions)
        make_local(*function);
    EACH (variable, variables)
        if (LLVMGetLinkage(*variable) != LLVMAppendingLinkage)
            make_local(*variable);
    for (size_t at = 0; at < build->program->kernels.count * RBI_VARIANTS; at++) {
        const char **name =
            &build->built->kernels[at / RBI_VARIANTS].code.variants[at % RBI_VARIANTS];
        LLVMValueRef variant = *name ? LLVMGetNamedFunction(build->module, *name) : NULL;
        if (!variant)
            continue;
        LLVMSetLinkage(variant, LLVMExternalLinkage);
        if (build->machine == RBI_MACHINE_GPU)
            continue;
        *name = format("%s.%s", *name, machine_names[build->machine]);
        set_symbol_name(variant, *name);
        LLVMSetVisibility(variant, LLVMHiddenVisibility);
    }
}

/* ---- After the first round ---- */

static bool leads_to_cycle(LLVMValueRef function, struct map *states)
{
    static char open, closed;
    const char *state = map_get(states, symbol_name(function));
    if (state)
        return state == &open;
    map_put(states, symbol_name(function), &open);
    value_list calls = calls_to(function);
    EACH (call, calls)
        if (leads_to_cycle(function_around(*call), states))
            return true;
    map_put(states, symbol_name(function), &closed);
    return false;
}

static unsigned find_image_flags(LLVMModuleRef module)
{
    unsigned flags = 0;
    struct map states = {0};
    value_list functions = all_functions(module);
    EACH (function, functions) {
        if (LLVMIsDeclaration(*function))
            flags |= device_library_allocates(*function) ? RBI_IMAGE_USES_HEAP : 0;
        else if (!(flags & RBI_IMAGE_RECURSES) && leads_to_cycle(*function, &states))
            flags |= RBI_IMAGE_RECURSES;
    }
    return flags;
}

/* On a CPU the host's libraries serve for all else. */
static void prepare_for_cpu(LLVMModuleRef module)
{
    enum { ASYNCHRONOUS_TABLES = 2 };
    define_as_stop(module, STOP_FUNCTION);
    define_as_stop(module, UNREADABLE_MARKER);
    value_list functions = all_functions(module);
    EACH (function, functions)
        if (!LLVMIsDeclaration(*function))
            add_attribute(*function, "uwtable", ASYNCHRONOUS_TABLES);
}

static void inline_shortcuts(const struct build *build)
{
    join_modules(build->module, read_library(build, "shortcuts"));
    value_list functions = all_functions(build->module);
    EACH (function, functions)
        if (starts_with(symbol_name(*function), "rootball_quick_"))
            make_local(*function);
    apply_passes(build->module, "always-inline,globaldce", build->target);
    /* Guards all load the same range. */
    if (is_guarded(build))
        apply_passes(build->module, "function(early-cse,loop-mssa(licm))", build->target);
}

static struct gpu_code emit_for_gpu(const struct build *build, LLVMModuleRef module,
                                    const char *extension)
{
    struct gpu_code code = {.ptx = write_ptx(module, build->target)};
    if (build->program->kept_files)
        must_write(format("%s.%s", build->program->kept_files, extension), &code.ptx);
    return code;
}

static const char *second_round(const struct build *build, enum build_goal goal)
{
    if (build->machine == RBI_MACHINE_GPU)
        return FOR_GPU;
    if (build->machine == RBI_MACHINE_HOST && goal == BUILD_CODE)
        return FOR_CORES;
    return is_guarded(build) ? FOR_GUARDS : FOR_SIM;
}

static void finish(struct build *build, enum build_goal goal, const char *object_path)
{
    const struct device_program *program = build->program;
    bool is_gpu = build->machine == RBI_MACHINE_GPU;
    if (!program->has_debug_info)
        LLVMStripModuleDebugInfo(build->module);
    if (is_gpu) {
        /* Some atomics become calls, which the library must then supply. */
        apply_passes(build->module, "function(atomic-expand)", build->target);
        link_device_library(program->library, build->module);
    } else {
        prepare_for_cpu(build->module);
    }
    apply_passes(build->module, second_round(build, goal), build->target);
    if (is_gpu)
        name_address_spaces(build->module);
    verify(build, "optimised");
    if (is_gpu)
        build->built->gpu[0] = emit_for_gpu(build, LLVMCloneModule(build->module), "ptx");
    if (build->machine != RBI_MACHINE_HOST)
        mark_stores(build->module, build->machine, build->target);
    if (build->machine == RBI_MACHINE_SIM)
        inline_shortcuts(build);
    if (is_gpu) {
        build->built->gpu[1] = emit_for_gpu(build, build->module, "marking.ptx");
        if (!(build->built->image_flags & RBI_IMAGE_CALLS_CUDA))
            make_cubins(program->options, build->built->gpu, COUNT_OF(build->built->gpu));
    } else {
        write_object(build->module, build->target, object_path);
    }
}

static void simplify(struct build *build, enum build_goal goal)
{
    const struct device_program *program = build->program;
    export_only_variants(build);
    if (is_checked(build)) {
        apply_passes(build->module, "always-inline,globaldce,function(sroa)", build->target);
        check_accesses(build->module);
    }
    if (build->machine == RBI_MACHINE_GPU)
        describe_device_printing(build->module);
    apply_passes(build->module, FIRST_ROUND, build->target);
    if (build->machine != RBI_MACHINE_HOST)
        find_refusals(program, &build->remarks);
    if (goal == BUILD_REFUSALS)
        return;
    if (build->machine == RBI_MACHINE_HOST)
        stop_at_cuda_functions(program);
    build->built->image_flags = find_image_flags(build->module);
    if (calls_cuda_functions(program))
        build->built->image_flags |= RBI_IMAGE_CALLS_CUDA;
    if (is_checked(build) && (build->built->image_flags & RBI_IMAGE_RECURSES))
        check_recursion(build->module);
    route_through_table(program, build->machine, build->built->kernels, &build->remarks);
    if (is_guarded(build))
        guard_accesses(build->module);
    if (build->machine == RBI_MACHINE_SIM)
        guard_heap(build->module);
}

bool build_machine(const struct device_program *program, enum rbi_machine machine,
                   enum build_goal goal, const char *object_path, struct built_machine *built)
{
    struct build build = {program, program->module, machine, open_target(program, machine), built,
                          {0}};
    /* PTX keeps only the lines. */
    if (machine == RBI_MACHINE_GPU && program->has_debug_info)
        apply_passes(build.module, "strip-nonlinetable-debuginfo", NULL);
    retarget(build.module, build.target);
    fold_on_device(&build);
    link_team(&build);
    if (is_checked(&build))
        check_loops(build.module, build.target);
    keep_module(&build, "joined");
    schedule(&build);
    if (goal != BUILD_REMARKS && !has_errors(&build.remarks)) {
        verify(&build, "scheduled");
        simplify(&build, goal);
    }
    if (!print_remarks(program, &build.remarks, goal == BUILD_FALLBACK || goal == BUILD_REFUSALS))
        return false;
    if (goal == BUILD_CODE || goal == BUILD_FALLBACK)
        finish(&build, goal, object_path);
    return true;
}
