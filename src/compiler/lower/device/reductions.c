/* Finds what each loop reduces: what its clauses name; what a loop around it reduces and it may
 * change; and, as NVIDIA's compilers do, whatever stays the same object throughout the loop and is
 * only ever updated there. What the loops reduce into shared variables, the construct does too. */
#include "compiler/lower/device/reductions.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/atomics.h"
#include "compiler/lower/device/usage.h"

#include <limits.h>

/* A local array costs each iteration two operations for each of its numbers. */
enum { MOST_LOCAL_NUMBERS = 16, MANY = INT_MAX };

/* ---- Types ---- */

struct type element_type(struct object object)
{
    struct type type = type_of(object.base->cursor);
    if (!object.operand || !object.operand->ranges.count)
        return type;
    return type.form == FORM_RECORD && *standard_name(type) ? argument_of(type) : element_of(type);
}

cursor_list reduced_members(struct type type)
{
    if (type.form != FORM_RECORD || number_kind_of(type) || bases_of(definition_of(type)).count)
        return (cursor_list){0};
    cursor_list members = members_of(definition_of(type));
    EACH (member, members)
        if (clang_getCXXAccessSpecifier(*member) > CX_CXXPublic)
            return (cursor_list){0};
    return members;
}

struct contents {
    long numbers; /* at most MANY */
    bool has_array, has_real, has_complex, has_other;
};

static void add_contents(struct contents *contents, struct type type, long times)
{
    enum number_kind kind = number_kind_of(type);
    if (type.form == FORM_ARRAY) {
        long length = (long)clang_getArraySize(type.self);
        contents->has_array = true;
        add_contents(contents, element_of(type),
                     length < 0 || length >= MANY / times ? MANY : length * times + !length);
    } else if (type.form == FORM_RECORD && !kind) {
        cursor_list members = members_of(definition_of(type)),
                    bases = bases_of(definition_of(type));
        EACH (member, members) {
            contents->has_other |=
                clang_Cursor_isBitField(*member) ||
                clang_getCursorSemanticParent(*member).kind == CXCursor_UnionDecl;
            add_contents(contents, type_of(*member), times);
        }
        EACH (base, bases)
            add_contents(contents, type_of(*base), times);
    } else {
        contents->numbers = contents->numbers + times < MANY ? contents->numbers + times : MANY;
        contents->has_real |= kind >= NUMBER_REAL;
        contents->has_complex |= kind == NUMBER_COMPLEX;
        contents->has_other |= !kind && type.form != FORM_UNKNOWN;
    }
}

static bool is_section(struct object object)
{
    return object.operand && object.operand->ranges.count;
}

/* As in rows[0:n][0:m], where the rows lie apart. */
static bool has_rows(struct object object)
{
    return object.operand && object.operand->ranges.count > 1 &&
           innermost(element_type(object)).form == FORM_POINTER;
}

static struct contents contents_of(const struct reduction *reduction)
{
    struct object object = reduction->object;
    struct contents contents = {.has_array = is_section(object)};
    struct type type = element_type(object);
    for (size_t at = 1; object.operand && has_rows(object) && at < object.operand->ranges.count;
         at++)
        type = element_of(type);
    bool is_open = is_section(object) && (!reduction->length || has_rows(object));
    add_contents(&contents, type, is_open ? MANY : is_section(object) ? reduction->length : 1);
    return contents;
}

/* ---- The reductions of one loop ---- */

const struct reduction *reduction_holding(const struct nest *nest, const struct loop *loop,
                                          const struct node *node)
{
    EACH (reduction, loop->reductions)
        for (const struct node *part = node; part; part = base_of(part))
            if (is_same_code(nest->program->source, part, reduction->object.base))
                return reduction;
    return NULL;
}

static void add_reduction(struct nest *nest, struct loop *loop, struct reduction reduction)
{
    struct contents contents = contents_of(&reduction);
    struct usage usage = usage_of(nest, loop, reduction.object.base, true);
    /* A template's T may turn out to be an array. */
    if (usage.is_indexed && !contents.has_array)
        contents = (struct contents){MANY, .has_array = true};
    bool is_simple = !usage.has_long_form;
    reduction.method = contents.numbers <= MOST_LOCAL_NUMBERS || !contents.has_array ? METHOD_LOCAL
                       : is_simple ? METHOD_UPDATES
                                   : METHOD_PARTIAL;
    reduction.starts_afresh |= contents.has_array;
    if (reduction.method == METHOD_PARTIAL && has_rows(reduction.object))
        error_at(
            nest->program->source, reduction.object.base->span.first,
            "a reduction on rows that lie apart can only have statements such as a[i][j] += x\n"
            "  fix: keep the rows in one array");
    APPEND(loop->reductions, reduction);
}

static const char *problem_with(const struct nest *nest, const struct loop *loop,
                                const struct reduction *reduction)
{
    struct object object = reduction->object;
    struct contents contents = contents_of(reduction);
    enum rootball_reduction operation = reduction->operation;
    const struct node *varying = varying_part(nest, loop, object.base);
    if (is_section(object) && span_is_empty(object.operand->ranges.items[0].count) &&
        type_of(object.base->cursor).form == FORM_POINTER)
        return "it is a pointer's section with no length";
    if (contents.has_other)
        return !is_section(object) && type_of(object.base->cursor).form == FORM_POINTER
                   ? "it is a pointer\n  fix: name a section of it, such as [0:n]"
                   : "it holds something else than numbers, such as a pointer, a union, an "
                     "__int128 or a "
                     "bit-field";
    if (element_type(object).is_const)
        return "it is const";
    if ((contents.has_real && operation >= ROOTBALL_REDUCE_BIT_AND &&
         operation <= ROOTBALL_REDUCE_BIT_XOR) ||
        (contents.has_complex && operation > ROOTBALL_REDUCE_MULTIPLY))
        return format("its type has no operation '%s'", operation_word(operation));
    if (reduction_holding(nest, loop, object.base))
        return "the directive names it twice";
    EACH (private, loop->privates)
        if (is_same_code(nest->program->source, private->base, root_of(object.base)))
            return "it is private to this loop";
    return varying ? format("'%s' may change in the loop\n"
                            "  fix: reduce into a local variable, and store that",
                            span_text(nest->program->source, varying->span))
                   : NULL;
}

static void add_named(struct nest *nest, struct loop *loop, const struct clause *clause,
                      const struct operand *operand)
{
    struct source *source = nest->program->source;
    struct reduction reduction = {{node_in_clause(loop->clauses, operand->base), operand},
                                  operation_named(token_text(source, clause->modifier.first)),
                                  .starts_afresh = loop->flags & ROOTBALL_LOOP_GANGS};
    if (!reduction.object.base)
        return;
    long length = 0;
    if (operand->ranges.count &&
        evaluate(node_in_clause(loop->clauses, operand->ranges.items[0].count), &length))
        reduction.length = length > 0 && length < MANY ? length : 0;
    const char *problem = problem_with(nest, loop, &reduction);
    if (problem) {
        error_at(source, operand->base.first,
                 format("cannot reduce into '%s': %s", span_text(source, operand->whole), problem));
        return;
    }
    const struct reduction *outer =
        loop->outer ? reduction_holding(nest, loop->outer, reduction.object.base) : NULL;
    reduction.is_inherited = outer != NULL;
    /* The copy that this loop works on has only the section. */
    if (outer && !operand->ranges.count &&
        is_same_code(source, outer->object.base, reduction.object.base) &&
        is_section(outer->object)) {
        reduction.object.operand = outer->object.operand;
        reduction.length = outer->length;
    }
    add_reduction(nest, loop, reduction);
}

static void add_inherited(struct nest *nest, struct loop *loop)
{
    EACH (outer, loop->outer->reductions) {
        struct usage usage = usage_of(nest, loop, outer->object.base, true);
        if (reduction_holding(nest, loop, outer->object.base) || !is_changed(usage))
            continue;
        struct reduction reduction = *outer;
        reduction.is_inherited = true;
        reduction.starts_afresh = false;
        /* A gang may do as it likes with its own copy. */
        if (loop->outer->flags & ROOTBALL_LOOP_GANGS && is_accumulated(usage))
            reduction.operation = usage.operation;
        add_reduction(nest, loop, reduction);
    }
}

static void make_atomic(const struct nest *nest, const struct loop *loop, const struct node *object)
{
    struct type type = type_of(object->cursor);
    if (number_kind_of(type) == NUMBER_COMPLEX ? object->update->operation != ROOTBALL_REDUCE_ADD
                                               : type.self.kind == CXType_LongDouble)
        return;
    EACH_NODE (node, loop->statement)
        if (node->update && is_same_code(nest->program->source, node, object))
            node->update->is_atomic = true;
}

static void add_accumulated(struct nest *nest, struct loop *loop, struct node *object,
                            struct usage usage)
{
    struct reduction reduction = {
        {object, NULL}, usage.operation, .is_implicit = !(usage.has_clause && object->variable)};
    if (object->variable) {
        struct contents contents = contents_of(&reduction);
        reduction.is_unproved = reduction.is_implicit && !can_stand_in(nest, loop, object);
        if (!contents.has_other && !contents.has_array &&
            (usage.has_clause || !is_sequential(nest, loop)))
            add_reduction(nest, loop, reduction);
    } else if (number_kind_of(type_of(object->cursor)) &&
               !clang_Cursor_isBitField(clang_getCursorReferenced(object->cursor)) &&
               loop->flags & ROOTBALL_LOOP_INDEPENDENT && !is_sequential(nest, loop)) {
        if (can_stand_in(nest, loop, object))
            add_reduction(nest, loop, reduction);
        else
            make_atomic(nest, loop, object);
    }
}

static void add_implicit(struct nest *nest, struct loop *loop)
{
    node_list seen = {0};
    EACH_NODE (node, loop->statement) {
        if (node->is_in_clause || is_private(nest, loop, node) ||
            reduction_holding(nest, loop, node) ||
            !(node->update || (node->variable && inner_operation(nest, loop, node))))
            continue;
        bool is_seen = false;
        EACH (other, seen)
            is_seen = is_seen || is_same_code(nest->program->source, *other, node);
        if (is_seen || varying_part(nest, loop, node))
            continue;
        APPEND(seen, node);
        struct usage usage = usage_of(nest, loop, node, false);
        if (is_accumulated(usage))
            add_accumulated(nest, loop, node, usage);
    }
}

static void find_in_loop(struct nest *nest, struct loop *loop)
{
    bool is_gangs = loop->flags & ROOTBALL_LOOP_GANGS;
    if (has_clauses(loop) && !(is_gangs && nest->construct->with_loop))
        EACH (clause, loop->clauses->directive->clauses)
            EACH (operand, clause->operands)
                if (clause->kind == CLAUSE_REDUCTION)
                    add_named(nest, loop, clause, operand);
    if (loop->outer)
        add_inherited(nest, loop);
    if (!is_gangs && !(loop->flags & ROOTBALL_LOOP_COLLAPSED))
        add_implicit(nest, loop);
}

node_list unreduced_sums(const struct nest *nest, const struct loop *loop)
{
    node_list targets = {0};
    unsigned levels =
        loop->flags & (ROOTBALL_LOOP_GANG | ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR);
    if (!(loop->flags & ROOTBALL_LOOP_INDEPENDENT) || is_sequential(nest, loop) ||
        loop->flags & (ROOTBALL_LOOP_GANGS | ROOTBALL_LOOP_COLLAPSED))
        return targets;
    /* What the loop's head steps is a counter. */
    EACH_NODE (node, loop->statement->children.items[loop->statement->children.count - 1]) {
        if (!node->update || node != child_of(node->update->assignment, 0) || atomic_around(node) ||
            node->update->is_atomic || is_conditional(node, loop) ||
            reduction_holding(nest, loop, node) || varying_part(nest, loop, node))
            continue;
        /* Each gang may count in a variable of its own, and any iteration in one that it resets. */
        const struct variable *variable = root_of(node)->variable;
        bool may_be_gangs =
            levels == ROOTBALL_LOOP_GANG && loop->clauses != nest->root && variable &&
            (node->variable || is_declared_in(nest->program, variable, nest->root->span));
        struct usage usage = usage_of(nest, loop, node, false);
        if (!may_be_gangs && !usage.is_set && !usage.may_be_set &&
            (usage.is_read || !node->variable))
            APPEND(targets, node);
    }
    return targets;
}

/* ---- The construct's ---- */

static bool has_variable(const variable_list *list, const struct variable *variable)
{
    EACH (each, *list)
        if (*each == variable)
            return true;
    return false;
}

/* Whether all gangs mean the same object by it. */
static bool is_shared(const struct nest *nest, const struct loop *loop, struct node *object)
{
    const struct variable *variable = root_of(object)->variable;
    for (const struct loop *outer = loop->outer; outer; outer = outer->outer)
        EACH (private, outer->privates)
            if (is_same_code(nest->program->source, private->base, root_of(object)) ||
                is_same_code(nest->program->source, private->base, object))
                return false;
    if (variable && !nest->construct)
        return variable->is_static || variable->is_reference || variable->type.form == FORM_POINTER;
    return !variable || (!is_declared_in(nest->program, variable, nest->construct->statement) &&
                         !operand_naming(nest->program->source, nest->construct,
                                         CLAUSE_FIRSTPRIVATE, variable->name));
}

/* It is only scratch if the iterations of a parallel loop around start it again, or if each gang
 * does and the loop is not the gangs'. */
static bool outlives_construct(const struct nest *nest, const struct loop *loop,
                               const struct reduction *reduction, struct usage overall)
{
    if (loop->clauses == nest->root)
        return true;
    for (const struct loop *outer = loop->outer; outer->outer; outer = outer->outer)
        if (!is_sequential(nest, outer) && !reduction_holding(nest, outer, reduction->object.base))
            return false;
    bool is_within_gang =
        !(loop->flags & ROOTBALL_LOOP_GANG) &&
        loop->flags & (ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR | ROOTBALL_LOOP_SEQ);
    bool is_counted = nest->loops.items[0]->flags & ROOTBALL_LOOP_COUNTED;
    if (is_within_gang && is_counted)
        return is_accumulated(overall);
    return !overall.is_set || !(reduction->is_implicit || is_within_gang);
}

static void lift(struct nest *nest, const struct loop *loop, const struct reduction *reduction)
{
    struct loop *gangs = nest->loops.items[0];
    struct node *object = reduction->object.base;
    struct variable *variable = root_of(object)->variable;
    if (!is_shared(nest, loop, object))
        return;
    bool is_result =
        object->variable && reduction->method == METHOD_LOCAL && !contents_of(reduction).has_array;
    if (variable && !is_result)
        APPEND(nest->references, variable);
    struct usage overall = usage_of(nest, gangs, object, true);
    if (!outlives_construct(nest, loop, reduction, overall) || varying_part(nest, gangs, object))
        return;
    if (is_result)
        APPEND(nest->results, variable);
    /* One gang can work on the variable itself, and so may read it after the loop. */
    bool is_split = gangs->flags & ROOTBALL_LOOP_COUNTED || (is_result && is_accumulated(overall));
    bool is_fixed =
        !is_section(reduction->object) || loop->clauses == nest->root ||
        span_is_empty(reduction->object.operand->ranges.items[0].first) ||
        evaluate(node_in_clause(loop->clauses, reduction->object.operand->ranges.items[0].first),
                 &(long){0});
    if (nest->construct->kind == DIRECTIVE_PARALLEL && reduction->method == METHOD_LOCAL &&
        is_split && is_fixed && !reduction->is_unproved &&
        (object->variable || !reduction->is_implicit) && loop != gangs &&
        !reduction_holding(nest, gangs, object))
        APPEND(gangs->reductions, *reduction);
}

/* Whether other gangs, or other iterations of a loop around, may reduce into the same object, with
 * nothing to join their results. */
static bool is_contended(const struct nest *nest, const struct loop *loop,
                         const struct reduction *reduction)
{
    struct node *object = reduction->object.base;
    if (reduction->is_inherited || loop->flags & ROOTBALL_LOOP_GANGS ||
        !is_shared(nest, loop, object) ||
        (nest->construct && object->variable && !contents_of(reduction).has_array))
        return false;
    const struct loop *outer = loop->outer;
    while (outer && !(outer->flags & ROOTBALL_LOOP_GANGS) && is_sequential(nest, outer))
        outer = outer->outer;
    if (!outer)
        return loop->flags & ROOTBALL_LOOP_GANG;
    if (outer->flags & ROOTBALL_LOOP_GANGS)
        return outer->flags & ROOTBALL_LOOP_COUNTED && !reduction_holding(nest, outer, object);
    return outer->flags & ROOTBALL_LOOP_INDEPENDENT && !varying_part(nest, outer, object);
}

/* Whether the pointer or reference is handed to a function that changes its target atomically. */
static bool goes_to_atomic(struct program *program, struct node *pointer, unsigned depth)
{
    enum { DEEPEST = 6 }; /* recursion must end somewhere */
    struct node *code;
    const struct variable *receiver = receiver_of(program, pointer, &code);
    if (!receiver || depth == DEEPEST ||
        !(receiver->is_reference || receiver->type.form == FORM_POINTER))
        return false;
    EACH_NODE (node, code)
        if (node->variable == receiver &&
            (atomic_around(node) ? is_atomic_target(program, atomic_around(node), part_around(node))
                                 : goes_to_atomic(program, node, depth + 1)))
            return true;
    return false;
}

/* If the construct did more with the scalar, each gang might mean its own. */
static bool is_only_for_atomics(const struct nest *nest, const struct variable *variable)
{
    EACH_NODE (node, nest->root)
        if (node->variable == variable && !node->is_in_clause &&
            !goes_to_atomic(nest->program, is_operator(node->parent, 1, "&") ? node->parent : node,
                            0))
            return false;
    return true;
}

static void note_atomics(struct nest *nest)
{
    EACH_NODE (node, nest->root) {
        if (nest->construct && node->variable && node->variable->type.form == FORM_SCALAR &&
            !node->is_converted && !node->is_in_clause && is_only_for_atomics(nest, node->variable))
            APPEND(nest->references, node->variable);
        const struct node *atomic =
            node->variable && !node->is_in_clause ? atomic_around(node) : NULL;
        if (atomic && is_atomic_target(nest->program, atomic, part_around(node)))
            APPEND(nest->references, node->variable);
    }
}

void find_reductions(struct nest *nest)
{
    EACH (loop, nest->loops)
        find_in_loop(nest, *loop);
    EACH (loop, nest->loops)
        EACH (reduction, (*loop)->reductions)
            if (nest->construct && !reduction->is_inherited)
                lift(nest, *loop, reduction);
    EACH (loop, nest->loops)
        EACH (reduction, (*loop)->reductions)
            reduction->is_contended = is_contended(nest, *loop, reduction);
    note_atomics(nest);
}

enum sharing sharing_of(struct program *program, const struct directive *construct,
                        const struct variable *variable)
{
    const struct nest *nest = nest_of(program, construct);
    if (nest && has_variable(&nest->results, variable))
        return SHARING_RESULT;
    return nest && has_variable(&nest->references, variable) ? SHARING_REFERENCE : SHARING_PLAIN;
}

bool is_private_use(struct program *program, const struct directive *construct,
                    const struct variable *variable, size_t index)
{
    const struct nest *nest = nest_of(program, construct);
    for (size_t at = 0; nest && at < nest->loops.count; at++) {
        const struct loop *loop = nest->loops.items[at];
        struct span span = loop->statement->whole;
        EACH (private, loop->privates)
            if (private->base->variable == variable &&
                ((span.first <= index && index < span.end) ||
                 (private->base->whole.first <= index && index < private->base->whole.end)))
                return true;
    }
    return false;
}

bool is_temporary(struct program *program, const struct directive *construct,
                  const struct variable *variable)
{
    const struct nest *nest = nest_of(program, construct);
    for (size_t at = 0; nest && at < nest->loops.count; at++) {
        const struct node *name = first_setting(nest, nest->loops.items[at], variable);
        if (name && usage_of(nest, nest->loops.items[at], name, false).is_read)
            return true;
    }
    return false;
}

bool is_set_in_each_iteration(struct program *program, const struct directive *construct,
                              const struct variable *variable)
{
    const struct nest *nest = nest_of(program, construct);
    for (size_t at = 0; nest && at < nest->loops.count; at++)
        if (first_setting(nest, nest->loops.items[at], variable))
            return true;
    return false;
}
