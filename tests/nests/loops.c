/* Loops: their directives, their headers, and what their iterations may do. */
#include "nests.h"

#include <string.h>

struct directive {
    const char *clauses;   /* null if the loop has no directive */
    bool is_independent;   /* its body must have no dependence */
    bool is_orphaned_gang; /* a routine's gang loop takes no reduction */
    int depth;             /* of collapse or tile */
    bool is_forced;
};

static void add(struct directive *directive, const char *clause)
{
    directive->clauses = text("%s %s", directive->clauses, clause);
}

static const char *level_clause(const struct scope *scope, enum level level)
{
    bool is_sized = scope->takes_sizes && chance(35);
    if (level == GANG)
        return is_sized ? PICK("gang(3)", "gang(num:n0 + 1)", "gang(40)")
                        : PICK("gang", "gang", "gang", "gang", "gang(static:2)", "gang(static:*)");
    if (level == WORKER)
        return is_sized ? PICK("worker(2)", "worker(num:4)") : "worker";
    return is_sized ? PICK("vector(32)", "vector(length:128)", "vector(4)") : "vector";
}

static void take_levels(struct scope *inner, struct directive *directive)
{
    int dimensions = inner->gang_dimensions;
    if (dimensions > 1) {
        add(directive, text("gang(dim:%d)", inner->gang_dimensions--));
        inner->names_gang = true;
        return;
    }
    enum level first = inner->free_level;
    if (dimensions == 0 && !inner->is_in_routine && first == GANG && chance(25))
        first = WORKER;
    bool names_levels = chance(65) || (dimensions && inner->names_gang);
    for (enum level level = first; names_levels && level < NO_LEVEL; level++)
        if (level == GANG || chance(level == first ? 55 : 35)) {
            add(directive, level_clause(inner, level));
            inner->free_level = level + 1;
        }
    /* A loop that names no level is the gang loop, if there is none yet. */
    if (inner->free_level == GANG)
        inner->free_level = WORKER;
    inner->gang_dimensions = 0;
}

static struct directive choose_directive(struct scope *inner, bool is_combined)
{
    struct directive directive = {"", .depth = 1};
    bool is_redundant = inner->gang_dimensions > 0, is_kernels = inner->construct == KERNELS;
    bool must_split = is_redundant && (is_combined || inner->counter_count > 0 || chance(80));
    if (must_split || (!is_redundant && chance(is_kernels ? 40 : 65))) {
        directive.is_independent = true;
        directive.is_orphaned_gang = inner->is_in_routine && inner->free_level == GANG;
        take_levels(inner, &directive);
        if (chance(is_kernels ? 60 : 10))
            add(&directive, "independent");
    } else if (!is_combined && chance(60)) {
        directive.clauses = NULL;
    } else if (is_redundant || chance(40)) {
        add(&directive, "seq");
    } else if (!is_kernels || inner->is_in_routine || chance(50)) {
        add(&directive, "auto");
    }
    if (directive.clauses && (directive.is_independent || !is_redundant) && chance(25)) {
        directive.depth = chance(75) ? 2 : 3;
        directive.is_forced = directive.is_independent && chance(15);
        if (directive.is_independent && !directive.is_forced && inner->gang_dimensions == 0 &&
            chance(30))
            add(&directive, directive.depth == 2 ? PICK("tile(4, 8)", "tile(*, *)", "tile(32, 3)")
                                                 : "tile(2, *, 4)");
        else
            add(&directive,
                text("collapse(%s%d)", directive.is_forced ? "force:" : "", directive.depth));
    }
    return directive;
}

/* ---- Variables ---- */

static void share_variable(struct variable *variable, struct directive *directive)
{
    bool can_reduce =
        directive->clauses && !directive->is_orphaned_gang &&
        (variable->access == REDUCE || (variable->access == WRITE && variable->is_reducible));
    if (variable->must_be_named || (can_reduce && chance(directive->is_independent ? 70 : 15))) {
        variable->must_be_named = false;
        add(directive, text("reduction(%s:%s)", variable->reduction, clause_operand(variable)));
        variable->access = REDUCE;
    } else if (directive->is_independent && variable->access == REDUCE) {
        /* A loop inherits the reduction of the construct or loop around it. */
        if (directive->is_orphaned_gang || chance(60))
            variable->access = HIDDEN;
    } else if (variable->access == WRITE && (directive->is_independent || chance(40))) {
        variable->access = READ;
    }
}

/* Declared before the directive, and used in its loop alone. */
static const char *declare_outside(const struct scope *scope, const char *type, const char *stem,
                                   const char *extent)
{
    const char *name = new_name(stem);
    if (scope->is_in_routine || (nest.indent > 1 && chance(50)))
        line("%s %s%s;", type, name, extent);
    else
        fprintf(nest.declarations, "    %s %s%s;\n", type, name, extent);
    return name;
}

/* ---- Arrays ---- */

/* Each iteration gets a block of the elements, or every so-manyth. */
static bool deal_out(struct array *array, const struct counter *counter, bool in_blocks)
{
    if (array->span < counter->limit)
        return false;
    array->span /= counter->limit;
    int step = in_blocks ? array->stride * array->span : array->stride;
    const char *start = step == 1 ? counter->value : text("%s * %d", counter->value, step);
    array->offset = strcmp(array->offset, "0") ? text("%s + %s", array->offset, start) : start;
    if (!in_blocks)
        array->stride *= counter->limit;
    return true;
}

static void share_array(struct array *outer, struct array *inner, const struct counter *counters,
                        const struct directive *directive, bool is_redundant)
{
    bool must_part = directive->is_independent || is_redundant;
    if (outer->access != WRITE || (!must_part && chance(30)))
        return;
    bool is_dealt = chance(85);
    for (int i = 0; is_dealt && i < directive->depth; i++)
        is_dealt = deal_out(inner, &counters[i], chance(50));
    if (!is_dealt) {
        *inner = *outer;
        inner->access = READ;
    }
    /* Gangs do not wait for each other. */
    if (is_redundant)
        outer->access = is_dealt ? HIDDEN : READ;
}

/* ---- Headers ---- */

/* How often the loop runs, which is at most counter->limit. */
static const char *choose_trips(const struct scope *scope, int budget, struct counter *counter)
{
    static const int limits[] = {1,  2,  3,   4,   5,   8,    17,   31,   32,
                                 33, 64, 100, 129, 300, 1025, 5000, 40000};
    int choices = 0, given = below(LIMITS);
    while (choices < COUNT_OF(limits) && limits[choices] <= budget)
        choices++;
    /* Small counts are likelier, since they leave room for loops inside. */
    counter->limit = limits[below(chance(60) ? choices : (choices + 1) / 2)];
    if (nest.limits[given] <= budget && chance(45)) {
        counter->limit = nest.limits[given] ? nest.limits[given] : 1;
        return text("n%d", given);
    }
    if (scope->counter_count && chance(20)) {
        const struct counter *outer = &scope->counters[scope->counter_count - 1];
        if (outer->limit <= budget) {
            counter->limit = outer->limit;
            return text(chance(50) ? "(int)%s" : "((int)%s + 1)", outer->value);
        }
    }
    if (chance(30))
        return text("(int)(%s %% %d)", steady_value(scope), counter->limit + 1);
    return text("%d", chance(3) ? 0 : counter->limit);
}

/* Forms that no directive allows. An index that is declared first keeps its last value. */
static const char *choose_free_header(struct scope *scope, const char *trips,
                                      struct counter *counter)
{
    static const struct type index = {"unsigned long", WRAPPING};
    const char *i = counter->value = new_name("i");
    line("%s %s;", index.name, i);
    scope->variables[scope->variable_count++] =
        (struct variable){i, "+", &index, 0, READ, false, false};
    return PICK(text("for (%s = 0; %s < %s; %s++)", i, i, trips, i),
                text("for (%s = %s; %s-- > 0;)", i, trips, i),
                text("for (%s = %s - 1L; %s < %s; %s--)", i, trips, i, trips, i));
}

static const char *choose_header(struct scope *scope, const struct directive *directive, int budget,
                                 struct counter *counter)
{
    const char *trips = choose_trips(scope, budget, counter);
    if (!directive->clauses && scope->variable_count < MOST / 2 && chance(25))
        return choose_free_header(scope, trips, counter);
    const char *type = PICK("int", "int", "int", "long", "unsigned", "unsigned long",
                            counter->limit < 10000 ? "short" : "int",
                            counter->limit < 80 ? "unsigned char" : "long");
    bool is_outside = directive->clauses && !directive->is_forced && chance(15),
         is_signed = *type != 'u';
    const char *i = is_outside ? declare_outside(scope, type, "i", "") : new_name("i");
    const char *declared = is_outside ? i : text("%s %s", type, i);
    if (chance(55)) {
        counter->value = i;
        return text("for (%s = 0; %s < %s; %s++)", declared, i, trips, i);
    }

    const char *step = PICK("1", "1", "2", "3", "two");
    bool is_unit = *step == '1';
    int low = is_signed ? below(12) - 6 : 3 + below(4);
    const char *end = text("%d + %s * %s", low, trips, step);
    counter->value = text("(((long)%s - (%d)) / %s)", i, low, step);
    if (chance(60)) {
        const char *test =
            PICK(text("%s < %s", i, end), text("%s <= %s - 1", i, end), text("%s > %s", end, i),
                 text("%s <= %s - %s", i, end, step), text("%s < %s - 0.5", i, end),
                 text("%s %s %s", i, is_unit ? "!=" : "<", end));
        const char *advance =
            is_unit ? text("++%s", i)
                    : PICK(text("%s += %s", i, step), text("%s = %s + %s", i, i, step));
        return text("for (%s = %d; %s; %s)", declared, low, test, advance);
    }
    const char *test = PICK(text("%s >= %d", i, low), text("%s > %d", i, low - 1),
                            text("%d <= %s", low, i), text("%s >= %d.0f", i, low));
    return text("for (%s = %s - %s; %s; %s)", declared, end, step, test,
                is_unit ? text("%s--", i) : text("%s -= %s", i, step));
}

/* ---- Whole loops ---- */

/* Sets every element of a new private array. */
void write_fill(const struct scope *scope, const struct array *array, const char *length)
{
    struct scope inner = *scope;
    const char *i = new_name("i");
    inner.counters[inner.counter_count++] = (struct counter){i, array->span};
    if (chance(75))
        line("#pragma acc loop%s", scope->free_level <= VECTOR && chance(60) ? " vector" : "");
    line("for (int %s = 0; %s < %s; %s++) %s[%s] = %s;", i, i, length, i, array->name, i,
         converted(array->type, value(&inner)));
}

struct privates {
    struct variable scalar;
    struct array array;
};

static struct privates choose_privates(const struct scope *inner, struct directive *directive)
{
    struct privates chosen = {0};
    if (!directive->is_independent || inner->gang_dimensions)
        return chosen;
    if (chance(20)) {
        const struct type *type = any_type();
        chosen.scalar = (struct variable){declare_outside(inner, type->name, "p", ""),
                                          any_reduction(type),
                                          type,
                                          0,
                                          WRITE,
                                          true,
                                          false};
        add(directive, text("private(%s)", chosen.scalar.name));
    }
    if (chance(15)) {
        const struct type *type = any_number_type();
        int span = 1 + below(inner->budget < 70 ? inner->budget : 70);
        chosen.array = (struct array){declare_outside(inner, type->name, "p", text("[%d]", span)),
                                      "0",
                                      NULL,
                                      type,
                                      1,
                                      span,
                                      WRITE};
        add(directive,
            text(chance(70) ? "private(%s)" : "private(%s[0:%d])", chosen.array.name, span));
    }
    return chosen;
}

static void start_privates(struct scope *inner, const struct privates *chosen)
{
    if (chosen->scalar.name) {
        line("%s = %s;", chosen->scalar.name, converted(chosen->scalar.type, value(inner)));
        inner->variables[inner->variable_count++] = chosen->scalar;
    }
    if (chosen->array.name) {
        write_fill(inner, &chosen->array, text("%d", chosen->array.span));
        inner->arrays[inner->array_count++] = chosen->array;
    }
}

void write_loop(struct scope *scope, const char *head, const char *clauses)
{
    struct scope inner = *scope;
    struct directive directive = choose_directive(&inner, head != NULL);
    struct counter *counters = inner.counters + inner.counter_count;
    const char *headers[3] = {"", "", ""};
    for (int i = 0; i < directive.depth; i++) {
        headers[i] = choose_header(scope, &directive, inner.budget, &counters[i]);
        inner.budget /= counters[i].limit;
    }
    for (int i = 0; i < inner.variable_count; i++)
        share_variable(&inner.variables[i], &directive);
    for (int i = 0; i < inner.array_count; i++)
        share_array(&scope->arrays[i], &inner.arrays[i], counters, &directive,
                    scope->gang_dimensions > 0);
    struct privates privates = choose_privates(&inner, &directive);
    inner.jump = directive.clauses || chance(50) ? "continue" : "break";

    if (directive.clauses)
        line("#pragma acc %s%sloop%s%s", head ? head : "", head ? " " : "", directive.clauses,
             head ? clauses : "");
    for (int i = 0; i < directive.depth; i++) {
        open_block(headers[i]);
        inner.counter_count++;
        if (directive.is_forced && i == 0) {
            static const struct type plain = {"unsigned", WRAPPING};
            struct variable between = {new_name("s"), "+", &plain, 0, READ, false, false};
            line("const unsigned %s = %s;", between.name, steady_value(&inner));
            inner.variables[inner.variable_count++] = between;
        }
    }
    start_privates(&inner, &privates);
    write_body(&inner);
    for (int i = 0; i < directive.depth; i++)
        close_block();
}
