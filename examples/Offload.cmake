# Finds the offloading compilers that examples, benchmarks and tests use where they exist.
include_guard(GLOBAL)
include(CheckCSourceCompiles)

# sm_53 is the oldest that GCC 12 offers beside its default, and the driver compiles it for any
# newer card; a newer toolkit's ptxas would refuse it, so it is not asked.
set(GCC_OFFLOAD_FLAGS -fopenacc -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_53
  -foffload-options=nvptx-none=-Wa,--no-verify CACHE INTERNAL "")
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT ROOTBALL_SANITIZE)
  list(JOIN GCC_OFFLOAD_FLAGS " " CMAKE_REQUIRED_FLAGS)
  set(CMAKE_REQUIRED_LINK_OPTIONS -no-pie)
  check_c_source_compiles("int main(void) {\n#pragma acc serial\n{ }\nreturn 0; }" HAVE_GCC_OFFLOAD)
  unset(CMAKE_REQUIRED_FLAGS)
  unset(CMAKE_REQUIRED_LINK_OPTIONS)
endif()

function(offload_to_nvidia target)
  target_compile_options(${target} PRIVATE ${GCC_OFFLOAD_FLAGS} -fcf-protection=none
    -fno-stack-protector)
  target_link_options(${target} PRIVATE ${GCC_OFFLOAD_FLAGS} -no-pie)
endfunction()

# clang's offload device on the CPU has buffers of its own. Its runtime is not sanitized.
find_program(CLANG NAMES clang-19 clang)
if(CLANG AND NOT ROOTBALL_SANITIZE AND NOT CLANG_OFFLOAD_FLAGS)
  execute_process(COMMAND ${CLANG} -print-resource-dir OUTPUT_VARIABLE resources
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  get_filename_component(runtimes "${resources}/../.." ABSOLUTE)
  set(flags -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu -Wl,-rpath,${runtimes})
  execute_process(COMMAND ${CLANG} ${flags} -shared -fPIC -o ${PROJECT_BINARY_DIR}/clang-offload.so
    ${PROJECT_SOURCE_DIR}/tests/unit/library/data/target_region.c RESULT_VARIABLE failed ERROR_QUIET)
  if(NOT failed)
    set(CLANG_OFFLOAD_FLAGS ${flags} CACHE INTERNAL "")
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
