# What --check costs: the demo with it, and with --acc=sim alone.
if(NOT TARGET rootball_check OR NOT TARGET demo-directives-programs OR ROOTBALL_SANITIZE)
  skip_bench_program(8-check "skipped --check: it needs libclang, libdw, GCC and no sanitizer")
  return()
endif()

set(demo main.c image.c kernels.c with_directives.c)
list(TRANSFORM demo PREPEND ${PROJECT_SOURCE_DIR}/examples/demo/)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/check)
foreach(option acc=sim check)
  string(REPLACE "acc=" "" name ${option})
  add_custom_command(OUTPUT check/${name}
    COMMAND ${CMAKE_COMMAND} -E env ROOTBALL_CC=${CMAKE_C_COMPILER} $<TARGET_FILE:rootball-cc>
      --${option} -O2 ${demo} -o check/${name}
    DEPENDS ${demo} rootball-cc rootball_check rootball_access VERBATIM)
endforeach()
add_custom_target(bench_check DEPENDS check/sim check/check)
add_dependencies(bench_programs bench_check)
configure_file(check.sh ${BENCH_PROGRAMS}/8-check COPYONLY)
