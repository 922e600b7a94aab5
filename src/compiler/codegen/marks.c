/* Has kernels mark what they store, with a call after each instruction that may write the program's
 * data; see kernel/marks.h. It runs last, so that it sees the stores that really happen and keeps
 * the optimiser from nothing. A GPU gets its kernels both ways, and the marked ones are loaded only
 * when there is inferred data to mark. */
#include "kernel/marks.h"
#include "compiler/codegen/accesses.h"
#include "compiler/codegen/codegen.h"
#include "compiler/driver/process.h"

#include <llvm-c/Target.h>

enum { GLOBAL_SPACE = 1, WIDEST = 16, MOST_CALLS = 8 };

/* Bytes at constant offsets from a pointer, and the call that marks them. */
struct marked {
    LLVMValueRef pointer, call;
    int64_t start, end;
};

struct marker {
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    bool is_gpu;
    struct marked last; /* on a CPU */
};

/* A kernel's locals, and the variables in its code, are no copy of the host's data. */
static bool may_be_data(LLVMValueRef address)
{
    for (;; address = LLVMGetOperand(address, 0)) {
        if (LLVMGetTypeKind(LLVMTypeOf(address)) != LLVMPointerTypeKind)
            return true;
        if (LLVMGetPointerAddressSpace(LLVMTypeOf(address)) > GLOBAL_SPACE ||
            LLVMIsAAllocaInst(address) || LLVMIsAGlobalVariable(address))
            return false;
        if (!LLVMIsAGetElementPtrInst(address) && !LLVMIsAAddrSpaceCastInst(address) &&
            !LLVMIsAConstantExpr(address))
            return true;
    }
}

static LLVMValueRef number(size_t value)
{
    return LLVMConstInt(LLVMInt64Type(), value, false);
}

static LLVMBuilderRef builder_after(LLVMValueRef instruction)
{
    return builder_before(LLVMGetNextInstruction(instruction));
}

static LLVMValueRef call_marker(const struct marker *marker, LLVMBuilderRef builder,
                                const char *name, LLVMValueRef address, size_t offset,
                                LLVMValueRef size)
{
    LLVMTypeRef types[] = {LLVMInt64Type(), LLVMInt64Type()};
    LLVMValueRef start = LLVMBuildPtrToInt(builder, address, LLVMInt64Type(), "");
    LLVMValueRef function = need_function(marker->module, name, LLVMVoidType(), types, 2);
    if (!marker->is_gpu)
        add_attribute(function, "nonlazybind", 0);
    return emit_call(
        builder, function,
        (LLVMValueRef[]){offset ? LLVMBuildAdd(builder, start, number(offset), "") : start,
                         LLVMBuildZExtOrBitCast(builder, size, LLVMInt64Type(), "")});
}

static struct marked bytes_at(const struct marker *marker, LLVMValueRef address, size_t size)
{
    int64_t start = 0;
    for (; LLVMIsAGetElementPtrInst(address); address = operand(address, 0)) {
        const struct offset offset = offset_of(address, marker->layout);
        if (offset.indices.count)
            break;
        start += offset.constant;
    }
    return (struct marked){address, NULL, start, start + (int64_t)size};
}

/* On a CPU a mark is a real call. So stores that follow on from each other in a block, as those to
 * a struct's members do, share the last one's. */
static void mark_with_last(struct marker *marker, LLVMValueRef instruction, struct marked bytes)
{
    const struct marked *last = &marker->last;
    if (last->pointer == bytes.pointer && last->end == bytes.start &&
        LLVMGetInstructionParent(last->call) == LLVMGetInstructionParent(instruction)) {
        LLVMInstructionEraseFromParent(last->call);
        bytes.start = last->start;
    }
    bytes.call = call_marker(marker, builder_after(instruction), "rootball_mark", bytes.pointer,
                             (size_t)bytes.start, number((size_t)(bytes.end - bytes.start)));
    marker->last = bytes;
}

/* `alignment` is 0 if it is unknown. */
static void mark(struct marker *marker, LLVMValueRef instruction, LLVMValueRef address,
                 LLVMValueRef size, size_t alignment)
{
    if (!may_be_data(address))
        return;
    LLVMBuilderRef builder = builder_after(instruction);
    size_t bytes = LLVMIsAConstantInt(size) ? LLVMConstIntGetZExtValue(size) : 0;
    size_t step = alignment < WIDEST ? alignment : WIDEST;
    bool is_contended = LLVMIsAAtomicRMWInst(instruction) || LLVMIsAAtomicCmpXchgInst(instruction);
    while (step && bytes % step)
        step /= 2;
    if (!marker->is_gpu && bytes)
        mark_with_last(marker, instruction, bytes_at(marker, address, bytes));
    else if (!bytes || !step || bytes / step > MOST_CALLS ||
             (step < RBI_BYTES_A_MARK && step < bytes))
        call_marker(marker, builder, "rootball_mark", address, 0, size);
    else
        for (size_t offset = 0; offset < bytes; offset += step)
            call_marker(marker, builder,
                        is_contended ? "rootball_mark_contended" : "rootball_mark_aligned", address,
                        offset, number(step));
}

static LLVMValueRef size_of_value(const struct marker *marker, LLVMValueRef value)
{
    return number(LLVMStoreSizeOfType(marker->layout, LLVMTypeOf(value)));
}

/* ---- Calls ---- */

/* Marks each lane of a masked store or a scatter, with a size of 0 where it is off. */
static void mark_lanes(const struct marker *marker, LLVMValueRef call)
{
    LLVMValueRef where = LLVMGetOperand(call, 1), mask = LLVMGetOperand(call, 3);
    LLVMTypeRef vector = LLVMTypeOf(LLVMGetOperand(call, 0));
    size_t size = LLVMStoreSizeOfType(marker->layout, LLVMGetElementType(vector));
    bool scatters = LLVMGetTypeKind(LLVMTypeOf(where)) == LLVMVectorTypeKind;
    LLVMBuilderRef builder = builder_after(call);
    for (size_t lane = 0; lane < LLVMGetVectorSize(vector); lane++) {
        LLVMValueRef is_on = LLVMBuildExtractElement(builder, mask, number(lane), "");
        call_marker(marker, builder, "rootball_mark",
                    scatters ? LLVMBuildExtractElement(builder, where, number(lane), "") : where,
                    scatters ? 0 : lane * size,
                    LLVMBuildSelect(builder, is_on, number(size), number(0), ""));
    }
}

/* What a GPU's library has that writes through an argument. On sim the host's library does it. */
enum { SIZE_IN_THIRD = -1, STRING = -2 };
static const struct writer {
    const char *names;
    unsigned argument;
    int size;
} writers[] = {{"memcpy memmove mempcpy memset strncpy", 0, SIZE_IN_THIRD},
               {"strcpy stpcpy strcat strncat", 0, STRING},
               {"rand_r", 0, 4},
               {"posix_memalign", 0, 8},
               {"frexp frexpf modff sincosf lgamma_r lgammaf_r", 1, 4},
               {"modf sincos", 1, 8},
               {"remquo remquof sincosf", 2, 4},
               {"sincos strtok_r", 2, 8}};

static void mark_string(const struct marker *marker, LLVMValueRef call, LLVMValueRef string)
{
    LLVMValueRef measure =
        need_function(marker->module, "strlen", LLVMInt64Type(), (LLVMTypeRef[]){any_pointer()}, 1);
    LLVMBuilderRef builder = builder_after(call);
    LLVMValueRef size = LLVMBuildAdd(builder, emit_call(builder, measure, &string), number(1), "");
    call_marker(marker, builder, "rootball_mark", string, 0, size);
}

static void mark_call(struct marker *marker, LLVMValueRef call, const char *name)
{
    if (starts_with(name, "llvm.masked.store") || starts_with(name, "llvm.masked.scatter"))
        mark_lanes(marker, call);
    else if (starts_with(name, "llvm.nvvm.atomic."))
        mark(marker, call, LLVMGetOperand(call, 0), size_of_value(marker, call), WIDEST);
    for (const struct writer *writer = writers; writer < writers + COUNT_OF(writers); writer++) {
        if (!is_one_of(name, writer->names))
            continue;
        LLVMValueRef address = LLVMGetOperand(call, writer->argument);
        if (writer->size == STRING)
            mark_string(marker, call, address);
        else
            mark(marker, call, address,
                 writer->size == SIZE_IN_THIRD ? LLVMGetOperand(call, 2)
                                               : number((size_t)writer->size),
                 0);
    }
}

/* ---- The module ---- */

static void mark_instruction(struct marker *marker, LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMIsACallInst(instruction) ? direct_callee(instruction) : NULL;
    memory_accesses accesses = accesses_of(instruction);
    EACH (access, accesses)
        if (access->writes)
            mark(marker, instruction, access->address, access->size, access->alignment);
    if (LLVMIsACallInst(instruction))
        LLVMSetTailCallKind(instruction, LLVMTailCallKindNone);
    if (callee && LLVMIsDeclaration(callee))
        mark_call(marker, instruction, symbol_name(callee));
}

static void link_markers(LLVMModuleRef module, LLVMTargetMachineRef target)
{
    const char *path = library_path("rootball/marks-gpu.bc");
    struct text bitcode = must_read(path);
    LLVMModuleRef library = read_bitcode(bitcode.data, bitcode.length, path);
    retarget(library, target);
    apply_passes(library, "default<O2>", target);
    join_modules(module, library);
    make_local(LLVMGetNamedFunction(module, "rootball_mark"));
    make_local(LLVMGetNamedFunction(module, "rootball_mark_aligned"));
    make_local(LLVMGetNamedFunction(module, "rootball_mark_contended"));
    LLVMValueRef map = LLVMGetNamedGlobal(module, RBI_GPU_MARK_MAP);
    LLVMSetInitializer(map, LLVMConstNull(LLVMGlobalGetValueType(map)));
    LLVMSetExternallyInitialized(map, true);
    apply_passes(module,
                 "always-inline,globaldce,function(early-cse<memssa>,simplifycfg,loop-mssa(licm))",
                 target);
}

void mark_stores(LLVMModuleRef module, enum rbi_machine machine, LLVMTargetMachineRef target)
{
    struct marker marker = {module, LLVMGetModuleDataLayout(module),
                            .is_gpu = machine == RBI_MACHINE_GPU};
    value_list instructions = open_for_calls(module);
    EACH (instruction, instructions)
        mark_instruction(&marker, *instruction);
    if (marker.is_gpu)
        link_markers(module, target);
}
