/* Small pieces of emitted code. */
#include "compiler/schedule/builder.h"

#include <llvm-c/DebugInfo.h>

enum { SHARED_ADDRESS_SPACE = 3 };

/* A call that can be inlined must have a line, if its function has debug information. */
void emit_before(struct emitter *emitter, LLVMValueRef instruction)
{
    LLVMPositionBuilderBeforeInstrAndDbgRecords(emitter->builder, instruction);
    LLVMMetadataRef place = LLVMInstructionGetDebugLoc(instruction);
    LLVMMetadataRef scope = LLVMGetSubprogram(emitter->function);
    if (!place && scope)
        place = LLVMDIBuilderCreateDebugLocation(LLVMGetModuleContext(emitter->module), 0, 0, scope,
                                                 NULL);
    LLVMSetCurrentDebugLocation2(emitter->builder, place);
}

LLVMValueRef call_team(struct emitter *emitter, const char *name, LLVMValueRef *arguments)
{
    LLVMValueRef callee = LLVMGetNamedFunction(emitter->module, format("rootball_team_%s", name));
    if (!callee)
        die("the device library lacks rootball_team_%s\n  fix: install Rootball again", name);
    return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(callee), callee, arguments,
                          LLVMCountParams(callee), "");
}

LLVMValueRef parameter_address(struct emitter *emitter, size_t offset)
{
    LLVMValueRef index = LLVMConstInt(emitter->wide, offset, false);
    return LLVMBuildInBoundsGEP2(emitter->builder, emitter->byte,
                                 LLVMGetParam(emitter->function, 0), &index, 1, "");
}

LLVMValueRef load_parameter(struct emitter *emitter, LLVMTypeRef type, size_t offset)
{
    return LLVMBuildLoad2(emitter->builder, type, parameter_address(emitter, offset), "");
}

LLVMValueRef launch_parameters(struct emitter *emitter)
{
    return parameter_address(emitter, 0);
}

LLVMValueRef team_size(struct emitter *emitter, const struct split *team)
{
    if (!team || !team->has_team)
        return LLVMConstInt(emitter->word, team != NULL, false);
    LLVMValueRef shift =
        load_parameter(emitter, emitter->word, parameters_of(emitter->layout, team));
    LLVMValueRef size =
        LLVMBuildShl(emitter->builder, LLVMConstInt(emitter->word, 1, false), shift, "");
    /* So LLVM knows that it is not WHOLE_GRID. */
    LLVMSetNUW(size, true);
    return size;
}

LLVMValueRef leads_team(struct emitter *emitter, const struct split *team)
{
    return CALL_TEAM(emitter, "leads", emitter->self, team_size(emitter, team));
}

void note_waiting(struct emitter *emitter, const struct split *team, bool is_finishing)
{
    if (!team || team->has_team)
        emitter->layout->flags |= RBI_VARIANT_WAITS;
    if (!team)
        emitter->layout->flags |=
            RBI_VARIANT_COUNTS_IN | (is_finishing ? 0u : RBI_VARIANT_COOPERATIVE);
}

LLVMValueRef new_local(struct emitter *emitter, LLVMTypeRef type, unsigned alignment)
{
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(emitter->module));
    LLVMPositionBuilderBeforeInstrAndDbgRecords(
        builder, LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(emitter->function)));
    LLVMValueRef local = LLVMBuildAlloca(builder, type, "");
    LLVMSetAlignment(local, alignment);
    LLVMDisposeBuilder(builder);
    return local;
}

LLVMValueRef new_shared(struct emitter *emitter, size_t size)
{
    LLVMTypeRef type = LLVMArrayType2(emitter->byte, size);
    LLVMValueRef shared =
        LLVMAddGlobalInAddressSpace(emitter->module, type, "rootball_shared", SHARED_ADDRESS_SPACE);
    LLVMSetInitializer(shared, LLVMGetUndef(type));
    LLVMSetLinkage(shared, LLVMInternalLinkage);
    LLVMSetAlignment(shared, 16);
    return LLVMConstAddrSpaceCast(shared, emitter->pointer);
}
