/* Small things that LLVM's C interface leaves to its callers. All modules share the global context.
 */
#ifndef ROOTBALL_COMPILER_CODEGEN_MODULE_H
#define ROOTBALL_COMPILER_CODEGEN_MODULE_H

#include "compiler/support.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

typedef LIST(LLVMValueRef) llvm_values;

/* These are copies, so the module may change while they are walked. */
llvm_values all_functions(LLVMModuleRef module);
llvm_values all_variables(LLVMModuleRef module);
llvm_values all_instructions(LLVMValueRef function);
llvm_values all_users(LLVMValueRef value);
llvm_values calls_to(LLVMValueRef function); /* which may be null */

const char *symbol_name(LLVMValueRef value);
void set_symbol_name(LLVMValueRef value, const char *name);

/* As the user wrote it. */
const char *display_name(const char *symbol);

LLVMValueRef function_around(LLVMValueRef instruction);

/* The function that an instruction calls by name, or null. */
LLVMValueRef direct_callee(LLVMValueRef instruction);

bool is_local_symbol(LLVMValueRef symbol);
bool is_vtable(LLVMValueRef symbol);

/* Gives a definition internal linkage. */
void make_local(LLVMValueRef symbol);

/* The text of a constant string, or null. */
const char *string_behind(LLVMValueRef pointer);

/* A pointer to a private copy of the bytes, with a NUL after them. */
LLVMValueRef add_bytes(LLVMModuleRef module, const char *bytes, size_t size);
LLVMValueRef add_string(LLVMModuleRef module, const char *text);

LLVMTypeRef any_pointer(void);
void add_named_attribute(LLVMValueRef function, const char *name, uint64_t value);
void remove_named_attribute(LLVMValueRef function, const char *name);

/* The module's function of that name, which is declared if need be. */
LLVMValueRef need_function(LLVMModuleRef module, const char *name, LLVMTypeRef result,
                           LLVMTypeRef *parameters, unsigned count);
LLVMValueRef emit_call(LLVMBuilderRef builder, LLVMValueRef function, LLVMValueRef *arguments);

/* These reuse one builder. The first takes the instruction's debug location too. */
LLVMBuilderRef builder_before(LLVMValueRef instruction);
LLVMBuilderRef builder_in(LLVMBasicBlockRef block);

/* Prints a message and ends the kernel. */
#define STOP_FUNCTION "rootball_device_stop"

void emit_stop(LLVMBuilderRef builder, const char *message);

/* The operands of a metadata node, as values. */
llvm_values node_operands(LLVMMetadataRef node);

/* The nodes of that kind that are attached to a function or variable. */
llvm_values attached_nodes(LLVMValueRef symbol, const char *kind);

/* `origin` is for the message if they fail, which is fatal. `target` may be null. */
LLVMModuleRef read_bitcode(const char *bytes, size_t size, const char *origin);
void join_modules(LLVMModuleRef into, LLVMModuleRef other);
void apply_passes(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef target);

#endif
