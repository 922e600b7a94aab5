/* A pointer with no clause brings its whole allocation. That is too much for one row of a matrix.
 * So if the construct is `for (int i = first; i < end; i++)`, and only reads and writes p[i], the
 * runtime is told those bounds. */
#include "compiler/analysis/tree.h"
#include "compiler/lower/host/lowering.h"

/* Whether the code only reads the variable, but for the part `except`. */
static bool only_reads(struct node *code, const struct variable *variable,
                       const struct node *except)
{
    EACH_NODE (node, code)
        if (node->variable == variable && node->form == NODE_VARIABLE && !node->is_converted &&
            node->parent != except)
            return false;
    return true;
}

/* The host's expression for a bound, if the kernel sees the same value throughout; else NULL. */
static const char *bound_of(const struct region *region, const struct node *bound)
{
    long value;
    if (!bound || number_kind_of(type_of(bound->cursor)) != NUMBER_INTEGER)
        return NULL;
    if (bound->form != NODE_VARIABLE || bound->variable->type.is_const)
        if (evaluate(bound, &value))
            return format("%ldL", value);
    EACH (input, region->inputs)
        if (bound->form == NODE_VARIABLE && input->capture->variable == bound->variable &&
            input->passing == PASS_VALUE && !input->is_current && !input->is_result &&
            only_reads(region->construct->tree, bound->variable, NULL))
            return input->object;
    return NULL;
}

static bool is_element_at(const struct node *pointer, const struct variable *counter)
{
    const struct node *element = pointer->parent;
    return is_operator(element, 2, "[") && child_of(element, 0) == pointer &&
           child_of(element, 1)->form == NODE_VARIABLE &&
           child_of(element, 1)->variable == counter &&
           (element->is_converted ||
            (is_assignment(element->parent) && child_of(element->parent, 0) == element));
}

/* The counter of a loop in that form, or NULL. */
static const struct variable *counter_of(struct node *loop)
{
    if (!loop || loop->cursor.kind != CXCursor_ForStmt || loop->children.count != 4)
        return NULL;
    const struct node *declaration = child_of(child_of(loop, 0), 0), *test = child_of(loop, 1),
                      *step = child_of(loop, 2);
    if (!declaration || !is_operator(test, 2, "<") || !is_operator(step, 1, "++") ||
        child_of(test, 0)->form != NODE_VARIABLE)
        return NULL;
    const struct variable *counter = child_of(test, 0)->variable;
    return clang_equalCursors(declaration->cursor, counter->cursor) &&
                   number_kind_of(counter->type) == NUMBER_INTEGER &&
                   clang_Type_getSizeOf(counter->type.self) >= (long long)sizeof(int) &&
                   child_of(step, 0)->variable == counter && only_reads(loop, counter, step)
               ? counter
               : NULL;
}

/* A function may reach the allocation through a global, or the element through a reference. */
static bool calls_own_code(const struct code *code)
{
    EACH (callee, code->callees)
        if (!(*callee)->is_system)
            return true;
    return code->calls_indirectly || code->stores_pointers;
}

struct reach reach_of(const struct region *region, const struct input *input)
{
    const struct reach whole = {NULL, NULL};
    const struct kernel *kernel = region->construct->kernel;
    struct node *tree = region->construct->tree;
    struct node *loop = tree ? sole_statement(last_child(tree)) : NULL;
    const struct variable *counter = counter_of(loop);
    if (!counter || input->passing != PASS_POINTER || input->is_expected || kernel->lambdas.count ||
        element_of(input->capture->type).form != FORM_SCALAR || calls_own_code(&kernel->code))
        return whole;
    EACH_NODE (node, tree)
        if (node->form == NODE_VARIABLE && node->variable == input->capture->variable &&
            !(is_inside(node, last_child(loop)) && is_element_at(node, counter)))
            return whole;
    const struct reach reach = {bound_of(region, last_child(child_of(child_of(loop, 0), 0))),
                                bound_of(region, child_of(child_of(loop, 1), 1))};
    return reach.first && reach.end ? reach : whole;
}
