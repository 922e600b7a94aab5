/* Dominators and natural loops, which LLVM's C API does not show, and the regions around them. */
#include "compiler/schedule/flow.h"

#include <llvm-c/DebugInfo.h>

struct block *block_of(const struct flow *flow, LLVMValueRef value)
{
    return LLVMIsAInstruction(value) ? table_get(&flow->by_ir, LLVMGetInstructionParent(value))
                                     : NULL;
}

bool dominates(const struct block *a, const struct block *b)
{
    while (b && b->order > a->order)
        b = b->dominator;
    return a == b;
}

bool is_in_body(const struct loop *loop, const struct block *block)
{
    for (const struct loop *each = block ? block->body_of : NULL; each; each = each->outer)
        if (each == loop)
            return true;
    return false;
}

bool is_around(const struct loop *loop, const struct loop *inner)
{
    while (inner && inner != loop)
        inner = inner->around;
    return inner == loop;
}

bool is_in_region(const struct loop *loop, const struct block *block)
{
    return is_around(loop, block ? block->region_of : NULL);
}

value_list users_after(const struct flow *flow, const struct loop *loop, LLVMValueRef value)
{
    value_list after = {0};
    const value_list users = users_of(value);
    EACH (user, users) {
        const struct block *block = block_of(flow, *user);
        if (block && !is_in_body(loop, block) &&
            (!block->is_dead_end || dominates(loop->exit, block)))
            APPEND(after, *user);
    }
    return after;
}

LLVMValueRef initial_value(const struct loop *loop, LLVMValueRef phi)
{
    return incoming_from(phi, loop->preheader->ir);
}

LLVMValueRef next_value(const struct loop *loop, LLVMValueRef phi)
{
    return incoming_from(phi, loop->latch->ir);
}

static struct block *visit(struct flow *flow, LLVMBasicBlockRef ir)
{
    struct block *block = table_get(&flow->by_ir, ir);
    if (block)
        return block;
    block = allocate(sizeof *block);
    *block = (struct block){.ir = ir, .is_dead_end = true};
    table_put(&flow->by_ir, ir, block);
    LLVMValueRef terminator = LLVMGetBasicBlockTerminator(ir);
    for (unsigned i = LLVMGetNumSuccessors(terminator); i-- > 0;) {
        struct block *successor = visit(flow, LLVMGetSuccessor(terminator, i));
        APPEND(block->successors, successor);
        APPEND(successor->predecessors, block);
    }
    APPEND(flow->blocks, block);
    return block;
}

static void mark_live(struct block *block)
{
    if (!block->is_dead_end)
        return;
    block->is_dead_end = false;
    EACH (predecessor, block->predecessors)
        mark_live(*predecessor);
}

static void order_blocks(struct flow *flow)
{
    visit(flow, LLVMGetEntryBasicBlock(flow->function));
    block_list reversed = {0};
    for (size_t i = flow->blocks.count; i-- > 0;) {
        struct block *block = flow->blocks.items[i];
        block->order = reversed.count;
        APPEND(reversed, block);
        if (opcode_of(LLVMGetBasicBlockTerminator(block->ir)) == LLVMRet)
            mark_live(block);
    }
    flow->blocks = reversed;
}

static struct block *common_dominator(struct block *a, struct block *b)
{
    while (a != b) {
        if (a->order > b->order)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static void find_dominators(struct flow *flow)
{
    for (bool changed = true; changed;) {
        changed = false;
        EACH (block, flow->blocks) {
            struct block *found = NULL;
            EACH (predecessor, (*block)->predecessors)
                if ((*predecessor)->dominator || (*predecessor)->order == 0)
                    found = found ? common_dominator(found, *predecessor) : *predecessor;
            changed |= found != (*block)->dominator;
            (*block)->dominator = found;
        }
    }
}

static void assign_body(struct loop *loop, struct block *block)
{
    if (block->body_of == loop)
        return;
    block->body_of = loop;
    EACH (predecessor, block->predecessors)
        assign_body(loop, *predecessor);
}

/* The one block that the loop leaves to, or null. */
static struct block *only_exit(const struct flow *flow, const struct loop *loop)
{
    struct block *exit = NULL;
    EACH (block, flow->blocks) {
        if (!is_in_body(loop, *block))
            continue;
        EACH (successor, (*block)->successors) {
            if (is_in_body(loop, *successor) || (*successor)->is_dead_end)
                continue;
            if (exit && exit != *successor)
                return NULL;
            exit = *successor;
        }
    }
    return exit;
}

static void find_loop_at(struct flow *flow, struct block *header)
{
    if (header->predecessors.count != 2 || header->is_dead_end)
        return;
    struct block **from = header->predecessors.items;
    const bool first_is_latch = dominates(header, from[0]);
    if (!first_is_latch && !dominates(header, from[1]))
        return;
    struct loop *loop = allocate(sizeof *loop);
    *loop = (struct loop){header, from[first_is_latch], from[!first_is_latch],
                          .flags = LOOP_UNDIRECTED, .outer = header->body_of};
    header->body_of = loop;
    assign_body(loop, loop->latch);
    APPEND(flow->loops, loop);
    struct block *exit = only_exit(flow, loop);
    if (exit && exit->predecessors.count == 1 && exit->predecessors.items[0] == header)
        loop->exit = exit;
}

struct flow *find_flow(LLVMValueRef function)
{
    struct flow *flow = allocate(sizeof *flow);
    flow->function = function;
    order_blocks(flow);
    find_dominators(flow);
    EACH (block, flow->blocks)
        find_loop_at(flow, *block);
    return flow;
}

/* ---- Markers and regions ---- */

static LLVMValueRef only_call(LLVMValueRef enter, const char *name)
{
    LLVMValueRef found = NULL;
    const value_list users = users_of(enter);
    EACH (user, users) {
        if (is_call_to(*user, name) && found)
            return NULL;
        if (is_call_to(*user, name))
            found = *user;
    }
    return found;
}

/* Null if the markers enclose no loop, as when its body always ends it. */
static struct loop *loop_marked_by(const struct flow *flow, LLVMValueRef enter)
{
    LLVMValueRef iteration = only_call(enter, "rootball_iteration");
    const struct block *block = iteration ? block_of(flow, iteration) : NULL;
    struct loop *loop = block ? block->body_of : NULL;
    return loop && loop->outer == block_of(flow, enter)->body_of &&
                   only_call(enter, "rootball_loop_leave")
               ? loop
               : NULL;
}

void erase_markers(LLVMValueRef enter)
{
    const value_list users = users_of(enter);
    EACH (user, users) {
        if (is_call_to(*user, "rootball_tally"))
            LLVMReplaceAllUsesWith(*user, LLVMConstNull(LLVMTypeOf(*user)));
        if (is_annotation(*user))
            LLVMInstructionEraseFromParent(*user);
        else
            replace_operand(*user, enter, LLVMGetPoison(LLVMTypeOf(enter)));
    }
    LLVMInstructionEraseFromParent(enter);
}

static LLVMValueRef call_marker(LLVMBuilderRef builder, LLVMValueRef before, const char *name,
                                LLVMTypeRef result, LLVMValueRef *arguments, unsigned count)
{
    LLVMModuleRef module =
        LLVMGetGlobalParent(LLVMGetBasicBlockParent(LLVMGetInstructionParent(before)));
    LLVMTypeRef parameters[4];
    for (unsigned i = 0; i < count; i++)
        parameters[i] = LLVMTypeOf(arguments[i]);
    LLVMTypeRef type = LLVMFunctionType(result, parameters, count, false);
    LLVMValueRef marker = LLVMGetNamedFunction(module, name);
    LLVMPositionBuilderBefore(builder, before);
    return LLVMBuildCall2(builder, type, marker ? marker : LLVMAddFunction(module, name, type),
                          arguments, count, "");
}

static void mark_loop(const struct loop *loop, const struct block *exit)
{
    LLVMValueRef test = LLVMGetBasicBlockTerminator(loop->header->ir);
    LLVMContextRef context = LLVMGetTypeContext(LLVMTypeOf(test));
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(context);
    LLVMTypeRef none = LLVMVoidTypeInContext(context), number = LLVMInt32TypeInContext(context);
    LLVMValueRef no_size = LLVMConstNull(LLVMInt64TypeInContext(context));
    LLVMValueRef arguments[] = {LLVMConstInt(number, loop->flags, false), no_size, no_size,
                                no_size};
    LLVMValueRef enter = call_marker(builder, LLVMGetBasicBlockTerminator(loop->preheader->ir),
                                     "rootball_loop_enter", number, arguments, 4);
    LLVMInstructionSetDebugLoc(enter, LLVMInstructionGetDebugLoc(test));
    call_marker(builder, LLVMGetBasicBlockTerminator(loop->latch->ir), "rootball_iteration", none,
                &enter, 1);
    call_marker(builder, first_after_phis(exit->ir), "rootball_loop_leave", none, &enter, 1);
    LLVMDisposeBuilder(builder);
}

static unsigned flags_of(LLVMValueRef enter)
{
    int64_t flags = 0;
    constant_of(operand(enter, 0), &flags);
    return (unsigned)flags;
}

void mark_all_loops(LLVMValueRef function)
{
    const struct flow *flow = find_flow(function);
    value_list enters = calls_in(function, "rootball_loop_enter");
    EACH (enter, enters) {
        struct loop *loop = block_of(flow, *enter) ? loop_marked_by(flow, *enter) : NULL;
        if (loop)
            loop->flags = flags_of(*enter);
        /* A break may pass the leave marker by, so such a loop is marked afresh. */
        if (loop && loop->exit)
            loop->enter = *enter;
        else
            erase_markers(*enter);
    }
    EACH (loop, flow->loops) {
        const struct block *exit = (*loop)->enter ? NULL : only_exit(flow, *loop);
        if (exit)
            mark_loop(*loop, exit);
    }
    enters = calls_in(function, "rootball_loop_enter");
    EACH (enter, enters) {
        split_before(*enter);
        split_before(only_call(*enter, "rootball_loop_leave"));
    }
}

static void assign_region(struct loop *loop, struct block *block, const struct block *end)
{
    if (block->region_of == loop || block == end || block->is_dead_end ||
        (!end && !is_in_body(loop, block)))
        return;
    block->region_of = loop;
    EACH (successor, block->successors)
        assign_region(loop, *successor, end);
}

void find_regions(struct flow *flow)
{
    EACH (each, flow->blocks) {
        struct block *block = *each;
        LLVMValueRef first = LLVMGetFirstInstruction(block->ir);
        struct loop *loop = NULL;
        if (is_call_to(first, "rootball_loop_enter") && (loop = loop_marked_by(flow, first))) {
            loop->enter = first;
            loop->leave = only_call(first, "rootball_loop_leave");
            loop->flags = flags_of(first);
        } else if (block->body_of && block->body_of->header == block && !block->body_of->enter) {
            loop = block->body_of;
        }
        if (!loop)
            continue;
        loop->around = block->region_of;
        if (loop->around)
            APPEND(loop->around->inner, loop);
        assign_region(loop, block, loop->leave ? block_of(flow, loop->leave) : NULL);
    }
}

void run_once(const struct flow *flow, const struct loop *loop)
{
    erase_markers(loop->enter);
    value_list phis = {0};
    EACH_PHI (phi, loop->header->ir)
        APPEND(phis, phi);
    EACH (phi, phis) {
        const value_list users = users_after(flow, loop, *phi);
        EACH (user, users)
            replace_operand(*user, *phi, next_value(loop, *phi));
    }
    EACH (phi, phis) {
        LLVMReplaceAllUsesWith(*phi, initial_value(loop, *phi));
        LLVMInstructionEraseFromParent(*phi);
    }
    LLVMValueRef test = LLVMGetBasicBlockTerminator(loop->header->ir);
    LLVMBasicBlockRef body = LLVMGetSuccessor(test, LLVMGetSuccessor(test, 0) == loop->exit->ir);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(LLVMTypeOf(test)));
    LLVMPositionBuilderBefore(builder, test);
    LLVMBuildBr(builder, body);
    LLVMInstructionEraseFromParent(test);
    LLVMDisposeBuilder(builder);
    replace_operand(LLVMGetBasicBlockTerminator(loop->latch->ir),
                    LLVMBasicBlockAsValue(loop->header->ir), LLVMBasicBlockAsValue(loop->exit->ir));
}
