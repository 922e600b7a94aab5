/* Text that GCC preprocessed has things that clang refuses, most of them in GCC's own headers.
 * These are the known ones, mended for both of clang's readings: libclang's and the device
 * compiler's. */
#ifndef ROOTBALL_COMPILER_SYNTAX_FOR_CLANG_H
#define ROOTBALL_COMPILER_SYNTAX_FOR_CLANG_H

#include "compiler/syntax/source.h"

#include <string.h>

/* A copy of the source's text in which every offset means what it did. */
char *text_for_clang(const struct source *source);

/* The language, and the macros that stand in for GCC's builtins and types. */
string_list flags_for_clang(const struct source *source, bool is_cxx);

/* Overwrites the span's tokens with spaces. Line markers between them stay. */
void blank_tokens(const struct source *source, char *text, struct span span);

static inline bool is_intrinsics_header(const struct source_file *file)
{
    return file->is_system &&
           (ends_with(file->name, "intrin.h") || strstr(file->name, "/__wmmintrin_"));
}

#endif
