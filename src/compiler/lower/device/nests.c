/* Finds a nest's loops, with their levels and private variables. */
#include "compiler/lower/device/nests.h"
#include "compiler/analysis/uses.h"

enum { LEVELS = ROOTBALL_LOOP_GANG | ROOTBALL_LOOP_WORKER | ROOTBALL_LOOP_VECTOR };

struct loop *loop_around(const struct nest *nest, const struct node *node)
{
    for (size_t at = nest->loops.count; at-- > 0;) {
        struct span span = nest->loops.items[at]->statement->whole;
        if (span.first <= node->span.first && node->span.first < span.end)
            return nest->loops.items[at];
    }
    return NULL;
}

bool has_clauses(const struct loop *loop)
{
    return loop->statement->parent == loop->clauses ||
           (loop->statement->parent->cursor.kind == CXCursor_UnexposedStmt &&
            loop->statement->parent->parent == loop->clauses);
}

bool is_sequential(const struct nest *nest, const struct loop *loop)
{
    return loop->flags & ROOTBALL_LOOP_SEQ ||
           (nest->construct && nest->construct->kind == DIRECTIVE_SERIAL);
}

bool is_independent(const struct nest *nest, const struct loop *loop)
{
    return loop->flags & ROOTBALL_LOOP_INDEPENDENT && !(loop->flags & ROOTBALL_LOOP_GANGS) &&
           !is_sequential(nest, loop);
}

static bool makes_private(const struct nest *nest, const struct loop *loop, const struct node *node)
{
    EACH (private, loop->privates)
        for (const struct node *part = node; part; part = base_of(part))
            if (is_same_code(nest->program->source, part, private->base))
                return true;
    return false;
}

bool is_private(const struct nest *nest, const struct loop *outermost, const struct node *node)
{
    if (outermost && !is_inside(node, outermost->statement))
        return makes_private(nest, outermost, node);
    for (const struct loop *loop = loop_around(nest, node); loop;
         loop = loop == outermost ? NULL : loop->outer)
        if (makes_private(nest, loop, node))
            return true;
    return false;
}

struct node *atomic_around(struct node *node)
{
    while (node && node->form != NODE_DIRECTIVE)
        node = node->parent;
    return node && node->directive->kind == DIRECTIVE_ATOMIC ? node : NULL;
}

/* ---- Levels ---- */

/* 0 if it depends on a template's argument, or is refused. */
static long constant_in(struct nest *nest, struct node *clauses, struct span span, long highest)
{
    struct node *node = node_in_clause(clauses, span);
    const struct function *function = function_around(nest->program, span.first);
    long value = 0;
    if (evaluate(node, &value) ? value >= 1 && value <= highest : function && function->is_template)
        return value;
    error_at(nest->program->source, span.first,
             format("expected a constant from 1 to %ld", highest));
    return 0;
}

static unsigned levels_of(const struct directive *directive)
{
    return (find_clause(directive, CLAUSE_GANG) ? ROOTBALL_LOOP_GANG : 0U) |
           (find_clause(directive, CLAUSE_WORKER) ? ROOTBALL_LOOP_WORKER : 0U) |
           (find_clause(directive, CLAUSE_VECTOR) ? ROOTBALL_LOOP_VECTOR : 0U);
}

static const struct directive *routine_of(const struct function *function)
{
    if (!function)
        return NULL;
    return function->routine || !function->pattern ? function->routine : function->pattern->routine;
}

static unsigned flags_of(struct nest *nest, struct node *clauses, const struct loop *outer)
{
    const struct directive *directive = clauses->directive;
    unsigned flags = levels_of(directive);
    const struct clause *gang = find_clause(directive, CLAUSE_GANG);
    long dimension = gang && !span_is_empty(gang->dimension)
                         ? constant_in(nest, clauses, gang->dimension, 3)
                         : 1;
    flags |= dimension == 2 ? ROOTBALL_LOOP_DIM_2 : dimension == 3 ? ROOTBALL_LOOP_DIM_3 : 0U;
    if (find_clause(directive, CLAUSE_SEQ))
        return ROOTBALL_LOOP_SEQ;
    const struct directive *routine =
        nest->construct ? NULL : routine_of(function_around(nest->program, directive->line.first));
    if (routine && !flags && find_clause(routine, CLAUSE_SEQ))
        return ROOTBALL_LOOP_SEQ;
    /* Left open, its level would be the highest that the caller has free. */
    if (routine && !flags && !outer && !find_clause(routine, CLAUSE_GANG))
        flags = levels_of(routine);
    bool is_implied = !find_clause(directive, CLAUSE_AUTO) &&
                      (!nest->construct || nest->construct->kind != DIRECTIVE_KERNELS);
    return flags |
           (is_implied || find_clause(directive, CLAUSE_INDEPENDENT) ? ROOTBALL_LOOP_INDEPENDENT
                                                                     : 0U);
}

static const char *highest_level(unsigned levels)
{
    return levels & ROOTBALL_LOOP_GANG     ? "gang"
           : levels & ROOTBALL_LOOP_WORKER ? "worker"
                                           : "vector";
}

/* The loop around, if any, that has taken the highest of these levels or a lower one. NVIDIA's
 * compilers let `kernels` use a level once for each dimension of the grid, and so do we. */
static const struct loop *level_taker(const struct nest *nest, const struct loop *outer,
                                      unsigned flags)
{
    const unsigned dimensions = ROOTBALL_LOOP_DIM_2 | ROOTBALL_LOOP_DIM_3;
    unsigned levels = flags & LEVELS, highest = levels & -levels;
    if (!levels || (nest->construct && nest->construct->kind == DIRECTIVE_KERNELS))
        return NULL;
    for (; outer; outer = outer->outer) {
        unsigned taken =
            outer->flags & ROOTBALL_LOOP_GANGS ? 0 : levels_of(outer->clauses->directive);
        if ((outer->flags & dimensions) > (flags & dimensions))
            taken &= ~(unsigned)ROOTBALL_LOOP_GANG;
        if (has_clauses(outer) && taken >= highest)
            return outer;
    }
    return NULL;
}

static void refuse_level(struct nest *nest, size_t index, const char *what,
                         const struct loop *taker)
{
    struct source *source = nest->program->source;
    const struct directive *directive = taker->clauses->directive;
    unsigned taken = levels_of(directive);
    error_at(source, index,
             format("%s cannot be inside the %s loop on line %u\n"
                    "  fix: from the outside in, use gang, worker and vector, each once",
                    what,
                    taken & ROOTBALL_LOOP_VECTOR   ? "vector"
                    : taken & ROOTBALL_LOOP_WORKER ? "worker"
                                                   : "gang",
                    line_at(source, token(source, directive->line.first)->start)->number));
}

static void check_level(struct nest *nest, const struct loop *loop)
{
    const struct directive *directive = loop->clauses->directive;
    size_t name = directive->line.first + 2;
    unsigned levels = levels_of(directive);
    const struct loop *taker = levels ? level_taker(nest, loop->outer, loop->flags) : NULL;
    if (taker)
        refuse_level(nest, name, format("a %s loop", highest_level(levels)), taker);
    const struct function *function = nest->construct ? NULL : function_around(nest->program, name);
    const struct directive *routine = routine_of(function);
    if (!levels || !routine)
        return;
    unsigned allowed = levels_of(routine);
    if (allowed ? (levels & -levels) < allowed : find_clause(routine, CLAUSE_SEQ) != NULL)
        error_at(
            nest->program->source, name,
            format("a %s loop cannot be in '%s', which is a %s routine\n  fix: say 'routine %s'",
                   highest_level(levels), function->name, allowed ? highest_level(allowed) : "seq",
                   highest_level(levels)));
}

static void check_call(struct nest *nest, const struct node *call, const struct loop *outer)
{
    CXCursor callee = clang_getCursorReferenced(call->cursor);
    const struct function *function =
        is_function(callee) ? map_get(&nest->program->by_identity, identity_of(callee)) : NULL;
    const struct directive *routine = routine_of(function);
    const struct loop *taker = routine ? level_taker(nest, outer, levels_of(routine)) : NULL;
    if (taker)
        refuse_level(nest, call->span.first,
                     format("a call of the %s routine '%s'", highest_level(levels_of(routine)),
                            function->name),
                     taker);
}

/* ---- Private variables ---- */

static bool names_member(struct program *program, struct function *function, size_t member,
                         struct map *seen)
{
    struct node *tree = tree_of(program, function);
    if (!tree || !set_add(seen, format("%p", (void *)function)))
        return false;
    EACH_NODE (node, tree)
        if (node->form == NODE_MEMBER && !is_only_measured(node) &&
            offset_of(clang_getCursorReferenced(node->cursor)) == member)
            return true;
    EACH (callee, function->code.callees)
        if (names_member(program, *callee, member, seen))
            return true;
    return false;
}

/* Whether the call is given the whole of `owner`, which is NULL for *this. */
static bool is_given(const struct nest *nest, struct node *call, const struct node *owner)
{
    EACH_NODE (node, call) {
        const bool is_object = node->parent == child_of(call, 0);
        if (owner ? is_same_code(nest->program->source, node, owner) &&
                        (is_object || base_of(node->parent) != node)
                  : node->cursor.kind == CXCursor_CXXThisExpr ||
                        (node == child_of(call, 0) && node->form == NODE_MEMBER &&
                         !node->children.count))
            return true;
    }
    return false;
}

/* A private member is a local of the loop, which the function cannot find in the object. */
static void check_private_members(struct nest *nest, struct node *call, const struct loop *loop)
{
    CXCursor callee = clang_getCursorReferenced(call->cursor);
    for (; loop && is_function(callee); loop = loop->outer) {
        EACH (private, loop->privates) {
            const struct node *member = private->base;
            CXCursor field = clang_getCursorReferenced(member->cursor);
            if (field.kind == CXCursor_FieldDecl && is_given(nest, call, child_of(member, 0)) &&
                names_member(nest->program, function_for(nest->program, callee), offset_of(field),
                             &(struct map){0}))
                error_at(nest->program->source, call->span.first,
                         format("'%s' is private here, but '%s' uses the member in the object\n"
                                "  fix: pass it as an argument",
                                member->word, call->word));
        }
    }
}

static void add_private(struct nest *nest, struct loop *loop, struct object object)
{
    EACH (known, loop->privates)
        if (is_same_code(nest->program->source, known->base, object.base))
            return;
    APPEND(loop->privates, object);
}

static void add_named_privates(struct nest *nest, struct loop *loop)
{
    EACH (clause, loop->clauses->directive->clauses) {
        EACH (operand, clause->operands) {
            struct node *base = node_in_clause(loop->clauses, operand->base);
            if (clause->kind == CLAUSE_PRIVATE && base)
                add_private(nest, loop, (struct object){base, operand});
        }
    }
}

/* As after a search that `break` ends. */
static bool is_read_afterwards(const struct nest *nest, const struct loop *loop,
                               const struct variable *index)
{
    for (const struct node *node = loop->statement->after; node; node = node->next)
        if (node->variable == index && !node->is_in_clause)
            return !is_operator(node->parent, 2, "=") || node != child_of(node->parent, 0);
    return !nest->construct && !index->is_static;
}

/* `start` is the first part of the loop's head, or a part of that. */
static void add_indices(struct nest *nest, struct loop *loop, struct node *start)
{
    if (is_operator(start, 2, ",")) {
        add_indices(nest, loop, child_of(start, 0));
        add_indices(nest, loop, child_of(start, 1));
    }
    struct node *index = is_operator(start, 2, "=") ? child_of(start, 0) : NULL;
    if (!index || !index->variable || mentions(child_of(start, 1), index->variable))
        return;
    bool steps = false;
    for (size_t at = 1; at + 1 < loop->statement->children.count; at++)
        EACH_NODE (node, child_of(loop->statement, at))
            steps |= is_assignment(node) && child_of(node, 0)->variable == index->variable;
    if (!steps || (is_sequential(nest, loop) && is_read_afterwards(nest, loop, index->variable)))
        return;
    while (loop->flags & ROOTBALL_LOOP_COLLAPSED)
        loop = loop->outer;
    add_private(nest, loop, (struct object){index, NULL});
}

/* ---- Loops ---- */

static struct loop *add_loop(struct nest *nest, struct loop loop)
{
    struct loop *added = allocate(sizeof *added);
    *added = loop;
    added->number = nest->loops.count;
    APPEND(nest->loops, added);
    check_jumps(nest, added);
    if (!(added->flags & ROOTBALL_LOOP_GANGS) && added->statement->cursor.kind == CXCursor_ForStmt)
        add_indices(nest, added, child_of(added->statement, 0));
    return added;
}

/* The node, if it is a `for`, or the one that it gives an attribute such as `unroll`; or NULL. */
static struct node *as_for(struct node *node)
{
    if (node->cursor.kind == CXCursor_UnexposedStmt && node->children.count)
        node = last_child(node);
    return node->cursor.kind == CXCursor_ForStmt || node->cursor.kind == CXCursor_CXXForRangeStmt
               ? node
               : NULL;
}

static struct node *only_for_in(const struct node *block)
{
    struct node *found = NULL;
    EACH (child, block->children) {
        struct node *loop = as_for(sole_statement(*child));
        if (loop && found)
            return NULL;
        found = loop ? loop : found;
    }
    return block->cursor.kind == CXCursor_CompoundStmt ? found : NULL;
}

static void add_collapsed(struct nest *nest, struct loop *head)
{
    const struct directive *directive = head->clauses->directive;
    const struct clause *collapse = find_clause(directive, CLAUSE_COLLAPSE);
    const struct clause *tile = find_clause(directive, CLAUSE_TILE);
    long count = collapse ? constant_in(nest, head->clauses, collapse->values.items[0], 64)
                 : tile   ? (long)tile->values.count
                          : 1;
    unsigned order = head->flags & (ROOTBALL_LOOP_SEQ | ROOTBALL_LOOP_INDEPENDENT);
    struct loop *outer = head;
    for (long depth = 1; depth < count; depth++) {
        struct node *body = sole_statement(last_child(outer->statement));
        struct node *inner = as_for(body) ? as_for(body) : only_for_in(body);
        const char *problem = NULL;
        if (!inner)
            problem = format("expected %ld nested loops, and found %ld", count, depth);
        else if (inner->directive)
            problem = "a loop that this clause covers has a directive of its own";
        else if (!as_for(body) && !(collapse && collapse->is_forced))
            problem = format("there are statements between the loops that this clause covers\n"
                             "  fix: move them into the innermost loop, or say collapse(force:%ld)",
                             count);
        if (problem) {
            error_at(nest->program->source, (collapse ? collapse : tile)->whole.first, problem);
            return;
        }
        outer = add_loop(
            nest, (struct loop){head->clauses, inner, outer,
                                .flags = order | (as_for(body) ? ROOTBALL_LOOP_COLLAPSED : 0U)});
    }
}

static void read_directive(struct nest *nest, struct node *clauses)
{
    const struct directive *directive = clauses->directive;
    struct loop *outer = loop_around(nest, clauses);
    if (is_compute(directive)) {
        unsigned flags = ROOTBALL_LOOP_GANGS | ROOTBALL_LOOP_INDEPENDENT |
                         (find_clause(directive, CLAUSE_NUM_GANGS) ? ROOTBALL_LOOP_COUNTED : 0U);
        outer = add_loop(nest, (struct loop){clauses, child_of(clauses, 1), .flags = flags});
        if (!directive->with_loop)
            add_named_privates(nest, outer);
    }
    struct node *statement = as_for(child_of(clauses, 1));
    if ((directive->kind != DIRECTIVE_LOOP && !directive->with_loop) || !statement)
        return;
    struct loop *loop = add_loop(
        nest, (struct loop){clauses, statement, outer, .flags = flags_of(nest, clauses, outer)});
    check_level(nest, loop);
    add_named_privates(nest, loop);
    add_collapsed(nest, loop);
}

struct nest *nest_of(struct program *program, const struct directive *outermost)
{
    struct nest *nest = outermost->nest;
    struct node *root = nest ? NULL : outermost->tree;
    if (!root)
        return nest;
    nest = allocate(sizeof *nest);
    *nest = (struct nest){program, is_compute(outermost) ? outermost : NULL, .root = root};
    directive_at(program, outermost->line.first)->nest = nest;
    EACH_NODE (node, root) {
        if (node->form == NODE_DIRECTIVE) {
            read_directive(nest, node);
        } else if (node->form == NODE_CALL) {
            check_call(nest, node, loop_around(nest, node));
            check_private_members(nest, node, loop_around(nest, node));
        }
    }
    find_updates(program->source, root);
    find_reductions(nest);
    return nest;
}
