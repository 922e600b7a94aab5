/* generate_nests FIRST_SEED COUNT [ELEMENTS] writes a C program with one function for each seed.
 * The program prints a line of digests for each, or for the seeds that it is given. ELEMENTS is the
 * size of the arrays, and about the most iterations that a nest has. */
#include "nests.h"

#include <stdlib.h>
#include <string.h>

enum { ARRAYS = 3, RESULTS = 3 };
static int elements = 2048;

/* NEW and SHOW call one function for each type, so that a compiler's time goes to the nests. */
static void write_prologue(void)
{
    printf("#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>\n\n"
           "enum { N = %d, INPUTS = %d, TALLIES = %d };\n",
           elements, INPUTS, TALLIES);
    fputs("static unsigned inputs[INPUTS];\n"
          "static volatile int zero;\n\n"
          "#define TYPES(F) F(a, unsigned) F(b, unsigned long) F(c, unsigned char) F(d, int) \\\n"
          "    F(e, long) F(f, double) F(g, float) F(h, _Bool) F(i, short)\n"
          "#define HELPERS(tag, type) \\\n"
          "    __attribute__((noinline)) static type *new_##tag(int n) { \\\n"
          "        type *p = malloc(n * sizeof *p); \\\n"
          "        while (n--) p[n] = inputs[n % INPUTS] % 5; \\\n"
          "        return p; } \\\n"
          "    __attribute__((noinline)) static void show_##tag(char *name, type *p, int n) { \\\n"
          "        unsigned long digest = 0; \\\n"
          "        while (n--) digest = digest * 1000003 + (long)p[n]; \\\n"
          "        printf(\" %s=%lx\", name, digest); }\n"
          "TYPES(HELPERS)\n"
          "#define NEW_FOR(tag, type) , type: new_##tag\n"
          "#define SHOW_FOR(tag, type) , type: show_##tag\n"
          "#define NEW(type, name, n) type *name = _Generic(*name TYPES(NEW_FOR))(n)\n"
          "#define SHOW(name, first, n) _Generic(*first TYPES(SHOW_FOR))(#name, first, n)\n\n",
          stdout);
}

/* Sets how the gangs start, and returns the clauses that say so. */
static const char *choose_geometry(struct scope *scope)
{
    const char *clauses = "";
    if (scope->construct == SERIAL)
        return clauses;
    scope->gang_dimensions = scope->construct == PARALLEL;
    int choice = below(100);
    if (choice < 25) {
        clauses = text(" num_gangs(%s)", PICK("2", "3", "7", "two", "n0 + 1", "150"));
    } else if (choice < 35) {
        clauses = " num_gangs(1)";
        scope->gang_dimensions = 0;
    } else if (choice < 40 && scope->construct == PARALLEL) {
        clauses = " num_gangs(3, two)";
        scope->gang_dimensions = 2;
    }
    if (chance(15))
        clauses = text("%s num_workers(%s)", clauses, PICK("1", "2", "3", "8", "two"));
    if (chance(25))
        clauses = text("%s vector_length(%s)", clauses,
                       PICK("1", "8", "32", "64", "96", "128", "32 * two"));
    scope->takes_sizes = scope->construct == KERNELS && !*clauses;
    return clauses;
}

/* Declares a variable that is printed afterwards, and returns the clause that it needs. */
static const char *add_result(struct scope *scope, bool is_combined)
{
    const struct type *type = any_type();
    struct variable result = {
        new_name("r"), any_reduction(type),         type, chance(25) ? 2 + below(40) : 0,
        WRITE,         scope->construct == KERNELS, false};
    const char *first = type->kind == TRUTH        ? (*result.reduction == '&' ? "1" : "0")
                        : *result.reduction == '&' ? "-1"
                                                   : "3";
    if (result.length)
        line("%s %s[%d] = {%s, 1};", type->name, result.name, result.length, first);
    else
        line("%s %s = %s;", type->name, result.name, first);

    const char *clause = "";
    if (scope->construct != KERNELS) {
        bool is_reduced = scope->gang_dimensions || chance(50);
        result.access = is_reduced ? REDUCE : WRITE;
        /* As NVIDIA's compilers do, Rootball finds the commonest reductions with no clause. */
        bool is_implicit = scope->gang_dimensions == 1 && !result.length &&
                           strchr("+m", *result.reduction) && chance(30);
        if (is_reduced && !is_combined && !is_implicit)
            clause = text(" reduction(%s:%s)", result.reduction, clause_operand(&result));
        else if (!is_reduced || result.length)
            clause = text(" copy(%s)", result.name);
        /* A combined loop that does not name it would update a firstprivate copy. */
        result.must_be_named = is_reduced && is_combined && !is_implicit;
    }
    scope->variables[scope->variable_count++] = result;
    return clause;
}

static const char *data_clauses(const struct scope *scope)
{
    const char *operands = "in[0:INPUTS], tally[0:TALLIES], tickets[0:2]";
    for (int i = 0; i < ARRAYS; i++)
        operands = text("%s, %s[0:N]", operands, scope->arrays[i].name);
    return text("(%s)", operands);
}

static void write_construct(struct scope *scope)
{
    static const char *const names[] = {"parallel", "kernels", "serial"};
    const char *clauses = choose_geometry(scope);
    bool is_combined = chance(45);
    int results = below(RESULTS + 1);
    for (int i = 0; i < results; i++)
        clauses = text("%s%s", clauses, add_result(scope, is_combined));
    if (chance(50))
        clauses = text("%s present%s", clauses, data_clauses(scope));
    if (scope->construct != KERNELS && chance(40)) {
        struct variable own = {new_name("f"),
                               "+",
                               any_number_type(),
                               chance(40) ? 5 : 0,
                               WRITE,
                               !scope->gang_dimensions && !is_combined,
                               false};
        line("%s %s%s = {9};", own.type->name, own.name, own.length ? "[5]" : "");
        if (own.length || chance(50))
            clauses = text("%s firstprivate(%s)", clauses, clause_operand(&own));
        scope->variables[scope->variable_count++] = own;
    }

    if (is_combined) {
        write_loop(scope, names[scope->construct], clauses);
    } else {
        struct scope inner = *scope;
        line("#pragma acc %s%s", names[scope->construct], clauses);
        open_block("");
        write_body(&inner);
        close_block();
    }
    for (int i = 0; i < results; i++) {
        const struct variable *result = &scope->variables[i];
        /* A scalar's address is not taken, or it might be passed in another way. */
        const char *first =
            result->length ? result->name : text("(%s[]){%s}", result->type->name, result->name);
        line("SHOW(%s, %s, %d);", result->name, first, result->length ? result->length : 1);
    }
}

/* The nest is a function of its own, so that it knows nothing of its pointers and limits. */
static void write_caller(const struct scope *scope)
{
    const char *arguments = "in, tally, tickets";
    for (int i = 0; i < LIMITS; i++)
        arguments = text("%s, zero + %d", arguments, nest.limits[i]);
    arguments = text("%s, zero + 2", arguments);
    open_block(text("static void run_%u(void)", nest.seed));
    line("const unsigned *in = inputs;");
    line("NEW(%s, tally, TALLIES);", nest.tally_type->name);
    line("NEW(unsigned, tickets, 2);");
    for (const struct array *array = scope->arrays; array < scope->arrays + ARRAYS; array++) {
        line("NEW(%s, %s, N);", array->type->name, array->name);
        arguments =
            text(array->alias ? "%s, %s, %s + 1" : "%s, %s", arguments, array->name, array->name);
    }
    line("#pragma acc data copyin(in[0:INPUTS]) copy(%s", strchr(data_clauses(scope), ' ') + 1);
    line("nest_%u(%s);", nest.seed, arguments);
    line("SHOW(tally, tally, TALLIES); SHOW(tickets, tickets, 2); free(tally); free(tickets);");
    for (const struct array *array = scope->arrays; array < scope->arrays + ARRAYS; array++)
        line("SHOW(%s, %s, N); free(%s);", array->name, array->name, array->name);
    close_block();
}

static const char *add_arrays(struct scope *scope)
{
    const char *parameters = shared_parameters();
    for (; scope->array_count < ARRAYS; scope->array_count++) {
        const char *name = new_name("a"), *alias = chance(20) ? text("%s_next", name) : NULL;
        const struct type *type = any_number_type();
        scope->arrays[scope->array_count] =
            (struct array){name, "0", alias, type, 1, elements, WRITE};
        parameters = text("%s, %s *%s%s", parameters, type->name,
                          !alias && chance(50) ? "restrict " : "", name);
        if (alias)
            parameters = text("%s, %s *%s", parameters, type->name, alias);
    }
    return parameters;
}

static void write_nest(unsigned seed)
{
    static const int limits[] = {0, 1, 2, 3, 6, 13, 32, 33, 47, 64, 130, 257, 1000};
    start_nest(seed);
    for (int i = 0; i < LIMITS; i++)
        nest.limits[i] = limits[below(COUNT_OF(limits))];
    nest.statements_left = 2 + below(10);
    nest.tally_type = any_number_type();
    nest.tally_operator = nest.tally_type->kind == FLOATING ? PICK("+", "-") : PICK("+", "-", "^");
    struct scope scope = {.construct = chance(55)   ? PARALLEL
                                       : chance(85) ? KERNELS
                                                    : SERIAL,
                          .budget = elements};
    const char *parameters = add_arrays(&scope);

    char *declarations, *body;
    size_t sizes[2];
    nest.routines = stdout;
    nest.declarations = open_memstream(&declarations, &sizes[0]);
    nest.out = open_memstream(&body, &sizes[1]);
    nest.indent = 1;
    write_construct(&scope);
    fclose(nest.declarations);
    fclose(nest.out);
    printf("__attribute__((noinline)) static void nest_%u(%s) {\n%s%s}\n\n", seed, parameters,
           declarations, body);
    free(declarations);
    free(body);

    nest.out = stdout;
    nest.indent = 0;
    write_caller(&scope);
    putchar('\n');
}

static void write_main(unsigned first, unsigned count)
{
    printf("int main(int argc, char **argv) {\n    static void (*const runs[])(void) = {");
    for (unsigned i = 0; i < count; i++)
        printf("run_%u, ", first + i);
    printf("};\n"
           "    for (unsigned i = 0; i < INPUTS; i++) inputs[i] = (i + 1) * 2654435761u >> 9;\n"
           "    for (int i = 0; i < (argc > 1 ? argc - 1 : %u); i++) {\n"
           "        int seed = argc > 1 ? atoi(argv[i + 1]) : %u + i;\n"
           "        printf(\"%%d:\", seed);\n"
           "        runs[seed - %u]();\n"
           "        putchar('\\n');\n"
           "        fflush(stdout);\n"
           "    }\n}\n",
           count, first, first);
}

int main(int argc, char **argv)
{
    int first = argc > 2 ? atoi(argv[1]) : 0, count = argc > 2 ? atoi(argv[2]) : 0;
    elements = argc > 3 ? atoi(argv[3]) : elements;
    /* Beyond that, a sum of floats might not be exact. */
    if (first < 0 || count < 1 || elements < 2 || elements > 1 << 17) {
        fprintf(stderr, "usage: %s FIRST_SEED COUNT [ELEMENTS, from 2 to 131072]\n", argv[0]);
        return 2;
    }
    write_prologue();
    for (int i = 0; i < count; i++)
        write_nest((unsigned)(first + i));
    write_main((unsigned)first, (unsigned)count);
    return 0;
}
