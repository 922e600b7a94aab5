/* Threads share a loop's iterations out before they start, so none of them can end the loop. */
#include "compiler/lower/device/nests.h"

static bool has_label(struct node *code, const char *name)
{
    EACH_NODE (node, code)
        if (node->cursor.kind == CXCursor_LabelStmt && equal(name_of(node->cursor), name))
            return true;
    return false;
}

/* Whether the statement is one that this jump, from inside it, does not get beyond. */
static bool stops(const struct node *statement, enum CXCursorKind jump)
{
    enum CXCursorKind kind = statement->cursor.kind;
    bool is_loop = (kind == CXCursor_ForStmt && !statement->directive) || kind == CXCursor_DoStmt ||
                   kind == CXCursor_WhileStmt || kind == CXCursor_CXXForRangeStmt;
    return kind == CXCursor_LambdaExpr || is_function(statement->cursor) ||
           (jump == CXCursor_ContinueStmt && is_loop) ||
           (jump == CXCursor_BreakStmt && (is_loop || kind == CXCursor_SwitchStmt));
}

static bool leaves(const struct source *source, const struct loop *loop, const struct node *jump)
{
    enum CXCursorKind kind = jump->cursor.kind;
    if (kind == CXCursor_GotoStmt)
        return !has_label(loop->statement, token_text(source, jump->span.first + 1));
    if (kind != CXCursor_BreakStmt && kind != CXCursor_ContinueStmt && kind != CXCursor_ReturnStmt)
        return false;
    const struct node *end = jump;
    while (end != loop->statement->parent && !stops(end, kind))
        end = end->parent;
    return end == loop->statement->parent ||
           (end == loop->statement && kind == CXCursor_BreakStmt &&
            !(loop->flags & ROOTBALL_LOOP_GANGS));
}

void check_jumps(struct nest *nest, struct loop *loop)
{
    struct program *program = nest->program;
    bool is_construct = loop->flags & ROOTBALL_LOOP_GANGS;
    EACH_NODE (node, loop->statement) {
        if (!leaves(program->source, loop, node))
            continue;
        const char *jump = token_text(program->source, node->span.first);
        if (!is_construct &&
            (is_sequential(nest, loop) || !(loop->flags & ROOTBALL_LOOP_INDEPENDENT)))
            loop->flags = ROOTBALL_LOOP_SEQ;
        else
            error_at(program->source, node->span.first,
                     is_construct ? format("'%s' cannot leave a compute construct\n"
                                           "  fix: set a flag, and test it after the construct",
                                           jump)
                                  : format("'%s' cannot leave a parallel loop\n"
                                           "  fix: say 'loop seq', or reduce a flag with ||",
                                           jump));
    }
}
