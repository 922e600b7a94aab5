/* What the unit binds its references to, as far as it shows: the variable or member that each may
 * be, or may be an element of. That is its *referent*. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_REFERENTS_H
#define ROOTBALL_COMPILER_ANALYSIS_REFERENTS_H

#include "compiler/analysis/tree.h"

/* For the walk over host code. */
void note_references(struct program *program, CXCursor cursor);

/* Through any number of other references. */
cursor_list referents_of(struct program *program, CXCursor declaration);

/* Whether the variable or member that the node names may be the scalar, hold it or point to it. */
bool may_lead_to(struct program *program, const struct node *name, const struct variable *scalar,
                 const cursor_list *referents);

#endif
