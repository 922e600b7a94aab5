# The library and its peers. Programs run in the order of their names.

add_library(bench_works STATIC table.c team.c structures.c measure.c gpu.c kernels.c)
target_link_libraries(bench_works PUBLIC rootball_flags Threads::Threads ${CMAKE_DL_LIBS})

function(add_bench_program target name)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE bench_works)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${BENCH_PROGRAMS})
  add_dependencies(bench_programs ${target})
endfunction()

add_bench_program(bench_library 1-library library.c packer.c peers.c)
target_link_libraries(bench_library PRIVATE rootball)

if(HAVE_GCC_OFFLOAD)
  add_bench_program(bench_openacc 2-openacc openacc.c)
  offload_to_nvidia(bench_openacc)
else()
  skip_bench_program(2-openacc "skipped GCC by hand: this build has no offloading GCC")
endif()

if(CLANG_OFFLOAD_FLAGS)
  offload_with_clang(bench_openmp ${BENCH_PROGRAMS}/3-openmp openmp.c LIBRARIES bench_works)
  add_dependencies(bench_programs bench_openmp)
else()
  skip_bench_program(3-openmp "skipped OpenMP mapper: this build has no offloading clang")
endif()
