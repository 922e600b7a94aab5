# The wrapper beside plain GCC; wrapper.sh.in runs these programs.
if(NOT TARGET rootball-cc OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR ROOTBALL_SANITIZE)
  skip_bench_program(4-wrapper "skipped rootball-cc: it needs LLVM, GCC and no sanitizer")
  return()
endif()

set(wrapper ${PROJECT_BINARY_DIR}/bin/rootball-cc)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/wrapper)

# add_wrapped(NAME SOURCE FLAG...)
function(add_wrapped name source)
  rootball_wrapped_program(bench_wrapper_${name} wrapper/${name} SOURCES ${source}
    FLAGS ${ARGN} -DWRAPPED $<TARGET_FILE:bench_works> -pthread -ldl DEPENDS bench_works)
  add_dependencies(bench_programs bench_wrapper_${name})
endfunction()

# add_plain(NAME FLAG...)
function(add_plain name)
  add_custom_command(OUTPUT wrapper/${name}
    COMMAND ${CMAKE_C_COMPILER} ${ARGN} -O2 ${CMAKE_CURRENT_SOURCE_DIR}/wrapper.c
      $<TARGET_FILE:bench_works> -pthread -ldl -o wrapper/${name}
    DEPENDS wrapper.c bench_works rootball_plugin VERBATIM)
  add_custom_target(bench_wrapper_${name} DEPENDS wrapper/${name})
  add_dependencies(bench_programs bench_wrapper_${name})
endfunction()

add_wrapped(wrapped-sim wrapper.c --acc=sim)
add_wrapped(wrapped-gpu wrapper.c)
add_wrapped(clause-sim wrapper.c --acc=sim -DONE_CLAUSE)
add_wrapped(clause-gpu wrapper.c -DONE_CLAUSE)
add_wrapped(managed wrapper_managed.c --acc=managed)
set(plain_flags -fopenacc -foffload=disable)
add_plain(plain-sim ${plain_flags} -Wl,--no-as-needed $<TARGET_FILE:rootball_plugin>
  -Wl,-rpath,$<TARGET_FILE_DIR:rootball_plugin>:$<TARGET_FILE_DIR:rootball>)
if(HAVE_GCC_OFFLOAD)
  set(plain_flags ${GCC_OFFLOAD_FLAGS})
  add_plain(plain-gpu ${plain_flags} -no-pie)
endif()
list(JOIN plain_flags " " plain_flags)
configure_file(wrapper.sh.in ${BENCH_PROGRAMS}/4-wrapper @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
