/* Combines values across a team. All that one loop reduces lies side by side in a *state*, and a
 * function that combines two states is made for it. kernel/team.c does the rest. */
#include "compiler/schedule/builder.h"

#include <math.h>
#include <string.h>

/* Where a part is in the state. */
struct place {
    uint64_t value, stamp;
};

static LLVMTypeRef element_type(LLVMTypeRef type)
{
    return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

static bool is_floating(LLVMTypeRef type)
{
    return LLVMGetTypeKind(element_type(type)) != LLVMIntegerTypeKind;
}

static LLVMValueRef constant(LLVMTypeRef type, double value)
{
    LLVMTypeRef element = element_type(type);
    LLVMValueRef one = is_floating(type) ? LLVMConstReal(element, value)
                                         : LLVMConstInt(element, (unsigned)value, false);
    if (element == type)
        return one;
    value_list elements = {0};
    while (elements.count < LLVMGetVectorSize(type))
        APPEND(elements, one);
    return LLVMConstVector(elements.items, (unsigned)elements.count);
}

static LLVMValueRef is_nan(LLVMBuilderRef builder, LLVMValueRef value)
{
    return LLVMBuildFCmp(builder, LLVMRealUNO, value, value, "");
}

static LLVMValueRef weakest_value(const struct part *part)
{
    return constant(LLVMTypeOf(part->own),
                    part->carried.operation == ROOTBALL_REDUCE_MAX ? -INFINITY : INFINITY);
}

LLVMValueRef neutral_value(const struct part *part)
{
    const int operation = part->carried.operation;
    if (part->carried.takes_nan)
        return weakest_value(part);
    if (operation == FROM_LEADER)
        return LLVMConstNull(LLVMTypeOf(part->own));
    if (is_idempotent(&part->carried))
        return part->initial;
    return constant(LLVMTypeOf(part->own), operation == ROOTBALL_REDUCE_MULTIPLY ||
                                               operation == ROOTBALL_REDUCE_PRODUCT_REAL);
}

static LLVMValueRef call_intrinsic(struct emitter *emitter, const char *name, LLVMValueRef a,
                                   LLVMValueRef b)
{
    LLVMTypeRef type = LLVMTypeOf(a);
    LLVMValueRef callee = LLVMGetIntrinsicDeclaration(
        emitter->module, LLVMLookupIntrinsicID(name, strlen(name)), &type, 1);
    return LLVMBuildCall2(emitter->builder, LLVMGlobalGetValueType(callee), callee,
                          (LLVMValueRef[]){a, b}, 2, "");
}

static LLVMValueRef is_true(LLVMBuilderRef builder, LLVMValueRef value)
{
    LLVMValueRef zero = LLVMConstNull(LLVMTypeOf(value));
    return is_floating(LLVMTypeOf(value)) ? LLVMBuildFCmp(builder, LLVMRealUNE, value, zero, "")
                                          : LLVMBuildICmp(builder, LLVMIntNE, value, zero, "");
}

static LLVMValueRef reduce_logically(LLVMBuilderRef builder, const struct carried *carried,
                                     LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef truth =
        LLVMBuildBinOp(builder, carried->operation == ROOTBALL_REDUCE_AND ? LLVMAnd : LLVMOr,
                       is_true(builder, a), is_true(builder, b), "");
    LLVMValueRef result =
        LLVMBuildSelect(builder, truth, constant(LLVMTypeOf(a), 1), constant(LLVMTypeOf(a), 0), "");
    return carried->is_found_logical
               ? LLVMBuildSelect(builder, LLVMBuildICmp(builder, LLVMIntEQ, a, b, ""), a, result,
                                 "")
               : result;
}

static int operation_for(const struct carried *carried)
{
    if (!carried->is_bool || carried->operation == ROOTBALL_REDUCE_BIT_XOR)
        return carried->operation;
    switch (carried->operation) {
    case ROOTBALL_REDUCE_MULTIPLY:
    case ROOTBALL_REDUCE_MIN:
    case ROOTBALL_REDUCE_BIT_AND:
    case ROOTBALL_REDUCE_AND:
        return ROOTBALL_REDUCE_BIT_AND;
    default:
        return ROOTBALL_REDUCE_BIT_OR;
    }
}

static LLVMValueRef reduce(struct emitter *emitter, const struct carried *carried, LLVMValueRef a,
                           LLVMValueRef b)
{
    LLVMBuilderRef builder = emitter->builder;
    const bool floats = is_floating(LLVMTypeOf(a));
    const int operation = operation_for(carried);
    if (carried->takes_nan) {
        const char *extreme = operation == ROOTBALL_REDUCE_MAX ? "llvm.maxnum" : "llvm.minnum";
        return LLVMBuildSelect(builder, LLVMBuildFCmp(builder, LLVMRealUNO, a, b, ""),
                               LLVMBuildFAdd(builder, a, b, ""),
                               call_intrinsic(emitter, extreme, a, b), "");
    }
    switch (operation) {
    case ROOTBALL_REDUCE_ADD:
        return LLVMBuildBinOp(builder, floats ? LLVMFAdd : LLVMAdd, a, b, "");
    case ROOTBALL_REDUCE_MULTIPLY:
        return LLVMBuildBinOp(builder, floats ? LLVMFMul : LLVMMul, a, b, "");
    case ROOTBALL_REDUCE_MAX:
        return call_intrinsic(emitter,
                              floats               ? "llvm.maxnum"
                              : carried->is_signed ? "llvm.smax"
                                                   : "llvm.umax",
                              a, b);
    case ROOTBALL_REDUCE_MIN:
        return call_intrinsic(emitter,
                              floats               ? "llvm.minnum"
                              : carried->is_signed ? "llvm.smin"
                                                   : "llvm.umin",
                              a, b);
    case ROOTBALL_REDUCE_AND:
    case ROOTBALL_REDUCE_OR:
        return reduce_logically(builder, carried, a, b);
    default:
        return LLVMBuildBinOp(builder,
                              operation == ROOTBALL_REDUCE_BIT_AND  ? LLVMAnd
                              : operation == ROOTBALL_REDUCE_BIT_OR ? LLVMOr
                                                                    : LLVMXor,
                              a, b, "");
    }
}

/* Part `at` of a combined with b. A complex product also needs the part beside it. */
static LLVMValueRef reduce_part(struct emitter *emitter, const part_list *parts, size_t at,
                                const LLVMValueRef *a, const LLVMValueRef *b)
{
    LLVMBuilderRef builder = emitter->builder;
    const struct carried *carried = &parts->items[at].carried;
    if (carried->operation == ROOTBALL_REDUCE_PRODUCT_REAL)
        return LLVMBuildFSub(builder, LLVMBuildFMul(builder, a[at], b[at], ""),
                             LLVMBuildFMul(builder, a[at + 1], b[at + 1], ""), "");
    if (carried->operation == ROOTBALL_REDUCE_PRODUCT_IMAGINARY)
        return LLVMBuildFAdd(builder, LLVMBuildFMul(builder, a[at - 1], b[at], ""),
                             LLVMBuildFMul(builder, a[at], b[at - 1], ""), "");
    return reduce(emitter, carried, a[at], b[at]);
}

static LLVMValueRef address_in(struct emitter *emitter, LLVMValueRef state, uint64_t offset)
{
    LLVMValueRef index = LLVMConstInt(emitter->wide, offset, false);
    return LLVMBuildInBoundsGEP2(emitter->builder, emitter->byte, state, &index, 1, "");
}

static LLVMValueRef load_from(struct emitter *emitter, LLVMTypeRef type, LLVMValueRef state,
                              uint64_t offset)
{
    return LLVMBuildLoad2(emitter->builder, type, address_in(emitter, state, offset), "");
}

static void store_in(struct emitter *emitter, LLVMValueRef value, LLVMValueRef state,
                     uint64_t offset)
{
    LLVMBuildStore(emitter->builder, value, address_in(emitter, state, offset));
}

static LLVMValueRef *load_parts(struct emitter *emitter, const part_list *parts,
                                const struct place *places, LLVMValueRef state)
{
    LLVMValueRef *values = allocate((parts->count + 1) * sizeof *values);
    for (size_t i = 0; i < parts->count; i++)
        values[i] = load_from(emitter, LLVMTypeOf(parts->items[i].own), state, places[i].value);
    return values;
}

static void combine_states(struct emitter *emitter, const part_list *parts,
                           const struct place *places, uint64_t size, LLVMValueRef into,
                           LLVMValueRef from)
{
    LLVMBuilderRef builder = emitter->builder;
    if (parts->count && parts->items[0].carried.operation == FROM_LEADER) {
        for (uint64_t at = 0; at < size; at += sizeof(uint32_t))
            store_in(emitter,
                     LLVMBuildOr(builder, load_from(emitter, emitter->word, into, at),
                                 load_from(emitter, emitter->word, from, at), ""),
                     into, at);
        return;
    }
    const LLVMValueRef *a = load_parts(emitter, parts, places, into);
    const LLVMValueRef *b = load_parts(emitter, parts, places, from);
    for (size_t i = 0; i < parts->count; i++) {
        if (!parts->items[i].own_stamp) {
            store_in(emitter, reduce_part(emitter, parts, i, a, b), into, places[i].value);
            continue;
        }
        LLVMValueRef own = load_from(emitter, emitter->wide, into, places[i].stamp);
        LLVMValueRef other = load_from(emitter, emitter->wide, from, places[i].stamp);
        LLVMValueRef is_later = LLVMBuildICmp(builder, LLVMIntUGT, other, own, "");
        store_in(emitter, LLVMBuildSelect(builder, is_later, b[i], a[i], ""), into,
                 places[i].value);
        store_in(emitter, LLVMBuildSelect(builder, is_later, other, own, ""), into,
                 places[i].stamp);
    }
}

static LLVMValueRef make_combiner(const struct emitter *emitter, const part_list *parts,
                                  const struct place *places, uint64_t size)
{
    LLVMContextRef context = LLVMGetModuleContext(emitter->module);
    LLVMTypeRef parameters[] = {emitter->pointer, emitter->pointer};
    LLVMValueRef combiner =
        LLVMAddFunction(emitter->module, "rootball_combine",
                        LLVMFunctionType(LLVMVoidTypeInContext(context), parameters, 2, false));
    LLVMSetLinkage(combiner, LLVMInternalLinkage);
    add_attribute(combiner, "alwaysinline", 0);
    struct emitter own = *emitter;
    own.builder = LLVMCreateBuilderInContext(context);
    LLVMPositionBuilderAtEnd(own.builder, LLVMAppendBasicBlockInContext(context, combiner, ""));
    combine_states(&own, parts, places, size, LLVMGetParam(combiner, 0), LLVMGetParam(combiner, 1));
    LLVMBuildRetVoid(own.builder);
    LLVMDisposeBuilder(own.builder);
    return combiner;
}

static uint64_t place_in(struct emitter *emitter, LLVMTypeRef type, uint64_t *size,
                         uint64_t *alignment)
{
    const uint64_t own = LLVMABIAlignmentOfType(emitter->plan->memory->layout, type);
    const uint64_t offset = (*size + own - 1) / own * own;
    *size = offset + LLVMABISizeOfType(emitter->plan->memory->layout, type);
    *alignment = own > *alignment ? own : *alignment;
    return offset;
}

static LLVMValueRef new_state(struct emitter *emitter, uint64_t size)
{
    LLVMTypeRef type = LLVMArrayType2(emitter->word, size / sizeof(uint32_t));
    LLVMValueRef state = new_local(emitter, type, 16);
    LLVMBuildStore(emitter->builder, LLVMConstNull(type), state);
    return state;
}

static void fill_states(struct emitter *emitter, const struct part *part, struct place place,
                        LLVMValueRef counts, LLVMValueRef state, LLVMValueRef neutral)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef nothing = neutral_value(part), own = part->own;
    /* It may never have been set, and must not spoil the words that it shares with others. */
    if (part->carried.operation >= LAST_VALUE) {
        nothing = LLVMBuildFreeze(builder, nothing, "");
        own = LLVMBuildFreeze(builder, own, "");
    }
    store_in(emitter, nothing, neutral, place.value);
    store_in(emitter, counts ? LLVMBuildSelect(builder, counts, own, nothing, "") : own, state,
             place.value);
    if (part->own_stamp)
        store_in(emitter,
                 counts ? LLVMBuildSelect(builder, counts, part->own_stamp,
                                          LLVMConstNull(emitter->wide), "")
                        : part->own_stamp,
                 state, place.stamp);
}

/* A NaN that was there before the loop gives way to the loop's numbers, if it had any. */
static LLVMValueRef after_initial(struct emitter *emitter, const struct part *part,
                                  LLVMValueRef total)
{
    LLVMBuilderRef builder = emitter->builder;
    LLVMValueRef gives_way =
        LLVMBuildAnd(builder, is_nan(builder, part->initial),
                     LLVMBuildFCmp(builder, LLVMRealUNE, total, weakest_value(part), ""), "");
    return LLVMBuildSelect(builder, gives_way, total,
                           reduce(emitter, &part->carried, part->initial, total), "");
}

static void take_results(struct emitter *emitter, part_list *parts, const LLVMValueRef *totals)
{
    LLVMValueRef *initial = allocate((parts->count + 1) * sizeof *initial);
    for (size_t i = 0; i < parts->count; i++)
        initial[i] = parts->items[i].initial;
    for (size_t i = 0; i < parts->count; i++)
        parts->items[i].result = parts->items[i].carried.takes_nan
                                     ? after_initial(emitter, &parts->items[i], totals[i])
                                 : is_idempotent(&parts->items[i].carried)
                                     ? totals[i]
                                     : reduce_part(emitter, parts, i, initial, totals);
}

LLVMValueRef combine_parts(struct emitter *emitter, part_list *parts, const struct split *team,
                           LLVMValueRef counts, bool finishes)
{
    struct place *places = allocate((parts->count + 1) * sizeof *places);
    uint64_t size = 0, alignment = sizeof(uint32_t);
    for (size_t i = 0; i < parts->count; i++) {
        places[i].value = place_in(emitter, LLVMTypeOf(parts->items[i].own), &size, &alignment);
        if (parts->items[i].own_stamp)
            places[i].stamp = place_in(emitter, emitter->wide, &size, &alignment);
    }
    size = (size + alignment - 1) / alignment * alignment;
    if (size > RBI_RESULT_BYTES)
        die("a kernel's threads would exchange more than %d bytes of variables at one point\n"
            "  fix: keep them in an array",
            RBI_RESULT_BYTES);
    LLVMValueRef state = new_state(emitter, size), neutral = new_state(emitter, size);
    for (size_t i = 0; i < parts->count; i++)
        fill_states(emitter, &parts->items[i], places[i], counts, state, neutral);

    note_waiting(emitter, team, finishes);
    if (!team && size > emitter->layout->partial_size)
        emitter->layout->partial_size = (uint32_t)size;
    LLVMValueRef words = LLVMConstInt(emitter->word, size / sizeof(uint32_t), false);
    LLVMValueRef combiner = make_combiner(emitter, parts, places, size);
    LLVMValueRef exchange = emitter->machine == RBI_MACHINE_GPU && size
                                ? new_shared(emitter, size * RBI_WARP)
                                : LLVMConstNull(emitter->pointer);
    LLVMValueRef launch = launch_parameters(emitter), goes_on = NULL;
    if (finishes)
        goes_on = CALL_TEAM(emitter, "finish", emitter->self, launch, state, neutral, words,
                            combiner, exchange);
    else
        CALL_TEAM(emitter, "reduce", emitter->self, team_size(emitter, team), launch, state,
                  neutral, words, combiner, exchange);
    take_results(emitter, parts, load_parts(emitter, parts, places, state));
    return goes_on;
}
