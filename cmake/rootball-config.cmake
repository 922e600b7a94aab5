# find_package(rootball [COMPONENTS mpi]) gives rootball::rootball, rootball::static, rootball::sim,
# rootball::tool and rootball_shapes(); the component adds rootball::mpi.
include(${CMAKE_CURRENT_LIST_DIR}/rootball-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/RootballShapes.cmake)

foreach(rootball_component ${rootball_FIND_COMPONENTS})
  set(rootball_${rootball_component}_FOUND FALSE)
  if(rootball_component STREQUAL "mpi" AND EXISTS ${CMAKE_CURRENT_LIST_DIR}/rootball-mpi-targets.cmake)
    find_package(MPI QUIET)
    if(MPI_C_FOUND)
      include(${CMAKE_CURRENT_LIST_DIR}/rootball-mpi-targets.cmake)
      set(rootball_mpi_FOUND TRUE)
    endif()
  endif()
  if(rootball_FIND_REQUIRED_${rootball_component} AND NOT rootball_${rootball_component}_FOUND)
    set(rootball_FOUND FALSE)
    set(rootball_NOT_FOUND_MESSAGE "No component ${rootball_component}. The only one is mpi, which \
needs MPI for C, both now and when Rootball was built.")
  endif()
endforeach()
