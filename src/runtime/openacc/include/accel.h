/* The header of NVIDIA's and PGI's compilers. */
#include <openacc.h>
