/* For libclang, each directive is overwritten, in place, with code that names its operands:
 *     #pragma acc parallel loop copy(a[0:n]) private(t) vector(m)
 *     for(;;1/0                     ,a,0,n          ,t        ,m)
 * So every offset means the same in both texts, the operands get types in their own scope, and a
 * directive becomes a statement that holds its body, in each instance of a template too. The
 * division keeps clang from running the loop in search of a constant. */
#ifndef ROOTBALL_COMPILER_SYNTAX_PROBE_H
#define ROOTBALL_COMPILER_SYNTAX_PROBE_H

#include "compiler/syntax/directive.h"

/* The others become blanks. */
bool is_probed(const struct directive *directive);

/* `text` is a copy of the source's. */
void write_probe(const struct source *source, char *text, const struct directive *directive);

/* Whether the device's text may spell this token of the directive's line: it is in a private or
 * reduction clause, a loop's size, or an atomic's condition. */
bool is_spelled_on_device(const struct directive *directive, size_t index);

#endif
