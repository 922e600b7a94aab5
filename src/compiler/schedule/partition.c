/* Shares a split's loops among its subteams. Each loop keeps its body, and gets a new test and new
 * values for its inductions. On a GPU, neighbouring lanes take neighbouring iterations:
 *
 *     for (k = place; k < count; k += width) { i = first + k * step; ... }
 *
 * A core takes one stretch of them, which keeps the step that the vectoriser needs. */
#include "compiler/schedule/builder.h"
#include "compiler/schedule/trips.h"

static const struct parallel_loop *gangs_around(const struct split *split)
{
    while (split->parent)
        split = split->parent;
    return split->loops.items[0];
}

/* The number by which blocks, or gangs, tell their shares of the split apart. */
static LLVMValueRef block_number(struct emitter *emitter, const struct split *split)
{
    if (!split->parent)
        return CALL_TEAM(emitter, "block", emitter->self);
    if (!(split->flags & RBI_SPLIT_AMONG_GANGS))
        return LLVMConstNull(emitter->word);
    LLVMValueRef gang =
        LLVMBuildTrunc(emitter->builder, gangs_around(split)->counter, emitter->word, "");
    return CALL_TEAM(emitter, "gang",
                     parameter_address(emitter, parameters_of(emitter->layout, split)), gang);
}

static LLVMValueRef lane_number(struct emitter *emitter, const struct split *split)
{
    LLVMValueRef lane =
        CALL_TEAM(emitter, "lane", emitter->self, team_size(emitter, split->parent));
    if (!split->has_team)
        return lane;
    return LLVMBuildLShr(
        emitter->builder, lane,
        load_parameter(emitter, emitter->word, parameters_of(emitter->layout, split)), "");
}

static LLVMValueRef value_at(struct emitter *emitter, const struct induction *induction,
                             LLVMValueRef initial, LLVMValueRef iteration)
{
    LLVMValueRef distance = LLVMBuildMul(emitter->builder, iteration, induction->step, "");
    if (is_pointer(initial))
        return LLVMBuildGEP2(emitter->builder, emitter->byte, initial, &distance, 1, "");
    return LLVMBuildAdd(emitter->builder, initial,
                        LLVMBuildTrunc(emitter->builder, distance, LLVMTypeOf(initial), ""), "");
}

static bool is_carried(const struct parallel_loop *parallel, LLVMValueRef phi)
{
    EACH (carried, parallel->carried)
        if (carried->phi == phi)
            return true;
    return false;
}

static void rewrite_induction(struct emitter *emitter, const struct parallel_loop *parallel,
                              const struct induction *induction, LLVMValueRef first)
{
    const struct loop *loop = parallel->loop;
    LLVMValueRef phi = induction->phi, initial = initial_value(loop, phi);
    const value_list users = users_after(emitter->plan->flow, loop, phi);
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
    LLVMValueRef final = value_at(emitter, induction, initial, loop->trips->count);
    EACH (user, users)
        replace_operand(*user, phi, final);
    if (emitter->machine == RBI_MACHINE_HOST) {
        set_incoming(phi, loop->preheader->ir, value_at(emitter, induction, initial, first));
        return;
    }
    emit_before(emitter, first_after_phis(loop->header->ir));
    LLVMReplaceAllUsesWith(phi, value_at(emitter, induction, initial, parallel->counter));
}

static void rewrite_loop(struct emitter *emitter, const struct parallel_loop *parallel,
                         LLVMValueRef place)
{
    LLVMBuilderRef builder = emitter->builder;
    const struct loop *loop = parallel->loop;
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
    LLVMValueRef width = CALL_TEAM(
        emitter, "width", parameter_address(emitter, parameters_of(emitter->layout, parallel)));
    LLVMValueRef first = place, end = loop->trips->count;
    if (emitter->machine == RBI_MACHINE_HOST) {
        LLVMValueRef next = LLVMBuildAdd(builder, place, LLVMConstInt(emitter->wide, 1, false), "");
        first = CALL_TEAM(emitter, "stretch", place, width, loop->trips->count);
        end = CALL_TEAM(emitter, "stretch", next, width, loop->trips->count);
    } else {
        LLVMSetOperand(next_value(loop, parallel->counter), 1, width);
    }
    set_incoming(parallel->counter, loop->preheader->ir, first);
    LLVMValueRef test = LLVMGetBasicBlockTerminator(loop->header->ir);
    emit_before(emitter, test);
    LLVMSetCondition(
        test, LLVMBuildICmp(builder,
                            LLVMGetSuccessor(test, 0) == loop->exit->ir ? LLVMIntSGE : LLVMIntSLT,
                            parallel->counter, end, ""));
    const bool is_per_gang = loop->split->flags & RBI_SPLIT_NO_LANES;
    EACH (induction, loop->trips->inductions)
        if (induction->is_tested || (!is_per_gang && !is_carried(parallel, induction->phi)))
            rewrite_induction(emitter, parallel, induction, first);
}

static LLVMValueRef combine_carried(struct emitter *emitter, const struct split *split,
                                    bool finishes)
{
    const struct loop *loop = outermost_loop(split);
    part_list parts = {0};
    LIST(value_list) users = {0};
    EACH (carried, split->loops.items[0]->carried) {
        APPEND(parts, (struct part){*carried, carried->phi, carried->stamp,
                                    initial_value(loop, carried->phi), NULL});
        APPEND(users, users_after(emitter->plan->flow, loop, carried->phi));
    }
    emit_before(emitter, combines_early(emitter->plan, split) ? first_after_phis(loop->exit->ir)
                                                              : loop->leave);
    LLVMValueRef counts = split->has_team ? leads_team(emitter, split) : NULL;
    LLVMValueRef goes_on = combine_parts(emitter, &parts, split->parent, counts, finishes);
    for (size_t i = 0; i < parts.count; i++) {
        const struct part *part = &parts.items[i];
        EACH (user, users.items[i])
            replace_operand(*user, part->own, part->result);
        set_incoming(part->own, loop->preheader->ir, neutral_value(part));
    }
    return goes_on;
}

LLVMValueRef share_out(struct emitter *emitter, const struct split *split, bool finishes)
{
    const size_t count = split->loops.count;
    struct parallel_loop **loops = loops_by_lanes(split, emitter->machine);
    LLVMValueRef *places = allocate(count * sizeof *places);
    LLVMValueRef lane = new_local(emitter, emitter->word, 4),
                 block = new_local(emitter, emitter->word, 4);
    emit_before(emitter, outermost_loop(split)->enter);
    LLVMBuildStore(emitter->builder, lane_number(emitter, split), lane);
    LLVMBuildStore(emitter->builder, block_number(emitter, split), block);
    for (size_t i = 0; i < count; i++)
        places[i] = CALL_TEAM(emitter, "place",
                              parameter_address(emitter, parameters_of(emitter->layout, loops[i])),
                              lane, block, LLVMConstInt(emitter->bit, i + 1 == count, false));
    for (size_t i = 0; i < count; i++)
        rewrite_loop(emitter, loops[i], places[i]);
    return split->flags & RBI_SPLIT_REDUCES ? combine_carried(emitter, split, finishes) : NULL;
}
