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
  rootball_wrapped_program(bench_check_${name} check/${name} SOURCES ${demo} FLAGS --${option}
    DEPENDS rootball_check rootball_access)
  add_dependencies(bench_programs bench_check_${name})
endforeach()
configure_file(check.sh ${BENCH_PROGRAMS}/8-check COPYONLY)
