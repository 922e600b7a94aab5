/* Ordinary C and C++ that GCC 12 refuses in device code, or compiles into a crash. */
#include "compiler/analysis/schedule.h"
#include "compiler/lower/embedded.h"
#include "compiler/lower/standins.h"

#include <stdlib.h>

/* ---- for (auto &x : range) ---- */

/* The colon of a range-based `for`, or 0. */
static size_t range_colon(const struct source *source, size_t open)
{
    for (size_t at = open + 1; at < closing_bracket(source, open); at++) {
        if (token_in(source, at, "; ?"))
            return 0;
        if (token_is(source, at, ":"))
            return at;
        at = closing_bracket(source, at) ? closing_bracket(source, at) : at;
    }
    return 0;
}

static void lower_range_loop(struct program *program, const struct directive *directive)
{
    const struct source *source = program->source;
    size_t loop = directive->statement.first, close = closing_bracket(source, loop + 1);
    size_t colon = is_loop(directive) && program->is_cxx ? range_colon(source, loop + 1) : 0;
    if (!colon || !token_is(source, loop, "for"))
        return;
    const char *range = edited_text(&program->edits, (struct span){colon + 1, close});
    const char *index = format("rootball_index%zu_", loop);
    replace_span(&program->edits, (struct span){loop + 1, close + 1},
                 format("(long %s = 0; %s < ::rootball_cxx::distance(%s); %s++) "
                        "{ %s = ::rootball_cxx::element_at(%s, %s);",
                        index, index, range, index,
                        span_text(source, (struct span){loop + 2, colon}), range, index));
    insert_after(&program->edits, directive->statement.end - 1, "}");
}

/* ---- for (..; it != end; ++it) ---- */

static size_t find_outside_brackets(const struct source *source, size_t at, size_t end,
                                    const char *words)
{
    while (at < end && !token_in(source, at, words))
        at = (closing_bracket(source, at) ? closing_bracket(source, at) : at) + 1;
    return at;
}

static void order_condition(struct program *program, size_t open)
{
    const struct source *source = program->source;
    size_t close = closing_bracket(source, open);
    size_t test = find_outside_brackets(source, open + 1, close, ";") + 1;
    size_t step = find_outside_brackets(source, test, close, ";") + 1;
    size_t change = find_outside_brackets(source, step, close, "++ --");
    if (close != step + 2 || change == close || !token_is(source, test + 1, "!=") ||
        !token_is(source, test, token_text(source, change == step ? step + 1 : step)))
        return;
    replace_span(&program->edits, (struct span){test + 1, test + 2},
                 token_is(source, change, "++") ? "<" : ">");
}

/* In a template, only the spelling tells an iterator from an unsigned index. */
static bool is_iterator(struct program *program, size_t open, size_t test, size_t step)
{
    const struct source *source = program->source;
    const struct span header = {open, closing_bracket(source, open)};
    const struct variable *index = variable_named(program, header, (struct span){test, test + 1});
    if (!index || !is_declared_in(program, index, header))
        return false;
    if (index->type.form != FORM_UNKNOWN)
        return index->type.form == FORM_RECORD;
    for (size_t at = open; at < test; at++)
        if (token_in(source, at, "begin cbegin rbegin crbegin iterator const_iterator"))
            return true;
    return token_is(source, test + 1, "!=") &&
           find_outside_brackets(source, step, header.end, "++") < header.end;
}

/* GCC gives all the lanes of a gang one copy of an iterator that the header declares. So the loop
 * counts, under the same name. Returns what then begins its body, with two braces open; or NULL. */
static const char *count_iterations(struct program *program, size_t open)
{
    const struct source *source = program->source;
    size_t close = closing_bracket(source, open);
    size_t test = find_outside_brackets(source, open + 1, close, ";") + 1;
    size_t step = find_outside_brackets(source, test, close, ";") + 1;
    size_t value = find_outside_brackets(source, open + 1, test, "=") + 1;
    if (step > close || value >= test || !token_in(source, test + 1, "!= < <= > >=") ||
        !is_iterator(program, open, test, step))
        return NULL;
    const char *name = token_text(source, test), *count = format("rootball_index%zu_", open);
    const struct span start = {open + 1, test - 1};
    const char *declaration = edited_text(&program->edits, start);
    const char *first = edited_text(&program->edits, (struct span){value, start.end});
    insert_after(&program->edits, test + 1, "(long)((");
    insert_before(&program->edits, step - 1, format(") - (%s))", first));
    replace_span(&program->edits, start, format("long %s = 0", name));
    return format("{ const long %s = %s; { %s; %s += %s;\n", count, name, declaration, name, count);
}

static long loops_of(const struct source *source, const struct directive *directive)
{
    const struct clause *tile = find_clause(directive, CLAUSE_TILE),
                        *collapse = find_clause(directive, CLAUSE_COLLAPSE);
    if (tile)
        return (long)tile->values.count;
    return collapse && collapse->values.count
               ? strtol(span_text(source, collapse->values.items[0]), NULL, 0)
               : 1;
}

void lower_loop_header(struct program *program, const struct directive *directive)
{
    const struct source *source = program->source;
    size_t loop = directive->statement.first;
    long depth = is_loop(directive) ? loops_of(source, directive) : 0;
    struct text opening = {0}, closing = {0};
    size_t body = 0;
    for (; depth > 0 && token_is(source, loop, "for") && closing_bracket(source, loop + 1);
         depth--) {
        order_condition(program, loop + 1);
        const char *declarations = program->is_cxx ? count_iterations(program, loop + 1) : NULL;
        if (declarations) {
            text_add(&opening, "%s", declarations);
            text_add(&closing, "} }");
        }
        body = closing_bracket(source, loop + 1) + 1;
        loop = body + token_is(source, body, "{");
    }
    if (opening.length) {
        insert_after(&program->edits, body - 1, opening.data);
        insert_after(&program->edits, statement_end(source, body) - 1, closing.data);
    }
    lower_range_loop(program, directive);
}

/* ---- Failures ---- */

/* The GPU's C library has neither glibc's assert nor exceptions, so there they end the kernel. */
static void trap_on_gpu(struct program *program, struct span code)
{
    const struct source *source = program->source;
    for (size_t at = code.first; at < code.end; at++) {
        if (!token_is(source, at + 1, "(") || token(source, at)->kind != TOKEN_WORD)
            continue;
        const char *name = token_text(source, at);
        size_t first = at - 2 * token_is(source, at - 1, "::");
        bool is_assert = equal(name, "__assert_fail");
        bool is_throw = starts_with(name, "__throw_") && !token_is(source, first - 1, "void");
        if (!(is_assert || is_throw) || !is_first_time(program, format("trap %zu", at)))
            continue;
        if (is_assert) {
            replace_span(&program->edits, (struct span){at, at + 1}, "rootball_assert_fail_");
            if (is_first_time(program, "assert"))
                text_add(&program->late_prelude, "%s", assert_on_gpu);
        } else {
            insert_before(&program->edits, first,
                          "(__builtin_acc_on_device(5) ? __builtin_trap() : ");
            insert_after(&program->edits, closing_bracket(source, at + 1), ")");
        }
    }
}

/* GCC takes these for variables, and copies them back into read-only memory. */
static void spell_function_name(struct program *program, const struct directive *construct)
{
    for (size_t at = construct->statement.first; at < construct->statement.end; at++)
        if (token_in(program->source, at, "__func__ __FUNCTION__ __PRETTY_FUNCTION__"))
            replace_span(&program->edits, (struct span){at, at + 1},
                         quoted(construct->function->name));
}

void lower_failures(struct program *program)
{
    bool is_for_gpu = offloads(&program->options);
    EACH (each, program->directives) {
        if (is_compute(*each))
            spell_function_name(program, *each);
        if (is_compute(*each) && is_for_gpu)
            trap_on_gpu(program, (*each)->statement);
    }
    EACH (each, program->functions)
        if ((*each)->on_device && (*each)->is_defined && is_for_gpu)
            trap_on_gpu(program, (*each)->extent);
}
