/* The passes that rewrite.c runs once the analysis is finished. */
#ifndef ROOTBALL_COMPILER_LOWER_PASSES_H
#define ROOTBALL_COMPILER_LOWER_PASSES_H

#include "compiler/analysis/program.h"

/* advice.c: warns of likely mistakes. `flags` are GCC's, for -w and -Werror. */
void give_advice(struct program *program, const string_list *flags);

/* info.c: the notes of --info. */
void give_info(struct program *program);

/* advice/members.c: what --info at the link needs of this unit. After write_unit(). */
void note_members(struct program *program);

/* Those of host/, by the names of their files. */
void lower_directives(struct program *program);             /* directives.c; both texts */
void record_locals(struct program *program);                /* locals.c */
void keep_statics(struct program *program);                 /* statics.c; both texts */
void mark_runtime_calls(struct program *program);           /* runtime_calls.c */
void restore_fallthrough_comments(struct program *program); /* comments.c */
void write_unit(struct program *program);                   /* unit.c */

/* literals.c: a part of record_locals(). */
void record_literals(struct program *program, const struct function *function);

/* device/numbers.c */
void annotate_numbers(struct program *program);

/* host/registers.c */
void drop_registers(struct program *program);

#endif
