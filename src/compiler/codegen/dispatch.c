#include "compiler/codegen/codegen.h"
void resolve_indirect_calls(const struct device_program *program, const llvm_values *targets)
{
    (void)program;
    (void)targets;
}
