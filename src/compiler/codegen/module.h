/* What a link needs of LLVM's C interface beyond schedule/ir.h. All modules share the global
 * context.
 */
#ifndef ROOTBALL_COMPILER_CODEGEN_MODULE_H
#define ROOTBALL_COMPILER_CODEGEN_MODULE_H

#include "compiler/schedule/ir.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* These are copies, so the module may change while they are walked. */
value_list all_functions(LLVMModuleRef module);
value_list all_variables(LLVMModuleRef module);
value_list all_instructions(LLVMValueRef function);
value_list all_users(LLVMValueRef value);
value_list calls_to(LLVMValueRef function); /* which may be null */

/* The instructions that may run after `start`. A path ends with `last`, and before any instruction
 * of which `ends` holds. If `last` is null, no path goes round a loop to the block of `start`. */
typedef bool path_end(LLVMValueRef instruction, const void *context);
value_list instructions_after(LLVMValueRef start, LLVMValueRef last, path_end *ends,
                              const void *context);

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

/* For a CPU: a function of that name that the module declares prints its argument and aborts. */
void define_as_stop(LLVMModuleRef module, const char *name);

/* The operands of a metadata node, as values. */
value_list node_operands(LLVMMetadataRef node);

/* The nodes of that kind that are attached to a function or variable. */
value_list attached_nodes(LLVMValueRef symbol, const char *kind);

/* `origin` is for the message if they fail, which is fatal. */
LLVMModuleRef read_bitcode(const char *bytes, size_t size, const char *origin);
void join_modules(LLVMModuleRef into, LLVMModuleRef other);

#endif
