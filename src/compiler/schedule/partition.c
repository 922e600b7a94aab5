/* Shares a split's loops among its subteams. Each loop keeps its body, and gets a new test and new
 * values for its inductions. On a GPU, neighbouring lanes take neighbouring iterations:
 *
 *     for (k = place; k < count; k += width) { i = first + k * step; ... }
 *
 * A core takes one stretch of them, which keeps the step that the vectoriser needs. */
#include "compiler/schedule/builder.h"
#include "compiler/schedule/trips.h"

/* The number by which blocks, or gangs, tell their shares of the split apart. */
static LLVMValueRef block_number(struct emitter *emitter, const struct split *split)
{
    if (!split->parent)
        return CALL_TEAM(emitter, "block", emitter->self);
    if (!(split->flags & RBI_SPLIT_AMONG_GANGS))
        return LLVMConstNull(emitter->word);
    LLVMValueRef gang = LLVMBuildTrunc(emitter->builder, emitter->gang, emitter->word, "");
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

/* `iteration` is a phi of the header, or a value of the preheader for the first iteration. */
static void rewrite_induction(struct emitter *emitter, const struct loop *loop,
                              const struct induction *induction, LLVMValueRef iteration)
{
    LLVMValueRef phi = induction->phi, initial = initial_value(loop, phi);
    const value_list users = users_after(emitter->plan->flow, loop, phi);
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
    LLVMValueRef final = value_at(emitter, induction, initial, loop->trips->count);
    EACH (user, users)
        replace_operand(*user, phi, final);
    if (emitter->machine == RBI_MACHINE_HOST) {
        set_incoming(phi, loop->preheader->ir, value_at(emitter, induction, initial, iteration));
        return;
    }
    emit_before(emitter, first_after_phis(loop->header->ir));
    iteration = LLVMBuildZExt(emitter->builder, iteration, emitter->wide, "");
    LLVMReplaceAllUsesWith(phi, value_at(emitter, induction, initial, iteration));
}

static void go_on_if(struct emitter *emitter, const struct loop *loop, LLVMValueRef condition)
{
    LLVMValueRef test = LLVMGetBasicBlockTerminator(loop->header->ir);
    emit_before(emitter, test);
    LLVMSetCondition(test, LLVMGetSuccessor(test, 0) == loop->exit->ir
                               ? LLVMBuildNot(emitter->builder, condition, "")
                               : condition);
}

/* Returns the first iteration. */
static LLVMValueRef take_stretch(struct emitter *emitter, const struct parallel_loop *parallel,
                                 LLVMValueRef place, LLVMValueRef width)
{
    const struct loop *loop = parallel->loop;
    LLVMValueRef next =
        LLVMBuildAdd(emitter->builder, place, LLVMConstInt(emitter->wide, 1, false), "");
    LLVMValueRef first = CALL_TEAM(emitter, "stretch", place, width, loop->trips->count);
    LLVMValueRef end = CALL_TEAM(emitter, "stretch", next, width, loop->trips->count);
    set_incoming(parallel->counter, loop->preheader->ir, first);
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->header->ir));
    go_on_if(emitter, loop,
             LLVMBuildICmp(emitter->builder, LLVMIntSLT, parallel->counter, end, ""));
    return first;
}

/* A GPU's arithmetic is on 32 bits. */
static LLVMTypeRef counter_type(const struct emitter *emitter, const struct loop *loop)
{
    EACH (induction, loop->trips->inductions)
        if (induction->is_tested && is_integer(induction->phi) &&
            LLVMGetIntTypeWidth(LLVMTypeOf(induction->phi)) <= 32)
            return emitter->word;
    return emitter->wide;
}

/* Ends the loop after `count` iterations. */
static void count_down(struct emitter *emitter, const struct loop *loop, LLVMValueRef count)
{
    LLVMTypeRef type = LLVMTypeOf(count);
    emit_before(emitter, LLVMGetFirstInstruction(loop->header->ir));
    LLVMValueRef left = LLVMBuildPhi(emitter->builder, type, "left");
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->latch->ir));
    LLVMValueRef values[] = {
        count, LLVMBuildSub(emitter->builder, left, LLVMConstInt(type, 1, false), "")};
    LLVMAddIncoming(left, values, (LLVMBasicBlockRef[]){loop->preheader->ir, loop->latch->ir}, 2);
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->header->ir));
    go_on_if(emitter, loop, LLVMBuildIsNotNull(emitter->builder, left, ""));
}

void test_by_count(struct emitter *emitter, const struct loop *loop)
{
    if (!loop->trips->count || loop->inner.count ||
        LLVMIsAICmpInst(LLVMGetCondition(LLVMGetBasicBlockTerminator(loop->header->ir))))
        return;
    /* Nothing has shown that the loop leaves its bounds alone. */
    EACH (access, emitter->plan->memory->accesses)
        if ((*access)->block == loop->header)
            return;
    EACH (induction, loop->trips->inductions)
        if (induction->is_tested && !LLVMIsConstant(induction->step))
            return;
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
    count_down(
        emitter, loop,
        LLVMBuildTrunc(emitter->builder, loop->trips->count, counter_type(emitter, loop), ""));
}

/* A loop that only reads, as a sum does, gains from several iterations' loads being under way at
 * once. That is worth the division that LLVM needs before it will unroll. */
static bool is_worth_unrolling(const struct emitter *emitter, const struct loop *loop)
{
    bool is_worth = !loop->inner.count && loop->split->loops.count == 1;
    EACH (access, emitter->plan->memory->accesses)
        is_worth &= !(*access)->writes || !is_in_body(loop, (*access)->block);
    return is_worth;
}

static LLVMValueRef turns_from(struct emitter *emitter, const struct split *split,
                               LLVMValueRef has_any, LLVMValueRef ahead, LLVMValueRef width)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMTypeRef type = LLVMTypeOf(width);
    LLVMValueRef one = LLVMConstInt(type, 1, false), rest = LLVMBuildSub(builder, ahead, one, "");
    /* Within a team, the width is a power of two. */
    LLVMValueRef more =
        split->parent && !(split->flags & RBI_SPLIT_AMONG_GANGS)
            ? LLVMBuildLShr(
                  builder, rest,
                  LLVMBuildZExt(
                      builder,
                      CALL_TEAM(emitter, "log", LLVMBuildTrunc(builder, width, emitter->word, "")),
                      type, ""),
                  "")
            : LLVMBuildUDiv(builder, rest, width, "");
    return LLVMBuildSelect(builder, has_any, LLVMBuildAdd(builder, more, one, ""),
                           LLVMConstNull(type), "");
}

/* Returns the new counter. Whether there is a next iteration is asked before the counter steps, so
 * that it may wrap round. */
static LLVMValueRef take_turns(struct emitter *emitter, const struct parallel_loop *parallel,
                               LLVMValueRef place, LLVMValueRef width)
{
    LLVMBuilderRef builder = emitter->builder;
    const struct loop *loop = parallel->loop;
    LLVMTypeRef type = counter_type(emitter, loop);
    LLVMBasicBlockRef from[] = {loop->preheader->ir, loop->latch->ir};
    LLVMValueRef count = LLVMBuildTrunc(builder, loop->trips->count, type, "");
    LLVMValueRef step = LLVMBuildTrunc(builder, width, type, "");
    LLVMValueRef limit =
        LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntUGT, count, step, ""),
                        LLVMBuildSub(builder, count, step, ""), LLVMConstNull(type), "");
    LLVMValueRef counters[2] = {LLVMBuildTrunc(builder, place, type, "")};
    LLVMValueRef conditions[2] = {
        LLVMBuildICmp(builder, LLVMIntSLT, place, loop->trips->count, "")};
    emit_before(emitter, LLVMGetFirstInstruction(loop->header->ir));
    LLVMValueRef counter = LLVMBuildPhi(builder, type, "turn"),
                 goes_on = LLVMBuildPhi(builder, emitter->bit, "");
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->latch->ir));
    counters[1] = LLVMBuildAdd(builder, counter, step, "");
    conditions[1] = LLVMBuildICmp(builder, LLVMIntULT, counter, limit, "");
    LLVMAddIncoming(counter, counters, from, 2);
    LLVMAddIncoming(goes_on, conditions, from, 2);
    go_on_if(emitter, loop, goes_on);
    if (is_worth_unrolling(emitter, loop)) {
        emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
        count_down(emitter, loop,
                   turns_from(emitter, loop->split, conditions[0],
                              LLVMBuildSub(builder, count, counters[0], ""), step));
    }
    emit_before(emitter, first_after_phis(loop->header->ir));
    LLVMReplaceAllUsesWith(parallel->counter, LLVMBuildZExt(builder, counter, emitter->wide, ""));
    return counter;
}

/* `original` is the loop's own test. */
static void keep_own_test(struct emitter *emitter, const struct parallel_loop *parallel,
                          LLVMValueRef place, LLVMValueRef original)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef test = LLVMGetBasicBlockTerminator(parallel->loop->header->ir);
    emit_before(emitter, test);
    LLVMValueRef ends =
        LLVMConstInt(emitter->bit, LLVMGetSuccessor(test, 0) == parallel->loop->exit->ir, false);
    LLVMValueRef is_ordered = load_parameter(emitter, emitter->word,
                                             parameters_of(emitter->layout, parallel) +
                                                 offsetof(struct rbi_loop_parameters, is_ordered));
    LLVMValueRef alone =
        LLVMBuildSelect(builder, LLVMBuildIsNull(builder, place, ""), original, ends, "");
    LLVMSetCondition(test, LLVMBuildSelect(builder, LLVMBuildIsNull(builder, is_ordered, ""),
                                           LLVMGetCondition(test), alone, ""));
}

/* Returns the number of the current iteration. */
static LLVMValueRef rewrite_loop(struct emitter *emitter, const struct parallel_loop *parallel,
                                 LLVMValueRef place)
{
    const struct loop *loop = parallel->loop;
    const bool is_host = emitter->machine == RBI_MACHINE_HOST;
    emit_before(emitter, LLVMGetBasicBlockTerminator(loop->preheader->ir));
    LLVMValueRef width = CALL_TEAM(
        emitter, "width", parameter_address(emitter, parameters_of(emitter->layout, parallel)));
    LLVMValueRef original = LLVMGetCondition(LLVMGetBasicBlockTerminator(loop->header->ir));
    LLVMValueRef iteration = (is_host ? take_stretch : take_turns)(emitter, parallel, place, width);
    if (parallel->may_move_bound)
        keep_own_test(emitter, parallel, place, original);
    const bool is_per_gang = loop->split && loop->split->flags & RBI_SPLIT_NO_LANES;
    EACH (induction, loop->trips->inductions)
        if (induction->is_tested || (!is_per_gang && !is_carried(parallel, induction->phi)))
            rewrite_induction(emitter, loop, induction, iteration);
    return is_host ? parallel->counter : iteration;
}

static LLVMValueRef combine_carried(struct emitter *emitter, const struct split *split,
                                    bool finishes)
{
    const struct loop *loop = outermost_loop(split);
    part_list parts = {0};
    EACH (carried, split->loops.items[0]->carried) {
        APPEND(parts, (struct part){*carried, carried->phi, carried->stamp,
                                    initial_value(loop, carried->phi), NULL,
                                    users_after(emitter->plan->flow, loop, carried->phi)});
    }
    emit_before(emitter, combines_early(emitter->plan, split) ? first_after_phis(loop->exit->ir)
                                                              : loop->leave);
    LLVMValueRef counts = split->has_team ? leads_team(emitter, split) : NULL;
    LLVMValueRef goes_on = combine_parts(emitter, &parts, split->parent, counts, finishes);
    EACH (part, parts) {
        EACH (user, part->users)
            replace_operand(*user, part->own, part->result);
        set_incoming(part->own, loop->preheader->ir, neutral_value(part));
    }
    return goes_on;
}

void share_among_groups(struct emitter *emitter, const struct parallel_loop *parallel)
{
    emit_before(emitter, parallel->loop->enter);
    rewrite_loop(emitter, parallel, CALL_TEAM(emitter, "group", emitter->self));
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
    for (size_t i = 0; i < count; i++) {
        LLVMValueRef iteration = rewrite_loop(emitter, loops[i], places[i]);
        if (split->flags & RBI_SPLIT_GANGS)
            emitter->gang = iteration;
    }
    return split->flags & RBI_SPLIT_REDUCES ? combine_carried(emitter, split, finishes) : NULL;
}
