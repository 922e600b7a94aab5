# Finds the offloading compilers that examples, benchmarks and tests use where they exist.
# No answer is cached, since `make test` may install or upgrade them after `make demo` has looked.

# Sets `result` to whether the command can build a program with one directive.
function(builds_directive result directive)
  set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/offload-probe)
  file(WRITE ${probe}.c "int main(void) {\n#pragma ${directive}\n{ }\nreturn 0; }\n")
  execute_process(COMMAND ${ARGN} ${probe}.c -o ${probe} RESULT_VARIABLE status
    OUTPUT_QUIET ERROR_QUIET)
  string(COMPARE EQUAL "${status}" 0 works)
  set(${result} ${works} PARENT_SCOPE)
endfunction()

# sm_53 is the oldest that GCC 12 offers beside its default, and the driver compiles it for any
# newer card; a newer toolkit's ptxas would refuse it, so it is not asked.
set(GCC_OFFLOAD_FLAGS -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_53
  -foffload-options=nvptx-none=-Wa,--no-verify)
set(HAVE_GCC_OFFLOAD OFF)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ROOTBALL_SANITIZE)
  builds_directive(HAVE_GCC_OFFLOAD "acc serial" ${CMAKE_C_COMPILER} ${GCC_OFFLOAD_FLAGS} -no-pie)
endif()

function(offload_to_nvidia target)
  target_compile_options(${target} PRIVATE ${GCC_OFFLOAD_FLAGS} -fcf-protection=none
    -fno-stack-protector)
  target_link_options(${target} PRIVATE ${GCC_OFFLOAD_FLAGS} -no-pie)
endfunction()

# clang's offload device on the CPU has buffers of its own. Its runtime is not sanitized.
unset(CLANG CACHE)
find_program(CLANG NAMES clang-19 clang NO_CACHE)
set(CLANG_OFFLOAD_FLAGS "")
if(CLANG AND NOT ROOTBALL_SANITIZE)
  execute_process(COMMAND ${CLANG} -print-resource-dir OUTPUT_VARIABLE resources
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(runtimes "${resources}/../.." ABSOLUTE)
  set(flags -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu -Wl,-rpath,${runtimes})
  builds_directive(clang_offloads "omp target" ${CLANG} ${flags})
  if(clang_offloads)
    set(CLANG_OFFLOAD_FLAGS ${flags})
  else()
    message(STATUS "What uses OpenMP offloading is left out: ${CLANG} cannot build it")
  endif()
endif()

# offload_with_clang(TARGET OUTPUT SOURCE [LIBRARIES target...] [FLAGS flag...])
function(offload_with_clang target output source)
  cmake_parse_arguments(PARSE_ARGV 3 given "" "" "LIBRARIES;FLAGS")
  set(libraries "")
  foreach(library ${given_LIBRARIES})
    list(APPEND libraries $<TARGET_LINKER_FILE:${library}>)
  endforeach()
  add_custom_command(OUTPUT ${output}
    COMMAND ${CLANG} -O2 -Wall -Wextra ${CLANG_OFFLOAD_FLAGS} ${given_FLAGS}
      -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/${source} ${libraries}
      -Wl,-rpath,$<TARGET_FILE_DIR:rootball> -o ${output}
    DEPENDS ${source} ${given_LIBRARIES} VERBATIM)
  add_custom_target(${target} ALL DEPENDS ${output})
endfunction()
