/* Code as a plain tree, in which what the source could spell in several ways
 * looks the same: there are no parentheses and no implicit conversions, `this->x` is `x`, `(*p).x`
 * is `p->x`, and an overloaded operator is an operator. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_TREE_H
#define ROOTBALL_COMPILER_ANALYSIS_TREE_H

#include "compiler/analysis/program.h"

enum node_form {
    NODE_OTHER,
    NODE_VARIABLE,
    NODE_MEMBER,   /* its child is the object, and it has none for a member of *this */
    NODE_OPERATOR, /* with one or two operands; `[` is one, and an overloaded `(` has any number */
    NODE_CALL,     /* its children are the callee and the arguments */
    NODE_DIRECTIVE /* its children are the operands of its clauses, as one, and its statement */
};

typedef LIST(struct node *) node_list;

struct node {
    enum node_form form;
    CXCursor cursor;
    struct span span, whole; /* without and with the parentheses around it */
    const char *word;        /* the operator, the member's name or the callee's; else "" */
    struct variable *variable;
    const struct directive *directive;
    struct node *parent;
    node_list children;
    struct node *next, *after; /* in the order of the source: the next one, and the next outside */
    bool is_converted;         /* only its value is used, or it decays to a pointer */
    bool is_in_clause;
    struct update *update; /* of which it is the target; see updates.h */
};

#define EACH_NODE(each, root)                                                                      \
    for (struct node * (each) = (root); (each) != (root)->after; (each) = (each)->next)

/* Gives a tree to each construct, loop or atomic that no other one holds, if libclang shows it. */
void find_trees(struct program *program);

/* For any other code. */
struct node *build_tree(struct program *program, CXCursor cursor);

/* The part of a directive's clauses that has this span, or NULL. */
struct node *node_in_clause(struct node *directive, struct span span);

/* NULL if there are not so many. */
struct node *child_of(const struct node *node, size_t index);
struct node *last_child(const struct node *node);

/* Past braces that hold one statement. */
struct node *sole_statement(struct node *statement);

bool is_inside(const struct node *inner, const struct node *outer);
bool mentions(struct node *code, const struct variable *variable);

/* `words` are separated by spaces. */
bool is_operator(const struct node *node, size_t operands, const char *words);

/* Also ++, += and their kin. */
bool is_assignment(const struct node *node);

/* Whether both are the same expression. */
bool is_same_code(const struct source *source, const struct node *one, const struct node *other);

/* `a` for a[i], a.m, a->m and *a; NULL for anything else. */
struct node *base_of(const struct node *node);

/* The last of those, or the node itself. */
struct node *root_of(struct node *node);

/* The largest expression that has the node among its bases, or the node itself. */
struct node *part_around(struct node *node);

/* In sizeof, or as the object of a container's size(). */
bool is_only_measured(const struct node *node);

/* Whether nothing uses the expression's value. */
bool is_discarded(const struct source *source, const struct node *node);

/* False if it is no constant, or depends on a template's argument. */
bool evaluate(const struct node *node, long *value);

enum number_kind { NUMBER_NONE, NUMBER_BOOL, NUMBER_INTEGER, NUMBER_REAL, NUMBER_COMPLEX };

/* An enum is an integer, and std::complex is complex. */
enum number_kind number_kind_of(struct type type);

#endif
