/* --acc=multicore. A gang is an OpenMP thread, and all memory is the host's:
 *
 *   parallel, serial   omp parallel; the scalars that OpenACC makes firstprivate are so here
 *   a gang loop        omp for. In a routine, each gang counts the iterations and takes its share
 *   kernels            runs as it stands, with omp parallel for on the independent loops
 *   data directives    go, as do queues: every construct has ended when the next one starts
 *
 * With more gangs than threads, and code that each gang runs, the threads take several rounds. The
 * gangs of the first round share the loops, and the others get no iterations. */
#include "cc/passes.h"
#include "cc/schedule.h"
#include "cc/standins.h"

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

/* What takes the place of one directive. */
struct rewriting {
    struct program *program;
    const struct source *source;
    const struct directive *directive;
    struct text outside; /* before the OpenMP directive */
    struct text clauses;
    struct text inside; /* what each thread does first */
    size_t open_blocks;
    string_list named; /* by `clauses` */
    stand_in_list stand_ins;
};

static void add_clause(struct rewriting *out, const char *opening, const char *name,
                       const char *operand)
{
    if (!contains(&out->named, name))
        text_add(&out->clauses, " %s%s)", opening, operand);
    add_once(&out->named, name);
}

/* ---- Expressions that lose their clause ---- */

static void mention(const struct source *source, struct span value, struct text *out)
{
    if (!span_is_empty(value))
        text_add(out, "(void)(%s); ", span_text(source, value));
}

static void mention_values(const struct source *source, const struct clause *clause,
                           struct text *out)
{
    EACH (value, clause->values) {
        struct span span = *value;
        while (token_is(source, span.first + 1, ":") &&
               token_in(source, span.first, "num length static dim devnum"))
            span.first += token_is(source, span.first, "devnum") ? span.end - span.first : 2;
        if (!token_is(source, span.first, "*") || span.end > span.first + 1)
            mention(source, span, out);
    }
}

/* Conditions and queues are evaluated. The rest is only named, so that no variable is unused. */
static const char *leftovers(const struct source *source, const struct directive *directive)
{
    struct text evaluated = {0}, named = {0};
    if (directive->kind == DIRECTIVE_WAIT)
        mention_values(source, &directive->head, &evaluated);
    EACH (clause, directive->clauses) {
        if (clause->kind == CLAUSE_ASYNC || clause->kind == CLAUSE_WAIT ||
            clause->kind == CLAUSE_SELF || (clause->kind == CLAUSE_IF && !is_compute(directive)))
            mention_values(source, clause, &evaluated);
        else if (clause->kind >= CLAUSE_NUM_GANGS && clause->kind <= CLAUSE_VECTOR &&
                 clause->kind != CLAUSE_COLLAPSE)
            mention_values(source, clause, &named);
        EACH (operand, clause->operands) {
            mention(source, operand->base, &named);
            EACH (range, operand->ranges) {
                mention(source, range->first, &named);
                mention(source, range->count, &named);
            }
        }
    }
    return format("%sif (0) { %s}\n", text_string(&evaluated), text_string(&named));
}

static const char *value_of(const struct rewriting *out, enum clause_kind kind,
                            const char *if_absent)
{
    const struct clause *clause = find_clause(out->directive, kind);
    struct text product = {0};
    for (size_t at = 0; clause && at < clause->values.count; at++)
        text_add(&product, "%s(%s)", at ? " * " : "",
                 span_text(out->source, clause->values.items[at]));
    return clause ? product.data : if_absent;
}

/* ---- Private copies ---- */

/* OpenMP has no private sections, so the name becomes a pointer to a copy on the heap. */
static void copy_section(struct rewriting *out, const struct operand *operand, bool keeps_values)
{
    const struct range *range = &operand->ranges.items[0];
    const char *name = span_text(out->source, operand->base);
    const char *first = span_is_empty(range->first) ? "0" : span_text(out->source, range->first);
    const char *count = span_is_empty(range->count)
                            ? format("sizeof(%s) / sizeof(%s[0]) - (%s)", name, name, first)
                            : span_text(out->source, range->count);
    use_list uses = uses_in(out->program, out->directive->statement);
    EACH (use, uses)
        if (equal(use->variable->name, name) && operand->ranges.count > 1 &&
            element_of(use->variable->type).form == FORM_POINTER) {
            error_at(out->program->source, operand->base.first,
                     "a pointer table cannot be private\n  fix: use one array for all the rows");
            return;
        }
    text_add(&out->inside,
             "{ unsigned long rootball_size_ = (%s) * sizeof(%s[0]); long rootball_first_ = (%s); "
             "void *rootball_copy_ __attribute__((cleanup(rootball_release_))) = "
             "rootball_private_(rootball_size_);\n",
             count, name, first);
    if (keeps_values)
        text_add(&out->inside,
                 "__builtin_memcpy(rootball_copy_, %s + rootball_first_, rootball_size_);\n", name);
    text_add(&out->inside,
             "{ typedef __typeof__(&%s[0]) rootball_type_; "
             "rootball_type_ %s = (rootball_type_)rootball_copy_ - rootball_first_;\n",
             name, name);
    out->open_blocks += 2;
    add_once(&out->named, name);
}

static void add_privates(struct rewriting *out, bool as_clauses)
{
    EACH (clause, out->directive->clauses) {
        bool keeps_values = clause->kind == CLAUSE_FIRSTPRIVATE;
        if (clause->kind != CLAUSE_PRIVATE && !keeps_values)
            continue;
        EACH (operand, clause->operands) {
            const char *name = token_text(out->source, operand->base.end - 1);
            const char *whole = span_text(out->source, operand->base);
            if (operand->ranges.count) {
                copy_section(out, operand, keeps_values);
            } else if (as_clauses) {
                add_clause(out, keeps_values ? "firstprivate(" : "private(", name, whole);
            } else if (equal(name, whole)) {
                text_add(&out->inside, "{ __typeof__(%s) %s;\n", name, name);
                out->open_blocks++;
            }
        }
    }
}

static void add_reduction(struct rewriting *out, const struct reduction *reduction)
{
    add_clause(out, format("reduction(%s:", reduction->operation), reduction->name,
               reduction->operand);
}

/* ---- Which scalars the gangs of a construct share ---- */

static bool is_in_data_clause(const struct rewriting *out, const struct variable *variable)
{
    EACH (each, out->program->directives) {
        const struct directive *other = *each;
        bool is_visible = other->kind == DIRECTIVE_DECLARE
                              ? other->function == out->directive->function
                              : is_within(out->directive, other);
        EACH (clause, other->clauses)
            EACH (operand, clause->operands)
                if (is_visible && clause->kind <= CLAUSE_NO_CREATE && !operand->ranges.count &&
                    operand->meaning && operand->meaning->variable == variable &&
                    (variable->type.form != FORM_POINTER || clause->kind < CLAUSE_PRESENT))
                    return true;
    }
    return variable->declared;
}

static bool is_reduced_by(const reduction_list *reductions, const struct variable *variable)
{
    EACH (reduction, *reductions)
        if (reduction->variable == variable)
            return true;
    return false;
}

static bool is_loop_index(const struct rewriting *out, const struct capture *capture)
{
    EACH (use, capture->uses)
        if (token_is(out->source, use->first - 2, "for") && token_is(out->source, use->end, "="))
            return true;
    return false;
}

/* A loop's reduction has to get out of the construct, unless it is one iteration's temporary. */
static bool is_shared(const struct rewriting *out, const struct capture *capture)
{
    struct program *program = out->program;
    const struct variable *variable = capture->variable;
    bool is_result = false, is_temporary = is_loop_index(out, capture);
    EACH (each, program->directives) {
        if (!is_within(*each, out->directive) ||
            !operand_naming(out->source, *each, CLAUSE_REDUCTION, variable->name) ||
            is_private_within(program, out->directive, (*each)->line.first, variable->name))
            continue;
        const struct directive *divided = *each;
        while (divided && (!is_loop(divided) || why_undivided(program, divided)))
            divided = divided->parent;
        reduction_list reductions = reductions_of(program, divided ? divided : *each);
        *(is_reduced_by(&reductions, variable) ? &is_result : &is_temporary) = true;
    }
    return is_result || (!is_temporary && is_in_data_clause(out, variable));
}

static bool is_changed(const use_list *uses, const struct variable *variable)
{
    EACH (use, *uses)
        if (use->variable == variable &&
            (use->access == ACCESS_SET || use->access == ACCESS_UPDATE) && !use->is_atomic)
            return true;
    return false;
}

static void add_firstprivate(struct rewriting *out, const struct variable *variable,
                             struct span spelling)
{
    const char *name = variable->name, *value = span_text(out->source, spelling);
    if (variable->cursor.kind != CXCursor_UnexposedDecl &&
        !is_record(clang_getCursorSemanticParent(variable->cursor)) &&
        clang_getCursorTLSKind(variable->cursor) == CXTLS_None) {
        add_clause(out, "firstprivate(", name, value);
        return;
    }
    /* No clause may name a thread-local variable, a static member or a structured binding. */
    text_add(&out->outside, "__typeof__(%s) rootball_%s_ = %s;\n", value, name, value);
    text_add(&out->inside, "{ __typeof__(%s) %s = rootball_%s_;\n", value, name, name);
    out->open_blocks++;
}

static void add_implicit_privates(struct rewriting *out)
{
    use_list uses = uses_in(out->program, out->directive->statement);
    EACH (capture, out->directive->kernel->captures) {
        const struct variable *variable = capture->variable;
        enum form form = capture->type.form;
        bool is_scalar =
            form <= FORM_POINTER || (form == FORM_UNKNOWN && is_changed(&uses, variable));
        bool is_constant =
            capture->type.is_const && capture->type.self.kind != CXType_IncompleteArray;
        if (is_scalar && !is_constant && !contains(&out->named, variable->name) &&
            !is_shared(out, capture))
            add_firstprivate(out, variable, capture->uses.items[0]);
    }
}

/* ---- Directives ---- */

static const char *collapse_clause(const struct rewriting *out)
{
    const struct clause *collapse = find_clause(out->directive, CLAUSE_COLLAPSE);
    const struct clause *tile = find_clause(out->directive, CLAUSE_TILE);
    if (tile)
        return format(" collapse(%zu)", tile->values.count);
    /* With force:, code may stand between the loops, and dividing the outer one is as good. */
    if (!collapse || token_is(out->source, collapse->values.items[0].first + 1, ":"))
        return "";
    return format(" collapse%s", value_of(out, CLAUSE_COLLAPSE, NULL));
}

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

static void add_construct_reductions(struct rewriting *out)
{
    if (out->directive->with_loop) {
        reduction_list reductions = reductions_of(out->program, out->directive);
        EACH (reduction, reductions)
            add_reduction(out, reduction);
    }
    EACH (clause, out->directive->clauses)
        EACH (operand, clause->operands)
            if (clause->kind == CLAUSE_REDUCTION)
                add_clause(out, format("reduction(%s:", span_text(out->source, clause->modifier)),
                           reduced_name(out->source, operand),
                           edited_text(&out->program->edits, operand->whole));
}

/* Declares how many threads the construct is to have. */
static void count_gangs(struct rewriting *out, bool has_one_gang)
{
    text_add(&out->outside,
             "{ long rootball_most_ = rootball_threads_(), rootball_done_ = 0, rootball_wanted_ = "
             "%s ? (long)%s : 1; if (rootball_wanted_ < 1) rootball_wanted_ = 1; "
             "if (rootball_most_ > rootball_wanted_) rootball_most_ = rootball_wanted_; {\n",
             value_of(out, CLAUSE_IF, "1"),
             has_one_gang ? "1" : value_of(out, CLAUSE_NUM_GANGS, "rootball_most_"));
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
