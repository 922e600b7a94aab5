if(NOT TARGET rootball-mpi)
  add_custom_target(demo-halo
    COMMAND ${CMAKE_COMMAND} -E echo "demo-halo needs MPI: install libopenmpi-dev and openmpi-bin"
    COMMAND ${CMAKE_COMMAND} -E false)
  return()
endif()

add_executable(halo-solver solver.c mesh.c)
target_link_libraries(halo-solver PRIVATE rootball-mpi rootball_flags m)
rootball_mpi_command(launch 4)
set(launch ${launch} $<TARGET_FILE:halo-solver>)
add_test(NAME examples.halo.sim COMMAND ${launch} sim)

# The GPU's kernel needs nvcc; Rootball does not.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NVCC AND NOT ROOTBALL_SANITIZE)
  find_package(CUDAToolkit QUIET)
endif()
set(demo ${launch} sim)
if(TARGET CUDA::cudart_static AND CMAKE_CXX_COMPILER)
  add_custom_command(OUTPUT advance.o
    COMMAND ${NVCC} -O2 -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR}/include
      -c ${CMAKE_CURRENT_SOURCE_DIR}/advance.cu -o advance.o
    DEPENDS advance.cu mesh.h VERBATIM)
  target_sources(halo-solver PRIVATE advance.o)
  target_compile_definitions(halo-solver PRIVATE HAVE_CUDA)
  target_link_libraries(halo-solver PRIVATE CUDA::cudart_static)
  set_target_properties(halo-solver PROPERTIES LINKER_LANGUAGE CXX)

  set(tool $<TARGET_FILE:rootball_tool>)
  set(demo sh -c [["$0" info --has cuda 2>/dev/null && exec "$@" cuda || exec "$@" sim]] ${tool} ${launch})
  add_test(NAME examples.halo.gpu
    COMMAND sh -c [["$0" info --has cuda || exit 77 && exec "$@" cuda]] ${tool} ${launch})
  set_tests_properties(examples.halo.gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
endif()

add_custom_target(demo-halo COMMAND ${demo} VERBATIM USES_TERMINAL)
add_dependencies(demo-halo halo-solver rootball_tool)
