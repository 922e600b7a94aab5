/* Tells a GPU what the plan knows of a kernel's loads, which lets its assembler order them freely.
 */
#include "compiler/schedule/builder.h"

#include <stdlib.h>
#include <string.h>

static unsigned metadata_kind(LLVMValueRef value, const char *name)
{
    return LLVMGetMDKindIDInContext(LLVMGetTypeContext(LLVMTypeOf(value)), name,
                                    (unsigned)strlen(name));
}

static bool lists(LLVMValueRef instruction, const char *kind, LLVMValueRef scope)
{
    LLVMValueRef list = LLVMGetMetadata(instruction, metadata_kind(instruction, kind));
    for (unsigned i = 0; list && i < operand_count(list); i++)
        if (operand(list, i) == scope)
            return true;
    return false;
}

/* The scopes of `restrict` pointers. One that begins in a loop holds only for an iteration. */
static value_list kernel_wide_scopes(const struct plan *plan)
{
    value_list scopes = {0};
    EACH (block, plan->flow->blocks)
        EACH_INSTRUCTION (each, (*block)->ir)
            if (!(*block)->region_of && is_call_to(each, "llvm.experimental.noalias.scope.decl"))
                APPEND(scopes, operand(operand(each, 0), 0));
    return scopes;
}

/* An access has these marks only if it is in the function that the scope belongs to. */
static bool is_restricted(const value_list *scopes, LLVMValueRef load, LLVMValueRef store)
{
    EACH (scope, *scopes)
        if (lists(load, "alias.scope", *scope) && lists(store, "noalias", *scope))
            return true;
    return false;
}

static bool is_never_written(const struct plan *plan, const value_list *scopes,
                             const struct access *load)
{
    EACH (store, plan->memory->accesses)
        if ((*store)->writes && may_alias(load, *store) &&
            !is_restricted(scopes, load->instruction, (*store)->instruction))
            return false;
    return true;
}

void describe_loads(struct emitter *emitter)
{
    const struct plan *plan = emitter->plan;
    LLVMContextRef context = LLVMGetModuleContext(emitter->module);
    const value_list scopes = kernel_wide_scopes(plan);
    /* A pointer that is loaded could lead to it. */
    EACH (local, plan->memory->locals)
        if ((*local)->escapes)
            return;
    EACH (each, plan->memory->accesses) {
        const struct access *load = *each;
        if (opcode_of(load->instruction) == LLVMLoad && !load->writes && !load->local &&
            !load->is_prologue && is_never_written(plan, &scopes, load) && !getenv("K_NONC"))
            LLVMSetMetadata(load->instruction, metadata_kind(load->instruction, "invariant.load"),
                            LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, NULL, 0)));
    }
}
