# `bench` prints the table. Each NAME.cmake here adds programs to it, as table.h describes.
set(BENCH_PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/programs)
set(BENCH_TABLE_SOURCE ${CMAKE_CURRENT_SOURCE_DIR}/table.c)
file(MAKE_DIRECTORY ${BENCH_PROGRAMS})
add_custom_target(bench_programs ALL)

# Leaves a note under the table in place of a program that cannot be built.
function(skip_bench_program name note)
  file(GENERATE OUTPUT ${BENCH_PROGRAMS}/${name} CONTENT "#!/bin/sh\necho '${note}'\n"
    FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)
endfunction()

file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part ${parts})
  include(${part})
endforeach()

add_custom_target(bench
  COMMAND sh -c [[set -f; exec "$0" "$1" $BENCH]] ${CMAKE_CURRENT_SOURCE_DIR}/run ${BENCH_PROGRAMS}
  VERBATIM USES_TERMINAL)
add_dependencies(bench bench_programs)
add_test(NAME bench.quick COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${BENCH_PROGRAMS} --quick --runs=1)
