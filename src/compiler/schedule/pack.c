/* Lays out a variant's parameters, and writes its part of the schedule. */
#include "compiler/schedule/emit.h"
#include "compiler/schedule/trips.h"

#include <string.h>

static uint32_t take(struct layout *layout, size_t size)
{
    const uint32_t alignment = size > 8 ? 16 : 8;
    const uint32_t offset = (layout->size + alignment - 1) / alignment * alignment;
    layout->size = offset + (uint32_t)size;
    return offset;
}

static void take_for(struct layout *layout, const void *owner, size_t size)
{
    table_put(&layout->offsets, owner, (void *)(uintptr_t)take(layout, size));
}

uint32_t parameters_of(const struct layout *layout, const void *split_or_loop)
{
    return (uint32_t)(uintptr_t)table_get(&layout->offsets, split_or_loop);
}

static bool place_arguments(const struct plan *plan, struct layout *layout)
{
    const value_list calls = calls_in(plan->flow->function, "rootball_argument");
    EACH (call, calls) {
        int64_t index, size;
        bool is_new = true;
        if (!constant_of(operand(*call, 0), &index) || !constant_of(operand(*call, 1), &size))
            return false;
        EACH (placed, layout->arguments)
            is_new &= placed->index != index;
        if (is_new)
            APPEND(layout->arguments, (struct argument_place){(uint32_t)index, (uint32_t)size,
                                                              take(layout, (size_t)size),
                                                              string_of(operand(*call, 2))});
    }
    return true;
}

static void place_local(struct plan *plan, struct layout *layout, struct local *local)
{
    struct expressions *all = &plan->expressions;
    LLVMValueRef count = operand(local->pointer, 0);
    if (!local->is_shared && local->fits_stack)
        return;
    const struct expression *size = combine_expressions(
        all, RBI_MULTIPLY, expression_of(all, count, block_of(plan->flow, local->pointer)),
        constant_expression(all, (int64_t)local->element_size));
    APPEND(layout->storage,
           (struct storage){local, size, take(layout, sizeof(struct rbi_storage_parameters)),
                            local->is_shared && team_of(local->home)});
}

/* -1 unless it adds a number of a type that a tally can hold. */
static int type_added_by(const struct access *access)
{
    LLVMValueRef atomic = access->instruction;
    if (opcode_of(atomic) != LLVMAtomicRMW || LLVMGetFirstUse(atomic) ||
        (access->size != 4 && access->size != 8))
        return -1;
    switch (LLVMGetAtomicRMWBinOp(atomic)) {
    case LLVMAtomicRMWBinOpAdd:
    case LLVMAtomicRMWBinOpSub:
        return access->size == 4 ? RBI_TALLY_INT : RBI_TALLY_LONG;
    case LLVMAtomicRMWBinOpFAdd:
    case LLVMAtomicRMWBinOpFSub:
        return access->size == 4 ? RBI_TALLY_FLOAT : RBI_TALLY_DOUBLE;
    default:
        return -1;
    }
}

/* Only at an outermost split do all threads of a block come and go together. */
static void place_tally(struct plan *plan, struct layout *layout, LLVMValueRef call)
{
    const struct block *block = block_of(plan->flow, call);
    const struct loop *loop = block ? block->region_of : NULL;
    if (!loop || !loop->split || loop->split->parent || outermost_loop(loop->split) != loop)
        return;
    int type = -1;
    EACH (access, plan->memory->accesses) {
        if ((*access)->base != call)
            continue;
        if (type_added_by(*access) < 0 || (type >= 0 && type != type_added_by(*access)))
            return;
        type = type_added_by(*access);
    }
    if (type >= 0)
        APPEND(layout->tallies,
               (struct tally){call, loop, (enum rbi_tally_type)type,
                              expression_of(&plan->expressions, operand(call, 2), block),
                              take(layout, sizeof(struct rbi_storage_parameters))});
}

struct layout *lay_out_parameters(struct plan *plan)
{
    struct layout *layout = allocate(sizeof *layout);
    take(layout, sizeof(struct rbi_launch_parameters));
    EACH (split, plan->splits) {
        take_for(layout, *split, sizeof(struct rbi_split_parameters));
        EACH (parallel, (*split)->loops)
            take_for(layout, *parallel, sizeof(struct rbi_loop_parameters));
    }
    if (plan->among_groups)
        take_for(layout, plan->among_groups, sizeof(struct rbi_loop_parameters));
    EACH (local, plan->memory->locals)
        place_local(plan, layout, *local);
    const value_list tallies = calls_in(plan->flow->function, "rootball_tally");
    EACH (call, tallies)
        place_tally(plan, layout, *call);
    return place_arguments(plan, layout) ? layout : NULL;
}

/* A core takes a stretch of the outermost loop. On a GPU the inner loops come first, unless another
 * one keeps its accesses closer together. */
struct parallel_loop **loops_by_lanes(const struct split *split, enum rbi_machine machine)
{
    const size_t count = split->loops.count;
    if (machine == RBI_MACHINE_HOST)
        return split->loops.items;
    struct parallel_loop **sorted = allocate(count * sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        size_t at = i;
        for (; at > 0 && sorted[at - 1]->scatter >= split->loops.items[i]->scatter; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = split->loops.items[i];
    }
    return sorted;
}

struct packer {
    struct plan *plan;
    struct text *schedule;
    LIST(struct rbi_expression) expressions;
    struct table indices;
    LIST(struct rbi_parallel_loop) loops;
    LIST(struct rbi_overlap_test) tests;
};

static struct rbi_array append(struct text *schedule, const void *items, size_t count, size_t size)
{
    static const char padding[8];
    text_append(schedule, padding, -schedule->length % sizeof padding);
    const struct rbi_array array = {(uint32_t)schedule->length, (uint32_t)count};
    if (count)
        text_append(schedule, items, count * size);
    return array;
}

#define APPEND_LIST(schedule, list)                                                                \
    append(schedule, (list).items, (list).count, sizeof *(list).items)

static uint32_t append_text(struct text *schedule, const char *text)
{
    return append(schedule, text, strlen(text) + 1, 1).offset;
}

static rbi_expression_index pack_expression(struct packer *packer,
                                            const struct expression *expression)
{
    if (!expression)
        return RBI_NO_EXPRESSION;
    uintptr_t position = (uintptr_t)table_get(&packer->indices, expression);
    if (!position) {
        const struct rbi_expression packed = {
            (uint16_t)expression->operation,        (uint16_t)expression->bits,
            pack_expression(packer, expression->a), pack_expression(packer, expression->b),
            pack_expression(packer, expression->c), expression->value};
        APPEND(packer->expressions, packed);
        position = packer->expressions.count;
        table_put(&packer->indices, expression, (void *)position);
    }
    return (rbi_expression_index)position - 1;
}

static struct rbi_array pack_expressions(struct packer *packer, const expression_list *expressions)
{
    LIST(rbi_expression_index) indices = {0};
    EACH (each, *expressions)
        APPEND(indices, pack_expression(packer, *each));
    return APPEND_LIST(packer->schedule, indices);
}

static void pack_test(struct packer *packer, const struct overlap_test *test)
{
    const char *reason =
        test->reach ? format("only && or || may keep it inside '%s'", test->names[0])
        : equal(test->names[0], test->names[1])
            ? format("two iterations may use the same element of '%s'", test->names[0])
            : format("'%s' overlaps '%s'", test->names[0], test->names[1]);
    struct rbi_overlap_test packed = {(uint32_t)packer->loops.count,
                                      append_text(packer->schedule, reason),
                                      .distance = pack_expression(packer, test->distance)};
    for (int side = 0; side < 2; side++) {
        LIST(struct rbi_term) terms = {0};
        EACH (term, test->terms[side])
            APPEND(terms, (struct rbi_term){pack_expression(packer, term->stride),
                                            pack_expression(packer, term->count)});
        packed.bases[side] = pack_expression(packer, test->bases[side]);
        packed.anchors[side] = pack_expression(packer, test->anchors[side]);
        packed.sizes[side] = (uint32_t)test->sizes[side];
        packed.terms[side] = APPEND_LIST(packer->schedule, terms);
        packed.addresses[side] = pack_expression(packer, test->addresses[side]);
        packed.inner_counters[side] = pack_expressions(packer, &test->inner_counters[side]);
    }
    packed.reach = pack_expression(packer, test->reach);
    packed.counter = pack_expression(packer, test->counter);
    packed.outer_counters = pack_expressions(packer, &test->outer_counters);
    APPEND(packer->tests, packed);
}

/* The size that one of the split's directives gives, as the enter marker's operand. */
static rbi_expression_index pack_size(struct packer *packer, const struct split *split,
                                      unsigned index)
{
    EACH (parallel, split->loops) {
        LLVMValueRef enter = (*parallel)->loop->enter, size = operand(enter, index);
        if (!LLVMIsNull(size))
            return pack_expression(packer, expression_of(&packer->plan->expressions, size,
                                                         block_of(packer->plan->flow, enter)));
    }
    return RBI_NO_EXPRESSION;
}

enum { LIKELY_TRIPS = 16, CALL_WORK = 200, MOST_WORK = 1 << 24 };

/* How often the region runs for each iteration of the team that it belongs to. */
static uint32_t repeats_of(const struct loop *region)
{
    uint64_t repeats = 1;
    for (; region && !region->split && repeats < MOST_WORK; region = region->around) {
        int64_t count = LIKELY_TRIPS;
        constant_of(region->trips->count, &count);
        repeats *= (uint64_t)(count < MOST_WORK ? count : MOST_WORK);
    }
    return repeats < MOST_WORK ? (uint32_t)repeats : MOST_WORK;
}

static uint32_t work_of(const struct plan *plan, const struct split *split)
{
    uint64_t work = 0;
    EACH (block, plan->flow->blocks) {
        if (team_of((*block)->region_of) != split)
            continue;
        const uint64_t repeats = repeats_of((*block)->region_of);
        EACH_INSTRUCTION (each, (*block)->ir) {
            if (LLVMIsACallInst(each) && !is_annotation(each) && !LLVMIsAIntrinsicInst(each))
                work += CALL_WORK * repeats;
            else if (!LLVMIsACallInst(each) && !LLVMIsAPHINode(each) && !is_cast(each) &&
                     opcode_of(each) != LLVMBr)
                work += repeats;
        }
    }
    return work < MOST_WORK ? (uint32_t)work : MOST_WORK;
}

static struct rbi_split pack_split(struct packer *packer, const struct layout *layout,
                                   const struct split *split, enum rbi_machine machine)
{
    const unsigned flags = outermost_loop(split)->flags;
    const struct rbi_split packed = {split->parent ? (int32_t)split->parent->index : -1,
                                     split->flags | (split->has_team ? RBI_SPLIT_HAS_TEAM : 0u),
                                     flags & ROOTBALL_LOOP_DIM_3   ? 2
                                     : flags & ROOTBALL_LOOP_DIM_2 ? 1
                                                                   : 0,
                                     (uint32_t)packer->loops.count,
                                     (uint32_t)split->loops.count,
                                     parameters_of(layout, split),
                                     pack_size(packer, split, 2),
                                     pack_size(packer, split, 3),
                                     work_of(packer->plan, split),
                                     repeats_of(outermost_loop(split)->around)};
    struct parallel_loop **loops = loops_by_lanes(split, machine);
    for (size_t i = 0; i < split->loops.count; i++) {
        uint32_t depth = 0;
        while (split->loops.items[depth] != loops[i])
            depth++;
        EACH (test, loops[i]->tests)
            pack_test(packer, test);
        const struct rbi_parallel_loop loop = {
            pack_expression(packer, count_of(&packer->plan->expressions, loops[i]->loop)),
            parameters_of(layout, loops[i]), depth, loops[i]->scatter};
        APPEND(packer->loops, loop);
    }
    return packed;
}

struct rbi_variant pack_variant(struct plan *plan, const struct layout *layout,
                                enum rbi_machine machine, struct text *schedule)
{
    struct packer packer = {plan, schedule, .indices = {0}};
    LIST(struct rbi_argument_place) arguments = {0};
    LIST(struct rbi_split) splits = {0};
    LIST(struct rbi_storage) storage = {0};
    EACH (each, layout->arguments)
        APPEND(arguments, (struct rbi_argument_place){each->index, each->size, each->offset,
                                                      append_text(schedule, each->name)});
    EACH (split, plan->splits)
        APPEND(splits, pack_split(&packer, layout, *split, machine));
    EACH (each, layout->storage) {
        const struct split *team = team_of(each->local->home);
        APPEND(storage,
               (struct rbi_storage){team ? (int32_t)team->index : -1,
                                    pack_expression(&packer, each->size), each->parameters,
                                    each->may_be_near ? RBI_STORAGE_NEAR : RBI_STORAGE_FAR});
    }
    EACH (each, layout->tallies)
        APPEND(storage, (struct rbi_storage){-1, pack_expression(&packer, each->size),
                                             each->parameters, RBI_STORAGE_TALLY});
    struct rbi_variant variant = {.parameter_size = layout->size};
    variant.groups = plan->among_groups ? parameters_of(layout, plan->among_groups) : 0;
    variant.tests = APPEND_LIST(schedule, packer.tests);
    packer.tests.count = 0;
    EACH (test, plan->assumptions)
        pack_test(&packer, test);
    variant.assumptions = APPEND_LIST(schedule, packer.tests);
    variant.expressions = APPEND_LIST(schedule, packer.expressions);
    variant.arguments = APPEND_LIST(schedule, arguments);
    variant.splits = APPEND_LIST(schedule, splits);
    variant.loops = APPEND_LIST(schedule, packer.loops);
    variant.storage = APPEND_LIST(schedule, storage);
    return variant;
}
