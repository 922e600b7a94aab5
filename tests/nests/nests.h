/* A generator of OpenACC loop nests that are valid by construction, and exact, so that each must
 * print what it prints without OpenACC.
 *
 * One idea keeps them free of races. A scope knows what its code may do with each variable, and
 * which elements of each array are its own. An independent loop deals those elements out among its
 * iterations, and turns the rest into things to read or to reduce. Any other loop may keep them
 * all, and then statements chosen at random make true dependences. */
#ifndef ROOTBALL_TESTS_NESTS_H
#define ROOTBALL_TESTS_NESTS_H

#include <stdbool.h>
#include <stdio.h>

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof *(array)))
#define PICK(...)                                                                                  \
    pick((const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

/* All arithmetic is unsigned. Signed and floating types get small whole numbers. */
struct type {
    const char *name;
    enum { WRAPPING, SMALL, FLOATING, TRUTH } kind;
};

enum access {
    HIDDEN,
    READ,
    WRITE,
    REDUCE /* it may only be updated, by its operator */
};

/* A scalar, or a short array that is reduced whole. */
struct variable {
    const char *name, *reduction;
    const struct type *type;
    int length; /* 0 for a scalar */
    enum access access;
    bool is_reducible;  /* a loop may reduce it, and the result is there when the loop ends */
    bool must_be_named; /* by the next loop, in a reduction clause */
};

/* The elements offset + stride * j, for j below span. */
struct array {
    const char *name, *offset;
    const char *alias; /* a pointer to element 1, or null */
    const struct type *type;
    int stride, span;
    enum access access;
};

/* An enclosing loop's iteration, as a number from 0 to below `limit`. */
struct counter {
    const char *value;
    int limit;
};

enum construct { PARALLEL, KERNELS, SERIAL };
enum level { GANG, WORKER, VECTOR, NO_LEVEL };
enum { MOST = 24, MOST_DEPTH = 4, INPUTS = 61, TALLIES = 16, LIMITS = 4 };

struct scope {
    struct variable variables[MOST];
    struct array arrays[MOST];
    struct counter counters[MOST];
    int variable_count, array_count, counter_count;

    enum construct construct;
    enum level free_level; /* the outermost that no loop around has taken */
    int gang_dimensions; /* those not yet shared out; while any is left, all gangs run this code */
    int budget;          /* how many times code here may still be repeated */
    bool is_in_routine, takes_sizes;
    bool names_gang;  /* a loop that names no level would not be the gang loop */
    const char *jump; /* "continue", "break" or null */
};

/* What is being written. */
struct nest {
    unsigned seed;
    FILE *out, *routines, *declarations;
    int indent, names, statements_left;
    int limits[LIMITS]; /* the values of n0, n1, ..., which the compiler cannot see */
    const struct type *tally_type;
    const char *tally_operator;
};
extern struct nest nest;

/* text.c */
void start_nest(unsigned seed);
int below(int limit);
bool chance(int percent);
const char *pick(const char *const *choices, int count);
const char *text(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *new_name(const char *stem);
void line(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
void open_block(const char *head);
void close_block(void);

/* values.c. A value is an expression of type unsigned. */
const struct type *any_type(void);
const struct type *any_number_type(void);
const char *any_reduction(const struct type *type);
const char *value(const struct scope *scope);
const char *steady_value(const struct scope *scope); /* of inputs and counters alone */
const char *converted(const struct type *type, const char *value);
const char *loaded(const struct type *type, const char *place);
const char *element(const struct scope *scope, const struct array *array);
const char *place_of(const struct scope *scope, const struct variable *variable);
const char *update(const struct type *type, const char *reduction, const char *place,
                   const char *value);
const char *clause_operand(const struct variable *variable);

/* statements.c */
void write_body(struct scope *scope);
const char *shared_parameters(void);

/* loops.c. `head` is what a combined directive has before "loop", and `clauses` what it has after;
 * both are null for a loop that stands alone. */
void write_loop(struct scope *scope, const char *head, const char *clauses);
void write_fill(const struct scope *scope, const struct array *array, const char *length);

#endif
