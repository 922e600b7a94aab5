/* What a name in the code means for its function or kernel: a capture, a member or a callee. */
#include "compiler/analysis/walk.h"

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

/* Only an instance shows that `Traits::weights` or `weights<T>` is an array or an object. */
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
    if (variable->is_static && is_one_of(variable->name, "stdout stderr"))
        add_gpu_obstacle(
            walk, cursor,
            format("device code uses %s, which a GPU lacks\n  fix: use printf or assert",
                   variable->name));
    if (is_captured_pack(walk, variable))
        add_obstacle(walk, cursor,
                     format("device code captures the parameter pack '%s', whose pointers cannot "
                            "be followed\n  fix: " PACK_REMEDY,
                            variable->name));
    struct span use = span_of(program->source, cursor);
    if (walk->is_instance) {
        if (walk->construct && variable->is_static && variable->type.form != FORM_SCALAR &&
            token_in(program->source, use.end - 1 - token_is(program->source, use.end - 2, "::"),
                     ":: >") &&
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

void note_name(const struct walk *walk, CXCursor cursor)
{
    CXCursor named = clang_getCursorReferenced(cursor);
    if (is_variable(named))
        note_variable(walk, cursor, named);
    else if (is_function(named))
        APPEND(code_of(walk)->callees, function_for(walk->program, named));
    else if (named.kind == CXCursor_FieldDecl) /* a kernel may be given &Class::member */
        add_once(&walk->program->used_keys, member_key(named));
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

static bool may_hold_pointers(CXCursor field)
{
    return type_of(field).form != FORM_SCALAR || is_reference(clang_getCursorType(field));
}

/* They are all in one class, which may be a base. */
static cursor_list data_members_of(struct type type)
{
    cursor_list fields = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    EACH (base, bases)
        if (!fields.count && type_of(*base).form == FORM_RECORD)
            fields = data_members_of(type_of(*base));
    return fields;
}

/* `auto &[u, v] = s` names the members of s in order, without spelling one. */
void note_bindings(const struct walk *walk, CXCursor declaration)
{
    cursor_list parts = children_of(declaration), fields = {0};
    if (type_of(declaration).form == FORM_RECORD && !*standard_name(type_of(declaration)))
        fields = data_members_of(type_of(declaration));
    size_t index = 0;
    EACH (part, parts) {
        if (part->kind != CXCursor_UnexposedDecl)
            continue;
        add_source(walk->program, flow_key(*part), flow_key(declaration));
        if (index < fields.count && may_hold_pointers(fields.items[index])) {
            const char *key = member_key(fields.items[index]);
            add_source(walk->program, flow_key(*part), key);
            APPEND(code_of(walk)->members, (struct mention){.key = key});
        }
        index++;
    }
}

/* GCC would map it by itself, and write even a constant back. */
static void check_static_member(const struct walk *walk, CXCursor cursor, CXCursor member)
{
    const struct source *source = walk->program->source;
    size_t after = span_of(source, cursor).end;
    bool is_folded = type_of(member).is_const && token(source, after + 1)->kind == TOKEN_LITERAL &&
                     token_is(source, after + 2, "]");
    if (walk->construct && type_of(member).form != FORM_SCALAR && !is_folded)
        add_obstacle(walk, cursor,
                     format("a kernel reaches the static member '%s' through an object\n"
                            "  fix: write it with its class, as in %s::%s",
                            name_of(member), name_of(clang_getCursorSemanticParent(member)),
                            name_of(member)));
}

void note_member(const struct walk *walk, CXCursor cursor)
{
    const struct source *source = walk->program->source;
    CXCursor member = clang_getCursorReferenced(cursor);
    if (member.kind == CXCursor_VarDecl)
        check_static_member(walk, cursor, member);
    if (member.kind == CXCursor_FieldDecl && may_hold_pointers(member))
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
}
