find_package(MPI QUIET COMPONENTS C)
if(NOT MPI_C_FOUND)
  message(STATUS "librootball-mpi is left out: no MPI was found")
  return()
endif()

add_library(rootball-mpi SHARED common.c exchange.c open.c structures.c)
add_library(rootball::mpi ALIAS rootball-mpi)
target_link_libraries(rootball-mpi PUBLIC rootball MPI::MPI_C PRIVATE rootball_flags ${CMAKE_DL_LIBS})

# For tests and examples: sets `result` to a command that starts `ranks` ranks of the program after
# it, with the further NAME=VALUE settings. The Open MPI variables keep all traffic on this machine,
# and allow root and more ranks than cores. MPI is not built with sanitizers, and never frees all.
function(rootball_mpi_command result ranks)
  set(${result} ${CMAKE_COMMAND} -E env ${ARGN}
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader
    OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_plm=isolated ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=ignore_noninstrumented_modules=1
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} PARENT_SCOPE)
endfunction()
