/* Changes to the preprocessed text, collected in any order and applied at once. Line markers keep
 * the user's code on its lines and columns, and make generated code count as a system header's, so
 * that the user's warning options do not apply to it. */
#ifndef ROOTBALL_COMPILER_SYNTAX_EDITS_H
#define ROOTBALL_COMPILER_SYNTAX_EDITS_H

#include "compiler/syntax/source.h"

struct edits {
    const struct source *source;
    LIST(struct edit) list;
    struct token_edits *by_token;
    struct text prologue, epilogue; /* before and after all of the user's code */
};

/* `index` is a token's. Text that ends with a newline is generated code, set on lines of its own;
 * it may hold pragmas. Other text goes inline. Insertions at one place keep the order of the calls.
 */
void insert_before(struct edits *edits, size_t index, const char *text);
void insert_after(struct edits *edits, size_t index, const char *text);

/* Edits inside a replaced span are dropped. Of two replacements of one span, the later holds. */
void replace_span(struct edits *edits, struct span span, const char *text);

/* Whether a replaced span holds the token. */
bool is_replaced(const struct edits *edits, size_t index);

/* The span on one line, with the inline edits that it has so far. */
const char *edited_text(const struct edits *edits, struct span span);

struct text apply_edits(struct edits *edits);

#endif
