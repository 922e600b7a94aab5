# The demo, the examples and the recipes. Each checks its own results, so each is a test too.

function(add_example_test name)
  add_test(NAME examples.${name} COMMAND ${ARGN})
  if(name MATCHES "gpu$")
    set_tests_properties(examples.${name} PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()
endfunction()

set(with_gpu sh -c [["$0" info --has cuda || exit 77 && exec "$@"]] $<TARGET_FILE:rootball_tool>)

# Builds NAME-sim, whose kernels run on the sim device, and NAME-gpu if GCC can offload.
function(add_openacc_example name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "SOURCES;ARGUMENTS")
  add_custom_target(${name}-programs)
  add_executable(${name}-sim ${given_SOURCES})
  target_compile_options(${name}-sim PRIVATE -fopenacc -foffload=disable -O2)
  target_link_options(${name}-sim PRIVATE -fopenacc -foffload=disable)
  target_link_libraries(${name}-sim PRIVATE rootball::sim rootball_flags)
  add_dependencies(${name}-programs ${name}-sim)
  add_example_test(${name}.sim $<TARGET_FILE:${name}-sim> ${given_ARGUMENTS})
  if(HAVE_GCC_OFFLOAD)
    add_executable(${name}-gpu ${given_SOURCES})
    target_compile_options(${name}-gpu PRIVATE -O2)
    offload_to_nvidia(${name}-gpu)
    target_link_libraries(${name}-gpu PRIVATE rootball rootball_flags)
    add_dependencies(${name}-programs ${name}-gpu)
    add_example_test(${name}.gpu ${with_gpu} $<TARGET_FILE:${name}-gpu> ${given_ARGUMENTS})
  endif()
endfunction()

function(add_directives_demo)
  add_custom_target(demo-directives-programs)
  foreach(mode sim gpu)
    set(program ${CMAKE_CURRENT_BINARY_DIR}/demo-directives-${mode})
    rootball_wrapped_program(demo-directives-for-${mode} ${program}
      SOURCES ${ARGN} FLAGS --acc=${mode} DEPENDS demo/image.h demo/population.h)
    add_dependencies(demo-directives-programs demo-directives-for-${mode})
  endforeach()
  add_example_test(demo-directives.sim ${CMAKE_CURRENT_BINARY_DIR}/demo-directives-sim -o /dev/null)
  add_example_test(demo-directives.gpu ${with_gpu} ${program} -o /dev/null)
endfunction()

# Relative paths in IMAGES start at the top of the project, where make is run.
function(add_demo_target target program)
  add_custom_target(${target}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/demo/run $<TARGET_FILE:rootball_tool>
      ${CMAKE_CURRENT_BINARY_DIR}/${program} -o ${PROJECT_BINARY_DIR}/best.ppm
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} VERBATIM USES_TERMINAL)
  add_dependencies(${target} ${program}-programs rootball_tool)
endfunction()

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(demo_sources demo/main.c demo/image.c demo/kernels.c)
  add_openacc_example(demo-library SOURCES ${demo_sources} demo/with_library.c ARGUMENTS -o /dev/null)
  add_demo_target(demo-library demo-library)
  if(TARGET rootball-cc)
    add_directives_demo(${demo_sources} demo/with_directives.c)
    add_demo_target(demo demo-directives)
  else()
    add_demo_target(demo demo-library)
  endif()
  add_example_test(demo.files ${PROJECT_SOURCE_DIR}/tests/cli/demo/files.sh $<TARGET_FILE:demo-library-sim>)

  foreach(recipe first graph members time_steps errors)
    add_openacc_example(recipe-${recipe} SOURCES recipes/${recipe}.c)
  endforeach()
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_openacc_example(recipe-classes SOURCES recipes/classes.cpp)
  endif()
else()
  add_custom_target(demo COMMAND ${CMAKE_COMMAND} -E echo "The demo needs GCC: set CC=gcc."
    COMMAND ${CMAKE_COMMAND} -E false VERBATIM)
endif()

if(CLANG_OFFLOAD_FLAGS)
  offload_with_clang(example-openmp-program ${CMAKE_CURRENT_BINARY_DIR}/example-openmp openmp.c
    LIBRARIES rootball)
  add_example_test(openmp ${CMAKE_CURRENT_BINARY_DIR}/example-openmp)
endif()

find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC AND NOT ROOTBALL_SANITIZE)
  add_custom_command(OUTPUT example-cuda
    COMMAND ${NVCC} -O2 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/cuda.cu
      -L$<TARGET_FILE_DIR:rootball> -lrootball -Xlinker -rpath=$<TARGET_FILE_DIR:rootball>
      -o example-cuda
    DEPENDS cuda.cu rootball VERBATIM)
  add_custom_target(example-cuda-program ALL DEPENDS example-cuda)
  add_example_test(cuda.gpu ${CMAKE_CURRENT_BINARY_DIR}/example-cuda)
endif()

if(NVCC AND TARGET rootball-cc AND NOT ROOTBALL_SANITIZE)
  set(functions ${CMAKE_CURRENT_BINARY_DIR}/functions.o)
  add_custom_command(OUTPUT ${functions}
    COMMAND ${NVCC} -c -rdc=true ${CMAKE_CURRENT_SOURCE_DIR}/device_function/functions.cu -o ${functions}
    DEPENDS device_function/functions.cu VERBATIM)
  rootball_wrapped_program(example-device-function-program example-device-function
    SOURCES device_function/main.c ${functions} FLAGS -cuda)
  add_example_test(device_function.gpu ${with_gpu} ${CMAKE_CURRENT_BINARY_DIR}/example-device-function)
endif()
