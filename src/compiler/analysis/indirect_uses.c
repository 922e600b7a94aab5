/* That takes two things. The host keeps the scalar's address, as in `model.time = &t`; and device
 * code uses some pointer of its type for one number alone, as in `*model.time`. Asking for both
 * leaves in registers the bound that scanf() has read, and the sum beside an array of its type.
 * Where the unit shows that a name leads to the scalar (referents.c), any use of that is enough. */
#include "compiler/analysis/indirect_uses.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/referents.h"
#include "compiler/analysis/tree.h"
#include "compiler/analysis/uses.h"

/* Helpers that hand an address on rarely go deeper; recursion must end somewhere. */
enum { MAX_CALL_DEPTH = 6 };

/* ---- The host's part ---- */

#define KEEPING_FUNCTIONS "ref cref tie make_unique make_shared push_back emplace_back"

static const char *place_of(const struct program *program, CXCursor name)
{
    return format("%zu", span_of(program->source, name).first);
}

static struct variable *scalar_named(struct program *program, CXCursor name)
{
    if (name.kind != CXCursor_DeclRefExpr)
        return NULL;
    CXCursor named = clang_getCursorReferenced(name);
    enum form form = type_of(name).form;
    return (named.kind == CXCursor_VarDecl || named.kind == CXCursor_ParmDecl) &&
                   (form == FORM_SCALAR || form == FORM_UNKNOWN)
               ? variable_for(program, named)
               : NULL;
}

/* A library's function, or one that takes bytes as MPI's do, only borrows an address. For one
 * that the unit defines, is_kept() asks what becomes of the parameter. */
static void note_lent_arguments(struct program *program, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    CXCursor definition = clang_getCursorDefinition(callee);
    const int count = clang_Cursor_getNumArguments(call);
    if (!is_function(callee) || callee.kind == CXCursor_Constructor ||
        is_one_of(name_of(callee), KEEPING_FUNCTIONS))
        return;
    for (unsigned at = 0; (int)at < count; at++) {
        struct type parameter = type_of(clang_Cursor_getArgument(callee, at));
        CXCursor name = without_casts(clang_Cursor_getArgument(call, at));
        if (clang_getCursorUnaryOperatorKind(name) == CXUnaryOperator_AddrOf)
            name = last_part(name);
        struct variable *variable = scalar_named(program, name);
        if (!variable)
            continue;
        struct variable *seen =
            !is_system_offset(program, offset_of(callee)) &&
                    clang_Cursor_getNumArguments(definition) == count
                ? variable_for(program, clang_Cursor_getArgument(definition, at))
                : NULL;
        if (seen)
            APPEND(variable->borrowers, seen);
        if (seen || is_system_offset(program, offset_of(callee)) ||
            (parameter.form == FORM_POINTER && is_void(element_of(parameter))))
            set_add(&program->sightings.lent_names, place_of(program, name));
    }
}

/* A conversion to a value is never const, and has no tokens of its own as a template's `m(t)` has.
 */
static bool is_addressed_by(const struct source *source, CXCursor name, CXCursor parent)
{
    if (parent.kind == CXCursor_UnexposedExpr)
        return type_of(parent).is_const ||
               !is_same_span(span_of(source, name), span_of(source, parent));
    return clang_getCursorUnaryOperatorKind(parent) == CXUnaryOperator_AddrOf ||
           parent.kind == CXCursor_CallExpr || parent.kind == CXCursor_InitListExpr ||
           parent.kind == CXCursor_ReturnStmt || clang_isDeclaration(parent.kind);
}

static bool is_captured_by_reference(const struct program *program, const struct function *lambda,
                                     const struct variable *variable)
{
    const struct source *source = program->source;
    if (!lambda || !lambda->is_lambda || variable->is_static || variable->offset > lambda->offset)
        return false;
    for (size_t at = lambda->extent.first; at < closing_bracket(source, lambda->extent.first); at++)
        if (token_is(source, at, "&") &&
            (token_in(source, at + 1, ", ]") || token_is(source, at + 1, variable->name)))
            return true;
    return false;
}

void note_kept_address(struct program *program, const struct function *function, CXCursor cursor,
                       CXCursor parent)
{
    if (cursor.kind == CXCursor_CallExpr)
        note_lent_arguments(program, cursor);
    struct variable *variable = scalar_named(program, cursor);
    if (variable)
        variable->is_kept |= is_captured_by_reference(program, function, variable) ||
                             (is_addressed_by(program->source, cursor, parent) &&
                              !map_get(&program->sightings.lent_names, place_of(program, cursor)));
}

static bool is_kept(struct program *program, const struct variable *variable, unsigned depth)
{
    EACH (each, variable->borrowers) {
        const struct variable *parameter = *each;
        if (parameter->is_reference
                ? depth < MAX_CALL_DEPTH && is_kept(program, parameter, depth + 1)
                : parameter->type.form == FORM_POINTER &&
                      !points_at_one_object(program, parameter->type, parameter->uses))
            return true;
    }
    return variable->is_kept;
}

/* ---- The device's part ---- */

struct search {
    struct program *program;
    const struct directive *construct;
    const struct variable *variable;
    cursor_list referents;
    bool is_changed;
    enum { BY_LAMBDAS, BY_KNOWN_NAMES, BY_ANY_POINTER } ways; /* each includes those before it */
};

static bool may_have_type(struct type type, struct type wanted)
{
    return type.form == FORM_UNKNOWN ||
           (type.form == FORM_SCALAR &&
            (wanted.form == FORM_UNKNOWN ||
             clang_getCanonicalType(type.self).kind == clang_getCanonicalType(wanted.self).kind));
}

/* Unlike the locals and parameters of device code, which get their values from such things. */
static bool is_from_host(const struct search *search, const struct node *node)
{
    if (!node->variable)
        return node->form == NODE_MEMBER || node->form == NODE_CALL || base_of(node);
    EACH (capture, search->construct->kernel->captures)
        if (capture->variable == node->variable)
            return true;
    const struct function *function = function_around(search->program, node->span.first);
    return node->variable->is_static ||
           (function && function->is_lambda && node->variable->offset < function->offset);
}

static bool is_conflict(const struct search *search, const struct node *access)
{
    return (search->is_changed || !(access->is_converted || type_of(access->cursor).is_const)) &&
           may_have_type(type_of(access->cursor), search->variable->type);
}

/* Whether the pointer comes to be used as `*p` or `p[0]`. */
static bool leads_to_conflict(const struct search *search, struct node *pointer, unsigned depth)
{
    struct node *parent = pointer->parent;
    long index = 0;
    if (is_cast(parent->cursor) ||
        (parent->cursor.kind == CXCursor_ConditionalOperator && pointer != child_of(parent, 0)))
        return leads_to_conflict(search, parent, depth);
    if (is_operator(parent, 1, "*") ||
        (is_operator(parent, 2, "[") && evaluate(child_of(parent, 1), &index) && !index))
        return is_conflict(search, parent);
    struct node *code;
    const struct variable *receiver = receiver_of(search->program, pointer, &code);
    if (!receiver || depth == MAX_CALL_DEPTH)
        return false;
    EACH_NODE (node, code)
        if (node->variable == receiver && leads_to_conflict(search, node, depth + 1))
            return true;
    return false;
}

/* Each instance of a template has its own variable, at the same place. */
static bool is_captured_name(const struct search *search, const struct node *node)
{
    return node->variable && node->variable->offset == search->variable->offset &&
           !span_holds(search->program->source, search->construct->statement,
                       offset_of(node->cursor)) &&
           is_captured_by_reference(search->program,
                                    function_around(search->program, node->span.first),
                                    search->variable);
}

static bool is_known_way(const struct search *search, struct node *name)
{
    if (!may_lead_to(search->program, name, search->variable, &search->referents) ||
        is_only_measured(name))
        return false;
    const struct node *part = part_around(name);
    const struct type type = type_of(part->cursor);
    return type.form == FORM_SCALAR
               ? is_conflict(search, part)
               : search->is_changed || !(type.is_const || element_of(type).is_const);
}

static bool is_possible_way(const struct search *search, struct node *node)
{
    CXCursor named = clang_getCursorReferenced(node->cursor);
    const struct type type = type_of(node->cursor);
    if (node->variable && node->variable->offset == search->variable->offset)
        return false;
    if ((node->variable || node->form == NODE_MEMBER) && is_reference(clang_getCursorType(named)) &&
        named.kind != CXCursor_ParmDecl && is_from_host(search, node) && is_conflict(search, node))
        return true;
    if (type.form == FORM_RECORD)
        return equal(standard_name(type), "reference_wrapper") &&
               may_have_type(argument_of(type), search->variable->type);
    return (type.form == FORM_POINTER || type.form == FORM_UNKNOWN) && is_from_host(search, node) &&
           leads_to_conflict(search, node, 0);
}

static bool has_use(const struct search *search, struct node *code)
{
    EACH_NODE (node, code) {
        if (is_captured_name(search, node) && is_conflict(search, node))
            return true;
        if (node->is_in_clause || !clang_isExpression(node->cursor.kind))
            continue;
        if ((search->ways >= BY_KNOWN_NAMES && is_known_way(search, node)) ||
            (search->ways == BY_ANY_POINTER && is_possible_way(search, node)))
            return true;
    }
    return false;
}

static bool has_use_in_function(const struct search *search, struct function *function,
                                struct map *seen)
{
    if (!function->is_defined || !set_add(seen, format("%p", (void *)function)))
        return false;
    if (!function->is_system && has_use(search, tree_of(search->program, function)))
        return true;
    EACH (callee, function->code.callees)
        if (has_use_in_function(search, *callee, seen))
            return true;
    return false;
}

bool is_used_indirectly(struct program *program, const struct directive *construct,
                        const struct variable *variable, bool is_changed)
{
    const bool is_pointed_at = is_kept(program, variable, 0);
    const bool may_have_pointers =
        is_pointed_at || is_reference(clang_getCursorType(variable->cursor));
    if (!construct->tree || !(is_pointed_at || variable->is_reference || variable->borrowers.count))
        return false;
    const struct search search = {program,    construct,
                                  variable,   referents_of(program, variable->cursor),
                                  is_changed, may_have_pointers ? BY_ANY_POINTER : BY_KNOWN_NAMES};
    const bool calls_unseen = calls_unseen_code(construct->kernel);
    struct map seen = {0};
    EACH (callee, construct->kernel->code.callees)
        if (has_use_in_function(&search, *callee, &seen))
            return true;
    EACH (function, program->functions)
        if (calls_unseen && (*function)->is_guessed &&
            has_use_in_function(&search, *function, &seen))
            return true;
    return has_use(&search, construct->tree) || (calls_unseen && is_changed && is_pointed_at);
}

bool is_used_by_lambda(struct program *program, const struct directive *construct,
                       const struct variable *variable, bool is_changed)
{
    const struct search search = {program, construct, variable, .is_changed = is_changed,
                                  .ways = BY_LAMBDAS};
    struct map seen = {0};
    EACH (callee, construct->kernel->code.callees)
        if (construct->tree && variable->is_kept && has_use_in_function(&search, *callee, &seen))
            return true;
    return false;
}

/* ---- What only the launch can tell ---- */

/* `x`, `s.a.x` or `p->x`, which the host can take the address of without reading more than `p`. */
static bool has_plain_address(const struct search *search, const struct node *node)
{
    CXCursor named = clang_getCursorReferenced(node->cursor);
    const struct kernel *kernel = search->construct->kernel;
    const struct variable *variable = node->variable;
    if (variable) {
        /* A constant, or a binding of a bit-field, may have no address. */
        if (is_pack(search->program->source, variable) ||
            (!variable->is_reference &&
             (named.kind == CXCursor_UnexposedDecl ||
              (variable->type.is_const && variable->type.form != FORM_POINTER))))
            return false;
        EACH (capture, kernel->captures)
            if (capture->variable == variable)
                return !capture->is_private;
        return false;
    }
    const struct node *object = child_of(node, 0);
    if (node->form != NODE_MEMBER || named.kind != CXCursor_FieldDecl ||
        clang_Cursor_isBitField(named))
        return false;
    if (!object)
        return !span_holds(search->program->source, search->construct->statement, offset_of(named));
    return has_plain_address(search, object) &&
           (object->variable || type_of(object->cursor).form == FORM_RECORD);
}

node_list possible_second_names(struct program *program, const struct directive *construct,
                                const struct variable *variable, bool is_changed)
{
    const struct search search = {program, construct, variable, .is_changed = is_changed};
    node_list names = {0};
    if (!construct->tree || !variable->is_reference)
        return names;
    EACH_NODE (node, construct->tree) {
        if (node->is_in_clause || node->variable == variable || is_only_measured(node) ||
            !has_plain_address(&search, node) || !is_conflict(&search, node))
            continue;
        bool is_listed = false;
        EACH (name, names)
            is_listed |= is_same_code(program->source, *name, node);
        if (!is_listed)
            APPEND(names, node);
    }
    return names;
}
