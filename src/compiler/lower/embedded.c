/* EMBEDDED_FOLDER holds the preprocessed files. */
#include "compiler/lower/embedded.h"

#define EMBED(name)                                                                                \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n"              \
            ".incbin \"" EMBEDDED_FOLDER "/" #name ".txt\"\n.byte 0\n.popsection")

EMBED(c_prelude);
EMBED(c_device);
EMBED(c_numbers);
EMBED(cxx_device);
EMBED(cxx_prelude);
EMBED(cxx_shapes);
EMBED(cxx_casts);
EMBED(cxx_derived);
EMBED(cxx_classes);
EMBED(cxx_vector);
EMBED(cxx_string);
EMBED(cxx_unique_ptr);
EMBED(cxx_tuple);
EMBED(cxx_optional);
EMBED(cxx_variant);
