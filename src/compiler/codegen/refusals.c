/* What a GPU cannot do. It is looked for after the first round of optimisation, so a branch that
 * only the host takes, or a long double that folds to a constant, is no obstacle. By then most
 * calls are inlined, and the way from the kernel is read from the debug locations. */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/record.h"

#include <llvm-c/DebugInfo.h>
#include <string.h>

#define ON_THE_HOST "do it on the host, or under `if (acc_on_device(acc_device_host))`"

/* ---- One instruction ---- */

static const char *wide_float_in(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMX86_FP80TypeKind:
        return "long double";
    case LLVMFP128TypeKind:
    case LLVMPPC_FP128TypeKind:
        return "a 128-bit floating type";
    case LLVMVectorTypeKind:
    case LLVMArrayTypeKind:
        return wide_float_in(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        for (unsigned at = 0; at < LLVMCountStructElementTypes(type); at++)
            if (wide_float_in(LLVMStructGetTypeAtIndex(type, at)))
                return wide_float_in(LLVMStructGetTypeAtIndex(type, at));
        return NULL;
    default:
        return NULL;
    }
}

static const char *wide_float_used(LLVMValueRef instruction)
{
    const char *found = wide_float_in(LLVMTypeOf(instruction));
    for (int at = 0; !found && at < LLVMGetNumOperands(instruction); at++)
        found = wide_float_in(LLVMTypeOf(LLVMGetOperand(instruction, (unsigned)at)));
    return found;
}

static struct lack lack_of_function(const struct device_program *program, LLVMValueRef call,
                                    LLVMValueRef function)
{
    const char *name = symbol_name(function);
    if (equal(name, UNREADABLE_MARKER)) {
        const char *message = string_behind(LLVMGetOperand(call, 0));
        return (struct lack){format("reaches code that clang, which compiles kernels, refuses: %s",
                                    message ? message : "it uses an extension of GCC's"),
                             "write it in standard C or C++, without GCC's extensions"};
    }
    if (starts_with(name, "llvm.va_"))
        return (struct lack){"calls a function with a variable number of arguments",
                             "pass an array and its length"};
    if (starts_with(name, "llvm.threadlocal."))
        return (struct lack){format("uses the thread-local variable '%s'",
                                    display_name(symbol_name(LLVMGetOperand(call, 0)))),
                             "copy it to a local variable before the construct"};
    if (starts_with(name, "llvm.x86.") || starts_with(name, "llvm.aarch64."))
        return (struct lack){format("uses the CPU's instruction %s, which a GPU lacks",
                                    strchr(name + strlen("llvm."), '.') + 1),
                             "write it as plain code; for Eigen, build all files with "
                             "-DEIGEN_DONT_VECTORIZE"};
    if (starts_with(name, "rootball_acc_") ||
        (starts_with(name, "acc_") && !equal(name, "acc_on_device")))
        return (struct lack){starts_with(name, "acc_")
                                 ? format("calls %s, which is for the host alone", name)
                                 : "reaches a directive that is for the host alone",
                             "move it out of the construct"};
    if (starts_with(name, "rootball_") || equal(name, "acc_on_device") ||
        device_library_has(program->library, function))
        return (struct lack){0};
    if (is_cuda_function(program, function))
        return offloads(program->options)
                   ? (struct lack){0}
                   : (struct lack){format("calls CUDA's function '%s', which only a GPU can run",
                                          display_name(name)),
                                   "define it in a C or C++ file, under `#pragma acc routine seq`"};
    return (struct lack){
        format("calls '%s', which was not compiled for the GPU", display_name(name)),
        "if it is yours, put `#pragma acc routine seq` on its prototype, in a header that the file "
        "which defines it includes, and link that file statically; if it is a "
        "library's, " ON_THE_HOST};
}

static struct lack lack_of_call(const struct device_program *program, LLVMValueRef call)
{
    LLVMValueRef callee = LLVMGetCalledValue(call);
    if (LLVMIsAInlineAsm(callee)) {
        size_t length;
        LLVMGetInlineAsmAsmString(callee, &length);
        if (length || LLVMGetNumArgOperands(call) ||
            LLVMGetTypeKind(LLVMTypeOf(call)) != LLVMVoidTypeKind)
            return (struct lack){"uses inline assembly", "write it as plain code, or " ON_THE_HOST};
    }
    if (!LLVMIsAFunction(callee))
        return (struct lack){0};
    if (LLVMIsDeclaration(callee))
        return lack_of_function(program, call, callee);
    if (LLVMGetCalledFunctionType(call) != LLVMGlobalGetValueType(callee))
        return (struct lack){format("calls '%s' with other types than those of its definition",
                                    display_name(symbol_name(callee))),
                             "give it one prototype, in a header that both files include"};
    return (struct lack){0};
}

struct lack what_gpus_lack(const struct device_program *program, LLVMValueRef instruction)
{
    const char *wide = wide_float_used(instruction);
    if (wide)
        return (struct lack){format("computes with %s, which a GPU lacks", wide), "use double"};
    if (LLVMIsACallInst(instruction))
        return lack_of_call(program, instruction);
    if (LLVMIsAIndirectBrInst(instruction) || LLVMIsACallBrInst(instruction))
        return (struct lack){"jumps to a computed label", "use a switch"};
    return (struct lack){0};
}

/* The scheduler has given memory to all the arrays of run-time length that it could. */
static struct lack what_is_left_over(LLVMValueRef instruction)
{
    if (LLVMIsAAllocaInst(instruction) && !LLVMIsAConstant(LLVMGetOperand(instruction, 0)))
        return (struct lack){"has an array of run-time length in a function that cannot be inlined",
                             "give it a fixed length, or use malloc"};
    return (struct lack){0};
}

/* ---- The way there ---- */

struct frame {
    const char *function, *file;
    unsigned line, column;
    unsigned first_line; /* the function's */
};

typedef LIST(struct frame) frame_list;

/* The C interface has no accessors for a scope's parent and name. */
enum { PARENT_OPERAND = 1, NAME_OPERAND = 2 };

static LLVMMetadataRef function_scope(LLVMMetadataRef scope)
{
    while (LLVMGetMetadataKind(scope) != LLVMDISubprogramMetadataKind)
        scope = LLVMValueAsMetadata(node_operands(scope).items[PARENT_OPERAND]);
    return scope;
}

static const char *function_name_of(LLVMMetadataRef scope)
{
    LLVMValueRef name = node_operands(scope).items[NAME_OPERAND];
    unsigned length = 0;
    const char *text = name ? LLVMGetMDString(name, &length) : "";
    text = copy_text(text, length);
    /* A template's arguments can fill pages. */
    return starts_with(text, "operator") ? text : copy_text(text, strcspn(text, "<"));
}

/* An instruction that the optimiser made or merged has no line, but its neighbours do. */
static LLVMMetadataRef location_near(LLVMValueRef instruction)
{
    for (LLVMValueRef at = instruction; at; at = LLVMGetNextInstruction(at))
        if (LLVMGetDebugLocLine(at))
            return LLVMInstructionGetDebugLoc(at);
    return LLVMInstructionGetDebugLoc(instruction);
}

static void add_frames(frame_list *frames, LLVMValueRef instruction)
{
    for (LLVMMetadataRef at = location_near(instruction); at; at = LLVMDILocationGetInlinedAt(at)) {
        LLVMMetadataRef scope = LLVMDILocationGetScope(at);
        unsigned length;
        const char *file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(scope), &length);
        APPEND(*frames,
               (struct frame){function_name_of(function_scope(scope)), copy_text(file, length),
                              LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at),
                              LLVMDISubprogramGetLine(function_scope(scope))});
    }
}

/* Innermost first. False if every way out leads back to a function in `seen`. */
static bool find_way(frame_list *frames, LLVMValueRef instruction, struct map *seen)
{
    LLVMValueRef function = function_around(instruction);
    if (map_get(seen, symbol_name(function)))
        return false;
    map_put(seen, symbol_name(function), function);
    size_t before = frames->count;
    add_frames(frames, instruction);
    value_list calls = calls_to(function);
    EACH (call, calls)
        if (find_way(frames, *call, seen))
            return true;
    if (calls.count)
        frames->count = before;
    return !calls.count;
}

static bool is_system_path(const char *file)
{
    return starts_with(file, "/usr/include/") || strstr(file, "/lib/gcc/") ||
           strstr(file, "/include/c++/") || strstr(file, "/lib/clang/") || *file == '<';
}

const char *users_line(LLVMValueRef instruction, unsigned *line)
{
    const char *file = "";
    *line = 0;
    for (LLVMMetadataRef at = location_near(instruction); at && (!*line || is_system_path(file));
         at = LLVMDILocationGetInlinedAt(at)) {
        unsigned length;
        file = LLVMDIFileGetFilename(LLVMDIScopeGetFile(LLVMDILocationGetScope(at)), &length);
        file = copy_text(file, length);
        *line = LLVMDILocationGetLine(at);
    }
    return file;
}

/* The outermost frames are the kernel's own: functions of one line, which lead to its body. */
static size_t count_calls(const frame_list *frames)
{
    size_t count = frames->count - 1;
    for (; count; count--) {
        const struct frame *caller = &frames->items[count], *callee = caller - 1;
        bool is_nameless =
            equal(callee->function, "operator()") || strstr(callee->function, "_block_invoke");
        if (!starts_with(callee->function, "rootball_") &&
            (!is_nameless || caller->line != caller->first_line))
            break;
    }
    return count;
}

void refuse_instruction(LLVMValueRef instruction, struct lack lack, remark_list *remarks)
{
    frame_list frames = {0};
    find_way(&frames, instruction, &(struct map){0});
    if (!frames.count)
        APPEND(frames, (struct frame){.function = ""});
    size_t calls = count_calls(&frames), shown = 0;
    while (shown < calls && is_system_path(frames.items[shown].file))
        shown++;
    struct text text = {0};
    text_add(&text, "device code %s", lack.problem);
    for (size_t at = calls; at > 0 && at >= shown; at--)
        text_add(&text, "\n  %s:%u: %s calls '%s'", frames.items[at].file, frames.items[at].line,
                 at == calls ? "the kernel" : "which", frames.items[at - 1].function);
    if (shown > 1)
        text_add(&text, "\n  %s:%u: which leads to '%s'", frames.items[0].file,
                 frames.items[0].line, frames.items[0].function);
    text_add(&text, "\n  fix: %s", lack.fix);
    struct frame place = frames.items[shown];
    APPEND(*remarks,
           (struct remark){REMARK_ERROR, place.file, text.data, place.line, place.column});
}

void find_refusals(const struct device_program *program, remark_list *remarks)
{
    value_list functions = all_functions(program->module);
    EACH (function, functions) {
        value_list instructions = all_instructions(*function);
        string_list problems = {0};
        EACH (instruction, instructions) {
            struct lack lack = what_gpus_lack(program, *instruction);
            if (!lack.problem)
                lack = what_is_left_over(*instruction);
            if (!lack.problem || contains(&problems, lack.problem))
                continue;
            APPEND(problems, lack.problem);
            refuse_instruction(*instruction, lack, remarks);
        }
    }
}
