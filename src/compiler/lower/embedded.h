/* The files of prelude/, preprocessed at build time and built into the rewriter as text. */
#ifndef ROOTBALL_COMPILER_LOWER_EMBEDDED_H
#define ROOTBALL_COMPILER_LOWER_EMBEDDED_H

extern const char c_prelude[], cxx_prelude[], cxx_shapes[], cxx_casts[], cxx_classes[],
    cxx_derived[];
extern const char c_device[], c_numbers[], cxx_device[], cxx_string[];
extern const char cxx_vector[], cxx_unique_ptr[], cxx_tuple[], cxx_optional[], cxx_variant[];

#endif
