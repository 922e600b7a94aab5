/* LLVM's back ends, and the change of a module from one to another. */
#include "compiler/codegen/codegen.h"
#include "compiler/driver/process.h"

#include <llvm-c/Support.h>
#include <llvm-c/Target.h>
#include <string.h>

#define GPU_TRIPLE "nvptx64-nvidia-cuda"

/* The newest GPU that LLVM knows and that is no newer than the one asked for. PTX runs on any later
 * one. */
static const char *gpu_processor(unsigned wanted)
{
    static const unsigned known[] = {90, 89, 87, 86, 80, 75, 72};
    for (size_t at = 0; at < COUNT_OF(known); at++)
        if (known[at] <= wanted)
            return format("sm_%u", known[at]);
    return format("sm_%d", OLDEST_GPU);
}

/* LLVM takes its options once, so each process builds for one machine.
 *
 * A GPU unrolls by four, with the remainder unrolled too. LLVM's default of eight leaves a short
 * loop, such as one over a filter's seven taps, wholly to a remainder that waits for each load in
 * turn. A CPU may compute the terms of a sum in vectors, if it then adds them in their order.
 * IRCE would split only loops that a profile shows to be long, and there is none. */
static void tune_passes(bool is_gpu)
{
    static const char *const for_gpu[] = {"rootball-cc", "-unroll-max-count=4",
                                          "-unroll-remainder"};
    static const char *const for_cpu[] = {"rootball-cc", "-force-ordered-reductions",
                                          "-irce-skip-profitability-checks"};
    static bool is_done;
    if (!is_done)
        LLVMParseCommandLineOptions(is_gpu ? COUNT_OF(for_gpu) : COUNT_OF(for_cpu),
                                    is_gpu ? for_gpu : for_cpu, NULL);
    is_done = true;
}

LLVMTargetMachineRef open_target(const struct device_program *program, enum rbi_machine machine)
{
    bool is_gpu = machine == RBI_MACHINE_GPU;
    tune_passes(is_gpu);
    if (is_gpu) {
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    } else {
        LLVMInitializeNativeTarget();
        LLVMInitializeNativeAsmPrinter();
        LLVMInitializeNativeAsmParser();
    }
    const char *triple = is_gpu ? GPU_TRIPLE : format("%s", LLVMGetDefaultTargetTriple());
    LLVMTargetRef target;
    char *error;
    if (LLVMGetTargetFromTriple(triple, &target, &error))
        die("LLVM cannot make code for %s: %s", triple, error);
    return LLVMCreateTargetMachine(target, triple,
                                   is_gpu ? gpu_processor(program->options->gpu) : "",
                                   is_gpu ? "+ptx70" : program->cpu_features,
                                   is_gpu ? LLVMCodeGenLevelAggressive : LLVMCodeGenLevelDefault,
                                   is_gpu ? LLVMRelocDefault : LLVMRelocPIC, LLVMCodeModelDefault);
}

/* Both targets lay out all that a GPU can use alike. */
void retarget(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    static const char *const particular[] = {
        "target-cpu", "target-features", "tune-cpu", "frame-pointer", "min-legal-vector-width",
        "uwtable",    "optnone",         "optsize",  "minsize",       "no-builtins"};
    LLVMSetTarget(module, LLVMGetTargetMachineTriple(target));
    LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(target));
    value_list functions = all_functions(module);
    EACH (function, functions) {
        for (size_t at = 0; at < COUNT_OF(particular); at++)
            remove_attribute(*function, particular[at]);
        add_attribute(*function, "nounwind", 0);
    }
}

static struct text emit(LLVMModuleRef module, LLVMTargetMachineRef target, LLVMCodeGenFileType type)
{
    LLVMMemoryBufferRef buffer;
    char *error;
    if (LLVMTargetMachineEmitToMemoryBuffer(target, module, type, &error, &buffer))
        die("cannot make the kernels' code: %s", error);
    struct text code = {0};
    text_append(&code, LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer));
    LLVMDisposeMemoryBuffer(buffer);
    return code;
}

void write_object(LLVMModuleRef module, LLVMTargetMachineRef target, const char *path)
{
    struct text object = emit(module, target, LLVMObjectFile);
    must_write(path, &object);
}

/* In PTX a string ends at any quote, escaped or not. */
static void add_file_line(struct text *out, const char *line, const char *end)
{
    for (const char *at = line; at < end; at++) {
        if (*at == '\\' && at[1] == '"')
            text_add(out, "\\%03o", *++at);
        else if (*at == '\\')
            text_append(out, at++, 2);
        else
            text_append(out, at, 1);
    }
}

/* PTX that is marked `debug` is compiled without optimisation. Debuggers and profilers find the
 * lines without that mark, and without the DWARF sections, as after nvcc -lineinfo. */
static struct text with_lines_only(const struct text *ptx)
{
    struct text out = {0};
    bool in_section = false;
    for (const char *line = ptx->data, *end; *line; line = end) {
        end = line + strcspn(line, "\n");
        end += *end == '\n';
        const char *word = line + strspn(line, " \t");
        in_section |= starts_with(word, ".section");
        if (starts_with(word, ".target"))
            text_add(&out, "%.*s\n", (int)strcspn(word, ",\n"), word);
        else if (starts_with(word, ".file"))
            add_file_line(&out, line, end);
        else if (!in_section)
            text_append(&out, line, (size_t)(end - line));
        in_section = in_section && !memchr(line, '}', (size_t)(end - line));
    }
    return out;
}

/* PTX has names of ASCII alone. LLVM itself replaces the dots. */
static void simplify_name(LLVMValueRef symbol)
{
    char *name = format("%s", symbol_name(symbol));
    for (char *at = name; *at; at++)
        if ((unsigned char)*at < '$' || (unsigned char)*at > 'z')
            *at = '_';
    if (is_local_symbol(symbol) && !equal(name, symbol_name(symbol)))
        set_symbol_name(symbol, name);
}

static void add_fence(LLVMValueRef before)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function_around(before));
    emit_call(builder_before(before),
              need_function(module, "llvm.nvvm.membar.gl", LLVMVoidType(), NULL, 0), NULL);
}

/* The back end knows only relaxed atomics. Fences around them give the stronger orders. */
static void relax_atomic(LLVMValueRef instruction)
{
    bool is_exchange = LLVMIsAAtomicCmpXchgInst(instruction);
    if (LLVMIsAFenceInst(instruction)) {
        add_fence(instruction);
        LLVMInstructionEraseFromParent(instruction);
        return;
    }
    if (!is_exchange && !LLVMIsALoadInst(instruction) && !LLVMIsAStoreInst(instruction) &&
        !LLVMIsAAtomicRMWInst(instruction))
        return;
    LLVMAtomicOrdering order =
        is_exchange ? LLVMGetCmpXchgSuccessOrdering(instruction) : LLVMGetOrdering(instruction);
    if (order <= LLVMAtomicOrderingMonotonic)
        return;
    if (order != LLVMAtomicOrderingAcquire)
        add_fence(instruction);
    if (order != LLVMAtomicOrderingRelease)
        add_fence(LLVMGetNextInstruction(instruction));
    if (!is_exchange)
        LLVMSetOrdering(instruction, LLVMAtomicOrderingMonotonic);
}

struct text write_ptx(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    value_list functions = all_functions(module), variables = all_variables(module);
    EACH (function, functions) {
        simplify_name(*function);
        value_list instructions = all_instructions(*function);
        EACH (instruction, instructions)
            relax_atomic(*instruction);
    }
    EACH (variable, variables)
        simplify_name(*variable);
    struct text ptx = emit(module, target, LLVMAssemblyFile);
    return with_lines_only(&ptx);
}
