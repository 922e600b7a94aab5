if(NOT TARGET rootball-cc OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR ROOTBALL_SANITIZE)
  skip_bench_program(8-multicore "skipped multicore: it needs libclang, GCC and no sanitizer")
  return()
endif()

rootball_wrapped_program(bench_multicore ${BENCH_PROGRAMS}/8-multicore
  SOURCES multicore.c table.c FLAGS --acc=multicore -fopenmp -D_GNU_SOURCE -lm)
add_dependencies(bench_programs bench_multicore)
