/* The lexer, the directive parser and the edit list, without GCC or libclang. */
#include "compiler/syntax/directive.h"
#include "compiler/syntax/edits.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { FUZZ_ROUNDS = 20000, DIRECTIVE_LINE = 2 };

static struct source *source_of(const char *text)
{
    return read_source(copy_text(text, strlen(text)), strlen(text), "no such file.c");
}

static const char *in_function(const char *directive)
{
    return format("void f(void) {\n#pragma acc %s\nfor (;;) if (a) b; else { c; }\nlast; }\n",
                  directive);
}

static int clean_up(void **state)
{
    (void)state;
    release_memory();
    return 0;
}

static void splits_operands_into_base_and_ranges(void **state)
{
    (void)state;
    struct source *source =
        source_of(in_function("data pcopy(z[i].rows[a ? 1 : 2:f(x, y)][3][:m], ::g)"));
    directive_list directives = parse_directives(source);
    assert_int_equal(directives.count, 1);
    const struct clause *copy = find_clause(directives.items[0], CLAUSE_COPY);
    assert_int_equal(copy->operands.count, 2);
    const struct operand *rows = &copy->operands.items[0];
    assert_string_equal(span_text(source, rows->base), "z[i].rows");
    assert_int_equal(rows->ranges.count, 3);
    assert_string_equal(span_text(source, rows->ranges.items[0].first), "a ? 1 : 2");
    assert_string_equal(span_text(source, rows->ranges.items[0].count), "f(x, y)");
    assert_false(rows->ranges.items[1].is_section);
    assert_true(span_is_empty(rows->ranges.items[2].first));
    assert_string_equal(span_text(source, copy->operands.items[1].base), "::g");
}

static void finds_where_statements_end(void **state)
{
    (void)state;
    static const char *const statements[] = {"x = (struct s){1, ({ 2; })};",
                                             "if (a) if (b) c; else d; else if (e) f; else { g; }",
                                             "do x++; while (x < 3);",
                                             "again: for (;;) switch (k) case a ? 1 : 2: y;",
                                             "try { a; } catch (int) { b; } catch (...) {}",
                                             "if constexpr (a) puts(\"};\"); else c = '}';",
                                             "s = R\"x(\"; } )\")x\";",
                                             "n = 1'000;"};
    for (size_t at = 0; at < COUNT_OF(statements); at++) {
        struct source *source = source_of(format("%s next;", statements[at]));
        assert_string_equal(span_text(source, (struct span){1, statement_end(source, 1)}),
                            statements[at]);
    }
}

static void keeps_the_clauses_for_nvidia(void **state)
{
    (void)state;
    struct source *source =
        source_of(in_function("parallel num_gangs(1) async device_type(*) num_gangs(2) "
                              "dtype(radeon, nvidia) num_gangs(3)"));
    const struct directive *directive = parse_directives(source).items[0];
    assert_int_equal(directive->clauses.count, 2);
    assert_string_equal(span_text(source, find_clause(directive, CLAUSE_NUM_GANGS)->whole),
                        "num_gangs(3)");
}

static void names_the_cause_of_an_error(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"paralel", "2:13: error: expected an OpenACC directive"},
        {"data copi(a)", "2:18: error: 'copi' is not a clause of 'data'"},
        {"enter data copyout(a)", "it takes: copyin create attach if async wait"},
        {"data copy(a[0:n)", "2:24: error: this '[' is not closed"},
        {"data copy(a))", "stray ')'"},
        {"data copy", "expected '(' after 'copy'"},
        {"data copy(a,)", "expected an expression before ')'"},
        {"data copy(a b)", "expected ',' between variables"},
        {"data copy(a[0:n:2])", "has no stride"},
        {"data copy(z[0:n].p)", "only subscripts may follow a section"},
        {"data copy(3)", "expected a variable"},
        {"data create(bogus: a)", "bogus"},
        {"update async", "'update' needs a clause that names data"},
        {"parallel if(a) if(b)", "a second 'if' clause"},
        {"parallel default(shared)", "expected default(none) or default(present)"},
        {"loop reduction(sum)", "expected an operator and a colon"},
        {"loop seq(1)", "'seq' takes no argument"}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        struct source *source = source_of(in_function(cases[at][0]));
        assert_int_equal(parse_directives(source).count, 0);
        if (!strstr(text_string(&source->messages), cases[at][1]))
            fail_msg("%s gave: %s", cases[at][0], text_string(&source->messages));
    }
}

static void edits_keep_lines_and_columns(void **state)
{
    (void)state;
    struct source *source = source_of("# 7 \"a \\\"b\\\".c\"\nfirst; second;\nthird;\n");
    struct edits edits = {.source = source};
    insert_after(&edits, 2, "one;\ntwo;\n");
    struct source *edited = source_of(apply_edits(&edits).data);
    size_t second = token(edited, 7)->start;
    assert_true(token_is(edited, 7, "second"));
    assert_string_equal(line_at(edited, second)->file->name, "a \"b\".c");
    assert_int_equal(line_at(edited, second)->number, 7);
    assert_int_equal(second - line_at(edited, second)->start, strlen("first; "));
    assert_int_equal(line_at(edited, token(edited, 9)->start)->number, 8);
}

/* ---- Fuzzing ---- */

static size_t pick(uint64_t *state, size_t choices)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % choices;
}

static const char *mutated_directive(uint64_t *state)
{
    static const char *const valid[] = {
        "parallel loop gang(static:*) copy(a[0:n][:m], s.p[i:1]) reduction(+:x, y) if(n > 0) async",
        ("enter data copyin(readonly: this[0:1], z[i]->p[lo:hi - lo]) wait(queues: 1, 2) "
         "attach(s.p)"),
        "update self(a[k ? 0 : 1:n]) device(b) if_present device_type(nvidia) async(1)",
        "shape(rows[0:nr][0:nc], v[1:n]) init_needed(n) exclude(log)",
        "kernels default(none) deviceptr(s.p) no_create(ns::g) num_gangs(f(1, 2))",
        "routine(f) vector bind(\"g\")",
        "wait(1) async(2) if(x)",
        "set device_type(host) device_num(0)"};
    static const char *const pieces[] = {
        "(", ")",  "[", "]",    "{",    "}",  ":",     "::",    ",",      "?", " ",  "\"",
        "'", "\\", "#", "R\"(", "\xE9", "\t", "copy(", "[0:n]", " loop ", ";", "1e+"};
    const char *text = valid[pick(state, COUNT_OF(valid))];
    for (size_t changes = pick(state, 4); changes > 0; changes--) {
        size_t at = pick(state, strlen(text) + 1), removed = pick(state, 3) * pick(state, 4);
        const char *piece = pick(state, 3) ? pieces[pick(state, COUNT_OF(pieces))] : "";
        text = format("%.*s%s%s", (int)at, text, piece, text + at + strnlen(text + at, removed));
    }
    return text;
}

/* No clause may be passed over in silence: each word outside brackets is part of something. */
static void assert_all_is_read(const struct source *source, const struct directive *directive)
{
    size_t at = directive->clauses.count ? directive->clauses.items[0].whole.first : 0;
    EACH (clause, directive->clauses) {
        assert_int_equal(clause->whole.first, at + token_is(source, at, ","));
        at = clause->whole.end;
        EACH (operand, clause->operands) {
            assert_false(span_is_empty(operand->base));
            assert_true(operand->whole.end < clause->whole.end);
        }
    }
    assert_true(!at || token(source, at)->kind == TOKEN_PRAGMA_END);
}

static void a_mutated_directive_is_read_or_refused_at_its_line(void **state)
{
    (void)state;
    const char *chosen = getenv("SEED");
    uint64_t random = chosen ? strtoull(chosen, NULL, 0) : 1;
    size_t accepted = 0;
    print_message("SEED=%llu\n", (unsigned long long)random);
    for (int round = 0; round < FUZZ_ROUNDS; round++) {
        const char *text = mutated_directive(&random);
        struct source *source = source_of(in_function(text));
        directive_list directives = parse_directives(source);
        if (!source->errors) {
            assert_int_equal(directives.count, 1);
            if (!directives.items[0]->for_devices)
                assert_all_is_read(source, directives.items[0]);
            accepted++;
        } else if (!starts_with(source->messages.data,
                                format("no such file.c:%d:", DIRECTIVE_LINE))) {
            fail_msg("%s gave: %s", text, source->messages.data);
        }
        release_memory();
    }
    assert_in_range(accepted, FUZZ_ROUNDS / 5, FUZZ_ROUNDS * 4 / 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(splits_operands_into_base_and_ranges),
        cmocka_unit_test(finds_where_statements_end),
        cmocka_unit_test(keeps_the_clauses_for_nvidia),
        cmocka_unit_test(names_the_cause_of_an_error),
        cmocka_unit_test(edits_keep_lines_and_columns),
        cmocka_unit_test(a_mutated_directive_is_read_or_refused_at_its_line)};
    return cmocka_run_group_tests(tests, NULL, clean_up);
}
