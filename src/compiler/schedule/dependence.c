/* Takes each store of the loop with each access that it may alias. A pair is settled here if its
 * addresses differ by constants. If they rest on the kernel's arguments, such as two pointers or
 * the width of a grid, it becomes a test for the launch. */
#include "compiler/schedule/dependence.h"
#include "compiler/schedule/trips.h"
#include "kernel/overlap.h"

struct reference {
    const struct access *access;
    const struct expression *base;
    struct strided strided;
    bool is_strided;
};

typedef LIST(struct reference) reference_list;

enum verdict { APART, OVERLAPPING, IN_DOUBT };

static struct reference refer(struct expressions *all, const struct access *access,
                              const struct loop *loop)
{
    struct reference reference = {access, .base = NULL};
    if (!access->base)
        return reference;
    reference.base = expression_of(all, access->base, access->block);
    reference.is_strided = loop && access->size &&
                           find_strides(expression_of(all, access->address, access->block), loop,
                                        &reference.strided) &&
                           reference.strided.strides.count <= RBI_MAX_TERMS;
    return reference;
}

static polynomial distance_between(const struct reference *a, const struct reference *b)
{
    polynomial distance = {0};
    EACH (each, a->strided.start)
        add_monomial(&distance, *each);
    EACH (each, b->strided.start) {
        struct monomial negative = *each;
        negative.coefficient = (int64_t) - (uint64_t)negative.coefficient;
        add_monomial(&distance, negative);
    }
    return distance;
}

/* With each unknown factor a different number, all larger than SAMPLE_TRIPS. */
enum { SAMPLE_TRIPS = 500, SAMPLE_BASE = 1009, SAMPLE_SPACING = 1013 };

static int64_t sample(const polynomial *sum)
{
    uint64_t total = 0;
    EACH (each, *sum) {
        uint64_t product = (uint64_t)each->coefficient;
        for (size_t i = 0; i < each->count; i++)
            product *= SAMPLE_BASE + SAMPLE_SPACING * each->factors[i]->number;
        total += product;
    }
    return (int64_t)total;
}

/* Counts that are not constant are taken to be `own` for the loop, and `inner` for those in it. */
static struct rbi_strided_access with_counts(const struct reference *reference, int64_t own,
                                             int64_t inner, bool *is_constant)
{
    struct rbi_strided_access access = {(int64_t)reference->access->size, .count = 0};
    EACH (stride, reference->strided.strides) {
        int64_t count = access.count ? inner : own, ignored;
        constant_of(stride->loop->trips->count, &count);
        *is_constant &= is_constant_polynomial(&stride->bytes, &ignored);
        access.strides[access.count] = sample(&stride->bytes);
        access.counts[access.count++] = count;
    }
    return access;
}

/* An address that moves on in every iteration is in an array, and so in no global of one element.
 */
static bool passes_by(const struct reference *moving, const struct reference *global)
{
    LLVMValueRef variable = global->access->base;
    if (!moving->is_strided || !variable || !LLVMIsAGlobalVariable(variable))
        return false;
    const LLVMTypeKind kind = LLVMGetTypeKind(LLVMGlobalGetValueType(variable));
    const struct block *block = moving->access->block;
    int64_t stride = 0;
    EACH (each, moving->strided.strides)
        if (each->loop == block->body_of && !is_constant_polynomial(&each->bytes, &stride))
            return false;
    return kind != LLVMArrayTypeKind && kind != LLVMStructTypeKind && kind != LLVMVectorTypeKind &&
           stride && moving->access->size == global->access->size &&
           dominates(block, block->body_of->latch);
}

static enum verdict judge(const struct reference *a, const struct reference *b)
{
    const int64_t endless = INT64_C(1) << 40;
    if (passes_by(a, b) || passes_by(b, a))
        return APART;
    if (!a->is_strided || !b->is_strided || a->base != b->base)
        return IN_DOUBT;
    const polynomial difference = distance_between(a, b);
    int64_t distance;
    bool is_constant = is_constant_polynomial(&difference, &distance);
    struct rbi_strided_access x = with_counts(a, endless, endless, &is_constant);
    struct rbi_strided_access y = with_counts(b, endless, endless, &is_constant);
    if (is_constant && !rbi_may_overlap(&x, &y, distance, distance))
        return APART;
    /* What overlaps for these harmless numbers will do so at any launch that matters. */
    x = with_counts(a, SAMPLE_TRIPS, 2, &is_constant);
    y = with_counts(b, SAMPLE_TRIPS, 2, &is_constant);
    return rbi_may_overlap(&x, &y, sample(&difference), sample(&difference)) ? OVERLAPPING
                                                                             : IN_DOUBT;
}

static bool is_fixed(const struct expression *base)
{
    return base && base->is_computable && !base->varies_in.count;
}

static bool add_terms(struct expressions *all, const struct reference *reference, int side,
                      struct overlap_test *test)
{
    test->sizes[side] = reference->access->size;
    EACH (each, reference->strided.strides) {
        const struct term term = {collapse_polynomial(all, &each->bytes),
                                  count_of(all, each->loop)};
        if (!term.stride->is_known)
            return false;
        APPEND(test->terms[side], term);
    }
    return true;
}

static bool is_same_test(const struct overlap_test *a, const struct overlap_test *b)
{
    bool is_same = a->distance == b->distance && a->counter == b->counter && a->reach == b->reach &&
                   a->addresses[0] == b->addresses[0] && a->addresses[1] == b->addresses[1];
    for (int side = 0; side < 2; side++) {
        is_same &= a->bases[side] == b->bases[side] && a->anchors[side] == b->anchors[side] &&
                   a->sizes[side] == b->sizes[side] && a->terms[side].count == b->terms[side].count;
        for (size_t i = 0; is_same && i < a->terms[side].count; i++)
            is_same = a->terms[side].items[i].stride == b->terms[side].items[i].stride &&
                      a->terms[side].items[i].count == b->terms[side].items[i].count;
    }
    return is_same;
}

static struct overlap_test compare_strides(struct expressions *all, const struct reference *a,
                                           const struct reference *b)
{
    struct overlap_test test = {.distance = NULL};
    if (!a->is_strided || !b->is_strided)
        return test;
    const polynomial difference = distance_between(a, b);
    test.distance = collapse_polynomial(all, &difference);
    if (!test.distance->is_known || !add_terms(all, a, 0, &test) || !add_terms(all, b, 1, &test))
        return (struct overlap_test){.distance = NULL};
    find_table_counters(test.distance, &test.outer_counters);
    /* Rows that differ in length are each to be measured by their own. */
    if (test.outer_counters.count)
        find_table_counters(test.terms[0].items[0].count, &test.outer_counters);
    return test;
}

/* A counter of a loop around `loop` has one value for both accesses. */
static void add_rows(const struct expression *address, const struct loop *loop, int side,
                     struct overlap_test *test)
{
    expression_list counters = {0};
    test->addresses[side] = address;
    if (test->counter) {
        APPEND(counters, test->counter);
        find_table_counters(test->counter, &counters);
    }
    find_table_counters(address, &counters);
    EACH (counter, counters) {
        const bool is_outer = loop && !varies_in(*counter, loop);
        add_counter_once(is_outer ? &test->outer_counters : &test->inner_counters[side], *counter);
    }
}

/* For pointers that come from a table, as in a[i][j] and cells[i].flux[j]. */
static struct overlap_test compare_rows(struct expressions *all, const struct reference *a,
                                        const struct reference *b, const struct loop *loop)
{
    struct overlap_test test = {.counter = loop ? counter_of(all, loop) : NULL};
    for (int side = 0; side < 2; side++) {
        const struct access *access = (side ? b : a)->access;
        const struct expression *address =
            access->size ? expression_of(all, access->address, access->block) : NULL;
        if (!address || !address->is_known)
            return (struct overlap_test){.distance = NULL};
        test.sizes[side] = access->size;
        add_rows(address, loop, side, &test);
    }
    return test;
}

static const struct expression *anchor_of(struct expressions *all,
                                          const struct reference *reference)
{
    const polynomial sum =
        expand(expression_of(all, reference->access->address, reference->access->block));
    polynomial fixed = {0};
    EACH (each, sum) {
        bool is_kept = true;
        for (size_t i = 0; i < each->count; i++)
            is_kept &= is_fixed(each->factors[i]);
        if (is_kept)
            add_monomial(&fixed, *each);
    }
    return collapse_polynomial(all, &fixed);
}

/* False if a launch could not tell either. With no loop, the accesses must not meet at all. */
static bool add_test(struct expressions *all, const struct reference *a, const struct reference *b,
                     const struct loop *loop, test_list *tests)
{
    if (!a->base || !b->base)
        return false;
    const bool has_table = !is_fixed(a->base) || !is_fixed(b->base);
    struct overlap_test test = compare_strides(all, a, b);
    bool reads_table = false;
    EACH (counter, test.outer_counters)
        reads_table |= !is_phase(*counter);
    if (reads_table && !has_table)
        test = (struct overlap_test){.distance = NULL};
    if (!test.distance && (has_table || !loop))
        test = compare_rows(all, a, b, loop);
    /* Without a table, a range is only a second chance for two parts of one allocation. */
    if (!has_table && test.inner_counters[0].count + test.inner_counters[1].count)
        test = (struct overlap_test){.distance = NULL};
    if (a->base != b->base && !has_table) {
        test.bases[0] = a->base;
        test.bases[1] = b->base;
        test.anchors[0] = anchor_of(all, a);
        test.anchors[1] = anchor_of(all, b);
    }
    if (!test.distance && !test.bases[0] && !test.addresses[0])
        return false;
    EACH (known, *tests)
        if (is_same_test(known, &test))
            return true;
    test.names[0] = describe_data(a->access);
    test.names[1] = describe_data(b->access);
    APPEND(*tests, test);
    return true;
}

static const char *explain(const struct reference *store, const struct reference *other,
                           const struct loop *loop, enum verdict verdict)
{
    const char *name = describe_data(store->access), *other_name = describe_data(other->access);
    if (!store->base || !other->base)
        return format("it calls '%s', which may use the same memory in each iteration",
                      store->base ? other_name : name);
    if (verdict == OVERLAPPING)
        return other->access->writes
                   ? format("several iterations write the same element of '%s'", name)
                   : format("one iteration reads an element of '%s' that another writes", name);
    if (!equal(name, other_name))
        return format("'%s' may overlap '%s'", name, other_name);
    return varies_in(store->base, loop)
               ? format("'%s' may point to the same memory in two iterations", name)
               : format("two iterations may use the same element of '%s'", name);
}

/* A launch reads memory before the kernel runs, so no store of the kernel may reach what it read.
 */
static const char *protect_loads(struct expressions *all, test_list *tests)
{
    value_list loads = {0};
    size_t done = 0;
    for (size_t i = 0; i < tests->count; i++) {
        const struct overlap_test test = tests->items[i];
        find_unsafe_loads(test.distance, &loads);
        find_unsafe_loads(test.counter, &loads);
        find_unsafe_loads(test.reach, &loads);
        for (int side = 0; side < 2; side++) {
            find_unsafe_loads(test.bases[side], &loads);
            find_unsafe_loads(test.addresses[side], &loads);
            EACH (term, test.terms[side]) {
                find_unsafe_loads(term->stride, &loads);
                find_unsafe_loads(term->count, &loads);
            }
        }
        for (; done < loads.count; done++) {
            struct access load = access_of_load(all->memory, loads.items[done]);
            load.block = block_of(all->flow, load.instruction);
            const struct reference read = refer(all, &load, NULL);
            EACH (each, all->memory->accesses) {
                if (!(*each)->writes || !may_alias(*each, &load))
                    continue;
                const struct reference store = refer(all, *each, NULL);
                if (!add_test(all, &store, &read, NULL, tests))
                    return format("its addresses come from '%s', which a store to '%s' may change",
                                  describe_data(&load), describe_data(*each));
            }
        }
    }
    return NULL;
}

const char *find_unsafe_guarded_load(struct expressions *all, const value_list *loads,
                                     test_list *tests)
{
    EACH (load, *loads) {
        const struct access access = access_of_load(all->memory, *load);
        const struct expression *address =
            expression_of(all, access.address, block_of(all->flow, *load));
        if (is_call_to(access.base, "rootball_argument"))
            continue;
        const char *name = describe_data(&access);
        if (!address->is_computable)
            return format("&& or || may be what keeps it from reading '%s'", name);
        APPEND(*tests,
               (struct overlap_test){{name, name}, .sizes = {access.size}, .reach = address});
    }
    return loads->count ? protect_loads(all, tests) : NULL;
}

bool can_be_told_apart(struct expressions *all, const struct access *a, const struct access *b,
                       test_list *tests)
{
    struct reference x = refer(all, a, NULL), y = refer(all, b, NULL);
    if (x.base && x.base == y.base && a->size && b->size) {
        int64_t distance;
        x.strided.start = expand(expression_of(all, a->address, a->block));
        y.strided.start = expand(expression_of(all, b->address, b->block));
        const polynomial difference = distance_between(&x, &y);
        return is_constant_polynomial(&difference, &distance) &&
               (distance >= (int64_t)b->size || -distance >= (int64_t)a->size);
    }
    return is_fixed(x.base) && is_fixed(y.base) && add_test(all, &x, &y, NULL, tests) &&
           !protect_loads(all, tests);
}

static reference_list references_of(struct expressions *all, const struct loop *loop,
                                    const struct loop *owner, bool only_locals)
{
    reference_list references = {0};
    EACH (each, all->memory->accesses) {
        const struct local *local = (*each)->local;
        if (is_in_body(loop, (*each)->block) &&
            (local ? !is_around(owner, local->home) : !only_locals))
            APPEND(references, refer(all, *each, loop));
    }
    return references;
}

static bool may_conflict(const struct reference *store, const struct reference *other)
{
    return store->access->writes && !(store->access->is_atomic && other->access->is_atomic) &&
           may_alias(store->access, other->access);
}

const char *find_dependence(struct expressions *all, const struct loop *loop,
                            const struct loop *owner, test_list *tests)
{
    const reference_list references = references_of(all, loop, owner, false);
    const char *doubt = NULL;
    EACH (store, references) {
        EACH (other, references) {
            if (!may_conflict(store, other) || (other < store && other->access->writes))
                continue;
            const enum verdict verdict = judge(store, other);
            if (verdict == OVERLAPPING)
                return explain(store, other, loop, verdict);
            if (verdict == IN_DOUBT && !doubt && !add_test(all, store, other, loop, tests))
                doubt = explain(store, other, loop, verdict);
        }
    }
    return doubt ? doubt : protect_loads(all, tests);
}

/* Through a pointer that was kept somewhere, any store may reach it. */
static const char *find_escaped_local(const struct memory *memory, const struct loop *loop,
                                      const struct loop *owner)
{
    EACH (local, memory->locals) {
        if (!(*local)->escapes || !(*local)->home || is_around(owner, (*local)->home))
            continue;
        const struct access whole = {(*local)->pointer, .base = (*local)->pointer, .local = *local};
        EACH (each, memory->accesses)
            if ((*each)->writes && !(*each)->local && is_in_body(loop, (*each)->block) &&
                may_alias(*each, &whole))
                return format("its iterations may write '%s' through a pointer",
                              describe_data(&whole));
    }
    return NULL;
}

const char *find_local_dependence(struct expressions *all, const struct loop *loop,
                                  const struct loop *owner, bool needs_proof)
{
    const reference_list references = references_of(all, loop, owner, true);
    EACH (store, references) {
        EACH (other, references) {
            const enum verdict verdict = may_conflict(store, other) ? judge(store, other) : APART;
            /* What the loop only writes is no scratch space, but results for later. */
            if (verdict == IN_DOUBT && other->access->writes && other->access->size)
                continue;
            if (verdict == OVERLAPPING || (verdict == IN_DOUBT && needs_proof))
                return explain(store, other, loop, verdict);
        }
    }
    return needs_proof ? find_escaped_local(all->memory, loop, owner) : NULL;
}
