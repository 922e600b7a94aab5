/* The loads and stores of a module, for the passes that add a call beside each. */
#ifndef ROOTBALL_COMPILER_CODEGEN_ACCESSES_H
#define ROOTBALL_COMPILER_CODEGEN_ACCESSES_H

#include "compiler/codegen/module.h"

struct memory_access {
    LLVMValueRef instruction, address, size;
    size_t alignment; /* 0 if it is unknown */
    bool writes, is_atomic;
};

typedef LIST(struct memory_access) memory_accesses;

/* Every instruction, in order. Functions lose what was known of the memory that they touch, since
 * the added calls touch more. */
value_list open_for_calls(LLVMModuleRef module);

/* One for a load, a store, an atomic or a memset; for a memcpy, the read and then the write. */
memory_accesses accesses_of(LLVMValueRef instruction);

/* The pointer that an address is an offset from. */
LLVMValueRef base_pointer(LLVMValueRef address);

/* For the device library, whose accesses are no concern of the user's. */
void exempt_from_checks(LLVMModuleRef module);
bool is_exempt(LLVMValueRef instruction);

#endif
