/* The object that tells the runtime of a link's kernels: a `struct rbi_image` (kernel/image.h),
 * with the constructor that registers it. Each struct is built from its members in their order. */
#include "compiler/codegen/codegen.h"
#include "rootball_acc.h"

#include <string.h>

enum { PRIORITY = 101 };

struct image_writer {
    const struct device_program *program;
    const struct built_machine *machines;
    LLVMModuleRef module;
    LLVMBasicBlockRef constructor;
    unsigned *symbol_flags;
    bool *is_used;
};

#define STRUCT_OF(...)                                                                             \
    LLVMConstStruct((LLVMValueRef[]){__VA_ARGS__}, COUNT_OF(((LLVMValueRef[]){__VA_ARGS__})), false)

static LLVMValueRef as_unsigned(size_t number)
{
    return LLVMConstInt(LLVMInt32Type(), number, false);
}

static LLVMValueRef as_size(size_t number)
{
    return LLVMConstInt(LLVMInt64Type(), number, false);
}

static LLVMValueRef null_pointer(void)
{
    return LLVMConstNull(any_pointer());
}

static LLVMValueRef add_data(LLVMModuleRef module, LLVMValueRef value, bool is_constant)
{
    LLVMValueRef variable = LLVMAddGlobal(module, LLVMTypeOf(value), "data");
    LLVMSetInitializer(variable, value);
    LLVMSetGlobalConstant(variable, is_constant);
    LLVMSetLinkage(variable, LLVMPrivateLinkage);
    return variable;
}

static LLVMValueRef add_array(LLVMModuleRef module, const value_list *items, bool is_constant)
{
    if (!items->count)
        return null_pointer();
    return add_data(module,
                    LLVMConstArray2(LLVMTypeOf(items->items[0]), items->items, items->count),
                    is_constant);
}

static LLVMValueRef add_local_function(LLVMModuleRef module, const char *name, unsigned pointers)
{
    LLVMValueRef function =
        need_function(module, name, LLVMVoidType(), (LLVMTypeRef[]){any_pointer()}, pointers);
    LLVMAppendBasicBlock(function, "");
    make_local(function);
    return function;
}

static LLVMValueRef add_blob(LLVMModuleRef module, const struct text *bytes)
{
    if (!bytes->length)
        return null_pointer();
    LLVMValueRef blob = add_bytes(module, bytes->data, bytes->length);
    LLVMSetAlignment(blob, 8);
    return blob;
}

static LLVMValueRef add_gpu_code(LLVMModuleRef module, const struct gpu_code *code)
{
    value_list cubins = {0};
    EACH (cubin, code->cubins)
        APPEND(cubins, add_blob(module, cubin));
    APPEND(cubins, null_pointer());
    return STRUCT_OF(add_blob(module, &code->ptx), add_array(module, &cubins, true));
}

static LLVMValueRef add_cuda_code(LLVMModuleRef module, const struct device_program *program,
                                  unsigned image_flags)
{
    value_list pieces = {0};
    EACH (object, program->cuda_objects)
        if ((image_flags & RBI_IMAGE_CALLS_CUDA) && !object->has_variables)
            APPEND(pieces,
                   STRUCT_OF(add_blob(module, &object->code), as_size(object->code.length)));
    APPEND(pieces, STRUCT_OF(null_pointer(), as_size(0)));
    return add_array(module, &pieces, true);
}

/* ---- Kernels ---- */

static LLVMValueRef variant_value(LLVMModuleRef module, enum rbi_machine machine, const char *name)
{
    if (!name)
        return null_pointer();
    if (machine == RBI_MACHINE_GPU)
        return add_string(module, name);
    LLVMValueRef function = need_function(module, name, LLVMVoidType(), NULL, 0);
    LLVMSetVisibility(function, LLVMHiddenVisibility);
    return function;
}

static LLVMValueRef kernel_code(const struct image_writer *writer, enum rbi_machine machine,
                                size_t index)
{
    const struct built_kernel *kernels = writer->machines[machine].kernels;
    struct scheduled_kernel code = kernels ? kernels[index].code : (struct scheduled_kernel){0};
    LLVMValueRef variants[RBI_VARIANTS];
    for (size_t at = 0; at < RBI_VARIANTS; at++)
        variants[at] = variant_value(writer->module, machine, code.variants[at]);
    LLVMValueRef schedule = add_blob(writer->module, &code.schedule);
    return STRUCT_OF(schedule, LLVMConstArray2(any_pointer(), variants, RBI_VARIANTS));
}

/* One list serves all machines. */
static value_list kernel_globals(const struct image_writer *writer, size_t index)
{
    value_list indices = {0};
    for (enum rbi_machine machine = 0; machine <= RBI_MACHINE_HOST; machine++) {
        if (!writer->machines[machine].kernels)
            continue;
        EACH (use, writer->machines[machine].kernels[index].uses) {
            writer->is_used[use->index] = true;
            writer->symbol_flags[use->index] |= use->is_written ? RBI_GLOBAL_WRITTEN : 0;
            bool is_listed = false;
            EACH (listed, indices)
                is_listed |= LLVMConstIntGetZExtValue(*listed) == use->index;
            if (!is_listed)
                APPEND(indices, as_unsigned(use->index));
        }
    }
    return indices;
}

static LLVMValueRef add_kernels(const struct image_writer *writer)
{
    value_list rows = {0};
    for (size_t at = 0; at < writer->program->kernels.count; at++) {
        const struct device_kernel *kernel = &writer->program->kernels.items[at];
        LLVMValueRef code[RBI_MACHINE_HOST + 1];
        for (enum rbi_machine machine = 0; machine < COUNT_OF(code); machine++)
            code[machine] = kernel_code(writer, machine, at);
        value_list globals = kernel_globals(writer, at);
        APPEND(rows, STRUCT_OF(add_string(writer->module, kernel->key),
                               kernel->instance ? add_string(writer->module, kernel->instance)
                                                : null_pointer(),
                               LLVMConstArray2(LLVMTypeOf(code[0]), code, COUNT_OF(code)),
                               as_size(globals.count), add_array(writer->module, &globals, true)));
    }
    return add_array(writer->module, &rows, true);
}

/* ---- Globals ---- */

static bool has_pointer(LLVMTypeRef type)
{
    switch (LLVMGetTypeKind(type)) {
    case LLVMArrayTypeKind:
        return has_pointer(LLVMGetElementType(type));
    case LLVMStructTypeKind:
        for (unsigned at = 0; at < LLVMCountStructElementTypes(type); at++)
            if (has_pointer(LLVMStructGetTypeAtIndex(type, at)))
                return true;
        return false;
    default:
        return LLVMGetTypeKind(type) == LLVMPointerTypeKind;
    }
}

static LLVMValueRef host_address(LLVMModuleRef module, const struct host_symbol *symbol)
{
    if (!symbol->host_name)
        return null_pointer();
    LLVMValueRef address = LLVMGetTypeKind(symbol->type) == LLVMFunctionTypeKind
                               ? LLVMAddFunction(module, symbol->host_name, symbol->type)
                               : LLVMAddGlobal(module, LLVMInt8Type(), symbol->host_name);
    if (symbol->may_be_missing)
        LLVMSetLinkage(address, LLVMExternalWeakLinkage);
    return address;
}

static LLVMValueRef global_row(const struct image_writer *writer, size_t index)
{
    const struct host_symbol *symbol = &writer->program->symbols.items[index];
    if (!writer->is_used[index])
        return STRUCT_OF(null_pointer(), as_size(0), add_string(writer->module, ""),
                         as_unsigned(RBI_GLOBAL_HOST_ADDRESS));
    unsigned flags = writer->symbol_flags[index];
    if (!symbol->is_variable)
        flags |= RBI_GLOBAL_HOST_ADDRESS;
    else if (has_pointer(symbol->type))
        flags |= RBI_GLOBAL_HOLDS_POINTERS;
    return STRUCT_OF(host_address(writer->module, symbol), as_size(symbol->size),
                     add_string(writer->module, display_name(symbol->name)), as_unsigned(flags));
}

static LLVMValueRef add_refusal(const struct image_writer *writer, size_t index,
                                const char *message)
{
    LLVMValueRef function =
        add_local_function(writer->module, format("rootball_missing_%zu", index), 0);
    LLVMBuilderRef builder = builder_in(LLVMGetEntryBasicBlock(function));
    emit_stop(builder, message);
    LLVMBuildUnreachable(builder);
    return function;
}

/* What only device code uses may not exist on the host. A variable then lives here. A function or
 * vtable gets an address that nothing else has, and stops the host if that comes back to it. */
static LLVMValueRef substitute_for(const struct image_writer *writer, size_t index)
{
    enum { WIDEST_ALIGNMENT = 64 };
    const struct host_symbol *symbol = &writer->program->symbols.items[index];
    LLVMValueRef value = symbol->initial;
    if (LLVMGetTypeKind(symbol->type) == LLVMFunctionTypeKind)
        return add_refusal(
            writer, index,
            format("the host calls '%s' through a pointer that a kernel has made, but "
                   "only device code has that function\n"
                   "  fix: take its address on the host, and pass that in",
                   display_name(symbol->name)));
    if (!value) {
        LLVMValueRef method =
            add_refusal(writer, index,
                        format("the host calls a virtual method of an object that a kernel has "
                               "made, but only device code has the %s\n"
                               "  fix: make the object on the host",
                               display_name(symbol->name)));
        value_list entries = {0};
        EACH (is_method, symbol->methods)
            APPEND(entries, *is_method ? method : null_pointer());
        APPEND(entries, null_pointer());
        value = LLVMConstArray2(any_pointer(), entries.items, entries.count);
    }
    LLVMValueRef substitute = add_data(writer->module, value, false);
    LLVMSetAlignment(substitute, WIDEST_ALIGNMENT);
    return substitute;
}

static void supply_if_missing(const struct image_writer *writer, LLVMValueRef rows, size_t index)
{
    LLVMValueRef substitute = substitute_for(writer, index);
    LLVMValueRef path[] = {as_unsigned(0), as_unsigned(index)};
    LLVMValueRef slot = LLVMConstInBoundsGEP2(LLVMGlobalGetValueType(rows), rows, path, 2);
    LLVMBuilderRef builder = builder_in(writer->constructor);
    LLVMValueRef found = LLVMBuildLoad2(builder, any_pointer(), slot, "");
    LLVMBuildStore(
        builder,
        LLVMBuildSelect(builder, LLVMBuildIsNull(builder, found, ""), substitute, found, ""), slot);
}

static LLVMValueRef add_globals(const struct image_writer *writer)
{
    value_list rows = {0};
    for (size_t at = 0; at < writer->program->symbols.count; at++)
        APPEND(rows, global_row(writer, at));
    LLVMValueRef array = add_array(writer->module, &rows, false);
    for (size_t at = 0; at < rows.count; at++)
        if (writer->is_used[at] && writer->program->symbols.items[at].may_be_missing)
            supply_if_missing(writer, array, at);
    return array;
}

/* ---- Functions ---- */

static LLVMValueRef add_use_globals(LLVMModuleRef module)
{
    LLVMValueRef table = LLVMAddGlobal(module, any_pointer(), CPU_TABLE);
    LLVMSetInitializer(table, null_pointer());
    LLVMSetThreadLocal(table, true);
    LLVMSetVisibility(table, LLVMHiddenVisibility);
    LLVMValueRef function = add_local_function(module, "rootball_use_globals", 1);
    LLVMBuilderRef builder = builder_in(LLVMGetEntryBasicBlock(function));
    LLVMBuildStore(builder, LLVMGetParam(function, 0), table);
    LLVMBuildRetVoid(builder);
    return function;
}

/* Ends `function` with a call of the runtime's `hook`, and has it run as the file is loaded or
 * unloaded. LLVM's own lists would go into the outdated .ctors. */
static void register_with(LLVMValueRef function, const char *hook, LLVMValueRef image,
                          const char *section)
{
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMBuilderRef builder = builder_in(LLVMGetEntryBasicBlock(function));
    emit_call(builder,
              need_function(module, hook, LLVMVoidType(), (LLVMTypeRef[]){any_pointer()}, 1),
              &image);
    LLVMBuildRetVoid(builder);
    LLVMValueRef entry = add_data(module, function, false);
    LLVMSetSection(entry, format("%s.%05d", section, PRIORITY));
    LLVMSetAlignment(entry, sizeof(void *));
}

void write_image(const struct device_program *program, const struct built_machine *machines,
                 const char *object_path)
{
    LLVMModuleRef module = LLVMModuleCreateWithName("rootball-image");
    LLVMValueRef constructor = add_local_function(module, "rootball_add_image", 0);
    size_t symbols = program->symbols.count;
    struct image_writer writer = {program,
                                  machines,
                                  module,
                                  LLVMGetEntryBasicBlock(constructor),
                                  allocate(symbols * sizeof(unsigned)),
                                  allocate(symbols)};
    const struct built_machine *gpu = &machines[RBI_MACHINE_GPU];
    LLVMValueRef kernels = add_kernels(&writer), globals = add_globals(&writer);
    LLVMValueRef value =
        STRUCT_OF(as_unsigned(ROOTBALL_ACC_ABI),
                  as_unsigned(gpu->image_flags | machines[RBI_MACHINE_SIM].image_flags |
                              machines[RBI_MACHINE_HOST].image_flags),
                  add_gpu_code(module, &gpu->gpu[0]), add_gpu_code(module, &gpu->gpu[1]),
                  add_cuda_code(module, program, gpu->image_flags), as_size(program->kernels.count),
                  kernels, as_size(symbols), globals, add_use_globals(module));
    LLVMValueRef image = add_data(module, value, true);
    register_with(constructor, "rootball_acc_add_image", image, ".init_array");
    register_with(add_local_function(module, "rootball_remove_image", 0),
                  "rootball_acc_remove_image", image, ".fini_array");
    define_as_stop(module, STOP_FUNCTION);

    LLVMTargetMachineRef target = open_target(program, RBI_MACHINE_HOST);
    retarget(module, target);
    write_object(module, target, object_path);
}
