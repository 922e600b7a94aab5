/* Lists, names, strings, calls and metadata. */
#include "compiler/codegen/module.h"

#include <llvm-c/BitReader.h>
#include <llvm-c/DebugInfo.h>
#include <llvm-c/Linker.h>
#include <stdlib.h>
#include <string.h>

char *__cxa_demangle(const char *symbol, char *buffer, size_t *length, int *status);

value_list all_functions(LLVMModuleRef module)
{
    value_list list = {0};
    for (LLVMValueRef at = LLVMGetFirstFunction(module); at; at = LLVMGetNextFunction(at))
        APPEND(list, at);
    return list;
}

value_list all_variables(LLVMModuleRef module)
{
    value_list list = {0};
    for (LLVMValueRef at = LLVMGetFirstGlobal(module); at; at = LLVMGetNextGlobal(at))
        APPEND(list, at);
    return list;
}

value_list all_instructions(LLVMValueRef function)
{
    value_list list = {0};
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;
         block = LLVMGetNextBasicBlock(block))
        for (LLVMValueRef at = LLVMGetFirstInstruction(block); at; at = LLVMGetNextInstruction(at))
            APPEND(list, at);
    return list;
}

value_list all_users(LLVMValueRef value)
{
    value_list list = {0};
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use))
        APPEND(list, LLVMGetUser(use));
    return list;
}

value_list calls_to(LLVMValueRef function)
{
    value_list list = {0};
    for (LLVMUseRef use = function ? LLVMGetFirstUse(function) : NULL; use;
         use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use);
        if (LLVMIsACallInst(user) &&
            LLVMGetOperandUse(user, (unsigned)LLVMGetNumOperands(user) - 1) == use)
            APPEND(list, user);
    }
    return list;
}

value_list instructions_after(LLVMValueRef start, LLVMValueRef last, path_end *ends,
                              const void *context)
{
    value_list reached = {0}, starts = {0};
    struct table seen = {0};
    if (!last)
        table_put(&seen, LLVMGetInstructionParent(start), start);
    APPEND(starts, LLVMGetNextInstruction(start));
    for (size_t next = 0; next < starts.count; next++) {
        for (LLVMValueRef at = starts.items[next]; at && !ends(at, context);
             at = LLVMGetNextInstruction(at)) {
            APPEND(reached, at);
            if (at == last)
                break;
            for (unsigned i = 0; LLVMIsATerminatorInst(at) && i < LLVMGetNumSuccessors(at); i++) {
                LLVMBasicBlockRef block = LLVMGetSuccessor(at, i);
                if (!table_get(&seen, block))
                    APPEND(starts, LLVMGetFirstInstruction(block));
                table_put(&seen, block, block);
            }
        }
    }
    return reached;
}

void set_symbol_name(LLVMValueRef value, const char *name)
{
    LLVMSetValueName2(value, name, strlen(name));
}

const char *display_name(const char *symbol)
{
    symbol += *symbol == '\1';
    const char *plain = copy_text(symbol, strcspn(symbol, "."));
    char *demangled = starts_with(plain, "_Z") ? __cxa_demangle(plain, NULL, NULL, NULL) : NULL;
    if (!demangled)
        return *plain ? plain : symbol;
    plain = format("%s", demangled);
    free(demangled);
    return plain;
}

LLVMValueRef function_around(LLVMValueRef instruction)
{
    return LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
}

LLVMValueRef direct_callee(LLVMValueRef instruction)
{
    return LLVMIsACallInst(instruction) ? LLVMIsAFunction(LLVMGetCalledValue(instruction)) : NULL;
}

bool is_local_symbol(LLVMValueRef symbol)
{
    return LLVMGetLinkage(symbol) == LLVMInternalLinkage ||
           LLVMGetLinkage(symbol) == LLVMPrivateLinkage;
}

/* _ZTC is a vtable for use while a class with virtual bases is constructed. */
bool is_vtable(LLVMValueRef symbol)
{
    return starts_with(symbol_name(symbol), "_ZTV") || starts_with(symbol_name(symbol), "_ZTC");
}

void make_local(LLVMValueRef symbol)
{
    if (!LLVMIsDeclaration(symbol) && !is_local_symbol(symbol))
        LLVMSetLinkage(symbol, LLVMInternalLinkage);
}

const char *string_behind(LLVMValueRef pointer)
{
    LLVMValueRef value = LLVMIsAGlobalVariable(pointer) ? LLVMGetInitializer(pointer) : NULL;
    if (value && LLVMIsAConstantAggregateZero(value))
        return "";
    if (!value || !LLVMIsAConstantDataArray(value) || !LLVMIsConstantString(value))
        return NULL;
    size_t length;
    const char *text = LLVMGetAsString(value, &length);
    return copy_text(text, length);
}

LLVMValueRef add_bytes(LLVMModuleRef module, const char *bytes, size_t size)
{
    LLVMValueRef value = LLVMConstStringInContext2(LLVMGetGlobalContext(), bytes, size, false);
    LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(value), "text");
    LLVMSetInitializer(variable, value);
    LLVMSetGlobalConstant(variable, true);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
}

LLVMValueRef add_string(LLVMModuleRef module, const char *text)
{
    LLVMValueRef variable = add_bytes(module, text, strlen(text));
    LLVMSetUnnamedAddress(variable, LLVMGlobalUnnamedAddr);
    LLVMSetAlignment(variable, 1);
    return variable;
}

LLVMTypeRef any_pointer(void)
{
    return LLVMPointerTypeInContext(LLVMGetGlobalContext(), 0);
}

LLVMValueRef need_function(LLVMModuleRef module, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, unsigned count)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    return function
               ? function
               : LLVMAddFunction(module, name, LLVMFunctionType(result, parameters, count, false));
}

LLVMValueRef emit_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments)
{
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    return LLVMBuildCall2(builder, type, function, arguments, LLVMCountParamTypes(type), "");
}

static LLVMBuilderRef the_builder(LLVMMetadataRef location)
{
    static LLVMBuilderRef builder;
    if (!builder)
        builder = LLVMCreateBuilder();
    LLVMSetCurrentDebugLocation2(builder, location);
    return builder;
}

LLVMBuilderRef builder_before(LLVMValueRef instruction)
{
    LLVMBuilderRef builder = the_builder(LLVMInstructionGetDebugLoc(instruction));
    LLVMPositionBuilderBefore(builder, instruction);
    return builder;
}

LLVMBuilderRef builder_in(LLVMBasicBlockRef block)
{
    LLVMBuilderRef builder = the_builder(NULL);
    LLVMPositionBuilderAtEnd(builder, block);
    return builder;
}

void emit_stop(LLVMBuilderRef builder, const char *message)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInsertBlock(builder)));
    LLVMValueRef stop =
        need_function(module, STOP_FUNCTION, LLVMVoidType(), (LLVMTypeRef[]){any_pointer()}, 1);
    add_attribute(stop, "noreturn", 0);
    add_attribute(stop, "nounwind", 0);
    add_attribute(stop, "cold", 0);
    emit_call(builder, stop, (LLVMValueRef[]){add_string(module, message)});
}

void define_as_stop(LLVMModuleRef module, const char *name)
{
    LLVMValueRef function = LLVMGetNamedFunction(module, name);
    if (!function || !LLVMIsDeclaration(function))
        return;
    LLVMTypeRef print_type =
        LLVMFunctionType(LLVMInt32Type(), (LLVMTypeRef[]){LLVMInt32Type(), any_pointer()}, 2, true);
    LLVMValueRef print = LLVMGetNamedFunction(module, "dprintf");
    LLVMValueRef arguments[] = {LLVMConstInt(LLVMInt32Type(), 2, false),
                                add_string(module, "rootball: error: %s\n"),
                                LLVMGetParam(function, 0)};
    LLVMBuilderRef builder = builder_in(LLVMAppendBasicBlock(function, ""));
    emit_call(builder,
              need_function(module, "fflush", LLVMInt32Type(), (LLVMTypeRef[]){any_pointer()}, 1),
              (LLVMValueRef[]){LLVMConstNull(any_pointer())});
    LLVMBuildCall2(builder, print_type,
                   print ? print : LLVMAddFunction(module, "dprintf", print_type), arguments,
                   COUNT_OF(arguments), "");
    emit_call(builder, need_function(module, "abort", LLVMVoidType(), NULL, 0), NULL);
    LLVMBuildUnreachable(builder);
    make_local(function);
}

value_list node_operands(LLVMMetadataRef node)
{
    LLVMValueRef value = LLVMMetadataAsValue(LLVMGetGlobalContext(), node);
    size_t count = LLVMGetMDNodeNumOperands(value);
    value_list list = {allocate(count * sizeof(LLVMValueRef)), count, count};
    LLVMGetMDNodeOperands(value, list.items);
    return list;
}

value_list attached_nodes(LLVMValueRef symbol, const char *kind)
{
    value_list list = {0};
    size_t count;
    unsigned wanted = LLVMGetMDKindID(kind, (unsigned)strlen(kind));
    LLVMValueMetadataEntry *entries = LLVMGlobalCopyAllMetadata(symbol, &count);
    for (unsigned at = 0; at < count; at++)
        if (LLVMValueMetadataEntriesGetKind(entries, at) == wanted)
            APPEND(list, LLVMMetadataAsValue(LLVMGetGlobalContext(),
                                             LLVMValueMetadataEntriesGetMetadata(entries, at)));
    LLVMDisposeValueMetadataEntries(entries);
    return list;
}

LLVMModuleRef read_bitcode(const char *bytes, size_t size, const char *origin)
{
    LLVMMemoryBufferRef buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes, size, "kernels");
    LLVMModuleRef module;
    if (LLVMParseBitcode2(buffer, &module))
        die("cannot read the bitcode of %s", origin);
    LLVMDisposeMemoryBuffer(buffer);
    return module;
}

void join_modules(LLVMModuleRef into, LLVMModuleRef other)
{
    if (LLVMLinkModules2(into, other))
        die("cannot join the device code of this program's files");
}
