/* Warnings about code that compiles, and then runs slowly or computes something else than was
 * meant. A false alarm costs more trust than a missed one, so each asks for plain evidence. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/constants.h"
#include "compiler/analysis/schedule.h"
#include "compiler/lower/passes.h"

#include <string.h>

/* GCC's own option for doubtful parallelism, so that it accepts -Wno- and -Wno-error= with it. */
#define OPTION "openacc-parallelism"

struct adviser {
    struct program *program;
    const struct source *source;
    bool is_silent, is_error;
    LIST(size_t) advised;
};

static void read_flags(struct adviser *adviser, const string_list *flags)
{
    bool all_are_errors = false, is_off = false;
    const char *own_choice = NULL;
    EACH (flag, *flags) {
        if (is_one_of(*flag, "-Werror -Wno-error"))
            all_are_errors = equal(*flag, "-Werror");
        if (is_one_of(*flag, "-Werror=" OPTION " -Wno-error=" OPTION))
            own_choice = *flag;
        if (is_one_of(*flag, "-W" OPTION " -Wno-" OPTION " -Werror=" OPTION))
            is_off = equal(*flag, "-Wno-" OPTION);
    }
    adviser->is_silent = is_off || contains(flags, "-w");
    adviser->is_error = own_choice ? starts_with(own_choice, "-Werror") : all_are_errors;
}

static void advise(struct adviser *adviser, size_t index, const char *problem, const char *fix)
{
    size_t offset = token(adviser->source, index)->start;
    EACH (earlier, adviser->advised)
        if (*earlier == index)
            return;
    APPEND(adviser->advised, index);
    if (!adviser->is_silent && !is_system_offset(adviser->program, offset))
        report(adviser->program->source, adviser->is_error ? SEVERITY_ERROR : SEVERITY_WARNING,
               offset,
               format("%s [-W%s" OPTION "]\n  fix: %s", problem, adviser->is_error ? "error=" : "",
                      fix));
}

/* The token after the subscripts and members that follow a name. */
static size_t after_path(const struct source *source, size_t at)
{
    while (token_in(source, at, "[ . ->"))
        at = token_is(source, at, "[") ? closing_bracket(source, at) + 1 : at + 2;
    return at;
}

static bool mentions(const struct source *source, struct span span, const char *word)
{
    for (size_t at = span.first; at < span.end; at++)
        if (token_is(source, at, word))
            return true;
    return false;
}

/* The name that the head of the `for` at this token sets; "" if it sets none. */
static const char *index_of(const struct source *source, size_t loop)
{
    for (size_t at = loop + 2;
         !token_in(source, at, "; :") && at < closing_bracket(source, loop + 1); at++)
        if (token_is(source, at + 1, "="))
            return token_text(source, at);
    return "";
}

static bool holds_directive(const struct program *program, const struct directive *outer,
                            enum directive_kind kind)
{
    EACH (each, program->directives)
        if ((*each)->kind == kind && is_within(*each, outer))
            return true;
    return false;
}

/* ---- A loop that every gang repeats ---- */

/* A loop over the data writes where its index says. A loop over time steps does not. */
static bool writes_by_index(struct adviser *adviser, const struct directive *construct,
                            struct span loop)
{
    const struct source *source = adviser->source;
    use_list uses = uses_in(adviser->program, loop);
    EACH (use, uses) {
        struct span path = {use->name.end, after_path(source, use->name.end)};
        if (token_in(source, path.end, "= += -= *= /= ++ --") &&
            mentions(source, path, index_of(source, loop.first)) &&
            !is_declared_in(adviser->program, use->variable, construct->statement) &&
            !is_private_within(adviser->program, construct, use->name.first, use->variable->name))
            return true;
    }
    return false;
}

static void check_repeated_loops(struct adviser *adviser, const struct directive *construct)
{
    struct program *program = adviser->program;
    const struct source *source = adviser->source;
    const struct clause *gangs = find_clause(construct, CLAUSE_NUM_GANGS);
    /* One gang repeats nothing, and gangs that are counted or take turns repeat on purpose. */
    if (gangs && (equal(span_text(source, gangs->values.items[0]), "1") ||
                  holds_directive(program, construct, DIRECTIVE_ATOMIC)))
        return;
    bool has_parallelism = holds_directive(program, construct, DIRECTIVE_LOOP);
    for (int level = CLAUSE_GANG; level <= CLAUSE_VECTOR; level++)
        has_parallelism |= calls_routine_of(program, construct->statement, (enum clause_kind)level);
    for (size_t at = construct->statement.first; at < construct->statement.end; at++) {
        const struct directive *inner = directive_at(program, at);
        if (inner) {
            at = (has_statement(inner) ? inner->statement.end : inner->line.end) - 1;
        } else if (token_is(source, at, "for") && statement_end(source, at)) {
            struct span loop = {at, statement_end(source, at)};
            if (!has_parallelism || writes_by_index(adviser, construct, loop))
                advise(adviser, at,
                       "this loop has no 'loop' directive, so every gang repeats all of it",
                       "put '#pragma acc loop' before it, or write 'parallel loop'; if it is meant "
                       "to run in order, say 'loop seq'");
            at = loop.end - 1;
        }
    }
}

/* ---- A sum with no reduction ---- */

/* For `if (x > m) m = x;` with `target` as the second m. */
static const char *compared_extreme(const struct source *source, struct span target)
{
    size_t close = target.first - 1 - token_is(source, target.first - 1, "{"), open = close;
    if (!token_is(source, close, ")"))
        return NULL;
    while (open > 1 && closing_bracket(source, open) != close)
        open--;
    const char *name = span_text(source, target);
    size_t length = target.end - target.first;
    if (!token_is(source, open - 1, "if") || close - open < length + 3)
        return NULL;
    if (equal(name, span_text(source, (struct span){open + 1, open + 1 + length})) &&
        token_in(source, open + 1 + length, "< <= > >="))
        return token_in(source, open + 1 + length, "< <=") ? "max" : "min";
    if (equal(name, span_text(source, (struct span){close - length, close})) &&
        token_in(source, close - length - 1, "< <= > >="))
        return token_in(source, close - length - 1, "> >=") ? "max" : "min";
    return NULL;
}

static const char *assigned_operation(const struct source *source, struct span target)
{
    struct span value = {target.end + 1, statement_end(source, target.first)};
    const char *name = span_text(source, target);
    size_t length = target.end - target.first;
    if (!mentions(source, value, token_text(source, target.end - 1)))
        return compared_extreme(source, target);
    const char *callee = token_text(source, value.first + 2 * token_is(source, value.first, "std"));
    if (is_one_of(callee, "max fmax fmaxf fmaxl min fmin fminf fminl"))
        return strstr(callee, "max") ? "max" : "min";
    size_t sign = 0;
    if (equal(name, span_text(source, (struct span){value.first, value.first + length})))
        sign = value.first + length;
    else if (equal(name, span_text(source, (struct span){value.end - 1 - length, value.end - 1})))
        sign = value.end - 2 - length;
    if (!token_in(source, sign, "+ - * & | ^ && ||"))
        return NULL;
    return token_is(source, sign, "-") ? "+" : token_text(source, sign);
}

/* The operator with which the statement adds up in `target`; NULL if it is no such statement. */
static const char *operation_on(const struct source *source, struct span target)
{
    bool steps_first = token_in(source, target.first - 1, "++ --");
    size_t before = target.first - 1 - steps_first;
    if (!token_in(source, before, "; { } ) else") &&
        token(source, before)->kind != TOKEN_PRAGMA_END)
        return NULL;
    if (steps_first || token_in(source, target.end, "++ --"))
        return token_is(source, target.end + !steps_first, ";") ? "+" : NULL;
    if (token_in(source, target.end, "+= -="))
        return "+";
    if (token_in(source, target.end, "*= &= |= ^="))
        return format("%.1s", token_text(source, target.end));
    return token_is(source, target.end, "=") ? assigned_operation(source, target) : NULL;
}

static bool is_temporary(const struct source *source, const use_list *uses,
                         const struct variable *variable)
{
    EACH (use, *uses)
        if (use->variable == variable &&
            (use->access == ACCESS_ADDRESS ||
             (use->access == ACCESS_SET && !compared_extreme(source, use->name))))
            return true;
    return false;
}

/* Each gang may keep a sum of its own over its share of a loop, and add that up itself. */
static bool is_gangs_own(const struct adviser *adviser, const struct directive *loop,
                         const struct use *use)
{
    const struct directive *construct = construct_of(loop);
    const char *name = use->variable->name;
    if (construct && operand_naming(adviser->source, construct, CLAUSE_REDUCTION, name) &&
        !construct->with_loop)
        return true;
    return find_clause(loop, CLAUSE_GANG) && !find_clause(loop, CLAUSE_WORKER) &&
           !find_clause(loop, CLAUSE_VECTOR) && construct != loop &&
           (!construct || is_declared_in(adviser->program, use->variable, construct->statement) ||
            is_private_within(adviser->program, construct, loop->line.first, name));
}

/* Whether the name at this token is tested as in `i == 0`, `n - 1 == i`, `!i` or `i < 1`. */
static bool has_one_value(const struct source *source, size_t at)
{
    if (token_in(source, at - 1, "== !"))
        return token_in(source, at + 1, ") &&") && !token_is(source, at - 2, "]");
    return token_in(source, at - 1, "( &&") &&
           (token_is(source, at + 1, "==") ||
            (token_is(source, at + 1, "<") && token_is(source, at + 2, "1") &&
             token_in(source, at + 3, ") &&")));
}

/* As in `if (i == 0) count++;`, which only one iteration runs. */
static bool picks_one_iteration(const struct source *source, const struct directive *loop,
                                size_t before)
{
    const char *index = index_of(source, loop->statement.first);
    for (size_t at = loop->statement.first, condition_end = 0; at < before; at++) {
        if (token_is(source, at, "if"))
            condition_end = closing_bracket(source, at + 1);
        if (at < condition_end && token_is(source, at, index) && has_one_value(source, at))
            return true;
    }
    return false;
}

static bool is_accounted_for(const struct adviser *adviser, const struct directive *loop,
                             const use_list *uses, const struct use *use)
{
    const struct variable *variable = use->variable;
    return use->is_atomic || is_declared_in(adviser->program, variable, loop->statement) ||
           is_private_within(adviser->program, loop, use->name.first, variable->name) ||
           operand_naming(adviser->source, loop, CLAUSE_REDUCTION, variable->name) ||
           is_temporary(adviser->source, uses, variable) || is_gangs_own(adviser, loop, use) ||
           picks_one_iteration(adviser->source, loop, use->name.first);
}

static bool is_reduced_by(const struct source *source, const struct directive *loop,
                          struct span target)
{
    EACH (clause, loop->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_REDUCTION && spells(source, target.first, operand->base))
                return true;
    return false;
}

static void check_sums(struct adviser *adviser, const struct directive *loop)
{
    const struct source *source = adviser->source;
    const struct clause *gangs = find_clause(loop, CLAUSE_NUM_GANGS);
    if (gangs && equal(span_text(source, gangs->values.items[0]), "1") &&
        !find_clause(loop, CLAUSE_WORKER) && !find_clause(loop, CLAUSE_VECTOR) &&
        find_clause(loop, CLAUSE_GANG))
        return;
    use_list uses = uses_in(adviser->program, loop->statement);
    EACH (use, uses) {
        struct span target = {use->name.first, after_path(source, use->name.end)};
        target.first -= token_is(source, target.first - 1, "*");
        const char *operation = operation_on(source, target), *name = span_text(source, target);
        bool is_variable = target.end - target.first == use->name.end - use->name.first;
        if (!operation || mentions(source, target, "[") || is_reduced_by(source, loop, target) ||
            (is_variable && use->variable->type.form == FORM_POINTER) ||
            is_accounted_for(adviser, loop, &uses, use))
            continue;
        unsigned line = line_at(source, token(source, loop->line.first)->start)->number;
        advise(adviser, target.first,
               format("'%s' adds up over a parallel loop that has no reduction for it", name),
               is_variable ? format("add reduction(%s:%s) to the directive on line %u", operation,
                                    name, line)
                           : format("add up in a variable, with reduction(%s:...) on line %u, or "
                                    "put '#pragma acc atomic' before this statement",
                                    operation, line));
    }
}

/* ---- Routines ---- */

static void check_routine_place(struct adviser *adviser, const struct directive *routine)
{
    if (!construct_of(routine))
        return;
    advise(
        adviser, routine->line.first + 2, "'routine' is inside a compute construct",
        "move it to file scope, before the function's declaration; to mark a loop, write 'loop'");
    replace_span(&adviser->program->edits, routine->line, "");
}

/* For a device this is an error, which comes when the construct is translated. */
static void check_construct_place(struct adviser *adviser, const struct directive *construct)
{
    if (adviser->program->options.target == TARGET_MULTICORE && construct->function->on_device)
        advise(adviser, construct->line.first + 2,
               format("'%s' is in '%s', which is device code", construct->name,
                      construct->function->name),
               "move the construct to a caller on the host, and keep only 'loop' here");
}

static bool needs_declare(const struct program *program, const struct variable *variable)
{
    CXCursor parent = clang_getCursorSemanticParent(variable->cursor);
    /* Only a template's instances show how its constants are initialized. */
    bool is_constant =
        is_static_constant(program->source, variable->cursor) ||
        (variable->type.is_const && (parent.kind == CXCursor_ClassTemplate ||
                                     parent.kind == CXCursor_ClassTemplatePartialSpecialization));
    return variable->is_static && !variable->declared && !is_constant &&
           !is_system_offset(program, variable->offset) && !is_function(parent);
}

static void check_globals(struct adviser *adviser, const struct function *function)
{
    use_list uses = uses_in(adviser->program, function->extent);
    string_list seen = {0};
    EACH (use, uses) {
        const char *name = use->variable->name;
        if (!needs_declare(adviser->program, use->variable) || contains(&seen, name))
            continue;
        APPEND(seen, name);
        advise(adviser, use->name.first,
               format("the global '%s' is used in '%s', which runs on the device, and has no "
                      "'declare'",
                      name, function->name),
               format("pass it as an argument, or put '#pragma acc declare create(%s)' after its "
                      "declaration and 'update device(%s)' where the host has set it",
                      name, name));
    }
}

/* ---- Swaps that the device does not see ---- */

static bool expects_present_data(const struct program *program, const struct directive *directive)
{
    return find_clause(directive, CLAUSE_PRESENT) ||
           equal(default_of(program->source, directive), "present");
}

static bool is_swap_unseen(const struct program *program, size_t index)
{
    const struct function *function = function_around(program, index);
    bool is_present = false;
    EACH (each, program->directives) {
        const struct directive *directive = *each;
        if (directive->function != function)
            continue;
        bool is_later = directive->line.first > index;
        if (is_later && (directive->kind == DIRECTIVE_ENTER_DATA ||
                         find_clause(directive, CLAUSE_UPDATE_DEVICE)))
            return false;
        if (directive->kind == DIRECTIVE_EXIT_DATA && !is_later)
            is_present = false;
        else if (directive->kind == DIRECTIVE_DATA && !is_later)
            is_present |= index < directive->statement.end;
        else if (!is_later && !directive->parent)
            is_present |= expects_present_data(program, directive);
    }
    return is_present && !function->on_device;
}

/* Whether a kernel uses the variable or member, and not just a pointer that the host took. */
static bool is_read_by_device(const struct program *program, CXCursor named)
{
    EACH (each, program->directives) {
        const struct kernel *kernel = (*each)->kernel;
        for (size_t at = 0; kernel && at < kernel->captures.count; at++)
            if (kernel->captures.items[at].variable->offset == offset_of(named))
                return true;
        for (size_t at = 0; kernel && at < kernel->code.members.count; at++)
            if (equal(kernel->code.members.items[at].key, flow_key(named)))
                return true;
    }
    return false;
}

static void check_swaps(struct adviser *adviser)
{
    const struct program *program = adviser->program;
    EACH (swapped, program->swaps) {
        struct span span = span_of(adviser->source, *swapped);
        CXCursor named = clang_getCursorReferenced(unwrapped(*swapped));
        bool owns = is_one_of(standard_name(type_of(*swapped)), "vector unique_ptr");
        if (!clang_isDeclaration(named.kind) || !is_read_by_device(program, named) ||
            !(owns || has_used_pointers(program, type_of(*swapped))) ||
            !is_swap_unseen(program, span.first))
            continue;
        advise(
            adviser, span.first,
            format("the device does not see this swap of '%s'", span_text(adviser->source, span)),
            format("follow it with '#pragma acc enter data attach(...)' on %s",
                   owns ? "both" : "the pointers and vectors in both"));
    }
}

/* ---- Casts ---- */

static void check_casts(struct adviser *adviser)
{
    const struct program *program = adviser->program;
    EACH (cast, program->casts) {
        struct doubt doubt = doubt_about(program, cast);
        if (doubt.problem)
            advise(adviser, token_at(adviser->source, cast->offset), doubt.problem, doubt.fix);
    }
}

void give_advice(struct program *program, const string_list *flags)
{
    struct adviser adviser = {.program = program, .source = program->source};
    read_flags(&adviser, flags);
    EACH (each, program->directives) {
        const struct directive *directive = *each;
        if (directive->kind == DIRECTIVE_PARALLEL && !directive->with_loop)
            check_repeated_loops(&adviser, directive);
        if (is_independent(directive))
            check_sums(&adviser, directive);
        if (is_compute(directive))
            check_construct_place(&adviser, directive);
        if (directive->kind == DIRECTIVE_ROUTINE)
            check_routine_place(&adviser, directive);
    }
    for (size_t at = 0; at < program->functions.count; at++) {
        const struct function *function = program->functions.items[at];
        if (function->on_device && !function->is_system && !function->pattern &&
            function->is_defined)
            check_globals(&adviser, function);
    }
    if (program->options.shallow || program->options.target == TARGET_MANAGED ||
        program->options.target == TARGET_MULTICORE)
        return;
    check_swaps(&adviser);
    check_casts(&adviser);
}
