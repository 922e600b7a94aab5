/* Builds the trees from libclang's cursors, and answers questions about them. */
#include "compiler/analysis/tree.h"

struct node *child_of(const struct node *node, size_t index)
{
    return index < node->children.count ? node->children.items[index] : NULL;
}

struct node *last_child(const struct node *node)
{
    return child_of(node, node->children.count - 1);
}

/* ---- Building ---- */

static bool is_transparent(const struct node *node)
{
    enum CXCursorKind kind = node->cursor.kind;
    if (node->children.count != 1)
        return false;
    return kind == CXCursor_ParenExpr ||
           ((kind == CXCursor_UnexposedExpr || kind == CXCursor_CallExpr) &&
            is_same_span(node->span, child_of(node, 0)->whole));
}

/* The lexer leaves shifts in pieces, for the sake of templates. */
static const char *sign_at(const struct source *source, size_t index)
{
    size_t end = index + 1;
    while (token_in(source, end - 1, "<< >") && token_in(source, end, "> >= ="))
        end++;
    return span_text(source, (struct span){index, end});
}

/* libclang shows `a + b` as a call whose second child is the name of the function, at the `+`. */
static void read_call(const struct source *source, struct node *node)
{
    const struct node *callee = child_of(node, 1);
    size_t sign = callee ? callee->span.first : 0;
    if (!callee || callee->cursor.kind != CXCursor_DeclRefExpr ||
        token(source, sign)->kind != TOKEN_PUNCTUATION || token_is(source, sign, "::")) {
        node->form = NODE_CALL;
        node->word = name_of(node->cursor);
        /* In a template, only the tokens tell. */
        for (size_t at = node->span.first; !*node->word && at < node->span.end; at++)
            if (token_in(source, at + 1, "( <"))
                node->word = token_text(source, at);
        return;
    }
    node->form = NODE_OPERATOR;
    node->word = sign_at(source, sign);
    node_list operands = {0};
    EACH (child, node->children)
        if (*child != callee && !(operands.count && is_one_of(node->word, "++ --")))
            APPEND(operands, *child);
    node->children = operands;
}

static void read_member(const struct source *source, struct node *node)
{
    const struct node *object = child_of(node, 0);
    if (is_operator(object, 1, "*") && object->cursor.kind == CXCursor_UnaryOperator &&
        token_is(source, object->whole.end, ".")) {
        node->children = object->children;
        object = child_of(node, 0);
    }
    node->form = NODE_MEMBER;
    node->word = token_text(source, node->span.end - 1);
    node->children.count = object && clang_isExpression(object->cursor.kind) &&
                           object->cursor.kind != CXCursor_CXXThisExpr;
}

static void read_form(struct program *program, struct node *node)
{
    const struct source *source = program->source;
    const struct node *first = child_of(node, 0);
    switch (node->cursor.kind) {
    case CXCursor_DeclRefExpr: {
        CXCursor named = clang_getCursorReferenced(node->cursor);
        node->children.count = 0;
        if (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl ||
            named.kind == CXCursor_UnexposedDecl) {
            node->form = NODE_VARIABLE;
            node->variable = variable_for(program, named);
        }
        break;
    }
    case CXCursor_MemberRefExpr:
        read_member(source, node);
        break;
    case CXCursor_UnaryOperator:
    case CXCursor_BinaryOperator:
    case CXCursor_CompoundAssignOperator:
    case CXCursor_ArraySubscriptExpr:
        if (!first)
            break;
        node->form = NODE_OPERATOR;
        node->word = sign_at(source, node->span.first < first->whole.first ? node->span.first
                                                                           : first->whole.end);
        break;
    case CXCursor_CallExpr:
        read_call(source, node);
        break;
    case CXCursor_ForStmt:
        node->directive = directive_at(program, node->span.first);
        if (node->directive && node->children.count == 2)
            node->form = NODE_DIRECTIVE;
        break;
    default:
        break;
    }
}

static struct node *build(struct program *program, CXCursor cursor)
{
    struct node *node = allocate(sizeof *node);
    *node = (struct node){.cursor = cursor, .span = span_of(program->source, cursor), .word = ""};
    node->whole = node->span;
    cursor_list children = children_of(cursor);
    EACH (child, children)
        APPEND(node->children, build(program, *child));
    if (!is_transparent(node)) {
        read_form(program, node);
        return node;
    }
    struct node *inner = child_of(node, 0);
    inner->whole = node->span;
    inner->is_converted |= cursor.kind != CXCursor_ParenExpr;
    return inner;
}

static void connect(struct node *node, struct node *after)
{
    node->after = after;
    node->next = node->children.count ? child_of(node, 0) : after;
    for (size_t at = 0; at < node->children.count; at++) {
        struct node *child = child_of(node, at), *sibling = child_of(node, at + 1);
        child->parent = node;
        child->is_in_clause = node->is_in_clause || (node->form == NODE_DIRECTIVE && at == 0);
        connect(child, sibling ? sibling : after);
    }
}

struct node *build_tree(struct program *program, CXCursor cursor)
{
    struct node *root = build(program, cursor);
    connect(root, NULL);
    return root;
}

static bool holds_directive(const struct program *program, struct span span)
{
    size_t low = 0, high = program->directives.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (program->directives.items[middle]->line.first < span.first)
            low = middle + 1;
        else
            high = middle;
    }
    return low < program->directives.count && program->directives.items[low]->line.first < span.end;
}

static enum CXChildVisitResult find_tree(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    struct program *program = data;
    struct span span = span_of(program->source, cursor);
    if (!holds_directive(program, span))
        return CXChildVisit_Continue;
    struct directive *directive =
        cursor.kind == CXCursor_ForStmt ? directive_at(program, span.first) : NULL;
    if (!directive || directive->kind == DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST_DATA)
        return CXChildVisit_Recurse;
    struct node *root = build_tree(program, cursor);
    if (root->form == NODE_DIRECTIVE)
        directive->tree = root;
    return CXChildVisit_Continue;
}

void find_trees(struct program *program)
{
    clang_visitChildren(clang_getTranslationUnitCursor(program->unit), find_tree, program);
}

/* ---- Questions ---- */

struct node *node_in_clause(struct node *directive, struct span span)
{
    EACH_NODE (node, child_of(directive, 0))
        if (is_same_span(node->whole, span))
            return node;
    return NULL;
}

struct node *sole_statement(struct node *statement)
{
    while (statement->cursor.kind == CXCursor_CompoundStmt) {
        struct node *only = NULL;
        EACH (child, statement->children) {
            if ((*child)->cursor.kind == CXCursor_NullStmt)
                continue;
            if (only)
                return statement;
            only = *child;
        }
        if (!only)
            break;
        statement = only;
    }
    return statement;
}

bool is_inside(const struct node *inner, const struct node *outer)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

bool mentions(struct node *code, const struct variable *variable)
{
    EACH_NODE (node, code)
        if (node->variable == variable)
            return true;
    return false;
}

bool is_operator(const struct node *node, size_t operands, const char *words)
{
    return node && node->form == NODE_OPERATOR && node->children.count == operands &&
           is_one_of(node->word, words);
}

bool is_assignment(const struct node *node)
{
    return is_operator(node, 1, "++ --") ||
           is_operator(node, 2, "= += -= *= /= %= &= |= ^= <<= >>=");
}

static bool has_same_words(const struct source *source, struct span one, struct span other)
{
    for (;; one.first++, other.first++) {
        while (!span_is_empty(one) && token_in(source, one.first, "( )"))
            one.first++;
        while (!span_is_empty(other) && token_in(source, other.first, "( )"))
            other.first++;
        if (span_is_empty(one) || span_is_empty(other))
            return span_is_empty(one) && span_is_empty(other);
        if (!token_is(source, one.first, token_text(source, other.first)))
            return false;
    }
}

static bool is_first_element(const struct source *source, const struct node *node)
{
    return is_operator(node, 1, "*") ||
           (is_operator(node, 2, "[") && equal(span_text(source, child_of(node, 1)->span), "0"));
}

bool is_same_code(const struct source *source, const struct node *one, const struct node *other)
{
    if (one->children.count != other->children.count && is_first_element(source, one) &&
        is_first_element(source, other))
        return is_same_code(source, child_of(one, 0), child_of(other, 0));
    if (one->form != other->form || one->variable != other->variable ||
        one->children.count != other->children.count || !equal(one->word, other->word))
        return false;
    if (one->form == NODE_OTHER &&
        (one->cursor.kind != other->cursor.kind || !has_same_words(source, one->span, other->span)))
        return false;
    for (size_t at = 0; at < one->children.count; at++)
        if (!is_same_code(source, child_of(one, at), child_of(other, at)))
            return false;
    return true;
}

struct node *base_of(const struct node *node)
{
    bool has_base = node->form == NODE_MEMBER || is_operator(node, 1, "* -> __real__ __imag__") ||
                    (node->form == NODE_OPERATOR && is_one_of(node->word, "[ ("));
    return has_base ? child_of(node, 0) : NULL;
}

struct node *root_of(struct node *node)
{
    while (base_of(node))
        node = base_of(node);
    return node;
}

struct node *part_around(struct node *node)
{
    while (node->parent && base_of(node->parent) == node)
        node = node->parent;
    return node;
}

bool is_only_measured(const struct node *node)
{
    for (const struct node *outer = node->parent; outer; outer = outer->parent)
        if (outer->cursor.kind == CXCursor_UnaryExpr)
            return true;
    return node->parent && node->parent->form == NODE_MEMBER &&
           is_one_of(node->parent->word, "size empty") && *standard_name(type_of(node->cursor));
}

bool is_discarded(const struct source *source, const struct node *node)
{
    const struct node *parent = node->parent;
    if (is_operator(parent, 2, ","))
        return node == child_of(parent, 0) || is_discarded(source, parent);
    switch (parent->cursor.kind) {
    case CXCursor_CStyleCastExpr:
        return is_void(type_of(parent->cursor));
    case CXCursor_CompoundStmt:
        return parent->parent->cursor.kind != CXCursor_StmtExpr || node != last_child(parent);
    case CXCursor_ForStmt:
        return node == last_child(parent) || token_is(source, node->whole.end, ")");
    case CXCursor_ReturnStmt:
        return false;
    default:
        return clang_isStatement(parent->cursor.kind) && token_is(source, node->whole.end, ";");
    }
}

/* libclang must not be asked for the value of anything else. */
static bool is_fixed(struct node *root)
{
    EACH_NODE (node, root) {
        enum CXCursorKind named = clang_getCursorReferenced(node->cursor).kind;
        if (named == CXCursor_NonTypeTemplateParameter || named == CXCursor_TemplateTypeParameter)
            return false;
    }
    return type_of(root->cursor).form == FORM_SCALAR;
}

bool evaluate(const struct node *node, long *value)
{
    CXEvalResult result =
        node && is_fixed((struct node *)node) ? clang_Cursor_Evaluate(node->cursor) : NULL;
    if (!result)
        return false;
    bool is_known = clang_EvalResult_getKind(result) == CXEval_Int;
    if (is_known)
        *value = (long)clang_EvalResult_getAsLongLong(result);
    clang_EvalResult_dispose(result);
    return is_known;
}

enum number_kind number_kind_of(struct type type)
{
    enum CXTypeKind kind = type.self.kind;
    if (kind == CXType_Bool)
        return NUMBER_BOOL;
    if ((kind >= CXType_Char_U && kind <= CXType_LongLong && kind != CXType_UInt128) ||
        kind == CXType_Enum)
        return NUMBER_INTEGER;
    if (kind >= CXType_Float && kind <= CXType_LongDouble)
        return NUMBER_REAL;
    return kind == CXType_Complex || equal(standard_name(type), "complex") ? NUMBER_COMPLEX
                                                                           : NUMBER_NONE;
}
