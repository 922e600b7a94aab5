/* The files of prelude/, preprocessed at build time and built into the rewriter as text. */
#ifndef ROOTBALL_CC_EMBEDDED_H
#define ROOTBALL_CC_EMBEDDED_H

extern const char c_prelude[], cxx_prelude[], cxx_shapes[], cxx_vector[], cxx_unique_ptr[];

#endif
