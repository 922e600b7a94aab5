/* What a compilation keeps of clang's module: the kernels, and all that the kernels of this or any
 * other file could reach. It goes into the host's assembly, as a record (record.h). */
#include "compiler/codegen/codegen.h"
#include "compiler/codegen/instances.h"
#include "compiler/codegen/record.h"

#include <llvm-c/BitWriter.h>
#include <llvm-c/Comdat.h>
#include <string.h>

/* ---- Trimming ---- */

static void drop_host_matters(LLVMModuleRef module)
{
    value_list variables = all_variables(module), functions = all_functions(module);
    LLVMSetSourceFileName(module, "", 0);
    LLVMSetModuleInlineAsm2(module, "", 0);
    for (LLVMValueRef alias = LLVMGetFirstGlobalAlias(module); alias;
         alias = LLVMGetNextGlobalAlias(alias))
        LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
    EACH (variable, variables) {
        LLVMSetComdat(*variable, NULL);
        LLVMSetSection(*variable, "");
        /* The classes of blocks and of type_info objects, which no kernel asks for. */
        if (starts_with(symbol_name(*variable), "_NSConcrete") ||
            starts_with(symbol_name(*variable), "_ZTVN10__cxxabiv1"))
            LLVMReplaceAllUsesWith(*variable, LLVMConstNull(any_pointer()));
        if (LLVMGetLinkage(*variable) == LLVMAppendingLinkage)
            LLVMDeleteGlobal(*variable);
        else if (LLVMGetLinkage(*variable) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(*variable, LLVMLinkOnceODRLinkage);
    }
    EACH (function, functions) {
        LLVMSetComdat(*function, NULL);
        LLVMSetSection(*function, "");
        /* The body of a C `inline` function, or of an `extern template`, is all that we may get. */
        if (LLVMGetLinkage(*function) == LLVMAvailableExternallyLinkage)
            LLVMSetLinkage(*function, LLVMLinkOnceODRLinkage);
        if (equal(symbol_name(*function), "main"))
            make_local(*function);
    }
}

static void drop_handlers(LLVMModuleRef module)
{
    if (!LLVMGetNamedFunction(module, "__gxx_personality_v0"))
        return;
    apply_passes(module, "function(lower-invoke,simplifycfg)", NULL);
    value_list functions = all_functions(module);
    EACH (function, functions)
        if (LLVMHasPersonalityFn(*function))
            LLVMSetPersonalityFn(*function, NULL);
}

static const char *thrown_by(LLVMValueRef function)
{
    const char *name = symbol_name(function);
    if (is_one_of(name, "__cxa_allocate_exception __cxa_rethrow __cxa_bad_cast __cxa_bad_typeid "
                        "__cxa_throw_bad_array_new_length"))
        return "an exception";
    if (!starts_with(name, "_ZSt") || !strstr(name, "__throw_") || !LLVMIsDeclaration(function))
        return NULL;
    const char *what = strstr(display_name(name), "__throw_") + strlen("__throw_");
    what = copy_text(what, strcspn(what, "("));
    return format("std::%.*s", (int)(strlen(what) - (ends_with(what, "_fmt") ? 4 : 0)), what);
}

static void stop_before(LLVMValueRef call, const char *problem)
{
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(call, &length);
    emit_stop(builder_before(call), format("%.*s:%u: a kernel %s", (int)length, file ? file : "",
                                           LLVMGetDebugLocLine(call), problem));
}

/* A function's static is usually made by the time that a kernel calls the function. */
static void replace_exit_handlers(LLVMModuleRef module)
{
    value_list calls = calls_to(LLVMGetNamedFunction(module, "__cxa_atexit"));
    EACH (call, calls)
        stop_before(*call, "is the first to reach this static, whose destructor the host must run\n"
                           "  fix: call the function once on the host, before the kernel");
}

/* The stop does not return, so the making of the exception falls away with the throw. */
static void replace_throws(LLVMModuleRef module)
{
    value_list functions = all_functions(module);
    EACH (function, functions) {
        const char *thrown = thrown_by(*function);
        value_list calls = calls_to(thrown ? *function : NULL);
        EACH (call, calls)
            stop_before(*call, format("throws %s, which nothing on a device can catch", thrown));
    }
}

/* Vtables are no reason: their methods are found through them. */
static bool is_used_as_value(LLVMValueRef value)
{
    for (LLVMUseRef use = LLVMGetFirstUse(value); use; use = LLVMGetNextUse(use)) {
        LLVMValueRef user = LLVMGetUser(use), callee = direct_callee(user);
        if (LLVMIsAGlobalValue(user) ? !is_vtable(user)
            : LLVMIsAConstant(user)
                ? is_used_as_value(user)
                : !callee || (callee != value && !starts_with(symbol_name(callee), "__cxa_")))
            return true;
    }
    return false;
}

static bool is_in_std(LLVMValueRef vtable)
{
    const char *name = symbol_name(vtable) + strlen("_ZTV");
    return starts_with(name + (*name == 'N'), "S") || starts_with(name, "N9__gnu_cxx");
}

static value_list find_kept(LLVMModuleRef module)
{
    value_list kept = {0}, functions = all_functions(module), variables = all_variables(module);
    EACH (function, functions) {
        const char *name = symbol_name(*function);
        if (!strstr(name, "_block_invoke") && !starts_with(name, "__gxx_personality") &&
            is_used_as_value(*function))
            APPEND(kept, *function);
    }
    EACH (variable, variables)
        if (is_vtable(*variable) && !LLVMIsDeclaration(*variable) && !is_in_std(*variable))
            APPEND(kept, *variable);
    /* Two units' copies of an inline function have kernels with keys of their own. */
    value_list markers = calls_to(LLVMGetNamedFunction(module, KERNEL_MARKER));
    EACH (marker, markers) {
        LLVMValueRef entry = function_around(*marker);
        make_local(entry);
        APPEND(kept, entry);
    }
    return kept;
}

static void keep(LLVMModuleRef module, const value_list *kept)
{
    LLVMValueRef value = LLVMConstArray2(any_pointer(), kept->items, kept->count);
    LLVMValueRef list = LLVMAddGlobal(module, LLVMTypeOf(value), KEPT_LIST);
    LLVMSetInitializer(list, value);
    LLVMSetLinkage(list, LLVMAppendingLinkage);
}

/* ---- The record ---- */

static struct text make_record(LLVMModuleRef module, unsigned flags)
{
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    struct record_header header = {.flags = flags, .size = LLVMGetBufferSize(bitcode)};
    memcpy(header.magic, RECORD_MAGIC, sizeof header.magic);
    struct text record = {0};
    text_append(&record, (const char *)&header, sizeof header);
    text_append(&record, LLVMGetBufferStart(bitcode), header.size);
    LLVMDisposeMemoryBuffer(bitcode);
    return record;
}

static void add_section(struct text *assembly, const struct text *record)
{
    enum { BYTES_IN_LINE = 256 };
    text_add(assembly, "\t.section\t" RECORD_SECTION ",\"\",%%progbits\n");
    for (size_t at = 0; at < record->length; at += BYTES_IN_LINE) {
        char line[4 * BYTES_IN_LINE], *end = line;
        for (size_t each = at; each < at + BYTES_IN_LINE && each < record->length; each++) {
            unsigned char byte = (unsigned char)record->data[each];
            *end++ = '\\';
            for (int shift = 6; shift >= 0; shift -= 3)
                *end++ = (char)('0' + (byte >> shift & 7));
        }
        text_append(assembly, "\t.ascii\t\"", strlen("\t.ascii\t\""));
        text_append(assembly, line, (size_t)(end - line));
        text_append(assembly, "\"\n", 2);
    }
}

struct text pack_unit(LLVMModuleRef module, struct text *assembly, unsigned record_flags)
{
    match_instances(assembly, module);
    drop_host_matters(module);
    drop_handlers(module);
    replace_throws(module);
    replace_exit_handlers(module);
    keep_numbers_and_pointers_apart(module);
    value_list kept = find_kept(module);
    keep(module, &kept);
    apply_passes(module, "globaldce", NULL);
    expand_host_instructions(module);
    tie_to_host(module, &kept, assembly);
    struct text record = make_record(module, record_flags);
    add_section(assembly, &record);
    return record;
}
