foreach(name halo halo_pickle)
  add_executable(bench_${name} ${name}.c ${BENCH_TABLE_SOURCE})
  target_link_libraries(bench_${name} PRIVATE rootball rootball_flags)
  set_target_properties(bench_${name} PROPERTIES
    OUTPUT_NAME 7-${name} RUNTIME_OUTPUT_DIRECTORY ${BENCH_PROGRAMS})
  add_dependencies(bench_programs bench_${name})
endforeach()
