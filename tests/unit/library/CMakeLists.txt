# The same suites run on every back end. A program for each runtime links them.

set(model ${PROJECT_SOURCE_DIR}/tests/model)
add_library(library_suites OBJECT main.c harness.c fixtures.c test_structures.c
  test_rules.c test_updates.c test_errors.c test_scale.c test_threads.c test_faults.c
  test_cxx.cpp ${model}/graph.c ${model}/model.c ${model}/test_model.c)
target_include_directories(library_suites PRIVATE . ${model})
target_link_libraries(library_suites PUBLIC rootball rootball_flags ${CMOCKA_LIBRARY} Threads::Threads)

function(add_suites_program target)
  add_executable(${target})
  target_link_libraries(${target} PRIVATE library_suites ${ARGN})
  target_link_options(${target} PRIVATE LINKER:--no-as-needed)
endfunction()

# add_suites(NAME COMMAND argument... [ENVIRONMENT setting...] [GPU])
function(add_suites name)
  cmake_parse_arguments(PARSE_ARGV 1 given GPU "" "COMMAND;ENVIRONMENT")
  add_test(NAME library.${name} COMMAND ${given_COMMAND})
  if(given_GPU)
    list(APPEND given_ENVIRONMENT TEST_NEEDS_GPU=1)
    set_tests_properties(library.${name} PROPERTIES LABELS gpu)
  endif()
  set_tests_properties(library.${name} PROPERTIES
    ENVIRONMENT "${given_ENVIRONMENT}" SKIP_RETURN_CODE 77)
  # Large structures are walked and copied by a team of threads.
  if(name MATCHES "threads$|threads-16|scale|faults|openacc.sim")
    set_tests_properties(library.${name} PROPERTIES LABELS threaded)
  endif()
endfunction()

set(basic structures rules updates errors cxx)

add_suites_program(library_tests)
foreach(suite ${basic} model scale threads)
  add_suites(sim.${suite} COMMAND library_tests sim ${suite})
endforeach()
rootball_start_early(library.sim.scale)
add_suites(sim.faults COMMAND library_tests sim faults
  ENVIRONMENT ROOTBALL_SIM_MEMORY=64M ROOTBALL_THREADS=4)
add_suites(cuda COMMAND library_tests cuda ${basic} model scale threads GPU)

# Each width of vector with another number of threads, and other seeds.
set(widths none avx2 avx512)
set(thread_counts 1 3 16)
foreach(width threads IN ZIP_LISTS widths thread_counts)
  add_suites(sim.${width}.threads-${threads} COMMAND library_tests sim structures updates model
    ENVIRONMENT ROOTBALL_SIMD=${width} ROOTBALL_THREADS=${threads} TEST_SEED=${threads}000)
endforeach()

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_suites_program(library_tests_openacc gomp)
  add_suites(openacc.nvidia COMMAND library_tests_openacc openacc ${basic} model threads GPU)
  add_suites_program(library_tests_plugin rootball_plugin gomp)
  add_suites(openacc.sim COMMAND library_tests_plugin openacc ${basic} model threads)
endif()

if(CLANG_OFFLOAD_FLAGS)
  set(region ${CMAKE_CURRENT_BINARY_DIR}/libtarget_region.so)
  offload_with_clang(library_target_region ${region} data/target_region.c FLAGS -shared -fPIC)
  add_suites_program(library_tests_openmp ${region})
  add_dependencies(library_tests_openmp library_target_region)
  add_suites(openmp.cpu COMMAND library_tests_openmp openmp ${basic} model threads)
else()
  add_suites(openmp.cpu COMMAND sh -c "echo skipped: no offloading clang in this build && exit 77")
endif()

find_program(VALGRIND valgrind)
if(VALGRIND AND NOT ROOTBALL_SANITIZE)
  add_suites(valgrind COMMAND ${VALGRIND} -q --error-exitcode=1 --leak-check=full
    --show-possibly-lost=no $<TARGET_FILE:library_tests> sim ${basic})
else()
  add_suites(valgrind COMMAND sh -c "echo skipped: no Valgrind, or a sanitizer && exit 77")
endif()

set(header ${CMAKE_CURRENT_SOURCE_DIR}/header.sh)
add_suites(header.gcc COMMAND ${header} c gcc -std=c11)
add_suites(header.g++ COMMAND ${header} c++ g++ -std=c++11)
add_suites(header.clang COMMAND ${header} c ${CLANG} -std=c11)
add_suites(header.clang++ COMMAND ${header} c++ ${CLANG} -std=c++17)
add_suites(header.nvcc COMMAND ${header} cu nvcc)
