if(NOT TARGET rootball-cc OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR ROOTBALL_SANITIZE)
  skip_bench_program(8-multicore "skipped multicore: it needs libclang, GCC and no sanitizer")
  return()
endif()

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/multicore.c ${BENCH_TABLE_SOURCE})
add_custom_command(OUTPUT ${BENCH_PROGRAMS}/8-multicore
  COMMAND rootball-cc --acc=multicore -O2 -D_GNU_SOURCE ${sources} -lm
    -o ${BENCH_PROGRAMS}/8-multicore
  DEPENDS ${sources} rootball-cc rootball_rewrite rootball_acc VERBATIM)
add_custom_target(bench_multicore DEPENDS ${BENCH_PROGRAMS}/8-multicore)
add_dependencies(bench_programs bench_multicore)
