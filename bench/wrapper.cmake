# The wrapper beside plain GCC; wrapper.sh.in runs these programs.
if(NOT TARGET rootball-cc OR NOT CMAKE_C_COMPILER_ID STREQUAL GNU OR ROOTBALL_SANITIZE)
  skip_bench_program(4-wrapper "skipped rootball-cc: it needs libclang, GCC and no sanitizer")
  return()
endif()

set(wrapper ${PROJECT_BINARY_DIR}/bin/rootball-cc)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/wrapper)

# add_wrapper_program(NAME SOURCE COMPILER [FLAG...])
function(add_wrapper_program name source)
  add_custom_command(OUTPUT wrapper/${name}
    COMMAND ${ARGN} -O2 ${CMAKE_CURRENT_SOURCE_DIR}/${source} $<TARGET_FILE:bench_works>
      -pthread -ldl -o wrapper/${name}
    DEPENDS ${source} bench_works rootball-cc rootball_acc rootball_plugin VERBATIM)
  add_custom_target(bench_wrapper_${name} DEPENDS wrapper/${name})
  add_dependencies(bench_programs bench_wrapper_${name})
endfunction()

set(compile_mode --acc=sim)
set(plain_flags -fopenacc -foffload=disable)
add_wrapper_program(wrapped-sim wrapper.c ${wrapper} --acc=sim -DWRAPPED)
add_wrapper_program(plain-sim wrapper.c ${CMAKE_C_COMPILER} ${plain_flags}
  -Wl,--no-as-needed $<TARGET_FILE:rootball_plugin>
  -Wl,-rpath,$<TARGET_FILE_DIR:rootball_plugin>:$<TARGET_FILE_DIR:rootball>)
if(HAVE_GCC_OFFLOAD)
  set(compile_mode --acc=gpu)
  set(plain_flags ${GCC_OFFLOAD_FLAGS})
  add_wrapper_program(wrapped-gpu wrapper.c ${wrapper} -DWRAPPED)
  add_wrapper_program(plain-gpu wrapper.c ${CMAKE_C_COMPILER} ${plain_flags} -no-pie)
  add_wrapper_program(managed wrapper_managed.c ${wrapper} --acc=managed)
endif()
list(JOIN plain_flags " " plain_flags)
configure_file(wrapper.sh.in ${BENCH_PROGRAMS}/4-wrapper @ONLY
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
