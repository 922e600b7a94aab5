/* Decides which loops are parallel, from the outside in.
 *
 * OpenACC leaves the number of gangs to us unless num_gangs says it. So a construct is normally one
 * gang, whose team is the whole grid, and it gives the sequential program's results whatever stands
 * between its loops. It has many gangs only if it asks for them, or if its iterations use the
 * gang's locals as scratch space. */
#include "compiler/schedule/plan.h"
#include "compiler/schedule/trips.h"

enum {
    LEVELS = ROOTBALL_LOOP_GANG | ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR,
    /* An inner nest with no directive and this few iterations is better unrolled. */
    SHORT_NEST = 64,
    /* Each thread of two joined loops repeats what stands between them, up to this many steps. */
    SHORT_PREFIX = 48,
    FEW_ITERATIONS = 128,
    SECTOR = 32 /* bytes that a GPU fetches together */
};

const struct split *team_of(const struct loop *region)
{
    while (region && !region->split)
        region = region->around;
    return region ? region->split : NULL;
}

static bool is_directed(const struct loop *loop)
{
    return !(loop->flags & (LOOP_UNDIRECTED | ROOTBALL_LOOP_SEQ));
}

static bool is_promised(const struct loop *loop)
{
    return is_directed(loop) && loop->flags & ROOTBALL_LOOP_INDEPENDENT;
}

static bool holds_loop(const struct loop *loop, bool (*is_wanted)(const struct loop *))
{
    EACH (inner, loop->inner)
        if (is_wanted(*inner) || holds_loop(*inner, is_wanted))
            return true;
    return false;
}

static bool says_gang(const struct loop *loop)
{
    return is_directed(loop) && loop->flags & ROOTBALL_LOOP_GANG;
}

static bool may_take_gangs(const struct loop *loop)
{
    return says_gang(loop) ||
           (is_directed(loop) && !(loop->flags & LEVELS) && !holds_loop(loop, says_gang));
}

static bool is_among_gangs(const struct plan *plan, const struct loop *loop,
                           const struct split *above)
{
    const unsigned dimensions = ROOTBALL_LOOP_DIM_2 | ROOTBALL_LOOP_DIM_3;
    if (!plan->gangs || loop == plan->gangs || !may_take_gangs(loop))
        return false;
    for (const struct split *each = above; each; each = each->parent)
        if (each->flags & RBI_SPLIT_AMONG_GANGS &&
            !((outermost_loop(each)->flags ^ loop->flags) & dimensions))
            return false;
    return says_gang(loop) || (above && above->flags & RBI_SPLIT_GANGS);
}

static int64_t constant_work(const struct loop *loop)
{
    int64_t count, inner = 0;
    if (!constant_of(loop->trips->count, &count) || count > SHORT_NEST)
        return SHORT_NEST + 1;
    EACH (each, loop->inner)
        inner += constant_work(*each);
    return count * (inner ? inner : 1);
}

/* ---- Joining a loop to the split around it ---- */

static bool is_between(const struct loop *outer, const struct loop *inner,
                       const struct block *block)
{
    return is_in_body(outer, block) && block != outer->header && !is_in_body(inner, block);
}

static bool has_short_prefix(const struct plan *plan, const struct loop *outer,
                             const struct loop *inner)
{
    size_t steps = 0;
    EACH (block, plan->flow->blocks) {
        if (!is_between(outer, inner, *block))
            continue;
        if ((*block)->body_of != outer)
            return false;
        EACH_INSTRUCTION (each, (*block)->ir) {
            if (opcode_of(each) == LLVMCall && !starts_with(callee_of(each), "llvm.") &&
                !is_annotation(each))
                return false;
            steps +=
                *block != inner->preheader && !is_annotation(each) && opcode_of(each) != LLVMBr;
        }
    }
    return steps <= SHORT_PREFIX;
}

/* As a partial result is, which each thread that has one then adds to the whole. */
static bool is_used_beside(const struct plan *plan, const struct local *local,
                           const struct loop *loop)
{
    EACH (access, plan->memory->accesses)
        if ((*access)->local == local && !is_in_body(loop, (*access)->block))
            return true;
    return false;
}

/* Whether threads can run what stands between the loops each for itself, at any time. */
static bool has_harmless_prefix(const struct plan *plan, const struct loop *outer,
                                const struct loop *inner)
{
    EACH (local, plan->memory->locals)
        if ((*local)->escapes && team_of((*local)->home) == outer->split &&
            !is_around(inner, (*local)->home))
            return false;
    EACH (each, plan->memory->accesses) {
        const struct access *access = *each;
        const bool is_own = access->local && team_of(access->local->home) == outer->split;
        if (is_own && access->writes && is_in_region(inner, access->block) &&
            !is_around(inner, access->local->home))
            return false;
        if (is_own && access->writes && is_between(outer, inner, access->block) &&
            is_used_beside(plan, access->local, outer))
            return false;
        if (is_own || !is_between(outer, inner, access->block))
            continue;
        if (access->writes)
            return false;
        EACH (store, plan->memory->accesses)
            if ((*store)->writes && is_in_region(inner, (*store)->block) &&
                may_alias(access, *store))
                return false;
    }
    return true;
}

static bool passes_reductions_on(const struct plan *plan, const struct parallel_loop *outer,
                                 const struct parallel_loop *inner)
{
    size_t passed = 0;
    EACH (own, outer->carried) {
        LLVMValueRef taker = reduction_passed_to(plan->flow, outer->loop, own->phi, inner->loop);
        bool is_taken = false;
        EACH (other, inner->carried)
            is_taken |= other->phi == taker && other->operation == own->operation &&
                        own->operation != LAST_VALUE;
        passed += is_taken;
        if (!is_taken && !is_idempotent(own))
            return false;
    }
    return passed == inner->carried.count;
}

static bool can_join(const struct plan *plan, const struct split *above,
                     const struct parallel_loop *inner)
{
    const struct loop *loop = inner->loop;
    const struct parallel_loop *outer = above->loops.items[above->loops.count - 1];
    if (above->flags & (RBI_SPLIT_GANGS | RBI_SPLIT_NO_LANES) || loop->around != outer->loop ||
        loop->outer != outer->loop || !passes_reductions_on(plan, outer, inner))
        return false;
    return loop->flags & ROOTBALL_LOOP_COLLAPSED || (has_short_prefix(plan, outer->loop, loop) &&
                                                     has_harmless_prefix(plan, outer->loop, loop));
}

/* ---- One loop ---- */

static void add_counter(struct parallel_loop *parallel)
{
    const struct loop *loop = parallel->loop;
    LLVMTypeRef type = LLVMTypeOf(loop->trips->count);
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetTypeContext(type));
    LLVMPositionBuilderBeforeInstrAndDbgRecords(builder, LLVMGetFirstInstruction(loop->header->ir));
    parallel->counter = LLVMBuildPhi(builder, type, "iteration");
    LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(loop->latch->ir));
    LLVMValueRef values[] = {
        LLVMConstNull(type),
        LLVMBuildNSWAdd(builder, parallel->counter, LLVMConstInt(type, 1, false), "")};
    LLVMBasicBlockRef blocks[] = {loop->preheader->ir, loop->latch->ir};
    LLVMAddIncoming(parallel->counter, values, blocks, 2);
    LLVMDisposeBuilder(builder);
}

static void accept(struct plan *plan, struct parallel_loop *parallel, struct split *above,
                   bool joins, unsigned flags)
{
    struct split *split = joins ? above : allocate(sizeof *split);
    if (!joins) {
        *split = (struct split){above, plan->splits.count, .flags = flags};
        APPEND(plan->splits, split);
    }
    APPEND(split->loops, parallel);
    parallel->loop->split = split;
    add_counter(parallel);
    EACH (carried, parallel->carried)
        if (carried->operation == LAST_VALUE)
            add_stamp(plan->flow, parallel->loop, parallel->counter, carried);
    if (!joins && parallel->carried.count)
        split->flags |= RBI_SPLIT_REDUCES;
}

static bool may_be_stored_to(const struct plan *plan, const struct loop *loop, LLVMValueRef read)
{
    EACH (load, plan->memory->accesses)
        EACH (store, plan->memory->accesses)
            if ((*load)->instruction == read && (*store)->writes &&
                is_in_body(loop, (*store)->block) && may_alias(*load, *store))
                return true;
    return false;
}

/* Where a launch's test fails, the loop goes back to its own condition. That cannot mend a step, or
 * the index that other threads take it to have ended with. */
static const char *check_bounds(const struct plan *plan, struct parallel_loop *parallel)
{
    const struct loop *loop = parallel->loop;
    for (size_t i = 0; i < loop->trips->reads.count; i++) {
        if (!may_be_stored_to(plan, loop, loop->trips->reads.items[i]))
            continue;
        if (i < loop->trips->step_reads)
            return "it may change its own step";
        parallel->may_move_bound = true;
    }
    EACH (induction, loop->trips->inductions) {
        bool is_reduced = false;
        EACH (carried, parallel->carried)
            is_reduced |= carried->phi == induction->phi;
        if (parallel->may_move_bound && !is_reduced &&
            users_after(plan->flow, loop, induction->phi).count)
            return format("it may change its own bound, and '%s' is used after it",
                          source_name(induction->phi));
    }
    return NULL;
}

static const char *find_obstacle(struct plan *plan, struct parallel_loop *parallel,
                                 const struct split *above, bool joins, bool is_among)
{
    const struct loop *loop = parallel->loop;
    const bool is_collapsed = loop->flags & ROOTBALL_LOOP_COLLAPSED;
    const struct loop *owner = is_collapsed && joins ? outermost_loop(above) : loop;
    if (parallel->carried.count * 16 > RBI_RESULT_BYTES)
        return format("it reduces more than %d values", RBI_RESULT_BYTES / 16);
    if (loop == plan->gangs)
        return NULL;
    if (!is_promised(loop)) {
        const char *dependence = find_dependence(&plan->expressions, loop, owner, &parallel->tests);
        EACH (carried, parallel->carried)
            if (!dependence)
                dependence = find_unsafe_guarded_load(&plan->expressions, &carried->guarded,
                                                      &parallel->tests);
        return dependence ? dependence : check_bounds(plan, parallel);
    }
    return find_local_dependence(&plan->expressions, loop, owner,
                                 !above || is_among || (is_collapsed && !joins));
}

/* Whether each iteration has a compare-and-swap on the same word: of the lanes that try it at once,
 * all but one must try again. With `is_retry`, whether the loop is the one that does so. */
static bool swaps_one_word(struct plan *plan, const struct loop *loop, bool is_retry)
{
    EACH (block, plan->flow->blocks)
        EACH_INSTRUCTION (each, (*block)->ir)
            if (opcode_of(each) == LLVMAtomicCmpXchg &&
                (is_retry ? (*block)->body_of == loop : is_in_body(loop, *block)) &&
                !varies_in(expression_of(&plan->expressions, operand(each, 0), *block), loop))
                return true;
    return false;
}

/* For a loop that the user did not write. */
static const char *const unspoken = "";

/* Returns why the loop runs in order, or null if it is parallel. */
static const char *try_loop(struct plan *plan, struct loop *loop, struct split *above)
{
    const bool is_among = is_among_gangs(plan, loop, above);
    if (loop->flags & ROOTBALL_LOOP_SEQ)
        return "it is marked seq";
    if (!loop->trips->count && swaps_one_word(plan, loop, true))
        return unspoken;
    if (!loop->trips->count)
        return loop->exit ? "its iterations cannot be counted before it starts"
                          : "it can end early";
    /* Such as those that fill and fold a partial result. */
    if (!is_directed(loop) && loop->around && !is_in_body(loop->around, loop->header))
        return unspoken;
    if (!is_directed(loop) && above && constant_work(loop) <= SHORT_NEST)
        return "it is short";
    int64_t count;
    if (above && !is_among && !(loop->flags & (LEVELS | ROOTBALL_LOOP_COLLAPSED)) &&
        constant_of(loop->trips->count, &count) && count <= RBI_WARP &&
        swaps_one_word(plan, loop, false))
        return "it is short, and its iterations compete for one atomic";
    if (plan->gangs && !is_directed(loop) && holds_loop(loop, may_take_gangs) && above &&
        above->flags & RBI_SPLIT_GANGS)
        return "each gang runs all of it";

    struct parallel_loop *parallel = allocate(sizeof *parallel);
    parallel->loop = loop;
    const char *obstacle =
        find_carried(plan->flow, loop, is_promised(loop), is_among, &parallel->carried);
    const bool joins = !obstacle && above && !is_among && can_join(plan, above, parallel);
    if (above && !joins && !is_among && plan->variant != RBI_NESTED)
        return "each thread has an iteration of the loop around it";
    if (!obstacle)
        obstacle = find_obstacle(plan, parallel, above, joins, is_among);
    unsigned flags = (loop == plan->gangs ? RBI_SPLIT_GANGS : 0u) |
                     (is_among ? RBI_SPLIT_AMONG_GANGS : 0u) |
                     (is_directed(loop) ? RBI_SPLIT_DIRECTED : 0u);
    if (obstacle && !(is_among && is_promised(loop)))
        return obstacle;
    if (obstacle) {
        /* What a gang carries from one of its iterations to the next is its own affair. */
        *parallel = (struct parallel_loop){loop, .counter = NULL};
        flags |= RBI_SPLIT_NO_LANES;
    }
    accept(plan, parallel, above, joins, flags);
    return NULL;
}

static void consider(struct plan *plan, struct loop *loop, struct split *above)
{
    const char *obstacle = try_loop(plan, loop, above);
    if (obstacle && obstacle != unspoken)
        table_put(&plan->obstacles, loop, obstacle);
    EACH (inner, loop->inner)
        consider(plan, *inner, loop->split ? loop->split : above);
}

/* ---- Where the lanes should go ---- */

/* How much of a sector each iteration of `loop` needs to itself for this address. */
static unsigned spread_of(const struct expression *address, const struct loop *loop)
{
    const polynomial sum = expand(address);
    unsigned spread = 0;
    EACH (each, sum) {
        for (size_t i = 0; i < each->count; i++) {
            const struct expression *factor = each->factors[i];
            bool depends = false;
            EACH (varying, factor->varies_in)
                depends |= *varying == loop ||
                           (factor->operation == RBI_UNKNOWN && varies_in(factor, loop));
            const uint64_t bytes =
                each->coefficient < 0 ? -(uint64_t)each->coefficient : (uint64_t)each->coefficient;
            /* A clamped or wrapped index, as in a[min(i + 1, n)], mostly moves with the counter. */
            const bool is_near =
                each->count == 1 && bytes < SECTOR &&
                (factor->operation == RBI_COUNTER || factor->operation == RBI_SELECT ||
                 factor->operation == RBI_REMAINDER);
            if (depends)
                spread = is_near && spread < SECTOR ? (unsigned)bytes : SECTOR;
        }
    }
    return spread;
}

/* An access counts for more the deeper the loop is in which its address changes. */
static unsigned weight_of(const struct expression *address, const struct access *access)
{
    unsigned deepest = 0;
    EACH (varying, address->varies_in) {
        unsigned depth = 0;
        for (const struct loop *each = *varying; each && depth < 5; each = each->outer)
            depth++;
        deepest = depth > deepest ? depth : deepest;
    }
    return (access->writes ? 2u : 1u) << 3 * deepest;
}

static void measure_scatter(struct plan *plan, struct split *split)
{
    bool has_reuse = false;
    unsigned near_in_any = 0;
    EACH (access, plan->memory->accesses) {
        if (!(*access)->address || !is_in_body(outermost_loop(split), (*access)->block) ||
            ((*access)->local && is_around(outermost_loop(split), (*access)->local->home)))
            continue;
        const struct expression *address =
            expression_of(&plan->expressions, (*access)->address, (*access)->block);
        unsigned near = 0, fixed = 0;
        EACH (parallel, split->loops) {
            const unsigned spread = spread_of(address, (*parallel)->loop);
            (*parallel)->scatter +=
                (spread < SECTOR ? (spread + 3) / 4 : SECTOR) * weight_of(address, *access);
            near |= spread > 0 && spread < SECTOR ? 1u << (parallel - split->loops.items) % 32 : 0;
            fixed += spread == 0;
        }
        has_reuse |= fixed > 0 && fixed < split->loops.count;
        /* As in a transpose, where reads and writes each want another loop. */
        near_in_any |= near;
    }
    if (has_reuse || __builtin_popcount(near_in_any) > 1)
        split->flags |= RBI_SPLIT_TILED;
}

/* All others have been inlined. */
bool calls_large_function(LLVMValueRef instruction)
{
    return *callee_of(instruction) && !starts_with(callee_of(instruction), "rootball_") &&
           !LLVMIsDeclaration(LLVMGetCalledValue(instruction));
}

static bool diverges(const struct plan *plan, const struct loop *loop)
{
    EACH (block, plan->flow->blocks) {
        if (!is_in_body(loop, *block))
            continue;
        if (!(*block)->body_of->trips->count && table_get(&plan->obstacles, (*block)->body_of))
            return true;
        EACH_INSTRUCTION (each, (*block)->ir)
            if (calls_large_function(each))
                return true;
    }
    return false;
}

/* ---- The kernel ---- */

static void survey(struct plan *plan, LLVMValueRef function, LLVMTargetDataRef layout)
{
    plan->flow = find_flow(function);
    find_regions(plan->flow);
    plan->memory = find_memory(plan->flow, layout);
    plan->expressions = (struct expressions){plan->flow, plan->memory, .count = 0};
    plan->gangs = NULL;
    EACH (loop, plan->flow->loops)
        if ((*loop)->flags & ROOTBALL_LOOP_GANGS && (*loop)->exit)
            plan->gangs = *loop;
}

static bool needs_gangs(struct plan *plan)
{
    bool has_scratch = false;
    EACH (local, plan->memory->locals)
        has_scratch |= (*local)->home == plan->gangs && ((*local)->is_written || (*local)->escapes);
    if (plan->gangs->flags & ROOTBALL_LOOP_COUNTED || !has_scratch)
        return plan->gangs->flags & ROOTBALL_LOOP_COUNTED;
    count_trips(plan->flow, plan->memory->layout);
    EACH (loop, plan->gangs->inner)
        if (is_promised(*loop) && may_take_gangs(*loop) && (*loop)->trips->count &&
            find_local_dependence(&plan->expressions, *loop, *loop, true))
            return true;
    return false;
}

static void become_one_gang(struct plan *plan)
{
    LLVMValueRef function = plan->flow->function;
    run_once(plan->flow, plan->gangs);
    survey(plan, function, plan->memory->layout);
}

bool uses_nesting(const struct plan *plan)
{
    EACH (split, plan->splits)
        if ((*split)->parent && !((*split)->flags & RBI_SPLIT_NO_LANES))
            return plan->variant == RBI_NESTED;
    return false;
}

bool may_starve(const struct plan *plan)
{
    const struct split *outer = plan->splits.items[0];
    int64_t count = 0;
    constant_of(outermost_loop(outer)->trips->count, &count);
    bool may = !plan->gangs && outer->loops.count == 1 && !outermost_loop(outer)->around &&
               count <= FEW_ITERATIONS;
    EACH (loop, plan->flow->loops)
        may &= is_around(outermost_loop(outer), *loop);
    /* It would have to be shared by the whole grid. */
    EACH (local, plan->memory->locals)
        may &= (*local)->home != outermost_loop(outer);
    EACH (split, plan->splits)
        if ((*split)->parent == outer && constant_of(outermost_loop(*split)->trips->count, &count))
            may &= count > FEW_ITERATIONS * RBI_WARP;
    return may;
}

bool may_use_groups(const struct plan *nested)
{
    const struct parallel_loop *outer = nested->splits.items[0]->loops.items[0];
    bool may = !outer->carried.count && !outer->may_move_bound;
    EACH (access, nested->memory->accesses)
        may &= !(*access)->writes || is_in_body(outer->loop, (*access)->block);
    return may;
}

void use_groups(struct plan *inner)
{
    /* The grid has one of such a local, where each group would need its own. */
    EACH (local, inner->memory->locals)
        if ((*local)->home && !team_of((*local)->home))
            return;
    inner->among_groups = allocate(sizeof *inner->among_groups);
    EACH (loop, inner->flow->loops)
        if (!(*loop)->around)
            inner->among_groups->loop = *loop;
    add_counter(inner->among_groups);
}

static void assign_teams(struct plan *plan)
{
    const bool nests = uses_nesting(plan);
    EACH (each, plan->splits) {
        struct split *split = *each;
        split->has_team = nests && split->flags & RBI_SPLIT_NO_LANES;
        if (split->parent)
            split->parent->has_team = nests;
    }
}

enum rootball_kernel_kind kind_of_kernel(LLVMValueRef function)
{
    int64_t kind = ROOTBALL_KERNEL_SERIAL;
    const value_list markers = calls_in(function, "rootball_kernel");
    if (markers.count)
        constant_of(operand(markers.items[0], 0), &kind);
    return (enum rootball_kernel_kind)kind;
}

struct plan *plan_splits(LLVMValueRef function, LLVMTargetDataRef layout, int variant)
{
    struct plan *plan = allocate(sizeof *plan);
    plan->kind = kind_of_kernel(function);
    plan->variant = variant;
    mark_all_loops(function);
    survey(plan, function, layout);
    if (plan->gangs && !needs_gangs(plan))
        become_one_gang(plan);
    if (!plan->flow->loops.count || !plan->flow->loops.items[0]->trips)
        count_trips(plan->flow, layout);
    EACH (loop, plan->flow->loops)
        if (variant == RBI_INNER ? (*loop)->around && !(*loop)->around->around
                                 : !(*loop)->around && plan->kind != ROOTBALL_KERNEL_SERIAL)
            consider(plan, *loop, NULL);
    assign_teams(plan);
    EACH (split, plan->splits) {
        measure_scatter(plan, *split);
        (*split)->flags |= diverges(plan, outermost_loop(*split)) ? RBI_SPLIT_DIVERGES : 0u;
    }
    return plan;
}
