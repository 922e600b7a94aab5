/* A constant table that a device function reads needs a `declare`, and can safely have one. So do
 * the constants that it points at. One that C++ computes as the program starts is only zeros in the
 * device's image, so the runtime sends its value. */
#include "compiler/analysis/walk.h"

bool has_known_value(CXCursor variable)
{
    CXEvalResult value = type_of(variable).is_const ? clang_Cursor_Evaluate(variable) : NULL;
    if (value)
        clang_EvalResult_dispose(value);
    return value != NULL;
}

static enum CXChildVisitResult declare_target(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    CXCursor named = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_DeclRefExpr && is_variable(named))
        declare_constant(data, variable_for(data, named));
    return cursor.kind == CXCursor_UnaryExpr ? CXChildVisit_Continue : CXChildVisit_Recurse;
}

/* GCC folds a call such as sqrt(2). */
static bool is_math(const struct program *program, CXCursor call)
{
    CXCursor callee = clang_getCursorReferenced(call);
    int count = clang_Cursor_getNumArguments(call);
    bool numeric = count > 0 && callee.kind == CXCursor_FunctionDecl &&
                   is_system_offset(program, offset_of(callee));
    for (int i = 0; i < count && numeric; i++)
        numeric = type_of(clang_Cursor_getArgument(call, (unsigned)i)).form == FORM_SCALAR;
    return numeric;
}

/* `constexpr int Lattice::c[2];` only gives a home to what the class has initialized. */
static CXCursor initialized_declaration(CXCursor variable)
{
    return clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(variable))
               ? clang_getCanonicalCursor(variable)
               : variable;
}

static CXCursor initializer_of(CXCursor variable)
{
    return clang_Cursor_getVarDeclInitializer(initialized_declaration(variable));
}

static bool is_computed(const struct program *program, CXCursor variable);

/* `owner` is the offset of the variable that the expression initializes. */
static bool needs_running(const struct program *program, CXCursor expression, size_t owner)
{
    CXCursor named = clang_getCursorReferenced(expression);
    if (expression.kind == CXCursor_DeclRefExpr && is_variable(named))
        return offset_of(named) < owner && is_computed(program, named);
    if (expression.kind == CXCursor_CXXNewExpr ||
        (expression.kind == CXCursor_CallExpr && !is_math(program, expression)))
        return true;
    cursor_list children = children_of(expression);
    EACH (child, children)
        if (needs_running(program, *child, owner))
            return true;
    return false;
}

static bool is_computed(const struct program *program, CXCursor variable)
{
    if (has_known_value(variable))
        return false;
    size_t name = token_at(program->source, offset_of(variable));
    for (size_t at = span_of(program->source, variable).first; at < name; at++)
        if (token_is(program->source, at, "constexpr"))
            return false;
    CXCursor initializer = initializer_of(variable);
    return !type_of(variable).is_const || clang_Cursor_isNull(initializer) ||
           needs_running(program, initializer, offset_of(variable));
}

static bool holds_only_numbers(struct type type)
{
    type = innermost(type);
    if (type.form != FORM_RECORD)
        return type.form == FORM_SCALAR;
    if (*standard_name(type))
        return is_one_of(standard_name(type), "array complex") &&
               holds_only_numbers(argument_of(type));
    cursor_list members = members_of(definition_of(type)), bases = bases_of(definition_of(type));
    bool plain = true;
    EACH (member, members)
        plain = plain && holds_only_numbers(type_of(*member));
    EACH (base, bases)
        plain = plain && holds_only_numbers(type_of(*base));
    return plain;
}

static bool can_be_sent(const struct program *program, const struct variable *variable)
{
    return program->is_cxx && holds_only_numbers(variable->type) &&
           can_be_listed(program, variable);
}

bool is_device_constant(const struct program *program, const struct variable *variable)
{
    return variable->type.is_const && !clang_Cursor_isNull(initializer_of(variable->cursor)) &&
           (!program->is_cxx || can_be_sent(program, variable) ||
            !is_computed(program, variable->cursor));
}

/* GCC sends a routine's own constants by itself, but a template is inlined and is no routine. Even
 * a scalar is read from memory where a reference binds to it, as in std::min. */
static bool needs_declaring(const struct program *program, const struct variable *variable)
{
    return !variable->declared && !is_system_offset(program, variable->offset) &&
           (program->is_cxx || !is_function(clang_getCursorSemanticParent(variable->cursor))) &&
           is_device_constant(program, variable);
}

/* No directive can name a static member or a template, so these copy the attributes of a variable
 * that has one. */
static void declare_by_attribute(struct program *program, size_t name)
{
    const struct source *source = program->source;
    /* A specialization's name ends with its arguments. */
    for (int depth = 0; depth > 0 || token_is(source, name + 1, "<");) {
        name = closing_bracket(source, name + 1) ? closing_bracket(source, name + 1) : name + 1;
        depth += token_is(source, name, "<") - token_is(source, name, ">") -
                 2 * token_is(source, name, ">>");
        if (token_is(source, name, ";"))
            return;
    }
    if (is_first_time(program, "declared model"))
        text_add(&program->late_prelude, "__attribute__((unused)) static const char "
                                         "rootball_declared_ = 0;\n"
                                         "#pragma acc declare copyin(rootball_declared_)\n");
    insert_after(&program->edits, name, "[[gnu::copy(::rootball_declared_)]]");
}

static bool takes_directive(const struct program *program, const struct variable *variable)
{
    CXCursor parent = clang_getCursorSemanticParent(variable->cursor);
    return !is_record(parent) && !is_function(parent) && variable->type.form != FORM_SCALAR &&
           !token_is(program->source, span_of(program->source, variable->cursor).first, "template");
}

void declare_constant(struct program *program, struct variable *variable)
{
    static const struct clause implied = {.kind = CLAUSE_COPYIN};
    if (!needs_declaring(program, variable))
        return;
    CXCursor declaration = initialized_declaration(variable->cursor);
    size_t name = token_at(program->source, offset_of(declaration));
    size_t end = statement_end(program->source, name);
    if (!end || !is_first_time(program, format("declared %zu", variable->offset)))
        return;
    variable->is_sent = can_be_sent(program, variable) && !has_known_value(variable->cursor);
    if (program->is_cxx && !takes_directive(program, variable)) {
        declare_by_attribute(program, name);
    } else {
        variable->declared = &implied;
        insert_after(&program->edits, end - 1,
                     format("#pragma acc declare copyin(%s)\n", variable->name));
    }
    if (innermost(variable->type).form != FORM_SCALAR)
        clang_visitChildren(declaration, declare_target, program);
}
