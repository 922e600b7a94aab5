#include "compiler/codegen/codegen.h"
void expand_vector_intrinsics(LLVMModuleRef module)
{
    (void)module;
}
