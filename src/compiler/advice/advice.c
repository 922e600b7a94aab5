/* Warnings about code that compiles, and then runs slowly or computes something else than was
 * meant. A false alarm costs more trust than a missed one, so each asks for plain evidence. */
#include "compiler/analysis/casts.h"
#include "compiler/analysis/flow.h"
#include "compiler/analysis/members.h"
#include "compiler/analysis/uses.h"
#include "compiler/lower/device/nests.h"
#include "compiler/lower/passes.h"

struct adviser {
    struct program *program;
    const struct source *source;
    bool is_silent, is_error;
    LIST(size_t) advised;
};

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
               format("%s [-W%s" WARNING_NAME "]\n  fix: %s", problem,
                      adviser->is_error ? "error=" : "", fix));
}

/* ---- Iterations that depend on each other ---- */

static void check_sums(struct adviser *adviser, const struct nest *nest, const struct loop *loop)
{
    const struct source *source = adviser->source;
    unsigned line = line_at(source, token(source, loop->clauses->span.first)->start)->number;
    node_list targets = unreduced_sums(nest, loop);
    EACH (each, targets) {
        const struct node *target = *each;
        const char *name = span_text(source, target->span);
        advise(adviser, target->span.first,
               format("'%s' adds up over a parallel loop that has no reduction for it", name),
               target->variable ? format("the loop also reads it, so say 'seq' on line %u; if no "
                                         "iteration needs the others' part, add reduction(%s:%s)",
                                         line, operation_word(target->update->operation), name)
                                : format("add up in a variable, or put '#pragma acc atomic' before "
                                         "this statement, or say 'seq' on line %u",
                                         line));
    }
}

static void check_nest(struct adviser *adviser, const struct directive *outermost)
{
    const struct nest *nest = nest_of(adviser->program, outermost);
    for (size_t at = 0; nest && at < nest->loops.count; at++)
        check_sums(adviser, nest, nest->loops.items[at]);
}

/* Elsewhere such a loop may be a routine's. */
static void check_loop_place(struct adviser *adviser, const struct directive *loop)
{
    if (!construct_of(loop) && loop->parent && loop->parent->kind == DIRECTIVE_DATA)
        advise(adviser, loop->line.first + 2,
               "this 'loop' is in no compute construct, so the host runs it, on the host's data",
               "write 'parallel loop'");
}

/* ---- Routines ---- */

static void check_routine_place(struct adviser *adviser, const struct directive *routine)
{
    if (!construct_of(routine))
        return;
    advise(
        adviser, routine->line.first + 2, "'routine' is inside a compute construct",
        "move it to file scope, before the function's declaration; to mark a loop, write 'loop'");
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
    enum warnings warnings = read_warning_flags(flags);
    struct adviser adviser = {program, program->source, .is_silent = warnings == WARNINGS_SILENT,
                              .is_error = warnings == WARNINGS_FATAL};
    EACH (each, program->directives) {
        const struct directive *directive = *each;
        if (is_compute(directive) || directive->kind == DIRECTIVE_LOOP)
            check_nest(&adviser, directive);
        if (directive->kind == DIRECTIVE_LOOP)
            check_loop_place(&adviser, directive);
        if (directive->kind == DIRECTIVE_ROUTINE)
            check_routine_place(&adviser, directive);
    }
    if (!copies_deeply(&program->options))
        return;
    check_casts(&adviser);
}
