/* The host's compiler builds a closure, and clang's code reads it. They agree on its layout only if
 * its captures are listed, so a capture default is spelled out. And a lambda has no name by which
 * their instances of a template could be paired, so it is made inside a scope that has one:
 *
 *     [=](int i) { y[i] = x[i]; }
 *     [&](rootball_lambda_17_) { return [y, x](int i) { y[i] = x[i]; }; }({}) */
#include "compiler/analysis/classes.h"
#include "compiler/analysis/constants.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"
#include "compiler/analysis/walk.h"
#include "compiler/instances.h"
#include "compiler/lower/identity.h"
#include "compiler/shapes/shapes.h"

/* ---- Captures ---- */

static bool is_unevaluated(const struct source *source, const struct node *node, size_t body)
{
    for (const struct node *outer = node; outer; outer = outer->parent)
        if (outer->cursor.kind == CXCursor_UnaryExpr ||
            outer->cursor.kind == CXCursor_SizeOfPackExpr ||
            token_in(source, outer->whole.first - 1, "decltype typeof __typeof __typeof__") ||
            (token_is(source, outer->whole.first - 1, "(") &&
             token_in(source, outer->whole.first - 2, "decltype typeof __typeof __typeof__")))
            return true;
    return node->span.first < body;
}

static bool names_this(const struct program *program, const struct node *node)
{
    if (node->cursor.kind == CXCursor_CXXThisExpr)
        return true;
    CXCursor member = clang_getCursorReferenced(node->cursor);
    if (node->cursor.kind == CXCursor_DeclRefExpr && !clang_isDeclaration(member.kind))
        return may_imply_this(program, function_around(program, node->span.first), node->span);
    return node->form == NODE_MEMBER && !node->children.count && member.kind != CXCursor_VarDecl &&
           !clang_CXXMethod_isStatic(member);
}

static bool is_in_local_class(const struct node *node)
{
    while (node && !is_record(node->cursor))
        node = node->parent;
    return node != NULL;
}

/* What the capture list must say for this node's sake, or NULL. */
static const char *capture_for(struct program *program, const struct node *lambda,
                               const struct node *node)
{
    const struct source *source = program->source;
    if (names_this(program, node))
        return is_in_local_class(node) ? NULL : "this";
    const struct variable *variable =
        node->cursor.kind == CXCursor_VariableRef
            ? variable_for(program, clang_getCursorReferenced(node->cursor))
            : node->variable;
    if (!variable || variable->is_static ||
        variable->offset >= token(source, lambda->span.first)->start ||
        (variable->cursor.kind == CXCursor_UnexposedDecl &&
         !is_function(clang_getCursorSemanticParent(variable->cursor))))
        return NULL;
    bool is_constant = variable->type.form == FORM_SCALAR && known_value(variable->cursor);
    if (is_constant && node->is_converted)
        return NULL;
    return format("%s%s%s",
                  token_is(source, lambda->span.first + 1, "&") && !is_constant ? "&" : "",
                  variable->name,
                  token_is(source, token_at(source, variable->offset) - 1, "...") ? "..." : "");
}

static bool is_listed(const struct source *source, size_t open, const char *capture)
{
    const char *name = capture + (*capture == '&');
    for (size_t at = open + 1, close = closing_bracket(source, open); at < close; at++) {
        const char *word = token_text(source, at);
        if (token_in(source, at - 1, ", & *") &&
            (equal(word, name) || equal(format("%s...", word), name)))
            return true;
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    }
    return false;
}

/* Returns those that take the default's place. */
static string_list list_captures(struct program *program, struct node *lambda)
{
    const struct source *source = program->source;
    size_t open = lambda->span.first, body = last_child(lambda)->span.first;
    if (!token_in(source, open + 1, "= &") || !token_in(source, open + 2, ", ]"))
        return (string_list){0};
    string_list captures = {0};
    EACH_NODE (node, lambda) {
        const char *capture = capture_for(program, lambda, node);
        if (capture && !is_unevaluated(source, node, body) && !is_listed(source, open, capture))
            add_once(&captures, capture);
    }
    struct text list = {0};
    EACH (capture, captures)
        text_add(&list, "%s%s", list.length ? ", " : "", *capture);
    struct span given = {open + 1, open + 2 + (!list.length && token_is(source, open + 2, ","))};
    replace_span(&program->edits, given, format("%s\n", text_string(&list)));
    replace_span(&program->device_edits, given, text_string(&list));
    return captures;
}

/* ---- Names ---- */

/* The same in every unit, as the type of a lambda in an inline function must be. */
static unsigned long place_of(const struct source *source, const struct function *lambda)
{
    const struct source_line *line = line_at(source, lambda->offset);
    return line->number * 1000UL + (lambda->extent.first - token_at(source, line->start));
}

static void give_name(struct program *program, const struct function *lambda)
{
    const char *tag = format(LAMBDA_TAG "%lu_", place_of(program->source, lambda));
    const char *open =
        format("[%s](::%s) { return ", lambda->outer && lambda->outer->is_defined ? "&" : "", tag);
    const char *definition = format("struct %s {};\n", tag);
    if (!contains(&program->generated->declarations, definition)) {
        APPEND(program->generated->declarations, definition);
        text_add(&program->device_edits.prologue, "%s", definition);
    }
    struct edits *texts[] = {&program->edits, &program->device_edits};
    for (size_t at = 0; at < COUNT_OF(texts); at++) {
        insert_before(texts[at], lambda->extent.first, open);
        insert_after(texts[at], lambda->extent.end - 1, "; }({})");
    }
}

static bool has_instances(const struct program *program)
{
    EACH (each, program->directives)
        if (is_compute(*each) && ((*each)->function->is_template || (*each)->function->is_lambda))
            return true;
    return false;
}

/* ---- Which lambdas ---- */

static void note_closure(struct map *wanted, CXCursor record)
{
    if (is_record(record))
        map_put(wanted, format("%zu", offset_of(record)), wanted);
}

/* By the offset of their `[`: those that device code calls or holds. */
static struct map lambdas_on_device(const struct program *program)
{
    struct map wanted = {0};
    EACH (each, program->functions)
        if ((*each)->on_device || (*each)->is_guessed)
            note_closure(&wanted, clang_getCursorSemanticParent((*each)->cursor));
    EACH (each, program->variables)
        if (is_used(program, flow_key((*each)->cursor)))
            note_closure(&wanted, clang_getTypeDeclaration((*each)->type.self));
    return wanted;
}

/* Likewise, those that the user's templates are given. */
static struct map lambdas_as_arguments(const struct program *program)
{
    struct map given = {0};
    EACH (each, program->functions)
        for (int at = 0; (*each)->pattern && at < clang_Cursor_getNumArguments((*each)->cursor);
             at++)
            note_closure(
                &given, clang_getTypeDeclaration(
                            type_of(clang_Cursor_getArgument((*each)->cursor, (unsigned)at)).self));
    return given;
}

static bool runs_on_host(struct node *lambda)
{
    EACH_NODE (node, lambda)
        if (node->directive && node->directive->kind <= DIRECTIVE_HOST_DATA)
            return true;
    return false;
}

void settle_lambdas(struct program *program)
{
    if (!program->is_cxx)
        return;
    struct map wanted = lambdas_on_device(program);
    bool needs_names = has_instances(program);
    /* The vtable of a template's instance is paired by its name too. */
    struct map given = needs_names || is_used(program, VIRTUAL_CALLS)
                           ? lambdas_as_arguments(program)
                           : (struct map){0};
    struct map settled = {0}; /* each instance of a template has the lambda again */
    /* Of lambdas that end together, the inner one closes first. */
    for (size_t at = program->functions.count; at-- > 0;) {
        const struct function *lambda = program->functions.items[at];
        const char *place = format("%zu", lambda->offset);
        bool is_on_device = lambda->on_device || map_get(&wanted, place);
        if (!lambda->is_lambda || lambda->is_system || !(is_on_device || map_get(&given, place)) ||
            !set_add(&settled, place))
            continue;
        struct node *tree = build_tree(program, lambda->cursor);
        if (runs_on_host(tree))
            continue;
        const char *description = is_on_device ? describe_closure(program, lambda->extent.first,
                                                                  list_captures(program, tree))
                                               : NULL;
        if (description)
            insert_before(&program->edits, lambda->extent.first, description);
        if (needs_names || map_get(&given, place))
            give_name(program, lambda);
        if (description)
            insert_after(&program->edits, lambda->extent.end - 1, ")");
    }
}
