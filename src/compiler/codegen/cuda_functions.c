/* Calls from kernels to the __device__ functions of objects that nvcc built. Only a GPU has them.
 */
#include "compiler/codegen/codegen.h"

bool is_cuda_function(const struct device_program *program, LLVMValueRef function)
{
    EACH (object, program->cuda_objects)
        if (!object->has_variables && contains(&object->defined, symbol_name(function)))
            return LLVMIsDeclaration(function);
    return false;
}

bool calls_cuda_functions(const struct device_program *program)
{
    value_list functions = all_functions(program->module);
    EACH (function, functions)
        if (LLVMGetFirstUse(*function) && is_cuda_function(program, *function))
            return true;
    return false;
}

/* The host's symbol of that name would end the program without a word. */
void stop_at_cuda_functions(const struct device_program *program)
{
    value_list functions = all_functions(program->module);
    EACH (function, functions) {
        if (!is_cuda_function(program, *function))
            continue;
        LLVMBuilderRef builder = builder_in(LLVMAppendBasicBlock(*function, ""));
        emit_stop(builder, format("a kernel calls CUDA's function '%s', which only a GPU can run",
                                  display_name(symbol_name(*function))));
        LLVMBuildUnreachable(builder);
        make_local(*function);
    }
}
