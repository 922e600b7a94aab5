/* One walk over the user's code, which notes for each function and kernel what it refers to.
 *
 * The source is read as it is spelled first, and only that reading yields places to edit. Then
 * come the instances of templates that it calls: only they show which members and functions a
 * dependent expression means. Functions of system headers are read when device code reaches them.
 */
#include "compiler/analysis/walk.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/indirect_uses.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/numbers.h"
#include "compiler/analysis/pointer_uses.h"
#include "compiler/analysis/reading.h"
#include "compiler/analysis/referents.h"
#include "compiler/analysis/stores.h"
#include "compiler/analysis/swaps.h"
#include "compiler/analysis/tree.h"
#include "compiler/syntax/probe.h"

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

static void descend(struct walk walk, CXCursor cursor)
{
    clang_visitChildren(cursor, visit, &walk);
}

/* ---- Directives ---- */

static bool manages_data(const struct clause *clause, const struct operand *operand)
{
    bool allocates = clause->kind == CLAUSE_COPY || clause->kind == CLAUSE_COPYIN ||
                     clause->kind == CLAUSE_COPYOUT || clause->kind == CLAUSE_CREATE;
    return allocates && (operand->ranges.count || operand->meaning->type.form == FORM_POINTER);
}

static void bind_operand(struct program *program, struct directive *directive, CXCursor cursor)
{
    struct span span = span_of(program->source, cursor);
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            if (operand->meaning || !is_same_span(operand->base, span))
                continue;
            CXCursor expression = unwrapped(cursor), named = clang_getCursorReferenced(expression);
            operand->meaning = allocate(sizeof *operand->meaning);
            *operand->meaning =
                (struct meaning){.expression = expression, .type = type_of(expression)};
            if (expression.kind == CXCursor_DeclRefExpr && is_variable(named))
                operand->meaning->variable = variable_for(program, named);
            if (operand->meaning->variable && !operand->ranges.count && is_data_clause(clause) &&
                clause->kind != CLAUSE_USE_DEVICE && clause->kind != CLAUSE_DEVICEPTR &&
                clause->kind != CLAUSE_PRESENT)
                operand->meaning->variable->is_named_whole = true;
            if (clause->kind == CLAUSE_PRESENT || clause->kind == CLAUSE_USE_DEVICE)
                gather_sources(program, expression, handed_to_device(program));
            if (manages_data(clause, operand))
                note_named_data(program, expression);
        }
    }
}

static void check_bound(struct program *program, const struct directive *directive, CXCursor cursor,
                        bool is_instance)
{
    struct span span = span_of(program->source, cursor);
    bool is_first = false, is_count = false;
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            EACH (range, operand->ranges) {
                is_first |= is_same_span(range->first, span);
                is_count |= is_same_span(range->count, span);
                if (operand->meaning && !is_instance &&
                    (is_same_span(range->first, span) || is_same_span(range->count, span)))
                    APPEND(operand->meaning->bounds, cursor);
            }
        }
    }
    if (!is_first && !is_count)
        return;
    struct type type = type_of(cursor);
    const char *text = span_text(program->source, span), *problem = NULL;
    long count = 0;
    if (number_kind_of(type) >= NUMBER_REAL)
        problem =
            format("the bound '%s' is not an integer\n  fix: round it, and cast it to long", text);
    else if (type.form == FORM_POINTER || type.form == FORM_ARRAY)
        problem = format("the bound '%s' is not an integer, but a pointer", text);
    else if (is_count && evaluate(build_tree(program, cursor), &count) && count < 0)
        problem = format("a section's length cannot be negative, and '%s' is %ld", text, count);
    if (problem)
        error_at(program->source, span.first, problem);
}

struct probe {
    struct program *program;
    struct directive *directive;
    bool is_instance;
};

static enum CXChildVisitResult visit_probe(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct probe *probe = data;
    if (!clang_isExpression(cursor.kind))
        return CXChildVisit_Recurse;
    check_bound(probe->program, probe->directive, cursor, probe->is_instance);
    if (!probe->is_instance)
        bind_operand(probe->program, probe->directive, cursor);
    return CXChildVisit_Recurse;
}

static void read_probe(const struct walk *walk, struct directive *directive, CXCursor expression)
{
    clang_visitChildren(expression, visit_probe,
                        &(struct probe){walk->program, directive, walk->is_instance});
    if (walk->is_instance)
        return;
    directive->function = walk->function;
    if (directive->kind == DIRECTIVE_DECLARE)
        APPEND(walk->function->declares, directive);
    if (directive->kind == DIRECTIVE_LOOP || directive->kind == DIRECTIVE_ATOMIC)
        return;
    for (struct function *holder = walk->function; holder; holder = holder->outer)
        holder->has_data_directive = true;
}

/* A probe is a chain of commas. What the device's text spells of it is code like any other. */
static void read_device_clauses(struct walk walk, CXCursor probe)
{
    cursor_list parts = children_of(probe);
    struct span span = span_of(walk.program->source, probe);
    if (!is_spelled_on_device(walk.directive, span.first)) {
        EACH (part, parts)
            read_device_clauses(walk, *part);
    } else if (visit(probe, probe, &walk) == CXChildVisit_Recurse) {
        descend(walk, probe);
    }
}

static void read_construct(struct walk walk, struct directive *directive, CXCursor loop)
{
    cursor_list parts = children_of(loop);
    if (parts.count != 2)
        return;
    read_probe(&walk, directive, parts.items[0]);
    if (is_compute(directive) && !walk.construct) {
        if (!directive->kernel)
            directive->kernel = allocate(sizeof *directive->kernel);
        directive->kernel->has_instance |= walk.is_instance;
        APPEND(directive->kernel->bodies, loop);
        walk.construct = directive;
    }
    walk.directive = directive;
    read_device_clauses(walk, parts.items[0]);
    if (visit(parts.items[1], loop, &walk) == CXChildVisit_Recurse)
        descend(walk, parts.items[1]);
}

/* ---- The walk ---- */

static void read_definition(struct walk walk, struct function *function, CXCursor cursor)
{
    function->is_read = true;
    function->outer = walk.function;
    walk.function = function;
    if (cursor.kind == CXCursor_Constructor && !function->is_system)
        note_initializers(walk.program, cursor);
    descend(walk, cursor);
}

/* libclang does not show `this` in a capture list. */
static void note_inner_lambda(const struct walk *walk, CXCursor lambda)
{
    const struct source *source = walk->program->source;
    struct span span = span_of(source, lambda);
    APPEND(walk->construct->kernel->lambdas, span);
    for (size_t at = span.first + 1; at < closing_bracket(source, span.first); at++)
        if (token_is(source, at, "this"))
            note_this(walk);
}

static void read_lambda(struct walk walk, CXCursor cursor)
{
    if (walk.construct || walk.is_instance) {
        descend(walk, cursor);
        if (!walk.is_instance)
            note_inner_lambda(&walk, cursor);
        return;
    }
    struct function *lambda = new_function(walk.program, cursor);
    lambda->is_lambda = lambda->is_defined = true;
    lambda->is_template = walk.function->is_template;
    read_definition(walk, lambda, cursor);
}

static enum CXChildVisitResult visit_code(struct walk *walk, CXCursor cursor, CXCursor parent)
{
    if (!walk->construct && !walk->function->is_system) {
        note_flow(walk->program, walk->function, cursor);
        note_kept_address(walk->program, walk->function, cursor, parent);
        note_references(walk->program, cursor);
    }
    note_pointer_roles(walk->program, cursor);
    if (!walk->function->is_system) {
        note_member_facts(walk->program, code_of(walk), walk->construct, cursor);
        note_number_cast(code_of(walk), cursor);
        note_pointer_store(walk->program, code_of(walk), walk->construct, cursor);
    }
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_VariableRef:
        note_name(walk, cursor);
        break;
    case CXCursor_MemberRefExpr:
    case CXCursor_MemberRef:
        note_member(walk, cursor);
        break;
    case CXCursor_TypeRef:
        note_type_name(walk, cursor);
        break;
    case CXCursor_CXXThisExpr:
        note_this(walk);
        break;
    case CXCursor_CallExpr:
        note_call(walk, cursor, parent);
        break;
    case CXCursor_CXXDynamicCastExpr:
        APPEND(code_of(walk)->virtual_calls, cursor);
        break;
    case CXCursor_CXXThrowExpr:
        /* A method that checks its arguments may build a message, for the host's sake. */
        return walk->construct ? CXChildVisit_Recurse : CXChildVisit_Continue;
    case CXCursor_UnexposedDecl:
        note_bindings(walk, cursor);
        break;
    case CXCursor_CXXForRangeStmt:
        note_range_loop(walk, cursor);
        break;
    case CXCursor_InitListExpr:
        if (walk->program->is_cxx)
            APPEND(code_of(walk)->made, cursor);
        break;
    case CXCursor_ArraySubscriptExpr:
        if (walk->function->is_template && type_of(cursor).form == FORM_UNKNOWN)
            add_once(&code_of(walk)->dependent_names, "operator[]");
        break;
    case CXCursor_OverloadedDeclRef:
        add_once(&code_of(walk)->dependent_names, name_of(cursor));
        break;
    case CXCursor_VarDecl:
    case CXCursor_ParmDecl:
        if (clang_isInvalidDeclaration(cursor))
            APPEND(walk->function->unreadable, name_of(cursor));
        break;
    case CXCursor_DeclStmt:
        if (!walk->is_instance && parent.kind == CXCursor_CompoundStmt)
            APPEND(walk->function->statements, cursor);
        break;
    case CXCursor_LambdaExpr:
        read_lambda(*walk, cursor);
        return CXChildVisit_Continue;
    case CXCursor_UnaryExpr:
        note_measured(walk, cursor);
        return CXChildVisit_Continue;
    default:
        break;
    }
    return CXChildVisit_Recurse;
}

/* Of system headers, only types are of interest: a declaration may name them. */
static enum CXChildVisitResult visit_system(struct program *program, CXCursor cursor)
{
    if (cursor.kind == CXCursor_TypedefDecl)
        APPEND(program->typedefs, cursor);
    if (is_record(cursor) && clang_isCursorDefinition(cursor))
        APPEND(program->records, cursor);
    return cursor.kind == CXCursor_Namespace || cursor.kind == CXCursor_LinkageSpec
               ? CXChildVisit_Recurse
               : CXChildVisit_Continue;
}

static enum CXChildVisitResult visit_declaration(struct walk *walk, CXCursor cursor,
                                                 CXCursor parent)
{
    struct program *program = walk->program;
    if (!walk->function && is_system_offset(program, offset_of(cursor)))
        return visit_system(program, cursor);
    if (is_function(cursor)) {
        struct function *function = function_for(program, cursor);
        APPEND(function->declarations, cursor);
        if (clang_isCursorDefinition(cursor) && !function->is_read)
            read_definition((struct walk){.program = program, .function = walk->function}, function,
                            cursor);
        return CXChildVisit_Continue;
    }
    if (is_record(cursor) && clang_isCursorDefinition(cursor)) {
        /* libclang shows a record again below each declarator that follows its braces. */
        if (!set_add(&program->by_identity, identity_of(cursor)))
            return CXChildVisit_Continue;
        APPEND(program->records, cursor);
    }
    if (cursor.kind == CXCursor_TypedefDecl || cursor.kind == CXCursor_TypeAliasDecl)
        APPEND(program->typedefs, cursor);
    if (cursor.kind == CXCursor_VarDecl) {
        struct variable *variable = variable_for(program, cursor);
        if (clang_Cursor_hasVarDeclExternalStorage(cursor) != 1) {
            variable->cursor = cursor;
            variable->type = type_of(cursor);
        }
    }
    if (walk->function)
        return visit_code(walk, cursor, parent);
    note_references(program, cursor);
    return CXChildVisit_Recurse;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct walk *walk = data;
    if (clang_isDeclaration(cursor.kind) && !walk->is_instance)
        return visit_declaration(walk, cursor, parent);
    if (!walk->function) {
        if (parent.kind == CXCursor_FieldDecl && clang_isExpression(cursor.kind))
            note_default_value(walk->program, parent, cursor);
        /* An address or a lambda may initialise a global. */
        note_kept_address(walk->program, NULL, cursor, parent);
        if (cursor.kind == CXCursor_DeclRefExpr) {
            note_function_address(walk->program, cursor);
            note_member_pointer(walk->program, cursor);
        }
        if (cursor.kind != CXCursor_LambdaExpr)
            return CXChildVisit_Recurse;
        struct function nowhere = {0};
        struct function *lambda = new_function(walk->program, cursor);
        lambda->is_lambda = lambda->is_defined = true;
        read_definition((struct walk){.program = walk->program, .function = &nowhere}, lambda,
                        cursor);
        lambda->outer = NULL;
        return CXChildVisit_Continue;
    }
    if (cursor.kind == CXCursor_ForStmt || clang_isStatement(parent.kind)) {
        size_t first = span_of(walk->program->source, cursor).first;
        struct directive *directive = directive_at(walk->program, first);
        if (directive && cursor.kind == CXCursor_ForStmt)
            read_construct(*walk, directive, cursor);
        else if (directive)
            read_probe(walk, directive, cursor);
        if (directive)
            return CXChildVisit_Continue;
    }
    return visit_code(walk, cursor, parent);
}

void read_function(struct program *program, struct function *function)
{
    if (function->is_read || !function->is_defined)
        return;
    EACH (each, program->functions)
        if (!function->is_system && (*each)->is_read && !(*each)->pattern &&
            (*each)->offset == function->offset)
            function->pattern = *each;
    read_definition((struct walk){.program = program, .is_instance = true}, function,
                    function->cursor);
}

void read_program(struct program *program)
{
    program->flow = new_flow();
    program->member_facts = new_member_facts();
    program->swaps = new_swaps();
    descend((struct walk){.program = program}, clang_getTranslationUnitCursor(program->unit));
    for (size_t at = 0; at < program->functions.count; at++)
        if (!program->functions.items[at]->is_system)
            read_function(program, program->functions.items[at]);
}
