/* LLVM's C API, in fewer words. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_IR_H
#define ROOTBALL_COMPILER_SCHEDULE_IR_H

#include "compiler/support.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>
#include <stdint.h>

typedef LIST(LLVMValueRef) value_list;

#define EACH_BLOCK(block, function)                                                                \
    for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block;                        \
         (block) = LLVMGetNextBasicBlock(block))
#define EACH_INSTRUCTION(instruction, block)                                                       \
    for (LLVMValueRef instruction = LLVMGetFirstInstruction(block); instruction;                   \
         (instruction) = LLVMGetNextInstruction(instruction))
#define EACH_PHI(phi, block)                                                                       \
    for (LLVMValueRef phi = LLVMGetFirstInstruction(block); LLVMIsAPHINode(phi);                   \
         (phi) = LLVMGetNextInstruction(phi))

/* From keys of any bytes to pointers. A zeroed table is empty. */
struct table {
    struct table_entry *entries;
};

void *table_find(const struct table *table, const void *key, size_t size);
void table_add(struct table *table, const void *key, size_t size, const void *value);

/* The same, keyed by a pointer. A second `put` replaces the first. */
void *table_get(const struct table *table, const void *key);
void table_put(struct table *table, const void *key, const void *value);

bool has_value(const value_list *list, LLVMValueRef value);
void add_value_once(value_list *list, LLVMValueRef value);

/* Of an instruction or a constant expression; otherwise 0. */
LLVMOpcode opcode_of(LLVMValueRef value);
LLVMValueRef operand(LLVMValueRef value, unsigned index);
unsigned operand_count(LLVMValueRef value);
bool is_cast(LLVMValueRef value);
bool is_integer(LLVMValueRef value);
bool is_pointer(LLVMValueRef value);

/* Of an integer; 64 for all else. */
unsigned bits_of(LLVMValueRef value);

/* Whether it is an integer constant of at most 64 bits. */
bool constant_of(LLVMValueRef value, int64_t *constant);

/* Each once, and safe to walk while uses change. */
value_list users_of(LLVMValueRef value);
void replace_operand(LLVMValueRef user, LLVMValueRef old, LLVMValueRef new);
LLVMValueRef incoming_from(LLVMValueRef phi, LLVMBasicBlockRef block);
void set_incoming(LLVMValueRef phi, LLVMBasicBlockRef block, LLVMValueRef value);

const char *symbol_name(LLVMValueRef value);

/* "" unless it is a direct call. */
const char *callee_of(LLVMValueRef value);
bool is_call_to(LLVMValueRef value, const char *name);
value_list calls_in(LLVMValueRef function, const char *name);

/* Whether it is a call of kernel/markers.h, or one that only informs the optimiser. */
bool is_annotation(LLVMValueRef value);

enum memory_effect {
    READS_ARGUMENTS = 1,
    WRITES_ARGUMENTS = 2,
    READS_HIDDEN = 4, /* memory that the module cannot reach, such as a stream's */
    WRITES_HIDDEN = 8,
    READS_OTHER = 16,
    WRITES_OTHER = 32,
    WRITES_ANY = WRITES_ARGUMENTS | WRITES_HIDDEN | WRITES_OTHER
};

/* A mask of memory_effect. */
unsigned effects_of_call(LLVMValueRef call);
bool argument_has(LLVMValueRef call, unsigned index, const char *attribute);

/* Whether running it again, or earlier, changes nothing: it stores nothing, and is no phi. */
bool is_pure(LLVMValueRef instruction);

void add_attribute(LLVMValueRef function, const char *name, uint64_t value);
void add_parameter_attribute(LLVMValueRef function, unsigned index, const char *name,
                             uint64_t value);
void remove_attribute(LLVMValueRef function, const char *name);

/* A failure is fatal. `target` may be null. */
void apply_passes(LLVMModuleRef module, const char *pipeline, LLVMTargetMachineRef target);

/* What a getelementptr adds to its pointer: a constant, and indices times their scales. */
struct offset {
    int64_t constant;
    LIST(struct scaled_index {
        LLVMValueRef index;
        int64_t scale;
    }) indices;
};

struct offset offset_of(LLVMValueRef gep, LLVMTargetDataRef layout);

/* Moves what precedes `instruction` into a new block, which takes the old one's predecessors and
 * branches to it. So phis in the old block's successors stay right. Returns the new block. */
LLVMBasicBlockRef split_before(LLVMValueRef instruction);

LLVMValueRef first_after_phis(LLVMBasicBlockRef block);

/* The text of a constant C string, or "". */
const char *string_of(LLVMValueRef pointer);

/* clang tells two variables `sum` apart as %sum and %sum7. This renames the second to %sum.7, while
 * the function is still as clang left it. */
void restore_names(LLVMValueRef function);

/* A value's name without what inlining and SROA have added to it: "sum" for %sum.i.0. It is "" for
 * one that the user did not name. */
const char *source_name(LLVMValueRef value);

#endif
