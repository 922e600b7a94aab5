/* What stands in a construct, a loop or a routine. */
#include "nests.h"

#include <stdlib.h>
#include <string.h>

static bool is_redundant(const struct scope *scope)
{
    return scope->gang_dimensions > 0;
}

/* The same place, now and then through a pointer of its own. */
static const char *reached(const struct type *type, const char *place)
{
    if (chance(88))
        return place;
    const char *pointer = new_name("q");
    line("%s *%s = &%s;", type->name, pointer, place);
    return text("*%s", pointer);
}

static bool store_element(const struct scope *scope, const char *stored)
{
    for (int tries = 0; tries < 4 && scope->array_count && !is_redundant(scope); tries++) {
        const struct array *array = &scope->arrays[below(scope->array_count)];
        if (array->access == WRITE) {
            const char *place = reached(array->type, element(scope, array));
            line("%s %s %s;", place, PICK("=", "+="), converted(array->type, stored));
            return true;
        }
    }
    return false;
}

/* An accumulation, a recurrence, or a plain store, of which the last one stays. */
static bool store_variable(const struct scope *scope, const char *stored)
{
    for (int tries = 0; tries < 4 && scope->variable_count; tries++) {
        const struct variable *variable = &scope->variables[below(scope->variable_count)];
        const struct type *type = variable->type;
        const char *place = place_of(scope, variable);
        bool is_reduced = variable->access == REDUCE && !is_redundant(scope);
        if (!is_reduced && variable->access != WRITE)
            continue;
        if (!is_reduced)
            place = reached(type, place);
        if (is_reduced || chance(60))
            line("%s", update(type, variable->reduction, place, stored));
        else if (chance(50))
            line("%s = %s;", place, converted(type, stored));
        else
            line("%s = %s;", place,
                 converted(type, text("%s * 3 + %s", loaded(type, place), stored)));
        return true;
    }
    return false;
}

/* Tickets come in any order, but each is drawn once. */
static void write_atomic(const struct scope *scope, const char *stored)
{
    if (is_redundant(scope))
        return;
    if (chance(20)) {
        const char *ticket = new_name("t");
        line("unsigned %s;", ticket);
        line("#pragma acc atomic capture");
        const char *draw = PICK("%s = tickets[0]++;", "%s = ++tickets[0];",
                                "{ %s = tickets[0]; tickets[0] += 1; }");
        line(draw, ticket);
        if (strstr(draw, "++tickets"))
            line("%s--;", ticket);
        line("#pragma acc atomic");
        line("tickets[1] += %s * %s;", ticket, ticket);
        return;
    }
    const char *operand = new_name("t"), *place = text("tally[%s %% TALLIES]", steady_value(scope));
    line("%s %s = %s;", nest.tally_type->name, operand, converted(nest.tally_type, stored));
    line("#pragma acc atomic%s", PICK("", " update"));
    line("%s %s= %s;", place, nest.tally_operator, operand);
}

/* Makes `stored` count towards what is printed, wherever that can be done. */
static void keep(const struct scope *scope, const char *stored)
{
    if (!(chance(55) && store_element(scope, stored)) && !store_variable(scope, stored) &&
        !store_element(scope, stored))
        write_atomic(scope, stored);
}

static void declare_variable(struct scope *scope)
{
    const struct type *type = any_type();
    struct variable variable = {
        new_name("s"), any_reduction(type),  type, chance(18) ? 2 + below(30) : 0,
        WRITE,         !is_redundant(scope), false};
    const char *first = converted(type, value(scope));
    if (variable.length)
        line("%s %s[%d] = {%s, 1};", type->name, variable.name, variable.length, first);
    else
        line("%s %s = %s;", type->name, variable.name, first);
    scope->variables[scope->variable_count++] = variable;
}

/* Its length may be known only at run time. */
static void declare_array(struct scope *scope)
{
    int span = nest.limits[below(LIMITS)];
    const char *length = NULL;
    for (int i = 0; i < LIMITS; i++)
        if (nest.limits[i] == span && span > 0 && span <= scope->budget && chance(50))
            length = text("n%d", i);
    if (!length) {
        span = 1 + below(scope->budget < 140 ? scope->budget : 140);
        length = text("%d", span);
    }
    struct array array = {new_name("w"), "0", NULL, any_number_type(), 1, span, WRITE};
    line("%s %s[%s];", array.type->name, array.name, length);
    write_fill(scope, &array, length);
    scope->arrays[scope->array_count++] = array;
}

/* What a part of the scope did with an array, the rest must respect. */
static void adopt_accesses(struct scope *scope, const struct scope *part)
{
    for (int i = 0; i < scope->array_count; i++)
        scope->arrays[i].access = part->arrays[i].access;
}

static void write_branch(struct scope *scope)
{
    const char *test =
        text("%s %% %d", chance(50) ? value(scope) : steady_value(scope), 2 + below(4));
    if (scope->jump && chance(25)) {
        line("if (%s == 1 && %s %% 3 == 0) %s;", test, steady_value(scope), scope->jump);
        return;
    }
    for (int arm = 0; arm < 1 + chance(40) && arm < 2; arm++) {
        struct scope inner = *scope;
        open_block(arm ? "else" : text("if (%s)", test));
        write_body(&inner);
        close_block();
        adopt_accesses(scope, &inner);
    }
}

const char *shared_parameters(void)
{
    return text(
        "const unsigned *in, %s *tally, unsigned *tickets, int n0, int n1, int n2, int n3, int two",
        nest.tally_type->name);
}

static void write_routine(struct scope *inner, const char *name, const char *parameters)
{
    static const char *const levels[] = {"gang", "worker", "vector", "seq"};
    struct nest outer = nest;
    char *source;
    size_t size;
    nest.out = open_memstream(&source, &size);
    nest.indent = 0;
    line("#pragma acc routine %s", levels[inner->free_level]);
    open_block(text("static unsigned %s(%s)", name, parameters));
    write_body(inner);
    line("return %s;", value(inner));
    close_block();
    fclose(nest.out);
    fprintf(nest.routines, "%s\n", source);
    free(source);
    nest.out = outer.out;
    nest.indent = outer.indent;
}

/* The routine gets the scope's own part of each array. */
static void write_call(struct scope *scope)
{
    struct scope inner = *scope;
    const char *name = text("routine_%u_%s", nest.seed, new_name("")), *given = new_name("x");
    const char *parameters = text("%s, unsigned %s", shared_parameters(), given);
    const char *arguments = text("in, tally, tickets, n0, n1, n2, n3, two, %s", value(scope));
    for (int i = 0; i < inner.array_count; i++) {
        struct array *array = &inner.arrays[i];
        parameters = text("%s, %s *%s", parameters, array->type->name, array->name);
        arguments = text("%s, %s + (%s)", arguments, array->name, array->offset);
        array->offset = "0";
        array->alias = NULL;
    }
    static const struct type plain = {"unsigned", WRAPPING};
    inner.variables[0] =
        (struct variable){given, "+", &plain, 0, WRITE, !is_redundant(scope), false};
    inner.variable_count = 1;
    inner.counter_count = 0;
    inner.is_in_routine = inner.names_gang = true;
    inner.takes_sizes = false;
    inner.jump = NULL;
    if (!is_redundant(scope)) {
        enum level least = scope->free_level == GANG ? WORKER : scope->free_level;
        inner.free_level = (enum level)((int)least + below(NO_LEVEL + 1 - (int)least));
    }
    write_routine(&inner, name, parameters);
    adopt_accesses(scope, &inner);
    const char *result = new_name("t");
    line("unsigned %s = %s(%s);", result, name, arguments);
    keep(scope, result);
}

static void write_statement(struct scope *scope)
{
    bool has_room = nest.statements_left-- > 0;
    int choice = below(scope->counter_count < 2 && chance(25) ? 34 : 100);
    if (choice < 34 && has_room && scope->counter_count < MOST_DEPTH)
        write_loop(scope, NULL, NULL);
    else if (choice >= 34 && choice < 42 && has_room)
        write_branch(scope);
    else if (choice >= 42 && choice < 46 && has_room && scope->gang_dimensions < 2)
        write_call(scope);
    else if (choice >= 46 && choice < 51 && has_room && !is_redundant(scope) &&
             scope->array_count < MOST / 2)
        declare_array(scope);
    else if (choice >= 51 && choice < 56)
        write_atomic(scope, value(scope));
    else
        keep(scope, value(scope));
}

void write_body(struct scope *scope)
{
    int variables = scope->variable_count, arrays = scope->array_count;
    while (scope->variable_count < MOST / 2 && nest.statements_left > 0 && chance(35))
        declare_variable(scope);
    if (is_redundant(scope) || (!scope->counter_count && nest.statements_left > 0))
        write_loop(scope, NULL, NULL);
    for (int count = 1 + below(3); count > 0; count--)
        write_statement(scope);

    /* What dies here is stored in what does not. */
    struct scope outer = *scope;
    outer.variable_count = variables;
    outer.array_count = arrays;
    for (int i = variables; i < scope->variable_count; i++)
        keep(&outer, loaded(scope->variables[i].type, place_of(scope, &scope->variables[i])));
    for (int i = arrays; i < scope->array_count; i++)
        keep(&outer, loaded(scope->arrays[i].type, element(scope, &scope->arrays[i])));
}
