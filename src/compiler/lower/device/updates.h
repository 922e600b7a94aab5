/* Statements that add to, multiply or take the extreme of something, as a reduction does. */
#ifndef ROOTBALL_COMPILER_LOWER_DEVICE_UPDATES_H
#define ROOTBALL_COMPILER_LOWER_DEVICE_UPDATES_H

#include "compiler/analysis/tree.h"
#include "kernel/markers.h"

struct update {
    enum rootball_reduction operation;
    struct node *assignment;
    struct node *branch; /* the `if` of `if (x > s) s = x;`, or NULL */
    bool rounds;         /* it truncates, so the order of updates matters */
    bool is_atomic;      /* iterations may share its target, which no copy can stand in for */
    bool can_be_atomic;  /* it has a form that `atomic update` takes */
};

/* Sets `update` in each node that names an update's target: both `s` of `s = fmax(s, x)`. */
void find_updates(const struct source *source, struct node *root);

/* `word` is one that a reduction clause takes. */
enum rootball_reduction operation_named(const char *word);
const char *operation_word(enum rootball_reduction operation);

#endif
