/* One walk over the user's code, which notes for each function and kernel what it refers to.
 *
 * The source is read as it is spelled first, and only that reading yields places to edit. Then
 * come the instances of templates that it calls: only they show which members and functions a
 * dependent expression means. Functions of system headers are read when device code reaches them.
 */
#include "cc/walk.h"

#include <string.h>

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data);

bool is_system_offset(const struct program *program, size_t offset)
{
    return offset == 0 || line_at(program->source, offset)->file->is_system;
}

struct directive *directive_at(const struct program *program, size_t index)
{
    size_t low = 0, high = program->directives.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        struct directive *directive = program->directives.items[middle];
        if (index < directive->line.first)
            high = middle;
        else if (index >= directive->line.end)
            low = middle + 1;
        else
            return directive;
    }
    return NULL;
}

bool is_first_time(struct program *program, const char *key)
{
    if (map_get(&program->done, key))
        return false;
    map_put(&program->done, key, program);
    return true;
}

static bool is_in_template(CXCursor cursor)
{
    for (; clang_isDeclaration(cursor.kind); cursor = clang_getCursorSemanticParent(cursor))
        if (cursor.kind == CXCursor_FunctionTemplate || cursor.kind == CXCursor_ClassTemplate ||
            cursor.kind == CXCursor_ClassTemplatePartialSpecialization ||
            !clang_Cursor_isNull(clang_getSpecializedCursorTemplate(cursor)))
            return true;
    return false;
}

static struct function *new_function(struct program *program, CXCursor cursor)
{
    struct function *function = allocate(sizeof *function);
    *function = (struct function){.cursor = cursor,
                                  .name = name_of(cursor),
                                  .offset = offset_of(cursor),
                                  .extent = span_of(program->source, cursor)};
    function->is_system = is_system_offset(program, function->offset);
    APPEND(program->functions, function);
    return function;
}

struct function *function_for(struct program *program, CXCursor declaration)
{
    const char *identity = identity_of(declaration);
    struct function *function = map_get(&program->by_identity, identity);
    if (function)
        return function;
    CXCursor definition = clang_getCursorDefinition(declaration);
    function = new_function(program, clang_Cursor_isNull(definition) ? declaration : definition);
    function->is_defined = !clang_Cursor_isNull(definition);
    function->is_template = program->is_cxx && is_in_template(declaration);
    map_put(&program->by_identity, identity, function);
    return function;
}

struct variable *variable_for(struct program *program, CXCursor declaration)
{
    const char *identity = identity_of(declaration);
    struct variable *variable = map_get(&program->by_identity, identity);
    if (variable)
        return variable;
    variable = allocate(sizeof *variable);
    *variable =
        (struct variable){.cursor = declaration,
                          .name = name_of(declaration),
                          .offset = offset_of(declaration),
                          .type = type_of(declaration),
                          .is_static = clang_Cursor_hasVarDeclGlobalStorage(declaration) == 1,
                          .is_reference = is_reference(clang_getCursorType(declaration))};
    map_put(&program->by_identity, identity, variable);
    APPEND(program->variables, variable);
    return variable;
}

static void descend(struct walk walk, CXCursor cursor)
{
    clang_visitChildren(cursor, visit, &walk);
}

/* ---- Names ---- */

static bool lets_address_out(const struct program *program, const struct variable *variable,
                             struct span use)
{
    const struct source *source = program->source;
    size_t before = use.first - 1, after = use.end, subscripts = 0;
    while (token_is(source, before, "("))
        before--;
    for (; token_is(source, after, "[") && closing_bracket(source, after); subscripts++)
        after = closing_bracket(source, after) + 1;
    if (token_is(source, before, "&"))
        return variable->type.form != FORM_POINTER ||
               !(subscripts || token_is(source, after, "->"));
    return subscripts < array_rank(variable->type) || innermost(variable->type).form >= FORM_RECORD;
}

static bool is_private_at(const struct walk *walk, const char *name, size_t index)
{
    const struct source *source = walk->program->source;
    EACH (each, walk->program->directives) {
        const struct directive *directive = *each;
        if (index < directive->statement.first || index >= directive->statement.end)
            continue;
        EACH (clause, directive->clauses)
            EACH (operand, clause->operands)
                if ((clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE) &&
                    token_is(source, operand->base.end - 1, name))
                    return true;
    }
    return false;
}

static void capture(const struct walk *walk, struct variable *variable, CXCursor name,
                    struct span use)
{
    struct kernel *kernel = walk->construct->kernel;
    if (span_holds(walk->program->source, walk->construct->statement, variable->offset) ||
        is_private_at(walk, variable->name, use.first))
        return;
    EACH (known, kernel->captures) {
        if (known->variable == variable) {
            APPEND(known->uses, use);
            return;
        }
    }
    struct capture first = {.variable = variable, .type = type_of(name)};
    APPEND(first.uses, use);
    APPEND(kernel->captures, first);
}

/* g++ gives such captures names that no shape can spell. Plain values need no shape. */
static bool is_captured_pack(const struct walk *walk, const struct variable *variable)
{
    const struct source *source = walk->program->source;
    return walk->is_instance && variable->cursor.kind == CXCursor_ParmDecl &&
           (variable->type.form != FORM_SCALAR || variable->is_reference) &&
           variable->offset < walk->function->offset &&
           token_is(source, token_at(source, variable->offset) - 1, "...");
}

/* Only an instance shows that `Traits::weights` is an array or an object. */
static void capture_dependent(const struct walk *walk, struct variable *variable, struct span use)
{
    const struct source *source = walk->program->source;
    struct kernel *kernel = walk->construct->kernel;
    struct capture *same = NULL;
    EACH (known, kernel->captures) {
        EACH (other, known->uses)
            if (other->first == use.first)
                return;
        if (equal(span_text(source, known->uses.items[0]), span_text(source, use)))
            same = known;
    }
    if (!same) {
        APPEND(kernel->captures, (struct capture){variable, .type.form = FORM_UNKNOWN});
        same = &kernel->captures.items[kernel->captures.count - 1];
    }
    APPEND(same->uses, use);
}

static void note_variable(const struct walk *walk, CXCursor cursor, CXCursor declaration)
{
    struct program *program = walk->program;
    struct variable *variable = variable_for(program, declaration);
    if (variable->is_static)
        APPEND(code_of(walk)->statics, variable);
    if (is_captured_pack(walk, variable))
        APPEND(code_of(walk)->obstacles,
               (struct obstacle){offset_of(cursor),
                                 format("device code captures the parameter pack '%s', whose "
                                        "pointers cannot be followed\n  fix: " PACK_REMEDY,
                                        variable->name)});
    struct span use = span_of(program->source, cursor);
    if (walk->is_instance) {
        if (walk->construct && variable->is_static && variable->type.form != FORM_SCALAR &&
            token_is(program->source, use.end - 2, "::") &&
            !is_private_at(walk, variable->name, use.first))
            capture_dependent(walk, variable, use);
        return;
    }
    variable->escapes = variable->escapes || lets_address_out(program, variable, use);
    if (walk->function->is_lambda && !variable->is_static)
        add_once(&program->lambda_captures, variable->name);
    if (walk->construct && cursor.kind != CXCursor_VariableRef)
        capture(walk, variable, cursor, use);
}

static void note_name(const struct walk *walk, CXCursor cursor)
{
    CXCursor named = clang_getCursorReferenced(cursor);
    if (is_variable(named))
        note_variable(walk, cursor, named);
    else if (is_function(named))
        APPEND(code_of(walk)->callees, function_for(walk->program, named));
    else if (named.kind == CXCursor_FieldDecl) /* a kernel may be given &Class::member */
        add_once(&walk->program->used_keys, member_key(named));
}

/* Whether nothing but a qualifier stands before the member's name. */
static bool has_implied_this(const struct source *source, struct span span)
{
    for (size_t at = span.first; at < span.end; at++)
        if (token_in(source, at, ". ->"))
            return false;
    return !token_in(source, span.first - 1, ". ->");
}

/* `get` of `a.b->template get<T>`. */
static const char *last_name(const struct source *source, struct span span)
{
    size_t name = span.first;
    for (size_t at = span.first; at < span.end; at++)
        if (token_in(source, at, ". -> template"))
            name = at + 1;
    return token_text(source, name);
}

/* (&s.x)[d] reads the members of that type which follow x. */
static void note_neighbours(const struct walk *walk, CXCursor member)
{
    cursor_list fields = fields_of(owner_of(member));
    bool follows = false;
    EACH (field, fields) {
        if (follows && !clang_equalTypes(type_of(*field).self, type_of(member).self))
            break;
        if (follows)
            APPEND(code_of(walk)->members, (struct mention){.key = member_key(*field)});
        follows |= offset_of(*field) == offset_of(member);
    }
}

static void note_member(const struct walk *walk, CXCursor cursor)
{
    const struct source *source = walk->program->source;
    CXCursor member = clang_getCursorReferenced(cursor);
    if (member.kind == CXCursor_FieldDecl &&
        (type_of(member).form != FORM_SCALAR || is_reference(clang_getCursorType(member))))
        APPEND(code_of(walk)->members,
               (struct mention){member_key(member), span_of(source, cursor)});
    if (member.kind == CXCursor_FieldDecl && type_of(member).form == FORM_POINTER &&
        token_is(source, span_of(source, cursor).first - 1, "&") &&
        token_in(source, span_of(source, cursor).end, ") ;"))
        note_neighbours(walk, member);
    if (!clang_isDeclaration(member.kind))
        add_once(&code_of(walk)->dependent_names, last_name(source, span_of(source, cursor)));
    else if (is_function(member) && !walk->is_instance && walk->function->is_template)
        add_once(&code_of(walk)->dependent_names, name_of(member));
    if (!walk->construct || walk->is_instance || cursor.kind != CXCursor_MemberRefExpr)
        return;
    struct span span = span_of(source, cursor);
    struct kernel *kernel = walk->construct->kernel;
    /* A conversion operator is a member expression that spells only its object. */
    if (!walk->program->is_cxx || !has_implied_this(source, span) ||
        (member.kind == CXCursor_ConversionFunction && !token_is(source, span.first, "operator")))
        return;
    EACH (known, kernel->member_tokens)
        if (*known == span.first)
            return;
    APPEND(kernel->member_tokens, span.first);
}

/* ---- Directives ---- */

static void bind_operand(struct program *program, struct directive *directive, CXCursor cursor)
{
    struct span span = span_of(program->source, cursor);
    EACH (clause, directive->clauses) {
        EACH (operand, clause->operands) {
            if (operand->meaning || operand->base.first != span.first ||
                operand->base.end != span.end)
                continue;
            CXCursor expression = unwrapped(cursor), named = clang_getCursorReferenced(expression);
            operand->meaning = allocate(sizeof *operand->meaning);
            *operand->meaning = (struct meaning){expression, type_of(expression), NULL};
            if (expression.kind == CXCursor_DeclRefExpr && is_variable(named))
                operand->meaning->variable = variable_for(program, named);
            if (operand->meaning->variable && !operand->ranges.count &&
                clause->kind != CLAUSE_USE_DEVICE && clause->kind != CLAUSE_DEVICEPTR &&
                clause->kind != CLAUSE_PRESENT)
                operand->meaning->variable->is_named_whole = true;
            if (clause->kind == CLAUSE_PRESENT || clause->kind == CLAUSE_USE_DEVICE)
                note_operand_use(program, expression);
        }
    }
}

struct probe {
    struct program *program;
    struct directive *directive;
};

static enum CXChildVisitResult visit_probe(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct probe *probe = data;
    if (clang_isExpression(cursor.kind))
        bind_operand(probe->program, probe->directive, cursor);
    return CXChildVisit_Recurse;
}

static void read_probe(const struct walk *walk, struct directive *directive, CXCursor expression)
{
    if (walk->is_instance)
        return;
    directive->function = walk->function;
    for (struct function *holder = walk->function; holder; holder = holder->outer)
        holder->has_data_directive = true;
    clang_visitChildren(expression, visit_probe, &(struct probe){walk->program, directive});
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
    if (visit(parts.items[1], loop, &walk) == CXChildVisit_Recurse)
        descend(walk, parts.items[1]);
}

/* ---- The walk ---- */

static void read_definition(struct walk walk, struct function *function, CXCursor cursor)
{
    function->is_read = true;
    function->outer = walk.function;
    walk.function = function;
    descend(walk, cursor);
}

/* libclang shows the body's uses of what `[this, &x]` lists, but not `this` there. */
static void note_capture_list(const struct walk *walk, CXCursor lambda)
{
    const struct source *source = walk->program->source;
    struct kernel *kernel = walk->construct->kernel;
    size_t open = span_of(source, lambda).first;
    for (size_t at = open + 1; at < closing_bracket(source, open); at++) {
        if (!token_in(source, at + 1, ", ]") || !token_in(source, at - 1, "[ , &"))
            continue;
        if (token_is(source, at, "this"))
            APPEND(kernel->captured_this_tokens, at);
        EACH (capture, kernel->captures)
            if (token_is(source, at, capture->variable->name))
                APPEND(capture->in_capture_lists, (struct span){at, at + 1});
    }
}

static void read_lambda(struct walk walk, CXCursor cursor)
{
    code_of(&walk)->needs_inlining = true;
    if (walk.construct || walk.is_instance) {
        descend(walk, cursor);
        if (!walk.is_instance)
            note_capture_list(&walk, cursor);
        return;
    }
    struct function *lambda = new_function(walk.program, cursor);
    lambda->is_lambda = lambda->is_defined = true;
    lambda->is_template = walk.function->is_template;
    read_definition(walk, lambda, cursor);
}

static void note_local(const struct walk *walk, CXCursor declaration)
{
    if (clang_isInvalidDeclaration(declaration))
        APPEND(walk->function->unreadable, name_of(declaration));
    /* libclang does not show its destructor's call. */
    if (walk->program->is_cxx && declaration.kind == CXCursor_VarDecl &&
        innermost(type_of(declaration)).form >= FORM_RECORD)
        code_of(walk)->needs_inlining = true;
}

static enum CXChildVisitResult visit_code(struct walk *walk, CXCursor cursor, CXCursor parent)
{
    if (!walk->construct && !walk->function->is_system)
        note_flow(walk->program, walk->function, cursor);
    switch (cursor.kind) {
    case CXCursor_DeclRefExpr:
    case CXCursor_VariableRef:
        note_name(walk, cursor);
        break;
    case CXCursor_MemberRefExpr:
    case CXCursor_MemberRef:
        note_member(walk, cursor);
        break;
    case CXCursor_CXXThisExpr: {
        size_t index = token_at(walk->program->source, offset_of(cursor));
        if (walk->construct && !walk->is_instance && token_is(walk->program->source, index, "this"))
            APPEND(walk->construct->kernel->this_tokens, index);
        break;
    }
    case CXCursor_CallExpr:
        note_call(walk, cursor, parent);
        break;
    case CXCursor_CXXDynamicCastExpr:
    case CXCursor_CXXTypeidExpr:
        APPEND(code_of(walk)->obstacles,
               (struct obstacle){offset_of(cursor),
                                 "device code asks for an object's class, which only the host's "
                                 "vtable knows\n  fix: test a tag member, and use static_cast"});
        break;
    case CXCursor_CXXForRangeStmt:
        code_of(walk)->needs_inlining = true;
        add_once(&code_of(walk)->hidden_names, "begin");
        add_once(&code_of(walk)->hidden_names, "end");
        add_once(&code_of(walk)->hidden_names, "operator*");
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
        note_local(walk, cursor);
        break;
    case CXCursor_DeclStmt:
        if (!walk->is_instance && parent.kind == CXCursor_CompoundStmt)
            APPEND(walk->function->statements, cursor);
        break;
    case CXCursor_LambdaExpr:
        read_lambda(*walk, cursor);
        return CXChildVisit_Continue;
    case CXCursor_UnaryExpr: /* sizeof and its kin evaluate nothing */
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
            read_definition((struct walk){program, walk->function, NULL, false}, function, cursor);
        return CXChildVisit_Continue;
    }
    if (is_record(cursor) && clang_isCursorDefinition(cursor)) {
        /* libclang shows a record again below each declarator that follows its braces. */
        if (!is_first_time(program, format("record %s", identity_of(cursor))))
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
    return walk->function ? visit_code(walk, cursor, parent) : CXChildVisit_Recurse;
}

static enum CXChildVisitResult visit(CXCursor cursor, CXCursor parent, CXClientData data)
{
    struct walk *walk = data;
    if (clang_isDeclaration(cursor.kind) && !walk->is_instance)
        return visit_declaration(walk, cursor, parent);
    if (!walk->function) {
        /* A lambda may initialise a global. */
        if (cursor.kind != CXCursor_LambdaExpr)
            return CXChildVisit_Recurse;
        struct function nowhere = {0};
        struct function *lambda = new_function(walk->program, cursor);
        lambda->is_lambda = lambda->is_defined = true;
        read_definition((struct walk){walk->program, &nowhere, NULL, false}, lambda, cursor);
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
    descend((struct walk){.program = program}, clang_getTranslationUnitCursor(program->unit));
    for (size_t at = 0; at < program->functions.count; at++)
        if (!program->functions.items[at]->is_system)
            read_function(program, program->functions.items[at]);
}
