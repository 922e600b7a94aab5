/* Rewrites a kernel as its plan says. All that only adds instructions comes first, while the plan's
 * blocks still mean what they did, and then the branches round solos and before endings. */
#include "compiler/schedule/builder.h"

#include <string.h>

static void erase_lifetime_of(LLVMValueRef local)
{
    const value_list users = users_of(local);
    EACH (user, users)
        if (starts_with(callee_of(*user), "llvm.lifetime."))
            LLVMInstructionEraseFromParent(*user);
}

static void require_room(struct emitter *emitter, const struct storage *storage,
                         LLVMValueRef parameters)
{
    LLVMValueRef local = storage->local->pointer;
    LLVMValueRef bytes =
        LLVMBuildIntCast2(emitter->builder, operand(local, 0), emitter->wide, false, "");
    bytes = LLVMBuildMul(emitter->builder, bytes,
                         LLVMConstInt(emitter->wide, storage->local->element_size, false), "");
    unsigned length = 0;
    const char *file = LLVMGetDebugLocFilename(local, &length);
    CALL_TEAM(
        emitter, "require_room", parameters, bytes,
        LLVMBuildGlobalStringPtr(emitter->builder, file ? copy_text(file, length) : "", "file"),
        LLVMConstInt(emitter->word, LLVMGetDebugLocLine(local), false));
}

static LLVMValueRef near_memory(struct emitter *emitter)
{
    if (emitter->machine != RBI_MACHINE_GPU)
        return CALL_TEAM(emitter, "near", emitter->self);
    if (!emitter->near)
        emitter->near = new_shared(emitter, RBI_NEAR_BYTES);
    return emitter->near;
}

static void keep_tally(struct emitter *emitter, const struct tally *tally)
{
    LLVMValueRef original = operand(tally->call, 1), bytes = operand(tally->call, 2);
    emitter->layout->flags |= RBI_VARIANT_WAITS;
    emit_before(emitter, tally->call);
    LLVMValueRef parameters = parameter_address(emitter, tally->parameters);
    LLVMValueRef memory = CALL_TEAM(emitter, "tally", near_memory(emitter), parameters);
    LLVMValueRef has_started =
        CALL_TEAM(emitter, "start_tally", emitter->self, memory, parameters, bytes);
    /* Only tests see the null. An access that might would be compiled for any kind of memory. */
    LLVMValueRef or_null =
        LLVMBuildSelect(emitter->builder, has_started, memory, LLVMConstNull(emitter->pointer), "");
    const value_list users = users_of(tally->call);
    EACH (user, users)
        replace_operand(*user, tally->call, LLVMIsAICmpInst(*user) ? or_null : memory);
    emit_before(emitter, tally->loop->leave);
    CALL_TEAM(emitter, "end_tally", emitter->self, has_started, memory, original, bytes,
              LLVMConstInt(emitter->word, tally->type, false));
}

/* The old instructions stay, unused, since solos may start at them. */
static void move_locals(struct emitter *emitter)
{
    LLVMValueRef none = LLVMConstNull(emitter->pointer);
    EACH (storage, emitter->layout->storage) {
        LLVMValueRef local = storage->local->pointer;
        emit_before(emitter, local);
        LLVMValueRef parameters = parameter_address(emitter, storage->parameters);
        if (!LLVMIsConstant(operand(local, 0)))
            require_room(emitter, storage, parameters);
        erase_lifetime_of(local);
        LLVMReplaceAllUsesWith(local, CALL_TEAM(emitter, "storage", emitter->self,
                                                team_size(emitter, team_of(storage->local->home)),
                                                launch_parameters(emitter),
                                                storage->may_be_near ? near_memory(emitter) : none,
                                                parameters));
    }
    EACH (each, emitter->plan->memory->locals) {
        LLVMValueRef local = (*each)->pointer;
        int64_t count;
        const bool is_alloca = LLVMIsAAllocaInst(local);
        if (!LLVMGetFirstUse(local) || !constant_of(operand(local, 0), &count) ||
            (is_alloca &&
             LLVMGetInstructionParent(local) == LLVMGetEntryBasicBlock(emitter->function)))
            continue;
        LLVMTypeRef type = LLVMArrayType2(is_alloca ? LLVMGetAllocatedType(local) : emitter->byte,
                                          (uint64_t)count);
        LLVMReplaceAllUsesWith(local,
                               new_local(emitter, type, is_alloca ? LLVMGetAlignment(local) : 16));
    }
}

static LLVMValueRef updated(LLVMBuilderRef builder, LLVMValueRef atomic, LLVMValueRef old)
{
    static const LLVMOpcode arithmetic[] = {
        [LLVMAtomicRMWBinOpAdd] = LLVMAdd,  [LLVMAtomicRMWBinOpSub] = LLVMSub,
        [LLVMAtomicRMWBinOpAnd] = LLVMAnd,  [LLVMAtomicRMWBinOpOr] = LLVMOr,
        [LLVMAtomicRMWBinOpXor] = LLVMXor,  [LLVMAtomicRMWBinOpFAdd] = LLVMFAdd,
        [LLVMAtomicRMWBinOpFSub] = LLVMFSub};
    static const LLVMIntPredicate keeps_old[] = {[LLVMAtomicRMWBinOpMax] = LLVMIntSGT,
                                                 [LLVMAtomicRMWBinOpMin] = LLVMIntSLT,
                                                 [LLVMAtomicRMWBinOpUMax] = LLVMIntUGT,
                                                 [LLVMAtomicRMWBinOpUMin] = LLVMIntULT};
    const LLVMAtomicRMWBinOp operation = LLVMGetAtomicRMWBinOp(atomic);
    LLVMValueRef value = operand(atomic, 1);
    if (operation < COUNT_OF(arithmetic) && arithmetic[operation])
        return LLVMBuildBinOp(builder, arithmetic[operation], old, value, "");
    if (operation < COUNT_OF(keeps_old) && keeps_old[operation])
        return LLVMBuildSelect(
            builder, LLVMBuildICmp(builder, keeps_old[operation], old, value, ""), old, value, "");
    return operation == LLVMAtomicRMWBinOpXchg ? value : NULL;
}

static void make_plain(struct emitter *emitter, LLVMValueRef atomic)
{
    LLVMBuilderRef builder = emitter->builder;
    if (opcode_of(atomic) == LLVMLoad || opcode_of(atomic) == LLVMStore) {
        LLVMSetOrdering(atomic, LLVMAtomicOrderingNotAtomic);
        return;
    }
    emit_before(emitter, atomic);
    LLVMValueRef old =
        LLVMBuildLoad2(builder, LLVMTypeOf(operand(atomic, 1)), operand(atomic, 0), "");
    LLVMValueRef result = old, next;
    if (opcode_of(atomic) == LLVMAtomicCmpXchg) {
        LLVMValueRef matches = LLVMBuildICmp(builder, LLVMIntEQ, old, operand(atomic, 1), "");
        next = LLVMBuildSelect(builder, matches, operand(atomic, 2), old, "");
        result = LLVMBuildInsertValue(builder, LLVMGetPoison(LLVMTypeOf(atomic)), old, 0, "");
        result = LLVMBuildInsertValue(builder, result, matches, 1, "");
    } else if (!(next = updated(builder, atomic, old))) {
        return;
    }
    LLVMBuildStore(builder, next, operand(atomic, 0));
    LLVMReplaceAllUsesWith(atomic, result);
    LLVMInstructionEraseFromParent(atomic);
}

/* A GPU has no atomics on a thread's own memory, and needs none. */
static void lower_private_atomics(struct emitter *emitter)
{
    EACH (each, emitter->plan->memory->accesses) {
        const struct access *access = *each;
        bool is_own = access->local && !access->local->is_shared;
        EACH (tally, emitter->layout->tallies)
            is_own |= access->base == tally->call && emitter->machine == RBI_MACHINE_HOST;
        if (access->is_atomic && is_own)
            make_plain(emitter, access->instruction);
    }
}

/* LLVM would merge `from ? *from : argument` into one load through a pointer. For that, each of a
 * GPU's threads would first copy all the parameters to its stack. */
static void keep_loads_apart(struct emitter *emitter, LLVMValueRef argument)
{
    const value_list loads = users_of(argument);
    EACH (load, loads) {
        LLVMUseRef use = opcode_of(*load) == LLVMLoad ? LLVMGetFirstUse(*load) : NULL;
        if (!use || LLVMGetNextUse(use) || !LLVMIsAPHINode(LLVMGetUser(use)))
            continue;
        LLVMValueRef phi = LLVMGetUser(use);
        emit_before(emitter, LLVMGetNextInstruction(*load));
        replace_operand(phi, *load, LLVMBuildFreeze(emitter->builder, *load, ""));
    }
}

static void read_parameters(struct emitter *emitter)
{
    value_list calls = calls_in(emitter->function, "rootball_argument");
    EACH (call, calls) {
        keep_loads_apart(emitter, *call);
        emit_before(emitter, *call);
        EACH (argument, emitter->layout->arguments)
            if (argument->index == LLVMConstIntGetZExtValue(operand(*call, 0)))
                LLVMReplaceAllUsesWith(*call, parameter_address(emitter, argument->offset));
    }
    calls = calls_in(emitter->function, "rootball_gang_count");
    EACH (call, calls) {
        emit_before(emitter, *call);
        LLVMReplaceAllUsesWith(
            *call,
            load_parameter(emitter, emitter->wide, offsetof(struct rbi_launch_parameters, gangs)));
    }
}

/* Replaces the branch that ends `block`. */
static void branch_on(struct emitter *emitter, LLVMBasicBlockRef block, LLVMValueRef condition,
                      LLVMBasicBlockRef otherwise)
{
    LLVMValueRef branch = LLVMGetBasicBlockTerminator(block);
    emit_before(emitter, branch);
    LLVMBuildCondBr(emitter->builder, condition, LLVMGetSuccessor(branch, 0), otherwise);
    LLVMInstructionEraseFromParent(branch);
}

/* The blocks from `block` up to `join`. */
static void collect_blocks(LLVMBasicBlockRef block, LLVMBasicBlockRef join, struct table *inside,
                           value_list *blocks)
{
    if (block == join || table_get(inside, block))
        return;
    table_put(inside, block, block);
    APPEND(*blocks, LLVMBasicBlockAsValue(block));
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(block);
    for (unsigned i = 0; i < LLVMGetNumSuccessors(terminator); i++)
        collect_blocks(LLVMGetSuccessor(terminator, i), join, inside, blocks);
}

static value_list users_outside(LLVMValueRef value, const struct table *inside)
{
    value_list outside = {0};
    const value_list users = users_of(value);
    EACH (user, users)
        if (!table_get(inside, LLVMGetInstructionParent(*user)))
            APPEND(outside, *user);
    return outside;
}

/* The leader runs the solo, and then tells the team what it has computed. */
static void guard_solo(struct emitter *emitter, const struct solo *solo)
{
    LLVMValueRef after = LLVMGetNextInstruction(solo->last);
    LLVMBasicBlockRef before = split_before(solo->first), end = split_before(after);
    LLVMBasicBlockRef join = LLVMGetInstructionParent(after);
    struct table inside = {0};
    value_list blocks = {0};
    collect_blocks(LLVMGetInstructionParent(solo->first), join, &inside, &blocks);
    emit_before(emitter, LLVMGetBasicBlockTerminator(before));
    branch_on(emitter, before, leads_team(emitter, solo->team), join);

    part_list parts = {0};
    emit_before(emitter, after);
    EACH (block, blocks) {
        EACH_INSTRUCTION (each, LLVMValueAsBasicBlock(*block)) {
            const value_list outside = users_outside(each, &inside);
            if (!outside.count)
                continue;
            LLVMValueRef own = LLVMBuildPhi(emitter->builder, LLVMTypeOf(each), "");
            LLVMAddIncoming(own, (LLVMValueRef[]){each, LLVMConstNull(LLVMTypeOf(each))},
                            (LLVMBasicBlockRef[]){end, before}, 2);
            APPEND(parts,
                   (struct part){{each, .operation = FROM_LEADER}, .own = own, .users = outside});
        }
    }
    if (parts.count)
        combine_parts(emitter, &parts, solo->team, NULL, false);
    EACH (part, parts)
        EACH (user, part->users)
            replace_operand(*user, part->carried.phi, part->result);
}

/* All threads return but the one for which the instruction `goes_on` is true. */
static void part_at(struct emitter *emitter, LLVMValueRef goes_on)
{
    LLVMBasicBlockRef done =
        LLVMAppendBasicBlockInContext(LLVMGetModuleContext(emitter->module), emitter->function, "");
    LLVMPositionBuilderAtEnd(emitter->builder, done);
    LLVMBuildRetVoid(emitter->builder);
    branch_on(emitter, split_before(LLVMGetNextInstruction(goes_on)), goes_on, done);
}

static const struct split *split_finished_by(const struct plan *plan, const struct ending *ending)
{
    const struct split *split = team_of(ending->block->predecessors.items[0]->region_of);
    return split && split->flags & RBI_SPLIT_REDUCES && !combines_early(plan, split) ? split : NULL;
}

void erase_all_markers(LLVMValueRef function)
{
    value_list markers = calls_in(function, "rootball_loop_enter");
    EACH (enter, markers)
        erase_markers(*enter);
    markers.count = 0;
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (each, block)
            if (is_annotation(each) && starts_with(callee_of(each), "rootball_") &&
                !starts_with(callee_of(each), "rootball_check_"))
                APPEND(markers, each);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(function));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    EACH (marker, markers) {
        LLVMPositionBuilderBefore(builder, *marker);
        if (LLVMGetFirstUse(*marker) && is_call_to(*marker, "rootball_private")) {
            LLVMValueRef local = LLVMBuildArrayAlloca(builder, LLVMInt8TypeInContext(context),
                                                      operand(*marker, 0), "");
            LLVMSetAlignment(local, 16);
            LLVMReplaceAllUsesWith(*marker, local);
        }
        if (!LLVMGetFirstUse(*marker))
            LLVMInstructionEraseFromParent(*marker);
    }
    LLVMDisposeBuilder(builder);
}

/* No local is left that the stack would have to grow for. */
static void erase_stack_marks(LLVMValueRef function)
{
    value_list saves = {0};
    EACH_BLOCK (block, function)
        EACH_INSTRUCTION (each, block)
            if (starts_with(callee_of(each), "llvm.stack"))
                APPEND(saves, each);
    EACH (save, saves) {
        if (LLVMGetFirstUse(*save))
            LLVMReplaceAllUsesWith(*save, LLVMConstNull(LLVMTypeOf(*save)));
        LLVMInstructionEraseFromParent(*save);
    }
}

static void emit_plan(struct emitter *emitter)
{
    const struct plan *plan = emitter->plan;
    value_list partings = {0};
    struct table finishing = {0};
    EACH (tally, emitter->layout->tallies)
        keep_tally(emitter, tally);
    EACH (wait, plan->waits) {
        emit_before(emitter, wait->before);
        note_waiting(emitter, wait->team, false);
        CALL_TEAM(emitter, "wait", emitter->self, team_size(emitter, wait->team),
                  launch_parameters(emitter));
    }
    EACH (ending, plan->endings) {
        const struct split *split = split_finished_by(plan, ending);
        const struct split *left = team_of(ending->block->predecessors.items[0]->region_of);
        LLVMValueRef start =
            left ? outermost_loop(left)->leave : first_after_phis(ending->block->ir);
        part_list nothing = {0};
        emit_before(emitter, start);
        if (split)
            table_put(&finishing, split, ending);
        else
            APPEND(partings, ending->waits ? combine_parts(emitter, &nothing, NULL, NULL, true)
                                           : leads_team(emitter, NULL));
    }
    if (plan->among_groups)
        share_among_groups(emitter, plan->among_groups);
    EACH (split, plan->splits) {
        LLVMValueRef goes_on = share_out(emitter, *split, table_get(&finishing, *split) != NULL);
        if (goes_on)
            APPEND(partings, goes_on);
    }
    EACH (loop, plan->flow->loops)
        if (!(*loop)->split)
            test_by_count(emitter, *loop);
    move_locals(emitter);
    read_parameters(emitter);
    EACH (solo, plan->solos)
        guard_solo(emitter, solo);
    EACH (parting, partings)
        part_at(emitter, *parting);
    lower_private_atomics(emitter);
}

void emit_kernel(struct plan *plan, struct layout *layout, enum rbi_machine machine)
{
    LLVMValueRef function = plan->flow->function;
    LLVMModuleRef module = LLVMGetGlobalParent(function);
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTypeRef pointer = LLVMPointerTypeInContext(context, 0);
    struct emitter emitter = {plan,
                              layout,
                              machine,
                              module,
                              function,
                              machine == RBI_MACHINE_GPU ? LLVMConstNull(pointer)
                                                         : LLVMGetParam(function, 1),
                              LLVMCreateBuilderInContext(context),
                              LLVMInt1TypeInContext(context),
                              LLVMInt8TypeInContext(context),
                              LLVMInt32TypeInContext(context),
                              LLVMInt64TypeInContext(context),
                              pointer,
                              NULL,
                              NULL};
    emit_plan(&emitter);
    LLVMDisposeBuilder(emitter.builder);
    erase_all_markers(function);
    erase_stack_marks(function);
}
