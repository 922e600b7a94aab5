/* Rewrites each directive that is not GCC's alone. A construct and its statement become one block,
 * so they still serve as the body of an `if`, and the region ends however the block is left. */
#include "compiler/lower/lower.h"
#include "compiler/analysis/schedule.h"
#include "compiler/lower/loops.h"
#include "compiler/lower/standins.h"

const char *local_name(const struct lowering *lowering, const char *what)
{
    return format("rootball_%s%zu_", what, lowering->number);
}

static const char *value_of(const struct lowering *lowering, enum clause_kind kind,
                            const char *if_absent, const char *if_bare)
{
    const struct clause *clause = find_clause(lowering->directive, kind);
    if (!clause)
        return if_absent;
    if (!clause->values.count)
        return if_bare;
    const char *value = span_text(lowering->program->source, clause->values.items[0]);
    /* GCC 12's openacc.h lacks this constant. */
    return equal(value, "acc_async_default") ? "(-3)" : format("(%s)", value);
}

static const char *construct_constant(enum directive_kind kind)
{
    static const char *const names[] = {
        [DIRECTIVE_PARALLEL] = "PARALLEL",   [DIRECTIVE_KERNELS] = "KERNELS",
        [DIRECTIVE_SERIAL] = "SERIAL",       [DIRECTIVE_DATA] = "DATA",
        [DIRECTIVE_HOST_DATA] = "HOST_DATA", [DIRECTIVE_ENTER_DATA] = "ENTER_DATA",
        [DIRECTIVE_EXIT_DATA] = "EXIT_DATA", [DIRECTIVE_UPDATE] = "UPDATE",
        [DIRECTIVE_DECLARE] = "DECLARE"};
    return format("ROOTBALL_ACC_%s", names[kind]);
}

static const char *directive_flags(const struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    const char *chosen =
        is_compute(directive) ? default_of(lowering->program->source, directive) : "";
    struct text flags = {0};
    text_add(&flags, "0%s",
             equal(chosen, "present") ? " | (int)ROOTBALL_ACC_DEFAULT_PRESENT"
             : equal(chosen, "none")  ? " | (int)ROOTBALL_ACC_DEFAULT_NONE"
                                      : "");
    EACH (clause, directive->clauses) {
        if (clause->kind == CLAUSE_IF_PRESENT)
            text_add(&flags, " | (int)ROOTBALL_ACC_IF_PRESENT");
        else if (clause->kind == CLAUSE_FINALIZE)
            text_add(&flags, " | (int)ROOTBALL_ACC_FINALIZE");
        else if (clause->kind == CLAUSE_WAIT && !clause->values.count)
            text_add(&flags, " | (int)ROOTBALL_ACC_WAIT_ALL");
    }
    return flags.data;
}

static size_t fill_waits(const struct lowering *lowering, struct text *out)
{
    struct source *source = lowering->program->source;
    size_t count = 0;
    EACH (clause, lowering->directive->clauses) {
        EACH (value, clause->values) {
            if (clause->kind != CLAUSE_WAIT)
                break;
            if (token_is(source, value->first, "devnum") && token_is(source, value->first + 1, ":"))
                error_at(
                    source, value->first,
                    "'devnum' is not supported\n  fix: choose the device with acc_set_device_num");
            text_add(out, "%s[%zu] = (int)(%s);\n", local_name(lowering, "waits"), count++,
                     span_text(source, *value));
        }
    }
    return count;
}

const char *describe(const struct lowering *lowering)
{
    const struct source *source = lowering->program->source;
    const struct directive *directive = lowering->directive;
    const struct source_line *line = line_at(source, token(source, directive->line.first)->start);
    const char *description = local_name(lowering, "directive");
    struct text out = {0}, waits = {0};
    size_t wait_count = fill_waits(lowering, &waits);
    /* No array may be empty, and none needs the clearing that the user's locals get. */
    text_add(&out,
             "__attribute__((uninitialized)) struct rootball_acc_item %s[%zu]; "
             "__attribute__((uninitialized, unused)) struct rootball_acc_range %s[%zu]; "
             "__attribute__((uninitialized, unused)) void *%s[%zu]; int %s[%zu];\n",
             local_name(lowering, "items"), lowering->item_count + 1,
             local_name(lowering, "ranges"), lowering->range_count + 1,
             local_name(lowering, "addresses"), lowering->item_count + 1,
             local_name(lowering, "waits"), wait_count + 1);
    text_add(
        &out,
        "const struct rootball_acc_directive %s = {%s, %u, %s, %s, %s && !%s ? 1 : 0, (int)%s, "
        "%zu, %s, %zu, %s, %s, -1};\n",
        description, quoted(line->file->name), line->number, construct_constant(directive->kind),
        directive_flags(lowering), value_of(lowering, CLAUSE_IF, "1", NULL),
        value_of(lowering, CLAUSE_SELF, "0", "1"),
        value_of(lowering, CLAUSE_ASYNC, "ROOTBALL_ACC_ASYNC_SYNC", "ROOTBALL_ACC_ASYNC_NOVAL"),
        wait_count, local_name(lowering, "waits"), lowering->item_count,
        local_name(lowering, "items"),
        is_compute(directive) ? local_name(lowering, "addresses") : "0");
    text_add(&out, "%s", text_string(&lowering->storage));
    if (lowering->filling.length || waits.length)
        text_add(&out, "if (%s.condition) {\n%s%s}\n", description, text_string(&waits),
                 text_string(&lowering->filling));
    return out.data;
}

const char *begin_region(const struct lowering *lowering)
{
    const char *guard = local_name(lowering, "region");
    return format(
        "char %s __attribute__((cleanup(rootball_acc_end))) = rootball_acc_begin(&%s, &%s);\n",
        guard, guard, local_name(lowering, "directive"));
}

static bool stays_with_gcc(const struct clause *clause, const struct operand *operand)
{
    return operand->meaning->variable && operand->meaning->variable->declared == clause;
}

static void add_operands(struct lowering *lowering)
{
    EACH (clause, lowering->directive->clauses)
        EACH (operand, clause->operands)
            if (is_data_clause(clause) && !stays_with_gcc(clause, operand))
                add_operand(lowering, clause, operand);
    add_gaps_between_parts(lowering);
}

static void lower_transfer(struct lowering *lowering)
{
    add_operands(lowering);
    replace_span(&lowering->program->edits, lowering->directive->line,
                 format("{\n%srootball_acc_execute(&%s); }\n", describe(lowering),
                        local_name(lowering, "directive")));
}

static void lower_data(struct lowering *lowering)
{
    struct edits *edits = &lowering->program->edits;
    add_operands(lowering);
    replace_span(edits, lowering->directive->line,
                 format("{\n%s%s", describe(lowering), begin_region(lowering)));
    insert_after(edits, lowering->directive->statement.end - 1, "}\n");
}

/* In a function, `declare` is a data region to the end of the block. Statics stay GCC's. */
static void lower_declare(struct lowering *lowering)
{
    const struct source *source = lowering->program->source;
    struct text kept = {0};
    EACH (clause, lowering->directive->clauses)
        EACH (operand, clause->operands)
            if (stays_with_gcc(clause, operand))
                text_add(&kept, "#pragma acc declare %s(%s)\n",
                         token_text(source, clause->whole.first),
                         span_text(source, operand->whole));
    add_operands(lowering);
    replace_span(&lowering->program->edits, lowering->directive->line,
                 format("%s%s%s", text_string(&kept), describe(lowering), begin_region(lowering)));
}

/* acc_device_t's values, as in GCC's openacc.h. */
static const char *device_type_of(struct source *source, struct span name)
{
    static const char *const types[][2] = {{"default acc_device_default", "1"},
                                           {"host multicore acc_device_host", "2"},
                                           {"not_host acc_device_not_host", "4"},
                                           {"nvidia acc_device_nvidia", "5"},
                                           {"radeon acc_device_radeon", "8"}};
    for (size_t at = 0; at < COUNT_OF(types); at++)
        if (token_in(source, name.first, types[at][0]))
            return types[at][1];
    error_at(
        source, name.first,
        format("no device type '%s'\n  there are: default host multicore not_host nvidia radeon",
               span_text(source, name)));
    return "0";
}

/* GCC 12 has the routines of init, shutdown and set, but not the directives. */
static void lower_device_choice(struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    const struct clause *types = find_clause(directive, CLAUSE_DEVICE_TYPE);
    const char *number = value_of(lowering, CLAUSE_DEVICE_NUM, NULL, NULL);
    const char *queue = value_of(lowering, CLAUSE_DEFAULT_ASYNC, NULL, NULL);
    struct text calls = {0};
    for (size_t at = 0; at < (types ? types->values.count : 1); at++) {
        const char *type = types
                               ? device_type_of(lowering->program->source, types->values.items[at])
                               : "rootball_get_device_type_()";
        if (directive->kind != DIRECTIVE_SET && number)
            text_add(&calls, "rootball_%s_device_(%s, %s); ", directive->name, number, type);
        else if (directive->kind != DIRECTIVE_SET)
            text_add(&calls, "rootball_%s_(%s); ", directive->name, type);
        else if (number)
            text_add(&calls, "rootball_set_device_num_(%s, %s); ", number, type);
        else if (types)
            text_add(&calls, "rootball_set_device_type_(%s); ", type);
    }
    if (queue)
        text_add(&calls, "rootball_set_default_async_(%s); ", queue);
    replace_span(&lowering->program->edits, directive->line,
                 format("{ if (%s) { %s} }\n", value_of(lowering, CLAUSE_IF, "1", NULL),
                        text_string(&calls)));
}

/* Spells out what the parser made of device_type, `queues:` and `if`, which GCC 12 lacks. */
static void respell(const struct lowering *lowering)
{
    const struct source *source = lowering->program->source;
    const struct directive *directive = lowering->directive;
    struct text line = {0};
    text_add(&line, "#pragma acc %s", directive->name);
    EACH (value, directive->head.values)
        text_add(&line, "%s%s", value == directive->head.values.items ? "(" : ", ",
                 span_text(source, *value));
    text_add(&line, "%s", directive->head.values.count ? ")" : "");
    EACH (clause, directive->clauses)
        if (clause->kind != CLAUSE_IF)
            text_add(&line, " %s", span_text(source, clause->whole));
    replace_span(
        &lowering->program->edits, directive->line,
        directive->kind == DIRECTIVE_WAIT
            ? format("{ if (%s) {\n%s\n} }\n", value_of(lowering, CLAUSE_IF, "1", NULL), line.data)
            : format("%s\n", line.data));
}

static bool check_on_host(struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    for (const struct directive *outer = directive->parent; outer; outer = outer->parent)
        if (is_compute(outer))
            return error_at(lowering->program->source, directive->line.first + 2,
                            format("'%s' cannot be inside a compute construct", directive->name));
    if (directive->function && directive->function->on_device)
        return error_at(lowering->program->source, directive->line.first + 2,
                        format("'%s' cannot be in '%s', which runs on the device\n"
                               "  fix: move the directive to a caller on the host",
                               directive->name, directive->function->name));
    return true;
}

static void lower(struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    switch (directive->kind) {
    case DIRECTIVE_PARALLEL:
    case DIRECTIVE_KERNELS:
    case DIRECTIVE_SERIAL:
        if (check_on_host(lowering))
            lower_compute(lowering);
        break;
    case DIRECTIVE_DATA:
        if (check_on_host(lowering))
            lower_data(lowering);
        break;
    case DIRECTIVE_HOST_DATA:
        if (check_on_host(lowering))
            lower_host_data(lowering);
        break;
    case DIRECTIVE_ENTER_DATA:
    case DIRECTIVE_EXIT_DATA:
    case DIRECTIVE_UPDATE:
        if (check_on_host(lowering))
            lower_transfer(lowering);
        break;
    case DIRECTIVE_DECLARE:
        if (!directive->is_global && !directive->function->on_device)
            lower_declare(lowering);
        break;
    case DIRECTIVE_INIT:
    case DIRECTIVE_SHUTDOWN:
    case DIRECTIVE_SET:
        lower_device_choice(lowering);
        break;
    case DIRECTIVE_CACHE: /* GCC makes no use of it, and refuses members in it */
        replace_span(&lowering->program->edits, directive->line, "");
        break;
    case DIRECTIVE_LOOP:
        if (construct_of(directive))
            break; /* lower_compute() sees to it */
        lower_loop_header(lowering->program, directive);
        respell_loop(lowering->program, directive);
        break;
    default:
        if (directive->for_devices || directive->kind == DIRECTIVE_WAIT)
            respell(lowering);
    }
}

void lower_directives(struct program *program)
{
    /* Last to first, so that of two constructs that end together the inner one closes first. */
    for (size_t number = program->directives.count; number-- > 0;)
        lower(&(struct lowering){
            .program = program, .directive = program->directives.items[number], .number = number});
    lower_failures(program);
}
