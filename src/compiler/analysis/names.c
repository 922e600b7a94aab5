/* What a name in the code means for its function or kernel: a capture, a member or a callee. */
#include "compiler/analysis/flow.h"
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

static void note_variable(const struct walk *walk, CXCursor cursor, CXCursor declaration)
{
    struct program *program = walk->program;
    struct variable *variable = variable_for(program, declaration);
    note_capture(walk, variable, cursor);
    if (variable->is_static)
        APPEND(code_of(walk)->statics, variable);
    if (declaration.kind == CXCursor_ParmDecl)
        APPEND(variable->uses, span_of(program->source, cursor));
    if (walk->is_instance)
        return;
    variable->escapes =
        variable->escapes || lets_address_out(program, variable, span_of(program->source, cursor));
    if (walk->function->is_lambda && !variable->is_static)
        add_once(&program->sightings.lambda_captures, variable->name);
}

static void note_function(const struct walk *walk, CXCursor name, struct function *function)
{
    APPEND(code_of(walk)->callees, function);
    code_of(walk)->takes_function_address |=
        note_function_address(walk->program, name) && !function->is_system;
}

bool note_function_address(struct program *program, CXCursor name)
{
    CXCursor named = clang_getCursorReferenced(name);
    if (!is_function(named) || starts_with(name_of(named), "operator") ||
        token_is(program->source, span_of(program->source, name).end, "("))
        return false;
    function_for(program, named)->is_address_taken = true;
    return true;
}

/* A kernel may be given &Class::member. */
void note_member_pointer(struct program *program, CXCursor cursor)
{
    CXCursor named = clang_getCursorReferenced(cursor);
    if (named.kind == CXCursor_FieldDecl)
        add_once(handed_to_device(program), member_key(named));
}

void note_name(const struct walk *walk, CXCursor cursor)
{
    CXCursor named = clang_getCursorReferenced(cursor);
    if (is_variable(named))
        note_variable(walk, cursor, named);
    else if (is_function(named))
        note_function(walk, cursor, function_for(walk->program, named));
    else
        note_member_pointer(walk->program, cursor);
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

static bool is_no_number(CXCursor field)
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
        if (index < fields.count && is_no_number(fields.items[index])) {
            const char *key = member_key(fields.items[index]);
            add_source(walk->program, flow_key(*part), key);
            APPEND(code_of(walk)->members, (struct mention){.key = key});
        }
        index++;
    }
}

void note_member(const struct walk *walk, CXCursor cursor)
{
    const struct source *source = walk->program->source;
    CXCursor member = clang_getCursorReferenced(cursor);
    /* A member of an anonymous union outside any class is a variable in all but its kind. */
    if (member.kind == CXCursor_FieldDecl && !is_record(owner_of(member)))
        note_capture(walk, variable_for(walk->program, member), cursor);
    else
        note_implied_this(walk, cursor);
    if (member.kind == CXCursor_VarDecl && has_implied_object(source, cursor))
        note_variable(walk, cursor, member);
    if (member.kind == CXCursor_FieldDecl && is_no_number(member))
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
