/* --acc=multicore. A gang is an OpenMP thread, and all memory is the host's:
 *
 *   parallel, serial   omp parallel; the scalars that OpenACC makes firstprivate are so here
 *   a gang loop        omp for. In a routine, each gang counts the iterations and takes its share
 *   kernels            runs as it stands, with omp parallel for on the independent loops
 *   data directives    go, as do queues: every construct has ended when the next one starts
 *
 * With more gangs than threads, and code that each gang runs, the threads take several rounds. The
 * gangs of the first round share the loops, and the others get no iterations. */
#include "compiler/lower/multicore/rewriting.h"
#include "compiler/lower/passes.h"

/* The gang is known across files, for routines; rootball_gangs_ is 0 outside constructs. */
static const char prologue[] =
    "int rootball_threads_(void) __asm__(\"omp_get_max_threads\");\n"
    "int rootball_team_(void) __asm__(\"omp_get_num_threads\");\n"
    "int rootball_thread_(void) __asm__(\"omp_get_thread_num\");\n"
    "__attribute__((weak, visibility(\"default\"))) __thread long rootball_gang_, "
    "rootball_gangs_;\n"
    "static __inline__ __attribute__((unused)) void rootball_release_(void **copy) "
    "{ __builtin_free(*copy); }\n"
    "static __inline__ __attribute__((unused)) void *rootball_private_(unsigned long size) "
    "{ void *copy = __builtin_malloc(size + 1); if (!copy) __builtin_abort(); return copy; }\n";

static void finish(const struct rewriting *out, const char *opening, const char *last_statement)
{
    struct text closing = {0};
    text_add(&closing, "%s", last_statement);
    for (size_t block = 0; block <= out->open_blocks; block++)
        text_add(&closing, "}");
    replace_span(&out->program->edits, out->directive->line,
                 format("{ %s%s%s", leftovers(out->source, out->directive),
                        text_string(&out->outside), opening));
    insert_after(&out->program->edits, out->directive->statement.end - 1,
                 format("%s\n", closing.data));
}

/* Whether the construct is nothing but divided loops, so that a gang with no share does nothing. */
static bool has_only_divided_loops(struct program *program, const struct directive *construct)
{
    if (construct->with_loop)
        return !why_undivided(program, construct);
    for (size_t at = construct->statement.first; at < construct->statement.end; at++) {
        const struct directive *loop = directive_at(program, at);
        if (loop && is_loop(loop) && !why_undivided(program, loop))
            at = loop->statement.end - 1;
        else if (!token_in(program->source, at, "{ } ;"))
            return false;
    }
    return true;
}

static bool takes_rounds(struct program *program, const struct directive *construct)
{
    return find_clause(construct, CLAUSE_NUM_GANGS) && !has_only_divided_loops(program, construct);
}

/* Declares how many threads the construct is to have. */
static void count_gangs(struct rewriting *out, bool has_one_gang)
{
    text_add(&out->outside,
             "{ long rootball_most_ = rootball_threads_(), rootball_done_ = 0, rootball_wanted_ = "
             "%s ? (long)%s : 1; if (rootball_wanted_ < 1) rootball_wanted_ = 1; "
             "if (rootball_most_ > rootball_wanted_) rootball_most_ = rootball_wanted_; {\n",
             clause_value(out, CLAUSE_IF, "1"),
             has_one_gang ? "1" : clause_value(out, CLAUSE_NUM_GANGS, "rootball_most_"));
    out->open_blocks += 2;
}

static void lower_parallel(struct rewriting *out)
{
    struct program *program = out->program;
    const struct directive *construct = out->directive;
    count_gangs(out, why_one_gang(program, construct));
    add_privates(out, true);
    add_construct_reductions(out);
    add_implicit_privates(out);
    bool has_rounds = takes_rounds(program, construct);
    bool tells_routines = calls_routine_of(program, construct->statement, CLAUSE_GANG);
    struct text opening = {0};
    /* OpenMP may give fewer threads than were asked for, so each round reports its size. */
    if (has_rounds)
        text_add(&opening, "long rootball_round_ = 0; for (; rootball_done_ < rootball_wanted_; "
                           "rootball_done_ += rootball_round_, rootball_most_ = rootball_wanted_ - "
                           "rootball_done_ < rootball_most_ ? rootball_wanted_ - rootball_done_ : "
                           "rootball_most_)\n");
    text_add(&opening, "#pragma omp parallel num_threads((int)rootball_most_)%s\n{\n",
             text_string(&out->clauses));
    out->open_blocks++;
    if (has_rounds)
        text_add(&opening, "if (!rootball_thread_()) __atomic_store_n(&rootball_round_, "
                           "rootball_team_(), 0);\n");
    if (tells_routines)
        text_add(&opening, "rootball_gangs_ = rootball_team_(); "
                           "rootball_gang_ = rootball_done_ + rootball_thread_();\n");
    text_add(&opening, "%s", text_string(&out->inside));
    if (construct->with_loop && !why_undivided(program, construct))
        text_add(&opening, "#pragma omp for schedule(static) nowait%s\n", collapse_clause(out));
    finish(out, opening.data, tells_routines ? "rootball_gangs_ = 0; " : "");
}

static void lower_gang_loop(struct rewriting *out, const struct directive *construct)
{
    add_privates(out, true);
    reduction_list reductions = reductions_of(out->program, out->directive);
    EACH (reduction, reductions) {
        bool has_own_copy = is_gang_private(out->program, out->directive, reduction);
        if (construct->with_loop) {
            reduction_list outer = reductions_of(out->program, construct);
            EACH (other, outer)
                has_own_copy |= equal(other->name, reduction->name);
        }
        if (!has_own_copy &&
            !operand_naming(out->source, construct, CLAUSE_REDUCTION, reduction->name))
            add_reduction(out, reduction);
    }
    out->open_blocks++;
    finish(out,
           format("if (!rootball_done_) {\n%s#pragma omp for schedule(static)%s%s\n",
                  text_string(&out->inside), collapse_clause(out), text_string(&out->clauses)),
           "");
}

/* An `omp for` would bind to any team around it, even if the host calls the routine from one. */
static void lower_orphaned_loop(struct rewriting *out)
{
    size_t first = out->directive->statement.first;
    while (!token_is(out->source, first, "for"))
        first++;
    struct span head = {first, closing_bracket(out->source, first + 1) + 1};
    add_privates(out, false);
    insert_after(&out->program->edits, head.end - 1,
                 "if (rootball_at_++ < rootball_from_) continue; "
                 "else if (rootball_at_ > rootball_to_) break; else\n");
    out->open_blocks += 2;
    finish(out,
           format("%s{ long rootball_at_ = 0, rootball_from_ = 0, rootball_to_ = "
                  "(long)(~0UL >> 1); if (rootball_gangs_) { %s rootball_at_++; "
                  "rootball_from_ = rootball_at_ * rootball_gang_ / rootball_gangs_; "
                  "rootball_to_ = rootball_at_ * (rootball_gang_ + 1) / rootball_gangs_; "
                  "rootball_at_ = 0; } {\n",
                  text_string(&out->inside), span_text(out->source, head)),
           "");
}

/* Scalars are shared in `kernels`, so one that the loop sets gets the value that was set last. */
static void lower_kernels_loop(struct rewriting *out)
{
    add_privates(out, true);
    reduction_list reductions = reductions_of(out->program, out->directive);
    EACH (reduction, reductions)
        add_reduction(out, reduction);
    const char *privates = text_string(&out->clauses);
    use_list changed = changed_scalars(out->program, out->directive);
    struct text kept = {0};
    EACH (use, changed) {
        const char *name = span_text(out->source, use->name);
        if (token_is(out->source, use->name.first - 2, "for"))
            text_add(&kept, " lastprivate(%s)", name);
        else
            text_add(&kept, " firstprivate(%s) lastprivate(conditional: %s)", name, name);
    }
    const char *team = " num_threads((int)rootball_most_)";
    const char *loop =
        format(" schedule(static)%s%s%s\n", collapse_clause(out), privates, text_string(&kept));
    out->open_blocks += out->inside.length > 0;
    finish(out,
           out->inside.length ? format("#pragma omp parallel%s\n{\n%s#pragma omp for%s", team,
                                       out->inside.data, loop)
                              : format("#pragma omp parallel for%s%s", team, loop),
           "");
}

static void lower_loop(struct rewriting *out)
{
    const struct directive *construct = construct_of(out->directive);
    if (!is_loop(out->directive) || why_undivided(out->program, out->directive)) {
        add_privates(out, false);
        finish(out, text_string(&out->inside), "");
    } else if (!construct) {
        lower_orphaned_loop(out);
    } else if (construct->kind == DIRECTIVE_KERNELS) {
        lower_kernels_loop(out);
    } else {
        lower_gang_loop(out, construct);
    }
}

static size_t pragma_end(const struct source *source, size_t at)
{
    while (token(source, at)->kind != TOKEN_PRAGMA_END)
        at++;
    return at + 1;
}

/* Code for both models marks a loop twice, and expects one mark to be ignored. */
static void remove_openmp(struct program *program, const struct directive *directive)
{
    const struct source *source = program->source;
    size_t first = directive->line.first;
    if (token(source, first - 1)->kind == TOKEN_PRAGMA_END) {
        size_t before = first - 1;
        while (token(source, before)->kind != TOKEN_PRAGMA)
            before--;
        if (is_loop(directive) || directive->kind == DIRECTIVE_ATOMIC)
            for (size_t at = before; at < directive->line.first; at++)
                first = token_in(source, at, "for simd loop distribute atomic") ? before : first;
    }
    for (size_t at = first; at < directive->statement.end; at++)
        if (token(source, at)->kind == TOKEN_PRAGMA && token_is(source, at + 1, "omp"))
            replace_span(&program->edits, (struct span){at, pragma_end(source, at)}, "");
}

/* The inner loops of a collapsed nest must follow directly. */
static bool is_collapsed_into(const struct source *source, const struct directive *loop)
{
    const struct directive *outer = loop->parent;
    if (!outer || !is_loop(outer))
        return false;
    const struct clause *collapse = find_clause(outer, CLAUSE_COLLAPSE);
    const struct clause *tile = find_clause(outer, CLAUSE_TILE);
    size_t depth = 0;
    for (size_t at = outer->statement.first; at < loop->line.first; at++)
        depth += token_is(source, at, "for");
    return tile ? depth < tile->values.count
                : collapse && depth == 1 && !token_is(source, collapse->values.items[0].first, "1");
}

static void lower_construct(struct rewriting *out)
{
    const struct directive *construct = out->directive;
    struct edits *edits = &out->program->edits;
    if (construct->kind == DIRECTIVE_KERNELS) {
        count_gangs(out, false);
        lower_loop(out);
    } else {
        lower_parallel(out);
    }
    struct text before = {0}, after = {0};
    EACH (each, out->stand_ins) {
        text_add(&before, "__typeof__(%s) %s = %s; ", each->object, each->name, each->object);
        text_add(&after, "%s = %s; ", each->object, each->name);
    }
    if (!out->stand_ins.count)
        return;
    insert_before(edits, construct->line.first, format("{ %s\n", before.data));
    insert_after(edits, construct->statement.end - 1, format("%s}\n", after.data));
}

static void lower(struct rewriting *out)
{
    const struct directive *directive = out->directive;
    struct edits *edits = &out->program->edits;
    const struct clause *form = find_clause(directive, CLAUSE_ATOMIC_FORM);
    if (is_compute(directive)) {
        lower_construct(out);
    } else if (directive->kind == DIRECTIVE_LOOP && !is_collapsed_into(out->source, directive)) {
        lower_loop(out);
    } else if (directive->kind == DIRECTIVE_ATOMIC) {
        replace_span(
            edits, directive->line,
            format("#pragma omp atomic %s\n", form ? span_text(out->source, form->whole) : ""));
    } else if (directive->kind == DIRECTIVE_DATA || directive->kind == DIRECTIVE_HOST_DATA) {
        finish(out, "", "");
    } else if (directive->kind >= DIRECTIVE_ENTER_DATA && directive->kind <= DIRECTIVE_WAIT) {
        replace_span(edits, directive->line, format("{ %s}\n", leftovers(out->source, directive)));
    } else {
        replace_span(edits, directive->line, "");
    }
}

void lower_to_openmp(struct program *program)
{
    directive_list all = program->directives, device_choices = {0};
    text_add(&program->edits.prologue, "%s", prologue);
    stand_in_list *stand_ins = allocate(all.count * sizeof *stand_ins);
    for (size_t number = 0; number < all.count; number++)
        if (is_compute(all.items[number]))
            stand_ins[number] = replace_reduced_members(program, all.items[number]);
    /* Last to first, so that of two constructs that end together the inner one closes first. */
    for (size_t number = all.count; number-- > 0;) {
        struct directive *directive = all.items[number];
        if (directive->kind >= DIRECTIVE_INIT && directive->kind <= DIRECTIVE_SET) {
            APPEND(device_choices, directive);
            continue;
        }
        if (is_compute(directive) || is_loop(directive) || directive->kind == DIRECTIVE_ATOMIC)
            remove_openmp(program, directive);
        lower(&(struct rewriting){.program = program,
                                  .source = program->source,
                                  .directive = directive,
                                  .stand_ins = stand_ins[number]});
    }
    /* These are calls on the runtime, as for any device. */
    program->directives = device_choices;
    lower_directives(program);
    program->directives = all;
}
