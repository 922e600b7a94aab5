/* What becomes of clauses under --acc=multicore, but for those that share or copy variables. */
#include "compiler/lower/multicore/rewriting.h"

void add_clause(struct rewriting *out, const char *opening, const char *name, const char *operand)
{
    if (!contains(&out->named, name))
        text_add(&out->clauses, " %s%s)", opening, operand);
    add_once(&out->named, name);
}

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
const char *leftovers(const struct source *source, const struct directive *directive)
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

const char *clause_value(const struct rewriting *out, enum clause_kind kind, const char *if_absent)
{
    const struct clause *clause = find_clause(out->directive, kind);
    struct text product = {0};
    for (size_t at = 0; clause && at < clause->values.count; at++)
        text_add(&product, "%s(%s)", at ? " * " : "",
                 span_text(out->source, clause->values.items[at]));
    return clause ? product.data : if_absent;
}

const char *collapse_clause(const struct rewriting *out)
{
    const struct clause *collapse = find_clause(out->directive, CLAUSE_COLLAPSE);
    const struct clause *tile = find_clause(out->directive, CLAUSE_TILE);
    if (tile)
        return format(" collapse(%zu)", tile->values.count);
    /* With force:, code may stand between the loops, and dividing the outer one is as good. */
    if (!collapse || token_is(out->source, collapse->values.items[0].first + 1, ":"))
        return "";
    return format(" collapse%s", clause_value(out, CLAUSE_COLLAPSE, NULL));
}
