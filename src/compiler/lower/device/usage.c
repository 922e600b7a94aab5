/* Goes by how the loop spells the object. aliases.c asks what else may reach it. */
#include "compiler/lower/device/usage.h"
#include "compiler/analysis/uses.h"

bool is_accumulated(struct usage usage)
{
    return usage.is_updated && !usage.has_mixed_updates && !usage.is_read && !usage.is_set &&
           !usage.may_be_set;
}

static void note_update(struct usage *usage, enum rootball_reduction operation)
{
    usage->has_mixed_updates |= usage->is_updated && usage->operation != operation;
    usage->is_updated = true;
    usage->operation = operation;
}

static bool is_target(const struct node *node)
{
    return is_assignment(node->parent) && node == child_of(node->parent, 0);
}

/* Its address is taken, a reference is bound to it, or it is the object of a method. */
static bool escapes(const struct node *node)
{
    if (type_of(node->cursor).form == FORM_ARRAY || type_of(node->cursor).form == FORM_POINTER)
        return !node->is_converted || node->form != NODE_VARIABLE ||
               node->variable->type.form != FORM_POINTER;
    return !node->is_converted &&
           (is_operator(node->parent, 1, "&") || node->parent->form == NODE_CALL ||
            node->parent->cursor.kind == CXCursor_VarDecl);
}

bool is_conditional(const struct node *node, const struct loop *loop)
{
    for (; node != loop->statement; node = node->parent)
        if (node->cursor.kind == CXCursor_IfStmt || node->cursor.kind == CXCursor_SwitchStmt)
            return true;
    return false;
}

const char *inner_operation(const struct nest *nest, const struct loop *loop,
                            const struct node *node)
{
    const struct source *source = nest->program->source;
    for (const struct loop *inner = loop_around(nest, node); inner != loop; inner = inner->outer) {
        EACH (clause, inner->clauses->directive->clauses) {
            EACH (operand, clause->operands) {
                const struct node *base = clause->kind == CLAUSE_REDUCTION && has_clauses(inner)
                                              ? node_in_clause(inner->clauses, operand->base)
                                              : NULL;
                if (base && is_same_code(source, base, node))
                    return token_text(source, clause->modifier.first);
            }
        }
    }
    return NULL;
}

struct usage usage_of(const struct nest *nest, const struct loop *loop, const struct node *object,
                      bool by_parts)
{
    struct usage usage = {0};
    EACH_NODE (node, loop->statement) {
        if (node->is_in_clause || !is_same_code(nest->program->source, node, object) ||
            is_private(nest, loop, node) || is_only_measured(node))
            continue;
        struct node *part = by_parts ? part_around(node) : node;
        const char *clause = inner_operation(nest, loop, node);
        usage.has_long_form |= !part->update || !part->update->can_be_atomic ||
                               (part == node && by_parts) ||
                               type_of(part->cursor).form == FORM_RECORD;
        usage.is_indexed |= is_operator(node->parent, 2, "[") && node == base_of(node->parent);
        usage.has_clause |= clause != NULL;
        if (clause)
            note_update(&usage, operation_named(clause));
        else if (part->update && !part->update->rounds && !atomic_around(part))
            note_update(&usage, part->update->operation);
        else if (is_target(part))
            usage.is_set = true;
        else if (escapes(part) || (by_parts && type_of(part->cursor).form == FORM_POINTER))
            usage.may_be_set = true;
        else
            usage.is_read = true;
    }
    return usage;
}

bool is_changed(struct usage usage)
{
    return usage.is_updated || usage.is_set || usage.may_be_set;
}

const struct node *first_setting(const struct nest *nest, const struct loop *loop,
                                 const struct variable *variable)
{
    if (!is_independent(nest, loop))
        return NULL;
    EACH_NODE (node, loop->statement) {
        if (node->variable != variable || node->is_in_clause || is_private(nest, NULL, node))
            continue;
        struct node *value = child_of(node->parent, 1);
        if (!is_target(node) || !equal(node->parent->word, "=") || mentions(value, variable) ||
            atomic_around(node) || reduction_holding(nest, loop, node))
            return NULL;
        return evaluate(value, &(long){0}) && !usage_of(nest, loop, node, false).is_read &&
                       is_conditional(node, loop)
                   ? NULL
                   : node;
    }
    return NULL;
}

const struct node *varying_part(const struct nest *nest, const struct loop *loop,
                                struct node *object)
{
    EACH_NODE (node, object) {
        bool is_root = node == root_of(object);
        if (node->form == NODE_CALL || is_assignment(node))
            return node;
        if (node->variable &&
            (is_declared_in(nest->program, node->variable, loop->statement->whole) ||
             is_private(nest, loop, node)))
            return node;
        if (node == object || (!node->variable && node->form != NODE_MEMBER))
            continue;
        struct usage usage =
            usage_of(nest, loop, node, !is_root && !is_inside(root_of(object), node));
        if (usage.is_updated || usage.is_set)
            return node;
    }
    return NULL;
}
