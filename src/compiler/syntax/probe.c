/* Writes probes. */
#include "compiler/syntax/probe.h"

#include <string.h>

bool is_probed(const struct directive *directive)
{
    return directive->kind <= DIRECTIVE_UPDATE ||
           (directive->kind == DIRECTIVE_DECLARE && !directive->is_global);
}

static bool has_device_values(const struct directive *directive, const struct clause *clause)
{
    return (clause->kind >= CLAUSE_GANG && clause->kind <= CLAUSE_VECTOR) ||
           directive->kind == DIRECTIVE_ATOMIC;
}

bool is_spelled_on_device(const struct directive *directive, size_t index)
{
    EACH (clause, directive->clauses)
        if (clause->whole.first <= index && index < clause->whole.end)
            return clause->kind == CLAUSE_PRIVATE || clause->kind == CLAUSE_REDUCTION ||
                   has_device_values(directive, clause);
    return false;
}

static void keep(const struct source *source, char *text, struct span span)
{
    if (span_is_empty(span) || token_is(source, span.end - 1, "*"))
        return;
    size_t start = token(source, span.first)->start;
    memcpy(text + start, source->text + start, token(source, span.end - 1)->end - start);
    text[start - 1] = ',';
}

static void keep_clause(const struct source *source, char *text, const struct directive *directive,
                        const struct clause *clause)
{
    EACH (operand, clause->operands) {
        keep(source, text, operand->base);
        EACH (range, operand->ranges) {
            keep(source, text, range->first);
            keep(source, text, range->count);
        }
    }
    keep(source, text, clause->dimension);
    if (has_device_values(directive, clause) || clause->kind == CLAUSE_COLLAPSE ||
        clause->kind == CLAUSE_TILE)
        EACH (value, clause->values)
            keep(source, text, *value);
}

void write_probe(const struct source *source, char *text, const struct directive *directive)
{
    char *at = text + token(source, directive->line.first)->start;
    for (char *each = at; each < text + token(source, directive->line.end - 1)->end; each++)
        *each = *each == '\n' ? '\n' : ' ';
    if (!is_probed(directive))
        return;
    EACH (clause, directive->clauses)
        keep_clause(source, text, directive, clause);
    for (const char *opening = has_statement(directive) ? "for(;;1/0" : "0"; *opening; opening++)
        *at++ = *opening;
    text[token(source, directive->line.end - 2)->end - 1] = has_statement(directive) ? ')' : ';';
}
