/* Links kernel/libc into a GPU's module. Most of it is found by name, as in any link. First,
 * though, what NVPTX has no code for becomes a call: most maths intrinsics, the remainder of
 * floating point, conversions of 128-bit integers, and printf's variable arguments. */
#include "compiler/codegen/library.h"

#include "compiler/schedule/ir.h"

#include <errno.h>
#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <llvm-c/Target.h>
#include <string.h>

/* See kernel/libc/gpu.h. */
#define GPU_PREFIX "gpu."

#define OUT_OF_RANGE_FORMAT "_ZSt24__throw_out_of_range_fmtPKcz"

/* The driver prints no more after the format. */
enum { MOST_PRINTED = 32 };

struct device_library {
    struct text bitcode;
    LLVMModuleRef names; /* its bodies are never read */
};

static const char *name_of(LLVMValueRef value)
{
    size_t length;
    return LLVMGetValueName2(value, &length);
}

static void set_name(LLVMValueRef value, const char *name)
{
    LLVMSetValueName2(value, name, strlen(name));
}

static LLVMModuleRef load(const struct text *bitcode, LLVMContextRef context)
{
    LLVMModuleRef module;
    LLVMMemoryBufferRef buffer =
        LLVMCreateMemoryBufferWithMemoryRange(bitcode->data, bitcode->length, "libc", false);
    if (LLVMGetBitcodeModuleInContext2(context, buffer, &module))
        die("the device library is damaged; install Rootball again");
    return module;
}

struct device_library *open_device_library(const char *path)
{
    struct device_library *library = allocate(sizeof *library);
    if (!read_file(path, &library->bitcode))
        die("cannot read %s: %s", path, strerror(errno));
    library->names = load(&library->bitcode, LLVMContextCreate());
    return library;
}

static bool is_exported(LLVMValueRef symbol)
{
    return symbol && !LLVMIsDeclaration(symbol) && LLVMGetLinkage(symbol) == LLVMExternalLinkage;
}

/* ---- What a GPU has ---- */

static bool is_printf(const char *name)
{
    return is_one_of(name, "printf __printf_chk");
}

static unsigned format_position(LLVMValueRef print)
{
    return LLVMCountParams(print) - 1;
}

/* The driver formats on the host, later, so a kernel cannot learn how much it printed. */
static bool can_print(LLVMValueRef print)
{
    for (LLVMUseRef use = LLVMGetFirstUse(print); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef call = LLVMGetUser(use);
        if (!LLVMIsACallInst(call) || LLVMGetCalledValue(call) != print || LLVMGetFirstUse(call) ||
            LLVMGetNumArgOperands(call) > format_position(print) + 1 + MOST_PRINTED)
            return false;
    }
    return true;
}

/* "exp", for llvm.exp.f64, if NVPTX leaves that operation to a library. */
static const char *library_operation(const char *intrinsic)
{
    if (!starts_with(intrinsic, "llvm."))
        return NULL;
    const char *start = intrinsic + strlen("llvm."), *stem = copy_text(start, strcspn(start, "."));
    return is_one_of(stem, "exp exp2 exp10 log log2 log10 pow powi sin cos tan asin acos atan sinh "
                           "cosh tanh ldexp frexp round lround llround lrint llrint")
               ? stem
               : NULL;
}

static bool is_real(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMFloatTypeKind ||
           LLVMGetTypeKind(type) == LLVMDoubleTypeKind;
}

bool device_library_has(const struct device_library *library, LLVMValueRef symbol)
{
    const char *name = name_of(symbol);
    if (!LLVMIsAFunction(symbol))
        return is_exported(LLVMGetNamedGlobal(library->names, name));
    if (library_operation(name))
        return is_real(LLVMTypeOf(LLVMGetParam(symbol, 0)));
    if (LLVMGetIntrinsicID(symbol))
        return !starts_with(name, "llvm.x86.") && !starts_with(name, "llvm.aarch64.");
    if (is_printf(name))
        return can_print(symbol);
    return equal(name, OUT_OF_RANGE_FORMAT) ||
           is_exported(LLVMGetNamedFunction(library->names, name));
}

bool device_library_allocates(LLVMValueRef symbol)
{
    const char *name = name_of(symbol);
    return is_one_of(name, "malloc calloc realloc aligned_alloc posix_memalign strdup strndup") ||
           starts_with(name, "_Znw") || starts_with(name, "_Zna");
}

static void describe_printer(LLVMValueRef function)
{
    add_attribute(function, "memory", READS_ARGUMENTS | READS_OTHER | READS_HIDDEN | WRITES_HIDDEN);
    add_attribute(function, "willreturn", 0);
    add_attribute(function, "nofree", 0);
    add_attribute(function, "nosync", 0);
    for (unsigned i = 0; i < LLVMCountParams(function); i++)
        if (is_pointer(LLVMGetParam(function, i)))
            add_parameter_attribute(function, i, "nocapture", 0);
}

void describe_device_printing(LLVMModuleRef module)
{
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each))
        if (LLVMIsDeclaration(each)
                ? is_printf(name_of(each)) || is_one_of(name_of(each), "puts putchar vprintf")
                : equal(name_of(each), "rootball_printf"))
            describe_printer(each);
}

/* ---- Operations that become calls ---- */

static LLVMModuleRef module_at(LLVMBuilderRef at)
{
    return LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(at)));
}

static LLVMValueRef call(LLVMBuilderRef at, LLVMTypeRef result, const char *name,
                         LLVMValueRef first, LLVMValueRef second)
{
    LLVMValueRef arguments[] = {first, second};
    LLVMTypeRef types[] = {LLVMTypeOf(first), second ? LLVMTypeOf(second) : NULL};
    LLVMTypeRef type = LLVMFunctionType(result, types, second ? 2 : 1, false);

    /* The name may be that of a static function or variable of the user's. */
    LLVMModuleRef module = module_at(at);
    LLVMValueRef known = LLVMGetNamedFunction(module, name);
    if (!known || !LLVMIsDeclaration(known)) {
        if (known || (known = LLVMGetNamedGlobal(module, name)))
            set_name(known, format("%s_own", name));
        known = LLVMAddFunction(module, name, type);
    }
    return LLVMBuildCall2(at, type, known, arguments, second ? 2 : 1, "");
}

static const char *for_type(const char *stem, LLVMTypeRef real)
{
    return format("%s%s", stem, LLVMGetTypeKind(real) == LLVMFloatTypeKind ? "f" : "");
}

static LLVMValueRef new_local(LLVMBuilderRef at, LLVMTypeRef type)
{
    LLVMValueRef function = LLVMGetBasicBlockParent(LLVMGetInsertBlock(at));
    LLVMBuilderRef entry = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilderBefore(entry, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(function)));
    LLVMValueRef local = LLVMBuildAlloca(entry, type, "");
    LLVMDisposeBuilder(entry);
    return local;
}

static LLVMValueRef call_frexp(LLVMBuilderRef at, LLVMTypeRef pair, LLVMValueRef x)
{
    LLVMTypeRef integer = LLVMStructGetTypeAtIndex(pair, 1);
    LLVMValueRef exponent = new_local(at, integer);
    LLVMValueRef fraction = call(at, LLVMTypeOf(x), for_type("frexp", LLVMTypeOf(x)), x, exponent);
    LLVMValueRef result = LLVMBuildInsertValue(at, LLVMGetPoison(pair), fraction, 0, "");
    return LLVMBuildInsertValue(at, result, LLVMBuildLoad2(at, integer, exponent, ""), 1, "");
}

static LLVMValueRef call_maths(LLVMBuilderRef at, LLVMValueRef intrinsic, const char *stem)
{
    LLVMValueRef x = LLVMGetOperand(intrinsic, 0);
    if (equal(stem, "frexp"))
        return call_frexp(at, LLVMTypeOf(intrinsic), x);
    return call(at, LLVMTypeOf(intrinsic),
                for_type(equal(stem, "powi") ? "rootball_powi" : stem, LLVMTypeOf(x)), x,
                LLVMGetNumArgOperands(intrinsic) > 1 ? LLVMGetOperand(intrinsic, 1) : NULL);
}

static LLVMValueRef call_printf(LLVMBuilderRef at, LLVMValueRef print)
{
    unsigned position = format_position(LLVMGetCalledValue(print));
    unsigned count = LLVMGetNumArgOperands(print) - position - 1;
    LLVMTypeRef *types = allocate((count + 1) * sizeof *types);
    for (unsigned i = 0; i < count; i++)
        types[i] = LLVMTypeOf(LLVMGetOperand(print, position + 1 + i));
    LLVMTypeRef record =
        LLVMStructTypeInContext(LLVMGetTypeContext(LLVMTypeOf(print)), types, count, false);
    LLVMValueRef packed = new_local(at, record);
    LLVMSetAlignment(packed, sizeof(double));
    for (unsigned i = 0; i < count; i++)
        LLVMBuildStore(at, LLVMGetOperand(print, position + 1 + i),
                       LLVMBuildStructGEP2(at, record, packed, i, ""));
    return call(at, LLVMTypeOf(print), "rootball_printf", LLVMGetOperand(print, position), packed);
}

static LLVMValueRef lower_call(LLVMBuilderRef at, LLVMValueRef instruction)
{
    LLVMValueRef callee = LLVMGetCalledValue(instruction);
    if (!LLVMIsAFunction(callee) || !LLVMIsDeclaration(callee))
        return NULL;
    const char *name = name_of(callee), *operation = library_operation(name);
    if (operation)
        return call_maths(at, instruction, operation);
    if (equal(name, OUT_OF_RANGE_FORMAT))
        return call(at, LLVMTypeOf(instruction), "_ZSt20__throw_out_of_rangePKc",
                    LLVMGetOperand(instruction, 0), NULL);
    return is_printf(name) ? call_printf(at, instruction) : NULL;
}

static bool is_wide(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMIntegerTypeKind && LLVMGetIntTypeWidth(type) > 64;
}

static LLVMValueRef lower_conversion(LLVMBuilderRef at, LLVMValueRef conversion)
{
    LLVMValueRef x = LLVMGetOperand(conversion, 0);
    LLVMTypeRef from = LLVMTypeOf(x), to = LLVMTypeOf(conversion);
    if (!is_wide(from) && !is_wide(to))
        return NULL;
    LLVMContextRef context = LLVMGetTypeContext(to);
    LLVMTypeRef wide = LLVMInt128TypeInContext(context);
    LLVMValueRef place = new_local(at, wide);
    if (is_wide(to)) {
        call(at, LLVMVoidTypeInContext(context), for_type("rootball_to_wide", from), x, place);
        return LLVMBuildTrunc(at, LLVMBuildLoad2(at, wide, place, ""), to, "");
    }
    bool is_signed = LLVMGetInstructionOpcode(conversion) == LLVMSIToFP;
    LLVMBuildStore(at, LLVMBuildIntCast2(at, x, wide, is_signed, ""), place);
    return call(at, to, for_type(is_signed ? "rootball_from_signed" : "rootball_from_unsigned", to),
                place, NULL);
}

/* What takes the place of `instruction`, or null. */
static LLVMValueRef lower(LLVMBuilderRef at, LLVMValueRef instruction)
{
    LLVMTypeRef type = LLVMTypeOf(instruction);
    switch (LLVMGetInstructionOpcode(instruction)) {
    case LLVMCall:
        return lower_call(at, instruction);
    case LLVMFRem: /* NVPTX's own is not exact. */
        return call(at, type, for_type("fmod", type), LLVMGetOperand(instruction, 0),
                    LLVMGetOperand(instruction, 1));
    case LLVMSIToFP:
    case LLVMUIToFP:
    case LLVMFPToSI:
    case LLVMFPToUI:
        return lower_conversion(at, instruction);
    default:
        return NULL;
    }
}

static void lower_function(LLVMBuilderRef at, LLVMValueRef function)
{
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef next, old = LLVMGetFirstInstruction(block); old; old = next) {
            next = LLVMGetNextInstruction(old);
            LLVMPositionBuilderBefore(at, old);
            LLVMSetCurrentDebugLocation2(at, LLVMInstructionGetDebugLoc(old));
            LLVMValueRef replacement = lower(at, old);
            if (replacement) {
                LLVMReplaceAllUsesWith(old, replacement);
                LLVMInstructionEraseFromParent(old);
            }
        }
}

/* ---- The link ---- */

typedef LIST(LLVMValueRef) symbol_list;

static symbol_list symbols_of(LLVMModuleRef module)
{
    symbol_list symbols = {0};
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each))
        APPEND(symbols, each);
    for (LLVMValueRef each = LLVMGetFirstGlobal(module); each; each = LLVMGetNextGlobal(each))
        APPEND(symbols, each);
    return symbols;
}

static void drop_attribute(LLVMValueRef function, const char *key)
{
    LLVMRemoveStringAttributeAtIndex(function, (LLVMAttributeIndex)LLVMAttributeFunctionIndex, key,
                                     (unsigned)strlen(key));
}

/* The linker takes a link-once definition only if something refers to it. */
static LLVMModuleRef retargeted_library(const struct device_library *library, LLVMModuleRef like)
{
    LLVMModuleRef source = load(&library->bitcode, LLVMGetModuleContext(like));
    LLVMSetTarget(source, LLVMGetTarget(like));
    LLVMSetDataLayout(source, LLVMGetDataLayoutStr(like));
    symbol_list symbols = symbols_of(source);
    EACH (symbol, symbols) {
        if (is_exported(*symbol))
            LLVMSetLinkage(*symbol, LLVMLinkOnceODRLinkage);
        if (LLVMIsAFunction(*symbol)) {
            drop_attribute(*symbol, "target-cpu");
            drop_attribute(*symbol, "target-features");
            drop_attribute(*symbol, "tune-cpu");
            drop_attribute(*symbol, "no-builtins");
        }
    }
    return source;
}

/* The library's malloc makes way for the driver's, which it calls. */
static void give_true_name(LLVMModuleRef module, LLVMValueRef function)
{
    const char *name = format("%s", name_of(function) + strlen(GPU_PREFIX));
    LLVMValueRef named = LLVMGetNamedFunction(module, name);
    if (!named || !LLVMIsDeclaration(named)) {
        if (named)
            set_name(named, format("rootball_%s", name));
        named = LLVMAddFunction(module, name, LLVMGlobalGetValueType(function));
    }
    LLVMReplaceAllUsesWith(function, named);
    LLVMDeleteFunction(function);
}

void link_device_library(const struct device_library *library, LLVMModuleRef module)
{
    LLVMBuilderRef at = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    for (LLVMValueRef each = LLVMGetFirstFunction(module); each; each = LLVMGetNextFunction(each))
        lower_function(at, each);
    LLVMDisposeBuilder(at);

    if (LLVMLinkModules2(module, retargeted_library(library, module)))
        die("cannot link the device library");

    symbol_list symbols = symbols_of(module);
    EACH (symbol, symbols)
        if (LLVMGetLinkage(*symbol) == LLVMLinkOnceODRLinkage)
            LLVMSetLinkage(*symbol, LLVMInternalLinkage);
    EACH (symbol, symbols)
        if (starts_with(name_of(*symbol), GPU_PREFIX))
            give_true_name(module, *symbol);
    describe_device_printing(module);
}
