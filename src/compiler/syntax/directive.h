/* Every `#pragma acc` and `#pragma rootball` of a source, parsed and tied to its statement. This
 * needs tokens only: what the names mean is found later, with libclang. */
#ifndef ROOTBALL_COMPILER_SYNTAX_DIRECTIVE_H
#define ROOTBALL_COMPILER_SYNTAX_DIRECTIVE_H

#include "compiler/syntax/source.h"

enum directive_kind {
    DIRECTIVE_PARALLEL,
    DIRECTIVE_KERNELS,
    DIRECTIVE_SERIAL,
    DIRECTIVE_DATA,
    DIRECTIVE_HOST_DATA,
    DIRECTIVE_LOOP,
    DIRECTIVE_ATOMIC, /* the last that has a statement */
    DIRECTIVE_ENTER_DATA,
    DIRECTIVE_EXIT_DATA,
    DIRECTIVE_UPDATE,
    DIRECTIVE_WAIT,
    DIRECTIVE_INIT,
    DIRECTIVE_SHUTDOWN,
    DIRECTIVE_SET, /* the last that is a statement */
    DIRECTIVE_CACHE,
    DIRECTIVE_DECLARE,
    DIRECTIVE_ROUTINE,
    DIRECTIVE_SHAPE /* `acc shape`, and any `rootball` pragma */
};

enum clause_kind {
#define CLAUSE(kind, spellings, argument, directives) CLAUSE_##kind,
#include "compiler/syntax/clauses.def"
#undef CLAUSE
};

/* [first:count], either of which may be empty, or a plain subscript after one. */
struct range {
    struct span first, count;
    bool is_section;
    size_t bracket;
};

/* z[i].rows[0:n][0:m] has the base z[i].rows and two ranges. */
struct operand {
    struct span whole, base;
    LIST(struct range) ranges;
    struct meaning *meaning; /* of the base; see code.h */
};

struct clause {
    enum clause_kind kind;
    struct span whole;
    struct span modifier; /* before a colon: a reduction's operator, or a shape's type */
    LIST(struct operand) operands;
    span_list values;      /* without the words that introduce them: `num:`, `queues:` and so on */
    struct span device;    /* of wait(devnum: ...) */
    struct span dimension; /* of gang(dim: ...) */
    bool is_zeroed;        /* create(zero: ...) and copyout(zero: ...) */
    bool is_forced;        /* collapse(force: ...) */
};

struct directive {
    enum directive_kind kind;
    const char *name;
    bool with_loop;     /* parallel loop and its kin */
    bool for_devices;   /* device_type chose among the clauses */
    bool is_global;     /* outside all functions and classes */
    bool is_in_class;   /* a declare among its members, which counts as global too */
    struct span line;   /* from "#pragma" to the end of the line */
    struct clause head; /* what is in the parentheses of wait(..), cache(..) or routine(..) */
    LIST(struct clause) clauses;
    struct span statement;
    struct directive *parent;  /* the innermost directive whose statement holds this one */
    struct function *function; /* that holds it; see code.h */
    struct kernel *kernel;     /* of a compute construct; see code.h */
    struct node *tree;         /* of an outermost construct, loop or atomic; see tree.h */
    struct nest *nest;         /* the same; see nests.h */
    bool is_broken;            /* an error is on record, and the directive is dropped */
};

typedef LIST(struct directive *) directive_list;

/* In the order of the source. Malformed ones are reported and left out. */
directive_list parse_directives(struct source *source);

/* Sets each directive's statement, parent and is_global, and reports misplaced ones. */
void place_directives(struct source *source, const directive_list *directives);

/* The token after the statement that starts at `first`, or 0 if none does. */
size_t statement_end(const struct source *source, size_t first);

const struct clause *find_clause(const struct directive *directive, enum clause_kind kind);

/* The compute construct that is the directive or holds it, or NULL. */
const struct directive *construct_of(const struct directive *directive);

/* "none", "present" or "": the default of the directive, or of a data construct around it. */
const char *default_of(const struct source *source, const struct directive *directive);

static inline bool is_compute(const struct directive *directive)
{
    return directive->kind <= DIRECTIVE_SERIAL;
}

static inline bool has_statement(const struct directive *directive)
{
    return directive->kind <= DIRECTIVE_ATOMIC;
}

static inline bool is_data_clause(const struct clause *clause)
{
    return clause->kind <= CLAUSE_USE_DEVICE;
}

#endif
