/* Expressions: what a scope may read, and the updates whose order does not matter. */
#include "nests.h"

#include <string.h>

static const struct type types[] = {{"unsigned", WRAPPING},
                                    {"unsigned long", WRAPPING},
                                    {"unsigned char", WRAPPING},
                                    {"int", SMALL},
                                    {"long", SMALL},
                                    {"double", FLOATING},
                                    {"double", FLOATING},
                                    {"float", FLOATING},
                                    {"_Bool", TRUTH},
                                    {"short", TRUTH}};
enum { NUMBER_TYPES = 8 };

const struct type *any_type(void)
{
    return &types[below(COUNT_OF(types))];
}

const struct type *any_number_type(void)
{
    return &types[below(NUMBER_TYPES)];
}

const char *any_reduction(const struct type *type)
{
    if (type->kind == TRUTH)
        return PICK("&&", "||");
    if (type->kind == FLOATING)
        return PICK("+", "+", "+", "*", "max", "min");
    return PICK("+", "+", "+", "*", "max", "min", "&", "|", "^");
}

const char *converted(const struct type *type, const char *value)
{
    if (type->kind == WRAPPING)
        return text("(%s)(%s)", type->name, value);
    if (type->kind == TRUTH)
        return text("((%s) %% 3 != 0)", value);
    return text("((%s)((%s) %% 7) - 2)", type->name, value);
}

const char *loaded(const struct type *type, const char *place)
{
    return text("(unsigned)%s%s", type->kind == FLOATING ? "(long)" : "", place);
}

static const struct counter *any_counter(const struct scope *scope)
{
    int count = scope->counter_count;
    return count ? &scope->counters[chance(60) ? count - 1 : below(count)] : NULL;
}

static const char *steady_term(const struct scope *scope)
{
    const struct counter *counter = any_counter(scope);
    if (counter && chance(85))
        return text(chance(50) ? "(unsigned)%s" : "in[%s %% INPUTS]", counter->value);
    return text(chance(50) ? "in[%d]" : "%du", below(INPUTS));
}

const char *steady_value(const struct scope *scope)
{
    return chance(50) ? steady_term(scope)
                      : text("(%s * 5 + %s)", steady_term(scope), steady_term(scope));
}

/* A number below `span`: mostly an iteration's own, or its neighbour's or its mirror image's. */
static const char *position(const struct scope *scope, int span)
{
    const struct counter *counter = any_counter(scope);
    if (counter && 2 * counter->limit <= span && chance(12))
        return text("(2 * %s + %d)", counter->value, below(2));
    if (counter && counter->limit <= 2 * span && chance(6))
        return text("(%s / 2)", counter->value);
    if (scope->variable_count && chance(8)) {
        const struct variable *index = &scope->variables[below(scope->variable_count)];
        if (!index->length && (index->access == READ || index->access == WRITE))
            return text("(int)(%s %% %d)", loaded(index->type, index->name), span);
    }
    if (counter && counter->limit <= span && chance(75)) {
        if (counter->limit < span && chance(35))
            return text("(%s + %d)", counter->value,
                        1 + (chance(70) ? 0 : below(span - counter->limit)));
        return chance(80) ? counter->value : text("(%d - %s)", counter->limit - 1, counter->value);
    }
    return chance(50) ? text("%d", below(span))
                      : text("(int)(%s %% %d)", steady_value(scope), span);
}

const char *element(const struct scope *scope, const struct array *array)
{
    const char *index = array->offset;
    if (array->span > 1 && (!scope->counter_count || array->access == READ || chance(70))) {
        const char *step = position(scope, array->span);
        step = array->stride == 1 ? step : text("%s * %d", step, array->stride);
        index = strcmp(index, "0") ? text("%s + %s", index, step) : step;
    }
    if (array->alias && chance(40))
        return text("%s[(long)(%s) - 1]", array->alias, index);
    return text("%s[%s]", array->name, index);
}

const char *place_of(const struct scope *scope, const struct variable *variable)
{
    if (!variable->length)
        return variable->name;
    return text("%s[%s]", variable->name, position(scope, variable->length));
}

const char *clause_operand(const struct variable *variable)
{
    return variable->length && chance(50) ? text("%s[0:%d]", variable->name, variable->length)
                                          : variable->name;
}

static const char *term(const struct scope *scope)
{
    if (scope->variable_count && chance(45)) {
        const struct variable *variable = &scope->variables[below(scope->variable_count)];
        if (variable->access == READ || variable->access == WRITE)
            return loaded(variable->type, place_of(scope, variable));
    }
    if (scope->array_count && chance(65)) {
        const struct array *array = &scope->arrays[below(scope->array_count)];
        if (array->access == READ || (array->access == WRITE && !scope->gang_dimensions))
            return loaded(array->type, element(scope, array));
    }
    return steady_term(scope);
}

const char *value(const struct scope *scope)
{
    return chance(35) ? term(scope)
                      : text("(%s %s %s)", term(scope), PICK("+", "* 3 +", "^", "-"), term(scope));
}

static const char *extreme(const struct type *type, bool is_max, const char *place,
                           const char *value)
{
    const char *beats = is_max ? ">" : "<";
    const char *other = type->kind == WRAPPING
                            ? converted(type, value)
                            : text("((%s)(%s %% 9973) - 5000)", type->name, value);
    if (type->kind == FLOATING && chance(50))
        return text("%s = %s%s(%s, %s);", place, is_max ? "fmax" : "fmin",
                    strcmp(type->name, "float") ? "" : "f", place, other);
    if (chance(50))
        return text("if (%s %s %s) %s = %s;", other, beats, place, place, other);
    return text("%s = %s %s %s ? %s : %s;", place, place, beats, other, place, other);
}

/* The operands are such that a result seldom settles early, and so a lost update shows. */
const char *update(const struct type *type, const char *reduction, const char *place,
                   const char *value)
{
    const char *operand = converted(type, value);
    if (*reduction == 'm')
        return extreme(type, !strcmp(reduction, "max"), place, value);
    if (type->kind == TRUTH)
        return text("%s = %s %s %s %% 211 %s 7;", place, place, reduction, value,
                    *reduction == '&' ? "!=" : "==");
    if (*reduction == '*')
        operand =
            type->kind == WRAPPING ? text("(%s | 1)", operand) : text("(%s %% 3 ? 1 : -1)", value);
    if (*reduction == '&' || *reduction == '|')
        operand =
            text("%s(%s %% 61 ? 0 : 1 << %s %% 31)", *reduction == '&' ? "~" : "", value, value);
    if (chance(70))
        return text("%s %s= %s;", place, reduction, operand);
    return text("%s = %s %s %s;", place, operand, reduction, place);
}
