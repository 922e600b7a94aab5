/* Stores that combine a place's old value with another. */
#ifndef ROOTBALL_COMPILER_CODEGEN_UPDATES_H
#define ROOTBALL_COMPILER_CODEGEN_UPDATES_H

#include "check/flags.h"
#include "compiler/schedule/ir.h"

struct update {
    unsigned kind;     /* an rbi_update */
    LLVMValueRef load; /* of the old value, or null */
    bool sets_flag;    /* as `flag |= 1` does: the result is the same whichever value is loaded */
};

struct update update_of_store(LLVMValueRef store);

/* RBI_UPDATE_SUM for an addition whose result nothing uses, and else RBI_UPDATE_NONE. */
unsigned update_of_atomic(LLVMValueRef atomic);

#endif
