/* Functions that kernels call, with no `routine` directive or with one that GCC refuses.
 *
 * GCC compiles a function for the device if it has the attribute "omp declare target". No source
 * can spell that, but `copy` takes it from another function, and works on methods too. Templates,
 * lambdas and constructors are inlined instead, by `flatten` on their caller: a template marked
 * once would send all of its instances, and nvptx lacks the aliases that constructors need. */
#include "compiler/analysis/program.h"

#define DEVICE_ATTRIBUTE "__attribute__((copy(rootball_device_))) "
#define FLATTEN_ATTRIBUTE "__attribute__((flatten)) "

static size_t after_template_head(const struct source *source, size_t at)
{
    size_t depth = 0;
    do {
        at++;
        depth += token_is(source, at, "<");
        depth -= token_is(source, at, ">");
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    } while (depth && token(source, at)->kind != TOKEN_END);
    return at + 1;
}

static void add_attribute(struct program *program, CXCursor declaration, const char *attribute)
{
    const struct source *source = program->source;
    size_t at = span_of(source, declaration).first;
    while (token_in(source, at, "template ["))
        at = token_is(source, at, "[") ? closing_bracket(source, at) + 1
                                       : after_template_head(source, at);
    insert_before(&program->edits, at, attribute);
}

static void add_lambda_attribute(struct program *program, const struct function *lambda,
                                 const char *attribute)
{
    const struct source *source = program->source;
    size_t last = closing_bracket(source, lambda->extent.first);
    if (token_is(source, last + 1, "<"))
        last = after_template_head(source, last) - 1;
    bool has_parameters = token_is(source, last + 1, "(");
    last = has_parameters ? closing_bracket(source, last + 1) : last;
    while (token_in(source, last + 1, "mutable constexpr noexcept"))
        last = token_is(source, last + 2, "(") ? closing_bracket(source, last + 2) : last + 1;
    insert_after(&program->edits, last, format("%s %s", has_parameters ? "" : "()", attribute));
}

static void flatten(struct program *program, struct function *function)
{
    if (!is_first_time(program, format("flattened %zu", function->offset)))
        return;
    program->needs_inlining = true;
    if (function->is_lambda)
        add_lambda_attribute(program, function, FLATTEN_ATTRIBUTE);
    else
        add_attribute(program, function->cursor, FLATTEN_ATTRIBUTE);
}

static bool calls_itself(const struct function *function)
{
    EACH (callee, function->code.callees)
        if (*callee == function)
            return true;
    return false;
}

static bool can_be_marked(const struct function *function)
{
    enum CXCursorKind kind = function->cursor.kind;
    return function->declarations.count && !function->is_template && kind != CXCursor_Constructor &&
           kind != CXCursor_Destructor && !clang_CXXMethod_isDefaulted(function->cursor);
}

static bool needs_inlining(const struct code *code)
{
    EACH (callee, code->callees) {
        bool is_trivial =
            (*callee)->cursor.kind == CXCursor_Constructor &&
            clang_isPODType(clang_getCursorType(clang_getCursorSemanticParent((*callee)->cursor)));
        if ((*callee)->is_defined && !can_be_marked(*callee) && !(*callee)->routine && !is_trivial)
            return true;
    }
    return code->needs_inlining || code->dependent_names.count;
}

static bool is_in(const struct function *function, const struct directive *directive)
{
    return function->extent.first < directive->line.first &&
           directive->line.first < function->extent.end;
}

/* The level that a function's own loop directives ask for; NULL if it has none. */
static const char *loop_level(const struct program *program, const struct function *function)
{
    static const char *const levels[] = {"gang", "worker", "vector", "seq"};
    size_t highest = COUNT_OF(levels);
    EACH (each, program->directives) {
        if ((*each)->kind != DIRECTIVE_LOOP || !is_in(function, *each))
            continue;
        size_t level = 0;
        while (level < 3 && !find_clause(*each, (enum clause_kind)(CLAUSE_GANG + level)))
            level++;
        highest = level < highest ? level : highest;
    }
    return highest < COUNT_OF(levels) ? levels[highest] : NULL;
}

/* Only a real `routine` may hold loop directives. Without them, one thread runs the loops. */
static void remove_loop_directives(struct program *program, const struct function *function)
{
    const char *level = loop_level(program, function);
    if (level && !equal(level, "seq"))
        report(program->source, SEVERITY_WARNING, function->offset,
               format("the loops of '%s' run on one thread: GCC has no %s routines in a class\n"
                      "  fix: move the loops to a function outside the class",
                      function->name, level));
    EACH (each, program->directives)
        if ((*each)->kind == DIRECTIVE_LOOP && is_in(function, *each))
            replace_span(&program->edits, (*each)->line, "");
}

static bool is_free_function(const struct function *function)
{
    return function->declarations.count &&
           !is_record(clang_getCursorSemanticParent(function->cursor)) &&
           !is_record(clang_getCursorLexicalParent(function->declarations.items[0]));
}

/* Past those in a block, which the rest of the unit does not see. */
static CXCursor first_declaration(const struct function *function)
{
    EACH (declaration, function->declarations)
        if (!is_function(clang_getCursorLexicalParent(*declaration)))
            return *declaration;
    return function->declarations.items[0];
}

/* GCC takes a routine directive only before the function's definition and first use. */
static bool comes_too_late(const struct source *source, const struct function *function)
{
    struct span first = span_of(source, first_declaration(function));
    if (function->is_defined && function->extent.end <= function->routine->line.first)
        return true;
    for (size_t at = first.end; at < function->routine->line.first; at++)
        if (token_is(source, at, function->name))
            return true;
    return false;
}

static void put_routine_first(struct program *program, const struct function *function,
                              const char *clauses)
{
    const struct source *source = program->source;
    struct span first = span_of(source, first_declaration(function));
    size_t end = statement_end(source, first.end);
    /* Only the form with a name can pick one out of `int f(void), g(void);`. */
    if (!program->is_cxx && end && !clang_isCursorDefinition(first_declaration(function)))
        insert_after(&program->edits, end - 1,
                     format("#pragma acc routine(%s) %s\n", function->name, clauses));
    else
        insert_before(&program->edits, first.first, format("#pragma acc routine %s\n", clauses));
}

static const char *clauses_of(const struct source *source, const struct directive *routine)
{
    struct text clauses = {0};
    EACH (clause, routine->clauses)
        text_add(&clauses, " %s", span_text(source, clause->whole));
    return text_string(&clauses);
}

static void mark_function(struct program *program, struct function *function)
{
    const char *level = loop_level(program, function);
    bool has_directive = function->routine && function->routine->is_global &&
                         !comes_too_late(program->source, function);
    if (function->routine && !has_directive)
        replace_span(&program->edits, function->routine->line, "");
    if (!has_directive && (function->routine || level) && is_free_function(function)) {
        put_routine_first(program, function,
                          function->routine ? clauses_of(program->source, function->routine)
                                            : level);
        has_directive = true;
    }
    if (!has_directive)
        remove_loop_directives(program, function);
    bool is_marked = can_be_marked(function);
    EACH (each, program->functions)
        is_marked |= (*each)->pattern == function && (*each)->on_device && calls_itself(*each);

    /* Only one declaration gets it: GCC crashes when it merges two copies of the attribute. */
    if (is_marked && !has_directive)
        add_attribute(program, first_declaration(function), DEVICE_ATTRIBUTE);
    if ((is_marked || has_directive) && function->is_defined && program->is_cxx &&
        (function->is_template || needs_inlining(&function->code)))
        flatten(program, function);
}

void mark_routines(struct program *program)
{
    EACH (each, program->functions) {
        struct function *function = *each;
        if (!function->on_device || function->is_system)
            continue;
        EACH (variable, function->code.statics)
            declare_constant(program, *variable);
        if (function->is_lambda)
            remove_loop_directives(program, function);
        if (!function->pattern && function->declarations.count)
            mark_function(program, function);
    }
    EACH (each, program->directives) {
        const struct directive *directive = *each;
        if (program->is_cxx && directive->kernel && needs_inlining(&directive->kernel->code))
            flatten(program, directive->function);
    }
}
