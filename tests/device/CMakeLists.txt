# One conformance test, linked with each programming model's kernels, and the tests of each kind.
function(device_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FLAGS;LIBRARIES")
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${name} PRIVATE ${arg_FLAGS})
  target_link_options(${name} PRIVATE ${arg_FLAGS})
  target_link_libraries(${name} PRIVATE
    rootball rootball_flags ${arg_LIBRARIES} ${CMOCKA_LIBRARY} Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

# A test whose program cannot be built here shows as skipped.
function(device_test name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "GPU" "ENVIRONMENT" "")
  if(TARGET ${program} OR IS_ABSOLUTE ${program})
    add_test(NAME device.${name} COMMAND ${program} ${arg_UNPARSED_ARGUMENTS})
  else()
    add_test(NAME device.${name} COMMAND sh -c "echo 'this build cannot make ${program}'; exit 77")
  endif()
  set_tests_properties(device.${name} PROPERTIES ENVIRONMENT "${arg_ENVIRONMENT}")
  if(arg_GPU OR NOT (TARGET ${program} OR IS_ABSOLUTE ${program}))
    set_tests_properties(device.${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
  if(arg_GPU)
    set_tests_properties(device.${name} PROPERTIES LABELS gpu)
  endif()
endfunction()

add_library(conformance OBJECT conformance.c)
target_link_libraries(conformance PRIVATE rootball_flags)
device_program(conformance_plain kernels_plain.c LIBRARIES conformance)
device_program(test_sim test_sim.c)
device_program(test_cuda test_cuda.c)

if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  # GCC does not count a variable in a directive as used.
  set_source_files_properties(kernels_openacc.c kernels_openmp.c test_plugin.c
    PROPERTIES COMPILE_OPTIONS "-Wno-unused;-Wno-unused-parameter")
  set(on_sim FLAGS -fopenacc -foffload=disable LIBRARIES rootball_plugin)
  device_program(conformance_plugin kernels_openacc.c ${on_sim} conformance)
  device_program(test_plugin test_plugin.c ${on_sim})
  device_program(restart_plugin test_openacc_restart.c kernels_openacc.c ${on_sim})

  device_program(default_plain default_device.c)
  device_program(default_cuda default_device.c FLAGS -DCUDA_KERNEL)
  device_program(default_threads default_device.c FLAGS -fopenmp -foffload=disable)
  device_program(default_openmp default_device.c FLAGS -fopenmp -foffload=disable -DOPENMP_KERNEL)
  device_program(default_openacc default_device.c FLAGS -fopenacc -foffload=disable)
  device_program(default_plugin default_device.c ${on_sim})
  device_program(settings_table settings_table.c)
  add_library(fake_driver SHARED fake_driver.c)
  target_link_libraries(fake_driver PRIVATE rootball_flags)
  set_target_properties(fake_driver PROPERTIES
    OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY fake)
  find_program(BATS bats)

  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-prog-name=accel/nvptx-none/mkoffload
    OUTPUT_VARIABLE mkoffload OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${mkoffload}" AND NOT ROOTBALL_SANITIZE)
    set(nvptx -foffload=nvptx-none -foffload-options=nvptx-none=-misa=sm_80 -no-pie
      -fno-stack-protector -fcf-protection=none)
    device_program(conformance_openacc kernels_openacc.c FLAGS -fopenacc ${nvptx} LIBRARIES conformance)
    device_program(conformance_openmp kernels_openmp.c FLAGS -fopenmp ${nvptx} LIBRARIES conformance)
    device_program(restart_openacc test_openacc_restart.c kernels_openacc.c FLAGS -fopenacc ${nvptx})
  endif()
endif()

# clang has an OpenMP device on the CPU, with memory of its own. It cannot link GCC's sanitizers.
set(conformance_clang conformance_clang)
find_program(OFFLOAD_CLANG NAMES clang-19 clang-20 clang-21 clang-22 clang-18 clang)
if(OFFLOAD_CLANG AND NOT ROOTBALL_SANITIZE)
  file(REAL_PATH ${OFFLOAD_CLANG} clang)
  cmake_path(SET llvm_lib NORMALIZE ${clang}/../../lib)
  if(EXISTS ${llvm_lib}/libomptarget.so)
    set(conformance_clang ${CMAKE_CURRENT_BINARY_DIR}/conformance_clang)
    add_custom_command(OUTPUT ${conformance_clang}
      COMMAND ${clang} -fopenmp -fopenmp-targets=${CMAKE_SYSTEM_PROCESSOR}-pc-linux-gnu
        -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src
        ${CMAKE_CURRENT_SOURCE_DIR}/kernels_openmp.c $<TARGET_OBJECTS:conformance>
        $<TARGET_LINKER_FILE:rootball> ${CMOCKA_LIBRARY} -L${llvm_lib}
        -Wl,-rpath,$<TARGET_FILE_DIR:rootball>:${llvm_lib} -o ${conformance_clang}
      DEPENDS kernels_openmp.c harness.h conformance $<TARGET_OBJECTS:conformance> rootball
      VERBATIM)
    add_custom_target(conformance_on_clang ALL DEPENDS ${conformance_clang})
  endif()
endif()

device_test(conformance.sim conformance_plain sim sim ENVIRONMENT ROOTBALL_DEVICE=sim)
device_test(conformance.openacc-sim conformance_plugin openacc sim)
device_test(conformance.openacc-generic conformance_plugin openacc opaque)
device_test(conformance.openmp-clang ${conformance_clang} openmp opaque)
device_test(conformance.cuda conformance_plain cuda cuda GPU)
device_test(conformance.openacc-nvidia conformance_openacc openacc cuda GPU)
device_test(conformance.openmp-nvidia conformance_openmp openmp cuda GPU)
device_test(sim test_sim)
device_test(plugin test_plugin)
device_test(restart.sim restart_plugin)
device_test(restart.nvidia restart_openacc GPU)
device_test(cuda test_cuda GPU)
device_test(cuda.exit test_cuda exit GPU)
if(BATS)
  device_test(choice ${BATS} ${CMAKE_CURRENT_SOURCE_DIR}/choice.bats
    ENVIRONMENT "BIN=${PROJECT_BINARY_DIR}/bin;PROGRAMS=${CMAKE_CURRENT_BINARY_DIR}")
else()
  device_test(choice choice.bats)
endif()
