/* One translation unit: its text, what it declares, and the two texts that are made of it. What a
 * single analysis finds out is in a struct of that analysis, behind its own header. */
#ifndef ROOTBALL_COMPILER_ANALYSIS_PROGRAM_H
#define ROOTBALL_COMPILER_ANALYSIS_PROGRAM_H

#include "compiler/analysis/code.h"
#include "compiler/options.h"
#include "compiler/syntax/edits.h"

struct program {
    struct source *source;
    struct options options;
    bool is_cxx, lacks_rtti;
    CXTranslationUnit unit;
    directive_list directives;

    LIST(struct function *) functions;
    variable_list variables;
    cursor_list records;    /* definitions: the user's, and those of system headers outside std */
    struct map by_identity; /* all three */
    cursor_list typedefs;
    struct sightings sightings;

    struct flow *flow;                 /* flow.h */
    struct member_facts *member_facts; /* members.h */
    struct swaps *swaps;
    LIST(struct cast) casts;        /* casts.h */
    LIST(struct cast) struct_casts; /* casts.h: also those that lead to no pointer */
    struct map pointer_roles;       /* pointer_uses.h */
    struct map identities;          /* identities.h */
    struct map declarations;        /* declarations.h */

    struct edits edits;          /* make the host's text, which the user's compiler builds */
    struct edits device_edits;   /* make the device's, which clang builds */
    struct generated *generated; /* shapes/generated.h */
};

struct function *new_function(struct program *program, CXCursor cursor);
struct function *function_for(struct program *program, CXCursor declaration);
struct variable *variable_for(struct program *program, CXCursor declaration);
bool is_system_offset(const struct program *program, size_t offset);
bool is_pack(const struct source *source, const struct variable *variable);

/* Whether clang compiles the unit too, so that any unit's kernels can call its functions. */
bool has_device_code(const struct program *program);

/* The directive on whose line this token is, or NULL. */
struct directive *directive_at(const struct program *program, size_t index);

#endif
