/* From IR to expressions, and from those to polynomials. */
#include "compiler/schedule/expressions.h"
#include "compiler/schedule/trips.h"

#include <string.h>

enum { IS_PHASE = 1, LONGEST_PERIOD = 4 };

static void add_loop_once(loop_list *loops, const struct loop *loop)
{
    EACH (each, *loops)
        if (*each == loop)
            return;
    APPEND(*loops, (struct loop *)loop);
}

static void derive(const struct expressions *all, struct expression *made)
{
    made->is_known = made->is_computable = made->operation != RBI_UNKNOWN;
    if (made->operation == RBI_UNKNOWN) {
        if (all->flow->blocks.items[made->value]->body_of)
            APPEND(made->varies_in, all->flow->blocks.items[made->value]->body_of);
    } else if (made->operation == RBI_COUNTER) {
        APPEND(made->varies_in, (struct loop *)made->source);
    } else {
        const struct expression *operands[] = {made->a, made->b, made->c};
        for (size_t i = 0; i < COUNT_OF(operands) && operands[i]; i++) {
            made->is_known &= operands[i]->is_known;
            made->is_computable &= operands[i]->is_computable;
            EACH (loop, operands[i]->varies_in)
                add_loop_once(&made->varies_in, *loop);
        }
        made->is_computable &= made->operation != RBI_LOAD || !made->varies_in.count;
    }
}

static const struct expression *make(struct expressions *all, struct expression identity)
{
    const size_t size = offsetof(struct expression, number);
    struct expression *made = table_find(&all->by_identity, &identity, size);
    if (made)
        return made;
    made = allocate(sizeof *made);
    *made = identity;
    made->number = all->count++;
    derive(all, made);
    table_add(&all->by_identity, made, size, made);
    return made;
}

const struct expression *constant_expression(struct expressions *all, int64_t value)
{
    return make(all, (struct expression){RBI_CONSTANT, 64, .value = value});
}

static const struct expression *binary(struct expressions *all, enum rbi_operator operation,
                                       unsigned bits, const struct expression *a,
                                       const struct expression *b)
{
    const bool adds_nothing = operation == RBI_ADD && b->operation == RBI_CONSTANT && !b->value;
    return adds_nothing ? a : make(all, (struct expression){operation, bits, a, b, .value = 0});
}

const struct expression *combine_expressions(struct expressions *all, enum rbi_operator operation,
                                             const struct expression *a, const struct expression *b)
{
    return binary(all, operation, 64, a, b);
}

static const struct expression *resized(struct expressions *all, const struct expression *a,
                                        unsigned bits)
{
    return make(all, (struct expression){RBI_RESIZE, bits, a, .value = 0});
}

static const struct expression *unsigned_of(struct expressions *all, const struct expression *a,
                                            unsigned bits)
{
    return make(all, (struct expression){RBI_UNSIGNED, 64, a, .value = bits});
}

/* One that is new in each iteration of `loop`, which may be null. */
static const struct expression *unknown_in(struct expressions *all, const struct loop *loop,
                                           LLVMValueRef value, const struct expression *likely)
{
    return make(all, (struct expression){RBI_UNKNOWN, bits_of(value), likely,
                                         .value = loop ? (int64_t)loop->header->order : 0,
                                         .source = value});
}

static const struct expression *unknown(struct expressions *all, LLVMValueRef value,
                                        const struct expression *likely)
{
    const struct block *block = block_of(all->flow, value);
    return unknown_in(all, block ? block->body_of : NULL, value, likely);
}

const struct expression *count_of(struct expressions *all, const struct loop *loop)
{
    return loop->trips->count ? expression_of(all, loop->trips->count, loop->preheader) : NULL;
}

const struct expression *counter_of(struct expressions *all, const struct loop *loop)
{
    return make(all, (struct expression){RBI_COUNTER, 64, count_of(all, loop), .source = loop});
}

/* The counter's remainder, which a launch can try all values of, however long the loop is. */
static const struct expression *phase_of(struct expressions *all, const struct loop *loop,
                                         int64_t period)
{
    return make(all, (struct expression){RBI_COUNTER, 64, constant_expression(all, period),
                                         .value = IS_PHASE, .source = loop});
}

bool is_phase(const struct expression *expression)
{
    return expression->operation == RBI_COUNTER && expression->value == IS_PHASE;
}

/* For `now = 1 - now` and `now ^= 1`, the second value; else null. */
static const struct expression *toggled(struct expressions *all, const struct loop *loop,
                                        LLVMValueRef phi, const struct expression *first)
{
    LLVMValueRef next = next_value(loop, phi);
    int64_t value;
    if (opcode_of(next) == LLVMSub && operand(next, 1) == phi &&
        constant_of(operand(next, 0), &value))
        return binary(all, RBI_SUBTRACT, bits_of(phi), constant_expression(all, value), first);
    if (opcode_of(next) == LLVMXor && operand(next, 0) == phi &&
        constant_of(operand(next, 1), &value))
        return binary(all, RBI_XOR, bits_of(phi), first, constant_expression(all, value));
    return NULL;
}

/* For a variable whose values recur, as pointers do that are swapped after each step; else null. */
static const struct expression *of_cycle(struct expressions *all, const struct loop *loop,
                                         LLVMValueRef phi)
{
    const struct expression *values[LONGEST_PERIOD] = {0};
    int64_t period = 0;
    LLVMValueRef each = phi;
    do {
        values[period++] = expression_of(all, initial_value(loop, each), loop->preheader);
        each = next_value(loop, each);
    } while (each != phi && period < LONGEST_PERIOD && LLVMIsAPHINode(each) &&
             block_of(all->flow, each) == loop->header);
    if (each != phi && !(values[period = 1] = toggled(all, loop, phi, values[0])))
        return NULL;
    period += each != phi;
    const struct expression *value = values[0];
    for (int64_t at = 1; at < period; at++) {
        const struct expression *is_now =
            binary(all, RBI_EQUAL, 1, phase_of(all, loop, period), constant_expression(all, at));
        value = make(all, (struct expression){RBI_SELECT, bits_of(phi), is_now, values[at], value,
                                              .value = 0});
    }
    return value;
}

/* For the `step + 1` of `(step + 1) % 2`, a sum with the same remainder that has the phase. */
static const struct expression *by_phase(struct expressions *all, const struct expression *dividend,
                                         int64_t period)
{
    if (period < 2 || period > LONGEST_PERIOD)
        return dividend;
    polynomial sum = expand(dividend);
    EACH (each, sum) {
        if (each->coefficient < 0 || each->count > 1 ||
            (each->count && each->factors[0]->operation != RBI_COUNTER))
            return dividend;
        if (each->count && !is_phase(each->factors[0]))
            each->factors[0] = phase_of(all, each->factors[0]->source, period);
    }
    return collapse_polynomial(all, &sum);
}

static const struct expression *of_phi(struct expressions *all, LLVMValueRef phi,
                                       const struct block *block)
{
    const struct loop *loop =
        block->body_of && block->body_of->header == block ? block->body_of : NULL;
    /* Blocks come in order, so the earliest predecessor is no back edge. */
    const struct block *from = block->predecessors.items[0];
    EACH (each, block->predecessors)
        from = (*each)->order < from->order ? *each : from;
    const struct expression *first = expression_of(all, incoming_from(phi, from->ir), from);
    const struct induction *induction = loop ? induction_of(loop, phi) : NULL;
    const struct expression *cycle = loop && !induction ? of_cycle(all, loop, phi) : NULL;
    if (!induction)
        return cycle ? cycle : unknown(all, phi, first);
    const struct expression *counter = counter_of(all, loop);
    const struct expression *travelled =
        binary(all, RBI_MULTIPLY, 64, expression_of(all, induction->step, from), counter);
    return resized(all, binary(all, RBI_ADD, 64, first, travelled), bits_of(phi));
}

static const struct expression *of_load(struct expressions *all, LLVMValueRef load,
                                        const struct block *block)
{
    const struct access access = access_of_load(all->memory, load);
    const bool is_argument = is_call_to(access.base, "rootball_argument");
    if (access.local || !is_pure(load))
        return unknown(all, load, NULL);
    bool is_safe = true;
    EACH (other, all->memory->accesses)
        is_safe &= is_argument || !(*other)->writes || !may_alias(&access, *other);
    return make(all, (struct expression){RBI_LOAD, bits_of(load),
                                         expression_of(all, access.address, block),
                                         .value = is_argument, .source = is_safe ? NULL : load});
}

static const struct expression *of_address(struct expressions *all, LLVMValueRef gep,
                                           const struct block *block)
{
    const struct offset offset = offset_of(gep, all->memory->layout);
    const struct expression *sum = expression_of(all, operand(gep, 0), block);
    EACH (each, offset.indices)
        sum = binary(all, RBI_ADD, 64, sum,
                     binary(all, RBI_MULTIPLY, 64, expression_of(all, each->index, block),
                            constant_expression(all, each->scale)));
    return binary(all, RBI_ADD, 64, sum, constant_expression(all, offset.constant));
}

static const struct expression *of_comparison(struct expressions *all, LLVMIntPredicate is,
                                              const struct expression *a,
                                              const struct expression *b)
{
    const bool is_swapped =
        is == LLVMIntUGT || is == LLVMIntULE || is == LLVMIntSGT || is == LLVMIntSLE;
    const bool is_negated = is == LLVMIntNE || is == LLVMIntUGE || is == LLVMIntULE ||
                            is == LLVMIntSGE || is == LLVMIntSLE;
    const enum rbi_operator operation = is <= LLVMIntNE    ? RBI_EQUAL
                                        : is <= LLVMIntULE ? RBI_BELOW
                                                           : RBI_LESS;
    const struct expression *result =
        binary(all, operation, 1, is_swapped ? b : a, is_swapped ? a : b);
    return is_negated ? binary(all, RBI_XOR, 1, result, constant_expression(all, -1)) : result;
}

static const struct expression *of_arithmetic(struct expressions *all, LLVMValueRef value,
                                              const struct block *block)
{
    static const struct {
        LLVMOpcode opcode;
        enum rbi_operator operation;
        bool is_unsigned;
    } operators[] = {{LLVMAdd, RBI_ADD, false},        {LLVMSub, RBI_SUBTRACT, false},
                     {LLVMMul, RBI_MULTIPLY, false},   {LLVMSDiv, RBI_DIVIDE, false},
                     {LLVMUDiv, RBI_DIVIDE, true},     {LLVMSRem, RBI_REMAINDER, false},
                     {LLVMURem, RBI_REMAINDER, true},  {LLVMAnd, RBI_AND, false},
                     {LLVMOr, RBI_OR, false},          {LLVMXor, RBI_XOR, false},
                     {LLVMShl, RBI_SHIFT_LEFT, false}, {LLVMAShr, RBI_SHIFT_RIGHT, false},
                     {LLVMLShr, RBI_SHIFT_RIGHT, true}};
    const unsigned bits = bits_of(value);
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (operators[i].opcode != opcode_of(value))
            continue;
        const struct expression *a = expression_of(all, operand(value, 0), block);
        const struct expression *b = expression_of(all, operand(value, 1), block);
        if (opcode_of(value) == LLVMShl && b->operation == RBI_CONSTANT && b->value >= 0 &&
            b->value < 62)
            return binary(all, RBI_MULTIPLY, bits, a,
                          constant_expression(all, INT64_C(1) << b->value));
        if (b->operation == RBI_CONSTANT && operators[i].operation == RBI_REMAINDER)
            a = by_phase(all, a, b->value);
        if (b->operation == RBI_CONSTANT && operators[i].operation == RBI_AND && b->value == 1)
            a = by_phase(all, a, 2);
        if (!operators[i].is_unsigned)
            return binary(all, operators[i].operation, bits, a, b);
        return resized(all,
                       binary(all, operators[i].operation, 64, unsigned_of(all, a, bits),
                              unsigned_of(all, b, bits)),
                       bits);
    }
    return unknown(all, value, NULL);
}

static const struct expression *translate(struct expressions *all, LLVMValueRef value,
                                          const struct block *block)
{
    int64_t constant = 0;
    if (constant_of(value, &constant) || LLVMIsAConstantPointerNull(value))
        return constant_expression(all, constant);
    if (is_call_to(value, "rootball_argument") && constant_of(operand(value, 0), &constant))
        return make(all, (struct expression){RBI_ARGUMENT, 64, .value = constant});
    if (is_call_to(value, "rootball_gang_count"))
        return make(all, (struct expression){RBI_GANGS, 64, .value = 0});
    if (!is_integer(value) && !is_pointer(value))
        return unknown(all, value, NULL);
#define OPERAND(index) expression_of(all, operand(value, index), block)
    switch (opcode_of(value)) {
    case LLVMPHI:
        return of_phi(all, value, block);
    case LLVMLoad:
        return of_load(all, value, block);
    case LLVMGetElementPtr:
        return of_address(all, value, block);
    case LLVMICmp:
        return of_comparison(all, LLVMGetICmpPredicate(value), OPERAND(0), OPERAND(1));
    case LLVMSelect:
        return make(all, (struct expression){RBI_SELECT, bits_of(value), OPERAND(0), OPERAND(1),
                                             OPERAND(2), .value = 0});
    case LLVMZExt:
        return unsigned_of(all, OPERAND(0), bits_of(operand(value, 0)));
    case LLVMTrunc:
        return resized(all, OPERAND(0), bits_of(value));
    case LLVMSExt:
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMFreeze:
        return OPERAND(0);
    default:
        return of_arithmetic(all, value, block);
    }
#undef OPERAND
}

const struct expression *expression_of(struct expressions *all, LLVMValueRef value,
                                       const struct block *user)
{
    const struct block *block = block_of(all->flow, value);
    const struct expression *expression = table_get(&all->by_value, value);
    if (!expression) {
        expression = translate(all, value, block ? block : user);
        table_put(&all->by_value, value, expression);
    }
    /* After its loop, a counter is past its last iteration. */
    EACH (each, expression->varies_in) {
        const struct loop *loop = block ? block->body_of : NULL;
        if (is_in_body(*each, user))
            continue;
        while (loop && !is_in_body(loop, user))
            loop = loop->outer;
        return unknown_in(all, loop, value, expression);
    }
    return expression;
}

bool varies_in(const struct expression *expression, const struct loop *loop)
{
    EACH (each, expression->varies_in)
        if (is_in_body(loop, (*each)->header))
            return true;
    return false;
}

void add_counter_once(expression_list *counters, const struct expression *counter)
{
    EACH (each, *counters)
        if (*each == counter)
            return;
    APPEND(*counters, counter);
    const size_t order = ((const struct loop *)counter->source)->header->order;
    for (const struct expression **at = &counters->items[counters->count - 1];
         at > counters->items && ((const struct loop *)at[-1]->source)->header->order > order;
         at--) {
        at[0] = at[-1];
        at[-1] = counter;
    }
}

static void find_counters(const struct expression *expression, bool is_in_load,
                          expression_list *counters)
{
    if (!expression || expression->operation == RBI_UNKNOWN || !expression->varies_in.count)
        return;
    if (expression->operation == RBI_COUNTER && (is_in_load || is_phase(expression)))
        add_counter_once(counters, expression);
    is_in_load =
        expression->operation == RBI_LOAD || (is_in_load && expression->operation != RBI_COUNTER);
    find_counters(expression->a, is_in_load, counters);
    find_counters(expression->b, is_in_load, counters);
    find_counters(expression->c, is_in_load, counters);
}

void find_table_counters(const struct expression *expression, expression_list *counters)
{
    find_counters(expression, false, counters);
}

void find_unsafe_loads(const struct expression *expression, value_list *loads)
{
    if (!expression || expression->operation == RBI_UNKNOWN)
        return;
    if (expression->operation == RBI_LOAD && expression->source && expression->is_known)
        add_value_once(loads, (LLVMValueRef)expression->source);
    find_unsafe_loads(expression->a, loads);
    find_unsafe_loads(expression->b, loads);
    find_unsafe_loads(expression->c, loads);
}

/* ---- Polynomials ---- */

/* Past these, an expression is left whole, as one factor. */
enum { MAX_MONOMIALS = 32, MAX_DEPTH = 24 };

static int64_t wrapping_product(int64_t a, int64_t b)
{
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

void add_monomial(polynomial *sum, struct monomial monomial)
{
    EACH (each, *sum) {
        if (each->count != monomial.count ||
            memcmp(each->factors, monomial.factors, monomial.count * sizeof *each->factors) != 0)
            continue;
        each->coefficient = (int64_t)((uint64_t)each->coefficient + (uint64_t)monomial.coefficient);
        if (!each->coefficient)
            *each = sum->items[--sum->count];
        return;
    }
    if (monomial.coefficient)
        APPEND(*sum, monomial);
}

static bool multiply(const polynomial *a, const polynomial *b, polynomial *product)
{
    EACH (x, *a) {
        EACH (y, *b) {
            if (x->count + y->count > MAX_FACTORS || product->count > MAX_MONOMIALS)
                return false;
            struct monomial both = *x;
            both.coefficient = wrapping_product(x->coefficient, y->coefficient);
            for (size_t i = 0; i < y->count; i++) {
                size_t at = both.count++;
                for (; at > 0 && both.factors[at - 1]->number > y->factors[i]->number; at--)
                    both.factors[at] = both.factors[at - 1];
                both.factors[at] = y->factors[i];
            }
            add_monomial(product, both);
        }
    }
    return true;
}

static polynomial expand_to(const struct expression *expression, int depth)
{
    const uint32_t operation = expression->operation;
    polynomial result = {0}, whole = {0};
    if (operation == RBI_CONSTANT) {
        add_monomial(&result, (struct monomial){expression->value, .count = 0});
        return result;
    }
    APPEND(whole, (struct monomial){1, 1, {expression}});
    if (expression->bits < 32 || depth == 0)
        return whole;
    if (operation == RBI_RESIZE || (operation == RBI_UNSIGNED && expression->value >= 32))
        return expand_to(expression->a, depth);
    if (operation != RBI_ADD && operation != RBI_SUBTRACT && operation != RBI_MULTIPLY)
        return whole;
    polynomial a = expand_to(expression->a, depth - 1), b = expand_to(expression->b, depth - 1);
    if (operation == RBI_MULTIPLY)
        return multiply(&a, &b, &result) ? result : whole;
    EACH (each, b) {
        each->coefficient = wrapping_product(each->coefficient, operation == RBI_ADD ? 1 : -1);
        add_monomial(&a, *each);
    }
    return a;
}

polynomial expand(const struct expression *expression)
{
    return expand_to(expression, MAX_DEPTH);
}

const struct expression *collapse_polynomial(struct expressions *all, const polynomial *sum)
{
    const struct expression *result = NULL;
    EACH (each, *sum) {
        const struct expression *product = constant_expression(all, each->coefficient);
        for (size_t i = 0; i < each->count; i++)
            product = binary(all, RBI_MULTIPLY, 64, product, each->factors[i]);
        result = result ? binary(all, RBI_ADD, 64, result, product) : product;
    }
    return result ? result : constant_expression(all, 0);
}

bool is_constant_polynomial(const polynomial *sum, int64_t *value)
{
    *value = sum->count ? sum->items[0].coefficient : 0;
    return sum->count == 0 || (sum->count == 1 && sum->items[0].count == 0);
}

static polynomial *stride_in(struct strided *strided, const struct loop *loop)
{
    EACH (stride, strided->strides)
        if (stride->loop == loop)
            return &stride->bytes;
    APPEND(strided->strides, (struct stride){loop, .bytes = {0}});
    return &strided->strides.items[strided->strides.count - 1].bytes;
}

bool find_strides(const struct expression *address, const struct loop *loop, struct strided *result)
{
    *result = (struct strided){.start = {0}};
    stride_in(result, loop);
    const polynomial sum = expand(address);
    EACH (each, sum) {
        struct monomial rest = {each->coefficient, .count = 0};
        const struct loop *counted = NULL;
        for (size_t i = 0; i < each->count; i++) {
            const struct expression *factor = each->factors[i];
            if (!varies_in(factor, loop))
                rest.factors[rest.count++] = factor;
            else if (factor->operation == RBI_COUNTER && !is_phase(factor) && !counted)
                counted = factor->source;
            else
                return false;
        }
        add_monomial(counted ? stride_in(result, counted) : &result->start, rest);
    }
    return true;
}
