/* The directive parser. Directives and clauses come from tables; expressions stay spans of tokens,
 * split only at the commas and colons that are outside all brackets. */
#include "compiler/syntax/directive.h"
#include "compiler/syntax/rules.h"

#include <string.h>

enum argument {
    TAKES_NOTHING,
    TAKES_VALUE,
    TAKES_OPTIONAL_VALUE,
    TAKES_LIST,
    TAKES_OPTIONAL_LIST,
    TAKES_VARIABLES
};

#define ON(kind) (1U << DIRECTIVE_##kind)
#define ON_COMPUTE (ON(PARALLEL) | ON(KERNELS) | ON(SERIAL))
#define ON_TRANSFER (ON(ENTER_DATA) | ON(EXIT_DATA) | ON(UPDATE))
#define ON_DEVICE_CHOICE (ON(INIT) | ON(SHUTDOWN) | ON(SET))

static const struct {
    const char *spellings;
    enum argument argument;
    unsigned directives;
} clause_rules[] = {
#define CLAUSE(kind, spellings, argument, directives) {spellings, TAKES_##argument, directives},
#include "compiler/syntax/clauses.def"
#undef CLAUSE
};

/* In the order of enum directive_kind. */
static const char *const directive_names[] = {
    "parallel", "kernels",    "serial",    "data",    "host_data", "loop",
    "atomic",   "enter data", "exit data", "update",  "wait",      "init",
    "shutdown", "set",        "cache",     "declare", "routine",   "shape"};

/* The first `separator` of a span that is outside brackets and ?: pairs, or the span's end. */
static size_t find_separator(const struct source *source, struct span span, const char *separator)
{
    size_t questions = 0;
    for (size_t at = span.first; at < span.end; at++) {
        size_t close = closing_bracket(source, at);
        if (close)
            at = close;
        else if (token_is(source, at, "?"))
            questions++;
        else if (questions && token_is(source, at, ":"))
            questions--;
        else if (!questions && token_is(source, at, separator))
            return at;
    }
    return span.end;
}

static bool check_brackets(struct source *source, struct span line)
{
    LIST(size_t) open = {0};
    for (size_t at = line.first; at < line.end; at++) {
        if (token_in(source, at, "( [ {"))
            APPEND(open, at);
        if (!token_in(source, at, ") ] }"))
            continue;
        if (!open.count)
            return error_at(source, at, format("stray '%s'", token_text(source, at)));
        if (closing_bracket(source, open.items[open.count - 1]) != at)
            break;
        open.count--;
    }
    size_t last = open.count ? open.items[open.count - 1] : 0;
    return !last ||
           error_at(source, last, format("this '%s' is not closed", token_text(source, last)));
}

static bool parse_range(struct source *source, size_t open, struct range *range)
{
    size_t close = closing_bracket(source, open);
    size_t colon = find_separator(source, (struct span){open + 1, close}, ":");
    *range = (struct range){{open + 1, colon}, {colon + 1, close}, colon != close, open};
    if (!range->is_section && span_is_empty(range->first))
        return error_at(source, close, "expected a subscript or a section, such as [0:n]");
    size_t stride = find_separator(source, range->count, ":");
    if (stride != close)
        return error_at(source, stride, "a section is [first:count], and has no stride");
    struct span inside = {open + 1, close};
    size_t comma = find_separator(source, inside, ",");
    if (comma < find_separator(source, inside, "<"))
        return error_at(source, comma, "a section is [first:count], with a colon and no comma");
    if (is_negative(source, range->count))
        return error_at(source, range->count.first, "a section's length cannot be negative");
    return true;
}

static bool parse_operand(struct source *source, struct span span, struct operand *operand)
{
    *operand = (struct operand){.whole = span, .base = span};
    for (size_t at = span.first; at < span.end; at++) {
        struct range range = {0};
        bool is_subscript = token_is(source, at, "[");
        if (is_subscript && !parse_range(source, at, &range))
            return false;
        if (operand->ranges.count && !is_subscript)
            return error_at(source, at,
                            "only subscripts may follow a section\n  fix: name the section alone; "
                            "the members that kernels use come along");
        if (range.is_section && !operand->ranges.count)
            operand->base.end = at;
        if (range.is_section || operand->ranges.count)
            APPEND(operand->ranges, range);
        size_t close = closing_bracket(source, at);
        at = close ? close : at;
    }
    return check_base(source, operand);
}

static bool split_values(struct source *source, struct span list, span_list *values)
{
    for (size_t first = list.first; first <= list.end;) {
        size_t comma = find_separator(source, (struct span){first, list.end}, ",");
        if (comma == first)
            return error_at(
                source, comma,
                format("expected an expression before '%s'", token_text(source, comma)));
        APPEND(*values, (struct span){first, comma});
        first = comma + 1;
    }
    return true;
}

static bool check_modifier(struct source *source, const struct clause *clause, size_t open)
{
    size_t first = clause->modifier.first;
    bool is_word = clause->modifier.end == first + 1;
    if (clause->kind == CLAUSE_REDUCTION)
        return (is_word && token_in(source, first, "+ - * & | ^ && || max min")) ||
               error_at(source, open + 1, "expected an operator and a colon, as in (+:sum)");
    if (span_is_empty(clause->modifier) || clause->kind == CLAUSE_SHAPE)
        return true;
    if (is_word && token_is(source, first, "readonly") && clause->kind == CLAUSE_COPYIN)
        return true;
    if (is_word && token_is(source, first, "zero") &&
        (clause->kind == CLAUSE_CREATE || clause->kind == CLAUSE_COPYOUT))
        return true;
    return error_at(
        source, first,
        format("the modifier '%s' is not supported here", span_text(source, clause->modifier)));
}

static bool parse_variables(struct source *source, struct span list, struct clause *clause)
{
    size_t open = list.first - 1, colon = find_separator(source, list, ":");
    if (colon != list.end && colon != list.first) {
        clause->modifier = (struct span){list.first, colon};
        list.first = colon + 1;
    }
    if (!check_modifier(source, clause, open))
        return false;
    clause->is_zeroed = clause->kind != CLAUSE_SHAPE && !span_is_empty(clause->modifier) &&
                        token_is(source, clause->modifier.first, "zero");
    if (clause->kind == CLAUSE_SHAPE && span_is_empty(list) && !span_is_empty(clause->modifier))
        return true;
    if (!split_values(source, list, &clause->values))
        return false;
    EACH (value, clause->values) {
        struct operand operand;
        if (!parse_operand(source, *value, &operand))
            return false;
        APPEND(clause->operands, operand);
    }
    return true;
}

/* Takes `word:` off the front of a span, if it is there. */
static bool take_label(const struct source *source, struct span *span, const char *word)
{
    bool is_there = token_is(source, span->first, word) && token_is(source, span->first + 1, ":");
    span->first += is_there ? 2 : 0;
    return is_there;
}

static bool check_value(struct source *source, struct span value)
{
    if (span_is_empty(value))
        return error_at(source, value.end, "expected an expression");
    size_t colon = find_separator(source, value, ":"), comma = find_separator(source, value, ",");
    if (colon != value.end)
        return error_at(source, value.first,
                        format("the modifier '%s' is not supported here",
                               span_text(source, (struct span){value.first, colon})));
    /* A comma may also stand between a template's arguments. */
    return comma == value.end || find_separator(source, value, "<") < comma ||
           error_at(source, comma, "expected one expression, and not a list");
}

/* wait([devnum: d :] [queues:] q, ...) */
static bool parse_queues(struct source *source, struct span list, struct clause *clause)
{
    if (take_label(source, &list, "devnum")) {
        clause->device = (struct span){list.first, find_separator(source, list, ":")};
        if (!check_value(source, clause->device))
            return false;
        if (clause->device.end == list.end)
            return true;
        list.first = clause->device.end + 1;
    }
    take_label(source, &list, "queues");
    return split_values(source, list, &clause->values);
}

/* gang([num:] n, dim: d, static: s), worker([num:] n) and vector([length:] n). The scheduler deals
 * out the iterations of all loops alike, which is all that `static:` promises. */
static bool parse_level(struct source *source, struct span list, struct clause *clause)
{
    span_list arguments = {0};
    if (!split_values(source, list, &arguments))
        return false;
    bool is_gang = clause->kind == CLAUSE_GANG;
    EACH (argument, arguments) {
        if (is_gang && take_label(source, argument, "dim")) {
            clause->dimension = *argument;
        } else if (!is_gang || !take_label(source, argument, "static")) {
            take_label(source, argument, clause->kind == CLAUSE_VECTOR ? "length" : "num");
            APPEND(clause->values, *argument);
        }
        if (!check_value(source, *argument))
            return false;
    }
    return true;
}

static bool parse_values(struct source *source, struct span list, struct clause *clause)
{
    if (clause->kind == CLAUSE_WAIT)
        return parse_queues(source, list, clause);
    if (clause->kind >= CLAUSE_GANG && clause->kind <= CLAUSE_VECTOR)
        return parse_level(source, list, clause);
    return split_values(source, list, &clause->values);
}

/* Parses what follows the clause's name, and sets the clause's end. */
static bool parse_argument(struct source *source, enum argument argument, struct clause *clause)
{
    size_t name = clause->whole.first, open = name + 1;
    clause->whole.end = open;
    if (!token_is(source, open, "("))
        return argument == TAKES_NOTHING || argument == TAKES_OPTIONAL_VALUE ||
               argument == TAKES_OPTIONAL_LIST ||
               error_at(source, name, format("expected '(' after '%s'", token_text(source, name)));
    if (argument == TAKES_NOTHING)
        return error_at(source, open, format("'%s' takes no argument", token_text(source, name)));
    struct span list = {open + 1, closing_bracket(source, open)};
    clause->whole.end = list.end + 1;
    if (argument == TAKES_VARIABLES)
        return parse_variables(source, list, clause);
    if (argument == TAKES_LIST || argument == TAKES_OPTIONAL_LIST) {
        if (!parse_values(source, list, clause))
            return false;
    } else {
        clause->is_forced = clause->kind == CLAUSE_COLLAPSE && take_label(source, &list, "force");
        APPEND(clause->values, list);
    }
    EACH (value, clause->values)
        if (!check_value(source, *value))
            return false;
    return true;
}

static bool unknown_clause(struct source *source, size_t name, const struct directive *directive,
                           unsigned allowed)
{
    struct text valid = {0};
    for (size_t kind = 0; kind < COUNT_OF(clause_rules); kind++) {
        const char *spellings = clause_rules[kind].spellings;
        size_t shown = kind == CLAUSE_ATOMIC_FORM ? strlen(spellings) : strcspn(spellings, " ");
        if (clause_rules[kind].directives & allowed)
            text_add(&valid, " %.*s", (int)shown, spellings);
    }
    return error_at(source, name,
                    format("'%s' is not a clause of '%s'\n  it takes:%s", token_text(source, name),
                           directive->name, valid.length ? valid.data : " none"));
}

static bool parse_clause(struct source *source, size_t name, const struct directive *directive,
                         struct clause *clause)
{
    unsigned allowed = 1U << directive->kind | (directive->with_loop ? ON(LOOP) : 0);
    for (size_t kind = 0; kind < COUNT_OF(clause_rules); kind++) {
        if (!(clause_rules[kind].directives & allowed) ||
            !token_in(source, name, clause_rules[kind].spellings))
            continue;
        *clause = (struct clause){.kind = (enum clause_kind)kind, .whole = {name, name}};
        return parse_argument(source, clause_rules[kind].argument, clause);
    }
    return unknown_clause(source, name, directive, allowed);
}

static bool names_device(const struct source *source, const struct clause *clause,
                         const char *names)
{
    EACH (value, clause->values)
        if (clause->kind == CLAUSE_DEVICE_TYPE && token_in(source, value->first, names))
            return true;
    return false;
}

static bool is_device_specific(const struct clause *clause)
{
    return clause->kind == CLAUSE_ASYNC || clause->kind == CLAUSE_WAIT ||
           (clause->kind >= CLAUSE_NUM_GANGS && clause->kind <= CLAUSE_BIND);
}

/* Every target runs a GPU's code, so the clauses for NVIDIA take the place of the general ones. */
static void choose_device_clauses(const struct source *source, struct directive *directive)
{
    const char *ours = "*";
    EACH (clause, directive->clauses)
        if (names_device(source, clause, "nvidia acc_device_nvidia"))
            ours = "nvidia acc_device_nvidia";
    struct directive general = {0}, specific = {0};
    bool applies = true;
    EACH (clause, directive->clauses) {
        if (clause->kind == CLAUSE_DEVICE_TYPE) {
            directive->for_devices = true;
            applies = names_device(source, clause, ours);
        } else if (!directive->for_devices || !is_device_specific(clause)) {
            APPEND(general.clauses, *clause);
        } else if (applies) {
            APPEND(specific.clauses, *clause);
        }
    }
    directive->clauses.count = 0;
    EACH (clause, general.clauses)
        if (!find_clause(&specific, clause->kind))
            APPEND(directive->clauses, *clause);
    EACH (clause, specific.clauses)
        APPEND(directive->clauses, *clause);
}

static bool unknown_directive(struct source *source, size_t name)
{
    struct text valid = {0};
    for (size_t kind = 0; kind < COUNT_OF(directive_names); kind++)
        text_add(&valid, "%s %s", kind ? "," : "", directive_names[kind]);
    return error_at(source, name,
                    format("expected an OpenACC directive\n  there are:%s", text_string(&valid)));
}

/* Sets the directive's kind, and moves `at` to its first clause. */
static bool parse_name(struct source *source, struct directive *directive, size_t *at)
{
    size_t kind = 0, words = token_in(source, *at, "enter exit") ? 2 : 1;
    const char *name = span_text(source, (struct span){*at, *at + words});
    if (token_is(source, *at - 1, "rootball"))
        name = "shape";
    while (kind < COUNT_OF(directive_names) && !equal(name, directive_names[kind]))
        kind++;
    if (kind == COUNT_OF(directive_names))
        return unknown_directive(source, *at);
    directive->kind = (enum directive_kind)kind;
    directive->name = directive_names[kind];
    directive->head.whole.first = *at;
    switch (directive->kind) {
    case DIRECTIVE_SHAPE:
        *at += token_is(source, *at, "shape") && !token_in(source, *at + 1, "( <");
        return !token_is(source, *at + 1, "<") ||
               error_at(source, *at + 1, "named shapes are not supported: a type has one shape");
    case DIRECTIVE_WAIT:
    case DIRECTIVE_ROUTINE:
    case DIRECTIVE_CACHE:
        /* The head reads as the clause that is most like it. */
        directive->head.kind = kind == DIRECTIVE_WAIT    ? CLAUSE_WAIT
                               : kind == DIRECTIVE_CACHE ? CLAUSE_COPYIN
                                                         : CLAUSE_BIND;
        if (!parse_argument(source, kind == DIRECTIVE_CACHE ? TAKES_VARIABLES : TAKES_OPTIONAL_LIST,
                            &directive->head))
            return false;
        *at = directive->head.whole.end;
        return true;
    default:
        directive->with_loop = is_compute(directive) && token_is(source, *at + 1, "loop");
        *at += words + directive->with_loop;
        return true;
    }
}

static bool parse_directive(struct source *source, struct directive *directive)
{
    size_t at = directive->line.first + 2;
    if (!check_brackets(source, directive->line) || !parse_name(source, directive, &at))
        return false;
    while (token(source, at)->kind != TOKEN_PRAGMA_END) {
        struct clause clause;
        at += token_is(source, at, ",");
        if (token(source, at)->kind != TOKEN_WORD)
            return error_at(source, at, "expected a clause");
        if (!parse_clause(source, at, directive, &clause))
            return false;
        APPEND(directive->clauses, clause);
        at = clause.whole.end;
    }
    if (!(1U << directive->kind & ON_DEVICE_CHOICE))
        choose_device_clauses(source, directive);
    return check_clauses(source, directive);
}

/* Whether the pragma that starts at this token is OpenACC's or Rootball's. */
static bool is_directive(const struct source *source, size_t pragma)
{
    return token(source, pragma)->kind == TOKEN_PRAGMA &&
           token_in(source, pragma + 1, "acc rootball");
}

directive_list parse_directives(struct source *source)
{
    directive_list directives = {0};
    for (size_t at = 1; at < source->tokens.count; at++) {
        if (!is_directive(source, at))
            continue;
        struct directive *directive = allocate(sizeof *directive);
        directive->line.first = at;
        while (token(source, at)->kind != TOKEN_PRAGMA_END)
            at++;
        directive->line.end = at + 1;
        if (parse_directive(source, directive))
            APPEND(directives, directive);
    }
    place_directives(source, &directives);
    return directives;
}

const char *default_of(const struct source *source, const struct directive *directive)
{
    for (; directive; directive = directive->parent) {
        const struct clause *clause = find_clause(directive, CLAUSE_DEFAULT);
        if (clause)
            return span_text(source, clause->values.items[0]);
    }
    return "";
}

const struct directive *construct_of(const struct directive *directive)
{
    while (directive && !is_compute(directive))
        directive = directive->parent;
    return directive;
}

const struct clause *find_clause(const struct directive *directive, enum clause_kind kind)
{
    EACH (clause, directive->clauses)
        if (clause->kind == kind)
            return clause;
    return NULL;
}
