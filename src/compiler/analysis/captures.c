/* What a compute construct takes from the code around it: variables, `this`, and typedefs whose
 * size is known only at run time. */
#include "compiler/analysis/constants.h"
#include "compiler/analysis/walk.h"

/* ---- Variables ---- */

static bool is_private_at(const struct walk *walk, const char *name, size_t index)
{
    const struct source *source = walk->program->source;
    for (const struct directive *around = walk->directive; around; around = around->parent)
        EACH (clause, around->clauses)
            EACH (operand, clause->operands)
                if ((clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_FIRSTPRIVATE) &&
                    index >= around->line.first && token_is(source, operand->base.end - 1, name))
                    return true;
    return false;
}

static struct capture *add_capture(const struct walk *walk, struct variable *variable,
                                   struct type type, struct span use)
{
    struct kernel *kernel = walk->construct->kernel;
    APPEND(kernel->captures, (struct capture){variable, type, use, .is_private = true});
    return &kernel->captures.items[kernel->captures.count - 1];
}

static void add_use(const struct walk *walk, struct capture *capture, struct span use)
{
    APPEND(capture->uses, use);
    capture->is_private &= is_private_at(walk, capture->variable->name, use.first);
}

static void capture_spelled(const struct walk *walk, struct variable *variable, CXCursor name,
                            struct span use)
{
    struct capture *capture = NULL;
    EACH (known, walk->construct->kernel->captures)
        if (known->variable == variable)
            capture = known;
    if (!capture)
        capture = add_capture(walk, variable, type_of(name), use);
    /* A lambda's capture list does nothing with a variable, but needs it to be there. */
    if (name.kind == CXCursor_VariableRef)
        capture->is_private &= is_private_at(walk, variable->name, use.first);
    else
        add_use(walk, capture, use);
}

/* Only an instance shows that `Traits::weights` or `weights<T>` is a variable. */
static void capture_dependent(const struct walk *walk, struct variable *variable, struct span use)
{
    const struct source *source = walk->program->source;
    if (!token_in(source, use.end - 1 - token_is(source, use.end - 2, "::"), ":: >") ||
        is_static_constant(source, variable->cursor))
        return;
    struct capture *same = NULL;
    EACH (known, walk->construct->kernel->captures) {
        EACH (other, known->uses)
            if (other->first == use.first)
                return;
        if (equal(span_text(source, known->spelling), span_text(source, use)))
            same = known;
    }
    add_use(walk,
            same ? same : add_capture(walk, variable, (struct type){.form = FORM_UNKNOWN}, use),
            use);
}

void note_capture(const struct walk *walk, struct variable *variable, CXCursor name)
{
    const struct source *source = walk->program->source;
    /* An anonymous union has no name, and its members are captured in its place. */
    if (!walk->construct || !*variable->name ||
        span_holds(source, walk->construct->statement, variable->offset))
        return;
    if (!walk->is_instance)
        capture_spelled(walk, variable, name, span_of(source, name));
    else if (variable->is_static)
        capture_dependent(walk, variable, span_of(source, name));
}

/* ---- Types ---- */

void note_type_name(const struct walk *walk, CXCursor name)
{
    CXCursor alias = clang_getCursorReferenced(name);
    if (!walk->construct || walk->is_instance || !is_variably_modified(type_of(alias)) ||
        span_holds(walk->program->source, walk->construct->statement, offset_of(alias)))
        return;
    EACH (known, walk->construct->kernel->variable_types)
        if (clang_equalCursors(*known, alias))
            return;
    APPEND(walk->construct->kernel->variable_types, alias);
}

static enum CXChildVisitResult visit_measured(CXCursor cursor, CXCursor parent, CXClientData data)
{
    (void)parent;
    const struct walk *walk = data;
    CXCursor named = clang_getCursorReferenced(cursor);
    if (cursor.kind == CXCursor_TypeRef)
        note_type_name(walk, cursor);
    if (cursor.kind != CXCursor_DeclRefExpr || !is_variable(named))
        return CXChildVisit_Recurse;
    if (is_variably_modified(type_of(named)) || type_of(named).form == FORM_SCALAR)
        note_capture(walk, variable_for(walk->program, named), cursor);
    return CXChildVisit_Recurse;
}

void note_measured(const struct walk *walk, CXCursor size)
{
    if (!walk->construct || walk->is_instance)
        return;
    CXEvalResult value = clang_Cursor_Evaluate(size);
    if (value)
        clang_EvalResult_dispose(value);
    else
        clang_visitChildren(size, visit_measured, (CXClientData)walk);
}

/* ---- this ---- */

/* The class of `this` in the function; a null cursor if there is none. */
static CXCursor class_of(const struct function *function)
{
    while (function->is_lambda && function->outer)
        function = function->outer;
    CXCursor owner = clang_getCursorSemanticParent(function->cursor);
    return is_record(owner) && !clang_CXXMethod_isStatic(function->cursor) ? owner
                                                                           : clang_getNullCursor();
}

void note_this(const struct walk *walk)
{
    if (walk->construct && !clang_Cursor_isNull(class_of(walk->function)))
        walk->construct->kernel->uses_this = true;
}

bool has_implied_object(const struct source *source, CXCursor member)
{
    cursor_list children = children_of(member);
    EACH (child, children)
        if (clang_isExpression(child->kind) &&
            span_of(source, *child).first == span_of(source, member).first)
            return false;
    return true;
}

void note_implied_this(const struct walk *walk, CXCursor member)
{
    const struct source *source = walk->program->source;
    if (!walk->construct || member.kind != CXCursor_MemberRefExpr ||
        !has_implied_object(source, member))
        return;
    CXCursor named = clang_getCursorReferenced(member);
    struct span span = span_of(source, member);
    bool is_qualified = false;
    for (size_t at = span.first; at < span.end; at++)
        is_qualified |= token_is(source, at, "::");
    if (clang_isDeclaration(named.kind) || named.kind == CXCursor_OverloadedDeclRef ||
        !is_qualified) {
        if (named.kind != CXCursor_VarDecl && !clang_CXXMethod_isStatic(named))
            note_this(walk);
    } else if (!walk->is_instance && bases_of(class_of(walk->function)).count) {
        APPEND(walk->construct->kernel->qualified_names, span);
    }
}

static bool is_instance_member(const struct program *program, size_t name)
{
    EACH (record, program->records) {
        cursor_list parts =
            is_system_offset(program, offset_of(*record)) ? (cursor_list){0} : children_of(*record);
        EACH (part, parts)
            if ((part->kind == CXCursor_FieldDecl ||
                 (is_function(*part) && !clang_CXXMethod_isStatic(*part) &&
                  part->kind != CXCursor_Constructor)) &&
                token_is(program->source, name, name_of(*part)))
                return true;
    }
    return token_is(program->source, name, "operator");
}

bool may_imply_this(const struct program *program, const struct function *function,
                    struct span name)
{
    for (size_t at = name.first; at < name.end; at++)
        if (token_in(program->source, at - 1, ":: template") &&
            !clang_Cursor_isNull(class_of(function)) && is_instance_member(program, at))
            return true;
    return false;
}

void guess_implied_this(const struct program *program, struct kernel *kernel)
{
    const struct source *source = program->source;
    EACH (name, kernel->qualified_names) {
        for (size_t at = name->first; at < name->end; at++) {
            if (!token_in(source, at - 1, ":: template") || !is_instance_member(program, at))
                continue;
            kernel->uses_this = true;
            add_once(&kernel->code.dependent_names, token_text(source, at));
        }
    }
}
