if(NOT TARGET rootball-mpi)
  rootball_test(mpi COMMAND mpi_tests NEEDS rootball-mpi)
  return()
endif()

add_executable(mpi_tests main.c test_exchanges.c test_failures.c test_structures.c)
target_link_libraries(mpi_tests PRIVATE rootball-mpi rootball_flags)

function(add_mpi_test name setting)
  rootball_mpi_command(command 3 ${setting})
  add_test(NAME mpi.${name} COMMAND ${command} $<TARGET_FILE:mpi_tests> ${ARGN})
  set_tests_properties(mpi.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)
endfunction()

add_mpi_test(structures "" structures)
add_mpi_test(failures "" failures)
add_mpi_test(sim.staged "" sim staged)
add_mpi_test(sim.device ROOTBALL_MPI_BUFFERS=device sim device)
add_mpi_test(cuda.staged ROOTBALL_MPI_BUFFERS=staged cuda staged)
set_tests_properties(mpi.cuda.staged PROPERTIES LABELS gpu)

add_mpi_test(large "" large)
rootball_start_early(mpi.large)
if(ROOTBALL_SANITIZE)
  # Shadow memory would multiply its 7 GB.
  set_tests_properties(mpi.large PROPERTIES DISABLED ON)
endif()
