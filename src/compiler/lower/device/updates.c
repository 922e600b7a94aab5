/* An update's value must go unused, and it has one of these forms:
 *
 *     s += x    s++    s = a + s - b    s = fma(a, b, s)    s = s && x
 *     s = fmax(s, x)    s = x > s ? x : s    if (x > s) s = x; */
#include "compiler/lower/device/updates.h"

#include <string.h>

static const char *const words[] = {"+", "*", "max", "min", "&", "|", "^", "&&", "||"};

enum rootball_reduction operation_named(const char *word)
{
    for (size_t at = 0; at < COUNT_OF(words); at++)
        if (equal(word, words[at]))
            return (enum rootball_reduction)at;
    return ROOTBALL_REDUCE_ADD;
}

const char *operation_word(enum rootball_reduction operation)
{
    return words[operation];
}

struct match {
    const struct source *source;
    const struct node *target;
    node_list mentions;
    struct node *branch;
    bool has_call;
};

static bool is_target(struct match *match, struct node *node)
{
    if (!is_same_code(match->source, node, match->target))
        return false;
    APPEND(match->mentions, node);
    return true;
}

/* "max" or "min", if the condition picks `value` over the target for being so; else NULL. */
static const char *compared_extreme(struct match *match, struct node *condition,
                                    const struct node *value, bool picks_if)
{
    if (!is_operator(condition, 2, "< <= > >="))
        return NULL;
    for (size_t side = 0; side < 2; side++)
        if (is_same_code(match->source, child_of(condition, side), value) &&
            is_target(match, child_of(condition, 1 - side)))
            return ((*condition->word == '>') == (side == 0)) == picks_if ? "max" : "min";
    return NULL;
}

static const char *chosen_extreme(struct match *match, const struct node *choice)
{
    for (size_t side = 1; side < 3 && choice->children.count == 3; side++)
        if (is_target(match, child_of(choice, side)))
            return compared_extreme(match, child_of(choice, 0), child_of(choice, 3 - side),
                                    side == 2);
    return NULL;
}

/* The operation by which `value` comes from the target: "" if it is the target, NULL if none. */
static const char *operation_in(struct match *match, struct node *value)
{
    if (is_target(match, value))
        return "";
    if (value->cursor.kind == CXCursor_ConditionalOperator)
        return chosen_extreme(match, value);
    const char *word = value->word;
    size_t first = 0, end = value->children.count;
    if (value->form == NODE_CALL) {
        word += starts_with(word, "__builtin_") ? strlen("__builtin_") : 0;
        if (is_one_of(word, "fma fmaf fmal") && end == 4)
            first = 3;
        else if (is_one_of(word, "max fmax fmaxf fmaxl min fmin fminf fminl") && end == 3)
            first = 1;
        else
            return NULL;
        word = first == 3 ? "+" : strstr(word, "max") ? "max" : "min";
        match->has_call = true;
    } else if (is_operator(value, 2, "-")) {
        word = "+";
        end = 1;
    } else if (!is_operator(value, 2, "+ * & | ^ && ||")) {
        return NULL;
    }
    for (size_t at = first; at < end; at++) {
        size_t known = match->mentions.count;
        const char *inner = operation_in(match, child_of(value, at));
        if (inner && (!*inner || equal(inner, word)))
            return word;
        match->mentions.count = known;
    }
    return NULL;
}

/* The `if` with no `else` that has only this statement, or NULL. */
static struct node *branch_of(struct node *statement)
{
    struct node *branch = statement->parent;
    while (branch->cursor.kind == CXCursor_CompoundStmt)
        branch = branch->parent;
    return branch->cursor.kind == CXCursor_IfStmt && branch->children.count == 2 &&
                   sole_statement(child_of(branch, 1)) == statement
               ? branch
               : NULL;
}

static const char *operation_of(struct match *match, struct node *assignment)
{
    if (is_one_of(assignment->word, "++ -- += -="))
        return "+";
    if (is_one_of(assignment->word, "*= &= |= ^="))
        return format("%.1s", assignment->word);
    if (!equal(assignment->word, "="))
        return NULL;
    const char *word = operation_in(match, child_of(assignment, 1));
    if (word && *word)
        return word;
    match->mentions.count = 0;
    const struct node *branch = match->branch = branch_of(assignment);
    return branch ? compared_extreme(match, child_of(branch, 0), child_of(assignment, 1), true)
                  : NULL;
}

void find_updates(const struct source *source, struct node *root)
{
    EACH_NODE (node, root) {
        if (!is_assignment(node) || node->is_in_clause || !is_discarded(source, node))
            continue;
        struct match match = {.source = source, .target = child_of(node, 0)};
        const char *word = operation_of(&match, node);
        if (!word || starts_with(standard_name(type_of(match.target->cursor)), "atomic"))
            continue;
        struct update *update = allocate(sizeof *update);
        bool rounds = node->children.count == 2 && is_one_of(word, "+ *") &&
                      number_kind_of(type_of(child_of(node, 1)->cursor)) == NUMBER_REAL &&
                      number_kind_of(type_of(match.target->cursor)) == NUMBER_INTEGER;
        *update = (struct update){operation_named(word), node, match.branch, rounds,
                                  .can_be_atomic = is_one_of(word, "+ * & | ^") && !match.has_call};
        APPEND(match.mentions, child_of(node, 0));
        EACH (mention, match.mentions)
            (*mention)->update = update;
    }
}
