/* The statement or declaration around a token, from brackets and semicolons alone: for code that no
 * parser has understood. */
#ifndef ROOTBALL_COMPILER_SYNTAX_ENCLOSURE_H
#define ROOTBALL_COMPILER_SYNTAX_ENCLOSURE_H

#include "compiler/syntax/source.h"

enum enclosure_kind {
    ENCLOSURE_NONE,
    ENCLOSURE_STATEMENTS, /* of a function's body */
    ENCLOSURE_DECLARATION /* of a namespace, or one of a class that its layout does not depend on */
};

struct enclosure {
    enum enclosure_kind kind;
    struct span span;
};

/* The outermost statement that holds the token at `index` and none of the `spared` words, or with
 * `takes_bodies` all those of its function. Outside functions, the declaration. A block that has
 * such a word in one of its own statements is spared whole. */
struct enclosure find_enclosure(const struct source *source, size_t index, const char *spared,
                                bool takes_bodies);

#endif
