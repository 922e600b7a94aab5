/* The vtables of a module, as the Itanium C++ ABI lays them out. An object points into the middle
 * of one, at an address point: its methods follow, and before it are its type_info, the offset to
 * the whole object, and the offsets of virtual bases. */
#ifndef ROOTBALL_COMPILER_CODEGEN_VTABLES_H
#define ROOTBALL_COMPILER_CODEGEN_VTABLES_H

#include "compiler/codegen/module.h"

struct vtable {
    LLVMValueRef symbol;
    value_list entries;
};

struct vtable_place {
    const struct vtable *vtable;
    long index;
    /* clang's name for a class that this is an address point of, or for the type of a pointer to
     * member that could lead here. */
    LLVMValueRef type;
};

typedef LIST(struct vtable_place) vtable_places;

value_list entries_of(LLVMValueRef vtable);

vtable_places find_vtable_places(LLVMModuleRef module);

/* Those of the type, or with a null type each address point. */
vtable_places places_of(const vtable_places *all, LLVMValueRef type);

LLVMValueRef address_of_place(struct vtable_place place);

/* Null beyond the vtable's ends. */
LLVMValueRef entry_beside(struct vtable_place place, long distance);

enum cast_outcome { CAST_FAILS, CAST_SUCCEEDS, CAST_UNKNOWN };

/* What dynamic_cast to the class of `type_info` makes of an object with this address point. */
enum cast_outcome cast_from(const vtable_places *points, struct vtable_place place,
                            LLVMValueRef type_info, long *offset);

#endif
