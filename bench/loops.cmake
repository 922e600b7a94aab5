# Loops beside the same in CUDA; loops/run runs both programs.
find_program(NVCC nvcc HINTS /usr/local/cuda/bin)
if(NOT TARGET rootball-cc OR NOT NVCC OR ROOTBALL_SANITIZE)
  skip_bench_program(9-loops "skipped loops: they need rootball-cc, nvcc and no sanitizer")
  return()
endif()

set(here ${CMAKE_CURRENT_SOURCE_DIR}/loops)
configure_file(loops/run ${BENCH_PROGRAMS}/9-loops COPYONLY)
configure_file(loops/compare.awk loops/compare.awk COPYONLY)
add_library(bench_problems STATIC loops/problems.c ${BENCH_TABLE_SOURCE})
target_link_libraries(bench_problems PRIVATE rootball_flags)
set_target_properties(bench_problems PROPERTIES POSITION_INDEPENDENT_CODE ON)

add_custom_command(OUTPUT loops/openacc
  COMMAND rootball-cc -O2 -c ${here}/openacc.c -o loops/openacc.o
  COMMAND rootball-cxx -O2 ${here}/vectors.cpp loops/openacc.o $<TARGET_FILE:bench_problems>
    -o loops/openacc
  DEPENDS loops/openacc.c loops/vectors.cpp loops/problems.h bench_problems rootball-cc rootball-cxx
    rootball_rewrite rootball_codegen rootball_acc VERBATIM)
# Code for an H100, and PTX for any other card that CUDA 13 knows.
add_custom_command(OUTPUT loops/cuda
  COMMAND ${NVCC} -O2 -gencode=arch=compute_90,code=sm_90 -gencode=arch=compute_75,code=compute_75
    ${here}/cuda.cu $<TARGET_FILE:bench_problems> -o loops/cuda
  DEPENDS loops/cuda.cu loops/problems.h bench_problems VERBATIM)
add_custom_target(bench_loops DEPENDS loops/openacc loops/cuda)
add_dependencies(bench_programs bench_loops)
