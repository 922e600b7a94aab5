/* Integers and addresses of a kernel as expressions of its arguments and its loops' counters. The
 * dependence test reasons about them, and a launch works them out. */
#ifndef ROOTBALL_COMPILER_SCHEDULE_EXPRESSIONS_H
#define ROOTBALL_COMPILER_SCHEDULE_EXPRESSIONS_H

#include "compiler/schedule/memory.h"
#include "kernel/schedule.h"

/* Equal expressions are one object. */
struct expression {
    /* These are its identity. */
    uint32_t operation, bits; /* an rbi_operator */
    const struct expression *a, *b, *c;
    int64_t value;
    const void
        *source; /* a counter's loop; an unknown's value; a load that may not be repeatable */

    size_t number;
    loop_list varies_in; /* and so in the loops around these */
    bool is_known;       /* a launch can bound it, given the counters that its loads depend on */
    bool is_computable;  /* and there are none */
};

struct expressions {
    const struct flow *flow;
    const struct memory *memory;
    struct table by_identity, by_value;
    size_t count;
};

/* `value` as an instruction of the block `user` sees it. */
const struct expression *expression_of(struct expressions *all, LLVMValueRef value,
                                       const struct block *user);

/* The loop's number of iterations, or null. */
const struct expression *count_of(struct expressions *all, const struct loop *loop);

const struct expression *constant_expression(struct expressions *all, int64_t value);
const struct expression *combine_expressions(struct expressions *all, enum rbi_operator operation,
                                             const struct expression *a,
                                             const struct expression *b);

bool varies_in(const struct expression *expression, const struct loop *loop);

typedef LIST(const struct expression *) expression_list;

const struct expression *counter_of(struct expressions *all, const struct loop *loop);

/* Whether it is a *phase*: a counter that starts again every few iterations. */
bool is_phase(const struct expression *expression);

/* Adds its phases, and the counters that must each have one value before its loads can be made,
 * outermost first. */
void find_table_counters(const struct expression *expression, expression_list *counters);
void add_counter_once(expression_list *counters, const struct expression *counter);

/* Adds the loads in it that some store of the kernel might change. */
void find_unsafe_loads(const struct expression *expression, value_list *loads);

/* ---- Polynomials ---- */

enum { MAX_FACTORS = 4 };

struct monomial {
    int64_t coefficient;
    size_t count;
    const struct expression *factors[MAX_FACTORS]; /* by their numbers */
};

/* No two have the same factors, and no coefficient is 0. */
typedef LIST(struct monomial) polynomial;

/* Multiplies out sums and products, taking it that those of 32 bits or more do not wrap. */
polynomial expand(const struct expression *expression);
void add_monomial(polynomial *sum, struct monomial monomial);
const struct expression *collapse_polynomial(struct expressions *all, const polynomial *sum);

/* Whether it has no factors; `value` is then its value. */
bool is_constant_polynomial(const polynomial *sum, int64_t *value);

/* An address as a start, plus a stride for each iteration of `loop` and of loops in it. */
struct strided {
    polynomial start;
    LIST(struct stride {
        const struct loop *loop;
        polynomial bytes;
    }) strides; /* the first is `loop`'s own */
};

/* False if it has no such form, as when an index is loaded from an array. */
bool find_strides(const struct expression *address, const struct loop *loop,
                  struct strided *result);

#endif
