/* Rewrites each directive that the host carries out. A construct and its statement become one
 * block, so they still serve as the body of an `if`, and the region ends however that is left. */
#include "compiler/analysis/members.h"
#include "compiler/analysis/stores.h"
#include "compiler/lower/host/lowering.h"
#include "compiler/lower/identity.h"
#include "compiler/lower/passes.h"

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
    return format("(%s)", span_text(lowering->program->source, clause->values.items[0]));
}

static const char *construct_constant(enum directive_kind kind)
{
    static const char *const names[] = {
        [DIRECTIVE_PARALLEL] = "PARALLEL",   [DIRECTIVE_KERNELS] = "KERNELS",
        [DIRECTIVE_SERIAL] = "SERIAL",       [DIRECTIVE_DATA] = "DATA",
        [DIRECTIVE_HOST_DATA] = "HOST_DATA", [DIRECTIVE_ENTER_DATA] = "ENTER_DATA",
        [DIRECTIVE_EXIT_DATA] = "EXIT_DATA", [DIRECTIVE_UPDATE] = "UPDATE",
        [DIRECTIVE_DECLARE] = "DECLARE",     [DIRECTIVE_WAIT] = "WAIT"};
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
    if (directive->kernel && !lowering->program->options.shallow &&
        may_store_address(lowering->program, directive))
        text_add(&flags, " | (int)ROOTBALL_ACC_STORES_POINTERS");
    EACH (clause, directive->clauses) {
        if (clause->kind == CLAUSE_IF_PRESENT)
            text_add(&flags, " | (int)ROOTBALL_ACC_IF_PRESENT");
        else if (clause->kind == CLAUSE_FINALIZE)
            text_add(&flags, " | (int)ROOTBALL_ACC_FINALIZE");
        else if (clause->kind == CLAUSE_WAIT && !clause->values.count)
            text_add(&flags, " | (int)ROOTBALL_ACC_WAIT_ALL");
    }
    if (directive->kind == DIRECTIVE_WAIT && !directive->head.values.count)
        text_add(&flags, " | (int)ROOTBALL_ACC_WAIT_ALL");
    return flags.data;
}

struct waits {
    struct text filling;
    size_t count;
    const char *device;
};

static void add_waits(const struct lowering *lowering, const struct clause *clause,
                      struct waits *waits)
{
    const struct source *source = lowering->program->source;
    if (!span_is_empty(clause->device))
        waits->device = span_text(source, clause->device);
    EACH (value, clause->values)
        text_add(&waits->filling, "%s[%zu] = (int)(%s);\n", local_name(lowering, "waits"),
                 waits->count++, span_text(source, *value));
}

static struct waits waits_of(const struct lowering *lowering)
{
    struct waits waits = {.device = "-1"};
    if (lowering->directive->kind == DIRECTIVE_WAIT)
        add_waits(lowering, &lowering->directive->head, &waits);
    EACH (clause, lowering->directive->clauses)
        if (clause->kind == CLAUSE_WAIT)
            add_waits(lowering, clause, &waits);
    return waits;
}

const char *describe(const struct lowering *lowering)
{
    const struct source *source = lowering->program->source;
    const struct directive *directive = lowering->directive;
    const struct source_line *line = line_at(source, token(source, directive->line.first)->start);
    const char *description = local_name(lowering, "directive");
    const char *item_count =
        format("%zu + %s", lowering->item_count, lowering->more_items ? lowering->more_items : "0");
    struct waits waits = waits_of(lowering);
    struct text out = {0};
    /* No array may be empty, and none needs the clearing that the user's locals get. */
    text_add(&out,
             "__attribute__((uninitialized)) struct rootball_acc_item %s[%s + 1]; "
             "__attribute__((uninitialized, unused)) struct rootball_acc_range %s[%zu]; "
             "__attribute__((uninitialized, unused)) void *%s[%s + 1]; int %s[%zu];\n",
             local_name(lowering, "items"), item_count, local_name(lowering, "ranges"),
             lowering->range_count + 1, local_name(lowering, "addresses"), item_count,
             local_name(lowering, "waits"), waits.count + 1);
    text_add(
        &out,
        "const struct rootball_acc_directive %s = {%s, %u, %s, %s, %s && !%s ? 1 : 0, (int)%s, "
        "%zu, %s, %s, %s, %s, (int)(%s), %#lxUL, %#lxUL};\n",
        description, quoted(line->file->name), line->number, construct_constant(directive->kind),
        directive_flags(lowering), value_of(lowering, CLAUSE_IF, "1", NULL),
        value_of(lowering, CLAUSE_SELF, "0", "1"),
        value_of(lowering, CLAUSE_ASYNC, "ROOTBALL_ACC_ASYNC_SYNC", "ROOTBALL_ACC_ASYNC_NOVAL"),
        waits.count, local_name(lowering, "waits"), item_count, local_name(lowering, "items"),
        is_compute(directive) ? local_name(lowering, "addresses") : "0", waits.device,
        directive->kernel ? member_bits(directive->kernel) : 0,
        directive->kernel ? optional_members(directive->kernel) : 0);
    text_add(&out, "%s", text_string(&lowering->storage));
    if (lowering->filling.length || waits.count)
        text_add(&out, "if (%s.condition) {\n%s%s}\n", description, text_string(&waits.filling),
                 text_string(&lowering->filling));
    return out.data;
}

const char *begin_region(const struct lowering *lowering)
{
    const char *sentinel = local_name(lowering, "region");
    return format(
        "char %s __attribute__((cleanup(rootball_acc_end))) = rootball_acc_begin(&%s, &%s);\n",
        sentinel, sentinel, local_name(lowering, "directive"));
}

/* The unit registers such a variable, for as long as the program runs. */
static bool declares_static(const struct clause *clause, const struct operand *operand)
{
    return operand->meaning->variable && operand->meaning->variable->declared == clause;
}

static void add_operands(struct lowering *lowering)
{
    EACH (clause, lowering->directive->clauses)
        EACH (operand, clause->operands)
            if (is_data_clause(clause) && !declares_static(clause, operand))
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

/* In a function, `declare` is a data region to the end of the block. */
static void lower_declare(struct lowering *lowering)
{
    add_operands(lowering);
    replace_span(&lowering->program->edits, lowering->directive->line,
                 format("%s%s", describe(lowering), begin_region(lowering)));
}

/* The end of the unit cannot name a private member, nor each instance of a template. `used` has
 * this function made for every instance. */
static void lower_declare_in_class(struct lowering *lowering)
{
    struct text pushes = {0};
    EACH (clause, lowering->directive->clauses) {
        EACH (operand, clause->operands) {
            const char *name = span_text(lowering->program->source, operand->base);
            text_add(&pushes,
                     "rootball_acc_push(0, __builtin_addressof(%s), sizeof(%s), %s, "
                     "(int)ROOTBALL_ACC_STATIC | (int)ROOTBALL_ACC_%s); ",
                     name, name, quoted(name), clause->kind == CLAUSE_LINK ? "LINKED" : "DECLARED");
        }
    }
    replace_span(
        &lowering->program->edits, lowering->directive->line,
        format("__attribute__((used, constructor)) static void %s() { %s}\n",
               format("rootball_declare_%s_",
                      token_text(lowering->program->source,
                                 lowering->directive->clauses.items->operands.items->base.end - 1)),
               text_string(&pushes)));
}

static void lower_compute(struct lowering *lowering)
{
    struct region region = region_of(lowering->program, lowering->directive);
    struct kernel_identity identity = identify_kernel(lowering->program, lowering->directive);
    check_region(&region);
    add_operands(lowering);
    launch_region(lowering, &region, identity.host_declarations, identity.host_kernel);
    outline_region(&region, identity.device_declarations, identity.device_marker);
}

/* acc_device_t's values, as in openacc.h. */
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

/* init, shutdown and set are calls of the routines of those names. */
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

static void lower_on_host(struct lowering *lowering)
{
    enum directive_kind kind = lowering->directive->kind;
    if (is_compute(lowering->directive))
        lower_compute(lowering);
    else if (kind == DIRECTIVE_DATA)
        lower_data(lowering);
    else if (kind == DIRECTIVE_HOST_DATA)
        lower_host_data(lowering);
    else if (kind <= DIRECTIVE_WAIT)
        lower_transfer(lowering);
    else
        lower_device_choice(lowering);
}

static void lower(struct lowering *lowering)
{
    const struct directive *directive = lowering->directive;
    if (directive->is_in_class && directive->clauses.count)
        lower_declare_in_class(lowering);
    if (directive->kind == DIRECTIVE_DECLARE && directive->function &&
        !directive->function->on_device)
        lower_declare(lowering);
    if (directive->kind > DIRECTIVE_SET || directive->kind == DIRECTIVE_LOOP ||
        directive->kind == DIRECTIVE_ATOMIC || !check_on_host(lowering))
        return;
    lower_on_host(lowering);
    /* It may be the body of an `if`. */
    if (!has_statement(directive))
        replace_span(&lowering->program->device_edits, directive->line, ";");
}

void lower_directives(struct program *program)
{
    /* Last to first, so that of two constructs that end together the inner one closes first. */
    for (size_t number = program->directives.count; number-- > 0;)
        lower(&(struct lowering){
            .program = program, .directive = program->directives.items[number], .number = number});
}
